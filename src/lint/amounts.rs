//! Monthly amounts, in the words that findings use. Every amount comes with what it assumes.

use rust_decimal::Decimal;

use crate::analysis::Analysis;
use crate::cost::{Assumed, Change, CostModel, Detail, Estimate, Source};
use crate::model::Resource;
use crate::words::{dollars, number, premises, unpriced_aside};

/// A resource that a finding is about, with its estimate.
pub struct Priced<'a> {
    pub model: &'a CostModel<&'a Analysis>,
    pub resource: &'a Resource,
    pub estimate: Option<Estimate>,
}

impl<'a> Priced<'a> {
    pub fn new(model: &'a CostModel<&'a Analysis>, resource: &'a Resource) -> Self {
        const ADVISED: [Change; 3] = [Change::JobCluster, Change::SharedJobCluster, Change::AutoTermination];
        Self { model, resource, estimate: model.estimate(resource, Detail::Alternatives(&ADVISED)) }
    }

    /// "about $210.00 a month", with a word on any unpriced part. Nothing for a known zero.
    pub fn monthly(&self) -> Option<String> {
        let estimate = self.estimate.as_ref()?;
        let total = estimate.figures.per_month.map(|month| month.total).filter(|total| !total.is_zero())?;
        Some(format!("about {} a month{}", dollars(total), unpriced_aside(estimate.is_complete())))
    }

    /// "It costs about …", with its assumptions.
    pub fn cost(&self, subject: &str) -> Option<String> {
        Some(format!("{subject} costs {}{}", self.monthly()?, self.assumptions()))
    }

    /// What a change does to the whole bill, to follow the words for that change: "saves $12.00 a month, if …".
    pub fn effect(&self, change: Change) -> Option<String> {
        let alternative = self.estimate.as_ref()?.alternative(change).filter(|one| one.changes_something)?;
        let difference = alternative.change_per_month.filter(|difference| difference.abs() >= Decimal::new(1, 2))?;
        Some(if difference.is_sign_negative() {
            format!("saves {} a month{}", dollars(-difference), premises(&alternative.rests_on))
        } else {
            format!("adds {} a month to the whole bill", dollars(difference))
        })
    }

    pub fn assumptions(&self) -> String {
        self.estimate.as_ref().map(assumptions).unwrap_or_default()
    }
}

/// " (30.4 runs a month, assuming 30m a task)", and any price that is not the real or a recent one.
pub fn assumptions(estimate: &Estimate) -> String {
    basis(estimate).map(|basis| format!(" ({basis})")).unwrap_or_default()
}

/// What an estimate rests on: "30.4 runs a month, assuming 30m a task".
pub fn basis(estimate: &Estimate) -> Option<String> {
    let mut durations: Vec<&str> =
        estimate.assumptions.iter().filter(|one| one.name == Assumed::Duration).map(|one| one.value.as_str()).collect();
    durations.sort_unstable();
    durations.dedup();
    let runs = estimate
        .figures
        .runs_per_month
        .filter(|runs| !runs.is_zero())
        .map(|runs| format!("{} runs a month", number(runs)));
    let duration = match durations.as_slice() {
        [] => None,
        [only] => Some(format!("assuming {only} a task")),
        _ => Some("at the task durations that `cost` lists".to_owned()),
    };
    let has = |source: Source, words: &str| {
        estimate.assumptions.iter().any(|one| one.source == source).then(|| words.to_owned())
    };
    let parts: Vec<String> =
        [runs, duration, has(Source::StandIn, "at a stand-in price"), has(Source::OldPrice, "at an old price")]
            .into_iter()
            .flatten()
            .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}
