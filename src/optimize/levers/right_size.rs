//! The lever that shrinks a cluster to its measured use. The driver and the workers are judged apart.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::config::RightSizing;
use crate::cost::BilledCluster;
use crate::history::{ClusterUse, NodeUse};
use crate::model::{Field, NodeRole, Size};
use crate::optimize::nodes::{Capacity, Choice};
use crate::optimize::search::Search;
use crate::optimize::step::{Assumes, Lever, Step};
use crate::pricing::NodeType;

/// Nodes that wait this much for disks or the network, in percent, are not idle although their CPUs are.
const MOST_IO_WAIT: Decimal = Decimal::from_parts(20, 0, 0, false, 0);
/// Nodes that swap this much, in percent, are short of memory.
const MOST_SWAP: Decimal = Decimal::from_parts(5, 0, 0, false, 0);
/// Settings that count on the size of a node.
const SIZED_SETTINGS: [&str; 4] =
    ["spark.executor.memory", "spark.executor.cores", "spark.driver.memory", "spark.memory.offHeap.size"];

/// What one measured node needs, with headroom. It does not depend on the spec, which may have changed since.
struct Evidence {
    needs: Capacity,
    assumes: Assumes,
}

pub fn right_size(search: &mut Search, cluster: &BilledCluster) -> Option<bool> {
    let (config, thresholds) = (&cluster.priced.config, &search.context.analysis.settings.config.optimize);
    let used = search.scenario.settings.measured.cluster_use(&cluster.written)?;
    if used.runs < thresholds.min_runs.into() {
        return None;
    }
    let [workers, driver] = NodeRole::ALL.map(|role| evidence(&used, role, thresholds));
    let fixed = match config.size() {
        Size::Fixed(count) => count.value.known().filter(|count| *count > 0).map(Decimal::from),
        Size::Autoscale { .. } => None,
    };
    // Workers start after the driver, so their mean is a little below their number.
    let measured = used.mean_workers()?.ceil();
    let each_worker =
        workers.as_ref().map(|evidence| evidence.needs.times(fixed.map_or(Decimal::ONE, |now| measured / now)));

    // Fewer workers come first, since each task then keeps its memory. The next round may still shrink the nodes.
    let mut steps = Vec::from_iter(fixed.zip(each_worker).and_then(|(now, needs)| fewer_workers(cluster, now, needs)));
    if SIZED_SETTINGS.iter().all(|key| config.spec.field("spark_conf").key(key) == Field::Absent) {
        let needs = [each_worker, driver.as_ref().map(|evidence| evidence.needs)];
        let mut choices = search.context.nodes.choices(&search.scenario, cluster, needs).unwrap_or_default();
        choices.retain(|choice| choice.is_smaller);
        steps.extend(Choice::worth_trying(choices).filter_map(|choice| choice.step(Lever::RightSize, cluster)));
    }
    let assumes: Vec<Assumes> = [workers, driver].into_iter().flatten().map(|evidence| evidence.assumes).collect();
    let with_evidence = |step: Step| step.assuming(assumes.clone()).assuming([Assumes::NoSlowerWhenSmaller]);
    Some(search.take_first(steps.into_iter().map(with_evidence)))
}

/// The fewest workers of the same type that hold the load. How busy GPUs are is not measured.
fn fewer_workers(cluster: &BilledCluster, now: Decimal, each: Capacity) -> Option<Step> {
    let own = NodeType::find(&cluster.priced.worker.node_type).filter(|own| own.gpus == Some(Decimal::ZERO))?;
    let enough = (now * each.share_of(Capacity::of(&own)?)?).round_dp(6).ceil().max(Decimal::ONE);
    let values = [("num_workers", Some(enough).filter(|enough| *enough < now)?.to_i64()?.into())];
    Step::in_cluster(Lever::RightSize, &cluster.written, &cluster.priced.config.spec, &values)
}

/// What the driver or a worker needs. `None` if it was not measured, or shows signs of being too small already.
fn evidence(used: &ClusterUse, role: NodeRole, thresholds: &RightSizing) -> Option<Evidence> {
    let nodes: &NodeUse = if role == NodeRole::Driver { &used.driver } else { &used.workers };
    let cpu = nodes.cpu.percentile(thresholds.cpu_percentile.0 * Decimal::ONE_HUNDRED)?;
    let memory = nodes.memory.percentile(thresholds.memory_percentile.0 * Decimal::ONE_HUNDRED)?;
    let limit = thresholds.max_utilization.0 * Decimal::ONE_HUNDRED;
    let is_strained = nodes.io_wait.mean() > Some(MOST_IO_WAIT) || nodes.swap.mean() > Some(MOST_SWAP);
    if is_strained || cpu >= limit || memory >= limit {
        return None;
    }
    let size = Capacity::of(&NodeType::find(nodes.node_type()?)?)?;
    let needs = Capacity { cores: size.cores * cpu / limit, memory_gb: size.memory_gb * memory / limit };
    Some(Evidence { needs, assumes: Assumes::UseStaysAsMeasured { role, runs: used.runs, cpu, memory } })
}
