//! One job on each kind of compute, side by side and at every number of runs a day.

use std::sync::Arc;

use rayon::prelude::*;
use rust_decimal::Decimal;

use super::alternatives::with_runs_a_day;
use crate::config::quantity::{Amount, Seconds};
use crate::config::usage::PoolStock;
use crate::cost::compute::{COLD_START, ComputeKind, Lifetime, Pool, PoolId, PricedCluster, PricedCompute, WARM_START};
use crate::cost::estimate::{Change, Choice, Comparison, Estimate, Pace, Priced};
use crate::cost::inputs::Source;
use crate::cost::model::{BillPart, Scenario};
use crate::cost::money::{Case, Cost};
use crate::cost::plan::{ComputeRef, Plan, PlanId};
use crate::cost::simulate::MONTHS;
use crate::model::{Kind, Resource};
use crate::pricing::Sku;
use crate::schedule::DAY;

const CURVE_STEPS: i64 = 12;
/// A run every five minutes. The curve goes further only to reach the job's own pace, or its break-even.
const USUAL_MOST_RUNS: i64 = 288;

struct Setup {
    choice: Choice,
    /// `None` if the job already runs this way.
    plan: Option<Plan>,
    pools: Vec<(PoolId, Arc<Pool>)>,
}

impl Scenario<'_> {
    pub fn comparison(&self, estimate: &Estimate, resource: &Resource) -> Comparison {
        let id = PlanId::from(estimate.id);
        let is_priced_cluster = |part: &BillPart| part.compute.cluster.is_some() && part.compute.rates.is_some();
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
            never_stops: self.usage(id).plan.idle.value.0 >= Seconds::LONGEST,
        }
    }

    fn setups(&self, id: PlanId, resource: &Resource) -> Vec<Setup> {
        let plain = |choice, plan| Setup { choice, plan, pools: Vec::new() };
        let scope = self.settings.scope(resource);
        let mut setups = Vec::new();
        if resource.kind == Kind::Job {
            let job_cluster = plain(Choice::JobCluster, self.changed_plan(id, Change::JobCluster));
            let stock = scope.get(|table| table.pool).map_or(PoolStock::Empty, |stock| stock.value);
            let pooled = self.pooled(id, job_cluster.plan.as_ref().unwrap_or(&self.usage(id).plan), stock);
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
    fn pooled(&self, id: PlanId, plan: &Plan, stock: PoolStock) -> Option<Setup> {
        let (mut pooled, mut pools) = (plan.clone(), Vec::new());
        let is_used = |(compute_index, _): &(usize, &Arc<PricedCompute>)| self.usage(id).run.reaches[*compute_index];
        for (compute_index, compute) in plan.own_computes().filter(is_used) {
            let Some(cluster) = &compute.cluster else { continue };
            let at_once = self.usage(id).run.schedules.expected.uses[compute_index].width().max(1);
            let ready = (stock == PoolStock::Warm).then_some(at_once.into());
            let cluster = in_pools(cluster, ready, plan.idle.value, &mut pools)?;
            self.move_to_new_cluster(&mut pooled, &[compute_index], &compute.name, Arc::new(cluster), compute.lifetime);
        }
        let pools =
            pools.into_iter().enumerate().map(|(index, pool)| (PoolId::Imagined(index), Arc::new(pool))).collect();
        Some(Setup { choice: Choice::Pool { stock, timeout: plan.idle.value }, plan: Some(pooled), pools })
    }

    /// The plan with every cluster's tasks on serverless compute, and that compute.
    pub(super) fn serverless(
        &self,
        id: PlanId,
        resource: &Resource,
        rate: Amount,
    ) -> Option<(Plan, Arc<PricedCompute>)> {
        let mut plan = Plan::clone(&self.usage(id).plan);
        let computes = self.computes(&plan);
        // Against a cluster that is priced in part, any difference would mislead.
        if computes.iter().any(|compute| compute.cluster.is_some() && !compute.notes.unpriced.is_empty()) {
            return None;
        }
        let cloud = computes.iter().find_map(|compute| Some(compute.cluster.as_ref()?.market.cloud));
        let sku = Sku::serverless(resource.kind);
        let compute = PricedCompute::new("job", &resource.key, ComputeKind::Serverless, Lifetime::Task);
        let compute =
            Arc::new(compute.serverless(sku, Some(Source::Flag.gives(rate)), &self.settings.scope(resource), cloud));
        compute.rates.as_ref()?;
        for (own, _) in plan.compute_refs.iter_mut().zip(&computes).filter(|(_, old)| old.cluster.is_some()) {
            *own = ComputeRef::Own(compute.clone());
        }
        Some((plan, compute))
    }

    fn serverless_break_even(&self, estimate: &Estimate, resource: &Resource) -> Option<Decimal> {
        let (id, dbus) = (PlanId::from(estimate.id), estimate.break_even.serverless_dbus_per_run?);
        let (plan, compute) = self.serverless(id, resource, Amount(Decimal::ONE))?;
        let parts = self.with_plans([(id, plan)]).parts(id);
        let moved = parts.iter().filter(|part| Arc::ptr_eq(&part.compute, &compute));
        dbus.checked_div(moved.filter_map(|part| part.cost(&part.per_run)).sum::<Cost>().dbus)
    }

    fn curve_points(&self, estimate: &Estimate, setups: &[Setup], now: Option<Decimal>) -> Vec<i64> {
        let current = &*self.usage(estimate.id).plan;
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
        let id = PlanId::from(estimate.id);
        let plan = setup.plan.as_ref().unwrap_or(&self.usage(id).plan);
        let mut with_pools = self.clone();
        with_pools.changed.pools.extend(setup.pools.iter().cloned());
        let month_in = |scenario: &Self| {
            let idle = setup.pools.iter().filter_map(|(pool, _)| scenario.idle_bill(*pool)).sum::<Cost>();
            scenario.figures(id).per_month.map(|own| own + idle)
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
        before.changed.pools.extend(emptied.map(|(id, pool)| (id, Arc::new(pool))));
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

    fn idle_bill(&self, pool: PoolId) -> Option<Cost> {
        let (kept, handed_back) = self.pool_idle(pool);
        self.pool(pool).idle_cost(kept + handed_back)
    }

    /// The cost of one run, with the idle time of the VMs that it returns to the pool. `None` for a pool that keeps VMs
    /// ready, since that cost belongs to no run.
    fn lone_run(&self, id: PlanId, setup: &Setup) -> Option<Cost> {
        let Choice::Pool { stock: PoolStock::Empty, timeout } = setup.choice else { return None };
        let usage = self.usage(id);
        let waits = usage.plan.own_computes().flat_map(|(compute_index, compute)| {
            let clusters = Decimal::from(usage.run.schedules.expected.uses[compute_index].width());
            compute
                .cluster
                .iter()
                .flat_map(|cluster| cluster.draws(Case::Expected))
                .filter_map(move |(pool, vms)| self.pool(pool).idle_cost(Decimal::from(timeout.0) * vms * clusters))
        });
        Some(self.figures(id).per_run? + waits.sum())
    }
}

/// The cluster drawn from pools, which are added to `pools` unless an equal one is there.
///
/// `ready` is how many such clusters the pools keep the VMs for.
fn in_pools(
    cluster: &PricedCluster,
    ready: Option<Decimal>,
    timeout: Seconds,
    pools: &mut Vec<Pool>,
) -> Option<PricedCluster> {
    let mut cluster = cluster.clone();
    if cluster.driver.pool.or(cluster.worker.pool).is_some() {
        return None;
    }
    let vms = cluster.vms.as_mut()?;
    // A pool's VMs are all bought alike.
    let first_workers = vms.first_workers.take().map(|(vm, _)| vm);
    let worker = vms.other_workers.get_or_insert(first_workers.unwrap_or_else(|| vms.driver.clone()));
    let needs = [(&mut cluster.driver, &vms.driver, Decimal::ONE), (&mut cluster.worker, worker, cluster.workers.low)];
    for (node, vm, count) in needs {
        let rates = Some(vm.rates());
        let index = pools.iter().position(|pool| pool.compute.rates == rates).unwrap_or_else(|| {
            let compute =
                PricedCompute { rates, ..PricedCompute::new("pool", vm.name(), ComputeKind::Pool, Lifetime::Task) };
            pools.push(Pool { compute, min_idle: Decimal::ZERO, timeout: timeout.0 });
            pools.len() - 1
        });
        pools[index].min_idle += count * ready.unwrap_or_default();
        node.pool = Some(PoolId::Imagined(index));
    }
    cluster.usual_startup = if ready.is_some() { WARM_START } else { COLD_START };
    Some(cluster)
}
