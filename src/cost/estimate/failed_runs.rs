//! What a job's failed and retried runs cost.

use rust_decimal::Decimal;

use super::reconciliation::amount;
use crate::cost::inputs::{Inputs, per_month};
use crate::cost::model::Figures;
use crate::model::Resource;

/// A job's failed and retried runs, counted over the whole history.
#[derive(Debug, Clone, Copy)]
pub struct FailedRuns {
    pub runs: Decimal,
    /// The runs that failed, timed out or were cancelled.
    pub failed: u64,
    /// The runs that succeeded after a retry or a repair.
    pub retried: u64,
    /// The monthly cost of the failed runs, and of the failed attempts in the others.
    pub per_month: Option<(Decimal, FailureBasis)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureBasis {
    /// The DBUs that those very runs were billed.
    Billed,
    /// Their time, at the estimate's price for a run that succeeds.
    Estimated,
}

impl FailedRuns {
    /// `None` where the history has no failure of this job.
    pub(super) fn of(inputs: Inputs, job: &Resource, figures: &Figures) -> Option<Self> {
        let record = inputs.settings.measured.of(job).filter(|record| !record.failures.is_empty())?;
        let failures = &record.failures;
        let billed = || {
            let (billing, usual) = (record.billing.as_ref()?, inputs.market(job));
            let all = billing.charges.iter().map(|charge| amount(charge, &usual, inputs)).sum::<Option<Decimal>>()?;
            let per_day = all * failures.share_of_bill()? / Decimal::from(billing.days);
            Some((per_month(per_day, inputs.settings.year()), FailureBasis::Billed))
        };
        let estimated = || {
            let month = figures.per_month.filter(|month| !month.total.is_zero())?;
            Some((month.total.saturating_mul(failures.loss_per_run(record.runs)?), FailureBasis::Estimated))
        };
        let (failed, retried) = (failures.failed_runs, failures.retried_runs);
        Some(Self { runs: record.runs, failed, retried, per_month: billed().or_else(estimated) })
    }
}

impl FailureBasis {
    pub fn name(self) -> &'static str {
        match self {
            Self::Billed => "billed",
            Self::Estimated => "estimated",
        }
    }
}
