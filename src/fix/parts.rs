//! Splits a project of many job files into parts, so that trying a fix reads only the files that it can affect.

use std::ffi::OsStr;
use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan;
use crate::analysis::Analysis;
use crate::check::Registry;
use crate::config::Settings;
use crate::model::{Finding, Kind, Resource};
use crate::source::FileId;

/// The job files in one part. Three copies of a part are in memory while its fixes are tried.
const FILES_IN_A_PART: usize = 64;

pub(super) struct Part {
    /// Settings that read this part's job files, and every file that holds anything but jobs.
    pub settings: Settings,
    /// The findings to fix, by index.
    pub findings: Vec<usize>,
}

/// Splits a project into parts. `None` if it is best tried whole: it is small, a budget or a fix to a policy affects
/// every job, or a house rule reads prices and one job's price may depend on another job.
pub(super) fn split(analysis: &Analysis, findings: &[Finding]) -> Option<Vec<Part>> {
    let Analysis { sources, settings, inventory, graph, .. } = analysis;
    let with_owner = |(index, finding)| Some((index, plan::owner(inventory, finding)?));
    let owners: Vec<(usize, &Resource)> = findings.iter().enumerate().filter_map(with_owner).collect();
    let registry = Registry::new(&settings.config);
    let shares_cost = |one: &Resource| graph.from(one.id).iter().any(|link| link.relation.shares_cost());
    if owners.is_empty()
        || registry.checks_budgets(analysis)
        || (registry.needs_prices(analysis) && inventory.resources().iter().any(shares_cost))
        || owners.iter().any(|(_, owner)| owner.kind == Kind::Policy)
    {
        return None;
    }
    let is_lone_job = |one: &&Resource| one.facts.stands_alone && matches!(one.kind, Kind::Job | Kind::Pipeline);
    let (lone, others): (Vec<&Resource>, Vec<&Resource>) = inventory.resources().iter().partition(is_lone_job);
    let files_of = |resources: &[&Resource]| FxHashSet::from_iter(resources.iter().map(|one| one.span.file));
    let job_files: FxHashSet<FileId> = &files_of(&lone) - &files_of(&others);
    let part_size = FILES_IN_A_PART.max(others.len());
    if job_files.len() <= part_size {
        return None;
    }

    let (by_job, common): (Vec<_>, Vec<_>) =
        sources.all_loaded().into_iter().partition(|file| job_files.contains(&file.id));
    let by_path: FxHashMap<&OsStr, FileId> = by_job.iter().map(|file| (file.path.as_os_str(), file.id)).collect();
    // The findings in all the other files are fixed together, under `None`.
    let mut by_file = IndexMap::<Option<FileId>, Vec<usize>>::new();
    for (index, owner) in owners {
        by_file.entry(job_files.get(&owner.span.file).copied()).or_default().push(index);
    }
    let by_file: Vec<_> = by_file.into_iter().collect();
    let part = |some: &[(Option<FileId>, Vec<usize>)]| {
        let own: FxHashSet<FileId> = some.iter().filter_map(|(file, _)| *file).collect();
        let files = own.iter().map(|id| sources.file(*id)).chain(common.iter().cloned());
        let mut only: Vec<PathBuf> = files.map(|file| file.path.to_path_buf()).collect();
        only.sort();
        let is_kept = |path: &&PathBuf| by_path.get(path.as_os_str()).is_none_or(|id| own.contains(id));
        let paths = settings.paths.iter().filter(is_kept).cloned().collect();
        let mut findings: Vec<usize> = some.iter().flat_map(|(_, findings)| findings).copied().collect();
        findings.sort_unstable();
        Part { settings: Settings { paths, only_files: Some(only.into()), ..settings.clone() }, findings }
    };
    Some(by_file.chunks(part_size).map(part).collect())
}
