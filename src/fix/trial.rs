//! Finds out which edits can be made. All are tried at once, so trying hundreds takes as long as trying one.
//!
//! An edit here is a fix or a step, given by its index.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Texts;
use super::edit::{self, Operation};
use super::files::Files;
use super::refusal::Refusal;
use crate::model::Resource;
use crate::source::{FileId, Span};

/// How many times the project is read again. An edit that is still unconfirmed after that is not made.
const MOST_TRIALS: usize = 12;

/// Something that went wrong in a trial.
pub(super) struct Fault {
    /// The edits on trial that may have caused it, in order. Never empty.
    suspects: Vec<usize>,
    reason: Option<Refusal>,
}

/// What the trials so far have shown. `T` is the result of a successful trial.
#[derive(Default)]
pub(super) struct Settled<T> {
    pub accepted: Vec<usize>,
    pub refused: Vec<(usize, Refusal)>,
    /// The result of the last successful trial, which included every accepted edit.
    pub result: T,
}

impl<T> Settled<T> {
    /// Tries `edits` until each is accepted or refused. `attempt` makes one trial, with the edits on trial and those
    /// accepted before, in order.
    ///
    /// If a fault has one suspect, that edit is refused. If it has several, half of them wait until the others are
    /// settled.
    pub fn settle(&mut self, mut edits: Vec<usize>, attempt: impl Fn(Trial, &[usize]) -> Result<T, Vec<Fault>>) {
        let mut waiting = Vec::new();
        for _ in 0..MOST_TRIALS {
            if edits.is_empty() {
                edits = std::mem::take(&mut waiting);
                edits.sort_unstable();
            }
            if edits.is_empty() {
                return;
            }
            let mut all = [&self.accepted[..], &edits].concat();
            all.sort_unstable();
            match attempt(Trial { edits: edits.clone(), ..Trial::default() }, &all) {
                Ok(result) => {
                    self.accepted.append(&mut edits);
                    self.result = result;
                }
                Err(faults) => self.thin_out(faults, &mut edits, &mut waiting),
            }
        }
    }

    fn thin_out(&mut self, mut faults: Vec<Fault>, edits: &mut Vec<usize>, waiting: &mut Vec<usize>) {
        let mut out = IndexSet::new();
        faults.sort_by_key(|fault| (fault.suspects.len(), fault.reason.is_none()));
        for Fault { suspects, reason } in faults {
            match suspects[..] {
                // An edit that was just taken out may have caused this fault too.
                _ if suspects.iter().any(|at| out.contains(at)) => {}
                [culprit] => {
                    out.insert(culprit);
                    self.refused.extend(reason.map(|reason| (culprit, reason)));
                }
                _ => {
                    out.extend(&suspects[suspects.len() / 2..]);
                    waiting.extend(&suspects[suspects.len() / 2..]);
                }
            }
        }
        edits.retain(|at| !out.contains(at));
    }
}

/// One attempt: what is done to the files, and which edit to suspect of a fault.
#[derive(Default)]
pub(super) struct Trial {
    /// The edits on trial: those that are not yet accepted, in order.
    edits: Vec<usize>,
    operations: IndexMap<FileId, IndexMap<Operation, Vec<usize>>>,
    /// The edits that replace the text at a span, in the order of the text.
    replacing: FxHashMap<FileId, Vec<(Span, Vec<usize>)>>,
    /// The edits that add to a map or a list.
    adding: FxHashMap<Span, Vec<usize>>,
    /// The edits that are meant for each resource, by its project and address, in any target.
    by_resource: FxHashMap<(String, String), Vec<usize>>,
    files_edited: FxHashSet<(usize, FileId)>,
}

impl Trial {
    pub fn add(&mut self, edit: usize, operation: Operation) {
        let file = operation.span().file;
        self.files_edited.insert((edit, file));
        self.operations.entry(file).or_default().entry(operation).or_default().push(edit);
    }

    pub fn is_meant_for(&mut self, edit: usize, resource: &Resource) {
        self.by_resource.entry((resource.project.clone(), resource.address())).or_default().push(edit);
    }

    /// The files' texts after the operations.
    pub fn edit(&mut self, files: &Files<'_>) -> Result<Texts, Vec<Fault>> {
        let (mut texts, mut faults) = (Texts::new(), Vec::new());
        for (file, operations) in std::mem::take(&mut self.operations) {
            let clashes = self.index(file, &operations);
            if !clashes.is_empty() {
                faults.extend(clashes.into_iter().map(|edits| self.fault(edits, None)));
                continue;
            }
            match files.document(file).and_then(|document| edit::apply(&document, &Vec::from_iter(operations.keys()))) {
                Some(text) => drop(texts.insert(file, text)),
                None => faults.push(self.fault(operations.into_values().flatten(), None)),
            }
        }
        if faults.is_empty() { Ok(texts) } else { Err(faults) }
    }

    /// Records which edits touch which text. Returns the edits behind each pair of operations that overlap.
    fn index(&mut self, file: FileId, operations: &IndexMap<Operation, Vec<usize>>) -> Vec<Vec<usize>> {
        let mut in_order = Vec::from_iter(operations);
        in_order.sort_by_key(|(one, _)| (one.span().start, !one.adds(), u32::MAX - one.span().end));
        let (replacing, mut clashes) = (self.replacing.entry(file).or_default(), Vec::new());
        for (operation, edits) in in_order {
            match replacing.last().filter(|(open, _)| operation.span().start < open.end) {
                Some((_, others)) => clashes.push([&others[..], edits].concat()),
                None if operation.adds() => self.adding.entry(operation.span()).or_default().extend(edits),
                None => replacing.push((operation.span(), edits.clone())),
            }
        }
        clashes
    }

    /// A fault whose suspects are those of `likely` that are on trial. If there are none, every edit on trial is a
    /// suspect.
    pub fn fault(&self, likely: impl IntoIterator<Item = usize>, reason: Option<Refusal>) -> Fault {
        let mut suspects = self.on_trial(likely);
        suspects.sort_unstable();
        suspects.dedup();
        Fault { suspects: if suspects.is_empty() { self.edits.clone() } else { suspects }, reason }
    }

    /// The edits on trial that replace the text at a place, or add to it.
    pub fn editing(&self, place: Span) -> Vec<usize> {
        let replacing = self.replacing.get(&place.file).and_then(|all| {
            let (span, edits) = all[..all.partition_point(|(span, _)| span.start <= place.start)].last()?;
            span.contains(place).then_some(edits)
        });
        self.on_trial(replacing.into_iter().chain(self.adding.get(&place)).flatten().copied())
    }

    /// The edits on trial that are meant for a resource, in any target.
    pub fn about(&self, project: &str, address: &str) -> Vec<usize> {
        self.on_trial(self.by_resource.get(&(project.into(), address.into())).into_iter().flatten().copied())
    }

    /// Narrows the suspects to those that edit a file, if any does. An empty `likely` stands for every edit on trial.
    pub fn narrowed_to(&self, file: FileId, likely: Vec<usize>) -> Vec<usize> {
        let likely = if likely.is_empty() { self.edits.clone() } else { likely };
        let editing = Vec::from_iter(likely.iter().copied().filter(|at| self.files_edited.contains(&(*at, file))));
        if editing.is_empty() { likely } else { editing }
    }

    fn on_trial(&self, edits: impl IntoIterator<Item = usize>) -> Vec<usize> {
        edits.into_iter().filter(|at| self.edits.binary_search(at).is_ok()).collect()
    }
}
