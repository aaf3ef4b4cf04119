//! Finds uses of a variable or an anchor outside the resources that bricklint reads, such as in a dashboard. Reading
//! the edited files again would not show that an edit changes those.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::Operation;
use super::files::Files;
use super::plan;
use crate::analysis::Analysis;
use crate::model::{Change, Node, Resource};
use crate::source::{FileId, Location, Span};

pub(super) struct Sharing<'a> {
    analysis: &'a Analysis,
    files: &'a Files<'a>,
    /// Where each reference starts that leads into some resource.
    followed: OnceCell<FxHashSet<(FileId, u32)>>,
    /// The places of the references that lead into no resource, by the name that they refer to.
    unfollowed: OnceCell<FxHashMap<String, Vec<Span>>>,
    aliases: RefCell<FxHashMap<FileId, Vec<Copied>>>,
}

/// A key or value under an anchor, and an alias that copies it to a place outside every resource.
struct Copied {
    original: Span,
    alias: Span,
}

impl<'a> Sharing<'a> {
    pub fn new(analysis: &'a Analysis, files: &'a Files<'a>) -> Self {
        Self { analysis, files, followed: OnceCell::new(), unfollowed: OnceCell::new(), aliases: RefCell::default() }
    }

    /// A place outside every resource that these changes, or the operations that make them, would also change.
    pub fn other_use<'b>(
        &self,
        changes: impl IntoIterator<Item = (&'b Resource, &'b Change)>,
        operations: impl IntoIterator<Item = &'b Operation>,
    ) -> Option<Location> {
        let of_variables = |(resource, change)| {
            plan::edited(resource, change).origin.via().find_map(|reference| self.of_variable(resource, reference))
        };
        let of_anchors = || operations.into_iter().find_map(|one| self.of_anchor(one));
        Some(self.analysis.sources.locate(changes.into_iter().find_map(of_variables).or_else(of_anchors)?))
    }

    fn of_variable(&self, resource: &Resource, reference: Span) -> Option<Span> {
        let sources = &self.analysis.sources;
        let written = sources.slice(reference);
        let name = name_in(written.trim_matches(['"', '\'']))?;
        let uses = self.unfollowed.get_or_init(|| self.unfollowed_references()).get(name)?;
        let folder = sources.absolute(resource.project.as_ref());
        uses.iter().copied().find(|at| at.file == reference.file || sources.file(at.file).path.starts_with(&folder))
    }

    fn unfollowed_references(&self) -> FxHashMap<String, Vec<Span>> {
        let mut references = FxHashMap::<String, Vec<Span>>::default();
        for file in self.analysis.inventory.files.iter().map(|id| self.analysis.sources.file(*id)) {
            for (at, _) in file.text.match_indices("${") {
                let is_comment = file.text[file.line_range(file.line_index(at))].trim_start().starts_with('#');
                // The span of a quoted reference starts at its quote.
                let is_followed = [at, at.saturating_sub(1)].iter().any(|at| self.is_followed(file.id, *at as u32));
                if let Some(name) = name_in(&file.text[at..]).filter(|_| !is_comment && !is_followed) {
                    references.entry(name.to_owned()).or_default().push(file.span(at..at));
                }
            }
        }
        references
    }

    fn of_anchor(&self, operation: &Operation) -> Option<Span> {
        let span = operation.span();
        let document = self.files.document(span.file)?;
        let is_reached = |copied: &&Copied| match operation {
            Operation::Insert { .. } | Operation::Append { .. } => document.parent(copied.original) == Some(span),
            _ => span.contains(copied.original) || copied.original.contains(span),
        };
        let mut aliases = self.aliases.borrow_mut();
        let copies = aliases
            .entry(span.file)
            .or_insert_with(|| if document.text().contains('&') { self.copies(&document.roots) } else { Vec::new() });
        copies.iter().find(is_reached).map(|copied| copied.alias)
    }

    fn copies(&self, roots: &[Node]) -> Vec<Copied> {
        let mut copies = Vec::new();
        let mut record = |node: &Node, original: Span| {
            let alias = node.origin.via().next().filter(|alias| !self.is_followed(alias.file, alias.start));
            copies.extend(alias.map(|alias| Copied { original, alias }));
        };
        for root in roots {
            root.visit(&mut |node| {
                if node.is_scalar() {
                    record(node, node.span());
                }
                let entries = node.as_map().into_iter().flat_map(|map| map.entries());
                let borrowed = entries.filter(|(_, entry)| entry.key_span.start < entry.node.span().start);
                borrowed.for_each(|(_, entry)| record(&entry.node, entry.key_span));
            });
        }
        copies
    }

    fn is_followed(&self, file: FileId, start: u32) -> bool {
        let gather = || {
            let mut followed = FxHashSet::default();
            for resource in self.analysis.inventory.resources() {
                resource.spec.visit(&mut |node| followed.extend(node.origin.via().map(|span| (span.file, span.start))));
            }
            followed
        };
        self.followed.get_or_init(gather).contains(&(file, start))
    }
}

/// The name in the `${...}` that a text starts with. Of nested references, it is the part before the inner one.
fn name_in(text: &str) -> Option<&str> {
    text.strip_prefix("${")?.split(['}', '$', '\n']).next()
}
