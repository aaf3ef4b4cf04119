//! One rule of a policy, as its author meant it.

use rust_decimal::Decimal;

use super::path::Path;
use super::pattern::Pattern;
use crate::model::{Excess, Node};
use crate::source::Span;
use crate::text;

#[derive(Debug, Clone)]
pub struct Rule {
    pub path: Path,
    /// Where its path is written.
    pub span: Span,
    pub constraint: Constraint,
    pub optional: bool,
    /// Whether the workspace's form hides the attribute. The rule is enforced all the same.
    pub hidden: bool,
    pub default: Option<Node>,
    /// Whether breaking it is only a warning, because it is not certain that Databricks enforces it.
    pub only_warns: bool,
    /// Whether it comes from the policy's family.
    pub is_inherited: bool,
}

/// What a rule allows. Any value in it may be unknown.
#[derive(Debug, Clone)]
pub enum Constraint {
    Fixed(Node),
    Forbidden,
    /// The list, whose items are the values.
    Allowlist(Node),
    Blocklist(Node),
    Regex(Node, Pattern),
    Range {
        min: Option<Node>,
        max: Option<Node>,
    },
    Unlimited,
    /// The rule, or its type, cannot be known.
    Unknown(Node),
}

impl Rule {
    pub fn fixed_value(&self) -> Option<&Node> {
        match &self.constraint {
            Constraint::Fixed(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_forbidden(&self) -> bool {
        matches!(self.constraint, Constraint::Forbidden)
    }

    /// The values that it fixes, allows or blocks by name.
    pub fn values(&self) -> &[Node] {
        match &self.constraint {
            Constraint::Fixed(value) => std::slice::from_ref(value),
            Constraint::Allowlist(list) | Constraint::Blocklist(list) => list.items(),
            _ => &[],
        }
    }

    /// Whether it allows only values that it names, or none.
    pub fn names_its_values(&self) -> bool {
        matches!(self.constraint, Constraint::Fixed(_) | Constraint::Allowlist(_) | Constraint::Forbidden)
    }

    /// Whether all that it allows can be told offline. The id of another resource counts as known.
    pub fn is_known(&self) -> bool {
        let is_known = |node: &Node| node.as_unknown().is_none_or(|unknown| unknown.lookup.is_some());
        match &self.constraint {
            Constraint::Unknown(_) => false,
            Constraint::Allowlist(list) | Constraint::Blocklist(list) if list.is_unknown() => false,
            Constraint::Range { min, max } => min.iter().chain(max).all(|bound| !bound.is_unknown()),
            Constraint::Regex(_, pattern) => pattern.matches("").is_some(),
            _ => self.values().iter().all(is_known),
        }
    }

    /// Whether a cluster must end up with the attribute.
    pub fn is_required(&self) -> bool {
        match &self.constraint {
            Constraint::Fixed(value) => value.as_str() != Some(""),
            Constraint::Forbidden | Constraint::Unknown(_) => false,
            _ => !self.optional,
        }
    }

    /// The least and the greatest number that it allows, where it says.
    pub fn bounds(&self) -> (Option<Decimal>, Option<Decimal>) {
        match &self.constraint {
            Constraint::Fixed(value) => (value.as_number(), value.as_number()),
            Constraint::Range { min, max } => {
                (min.as_ref().and_then(Node::as_number), max.as_ref().and_then(Node::as_number))
            }
            Constraint::Allowlist(list) => {
                let numbers: Vec<Decimal> =
                    list.items().iter().map(Node::as_number).collect::<Option<_>>().unwrap_or_default();
                (numbers.iter().min().copied(), numbers.iter().max().copied())
            }
            _ => (None, None),
        }
    }

    /// What the rule demands, in words that follow "policy P": `allows at most 10`.
    pub fn demand(&self) -> String {
        let quote = |node: &Node| node.quote(self.path.as_str());
        match &self.constraint {
            Constraint::Fixed(value) => format!("fixes it at {}", quote(value)),
            Constraint::Forbidden => "forbids it".to_owned(),
            Constraint::Allowlist(list) if list.is_list() && list.items().is_empty() => "allows no value".to_owned(),
            Constraint::Allowlist(list) => format!("allows only {}", self.listing(list)),
            Constraint::Blocklist(list) => format!("blocks {}", self.listing(list)),
            Constraint::Regex(source, _) => format!("requires it to match {}", quote(source)),
            Constraint::Range { min: Some(min), max: Some(max) } => format!("allows {} to {}", quote(min), quote(max)),
            Constraint::Range { min: Some(min), max: None } => format!("allows no less than {}", quote(min)),
            Constraint::Range { min: None, max: Some(max) } => format!("allows at most {}", quote(max)),
            Constraint::Range { min: None, max: None } => "requires a number".to_owned(),
            Constraint::Unlimited => "requires it".to_owned(),
            Constraint::Unknown(_) => "has a rule for it".to_owned(),
        }
    }

    /// The value, if it is a number beyond all that the rule allows.
    pub fn excess(&self, value: &Node) -> Option<Excess> {
        let is_a_quantity = self.path.is_numeric() || matches!(self.constraint, Constraint::Range { .. });
        let number = value.as_number().filter(|_| is_a_quantity)?;
        match self.bounds() {
            (Some(least), _) if number < least => Some(Excess::TooLow(number)),
            (_, Some(most)) if number > most => Some(Excess::TooHigh(number)),
            _ => None,
        }
    }

    /// The part of the rule to point at beside a cluster's value.
    pub fn limit_span(&self, found: Option<&Node>) -> Span {
        let is_below =
            |min: &Node| found.and_then(Node::as_number).zip(min.as_number()).is_some_and(|(found, min)| found < min);
        match &self.constraint {
            _ if found.is_none() => self.span,
            Constraint::Range { min: Some(min), .. } if is_below(min) => min.span(),
            Constraint::Range { max: Some(node), .. }
            | Constraint::Fixed(node)
            | Constraint::Allowlist(node)
            | Constraint::Blocklist(node)
            | Constraint::Regex(node, _) => node.span(),
            _ => self.span,
        }
    }

    fn listing(&self, list: &Node) -> String {
        const MOST_LISTED: usize = 8;
        if !list.is_list() {
            return list.quote(self.path.as_str());
        }
        let values = list.items().iter().map(|value| value.quote(self.path.as_str()));
        text::join(&text::first_few(values, MOST_LISTED), "or")
    }
}
