//! The net effect of several changes to one spec, as changes to the spec in the file.

use crate::fix::plan::edited_path;
use crate::model::{Action, Change, Node, Provenance, Value};

/// Makes a change, and marks each value on its path as computed, since its text no longer describes it.
pub(super) fn apply(change: &Change, spec: &mut Node) -> Option<()> {
    change.apply(spec)?;
    let mut node = spec;
    for key in edited_path(change) {
        node = node.child_mut(key)?;
        node.origin.span.end = node.origin.span.start;
        node.origin.provenance = Provenance::Computed;
    }
    Some(())
}

/// Whether a change works inside something that an earlier one adds to `old`.
pub(super) fn rests_on(change: &Change, earlier: &Change, old: &Node) -> bool {
    let is_inside = |parent: &[String], key: &str| {
        change.path.strip_prefix(parent).is_some_and(|rest| rest.first().is_some_and(|first| first == key))
    };
    let parent = &earlier.path[..earlier.path.len().saturating_sub(1)];
    match &earlier.action {
        Action::Set(_) => false,
        Action::Rename(name) => is_inside(parent, name),
        Action::Replace(entries) => entries.iter().any(|(key, _)| is_inside(parent, key)),
        Action::Append(_) => {
            let item = change.path.get(..=earlier.path.len()).filter(|item| item.starts_with(&earlier.path));
            item.is_some_and(|item| old.descendant(item).is_none())
        }
    }
}

/// Whether a change may have caused a difference at `path`.
pub(super) fn bears_on(change: &Change, path: &[String]) -> bool {
    let own = edited_path(change);
    own.starts_with(path) || path.starts_with(own)
}

/// The smallest changes that turn one spec into another. No two of them overlap.
pub(super) fn changes(old: &Node, new: &Node) -> Vec<Change> {
    let mut changes = Vec::new();
    compare(&mut Vec::new(), old, new, &mut changes);
    changes
}

fn compare(path: &mut Vec<String>, old: &Node, new: &Node, changes: &mut Vec<Change>) {
    let mut below = |key: &str, old: Option<&Node>, new: Option<&Node>| {
        path.push(key.to_owned());
        match (old, new) {
            (Some(old), Some(new)) => compare(path, old, new, changes),
            (None, Some(new)) => changes.push(Change::new(path.iter(), Action::Set(new.value.clone()))),
            (Some(old), None) if old.origin.provenance != Provenance::ToolDefault => {
                changes.push(Change::new(path.iter(), Action::Replace(Vec::new())));
            }
            (_, None) => {}
        }
        path.pop();
    };
    let action = match (&old.value, &new.value) {
        (ours, theirs) if ours == theirs => return,
        (Value::Map(ours), Value::Map(theirs)) => {
            for key in ours.keys().chain(theirs.keys().filter(|key| ours.get(key).is_none())) {
                below(key, old.get(key), new.get(key));
            }
            return;
        }
        (Value::List(ours), Value::List(theirs)) if ours.len() <= theirs.len() => {
            for (index, item) in ours.iter().enumerate() {
                below(&index.to_string(), Some(item), theirs.get(index));
            }
            if ours.len() == theirs.len() {
                return;
            }
            Action::Append(theirs[ours.len()..].to_vec())
        }
        _ if new.is_scalar() && old.to_text() == new.to_text() => return,
        _ if new.is_scalar() && !old.is_list() && old.as_map().is_none() => Action::Set(new.value.clone()),
        _ => Action::Replace(path.last().map(|key| (key.clone(), new.clone())).into_iter().collect()),
    };
    changes.push(Change::new(path.iter(), action));
}

/// Joins a removal with the additions to the same map, so that the new entries take the place of the removed one.
pub(super) fn paired(old: &Node, new: &Node, changes: Vec<Change>) -> Vec<Change> {
    let mut paired: Vec<Change> = Vec::new();
    let mut gap: Option<usize> = None;
    for change in changes {
        let Some((key, parent)) = change.path.split_last() else { continue };
        let is_new = matches!(change.action, Action::Set(_)) && old.descendant(&change.path).is_none();
        let open = gap.filter(|at| paired[*at].path.split_last().is_some_and(|(_, own)| own == parent));
        if let Some((at, node)) = open.zip(new.descendant(&change.path)).filter(|_| is_new)
            && let Action::Replace(entries) = &mut paired[at].action
        {
            entries.push((key.clone(), node.clone()));
            continue;
        }
        // An entry that `<<` brings in is written further up, under its anchor.
        let is_its_own = |holder: &Node| holder.key_span(key).is_some_and(|span| span.start >= holder.span().start);
        if open.is_none() && change.removes() && old.descendant(parent).is_some_and(is_its_own) {
            gap = Some(paired.len());
        }
        paired.push(change);
    }
    paired
}
