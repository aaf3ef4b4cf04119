//! When compute is in demand over a year, and how long that keeps it up.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use crate::schedule::{DAY, Daily, Fires, Window};

/// Each day's changes of demand, as the second and the new level. A day starts at level 0.
pub type Load = Arc<Daily<(i64, i64)>>;

/// The pattern of a day on which shared compute is in demand the whole time.
const FULL_DAY: [(i64, i64); 1] = [(0, 1)];

/// A demand for `level` things, in seconds from the start of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Demand {
    pub from: i64,
    pub to: i64,
    pub level: i64,
}

/// How demands that overlap combine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Overlap {
    /// One cluster serves them all.
    Shares,
    /// Each needs VMs of its own.
    Adds,
}

/// What a load uses: busy and idle time, in seconds times level, and how many things had to be started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Metered {
    pub busy: i64,
    pub idle: i64,
    pub starts: i64,
}

/// The load of `demands` repeated at each of `starts`, clipped to the year.
pub fn repeat(starts: &Fires, demands: &[Demand], overlap: Overlap, year: Window) -> Load {
    let load = starts.scan(Vec::new(), |pending: &mut Vec<(i64, i64)>, starts| {
        for start in starts {
            let edges = demands.iter().flat_map(|demand| [(demand.from, demand.level), (demand.to, -demand.level)]);
            pending
                .extend(edges.map(|(time, change)| (start + time, change)).filter(|(time, _)| *time < year.seconds()));
        }
        pending.sort_unstable();
        let later = pending.split_off(pending.partition_point(|(time, _)| *time < DAY));
        let (mut steps, mut level) = (Vec::new(), 0);
        for &(time, change) in pending.iter() {
            level += change;
            step(&mut steps, time - time % overlap.grain(), overlap.limit(level));
        }
        let carried = (level != 0).then_some((0, level));
        *pending = carried.into_iter().chain(later.into_iter().map(|(time, change)| (time - DAY, change))).collect();
        steps
    });
    Arc::new(load)
}

/// A demand for `level` all year.
pub fn constant(level: i64, year: Window) -> Load {
    Arc::new(Daily::constant(year, Vec::from_iter((level > 0).then_some((0, level)))))
}

/// Combines loads into one. It merges in halves, so that most merges are of small loads.
pub fn merge(loads: &[Load], overlap: Overlap) -> Option<Load> {
    match loads {
        [] | [_] => loads.first().cloned(),
        _ if overlap == Overlap::Shares => Some(union(loads)),
        _ => {
            let (ours, theirs) = loads.split_at(loads.len() / 2);
            Some(combine(&merge(ours, overlap)?, &merge(theirs, overlap)?, |ours, theirs| ours + theirs))
        }
    }
}

/// The times at which any of the loads has a demand. The busiest go first, since nothing can add to a day that is full.
fn union(loads: &[Load]) -> Load {
    if let Some(constant) = loads.iter().find(|load| is_constant(load)) {
        return constant.clone();
    }
    if loads.iter().all(|load| Arc::ptr_eq(load, &loads[0])) {
        return loads[0].clone();
    }
    if let [ours, theirs] = loads {
        return combine(ours, theirs, i64::max);
    }
    let mut loads: Vec<&Daily<_>> = loads.iter().map(Arc::as_ref).collect();
    loads.sort_by_cached_key(|load| Reverse(load.stretches().map(|(steps, days)| steps.len() * days).sum::<usize>()));
    Arc::new(Daily::zip_all(&loads, |days| union_of_day(days).into_owned()))
}

fn union_of_day<'a>(days: &[&'a [(i64, i64)]]) -> Cow<'a, [(i64, i64)]> {
    if let [only] = days {
        return Cow::Borrowed(only);
    }
    let (ours, theirs) = days.split_at(days.len() / 2);
    let ours = union_of_day(ours);
    if *ours == FULL_DAY { ours } else { combine_day(&ours, &union_of_day(theirs), i64::max).into() }
}

/// A sum of loads without one of them.
pub fn subtract(sum: &Load, part: &Load) -> Load {
    combine(sum, part, |sum, part| sum - part)
}

fn combine(ours: &Load, theirs: &Load, level: impl Fn(i64, i64) -> i64) -> Load {
    Arc::new(ours.zip_with(theirs, |ours, theirs| combine_day(ours, theirs, &level)))
}

fn combine_day(mut ours: &[(i64, i64)], mut theirs: &[(i64, i64)], level: impl Fn(i64, i64) -> i64) -> Vec<(i64, i64)> {
    let (mut steps, mut levels) = (Vec::with_capacity(ours.len() + theirs.len()), (0, 0));
    let next = |steps: &[(i64, i64)]| steps.first().map_or(DAY, |step| step.0);
    while let time @ ..DAY = next(ours).min(next(theirs)) {
        if next(ours) == time {
            (levels.0, ours) = (ours[0].1, &ours[1..]);
        }
        if next(theirs) == time {
            (levels.1, theirs) = (theirs[0].1, &theirs[1..]);
        }
        step(&mut steps, time, level(levels.0, levels.1));
    }
    steps
}

/// Whether it is in demand all year, so that nothing can add to it.
fn is_constant(load: &Load) -> bool {
    load.stretches().all(|(steps, _)| steps == FULL_DAY)
}

/// Adds a change of level, keeping one step for an instant and none that changes nothing.
fn step(steps: &mut Vec<(i64, i64)>, time: i64, level: i64) {
    steps.pop_if(|last| last.0 == time);
    if steps.last().map_or(0, |last| last.1) != level {
        steps.push((time, level));
    }
}

impl Overlap {
    /// The seconds that times are rounded down to. A sum keeps every step of every job, so it is kept only to the
    /// minute.
    fn grain(self) -> i64 {
        if self == Self::Shares { 1 } else { 60 }
    }

    pub fn limit(self, level: i64) -> i64 {
        if self == Self::Shares { level.min(1) } else { level }
    }
}

/// What a load uses in its year, if whatever falls out of demand idles until it is wanted again or `timeout` has
/// passed.
pub fn meter(load: &Load, timeout: i64) -> Metered {
    let daily = load.scan(Meter::default(), |meter, steps| {
        let owed = meter.idle_to_come();
        let mut used = meter.follow(steps, DAY, timeout);
        meter.start_next_day();
        used.idle += owed - meter.idle_to_come();
        vec![used]
    });
    let mut sum = Metered::default();
    for (used, days) in daily.stretches().map(|(used, days)| (used[0], days as i64)) {
        sum.busy = sum.busy.saturating_add(used.busy.saturating_mul(days));
        sum.idle = sum.idle.saturating_add(used.idle.saturating_mul(days));
        sum.starts += used.starts * days;
    }
    sum
}

/// What one run uses on compute that was stopped, including the idle time after it. `demands` are in order and do not
/// overlap.
pub fn meter_once(demands: &[Demand], timeout: i64) -> Metered {
    let steps: Vec<_> = demands.iter().flat_map(|demand| [(demand.from, demand.level), (demand.to, 0)]).collect();
    Meter::default().follow(&steps, demands.last().map_or(0, |last| last.to), timeout)
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Meter {
    level: i64,
    /// What is idle, as when it will stop and how much, the latest last.
    spare: VecDeque<(i64, i64)>,
}

impl Meter {
    /// Meters these changes of level up to `end`. The whole timeout is charged when idling begins, and the rest of it
    /// is refunded on reuse.
    fn follow(&mut self, steps: &[(i64, i64)], end: i64, timeout: i64) -> Metered {
        let at_midnight = steps.first().is_none_or(|first| first.0 > 0).then_some((0, 0));
        let (mut used, mut now) = (Metered::default(), 0);
        for (time, level) in at_midnight.into_iter().chain(steps.iter().copied()) {
            used.busy += self.level * (time - now);
            now = time;
            if level < self.level {
                used.idle += (self.level - level) * timeout;
                self.spare.push_back((now + timeout, self.level - level));
            } else {
                self.acquire(level - self.level, now, &mut used);
            }
            self.level = level;
        }
        used.busy += self.level * (end - now);
        used
    }

    fn acquire(&mut self, mut wanted: i64, now: i64, used: &mut Metered) {
        while wanted > 0
            && let Some((stops, spare)) = self.spare.back_mut().filter(|(stops, _)| *stops >= now)
        {
            let reused = wanted.min(*spare);
            used.idle -= reused * (*stops - now);
            (wanted, *spare) = (wanted - reused, *spare - reused);
            self.spare.pop_back_if(|(_, spare)| *spare == 0);
        }
        used.starts += wanted;
    }

    fn start_next_day(&mut self) {
        self.spare.retain_mut(|(stops, _)| {
            *stops -= DAY;
            *stops >= 0
        });
    }

    fn idle_to_come(&self) -> i64 {
        self.spare.iter().map(|(stops, spare)| stops * spare).sum()
    }
}

/// The loads of a cluster's users, merged in pairs so that leaving a few out takes only a few merges.
#[derive(Debug, PartialEq, Eq)]
pub struct LoadTree {
    /// The loads themselves, then each pair merged, and so on up to one.
    levels: Vec<Vec<Load>>,
}

impl LoadTree {
    pub fn new(loads: Vec<Load>) -> Self {
        let mut levels = vec![loads];
        while let Some(below) = levels.last().filter(|below| below.len() > 1) {
            levels.push(below.chunks(2).filter_map(|pair| merge(pair, Overlap::Shares)).collect());
        }
        Self { levels }
    }

    /// All the loads merged, except those at the positions `left_out`.
    pub fn without(&self, left_out: &[usize]) -> Option<Load> {
        let mut branches = Vec::new();
        self.gather(left_out, self.levels.len() - 1, 0, &mut branches);
        merge(&branches, Overlap::Shares)
    }

    /// The largest branches below this one that hold nothing which is left out.
    fn gather(&self, left_out: &[usize], level: usize, index: usize, branches: &mut Vec<Load>) {
        if !left_out.iter().any(|position| position >> level == index) {
            branches.extend(self.levels[level].get(index).cloned());
        } else if let Some(below) = level.checked_sub(1) {
            self.gather(left_out, below, 2 * index, branches);
            self.gather(left_out, below, 2 * index + 1, branches);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const DAYS: Window = Window { start: 0, end: 6 * DAY };
    const TICK: i64 = 1800;

    /// The same answer from a list of every half hour's demand.
    fn by_brute_force(jobs: &[(i64, Demand)], overlap: Overlap, timeout: i64) -> Metered {
        let demand_at = |tick: i64| {
            let runs =
                jobs.iter().flat_map(|&(every, demand)| (0..=tick / every).map(move |run| (run * every, demand)));
            let active = runs.filter(|(start, demand)| (demand.from..demand.to).contains(&((tick - start) * TICK)));
            overlap.limit(active.map(|(_, demand)| demand.level).sum())
        };
        let levels: Vec<i64> = (0..DAYS.end / TICK).map(demand_at).collect();
        let most = |from: usize, to: usize| levels[from..to].iter().copied().max().unwrap_or(0);
        let mut used = Metered::default();
        for (tick, &level) in levels.iter().enumerate() {
            used.busy += level * TICK;
            used.idle += (most(tick.saturating_sub(timeout as usize), tick + 1) - level) * TICK;
            used.starts += (level - most(tick.saturating_sub(timeout as usize + 1), tick)).max(0);
        }
        used
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn metering_by_patterns_equals_metering_every_instant(
            jobs in prop::collection::vec((3..70i64, 0..60i64, 1..55i64, 1..4i64), 2..6),
            timeout in 0..60i64,
            overlap in prop::sample::select(vec![Overlap::Shares, Overlap::Adds]),
        ) {
            let demand = |(every, from, length, level)| (every, Demand { from: from * TICK, to: (from + length) * TICK, level });
            let jobs: Vec<(i64, Demand)> = jobs.into_iter().map(demand).collect();
            let loads = jobs.iter().map(|&(every, demand)| repeat(&Fires::evenly(DAYS, every * TICK, 1), &[demand], overlap, DAYS));
            let loads: Vec<Load> = loads.collect();
            let all = merge(&loads, overlap).unwrap();
            let rest = match overlap {
                Overlap::Shares => LoadTree::new(loads).without(&[0]).unwrap(),
                Overlap::Adds => subtract(&all, &loads[0]),
            };
            prop_assert_eq!(meter(&all, timeout * TICK), by_brute_force(&jobs, overlap, timeout));
            prop_assert_eq!(meter(&rest, timeout * TICK), by_brute_force(&jobs[1..], overlap, timeout));
        }
    }
}
