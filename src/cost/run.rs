//! One run: when each task starts and ends, and how long that keeps each cluster up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::amount::{CASES, Case, Cases};
use super::load::{self, Demand};
use super::plan::{RunIf, Step};
use super::rates::Uptime;
use super::venue::{Compute, Life, Venue};
use crate::schedule::DAY;

/// Nested for-eaches and calls multiply. No time goes past this, so none overflows.
const LATEST: i64 = 1000 * 365 * DAY;

#[derive(Debug)]
pub(super) struct Run {
    pub courses: Cases<Arc<Course>>,
    /// Whether each place is used on any branch.
    pub reaches: Vec<bool>,
    /// When the expected case runs each job or pipeline that it calls, and how many times.
    pub calls: FxHashMap<usize, Vec<(i64, i64)>>,
    /// Some tasks wait for each other, so they never start.
    pub is_stuck: bool,
    /// The expected cost from cold, callees included, by which branches are compared.
    weight: Decimal,
}

/// The run in one case. Times are seconds from its start.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Course {
    pub seconds: i64,
    /// The tasks that run, in the order that they are ready.
    pub slots: Vec<Slot>,
    /// For each place.
    pub uses: Vec<Use>,
    /// Every task that is decided, run or not, in the same order.
    order: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot {
    pub step: usize,
    pub ready: i64,
    pub start: i64,
    pub end: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Use {
    /// When it has a task, in order, with spans that touch made one.
    pub busy: Vec<Demand>,
    /// The sum of its tasks' times.
    pub task_seconds: i64,
    /// For what is started for the run: from request to end, with how many at once.
    pub leases: Vec<Demand>,
    pub uptime: Uptime,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Ran,
    Excluded,
    Disabled,
}

struct Simulator<'a> {
    steps: &'a [Step],
    venues: &'a [Arc<Venue>],
    callee: &'a dyn Fn(usize) -> Arc<Run>,
    dependents: Vec<Vec<usize>>,
}

impl Run {
    pub fn new(steps: &[Step], venues: &[Arc<Venue>], callee: &dyn Fn(usize) -> Arc<Run>) -> Self {
        let mut dependents = vec![Vec::new(); steps.len()];
        for (index, step) in steps.iter().enumerate() {
            step.after.iter().for_each(|dependency| dependents[dependency.step].push(index));
        }
        let simulator = Simulator { steps, venues, callee, dependents };
        let every_branch = Arc::new(simulator.course(Case::Expected, &[]));
        let conditions: Vec<usize> =
            every_branch.order.iter().copied().filter(|step| steps[*step].is_condition).collect();
        let varies = |step: &Step| {
            let seconds = simulator.seconds(step);
            seconds != Cases::same(seconds.expected)
        };
        let courses = match conditions.is_empty() && !steps.iter().any(varies) {
            true => Cases::same(every_branch.clone()),
            false => CASES.map(|case| Arc::new(simulator.choose_branches(case, &conditions))),
        };
        let mut calls = FxHashMap::<usize, Vec<_>>::default();
        for slot in &courses.expected.slots {
            let step = &steps[slot.step];
            if let Some((callee, times)) = step.calls.zip(step.iterations) {
                calls.entry(callee).or_default().push((slot.start, times));
            }
        }
        Self {
            reaches: every_branch.uses.iter().map(|used| used.is_used()).collect(),
            is_stuck: every_branch.order.len() < steps.len(),
            weight: simulator.weight(&courses.expected),
            calls,
            courses,
        }
    }

    /// As if what it calls took no time.
    pub fn alone(steps: &[Step], venues: &[Arc<Venue>]) -> Self {
        Self::new(steps, venues, &|_| Arc::new(Self::alone(&[], &[])))
    }

    pub fn seconds(&self) -> Cases<i64> {
        self.courses.as_ref().map(|course| course.seconds)
    }
}

impl Simulator<'_> {
    /// The low case takes the cheaper branch of each condition, and the others the dearer. Later conditions are
    /// settled first, while both branches of the earlier ones still lead to them.
    fn choose_branches(&self, case: Case, conditions: &[usize]) -> Course {
        let mut outcomes = vec![None; self.steps.len()];
        for &condition in conditions.iter().rev() {
            let [if_true, if_false] = [true, false].map(|outcome| {
                outcomes[condition] = Some(outcome);
                let course = self.course(case, &outcomes);
                (self.weight(&course), course.seconds)
            });
            outcomes[condition] = Some((if_true >= if_false) != (case == Case::Low));
        }
        self.course(case, &outcomes)
    }

    fn weight(&self, course: &Course) -> Decimal {
        let own =
            self.venues.iter().zip(&course.uses).filter_map(|(venue, used)| {
                Some(venue.rates.as_ref()?.bill(&Cases::same(used.cold_uptime(venue))).total)
            });
        let called = course
            .slots
            .iter()
            .map(|slot| &self.steps[slot.step])
            .filter_map(|step| Some((self.callee)(step.calls?).weight.saturating_mul(step.iterations?.into())));
        own.chain(called).fold(Decimal::ZERO, Decimal::saturating_add)
    }

    /// Each task starts as soon as its dependencies end. A condition with no outcome takes both branches.
    fn course(&self, case: Case, outcomes: &[Option<bool>]) -> Course {
        let steps = self.steps;
        let mut course =
            Course { seconds: 0, slots: Vec::new(), uses: vec![Use::default(); self.venues.len()], order: Vec::new() };
        let mut fates = vec![Fate::Excluded; steps.len()];
        let mut waiting: Vec<(usize, i64)> = steps.iter().map(|step| (step.after.len(), 0)).collect();
        let roots = (0..steps.len()).filter(|index| steps[*index].after.is_empty());
        let mut queue: BinaryHeap<_> = roots.map(|index| Reverse((0, index))).collect();
        while let Some(Reverse((ready, index))) = queue.pop() {
            course.order.push(index);
            fates[index] = fate(&steps[index], &fates, outcomes);
            let runs = fates[index] == Fate::Ran && steps[index].waves() > 0;
            let end = if runs { self.place(&mut course, index, ready, case) } else { ready };
            for &dependent in &self.dependents[index] {
                let (left, latest) = &mut waiting[dependent];
                (*left, *latest) = (*left - 1, end.max(*latest));
                if *left == 0 {
                    queue.push(Reverse((*latest, dependent)));
                }
            }
        }
        for (used, venue) in course.uses.iter_mut().zip(self.venues) {
            used.finish(venue);
        }
        course
    }

    /// Puts a task on its compute, and gives the time at which it ends.
    fn place(&self, course: &mut Course, index: usize, ready: i64, case: Case) -> i64 {
        let step = &self.steps[index];
        let (seconds, waves) = (*self.seconds(step).get(case), step.waves());
        let (mut start, mut restart) = (ready, 0);
        for &place in &step.places {
            let venue = &self.venues[place];
            match venue.life {
                Life::Task => (start, restart) = (start.max(ready + venue.startup), restart.max(venue.startup)),
                Life::Run => {
                    let requested = course.uses[place].leases.first().map_or(ready, |lease| lease.from);
                    start = start.max(requested + venue.startup);
                }
                Life::Standing { .. } => {}
            }
        }
        let end = (seconds + restart).saturating_mul(waves).saturating_add(start - restart).min(LATEST);
        for &place in &step.places {
            course.uses[place].add(&self.venues[place], step, seconds, Slot { step: index, ready, start, end });
        }
        course.slots.push(Slot { step: index, ready, start, end });
        course.seconds = course.seconds.max(end);
        end
    }

    fn seconds(&self, step: &Step) -> Cases<i64> {
        step.calls.map_or(step.seconds, |callee| (self.callee)(callee).seconds())
    }
}

fn fate(step: &Step, fates: &[Fate], outcomes: &[Option<bool>]) -> Fate {
    let is_taken = |condition: usize| {
        let outcome = outcomes.get(condition).copied().flatten();
        let mut wanted = step.after.iter().filter(|other| other.step == condition).map(|other| other.outcome);
        outcome.is_none() || wanted.any(|wanted| wanted.is_none() || wanted == outcome)
    };
    let any = |wanted: Fate| step.after.iter().any(|before| fates[before.step] == wanted && is_taken(before.step));
    let is_on_other_branch = step.after.iter().any(|before| !is_taken(before.step));
    match step.run_if {
        RunIf::Disabled => Fate::Disabled,
        RunIf::OnFailure => Fate::Excluded,
        _ if step.after.is_empty() => Fate::Ran,
        RunIf::AllRan if is_on_other_branch => Fate::Excluded,
        RunIf::AllRan if any(Fate::Disabled) => Fate::Disabled,
        _ if any(Fate::Ran) => Fate::Ran,
        RunIf::AllDone if any(Fate::Disabled) => Fate::Ran,
        RunIf::AnyRan if any(Fate::Disabled) => Fate::Disabled,
        _ => Fate::Excluded,
    }
}

impl Use {
    pub fn is_used(&self) -> bool {
        !self.busy.is_empty()
    }

    /// How long one run keeps it up, if it was stopped before. That includes the idle tail, where there is an end to it.
    pub fn cold_uptime(&self, venue: &Venue) -> Uptime {
        let Life::Standing { stops_after } = venue.life else { return self.uptime };
        let used = load::meter_once(&self.busy, stops_after.unwrap_or(LATEST));
        let endless_tail = if stops_after.is_none() && self.is_used() { LATEST } else { 0 };
        Uptime {
            starting: (used.starts * venue.startup).into(),
            busy: used.busy.into(),
            idle: (used.idle - endless_tail).into(),
        }
    }

    /// How many there are at once, at most.
    pub fn width(&self) -> i64 {
        self.leases.iter().map(|lease| lease.level).sum()
    }

    fn add(&mut self, venue: &Venue, step: &Step, seconds: i64, slot: Slot) {
        self.busy.push(Demand { from: slot.start, to: slot.end, level: 1 });
        self.task_seconds = self.task_seconds.saturating_add(slot.end - slot.start);
        match (venue.life, self.leases.first_mut()) {
            (Life::Standing { .. }, _) => {}
            (Life::Run, Some(lease)) => lease.to = lease.to.max(slot.end),
            (Life::Run, None) => self.leases.push(Demand { from: slot.ready, to: slot.end, level: 1 }),
            (Life::Task, _) => {
                // One warehouse serves a whole wave.
                let is_one = venue.compute == Compute::Warehouse;
                let (width, times) =
                    if is_one { (1, step.waves()) } else { (step.width(), step.iterations.unwrap_or(0)) };
                self.leases.push(Demand { from: slot.start - venue.startup, to: slot.end, level: width });
                self.uptime.starting += Decimal::from(times) * Decimal::from(venue.startup);
                self.uptime.busy += Decimal::from(times) * Decimal::from(seconds);
            }
        }
    }

    fn finish(&mut self, venue: &Venue) {
        self.busy.sort_unstable();
        self.busy.dedup_by(|next, span| {
            let touches = next.from <= span.to;
            if touches {
                span.to = span.to.max(next.to);
            }
            touches
        });
        if let Some(lease) = self.leases.first().filter(|_| venue.life == Life::Run) {
            let busy = lease.to - lease.from - venue.startup;
            self.uptime = Uptime { starting: venue.startup.into(), ..Uptime::busy(busy) };
        }
    }
}
