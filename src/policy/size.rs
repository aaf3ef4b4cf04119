//! `num_workers` against `autoscale`: two forms of one field, and no rule on one carries over to the other.

use super::Policy;
use super::rule::Rule;
use crate::model::Node;

/// Whether a rule is about the form of size that a cluster does not use.
pub(super) fn is_for_other_form(rule: &Rule, spec: &Node) -> bool {
    let (fixed, autoscales) = (spec.has("num_workers"), spec.has("autoscale"));
    if rule.path.is_autoscale() {
        fixed && !autoscales
    } else {
        rule.path.as_str() == "num_workers" && autoscales && !fixed
    }
}

/// The two rules by which a policy demands both forms at once.
pub(super) fn both_required(policy: &Policy) -> Option<(&Rule, &Rule)> {
    let workers = policy.rule("num_workers").filter(|rule| rule.is_required())?;
    Some((workers, policy.rules.iter().find(|rule| rule.path.is_autoscale() && rule.is_required())?))
}

/// How firmly a rule asks for its form. A cluster with no size takes the form that is asked for most firmly.
pub(super) fn insistence(rule: &Rule) -> u8 {
    u8::from(rule.fixed_value().is_some()) + u8::from(rule.is_required())
}
