//! Files that declare compute in a language that no reader knows. They are named, so that none passes in silence.

mod forms;

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(super) use forms::note as note_on_form;
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::{Context, Reading};
use crate::model::{Finding, rule};
use crate::source::{SourceFile, is_outside, paths};

/// The extensions of templates and configuration languages, where any value may be an expression.
const CONFIGURATION: &[&str] = &[
    "j2",
    "jinja",
    "jinja2",
    "tmpl",
    "tpl",
    "tftpl",
    "jsonnet",
    "libsonnet",
    "json5",
    "jsonl",
    "toml",
    "hcl",
    "bicep",
    "cue",
    "conf",
];

/// The extensions of code. Code also mentions a cluster's fields in passing, so only a literal runtime version counts
/// there.
const CODE: &[&str] = &["py", "ipynb", "sh", "bash", "ps1", "ts", "js", "mjs", "go", "cs", "scala"];

const RUNTIME: &[&str] = &["spark_version", "sparkVersion", "SparkVersion"];
const MACHINES: &[&str] = &[
    "node_type_id",
    "nodeTypeId",
    "NodeTypeId",
    "instance_pool_id",
    "instancePoolId",
    "InstancePoolId",
    "num_workers",
    "numWorkers",
    "NumWorkers",
];

const RENDER_IT: &str = "check the request that it gives: `… | bricklint check -`; or list it under `exclude`";

/// A note for each of these files that shows compute. They are the files that no reader took or loaded.
pub(super) fn read(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    // The rest of the repository is read only for the policies and compute that the asked paths refer to.
    let asked: FxHashSet<&OsStr> = context.settings.paths.iter().map(|path| path.as_os_str()).collect();
    let note = |path: &PathBuf| {
        let is_code = paths::has_extension(path, CODE);
        // YAML is here only for the forms that hold compute in a string. Its reader has looked at the rest.
        let is_yaml = paths::has_extension(path, &["yml", "yaml"]);
        let is_ours = (is_code || is_yaml || paths::has_extension(path, CONFIGURATION))
            && path.ancestors().any(|above| asked.contains(above.as_os_str()))
            && !is_of_a_test(context, path);
        if !is_ours {
            return None;
        }
        let place = |text: &str| if is_code { compute_in_code(text) } else { compute_in(text, |_, _| true) };
        let file = if is_yaml || paths::has_extension(path, &["py"]) {
            context.sources.loaded(path)?
        } else {
            context.sources.load_if(path, |text| forms::shows(path, text) || place(text).is_some()).ok()??
        };
        let nameless = || Some(note_at(&file, place(&file.text)?, "bricklint cannot read it in this form"));
        forms::note(&file).or_else(|| (!is_yaml).then(nameless)?).map(Reading::of_finding)
    };
    files.par_iter().filter_map(note).collect()
}

/// Whether a Python file shows compute. Its reader keeps such a file in memory, so that no file is opened twice.
pub(super) fn shows_in_code(path: &Path, text: &str) -> bool {
    static TELLTALE: LazyLock<Regex> = LazyLock::new(|| super::any_of(RUNTIME.iter().chain(&forms::IN_PYTHON)));
    TELLTALE.is_match(text) && (forms::shows(path, text) || compute_in_code(text).is_some())
}

/// A note for a file that was not read for this reason, if its text declares a cluster.
pub(super) fn note_on_text(file: &SourceFile, reason: &str) -> Option<Finding> {
    forms::note(file).or_else(|| Some(note_at(file, compute_in(&file.text, |_, _| true)?, reason)))
}

/// A note for a file that a search found and may not open.
pub(super) fn unopened(context: &Context<'_>, path: &Path, error: &io::Error) -> Option<Reading> {
    if error.kind() != io::ErrorKind::PermissionDenied || is_outside(error) {
        return None;
    }
    let message = format!("this file was not read: {error}");
    Some(Reading::of_finding(Finding::note(rule::NOT_ANALYSED, context.sources.placeholder(path).start(), message)))
}

fn note_at(file: &SourceFile, key: Range<usize>, reason: &str) -> Finding {
    let message = format!("this looks like a cluster, and was not checked: {reason}");
    Finding::note(rule::NOT_ANALYSED, file.span(key), message).help(RENDER_IT)
}

fn compute_in_code(text: &str) -> Option<Range<usize>> {
    compute_in(text, |at, value| is_runtime(value) && !is_in_docstring(text, at))
}

/// Where text gives a runtime a value that `counts`, if it also gives machines.
fn compute_in(text: &str, counts: impl Fn(usize, &str) -> bool) -> Option<Range<usize>> {
    const MOST_PLACES: usize = 100;
    const LONGEST_INDENT: usize = 200;
    let assigned = |keys: &'static [&'static str]| {
        let places = keys.iter().filter(|key| text.contains(*key)).flat_map(|key| text.match_indices(key));
        places.filter_map(|(at, key)| {
            let starts_a_word = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let value = text[at + key.len()..].trim_start_matches(['"', '\'', '\\', ' ']).strip_prefix([':', '='])?;
            let line = text[text.floor_char_boundary(at.saturating_sub(LONGEST_INDENT))..at].rsplit_once('\n');
            let is_comment =
                line.map_or("", |(_, line)| line).trim_start_matches([' ', '\t', '"']).starts_with(['#', '/', '*']);
            (starts_a_word && !is_comment).then_some((at..at + key.len(), value))
        })
    };
    let (key, _) = assigned(RUNTIME).take(MOST_PLACES).find(|(key, value)| counts(key.start, value))?;
    assigned(MACHINES).next().map(|_| key)
}

/// Whether a value starts as `"17.3.x` does.
fn is_runtime(value: &str) -> bool {
    let version = value.trim_start_matches([' ', '"', '\'', '\\']);
    let after = version.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    after.len() < version.len() && after.starts_with('x')
}

/// Whether a search found the file among tests, whose clusters are never started.
pub(super) fn is_of_a_test(context: &Context<'_>, path: &Path) -> bool {
    let relative = paths::relative(&context.settings.root, path);
    let (folders, name) = relative.rsplit_once('/').unwrap_or(("", &relative));
    // A folder called `test` is as often an environment.
    let is_test_folder =
        |folder: &str| matches!(folder, "tests" | "__tests__" | "testdata" | "test_data" | "test-data");
    let is_test_code =
        name.split(['_', '.']).any(|word| matches!(word, "test" | "conftest")) && paths::has_extension(path, CODE);
    (folders.split('/').any(is_test_folder) || is_test_code) && !context.settings.is_named(path)
}

/// Whether an offset lies in a Python docstring, where a cluster is an example.
fn is_in_docstring(text: &str, at: usize) -> bool {
    let mut pieces = text[..at].rsplit("\"\"\"").skip(1);
    let opens_a_line = |before: &str| before.trim_end_matches([' ', 'r']).ends_with('\n') || before.is_empty();
    pieces.next().is_some_and(opens_a_line) && pieces.count().is_multiple_of(2)
}
