//! An object's entries, in written order, each with the place of its key.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Node;
use crate::source::Span;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Map {
    entries: IndexMap<Arc<str>, Entry, FxBuildHasher>,
    /// There may be more keys than these, as after `f(a=1, **unknown)`: a missing one is unknown, not absent.
    pub open: bool,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub key_span: Span,
    pub node: Node,
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl Map {
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.entries.get_mut(key).map(|entry| &mut entry.node)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// Sets a key, keeping its position if it had one. Gives back what it replaced.
    pub fn insert(&mut self, key: &str, key_span: Span, node: Node) -> Option<Entry> {
        self.entries.insert(key.into(), Entry { key_span, node })
    }

    pub fn remove(&mut self, key: &str) -> Option<Entry> {
        self.entries.shift_remove(key)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut Entry) -> bool) {
        self.entries.retain(|key, entry| keep(key, entry));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.entries().map(|(key, entry)| (key, &entry.node))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries.iter().map(|(key, entry)| (&**key, entry))
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = (&str, &mut Entry)> {
        self.entries.iter_mut().map(|(key, entry)| (&**key, entry))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(|key| &**key)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

/// Each key is taken to be written where its value is.
impl<K: AsRef<str>> FromIterator<(K, Node)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Node)>>(pairs: I) -> Self {
        let mut map = Self::default();
        for (key, node) in pairs {
            map.insert(key.as_ref(), node.span(), node);
        }
        map
    }
}
