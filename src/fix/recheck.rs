//! Reads and checks an edited copy of the project. Each resource must be as intended, and there must be no new error.

use std::cell::OnceCell;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::refusal::{Refusal, describe};
use super::trial::{Fault, Trial};
use super::{Texts, reread};
use crate::analysis::Analysis;
use crate::model::{Finding, Node, Provenance, Resource, ResourceId, RuleId, Severity, Value};
use crate::source::{FileId, Sources, Span};
use crate::{check, cost};

pub(super) struct Recheck<'a> {
    before: &'a Analysis,
    prices: &'a cost::Settings,
    /// The resources whose findings the edits may alter.
    watched: Vec<ResourceId>,
    /// The findings before the edits. They are needed only if a trial leaves an error, or a finding like one that it fixes.
    found_before: OnceCell<Tally>,
}

/// What the edits of a trial are meant to achieve.
#[derive(Default)]
pub(super) struct Intent<'a> {
    /// The new spec of each resource that changes.
    pub specs: FxHashMap<ResourceId, Node>,
    /// The findings that must be gone, each with the edit that fixes it.
    pub cured: Vec<(usize, &'a Finding)>,
}

/// What identifies a finding before and after an edit, which may change its line and its message.
#[derive(PartialEq, Eq, Hash)]
struct FindingKey {
    rule: RuleId,
    file: FileId,
    project: Option<String>,
    resource: Option<String>,
    target: Option<String>,
    attribute: Option<String>,
}

type Tally = IndexMap<FindingKey, Found>;

#[derive(Default)]
struct Found {
    findings: usize,
    errors: Vec<String>,
    /// The errors that are neither ignored nor in the baseline. An error that moves may leave its comment or its
    /// baseline entry behind.
    reported_errors: Vec<String>,
}

impl<'a> Recheck<'a> {
    pub fn new(before: &'a Analysis, prices: &'a cost::Settings, edited: impl Iterator<Item = ResourceId>) -> Self {
        let mut watched = Vec::from_iter(before.graph.users_of(edited));
        watched.sort_unstable();
        Self { before, prices, watched, found_before: OnceCell::new() }
    }

    /// Reads and checks the edited files. Returns them if they have just the intended changes, and otherwise what went
    /// wrong.
    pub fn confirm(&self, texts: &Texts, intent: &Intent<'_>, trial: &Trial) -> Result<Sources, Vec<Fault>> {
        let unreadable = || vec![trial.fault([], None)];
        let after = reread(self.before, texts, self.before.settings.clone()).map_err(|_| unreadable())?;
        let (old, new) = (self.before.inventory.resources(), after.inventory.resources());
        let is_same = |(old, new): (&Resource, &Resource)| (old.kind, &old.target) == (new.kind, &new.target);
        if old.len() != new.len() || !old.iter().zip(new).all(is_same) {
            let faults = self.new_errors(&tally(&after, self.prices, &[]), trial);
            return Err(if faults.is_empty() { unreadable() } else { faults });
        }
        let found = tally(&after, self.prices, &self.watched);
        let mut faults = self.stray_changes(new, intent, trial);
        faults.extend(self.new_errors(&found, trial));
        faults.extend(self.survivors(&found, intent, trial));
        if faults.is_empty() { Ok(after.sources) } else { Err(faults) }
    }

    /// A fault for each place where a resource is not as intended.
    fn stray_changes(&self, after: &[Resource], intent: &Intent<'_>, trial: &Trial) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (old, new) in self.before.inventory.resources().iter().zip(after) {
            let wanted = intent.specs.get(&old.id);
            let places = unexpected(old, wanted.unwrap_or(&old.spec), new);
            if places.is_empty() {
                continue;
            }
            let reason = if wanted.is_some() { Refusal::Inexact } else { Refusal::AlsoChanges }(describe(old));
            let mut causes: Vec<Vec<usize>> = places.iter().map(|place| trial.editing(*place)).collect();
            causes.retain(|suspects| !suspects.is_empty());
            if causes.is_empty() {
                causes.push(trial.about(&old.project, &old.address()));
            }
            faults.extend(causes.into_iter().map(|suspects| trial.fault(suspects, Some(reason.clone()))));
        }
        faults
    }

    fn new_errors(&self, found: &Tally, trial: &Trial) -> Vec<Fault> {
        let nothing = Found::default();
        let with_errors = found.iter().filter(|(_, now)| !now.errors.is_empty() || !now.reported_errors.is_empty());
        let fault = |(key, now): (&FindingKey, &Found)| {
            let known = self.found_before(key).unwrap_or(&nothing);
            let error = now.errors.get(known.errors.len()).or(now.reported_errors.get(known.reported_errors.len()))?;
            let resource = key.project.as_ref().zip(key.resource.as_ref());
            let likely = resource.map(|(project, address)| trial.about(project, address)).unwrap_or_default();
            Some(trial.fault(trial.narrowed_to(key.file, likely), Some(Refusal::NewError(error.clone()))))
        };
        with_errors.filter_map(fault).collect()
    }

    /// A fault for each finding that an edit should have removed and did not.
    fn survivors(&self, found: &Tally, intent: &Intent<'_>, trial: &Trial) -> Vec<Fault> {
        let mut cured: IndexMap<FindingKey, Vec<usize>> = IndexMap::new();
        for (at, finding) in &intent.cured {
            cured.entry(FindingKey::of(finding)).or_default().push(*at);
        }
        let before = |key: &FindingKey| self.found_before(key).map_or(0, |found| found.findings);
        cured.retain(|key, fixes| found.get(key).is_some_and(|now| now.findings + fixes.len() > before(key)));
        cured.into_values().map(|fixes| trial.fault(fixes, None)).collect()
    }

    fn found_before(&self, key: &FindingKey) -> Option<&Found> {
        self.found_before.get_or_init(|| tally(self.before, self.prices, &self.watched)).get(key)
    }
}

impl FindingKey {
    fn of(finding: &Finding) -> Self {
        let Finding { rule, span, project, resource, target, attribute, .. } = finding;
        let [project, resource, target, attribute] = [project, resource, target, attribute].map(Clone::clone);
        Self { rule: *rule, file: span.file, project, resource, target, attribute }
    }
}

fn tally(analysis: &Analysis, prices: &cost::Settings, ids: &[ResourceId]) -> Tally {
    let resources: Vec<&Resource> = ids.iter().map(|id| &analysis.inventory[*id]).collect();
    let findings = check::before_exceptions(analysis, prices, &resources);
    let errors: Vec<Finding> = findings.iter().filter(|one| one.severity == Severity::Error).cloned().collect();
    let mut tally = Tally::new();
    for finding in &findings {
        tally.entry(FindingKey::of(finding)).or_default().findings += 1;
    }
    for error in &errors {
        tally.entry(FindingKey::of(error)).or_default().errors.push(error.message.clone());
    }
    if !errors.is_empty() {
        for error in check::after_exceptions(analysis, errors) {
            tally.entry(FindingKey::of(&error)).or_default().reported_errors.push(error.message);
        }
    }
    tally
}

/// The places in the old spec at which the new spec differs from the wanted one.
fn unexpected(old: &Resource, wanted: &Node, new: &Resource) -> Vec<Span> {
    let (mut expected, mut actual) = (wanted.clone(), new.spec.clone());
    if old.facts.compute_overridden {
        // A target that moves every task to one cluster starts none of the job's own.
        expected.remove("job_clusters");
        actual.remove("job_clusters");
    }
    let mut places = Vec::new();
    differences("", &expected, &actual, &mut places);
    places
}

/// Adds the places at which two values differ. A deploy tool may change a value's type and add its defaults, and
/// neither counts.
fn differences(key: &str, expected: &Node, actual: &Node, places: &mut Vec<Span>) {
    let counts = |node: &Node| node.origin.provenance != Provenance::ToolDefault;
    match (&expected.value, &actual.value) {
        (ours, theirs) if ours == theirs => {}
        (Value::Map(ours), Value::Map(theirs)) => {
            for (key, entry) in ours.entries() {
                match theirs.get(key) {
                    Some(other) => differences(key, &entry.node, other, places),
                    None if counts(&entry.node) => places.push(entry.key_span),
                    None => {}
                }
            }
            if theirs.iter().any(|(key, node)| ours.get(key).is_none() && counts(node)) {
                places.push(expected.span());
            }
        }
        (Value::List(ours), Value::List(theirs)) if ours.len() == theirs.len() => {
            for (ours, theirs) in in_order(key, ours).zip(in_order(key, theirs)) {
                differences("", ours, theirs, places);
            }
        }
        _ if expected.is_scalar() && expected.to_text() == actual.to_text() => {}
        _ => places.push(expected.span()),
    }
}

/// A list's items in the order in which they are compared. The order of job clusters and libraries means nothing, and a
/// new item may land before those that a target adds.
fn in_order<'a>(key: &str, items: &'a [Node]) -> impl Iterator<Item = &'a Node> + use<'a> {
    let mut items: Vec<&Node> = items.iter().collect();
    match key {
        "job_clusters" => items.sort_by_cached_key(|item| item.get("job_cluster_key").and_then(Node::to_text)),
        "libraries" => items.sort_by_cached_key(|item| item.to_json().to_string()),
        _ => {}
    }
    items.into_iter()
}
