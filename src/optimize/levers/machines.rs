//! The levers that buy as much capacity on other machines or terms.

use rust_decimal::Decimal;

use crate::cost::{BilledCluster, round};
use crate::model::{Availability, Field, Kind, NodeRole, ResourceId};
use crate::optimize::nodes::Choice;
use crate::optimize::saving::PricedStep;
use crate::optimize::search::Search;
use crate::optimize::step::{Assumes, Lever, Step};
use crate::rules;

pub fn spot_workers(search: &mut Search, cluster: &BilledCluster) -> Option<bool> {
    let (config, cloud) = (&cluster.priced.config, cluster.priced.market.cloud);
    let availability = config.availability(cloud).or(cloud.usual_availability());
    let is_pooled = !config.pool(NodeRole::Worker).is_absent();
    if availability.value != Field::Known(Availability::OnDemand) || is_pooled || cluster.priced.workers.high.is_zero()
    {
        return None;
    }
    let mut values = vec![(availability.path, Availability::SpotWithFallback.on(cloud).into())];
    // The first node is the driver. It is written even where that is the default, so that a reader sees it.
    let first = config.first_on_demand(cloud);
    if first.value.or(0)? < 1 {
        values.push((first.path, 1.into()));
    }
    let mut step = Step::in_cluster(Lever::SpotWorkers, &cluster.written, &config.spec, &values)?;
    step.needs.extend(node_type_that_must_come_first(search, cluster, &step));
    Some(search.take_first([step.assuming([Assumes::WorkersMayBeLost, Assumes::SpotPricesLast])]))
}

/// The step that gave a cluster its node type, if the old type has the lower spot price today. Taken after the move to
/// spot, that step would show a loss.
fn node_type_that_must_come_first(search: &Search, cluster: &BilledCluster, spot: &Step) -> Option<usize> {
    let is_for_its_nodes =
        |index: &usize| search.step(*index).subject() == (spot.resource, spot.part.clone(), Lever::NodeType);
    let index = search.steps_on(spot.resource).iter().copied().find(is_for_its_nodes)?;
    let old = Vec::from_iter(
        search.step(index).changes.iter().map(|change| (change.attribute.as_str(), change.from.clone())),
    );
    let back = Step::in_cluster(Lever::NodeType, &cluster.written, &cluster.priced.config.spec, &old)?;
    let saving = PricedStep::new(&search.scenario.edited(&spot.as_edits()), &back).saving;
    (round(saving.per_month.or(saving.per_run)?, 2) >= Decimal::ZERO).then_some(index)
}

pub fn node_type(search: &mut Search, cluster: &BilledCluster) -> Option<bool> {
    let choices = search.context.nodes.choices(&search.scenario, cluster, [None; 2])?;
    let steps = Choice::worth_trying(choices).filter_map(|choice| choice.step(Lever::NodeType, cluster));
    Some(search.take_first(steps.map(|step| step.assuming([Assumes::NoSlowerOnOtherNodes]))))
}

/// The cheaper node types for a pool. Databricks cannot change a pool's type, so the deploy tool replaces the pool, and
/// nothing may depend on its id.
pub fn node_type_of_pool(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    let pool = search.scenario.resource(id);
    if pool.kind != Kind::Pool || pool.workspace_ids().next().is_some() {
        return None;
    }
    let step = |choice: Choice| {
        let step = Step::new(Lever::NodeType, pool).set(&[], &pool.spec, "node_type_id", choice.worker.name);
        step.assuming([Assumes::NoSlowerOnOtherNodes, Assumes::PoolCanBeReplaced])
    };
    Some(Choice::worth_trying(search.context.nodes.choices_for_pool(&search.scenario, pool)?).map(step).collect())
}

pub fn serverless_standard_mode(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    let limits = &search.context.analysis.settings.config.lint;
    let job = Some(search.scenario.resource(id)).filter(|job| rules::could_start_slowly(job, limits))?;
    let step = Step::new(Lever::ServerlessStandardMode, job).set(&[], &job.spec, "performance_target", "STANDARD");
    Some(vec![step.assuming([Assumes::SlowStartIsAcceptable])])
}
