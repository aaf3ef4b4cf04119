//! One resource under other settings: what can be changed about it, and what it then costs.

use std::ops::Deref;

use rust_decimal::Decimal;

use super::adjustable_cluster::AdjustableCluster;
use super::edit::Edit;
use super::report::Detail;
use crate::analysis::Analysis;
use crate::config::quantity::{Amount, Seconds};
use crate::config::usage::PoolStock;
use crate::cost::estimate::Estimate;
use crate::cost::inputs::{Inputs, Notes, Settings};
use crate::cost::model::{CostModel, Scenario};
use crate::cost::money::round;
use crate::cost::plan::{Plan, scaling};
use crate::model::{Cluster, Finding, Kind, Node, Resource};
use crate::policy::Governance;
use crate::pricing::Market;

/// A resource after some edits.
pub struct WhatIf<'a> {
    pub scenario: Scenario<'a>,
    pub estimate: Estimate,
    /// The change in the whole bill. A change of prices is counted only for the resource and what is linked to it.
    pub change_per_month: Option<Decimal>,
    /// Whether any of the resource's own figures is other than as written.
    pub moves_a_figure: bool,
}

/// What a resource's figures rest on under some settings.
pub struct Adjustable<'a> {
    pub clusters: Vec<AdjustableCluster<'a>>,
    /// Each task that takes a time of its own, before any scaling. A pipeline's update has no key.
    pub durations: Vec<(Option<String>, Seconds)>,
    pub market: Market,
    pub idle: Seconds,
    pub scales_with_cores: bool,
    pub photon_speedup: Option<Amount>,
    pub dbus_per_hour: Option<Amount>,
    pub pool: PoolStock,
    pub schedule: Option<String>,
    pub runs_per_month: Option<Amount>,
    pub hours_per_month: Option<Amount>,
    /// The resource's own spec, after any `--set` on a warehouse, a pool or a service.
    pub spec: Node,
}

/// What a cluster's policies make of it.
pub struct PolicyResult {
    /// The names of the policies that it was checked against.
    pub policies: Vec<String>,
    pub findings: Vec<Finding>,
}

impl<A: Deref<Target = Analysis> + Sync> CostModel<A> {
    /// A resource as `cost` would price it with these edits as flags. `None` for a policy.
    pub fn what_if(&self, resource: &Resource, edits: &[Edit]) -> Option<WhatIf<'_>> {
        let before = self.scenario(resource.id);
        let scenario = before.edited(edits);
        let written = before.detailed_estimate(resource, Detail::OwnCost)?;
        let estimate = scenario.detailed_estimate(resource, Detail::SideBySide)?;
        // With other parts unpriced, the difference would be between two different things.
        let is_comparable = written.unpriced.len() == estimate.unpriced.len()
            && written.figures.per_month.and(estimate.figures.per_month).is_some();
        let moves_a_figure = written.totals() != estimate.totals();
        Some(WhatIf {
            change_per_month: is_comparable.then(|| before.change_to(&scenario)),
            moves_a_figure,
            estimate,
            scenario,
        })
    }

    /// How many times more a job's DBUs cost on an all-purpose cluster, for when that cluster is unknown.
    pub fn all_purpose_ratio(&self, job: &Resource) -> Option<Decimal> {
        self.settings().catalogue.all_purpose_ratio(&self.inputs().market(job))
    }

    pub fn adjustable<'a>(&'a self, resource: &'a Resource, settings: &Settings) -> Adjustable<'a> {
        let (inputs, scope) = (Inputs { settings, ..self.inputs() }, settings.scope(resource));
        let plan = matches!(resource.kind, Kind::Job | Kind::Pipeline).then(|| Plan::as_timed(inputs, resource));
        let shared_ids = plan.iter().flat_map(Plan::shared_ids).map(|shared_id| &self.analysis().inventory[shared_id]);
        let clusters: Vec<AdjustableCluster> = std::iter::once(resource)
            .chain(shared_ids)
            .flat_map(|owner| AdjustableCluster::all(inputs, owner))
            .collect();
        Adjustable {
            market: clusters.first().map_or_else(|| inputs.market(resource), |cluster| cluster.market.clone()),
            clusters,
            durations: plan.as_ref().map(|plan| durations(plan, resource)).unwrap_or_default(),
            idle: scope.idle().value,
            scales_with_cores: scaling(&scope).is_some(),
            photon_speedup: scope.get(|table| table.photon_speedup).map(|speedup| speedup.value),
            dbus_per_hour: scope.get_keyed(|table| table.dbus_per_hour).map(|rate| rate.value),
            pool: scope.get(|table| table.pool).map_or(PoolStock::Empty, |stock| stock.value),
            schedule: scope.get(|table| table.schedule.clone()).map(|schedule| schedule.value),
            runs_per_month: scope.get_keyed(|table| table.runs_per_month).map(|runs| runs.value),
            hours_per_month: scope.get_keyed(|table| table.hours_per_month).map(|hours| hours.value),
            spec: inputs.spec_after_sets(resource, &mut Notes::default()).into_owned(),
        }
    }

    /// What the policies say of a cluster, were the `--set`s of `settings` written into it.
    pub fn policy_result(&self, adjustable: &AdjustableCluster, settings: &Settings) -> PolicyResult {
        let Analysis { inventory, policies, .. } = self.analysis();
        let (owner, spec) = (adjustable.owner.changed(&adjustable.changes(settings)), adjustable.edited(settings));
        let cluster = Cluster { owner: &owner, spec: &spec, ..adjustable.cluster() };
        let governance: Governance = policies.governing(inventory, &cluster);
        PolicyResult {
            policies: governance.policies().iter().map(|policy| policy.name.clone()).collect(),
            findings: policies.judge(inventory, &cluster),
        }
    }
}

impl WhatIf<'_> {
    /// Each task's duration, as in [`Adjustable::durations`] but after any scaling.
    pub fn durations(&self, resource: &Resource) -> Vec<(Option<String>, Seconds)> {
        self.scenario.find_usage(resource.id.into()).map(|usage| durations(&usage.plan, resource)).unwrap_or_default()
    }
}

impl Estimate {
    /// The cost of a month, a run and an hour, to the cent.
    pub fn totals(&self) -> [Option<Decimal>; 3] {
        [self.figures.per_month, self.figures.per_run, self.per_hour].map(|cost| cost.map(|cost| round(cost.total, 2)))
    }
}

fn durations(plan: &Plan, resource: &Resource) -> Vec<(Option<String>, Seconds)> {
    let has_key = |key: &&String| resource.tasks().any(|task| task.key() == Some(key));
    let timed = plan.steps.iter().filter(|step| !step.runs_on.is_empty());
    timed.map(|step| (Some(&step.key).filter(has_key).cloned(), Seconds(step.seconds.expected))).collect()
}
