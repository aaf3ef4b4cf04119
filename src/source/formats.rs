//! The names and first lines by which the formats that bricklint reads are recognised.

use std::path::Path;

use super::paths;

/// The extensions of all the files that may hold a spec, or a part of one.
pub const SPECS: &[&str] = &["json", "jsonc", "yml", "yaml", "tf", "tofu", "tfvars", "py", "j2"];
/// The extensions of JSON and YAML files.
pub const DOCUMENTS: &[&str] = &["json", "jsonc", "yml", "yaml"];
/// The extensions of the programs that are evaluated: Terraform, OpenTofu and Python.
pub const PROGRAMS: &[&str] = &["tf", "tofu", "py"];

/// Whether a file is Terraform code or variables, written in JSON.
pub fn is_terraform_json(path: &Path) -> bool {
    [".tf.json", ".tofu.json", ".tfvars.json"].iter().any(|ending| paths::file_name(path).ends_with(ending))
}

/// The first line that makes a file of this name a Databricks notebook. Jupyter notebooks have none.
pub fn notebook_header(path: &Path) -> Option<&'static str> {
    const HEADERS: [(&[&str], &str); 3] = [
        (&["py", "r"], "# Databricks notebook source"),
        (&["scala"], "// Databricks notebook source"),
        (&["sql"], "-- Databricks notebook source"),
    ];
    HEADERS.iter().find(|(extensions, _)| paths::has_extension(path, extensions)).map(|(_, header)| *header)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_vs_code_extension_selects_specs_and_the_config() {
        let selector = format!("const SPECS = \"**/*.{{{},toml}}\";", super::SPECS.join(","));
        assert!(include_str!("../../editors/vscode/src/extension.ts").contains(&selector), "{selector}");
    }
}
