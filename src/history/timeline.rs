//! CSV exports of `system.lakeflow.job_run_timeline` and `job_task_run_timeline`.

use super::collector::{Collector, Identity};
use super::outcome::Outcome;
use super::series::{RunKey, Slice};
use super::table::Table;
use crate::config::quantity::Seconds;
use crate::error::Fatal;

/// Reads either timeline. The one with a `task_key` column is the tasks'.
pub(super) fn read(table: Table, collector: &mut Collector) -> Result<(), Fatal> {
    let [job_id, run_id, start, end] =
        ["job_id", "run_id", "period_start_time", "period_end_time"].map(|name| table.require(&[name]));
    let (job_id, run_id, start, end) = (job_id?, run_id?, start?, end?);
    let [workspace, task_key, job_run_id, run_name, run_type, computes] =
        ["workspace_id", "task_key", "job_run_id", "run_name", "run_type", "compute_ids"]
            .map(|name| table.header.column(&[name]));
    let job_name = table.header.column(&["job_name", "name"]);
    let [state, code] = ["result_state", "termination_code"].map(|name| table.header.column(&[name]));
    let [setup, queue, execution] = ["setup_duration_seconds", "queue_duration_seconds", "execution_duration_seconds"]
        .map(|name| table.header.column(&[name]));
    let file = collector.next_file();
    table.each(|row| {
        let (from, to) = (start.needed(row.time(start)?)?, row.time(end)?);
        let seconds = to.unwrap_or(from) - from;
        if !(0..=Seconds::LONGEST).contains(&seconds) {
            return Err("period_end_time is before period_start_time, or over a year after it".into());
        }
        let result = if state.or(code).is_some() {
            let of_code = || row.text(code).map(Outcome::of_code);
            row.text(state).map(Outcome::of_state).or_else(of_code)
        } else {
            to.map(|_| Outcome::Ended)
        };
        let slice = Slice {
            start: from,
            seconds: (seconds - row.seconds(queue, seconds)?.unwrap_or(0)).max(0),
            setup: row.seconds(setup, seconds)?.filter(|setup| *setup > 0 || task_key.is_some()),
            // An execution time longer than the row is that of the whole run, which its rows together give.
            execution: row.seconds(execution, seconds)?.filter(|work| (1..=seconds + 1).contains(work)),
            result,
            is_empty: to == Some(from),
        };
        collector.cover(from);
        let (id, run) = (job_id.needed(row.id(job_id)?)?, run_id.needed(row.id(run_id)?)?);
        let (name, workspace) = (row.text(job_name).or_else(|| row.text(run_name)), row.id(workspace)?);
        let identity = Identity::of_run(Some(&id), name, row.text(run_type));
        let Some(job) = collector.position(&Identity { workspace: workspace.as_deref(), ..identity }) else {
            return Ok(());
        };
        let (tally, job_run) = (&mut collector.tallies[job], row.id(job_run_id)?);
        let task_key = task_key.map(|column| column.needed(row.text(column))).transpose()?;
        match task_key {
            Some(key) => tally.task(key).add(RunKey::of_task(job_run.as_deref(), &run), file, slice),
            None => tally.runs.add(RunKey::of_job(&run), file, slice),
        }
        if let Some(job_run) = &job_run {
            tally.runs_of_tasks.extend_run(RunKey::of_job(job_run), file, slice);
        }
        for cluster_id in row.text(computes).into_iter().flat_map(ids_in) {
            collector.link(cluster_id, job, job_run.as_ref().unwrap_or(&run), task_key);
        }
        Ok(())
    })
}

/// The ids in a list, however it is bracketed and quoted.
fn ids_in(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').filter(|id| !id.is_empty())
}
