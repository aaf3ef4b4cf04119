//! Deciding what to read: the paths asked for, the policies given, and the rest of the repository where they need it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::required::{check_policy_paths, check_targets};
use super::{Context, READERS, Reading, Units, out_of_sight, snapshot};
use crate::config::Settings;
use crate::error::Fatal;
use crate::model::{Inventory, Kind, Resource, Value, rule, secret};
use crate::source::{FileId, Sources, paths};

pub fn read(sources: &Sources, settings: &Settings) -> Result<Inventory, Fatal> {
    read_keeping(sources, settings, None)
}

/// Reads, and leaves the units in `kept` if they are those of the whole repository.
pub fn read_keeping(
    sources: &Sources,
    settings: &Settings,
    kept: Option<&mut Option<Units>>,
) -> Result<Inventory, Fatal> {
    let context = Context { sources, settings, repository: OnceLock::new(), templates: OnceLock::new() };
    let mut gatherer = Gatherer::new(&context);

    let mut paths = settings.paths.clone();
    if settings.changed {
        // A project may reach a changed file through a link anywhere in the repository.
        context.repository_files();
        let searched = sources.searched();
        paths.extend(settings.paths.iter().flat_map(|path| searched.other_paths(path)));
        paths.extend(super::loaders::of(&context, &paths));
    }
    let mut asked = gatherer.read(&paths);
    let unsearched = out_of_sight::unsearched(&context);
    if asked.is_empty() && unsearched.is_empty() && settings.changed {
        return Ok(Inventory::default());
    } else if asked.is_empty() && !settings.changed {
        // A path that holds no spec, such as a bundle's `src`, stands for the bundle around it.
        let paths = settings.paths.iter().filter(|path| !settings.is_in_snapshot(path));
        let roots: Vec<PathBuf> = paths.filter_map(|path| super::bundle::enclosing(&context, path)).collect();
        asked = gatherer.read(&roots);
    }
    asked.extend(unsearched);
    check_targets(settings, &asked)?;
    let policy_paths = settings.policy_paths();
    if let Some(path) = policy_paths.iter().find(|path| !sources.is_within_reach(path)) {
        let advice = "a config may point there only if it is named with --config";
        return Err(Fatal(format!("the policy {} leads outside the repository; {advice}", sources.display(path))));
    }
    let mut others = gatherer.read(&policy_paths);
    let given = others.len();

    if !settings.covers_repository()
        && asked
            .par_iter()
            .flat_map_iter(|reading| &reading.resources)
            .any(|resource| has_ties_elsewhere(settings, resource))
    {
        others.extend(gatherer.read(std::slice::from_ref(&settings.root)));
    }

    if let Some(kept) = kept.filter(|_| settings.paths == [settings.root.clone()]) {
        let (sources, repository) = (sources.edited([]).into(), context.repository_files().clone());
        *kept = Some(Units {
            sources,
            settings: settings.clone(),
            repository,
            readings: asked.iter().cloned().map(Arc::new).collect(),
            given: others.clone(),
        });
    }
    assemble(&context, asked, others, given)
}

/// Joins the units and the snapshots. The first `given` of `others` are those that hold the attached policies.
pub(super) fn assemble(
    context: &Context<'_>,
    asked: Vec<Reading>,
    others: Vec<Reading>,
    given: usize,
) -> Result<Inventory, Fatal> {
    let Context { sources, settings, .. } = context;
    let repository: Vec<&Resource> = asked.iter().chain(&others).flat_map(|reading| &reading.resources).collect();
    let snapshots = snapshot::read(context, &repository)?;
    let holders = asked.iter().chain(&others).chain([&snapshots.reading]);
    check_policy_paths(context, &settings.policy_paths(), holders.collect())?;

    let variables = asked.iter().chain(&others[..given]).flat_map(|reading| reading.variables.clone()).collect();
    let blank_variables = asked.iter().chain(&others).flat_map(|reading| reading.blank_variables.clone()).collect();
    let scopes =
        asked.iter().map(|reading| &reading.scope).filter(|scope| !scope.variables.is_empty()).cloned().collect();
    let (mut resources, mut findings, mut files) = (Vec::with_capacity(repository.len()), Vec::new(), Vec::new());
    for reading in asked {
        resources.extend(reading.resources);
        findings.extend(reading.findings);
        files.extend(reading.files);
    }
    let mut errors_elsewhere = Vec::new();
    for (position, reading) in others.into_iter().enumerate() {
        if position < given && reading.resources.iter().all(|resource| resource.kind == Kind::Policy) {
            findings.extend(reading.findings);
        } else {
            errors_elsewhere.extend(reading.findings.into_iter().filter(|finding| finding.rule == rule::SYNTAX_ERROR));
        }
        resources.extend(reading.resources.into_iter().map(|resource| Resource { selected: false, ..resource }));
    }
    resources.iter_mut().for_each(|resource| snapshots.lend_family(resource));
    mark_secrets(sources, &snapshots.reading);
    resources.extend(snapshots.reading.resources);
    findings.extend(snapshots.reading.findings);
    files.extend(snapshots.reading.files);
    // Several units may draw on one module.
    let mut listed = FxHashSet::default();
    files.retain(|file| listed.insert(*file));
    findings.extend(out_of_sight::unused_configs(context, &files));
    drop_definitions_held_twice(&mut resources);
    super::invalid_bytes::make_unknown(sources, &mut resources);
    let mut inventory = Inventory::new(resources, findings, files);
    inventory.variables = variables;
    inventory.blank_variables = blank_variables;
    inventory.scopes = scopes;
    inventory.snapshots = snapshots.listed;
    let mut bound = Vec::new();
    for (id, address) in &settings.config.ids {
        let written = inventory.addressed(&address.0).filter(|resource| resource.facts.snapshot.is_none());
        bound.extend(written.map(|resource| (resource.id, id.clone())));
    }
    inventory.bind(bound);
    inventory.findings.extend(out_of_sight::broken_policies(context, &inventory, errors_elsewhere));
    Ok(inventory)
}

pub(super) struct Gatherer<'a> {
    context: &'a Context<'a>,
    /// Paths are normalised, so their bytes can be compared, which is far quicker.
    offered: FxHashSet<OsString>,
    units: FxHashSet<FileId>,
    /// The files of the units so far.
    held: Vec<FileId>,
}

impl<'a> Gatherer<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, offered: FxHashSet::default(), units: FxHashSet::default(), held: Vec::new() }
    }

    /// Reads the units under these paths that have not been read yet.
    pub fn read(&mut self, paths: &[PathBuf]) -> Vec<Reading> {
        let context = self.context;
        let mut files: Vec<PathBuf> = paths.iter().flat_map(|path| expand(context, path)).collect();
        files.retain(|path| !self.offered.contains(path.as_os_str()));
        files.sort();
        files.dedup_by(|one, other| one.as_os_str() == other.as_os_str());
        let mut readings = Vec::new();
        for reader in READERS {
            let mut found = reader(context, &files);
            self.take_files_of(&found, &mut files);
            found.retain(|reading| reading.files.first().is_some_and(|first| self.units.insert(*first)));
            self.drop_linked_copies(&mut found);
            self.held.extend(found.iter().flat_map(|reading| &reading.files));
            // The longer list stays where it is.
            if found.len() > readings.len() {
                std::mem::swap(&mut found, &mut readings);
            }
            readings.append(&mut found);
        }
        let loaded: FxHashSet<&PathBuf> = readings.iter().flat_map(|reading| &reading.consulted).collect();
        self.offered.extend(files.extract_if(.., |path| loaded.contains(path)).map(OsString::from));
        readings.extend(super::unread::read(context, &files));
        let refused = context.sources.refused().into_iter().filter(|path| files.binary_search(path).is_ok());
        readings.extend(refused.filter_map(|path| context.load(&path).err()).map(|note| Reading::of_finding(*note)));
        self.offered.extend(files.into_iter().map(OsString::from));
        let first_file = |reading: &Reading| context.sources.file(reading.files[0]);
        readings.sort_by(|one, other| first_file(one).path.cmp(&first_file(other).path));
        readings.par_iter().for_each(|reading| mark_secrets(context.sources, reading));
        for file in readings.iter().flat_map(|reading| &reading.files) {
            context.sources.inputs.add(context.sources.file(*file).path.clone());
        }
        readings
    }

    /// Removes the files of these units from those that are left for other readers.
    fn take_files_of(&mut self, units: &[Reading], left: &mut Vec<PathBuf>) {
        let files = Vec::from_iter(units.iter().flat_map(|unit| &unit.files).map(|id| self.context.sources.file(*id)));
        let mut taken: FxHashSet<&OsStr> = files.iter().map(|file| file.path.as_os_str()).collect();
        self.offered.reserve(taken.len());
        self.offered.extend(left.extract_if(.., |path| taken.remove(path.as_os_str())).map(OsString::from));
        self.offered.extend(taken.into_iter().map(OsString::from));
    }

    /// A spec or a script is one deployment, however many links lead to it. A linked part of a project is not: each
    /// folder that it is linked into deploys it. Equal policies do no harm, and a flag may name either.
    fn drop_linked_copies(&self, found: &mut Vec<Reading>) {
        let (sources, searched) = (self.context.sources, self.context.sources.searched());
        if searched.links.is_empty() || found.is_empty() {
            return;
        }
        let own_path = |file: FileId| searched.own_path(&sources.file(file).path);
        let mut read_as: FxHashMap<PathBuf, FileId> = self.held.iter().map(|file| (own_path(*file), *file)).collect();
        found.sort_by_cached_key(|reading| own_path(reading.files[0]) != *sources.file(reading.files[0]).path);
        found.retain(|reading| {
            let (first, resources) = (reading.files[0], &reading.resources);
            let stands_alone = resources.iter().all(|resource| resource.facts.stands_alone)
                || (paths::has_extension(&sources.file(first).path, &["py"]) && reading.targets.is_empty());
            let is_policy = !resources.is_empty() && resources.iter().all(|resource| resource.kind == Kind::Policy);
            !stands_alone || is_policy || *read_as.entry(own_path(first)).or_insert(first) == first
        });
    }
}

fn mark_secrets(sources: &Sources, reading: &Reading) {
    reading.resources.par_iter().for_each(|resource| {
        secret::each_secret("", &resource.spec, &mut |_, node| sources.mark_secret(node.span()));
    });
}

fn expand(context: &Context<'_>, path: &Path) -> Vec<PathBuf> {
    if context.settings.is_in_snapshot(path) {
        Vec::new()
    } else if path == context.settings.root {
        context.repository_files().to_vec()
    } else if context.sources.is_folder(path) {
        if context.sources.is_within_reach(path) { context.files_under(path) } else { Vec::new() }
    } else if context.settings.is_excluded(path) {
        Vec::new()
    } else {
        vec![path.to_owned()]
    }
}

/// Whether a resource may name, or be named by, one outside its own unit.
fn has_ties_elsewhere(settings: &Settings, resource: &Resource) -> bool {
    // A policy given by flag answers every question about policies. Otherwise even having none depends on the rest.
    let seeks_policies = settings.policies.is_empty();
    let is_id = |key: &str| Kind::named_by(key).is_some_and(|kind| kind != Kind::Policy || seeks_policies);
    // Another project may look up any resource by its name. A job is seldom named so, and only a hook pays for looking.
    settings.config.budgets.has_sums()
        || settings.changed
        || resource.facts.id.is_some()
        // An id that the config or a history binds may be named from anywhere.
        || !(settings.config.ids.is_empty() && settings.config.history.is_empty())
        || !matches!(resource.kind, Kind::Job | Kind::Pipeline | Kind::Cluster)
        || (seeks_policies && resource.clusters().iter().any(|cluster| !cluster.spec.has("policy_id")))
        || resource.spec.any(&|node| node.fields().any(|(key, id)| is_id(key) && !matches!(id.value, Value::Ref(_))))
}

/// Drops each bare definition that a named policy loads from its file, so that it does not count as a second policy.
fn drop_definitions_held_twice(resources: &mut Vec<Resource>) {
    let definition_file = |policy: &Resource| policy.spec.get("definition").map(|definition| definition.span().file);
    let named_policies = resources.iter().filter(|found| found.kind == Kind::Policy && !found.facts.bare_definition);
    let held: FxHashSet<FileId> = named_policies.filter_map(definition_file).collect();
    let is_held = |resource: &Resource| resource.facts.bare_definition && held.contains(&resource.span.file);
    let asked_for: FxHashSet<FileId> = resources
        .iter()
        .filter(|resource| is_held(resource) && resource.selected)
        .map(|resource| resource.span.file)
        .collect();
    resources.retain(|resource| !is_held(resource));
    for policy in resources.iter_mut().filter(|resource| resource.kind == Kind::Policy) {
        policy.selected |= definition_file(policy).is_some_and(|file| asked_for.contains(&file));
    }
}
