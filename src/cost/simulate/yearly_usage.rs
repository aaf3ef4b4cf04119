//! A plan over a year: how often it runs, and the load that this puts on clusters and pools.

use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use rustc_hash::FxHashSet;

use super::calendar::{CALENDAR, Cadence, Count, Limit};
use super::load::{Demand, Load, Overlap};
use super::run::Run;
use super::yearly_demand::{Stream, YearlyDemand};
use crate::config::quantity::Amount;
use crate::cost::compute::{PoolId, PricedCompute};
use crate::cost::inputs::{Reason, Sourced, Unpriced};
use crate::cost::money::{Case, Cases};
use crate::cost::plan::{ComputeRef, Plan, PlanId, Starts, Timetable, evenly_spaced};
use crate::model::ResourceId;
use crate::schedule::{Window, Zone};

pub const MONTHS: Decimal = Decimal::from_parts(12, 0, 0, false, 0);
/// A pool's load counts hundredths of a VM, since the expected number of workers is not rounded.
pub const VM_PARTS: Decimal = Decimal::ONE_HUNDRED;

/// The most streams that one plan keeps. In a chain of jobs that each start the next twice, the number doubles at every
/// job.
const MOST_STREAMS: usize = 250;

/// How often a plan runs in a year, and what those runs ask of shared compute and pools.
#[derive(Debug)]
pub struct YearlyUsage {
    pub plan: Arc<Plan>,
    pub run: Arc<Run>,
    pub runs: Runs,
    /// The setting that `runs` rests on.
    pub assumed: Option<Sourced<Amount>>,
    pub streams: Vec<Stream>,
    /// It has too many streams to keep, so when its runs start is not known.
    pub is_untimed: bool,
    pub shared_uses: Vec<SharedComputeUse>,
    /// The VMs that its job clusters take from each pool.
    pub draws: Vec<(PoolId, Load)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Runs {
    Unknown(Unpriced),
    Continuous,
    /// How often its schedule fires in the year, and how many runs that starts.
    Counted {
        fires: Decimal,
        runs: Decimal,
    },
}

/// A year's use of compute that outlives runs.
#[derive(Debug)]
pub struct SharedComputeUse {
    pub compute_index: usize,
    pub demands: Cases<Arc<YearlyDemand>>,
    /// The sum of its tasks' seconds there, by which the bill is shared.
    pub weights: Cases<Decimal>,
}

impl YearlyUsage {
    /// Counts a plan's runs and their load. `callers` are the plans that may start its runs.
    pub fn new(
        id: PlanId,
        plan: Arc<Plan>,
        run: Arc<Run>,
        computes: &[Arc<PricedCompute>],
        callers: &[(PlanId, &YearlyUsage)],
        year: i16,
    ) -> Self {
        let runs = Runs::Counted { fires: Decimal::ZERO, runs: Decimal::ZERO };
        let mut usage = Self {
            plan,
            run,
            runs,
            assumed: None,
            streams: Vec::new(),
            is_untimed: false,
            shared_uses: Vec::new(),
            draws: Vec::new(),
        };
        usage.count_own(year);
        let is_called = usage.plan.is_called;
        for (caller_id, caller) in callers.iter().filter(|_| is_called) {
            usage.count_calls(id, *caller_id, caller, year);
        }
        if let (Runs::Unknown(_), Some(fallback)) = (&usage.runs, usage.plan.trigger.fallback) {
            usage.count_given(fallback.value.0, year);
        }
        if usage.streams.len() > 1 {
            let mut seen = FxHashSet::default();
            usage.streams.retain(|stream| seen.insert(stream.clone()));
        }
        usage.is_untimed |= usage.streams.len() > MOST_STREAMS;
        if usage.is_untimed {
            usage.streams.clear();
            let is_shared = |compute: &PricedCompute| {
                compute.is_standing() || compute.cluster.iter().any(|cluster| !cluster.draws(Case::High).is_empty())
            };
            if usage.runs != Runs::Continuous && computes.iter().any(|compute| is_shared(compute)) {
                usage.runs = Runs::Unknown(Unpriced::because(Reason::TooManyStarts(MOST_STREAMS)).about("runs"));
            }
        }
        if !matches!(usage.runs, Runs::Unknown(_)) {
            usage.shared_uses = usage.shared_uses(computes, year);
            usage.draws = usage.draws(computes, year);
        }
        usage
    }

    pub fn use_of(&self, shared_id: ResourceId) -> Option<&SharedComputeUse> {
        self.shared_uses.iter().find(|shared_use| matches!(self.plan.compute_refs[shared_use.compute_index], ComputeRef::Shared(id) if id == shared_id))
    }

    pub fn draw_on(&self, pool: PoolId) -> Option<&Load> {
        self.draws.iter().find(|(from, _)| *from == pool).map(|(_, load)| load)
    }

    /// The resources that it uses an unknown number of times. `id` is its own.
    pub fn uncounted_uses(&self, id: PlanId) -> Vec<ResourceId> {
        if !matches!(self.runs, Runs::Unknown(_)) {
            return Vec::new();
        }
        let clusters = self.plan.own_computes().filter_map(|(_, compute)| compute.cluster.as_ref());
        let pools = clusters.flat_map(|cluster| cluster.draws(Case::High)).filter_map(|(pool, _)| pool.resource());
        // A workflow's own jobs take its lack of a schedule as their own.
        let callees = self.plan.callees().filter(|_| id.resource().is_some());
        pools.chain(self.plan.shared_ids()).chain(callees).collect()
    }

    /// Whether anything depends on when its runs start, and not just on how many there are.
    pub fn depends_on_start_times(&self) -> bool {
        !(self.shared_uses.is_empty() && self.draws.is_empty() && self.run.calls.is_empty())
    }

    fn count_own(&mut self, year: i16) {
        let trigger = &self.plan.trigger;
        match &trigger.starts {
            Starts::Uncounted(why) => self.runs = Runs::Unknown(why.clone()),
            Starts::Continuous => self.runs = Runs::Continuous,
            Starts::Given(runs_per_month) => self.count_given(*runs_per_month, year),
            Starts::Timetables(timetables) if timetables.is_empty() => {}
            Starts::Timetables(timetables) => {
                let run_seconds = self.run.schedules.expected.seconds;
                let limit = Limit { concurrent_runs: trigger.concurrent_runs, run_seconds, queues: trigger.queues };
                let cadence = Cadence { timetables: timetables.clone(), year, limit: Some(limit) };
                let Count { fires, runs } = CALENDAR.count(&cadence);
                self.runs = Runs::Counted { fires: fires.into(), runs: runs.into() };
                self.streams.push(Stream { cadence, offset: 0 });
            }
        }
    }

    fn count_given(&mut self, runs_per_month: Decimal, year: i16) {
        let runs = runs_per_month * MONTHS;
        let cadence = Cadence { timetables: evenly_spaced(runs_per_month, window(year)), year, limit: None };
        (self.runs, self.assumed) = (Runs::Counted { fires: runs, runs }, self.plan.trigger.fallback);
        self.streams.push(Stream { cadence, offset: 0 });
    }

    fn count_calls(&mut self, id: PlanId, caller_id: PlanId, caller: &YearlyUsage, year: i16) {
        let is_workflow = self.plan.workflow == Some(caller_id);
        // A setting stands in for the workflow's schedule, as it would for the job's own.
        let is_replaced = is_workflow && matches!(self.plan.trigger.starts, Starts::Given(_));
        let Some(calls) = id.resource().and_then(|id| caller.run.calls.get(&id)).filter(|_| !is_replaced) else {
            return;
        };
        self.is_untimed |= caller.is_untimed;
        let back_to_back;
        let (fires, runs, streams) = match &caller.runs {
            Runs::Unknown(why) => {
                if (is_workflow || caller.is_untimed) && matches!(self.runs, Runs::Unknown(_)) {
                    self.runs = Runs::Unknown(why.clone());
                }
                return;
            }
            Runs::Counted { fires, runs } => (if is_workflow { *fires } else { *runs }, *runs, &caller.streams[..]),
            // A continuous job keeps its pipeline running, with no restart between updates.
            Runs::Continuous if self.plan.is_pipeline => return self.runs = Runs::Continuous,
            Runs::Continuous => {
                let timetable = Timetable::Evenly { seconds: caller.run.schedules.expected.seconds.max(1), fires: 1 };
                let cadence = Cadence { timetables: Arc::from([timetable]), year, limit: None };
                let runs = CALENDAR.count(&cadence).runs.into();
                back_to_back = [Stream { cadence, offset: 0 }];
                (runs, runs, &back_to_back[..])
            }
        };
        let times: Decimal = calls.iter().map(|(_, times)| Decimal::from(*times)).sum();
        let (own_fires, own_runs) = match self.runs {
            Runs::Continuous => return,
            Runs::Unknown(_) => (Decimal::ZERO, Decimal::ZERO),
            Runs::Counted { fires, runs } => (fires, runs),
        };
        let add = |own: Decimal, more: Decimal| more.saturating_mul(times).saturating_add(own);
        self.runs = Runs::Counted { fires: add(own_fires, fires), runs: add(own_runs, runs) };
        self.assumed = self.assumed.or(caller.assumed.filter(|_| is_workflow));
        for (start, _) in calls {
            let later = |stream: &Stream| Stream { cadence: stream.cadence.clone(), offset: stream.offset + start };
            self.streams.extend(streams.iter().map(later));
        }
    }

    fn shared_uses(&self, computes: &[Arc<PricedCompute>], year: i16) -> Vec<SharedComputeUse> {
        let shared_use = |compute_index: usize| {
            let uses = self.run.schedules.as_ref().map(|schedule| &schedule.uses[compute_index]);
            let weights = uses.map(|used| match self.runs {
                Runs::Counted { runs, .. } => runs.saturating_mul(used.task_seconds.into()),
                _ => Decimal::from(i64::from(used.is_used()) * window(year).seconds()),
            });
            SharedComputeUse {
                compute_index,
                demands: uses
                    .map_distinct(|used| Arc::new(self.in_every_run(used.busy.clone(), Overlap::Shares, year))),
                weights,
            }
        };
        (0..computes.len())
            .filter(|compute_index| computes[*compute_index].is_standing() && self.run.reaches[*compute_index])
            .map(shared_use)
            .collect()
    }

    fn draws(&self, computes: &[Arc<PricedCompute>], year: i16) -> Vec<(PoolId, Load)> {
        let mut by_pool = indexmap::IndexMap::<PoolId, Vec<Demand>>::new();
        for (compute, used) in computes.iter().zip(&self.run.schedules.expected.uses) {
            for (pool, vms) in compute.cluster.iter().flat_map(|cluster| cluster.draws(Case::Expected)) {
                let parts = (vms * VM_PARTS).round().to_i64().unwrap_or(0);
                let demands = used.leases.iter().map(|lease| Demand { level: lease.level * parts, ..*lease });
                by_pool.entry(pool).or_default().extend(demands);
            }
        }
        by_pool
            .into_iter()
            .map(|(pool, demands)| (pool, self.in_every_run(demands, Overlap::Adds, year).load().clone()))
            .collect()
    }

    fn in_every_run(&self, demands: Vec<Demand>, overlap: Overlap, year: i16) -> YearlyDemand {
        YearlyDemand::new((self.runs != Runs::Continuous).then(|| self.streams.clone()), demands, overlap, year)
    }
}

impl SharedComputeUse {
    pub fn sum_weights<'a>(shared_uses: impl Iterator<Item = &'a Self>) -> Cases<Decimal> {
        shared_uses.fold(Cases::default(), |sum, shared_use| {
            sum.zip(shared_use.weights).map(|(sum, more)| sum.saturating_add(more))
        })
    }
}

fn window(year: i16) -> Window {
    Zone::UTC.year(year)
}
