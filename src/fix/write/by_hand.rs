//! Changes to Terraform, Pulumi, Python and Data Factory, which are shown at their lines and left to the user.

use rustc_hash::FxHashMap;

use super::notation::Notation;
use super::{Outcome, Step, net, settings};
use crate::analysis::Analysis;
use crate::fix::refusal::{Refusal, describe};
use crate::model::{Action, Change, Dialect, Node, Provenance, Resource, ResourceId, secret};
use crate::source::{Sources, Span};
use crate::text::{distinct, printable};

/// One place to edit.
#[derive(Debug, Clone, PartialEq)]
pub struct HandEdit {
    /// The entry that changes, or the block that gains one.
    pub at: Span,
    /// What is edited, such as "job nightly".
    pub subject: String,
    /// The lines to remove and to add, each starting with `-` or `+`. The lines around them are never shown, as they
    /// may hold secrets.
    pub lines: Vec<String>,
}

/// The first outcome of each step: `ByHand` if it changes code, and otherwise unconfirmed until it is tried.
pub(super) fn outcomes(analysis: &Analysis, steps: &[Step]) -> Vec<Outcome> {
    let Analysis { sources, inventory, .. } = analysis;
    let mut specs: FxHashMap<ResourceId, Node> = FxHashMap::default();
    let mut outcomes = Vec::new();
    for step in steps {
        let resources = distinct(step.changes.iter().map(|(id, _)| *id)).into_iter().map(|id| &inventory[id]);
        if !resources.clone().any(|resource| resource.facts.dialect.is_some() || Notation::is_code(sources, resource)) {
            outcomes.push(Outcome::Refused(Refusal::Unconfirmed));
            continue;
        }
        let mut edits = Vec::new();
        for resource in resources {
            let spec = specs.entry(resource.id).or_insert_with(|| resource.spec.clone());
            let old = spec.clone();
            for (_, change) in step.changes.iter().filter(|(id, _)| *id == resource.id) {
                change.apply(spec);
            }
            if let Some(dialect) = resource.facts.dialect {
                edits.extend(in_dialect(dialect, resource, &old, spec));
                continue;
            }
            let changes = net::paired(&old, spec, net::changes(&old, spec));
            edits.extend(changes.iter().filter_map(|change| hand_edit(sources, resource, &old, change)));
        }
        if !step.settings.is_empty() {
            let lines = step.settings.iter().map(|setting| format!("+ {setting}")).collect();
            edits.push(HandEdit { at: settings::file(analysis).start(), subject: "settings".into(), lines });
        }
        outcomes.push(Outcome::ByHand(joined(edits)));
    }
    outcomes
}

/// The lines that differ in each task's compute. Tasks that share their settings give one edit.
fn in_dialect(dialect: &Dialect, resource: &Resource, old: &Node, new: &Node) -> Vec<HandEdit> {
    let written = |spec: &Node| {
        let holders = spec.items_of("tasks").iter().chain(spec.items_of("job_clusters"));
        Vec::from_iter(holders.map(|holder| (dialect.write)(holder.at("for_each_task.task").unwrap_or(holder))))
    };
    let mut edits = Vec::new();
    for ((before, after), in_the_file) in written(old).into_iter().zip(written(new)).zip(written(&resource.spec)) {
        let lacking = |lines: &[(String, Span)], others: &[(String, Span)]| {
            Vec::from_iter(lines.iter().filter(|(line, _)| others.iter().all(|(other, _)| other != line)).cloned())
        };
        let (removed, added) = (lacking(&before, &after), lacking(&after, &before));
        // A line that an earlier step adds has no place yet.
        let is_in_the_file = |(_, span): &&(String, Span)| in_the_file.iter().any(|(_, own)| own == span);
        let at = removed.iter().find(is_in_the_file).or(in_the_file.last()).map_or(resource.span, |(_, span)| *span);
        let signed = removed.iter().map(|line| ('-', line)).chain(added.iter().map(|line| ('+', line)));
        let lines: Vec<String> = signed.map(|(sign, (line, _))| format!("{sign} {}", printable(line))).collect();
        let edit = HandEdit { at, subject: describe(resource), lines };
        if !edit.lines.is_empty() && !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    edits
}

fn hand_edit(sources: &Sources, resource: &Resource, spec: &Node, change: &Change) -> Option<HandEdit> {
    let (key, parent) = change.path.split_last()?;
    let is_written = |node: &&Node| node.origin.provenance != Provenance::ToolDefault;
    let holder = spec.descendant(parent)?;
    let notation = Notation::of(sources, resource, holder);
    let within = parent.last().map_or("", String::as_str);
    let old = holder.get(key).filter(is_written).filter(|_| !matches!(change.action, Action::Append(_)));
    let at = old.and(holder.key_span(key)).unwrap_or(if parent.is_empty() { resource.span } else { holder.span() });
    let removed = old.map(|old| match expression(sources, at, old) {
        Some(expression) => vec![notation.pair(key, &expression)],
        None => notation.entry(within, key, old),
    });
    let added = match &change.action {
        Action::Set(value) => notation.entry(within, key, &holder.replaced(value.clone())),
        Action::Replace(entries) => entries.iter().flat_map(|(key, node)| notation.entry(within, key, node)).collect(),
        Action::Append(items) => notation.entry(within, key, &holder.replaced(items.clone())),
        Action::Rename(name) => notation.entry(within, name, old?),
    };
    let signed =
        |sign: char, lines: Vec<String>| lines.into_iter().map(move |line| format!("{sign} {}", printable(&line)));
    let lines = signed('-', removed.unwrap_or_default()).chain(signed('+', added)).collect();
    Some(HandEdit { at, subject: describe(resource), lines })
}

/// The expression that gives a single value, if it is on the line of its key and is no secret.
fn expression(sources: &Sources, key: Span, value: &Node) -> Option<String> {
    let file = sources.file(key.file);
    let line = file.span(key.end as usize..file.line_range(file.line_index(key.start as usize)).end);
    let span = Some(value.origin.use_site()).filter(|span| line.contains(*span) && value.as_map().is_none())?;
    let is_secret = value.as_str().is_some_and(|text| secret::is_masked(file.slice(key), text));
    (!is_secret).then(|| secret::redact(file.slice(span)).into_owned())
}

/// Joins neighbouring edits that are for the same place.
fn joined(mut edits: Vec<HandEdit>) -> Vec<HandEdit> {
    edits.dedup_by(|later, earlier| {
        let is_same = later.at == earlier.at;
        if is_same && later.lines != earlier.lines {
            earlier.lines.append(&mut later.lines);
        }
        is_same
    });
    edits
}
