//! What a change does to the monthly bill: the estimates of two revisions, paired.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::cause::Causes;
use super::measure::{Measure, only_its_share_moved};
use crate::analysis::Analysis;
use crate::config::quantity::Increase;
use crate::cost::{Cost, Estimate, Reason, Report, Total, Unpriced, round};
use crate::model::rule;

/// A project and target as both revisions have it, with the resources in it that changed.
#[derive(Debug, Clone)]
pub struct TotalChange<'a> {
    pub project: &'a str,
    pub target: Option<&'a str>,
    pub before: Option<&'a Total>,
    pub after: Option<&'a Total>,
    /// The largest rise first.
    pub resources: Vec<ResourceChange<'a>>,
}

#[derive(Debug, Clone)]
pub struct ResourceChange<'a> {
    pub before: Option<&'a Estimate>,
    pub after: Option<&'a Estimate>,
    /// `after`, or `before` for one that is gone.
    pub latest: &'a Estimate,
    /// `None` where the two figures do not cover the same things.
    pub per_month: Option<Decimal>,
    /// Its part of the total's change. For a shared cluster, that leaves out its jobs' shares.
    pub in_total: Option<Decimal>,
    /// `None` for what is new or gone, and where the two revisions have no unit in common.
    pub measure: Option<Measure>,
    /// Nothing of the job's own changed: only its share of a cluster or a warehouse did.
    pub only_its_share_moved: bool,
    pub causes: Vec<String>,
    /// Why `per_month` is missing, or leaves something out.
    pub doubt: Option<Unpriced>,
}

/// One revision, priced.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub analysis: &'a Analysis,
    pub report: &'a Report,
}

/// Every project and target of either revision, changed or not.
pub fn diff<'a>(base: Revision<'a>, head: Revision<'a>) -> Vec<TotalChange<'a>> {
    let mut totals = IndexMap::<_, TotalChange>::new();
    let sides = head
        .report
        .totals
        .iter()
        .map(|total| (total, true))
        .chain(base.report.totals.iter().map(|total| (total, false)));
    for (total, is_head) in sides {
        let (project, target) = (total.project.as_str(), total.target.as_deref());
        let empty = TotalChange { project, target, before: None, after: None, resources: Vec::new() };
        let change = totals.entry((project, target)).or_insert(empty);
        *(if is_head { &mut change.after } else { &mut change.before }) = Some(total);
    }
    let causes = Causes::new(base, head);
    for change in
        pairs(base, head).into_iter().filter_map(|(before, after)| compare(base, head, &causes, before, after))
    {
        let key = (change.latest.project.as_str(), change.latest.target.as_deref());
        totals.entry(key).and_modify(|total| total.resources.push(change));
    }
    for total in totals.values_mut() {
        total.resources.sort_by_key(|change| Reverse(change.per_month.unwrap_or_default()));
    }
    totals.into_values().collect()
}

/// Pairs the estimates of two revisions by kind, key, project and target, and then by file.
fn pairs<'a>(base: Revision<'a>, head: Revision<'a>) -> Vec<(Option<&'a Estimate>, Option<&'a Estimate>)> {
    let identity = |estimate: &'a Estimate| (estimate.kind, &estimate.key, &estimate.project, &estimate.target);
    let mut unpaired = IndexMap::<_, Vec<&Estimate>>::new();
    for estimate in &base.report.estimates {
        unpaired.entry(identity(estimate)).or_default().push(estimate);
    }
    let mut pairs: Vec<(Option<&Estimate>, &Estimate)> =
        head.report.estimates.iter().map(|after| (None, after)).collect();
    for in_any_file in [false, true] {
        for (before, after) in pairs.iter_mut().filter(|(before, _)| before.is_none()) {
            let Some(candidates) = unpaired.get_mut(&identity(after)) else { continue };
            let file = head.file_of(after);
            let found = candidates.iter().position(|candidate| in_any_file || base.file_of(candidate) == file);
            *before = found.map(|position| candidates.remove(position));
        }
    }
    let gone = unpaired.into_values().flatten().map(|before| (Some(before), None));
    pairs.into_iter().map(|(before, after)| (before, Some(after))).chain(gone).collect()
}

/// The change in one resource. `None` if nothing that affects its cost has changed.
fn compare<'a>(
    base: Revision<'a>,
    head: Revision<'a>,
    causes: &Causes,
    before: Option<&'a Estimate>,
    after: Option<&'a Estimate>,
) -> Option<ResourceChange<'a>> {
    let latest = after.or(before)?;
    let unread = match (before, after) {
        (None, _) if base.could_not_read(latest, &head.file_of(latest)) => Some(Reason::UnreadableBefore),
        (_, None) if head.could_not_read(latest, &base.file_of(latest)) => Some(Reason::UnreadableNow),
        _ => None,
    };
    let causes = match (before, after, &unread) {
        (Some(before), Some(after), _) => causes_of_change(causes, before, after)?,
        (_, _, Some(why)) => vec![why.to_string()],
        (None, ..) => vec!["added".to_owned()],
        (Some(_), ..) => vec!["removed".to_owned()],
    };
    // A part that gains a price is not a part that became more expensive.
    let gained_a_price = before.zip(after).is_some_and(|(before, after)| {
        before.doubt_about_month().is_some()
            && before.unpriced.iter().any(|old| after.unpriced.iter().all(|new| new.what != old.what))
    });
    let change = |figure: fn(&Estimate) -> Option<Cost>| {
        let total = |estimate: Option<&Estimate>| {
            estimate.map_or(Some(Decimal::ZERO), |estimate| Some(figure(estimate)?.total))
        };
        Some(total(after)?.saturating_sub(total(before)?)).filter(|_| unread.is_none() && !gained_a_price)
    };
    let doubt = [after, before].into_iter().flatten().find_map(Estimate::doubt_about_month).cloned();
    let measure = before.zip(after).and_then(|(before, after)| {
        let of_price = Measure::of_price(before, after).filter(|_| !gained_a_price);
        of_price.or_else(|| Measure::of_runs((base, before), (head, after)))
    });
    Some(ResourceChange {
        measure,
        only_its_share_moved: before.zip(after).is_some_and(|(before, after)| only_its_share_moved(before, after)),
        before,
        after,
        latest,
        per_month: change(|estimate| estimate.figures.per_month),
        in_total: change(|estimate| estimate.in_total),
        causes,
        doubt: unread.map(Unpriced::because).or(doubt),
    })
}

fn causes_of_change(causes: &Causes, before: &Estimate, after: &Estimate) -> Option<Vec<String>> {
    let figures = |estimate: &Estimate| {
        let basis = estimate.figures.per_month.or(estimate.figures.per_run).or(estimate.per_hour);
        [basis, estimate.in_total].map(|cost| cost.map(|cost| round(cost.total, 4)))
    };
    let [old, new] = [before, after].map(Estimate::doubt_about_month);
    let has_moved = figures(before) != figures(after) || old.is_some() != new.is_some();
    // With a part unpriced, equal figures do not show that nothing changed.
    if !has_moved && new.is_none() {
        return None;
    }
    let has_moved = has_moved || before.figures.runs_per_month != after.figures.runs_per_month;
    Some(causes.of(before, after, has_moved)).filter(|causes| !causes.is_empty())
}

impl Revision<'_> {
    fn file_of(&self, estimate: &Estimate) -> String {
        self.analysis.sources.file(estimate.span.file).name.clone()
    }

    /// Whether a resource that only the other revision has, in `file`, may be here in something that does not parse.
    fn could_not_read(&self, estimate: &Estimate, file: &str) -> bool {
        let mut faults = self.analysis.inventory.findings.iter().filter(|finding| finding.rule == rule::SYNTAX_ERROR);
        faults.any(|fault| {
            self.analysis.sources.file(fault.span.file).name == file
                || (fault.project.as_ref() == Some(&estimate.project)
                    && self.report.totals.iter().all(|total| total.project != estimate.project))
        })
    }
}

impl TotalChange<'_> {
    /// The sum of the changes that are known. `None` if something changed and none is.
    pub fn per_month(&self) -> Option<Decimal> {
        let known = self.resources.iter().filter_map(|change| change.in_total).reduce(Decimal::saturating_add);
        known.or(self.resources.is_empty().then_some(Decimal::ZERO))
    }

    pub fn is_complete(&self) -> bool {
        self.resources.iter().all(|change| change.doubt.is_none())
    }

    /// The change as a percentage of the priced part of the old total. `None` if that was zero.
    pub fn percent(&self) -> Option<Decimal> {
        self.per_month()?.saturating_mul(Decimal::ONE_HUNDRED).checked_div(self.old_total())
    }

    /// Whether the total rises by more than is allowed. Amounts are compared in cents, as they are shown.
    pub fn exceeds(&self, increase: Increase) -> bool {
        let allowed = match increase {
            Increase::Amount(amount) => amount.0,
            Increase::Percent(percent) => self.old_total().saturating_mul(percent) / Decimal::ONE_HUNDRED,
        };
        self.per_month().is_some_and(|change| round(change, 2) > round(allowed, 2))
    }

    fn old_total(&self) -> Decimal {
        self.before.and_then(|total| total.per_month).map_or(Decimal::ZERO, |cost| cost.total)
    }
}
