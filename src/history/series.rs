//! The runs of one job or task as their rows are read, in bounded memory.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::outcome::Outcome;
use crate::schedule::DAY;

/// Up to this many runs, every figure is exact. Beyond it they come from a sample of this size.
pub(super) const MOST_RUNS: usize = 1000;
const HOUR: i64 = 3600;

/// A sample of runs. It keeps those with the lowest keys, so it sees every row of a kept run, in any order.
#[derive(Debug, Default)]
pub(super) struct Series {
    runs: BTreeMap<RunKey, Run>,
    rows: u64,
    /// The files that it has rows from.
    pub files: Vec<usize>,
}

/// The hashes of a run's ids. The job's run comes first, so that a job, its tasks and its bill sample the same runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RunKey {
    pub job_run: u64,
    own: u64,
}

/// What one row says of a run. A timeline cuts a long run into several.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Slice {
    pub start: i64,
    /// Start-up included, queueing not.
    pub seconds: i64,
    pub setup: Option<i64>,
    /// The run's own work, where the row gives it.
    pub execution: Option<i64>,
    pub result: Option<Outcome>,
    /// The row ends when it starts.
    pub is_empty: bool,
}

#[derive(Debug)]
pub(super) struct Run {
    /// In order of time.
    slices: Vec<Slice>,
    rows: u32,
    file: u32,
}

impl RunKey {
    pub fn of_job(run_id: &str) -> Self {
        Self { job_run: hash(run_id), own: 0 }
    }

    pub fn of_task(job_run_id: Option<&str>, run_id: &str) -> Self {
        Self { job_run: hash(job_run_id.unwrap_or(run_id)), own: hash(run_id) }
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Series {
    pub fn add(&mut self, key: RunKey, file: usize, slice: Slice) {
        self.with_run(key, file, |run, file| {
            // Exports overlap: a run that an earlier file saw to its end is not added to.
            if run.file == file || run.outcome().is_none() {
                run.file = file;
                run.add(slice);
            }
        });
    }

    /// Extends a job's run to include the time of one of its tasks' rows.
    pub fn extend_run(&mut self, key: RunKey, file: usize, slice: Slice) {
        self.with_run(key, file, |run, _| {
            if slice.is_empty || slice.result == Some(Outcome::Skipped) {
                return;
            }
            let span = run.slices.pop().unwrap_or(slice);
            let (start, end) = (span.start.min(slice.start), span.end().max(slice.end()));
            run.slices.push(Slice { start, seconds: end - start, ..Slice::default() });
        });
    }

    fn with_run(&mut self, key: RunKey, file: usize, change: impl FnOnce(&mut Run, u32)) {
        if self.files.last() != Some(&file) {
            self.files.push(file);
        }
        let file = file as u32;
        let run = self.runs.entry(key).or_insert_with(|| Run { slices: Vec::with_capacity(1), rows: 0, file });
        (self.rows, run.rows) = (self.rows + 1, run.rows.saturating_add(1));
        change(run, file);
        if self.runs.len() > MOST_RUNS {
            self.runs.pop_last();
        }
    }

    /// Forgets the run that was already going when the export began, at `first`.
    ///
    /// A timeline is cut on clock hours, so a filter on the start keeps the end of such a run. It looks like a short
    /// run that starts on the hour, at a time of day at which no other does.
    pub fn drop_tail_at(&mut self, first: i64) {
        let others = || self.started().map(|(_, run)| run).filter(|run| run.start() != first);
        let until_that_time = |run: &Run| (first - run.start()).rem_euclid(DAY);
        let is_tail = first % HOUR == 0
            && others().all(|run| until_that_time(run) != 0)
            && others().any(|run| first % DAY == 0 || until_that_time(run) < run.seconds());
        if is_tail {
            for run in self.runs.values_mut().filter(|run| run.start() == first) {
                run.slices.clear();
            }
        }
    }

    /// The runs in the sample that began.
    pub fn started(&self) -> impl Iterator<Item = (RunKey, &Run)> {
        self.runs.iter().filter(|(_, run)| run.began()).map(|(key, run)| (*key, run))
    }

    /// How many runs in all there are for `sampled` of those in the sample.
    pub fn scale(&self, sampled: usize) -> u64 {
        let sampled_rows: u64 = self.runs.values().map(|run| u64::from(run.rows)).sum();
        (sampled as u64 * self.rows + sampled_rows / 2).checked_div(sampled_rows).unwrap_or(0)
    }

    /// The hash up to which the sample has every run of the job.
    pub fn complete_up_to(&self) -> u64 {
        let last = self.runs.last_key_value().filter(|_| self.runs.len() == MOST_RUNS);
        last.map_or(u64::MAX, |(key, _)| key.job_run.saturating_sub(1))
    }

    /// The start-up and the work of each run that succeeded. One that failed says little of how long the work takes.
    pub fn successes(&self) -> impl Iterator<Item = (Option<i64>, i64)> {
        let has_results = self.started().any(|(_, run)| run.outcome().is_some_and(|result| result != Outcome::Ended));
        let success = if has_results { Outcome::Succeeded } else { Outcome::Ended };
        self.started().filter(move |(_, run)| run.outcome() == Some(success)).map(|(_, run)| run.times())
    }
}

impl Slice {
    fn end(&self) -> i64 {
        self.start + self.seconds
    }
}

impl Run {
    /// A slice that was seen before, perhaps while it was still going, replaces that one.
    fn add(&mut self, slice: Slice) {
        let order = |slice: &Slice| (slice.start, !slice.is_empty);
        match self.slices.binary_search_by_key(&order(&slice), order) {
            Ok(at) => self.slices[at] = Slice { result: slice.result.or(self.slices[at].result), ..slice },
            Err(at) => self.slices.insert(at, slice),
        }
    }

    fn start(&self) -> i64 {
        self.slices.first().map_or(i64::MIN / 2, |slice| slice.start)
    }

    pub fn seconds(&self) -> i64 {
        self.slices.iter().map(|slice| slice.seconds).sum()
    }

    /// `None` while it is going. A run that failed and then succeeded was repaired.
    pub fn outcome(&self) -> Option<Outcome> {
        let results = || self.slices.iter().filter_map(|slice| slice.result);
        let is_repaired = results().any(|result| result == Outcome::Failed);
        results().max().map(|best| if best == Outcome::Succeeded && is_repaired { Outcome::Repaired } else { best })
    }

    /// The time up to its last failure.
    pub fn failed_seconds(&self) -> i64 {
        let last = self.slices.iter().rposition(|slice| slice.result == Some(Outcome::Failed));
        last.map_or(0, |last| self.slices[..=last].iter().map(|slice| slice.seconds).sum())
    }

    fn began(&self) -> bool {
        self.slices.iter().any(|slice| !slice.is_empty) && self.outcome() != Some(Outcome::Skipped)
    }

    fn times(&self) -> (Option<i64>, i64) {
        let setup = self.slices.iter().filter_map(|slice| slice.setup).max();
        let execution = self.slices.first().and_then(|slice| slice.execution).filter(|_| self.slices.len() == 1);
        (setup, execution.unwrap_or((self.seconds() - setup.unwrap_or(0)).max(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_is_sampled_in_whole_runs() {
        let mut series = Series::default();
        for (start, result) in [(0, None), (100, Some(Outcome::Succeeded))] {
            for run in 0..20_000 {
                let slice = Slice { start, seconds: 100, result, ..Slice::default() };
                series.add(RunKey::of_job(&run.to_string()), 0, slice);
            }
        }
        assert_eq!(series.runs.len(), MOST_RUNS);
        assert_eq!(series.scale(series.started().count()), 20_000);
        assert_eq!(series.successes().filter(|(_, seconds)| *seconds == 200).count(), MOST_RUNS);
    }
}
