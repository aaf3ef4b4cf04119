//! The levers that stop paying for what nobody uses.

use crate::model::{Field, Kind, PoolConfig, ResourceId, WarehouseConfig};
use crate::optimize::search::Search;
use crate::optimize::step::{Assumes, Lever, Step};

/// The shortest auto-termination that Databricks accepts for a cluster.
const LEAST_CLUSTER_MINUTES: i64 = 10;
/// The shortest auto-stop that a pro or classic warehouse accepts, and the default of a serverless one.
const WAREHOUSE_MINUTES: i64 = 10;
/// A warehouse whose saving cannot be priced is worth a step only if it idles at least this long.
const LONG_WAREHOUSE_MINUTES: i64 = 60;
/// What to try where a policy or a house rule refuses the `idle` setting.
const OTHER_MINUTES: [i64; 9] = [60, 45, 30, 20, 15, 10, 90, 120, 240];

pub fn pause_in_development(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    let job = Some(search.scenario.resource(id)).filter(|job| job.facts.development && !job.facts.always_running)?;
    let mut step = Step::new(Lever::PauseInDevelopment, job).assuming([Assumes::ScheduleIsNotNeeded]);
    for trigger in job.live_triggers() {
        step = step.set(&[], &job.spec, &format!("{}.pause_status", trigger.path()), "PAUSED");
    }
    (!step.edits.is_empty()).then(|| vec![step])
}

/// Auto-termination for an all-purpose cluster that has none.
pub fn stop_at_all(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    auto_termination(search, id, |minutes| minutes == 0)
}

/// Earlier auto-termination for an all-purpose cluster that has hours to save.
pub fn stop_sooner(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    auto_termination(search, id, |minutes| minutes > 0 && search.scenario.shared_bill(id).per_month.is_some())
}

fn auto_termination(search: &Search, id: ResourceId, applies: impl Fn(i64) -> bool) -> Option<Vec<Step>> {
    let scenario = &search.scenario;
    let resource = Some(scenario.resource(id)).filter(|resource| resource.kind == Kind::Cluster)?;
    let cluster = *resource.clusters().first()?;
    let config = scenario.inputs().policies.effective(scenario.inputs().inventory, &cluster);
    let now = config.autotermination_minutes().value.known().filter(|minutes| applies(*minutes))?;
    let wanted = scenario.settings.scope(resource).idle_minutes().max(LEAST_CLUSTER_MINUTES);
    if (1..=wanted).contains(&now) {
        return None;
    }
    let step = |minutes: i64| {
        let values = [("autotermination_minutes", minutes.into())];
        let step = Step::in_cluster(Lever::AutoTermination, &cluster, &config.spec, &values)?;
        Some(step.assuming(scenario.nobody_else_uses(id).map(Assumes::Model)).assuming([Assumes::RestartIsAcceptable]))
    };
    let choices = std::iter::once(wanted).chain(OTHER_MINUTES).filter(|minutes| now == 0 || *minutes < now);
    Some(choices.filter_map(step).collect())
}

pub fn warehouse_auto_stop(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    let scenario = &search.scenario;
    let warehouse = Some(scenario.resource(id)).filter(|resource| resource.kind == Kind::Warehouse)?;
    let setting = WarehouseConfig::of(&warehouse.spec).auto_stop_minutes;
    let (now, has_month) = (setting.value.known()?, scenario.shared_bill(id).per_month.is_some());
    let is_short_enough = if has_month { now <= WAREHOUSE_MINUTES } else { now < LONG_WAREHOUSE_MINUTES };
    if now > 0 && is_short_enough {
        return None;
    }
    let only_jobs = (has_month && scenario.shared(id).floor.is_none()).then_some(Assumes::OnlyJobsUseWarehouse);
    let step = |minutes: i64| {
        let step = Step::new(Lever::WarehouseAutoStop, warehouse).set(&[], &warehouse.spec, setting.path, minutes);
        step.assuming(only_jobs.clone()).assuming([Assumes::RestartIsAcceptable])
    };
    let choices = [WAREHOUSE_MINUTES, 15, 20, 30, 45].into_iter().filter(|minutes| now == 0 || *minutes < now);
    Some(choices.map(step).collect())
}

pub fn idle_pool(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    let pool = Some(search.scenario.resource(id)).filter(|resource| resource.kind == Kind::Pool)?;
    let config = PoolConfig::of(pool);
    let idle = Some(config.min_idle_instances()).filter(|idle| matches!(idle.value, Field::Known(1..)))?;
    let step = Step::new(Lever::IdlePool, pool).set(&[], &pool.spec, idle.path, 0);
    Some(vec![step.assuming([Assumes::ColdStartIsAcceptable])])
}
