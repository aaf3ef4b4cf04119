//! Python's values, as far as they can be known, each with the place it came from.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::civil::Date;
use ruff_python_ast::{Expr, Parameters, Stmt};
use rust_decimal::Decimal;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::heap::Id;
use crate::model::{NodeQuery, Origin, Provenance, Reference};
use crate::read::python::library::Handle;
use crate::source::Span;

#[derive(Clone)]
pub struct Value<'a> {
    pub data: Data<'a>,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Data<'a> {
    None,
    Bool(bool),
    Int(i64),
    Float(Decimal),
    Text(Arc<str>),
    /// A list, a tuple or a set.
    List(Id),
    Dict(Id),
    /// What `json.dumps` gave: the structure is kept, so that its parts keep their lines.
    Json(Rc<Value<'a>>),
    Seconds(i64),
    /// A time zone, or some instant in it, with its day where that is known.
    InZone(Arc<str>, Option<Date>),
    Ref(Reference),
    Module(usize),
    Class(Rc<Class<'a>>),
    Instance(Rc<Class<'a>>, Id),
    /// A function, with the instance or class that it is bound to.
    Function(Rc<Function<'a>>, Option<Rc<Value<'a>>>),
    /// `functools.partial`: a list of the function and its arguments, and a dict of its keywords.
    Partial(Id, Id),
    /// An attribute that is only understood if it is called.
    Method(Rc<Value<'a>>, Rc<str>),
    Handle(Handle),
    Unknown(Rc<Opaque>),
}

/// What is known about an unknown value.
pub struct Opaque {
    /// The first expression whose value was not known.
    pub source: Span,
    pub hint: Option<&'static str>,
    /// How it was reached from an import, as in `databricks.sdk.WorkspaceClient().jobs`. Empty if it was not.
    pub path: String,
    /// What is known of it as text, or nothing.
    pub outline: String,
    /// Set where it is whichever node type a selector, such as `select_node_type`, chooses.
    pub node_query: Option<NodeQuery>,
    /// Whether it stands in a dict under a key that only one side of an unknown condition sets.
    pub may_be_absent: bool,
}

impl Opaque {
    pub fn new(source: Span, hint: Option<&'static str>) -> Self {
        Self { source, hint, path: String::new(), outline: String::new(), node_query: None, may_be_absent: false }
    }

    pub fn into_value<'a>(self) -> Value<'a> {
        let span = self.source;
        Value::computed(Data::Unknown(Rc::new(self)), span)
    }
}

pub struct Function<'a> {
    pub name: &'a str,
    pub span: Span,
    pub parameters: Option<&'a Parameters>,
    pub body: Body<'a>,
    /// The scope that it closes over.
    pub scope: Id,
    /// The scope of the class in whose body it is defined.
    pub class: Option<Id>,
    /// A scope of its parameters' defaults.
    pub defaults: Id,
    pub module: usize,
    pub binding: Binding,
    /// Whether it has a decorator from outside the project, which may give it arguments.
    pub is_wrapped: Cell<bool>,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Block(&'a [Stmt]),
    Lambda(&'a Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Instance,
    Static,
    Class,
    Property,
}

pub struct Class<'a> {
    /// Its own scope, then those of its bases in the project.
    pub lineage: Vec<Id>,
    /// The import paths of its other bases.
    pub foreign_bases: Vec<String>,
    /// Its annotated names, which a dataclass takes as arguments.
    pub fields: Vec<&'a str>,
    /// For an enum of text or of integers: each member's value, which is the same dict key as the member.
    pub member_keys: OnceCell<FxHashMap<Id, Key>>,
}

#[derive(Clone, Default)]
pub struct List<'a> {
    pub items: Vec<Value<'a>>,
    /// Whether there may be more items than these.
    pub open: bool,
}

#[derive(Clone, Default)]
pub struct Dict<'a> {
    /// Each key as a value, then what it holds.
    pub entries: IndexMap<Key, (Value<'a>, Value<'a>), FxBuildHasher>,
    /// Whether there may be more keys than these.
    pub open: bool,
    /// Set for an object of a library's class, whose keys are its attributes.
    pub class: Option<Rc<str>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    None,
    Int(i64),
    Text(Arc<str>),
    Object(Id),
}

/// The arguments of a call.
#[derive(Clone)]
pub struct Call<'a> {
    pub span: Span,
    pub positional: List<'a>,
    pub named: Dict<'a>,
}

impl<'a> Value<'a> {
    pub fn written(data: Data<'a>, span: Span) -> Self {
        Self { data, origin: Origin::new(span, Provenance::Written) }
    }

    pub fn computed(data: Data<'a>, span: Span) -> Self {
        Self { data, origin: Origin::new(span, Provenance::Computed) }
    }

    pub fn text(text: impl Into<Arc<str>>, span: Span) -> Self {
        Self::computed(Data::Text(text.into()), span)
    }

    pub fn unknown(span: Span) -> Self {
        Self::opaque(span, None, String::new())
    }

    pub fn hinted(span: Span, hint: &'static str) -> Self {
        Self::opaque(span, Some(hint), String::new())
    }

    pub fn opaque(span: Span, hint: Option<&'static str>, path: String) -> Self {
        Opaque { path, ..Opaque::new(span, hint) }.into_value()
    }

    /// Whichever node type a selector chooses.
    pub fn selected_node_type(span: Span, hint: Option<&'static str>, query: NodeQuery) -> Self {
        Opaque { node_query: Some(query), ..Opaque::new(span, hint) }.into_value()
    }

    pub fn node_query(&self) -> Option<NodeQuery> {
        if let Data::Unknown(opaque) = &self.data { opaque.node_query } else { None }
    }

    /// The unknown result of an expression over these operands, with the advice that any of them carries.
    pub fn unknown_from<'v>(span: Span, operands: impl IntoIterator<Item = &'v Self>) -> Self
    where
        'a: 'v,
    {
        Self::opaque(span, operands.into_iter().find_map(Self::hint), String::new())
    }

    /// This value as reached by the name, attribute or subscript at `span`. An unknown has no literal to go back to.
    pub fn through(mut self, span: Span) -> Self {
        if self.is_unknown() {
            self.origin = Origin::new(span, Provenance::Computed);
        } else {
            self.origin.pass(span);
        }
        self
    }

    pub fn span(&self) -> Span {
        self.origin.span
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_) | Data::Method(..))
    }

    pub fn may_be_absent(&self) -> bool {
        matches!(&self.data, Data::Unknown(opaque) if opaque.may_be_absent)
    }

    pub fn is_none(&self) -> bool {
        matches!(self.data, Data::None)
    }

    pub fn hint(&self) -> Option<&'static str> {
        if let Data::Unknown(opaque) = &self.data { opaque.hint } else { None }
    }

    pub fn path(&self) -> &str {
        if let Data::Unknown(opaque) = &self.data { &opaque.path } else { "" }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::Text(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.data {
            Data::Int(number) => Some(number),
            Data::Bool(flag) => Some(flag.into()),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<Decimal> {
        if let Data::Float(number) = self.data { Some(number) } else { self.as_int().map(Decimal::from) }
    }

    pub fn as_handle(&self) -> Option<Handle> {
        if let Data::Handle(handle) = self.data { Some(handle) } else { None }
    }

    pub fn as_key(&self) -> Option<Key> {
        match &self.data {
            Data::None => Some(Key::None),
            Data::Text(text) => Some(Key::Text(text.clone())),
            Data::Instance(class, id) => {
                Some(class.member_keys.get().and_then(|keys| keys.get(id)).cloned().unwrap_or(Key::Object(*id)))
            }
            _ => self.as_int().map(Key::Int),
        }
    }

    /// What `str()` gives.
    pub fn to_text(&self) -> Option<String> {
        Some(match &self.data {
            Data::None => "None".to_owned(),
            Data::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
            Data::Int(number) => number.to_string(),
            Data::Float(number) if number.is_integer() => format!("{}.0", number.normalize()),
            // Python writes a smaller number with an exponent.
            Data::Float(number) if number.abs() >= Decimal::new(1, 4) => number.normalize().to_string(),
            Data::Text(text) => text.to_string(),
            _ => return None,
        })
    }
}

impl<'a> List<'a> {
    pub fn of(items: Vec<Value<'a>>) -> Self {
        Self { items, open: false }
    }

    pub fn unknown() -> Self {
        Self { items: Vec::new(), open: true }
    }

    /// The items, if they are all there is.
    pub fn whole(&self) -> Option<&[Value<'a>]> {
        (!self.open).then_some(&self.items)
    }

    pub fn extend(&mut self, other: Self) {
        self.items.extend(other.items);
        self.open |= other.open;
    }
}

impl<'a> Dict<'a> {
    pub fn unknown() -> Self {
        Self { open: true, ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Option<&Value<'a>> {
        self.entries.get(&Key::Text(name.into())).map(|(_, value)| value)
    }

    /// The value under a name, unless it is `None`.
    pub fn given(&self, name: &str) -> Option<&Value<'a>> {
        self.get(name).filter(|value| !value.is_none())
    }

    /// A key as it is written and its value, unless that is `None`.
    pub fn entry(&self, name: &str) -> Option<&(Value<'a>, Value<'a>)> {
        self.entries.get(&Key::Text(name.into())).filter(|(_, value)| !value.is_none())
    }

    pub fn insert(&mut self, key: Value<'a>, value: Value<'a>) {
        match key.as_key() {
            Some(known) => drop(self.entries.insert(known, (key, value))),
            None => self.open = true,
        }
    }

    pub fn set(&mut self, name: &str, value: Value<'a>) {
        self.insert(Value::text(name, value.origin.use_site()), value);
    }

    pub fn remove(&mut self, name: &str) -> Option<Value<'a>> {
        self.entries.shift_remove(&Key::Text(name.into())).map(|(_, value)| value)
    }

    /// Adds keyword arguments, which cannot replace each other.
    pub fn add(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.open |= other.open;
    }

    /// Does what `dict.update` does. If `other` may have unknown keys, they may replace any entry, so all are dropped.
    pub fn update(&mut self, other: Self) {
        if other.open {
            self.entries.clear();
        }
        self.add(other);
    }

    pub fn values(&self) -> impl Iterator<Item = &Value<'a>> {
        self.entries.values().map(|(_, value)| value)
    }
}

impl<'a> Call<'a> {
    pub fn of(span: Span, positional: Vec<Value<'a>>) -> Self {
        Self { span, positional: List::of(positional), named: Dict::default() }
    }

    /// A call from somewhere else, which may give any argument.
    pub fn unknown(span: Span) -> Self {
        Self { span, positional: List::unknown(), named: Dict::unknown() }
    }

    pub fn at(&self, position: usize) -> Option<&Value<'a>> {
        self.positional.items.get(position)
    }

    pub fn argument(&self, position: usize, name: &str) -> Option<&Value<'a>> {
        self.at(position).or_else(|| self.named.get(name))
    }

    /// All arguments by name, given the names of the first positional ones. Any after those leave it open.
    pub fn bind(&self, names: &[&str]) -> Dict<'a> {
        let mut bound = Dict::default();
        for (name, value) in names.iter().zip(&self.positional.items) {
            bound.set(name, value.clone());
        }
        bound.open = self.positional.open || self.positional.items.len() > names.len();
        bound.add(self.named.clone());
        bound
    }

    pub fn values(&self) -> impl Iterator<Item = &Value<'a>> {
        self.positional.items.iter().chain(self.named.values())
    }
}
