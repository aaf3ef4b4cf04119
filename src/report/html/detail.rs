//! One resource: its figures, and the three charts.

use askama::Template;
use indexmap::IndexSet;
use rust_decimal::Decimal;

use super::Prose;
use super::bars::{self, Stack};
use super::curve::Curve;
use super::figure::{Figure, range};
use super::timeline::Gantt;
use crate::analysis::Analysis;
use crate::config::quantity::Seconds;
use crate::config::usage::PoolStock;
use crate::cost::{Assumed, Axis, Change, Choice, Comparison, Cost, Estimate, Pace, Priced, round};
use crate::report::cost::{explain, notes};
use crate::report::place;
use crate::source::Sources;
use crate::text;
use crate::words;

/// The heading of a resource or a plan, with its main figures.
#[derive(Template)]
#[template(path = "headline.html", config = "src/report/html/askama.toml")]
pub struct Headline {
    pub name: String,
    pub about: String,
    pub tiles: Vec<Tile>,
}

pub struct Tile {
    /// What `--format json` calls the figure.
    pub key: &'static str,
    pub label: &'static str,
    pub figure: Figure,
    pub note: String,
    pub tone: &'static str,
}

#[derive(Template)]
#[template(path = "detail.html", config = "src/report/html/askama.toml")]
pub struct Detail {
    unpriced: Vec<String>,
    /// "a month" or "a run".
    basis: &'static str,
    bars: Vec<Bar>,
    /// Where serverless has no bar: the use below which it is cheaper.
    serverless: Option<String>,
    /// Sentences under the bars.
    small_print: Vec<String>,
    curve: Option<Curve>,
    gantt: Option<Gantt>,
    /// Placed between the bars and the other charts. A rendered template.
    pub inset: String,
    arithmetic: Prose,
}

struct Bar {
    key: &'static str,
    name: &'static str,
    is_current: bool,
    note: String,
    stack: Stack,
    parts: Vec<(&'static str, &'static str, Figure)>,
    total: Figure,
    /// The change in the whole bill, and whether that is a saving.
    change: Option<(Figure, bool)>,
}

impl askama::filters::HtmlSafe for Headline {}
impl askama::filters::HtmlSafe for Detail {}

impl Headline {
    pub fn new(estimate: &Estimate, analysis: &Analysis) -> Self {
        let name = analysis.inventory[estimate.id].name().filter(|name| *name != estimate.key);
        let about = [
            name.map_or_else(|| estimate.kind.noun().to_owned(), |name| format!("{} “{name}”", estimate.kind.noun())),
            words::deployment(&estimate.project, estimate.target.as_deref()),
            place(&analysis.sources, estimate.span),
        ];
        let about: Vec<String> = about.into_iter().filter(|part| !part.is_empty()).collect();
        Self { name: estimate.key.clone(), about: about.join(" · "), tiles: tiles(estimate) }
    }
}

fn tiles(estimate: &Estimate) -> Vec<Tile> {
    let figures = &estimate.figures;
    let tile = |key, label, figure, note| Tile { key, label, figure, note, tone: "" };
    let figure = |cost: Option<Cost>, is_complete| {
        cost.map_or_else(|| Figure::none("unknown"), |cost| Figure::total(cost, is_complete))
    };
    let total = |cost| figure(cost, estimate.is_complete());
    let month = |cost| figure(cost, estimate.has_whole_month());
    let spread = figures.per_month.map(|cost| range(&cost)).filter(|range| !range.is_empty());
    let month_note = match (estimate.pace, &estimate.no_month) {
        (Pace::Paused, _) => "it is paused".into(),
        (_, Some(why)) => why.reason.to_string(),
        _ => spread.map(|range| format!("range {range}")).unwrap_or_default(),
    };
    let mut tiles = vec![tile("per_month", "Per month", month(figures.per_month), month_note)];
    if let Some(own) = estimate.in_total.filter(|own| figures.per_month.is_none_or(|whole| whole.total != own.total)) {
        tiles.push(tile(
            "in_total",
            "In the total",
            month(Some(own)),
            "the rest is counted under other resources".into(),
        ));
    }
    if let Some(minutes) = figures.run_minutes {
        let seconds = estimate.timeline.as_ref().map(|timeline| Seconds(timeline.seconds).to_string());
        let length = seconds.unwrap_or_else(|| format!("{} minutes", words::number(minutes)));
        let runs = figures.runs_per_month.map(|runs| format!(", {} a month", words::number(runs)));
        tiles.push(tile("per_run", "Per run", total(figures.per_run), length + &runs.unwrap_or_default()));
    } else if estimate.per_hour.is_some() {
        let hours = estimate.hours_per_month.map(|hours| format!("up {} hours a month", words::number(hours)));
        tiles.push(tile("per_hour", "Per hour", total(estimate.per_hour), hours.unwrap_or_default()));
    }
    tiles
}

impl Detail {
    pub fn new(estimate: &Estimate, sources: &Sources) -> Self {
        let Estimate { figures, comparison, .. } = estimate;
        let is_monthly = figures.per_run.is_none() || figures.per_month.is_some_and(|cost| !cost.total.is_zero());
        let has_serverless = comparison.options.iter().any(|option| matches!(option.choice, Choice::Serverless { .. }));
        Self {
            unpriced: [notes::unpriced(&[estimate]), Vec::from_iter(words::typical_of(estimate))].concat(),
            basis: if is_monthly { "a month" } else { "a run" },
            bars: bars(estimate, comparison, is_monthly),
            serverless: serverless_break_even(estimate, comparison).filter(|_| !has_serverless),
            small_print: small_print(estimate),
            curve: Curve::new(estimate, comparison),
            gantt: estimate.timeline.as_ref().and_then(Gantt::new),
            inset: String::new(),
            arithmetic: Prose::of(&explain(std::slice::from_ref(estimate), sources)),
        }
    }
}

fn bars(estimate: &Estimate, comparison: &Comparison, is_monthly: bool) -> Vec<Bar> {
    let figures = &estimate.figures;
    let alone = [Priced {
        choice: Choice::Current,
        is_current: true,
        per_run: figures.per_run,
        per_month: figures.per_month,
        change_per_month: None,
        curve: Vec::new(),
    }];
    let options = if comparison.options.is_empty() { &alone[..] } else { &comparison.options };
    let cost = |option: &Priced| if is_monthly { option.per_month } else { option.per_run };
    let axis = Axis::tight(options.iter().filter_map(cost).map(|cost| cost.total));
    let bar = |option: &Priced| {
        let cost = cost(option)?;
        let change = option.change_per_month.filter(|_| is_monthly && !option.is_current);
        Some(Bar {
            key: option.choice.name(),
            name: words::choice(option.choice),
            is_current: option.is_current && option.choice != Choice::Current,
            note: premise(estimate, comparison, option),
            stack: Stack::new(&cost, &axis),
            parts: bars::parts(&cost),
            total: Figure::total(cost, estimate.is_complete() || (is_monthly && estimate.never_runs())),
            change: change.map(|change| (Figure::change(change), round(change, 2) < Decimal::ZERO)),
        })
    };
    options.iter().filter_map(bar).collect()
}

fn small_print(estimate: &Estimate) -> Vec<String> {
    let moves = [Change::JobCluster, Change::AllPurpose].into_iter().filter_map(|change| estimate.alternative(change));
    let premises: IndexSet<String> = moves.flat_map(|other| &other.rests_on).map(ToString::to_string).collect();
    let sentences = [
        (estimate.comparison.options.len() > 1).then(|| {
            "This assumes that tasks take as long on each. The alternatives are not checked against any policy.".into()
        }),
        (!premises.is_empty()).then(|| format!("A saving holds if {}.", text::join(&Vec::from_iter(premises), "and"))),
        (estimate.break_even.photon_speedup).map(|times| {
            format!("Photon pays for itself if it makes the work over {} times as fast.", round(times, 2))
        }),
    ];
    sentences.into_iter().flatten().collect()
}

/// The note under a bar's name, which says what its figure assumes.
fn premise(estimate: &Estimate, comparison: &Comparison, option: &Priced) -> String {
    let idle = estimate.assumptions.iter().find(|assumption| assumption.name == Assumed::Idle);
    match option.choice {
        Choice::AllPurpose if option.is_current => {
            let shared = estimate.shares.iter().filter(|(_, share)| *share < Decimal::ONE);
            let share = |(host, share): &(String, Decimal)| format!("{} of {host}", words::percent(*share));
            shared.map(share).collect::<Vec<_>>().join(", ")
        }
        Choice::Current => String::new(),
        Choice::JobCluster => "starts for each run".into(),
        Choice::AllPurpose if comparison.never_stops => "never stops".into(),
        Choice::Pool { .. } if comparison.never_stops => "a pool for this job alone, which never releases a VM".into(),
        Choice::AllPurpose => idle.map(|idle| format!("stops after {} idle", idle.value)).unwrap_or_default(),
        Choice::Pool { stock: PoolStock::Warm, .. } => "a pool for this job alone, with VMs always ready".into(),
        Choice::Pool { timeout, .. } => format!("a pool for this job alone, which keeps VMs for {timeout} after a run"),
        Choice::Serverless { dbus_per_hour } => {
            let even =
                comparison.serverless_dbus_per_hour.map(|rate| format!("; breaks even at {}", words::number(rate)));
            format!("if each task uses {dbus_per_hour} DBUs an hour and is no slower{}", even.unwrap_or_default())
        }
    }
}

fn serverless_break_even(estimate: &Estimate, comparison: &Comparison) -> Option<String> {
    let dbus = words::number(estimate.break_even.serverless_dbus_per_run?);
    let hourly =
        comparison.serverless_dbus_per_hour.map(|rate| format!(", or {} an hour for each task", words::number(rate)));
    Some(format!("Cheaper than now if a run uses under {dbus} DBUs{}.", hourly.unwrap_or_default()))
}
