//! The remedy for a rule that is written wrongly: the rule as it seems to be meant.

use super::parse::{FIELDS, OLD_TYPES, TYPES, field_meant, fields_of, leaves};
use super::path::{Path, PathStatus};
use crate::model::{Action, Change, Finding, Map, Node, Remedy, Safety};
use crate::text;

/// Gives the finding about the rule at `field.path` its remedy, and help for anyone who must make the edit by hand.
pub fn advise(finding: Finding, field: &str, path: &str, written: &Node) -> Finding {
    match remedy(path, written) {
        Some((remedy, help)) => finding.help(help).remedy(Some(remedy.within(&[field.to_owned()]))),
        None => finding,
    }
}

fn remedy(path: &str, written: &Node) -> Option<(Remedy, String)> {
    written.as_map().filter(|map| !map.is_open())?;
    let mut respelling = Respelling { path, written, changes: Vec::new(), words: Vec::new() };
    let Some((type_key, kind)) = respelling.kind() else { return unnest(path, written) };
    let renames = respelling.renames(kind);
    let under = |field: &'static str| renames.iter().find(|(_, meant)| *meant == field).map_or(field, |(key, _)| *key);
    if kind == "fixed" && written.get(under("value")).is_some_and(|value| !value.is_scalar() && !value.is_unknown()) {
        return split(path, written, &renames, under("value"));
    }
    respelling.retype(type_key, kind);
    let lone_value = written.get(under("values")).filter(|value| kind.ends_with("list") && value.is_scalar());
    if let Some(value) = lone_value {
        let list = vec![("values".to_owned(), Node::made(vec![value.clone()], value))];
        respelling.change(under("values"), Action::Replace(list), "a list as `values`".to_owned());
    }
    for (key, field) in renames.iter().filter(|(_, field)| *field != "values" || lone_value.is_none()) {
        respelling.change(key, Action::Rename((*field).to_owned()), format!("`{field}`"));
    }
    respelling.finish()
}

struct Respelling<'a> {
    path: &'a str,
    written: &'a Node,
    changes: Vec<Change>,
    /// What each change writes.
    words: Vec<String>,
}

impl<'a> Respelling<'a> {
    /// The key that the type is under, and the type that is meant.
    fn kind(&self) -> Option<(&'a str, &'static str)> {
        let is_the_type = |key: &str| field_meant(key).or_else(|| slip_for(key, FIELDS)) == Some("type");
        let (key, value) = self.written.fields().find(|(key, _)| is_the_type(key))?;
        let name = text::fold(value.as_str()?);
        let renamed = OLD_TYPES.iter().find(|(old, _)| *old == name).map(|(_, new)| *new);
        Some((key, renamed.or_else(|| slip_for(&name, TYPES))?))
    }

    fn retype(&mut self, key: &str, kind: &str) {
        if self.written.field(key).str().known() != Some(kind) {
            self.change(key, Action::Set(kind.into()), format!("`{kind}`"));
        }
    }

    /// Each misspelt key, with the field that it stands for, where the rule does not have that already.
    fn renames(&self, kind: &str) -> Vec<(&'a str, &'static str)> {
        let own = [&["type", "isOptional", "hidden"], fields_of(kind)].concat();
        let mut renames: Vec<(&str, &str)> = Vec::new();
        for (key, _) in self.written.fields().filter(|(_, value)| !value.is_null()) {
            let meant = match (field_meant(key).or_else(|| slip_for(key, &own)), kind) {
                (Some("defaultValue"), "fixed") => "value",
                (Some("value"), "allowlist" | "blocklist") => "values",
                (Some("value"), "regex") => "pattern",
                (meant, _) => meant.unwrap_or(""),
            };
            if !meant.is_empty() && !self.written.has(meant) && renames.iter().all(|(_, taken)| *taken != meant) {
                renames.push((key, meant));
            }
        }
        renames
    }

    fn change(&mut self, key: &str, action: Action, word: String) {
        self.changes.push(Change::new([self.path, key], action));
        self.words.push(word);
    }

    fn finish(mut self) -> Option<(Remedy, String)> {
        let path = Path::new(self.path);
        let meant = (path.status() == PathStatus::NoSuchAttribute).then(|| path.nearest()).flatten();
        // Another path is a guess, and makes a rule apply that did nothing before.
        let safety = if meant.is_some() { Safety::Unsafe } else { Safety::Safe };
        if let Some(meant) = meant {
            self.words.push(format!("the path {meant}"));
            self.changes.push(Change::new([self.path], Action::Rename(meant)));
        }
        let words = text::join(&self.words, "and");
        (!self.changes.is_empty())
            .then(|| (Remedy::new(safety, format!("writes {words}"), self.changes), format!("write {words}")))
    }
}

/// The one name that differs from `written` by at most one typing mistake.
fn slip_for(written: &str, names: &[&'static str]) -> Option<&'static str> {
    let written = text::fold(written);
    let within = |slips: usize| {
        let is_near = |name: &&str| {
            name.len().abs_diff(written.len()) <= slips
                && strsim::damerau_levenshtein(&text::fold(name), &written) <= slips
        };
        let mut near = names.iter().copied().filter(is_near);
        near.next().filter(|_| near.next().is_none())
    };
    within(0).or_else(|| within(1))
}

/// The remedy for a `fixed` rule that holds an object or a list: a rule for each value in it.
fn split(path: &str, written: &Node, renames: &[(&str, &str)], value_key: &str) -> Option<(Remedy, String)> {
    let mut found = Vec::new();
    leaves(path, written.get(value_key)?, &mut found);
    let rule = |leaf: &Node| {
        let field = |(key, node): (&str, &Node)| match renames
            .iter()
            .find(|(old, _)| *old == key)
            .map_or(key, |(_, new)| new)
        {
            "type" => ("type".to_owned(), Node::made("fixed", node)),
            "value" => ("value".to_owned(), leaf.clone()),
            other => (other.to_owned(), node.clone()),
        };
        Node::made(written.fields().map(field).collect::<Map>(), written)
    };
    in_place_of(path, found.into_iter().map(|(path, leaf)| (path, rule(leaf))).collect())
}

/// The remedy for rules that are nested under the start of their paths: each goes under its whole path.
fn unnest(path: &str, written: &Node) -> Option<(Remedy, String)> {
    fn gather(path: &str, node: &Node, rules: &mut Vec<(String, Node)>) -> Option<()> {
        if node.get("type").is_some_and(Node::is_scalar) {
            rules.push((path.to_owned(), node.clone()));
            return Some(());
        }
        node.as_map().filter(|map| !map.is_empty())?;
        node.fields().try_for_each(|(key, inner)| gather(&format!("{path}.{key}"), inner, rules))
    }
    let mut rules = Vec::new();
    gather(path, written, &mut rules)?;
    rules.retain(|(whole, _)| whole != path);
    in_place_of(path, rules)
}

fn in_place_of(path: &str, rules: Vec<(String, Node)>) -> Option<(Remedy, String)> {
    let (first, rule) = rules.first()?;
    let help = format!("write a rule for each path, as in \"{first}\": {}", example(first, rule));
    let outcome = format!(
        "rewrites it as {}",
        if rules.len() == 1 { format!("a rule for {first}") } else { text::count(rules.len(), "rule") }
    );
    Some((Remedy::new(Safety::Safe, outcome, vec![Change::new([path], Action::Replace(rules))]), help))
}

fn example(path: &str, rule: &Node) -> String {
    let field = |(key, value): (&str, &Node)| {
        let shown =
            if value.is_scalar() { value.quote(crate::model::secret::subject(path, key)) } else { "…".to_owned() };
        format!("\"{key}\": {shown}")
    };
    format!("{{{}}}", rule.fields().map(field).collect::<Vec<_>>().join(", "))
}
