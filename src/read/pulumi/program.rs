//! Finding Pulumi programs. Those in YAML are read here, and those in Python by the Python reader.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{CHECK_A_PREVIEW, Project, is_settings_file, yaml};
use crate::config::PULUMI_PROJECTS;
use crate::model::{Finding, Node, rule};
use crate::read::{Context, Reading, out_of_reach};
use crate::source::paths;
use crate::syntax;

const MAIN_FILE: &str = "Main.yaml";

/// Where other languages list their packages, and what they call the Databricks one.
const MANIFESTS: &[(&str, &str)] = &[
    ("package.json", "@pulumi/databricks"),
    ("go.mod", "pulumi-databricks"),
    ("proj", "Pulumi.Databricks"),
    ("pom.xml", "<artifactId>databricks</artifactId>"),
    ("build.gradle", "com.pulumi:databricks"),
];

pub fn read(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let is_pulumi_file = |path: &&PathBuf| paths::file_name(path) == MAIN_FILE || is_settings_file(path);
    let folders: BTreeSet<&Path> = files.iter().filter(is_pulumi_file).filter_map(|path| path.parent()).collect();
    folders.into_iter().filter_map(|folder| read_project(context, &Project::around(context, folder)?)).collect()
}

/// Whether a file is named as one that a program in YAML can be written in.
pub fn may_hold_yaml_program(path: &Path) -> bool {
    let name = paths::file_name(path);
    name == MAIN_FILE || PULUMI_PROJECTS.contains(&name)
}

fn read_project(context: &Context<'_>, project: &Project) -> Option<Reading> {
    let mut reading = Reading::default();
    project.add_to(&mut reading);
    match project.root.at("runtime.name").or(project.root.get("runtime")) {
        Some(runtime) if runtime.as_str() == Some("yaml") || project.root.has("resources") => {
            read_yaml(context, project, &mut reading)?
        }
        Some(runtime) => reading.findings.push(other_language(context, project, runtime)?),
        // A file that does not parse is reported only if it plainly declares Databricks resources.
        None => (project.root.is_null() && project.file.text.replace(['"', '\''], "").contains("type: databricks:"))
            .then_some(())?,
    }
    Some(reading)
}

/// Reads a YAML program for each stack. It gives `None` for one that has nothing to do with Databricks.
fn read_yaml(context: &Context<'_>, project: &Project, reading: &mut Reading) -> Option<()> {
    let folder = project.folder().join(project.root.field("main").str().known().unwrap_or_default());
    let main = paths::normalize(&folder.join(MAIN_FILE));
    if !context.sources.is_within_reach(&main) {
        let span = project.root.get("main").map_or(project.file.start(), Node::span);
        reading.findings.push(out_of_reach(span, "the program"));
        return Some(());
    }
    let file = context.sources.load(&main).unwrap_or_else(|_| project.file.clone());
    if !file.text.contains("databricks:") {
        return None;
    }
    if file.id != project.file.id {
        reading.files.push(file.id);
    }
    match syntax::parse_yaml(&file) {
        Ok(document) => {
            reading.findings.extend(document.warnings);
            project
                .wanted_stacks(context)
                .for_each(|stack| yaml::read(context, project, &document.root, stack, reading));
        }
        Err(error) => reading.findings.push(*error),
    }
    Some(())
}

fn other_language(context: &Context<'_>, project: &Project, runtime: &Node) -> Option<Finding> {
    let language = runtime.as_str().filter(|language| *language != "python")?;
    let uses_databricks = |path: &PathBuf| {
        let package = MANIFESTS.iter().find(|(name, _)| paths::file_name(path).ends_with(name));
        package.is_some_and(|(_, package)| {
            matches!(context.sources.load_if(path, |text| text.contains(package)), Ok(Some(_)))
        })
    };
    context.sources.list(project.folder()).iter().any(uses_databricks).then(|| {
        let message = format!("this Pulumi program uses Databricks, and {language} programs are not read");
        Finding::note(rule::NOT_ANALYSED, runtime.span(), message).help(CHECK_A_PREVIEW)
    })
}
