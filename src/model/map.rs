//! An object's entries, in written order, each with the place of its key.

use rustc_hash::FxHashMap;

use super::Node;
use super::intern::Key;
use crate::source::Span;

/// Up to this many entries, looking through them is quicker than hashing, and takes far less memory.
const FEW: usize = 24;

#[derive(Debug, Clone)]
pub struct Map(Form);

/// Maps are much of the memory of a large run, so what only a few need is kept apart.
#[derive(Debug, Clone)]
enum Form {
    /// No more than [`FEW`] entries, with no room to spare, and no others.
    Plain(Box<[Entry]>),
    Full(Box<Full>),
}

#[derive(Debug, Clone, Default)]
struct Full {
    entries: Vec<Entry>,
    positions: FxHashMap<&'static str, usize>,
    is_open: bool,
}

#[derive(Debug, Clone)]
pub struct Entry {
    key: Key,
    pub key_span: Span,
    pub node: Node,
}

impl Default for Map {
    fn default() -> Self {
        Self(Form::Plain(Box::default()))
    }
}

/// Order does not count.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        (self.is_open(), self.len()) == (other.is_open(), other.len())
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
        let mut map = Self::of_form(entries, false);
        if map.has_repeats() {
            for entry in map.take_entries() {
                if let Some(lost) = map.insert(entry.key(), entry.key_span, entry.node) {
                    on_repeat(lost, entry.key_span);
                }
            }
        }
        map
    }

    /// Whether there may be more keys than these, as after `f(a=1, **unknown)`. A missing key is then unknown.
    pub fn is_open(&self) -> bool {
        matches!(&self.0, Form::Full(full) if full.is_open)
    }

    pub fn open_if(&mut self, may_have_more: bool) {
        if may_have_more && !self.is_open() {
            *self = Self::of_form(self.take_entries().into(), true);
        }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.position(key).map(|position| &mut self.slice_mut()[position].node)
    }

    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.position(key).map(|position| &self.slice()[position])
    }

    /// Sets a key, keeping its position if it had one. Gives back what it replaced.
    pub fn insert(&mut self, key: &str, key_span: Span, node: Node) -> Option<Entry> {
        if let Some(position) = self.position(key) {
            let entry = &mut self.slice_mut()[position];
            return Some(std::mem::replace(entry, Entry { key_span, node, ..*entry }));
        }
        let entry = Entry::new(key, key_span, node);
        if let Form::Full(full) = &mut self.0 {
            full.positions.insert(entry.key(), full.entries.len());
            full.entries.push(entry);
        } else {
            let mut entries = self.take_entries();
            entries.reserve_exact(1);
            entries.push(entry);
            *self = Self::of_form(entries.into(), false);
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
        if let Form::Full(full) = &mut self.0 {
            full.positions.remove(key);
            full.positions.values_mut().filter(|later| **later > position).for_each(|later| *later -= 1);
            return Some(full.entries.remove(position));
        }
        let mut entries = self.take_entries();
        let removed = entries.remove(position);
        self.0 = Form::Plain(entries.into());
        Some(removed)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut Entry) -> bool) {
        let (is_open, mut entries) = (self.is_open(), self.take_entries());
        entries.retain_mut(|entry| keep(entry.key(), entry));
        *self = Self::of_form(entries.into(), is_open);
    }

    pub fn iter(&self) -> Fields<'_> {
        Fields(self.slice().iter())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.slice().iter().map(|entry| (entry.key(), entry))
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = (&str, &mut Entry)> {
        self.slice_mut().iter_mut().map(|entry| (entry.key(), entry))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.slice().iter().map(|entry| entry.key())
    }

    pub fn len(&self) -> usize {
        self.slice().len()
    }

    pub fn is_empty(&self) -> bool {
        self.slice().is_empty()
    }

    /// The map in the form that suits these entries, which may still have repeats.
    fn of_form(entries: Box<[Entry]>, is_open: bool) -> Self {
        if entries.len() <= FEW && !is_open {
            return Self(Form::Plain(entries));
        }
        let positions = entries.iter().map(Entry::key).zip(0..).collect();
        Self(Form::Full(Box::new(Full { entries: entries.into(), positions, is_open })))
    }

    #[inline]
    fn slice(&self) -> &[Entry] {
        match &self.0 {
            Form::Plain(entries) => entries,
            Form::Full(full) => &full.entries,
        }
    }

    fn slice_mut(&mut self) -> &mut [Entry] {
        match &mut self.0 {
            Form::Plain(entries) => entries,
            Form::Full(full) => &mut full.entries,
        }
    }

    /// Leaves an empty map.
    fn take_entries(&mut self) -> Vec<Entry> {
        match std::mem::take(self).0 {
            Form::Plain(entries) => entries.into(),
            Form::Full(full) => full.entries,
        }
    }

    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        match &self.0 {
            Form::Plain(entries) => entries.iter().position(|entry| entry.key.is(key)),
            Form::Full(full) => full.position(key),
        }
    }

    fn has_repeats(&self) -> bool {
        match &self.0 {
            Form::Plain(all) => (1..all.len()).any(|at| all[..at].iter().any(|own| own.key == all[at].key)),
            Form::Full(full) => full.positions.len() < full.entries.len(),
        }
    }
}

impl Full {
    #[inline(never)]
    fn position(&self, key: &str) -> Option<usize> {
        self.positions.get(key).copied()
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
            let (mut map, mut model, mut is_open) = (Map::default(), IndexMap::new(), false);
            for (number, step) in steps {
                let (key, node) = (number.to_string(), Node::new(number + i64::from(step), span));
                match step {
                    0 => {
                        map.retain(|own, _| !own.ends_with(&key[..1]));
                        model.retain(|own: &String, _| !own.ends_with(&key[..1]));
                    }
                    1 => {
                        map.open_if(true);
                        is_open = true;
                    }
                    2..10 => prop_assert_eq!(map.remove(&key).map(|entry| entry.node), model.shift_remove(&key)),
                    _ => prop_assert_eq!(map.insert(&key, span, node.clone()).map(|old| old.node), model.insert(key, node)),
                }
                prop_assert_eq!(map.is_open(), is_open);
                prop_assert!(map.keys().eq(model.keys()) && model.iter().all(|(key, node)| map.get(key) == Some(node)));
            }
        }
    }
}
