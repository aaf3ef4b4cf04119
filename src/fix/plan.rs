//! Groups findings into fixes. Findings that need the same edit are fixed together or not at all.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::edit::Operation;
use super::files::Files;
use super::locate;
use crate::model::{Action, Change, Finding, Inventory, Node, Remedy, Resource, Safety};

/// The edits to the text that fix one finding, or several findings with one cause.
pub(super) struct Fix<'a> {
    pub safety: Safety,
    pub operations: IndexSet<Operation>,
    pub cures: Vec<Cure<'a>>,
}

/// One finding that a fix removes.
pub(super) struct Cure<'a> {
    /// Its index among the reported findings. `None` for a finding in a target that was not asked for.
    pub index: Option<usize>,
    pub finding: &'a Finding,
    pub remedy: &'a Remedy,
    pub resource: &'a Resource,
}

/// The fixes of the findings that have one, the safe fixes first. `elsewhere` has the findings of the targets that were
/// not asked for.
pub(super) fn fixes<'a>(
    files: &Files<'_>,
    inventory: &'a Inventory,
    findings: &'a [Finding],
    elsewhere: &'a [Finding],
) -> Vec<Fix<'a>> {
    let locate = |index: Option<usize>, finding: &'a Finding| {
        let remedy = finding.remedy.as_deref()?;
        let resource = owner(inventory, finding)?;
        Some((Cure { index, finding, remedy, resource }, locate::operations(files, resource, &remedy.changes)?))
    };
    let mut fixes: Vec<Fix<'a>> = Vec::new();
    let mut needed_by: FxHashMap<Operation, usize> = FxHashMap::default();
    for (cure, operations) in findings.iter().enumerate().filter_map(|(index, finding)| locate(Some(index), finding)) {
        let at = operations.iter().find_map(|operation| needed_by.get(operation).copied()).unwrap_or(fixes.len());
        if at == fixes.len() {
            fixes.push(Fix { safety: Safety::Safe, operations: IndexSet::new(), cures: Vec::new() });
        }
        needed_by.extend(operations.iter().map(|operation| (operation.clone(), at)));
        fixes[at].safety = fixes[at].safety.max(cure.remedy.safety);
        fixes[at].operations.extend(operations);
        fixes[at].cures.push(cure);
    }
    // A fix may also change another target, if the same line of the resource has the same problem there.
    for (cure, operations) in elsewhere.iter().filter_map(|finding| locate(None, finding)) {
        let is_direct =
            cure.remedy.changes.iter().all(|change| edited(cure.resource, change).origin.via().next().is_none());
        if let Some(at) = operations.first().and_then(|operation| needed_by.get(operation)).filter(|_| is_direct) {
            fixes[*at].cures.push(cure);
        }
    }
    // If two fixes overlap, the earlier is made first. A value is best corrected before its cluster is moved.
    fixes.sort_by_key(|fix| (fix.safety, fix.operations.len() > 1));
    fixes
}

/// The resource in which a finding's remedy is to be made. `None` if the finding has no remedy.
pub(super) fn owner<'a>(inventory: &'a Inventory, finding: &Finding) -> Option<&'a Resource> {
    finding.remedy.as_ref()?;
    finding.owner(inventory).filter(|owner| Some(owner.span) == finding.declared_at)
}

/// The path of the value that a change sets or adds to, or of the map in which it renames or replaces an entry.
pub(super) fn edited_path(change: &Change) -> &[String] {
    match change.action {
        Action::Set(_) | Action::Append(_) => &change.path,
        Action::Rename(_) | Action::Replace(_) => &change.path[..change.path.len().saturating_sub(1)],
    }
}

/// The value at a change's [`edited_path`], or the deepest one on the way there that exists.
pub(super) fn edited<'a>(resource: &'a Resource, change: &Change) -> &'a Node {
    let mut node = &resource.spec;
    for key in edited_path(change) {
        let Some(child) = node.child(key) else { break };
        node = child;
    }
    node
}
