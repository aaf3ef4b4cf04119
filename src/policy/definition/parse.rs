//! Reading one rule: what is wrong with it, and what its author meant.

use super::path::{Path, PathStatus};
use super::pattern::Pattern;
use super::rule::{Constraint, Rule};
use crate::model::{Finding, Node, Value, rule};
use crate::source::Span;
use crate::text;

pub const TYPES: &[&str] = &["fixed", "forbidden", "allowlist", "blocklist", "regex", "range", "unlimited"];
pub const OLD_TYPES: &[(&str, &str)] = &[("whitelist", "allowlist"), ("blacklist", "blocklist")];
pub const FIELDS: &[&str] =
    &["type", "value", "values", "pattern", "minValue", "maxValue", "defaultValue", "isOptional", "hidden"];
const SHORT_NAMES: &[(&str, &str)] = &[("min", "minValue"), ("max", "maxValue")];

/// Whether a mistake in an entry of a definition keeps a limit that its author meant from being enforced.
pub(super) fn loses_a_limit(written: &Node, rules: &[Rule]) -> bool {
    let is_misspelt = |key: &str| field_meant(key).is_none() && text::nearest(key, FIELDS.iter().copied()).is_some();
    rules.is_empty() || written.fields().any(|(key, _)| is_misspelt(key))
}

/// The rules to enforce for one entry of a definition, and at most one finding about it.
pub fn parse(path: &str, span: Span, written: &Node) -> (Vec<Rule>, Option<Finding>) {
    let mut reader = Reader { path: Path::new(path), span, written, errors: Vec::new(), warnings: Vec::new() };
    let mut rules = reader.rules();
    rules.retain_mut(|rule| reader.check_path(rule));
    for rule in &rules {
        reader.check_sense(rule);
    }
    let message = |faults: &[String]| format!("the rule for {path} {}", faults.join("; it "));
    let finding = if !reader.errors.is_empty() {
        let consequence = if rules.is_empty() {
            "nothing is enforced for it"
        } else {
            "clusters are checked against what it seems to mean"
        };
        Finding::error(rule::INVALID_POLICY, span, message(&reader.errors)).label(consequence)
    } else if !reader.warnings.is_empty() {
        Finding::warning(rule::SUSPICIOUS_POLICY, span, message(&reader.warnings))
    } else {
        return (rules, None);
    };
    (rules, Some(finding.attribute(path)))
}

/// The field of a rule that `written` is, or is a misspelling of.
pub fn field_meant(written: &str) -> Option<&'static str> {
    let folded = text::fold(written);
    let short = SHORT_NAMES.iter().find(|(short, _)| *short == folded).map(|(_, field)| *field);
    FIELDS.iter().copied().find(|field| field.eq_ignore_ascii_case(&folded)).or(short)
}

/// The fields that only some types of rule have.
pub fn fields_of(kind: &str) -> &'static [&'static str] {
    match kind {
        "fixed" => &["value"],
        "allowlist" | "blocklist" => &["values", "defaultValue"],
        "regex" => &["pattern", "defaultValue"],
        "range" => &["minValue", "maxValue", "defaultValue"],
        "unlimited" => &["defaultValue"],
        _ => &[],
    }
}

/// The reader of one entry of a definition. Each error and warning completes "the rule for PATH …".
struct Reader<'a> {
    path: Path,
    span: Span,
    written: &'a Node,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    fn rules(&mut self) -> Vec<Rule> {
        let is_unknown = self.written.is_unknown() || self.written.as_map().is_some_and(|map| map.is_open());
        if is_unknown || self.field("type").is_some_and(Node::is_unknown) {
            return vec![self.rule(Constraint::Unknown(
                self.field("type").filter(|kind| kind.is_unknown()).unwrap_or(self.written).clone(),
            ))];
        }
        if self.written.as_map().is_none() {
            self.errors.push(format!("must be an object with a `type`, not {}", self.written.sort()));
            return Vec::new();
        }
        let Some(kind) = self.kind() else { return Vec::new() };
        self.check_fields(kind);
        let constraint = match kind {
            "fixed" => return self.fixed(),
            "forbidden" => Some(Constraint::Forbidden),
            "allowlist" => self.list().map(Constraint::Allowlist),
            "blocklist" => self.list().map(Constraint::Blocklist),
            "regex" => self.regex(),
            "range" => self.range(),
            _ => Some(Constraint::Unlimited),
        };
        constraint.map(|constraint| self.rule(constraint)).into_iter().collect()
    }

    fn rule(&self, constraint: Constraint) -> Rule {
        let takes_a_default = !matches!(constraint, Constraint::Fixed(_) | Constraint::Forbidden);
        Rule {
            path: self.path.clone(),
            span: self.span,
            constraint,
            // Where it is unknown, an omitted attribute may be fine.
            optional: self.field("isOptional").is_some_and(|flag| flag.is_unknown() || flag.as_bool() == Some(true)),
            hidden: self.field("hidden").and_then(Node::as_bool) == Some(true),
            default: self
                .field("defaultValue")
                .filter(|value| takes_a_default && (value.is_scalar() || value.is_unknown()))
                .cloned(),
            only_warns: false,
            is_inherited: false,
        }
    }

    /// A field under its own name or, failing that, a misspelling of it.
    fn field(&self, name: &str) -> Option<&'a Node> {
        let misspelt = || self.written.fields().find(|(key, value)| field_meant(key) == Some(name) && !value.is_null());
        self.written.get(name).or_else(|| misspelt().map(|(_, value)| value))
    }

    fn kind(&mut self) -> Option<&'static str> {
        let Some(written) = self.field("type") else {
            let nested = self.written.fields().find(|(_, inner)| inner.has("type"));
            let advice =
                nested.map(|(key, _)| format!(": rules do not nest, so write the path {}.{key}", self.path.as_str()));
            self.errors.push(format!("has no `type`{}", advice.unwrap_or_default()));
            return None;
        };
        let name = written.to_text().unwrap_or_default();
        if let Some((_, new)) = OLD_TYPES.iter().find(|(old, _)| *old == name) {
            self.warnings.push(format!("has the old type `{name}`, now called `{new}`"));
            return Some(new);
        }
        let meant = TYPES.iter().copied().find(|kind| *kind == text::fold(&name));
        if meant != Some(&name) {
            let advice = meant.or_else(|| text::nearest(&name, TYPES.iter().copied()));
            let advice = advice.map_or_else(
                || format!("the types are {}", text::join(TYPES, "and")),
                |kind| format!("write `{kind}`"),
            );
            self.errors.push(format!("has the unknown type {}: {advice}", written.quote("type")));
        }
        meant
    }

    fn check_fields(&mut self, kind: &str) {
        let own = fields_of(kind);
        let mut misspelt = Vec::new();
        for (key, _) in self.written.fields().filter(|(_, value)| !value.is_null()) {
            match field_meant(key) {
                Some(field) if field != key => misspelt.push(format!("`{key}` for `{field}`")),
                Some("type" | "isOptional" | "hidden") => {}
                Some(field) if own.contains(&field) => {}
                Some(field) => {
                    self.warnings.push(format!("has `{field}`, which means nothing in a rule of type {kind}"))
                }
                None => {
                    let advice =
                        text::nearest(key, FIELDS.iter().copied()).map(|field| format!(" (did you mean `{field}`?)"));
                    self.warnings.push(format!("has the unknown field `{key}`{}", advice.unwrap_or_default()));
                }
            }
        }
        if !misspelt.is_empty() {
            self.errors.push(format!("writes {}", text::join(&misspelt, "and")));
        }
        if let Some(default) = self.field("defaultValue").filter(|value| !value.is_scalar() && !value.is_unknown()) {
            self.warnings.push(format!("has {} as its `defaultValue`, where one value belongs", default.sort()));
        }
    }

    /// The field `name`, or the one that people mistake for it.
    fn required(&mut self, name: &str, mistaken: &str) -> Option<&'a Node> {
        let stand_in = self.field(mistaken);
        self.field(name).or_else(|| {
            self.errors.push(
                stand_in.map_or_else(|| format!("needs `{name}`"), |_| format!("writes `{mistaken}` for `{name}`")),
            );
            stand_in
        })
    }

    fn fixed(&mut self) -> Vec<Rule> {
        let Some(value) = self.required("value", "defaultValue") else { return Vec::new() };
        if value.is_scalar() || value.is_unknown() {
            return vec![self.rule(Constraint::Fixed(value.clone()))];
        }
        let mut found = Vec::new();
        leaves(self.path.as_str(), value, &mut found);
        found.retain(|(path, _)| Path::new(path).status() != PathStatus::NoSuchAttribute || value.as_map().is_some());
        let paths: Vec<&str> = found.iter().map(|(path, _)| path.as_str()).collect();
        let advice = if paths.is_empty() {
            String::new()
        } else {
            format!(": write one rule each for {}", text::join(&paths, "and"))
        };
        self.errors.push(format!("fixes {}, but a rule holds one value{advice}", value.sort()));
        found
            .into_iter()
            .map(|(path, leaf)| Rule { path: Path::new(path), ..self.rule(Constraint::Fixed(leaf.clone())) })
            .collect()
    }

    fn list(&mut self) -> Option<Node> {
        let values = self.required("values", "value")?;
        if values.is_scalar() {
            self.errors.push("needs a list as its `values`".to_owned());
            return Some(values.replaced(vec![values.clone()]));
        }
        let is_sound = values.is_unknown()
            || (values.is_list() && values.items().iter().all(|item| item.as_map().is_none() && !item.is_list()));
        if !is_sound {
            self.errors.push("needs a list of single values as its `values`".to_owned());
        }
        is_sound.then(|| values.clone())
    }

    fn regex(&mut self) -> Option<Constraint> {
        let source = self.required("pattern", "value")?;
        if source.is_unknown() {
            return Some(Constraint::Unknown(source.clone()));
        }
        match source.to_text().as_deref().map_or(Err("it is not text"), Pattern::new) {
            Ok(pattern) => Some(Constraint::Regex(source.clone(), pattern)),
            Err(reason) => {
                self.errors.push(format!("has a pattern that does not compile: {reason}"));
                None
            }
        }
    }

    fn range(&mut self) -> Option<Constraint> {
        let [min, max] = ["minValue", "maxValue"].map(|name| {
            let bound = self.field(name)?;
            match (&bound.value, bound.as_number()) {
                (Value::Text(_), Some(_)) => self.warnings.push(format!("writes `{name}` as text, not as a number")),
                (_, None) if !bound.is_unknown() => {
                    self.errors.push(format!("needs a number as `{name}`, not {}", bound.quote(name)));
                    return None;
                }
                _ => {}
            }
            Some(bound.clone())
        });
        if min.is_none() && max.is_none() {
            if !self.errors.is_empty() {
                return None;
            }
            self.warnings.push("has neither `minValue` nor `maxValue`".to_owned());
        }
        Some(Constraint::Range { min, max })
    }

    /// Warns of a doubtful path. Returns whether the rule is about anything that a cluster has.
    fn check_path(&mut self, rule: &mut Rule) -> bool {
        let status = rule.path.status();
        let advice = || rule.path.nearest().map(|path| format!(" (did you mean {path}?)")).unwrap_or_default();
        match status {
            PathStatus::NoSuchAttribute => self.warnings.push(format!("names no attribute of a cluster{}", advice())),
            PathStatus::Undocumented => {
                self.warnings.push("names a field that policies are not documented to govern".to_owned())
            }
            PathStatus::Documented | PathStatus::FormOnly => {}
        }
        rule.only_warns = status == PathStatus::Undocumented || rule.path.map_key().is_some_and(|(_, key)| key == "*");
        matches!(status, PathStatus::Documented | PathStatus::Undocumented)
    }

    fn check_sense(&mut self, rule: &Rule) {
        // An `auto:` runtime and an access mode have other spellings, under which the default may pass.
        let is_plain = |default: &&Node| {
            !default.as_str().is_some_and(|text| text.starts_with("auto:") || text.starts_with("DATA_SECURITY_MODE_"))
        };
        if let Some(default) =
            rule.default.as_ref().filter(is_plain).filter(|default| super::value::test(rule, default).is_failure())
        {
            self.warnings.push(format!(
                "{}, which its own default {} breaks",
                rule.demand(),
                default.quote(rule.path.as_str())
            ));
        }
        if rule.path.map_key().is_some_and(|(_, key)| key != "*" && key.contains('*')) {
            self.warnings.push("names one key with a `*` in it, not all the keys that it would match".to_owned());
        }
        let may_be_a_range = matches!(rule.constraint, Constraint::Range { .. } | Constraint::Unknown(_));
        if rule.path.as_str() == "dbus_per_hour" && !may_be_a_range {
            self.warnings.push("is not a `range`, the one type that it is meant for".to_owned());
        }
    }
}

/// Adds each single value inside `value` to `found`, with its dotted path.
pub fn leaves<'a>(path: &str, value: &'a Node, found: &mut Vec<(String, &'a Node)>) {
    if value.is_scalar() || value.is_unknown() {
        found.push((path.to_owned(), value));
    }
    value.fields().for_each(|(key, child)| leaves(&format!("{path}.{key}"), child, found));
    value.items().iter().enumerate().for_each(|(index, item)| leaves(&format!("{path}.{index}"), item, found));
}
