//! Turns changes to a resolved spec into operations on the text that the spec came from.

use std::rc::Rc;

use super::document::{Document, WrittenEntry, own_entries};
use super::draft::{Draft, Style, quote_of};
use super::drafter::Drafter;
use super::edit::{self, Operation};
use super::files::Files;
use crate::model::{Action, Change, Entry, Kind, Node, Provenance, Resource, Value};
use crate::source::Span;

/// The operations that make these changes. `None` if some value is computed, or is in a file that cannot be edited.
pub(super) fn operations(files: &Files<'_>, resource: &Resource, changes: &[Change]) -> Option<Vec<Operation>> {
    // A policy's rules that code loads from a JSON file are edited there. Code may do anything with the other files
    // that it loads, so they are left alone.
    let is_code = resource.kind != Kind::Policy && files.document(resource.span.file).is_none();
    if is_code || resource.facts.generated {
        return None;
    }
    let definition = changes.first()?.path.first().and_then(|field| resource.spec.get(field));
    match definition.filter(|_| resource.kind == Kind::Policy) {
        Some(definition) => in_definition(files, definition, changes),
        None => Locator { source: Source::Files(files), spec: &resource.spec, changes }.operations(),
    }
}

/// The operations that change a policy's rules, which may be written inside a string.
fn in_definition(files: &Files<'_>, definition: &Node, changes: &[Change]) -> Option<Vec<Operation>> {
    let inside = |change: &Change| Change::new(&change.path[1..], change.action.clone());
    let changes: Vec<Change> = changes.iter().map(inside).collect();
    let outer = files.document(definition.span().file)?;
    let Some(string) = outer.string_around(definition.span()) else {
        return Locator { source: Source::Files(files), spec: definition, changes: &changes }.operations();
    };
    let embedded = files.embedded(&outer, string)?;
    let spec = embedded.inner.roots.first()?;
    // The new entries hold resolved values, which would cut a rule off from its variables.
    let loses_a_reference = |change: &Change| {
        let rule = change.path.first().and_then(|path| spec.get(path));
        matches!(change.action, Action::Replace(_))
            && rule.is_some_and(|rule| embedded.inner.file.slice(rule.span()).contains("${"))
    };
    if changes.iter().any(loses_a_reference) {
        return None;
    }
    let operations = Locator { source: Source::String(&embedded.inner), spec, changes: &changes }.operations()?;
    operations.into_iter().map(|operation| embedded.lift(&outer, operation)).collect()
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Files(&'a Files<'a>),
    String(&'a Rc<Document>),
}

struct Locator<'a> {
    source: Source<'a>,
    spec: &'a Node,
    changes: &'a [Change],
}

impl Locator<'_> {
    fn operations(&self) -> Option<Vec<Operation>> {
        let replaced = self.changes.iter().filter(|change| matches!(change.action, Action::Replace(_)));
        let leaving = replaced.filter_map(|change| {
            let (document, entry) = self.written(&change.path)?;
            Some(document.file.span(document.extent(&entry)))
        });
        let files = if let Source::Files(files) = self.source { Some(files) } else { None };
        let mut drafter = Drafter { files, leaving: leaving.collect(), moved: String::new() };
        // All content is drafted first, since a comment that moves with it need not stay behind.
        let contents: Vec<_> = self.changes.iter().map(|change| drafter.content(change)).collect::<Option<_>>()?;
        let mut operations = Vec::new();
        for (Change { path, action }, content) in self.changes.iter().zip(contents) {
            match action {
                Action::Set(value) => operations.push(self.set(path, value, content.into_iter().next()?.1)?),
                Action::Rename(name) => operations.push(self.rename(path, name)?),
                Action::Replace(_) => operations.push(self.replace(path, &content, &drafter.moved)?),
                Action::Append(_) => operations.extend(self.append(path, content.into_iter().map(|(_, item)| item))?),
            }
        }
        Some(operations)
    }

    fn set(&self, path: &[String], value: &Value, draft: Draft) -> Option<Operation> {
        let Some(old) = self.node(path).filter(|old| old.origin.provenance != Provenance::ToolDefault) else {
            return self.insert(path, draft);
        };
        let document = self.source.document(old.span())?;
        // Text that is built from parts, or that a flag replaces, is not the value.
        let is_the_value = |literal: &&Node| literal.to_text() == old.to_text() || old.as_bool().is_some();
        document
            .value(old.span())
            .filter(|literal| literal.as_str().is_none_or(|text| !text.contains("${")))
            .filter(is_the_value)?;
        let style = Style::of(&document, document.value(document.parent(old.span())?)?);
        let quote = quote_of(document.file.slice(old.span()));
        let text = match Draft::scalar(value, quote)? {
            Draft::Word(word) if quote.is_none() => word,
            Draft::Word(text) | Draft::Text(text, _) => style.text(&text, quote),
            _ => return None,
        };
        Some(Operation::Rewrite(document.file.span(old.span().start as usize..document.end_of(old.span())), text))
    }

    fn rename(&self, path: &[String], name: &str) -> Option<Operation> {
        let (document, entry) = self.written(path)?;
        let map = document.value(entry.map).filter(|map| !map.has(name))?;
        let text = Style::of(&document, map).text(name, quote_of(document.file.slice(entry.key_span)));
        Some(Operation::Rewrite(entry.key_span, text))
    }

    fn replace(&self, path: &[String], entries: &[(String, Draft)], moved: &str) -> Option<Operation> {
        let (document, old) = self.written(path)?;
        let holder = self.node(path.split_last()?.1)?;
        if entries.iter().any(|(key, _)| *key != old.key && holder.has(key)) {
            return None;
        }
        let extent = document.extent(&old);
        let comments = document.comments(extent.clone()).into_iter().filter(|comment| !moved.contains(comment));
        let comments: Vec<String> = comments.map(|comment| comment.replace("\r\n", "\n")).collect();
        let span = document.file.span(extent);
        Some(match entries {
            [] => Operation::Remove { map: old.map, entry: span, comments },
            _ => Operation::Rewrite(span, edit::replacement(&document, &old, entries, &comments)?),
        })
    }

    fn append(&self, path: &[String], items: impl Iterator<Item = Draft>) -> Option<Vec<Operation>> {
        let (key, parents) = path.split_last()?;
        let map = self.written_map(parents)?;
        match map.get(key) {
            Some(list) if !list.items().is_empty() => {
                Some(items.map(|item| Operation::Append { list: list.span(), item }).collect())
            }
            Some(other) if !other.is_list() => None,
            _ => {
                Some(vec![Operation::Insert { map: map.span(), key: key.clone(), value: Draft::List(items.collect()) }])
            }
        }
    }

    /// Adds an entry to the deepest map on the path that is written.
    fn insert(&self, path: &[String], value: Draft) -> Option<Operation> {
        let (key, parents) = path.split_last()?;
        match self.node(parents).filter(|holder| holder.origin.provenance != Provenance::ToolDefault) {
            Some(_) => Some(Operation::Insert { map: self.written_map(parents)?.span(), key: key.clone(), value }),
            None => self.insert(parents, Draft::Map(vec![(key.clone(), value)])),
        }
    }

    /// The written map to add to. If a target and the top level each give a part of it, this is the part that the
    /// changes are in.
    fn written_map(&self, path: &[String]) -> Option<Node> {
        let around_a_change = self.changes.iter().find_map(|change| {
            let between = change.path.strip_prefix(path)?.split_last()?.1;
            let (document, entry) = self.written(&change.path)?;
            let span = between.iter().rev().try_fold(entry.map, |span, key| {
                let is_that_step =
                    document.entry_of(span).map_or(key.parse::<usize>().is_ok(), |entry| entry.key == *key);
                document.parent(span).filter(|_| is_that_step)
            })?;
            document.value(span).cloned()
        });
        around_a_change.or_else(|| {
            let resolved = self.node(path)?;
            let written = self.source.document(resolved.span())?.value(resolved.span())?.clone();
            // Nothing is added in a format that spells its keys another way, such as Pulumi's camel case.
            let is_respelt = |entry: &WrittenEntry| {
                entry.key.contains(|c: char| c.is_ascii_uppercase()) && !resolved.has(&entry.key)
            };
            (written.as_map().is_some() && !own_entries(&written).iter().any(is_respelt)).then_some(written)
        })
    }

    fn node(&self, path: &[String]) -> Option<&Node> {
        self.spec.descendant(path)
    }

    /// The entry at a path, if it is written under that very key.
    fn written(&self, path: &[String]) -> Option<(Rc<Document>, WrittenEntry)> {
        let (key, parents) = path.split_last()?;
        let Entry { key_span, .. } = self.node(parents)?.as_map()?.entry(key)?;
        let document = self.source.document(*key_span)?;
        let entry = document.entry(*key_span).filter(|entry| entry.key == *key)?.clone();
        Some((document, entry))
    }
}

impl Source<'_> {
    fn document(&self, span: Span) -> Option<Rc<Document>> {
        match self {
            Self::Files(files) => files.document(span.file),
            Self::String(document) => Some(Rc::clone(document)),
        }
    }
}
