//! CSV exports of `system.compute.node_timeline`: a row for each node and minute, or for a group of similar minutes.

use std::collections::BTreeSet;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use rustc_hash::FxHashMap;

use super::collector::{Collector, Identity};
use super::repeats::Repeats;
use super::series::hash;
use super::table::{Column, Row, Table};
use super::utilization::ClusterUse;
use crate::error::Fatal;
use crate::model::Kind;
use crate::schedule::DAY;

/// One cluster of the timeline. A job cluster has a new id for each run.
#[derive(Debug, Default)]
pub(super) struct MeasuredCluster {
    pub used: ClusterUse,
    pub days: BTreeSet<i64>,
    /// The position of the subject that it was billed to, or that its own rows name.
    pub owner: Option<usize>,
    /// The position of each job that ran tasks on it, with the hash of the job's run.
    pub job_runs: BTreeSet<(usize, u64)>,
    pub tasks: BTreeSet<String>,
    pub workspace: Option<String>,
    /// A bit for each minute that was counted, by node and by 64 minutes.
    counted: FxHashMap<(u64, i64), u64>,
}

pub(super) fn read(table: Table, collector: &mut Collector, repeats: &mut Repeats) -> Result<(), Fatal> {
    let [cluster_id, start, driver, cpu_user, cpu_system, memory] =
        ["cluster_id", "start_time", "driver", "cpu_user_percent", "cpu_system_percent", "mem_used_percent"]
            .map(|name| table.require(&[name]));
    let (cluster_id, start, driver) = (cluster_id?, start?, driver?);
    let (cpu_user, cpu_system, memory) = (cpu_user?, cpu_system?, memory?);
    let [io_wait, swap, minutes, instance, node_type, task_key, workspace] =
        ["cpu_wait_percent", "mem_swap_percent", "minutes", "instance_id", "node_type", "task_key", "workspace_id"]
            .map(|name| table.header.column(&[name]));
    let owners = OwnerColumns::of(&table);
    // A row that stands for several minutes is not about one node.
    let instance = instance.filter(|_| minutes.is_none());
    repeats.start_file(&table.file, instance.is_some());
    table.each(|row| {
        let (id, time) = (cluster_id.needed(row.text(cluster_id))?, start.needed(row.time(start)?)?);
        let workspace = row.id(workspace)?;
        let owner = owners.owner(row, id, workspace.as_deref(), collector)?;
        let cluster = collector.clusters.entry(id.to_owned()).or_default();
        (cluster.owner, cluster.workspace) = (cluster.owner.or(owner), workspace);
        cluster.tasks.extend(row.text(task_key).map(String::from));
        let (is_driver, minutes) = (driver.needed(row.parse(driver, truth)?)?, row.count(minutes)?.unwrap_or(1));
        let cpu = row.percent(cpu_user)?.zip(row.percent(cpu_system)?).map(|(user, system)| user + system);
        let percents = [cpu, row.percent(memory)?, row.percent(io_wait)?, row.percent(swap)?];
        // A join with tasks that ran side by side repeats a minute, and so do exports that overlap.
        if row.text(instance).is_some_and(|node| !cluster.count_once(node, time))
            || repeats.is_repeat(id, time, (is_driver, minutes, percents))
        {
            return Ok(());
        }
        cluster.days.insert(time.div_euclid(DAY));
        let nodes = if is_driver { &mut cluster.used.driver } else { &mut cluster.used.workers };
        nodes.minutes += minutes;
        if let Some(name) = row.text(node_type) {
            *nodes.node_types.entry(name.to_owned()).or_default() += minutes;
        }
        let distributions = [&mut nodes.cpu, &mut nodes.memory, &mut nodes.io_wait, &mut nodes.swap];
        for (distribution, percent) in distributions.into_iter().zip(percents) {
            if let Some(percent) = percent.and_then(|percent| percent.min(Decimal::ONE_HUNDRED).round().to_u8()) {
                distribution.record(percent, minutes);
            }
        }
        Ok(())
    })
}

impl MeasuredCluster {
    /// Notes this minute of this node, and says whether it is new.
    fn count_once(&mut self, node: &str, time: i64) -> bool {
        let minute = time.div_euclid(60);
        let (bits, bit) = (self.counted.entry((hash(node), minute.div_euclid(64))).or_default(), minute.rem_euclid(64));
        let is_new = *bits & (1 << bit) == 0;
        *bits |= 1 << bit;
        is_new
    }
}

/// The columns that a join may have added, to say whose cluster it is.
struct OwnerColumns {
    pipeline: [Option<Column>; 2],
    job: [Option<Column>; 2],
    cluster_name: Option<Column>,
}

impl OwnerColumns {
    fn of(table: &Table) -> Self {
        let column = |names: &[&'static str]| table.header.column(names);
        Self {
            pipeline: [column(&["dlt_pipeline_id", "pipeline_id"]), column(&["pipeline_name"])],
            job: [column(&["job_id"]), column(&["job_name"])],
            cluster_name: column(&["cluster_name"]),
        }
    }

    fn owner(
        &self,
        row: &Row,
        cluster_id: &str,
        workspace: Option<&str>,
        collector: &mut Collector,
    ) -> Result<Option<usize>, String> {
        for (kind, [id, name]) in [(Kind::Pipeline, self.pipeline), (Kind::Job, self.job)] {
            let (id, name) = (row.id(id)?, row.text(name));
            let owner = collector.position(&Identity { kind, id: id.as_deref(), name, workspace });
            if owner.is_some() {
                return Ok(owner);
            }
        }
        if let Some(name) = row.text(self.cluster_name) {
            collector.name(Kind::Cluster, cluster_id, name);
        }
        Ok(None)
    }
}

fn truth(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "1" | "yes" => Ok(true),
        "false" | "f" | "0" | "no" => Ok(false),
        _ => Err("is not true or false"),
    }
}
