//! How a report's chapters add up to its totals.

use askama::Template;
use rustc_hash::FxHashSet;

use super::Figure;
use crate::cost::{Estimate, Report, Total};
use crate::model::ResourceId;
use crate::words;

#[derive(Template)]
#[template(path = "sums.html", config = "src/report/html/askama.toml")]
pub(super) struct Sums {
    /// Each project and target, with the sum of its chapters, that of its other resources, and its total.
    rows: Vec<(String, [Figure; 3])>,
    has_others: bool,
}

impl Sums {
    pub fn new(report: &Report, chapters: &FxHashSet<ResourceId>) -> Self {
        let row = |total: &Total| {
            let part = |has_chapter: bool| {
                let is_counted = |estimate: &Estimate| chapters.contains(&estimate.id) == has_chapter;
                let counted: Vec<&Estimate> =
                    report.estimates.iter().filter(|own| total.holds(own) && is_counted(own)).collect();
                match report.part_of(total, is_counted) {
                    Some(cost) => Figure::total(cost, counted.iter().all(|own| own.has_whole_month())),
                    None => Figure::none(if counted.is_empty() { "none" } else { "unknown" }),
                }
            };
            (
                words::deployment(&total.project, total.target.as_deref()),
                [part(true), part(false), Figure::of_total(total)],
            )
        };
        Self { rows: report.totals.iter().map(row).collect(), has_others: chapters.len() < report.estimates.len() }
    }
}
