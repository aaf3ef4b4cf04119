//! Terraform: root modules evaluated from source, and the JSON of plans and state.

mod discover;
mod eval;
mod functions;
mod gap;
mod module;
mod plan;
mod resources;
mod syntax;
mod value;

use std::path::{Path, PathBuf};

pub(super) use plan::read as read_plan;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::eval::Evaluator;
use self::module::{Library, Module, is_module_file, is_variable_file};
use super::{Context, Reading};
use crate::model::{Finding, rule};

pub(super) fn read(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let found = discover::discover(context, files);
    let mut readings: Vec<Reading> =
        found.roots.par_iter().filter_map(|folders| read_root(context, &found.library, folders)).collect();

    // A file that does not parse is one fault, however many roots use it.
    let mut reported = FxHashSet::default();
    for reading in &mut readings {
        reading.findings.retain(|finding| finding.rule != rule::SYNTAX_ERROR || reported.insert(finding.span));
    }

    let is_named =
        |path: &&PathBuf| (is_module_file(path) || is_variable_file(path)) && context.settings.is_named(path);
    let errors = files.iter().filter(is_named).filter_map(|path| syntax_error(context, path));
    readings.extend(errors.filter(|error| reported.insert(error.span)).map(Reading::of_finding));
    readings
}

/// `folders` holds the root's folder, then those of the modules that it calls.
fn read_root(context: &Context<'_>, library: &Library, folders: &[PathBuf]) -> Option<Reading> {
    let modules: Vec<&Module> = folders.iter().filter_map(|folder| library.get(folder)).collect();
    let files: Vec<_> = modules.iter().flat_map(|module| &module.files).copied().collect();
    let texts: Vec<_> = files.iter().map(|id| context.sources.file(*id)).collect();
    let findings = modules.iter().flat_map(|module| module.errors.iter().chain(&module.notes)).cloned().collect();
    let mut reading = Reading { files, findings, ..Reading::default() };

    let variables = modules.first()?.blocks.iter().filter(|block| block.kind == "variable");
    reading.variables = variables.filter_map(|block| block.labels.first().cloned()).collect();

    let size = texts.iter().map(|file| file.text.len()).sum();
    resources::collect(Evaluator::new(context, library, modules.first()?, size), &mut reading);
    if !texts.iter().any(|file| declares_databricks_resource(&file.text)) {
        let is_due = |finding: &Finding| context.settings.is_named(&context.sources.file(finding.span.file).path);
        reading.findings.retain(|finding| finding.rule != rule::SYNTAX_ERROR || is_due(finding));
    }
    let mut seen = FxHashSet::default();
    reading.files.retain(|id| seen.insert(*id));
    (!reading.resources.is_empty() || !reading.findings.is_empty()).then_some(reading)
}

/// Told from the text, since the file may be the one that does not parse.
fn declares_databricks_resource(text: &str) -> bool {
    text.match_indices("databricks_").any(|(at, _)| {
        let before = text[..at].trim_end_matches(['"', ' ', '\t']);
        let is_json_key = text[..at].ends_with('"') && before.trim_end().ends_with(['{', ',']) && text.starts_with('{');
        before.ends_with("resource") || is_json_key
    })
}

/// Why a file does not parse, if it does not.
fn syntax_error(context: &Context<'_>, path: &Path) -> Option<Finding> {
    let parse = if is_variable_file(path) { syntax::parse_variable_file } else { syntax::parse_module_file };
    context.load(path).and_then(|file| parse(&file, context.sources)).err().map(|error| *error)
}
