//! The billed usage: how much of it the report accounts for, and what the rest is.

use askama::Template;

use super::bars::Stack;
use super::{Figure, Prose};
use crate::cost::{Axis, Cost, Report};
use crate::report::cost::{Length, reconciliation};
use crate::report::document::Document;

#[derive(Template)]
#[template(path = "bill.html", config = "src/report/html/askama.toml")]
pub struct Bill {
    heading: String,
    summary: String,
    stack: Stack,
    key: Vec<(&'static str, &'static str, Figure)>,
    lines: Prose,
}

impl askama::filters::HtmlSafe for Bill {}

impl Bill {
    /// `None` without billed usage.
    pub fn new(report: &Report) -> Option<Self> {
        let bill = report.reconciliation.as_ref()?;
        let parts = [
            ("dbus", "Attributed", bill.attributed_per_month()),
            ("idle", "Unattributed", bill.unattributed_per_month()),
        ];
        let figure = |total| Figure::total(Cost { total, ..Cost::default() }, bill.is_complete());
        let mut lines = Document::default();
        reconciliation::lines(&mut lines, bill, Length::All);
        Some(Self {
            heading: reconciliation::heading(bill),
            summary: reconciliation::summary(bill),
            stack: Stack::of_parts(parts, &Axis::tight([bill.billed_per_month()])),
            key: parts.map(|(class, name, amount)| (class, name, figure(amount))).into(),
            lines: Prose::of(&lines),
        })
    }
}
