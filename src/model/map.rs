//! An object's entries, in written order, each with the place of its key.

use rustc_hash::FxHashMap;

use super::Node;
use super::intern::Key;
use crate::source::Span;

/// Up to this many entries, looking through them is quicker than hashing, and takes far less memory.
const FEW: usize = 24;

#[derive(Debug, Clone, Default)]
pub struct Map {
    /// With no room to spare, since most maps are small and are kept.
    entries: Box<[Entry]>,
    /// Each key's position, once there are more than [`FEW`].
    index: Option<Box<Index>>,
    /// There may be more keys than these, as after `f(a=1, **unknown)`: a missing one is unknown, not absent.
    pub open: bool,
}

#[derive(Debug, Clone)]
struct Index(FxHashMap<&'static str, usize>);

#[derive(Debug, Clone)]
pub struct Entry {
    key: Key,
    pub key_span: Span,
    pub node: Node,
}

/// Order does not count.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        (self.open, self.len()) == (other.open, other.len())
            && self.iter().all(|(key, node)| other.get(key) == Some(node))
    }
}

impl Entry {
    pub fn new(key: &str, key_span: Span, node: Node) -> Self {
        Self { key: Key::new(key), key_span, node }
    }

    pub fn key(&self) -> &'static str {
        self.key.as_str()
    }
}

impl Map {
    /// A map of these entries. Where a key comes again, its last value counts, and `on_repeat` is given the entry that
    /// is lost and the place of the key that replaces it.
    pub fn of(entries: Box<[Entry]>, mut on_repeat: impl FnMut(Entry, Span)) -> Self {
        let mut map = Self { entries, ..Self::default() };
        map.reindex();
        if map.has_repeats() {
            for entry in std::mem::take(&mut map).entries {
                if let Some(lost) = map.insert(entry.key(), entry.key_span, entry.node) {
                    on_repeat(lost, entry.key_span);
                }
            }
        }
        map
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.position(key).map(|position| &mut self.entries[position].node)
    }

    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.position(key).map(|position| &self.entries[position])
    }

    /// Sets a key, keeping its position if it had one. Gives back what it replaced.
    pub fn insert(&mut self, key: &str, key_span: Span, node: Node) -> Option<Entry> {
        if let Some(position) = self.position(key) {
            let entry = &mut self.entries[position];
            return Some(std::mem::replace(entry, Entry { key_span, node, ..*entry }));
        }
        let key = Key::new(key);
        self.resize(|entries| {
            entries.reserve_exact(1);
            entries.push(Entry { key, key_span, node });
        });
        match &mut self.index {
            Some(index) => drop(index.0.insert(key.as_str(), self.entries.len() - 1)),
            None => self.reindex(),
        }
        None
    }

    /// Copies in the fields of `other`, if it is a map. They replace any of the same name.
    pub fn insert_fields_of(&mut self, other: &Node) {
        for (key, entry) in other.as_map().into_iter().flat_map(Self::entries) {
            self.insert(key, entry.key_span, entry.node.clone());
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Entry> {
        let position = self.position(key)?;
        if let Some(index) = &mut self.index {
            index.0.remove(key);
            index.0.values_mut().filter(|later| **later > position).for_each(|later| *later -= 1);
        }
        Some(self.resize(|entries| entries.remove(position)))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut Entry) -> bool) {
        let before = self.len();
        self.resize(|entries| entries.retain_mut(|entry| keep(entry.key(), entry)));
        if self.len() < before {
            self.reindex();
        }
    }

    pub fn iter(&self) -> Fields<'_> {
        Fields(self.entries.iter())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries.iter().map(|entry| (entry.key.as_str(), entry))
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = (&str, &mut Entry)> {
        self.entries.iter_mut().map(|entry| (entry.key.as_str(), entry))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.key.as_str())
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        match &self.index {
            None => self.entries.iter().position(|entry| entry.key.is(key)),
            Some(index) => index.position(key),
        }
    }

    fn has_repeats(&self) -> bool {
        match &self.index {
            Some(index) => index.0.len() < self.len(),
            None => (1..self.len()).any(|at| self.entries[..at].iter().any(|own| own.key == self.entries[at].key)),
        }
    }

    fn resize<T>(&mut self, change: impl FnOnce(&mut Vec<Entry>) -> T) -> T {
        let mut entries = std::mem::take(&mut self.entries).into_vec();
        let outcome = change(&mut entries);
        self.entries = entries.into();
        outcome
    }

    fn reindex(&mut self) {
        let positions = || self.entries.iter().enumerate().map(|(position, entry)| (entry.key.as_str(), position));
        self.index = (self.len() > FEW).then(|| Box::new(Index(positions().collect())));
    }
}

impl Index {
    #[inline(never)]
    fn position(&self, key: &str) -> Option<usize> {
        self.0.get(key).copied()
    }
}

/// Keys and values, in written order.
#[derive(Default, Clone)]
pub struct Fields<'a>(std::slice::Iter<'a, Entry>);

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a str, &'a Node);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|entry| (entry.key.as_str(), &entry.node))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

/// Each key is taken to be written where its value is.
impl<K: AsRef<str>> FromIterator<(K, Node)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Node)>>(pairs: I) -> Self {
        Self::of(pairs.into_iter().map(|(key, node)| Entry::new(key.as_ref(), node.span(), node)).collect(), |_, _| ())
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::source::SourceFile;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 40, failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_repeated_key_keeps_its_first_position_and_its_last_value(keys in prop::collection::vec(0..400_i64, 0..60)) {
            let span = SourceFile::of("a", "").start();
            let pairs = || keys.iter().zip(0..).map(|(key, value)| (key.to_string(), Node::new(value, span)));
            let (model, mut lost) = (IndexMap::<_, _>::from_iter(pairs()), 0);
            let map = Map::of(pairs().map(|(key, node)| Entry::new(&key, span, node)).collect(), |_, _| lost += 1);
            prop_assert!(map.iter().eq(model.iter().map(|(key, node)| (key.as_str(), node))));
            prop_assert_eq!(lost, keys.len() - model.len());
        }

        #[test]
        fn behaves_as_an_ordered_map_with_or_without_its_index(steps in prop::collection::vec((0..60_i64, 0..40_u8), 0..300)) {
            let span = SourceFile::of("a", "").start();
            let (mut map, mut model) = (Map::default(), IndexMap::new());
            for (number, step) in steps {
                let (key, node) = (number.to_string(), Node::new(number + i64::from(step), span));
                match step {
                    0 => {
                        map.retain(|own, _| !own.ends_with(&key[..1]));
                        model.retain(|own: &String, _| !own.ends_with(&key[..1]));
                    }
                    1..10 => prop_assert_eq!(map.remove(&key).map(|entry| entry.node), model.shift_remove(&key)),
                    _ => prop_assert_eq!(map.insert(&key, span, node.clone()).map(|old| old.node), model.insert(key, node)),
                }
                prop_assert!(map.keys().eq(model.keys()) && model.iter().all(|(key, node)| map.get(key) == Some(node)));
            }
        }
    }
}
