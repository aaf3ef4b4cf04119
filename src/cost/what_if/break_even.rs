//! The points at which serverless, Photon or an all-purpose cluster would pay.

use rust_decimal::Decimal;

use super::alternatives::with_runs_a_day;
use crate::cost::compute::dbu_price;
use crate::cost::estimate::{BreakEven, Change, Estimate, Pace};
use crate::cost::inputs::Notes;
use crate::cost::model::{BillPart, Scenario};
use crate::cost::money::{Cases, Cost, Uptime, round};
use crate::cost::plan::{Plan, PlanId};
use crate::model::Kind;
use crate::pricing::Sku;
use crate::schedule::DAY;

impl Scenario<'_> {
    pub fn break_even(&self, estimate: &Estimate, parts: &[BillPart]) -> BreakEven {
        let is_job = estimate.kind == Kind::Job;
        let Some(classic) = classic_parts(parts) else { return BreakEven::default() };
        let sum = |total: &dyn Fn(&BillPart) -> Option<Decimal>| {
            classic.iter().try_fold(Decimal::ZERO, |sum, part| Some(sum.saturating_add(total(part)?)))
        };
        let busy_total = |part: &BillPart, photon| {
            let rates = part
                .compute
                .cluster
                .as_ref()?
                .rates(part.compute.sku?, photon, &self.settings, &mut Notes::default())
                .ok()?;
            let busy = Uptime::busy(part.per_run.or(part.per_month)?.expected.busy);
            Some(rates.bill(&Cases::same(busy)).total)
        };
        let [with, without] = [true, false].map(|photon| sum(&|part| busy_total(part, photon)));
        let photon_speedup = with.zip(without).and_then(|(with, without)| with.checked_div(without));
        let has_runs = is_job && photon_speedup.is_some() && estimate.pace != Pace::Continuous;
        BreakEven {
            serverless_dbus_per_run: self.serverless_dbus_for(estimate.kind, parts, |part| part.per_run),
            photon_speedup,
            all_purpose_runs_per_day: if has_runs { self.all_purpose_runs_per_day(estimate.id.into()) } else { None },
        }
    }

    /// How many serverless DBUs cost as much as the clusters among these parts do in the given time.
    pub(super) fn serverless_dbus_for(
        &self,
        kind: Kind,
        parts: &[BillPart],
        uptime: fn(&BillPart) -> Option<Cases<Uptime>>,
    ) -> Option<Decimal> {
        let classic = classic_parts(parts)?;
        let sku = Sku::serverless(kind);
        let price =
            dbu_price(sku, &classic[0].compute.cluster.as_ref()?.market, &self.settings, &mut Notes::default()).ok()?;
        let cost: Cost = classic.iter().map(|part| part.cost(&uptime(part))).sum::<Option<_>>()?;
        cost.total.checked_div(price.dollars)
    }

    /// The fewest runs a day at which an all-purpose cluster is cheaper than job clusters. More runs only shorten its
    /// idle time, so the number can be found by a binary search.
    fn all_purpose_runs_per_day(&self, id: PlanId) -> Option<i64> {
        let as_written = || Plan::clone(&self.usage(id).plan);
        let plans = match [Change::JobCluster, Change::AllPurpose].map(|change| self.changed_plan(id, change)) {
            [None, None] => return None,
            plans => plans.map(|plan| plan.unwrap_or_else(as_written)),
        };
        let longest = plans.iter().map(|plan| self.seconds_of(plan)).max()?;
        let is_cheaper = |runs: i64| {
            let [job_cluster, all_purpose] = plans.each_ref().map(|plan| {
                let figures = self.with_plans([(id, with_runs_a_day(plan, runs))]).figures(id);
                figures.per_month.map(|cost| round(cost.total, 4))
            });
            all_purpose.zip(job_cluster).is_some_and(|(all_purpose, job_cluster)| all_purpose < job_cluster)
        };
        let (mut dearer, mut cheaper) = (0, DAY.checked_div(longest).filter(|most| *most > 0 && is_cheaper(*most))?);
        while cheaper - dearer > 1 {
            let middle = dearer.midpoint(cheaper);
            *(if is_cheaper(middle) { &mut cheaper } else { &mut dearer }) = middle;
        }
        Some(cheaper)
    }
}

/// The parts that are clusters. `None` unless there are some, and all are priced in full.
fn classic_parts(parts: &[BillPart]) -> Option<Vec<&BillPart>> {
    let classic: Vec<&BillPart> = parts.iter().filter(|part| part.compute.kind.is_classic()).collect();
    classic.first()?.compute.cluster.as_ref()?;
    classic.iter().all(|part| part.compute.notes.unpriced.is_empty()).then_some(classic)
}
