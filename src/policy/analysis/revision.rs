//! What differs between two versions of a policy.

use rust_decimal::Decimal;

use crate::model::{Inventory, Node};
use crate::policy::checking::Policies;
use crate::policy::checking::attach::is_same_policy;
use crate::policy::definition::path::{DRIVER, WORKER};
use crate::policy::definition::rule::{Constraint, Rule};
use crate::policy::definition::value::{Verdict, test};
use crate::policy::definition::{Description, Policy};
use crate::text::distinct;

/// How the rule for one attribute differs between two versions of a policy.
#[derive(Debug, Clone)]
pub struct RuleChange {
    pub attribute: String,
    pub direction: Direction,
    pub before: Option<Description>,
    pub after: Option<Description>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// It refuses more, and allows nothing new.
    Tightened,
    Loosened,
    /// It is partly tightened and partly loosened, or only its default changed, or the direction cannot be told.
    Changed,
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tightened => "tightened",
            Self::Loosened => "loosened",
            Self::Changed => "changed",
        }
    }
}

impl Policies {
    /// Each of `old` with its version among `new`. Where each side has one policy, those two belong together.
    pub fn pair<'a>(
        inventory: &Inventory,
        old: &[&'a Policy],
        new: &[&'a Policy],
    ) -> Vec<(&'a Policy, Option<&'a Policy>)> {
        let resource = |policy: &Policy| policy.resource(inventory);
        let is_one = |side: &[&Policy]| {
            side.iter().all(|policy| resource(policy).span == resource(side[0]).span && policy.name == side[0].name)
        };
        let are_both_one = is_one(old) && is_one(new);
        let version = |old: &Policy| {
            let versions = new.iter().filter(|new| are_both_one || is_same_policy(resource(old), resource(new)));
            versions.min_by_key(|new| resource(new).target != resource(old).target).copied()
        };
        old.iter().map(|old| (*old, version(old))).collect()
    }
}

impl Policy {
    /// Whether [`Self::changes_to`] lists every difference, which it cannot if some rules are unknown.
    pub fn compares_in_full(&self, new: &Policy) -> bool {
        let hides = |one: &Policy, other: &Policy| {
            one.is_partly_unknown() || other.rules.iter().any(|rule| one.may_hide_rule_for(rule.path.as_str()))
        };
        !hides(self, new) && !hides(new, self)
    }

    fn may_hide_rule_for(&self, path: &str) -> bool {
        let is_left_to_family = self.inherits_node_type && [WORKER, DRIVER].contains(&path);
        self.rule(path).is_none() && (self.is_partly_unknown() || is_left_to_family)
    }

    /// The rules that differ in a new version, the tightened ones first.
    pub fn changes_to(&self, new: &Policy) -> Vec<RuleChange> {
        let mut paths = distinct(new.rules.iter().chain(&self.rules).map(|rule| rule.path.as_str()));
        paths.retain(|path| !self.may_hide_rule_for(path) && !new.may_hide_rule_for(path));
        let change = |path: &str| {
            let (before, after) = (self.rule(path), new.rule(path));
            let direction = match (allows_all_of(before, after), allows_all_of(after, before)) {
                (true, true) if filling(before) == filling(after) => return None,
                _ if before.zip(after).is_some_and(|(before, after)| is_alike(before, after)) => return None,
                (true, false) => Direction::Tightened,
                (false, true) => Direction::Loosened,
                _ => Direction::Changed,
            };
            let [before, after] = [before, after].map(|rule| rule.map(Rule::describe));
            Some(RuleChange { attribute: path.to_owned(), direction, before, after })
        };
        let mut changes: Vec<RuleChange> = paths.into_iter().filter_map(change).collect();
        changes.sort_by_key(|change| change.direction);
        changes
    }
}

fn is_alike(one: &Rule, other: &Rule) -> bool {
    one.describe().native == other.describe().native && one.values() == other.values() && one.default == other.default
}

/// What a rule always gives a cluster that leaves its attribute out, and what it gives on request.
fn filling(rule: Option<&Rule>) -> [Option<String>; 2] {
    [rule.and_then(Rule::fixed_value), rule.and_then(|rule| rule.default.as_ref())].map(|value| value?.to_text())
}

/// Whether `wide` certainly passes every cluster that `narrow` does. `None` is no rule, which passes every cluster.
fn allows_all_of(wide: Option<&Rule>, narrow: Option<&Rule>) -> bool {
    let Some(wide) = wide else { return true };
    let is_always_there = wide.path.is_virtual() || wide.path.is_wildcard();
    let may_omit = |rule: &Rule| !rule.is_required() || rule.fixed_value().is_some();
    // Filling a value in is no freedom for the cluster: it still ends up with the attribute.
    let takes_omission = may_omit(wide) || narrow.is_some_and(Rule::is_required) || is_always_there;
    takes_omission && allows_values_of(wide, narrow)
}

fn allows_values_of(wide: &Rule, narrow: Option<&Rule>) -> bool {
    let all_get =
        |rule: &Rule, values: &[Node], verdict: Verdict| values.iter().all(|value| test(rule, value) == verdict);
    let Some(narrow) = narrow.filter(|narrow| narrow.is_known() && wide.is_known()) else {
        return matches!(wide.constraint, Constraint::Unlimited);
    };
    match (&wide.constraint, &narrow.constraint) {
        (Constraint::Unlimited, _) => true,
        _ if narrow.names_its_values() => all_get(wide, narrow.values(), Verdict::Pass),
        (Constraint::Blocklist(_), _) => all_get(narrow, wide.values(), Verdict::Fail),
        (Constraint::Regex(wide, _), Constraint::Regex(narrow, _)) => wide == narrow,
        (Constraint::Range { .. }, Constraint::Range { .. }) => {
            let ends = |rule: &Rule| {
                let (min, max) = rule.bounds();
                (min.unwrap_or(Decimal::MIN), max.unwrap_or(Decimal::MAX))
            };
            ends(wide).0 <= ends(narrow).0 && ends(narrow).1 <= ends(wide).1
        }
        _ => false,
    }
}
