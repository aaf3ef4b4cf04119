//! What a job would cost if it were set up otherwise. Each answer is the same model run on a changed plan.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::billed_clusters::written_cluster;
use super::edit::Edit;
use super::job_cluster;
use crate::cost::compute::{ComputeKind, Lifetime, PricedCluster, PricedCompute, SharedCompute};
use crate::cost::estimate::{Alternative, Change, Estimate, Premise};
use crate::cost::inputs::{Assumed, Notes, Settings};
use crate::cost::model::{Figures, Scenario};
use crate::cost::money::round;
use crate::cost::plan::{ComputeRef, Plan, PlanId, Starts, Timetable};
use crate::model::{self, Action, Compute, Kind, Resource, ResourceId, Task};
use crate::pricing::Sku;
use crate::schedule::DAY;

impl Scenario<'_> {
    /// Adds those of `changes` that apply to the resource.
    pub fn add_alternatives(&self, estimate: &mut Estimate, resource: &Resource, changes: &[Change]) {
        let scope = || self.settings.scope(resource);
        if resource.kind == Kind::Job {
            let alternative = |change| self.alternative(resource.id.into(), &estimate.figures, change);
            estimate.alternatives = changes.iter().copied().filter_map(alternative).collect();
        } else if resource.kind == Kind::Cluster && changes.contains(&Change::AutoTermination) {
            estimate.alternatives.extend(self.cluster_alternative(resource.id, scope().idle_minutes()));
        }
        let idles = |other: &Alternative| {
            other.changes_something && matches!(other.change, Change::AllPurpose | Change::AutoTermination)
        };
        if estimate.alternatives.iter().any(idles) {
            let mut notes = Notes::default();
            notes.assume(Assumed::Idle, scope().idle());
            estimate.assumptions.extend(notes.assumptions);
        }
    }

    /// Prices one change to a job whose present figures are `now`. `None` if the change does not apply, or the job has
    /// no price.
    fn alternative(&self, id: PlanId, now: &Figures, change: Change) -> Option<Alternative> {
        now.per_run.or(now.per_month.filter(|_| now.runs_per_month.is_none()))?;
        let plan = &self.usage(id).plan;
        let after = match change {
            Change::AutoTermination => {
                let minutes = self.settings.scope(self.resource(id.resource()?)).idle_minutes();
                self.with_auto_termination(plan.shared_ids(), minutes)
            }
            _ => self.changed_plan(id, change).map(|plan| self.with_plans([(id, plan)])),
        };
        let Some(after) = after else {
            let change_per_month = now.per_month.map(|_| Decimal::ZERO);
            let same =
                Alternative { change, figures: *now, change_per_month, changes_something: false, rests_on: Vec::new() };
            return matches!(change, Change::JobCluster | Change::AllPurpose).then_some(same);
        };
        let figures = after.figures(id);
        let change_per_month = now.per_month.and(figures.per_month).map(|_| self.change_to(&after));
        let change_per_run = figures.per_run.zip(now.per_run).map(|(after, now)| after.total.saturating_sub(now.total));
        let saves = change_per_month.or(change_per_run).is_some_and(|change| round(change, 2) < Decimal::ZERO);
        let rests_on = if saves { self.premises(id, &after, change, now, &figures) } else { Vec::new() };
        Some(Alternative { change, figures, change_per_month, changes_something: true, rests_on })
    }

    /// Prices an all-purpose cluster that stops after `minutes`. `None` if it already stops that soon.
    fn cluster_alternative(&self, shared_id: ResourceId, minutes: i64) -> Option<Alternative> {
        let after = self.with_auto_termination(std::iter::once(shared_id), minutes)?;
        let figures = Figures { per_month: after.shared_bill(shared_id).per_month, ..Figures::default() };
        let change_per_month =
            self.shared_bill(shared_id).per_month.and(figures.per_month).map(|_| self.change_to(&after));
        let rests_on = self.nobody_else_uses(shared_id).into_iter().collect();
        Some(Alternative {
            change: Change::AutoTermination,
            figures,
            change_per_month,
            changes_something: true,
            rests_on,
        })
    }

    fn with_auto_termination(&self, shared_ids: impl Iterator<Item = ResourceId>, minutes: i64) -> Option<Self> {
        let waits_longer = |shared_id: &ResourceId| {
            let compute = &self.shared(*shared_id).compute;
            let is_priced_cluster = compute.kind == ComputeKind::AllPurpose && compute.rates.is_some();
            is_priced_cluster && compute.stops_after().is_none_or(|seconds| seconds > minutes * 60)
        };
        const ATTRIBUTE: &str = "autotermination_minutes";
        let changes = vec![model::Change::new([ATTRIBUTE], Action::Set(minutes.into()))];
        let edit = |resource| Edit::Spec { resource, changes: changes.clone() };
        let edits: Vec<Edit> = shared_ids.filter(waits_longer).map(edit).collect();
        if edits.is_empty() {
            return None;
        }
        // A `--set` of the same attribute would override the edit. Only the edited clusters are read without it.
        let mut settings = Settings::clone(&self.settings);
        settings.sets.retain(|set| set.path != ATTRIBUTE);
        Some(Self { settings: Arc::new(settings), ..self.clone() }.edited(&edits))
    }

    /// A job's plan after a change. `None` if there is nothing to change.
    pub fn changed_plan(&self, id: PlanId, change: Change) -> Option<Plan> {
        let usage = self.usage(id);
        let computes = self.computes(&usage.plan);
        let used = || {
            computes
                .iter()
                .enumerate()
                .filter(|(compute_index, compute)| usage.run.reaches[*compute_index] && compute.cluster.is_some())
        };
        let of = |kind| used().filter(move |(_, compute)| compute.kind == kind);
        let (groups, lifetime) = match change {
            Change::JobCluster => {
                // Tasks that are submitted one by one cannot share a job cluster.
                let job = id.resource().map(|job| &self.analysis.inventory[job]);
                let is_one_each = job.is_some_and(|job| job.facts.task_scheduler.is_some());
                let lifetime = if is_one_each { Lifetime::Task } else { Lifetime::Run };
                (of(ComputeKind::AllPurpose).map(|(compute_index, _)| vec![compute_index]).collect(), lifetime)
            }
            Change::AllPurpose => {
                let stops_after = Some(usage.plan.idle.value.0);
                (equal_specs(of(ComputeKind::JobCluster)), Lifetime::Standing { stops_after })
            }
            Change::SharedJobCluster => {
                let mut groups =
                    equal_specs(of(ComputeKind::JobCluster).filter(|(_, compute)| compute.lifetime == Lifetime::Task));
                groups.retain(|group| group.len() > 1);
                (groups, Lifetime::Run)
            }
            Change::Unpaused => {
                let mut plan = Plan::clone(&usage.plan);
                plan.trigger.starts = plan.trigger.unpaused.take()?;
                return Some(plan);
            }
            Change::AutoTermination => return None,
        };
        if groups.is_empty() {
            return None;
        }
        self.plan_after_edit(id, change, &groups).or_else(|| {
            // No spec can say it, so the plan itself is changed.
            let mut plan = Plan::clone(&usage.plan);
            for group in &groups {
                let first = &computes[group[0]];
                self.move_to_new_cluster(&mut plan, group, &first.name, first.cluster.clone()?, lifetime);
            }
            Some(plan)
        })
    }

    /// The plan after the edit that `--fix` and `optimize` would make, for the computes in `groups`. `None` where there
    /// is no such edit, or where it would lose what a setting says of the old clusters and so give other machines.
    fn plan_after_edit(&self, id: PlanId, change: Change, groups: &[Vec<usize>]) -> Option<Plan> {
        let (id, plan) = (id.resource()?, &self.usage(id).plan);
        let (old, mut job) = (self.computes(plan), self.resource(id).clone());
        let mut changes = Vec::new();
        for first in groups.iter().map(|group| group[0]) {
            let remedy = match (change, plan.compute_refs[first].shared_id()) {
                (Change::JobCluster, Some(cluster)) => {
                    job_cluster::instead_of(&job, &self.tasks_on(&job, cluster), self.resource(cluster))?
                }
                (Change::SharedJobCluster, None) => {
                    job_cluster::shared(&job, std::iter::once(written_cluster(self.resource(id), &old[first])?.spec))?
                }
                _ => return None,
            };
            job = job.changed(&remedy.changes);
            changes.extend(remedy.changes);
        }
        let after = self.edited(&[Edit::Spec { resource: id, changes }]);
        let plan = &after.usage(id).plan;
        let is_as_before = |new: &Arc<PricedCompute>| {
            old.iter().any(|old| match (&old.cluster, &new.cluster) {
                (Some(old), Some(new)) => old.has_the_machines_of(new),
                (old_cluster, new_cluster) => old_cluster.is_none() && new_cluster.is_none() && old.what == new.what,
            })
        };
        // The caller prices the plan in this scenario, which must know every pool that it draws on.
        (after.computes(plan).iter().all(is_as_before) && Arc::ptr_eq(&after.written, &self.written))
            .then(|| Plan::clone(plan))
    }

    /// The tasks of a job that run on an all-purpose cluster.
    pub fn tasks_on<'j>(&self, job: &'j Resource, cluster: ResourceId) -> Vec<Task<'j>> {
        let is_on_it = |task: &Task| matches!(task.compute(), Compute::AllPurpose(id) if self.inputs().find(job, Kind::Cluster, id) == Ok(cluster));
        job.tasks_and_nested().filter(is_on_it).collect()
    }

    /// Moves the tasks on these computes to a new cluster: an all-purpose one if it outlives runs, else a job cluster.
    pub fn move_to_new_cluster(
        &self,
        plan: &mut Plan,
        indexes: &[usize],
        name: &str,
        cluster: Arc<PricedCluster>,
        lifetime: Lifetime,
    ) {
        let (kind, sku) = match lifetime {
            Lifetime::Standing { .. } => (ComputeKind::AllPurpose, Sku::AllPurpose),
            Lifetime::Task | Lifetime::Run => (ComputeKind::JobCluster, Sku::Jobs),
        };
        let compute = Arc::new(PricedCompute::new("cluster", name, kind, lifetime).with_cluster(
            cluster,
            sku,
            plan.startup,
            &self.settings,
        ));
        let &[first, ..] = indexes else { return };
        for compute_index in indexes {
            plan.compute_refs[*compute_index] = ComputeRef::Own(compute.clone());
        }
        if indexes.len() > 1 {
            let used = Arc::make_mut(&mut plan.steps).iter_mut().flat_map(|step| &mut step.runs_on);
            for compute_index in used.filter(|compute_index| indexes.binary_search(compute_index).is_ok()) {
                *compute_index = first;
            }
        }
    }

    fn premises(&self, id: PlanId, after: &Self, change: Change, now: &Figures, then: &Figures) -> Vec<Premise> {
        let plan = &self.usage(id).plan;
        let mut premises = Vec::new();
        let indexes = |scenario: &Self| scenario.usage(id).run.reaches.iter().filter(|is_used| **is_used).count();
        let runs_may_overlap = change == Change::AllPurpose && self.runs_overlap(then);
        if indexes(after) < indexes(self) || runs_may_overlap {
            premises.push(Premise::NoSlowerWhenShared);
        }
        if matches!(change, Change::JobCluster | Change::AutoTermination) {
            premises.extend(plan.shared_ids().filter_map(|shared_id| self.nobody_else_uses(shared_id)));
        }
        if let Some((before, after)) = now.runs_per_month.zip(then.runs_per_month).filter(|(now, then)| then < now) {
            premises.push(Premise::FewerRuns { before, after });
        }
        premises
    }

    /// Whether a job's runs add up to more than the month, so that some must be going at once.
    fn runs_overlap(&self, figures: &Figures) -> bool {
        let minutes =
            figures.runs_per_month.zip(figures.run_minutes).map(|(runs, minutes)| runs.saturating_mul(minutes));
        minutes > Some(self.month_seconds() / Decimal::from(60))
    }

    pub fn nobody_else_uses(&self, shared_id: ResourceId) -> Option<Premise> {
        let SharedCompute { compute, floor } = &**self.shared(shared_id);
        let is_assumed = compute.kind == ComputeKind::AllPurpose && floor.is_none();
        is_assumed.then(|| Premise::NothingElseUses {
            cluster: compute.name.clone(),
            has_uncounted_users: self.has_uncounted_users(shared_id),
        })
    }
}

pub fn with_runs_a_day(plan: &Plan, runs: i64) -> Plan {
    let mut plan = plan.clone();
    plan.trigger.starts = Starts::Timetables(Arc::from([Timetable::Evenly { seconds: DAY, fires: runs }]));
    plan.trigger.concurrent_runs = plan.trigger.concurrent_runs.max(1);
    plan.is_called = false;
    plan
}

/// The indexes of clusters, grouped by spec.
fn equal_specs<'a>(computes: impl Iterator<Item = (usize, &'a Arc<PricedCompute>)>) -> Vec<Vec<usize>> {
    let mut groups: Vec<(&PricedCluster, Vec<usize>)> = Vec::new();
    for (compute_index, cluster) in
        computes.filter_map(|(compute_index, compute)| Some((compute_index, compute.cluster.as_deref()?)))
    {
        match groups.iter_mut().find(|(other, _)| other.config.spec == cluster.config.spec) {
            Some((_, indexes)) => indexes.push(compute_index),
            None => groups.push((cluster, vec![compute_index])),
        }
    }
    groups.into_iter().map(|(_, indexes)| indexes).collect()
}
