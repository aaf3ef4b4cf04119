//! The bills of what jobs share: all-purpose clusters, warehouses and pools.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::amount::{CASES, Case, Cases, Cost};
use super::load::{self, Load, Overlap};
use super::rates::Uptime;
use super::venue::{Life, Venue};
use super::work::{MONTHS, Runs, VM_PARTS, Visit, Work};
use super::world::World;

/// A month of an all-purpose cluster or a warehouse.
#[derive(Debug, Default)]
pub(super) struct HostBill {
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
    pub handed_back: Vec<(usize, Decimal)>,
}

impl World<'_> {
    pub fn host_bill(&self, host: usize) -> Arc<HostBill> {
        let uses_it = |work: &Work| work.visit_to(host).is_some();
        let is_touched = |(id, work): (&usize, &Arc<Work>)| uses_it(work) || uses_it(&self.project.works[id]);
        let bill = || Arc::new(self.work_out_host_bill(host));
        // What a host hands back depends on its pool.
        if self.hosts.contains_key(&host) || !self.pools.is_empty() || self.works.iter().any(is_touched) {
            return bill();
        }
        self.bills[&host].get_or_init(bill).clone()
    }

    fn work_out_host_bill(&self, id: usize) -> HostBill {
        let host = self.host(id);
        let Some(rates) = &host.venue.rates else { return HostBill::default() };
        let loads = self.loads_on(id);
        let has_jobs = loads.expected.is_some();
        let loads = loads.map_distinct(|load| load.clone().unwrap_or_else(|| load::constant(0, self.settings.year())));
        let uptime = loads.map_distinct(|load| self.uptime(&host.venue, load, self.has_continuous_user(id)));
        let by_jobs = rates.bill(&uptime).ordered();

        let floor = host.floor.map(|hours| Uptime::busy(hours.value.0 * Decimal::from(3600)));
        let least = rates.bill(&Cases::same(floor.unwrap_or_default()));
        let (billed, larger) = if least.total > by_jobs.total { (floor, least) } else { (None, by_jobs) };
        let per_month = Cost { low: least.low.max(by_jobs.low), high: least.high.max(by_jobs.high), ..larger };
        let weights = self.weights_on(id);
        HostBill {
            billed: billed.unwrap_or(uptime.expected),
            per_month: (has_jobs || floor.is_some() || host.venue.stops_after().is_none()).then_some(per_month),
            unshared: if weights.expected.is_zero() { per_month } else { per_month - by_jobs },
            handed_back: self.handed_back(&host.venue, &loads.expected),
            uptime,
            weights,
        }
    }

    /// That of the users as written, with the changed ones replaced. `None` if it has no user.
    fn loads_on(&self, host: usize) -> Cases<Option<Load>> {
        let users = self.project.users.get(&host);
        let left_out: Vec<usize> = self.works.keys().filter_map(|id| users?.ids.binary_search(id).ok()).collect();
        let parts = CASES.map(|case| {
            let changed = self.works.values().filter_map(|work| Some(work.visit_to(host)?.loads.get(case).clone()));
            (users.map(|users| users.trees.get(case)), changed.collect::<Vec<Load>>())
        });
        parts.map_distinct(|(tree, changed)| {
            let unchanged = tree.and_then(|tree| tree.without(&left_out));
            load::merge(&[unchanged.as_slice(), changed].concat(), Overlap::Shares)
        })
    }

    fn weights_on(&self, host: usize) -> Cases<Decimal> {
        let written = self.project.users.get(&host).map(|users| users.weights).unwrap_or_default();
        let gone = Visit::sum_weights(self.works.keys().filter_map(|id| self.project.works[id].visit_to(host)));
        let added = Visit::sum_weights(self.works.values().filter_map(|work| work.visit_to(host)));
        written.zip(gone).zip(added).map(|((written, gone), added)| written.saturating_sub(gone).saturating_add(added))
    }

    fn has_continuous_user(&self, host: usize) -> bool {
        let written = self.project.users.get(&host).into_iter().flat_map(|users| &users.continuous);
        let mut works = written.chain(self.works.keys()).map(|id| self.work(*id));
        works.any(|work| work.runs == Runs::Continuous && work.visit_to(host).is_some())
    }

    /// How long a load keeps a cluster or warehouse up in a month.
    pub fn uptime(&self, venue: &Venue, load: &Load, is_continuous: bool) -> Uptime {
        let stops_after = venue.stops_after();
        let used = load::meter(load, stops_after.unwrap_or(0));
        let (idle, starts) = match stops_after {
            Some(_) => (used.idle, if is_continuous { 0 } else { used.starts }),
            None => (self.settings.year().seconds() - used.busy, 0),
        };
        let monthly = |seconds: i64| Decimal::from(seconds) / MONTHS;
        Uptime { starting: monthly(starts * venue.startup), busy: monthly(used.busy), idle: monthly(idle) }
    }

    /// The VM-seconds a month that an all-purpose cluster's nodes idle in their pools after it stops.
    pub fn handed_back(&self, venue: &Venue, load: &Load) -> Vec<(usize, Decimal)> {
        let Life::Standing { stops_after: Some(stops_after) } = venue.life else { return Vec::new() };
        let in_pool = |(pool, vms): (usize, Decimal)| {
            let idle = |timeout| load::meter(load, timeout).idle;
            (pool, vms * Decimal::from(idle(stops_after + self.pool(pool).timeout) - idle(stops_after)) / MONTHS)
        };
        venue.shape.iter().flat_map(|shape| shape.draws(Case::Low)).map(in_pool).collect()
    }

    /// A pool's idle VM-seconds in a month: those that it keeps, and those that job clusters hand back.
    pub fn pool_idle(&self, id: usize) -> (Decimal, Decimal) {
        let (pool, written) = (self.pool(id), self.project.drawn.get(&id));
        let gone: Vec<&Load> = self.works.keys().filter_map(|work| self.project.works[work].draw_on(id)).collect();
        let added: Vec<&Load> = self.works.values().filter_map(|work| work.draw_on(id)).collect();
        let handed_back = if gone == added && !self.pools.contains_key(&id) {
            written.map_or(0, |drawn| drawn.idle)
        } else {
            let rest = written.map(|all| gone.iter().fold(all.load.clone(), |rest, part| load::subtract(&rest, part)));
            let loads: Vec<Load> = rest.into_iter().chain(added.into_iter().cloned()).collect();
            load::merge(&loads, Overlap::Adds).map_or(0, |load| load::meter(&load, pool.timeout).idle)
        };
        (pool.min_idle * self.month_seconds(), Decimal::from(handed_back) / VM_PARTS / MONTHS)
    }
}
