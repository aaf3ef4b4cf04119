//! One value against one rule.

use super::rule::{Constraint, Rule};
use crate::model::Node;

/// Whether a value passes a rule.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Pass,
    Fail,
    /// The reason, which completes "… was not checked: ", and a hint on how to get it checked.
    Unchecked(String, Option<String>),
}

impl Verdict {
    pub fn unchecked(reason: impl Into<String>) -> Self {
        Self::Unchecked(reason.into(), None)
    }

    pub fn is_failure(&self) -> bool {
        *self == Self::Fail
    }

    fn of(passes: bool) -> Self {
        if passes { Self::Pass } else { Self::Fail }
    }

    fn unknown(whose: &str, rule: &Rule, node: &Node) -> Self {
        Self::Unchecked(
            format!("{whose} is {}, which is not known offline", node.quote(rule.path.as_str())),
            hint(node),
        )
    }
}

/// What the user can do to make an unknown value known.
pub fn hint(node: &Node) -> Option<String> {
    node.as_unknown()?.hint.clone()
}

/// Tests a value that the cluster has.
pub fn test(rule: &Rule, value: &Node) -> Verdict {
    // The same expression, or the id of the same resource, is the same value.
    let is_same = |other: &Node| matches!(value.value, crate::model::Value::Ref(_)) && other == value;
    match &rule.constraint {
        Constraint::Unlimited => Verdict::Pass,
        Constraint::Unknown(node) => Verdict::unknown("its rule", rule, node),
        Constraint::Fixed(wanted) if is_same(wanted) => Verdict::Pass,
        Constraint::Allowlist(list) if list.items().iter().any(is_same) => Verdict::Pass,
        Constraint::Blocklist(list) if list.items().iter().any(is_same) => Verdict::Fail,
        // An unknown may turn out null, and so absent; an id never does.
        Constraint::Forbidden if value.as_unknown().is_none_or(|unknown| unknown.lookup.is_some()) => Verdict::Fail,
        _ if value.is_unknown() => Verdict::unknown("its value", rule, value),
        Constraint::Forbidden => Verdict::Fail,
        Constraint::Fixed(wanted) => is_among(rule, value, std::slice::from_ref(wanted)),
        Constraint::Allowlist(list) | Constraint::Blocklist(list) if list.is_unknown() => {
            Verdict::unknown("the rule's list", rule, list)
        }
        Constraint::Allowlist(list) => is_among(rule, value, list.items()),
        Constraint::Blocklist(list) => match is_among(rule, value, list.items()) {
            unchecked @ Verdict::Unchecked(..) => unchecked,
            listed => Verdict::of(listed.is_failure()),
        },
        Constraint::Regex(_, pattern) => match value.as_text().map_or(Some(false), |text| pattern.matches(&text)) {
            Some(matches) => Verdict::of(matches),
            None => Verdict::unchecked("its pattern is beyond bricklint's regular expressions"),
        },
        Constraint::Range { min, max } => is_within(rule, value, min.as_ref(), max.as_ref()),
    }
}

fn is_among(rule: &Rule, value: &Node, candidates: &[Node]) -> Verdict {
    let (number, text) = (rule.path.is_numeric().then(|| value.as_number()).flatten(), value.as_text());
    let equals = |other: &Node| match number.and_then(|ours| Some((ours, other.as_number()?))) {
        Some((ours, theirs)) => ours == theirs,
        None => text.is_some() && text == other.as_text(),
    };
    match candidates.iter().find(|candidate| candidate.is_unknown()) {
        _ if candidates.iter().any(equals) => Verdict::Pass,
        Some(unknown) => Verdict::unknown("the rule's value", rule, unknown),
        None => Verdict::Fail,
    }
}

fn is_within(rule: &Rule, value: &Node, min: Option<&Node>, max: Option<&Node>) -> Verdict {
    let Some(number) = value.as_number() else { return Verdict::Fail };
    if min.and_then(Node::as_number).is_some_and(|min| number < min)
        || max.and_then(Node::as_number).is_some_and(|max| number > max)
    {
        return Verdict::Fail;
    }
    min.into_iter()
        .chain(max)
        .find(|bound| bound.is_unknown())
        .map_or(Verdict::Pass, |bound| Verdict::unknown("the rule's limit", rule, bound))
}
