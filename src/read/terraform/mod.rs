//! Terraform: root modules evaluated from source, and the JSON of plans and state.

mod discover;
mod eval;
mod functions;
mod gap;
mod module;
mod plan;
mod resources;
mod syntax;
mod targets;
mod value;

use std::path::{Path, PathBuf};

pub(super) use plan::read as read_plan;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::eval::Evaluator;
pub(super) use self::module::is_module_file;
use self::module::{Library, Module, is_variable_file};
use self::targets::{Candidates, Target};
use super::data_factory::{self, LinkedService};
use super::{Context, Reading};
use crate::model::{Finding, rule};

pub(super) fn read(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let mut readings = read_modules(context, files);
    data_factory::link(context, &mut readings);
    readings
}

/// The linked services that the modules of the repository declare, each under the first set of variables that makes it.
pub(super) fn linked_services(context: &Context<'_>) -> Vec<LinkedService> {
    let declares_one = |path: &&PathBuf| {
        let search = |text: &str| text.contains(data_factory::TERRAFORM_TYPE);
        is_module_file(path) && matches!(context.sources.load_if(path, search), Ok(Some(_)))
    };
    let files: Vec<PathBuf> = context.repository_files().iter().filter(declares_one).cloned().collect();
    let mut seen = FxHashSet::default();
    let services = read_modules(context, &files).into_iter().flat_map(|reading| reading.linked_services);
    services.filter(|service| seen.insert((service.project.clone(), service.key.clone()))).collect()
}

fn read_modules(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let found = discover::discover(context, files);
    let candidates = if found.roots.is_empty() { Candidates::new() } else { targets::candidates(context, files) };
    let mut readings: Vec<Reading> =
        found.roots.par_iter().filter_map(|folders| read_root(context, &found.library, folders, &candidates)).collect();

    // A file that does not parse is one fault, however many roots use it.
    let mut reported = FxHashSet::default();
    for reading in &mut readings {
        reading.findings.retain(|finding| finding.rule != rule::SYNTAX_ERROR || reported.insert(finding.span));
    }

    let is_named =
        |path: &&PathBuf| (is_module_file(path) || is_variable_file(path)) && context.settings.is_named(path);
    let errors = files.iter().filter(is_named).filter_map(|path| syntax_error(context, path));
    readings.extend(errors.filter(|error| reported.insert(error.span)).map(Reading::of_finding));

    let held: FxHashSet<_> = readings.iter().flat_map(|reading| &reading.files).collect();
    let is_held = |path: &PathBuf| context.sources.loaded(path).is_some_and(|file| held.contains(&file.id));
    let others: Vec<PathBuf> = files.iter().filter(|path| is_variable_file(path) && !is_held(path)).cloned().collect();
    readings.extend(targets::notes_on_strays(context, &others));
    readings
}

/// Reads one root module for each of its targets. `folders` holds its folder, then those of the modules that it calls.
fn read_root(
    context: &Context<'_>,
    library: &Library,
    folders: &[PathBuf],
    candidates: &Candidates,
) -> Option<Reading> {
    let modules: Vec<&Module> = folders.iter().filter_map(|folder| library.get(folder)).collect();
    let files: Vec<_> = modules.iter().flat_map(|module| &module.files).copied().collect();
    let texts: Vec<_> = files.iter().map(|id| context.sources.file(*id)).collect();
    let findings = modules.iter().flat_map(|module| module.errors.iter().chain(&module.notes)).cloned().collect();
    let mut reading = Reading { files, findings, ..Reading::default() };

    let root = *modules.first()?;
    reading.variables = root.blocks_of("variable").filter_map(|block| block.labels.first().cloned()).collect();

    let size = texts.iter().map(|file| file.text.len()).sum();
    let has_targets = modules.iter().any(|module| module.declares_compute() || !module.errors.is_empty());
    let targets = if has_targets { targets::of(context, root, candidates, &mut reading) } else { Vec::new() };
    reading.targets = targets.iter().map(|target| target.name.clone()).collect();
    let mut wanted: Vec<Option<&Target>> =
        targets.iter().filter(|target| context.settings.wants_target(&target.name)).map(Some).collect();
    // The module is also read with no variable file, unless `--target` chose one.
    if context.settings.targets.is_empty() || wanted.is_empty() {
        wanted.insert(0, None);
    }
    let collect = |target: &Option<&Target>| resources::collect(Evaluator::new(context, library, root, size, *target));
    resources::join(wanted.par_iter().map(collect).collect(), &mut reading);
    if !texts.iter().any(|file| declares_databricks_resource(&file.text)) {
        let is_due = |finding: &Finding| context.settings.is_named(&context.sources.file(finding.span.file).path);
        reading.findings.retain(|finding| finding.rule != rule::SYNTAX_ERROR || is_due(finding));
    }
    reading.files = crate::text::distinct(reading.files);
    (!reading.resources.is_empty() || !reading.findings.is_empty() || !reading.linked_services.is_empty())
        .then_some(reading)
}

/// Whether a file declares a Databricks resource. It goes by the text, since the file may not parse.
fn declares_databricks_resource(text: &str) -> bool {
    text.contains(data_factory::TERRAFORM_TYPE)
        || text.match_indices("databricks_").any(|(at, _)| {
            let before = text[..at].trim_end_matches(['"', ' ', '\t']);
            let is_json_key =
                text[..at].ends_with('"') && before.trim_end().ends_with(['{', ',']) && text.starts_with('{');
            before.ends_with("resource") || is_json_key
        })
}

/// Why a file does not parse, if it does not.
fn syntax_error(context: &Context<'_>, path: &Path) -> Option<Finding> {
    let parse = if is_variable_file(path) { syntax::parse_variable_file } else { syntax::parse_module_file };
    context.load(path).and_then(|file| parse(&file, context.sources)).err().map(|error| *error)
}
