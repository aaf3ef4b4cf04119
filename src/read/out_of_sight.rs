//! Findings about what affects the paths that were asked for, and was not read: links, sparse checkouts and other
//! configs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Context, Reading, out_of_reach};
use crate::config::FILE_NAME;
use crate::model::{Finding, Inventory, Kind, Severity, rule};
use crate::source::{FileId, formats, paths};
use crate::text;

/// The linked folders that lead outside the repository, and the files that a sparse checkout lacks.
pub(super) fn unsearched(context: &Context<'_>) -> Vec<Reading> {
    let Context { sources, settings, .. } = context;
    let searched = sources.searched();
    let asked: FxHashSet<&Path> = settings.paths.iter().map(PathBuf::as_path).collect();
    let is_asked = |path: &&PathBuf| path.ancestors().any(|above| asked.contains(above)) && !settings.is_excluded(path);

    // A pattern for a folder, such as `vendor/`, matches what is in it.
    let is_closed = |link: &&PathBuf| {
        sources.is_folder(link) && !sources.is_within_reach(link) && !settings.is_excluded(&link.join("any"))
    };
    let links = searched.links.keys().filter(is_asked).filter(is_closed);
    let mut findings: Vec<Finding> =
        links.map(|link| out_of_reach(sources.placeholder(link).start(), "this link")).collect();

    let absent: Vec<&PathBuf> = searched
        .not_checked_out
        .iter()
        .filter(|path| paths::has_extension(path, formats::SPECS))
        .filter(is_asked)
        .collect();
    if let Some(first) = absent.first() {
        let message =
            format!("the sparse checkout leaves out {} that may hold specs", text::count(absent.len(), "file"));
        let warning = Finding::warning(rule::NOT_ANALYSED, sources.placeholder(first).start(), message);
        findings.push(warning.help("run `git sparse-checkout disable`, or name the folders that are checked out"));
    }
    findings.into_iter().map(Reading::of_finding).collect()
}

/// A warning for each config below the root that is nearer to one of these files than the config in force.
pub(super) fn unused_configs(context: &Context<'_>, files: &[FileId]) -> Vec<Finding> {
    let Context { sources, settings, .. } = context;
    if settings.config_is_named {
        return Vec::new();
    }
    let files: Vec<_> = files.iter().map(|id| sources.file(*id)).collect();
    let mut parents: Vec<&Path> = files.iter().map(|file| file.folder()).collect();
    parents.dedup_by_key(|folder| folder.as_os_str());
    let is_below = |folder: &&Path| *folder != settings.root && folder.starts_with(&settings.root);
    let folders: BTreeSet<&Path> =
        parents.into_iter().flat_map(|folder| folder.ancestors().take_while(is_below)).collect();
    let warn = |folder: &Path| {
        let path = Some(folder.join(FILE_NAME)).filter(|path| sources.is_file(path) && !settings.is_excluded(path))?;
        let file = sources.load(&path).unwrap_or_else(|_| sources.placeholder(&path));
        let instead = settings.config_file.as_ref().map_or("no config", |file| &file.name);
        let message = format!("{} was not applied, and the files in its folder were read with {instead}", file.name);
        let help = format!(
            "run bricklint on {} by itself, and list that folder under `exclude` here",
            sources.display(folder)
        );
        Some(Finding::warning(rule::UNUSED_CONFIG, file.start(), message).help(help))
    };
    folders.into_iter().filter_map(warn).collect()
}

/// A warning for each of these syntax errors whose file mentions a policy that a cluster names and that was not found.
/// The file was not asked for, so its error fails no run.
pub(super) fn broken_policies(context: &Context<'_>, inventory: &Inventory, errors: Vec<Finding>) -> Vec<Finding> {
    if errors.is_empty() {
        return errors;
    }
    let clusters = inventory.selected().flat_map(|resource| resource.clusters());
    let missing = clusters.filter_map(|cluster| {
        let id = cluster.whole_field("policy_id")?;
        id.id_or_name().filter(|name| !name.is_empty() && inventory.referent(cluster.owner, Kind::Policy, id).is_none())
    });
    let missing = text::distinct(missing);
    let warn = |error: Finding| {
        let file = context.sources.file(error.span.file);
        let holds_a_policy = ["definition", "policy_family"].iter().any(|field| file.text.contains(field));
        let name = missing.iter().find(|name| holds_a_policy && file.text.contains(name.as_str()))?;
        let message = format!("policy \"{name}\" may be in this file, which was not read: {}", error.message);
        Some(Finding { rule: rule::NOT_ANALYSED, severity: Severity::Warning, message, ..error })
    };
    errors.into_iter().filter_map(warn).collect()
}
