//! The runs of a job that failed or were retried, and how much of its time and bill went on them.

use std::collections::BTreeMap;
use std::ops::Add;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::collector::Tally;
use super::outcome::Outcome;
use super::saved::decimal;
use super::series::Series;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    /// Runs that failed, timed out or were cancelled.
    pub failed_runs: u64,
    /// Runs that succeeded after a retry or a repair.
    pub retried_runs: u64,
    /// The whole of the failed runs, and the failed attempts of the others.
    lost_seconds: u64,
    /// The rest of the time. Both are of a sample, so only their ratio counts.
    useful_seconds: u64,
    /// Of the runs that are also in the billed usage: the DBUs that went on lost time, and all their DBUs.
    #[serde(with = "decimal")]
    lost_dbus: Decimal,
    #[serde(with = "decimal")]
    known_dbus: Decimal,
}

/// One run of the job.
#[derive(Default)]
struct JobRun {
    seconds: i64,
    failed_seconds: i64,
    is_failed: bool,
    is_retried: bool,
}

impl Failures {
    /// The failures among the `runs` that started. The tally may have only a sample of those.
    pub(super) fn of(tally: &Tally, runs: u64) -> Self {
        let job_runs = job_runs(tally);
        let mut sample = Self::default();
        for (key, run) in &job_runs {
            let lost = if run.is_failed { run.seconds } else { run.failed_seconds };
            sample.failed_runs += u64::from(run.is_failed);
            sample.retried_runs += u64::from(run.is_retried && !run.is_failed);
            sample.lost_seconds += lost.unsigned_abs();
            sample.useful_seconds += (run.seconds - lost).unsigned_abs();
            let dbus = tally.billed_runs.dbus_of(*key);
            let share = Decimal::from(lost).checked_div(run.seconds.into()).unwrap_or(u8::from(run.is_failed).into());
            sample.lost_dbus += dbus * share;
            sample.known_dbus += dbus;
        }
        if sample.failed_runs + sample.retried_runs == 0 {
            return Self::default();
        }
        let sampled = job_runs.len() as u64;
        let scale = |figure: u64| figure.saturating_mul(runs).saturating_add(sampled / 2) / sampled;
        Self {
            failed_runs: scale(sample.failed_runs),
            retried_runs: scale(sample.retried_runs),
            lost_dbus: sample.lost_dbus.round_dp(6),
            ..sample
        }
    }

    pub fn is_empty(&self) -> bool {
        self.failed_runs == 0 && self.retried_runs == 0
    }

    /// The share of the billed DBUs that was lost, where the bill names the same runs.
    pub fn share_of_bill(&self) -> Option<Decimal> {
        Some(self.lost_dbus.checked_div(self.known_dbus)?.clamp(Decimal::ZERO, Decimal::ONE))
    }

    /// The time that was lost, for each run that started, as a share of one good run. `None` if none was good.
    pub fn loss_per_run(&self, runs: Decimal) -> Option<Decimal> {
        let good_runs = (runs - Decimal::from(self.failed_runs)).max(Decimal::ZERO);
        let lost_per_useful = Decimal::from(self.lost_seconds).checked_div(self.useful_seconds.into())?;
        (lost_per_useful * good_runs).checked_div(runs)
    }
}

impl Add for Failures {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            failed_runs: self.failed_runs.saturating_add(other.failed_runs),
            retried_runs: self.retried_runs.saturating_add(other.retried_runs),
            lost_seconds: self.lost_seconds.saturating_add(other.lost_seconds),
            useful_seconds: self.useful_seconds.saturating_add(other.useful_seconds),
            lost_dbus: self.lost_dbus + other.lost_dbus,
            known_dbus: self.known_dbus + other.known_dbus,
        }
    }
}

/// The job's runs, by the hash of their ids. Times come from the tasks if they have any, and the result from the job.
fn job_runs(tally: &Tally) -> BTreeMap<u64, JobRun> {
    // Rows of tasks that do not name the job's run cannot be put together.
    let tasks = || tally.tasks.values().filter(|_| !tally.runs_of_tasks.files.is_empty() || tally.tasks.len() == 1);
    let limit = tasks().chain([&tally.runs]).map(Series::complete_up_to).min().unwrap_or(u64::MAX);
    let mut job_runs = BTreeMap::<u64, JobRun>::new();
    for task in tasks() {
        let mut attempts = BTreeMap::<u64, (bool, bool)>::new();
        for (key, attempt) in task.started().filter(|(key, _)| key.job_run <= limit) {
            let run = job_runs.entry(key.job_run).or_default();
            run.seconds += attempt.seconds();
            run.failed_seconds += attempt.failed_seconds();
            let (has_failure, has_success) = attempts.entry(key.job_run).or_default();
            *has_failure |= matches!(attempt.outcome(), Some(Outcome::Failed | Outcome::Repaired));
            *has_success |= attempt.outcome() >= Some(Outcome::Succeeded);
        }
        for (key, (has_failure, has_success)) in attempts {
            let run = job_runs.entry(key).or_default();
            run.is_failed |= has_failure && !has_success;
            run.is_retried |= has_failure;
        }
    }
    for (key, whole) in tally.runs.started().filter(|(key, _)| key.job_run <= limit) {
        let of_job = JobRun { seconds: whole.seconds(), failed_seconds: whole.failed_seconds(), ..JobRun::default() };
        let run = job_runs.entry(key.job_run).or_insert(of_job);
        if whole.outcome() >= Some(Outcome::Failed) {
            run.is_failed = whole.outcome() == Some(Outcome::Failed);
            run.is_retried |= whole.outcome() == Some(Outcome::Repaired);
        }
    }
    job_runs
}
