//! One job on each kind of compute, side by side and at every number of runs a day.

use std::sync::Arc;

use rayon::prelude::*;
use rust_decimal::Decimal;

use super::alternatives::{Change, with_runs_a_day};
use super::amount::{CASES, Case, Cases, Cost};
use super::bill::Part;
use super::estimate::{Estimate, Pace};
use super::notes::Source;
use super::plan::{Place, Plan};
use super::pool::Pool;
use super::rates::{Rates, Uptime};
use super::shape::{COLD_START, Shape, WARM_START};
use super::venue::{Compute, Life, Venue};
use super::work::MONTHS;
use super::world::World;
use crate::config::quantity::{Amount, Seconds};
use crate::config::usage::PoolStock;
use crate::model::{Kind, Resource};
use crate::pricing::Sku;
use crate::schedule::DAY;

const CURVE_STEPS: i64 = 12;
/// A run every five minutes. The curve goes further only to reach the job's own pace, or its break-even.
const USUAL_MOST_RUNS: i64 = 288;

#[derive(Debug, Clone, Default)]
pub struct Comparison {
    /// None for a job without a priced cluster.
    pub options: Vec<Priced>,
    /// Serverless is cheaper if each task uses fewer DBUs an hour than this.
    pub serverless_dbus_per_hour: Option<Decimal>,
    /// The evenly spaced runs a day at which each option's `curve` is priced. No two runs overlap.
    pub runs_a_day: Vec<i64>,
    pub runs_a_day_now: Option<Decimal>,
}

#[derive(Debug, Clone)]
pub struct Priced {
    pub choice: Choice,
    /// The job is set up so.
    pub is_current: bool,
    pub per_run: Option<Cost>,
    pub per_month: Option<Cost>,
    /// In the sum of all totals.
    pub change_per_month: Option<Decimal>,
    /// A month's total for each of `Comparison::runs_a_day`.
    pub curve: Vec<Decimal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// As it is, where that is none of the others.
    Current,
    JobCluster,
    AllPurpose,
    /// Job clusters that draw on pools of the job's own, whose idle VMs are counted in.
    Pool {
        stock: PoolStock,
        timeout: Seconds,
    },
    Serverless {
        dbus_per_hour: Amount,
    },
}

struct Setup {
    choice: Choice,
    /// `None` where the job is set up so.
    plan: Option<Plan>,
    pools: Vec<(usize, Arc<Pool>)>,
}

impl Choice {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::JobCluster => "job_cluster",
            Self::AllPurpose => "all_purpose",
            Self::Pool { .. } => "pool",
            Self::Serverless { .. } => "serverless",
        }
    }
}

impl World<'_> {
    pub fn comparison(&self, estimate: &Estimate, resource: &Resource) -> Comparison {
        let id = estimate.position;
        let is_priced_cluster = |part: &Part| part.venue.shape.is_some() && part.venue.rates.is_some();
        if !matches!(resource.kind, Kind::Job | Kind::Pipeline) || !self.parts(id).iter().any(is_priced_cluster) {
            return Comparison::default();
        }
        let setups = self.setups(id, resource);
        let days = Decimal::from(self.settings.year().seconds() / DAY);
        let runs_a_day_now = estimate.figures.runs_per_month.map(|runs| runs.saturating_mul(MONTHS) / days);
        let runs_a_day = if estimate.pace == Pace::Continuous {
            Vec::new()
        } else {
            self.curve_points(estimate, &setups, runs_a_day_now)
        };
        let price = |setup: &Setup| self.price(estimate, setup, &runs_a_day);
        Comparison {
            options: setups.par_iter().map(price).collect(),
            serverless_dbus_per_hour: self.serverless_break_even(estimate, resource),
            runs_a_day,
            runs_a_day_now,
        }
    }

    fn setups(&self, id: usize, resource: &Resource) -> Vec<Setup> {
        let plain = |choice, plan| Setup { choice, plan, pools: Vec::new() };
        let scope = self.settings.scope(resource);
        let mut setups = Vec::new();
        if resource.kind == Kind::Job {
            let job_cluster = plain(Choice::JobCluster, self.changed_plan(id, Change::JobCluster));
            let stock = scope.get(|table| table.pool).map_or(PoolStock::Empty, |stock| stock.value);
            let pooled = self.pooled(id, job_cluster.plan.as_ref().unwrap_or(&self.work(id).plan), stock);
            setups.extend([job_cluster, plain(Choice::AllPurpose, self.changed_plan(id, Change::AllPurpose))]);
            setups.extend(pooled);
        }
        if setups.iter().all(|setup| setup.plan.is_some()) {
            setups.insert(0, plain(Choice::Current, None));
        }
        // A rate in the config for all serverless work says nothing about this job.
        let by_flag = || scope.get(|table| table.dbus_per_hour).filter(|rate| rate.source == Source::Flag);
        if let Some(rate) = scope.get_keyed(|table| table.dbus_per_hour).or_else(by_flag) {
            let plan = self.serverless(id, resource, rate.value).map(|(plan, _)| plan);
            setups.extend(plan.map(|plan| plain(Choice::Serverless { dbus_per_hour: rate.value }, Some(plan))));
        }
        setups
    }

    /// Each job cluster gets a pool for its driver and one for its workers. `None` if one draws on a pool already.
    fn pooled(&self, id: usize, plan: &Plan, stock: PoolStock) -> Option<Setup> {
        let (mut pooled, mut pools) = (plan.clone(), Vec::new());
        let is_used = |(place, _): &(usize, &Arc<Venue>)| self.work(id).run.reaches[*place];
        for (place, venue) in plan.own_places().filter(is_used) {
            let Some(shape) = &venue.shape else { continue };
            let at_once = self.work(id).run.courses.expected.uses[place].width().max(1);
            let ready = (stock == PoolStock::Warm).then_some(at_once.into());
            let shape = in_pools(shape, ready, plan.idle.value, &mut pools)?;
            self.replace_places(&mut pooled, &[place], &venue.name, Arc::new(shape), venue.life);
        }
        let pools = pools.into_iter().enumerate().map(|(index, pool)| (pool_id(index), Arc::new(pool))).collect();
        Some(Setup { choice: Choice::Pool { stock, timeout: plan.idle.value }, plan: Some(pooled), pools })
    }

    /// The plan with every cluster's tasks on serverless compute, and that compute.
    fn serverless(&self, id: usize, resource: &Resource, rate: Amount) -> Option<(Plan, Arc<Venue>)> {
        let mut plan = Plan::clone(&self.work(id).plan);
        let venues = self.venues(&plan);
        // Against a cluster that is priced in part, any difference would mislead.
        if venues.iter().any(|venue| venue.shape.is_some() && !venue.notes.unpriced.is_empty()) {
            return None;
        }
        let cloud = venues.iter().find_map(|venue| Some(venue.shape.as_ref()?.market.cloud));
        let sku = if resource.kind == Kind::Pipeline { Sku::ServerlessPipelines } else { Sku::ServerlessJobs };
        let venue = Venue::new("job", &resource.key, Compute::Serverless, Life::Task);
        let venue =
            Arc::new(venue.serverless(sku, Some(Source::Flag.gives(rate)), &self.settings.scope(resource), cloud));
        venue.rates.as_ref()?;
        for (place, _) in plan.places.iter_mut().zip(&venues).filter(|(_, old)| old.shape.is_some()) {
            *place = Place::Own(venue.clone());
        }
        Some((plan, venue))
    }

    fn serverless_break_even(&self, estimate: &Estimate, resource: &Resource) -> Option<Decimal> {
        let (id, dbus) = (estimate.position, estimate.break_even.serverless_dbus_per_run?);
        let (plan, venue) = self.serverless(id, resource, Amount(Decimal::ONE))?;
        let parts = self.with_plans([(id, plan)]).parts(id);
        let moved = parts.iter().filter(|part| Arc::ptr_eq(&part.venue, &venue));
        dbus.checked_div(moved.filter_map(|part| part.cost(&part.per_run)).sum::<Cost>().dbus)
    }

    fn curve_points(&self, estimate: &Estimate, setups: &[Setup], now: Option<Decimal>) -> Vec<i64> {
        let current = &*self.work(estimate.position).plan;
        let longest = setups.iter().map(|setup| self.seconds_of(setup.plan.as_ref().unwrap_or(current))).max();
        let Some(fitting) = longest.and_then(|longest| DAY.checked_div(longest)).filter(|runs| *runs > 1) else {
            return Vec::new();
        };
        let break_even = estimate.break_even.all_purpose_runs_per_day;
        let marked = [break_even, now.and_then(|runs| runs.round().try_into().ok())].into_iter().flatten();
        let is_frequent = marked.clone().any(|runs| runs > USUAL_MOST_RUNS);
        let most = if is_frequent { fitting } else { fitting.min(USUAL_MOST_RUNS) };
        let even = (0..=CURVE_STEPS).map(|step| (most * step / CURVE_STEPS).max(1));
        let mut points: Vec<i64> = even.chain(marked.filter(|runs| (1..=most).contains(runs))).collect();
        points.sort_unstable();
        points.dedup();
        points
    }

    fn price(&self, estimate: &Estimate, setup: &Setup, runs_a_day: &[i64]) -> Priced {
        let id = estimate.position;
        let plan = setup.plan.as_ref().unwrap_or(&self.work(id).plan);
        let mut with_pools = self.clone();
        with_pools.pools.extend(setup.pools.iter().cloned());
        let month_in = |world: &Self| {
            let idle = setup.pools.iter().filter_map(|(pool, _)| world.idle_bill(*pool)).sum::<Cost>();
            world.figures(id).per_month.map(|own| own + idle)
        };
        let at_pace = |runs: &i64| month_in(&with_pools.with_plans([(id, with_runs_a_day(plan, *runs))]));
        let curve: Option<Vec<Cost>> = runs_a_day.iter().map(at_pace).collect();
        let after = with_pools.with_plans([(id, plan.clone())]);
        let (figures, per_month) = (after.figures(id), month_in(&after));
        // What a pool keeps idle can be shared among runs only where they are counted.
        let share = || Some(per_month?.times(Decimal::ONE.checked_div(figures.runs_per_month?)?));
        // Before the change the new pools keep nothing.
        let emptied = setup.pools.iter().map(|(id, pool)| (*id, Pool { min_idle: Decimal::ZERO, ..Pool::clone(pool) }));
        let mut before = self.clone();
        before.pools.extend(emptied.map(|(id, pool)| (id, Arc::new(pool))));
        Priced {
            choice: setup.choice,
            is_current: setup.plan.is_none(),
            per_run: if setup.pools.is_empty() {
                figures.per_run
            } else {
                share().or_else(|| after.lone_run(id, setup))
            },
            per_month,
            change_per_month: estimate.figures.per_month.and(per_month).map(|_| before.change_to(&after)),
            curve: curve.into_iter().flatten().map(|cost| cost.total).collect(),
        }
    }

    fn idle_bill(&self, pool: usize) -> Option<Cost> {
        let (kept, handed_back) = self.pool_idle(pool);
        Some(self.pool(pool).venue.rates.as_ref()?.bill(&Cases::same(Uptime::idle(kept + handed_back))))
    }

    /// One run with the wait of the VMs that it hands back. A pool that keeps VMs has no cost for a run.
    fn lone_run(&self, id: usize, setup: &Setup) -> Option<Cost> {
        let Choice::Pool { stock: PoolStock::Empty, timeout } = setup.choice else { return None };
        let work = self.work(id);
        let waits = work.plan.own_places().flat_map(|(place, venue)| {
            let clusters = Decimal::from(work.run.courses.expected.uses[place].width());
            venue.shape.iter().flat_map(|shape| shape.draws(Case::Expected)).filter_map(move |(pool, vms)| {
                let waited = Uptime::idle(timeout.0).times(vms * clusters);
                Some(self.pool(pool).venue.rates.as_ref()?.bill(&Cases::same(waited)))
            })
        });
        Some(self.figures(id).per_run? + waits.sum())
    }
}

/// A number that no resource or workflow has.
fn pool_id(index: usize) -> usize {
    usize::MAX - index
}

/// The shape drawn from pools, which are added to `pools` unless an equal one is there.
///
/// `ready` is how many such clusters the pools keep the VMs for.
fn in_pools(shape: &Shape, ready: Option<Decimal>, timeout: Seconds, pools: &mut Vec<Pool>) -> Option<Shape> {
    let mut shape = shape.clone();
    if shape.driver.pool.or(shape.worker.pool).is_some() {
        return None;
    }
    let vms = shape.vms.as_mut()?;
    // A pool's VMs are all bought alike.
    let first_workers = vms.first_workers.take().map(|(vm, _)| vm);
    let worker = vms.other_workers.get_or_insert(first_workers.unwrap_or_else(|| vms.driver.clone()));
    let needs = [(&mut shape.driver, &vms.driver, Decimal::ONE), (&mut shape.worker, worker, shape.workers.low)];
    for (node, vm, count) in needs {
        let charges = CASES.map(|case| vec![vm.charge("", Decimal::ONE, case)]);
        let name = &*charges.expected[0].item;
        let index = pools.iter().position(|pool| pool.venue.name == name).unwrap_or_else(|| {
            let venue = Venue::new("pool", name, Compute::Pool, Life::Task);
            let venue = venue.priced(|_| Ok(Rates::new(charges.clone(), charges.clone())));
            pools.push(Pool { venue, min_idle: Decimal::ZERO, timeout: timeout.0 });
            pools.len() - 1
        });
        pools[index].min_idle += count * ready.unwrap_or_default();
        node.pool = Some(pool_id(index));
    }
    shape.usual_startup = if ready.is_some() { WARM_START } else { COLD_START };
    Some(shape)
}
