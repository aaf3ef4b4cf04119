//! A savings plan for people and for programs.

mod csv;
mod document;
mod json;
mod outcome;

pub use csv::csv;
pub use document::{details, document, saves, summary};
pub use json::json;
pub use outcome::{applied, previewed};

use crate::analysis::Analysis;
use crate::fix::Outcome;
use crate::optimize::{Comparison, Plan, Step};
use crate::report::cost::Length;

/// A plan, with whether each of its steps can be applied to the files.
#[derive(Clone, Copy)]
pub struct PlanReport<'a> {
    pub analysis: &'a Analysis,
    pub plan: &'a Plan,
    /// One for each step.
    pub outcomes: &'a [Outcome],
    pub serverless: &'a [Comparison],
    pub length: Length,
}

impl<'a> PlanReport<'a> {
    fn steps(&self) -> impl ExactSizeIterator<Item = (&'a Step, &'a Outcome)> + use<'a> {
        self.plan.steps.iter().zip(self.outcomes)
    }
}

/// A step's assumptions, followed by where its run time comes from.
fn rests_on(step: &Step) -> Vec<String> {
    step.rests_on.iter().map(ToString::to_string).chain(step.run_time.map(|source| source.to_string())).collect()
}

/// "3 × i3.xlarge and single node m5.large".
fn clusters(comparison: &Comparison) -> String {
    let described = crate::text::distinct(comparison.figures.clusters.iter().map(|cluster| cluster.describe()));
    crate::report::cost::notes::some_of(&described)
}
