//! What a step saves, by the cost model's scenarios before and after it.

use rust_decimal::Decimal;

use super::step::{Assumes, Lever, RunTime, Saving, Step};
use crate::cost::{
    Assumed, AttributeOverride, Detail, Edit, Estimate, Figures, Pace, Scenario, Selector, Source, round,
};
use crate::model::{Kind, ResourceId};
use crate::text;

/// How many changed jobs a scenario may hold before its sums are built again, which is then quicker than working around
/// them.
const MOST_UNSETTLED: usize = 16;

/// A step, priced in some scenario.
pub struct PricedStep<'a> {
    pub after: Scenario<'a>,
    pub saving: Saving,
    /// Whether some job would fit fewer of its runs into a month, which does not count as a saving.
    pub skips_runs: bool,
}

impl<'a> PricedStep<'a> {
    pub fn new(before: &Scenario<'a>, step: &Step) -> Self {
        let after = before.edited(&step.as_edits());
        let figures = |id| Some((figures_and_gaps(before, id)?, figures_and_gaps(&after, id)?));
        let figures: Vec<_> = step.edited().filter_map(figures).collect();
        let loses_price = figures.iter().any(|((old, old_gaps), (new, new_gaps))| {
            new_gaps > old_gaps || (old.per_month.is_some() && new.per_month.is_none())
        });
        // The model has one price for a serverless DBU, and cannot tell how many fewer the standard mode uses.
        let is_priced = !loses_price && step.lever != Lever::ServerlessStandardMode;
        let has_month = figures.iter().any(|((old, _), _)| old.per_month.is_some());
        let per_run = match figures.as_slice() {
            [((old, _), (new, _))] if is_priced && step.lever != Lever::PauseInDevelopment => {
                old.per_run.zip(new.per_run).map(|(old, new)| old.total.saturating_sub(new.total))
            }
            _ => None,
        };
        let per_month = (is_priced && has_month).then(|| -before.change_to(&after));
        let skips_runs = step.lever != Lever::PauseInDevelopment && before.has_more_runs_than(&after);
        Self { after, saving: Saving { per_month, per_run, if_slower: None, loses_price }, skips_runs }
    }

    /// Whether the step saves at least a cent, or is of a kind that saves even where the amount cannot be told.
    pub fn saves(&self, lever: Lever) -> bool {
        let saves_without_a_price = matches!(
            lever,
            Lever::PauseInDevelopment
                | Lever::AutoTermination
                | Lever::WarehouseAutoStop
                | Lever::IdlePool
                | Lever::ServerlessStandardMode
                | Lever::ScaleToZero
        );
        let amount = self.saving.per_month.or(self.saving.per_run);
        !self.skips_runs && amount.map_or(saves_without_a_price, |amount| round(amount, 2) > Decimal::ZERO)
    }

    /// The scenario after the step, ready for more steps.
    pub fn accept(mut self) -> Scenario<'a> {
        if self.after.changed.usages.len() > MOST_UNSETTLED {
            self.after.settle();
        }
        self.after
    }
}

pub fn estimate(scenario: &Scenario, id: ResourceId) -> Option<Estimate> {
    scenario.detailed_estimate(scenario.resource(id), Detail::OwnCost)
}

/// A resource's figures, and how many of its parts have no price. This is asked often, so it skips the rest of a job's
/// estimate.
fn figures_and_gaps(scenario: &Scenario, id: ResourceId) -> Option<(Figures, usize)> {
    if scenario.find_usage(id.into()).is_none() {
        return estimate(scenario, id).map(|estimate| (estimate.figures, estimate.unpriced.len()));
    }
    let parts = scenario.parts(id.into());
    let gaps = parts.iter().filter(|part| !part.compute.notes.unpriced.is_empty()).count();
    Some((scenario.sum_parts(id.into(), &parts), gaps))
}

/// Whether a job or a pipeline certainly never runs, and so costs nothing however it is set up.
pub fn is_paused(scenario: &Scenario, id: ResourceId) -> bool {
    scenario.runs_per_month(id).is_some_and(|runs| runs.is_zero())
}

impl Step {
    /// Records what the step's saving depends on, from the scenarios before and after it.
    pub(super) fn record_assumptions(&mut self, before: &Scenario, after: &Scenario) {
        if self.lever == Lever::RightSize {
            self.saving.if_slower = self.saving_if_slower(before);
        }
        let users = before.users_of(self.edited());
        let estimates: Vec<Estimate> = users.into_iter().filter_map(|id| estimate(after, id)).collect();
        let has_amount = self.saving.per_month.or(self.saving.per_run).is_some();
        self.run_time = estimates.iter().flat_map(run_times).min().filter(|_| has_amount);

        self.rests_on.retain(|assumes| !matches!(assumes, Assumes::DoubtfulPrice(_) | Assumes::ClusterStops(_)));
        let own = estimates.iter().filter(|estimate| has_amount && estimate.id == self.resource);
        let doubtful = own.flat_map(|estimate| &estimate.assumptions).filter(|assumption| {
            assumption.name == Assumed::Price && matches!(assumption.source, Source::OldPrice | Source::StandIn)
        });
        let doubts = text::distinct(doubtful.map(|assumption| assumption.value.as_str()));
        self.rests_on.extend((!doubts.is_empty()).then(|| Assumes::DoubtfulPrice(text::join(&doubts, "and"))));
        if self.lever == Lever::JobCluster {
            let left = text::distinct(self.edited().flat_map(|job| before.shared_compute_of(job)));
            let has_month = |scenario: &Scenario, id| scenario.shared_bill(id).per_month.is_some();
            let stopped = left.into_iter().filter(|id| has_month(before, *id) && !has_month(after, *id));
            self.rests_on.extend(stopped.map(|id| Assumes::ClusterStops(before.resource(id).key.clone())));
        }
    }

    /// The step's saving if run time grows as cores are taken away. Its values are given as `--set` would give them,
    /// since only that scales run time.
    fn saving_if_slower(&self, before: &Scenario) -> Option<Decimal> {
        let owner = before.resource(self.resource);
        let cluster = self.cluster_in(owner)?;
        let selector = Selector::of(owner, &before.analysis.inventory).cluster(cluster.role);
        let sets = self.changes.iter().map(|change| {
            let (path, value) = (change.attribute.clone(), change.to.clone());
            Edit::Attribute(AttributeOverride { path, value, selector: Some(selector.clone()) })
        });
        let before = before.edited(&[Edit::usage("scales_with", "cores").ok()?]);
        let after = before.edited(&Vec::from_iter(sets));
        if self.saving.per_month.is_some() {
            return Some(-before.change_to(&after));
        }
        let [old, new] = [&before, &after].map(|scenario| scenario.figures(self.resource.into()).per_run);
        Some(old?.total.saturating_sub(new?.total))
    }
}

fn run_times(estimate: &Estimate) -> impl Iterator<Item = RunTime> {
    let runs = matches!(estimate.kind, Kind::Job | Kind::Pipeline) && estimate.pace != Pace::Continuous;
    let durations = estimate.assumptions.iter().filter(move |assumption| runs && assumption.name == Assumed::Duration);
    durations.map(|duration| match duration.source {
        Source::History => RunTime::Measured,
        Source::Flag | Source::Config => RunTime::Set,
        Source::Spec | Source::Policy | Source::Default | Source::StandIn | Source::OldPrice => RunTime::Default,
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;
    use crate::analysis::Analysis;
    use crate::config::Options;
    use crate::cost::{CostModel, Settings};
    use crate::model::{Action, Change};
    use crate::source::Disk;
    use crate::workspace::Workspace;

    /// A daily job, and a pool, a cluster and a job with no schedule that it is not linked to.
    fn unlinked() -> Analysis {
        let cluster = json!({"spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": 2});
        let task = |key| json!({"task_key": key, "notebook_task": {"notebook_path": "/t"}, "new_cluster": cluster});
        let specs = json!([
            {"name": "daily", "schedule": {"quartz_cron_expression": "0 0 2 * * ?", "timezone_id": "UTC"},
             "tasks": [task("a"), task("b"), {"task_key": "c", "run_job_task": {"job_id": 8}}]},
            {"job_id": 7, "settings": {"name": "called", "tasks": [task("a")]}},
            {"instance_pool_id": "p", "instance_pool_name": "pool", "node_type_id": "r5d.xlarge"},
            {"cluster_id": "c", "cluster_name": "team", "autotermination_minutes": 30,
             "spark_version": "17.3.x-scala2.13", "node_type_id": "m5d.xlarge", "num_workers": 1},
        ]);
        let folder = tempfile::tempdir().unwrap();
        for (number, spec) in specs.as_array().unwrap().iter().enumerate() {
            std::fs::write(folder.path().join(format!("{number}.json")), spec.to_string()).unwrap();
        }
        Workspace::new(Arc::new(Disk), folder.path().to_owned(), Options::default(), |_| ()).analyse().unwrap()
    }

    fn total(analysis: &Analysis) -> Decimal {
        CostModel::new(analysis, Settings::new(&analysis.settings)).report(Detail::FIGURES).per_month().unwrap().total
    }

    #[test]
    fn edits_that_make_links_cost_what_a_new_reading_does() {
        let analysis = unlinked();
        let id = |key| analysis.inventory.resources().iter().find(|resource| resource.key == key).unwrap().id;
        let set = |key, path: &str, value: &str| (id(key), Change::new(path.split('.'), Action::Set(value.into())));
        let edits = [
            set("daily", "tasks.0.new_cluster.instance_pool_id", "p"),
            set("pool", "node_type_id", "r5d.2xlarge"),
            set("daily", "tasks.1.existing_cluster_id", "c"),
            set("team", "num_workers", "5"),
            set("daily", "tasks.2.run_job_task.job_id", "7"),
            set("daily", "schedule.quartz_cron_expression", "0 0 2,14 * * ?"),
        ];
        let model = CostModel::new(&analysis, Settings::new(&analysis.settings));
        let (mut scenario, mut inventory, mut before) =
            (model.scenario(id("daily")), analysis.inventory.clone(), total(&analysis));
        for (id, change) in edits {
            let next = scenario.edited(&[Edit::Spec { resource: id, changes: vec![change.clone()] }]);
            inventory.edit(id, &change);
            let after = total(&Analysis::with_inventory(
                analysis.sources.edited([]),
                analysis.settings.clone(),
                inventory.clone(),
            ));
            assert_ne!(after, before, "{change:?}");
            assert_eq!(round(scenario.change_to(&next), 4), round(after - before, 4), "{change:?}");
            (scenario, before) = (next, after);
        }
    }
}
