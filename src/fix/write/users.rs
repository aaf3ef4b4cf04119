//! Which resources use a piece of text, through targets, variables and anchors.

use rustc_hash::FxHashMap;

use crate::model::{Action, Change, Inventory, Node, Provenance, Resource};
use crate::source::Span;
use crate::text::distinct;

/// A piece of text that an edit works on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Piece {
    Value(Span),
    Key(Span),
}

/// The resources that use each piece of text, once for each use.
pub(super) struct Users<'a>(FxHashMap<Piece, Vec<&'a Resource>>);

impl Piece {
    /// The text to edit in order to make a change at the place where its value is defined.
    pub fn at_source(spec: &Node, change: &Change) -> Option<Self> {
        if matches!(change.action, Action::Replace(_)) {
            return Self::key(spec, &change.path);
        }
        let is_written = |node: &&Node| node.origin.provenance != Provenance::ToolDefault;
        let mut deepest_first =
            (0..=change.path.len()).rev().filter_map(|depth| spec.descendant(&change.path[..depth]));
        deepest_first.find(is_written).map(Self::whole)
    }

    pub fn whole(node: &Node) -> Self {
        Self::Value(node.span())
    }

    pub fn key(spec: &Node, path: &[String]) -> Option<Self> {
        let (key, parent) = path.split_last()?;
        spec.descendant(parent)?.key_span(key).map(Self::Key)
    }
}

impl<'a> Users<'a> {
    pub fn of(inventory: &'a Inventory, pieces: impl Iterator<Item = Piece>) -> Self {
        let mut users: FxHashMap<Piece, Vec<&Resource>> = pieces.map(|piece| (piece, Vec::new())).collect();
        // `<<` copies a map's entries and not the map, so a map is also known by each key that is written in it.
        let mut maps: FxHashMap<Span, Span> = FxHashMap::default();
        for resource in inventory.resources() {
            resource.spec.visit(&mut |node| {
                if users.contains_key(&Piece::Value(node.span())) {
                    maps.extend(keys_of(node).filter(|key| node.span().contains(*key)).map(|key| (key, node.span())));
                }
            });
        }
        for resource in inventory.resources() {
            resource.spec.visit(&mut |node| {
                if node.origin.provenance == Provenance::ToolDefault {
                    return;
                }
                let merged = keys_of(node).filter_map(|key| maps.get(&key).copied());
                let values = distinct(merged.chain([node.span()])).into_iter().map(Piece::Value);
                for piece in keys_of(node).map(Piece::Key).chain(values) {
                    if let Some(users) = users.get_mut(&piece) {
                        users.push(resource);
                    }
                }
            });
        }
        Self(users)
    }

    pub fn get(&self, piece: Piece) -> &[&'a Resource] {
        self.0.get(&piece).map_or(&[], Vec::as_slice)
    }
}

/// Where the keys of a map are written. A key that a deploy tool added is written nowhere.
fn keys_of(node: &Node) -> impl Iterator<Item = Span> {
    let entries = node.as_map().into_iter().flat_map(|map| map.entries());
    entries.filter(|(_, entry)| entry.key_span != entry.node.span()).map(|(_, entry)| entry.key_span)
}
