//! A policy's rules in plain words, and as Databricks would be given them.

use super::Policy;
use super::rule::{Constraint, Rule};
use crate::model::{Map, Node, Value, secret};
use crate::text;

/// One rule as it is enforced.
#[derive(Debug, Clone, PartialEq)]
pub struct Description {
    pub attribute: String,
    /// The rule in words, such as "at most 10; optional; by default 4".
    pub meaning: String,
    /// The rule as a Databricks definition, with any misspelling corrected and any secret left out.
    pub native: serde_json::Value,
    /// Whether some value in `native` is a placeholder for a secret, or for what is not known offline.
    pub has_placeholder: bool,
    pub is_inherited: bool,
}

impl Policy {
    pub fn describe(&self) -> Vec<Description> {
        self.rules.iter().map(Rule::describe).collect()
    }

    /// The rules for an attribute, or for those inside it. A rule for the exact path hides one with a wildcard.
    pub fn describe_attribute(&self, path: &str) -> Vec<Description> {
        let covers = |rule: &&Rule| {
            let (own, mut steps) = (rule.path.as_str(), text::dotted(path));
            let is_inside = own.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'));
            is_inside
                || (rule.path.is_wildcard()
                    && text::dotted(own).all(|own| steps.next().is_some_and(|step| own == "*" || own == step)))
        };
        match self.rule(path) {
            Some(rule) => vec![rule.describe()],
            None => self.rules.iter().filter(covers).map(Rule::describe).collect(),
        }
    }

    /// Whether some of its rules cannot be known offline.
    pub fn is_partly_unknown(&self) -> bool {
        self.unknown_part.is_some()
    }
}

impl Rule {
    pub fn describe(&self) -> Description {
        let (native, mut has_placeholder) = (self.native(), false);
        native.visit(&mut |node| has_placeholder |= node.is_unknown());
        Description {
            attribute: self.path.as_str().to_owned(),
            meaning: self.meaning(),
            native: native.to_json(),
            has_placeholder,
            is_inherited: self.is_inherited,
        }
    }

    fn meaning(&self) -> String {
        let quote = |node: &Node| node.quote(self.path.as_str());
        let values = || text::join(&self.values().iter().map(quote).collect::<Vec<_>>(), "or");
        let limit = match &self.constraint {
            Constraint::Fixed(value) => return format!("always {}", quote(value)),
            Constraint::Forbidden => return "may not be set".to_owned(),
            Constraint::Unknown(node) => return format!("not known offline: {}", quote(node)),
            Constraint::Allowlist(list) if list.is_unknown() => format!("one of {}", quote(list)),
            Constraint::Blocklist(list) if list.is_unknown() => format!("none of {}", quote(list)),
            Constraint::Allowlist(_) if self.values().is_empty() => "no value".to_owned(),
            Constraint::Allowlist(_) => values(),
            Constraint::Blocklist(_) if !self.values().is_empty() => format!("anything but {}", values()),
            Constraint::Regex(source, _) => format!("must match {}", quote(source)),
            Constraint::Range { min: Some(min), max: Some(max) } => format!("{} to {}", quote(min), quote(max)),
            Constraint::Range { min: Some(min), max: None } => format!("at least {}", quote(min)),
            Constraint::Range { min: None, max: Some(max) } => format!("at most {}", quote(max)),
            Constraint::Range { min: None, max: None } => "any number".to_owned(),
            Constraint::Blocklist(_) | Constraint::Unlimited => "anything".to_owned(),
        };
        let presence = if self.optional { "; optional" } else { "; required" };
        let presence = if self.path.is_virtual() || self.path.is_wildcard() { "" } else { presence };
        let default = self.default.as_ref().map(|default| format!("; by default {}", quote(default)));
        format!("{limit}{presence}{}", default.unwrap_or_default())
    }

    fn native(&self) -> Node {
        let (kind, fields): (&str, Vec<(&str, Option<&Node>)>) = match &self.constraint {
            Constraint::Unknown(node) => return node.clone(),
            Constraint::Fixed(value) => ("fixed", vec![("value", Some(value))]),
            Constraint::Forbidden => ("forbidden", Vec::new()),
            Constraint::Allowlist(list) => ("allowlist", vec![("values", Some(list))]),
            Constraint::Blocklist(list) => ("blocklist", vec![("values", Some(list))]),
            Constraint::Regex(source, _) => ("regex", vec![("pattern", Some(source))]),
            Constraint::Range { min, max } => ("range", vec![("minValue", min.as_ref()), ("maxValue", max.as_ref())]),
            Constraint::Unlimited => ("unlimited", Vec::new()),
        };
        let node = |value: Value| Node::new(value, self.span);
        let fields = fields.into_iter().chain([("defaultValue", self.default.as_ref())]);
        let fields = fields.filter_map(|(name, value)| Some((name, self.without_secrets(value?))));
        let is_limiting = !matches!(self.constraint, Constraint::Fixed(_) | Constraint::Forbidden);
        let optional = (self.optional && is_limiting).then(|| ("isOptional", node(true.into())));
        let hidden = self.hidden.then(|| ("hidden", node(true.into())));
        let entries = [("type", node(kind.into()))].into_iter().chain(fields).chain(optional).chain(hidden);
        node(entries.collect::<Map>().into())
    }

    fn without_secrets(&self, value: &Node) -> Node {
        let mut value = value.clone();
        value.visit_mut(&mut |node| {
            if node.quote(self.path.as_str()) == secret::HIDDEN {
                *node = Node::unknown(secret::HIDDEN, node.span());
            }
        });
        value
    }
}
