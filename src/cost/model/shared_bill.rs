//! The bills of what jobs share: all-purpose clusters, warehouses and pools.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::scenario::Scenario;
use crate::cost::compute::{Lifetime, PoolId, PricedCompute};
use crate::cost::money::{CASES, Case, Cases, Cost, Uptime};
use crate::cost::plan::PlanId;
use crate::cost::simulate::{Load, MONTHS, Overlap, Runs, SharedComputeUse, VM_PARTS, YearlyUsage, load};
use crate::model::ResourceId;

/// A month of an all-purpose cluster or a warehouse.
#[derive(Debug, Default)]
pub struct SharedBill {
    /// What its jobs, or its never stopping, keep it up for.
    pub uptime: Cases<Uptime>,
    /// The sum of its jobs' weights.
    pub weights: Cases<Decimal>,
    /// What is billed in the expected case, which a floor may have raised.
    pub billed: Uptime,
    pub per_month: Option<Cost>,
    /// The part of `per_month` that is no job's share.
    pub unshared: Cost,
    /// Idle VM-seconds that it leaves in each pool when it stops.
    pub handed_back: Vec<(PoolId, Decimal)>,
}

impl Scenario<'_> {
    pub fn shared_bill(&self, id: ResourceId) -> Arc<SharedBill> {
        let bill = self.changed.bills.get(&id).unwrap_or_else(|| &self.written.results.bills[&id]);
        bill.get_or_init(|| Arc::new(self.work_out_shared_bill(id))).clone()
    }

    /// Gives a plan a new year, and forgets the bills of the shared compute that it now uses differently.
    pub(super) fn set_usage(&mut self, id: PlanId, new: YearlyUsage) {
        if let Some(old) = self.find_usage(id).cloned() {
            for shared in old.plan.shared_ids().chain(new.plan.shared_ids()) {
                let [before, after] = [&*old, &new]
                    .map(|usage| usage.use_of(shared).map(|used| (&used.demands, &used.weights, &usage.runs)));
                if before != after {
                    self.changed.bills.insert(shared, Arc::default());
                }
            }
        }
        self.changed.usages.insert(id, Arc::new(new));
    }

    /// Each changed plan's year as it is written, and as it is now.
    fn replaced_usages(&self) -> impl Iterator<Item = (PlanId, &YearlyUsage, &YearlyUsage)> {
        self.changed.usages.iter().map(|(id, new)| (*id, &*self.written.results.usages[id], &**new))
    }

    /// Whether something with an unknown number of runs also uses a resource.
    pub fn has_uncounted_users(&self, id: ResourceId) -> bool {
        let written = self.written.uncounted_users.get(&id).into_iter().flatten();
        written.chain(self.changed.usages.keys()).any(|user| self.usage(*user).uncounted_uses(*user).contains(&id))
    }

    fn work_out_shared_bill(&self, id: ResourceId) -> SharedBill {
        let shared = self.shared(id);
        let Some(rates) = &shared.compute.rates else { return SharedBill::default() };
        let loads = self.loads_on(id);
        let has_jobs = loads.expected.is_some();
        let loads = loads.map_distinct(|load| load.clone().unwrap_or_else(|| load::constant(0, self.settings.year())));
        let uptime = loads.map_distinct(|load| self.uptime(&shared.compute, load, self.has_continuous_user(id)));
        let by_jobs = rates.bill(&uptime).ordered();

        let floor = shared.floor.map(|hours| Uptime::busy(hours.value.0 * Decimal::from(3600)));
        let least = rates.bill(&Cases::same(floor.unwrap_or_default()));
        let (billed, larger) = if least.total > by_jobs.total { (floor, least) } else { (None, by_jobs) };
        let per_month = Cost { low: least.low.max(by_jobs.low), high: least.high.max(by_jobs.high), ..larger };
        let weights = self.weights_on(id);
        SharedBill {
            billed: billed.unwrap_or(uptime.expected),
            per_month: (has_jobs || floor.is_some() || shared.compute.stops_after().is_none()).then_some(per_month),
            unshared: if weights.expected.is_zero() { per_month } else { per_month - by_jobs },
            handed_back: self.handed_back(&shared.compute, &loads.expected),
            uptime,
            weights,
        }
    }

    /// The load over a year, counting changed jobs in their new form. `None` if it has no user.
    fn loads_on(&self, id: ResourceId) -> Cases<Option<Load>> {
        let users = self.written.users.get(&id);
        let (mut left_out, mut added) = (Vec::new(), Vec::new());
        for (user, old, new) in self.replaced_usages() {
            let [old, new] = [old, new].map(|usage| usage.use_of(id).map(|used| &used.demands));
            if old != new {
                left_out.extend(users.and_then(|users| users.ids.binary_search(&user).ok()));
                added.extend(new);
            }
        }
        let parts = CASES.map(|case| {
            let added: Vec<_> = added.iter().map(|demands| demands.get(case)).collect();
            (self.written.load_trees(id).map(|trees| trees.get(case)), added)
        });
        parts.map_distinct(|(tree, added)| {
            let unchanged = tree.and_then(|tree| tree.without(&left_out));
            let added = added.iter().flat_map(|demand| demand.parts());
            load::merge(&Vec::from_iter(unchanged.into_iter().chain(added)), Overlap::Shares)
        })
    }

    fn weights_on(&self, id: ResourceId) -> Cases<Decimal> {
        let written = self.written.users.get(&id).map(|users| users.weights).unwrap_or_default();
        let gone = SharedComputeUse::sum_weights(self.replaced_usages().filter_map(|(_, old, _)| old.use_of(id)));
        let added = SharedComputeUse::sum_weights(self.replaced_usages().filter_map(|(_, _, new)| new.use_of(id)));
        written.zip(gone).zip(added).map(|((written, gone), added)| written.saturating_sub(gone).saturating_add(added))
    }

    fn has_continuous_user(&self, id: ResourceId) -> bool {
        let written = self.written.users.get(&id).into_iter().flat_map(|users| &users.continuous);
        let mut usages = written.chain(self.changed.usages.keys()).map(|user| self.usage(*user));
        usages.any(|usage| usage.runs == Runs::Continuous && usage.use_of(id).is_some())
    }

    /// How long a load keeps a cluster or warehouse up in a month.
    pub fn uptime(&self, compute: &PricedCompute, load: &Load, is_continuous: bool) -> Uptime {
        let stops_after = compute.stops_after();
        let used = load::meter(load, stops_after.unwrap_or(0));
        let (idle, starts) = match stops_after {
            Some(_) => (used.idle, if is_continuous { 0 } else { used.starts }),
            None => (self.settings.year().seconds() - used.busy, 0),
        };
        let monthly = |seconds: i64| Decimal::from(seconds) / MONTHS;
        Uptime { starting: monthly(starts * compute.startup), busy: monthly(used.busy), idle: monthly(idle) }
    }

    /// The VM-seconds a month that an all-purpose cluster's nodes idle in their pools after it stops.
    pub fn handed_back(&self, compute: &PricedCompute, load: &Load) -> Vec<(PoolId, Decimal)> {
        let Lifetime::Standing { stops_after: Some(stops_after) } = compute.lifetime else { return Vec::new() };
        let in_pool = |(pool, vms): (PoolId, Decimal)| {
            let idle = |timeout| load::meter(load, timeout).idle;
            (pool, vms * Decimal::from(idle(stops_after + self.pool(pool).timeout) - idle(stops_after)) / MONTHS)
        };
        compute.cluster.iter().flat_map(|cluster| cluster.draws(Case::Low)).map(in_pool).collect()
    }

    /// A pool's idle VM-seconds in a month: those that it keeps, and those that job clusters hand back.
    pub fn pool_idle(&self, id: PoolId) -> (Decimal, Decimal) {
        let (pool, written) = (self.pool(id), self.written.drawn.get(&id));
        let draws = self.replaced_usages().map(|(_, old, new)| (old.draw_on(id), new.draw_on(id)));
        let (gone, added): (Vec<_>, Vec<_>) = draws.filter(|(old, new)| old != new).unzip();
        let [gone, added] = [gone, added].map(|loads| Vec::from_iter(loads.into_iter().flatten()));
        let handed_back = if gone == added && !self.changed.pools.contains_key(&id) {
            written.map_or(0, |drawn| drawn.idle)
        } else {
            let rest = written.map(|all| gone.iter().fold(all.load.clone(), |rest, part| load::subtract(&rest, part)));
            let loads: Vec<Load> = rest.into_iter().chain(added.into_iter().cloned()).collect();
            load::merge(&loads, Overlap::Adds).map_or(0, |load| load::meter(&load, pool.timeout).idle)
        };
        (pool.min_idle * self.month_seconds(), Decimal::from(handed_back) / VM_PARTS / MONTHS)
    }
}
