//! Gathering the rows of any number of exports by what they are about.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::durations::Durations;
use super::failures::Failures;
use super::node_timeline::MeasuredCluster;
use super::period::Period;
use super::records::{History, RunCount, Subject};
use super::series::{Series, hash};
use super::usage::{BilledRuns, Charges};
use super::utilization::TaskClusterUse;
use crate::model::Kind;

/// The most names that are kept for one id. Each run of a job may have a name of its own.
const MOST_NAMES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Collector {
    pub tallies: Vec<Tally>,
    /// By kind and id, or by name for what has no lasting id.
    index: FxHashMap<(Kind, String), Vec<usize>>,
    /// The time that each file covers, once it has a row.
    periods: Vec<Option<Period>>,
    /// The files that are billed usage.
    pub bills: Vec<usize>,
    /// The hashes of the billing records that have been counted, where exports give their `record_id`.
    pub billed_records: FxHashSet<u64>,
    /// What was billed to no resource, by product.
    pub products: BTreeMap<String, Charges>,
    /// The clusters of the node timelines, by id.
    pub clusters: FxHashMap<String, MeasuredCluster>,
    /// Names that only count for a cluster that turns out to be all-purpose.
    names: FxHashMap<(Kind, String), String>,
}

/// The rows of one subject.
#[derive(Debug)]
pub(super) struct Tally {
    pub subject: Subject,
    workspace: Option<String>,
    pub runs: Series,
    pub tasks: BTreeMap<String, Series>,
    /// The job's runs as its tasks' rows name them.
    pub runs_of_tasks: Series,
    pub billed_runs: BilledRuns,
}

/// The resource that a row is about.
pub(super) struct Identity<'a> {
    pub kind: Kind,
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub workspace: Option<&'a str>,
}

impl<'a> Identity<'a> {
    /// A run that is submitted has a new job id each time, so it goes by its name.
    pub fn of_run(id: Option<&'a str>, name: Option<&'a str>, run_type: Option<&str>) -> Self {
        let is_submitted = run_type.is_some_and(|sort| sort.eq_ignore_ascii_case("SUBMIT_RUN"));
        Self { kind: Kind::Job, id: id.filter(|_| !is_submitted || name.is_none()), name, workspace: None }
    }
}

impl Collector {
    /// Starts on another file, and gives its number.
    pub fn next_file(&mut self) -> usize {
        self.periods.push(None);
        self.periods.len() - 1
    }

    /// Notes that the file being read has a row at this time.
    pub fn cover(&mut self, time: i64) {
        if let Some(period) = self.periods.last_mut() {
            *period = Some(period.map_or(Period::at(time), |period| period.with_row_at(time)));
        }
    }

    /// The position in `tallies` of the resource that a row is about. `None` if the row names nothing.
    pub fn position(&mut self, row: &Identity) -> Option<usize> {
        let known = self.index.entry((row.kind, row.id.or(row.name)?.to_owned())).or_default();
        // An id is unique only within a workspace.
        let is_same = |tally: &Tally| tally.workspace.as_deref().zip(row.workspace).is_none_or(|(a, b)| a == b);
        let position = known.iter().copied().find(|position| is_same(&self.tallies[*position])).unwrap_or_else(|| {
            known.push(self.tallies.len());
            self.tallies.push(Tally::new(Subject::new(row.kind, row.id)));
            self.tallies.len() - 1
        });
        let tally = &mut self.tallies[position];
        let names = &mut tally.subject.names;
        let name = row.name.filter(|name| names.len() < MOST_NAMES && !names.iter().any(|known| known == name));
        names.extend(name.map(String::from));
        tally.workspace = tally.workspace.take().or_else(|| row.workspace.map(String::from));
        Some(position)
    }

    /// Remembers a name for when a subject has this id.
    pub fn name(&mut self, kind: Kind, id: &str, name: &str) {
        self.names.entry((kind, id.to_owned())).or_insert_with(|| name.to_owned());
    }

    /// Notes that a task of a job's run was on a cluster, if that cluster was measured.
    pub fn link(&mut self, cluster_id: &str, job: usize, job_run_id: &str, task_key: Option<&str>) {
        if let Some(cluster) = self.clusters.get_mut(cluster_id) {
            cluster.job_runs.insert((job, hash(job_run_id)));
            cluster.tasks.extend(task_key.map(String::from));
        }
    }

    pub fn finish(mut self) -> History {
        self.hand_out_clusters();
        for ((kind, id), name) in std::mem::take(&mut self.names) {
            if self.index.contains_key(&(kind, id.clone())) {
                self.position(&Identity { kind, id: Some(&id), name: Some(&name), workspace: None });
            }
        }
        let billed_days = Period::days_of_all(self.bills.iter().filter_map(|file| self.periods[*file]).collect());
        let subjects = self.tallies.into_iter().map(|tally| tally.finish(&self.periods)).collect();
        History { subjects, products: self.products, billed_days, warnings: Vec::new() }
    }

    /// Gives each measured cluster to its job or pipeline. One that has none, or served several runs, is all-purpose.
    fn hand_out_clusters(&mut self) {
        for (id, cluster) in BTreeMap::from_iter(std::mem::take(&mut self.clusters)) {
            let only_job = cluster.job_runs.first().filter(|_| cluster.job_runs.len() == 1).map(|(job, _)| *job);
            let is_all_purpose = self.index.contains_key(&(Kind::Cluster, id.clone()));
            let itself =
                Identity { kind: Kind::Cluster, id: Some(&id), name: None, workspace: cluster.workspace.as_deref() };
            let owner = cluster.owner.or(only_job).filter(|_| !is_all_purpose).or_else(|| self.position(&itself));
            let Some(subject) = owner.map(|owner| &mut self.tallies[owner].subject) else { continue };
            let mut measured = TaskClusterUse { tasks: cluster.tasks, used: cluster.used };
            measured.used.runs = if subject.kind == Kind::Cluster { cluster.days.len() as u64 } else { 1 };
            if subject.kind != Kind::Job {
                measured.tasks.clear();
            }
            match subject.clusters.iter_mut().find(|known| known.tasks == measured.tasks) {
                Some(known) => known.used.add(&measured.used),
                None => subject.clusters.push(measured),
            }
        }
    }
}

impl Tally {
    fn new(subject: Subject) -> Self {
        let (runs, tasks, runs_of_tasks, billed_runs) = Default::default();
        Self { subject, workspace: None, runs, tasks, runs_of_tasks, billed_runs }
    }

    pub fn task(&mut self, key: &str) -> &mut Series {
        self.tasks.entry(key.into()).or_default()
    }

    fn finish(mut self, periods: &[Option<Period>]) -> Subject {
        let periods_of = |series: &Series| Vec::from_iter(series.files.iter().filter_map(|file| periods[*file]));
        for series in [&mut self.runs, &mut self.runs_of_tasks].into_iter().chain(self.tasks.values_mut()) {
            if let Some(first) = periods_of(series).iter().map(|period| period.first).min() {
                series.drop_tail_at(first);
            }
        }
        let count = |series: &Series| {
            let count = series.scale(series.started().count());
            (count > 0).then(|| RunCount { count, periods: periods_of(series) })
        };
        let only_task = self.tasks.values().next().filter(|_| self.tasks.len() == 1);
        let runs = [&self.runs, &self.runs_of_tasks].into_iter().chain(only_task).find_map(count);
        Subject {
            failures: Failures::of(&self, runs.as_ref().map_or(0, |runs| runs.count)),
            runs,
            durations: Durations::of(&self.runs),
            tasks: self.tasks.iter().map(|(key, series)| (key.clone(), Durations::of(series))).collect(),
            billed_runs: self.billed_runs.count(),
            ..self.subject
        }
    }
}
