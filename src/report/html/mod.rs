//! Estimates as HTML: the file that `cost` writes, and the parts that the what-if page is made of.
//!
//! Each part is a template that escapes its text. Charts are inline SVG placed in percentages, so they need no script
//! and their labels keep their size on any screen.

mod bars;
mod bill;
mod curve;
mod detail;
mod figure;
mod overview;
mod prose;
mod ranking;
mod sums;
mod timeline;
mod waterfall;

use askama::Template;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use detail::{Detail, Headline, Tile};
pub use figure::Figure;
pub use overview::Overview;
pub use prose::Prose;
pub use ranking::{Link, Order, Ranking};
pub use waterfall::Waterfall;

use super::document::Document;
use super::place;
use super::plan::{PlanReport, details};
use crate::analysis::Analysis;
use crate::cost::{self, CostModel, Estimate, Report, Settings};
use crate::model::rule;

use crate::text::distinct;
use sums::Sums;

pub const STYLE: &str = include_str!("style.css");
/// Charts for a thousand jobs would make a file too large to mail.
const MOST_DETAILS: usize = 40;

/// A report as one HTML file, which loads nothing else.
#[derive(Template)]
#[template(path = "file.html", config = "src/report/html/askama.toml")]
pub struct File {
    pub title: String,
    pub subtitle: String,
    /// Rendered templates.
    pub sections: Vec<String>,
}

#[derive(Template)]
#[template(path = "chapter.html", config = "src/report/html/askama.toml")]
struct Chapter {
    anchor: String,
    headline: Headline,
    detail: Detail,
}

impl File {
    const SCRIPT: &str = include_str!("tables.js");
}

/// The overview, then the most expensive resources one by one.
pub fn report(model: &CostModel<&Analysis>, report: &Report) -> String {
    let mut detailed: Vec<&Estimate> = report.estimates.iter().collect();
    Order::Cost.sort(&mut detailed);
    detailed.truncate(MOST_DETAILS);
    let anchored: FxHashSet<_> = detailed.iter().map(|estimate| estimate.id).collect();
    let link = |estimate: &Estimate| anchored.contains(&estimate.id).then(|| format!("#{}", anchor(estimate)));
    let (analysis, settings) = (model.analysis(), model.settings());
    let mut overview = Overview::new(report, settings, &link, Ranking::whole(report, &analysis.inventory, &link));
    (overview.gaps, overview.warnings) = (gaps(analysis), warnings(analysis, settings, []));
    let mut sections = vec![overview.to_string()];
    if detailed.len() < report.estimates.len() {
        sections.push(format!(
            "<p class=\"aside\">Charts follow for the {MOST_DETAILS} most expensive resources. <code>--explain NAME</code> draws them for any other.</p>"
        ));
    }
    sections.par_extend(
        detailed
            .par_iter()
            .filter_map(|estimate| model.estimate(&model.analysis().inventory[estimate.id], cost::Detail::SideBySide))
            .map(|estimate| chapter(model.analysis(), &estimate)),
    );
    sections.push(Sums::new(report, &anchored).to_string());
    file(model, sections)
}

/// Only these resources, one by one.
pub fn explain(model: &CostModel<&Analysis>, estimates: &[Estimate]) -> String {
    file(model, estimates.iter().map(|estimate| chapter(model.analysis(), estimate)).collect())
}

/// A savings plan: its totals, its waterfall, and then each step.
pub fn plan(model: &CostModel<&Analysis>, report: PlanReport) -> String {
    let card = |body: String| format!("<section class=\"card\">{body}</section>");
    let mut sections = vec![
        card(Headline::of_plan(report.plan).to_string()),
        Waterfall::new(report.plan, report.analysis).to_string(),
    ];
    sections.extend(
        Some(Prose::of(&details(report))).filter(|prose| !prose.is_empty()).map(|prose| card(prose.to_string())),
    );
    titled("Databricks savings", model, sections)
}

/// A report that has no charts.
pub fn document(model: &CostModel<&Analysis>, document: &Document) -> String {
    file(model, vec![format!("<section class=\"card\">{}</section>", Prose::of(document))])
}

fn file(model: &CostModel<&Analysis>, sections: Vec<String>) -> String {
    titled("Databricks costs", model, sections)
}

fn titled(title: &str, model: &CostModel<&Analysis>, sections: Vec<String>) -> String {
    let title = format!("{title}: {}", project_name(model.analysis()));
    let page = File { title, subtitle: small_print(model.settings()), sections }.to_string() + "\n";
    // It may be printed to a terminal.
    page.replace(|c| crate::text::is_unprintable(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

fn chapter(analysis: &Analysis, estimate: &Estimate) -> String {
    let detail = Detail::new(estimate, &analysis.sources);
    Chapter { anchor: anchor(estimate), headline: Headline::new(estimate, analysis), detail }.to_string()
}

fn anchor(estimate: &Estimate) -> String {
    format!("resource-{}", estimate.id.index())
}

/// The name of the folder that was read.
pub fn project_name(analysis: &Analysis) -> String {
    let folder = match &analysis.settings.paths[..] {
        [only] if analysis.sources.is_folder(only) => only,
        _ => &analysis.settings.root,
    };
    folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned()
}

pub fn small_print(settings: &Settings) -> String {
    format!(
        "Estimated on {} from prices and stated assumptions. US dollars, without disks, network or tax. \
         A month is a twelfth of {}.",
        settings.as_of,
        settings.as_of.year()
    )
}

/// The parts of the input that could not be read, and so are left out of every figure.
pub fn gaps(analysis: &Analysis) -> Vec<String> {
    distinct(analysis.gaps().iter().map(|gap| format!("{}: {}", place(&analysis.sources, gap.span), gap.message)))
}

/// The warnings in `others`, then the settings that match nothing and the parts of a bundle that its CLI would ignore.
pub fn warnings(analysis: &Analysis, settings: &Settings, others: impl IntoIterator<Item = String>) -> Vec<String> {
    let gaps = analysis.gaps();
    let ignored =
        analysis.inventory.findings.iter().filter(|one| one.rule == rule::INVALID_BUNDLE && !gaps.contains(one));
    let ignored = ignored.map(|one| format!("{}: {}", place(&analysis.sources, one.span), one.message));
    distinct(others.into_iter().chain(settings.unmatched(analysis)).chain(ignored))
}
