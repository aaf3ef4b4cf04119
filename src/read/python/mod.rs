//! Specs in Python code: Airflow DAGs, Dagster assets, scripts on a Databricks or an HTTP client, Pulumi programs and a
//! bundle's loaders.
//!
//! `survey` picks the files, `eval` follows each without running it, and `library` knows what its calls declare.

mod collect;
mod eval;
mod library;
mod modules;
mod packages;
mod survey;
mod syntax;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use collect::Program;
use eval::Machine;
use library::Libraries;
pub(super) use library::bundles::{Loader, load};
use modules::Modules;
use survey::{Entry, TextScan};

use super::pulumi::{self, Project, Stack};
use super::{Context, Reading};
use crate::model::{Finding, rule};
use crate::syntax::has_conflict_markers;

pub(super) fn read(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let asked: Vec<PathBuf> = files.iter().filter_map(|path| python_file(context, path)).collect();
    if asked.is_empty() {
        return Vec::new();
    }
    let modules = Modules::new(context);
    let entries = survey::entries(context, &asked);
    let programs: Vec<Program> = entries.par_iter().filter_map(|entry| run(context, &modules, entry)).collect();
    let mut readings = collect::readings(context, programs);

    let named = asked.iter().filter(|path| context.settings.is_named(path));
    let in_conflict = modules.in_conflict();
    let mut parsed: Vec<&PathBuf> = named.chain(entries.iter().map(|entry| &entry.path)).chain(&in_conflict).collect();
    parsed.sort();
    parsed.dedup();
    let faults =
        parsed.into_iter().filter_map(|path| modules.parse(path).err()).map(|fault| unreadable(context, fault));
    readings.extend(faults.map(Reading::of_finding));
    readings
}

/// The Python file that a path stands for. A Pulumi project's settings stand for its program.
fn python_file(context: &Context<'_>, path: &Path) -> Option<PathBuf> {
    if survey::is_python(path) {
        return Some(path.to_owned());
    }
    let program = pulumi::is_settings_file(path).then(|| path.with_file_name("__main__.py"));
    program.filter(|program| context.sources.is_file(program))
}

fn run<'a>(context: &Context<'_>, modules: &'a Modules<'a>, entry: &Entry) -> Option<Program> {
    let parsed = modules.parse(&entry.path).ok()?;
    let project = entry.uses_pulumi.then(|| Project::around(context, parsed.file.folder())).flatten();
    let folder = context.sources.display(project.as_ref().map_or(parsed.file.folder(), Project::folder));
    let run_for = |stack: &Stack| Machine::new(modules, Libraries::new(folder.clone(), stack)).run(parsed);
    let mut reading = Reading { files: vec![parsed.file.id], ..Reading::default() };
    let outcomes = match &project {
        Some(project) => {
            project.add_to(&mut reading);
            project.wanted_stacks(context).flat_map(run_for).collect()
        }
        None => run_for(&Stack::default()),
    };
    Some(Program { reading, outcomes })
}

/// What to say of a file that does not parse.
fn unreadable(context: &Context<'_>, fault: &Finding) -> Finding {
    let file = context.sources.file(fault.span.file);
    if context.settings.is_named(&file.path) || has_conflict_markers(&file.text) {
        return fault.clone();
    }
    let scan = TextScan::of(&file.path, &file.text);
    let line = &file.text[file.line_range(file.line_index(fault.span.start as usize))];
    // A notebook runs cell by cell, and scripts that call the API by hand are often Python 2. Neither need be broken.
    let message = if modules::is_notebook(&file) {
        "a cell of this notebook does not parse as plain Python, so the notebook was not checked"
    } else if scan.calls_rest_api && !scan.sends_specs() {
        "this file does not parse as Python 3, so its calls to the REST API were not checked"
    } else if !scan.sends_specs() || !scan.holds_spec_call {
        "this file does not parse, so what it may declare through the modules it imports was not checked"
    } else if line.contains("{{") || line.contains("{%") {
        "this looks like a template for Python code, so it was not checked"
    } else {
        return fault.clone();
    };
    Finding::note(rule::NOT_ANALYSED, fault.span, message)
}
