//! The two forms of a cluster's size, `num_workers` and `autoscale`. A rule on one form does not limit the other.

use super::Policy;
use super::counts::Counts;
use super::rule::Rule;
use crate::model::Node;

/// The sizes that a policy allows in each form: `num_workers`, and `autoscale.max_workers`. A form that the policy
/// rules out has none.
pub struct Sizes {
    pub fixed: Counts,
    pub autoscaling: Counts,
    /// What `autoscale.min_workers` may be.
    pub floors: Counts,
}

impl Sizes {
    pub fn of(policy: &Policy) -> Self {
        let counts = |path| Counts::of(policy.rule(path));
        let floors = counts("autoscale.min_workers");
        let is_single_node = policy.rule("is_single_node").and_then(Rule::fixed_value).and_then(Node::as_bool);
        if is_single_node == Some(true) {
            return Self { fixed: counts("num_workers").within(0, 0), autoscaling: Counts::default(), floors };
        }
        let is_ruled_out_by = |other_form: fn(&Rule) -> bool| {
            both_required(policy).is_none() && policy.rules.iter().any(|rule| rule.is_required() && other_form(rule))
        };
        let fixed = (!is_ruled_out_by(|rule| rule.path.is_autoscale())).then(|| counts("num_workers"));
        let least = floors.least_from(0).filter(|_| !is_ruled_out_by(|rule| rule.path.as_str() == "num_workers"));
        let autoscaling = least.map(|least| counts("autoscale.max_workers").within(least, i64::MAX));
        Self { fixed: fixed.unwrap_or_default(), autoscaling: autoscaling.unwrap_or_default(), floors }
    }

    pub fn either(&self) -> Counts {
        self.fixed.or(&self.autoscaling)
    }
}

/// Whether a rule is about the form of size that a cluster does not use.
pub fn is_for_other_form(rule: &Rule, spec: &Node) -> bool {
    let has_only = |form: &str, other: &str| spec.has(form) && !spec.has(other);
    if rule.path.is_autoscale() {
        has_only("num_workers", "autoscale")
    } else {
        rule.path.as_str() == "num_workers" && has_only("autoscale", "num_workers")
    }
}

/// The two rules by which a policy demands both forms at once.
pub fn both_required(policy: &Policy) -> Option<(&Rule, &Rule)> {
    let workers = policy.rule("num_workers").filter(|rule| rule.is_required())?;
    Some((workers, policy.rules.iter().find(|rule| rule.path.is_autoscale() && rule.is_required())?))
}

/// How firmly a rule asks for its form. A cluster with no size takes the form that is asked for most firmly.
pub fn insistence(rule: &Rule) -> u8 {
    u8::from(rule.fixed_value().is_some()) + u8::from(rule.is_required())
}
