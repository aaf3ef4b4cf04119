//! The snapshots that `sync` wrote. They give meaning to the repository's ids, and are reported on only when named.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Reading, request};
use crate::config::snapshot::{self, MANIFEST, Manifest, Part, SECRET, WITHHELD};
use crate::error::Fatal;
use crate::model::{Facts, Finding, Kind, Node, Resource, Snapshot, Unknown, Value, rule, secret};
use crate::syntax;

#[derive(Default)]
pub(super) struct Snapshots {
    pub listed: Vec<Snapshot>,
    /// The resources and findings of all the snapshots. Its files are those that the paths ask for.
    pub reading: Reading,
    /// Each family's definition, by its workspace and id.
    families: FxHashMap<(usize, String), Node>,
}

/// One file of one snapshot.
struct Listing<'a> {
    folder: &'a Path,
    workspace: usize,
    part: Part,
}

/// Reads what the paths ask for, and what the resources of the `repository` may need.
pub(super) fn read(context: &Context<'_>, repository: &[&Resource]) -> Result<Snapshots, Fatal> {
    let (settings, mut snapshots, mut listings) = (context.settings, Snapshots::default(), Vec::new());
    if settings.snapshots.is_empty() {
        return Ok(snapshots);
    }
    let mentions = Mentions::of(repository);
    let policy_paths = settings.policy_paths();
    let is_given =
        |file: &Path| policy_paths.iter().any(|path| settings.is_in_snapshot(path) && file.starts_with(path));
    for folder in &settings.snapshots {
        let is_audited = settings.audits_some_of(folder);
        if !is_audited && repository.is_empty() && !is_given(&Part::Policies.file_in(folder)) {
            continue;
        }
        let manifest = match context.load(&folder.join(MANIFEST)) {
            Ok(file) => Manifest::parse(&file)?,
            Err(finding) => Err(finding),
        };
        let Ok(Manifest { host, parts, .. }) = manifest.map_err(|finding| snapshots.add_damage(*finding)) else {
            continue;
        };
        let is_needed = |part: &Part| match part {
            _ if !parts.contains(part) => false,
            Part::Runs | Part::Usage | Part::Prices => false,
            Part::Jobs => settings.audits(&part.file_in(folder)) || mentions.calls_jobs,
            Part::Pipelines => is_audited || mentions.kinds.contains(&Kind::Pipeline),
            Part::Families => repository.iter().any(|resource| family_of(resource).is_some()),
            Part::Clusters => is_audited || mentions.kinds.contains(&Kind::Cluster),
            Part::Warehouses => is_audited || mentions.kinds.contains(&Kind::Warehouse),
            // A policy may fill in a pool, and --set may name either.
            Part::Policies | Part::Pools => true,
        };
        let workspace = snapshots.listed.len();
        listings.extend(
            Part::ALL.into_iter().filter(is_needed).map(|part| (Listing { folder, workspace, part }, is_audited)),
        );
        let files = [Part::Runs, Part::Usage].into_iter().filter(|part| parts.contains(part));
        // These are streamed later, past the checks that loading makes. Loading one gives the refusal.
        let (history, refused): (Vec<_>, Vec<_>) =
            files.map(|part| part.file_in(folder)).partition(|file| context.sources.may_stream(file));
        snapshots.reading.findings.extend(refused.iter().filter_map(|file| Some(*context.load(file).err()?)));
        snapshots.listed.push(Snapshot { name: snapshot::name_of(folder).to_owned(), host, history });
    }
    let parsed: Vec<_> = listings.par_iter().map(|(listing, _)| listing.parse(context)).collect();
    for ((listing, is_audited), parsed) in listings.iter().zip(parsed) {
        match parsed {
            Ok(list) => snapshots.add(context, listing, &list, (!is_audited).then_some(&mentions)),
            Err(finding) => snapshots.add_damage(*finding),
        }
    }
    Ok(snapshots)
}

impl Snapshots {
    /// Gives a policy its family's rules from its workspace's snapshot. If several snapshots may apply and their rules
    /// differ, it gets none.
    pub fn lend_family(&self, policy: &mut Resource) {
        let Some(id) = family_of(policy).filter(|_| !self.families.is_empty()) else { return };
        let serving = Snapshot::serving(&self.listed, policy);
        let mut definitions = serving.into_iter().filter_map(|at| self.families.get(&(at, id.to_owned())));
        let first = definitions.next();
        policy.facts.family = first.filter(|first| definitions.all(|other| other == *first)).cloned().map(Box::new);
    }

    /// Adds the items of one file. With `only`, it skips the clusters, warehouses, jobs and pipelines that are not
    /// mentioned.
    fn add(&mut self, context: &Context<'_>, listing: &Listing<'_>, list: &Node, only: Option<&Mentions>) {
        let id_of = |item: &Node| item.get(listing.part.id_field()).and_then(Node::to_text).unwrap_or_default();
        let Some(kind) = listing.part.kind() else {
            let definition =
                |family| Some(((listing.workspace, id_of(family)), with_unknowns(family.get("definition")?)));
            return self.families.extend(list.items().iter().filter_map(definition));
        };
        let spec_of = |item: &'_ Node| item.get("settings").filter(|_| kind == Kind::Job).unwrap_or(item).clone();
        let mut bearers = FxHashMap::<String, usize>::default();
        for name in list.items().iter().filter_map(|item| kind.name_in(&spec_of(item)).map(str::to_owned)) {
            *bearers.entry(name).or_default() += 1;
        }
        let selected = context.settings.audits(&listing.part.file_in(listing.folder));
        let project = context.sources.display(listing.folder);
        let only = only.filter(|_| !matches!(kind, Kind::Policy | Kind::Pool));
        for item in list.items() {
            let (id, spec) = (id_of(item), spec_of(item));
            let name = kind.name_in(&spec).filter(|name| ![SECRET, WITHHELD].contains(name));
            if only.is_some_and(|mentions| !mentions.has(&id) && !name.is_some_and(|name| mentions.has(name))) {
                continue;
            }
            // Settings, reports and run history tell resources apart by key.
            let key = match name {
                Some(name) if bearers[name] == 1 => name.to_owned(),
                Some(name) => format!("{name} ({id})"),
                None => id.clone(),
            };
            let facts = Facts {
                id: Some(id),
                host: Some(self.listed[listing.workspace].host.clone()),
                snapshot: Some(listing.workspace),
                fetched: true,
                generated: true,
                ..Facts::default()
            };
            let mut resource = Resource {
                facts: facts.into(),
                selected,
                ..Resource::new(kind, key, &project, spec.span(), with_unknowns(&spec))
            };
            request::finish(&mut resource, context.sources, &mut self.reading.findings);
            self.reading.resources.push(resource);
        }
        self.reading.files.extend(selected.then_some(list.span().file));
    }

    fn add_damage(&mut self, finding: Finding) {
        self.reading.findings.push(finding.help("run `bricklint sync` again, or pass --no-snapshot to ignore it"));
    }
}

impl Listing<'_> {
    /// Parses the file, which must be a list in which each item has its id.
    fn parse(&self, context: &Context<'_>) -> Result<Node, Box<Finding>> {
        let file = context.load(&self.part.file_in(self.folder))?;
        let list = syntax::parse_json(&file)?.root;
        let field = self.part.id_field();
        let is_sound = |item: &&Node| {
            item.get(field).is_some_and(Node::is_scalar)
                && (self.part != Part::Jobs || item.get("settings").is_some_and(|job| job.as_map().is_some()))
        };
        let fault = if list.is_list() { list.items().iter().find(|item| !is_sound(item)) } else { Some(&list) };
        let Some(fault) = fault else { return Ok(list) };
        let settings = if self.part == Part::Jobs { " and `settings`" } else { "" };
        let message =
            format!("a snapshot's {} are a list of objects, each with `{field}`{settings}", self.part.as_str());
        Err(Box::new(Finding::error(rule::SYNTAX_ERROR, fault.span(), message)))
    }
}

/// What the repository defines or names.
#[derive(Default)]
struct Mentions {
    kinds: FxHashSet<Kind>,
    /// Whether some task starts a job by its id or its name.
    calls_jobs: bool,
    /// Ids and names, in lower case.
    handles: FxHashSet<String>,
}

impl Mentions {
    fn of(repository: &[&Resource]) -> Self {
        let (mut mentions, mut calls_jobs) = (Self::default(), false);
        let mut add = |kind, handle: Option<&str>| {
            mentions.kinds.extend(handle.map(|_| kind));
            mentions.handles.extend(handle.map(str::to_lowercase));
        };
        for resource in repository {
            // A job's own runs are matched by name, so the workspace's copy is only needed where one is called.
            if resource.kind != Kind::Job {
                add(resource.kind, resource.facts.id.as_deref());
                add(resource.kind, resource.name());
            }
            for task in resource.tasks_and_nested() {
                let Some((kind, id)) = task.callee().and_then(|field| Some((field.kind, task.spec.at(field.path)?)))
                else {
                    continue;
                };
                calls_jobs |= kind == Kind::Job && !matches!(id.value, Value::Ref(_));
                add(kind, id.to_text().as_deref());
            }
            resource.spec.visit(&mut |node| {
                for (field, kind) in [("existing_cluster_id", Kind::Cluster), ("warehouse_id", Kind::Warehouse)] {
                    add(kind, node.get(field).and_then(Node::to_text).as_deref());
                }
                if let Some(lookup) = node.as_unknown().and_then(|unknown| unknown.lookup.as_ref()) {
                    add(lookup.kind, Some(&lookup.name));
                }
            });
        }
        Self { calls_jobs, ..mentions }
    }

    fn has(&self, handle: &str) -> bool {
        self.handles.contains(&handle.to_lowercase())
    }
}

/// The family from which a policy still has to get its rules.
fn family_of(policy: &Resource) -> Option<&str> {
    let inherits = policy.kind == Kind::Policy && !policy.spec.has("definition");
    inherits.then(|| policy.spec.get("policy_family_id")?.as_str())?
}

/// A spec in which each value that `sync` left out is unknown, so that no verdict rests on it.
fn with_unknowns(spec: &Node) -> Node {
    let mut spec = spec.clone();
    spec.visit_mut(&mut |node| {
        let source = match node.as_str() {
            Some(SECRET) => secret::HIDDEN,
            Some(WITHHELD) => "(withheld)",
            _ => return,
        };
        node.value = Unknown::hinted(source, "`bricklint sync` leaves out what may be a secret").into();
    });
    spec
}
