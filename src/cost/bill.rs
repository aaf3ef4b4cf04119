//! From time up to money: the bills of shared clusters and pools, and each job's part.

use std::collections::BTreeSet;
use std::sync::Arc;

use rust_decimal::Decimal;

use super::amount::{CASES, Case, Cases, Cost};
use super::load::{self, Load, Overlap};
use super::plan::Place;
use super::rates::Uptime;
use super::venue::{Life, Venue};
use super::work::{MONTHS, Runs, VM_PARTS, Visit, Work};
use super::world::World;

/// A month of an all-purpose cluster or a warehouse.
#[derive(Debug, Default)]
pub(super) struct HostBill {
    /// What its jobs, or its never stopping, keep it up for.
    uptime: Cases<Uptime>,
    /// The sum of its jobs' weights.
    weights: Cases<Decimal>,
    /// What is billed in the expected case, which a floor may have raised.
    pub billed: Uptime,
    pub per_month: Option<Cost>,
    /// The part of `per_month` that is no job's share.
    pub unshared: Cost,
    /// Idle VM-seconds that it leaves in each pool when it stops.
    pub handed_back: Vec<(usize, Decimal)>,
}

/// What one place adds to a job's bill.
pub(super) struct Part {
    pub venue: Arc<Venue>,
    pub per_run: Option<Cases<Uptime>>,
    pub per_month: Option<Cases<Uptime>>,
    /// The job's share of a host in the expected case.
    pub share: Option<Decimal>,
    pub host: Option<usize>,
}

/// The sum of a job's parts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Figures {
    pub runs_per_month: Option<Decimal>,
    pub run_minutes: Option<Decimal>,
    pub per_run: Option<Cost>,
    pub per_month: Option<Cost>,
}

impl World<'_> {
    pub fn figures(&self, id: usize) -> Figures {
        self.sum_parts(id, &self.parts(id))
    }

    pub fn sum_parts(&self, id: usize, parts: &[Part]) -> Figures {
        let work = self.work(id);
        let has_gap = !work.plan.notes.unpriced.is_empty() || work.run.is_stuck || !parts.is_empty();
        let is_priced = !has_gap || parts.iter().any(|part| part.venue.rates.is_some());
        let sum = |uptime: fn(&Part) -> &Option<Cases<Uptime>>| {
            parts.iter().filter_map(|part| part.cost(uptime(part))).sum::<Cost>().ordered()
        };
        let runs_per_month = match work.runs {
            Runs::Counted { runs, .. } => Some(runs / MONTHS),
            Runs::Unknown(_) | Runs::Continuous => None,
        };
        let (is_continuous, has_month) = (work.runs == Runs::Continuous, !matches!(work.runs, Runs::Unknown(_)));
        let never_runs = runs_per_month.is_some_and(|runs| runs.is_zero());
        Figures {
            runs_per_month,
            run_minutes: (!is_continuous).then(|| Decimal::from(work.run.courses.expected.seconds) / Decimal::from(60)),
            per_run: (is_priced && !is_continuous).then(|| sum(|part| &part.per_run)),
            per_month: (has_month && (is_priced || never_runs)).then(|| sum(|part| &part.per_month)),
        }
    }

    /// One for each place that any branch uses.
    pub fn parts(&self, id: usize) -> Vec<Part> {
        let work = self.work(id);
        let venues = self.venues(&work.plan).into_iter().enumerate();
        venues
            .filter(|(place, _)| work.run.reaches[*place])
            .map(|(place, venue)| self.part(work, place, venue))
            .collect()
    }

    fn part(&self, work: &Work, place: usize, venue: Arc<Venue>) -> Part {
        let uses = work.run.courses.as_ref().map(|course| &course.uses[place]);
        let from_cold = uses.map(|used| used.from_cold(&venue));
        let visit = work.visits.iter().find(|visit| visit.place == place).filter(|_| venue.is_standing());
        let shared = visit.map(|visit| self.share(work, visit, &venue));
        let (month_of_host, share) = (shared.map(|(uptime, _)| uptime), shared.and_then(|(_, share)| share));
        let (per_run, per_month) = match (&work.runs, month_of_host) {
            (Runs::Unknown(_), _) => (Some(from_cold), None),
            (Runs::Continuous, Some(month)) => (None, Some(month)),
            (Runs::Continuous, None) => {
                (None, Some(uses.map(|used| Uptime::busy(self.month_seconds()).times(used.width().into()))))
            }
            (Runs::Counted { runs, .. }, Some(month)) if !runs.is_zero() => {
                let months_per_run = MONTHS.checked_div(*runs).unwrap_or(Decimal::MAX);
                (Some(month.map(|uptime| uptime.times(months_per_run))), Some(month))
            }
            (Runs::Counted { runs, .. }, _) => {
                (Some(from_cold), Some(from_cold.map(|uptime| uptime.times(runs / MONTHS))))
            }
        };
        Part { venue, per_run, per_month, share, host: work.plan.places[place].host() }
    }

    /// A work's month on something that outlives its runs.
    fn share(&self, work: &Work, visit: &Visit, venue: &Venue) -> (Cases<Uptime>, Option<Decimal>) {
        let Place::Host(host) = work.plan.places[visit.place] else {
            let is_continuous = work.runs == Runs::Continuous;
            return (visit.loads.map_distinct(|load| self.uptime(venue, load, is_continuous)), None);
        };
        let bill = self.host_bill(host);
        let shares = visit.weights.zip(bill.weights).map(|(own, all)| own.checked_div(all).unwrap_or_default());
        (bill.uptime.zip(shares).map(|(uptime, share)| uptime.times(share)), Some(shares.expected))
    }

    /// How long a load keeps a cluster or warehouse up in a month.
    fn uptime(&self, venue: &Venue, load: &Load, is_continuous: bool) -> Uptime {
        let stops_after = venue.stops_after();
        let used = load::meter(load, stops_after.unwrap_or(0));
        let (idle, starts) = match stops_after {
            Some(_) => (used.idle, if is_continuous { 0 } else { used.starts }),
            None => (self.settings.year().seconds() - used.busy, 0),
        };
        let monthly = |seconds: i64| Decimal::from(seconds) / MONTHS;
        Uptime { starting: monthly(starts * venue.startup), busy: monthly(used.busy), idle: monthly(idle) }
    }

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
        let (host, users) = (self.host(id), self.project.users.get(&id));
        let Some(rates) = &host.venue.rates else { return HostBill::default() };
        let left_out = self.changed_among(id);
        let gone = || self.works.keys().filter_map(|work| self.project.works[work].visit_to(id));
        let added = || self.works.values().filter_map(|work| work.visit_to(id));
        let weights = CASES.map(|case| {
            let sum = |visits: &mut dyn Iterator<Item = &Visit>| {
                visits.map(|visit| *visit.weights.get(case)).fold(Decimal::ZERO, Decimal::saturating_add)
            };
            let written = users.map_or(Decimal::ZERO, |users| *users.weights.get(case));
            written.saturating_sub(sum(&mut gone())).saturating_add(sum(&mut added()))
        });
        let is_continuous = users
            .is_some_and(|users| users.continuous.iter().any(|work| !self.works.contains_key(work)))
            || self.works.values().any(|work| work.runs == Runs::Continuous && work.visit_to(id).is_some());
        let inputs = CASES.map(|case| {
            let added: Vec<Load> = added().map(|visit| visit.loads.get(case).clone()).collect();
            (users.map(|users| Arc::as_ptr(users.trees.get(case))), added, case)
        });
        let load_in = |case: Case| {
            let others = users.and_then(|users| users.trees.get(case).without(&left_out));
            load::merge_all(others.into_iter().chain(inputs.get(case).1.iter().cloned()), Overlap::Shares)
        };
        let expected = load_in(Case::Expected);
        let has_jobs = expected.is_some();
        let idle_all_year = || load::constant(0, self.settings.year());
        let expected = expected.unwrap_or_else(idle_all_year);
        let loads = inputs.as_ref().map(|(tree, added, case)| {
            match (tree, added) == (&inputs.expected.0, &inputs.expected.1) {
                true => expected.clone(),
                false => load_in(*case).unwrap_or_else(idle_all_year),
            }
        });
        let uptime = loads.map_distinct(|load| self.uptime(&host.venue, load, is_continuous));
        let by_jobs = rates.bill(&uptime).ordered();
        let floor = host.floor.map(|hours| Uptime::busy(hours.value.0 * Decimal::from(3600)));
        let least = rates.bill(&Cases::same(floor.unwrap_or_default()));
        let (billed, larger) = if least.total > by_jobs.total { (floor, least) } else { (None, by_jobs) };
        let per_month = Cost { low: least.low.max(by_jobs.low), high: least.high.max(by_jobs.high), ..larger };
        HostBill {
            billed: billed.unwrap_or(uptime.expected),
            per_month: (has_jobs || floor.is_some() || host.venue.stops_after().is_none()).then_some(per_month),
            unshared: if weights.expected.is_zero() { per_month } else { per_month - by_jobs },
            handed_back: self.handed_back(&host.venue, &expected),
            uptime,
            weights,
        }
    }

    /// The positions, among the users of a host or pool as written, of the works that are changed.
    fn changed_among(&self, used: usize) -> Vec<usize> {
        let ids = self.project.users.get(&used).map(|users| users.ids.as_slice()).unwrap_or_default();
        self.works.keys().filter_map(|id| ids.binary_search(id).ok()).collect()
    }

    /// The VM-seconds a month that an all-purpose cluster's nodes idle in their pools after it stops.
    fn handed_back(&self, venue: &Venue, load: &Load) -> Vec<(usize, Decimal)> {
        let Life::Standing { stops_after: Some(stops_after) } = venue.life else { return Vec::new() };
        let in_pool = |(pool, vms): (usize, Decimal)| {
            let idle = |timeout| load::meter(load, timeout).idle;
            (pool, vms * Decimal::from(idle(stops_after + self.pool(pool).timeout) - idle(stops_after)) / MONTHS)
        };
        venue.shape.iter().flat_map(|shape| shape.draws(Case::Low)).map(in_pool).collect()
    }

    /// A pool's idle VM-seconds in a month: those that it keeps, and those that job clusters hand back.
    pub fn pool_idle(&self, id: usize) -> (Decimal, Decimal) {
        let pool = self.pool(id);
        let others =
            self.project.users.get(&id).and_then(|users| users.trees.expected.without(&self.changed_among(id)));
        let added = self.works.values().flat_map(|work| &work.draws).filter(|(from, _)| *from == id);
        let load = load::merge_all(others.into_iter().chain(added.map(|(_, load)| load.clone())), Overlap::Adds);
        let handed_back = load.map_or(0, |load| load::meter(&load, pool.timeout).idle);
        (pool.min_idle * self.month_seconds(), Decimal::from(handed_back) / VM_PARTS / MONTHS)
    }

    pub fn month_seconds(&self) -> Decimal {
        Decimal::from(self.settings.year().seconds()) / MONTHS
    }

    /// How much more all totals come to in `after`, which is this world with more changed.
    pub fn change_to(&self, after: &Self) -> Decimal {
        let works = || after.works.keys().flat_map(|id| [self.work(*id), after.work(*id)]);
        let hosts = works().flat_map(|work| work.plan.hosts()).chain(after.hosts.keys().copied()).collect();
        let pools =
            works().flat_map(|work| &work.draws).map(|(pool, _)| *pool).chain(after.pools.keys().copied()).collect();
        let [before, after] = [self, after].map(|world| world.total_of(after.works.keys().copied(), &hosts, &pools));
        after.saturating_sub(before)
    }

    /// What these works, hosts and pools come to in a month, with nothing counted twice.
    fn total_of(
        &self,
        works: impl Iterator<Item = usize>,
        hosts: &BTreeSet<usize>,
        pools: &BTreeSet<usize>,
    ) -> Decimal {
        let mut costs = Vec::new();
        let mut idle_in_pools = Vec::new();
        for work in works.map(|id| self.work(id)) {
            for (place, venue) in work.plan.own_places().filter(|(place, _)| work.run.reaches[*place]) {
                let part = self.part(work, place, venue.clone());
                costs.extend(part.cost(&part.per_month));
                let visit = work.visits.iter().find(|visit| visit.place == place);
                idle_in_pools
                    .extend(visit.into_iter().flat_map(|visit| self.handed_back(venue, &visit.loads.expected)));
            }
        }
        for bill in hosts.iter().map(|host| self.host_bill(*host)) {
            costs.extend(bill.per_month);
            idle_in_pools.extend_from_slice(&bill.handed_back);
        }
        for &pool in pools {
            let (kept, handed_back) = self.pool_idle(pool);
            idle_in_pools.push((pool, kept + handed_back));
        }
        let idle_cost =
            |(pool, seconds)| Some(self.pool(pool).venue.rates.as_ref()?.bill(&Cases::same(Uptime::idle(seconds))));
        costs.into_iter().chain(idle_in_pools.into_iter().filter_map(idle_cost)).sum::<Cost>().total
    }
}

impl Part {
    pub fn cost(&self, uptime: &Option<Cases<Uptime>>) -> Option<Cost> {
        Some(self.venue.rates.as_ref()?.bill(uptime.as_ref()?))
    }
}
