//! A bundle's `python` section, which is read and never run.

use super::Bundle;
use crate::model::{Finding, rule};
use crate::read::{Context, Reading};

pub(super) fn add_resources(_context: &Context<'_>, bundle: &mut Bundle, reading: &mut Reading) {
    let Some(section) = bundle.config.get("python").or_else(|| bundle.config.at("experimental.python")).cloned() else {
        return;
    };
    if let Some(loader) = section.items_of("resources").first() {
        bundle.has_unseen_resources = true;
        let message = "Python code adds resources to this bundle and is not run, so some may be missing";
        reading.findings.push(Finding::note(rule::NOT_ANALYSED, loader.span(), message));
    }
    if let Some(mutator) = section.items_of("mutators").first() {
        bundle.has_mutators = true;
        let message = "Python mutators may change any resource of this bundle, and are not run";
        reading.findings.push(Finding::note(rule::NOT_ANALYSED, mutator.span(), message));
    }
}
