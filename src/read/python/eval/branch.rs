//! Following several paths, and bringing them together again.

use std::mem;
use std::rc::Rc;

use super::heap::{Heap, Id, Object, Scope};
use super::value::Opaque;
use super::{Data, Dict, Flow, List, MOST_NESTING, Machine, Value};
use crate::source::Span;

const CONDITIONAL: &str = "it depends on a condition that is decided when the code runs";

/// A point in a program, which some paths pass and others do not.
#[derive(Clone, Copy)]
pub struct Mark(Id);

/// Two heaps that are being joined.
struct Join<'h, 'a> {
    ours: &'h Heap<'a>,
    theirs: &'h Heap<'a>,
    /// The condition at which the paths split.
    cause: Span,
}

impl<'a> Machine<'a> {
    /// Runs both sides of an unknown condition.
    pub(super) fn either(
        &mut self,
        cause: Span,
        first: impl FnOnce(&mut Self) -> Flow,
        second: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let before = self.fork();
        let first_flow = first(self);
        let after_first = mem::replace(&mut self.heap, before);
        let second_flow = second(self);
        self.rejoin(second_flow, (first_flow == Flow::Next).then_some(after_first), cause)
    }

    /// Evaluates both sides of an unknown condition.
    pub(super) fn either_value(
        &mut self,
        cause: Span,
        first: impl FnOnce(&mut Self) -> Value<'a>,
        second: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let before = self.fork();
        let first_value = first(self);
        let after_first = mem::replace(&mut self.heap, before);
        let second_value = second(self);
        self.join_values(second_value, &after_first, &first_value, cause)
    }

    /// Goes on with the current path, if it has not left, together with others that arrive here.
    pub(super) fn rejoin(&mut self, mut flow: Flow, others: impl IntoIterator<Item = Heap<'a>>, cause: Span) -> Flow {
        for other in others {
            if flow == Flow::Left {
                self.heap = other;
            } else {
                self.join(&other, cause);
            }
            flow = Flow::Next;
        }
        flow
    }

    /// Joins another path to the current one, and the values that each gave.
    pub(super) fn join_values(
        &mut self,
        ours: Value<'a>,
        heap: &Heap<'a>,
        theirs: &Value<'a>,
        cause: Span,
    ) -> Value<'a> {
        let before = self.join(heap, cause);
        self.merge(&Join { ours: &before, theirs: heap, cause }, &ours, theirs, 0)
    }

    /// Runs code for what it declares, and undoes what it changes.
    pub(super) fn without_effects<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.snapshot();
        let exits = mem::take(&mut self.frame.exits);
        let result = work(self);
        let after = mem::replace(&mut self.heap, before);
        let left = mem::replace(&mut self.frame.exits, exits);
        let returns = left.returns.into_iter().map(|(heap, _)| heap);
        for heap in returns.chain(left.raises).chain(left.breaks).chain(left.continues).chain([after]) {
            self.heap.adopt(&heap);
        }
        result
    }

    /// Runs the body of a loop of unknown length once. What it adds is kept, what it changes is unknown, and a list
    /// that it adds to may have more items.
    pub(super) fn repeatedly(&mut self, cause: Span, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let before = self.fork();
        self.repeating += 1;
        let flow = body(self);
        self.repeating -= 1;
        if flow == Flow::Left {
            self.heap = before;
            return Flow::Next;
        }
        let after = self.heap.clone();
        let join = Join { ours: &after, theirs: &before, cause };
        for id in self.heap.adopt(&before) {
            let merged = match (after.get(id), before.get(id)) {
                (Some(Object::List(list)), _) => Object::List(List { open: true, ..list.clone() }),
                (Some(Object::Dict(ours)), Some(Object::Dict(theirs))) => {
                    let mut dict = self.merge_dicts(&join, ours, theirs, 0);
                    let added = ours.entries.iter().filter(|(key, _)| !theirs.entries.contains_key(*key));
                    dict.entries.extend(added.map(|(key, entry)| (key.clone(), entry.clone())));
                    Object::Dict(dict)
                }
                (Some(Object::Scope(ours)), Some(Object::Scope(theirs))) => self.merge_scopes(&join, ours, theirs),
                _ => continue,
            };
            self.heap.put(id, merged);
        }
        Flow::Next
    }

    pub fn mark(&mut self) -> Mark {
        Mark(self.allocate(Object::List(List::default())))
    }

    /// Whether the current path may have passed a mark. It has not if the mark is on the other side of a condition.
    pub fn may_have_passed(&self, mark: Mark) -> bool {
        self.heap.get(mark.0).is_some()
    }

    /// Counts the current path among those that have passed a mark.
    pub fn pass(&mut self, mark: Mark) {
        self.heap.put(mark.0, Object::List(List::default()));
    }

    pub(super) fn snapshot(&mut self) -> Heap<'a> {
        self.charge(self.heap.pages() / 8);
        self.heap.clone()
    }

    fn fork(&mut self) -> Heap<'a> {
        self.forks += 1;
        self.snapshot()
    }

    /// Makes unknown whatever `other` holds differently. Gives back the heap as it was.
    fn join(&mut self, other: &Heap<'a>, cause: Span) -> Heap<'a> {
        let before = self.snapshot();
        let join = Join { ours: &before, theirs: other, cause };
        for id in self.heap.adopt(other) {
            let merged = match (before.get(id), other.get(id)) {
                (Some(Object::List(ours)), Some(Object::List(theirs))) => {
                    Object::List(self.merge_lists(&join, ours, theirs, 0))
                }
                (Some(Object::Dict(ours)), Some(Object::Dict(theirs))) => {
                    Object::Dict(self.merge_dicts(&join, ours, theirs, 0))
                }
                (Some(Object::Scope(ours)), Some(Object::Scope(theirs))) => self.merge_scopes(&join, ours, theirs),
                _ => continue,
            };
            self.heap.put(id, merged);
        }
        before
    }

    /// Joins two versions of a scope. A name that only one path sets keeps that value, since using it on the other path
    /// would fail, unless a class supplies it there.
    fn merge_scopes(&mut self, join: &Join<'_, 'a>, ours: &Scope<'a>, theirs: &Scope<'a>) -> Object<'a> {
        self.charge(ours.names.len() / 4);
        let mut scope = ours.clone();
        for (name, other) in &theirs.names {
            let own = ours.names.get(name).or_else(|| join.ours.inherited(ours, name));
            scope.names.insert(name, own.map_or_else(|| other.clone(), |own| self.merge(join, own, other, 0)));
        }
        for (name, own) in &ours.names {
            if let Some(other) = join.theirs.inherited(theirs, name).filter(|_| !theirs.names.contains_key(name)) {
                scope.names.insert(name, self.merge(join, own, other, 0));
            }
        }
        Object::Scope(scope)
    }

    fn merge_dicts(&mut self, join: &Join<'_, 'a>, ours: &Dict<'a>, theirs: &Dict<'a>, depth: usize) -> Dict<'a> {
        self.charge(ours.entries.len() + theirs.entries.len());
        let mut dict = Dict { open: ours.open || theirs.open, class: ours.class.clone(), ..Dict::default() };
        for (key, (written, value)) in theirs.entries.iter().chain(&ours.entries) {
            if dict.entries.contains_key(key) {
                continue;
            }
            let merged = match (ours.entries.get(key), theirs.entries.get(key)) {
                (Some((_, own)), Some((_, other))) => self.merge(join, own, other, depth + 1),
                _ if value.is_none() => value.clone(),
                _ => join.unknown(None, value),
            };
            dict.entries.insert(key.clone(), (written.clone(), merged));
        }
        dict
    }

    fn merge_lists(&mut self, join: &Join<'_, 'a>, ours: &List<'a>, theirs: &List<'a>, depth: usize) -> List<'a> {
        self.charge(ours.items.len());
        let pairs = ours.items.iter().zip(&theirs.items);
        if ours.items.len() == theirs.items.len() {
            let items = pairs.map(|(own, other)| self.merge(join, own, other, depth + 1)).collect();
            return List { items, open: ours.open || theirs.open };
        }
        let shared = pairs.take_while(|(own, other)| self.is_same(own, other));
        List { items: shared.map(|(own, _)| own.clone()).collect(), open: true }
    }

    fn merge(&mut self, join: &Join<'_, 'a>, ours: &Value<'a>, theirs: &Value<'a>, depth: usize) -> Value<'a> {
        if self.is_same(ours, theirs) {
            return ours.clone();
        }
        if depth < MOST_NESTING && !self.is_exhausted() {
            let placed = |value: Value<'a>| Value { origin: theirs.origin.clone(), ..value };
            if let (Some(own), Some(other)) = (join.ours.dict(ours), join.theirs.dict(theirs)) {
                let dict = self.merge_dicts(join, own, other, depth);
                return placed(self.new_dict(dict, join.cause));
            }
            if let (Some(own), Some(other)) = (join.ours.list(ours), join.theirs.list(theirs)) {
                let list = self.merge_lists(join, own, other, depth);
                return placed(self.new_list(list, join.cause));
            }
            if let (Data::Json(own), Data::Json(other)) = (&ours.data, &theirs.data) {
                let merged = self.merge(join, own, other, depth + 1);
                return placed(Value::computed(Data::Json(Rc::new(merged)), join.cause));
            }
        }
        join.unknown(Some(ours), theirs)
    }

    fn is_same(&self, ours: &Value<'a>, theirs: &Value<'a>) -> bool {
        match (&ours.data, &theirs.data) {
            (Data::None, Data::None) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Int(a), Data::Int(b)) | (Data::Seconds(a), Data::Seconds(b)) => a == b,
            (Data::Float(a), Data::Float(b)) => a == b,
            (Data::Text(a), Data::Text(b)) => a == b,
            (Data::InZone(a, our_day), Data::InZone(b, their_day)) => a == b && our_day == their_day,
            (Data::List(a), Data::List(b))
            | (Data::Dict(a), Data::Dict(b))
            | (Data::Instance(_, a), Data::Instance(_, b))
            | (Data::Partial(a, _), Data::Partial(b, _)) => a == b,
            (Data::Json(a), Data::Json(b)) | (Data::Method(a, _), Data::Method(b, _)) => Rc::ptr_eq(a, b),
            (Data::Ref(a), Data::Ref(b)) => a == b,
            (Data::Module(a), Data::Module(b)) => self.modules[*a].path == self.modules[*b].path,
            (Data::Class(a), Data::Class(b)) => Rc::ptr_eq(a, b),
            (Data::Function(a, _), Data::Function(b, _)) => Rc::ptr_eq(a, b),
            (Data::Handle(a), Data::Handle(b)) => a == b,
            (Data::Unknown(a), Data::Unknown(b)) => Rc::ptr_eq(a, b) || is_same_import(&a.path, &b.path),
            _ => false,
        }
    }
}

/// Whether two paths name one thing, which may live in different modules from one version of a library to the next.
fn is_same_import(ours: &str, theirs: &str) -> bool {
    let same_ends =
        || ours.split('.').next() == theirs.split('.').next() && ours.rsplit('.').next() == theirs.rsplit('.').next();
    !ours.is_empty() && !ours.starts_with('.') && (ours == theirs || same_ends())
}

impl<'a> Join<'_, 'a> {
    /// The unknown that replaces a value on which two paths differ. `other` is `None` where only one path has a value.
    fn unknown(&self, other: Option<&Value<'a>>, value: &Value<'a>) -> Value<'a> {
        let hint = other.and_then(Value::hint).or(value.hint()).unwrap_or(CONDITIONAL);
        let may_be_absent = other.is_none_or(Value::may_be_absent) || value.may_be_absent();
        Opaque { may_be_absent, ..Opaque::new(self.cause, Some(hint)) }.into_value().through(value.origin.use_site())
    }
}
