//! Durations, start-up times and serverless use from a job's history, put in the terms of its plan.

use std::fmt;

use crate::config::quantity::{Amount, Seconds};
use crate::cost::money::Cases;
use crate::history::{Record, Spread, Times};
use crate::model::{self, Resource, Task};

/// How long a task takes in each case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Duration(pub Cases<i64>);

#[derive(Clone, Copy, Default)]
pub struct MeasuredDurations<'a> {
    pub record: Option<&'a Record>,
    /// What the job's only task took, under whatever key.
    pub only_task: Option<Times>,
    /// The duration to give every task, where only whole runs were recorded.
    pub each_task: Option<Duration>,
    pub dbus_per_hour: Option<Amount>,
}

impl<'a> MeasuredDurations<'a> {
    pub fn new(record: Option<&'a Record>, job: &Resource) -> Self {
        let only_task = record.filter(|record| record.tasks.len() == 1 && job.tasks().count() == 1);
        Self {
            record,
            only_task: only_task.and_then(|record| record.tasks.values().next().copied()),
            ..Self::default()
        }
    }

    /// How long one iteration of a task took. The time recorded for a whole for-each is divided by its `waves`.
    pub fn duration(&self, task: Task, waves: i64) -> Option<Duration> {
        let own = self.recorded(task.key()).map(|times| Duration::of(times.work, 1));
        own.or_else(|| Some(Duration::of(self.of_parent(task)?.work, waves))).or(self.each_task)
    }

    /// The start-up time of the cluster that these tasks use: the longest that any of them waited. Where waits were not
    /// recorded, they are in the tasks' durations already.
    pub fn startup<'t>(&self, tasks: impl Iterator<Item = Task<'t>>) -> Option<Seconds> {
        let record = self.record?;
        let times = tasks.filter_map(|task| self.recorded(task.key()).or_else(|| self.of_parent(task)));
        let of_tasks = times.map(|times| times.startup.unwrap_or(0)).max();
        of_tasks.or_else(|| record.run?.startup).map(Seconds)
    }

    pub fn recorded(&self, key: Option<&str>) -> Option<Times> {
        self.record?.tasks.get(key?).copied()
    }

    fn of_parent(&self, task: Task) -> Option<Times> {
        let parent = task.parent.and_then(|parent| parent.get("task_key")).and_then(model::Node::as_str);
        self.recorded(parent).or(self.only_task)
    }
}

impl Duration {
    pub fn fixed(seconds: Seconds) -> Self {
        Self(Cases::same(seconds.0))
    }

    pub fn of(spread: Spread, waves: i64) -> Self {
        Self(
            Cases { low: spread.low, expected: spread.median, high: spread.high }.map(|seconds| seconds / waves.max(1)),
        )
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Cases { low, expected, high } = self.0.map(Seconds);
        if low == high { expected.fmt(f) } else { write!(f, "{expected} ({low} to {high})") }
    }
}
