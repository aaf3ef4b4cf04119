//! One run: when each task starts and ends, and how long that keeps each cluster up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, OnceLock};

use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::load;
use super::load::Demand;
use crate::cost::compute::{ComputeKind, Lifetime, PricedCompute};
use crate::cost::money::{CASES, Case, Cases, Uptime};
use crate::cost::plan::{Dependency, RunIf, Step};
use crate::model::ResourceId;
use crate::schedule::DAY;

/// Nested for-eaches and calls multiply. No time goes past this, so none overflows.
const LATEST: i64 = 1000 * 365 * DAY;

/// One run of a plan, in the low, expected and high case.
#[derive(Debug)]
pub struct Run {
    pub schedules: Cases<Arc<RunSchedule>>,
    /// Whether each of the plan's computes is used on any branch.
    pub reaches: Vec<bool>,
    /// When the expected case runs each job or pipeline that it calls, and how many times.
    pub calls: FxHashMap<ResourceId, Vec<(i64, i64)>>,
    /// Some tasks wait for each other, so they never start.
    pub is_stuck: bool,
    computes: Vec<Arc<PricedCompute>>,
    /// The expected cost of the runs that it starts.
    cost_of_calls: Decimal,
    /// Worked out on first use, since only a caller asks for it.
    cost: OnceLock<Decimal>,
}

/// The run in one case. Times are seconds from its start.
#[derive(Debug, PartialEq, Eq)]
pub struct RunSchedule {
    pub seconds: i64,
    /// The tasks that run, in the order that they are ready.
    pub slots: Vec<Slot>,
    /// How the run uses each of the plan's computes.
    pub uses: Vec<ComputeUse>,
    /// Every task that is decided, run or not, in the same order.
    order: Vec<usize>,
}

/// When one task is ready, starts and ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub step: usize,
    pub ready: i64,
    pub start: i64,
    pub end: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ComputeUse {
    /// When it has a task, in order, with spans that touch made one.
    pub busy: Vec<Demand>,
    /// The sum of its tasks' times.
    pub task_seconds: i64,
    /// For compute that the run starts: when it is requested, when it ends, and how many there are at once.
    pub leases: Vec<Demand>,
    pub uptime: Uptime,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TaskOutcome {
    Ran,
    Excluded,
    Disabled,
}

struct Simulator<'a> {
    steps: &'a [Step],
    computes: &'a [Arc<PricedCompute>],
    callee: &'a dyn Fn(ResourceId) -> Arc<Run>,
    dependents: Vec<Vec<usize>>,
}

impl Run {
    pub fn new(steps: &[Step], computes: Vec<Arc<PricedCompute>>, callee: &dyn Fn(ResourceId) -> Arc<Run>) -> Self {
        let mut dependents = vec![Vec::new(); steps.len()];
        for (index, step) in steps.iter().enumerate() {
            for dependency in &step.after {
                dependents[dependency.step].push(index);
            }
        }
        let simulator = Simulator { steps, computes: &computes, callee, dependents };
        let every_branch = Arc::new(simulator.schedule(Case::Expected, &[]));
        let conditions: Vec<usize> =
            every_branch.order.iter().copied().filter(|step| steps[*step].is_condition).collect();
        let varies = |step: &Step| {
            let seconds = simulator.seconds(step);
            seconds != Cases::same(seconds.expected)
        };
        let schedules = if conditions.is_empty() && !steps.iter().any(varies) {
            Cases::same(every_branch.clone())
        } else {
            CASES.map(|case| Arc::new(simulator.choose_branches(case, &conditions)))
        };
        let mut calls = FxHashMap::<ResourceId, Vec<_>>::default();
        for slot in &schedules.expected.slots {
            let step = &steps[slot.step];
            if let Some((callee, times)) = step.calls.zip(step.iterations) {
                calls.entry(callee).or_default().push((slot.start, times));
            }
        }
        Self {
            reaches: every_branch.uses.iter().map(|used| used.is_used()).collect(),
            is_stuck: every_branch.order.len() < steps.len(),
            cost_of_calls: simulator.cost_of_calls(&schedules.expected),
            cost: OnceLock::new(),
            computes,
            calls,
            schedules,
        }
    }

    /// A run in which the jobs and pipelines that it calls take no time.
    pub fn alone(steps: &[Step], computes: &[Arc<PricedCompute>]) -> Self {
        Self::new(steps, computes.to_vec(), &|_| Arc::new(Self::alone(&[], &[])))
    }

    /// Whether a job that calls it would take another time, or might take another branch.
    pub fn differs_for_callers(&self, other: &Self) -> bool {
        (self.seconds(), self.cost()) != (other.seconds(), other.cost())
    }

    /// The expected cost from cold, with the runs that it starts. A caller compares its branches by this.
    fn cost(&self) -> Decimal {
        *self.cost.get_or_init(|| self.schedules.expected.cost_on(&self.computes).saturating_add(self.cost_of_calls))
    }

    /// The seconds of a run in which any of these computes has a task.
    pub fn time_on_any(&self, computes: &[usize]) -> Cases<i64> {
        self.schedules.as_ref().map(|schedule| {
            let mut spans: Vec<_> = computes.iter().flat_map(|index| &schedule.uses[*index].busy).collect();
            spans.sort_unstable_by_key(|span| span.from);
            let (mut seconds, mut reached) = (0, 0);
            for span in spans {
                seconds += (span.to - span.from.max(reached)).max(0);
                reached = reached.max(span.to);
            }
            seconds
        })
    }

    pub fn seconds(&self) -> Cases<i64> {
        self.schedules.as_ref().map(|schedule| schedule.seconds)
    }
}

impl Simulator<'_> {
    /// The low case takes the cheaper branch of each condition, and the others the more expensive. Later conditions are
    /// settled first, while both branches of the earlier ones still lead to them.
    fn choose_branches(&self, case: Case, conditions: &[usize]) -> RunSchedule {
        let mut outcomes = vec![None; self.steps.len()];
        for &condition in conditions.iter().rev() {
            let [if_true, if_false] = [true, false].map(|outcome| {
                outcomes[condition] = Some(outcome);
                let schedule = self.schedule(case, &outcomes);
                (schedule.cost_on(self.computes).saturating_add(self.cost_of_calls(&schedule)), schedule.seconds)
            });
            outcomes[condition] = Some((if_true >= if_false) != (case == Case::Low));
        }
        self.schedule(case, &outcomes)
    }

    fn cost_of_calls(&self, schedule: &RunSchedule) -> Decimal {
        let steps = schedule.slots.iter().map(|slot| &self.steps[slot.step]);
        let costs =
            steps.filter_map(|step| Some((self.callee)(step.calls?).cost().saturating_mul(step.iterations?.into())));
        costs.fold(Decimal::ZERO, Decimal::saturating_add)
    }

    /// Each task starts as soon as its dependencies end. A condition with no outcome takes both branches.
    fn schedule(&self, case: Case, outcomes: &[Option<bool>]) -> RunSchedule {
        let steps = self.steps;
        let mut schedule = RunSchedule {
            seconds: 0,
            slots: Vec::new(),
            uses: vec![ComputeUse::default(); self.computes.len()],
            order: Vec::new(),
        };
        let mut task_outcomes = vec![TaskOutcome::Excluded; steps.len()];
        let mut waiting: Vec<(usize, i64)> = steps.iter().map(|step| (step.after.len(), 0)).collect();
        let roots = (0..steps.len()).filter(|index| steps[*index].after.is_empty());
        let mut queue: BinaryHeap<_> = roots.map(|index| Reverse((0, index))).collect();
        while let Some(Reverse((ready, index))) = queue.pop() {
            schedule.order.push(index);
            task_outcomes[index] = task_outcome(&steps[index], &task_outcomes, outcomes);
            let runs = task_outcomes[index] == TaskOutcome::Ran && steps[index].waves() > 0;
            let end = if runs { self.add_task(&mut schedule, index, ready, case) } else { ready };
            for &dependent in &self.dependents[index] {
                let (left, latest) = &mut waiting[dependent];
                (*left, *latest) = (*left - 1, end.max(*latest));
                if *left == 0 {
                    queue.push(Reverse((*latest, dependent)));
                }
            }
        }
        for (used, compute) in schedule.uses.iter_mut().zip(self.computes) {
            used.finish(compute);
        }
        schedule
    }

    /// Puts a task on its compute, and gives the time at which it ends.
    fn add_task(&self, schedule: &mut RunSchedule, index: usize, ready: i64, case: Case) -> i64 {
        let step = &self.steps[index];
        let (seconds, waves) = (*self.seconds(step).get(case), step.waves());
        let (mut start, mut restart) = (ready, 0);
        for &compute_index in &step.runs_on {
            let compute = &self.computes[compute_index];
            match compute.lifetime {
                Lifetime::Task => (start, restart) = (start.max(ready + compute.startup), restart.max(compute.startup)),
                Lifetime::Run => {
                    let requested = schedule.uses[compute_index].leases.first().map_or(ready, |lease| lease.from);
                    start = start.max(requested + compute.startup);
                }
                Lifetime::Standing { .. } => {}
            }
        }
        let end = (seconds + restart).saturating_mul(waves).saturating_add(start - restart).min(LATEST);
        for &compute_index in &step.runs_on {
            schedule.uses[compute_index].add(
                &self.computes[compute_index],
                step,
                seconds,
                Slot { step: index, ready, start, end },
            );
        }
        schedule.slots.push(Slot { step: index, ready, start, end });
        schedule.seconds = schedule.seconds.max(end);
        end
    }

    fn seconds(&self, step: &Step) -> Cases<i64> {
        step.calls.filter(|_| step.waits).map_or(step.seconds, |callee| (self.callee)(callee).seconds())
    }
}

impl RunSchedule {
    /// What the run's own compute costs, if it was all stopped before.
    fn cost_on(&self, computes: &[Arc<PricedCompute>]) -> Decimal {
        let costs = computes.iter().zip(&self.uses).filter_map(|(compute, used)| {
            Some(compute.rates.as_ref()?.bill(&Cases::same(used.cold_uptime(compute))).total)
        });
        costs.fold(Decimal::ZERO, Decimal::saturating_add)
    }
}

fn task_outcome(step: &Step, task_outcomes: &[TaskOutcome], outcomes: &[Option<bool>]) -> TaskOutcome {
    let is_taken = |before: &Dependency| {
        let outcome = outcomes.get(before.step).copied().flatten();
        outcome.zip(before.outcome).is_none_or(|(outcome, wanted)| outcome == wanted)
    };
    let any =
        |wanted: TaskOutcome| step.after.iter().any(|before| task_outcomes[before.step] == wanted && is_taken(before));
    let is_on_other_branch = !step.after.iter().all(is_taken);
    match step.run_if {
        RunIf::Disabled => TaskOutcome::Disabled,
        RunIf::OnFailure => TaskOutcome::Excluded,
        _ if step.after.is_empty() => TaskOutcome::Ran,
        RunIf::AllRan if is_on_other_branch => TaskOutcome::Excluded,
        RunIf::AllRan if any(TaskOutcome::Disabled) => TaskOutcome::Disabled,
        _ if any(TaskOutcome::Ran) => TaskOutcome::Ran,
        RunIf::AllDone if any(TaskOutcome::Disabled) => TaskOutcome::Ran,
        RunIf::AnyRan if any(TaskOutcome::Disabled) => TaskOutcome::Disabled,
        _ => TaskOutcome::Excluded,
    }
}

impl ComputeUse {
    pub fn is_used(&self) -> bool {
        !self.busy.is_empty()
    }

    /// How long one run keeps the compute up, if it was stopped before. That includes the idle time after the run,
    /// unless it never stops.
    pub fn cold_uptime(&self, compute: &PricedCompute) -> Uptime {
        let Lifetime::Standing { stops_after } = compute.lifetime else { return self.uptime };
        let used = load::meter_once(&self.busy, stops_after.unwrap_or(LATEST));
        let endless_tail = if stops_after.is_none() && self.is_used() { LATEST } else { 0 };
        Uptime {
            starting: (used.starts * compute.startup).into(),
            busy: used.busy.into(),
            idle: (used.idle - endless_tail).into(),
        }
    }

    /// The most copies of the compute that are up at once.
    pub fn width(&self) -> i64 {
        self.leases.iter().map(|lease| lease.level).sum()
    }

    fn add(&mut self, compute: &PricedCompute, step: &Step, seconds: i64, slot: Slot) {
        self.busy.push(Demand { from: slot.start, to: slot.end, level: 1 });
        self.task_seconds = self.task_seconds.saturating_add(slot.end - slot.start);
        match (compute.lifetime, self.leases.first_mut()) {
            (Lifetime::Standing { .. }, _) => {}
            (Lifetime::Run, Some(lease)) => lease.to = lease.to.max(slot.end),
            (Lifetime::Run, None) => self.leases.push(Demand { from: slot.ready, to: slot.end, level: 1 }),
            (Lifetime::Task, _) => {
                // One warehouse serves a whole wave.
                let is_one = compute.kind == ComputeKind::Warehouse;
                let (width, times) =
                    if is_one { (1, step.waves()) } else { (step.width(), step.iterations.unwrap_or(0)) };
                self.leases.push(Demand { from: slot.start - compute.startup, to: slot.end, level: width });
                self.uptime.starting += Decimal::from(times) * Decimal::from(compute.startup);
                self.uptime.busy += Decimal::from(times) * Decimal::from(seconds);
            }
        }
    }

    fn finish(&mut self, compute: &PricedCompute) {
        self.busy.sort_unstable();
        self.busy.dedup_by(|next, span| {
            let touches = next.from <= span.to;
            if touches {
                span.to = span.to.max(next.to);
            }
            touches
        });
        if let Some(lease) = self.leases.first().filter(|_| compute.lifetime == Lifetime::Run) {
            let busy = lease.to - lease.from - compute.startup;
            self.uptime = Uptime { starting: compute.startup.into(), ..Uptime::busy(busy) };
        }
    }
}
