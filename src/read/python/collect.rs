//! Merging what the programs declared into readings that hold each resource once.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::eval::Outcome;
use crate::model::{Kind, Node, Orchestration, Provenance, Recurrence, Resource, Submitted, Unknown, Value};
use crate::read::{Context, Reading};
use crate::source::{FileId, Span};

/// One entry file, and what running it gave.
pub struct Program {
    pub reading: Reading,
    pub outcomes: Vec<Outcome>,
}

/// What makes two results the same resource: the same call in the source, key, target and DAG.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    span: Span,
    key: String,
    target: Option<String>,
    workflow: Option<String>,
}

pub fn readings(context: &Context<'_>, programs: Vec<Program>) -> Vec<Reading> {
    let called = called_elsewhere(&programs);
    let mut declared: FxHashMap<Identity, Vec<Node>> = FxHashMap::default();
    let mut said = FxHashSet::default();
    let mut readings = Vec::new();
    for Program { mut reading, outcomes } in programs {
        let (mut resources, mut restated) = (Vec::new(), Vec::new());
        for outcome in outcomes.into_iter().filter(|outcome| outcome.root.is_none_or(|root| !called.contains(&root))) {
            resources.extend(outcome.resources);
            restated.extend(outcome.restated);
            reading.findings.extend(outcome.findings);
        }
        reading.resources = merged(resources, restated);
        make_ambiguous_references_unknown(&mut reading.resources);
        // A module that several programs import declares the same things in each.
        reading.resources.retain(|resource| {
            let specs = declared.entry(identity(resource)).or_default();
            let is_new = !specs.iter().any(|spec| is_alike(spec, &resource.spec));
            specs.extend(is_new.then(|| resource.spec.clone()));
            is_new
        });
        reading.findings.retain(|found| {
            said.insert((found.span, found.message.clone(), found.resource.clone(), found.target.clone()))
        });
        if !reading.resources.is_empty() || !reading.findings.is_empty() || !reading.targets.is_empty() {
            add_source_files(context, &mut reading);
            readings.push(reading);
        }
    }
    readings
}

/// The functions that were run with unknown arguments although some other code calls them.
fn called_elsewhere(programs: &[Program]) -> FxHashSet<Span> {
    let outcomes = || programs.iter().flat_map(|program| &program.outcomes);
    let reach: FxHashMap<Span, &FxHashSet<Span>> =
        outcomes().filter_map(|run| Some((run.root?, &run.reached))).collect();
    let mut called = FxHashSet::default();
    for caller in outcomes() {
        // Functions that only call each other are all kept.
        let calls_back = |function: &Span| {
            caller.root.zip(reach.get(function)).is_some_and(|(root, reached)| reached.contains(&root))
        };
        called
            .extend(caller.reached.iter().filter(|function| Some(**function) != caller.root && !calls_back(function)));
    }
    called
}

fn identity(resource: &Resource) -> Identity {
    let workflow = resource.facts.orchestration.as_ref().map(|orchestration| orchestration.workflow.clone());
    Identity { span: resource.span, key: resource.key.clone(), target: resource.target.clone(), workflow }
}

fn merged(resources: Vec<Resource>, restated: Vec<Resource>) -> Vec<Resource> {
    let mut distinct: IndexMap<Identity, Resource> = IndexMap::new();
    let further = resources.into_iter().map(|resource| (resource, true));
    for (resource, is_another) in further.chain(restated.into_iter().map(|resource| (resource, false))) {
        match distinct.get_mut(&identity(&resource)) {
            Some(first) => absorb(first, resource, is_another),
            None => drop(distinct.insert(identity(&resource), resource)),
        }
    }
    distinct.into_values().collect()
}

/// Merges `other` into `first`. `is_another` says that they are separate resources, and not two versions of one.
fn absorb(first: &mut Resource, other: Resource, is_another: bool) {
    if !is_another {
        let requests = &mut first.facts.requests;
        requests.extend(requests.is_empty().then(|| first.spec.clone()));
        requests.extend((!requests.contains(&other.spec)).then(|| other.spec.clone()));
    }
    keep_what_is_shared(&mut first.spec, &other.spec);
    let (ours, theirs) = (&mut first.facts, other.facts);
    ours.partial |= theirs.partial;
    ours.id = ours.id.take().or(theirs.id);
    match ours.orchestration.as_mut().zip(theirs.orchestration) {
        Some((ours, theirs)) => absorb_orchestration(ours, *theirs, is_another),
        None => ours.uncounted |= theirs.uncounted || is_another,
    }
}

fn absorb_orchestration(ours: &mut Orchestration, theirs: Orchestration, is_another: bool) {
    ours.fans_out |= theirs.fans_out || is_another;
    if ours.recurrence != theirs.recurrence || ours.concurrent_runs != theirs.concurrent_runs {
        ours.recurrence = Recurrence::Unknown("the DAG's schedule is decided when it is loaded".to_owned());
    }
    if ours.submitted != theirs.submitted {
        ours.submitted = Submitted::Sometimes("whether it runs is decided when its DAG is loaded");
    }
    ours.upstream.extend(theirs.upstream);
    ours.upstream.sort();
    ours.upstream.dedup();
}

/// Whether two specs are equal if all unknowns count as equal.
fn is_alike(ours: &Node, theirs: &Node) -> bool {
    match (&ours.value, &theirs.value) {
        (Value::Unknown(_), Value::Unknown(_)) => true,
        (Value::List(own), Value::List(other)) => {
            own.len() == other.len() && own.iter().zip(other.iter()).all(|(a, b)| is_alike(a, b))
        }
        (Value::Map(own), Value::Map(other)) => {
            own.len() == other.len()
                && own.iter().all(|(key, node)| other.get(key).is_some_and(|other| is_alike(node, other)))
        }
        _ => ours == theirs,
    }
}

/// Makes unknown each value of `ours` that differs in `theirs`.
pub fn keep_what_is_shared(ours: &mut Node, theirs: &Node) {
    if ours == theirs || ours.as_unknown().is_some() {
        return;
    }
    if let (Some(other), Some(own)) = (theirs.as_map(), ours.as_map_mut()) {
        own.open_if(other.is_open());
        for (key, entry) in own.entries_mut() {
            match other.get(key) {
                Some(node) => keep_what_is_shared(&mut entry.node, node),
                None => entry.node = varying(&entry.node),
            }
        }
        for (key, entry) in other.entries() {
            if own.get(key).is_none() {
                own.insert(key, entry.key_span, varying(&entry.node));
            }
        }
    } else if theirs.is_list()
        && ours.items().len() == theirs.items().len()
        && let Some(items) = ours.items_mut()
    {
        items.iter_mut().zip(theirs.items()).for_each(|(own, other)| keep_what_is_shared(own, other));
    } else {
        *ours = varying(ours);
    }
}

fn varying(node: &Node) -> Node {
    let hint = "if the calls declare different things, give each its own name, written in the code";
    let unknown = Unknown::hinted("a value that differs from one call to the next", hint);
    Node::with(unknown, node.origin.use_site(), Provenance::Computed)
}

/// Makes unknown each reference to a key that several resources share.
fn make_ambiguous_references_unknown(resources: &mut [Resource]) {
    let mut counts: FxHashMap<(Kind, String, Option<String>), usize> = FxHashMap::default();
    for resource in resources.iter() {
        *counts.entry((resource.kind, resource.key.clone(), resource.target.clone())).or_default() += 1;
    }
    counts.retain(|_, count| *count > 1);
    for Resource { spec, target, .. } in resources.iter_mut().filter(|_| !counts.is_empty()) {
        spec.visit_mut(&mut |node| {
            let Value::Ref(to) = &node.value else { return };
            if counts.contains_key(&(to.kind, to.key.clone(), target.clone())) {
                *node = Node::unknown(format!("the id of a {} called {}", to.kind, to.key), node.origin.use_site());
            }
        });
    }
}

/// Lists, after the entry file, the modules that the resources drew values from.
fn add_source_files(context: &Context<'_>, reading: &mut Reading) {
    let mut files: FxHashSet<FileId> = FxHashSet::default();
    for resource in &reading.resources {
        files.insert(resource.span.file);
        resource.spec.visit(&mut |node| files.extend(node.origin.via().chain([node.span()]).map(|span| span.file)));
    }
    // A file that is given as a policy is still to be read for its own sake.
    let policies = context.settings.policy_paths();
    let mut files: Vec<_> = files.into_iter().map(|file| context.sources.file(file)).collect();
    files.retain(|file| !reading.files.contains(&file.id) && !policies.contains(&file.path.to_path_buf()));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    reading.files.extend(files.iter().map(|file| file.id));
}
