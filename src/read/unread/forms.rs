//! The forms of compute that are known by their text, so that a note can name the tool and say what to do.

use std::path::Path;

use crate::model::{Finding, rule};
use crate::read::data_factory::READ_FROM_GIT;
use crate::source::{SourceFile, paths};

struct Form {
    extensions: &'static [&'static str],
    /// Where the text shows the compute.
    find: fn(&str) -> Option<usize>,
    /// Completes "… was not checked".
    what: &'static str,
    help: &'static str,
}

/// A Python file of any of the forms holds one of these.
pub const IN_PYTHON: [&str; 3] = ["dbt.config(", "brickflow", "AzureDatabricksLinkedService("];

const MOVE_THE_JSON: &str = "keep the JSON in a file of its own, and pass it as `--json @FILE`";

static FORMS: [Form; 8] = [
    Form {
        extensions: &["hcl"],
        find: terragrunt_inputs,
        what: "the Databricks compute in these Terragrunt inputs",
        help: "check a plan: `terragrunt show -json PLAN | bricklint check -`",
    },
    Form {
        extensions: &["bicep"],
        find: |text| {
            first_of(text, &["type: 'AzureDatabricks'", "type: 'DatabricksNotebook'", "type: 'DatabricksSpark"])
        },
        what: "the factory's Databricks compute in this Bicep file",
        help: READ_FROM_GIT,
    },
    Form {
        extensions: &["py"],
        find: factory_in_python,
        what: "the factory's Databricks compute that this script makes with the Azure SDK",
        help: READ_FROM_GIT,
    },
    Form {
        extensions: &["sh", "bash", "ps1"],
        find: |text| inline_json(text).or_else(|| hashtable(text)),
        what: "the Databricks request inside this shell script",
        help: MOVE_THE_JSON,
    },
    Form {
        extensions: &["yml", "yaml"],
        find: |text| first_of(text, &["steps:", "script:"]).and_then(|_| inline_json(text)),
        what: "the Databricks request in JSON inside this workflow",
        help: MOVE_THE_JSON,
    },
    Form {
        extensions: &["yml", "yaml"],
        find: |text| first_of(text, &["models:"]).and_then(|_| first_of(text, &["job_cluster_config:"])),
        what: "the cluster of these dbt Python models",
        help: CHECK_THE_CLUSTER,
    },
    Form {
        extensions: &["py"],
        find: dbt_model,
        what: "the compute of this dbt Python model",
        help: CHECK_THE_CLUSTER,
    },
    Form {
        extensions: &["py"],
        find: brickflow,
        what: "the compute of this Brickflow workflow",
        help: "check the bundle that `brickflow projects synth` writes",
    },
];

const CHECK_THE_CLUSTER: &str = "check the cluster's JSON by itself: `… | bricklint check -`";

/// Whether the text of a file of this name has one of the forms.
pub fn shows(path: &Path, text: &str) -> bool {
    find(path, text).is_some()
}

pub fn note(file: &SourceFile) -> Option<Finding> {
    let (form, at) = find(&file.path, &file.text)?;
    let word = file.text[at..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0);
    let message = format!("{} was not checked", form.what);
    Some(Finding::note(rule::NOT_ANALYSED, file.span(at..at + word), message).help(form.help))
}

fn find(path: &Path, text: &str) -> Option<(&'static Form, usize)> {
    let mut forms = FORMS.iter().filter(|form| paths::has_extension(path, form.extensions));
    forms.find_map(|form| Some((form, (form.find)(text)?)))
}

fn first_of(text: &str, words: &[&str]) -> Option<usize> {
    // `contains` is many times quicker than `find`, and nearly every file lacks the word.
    words.iter().filter(|word| text.contains(**word)).filter_map(|word| text.find(word)).min()
}

/// Where the first of these names is followed, after any quotes and spaces, by `sign`.
fn first_key(text: &str, names: &[&str], quotes: &[char], sign: char) -> Option<usize> {
    let is_key = |(at, name): &(usize, &str)| {
        let rest = &text[at + name.len()..];
        (quotes.is_empty() || rest.starts_with(quotes))
            && rest.trim_start_matches(quotes).trim_start_matches(' ').starts_with(sign)
    };
    names
        .iter()
        .filter(|name| text.contains(**name))
        .filter_map(|name| text.match_indices(name).find(is_key))
        .map(|(at, _)| at)
        .min()
}

fn inline_json(text: &str) -> Option<usize> {
    let key = |names: &[&str]| first_key(text, names, &['"', '\\', '`'], ':');
    let cluster =
        || key(&["spark_version"]).filter(|_| key(&["node_type_id", "instance_pool_id", "policy_id"]).is_some());
    key(&["new_cluster", "existing_cluster_id", "instance_pool_name", "job_clusters"]).or_else(cluster)
}

/// Where a PowerShell hashtable, `@{ key = value }`, holds a job's compute.
fn hashtable(text: &str) -> Option<usize> {
    let table = text.find("@{")?;
    let key = first_key(&text[table..], &["new_cluster", "existing_cluster_id", "job_clusters"], &[], '=')? + table;
    (!text[..key].ends_with('$')).then_some(key)
}

fn factory_in_python(text: &str) -> Option<usize> {
    first_of(text, &["AzureDatabricksLinkedService("]).filter(|at| !text[..*at].ends_with("class "))
}

fn terragrunt_inputs(text: &str) -> Option<usize> {
    let inputs = first_key(text, &["inputs"], &[], '=')?;
    let key = |names: &[&str]| first_key(text, names, &[], '=');
    let is_ours = key(&["autotermination_minutes", "node_type_id", "auto_stop_mins", "existing_cluster_id"]).is_some()
        || (text.contains("databricks")
            && key(&["spark_version", "num_workers", "max_workers", "cluster_size"]).is_some());
    is_ours.then_some(inputs)
}

/// Where a dbt Python model chooses Databricks compute. Other adapters have Python models too.
fn dbt_model(text: &str) -> Option<usize> {
    first_of(text, &["dbt.config("]).filter(|_| text.contains("def model("))?;
    let methods = ["job_cluster", "all_purpose_cluster", "serverless_cluster", "workflow_job"];
    first_of(text, &methods)
}

fn brickflow(text: &str) -> Option<usize> {
    let import =
        first_of(text, &["brickflow"]).and_then(|_| first_of(text, &["from brickflow", "import brickflow"]))?;
    let declared = text[import..].match_indices("Workflow(").map(|(at, _)| import + at);
    declared.into_iter().find(|at| !text[..*at].ends_with(|c: char| c.is_alphanumeric()))
}
