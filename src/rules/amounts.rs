//! Monthly amounts, in the words that findings use. Every amount comes with what it assumes.

use rust_decimal::Decimal;

use crate::cost::words::{dollars, number};
use crate::cost::{Change, Estimate, Source};
use crate::text;

/// "about $210.00 a month", or "at least …" where a part is unpriced. Nothing for a known zero.
pub(super) fn monthly(estimate: &Estimate) -> Option<String> {
    let total = estimate.figures.per_month?.total;
    (!total.is_zero())
        .then(|| format!("{} {} a month", if estimate.is_complete() { "about" } else { "at least" }, dollars(total)))
}

/// "It costs about …", with its assumptions.
pub(super) fn cost_note(estimate: &Estimate, subject: &str) -> Option<String> {
    Some(format!("{subject} costs {}{}", monthly(estimate)?, assumptions(estimate)))
}

/// What a change does to the whole bill, to follow the words for that change: "saves $12.00 a month, if …".
pub(super) fn effect(estimate: &Estimate, change: Change) -> Option<String> {
    let alternative = estimate.alternative(change).filter(|alternative| alternative.changes_something)?;
    let difference = alternative.change_per_month.filter(|difference| difference.abs() >= Decimal::new(1, 2))?;
    Some(match (difference.is_sign_negative(), alternative.rests_on.as_slice()) {
        (true, []) => format!("saves {} a month", dollars(-difference)),
        (true, conditions) => format!("saves {} a month, if {}", dollars(-difference), text::join(conditions, "and")),
        (false, _) => format!("adds {} a month to the whole bill", dollars(difference)),
    })
}

/// " (30.4 runs a month, assuming 30m a task)", and any price that is not the real or a recent one.
pub(super) fn assumptions(estimate: &Estimate) -> String {
    let mut durations: Vec<&str> =
        estimate.assumptions.iter().filter(|one| one.name == "duration").map(|one| one.value.as_str()).collect();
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
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
