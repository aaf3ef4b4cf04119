//! What a policy leaves without a limit.

use rust_decimal::Decimal;

use crate::model::{ClusterType, Finding, Node, Resource, rule};
use crate::policy::definition::Policy;
use crate::policy::definition::counts::Counts;
use crate::policy::definition::path::{DRIVER, DRIVER_POOL, IDLE, POOL, WORKER};
use crate::policy::definition::rule::{Constraint, Rule};
use crate::policy::definition::size::Sizes;
use crate::policy::definition::value::test;

/// A gap in a policy that leaves some cost without a limit.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Hole {
    /// The attribute that needs a rule.
    pub attribute: &'static str,
    pub reason: String,
    pub remedy: String,
    /// Whether the hourly cost has no limit. If it has one, the gap is in the number of hours or in a pool's idle VMs.
    pub hourly: bool,
    /// The attribute of a limit that the author wrote, and that a cluster can get around through this gap.
    pub defeats: Option<&'static str>,
    /// A second attribute that it leaves open.
    #[serde(skip)]
    also: Option<&'static str>,
}

impl Hole {
    /// Whether `others` leave open all that this does, in whatever words.
    pub fn is_among(&self, others: &[Self]) -> bool {
        let is_open = |path| {
            others
                .iter()
                .any(|other| other.hourly >= self.hourly && (other.attribute == path || other.also == Some(path)))
        };
        is_open(self.attribute) && self.also.is_none_or(is_open)
    }
}

/// A `suspicious-policy` finding for each limit that a cluster can get around.
fn defeated_caps(policy: &Policy) -> Vec<Finding> {
    let finding = |hole: Hole| {
        let cap = policy.own_rule(hole.defeats?)?;
        // A rule gets one finding, and a fault in the rule itself matters more.
        if policy.faults.iter().any(|earlier| earlier.span == cap.span) {
            return None;
        }
        let finding = Finding::warning(rule::SUSPICIOUS_POLICY, cap.span, hole.reason).attribute(cap.path.as_str());
        Some(finding.label("a cluster can get around this limit").help(hole.remedy))
    };
    policy.holes().into_iter().filter_map(finding).collect()
}

impl Policy {
    /// The policy's faults, and a finding for each limit that a cluster can get around.
    pub fn findings(&self, resource: &Resource) -> impl Iterator<Item = Finding> {
        self.faults.iter().cloned().chain(defeated_caps(self).into_iter().map(|finding| finding.about(resource)))
    }

    /// What the policy leaves unlimited. Nothing is listed for a policy that is partly unknown, since that part may
    /// limit it.
    pub fn holes(&self) -> Vec<Hole> {
        let sizes = Sizes::of(self);
        if self.unknown_part.is_some() || self.usable_types().next().is_none() || sizes.either().most().is_none() {
            return Vec::new();
        }
        let mut holes = Vec::new();
        let may_cap_dbus = self.rule("dbus_per_hour").is_some_and(|rule| !rule.is_known()) || self.dbu_cap().is_some();
        if !may_cap_dbus {
            holes.extend(self.size_holes(&sizes));
            holes.extend(self.machine_holes(sizes.either().most() > Some(0)));
        }
        if self.allows_any_name(POOL) && !holes.iter().any(|hole| hole.attribute == POOL) {
            holes.push(Hole {
                hourly: false,
                ..hole(POOL, "any pool is allowed, and a pool's idle VMs are billed as well", LIMIT_POOLS)
            });
        }
        holes.extend(self.idle_hole());
        holes
    }

    pub fn dbu_cap(&self) -> Option<Decimal> {
        self.dbu_bounds().1
    }

    /// The least and the most `dbus_per_hour` that the policy allows, if its rule for that is a range.
    pub(super) fn dbu_bounds(&self) -> (Option<Decimal>, Option<Decimal>) {
        let range = self.rule("dbus_per_hour").filter(|rule| matches!(rule.constraint, Constraint::Range { .. }));
        range.map(Rule::bounds).unwrap_or_default()
    }

    /// Whether the policy leaves a node type or a pool open, which made-up names are used to test.
    pub(super) fn allows_any_name(&self, path: &str) -> bool {
        const MADE_UP: [&str; 3] = ["zz9.99xlarge", "Standard_ZZ99_v9", "zz9-highmem-99"];
        let allows_a_made_up_name =
            |rule: &Rule| MADE_UP.iter().any(|name| !test(rule, &Node::new(*name, rule.span)).is_failure());
        self.rule(path).is_none_or(|rule| rule.is_known() && !rule.names_its_values() && allows_a_made_up_name(rule))
    }

    /// Whether the policy lets no value be written for an attribute.
    pub(super) fn rules_out(&self, path: &str) -> bool {
        let allows_nothing = |rule: &Rule| rule.values().iter().all(|value| value.as_str() == Some(""));
        self.rule(path).is_some_and(|rule| rule.is_known() && rule.names_its_values() && allows_nothing(rule))
    }

    pub(super) fn forbids(&self, path: &str) -> bool {
        self.rule(path).is_some_and(Rule::is_forbidden)
    }

    /// Whether a cluster may name its node types, with no pool.
    pub(super) fn allows_own_machines(&self) -> bool {
        let requires = |path| self.rule(path).is_some_and(Rule::is_required);
        !self.forbids(WORKER) && !requires(POOL) && !requires(DRIVER_POOL)
    }

    fn size_holes(&self, sizes: &Sizes) -> Option<Hole> {
        const FIXED: &str = "num_workers";
        const SCALING: &str = "autoscale.max_workers";
        let is_open = |path, counts: &Counts| counts.is_endless() && self.rule(path).is_none_or(Rule::is_known);
        let is_capped = |counts: &Counts| counts.most().is_some() && !counts.is_endless();
        let either = |open: &'static str, reason: &str, capped: &'static str| Hole {
            defeats: Some(capped),
            ..hole(open, reason, &format!("give {open} an optional range too, or forbid it"))
        };
        // An unknown rule may be a required one, which would rule out the other form.
        if [FIXED, SCALING, "autoscale.min_workers"]
            .iter()
            .any(|path| self.rule(path).is_some_and(|rule| matches!(rule.constraint, Constraint::Unknown(_))))
        {
            return None;
        }
        match (is_open(FIXED, &sizes.fixed), is_open(SCALING, &sizes.autoscaling)) {
            (false, false) => None,
            (false, true) if is_capped(&sizes.fixed) => {
                Some(either(SCALING, "num_workers is capped, but autoscaling is not", FIXED))
            }
            (true, false) if is_capped(&sizes.autoscaling) => {
                Some(either(FIXED, "autoscale.max_workers is capped, but num_workers is not", SCALING))
            }
            (false, true) => Some(hole(SCALING, "autoscaling has no cap", "give autoscale.max_workers a maxValue")),
            (true, false) => Some(hole(FIXED, "num_workers has no cap", "give num_workers a maxValue")),
            (true, true) => {
                let remedy = "give num_workers and autoscale.max_workers optional ranges, or cap dbus_per_hour";
                Some(Hole { also: Some(SCALING), ..hole(FIXED, "the number of workers has no cap", remedy) })
            }
        }
    }

    /// The gaps in the limits on node types and pools. A rule on a node type also applies to a pool's type, so a pool
    /// gets around only a `forbidden` rule.
    fn machine_holes(&self, has_workers: bool) -> Vec<Hole> {
        let is_left_to_family = |path| self.inherits_node_type && self.rule(path).is_none();
        let allows_any_name = |path| self.allows_any_name(path) && !is_left_to_family(path);
        let is_open_to_pools = |path, pool| self.allows_any_name(pool) && (allows_any_name(path) || self.forbids(path));
        let has_limit = |path| self.rule(path).is_some_and(|rule| !matches!(rule.constraint, Constraint::Unlimited));
        let (own, pooled) = (self.allows_own_machines(), !self.rules_out(POOL));
        let workers_count = has_workers || self.forbids(DRIVER) || self.rules_out(DRIVER_POOL) && !own;
        let mut holes = Vec::new();
        if own && allows_any_name(WORKER) && workers_count {
            holes.push(if has_limit(POOL) && pooled {
                let reason = "the pool is optional, and without one any node type is allowed";
                Hole { defeats: (!has_limit(WORKER)).then_some(POOL), ..hole(WORKER, reason, LIST_TYPES) }
            } else {
                hole(WORKER, "the workers may have any node type", LIST_TYPES)
            });
        } else if pooled && is_open_to_pools(WORKER, POOL) && workers_count {
            holes.push(hole(POOL, "any pool is allowed, of any node type", LIMIT_POOLS));
        }
        let limited = [WORKER, POOL].into_iter().find(|path| has_limit(path) && !self.rules_out(path));
        let limited = limited.filter(|_| holes.is_empty() && !has_limit(DRIVER));
        if own && allows_any_name(DRIVER) {
            let (reason, remedy) = match limited {
                Some(WORKER) => (
                    "node_type_id is limited, but the driver may have any node type",
                    "give driver_node_type_id the same rule",
                ),
                _ => ("the driver may have any node type", "give driver_node_type_id an allowlist"),
            };
            holes.push(Hole { defeats: limited.filter(|path| *path == WORKER), ..hole(DRIVER, reason, remedy) });
        } else if pooled && is_open_to_pools(DRIVER, DRIVER_POOL) {
            let reason = "the driver may come from any pool, of any node type";
            let defeats = limited.filter(|_| !has_limit(DRIVER_POOL));
            holes.push(Hole {
                defeats,
                ..hole(DRIVER_POOL, reason, "forbid driver_instance_pool_id, or list its pools")
            });
        }
        holes
    }

    fn idle_hole(&self) -> Option<Hole> {
        let rule = self.rule(IDLE);
        if !self.allows_type(ClusterType::AllPurpose) || rule.is_some_and(|rule| !rule.is_known()) {
            return None;
        }
        let minutes = Counts::of(rule);
        let (reason, remedy) = match rule.map(|rule| &rule.constraint) {
            Some(Constraint::Range { min: None, .. }) => {
                ("autotermination_minutes has no `minValue`, so it allows 0, which means never", "set `minValue` to 10")
            }
            _ if minutes.contains(0) || self.forbids(IDLE) => {
                ("auto-termination may be 0, which means never", "give autotermination_minutes a range from 10")
            }
            _ if rule.is_some_and(Rule::is_required) => return None,
            _ => {
                let reason = "auto-termination is optional, and a cluster that leaves it out may never stop";
                return Some(Hole { hourly: false, ..hole(IDLE, reason, "remove `isOptional`") });
            }
        };
        let is_a_cap = rule.is_some_and(|rule| matches!(rule.constraint, Constraint::Range { max: Some(_), .. }));
        let defeats = (is_a_cap && minutes.most() > Some(0)).then_some(IDLE);
        Some(Hole { hourly: false, defeats, ..hole(IDLE, reason, remedy) })
    }
}

const LIST_TYPES: &str = "give node_type_id an allowlist";
const LIMIT_POOLS: &str = "forbid instance_pool_id, or list its pools";

fn hole(attribute: &'static str, reason: &str, remedy: &str) -> Hole {
    Hole { attribute, reason: reason.to_owned(), remedy: remedy.to_owned(), hourly: true, defeats: None, also: None }
}
