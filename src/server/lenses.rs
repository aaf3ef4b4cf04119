//! The price above each resource.

use gen_lsp_types::{CodeLens, Command, Range};
use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::worker::OpenFile;
use crate::cost::{Detail, Estimate, Pace, Report, Source, round};
use crate::diff::{self, ResourceChange, Revision};
use crate::model::Resource;
use crate::report::cost::notes;
use crate::text::{self, distinct};
use crate::words::{self, dollars};

/// The command of every lens. It shows its one argument as a message.
pub const SHOW_DETAILS: &str = "bricklint.showDetails";

/// The most prices on one line. A Terraform block may stand for hundreds of resources.
const MOST_PRICES: usize = 4;
const MOST_ASSUMPTIONS: usize = 3;

pub fn of(file: &OpenFile) -> Vec<CodeLens> {
    let (analysis, model) = (&file.read.analysis, file.read.model());
    let resources: Vec<&Resource> =
        analysis.inventory.resources().iter().filter(|one| one.span.file == file.positions.file.id).collect();
    let estimates = resources.iter().filter_map(|resource| model.estimate(resource, Detail::Workings));
    let now = Report::new(estimates.collect(), Vec::new());
    let head = (!now.estimates.is_empty()).then(|| file.snapshot.at_head()).flatten();
    let before = head.as_ref().map(|head| {
        let model = head.model();
        let earlier =
            resources.iter().flat_map(|resource| head.analysis.inventory.keyed(resource, resource.kind, &resource.key));
        let estimates = earlier.filter_map(|resource| model.estimate(resource, Detail::Workings));
        (&head.analysis, Report::new(estimates.collect(), Vec::new()))
    });
    let totals = before.iter().flat_map(|(earlier, report)| {
        diff::diff(Revision { analysis: earlier, report }, Revision { analysis, report: &now })
    });
    let changes = totals.flat_map(|total| total.resources).filter_map(|change| Some((change.after?.id, change)));
    let changes: IndexMap<_, _> = changes.collect();

    let mut by_place = IndexMap::<u32, Vec<&Estimate>>::new();
    now.estimates.iter().for_each(|estimate| by_place.entry(estimate.span.start).or_default().push(estimate));
    let mut lenses = Vec::new();
    for (start, estimates) in by_place {
        let Some(position) = file.in_buffer(start as usize) else { continue };
        let lens = |title: String, details: Vec<String>| {
            let details = details.join("\n");
            let arguments = Some(vec![details.as_str().into()]);
            let command = Command { title, tooltip: Some(details), command: SHOW_DETAILS.to_owned(), arguments };
            CodeLens { range: Range { start: position, end: position }, command: Some(command), data: None }
        };
        let has_several_keys = estimates.iter().any(|other| other.key != estimates[0].key);
        let titles = estimates.iter().map(|estimate| {
            let key = if has_several_keys { format!("{}: ", estimate.key) } else { String::new() };
            key + &title(estimate, changes.get(&estimate.id))
        });
        let (shown, rest) = estimates.split_at(estimates.len().min(MOST_PRICES));
        let mut titles = titles.collect::<Vec<_>>().into_iter();
        for (estimate, title) in shown.iter().zip(&mut titles) {
            let causes =
                changes.get(&estimate.id).map(|change| format!("Since HEAD: {}.", words::causes(&change.causes)));
            let details = [vec![format!("{title}.")], Vec::from_iter(causes), basis(&[estimate])].concat();
            lenses.push(lens(title, details));
        }
        lenses.extend((!rest.is_empty()).then(|| lens(format!("{} more", rest.len()), titles.collect())));
        lenses.extend(defaults(&estimates).map(|title| lens(title, basis(&estimates))));
    }
    lenses.sort_by_key(|lens| lens.range.start);
    lenses
}

/// "$158 a month in prod, +$43.00 since HEAD".
fn title(estimate: &Estimate, change: Option<&ResourceChange>) -> String {
    let target = text::named_target(estimate.target.as_deref()).map(|name| format!(" in {name}")).unwrap_or_default();
    let month = estimate.figures.per_month.filter(|_| estimate.pace != Pace::Paused);
    let figures = [(month, "a month"), (estimate.figures.per_run, "a run"), (estimate.per_hour, "an hour")];
    let Some((cost, unit)) = figures.into_iter().find_map(|(cost, unit)| Some((cost?, unit))) else {
        if let Some(typical) = estimate.typical.as_ref().and_then(|typical| typical.per_month) {
            return format!("not priced{target}, typically {} a month", words::typical_range(&typical));
        }
        let reason = estimate.unpriced.first().map(|part| format!(": {}", part.reason));
        return format!("not priced{target}{}", reason.unwrap_or_default());
    };
    let mut parts = vec![format!("{} {unit}{target}", dollars(cost.total))];
    parts.extend((estimate.pace == Pace::Paused).then(|| "paused".to_owned()));
    parts.extend(estimate.unpriced.first().map(|part| format!("without {}", part.what)));
    parts.extend(change.and_then(|change| since_head(change, month.is_some())));
    parts.join(", ")
}

fn since_head(change: &ResourceChange, is_monthly: bool) -> Option<String> {
    let Some(before) = change.before else { return Some("new since HEAD".to_owned()) };
    let single =
        |estimate: &Estimate| estimate.figures.per_run.or(estimate.per_hour).filter(|_| estimate.is_complete());
    let rise = if is_monthly { change.per_month } else { Some(single(change.latest)?.total - single(before)?.total) };
    let rise = rise.filter(|rise| round(*rise, 2) != Decimal::ZERO)?;
    Some(format!("{} since HEAD", words::signed_dollars(rise)))
}

/// The guesses behind the figures, which are what a reader should doubt first.
fn defaults(estimates: &[&Estimate]) -> Option<String> {
    let mut guesses: Vec<_> =
        notes::behind_figures(estimates).filter(|assumption| assumption.source == Source::Default).collect();
    guesses.sort_by_key(|guess| guess.name.is_of_the_market());
    let said = distinct(guesses.iter().map(|guess| format!("{} {}", guess.name, guess.value)));
    let said = text::first_few(said.into_iter(), MOST_ASSUMPTIONS);
    (!said.is_empty()).then(|| format!("assuming {}", text::join(&said, "and")))
}

fn basis(estimates: &[&Estimate]) -> Vec<String> {
    [notes::unpriced(estimates), notes::assumptions(estimates)].concat()
}
