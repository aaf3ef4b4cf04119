//! JSON and YAML files that stand alone. Each is recognised by what it holds, and files that are not Databricks specs
//! are skipped.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::{Context, Reading, api, data_factory, includes, unread};
use crate::model::{Finding, Node, rule};
use crate::source::{SourceFile, formats, paths};
use crate::syntax::{self, Document};

/// Gives a reading if the document is of its format.
type Format = fn(&Context<'_>, &SourceFile, &Node) -> Option<Reading>;

const FORMATS: &[Format] =
    &[super::terraform::read_plan, super::pulumi::read_preview, super::dbx::read, api::read, super::bundle::read_stray];

/// A file with none of these words is of no format here, and is not worth parsing.
const TELLTALES: &[&str] = &[
    "cluster",
    "_task",
    "task_key",
    "spark_",
    "node_type_id",
    "instance_pool",
    "policy_",
    "libraries",
    "job_id",
    "workers",
    "num_worker",
    "autotermination",
    "custom_tags",
    "_attributes",
    "dbus_per_hour",
    "init_scripts",
    "runtime_engine",
    "data_security_mode",
    "docker_image",
    "workload_type",
    "single_user_name",
    "enable_",
    "ssh_public_keys",
    "autoscale",
    "databricks",
];

pub(super) fn read(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let given_policies = context.settings.policy_paths();
    let is_document = |path: &&PathBuf| {
        let by_name = paths::has_extension(path, formats::DOCUMENTS) && !is_part_of_a_project(path);
        // A pipe has no extension, and a policy that is given may have any.
        let unnamed = path.extension().is_none() && context.settings.is_named(path);
        by_name || unnamed || (given_policies.contains(path) && !paths::has_extension(path, formats::PROGRAMS))
    };
    let documents: Vec<&PathBuf> = files.iter().filter(is_document).collect();
    // Filtering while threads collect would copy every reading twice.
    let read = |path: &&PathBuf| read_file(context, path, given_policies.contains(path));
    let mut readings: Vec<Reading> = documents.par_iter().map(|path| read(path).unwrap_or_default()).collect();
    readings.retain(|reading| !reading.files.is_empty());
    readings
}

/// JSON that means something only to the Terraform module or the bundle around it.
fn is_part_of_a_project(path: &Path) -> bool {
    formats::is_terraform_json(path) || paths::file_name(path) == "variable-overrides.json"
}

fn read_file(context: &Context<'_>, path: &Path, is_given_policy: bool) -> Option<Reading> {
    let named = is_given_policy || context.settings.is_named(path);
    static TELLTALE: LazyLock<Regex> =
        LazyLock::new(|| super::any_of(TELLTALES.iter().chain(&data_factory::TELLTALES)));
    let worth_parsing = |text: &str| named || TELLTALE.is_match(text) || has_nul(text);
    let file = match context.sources.load_if(path, worth_parsing) {
        Ok(file) => file?,
        Err(_) if named => return context.load(path).err().map(|finding| Reading::of_finding(*finding)),
        Err(error) => return unread::unopened(context, path, &error),
    };
    let parsed = if syntax::is_json(&file) {
        syntax::parse_json(&file).map(|one| vec![one])
    } else {
        syntax::parse_yaml_documents(&file)
    };
    let documents = match parsed {
        Ok(documents) => documents,
        Err(error) => {
            return super::dbx::read_unparsed(context, &file)
                .or_else(|| unreadable(context, &file, *error, named).map(Reading::of_finding));
        }
    };
    let mut whole: Option<Reading> = None;
    for Document { root, warnings, .. } in documents {
        if data_factory::is_part(&root) {
            continue;
        }
        let recognised = FORMATS.iter().find_map(|format| format(context, &file, &root));
        let fallback = || (is_given_policy && !root.is_null()).then(|| api::read_as_definition(context, &file, &root));
        let unread = || {
            let note = api::note_on_compute(&root).filter(|_| !unread::is_of_a_test(context, path))?;
            Some(Reading::of_finding(unread::note_on_form(&file).unwrap_or(note)))
        };
        let Some(reading) = recognised.or_else(fallback).or_else(unread) else { continue };
        let is_definition = reading.resources.iter().any(|resource| resource.facts.bare_definition);
        let whole = whole.get_or_insert_with(|| Reading { files: vec![file.id], ..Reading::default() });
        let reword = |warning| if is_definition { super::request::as_policy_warning(warning) } else { warning };
        whole.findings.extend(warnings.into_iter().map(reword).chain(reading.findings));
        // There is a reading for each of thousands of files, and room to spare would outweigh its one resource.
        whole.resources.reserve_exact(reading.resources.len());
        whole.resources.extend(reading.resources);
        whole.targets.extend(reading.targets);
    }
    // Markers may stand in a block of YAML text, or make a whole file one string.
    let conflict = if syntax::is_json(&file) { None } else { syntax::conflict_error(&file) };
    conflict.filter(|_| whole.is_some() || api::is_plainly_a_spec(&file.text)).map(Reading::of_finding).or(whole)
}

/// Whether text starts with a NUL byte. No word is found in such a file, and it is parsed only so that the error can
/// say why.
fn has_nul(text: &str) -> bool {
    text.bytes().take(4).any(|byte| byte == 0)
}

/// What to say of a file that does not parse, if anything.
fn unreadable(context: &Context<'_>, file: &SourceFile, error: Finding, named: bool) -> Option<Finding> {
    if named {
        return Some(error);
    }
    if !api::is_plainly_a_spec(&file.text.replace('\0', "")) {
        return unread::note_on_text(file, "this file does not parse");
    }
    Some(error_unless_template(context, file, error))
}

/// What to say of a spec that does not parse. A template is only noted, since it is rendered before it is deployed.
pub(super) fn error_unless_template(context: &Context<'_>, file: &SourceFile, error: Finding) -> Finding {
    if syntax::has_conflict_markers(&file.text) {
        return error;
    }
    if !is_template(file, &error) {
        let template = includes::includer(context, file).or_else(|| includes::anchor_holder(context, file, error.span));
        let Some(template) = template else { return error };
        let message = format!("this is a part of the template {}, so it was not checked", template.name);
        let note = Finding::note(rule::NOT_ANALYSED, error.span, message);
        return note.help("render that and check the result: `… | bricklint check -`");
    }
    let note =
        Finding::note(rule::NOT_ANALYSED, error.span, "this looks like a template for a spec, so it was not checked");
    note.help("render it and check the result: `… | bricklint check -`")
}

/// Whether what broke the parse is a template's directive or placeholder, which some tool replaces before deploying.
fn is_template(file: &SourceFile, error: &Finding) -> bool {
    let line = &file.text[file.line_range(file.line_index(error.span.start as usize))];
    let from_error = file.text[error.span.start as usize..].trim_start();

    let at_placeholder =
        syntax::is_json(file) && ["$", "<", "%", "#{", "__"].iter().any(|start| from_error.starts_with(start));
    let near_error = line.len() < 1000
        && line.split("{{").skip(1).any(|rest| !api::is_service_reference(rest))
        && from_error.starts_with('{');
    has_template_directive(&file.text) || at_placeholder || near_error
}

pub(super) fn has_template_directive(text: &str) -> bool {
    ["{% ", "{%- ", "{{- ", "{{ .", "{{."].iter().any(|start| text.contains(start))
}
