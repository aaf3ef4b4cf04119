//! An estimate beside what was billed. The billing table holds DBUs and no VMs, so DBUs are compared.

use rust_decimal::Decimal;

use crate::cost::compute::ComputeKind;
use crate::cost::inputs::per_month;
use crate::cost::model::{BillPart, Scenario};
use crate::cost::money::Cost;
use crate::model::Resource;

#[derive(Debug, Clone, Copy)]
pub struct Billed {
    /// How many days the export covers.
    pub days: i64,
    pub per_run: Option<BilledDbus>,
    pub per_month: BilledDbus,
}

/// The DBUs that were billed, and those that were estimated.
#[derive(Debug, Clone, Copy)]
pub struct BilledDbus {
    pub billed: Decimal,
    pub estimated: Option<Decimal>,
}

impl BilledDbus {
    /// By what percentage the estimate exceeds the bill.
    pub fn error_percent(&self) -> Option<Decimal> {
        Some(self.estimated?.saturating_sub(self.billed).checked_div(self.billed)?.saturating_mul(Decimal::ONE_HUNDRED))
    }
}

impl Scenario<'_> {
    /// A job's billed DBUs beside its estimate. Work on an all-purpose cluster or a warehouse is left out, since
    /// Databricks bills it to that compute.
    pub fn billed_to_runs(&self, resource: &Resource, parts: &[BillPart]) -> Option<Billed> {
        self.settings.measured.billing(resource)?;
        let own = || {
            parts.iter().filter(|part| !matches!(part.compute.kind, ComputeKind::AllPurpose | ComputeKind::Warehouse))
        };
        let per_run = own().map(|part| part.cost(&part.per_run)).sum();
        self.billed(resource, per_run, own().map(|part| part.monthly_cost).sum())
    }

    pub fn billed(&self, resource: &Resource, per_run: Option<Cost>, month: Option<Cost>) -> Option<Billed> {
        let billing = self.settings.measured.billing(resource)?;
        let compare = |billed, estimate: Option<Cost>| BilledDbus { billed, estimated: estimate.map(|cost| cost.dbus) };
        Some(Billed {
            days: billing.days,
            per_run: billing
                .runs
                .and_then(|runs| billing.dbus().checked_div(runs))
                .map(|billed| compare(billed, per_run)),
            per_month: compare(per_month(billing.dbus() / Decimal::from(billing.days), self.settings.year()), month),
        })
    }
}
