//! A project at a glance: totals, savings, the ranking, and what is unpriced.

use askama::Template;

use super::Prose;
use super::bars::{self, Stack};
use super::bill::Bill;
use super::figure::{Figure, range};
use super::ranking::{Link, Ranking};
use crate::cost::{Axis, Estimate, Pace, Report, Settings};
use crate::report::cost::{Deployment, notes, workflows_and_history};
use crate::text;
use crate::words;

const MOST_SAVINGS: usize = 6;

#[derive(Template)]
#[template(path = "overview.html", config = "src/report/html/askama.toml")]
pub struct Overview {
    totals: Vec<Card>,
    bill: Option<Bill>,
    savings: Vec<Saving>,
    other_savings: usize,
    ranking: Ranking,
    unpriced: Vec<String>,
    assumptions: Vec<String>,
    /// What could not be read.
    pub gaps: Vec<String>,
    pub warnings: Vec<String>,
    /// A rendered template, which takes the place of the largest savings.
    pub plan: Option<String>,
    /// How many resources have no whole monthly figure, so that no saving could be sought for them.
    not_priced: usize,
    more: Prose,
}

impl askama::filters::HtmlSafe for Overview {}

struct Card {
    name: String,
    per_month: Figure,
    note: String,
    /// Sentences about typical figures and disks.
    beside: Vec<String>,
    stack: Option<Stack>,
    parts: Vec<(&'static str, &'static str, Figure)>,
}

struct Saving {
    amount: Figure,
    subject: String,
    link: Option<String>,
    action: String,
}

impl Overview {
    pub fn new(report: &Report, settings: &Settings, link: Link, ranking: Ranking) -> Self {
        let estimates: Vec<&Estimate> = report.estimates.iter().collect();
        let best = notes::best_savings(&estimates);
        let savings = best.iter().take(MOST_SAVINGS).map(|(estimate, (other, saving))| Saving {
            amount: Figure::dollars(*saving),
            subject: notes::label(estimate),
            link: link(estimate),
            action: notes::action(estimate, other) + &words::premises(&other.rests_on),
        });
        Self {
            totals: cards(report),
            bill: Bill::new(report),
            savings: savings.collect(),
            other_savings: best.len().saturating_sub(MOST_SAVINGS),
            ranking,
            unpriced: notes::unpriced(&estimates),
            assumptions: notes::assumptions(&estimates),
            gaps: Vec::new(),
            warnings: Vec::new(),
            plan: None,
            not_priced: estimates.iter().filter(|own| !own.has_whole_month()).count(),
            more: Prose::of(&workflows_and_history(report, settings)),
        }
    }
}

/// A card for each project and target, the most expensive first.
fn cards(report: &Report) -> Vec<Card> {
    let card = |deployment: &Deployment| {
        let total = deployment.total;
        let (project, target) = (&total.project, total.target.as_deref());
        let spread = total.per_month.map(|cost| range(&cost)).filter(|range| !range.is_empty());
        let paused = deployment.estimates.iter().filter(|own| own.pace == Pace::Paused).count();
        let unknown = deployment.unknown();
        let notes = [
            (paused > 0).then(|| format!("{paused} paused")),
            spread.map(|range| format!("range {range}")),
            (unknown > 0).then(|| format!("{} not fully priced", text::count(unknown, "resource"))),
        ];
        Card {
            name: if report.totals.len() == 1 && words::deployment(project, target).is_empty() {
                "Total".into()
            } else {
                words::deployment_name(project, target)
            },
            per_month: Figure::of_total(total),
            note: notes.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            beside: words::beside_total(total, &deployment.estimates),
            stack: total.per_month.map(|cost| Stack::new(&cost, &Axis::tight([cost.total]))),
            parts: total.per_month.iter().flat_map(bars::parts).collect(),
        }
    };
    Deployment::all(report).iter().map(card).collect()
}
