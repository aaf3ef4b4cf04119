//! The rows of `docs/limits.md` that no small input reaches, or that are tested elsewhere. Each must equal its constant.

use std::fs;

use regex::Regex;

use crate::support::{files_under, repository};

/// How the row starts, the folder of the constant, and its name.
pub const CONSTANTS: &[(&str, &str, &str)] = &[
    ("Symbolic links in a chain", "src/source", "MOST_LINKS"),
    ("Paths through symbolic links", "src/read/terraform", "MOST_PATHS_TO_A_FOLDER"),
    ("References followed in a plan", "src/read/terraform/plan", "MOST_STEPS"),
    ("Such calls, where", "src/read/python", "MOST_UNDECIDED_RECURSION"),
    ("Values of one SDK call", "src/read/python/library", "MOST_VALUES"),
    ("Levels of an Airflow task's", "src/read/python", "DEEPEST_INPUT"),
    ("Worker counts that", "src/policy", "LAST_TRIED"),
    ("Concurrent runs", "src/cost", "MOST_CONCURRENT_RUNS"),
    ("Years that one run", "src/cost", "LATEST"),
    ("Runs of one job", "src/history", "MOST_RUNS"),
    ("Names that are kept", "src/history", "MOST_NAMES"),
    ("Minutes that `sync`", "src/sync", "MOST_MINUTES"),
    ("Resources in a project whose", "src/cli", "MOST_RESOURCES_TO_TRY_FIXES"),
    ("Passes of `--fix`", "src/fix", "MOST_PASSES"),
    ("Times that a project is read", "src/fix", "MOST_TRIALS"),
    ("Node types that `optimize`", "src/optimize", "MOST_FAILED_TRIES"),
    ("Amount that can be recovered", "src/check", "LARGEST_RECOVERED"),
    ("Results in SARIF", "src/report", "MOST_RESULTS"),
    ("Bytes of findings", "src/report", "ROOM_FOR_FINDINGS"),
    ("Changed resources", "src/report", "MOST_IN_A_COMMENT"),
    ("Characters in a cell", "src/report", "LONGEST_CELL"),
    ("Findings that an editor", "src/server", "MOST_FINDINGS"),
    ("KiB in an address", "src/whatif", "LONGEST_ADDRESS"),
    ("KiB of headers", "src/whatif", "LARGEST_HEADERS"),
];

/// The first number in the definition of each constant of this name: 16 for `16 << 10`.
pub fn values(folder: &str, name: &str) -> Vec<usize> {
    let definition = Regex::new(&format!("const {name}: [a-z0-9]+ = ([0-9_]+)")).unwrap();
    let value = |path: &String| {
        let text = fs::read_to_string(repository(path)).unwrap();
        definition.captures(&text)?[1].replace('_', "").parse().ok()
    };
    files_under(folder).iter().filter_map(value).collect()
}
