//! From time up to money: each job's bill, and what a change does to the sum of all.

use std::collections::BTreeSet;
use std::sync::Arc;

use rust_decimal::Decimal;

use super::scenario::Scenario;
use crate::cost::compute::{PoolId, PricedCompute};
use crate::cost::money::{Cases, Cost, Uptime};
use crate::cost::plan::{ComputeRef, PlanId};
use crate::cost::simulate::{MONTHS, Runs, SharedComputeUse, YearlyUsage};
use crate::model::ResourceId;

/// What one cluster, warehouse or serverless task adds to a job's bill.
pub struct BillPart {
    pub compute: Arc<PricedCompute>,
    pub per_run: Option<Cases<Uptime>>,
    pub per_month: Option<Cases<Uptime>>,
    /// What `per_month` costs.
    pub monthly_cost: Option<Cost>,
    /// The job's share of shared compute in the expected case.
    pub share: Option<Decimal>,
    pub shared_id: Option<ResourceId>,
}

/// The sum of a job's parts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Figures {
    pub runs_per_month: Option<Decimal>,
    pub run_minutes: Option<Decimal>,
    pub per_run: Option<Cost>,
    pub per_month: Option<Cost>,
}

impl Scenario<'_> {
    pub fn figures(&self, id: PlanId) -> Figures {
        self.sum_parts(id, &self.parts(id))
    }

    pub fn sum_parts(&self, id: PlanId, parts: &[BillPart]) -> Figures {
        let usage = self.usage(id);
        let has_gap = !usage.plan.notes.unpriced.is_empty() || usage.run.is_stuck || !parts.is_empty();
        let is_priced = !has_gap || parts.iter().any(|part| part.compute.rates.is_some());
        let sum = |cost: fn(&BillPart) -> Option<Cost>| parts.iter().filter_map(cost).sum::<Cost>().ordered();
        let runs_per_month = self.runs_per_month(id);
        let (is_continuous, has_month) = (usage.runs == Runs::Continuous, !matches!(usage.runs, Runs::Unknown(_)));
        let never_runs = runs_per_month.is_some_and(|runs| runs.is_zero());
        Figures {
            runs_per_month,
            run_minutes: (!is_continuous)
                .then(|| Decimal::from(usage.run.schedules.expected.seconds) / Decimal::from(60)),
            per_run: (is_priced && !is_continuous).then(|| sum(|part| part.cost(&part.per_run))),
            per_month: (has_month && (is_priced || never_runs)).then(|| sum(|part| part.monthly_cost)),
        }
    }

    /// The parts of a plan's bill: one for each compute that any branch uses. A resource that has no runs has none.
    pub fn parts(&self, id: PlanId) -> Vec<BillPart> {
        let Some(usage) = self.find_usage(id) else { return Vec::new() };
        let computes = self.computes(&usage.plan).into_iter().enumerate();
        computes
            .filter(|(compute_index, _)| usage.run.reaches[*compute_index])
            .map(|(compute_index, compute)| self.part(usage, compute_index, compute))
            .collect()
    }

    fn part(&self, usage: &YearlyUsage, compute_index: usize, compute: Arc<PricedCompute>) -> BillPart {
        let uses = usage.run.schedules.as_ref().map(|schedule| &schedule.uses[compute_index]);
        let from_cold = uses.map(|used| used.cold_uptime(&compute));
        let shared_use = usage
            .shared_uses
            .iter()
            .find(|shared_use| shared_use.compute_index == compute_index)
            .filter(|_| compute.is_standing());
        let shared = shared_use.map(|shared_use| self.share(usage, shared_use, &compute));
        let (month_of_shared, share) = (shared.map(|(uptime, _)| uptime), shared.and_then(|(_, share)| share));
        let (per_run, per_month) = match (&usage.runs, month_of_shared) {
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
                let runs_per_month = runs / MONTHS;
                (Some(from_cold), Some(from_cold.map_distinct(|uptime| uptime.times(runs_per_month))))
            }
        };
        let monthly_cost = compute.rates.as_ref().zip(per_month.as_ref()).map(|(rates, month)| rates.bill(month));
        let shared_id = usage.plan.compute_refs[compute_index].shared_id();
        BillPart { compute, per_run, per_month, monthly_cost, share, shared_id }
    }

    /// A plan's uptime in a month on compute that outlives its runs, and its share of that compute if it is shared.
    fn share(
        &self,
        usage: &YearlyUsage,
        shared_use: &SharedComputeUse,
        compute: &PricedCompute,
    ) -> (Cases<Uptime>, Option<Decimal>) {
        let ComputeRef::Shared(shared_id) = usage.plan.compute_refs[shared_use.compute_index] else {
            let is_continuous = usage.runs == Runs::Continuous;
            return (
                shared_use.demands.map_distinct(|demand| self.uptime(compute, demand.load(), is_continuous)),
                None,
            );
        };
        let bill = self.shared_bill(shared_id);
        let shares = shared_use.weights.zip(bill.weights).map(|(own, all)| own.checked_div(all).unwrap_or_default());
        let caused = |all: Uptime| if compute.idles_for_others() { Uptime::busy(all.busy) } else { all };
        (bill.uptime.zip(shares).map(|(uptime, share)| caused(uptime).times(share)), Some(shares.expected))
    }

    /// A plan's runs in a month. `None` where they cannot be counted, and for a resource that has no runs.
    pub fn runs_per_month(&self, id: impl Into<PlanId>) -> Option<Decimal> {
        match self.find_usage(id.into())?.runs {
            Runs::Counted { runs, .. } => Some(runs / MONTHS),
            Runs::Unknown(_) | Runs::Continuous => None,
        }
    }

    /// Whether any job or pipeline runs less often in `after`, which is this scenario with more changed.
    pub fn has_more_runs_than(&self, after: &Self) -> bool {
        let runs = |id: PlanId| self.runs_per_month(id).zip(after.runs_per_month(id));
        after.changed.usages.keys().filter_map(|id| runs(*id)).any(|(before, after)| before > after)
    }

    /// The all-purpose clusters and warehouses that a job runs on.
    pub fn shared_compute_of(&self, job: ResourceId) -> impl Iterator<Item = ResourceId> {
        self.find_usage(job.into()).into_iter().flat_map(|usage| usage.plan.shared_ids())
    }

    pub fn month_seconds(&self) -> Decimal {
        Decimal::from(self.settings.year().seconds()) / MONTHS
    }

    /// How much the monthly bill rises from this scenario to `after`, which must be this one with further changes.
    pub fn change_to(&self, after: &Self) -> Decimal {
        if !Arc::ptr_eq(&self.written, &after.written) {
            // An edit linked the group to another, which only `after` has priced.
            return Self { written: after.written.clone(), ..self.clone() }.change_to(after);
        }
        let plans = after.changed.usages.iter().filter(|(id, new)| !Arc::ptr_eq(self.usage(**id), new));
        let plans: Vec<PlanId> = plans.map(|(id, _)| *id).collect();
        let usages = || plans.iter().flat_map(|id| [self.usage(*id), after.usage(*id)]);
        let shared = after.changed.shared.iter().filter(|(id, new)| !Arc::ptr_eq(self.shared(**id), new));
        let shared = shared.map(|(id, _)| *id).chain(usages().flat_map(|usage| usage.plan.shared_ids())).collect();
        let pools = after.changed.pools.iter().filter(|(id, new)| !Arc::ptr_eq(self.pool(**id), new));
        let drawn = usages().flat_map(|usage| &usage.draws).map(|(pool, _)| *pool);
        let pools = pools.map(|(id, _)| *id).chain(drawn).collect();
        let [before, after] = [self, after].map(|scenario| {
            let services = after.changed.services.keys().filter_map(|id| scenario.service(*id).per_month());
            scenario.total_of(&plans, &shared, &pools).saturating_add(services.sum::<Cost>().total)
        });
        after.saturating_sub(before)
    }

    /// What these plans, shared compute and pools come to in a month, with nothing counted twice.
    fn total_of(&self, plans: &[PlanId], shared_ids: &BTreeSet<ResourceId>, pools: &BTreeSet<PoolId>) -> Decimal {
        let mut costs = Vec::new();
        let mut idle_in_pools = Vec::new();
        for usage in plans.iter().map(|id| self.usage(*id)) {
            for (compute_index, compute) in
                usage.plan.own_computes().filter(|(compute_index, _)| usage.run.reaches[*compute_index])
            {
                costs.extend(self.part(usage, compute_index, compute.clone()).monthly_cost);
                let shared_use = usage.shared_uses.iter().find(|shared_use| shared_use.compute_index == compute_index);
                idle_in_pools.extend(
                    shared_use
                        .into_iter()
                        .flat_map(|shared_use| self.handed_back(compute, shared_use.demands.expected.load())),
                );
            }
        }
        for bill in shared_ids.iter().map(|shared_id| self.shared_bill(*shared_id)) {
            costs.extend(bill.per_month);
            idle_in_pools.extend_from_slice(&bill.handed_back);
        }
        for &pool in pools {
            let (kept, handed_back) = self.pool_idle(pool);
            idle_in_pools.push((pool, kept + handed_back));
        }
        let idle_cost = |(pool, seconds)| self.pool(pool).idle_cost(seconds);
        costs.into_iter().chain(idle_in_pools.into_iter().filter_map(idle_cost)).sum::<Cost>().total
    }
}

impl BillPart {
    pub fn cost(&self, uptime: &Option<Cases<Uptime>>) -> Option<Cost> {
        Some(self.compute.rates.as_ref()?.bill(uptime.as_ref()?))
    }
}
