//! How long the runs of a job or task took.

use serde::{Deserialize, Serialize};

use super::series::Series;

/// The durations of the runs that succeeded.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Durations {
    /// In seconds, without the start-up where that is known.
    work: Vec<u32>,
    /// The median.
    #[serde(skip_serializing_if = "Option::is_none")]
    startup: Option<u32>,
}

/// How long a job or a task usually takes.
#[derive(Debug, Clone, Copy)]
pub struct Times {
    /// Without the start-up, where that is known.
    pub work: Spread,
    /// The median.
    pub startup: Option<i64>,
}

/// The 10th, 50th and 90th percentiles, in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spread {
    pub low: i64,
    pub median: i64,
    pub high: i64,
}

impl Durations {
    pub fn of(series: &Series) -> Self {
        let runs: Vec<(Option<i64>, i64)> = series.successes().collect();
        let startup = Spread::of(runs.iter().filter_map(|(setup, _)| *setup).collect()).map(|spread| spread.median);
        // Older rows do not tell start-up from work, so the usual start-up is taken off them.
        let work = runs.iter().map(|&(setup, work)| if setup.is_some() { work } else { work - startup.unwrap_or(0) });
        Self { work: work.map(narrow).collect(), startup: startup.map(narrow) }
    }

    pub fn is_empty(&self) -> bool {
        self.work.is_empty()
    }

    /// Keeps the eleven values from the 0th to the 100th percentile, which have the same spread as all.
    pub fn keep_deciles(&mut self) {
        self.work.sort_unstable();
        if self.work.len() > 11 {
            let sorted: Vec<i64> = self.work.iter().copied().map(i64::from).collect();
            self.work = (0..=10).map(|tenths| narrow(decile(&sorted, tenths))).collect();
        }
    }
}

impl Times {
    pub(super) fn of(all: &[&Durations]) -> Option<Self> {
        let work = all.iter().flat_map(|durations| &durations.work).copied().map(i64::from);
        let startups = all.iter().filter_map(|durations| durations.startup).map(i64::from);
        let startup = Spread::of(startups.collect()).map(|spread| spread.median);
        Some(Self { work: Spread::of(work.collect())?, startup })
    }
}

impl Spread {
    fn of(mut values: Vec<i64>) -> Option<Self> {
        values.sort_unstable();
        (!values.is_empty()).then(|| Self {
            low: decile(&values, 1),
            median: decile(&values, 5),
            high: decile(&values, 9),
        })
    }
}

/// A percentile, interpolated between two values as SQL's `percentile` does.
fn decile(sorted: &[i64], tenths: usize) -> i64 {
    let last = sorted.len() - 1;
    let (below, part) = (last * tenths / 10, (last * tenths % 10) as i64);
    sorted[below] + ((sorted[(below + 1).min(last)] - sorted[below]) * part + 5) / 10
}

fn narrow(seconds: i64) -> u32 {
    u32::try_from(seconds.max(0)).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_lie_between_values() {
        assert_eq!(Spread::of(vec![400, 100, 200, 300]), Some(Spread { low: 130, median: 250, high: 370 }));
        assert_eq!(Spread::of(Vec::new()), None);
    }

    #[test]
    fn deciles_have_the_spread_of_all() {
        let mut durations = Durations { work: (0..137).map(|run| run * run % 1009).collect(), startup: None };
        let spread = Times::of(&[&durations]).unwrap().work;
        durations.keep_deciles();
        assert_eq!((durations.work.len(), Times::of(&[&durations]).unwrap().work), (11, spread));
    }
}
