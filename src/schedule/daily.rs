//! A stretch of time as days that share patterns, so that work is done once a pattern and not once a fire.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Seconds in a day.
pub const DAY: i64 = 86_400;

/// For each 24 hours of a [`Window`], a list of `T`, which is that day's pattern. Equal patterns are stored once.
#[derive(Debug, Clone)]
pub struct Daily<T> {
    patterns: Vec<Vec<T>>,
    /// In order. Neighbours have different patterns.
    stretches: Vec<Stretch>,
}

/// Days in a row that have the same pattern.
#[derive(Debug, Clone, Copy)]
struct Stretch {
    /// An index of `Daily::patterns`.
    pattern: usize,
    days: usize,
}

/// Instants, as ascending seconds from the start of their day.
pub type Fires = Daily<i64>;

/// From `start` up to but not including `end`, in Unix seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Window {
    pub start: i64,
    pub end: i64,
}

impl Window {
    pub fn seconds(self) -> i64 {
        self.end - self.start
    }

    /// The first instant of each 24 hours, counted from `start`.
    pub fn day_starts(self) -> impl Iterator<Item = i64> {
        (0..self.seconds()).step_by(DAY as usize)
    }
}

impl<T: Hash + Eq> Daily<T> {
    /// The same pattern on every day of a window.
    pub fn constant(window: Window, pattern: Vec<T>) -> Self {
        Self { patterns: vec![pattern], stretches: vec![Stretch { pattern: 0, days: window.day_starts().count() }] }
    }

    /// One day for each key. Days with equal keys share one call of `pattern`.
    pub fn from_keys<K: Hash + Eq>(keys: impl IntoIterator<Item = K>, mut pattern: impl FnMut(&K) -> Vec<T>) -> Self {
        let (mut made, mut known) = (Builder::new(), FxHashMap::default());
        for key in keys {
            let index = *known.entry(key).or_insert_with_key(|key| made.intern(pattern(key)));
            made.push(index, 1);
        }
        made.finish()
    }

    /// Each day's pattern combined with that of the same day in `other`.
    pub fn zip_with(&self, other: &Self, mut combine: impl FnMut(&[T], &[T]) -> Vec<T>) -> Self {
        Self::zip_all(&[self, other], |both| combine(both[0], both[1]))
    }

    /// Each day's patterns in all of these, combined. They must cover the same days.
    pub fn zip_all(all: &[&Self], mut combine: impl FnMut(&[&[T]]) -> Vec<T>) -> Self {
        let (mut made, mut known) = (Builder::new(), FxHashMap::<Vec<usize>, usize>::default());
        let mut rests = Vec::from_iter(all.iter().map(|one| one.stretches.iter()));
        // The pattern that each is at, and for how many more days.
        let (mut current, mut days_left) = (vec![0; all.len()], vec![0; all.len()]);
        loop {
            for (index, rest) in rests.iter_mut().enumerate() {
                if days_left[index] == 0
                    && let Some(next) = rest.next()
                {
                    (current[index], days_left[index]) = (next.pattern, next.days);
                }
            }
            let Some(days @ 1..) = days_left.iter().copied().min() else { return made.finish() };
            if !known.contains_key(&current) {
                let patterns = all.iter().zip(&current).map(|(one, pattern)| one.patterns[*pattern].as_slice());
                known.insert(current.clone(), made.intern(combine(&Vec::from_iter(patterns))));
            }
            made.push(known[&current], days);
            for left in &mut days_left {
                *left -= days;
            }
        }
    }
}

impl<T> Daily<T> {
    /// The same days, with each pattern converted.
    pub fn map<U: Hash + Eq>(&self, mut convert: impl FnMut(&[T]) -> Vec<U>) -> Daily<U> {
        let mut made = Builder::new();
        let converted = Vec::from_iter(self.patterns.iter().map(|pattern| made.intern(convert(pattern))));
        for stretch in &self.stretches {
            made.push(converted[stretch.pattern], stretch.days);
        }
        made.finish()
    }

    /// Walks the days with a state that each hands to the next. A day that meets a state and a pattern which were
    /// met together before is not worked out again.
    pub fn scan<S, U>(&self, first: S, mut step: impl FnMut(&mut S, &[T]) -> Vec<U>) -> Daily<U>
    where
        S: Hash + Eq + Clone,
        U: Hash + Eq,
    {
        let (mut made, mut known) = (Builder::new(), FxHashMap::default());
        let mut states = IndexSet::<S, FxBuildHasher>::default();
        let mut current = states.insert_full(first).0;
        for &Stretch { pattern, days: mut days_left } in &self.stretches {
            while days_left > 0 {
                let (output, next) = *known.entry((current, pattern)).or_insert_with(|| {
                    let mut state = states[current].clone();
                    let output = step(&mut state, &self.patterns[pattern]);
                    (made.intern(output), states.insert_full(state).0)
                });
                // Once a day leaves the state as it was, so do all the days like it that follow.
                let days = if next == current { days_left } else { 1 };
                made.push(output, days);
                (current, days_left) = (next, days_left - days);
            }
        }
        made.finish()
    }

    /// How many items it holds, as a measure of its memory.
    pub fn size(&self) -> usize {
        self.stretches.len() + self.patterns.iter().map(Vec::len).sum::<usize>()
    }

    /// The patterns in the order of their days, each with the number of days in a row that have it.
    pub fn stretches(&self) -> impl Iterator<Item = (&[T], usize)> {
        self.stretches.iter().map(|stretch| (self.patterns[stretch.pattern].as_slice(), stretch.days))
    }
}

/// A [`Daily`] that is being made, from its first day on.
struct Builder<T> {
    patterns: IndexSet<Vec<T>, FxBuildHasher>,
    stretches: Vec<Stretch>,
}

impl<T: Hash + Eq> Builder<T> {
    fn new() -> Self {
        Self { patterns: IndexSet::default(), stretches: Vec::new() }
    }

    /// The index of a pattern, which is added if it is new.
    fn intern(&mut self, pattern: Vec<T>) -> usize {
        self.patterns.insert_full(pattern).0
    }

    fn push(&mut self, pattern: usize, days: usize) {
        match self.stretches.last_mut() {
            Some(last) if last.pattern == pattern => last.days += days,
            _ => self.stretches.push(Stretch { pattern, days }),
        }
    }

    fn finish(self) -> Daily<T> {
        let mut patterns = Vec::from_iter(self.patterns);
        for pattern in &mut patterns {
            pattern.shrink_to_fit();
        }
        Daily { patterns, stretches: self.stretches }
    }
}

impl<T: PartialEq> PartialEq for Daily<T> {
    fn eq(&self, other: &Self) -> bool {
        self.stretches().eq(other.stretches())
    }
}

impl<T: Eq> Eq for Daily<T> {}

impl Fires {
    /// Fires every `numerator / denominator` seconds from the window's first instant, each rounded down to a second.
    pub fn evenly(window: Window, numerator: i64, denominator: i64) -> Self {
        let (numerator, denominator) = (i128::from(numerator.max(1)), i128::from(denominator.max(1)));
        let phases = window.day_starts().map(|start| {
            let to_first_fire = (-i128::from(start) * denominator).rem_euclid(numerator);
            (to_first_fire, DAY.min(window.seconds() - start))
        });
        Self::from_keys(phases, |&(to_first_fire, length)| {
            (0..)
                .map(|index| (to_first_fire + index * numerator) / denominator)
                .map_while(|second| i64::try_from(second).ok().filter(|&second| second < length))
                .collect()
        })
    }

    /// The instants at which either fires.
    pub fn union(&self, other: &Self) -> Self {
        self.zip_with(other, |ours, theirs| {
            let mut both = [ours, theirs].concat();
            both.sort_unstable();
            both.dedup();
            both
        })
    }

    /// How many fall inside `window`, which these fires were made for.
    pub fn count(&self, window: Window) -> u64 {
        let (mut count, mut end) = (0, 0);
        for (fires, days) in self.stretches() {
            end += days;
            // Only the last days of a window can have fires that lie past its end.
            let past_the_end = |day: usize| {
                fires.iter().rev().take_while(|second| day as i64 * DAY + *second >= window.seconds()).count()
            };
            let outside: usize = (end - days..end).rev().map(past_the_end).take_while(|late| *late > 0).sum();
            count += fires.len() * days - outside;
        }
        count as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const YEAR: Window = Window { start: 0, end: 365 * DAY };

    #[test]
    fn even_fires_start_at_the_first_instant() {
        assert_eq!(Fires::evenly(YEAR, 4 * 3600, 1).count(YEAR), 2190);
        assert_eq!(Fires::evenly(YEAR, 7 * DAY, 1).count(YEAR), 53);
        assert_eq!(Fires::evenly(YEAR, YEAR.seconds(), 241).count(YEAR), 241);
        assert_eq!(Fires::evenly(YEAR, DAY, 3), Fires::constant(YEAR, vec![0, 28_800, 57_600]));
    }

    #[test]
    fn a_union_counts_a_shared_instant_once() {
        let both = Fires::evenly(YEAR, 2 * 3600, 1).union(&Fires::evenly(YEAR, 3 * 3600, 1));
        assert_eq!(both.count(YEAR), 365 * 16);
    }
}
