//! `missing-file`: the notebooks, scripts and folders that a bundle names by relative paths.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::model::{Finding, Kind, Node, Resource, rule};
use crate::read::Context;
use crate::source::{formats, paths};
use crate::text;

/// What the CLI expects to find at a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Wanted {
    Notebook,
    File,
    Folder,
}

/// The fields of a task that hold a local path. Wheels and jars are left out, since a deploy builds them.
const OF_TASKS: &[(&str, Wanted)] = &[
    ("notebook_task.notebook_path", Wanted::Notebook),
    ("spark_python_task.python_file", Wanted::File),
    ("sql_task.file.path", Wanted::File),
    ("dbt_task.project_directory", Wanted::Folder),
];

const OF_LIBRARIES: &[(&str, Wanted)] =
    &[("requirements", Wanted::File), ("notebook.path", Wanted::Notebook), ("file.path", Wanted::File)];

/// What is wrong with a path, and what to do about it.
type Fault = (&'static str, Option<String>);

pub(super) struct LocalFiles<'a> {
    context: &'a Context<'a>,
    folder: &'a Path,
    /// Many tasks name the same file.
    faults: FxHashMap<(PathBuf, Wanted), Option<Fault>>,
}

impl<'a> LocalFiles<'a> {
    /// `folder` is the bundle's.
    pub fn new(context: &'a Context<'a>, folder: &'a Path) -> Self {
        Self { context, folder, faults: FxHashMap::default() }
    }

    pub fn check(&mut self, resource: &Resource, findings: &mut Vec<Finding>) {
        // The CLI leaves every path of a job with a Git source alone.
        if resource.facts.unsettled || !resource.spec.field("git_source").is_absent() {
            return;
        }
        for (node, written, wanted) in local_paths(resource) {
            let faults: Option<Vec<Fault>> =
                self.folders_of(node).iter().map(|folder| self.fault(&folder.join(written), wanted)).collect();
            if let Some((fault, help)) = faults.and_then(|faults| faults.into_iter().next()) {
                let message = format!("\"{}\" {fault}", text::shorten(written, 120));
                let finding = Finding::warning(rule::MISSING_FILE, node.span(), message).help_if(help);
                findings.push(finding.at_value(node, &resource.describe()).about(resource));
            }
        }
    }

    /// A path starts from the file that holds it. One that came through a variable or from code may start from several.
    fn folders_of(&self, node: &Node) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for span in node.origin.via().chain([node.span()]) {
            let file = self.context.sources.file(span.file);
            folders.push(file.folder().to_owned());
            if !paths::has_extension(&file.path, &["yml", "yaml"]) {
                folders.push(self.folder.to_owned());
            }
        }
        folders
    }

    fn fault(&mut self, path: &Path, wanted: Wanted) -> Option<Fault> {
        let (context, key) = (self.context, (paths::normalize(path), wanted));
        self.faults.entry(key).or_insert_with_key(|(path, _)| look_at(context, path, wanted)).clone()
    }
}

/// Each relative path of a resource, with the value that holds it.
fn local_paths(resource: &Resource) -> Vec<(&Node, &str, Wanted)> {
    let spec = &resource.spec;
    let mut found = Vec::new();
    let holders = resource.tasks_and_nested().map(|task| task.spec).chain([spec]);
    for holder in holders {
        let libraries = holder.items_of("libraries").iter().filter(|_| resource.kind != Kind::Cluster);
        for (part, fields) in libraries.map(|library| (library, OF_LIBRARIES)).chain([(holder, OF_TASKS)]) {
            for (node, wanted) in fields.iter().filter_map(|(field, wanted)| Some((part.at(field)?, *wanted))) {
                found.extend(node.as_str().map(|path| (node, path, wanted)));
            }
        }
    }
    found.extend(spec.get("root_path").and_then(|node| Some((node, node.as_str()?, Wanted::Folder))));
    let environments = spec.items_of("environments").iter().filter_map(|entry| entry.get("spec"));
    for node in environments.chain(spec.get("environment")).flat_map(|spec| spec.items_of("dependencies")) {
        found.extend(node.as_str().and_then(|text| Some((node, text.strip_prefix("-r ")?.trim(), Wanted::File))));
    }
    // A pipeline's path may be a pattern.
    found.retain(|(_, path, _)| !path.starts_with('/') && !path.contains([':', '*', '?', '[', '{']));
    found
}

fn look_at(context: &Context<'_>, path: &Path, wanted: Wanted) -> Option<Fault> {
    let sources = context.sources;
    if !sources.is_within_reach(path) {
        return None;
    }
    if wanted == Wanted::Folder {
        return (!sources.is_folder(path)).then_some(("is not a folder here, so the CLI will stop", None));
    }
    if !sources.is_file(path) {
        return Some(("is not there, so the CLI will stop", Some(advice(context, path))));
    }
    match (wanted, is_notebook(context, path)?) {
        (Wanted::Notebook, false) => {
            let help = "start the file with the comment `Databricks notebook source`, or run it as a file";
            Some(("is not a notebook, so the CLI will stop", Some(help.to_owned())))
        }
        (Wanted::File, true) => {
            Some(("is a notebook and not a plain file, so the CLI will stop", Some("run it as a notebook".to_owned())))
        }
        _ => None,
    }
}

/// `None` where the file cannot be read.
fn is_notebook(context: &Context<'_>, path: &Path) -> Option<bool> {
    let Some(header) = formats::notebook_header(path) else {
        return Some(paths::has_extension(path, &["ipynb"]));
    };
    let mut has_header = None;
    let look = |text: &str| {
        has_header = Some(text.lines().next() == Some(header));
        false
    };
    context.sources.load_if(path, look).ok()?;
    has_header
}

fn advice(context: &Context<'_>, path: &Path) -> String {
    let siblings = path.parent().map(|folder| context.sources.list(folder)).unwrap_or_default();
    let names = || siblings.iter().map(|sibling| paths::file_name(sibling));
    let with_extension = names().find(|name| Path::new(name).file_stem() == path.file_stem());
    match with_extension.or_else(|| text::nearest(paths::file_name(path), names())) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("a path starts from the file that holds it, so this one is {}", context.sources.display(path)),
    }
}
