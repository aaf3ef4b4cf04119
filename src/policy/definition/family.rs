//! Policy families: the built-in ones, from `rules/families.json`, and a workspace's own.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::parse::parse;
use super::rule::Rule;
use crate::model::Node;
use crate::source::Span;

static FAMILIES: LazyLock<Json> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../rules/families.json"))
        .expect("the embedded table is JSON, which a test checks")
});

pub fn name(id: &str) -> Option<&'static str> {
    FAMILIES.get(id)?["name"].as_str()
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    FAMILIES.as_object().into_iter().flatten().map(|(id, _)| id.as_str())
}

/// A family's rules, placed at the `span` that names it.
pub fn rules(id: &str, span: Span) -> Option<Vec<Rule>> {
    let family = Node::from_json(FAMILIES.get(id)?, span);
    let read = |section: &str, only_warns: bool| -> Vec<Rule> {
        let rules =
            family.get(section).into_iter().flat_map(Node::fields).flat_map(|(path, rule)| parse(path, span, rule).0);
        rules.map(|rule| Rule { only_warns, is_inherited: true, ..rule }).collect()
    };
    Some([read("rules", false), read("rules_that_only_warn", true)].concat())
}

/// The rules of a family as a workspace defines it. Their faults are not reported, since the user cannot fix them.
pub fn rules_in(definition: &Node) -> Option<Vec<Rule>> {
    let rules = definition.as_map()?.entries().flat_map(|(path, entry)| parse(path, entry.key_span, &entry.node).0);
    Some(rules.map(|rule| Rule { is_inherited: true, ..rule }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::SourceFile;

    #[test]
    fn every_rule_of_every_family_is_sound() {
        let span = SourceFile::of("a", "").start();
        assert_eq!(ids().count(), 5);
        for (_, family) in Node::from_json(&FAMILIES, span).fields() {
            for (path, rule) in family.fields().flat_map(|(_, section)| section.fields()) {
                let (rules, finding) = parse(path, span, rule);
                assert_eq!((rules.len(), finding), (1, None));
            }
        }
    }
}
