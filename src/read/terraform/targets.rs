//! Variable files that Terraform does not load by itself. Each is one more way in which a root module is deployed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::discover::{self, module_folder};
use super::module::{Module, is_module_file, is_variable_file, load_order};
use super::syntax;
use crate::model::{Finding, rule};
use crate::read::{Context, Reading, api};
use crate::source::paths;
use crate::syntax::has_conflict_markers;

/// Words in the name of a file, or of its folder, which say that it is not deployed.
const NOT_DEPLOYED: &[&str] =
    &["example", "examples", "sample", "samples", "template", "templates", "tmpl", "tpl", "dist", "backend"];

pub struct Target {
    pub name: String,
    pub file: PathBuf,
}

/// The files that may be targets, by the folder of the nearest module at or above them.
pub type Candidates = BTreeMap<PathBuf, Vec<PathBuf>>;

/// Finds the variable files that may be targets. `asked` may hold a file that git ignores.
pub fn candidates(context: &Context<'_>, asked: &[PathBuf]) -> Candidates {
    let mut candidates = Candidates::new();
    for path in context.repository_files().iter().chain(asked).filter(|path| is_variable_file(path)) {
        let Some(folder) = module_folder(context, path).filter(|folder| may_be_a_target(context, path, folder)) else {
            continue;
        };
        let files = candidates.entry(folder).or_default();
        if !files.contains(path) {
            files.push(path.clone());
        }
    }
    candidates
}

fn may_be_a_target(context: &Context<'_>, path: &Path, module: &Path) -> bool {
    let is_automatic = path.parent() == Some(module) && load_order(path).is_some();
    let name = paths::relative(module, path).to_lowercase();
    let is_deployed = !name.split(|c: char| !c.is_alphanumeric()).any(|word| NOT_DEPLOYED.contains(&word));
    context.settings.var_files.is_empty() && !is_automatic && is_deployed
}

/// The targets of a root module. A file with placeholders that does not parse gets a note instead.
pub fn of(context: &Context<'_>, root: &Module, candidates: &Candidates, reading: &mut Reading) -> Vec<Target> {
    let mut files = Vec::new();
    for path in candidates.get(&root.folder).into_iter().flatten() {
        match names_set_in(context, path) {
            Ok(names) if !is_meant_for(root, &names) => {}
            Err(error) if is_template(context, &error) => {
                let message = "this looks like a template for a variable file, so the module was not checked with it";
                reading.files.push(error.span.file);
                let note = Finding::note(rule::NOT_ANALYSED, error.span, message);
                reading.findings.push(note.help("render it, and pass the result with --var-file"));
            }
            // Reading the target reports a syntax error.
            Ok(_) | Err(_) => files.push(path),
        }
    }
    let target = |file: &&PathBuf| {
        let has_namesake = files.iter().any(|other| other != file && short_name(other) == short_name(file));
        let in_full = || paths::relative(&root.folder, file).replacen(".tfvars", "", 1);
        Target { name: if has_namesake { in_full() } else { short_name(file).to_owned() }, file: (*file).clone() }
    };
    files.iter().map(target).collect()
}

fn short_name(path: &Path) -> &str {
    let stem = paths::file_name(path).trim_end_matches(".json").trim_end_matches(".tfvars").trim_end_matches(".auto");
    if stem.is_empty() || stem == "terraform" { path.parent().map_or(stem, paths::file_name) } else { stem }
}

fn names_set_in(context: &Context<'_>, path: &Path) -> Result<Vec<String>, Box<Finding>> {
    let body = syntax::parse_variable_file(&*context.load(path)?, context.sources)?;
    Ok(body.attributes.into_iter().map(|attribute| attribute.name).collect())
}

/// Whether a variable file that sets these names is for this module. Another module's may share a name such as
/// `region`.
fn is_meant_for(root: &Module, names: &[String]) -> bool {
    let declared = count_declared(root, names);
    let all_declared = root.blocks_of("variable").count();
    // A module that does not parse may declare any of them.
    declared > 0 && declared * 2 >= names.len().min(all_declared) || !root.errors.is_empty()
}

fn count_declared(module: &Module, names: &[String]) -> usize {
    names.iter().filter(|name| module.block("variable", &[name]).is_some()).count()
}

fn is_template(context: &Context<'_>, error: &Finding) -> bool {
    let file = context.sources.file(error.span.file);
    let has_placeholder = |line: &str| line.split_once('=').is_some_and(|(_, value)| api::is_placeholder(value.trim()));
    let is_templated = file.text.lines().any(has_placeholder) || file.text.contains("{%");
    is_templated && !has_conflict_markers(&file.text) && !context.settings.is_named(&file.path)
}

/// A note for each of these variable files that is not a target, but sets the variables of a root module in another
/// folder that declares compute.
pub fn notes_on_strays(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let is_stray = |path: &&PathBuf| {
        let is_loaded_by_its_module =
            load_order(path).is_some() && module_folder(context, path).as_deref() == path.parent();
        !is_loaded_by_its_module && may_be_a_target(context, path, &context.settings.root)
    };
    let strays: Vec<&PathBuf> = files.iter().filter(is_stray).collect();
    if strays.is_empty() {
        return Vec::new();
    }
    let code: Vec<PathBuf> = context.repository_files().iter().filter(|path| is_module_file(path)).cloned().collect();
    let found = discover::discover(context, &code);
    let declares_compute = |folders: &&Vec<PathBuf>| {
        folders.iter().filter_map(|folder| found.library.get(folder)).any(Module::declares_compute)
    };
    let roots: Vec<&Module> =
        found.roots.iter().filter(declares_compute).map(|folders| &found.library[&folders[0]]).collect();
    let note = |path: &&PathBuf| {
        let names = names_set_in(context, path).ok()?;
        let declared_by = |root: &Module| count_declared(root, &names);
        // A file that fits the module around it is that module's, whatever else it would fit.
        if let Some(folder) = module_folder(context, path) {
            let mut own = context.sources.list(&folder);
            own.retain(|path| is_module_file(path));
            if is_meant_for(&Module::load(context, &folder, &own), &names) {
                return None;
            }
        }
        let root =
            roots.iter().filter(|root| declared_by(root) * 2 > names.len()).max_by_key(|root| declared_by(root))?;
        let (file, folder) = (context.load(path).ok()?, context.sources.display(&root.folder));
        let message = format!("this file sets variables of the module in {folder}, which was not checked with them");
        let help = format!("run `bricklint check {folder} --var-file {}`", file.name);
        Some(Reading::of_finding(Finding::note(rule::NOT_ANALYSED, file.start(), message).help(help)))
    };
    strays.par_iter().filter_map(note).collect()
}
