//! Which firings of a schedule start a run. Answers are remembered, since many jobs and all their alternatives ask the
//! same questions.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::load;
use super::load::{Demand, Load, Overlap};
use crate::cost::plan::Timetable;
use crate::schedule::{DAY, Fires, Window, Zone};

/// A queued run that has waited this long is dropped.
const LONGEST_WAIT: i64 = 48 * 3600;

/// What decides when runs start.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cadence {
    pub timetables: Arc<[Timetable]>,
    pub year: i16,
    /// `None` if every fire runs.
    pub limit: Option<Limit>,
}

/// What can make a scheduled run wait, or be skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Limit {
    pub concurrent_runs: usize,
    pub run_seconds: i64,
    pub queues: bool,
}

/// How often a schedule fires in a year, and how many runs that starts.
#[derive(Debug, Clone, Copy)]
pub struct Count {
    pub fires: u64,
    pub runs: u64,
}

/// The calendar that all cost models share. They can, since its answers depend on nothing but the questions.
pub static CALENDAR: LazyLock<Calendar> = LazyLock::new(Calendar::default);

#[derive(Default)]
pub struct Calendar {
    starts: Memo<(Cadence, Window), Arc<Fires>>,
    counts: Memo<Cadence, Count>,
    loads: Memo<(Cadence, Vec<Demand>, Overlap), Load>,
}

impl Calendar {
    /// Counts the fires and the runs in the calendar year of the first schedule's own zone.
    pub fn count(&self, cadence: &Cadence) -> Count {
        let count = || {
            let zone = cadence.timetables.iter().find_map(Timetable::zone).unwrap_or(Zone::UTC);
            let window = zone.year(cadence.year);
            let starts = self.fires(cadence, window);
            let fires = starts.count(window);
            Count { fires, runs: cadence.limit.map_or(fires, |limit| admit(&starts, limit).count(window)) }
        };
        self.counts.get(cadence.clone(), |_| 1, count)
    }

    /// The load of `demands` in every run of the UTC year.
    pub fn load(&self, cadence: &Cadence, demands: Vec<Demand>, overlap: Overlap) -> Load {
        let load = || {
            let window = Zone::UTC.year(cadence.year);
            load::repeat(&self.starts(cadence, window), &demands, overlap, window)
        };
        self.loads.get((cadence.clone(), demands.clone(), overlap), |load| load.size(), load)
    }

    fn fires(&self, cadence: &Cadence, window: Window) -> Arc<Fires> {
        self.starts(&Cadence { limit: None, ..cadence.clone() }, window)
    }

    /// When runs start. A run that waits is listed under the day that it fired, so its second may be past that day's
    /// end.
    fn starts(&self, cadence: &Cadence, window: Window) -> Arc<Fires> {
        let starts = || {
            Arc::new(match cadence.limit {
                Some(limit) => admit(&self.fires(cadence, window), limit),
                None => (cadence.timetables.iter().map(|timetable| timetable.fires(window)))
                    .reduce(|ours, theirs| ours.union(&theirs))
                    .unwrap_or_else(|| Fires::constant(window, Vec::new())),
            })
        };
        self.starts.get((cadence.clone(), window), |starts| starts.size(), starts)
    }
}

/// Starts a run for each fire that finds a free slot, or can wait for one. Fires that are skipped are passed over by a
/// binary search, so the work grows with the runs.
fn admit(fires: &Fires, limit: Limit) -> Fires {
    if limit.concurrent_runs == 0 {
        return fires.scan((), |(), _| Vec::new());
    }
    let patience = if limit.queues { LONGEST_WAIT } else { 0 };
    fires.scan(VecDeque::new(), |ends: &mut VecDeque<i64>, mut fires| {
        let mut starts = Vec::new();
        loop {
            let is_full = ends.len() == limit.concurrent_runs;
            let free = ends.front().copied().filter(|_| is_full).unwrap_or(0);
            if fires.first().is_some_and(|fire| fire + patience < free) {
                fires = &fires[fires.partition_point(|fire| fire + patience < free)..];
            }
            let Some(&fire) = fires.split_off_first() else { break };
            if is_full {
                ends.pop_front();
            }
            starts.push(fire.max(free));
            ends.push_back(fire.max(free) + limit.run_seconds);
        }
        ends.retain_mut(|end| {
            *end -= DAY;
            *end > 0
        });
        starts
    })
}

/// Remembered answers that all threads share, with the sum of their sizes.
struct Memo<K, V>(Mutex<(FxHashMap<K, V>, usize)>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The size at which it starts afresh, so that a server does not grow for ever. It is some tens of megabytes.
    const LARGEST: usize = 2_000_000;
    /// The size of a key, in the same measure as `Daily::size`.
    const OVERHEAD: usize = 50;

    fn get(&self, key: K, size: impl FnOnce(&V) -> usize, compute: impl FnOnce() -> V) -> V {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = lock().0.get(&key) {
            return value.clone();
        }
        let value = compute();
        let (known, total) = &mut *lock();
        if *total > Self::LARGEST {
            (*known, *total) = Default::default();
        }
        *total += size(&value) + Self::OVERHEAD;
        known.entry(key).or_insert(value).clone()
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::Cron;

    fn runs(expression: &str, minutes: i64, concurrent_runs: usize, queues: bool) -> u64 {
        let timetables = Arc::from([Timetable::Cron(Cron::quartz(expression).unwrap(), "UTC".into())]);
        let limit = Some(Limit { concurrent_runs, run_seconds: minutes * 60, queues });
        Calendar::default().count(&Cadence { timetables, year: 2027, limit }).runs
    }

    #[test]
    fn a_fire_that_finds_no_slot_is_skipped() {
        assert_eq!(runs("0 0/15 * * * ?", 15, 1, false), 35_040);
        assert_eq!(runs("0 0/15 * * * ?", 25, 1, false), 35_040 / 2);
        assert_eq!(runs("0 0/15 * * * ?", 40, 2, false), 35_040 * 2 / 3);
        assert_eq!(runs("0 0/15 * * * ?", 1, 0, true), 0);
    }

    #[test]
    fn a_queued_fire_waits_two_days_at_most() {
        assert_eq!(runs("0 * * * * ?", 25, 1, true), 525_600 / 25);
        assert_eq!(runs("0 0/15 9-16 * * ?", 25, 1, true), 365 * 32);
        // The last fire, at 00:59, may wait until 00:59 two days on: runs start at hours 0 to 48.
        assert_eq!(runs("0 * 0 1 * ?", 60, 1, true), 12 * 49);
    }
}
