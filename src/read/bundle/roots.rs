//! Which bundles a set of files belongs to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::include;
use crate::config::BUNDLE_ROOTS;
use crate::read::Context;
use crate::source::paths;
use crate::syntax;

/// The root file of each bundle that one of `files`, which are sorted, is a part of.
pub(super) fn find(context: &Context<'_>, files: &[PathBuf]) -> Vec<PathBuf> {
    let roots_among = |files: &[PathBuf]| -> BTreeSet<PathBuf> {
        let named_so = files.iter().filter(|path| BUNDLE_ROOTS.contains(&paths::file_name(path)));
        named_so.filter_map(|path| root_in(context, path.parent()?)).collect()
    };
    let mut roots = roots_among(files);
    let parts: Vec<&PathBuf> =
        files.iter().filter(|path| paths::has_extension(path, &["yml", "yaml", "json", "py"])).collect();
    let mut seen = FxHashSet::default();
    let mut folders = Vec::new();
    for part in &parts {
        folders.extend(part.ancestors().skip(1).take_while(|folder| seen.insert(folder.as_os_str())));
    }
    // Under a folder that is searched, every root is among the files already.
    let is_searched = |folder: &Path| context.settings.paths.iter().any(|path| folder.starts_with(path));
    let unsearched = folders.into_par_iter().filter(|folder| !is_searched(folder));
    let mut candidates: BTreeSet<PathBuf> = unsearched.filter_map(|folder| root_in(context, folder)).collect();
    // A bundle anywhere may include a file from outside its own folder.
    // Which is quicker to rule out depends on how many files there are to open.
    const FEW_FILES: usize = 100;
    let has_no_bundle = || parts.len() > FEW_FILES && roots_among(context.repository_files()).is_empty();
    if !is_searched(&context.settings.root)
        && !has_no_bundle()
        && parts.par_iter().any(|path| has_bundle_sections(context, path))
    {
        candidates.extend(roots_among(context.repository_files()));
    }
    candidates
        .retain(|root| !roots.contains(root) && !context.settings.is_excluded(root) && uses_any(context, root, files));
    roots.extend(candidates);
    roots.into_iter().collect()
}

/// The root file of the nearest bundle around a path.
pub(in crate::read) fn enclosing(context: &Context<'_>, path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|folder| root_in(context, folder))
}

fn root_in(context: &Context<'_>, folder: &Path) -> Option<PathBuf> {
    BUNDLE_ROOTS.iter().map(|name| folder.join(name)).find(|path| is_root(context, path))
}

/// Other tools have a `bundle.yaml` too, and some a `databricks.yml` of connection settings.
pub(super) fn is_root(context: &Context<'_>, path: &Path) -> bool {
    if !context.sources.is_file(path) || !context.sources.is_within_reach(path.parent().unwrap_or(path)) {
        return false;
    }
    let surely_ours = paths::file_name(path).starts_with("databricks");
    let Ok(file) = context.sources.load(path) else { return surely_ours };
    match syntax::parse_yaml(&file) {
        Ok(document) if surely_ours => {
            ["bundle", "include", "resources", "targets"].iter().any(|key| document.root.key_span(key).is_some())
        }
        Ok(document) => {
            let root = document.root;
            let declares_ours = root
                .get("resources")
                .is_some_and(|all| all.fields().any(|(section, _)| super::kind_of(section).is_some()));
            let has_only_our_keys = root.fields().all(|(key, _)| super::sections::TOP_LEVEL.contains(&key));
            declares_ours
                || (root.at("bundle.name").is_some() && root.has("targets"))
                || (has_only_our_keys && (root.at("bundle.name").is_some() || root.has("include")))
        }
        Err(_) => surely_ours || file.text.lines().any(|line| line.trim_end() == "bundle:"),
    }
}

fn has_bundle_sections(context: &Context<'_>, path: &Path) -> bool {
    let has_section = |text: &str| {
        let mut at_top = text.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| line.split_once(':'));
        at_top.any(|(key, _)| super::sections::TOP_LEVEL.contains(&key))
            || ["\"resources\"", "\"targets\"", "\"variables\""].iter().any(|key| text.contains(key))
    };
    !paths::has_extension(path, &["py"]) && context.sources.load_if(path, has_section).is_ok_and(|file| file.is_some())
}

fn uses_any(context: &Context<'_>, root: &Path, files: &[PathBuf]) -> bool {
    let Ok(file) = context.sources.load(root) else { return false };
    let folder = file.folder();
    let mut inside = files.iter().filter(|path| path.starts_with(folder));
    let Ok(document) = syntax::parse_yaml(&file) else {
        return inside.any(|path| has_bundle_sections(context, path));
    };
    let runs_python = document.root.has("python") || document.root.at("experimental.python").is_some();
    let is_part = |path: &PathBuf| {
        let is_loader = || {
            runs_python
                && paths::has_extension(path, &["py"])
                && context
                    .sources
                    .load_if(path, |text| text.contains("databricks.bundles"))
                    .is_ok_and(|file| file.is_some())
        };
        path.starts_with(folder.join(".databricks")) || is_loader()
    };
    let included = include::expand(context, folder, &document.root, &mut Vec::new());
    inside.any(is_part) || included.iter().any(|path| files.binary_search(path).is_ok())
}
