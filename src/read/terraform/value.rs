//! What an expression evaluates to. Beside what a spec can hold, there are sets, encoded JSON and whole resources.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::gap::{Fault, Gap, Outcome};
use crate::model::{Entry, Node, Provenance, Reference, Value, parse_number};
use crate::source::Span;
use crate::syntax::BYTES_PER_VALUE;

/// The most values in a collection. Collections share their items, so a few lines can describe an enormous one.
pub const MOST_VALUES: usize = 500_000;
pub const LONGEST_TEXT: usize = 4 << 20;
const DEEPEST: usize = 100;
const LONGEST_TRAIL: usize = 8;

/// A Terraform value, with the place where it is written.
#[derive(Debug, Clone)]
pub struct Val {
    pub data: Data,
    pub span: Span,
    pub provenance: Provenance,
    /// The references through which it came, earliest first. Those of a collection apply to its members too.
    pub trail: Vec<Span>,
    /// Where its key is written, if it is in an object.
    pub key_span: Option<Span>,
    pub typing: Typing,
}

/// What is known of a list's or an object's type. Values of different types are never equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// A tuple or an object: each member has a type of its own.
    PerMember,
    /// A list or a map: all members have one type.
    Uniform,
    Untracked,
}

pub type Fields = BTreeMap<Arc<str>, Val>;

#[derive(Debug, Clone)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Decimal),
    Text(Arc<str>),
    List(Rc<Collection<Vec<Val>>>),
    /// Sorted, without repeats.
    Set(Rc<Collection<Vec<Val>>>),
    Object(Rc<Collection<Fields>>),
    /// The string that `jsonencode` makes of this value. Its structure is kept, so that one unknown part does not hide
    /// the rest.
    Json(Rc<Val>),
    Unknown(Rc<Gap>),
    Id(Arc<Reference>),
    /// An instance of a resource, a data source or a module, whose attributes are evaluated on demand.
    Instance(usize),
    /// An unknown number of instances, which are all read as this one.
    Uncounted(usize),
}

#[derive(Debug)]
pub struct Collection<T> {
    pub members: T,
    weight: usize,
    depth: usize,
}

impl Val {
    pub fn new(data: impl Into<Data>, span: Span, provenance: Provenance) -> Self {
        Self { data: data.into(), span, provenance, trail: Vec::new(), key_span: None, typing: Typing::Untracked }
    }

    pub fn computed(data: impl Into<Data>, span: Span) -> Self {
        Self::new(data, span, Provenance::Computed)
    }

    /// Another value from the same place.
    pub fn replaced(&self, data: impl Into<Data>) -> Self {
        Self { data: data.into(), ..self.clone() }
    }

    pub fn typed(self, typing: Typing) -> Self {
        Self { typing, ..self }
    }

    /// A parsed document, with its places.
    pub fn of_node(node: &Node) -> Self {
        let data = match &node.value {
            Value::Null => Data::Null,
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Number(number) => Data::Number(number.decimal()),
            Value::Text(text) => Data::Text(text.shared()),
            Value::List(items) => items.iter().map(Self::of_node).collect::<Vec<_>>().into(),
            Value::Map(map) => {
                let field = |entry: &Entry| Self { key_span: Some(entry.key_span), ..Self::of_node(&entry.node) };
                map.entries().map(|(key, entry)| (key.into(), field(entry))).collect::<Fields>().into()
            }
            Value::Unknown(_) | Value::Ref(_) => Gap::unsupported().into(),
        };
        Self::new(data, node.span(), node.origin.provenance)
    }

    /// This value as reached by the reference at `span`.
    pub fn through(mut self, span: Span) -> Self {
        if self.trail.last() != Some(&span) {
            self.trail.truncate(LONGEST_TRAIL - 1);
            self.trail.push(span);
        }
        self
    }

    /// This value, and everything inside it, as if it stood at `span`.
    pub fn placed_at(&self, span: Span, provenance: Provenance) -> Self {
        let place = |inner: &Val| inner.placed_at(span, provenance);
        let data = match &self.data {
            Data::List(list) => list.members.iter().map(place).collect::<Vec<_>>().into(),
            Data::Object(object) => {
                object.members.iter().map(|(key, inner)| (key.clone(), place(inner))).collect::<Fields>().into()
            }
            other => other.clone(),
        };
        Self::new(data, span, provenance)
    }

    /// A member of this collection, as reached through it.
    pub fn member(&self, member: &Val) -> Val {
        let typing = if self.typing == Typing::Untracked { Typing::Untracked } else { member.typing };
        self.trail.iter().fold(member.clone().typed(typing), |member, span| member.through(*span))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self.data, Data::List(_) | Data::Set(_))
    }

    /// Whether this is an id, which is unknown but never null or empty.
    pub fn is_id(&self) -> bool {
        matches!(&self.data, Data::Id(_)) || matches!(&self.data, Data::Unknown(gap) if gap.lookup.is_some())
    }

    /// The fault to give when this value is not of the type wanted: an unknown if it is unknown, and otherwise an
    /// error.
    pub fn type_fault(&self) -> Fault {
        match &self.data {
            Data::Unknown(gap) => Fault::Unknown(gap.derived()),
            Data::Id(_) | Data::Instance(_) | Data::Uncounted(_) => Fault::Unknown(Gap::after_apply()),
            _ => Fault::Error,
        }
    }

    /// Fails if the value itself, whatever is inside it, is unknown.
    pub fn known(&self) -> Outcome<&Self> {
        match self.type_fault() {
            Fault::Error => Ok(self),
            unknown => Err(unknown),
        }
    }

    pub fn text(&self) -> Outcome<Arc<str>> {
        match &self.data {
            Data::Text(text) => Ok(text.clone()),
            Data::Number(number) => Ok(number.normalize().to_string().into()),
            Data::Bool(flag) => Ok(flag.to_string().into()),
            Data::Json(inner) => inner.json().map(Arc::from),
            _ => Err(self.type_fault()),
        }
    }

    /// This value converted to Terraform's `string` type. Encoded JSON is a string already, and keeps its structure.
    pub fn to_string_type(&self) -> Outcome<Self> {
        if matches!(self.data, Data::Json(_)) { Ok(self.clone()) } else { Ok(self.replaced(Data::Text(self.text()?))) }
    }

    pub fn number(&self) -> Outcome<Decimal> {
        match &self.data {
            Data::Number(number) => Ok(*number),
            Data::Text(_) | Data::Json(_) => {
                let text = self.text()?;
                let too_large = || text.parse::<f64>().map_or(Fault::Error, |_| Fault::unsupported());
                parse_number(&text).ok_or_else(too_large)
            }
            _ => Err(self.type_fault()),
        }
    }

    pub fn integer(&self) -> Outcome<i64> {
        let number = Some(self.number()?).filter(Decimal::is_integer).ok_or(Fault::Error)?;
        number.to_i64().ok_or_else(Fault::unsupported)
    }

    pub fn index(&self) -> Outcome<usize> {
        usize::try_from(self.integer()?).map_err(|_| Fault::Error)
    }

    pub fn flag(&self) -> Outcome<bool> {
        match &self.data {
            Data::Bool(flag) => Ok(*flag),
            Data::Text(_) | Data::Json(_) => match &*self.text()? {
                "true" | "1" => Ok(true),
                "false" | "0" => Ok(false),
                _ => Err(Fault::Error),
            },
            _ => Err(self.type_fault()),
        }
    }

    /// The items of a list or a set.
    pub fn items(&self) -> Outcome<Vec<Val>> {
        match &self.data {
            Data::List(list) | Data::Set(list) => Ok(list.members.iter().map(|item| self.member(item)).collect()),
            _ => Err(self.type_fault()),
        }
    }

    pub fn fields(&self) -> Outcome<Fields> {
        match &self.data {
            Data::Object(object) => {
                Ok(object.members.iter().map(|(key, val)| (key.clone(), self.member(val))).collect())
            }
            _ => Err(self.type_fault()),
        }
    }

    /// The keys and values that a loop over this collection sees.
    pub fn pairs(&self) -> Outcome<Vec<(Val, Val)>> {
        let key = |data: Data, val: &Val| Val::computed(data, val.key_span.unwrap_or(val.span));
        Ok(match &self.data {
            Data::Object(_) => {
                self.fields()?.into_iter().map(|(name, val)| (key(Data::Text(name), &val), val)).collect()
            }
            Data::Set(_) => self.items()?.into_iter().map(|item| (item.clone(), item)).collect(),
            _ => self.items()?.into_iter().enumerate().map(|(index, item)| (key(index.into(), &item), item)).collect(),
        })
    }

    pub fn equals(&self, other: &Val) -> Outcome<bool> {
        let is_blank = |val: &Val| val.is_null() || matches!(&val.data, Data::Text(text) if text.is_empty());
        let is_something =
            |val: &Val| val.is_id() || matches!(val.data, Data::Instance(_) | Data::Uncounted(_) | Data::Json(_));
        if (is_something(self) && is_blank(other)) || (is_blank(self) && is_something(other)) {
            return Ok(false);
        }
        if let (Data::Id(ours), Data::Id(theirs)) = (&self.data, &other.data) {
            return Ok(ours == theirs);
        }
        match (&self.known()?.data, &other.known()?.data) {
            (Data::Null, Data::Null) => Ok(true),
            (Data::Bool(ours), Data::Bool(theirs)) => Ok(ours == theirs),
            (Data::Number(ours), Data::Number(theirs)) => Ok(ours == theirs),
            (Data::Text(_) | Data::Json(_), Data::Text(_) | Data::Json(_)) => Ok(self.text()? == other.text()?),
            (Data::List(ours), Data::List(theirs)) | (Data::Set(ours), Data::Set(theirs)) => {
                let pairs = ours.members.iter().zip(&theirs.members);
                Ok(ours.members.len() == theirs.members.len() && all_equal(pairs)? && self.has_type_of(other)?)
            }
            (Data::Object(ours), Data::Object(theirs)) => {
                let (ours, theirs) = (&ours.members, &theirs.members);
                Ok(ours.keys().eq(theirs.keys())
                    && all_equal(ours.values().zip(theirs.values()))?
                    && self.has_type_of(other)?)
            }
            _ => Ok(false),
        }
    }

    /// Whether two collections with equal members also have the same type. That is unknown if they are empty lists or
    /// maps, or hold a null.
    fn has_type_of(&self, other: &Val) -> Outcome<bool> {
        let members = self.pairs()?;
        let has_null = members.iter().any(|(_, member)| member.is_null());
        let typings = match self.data {
            Data::Set(_) => (Typing::Uniform, Typing::Uniform),
            _ => (self.typing, other.typing),
        };
        match typings {
            (Typing::PerMember, Typing::Uniform) | (Typing::Uniform, Typing::PerMember) => Ok(false),
            (Typing::PerMember, Typing::PerMember) if !has_null => Ok(true),
            (Typing::Uniform, Typing::Uniform) if !has_null && !members.is_empty() => Ok(true),
            _ => Err(Fault::unsupported()),
        }
    }

    /// The value as `jsonencode` writes it: compact, with sorted keys, and safe inside HTML.
    pub fn json(&self) -> Outcome<String> {
        let quoted = |text: &str| {
            let json = serde_json::Value::from(text).to_string();
            json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
        };
        let json = match &self.data {
            Data::Null => "null".to_owned(),
            Data::Bool(_) | Data::Number(_) => self.text()?.to_string(),
            Data::List(list) | Data::Set(list) => {
                format!("[{}]", list.members.iter().map(Val::json).collect::<Outcome<Vec<_>>>()?.join(","))
            }
            Data::Object(object) => {
                let field = |(key, val): (&Arc<str>, &Val)| Ok(format!("{}:{}", quoted(key), val.json()?));
                format!("{{{}}}", object.members.iter().map(field).collect::<Outcome<Vec<_>>>()?.join(","))
            }
            _ => quoted(&self.text()?),
        };
        if json.len() > LONGEST_TEXT { Err(Fault::too_large()) } else { Ok(json) }
    }

    /// About how much work it is to walk the value.
    pub fn weight(&self) -> usize {
        self.data.measure().0
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Val, &'a Val)>) -> Outcome<bool> {
    pairs.map(|(ours, theirs)| ours.equals(theirs)).find(|equal| !matches!(equal, Ok(true))).unwrap_or(Ok(true))
}

impl Data {
    /// The set of these items. It is unknown if one of several items is, since their number and order then are too.
    pub fn set(mut items: Vec<Val>) -> Outcome<Self> {
        if items.len() > 1 {
            let mut keyed = items.into_iter().map(|item| Ok((item.json()?, item))).collect::<Outcome<Vec<_>>>()?;
            keyed.sort_by(|(our_json, ours), (their_json, theirs)| order(ours, theirs).then(our_json.cmp(their_json)));
            keyed.dedup_by(|(ours, _), (theirs, _)| ours == theirs);
            items = keyed.into_iter().map(|(_, item)| item).collect();
        }
        Ok(match Self::from(items) {
            Self::List(list) => Self::Set(list),
            too_large => too_large,
        })
    }

    pub fn json(val: Val) -> Self {
        if val.data.measure().1 < DEEPEST { Self::Json(Rc::new(val)) } else { Gap::too_large().into() }
    }

    /// Its weight and depth.
    fn measure(&self) -> (usize, usize) {
        match self {
            Self::Text(text) => (1 + text.len() / BYTES_PER_VALUE, 0),
            Self::List(list) | Self::Set(list) => (list.weight, list.depth),
            Self::Object(object) => (object.weight, object.depth),
            Self::Json(inner) => {
                let (weight, depth) = inner.data.measure();
                (weight, depth + 1)
            }
            _ => (1, 0),
        }
    }
}

/// The order of a set's members: numbers by size, and strings by their bytes.
fn order(ours: &Val, theirs: &Val) -> Ordering {
    let key = |val: &Val| match &val.data {
        Data::Number(number) => (Some(*number), None),
        Data::Text(text) => (None, Some(text.clone())),
        _ => (None, None),
    };
    key(ours).cmp(&key(theirs))
}

/// The weight and depth of a collection of these members, unless it is too large.
fn measure<'a>(members: impl Iterator<Item = &'a Val>) -> Option<(usize, usize)> {
    let add = |(weight, depth): (usize, usize), (more, below): (usize, usize)| (weight + more, depth.max(below + 1));
    Some(members.map(|val| val.data.measure()).fold((1, 1), add))
        .filter(|(weight, depth)| *weight <= MOST_VALUES && *depth <= DEEPEST)
}

impl From<Vec<Val>> for Data {
    fn from(members: Vec<Val>) -> Self {
        match measure(members.iter()) {
            Some((weight, depth)) => Self::List(Rc::new(Collection { members, weight, depth })),
            None => Gap::too_large().into(),
        }
    }
}

impl From<Fields> for Data {
    fn from(members: Fields) -> Self {
        let keys: usize = members.keys().map(|key| key.len() / BYTES_PER_VALUE).sum();
        match measure(members.values()) {
            Some((weight, depth)) => Self::Object(Rc::new(Collection { members, weight: weight + keys, depth })),
            None => Gap::too_large().into(),
        }
    }
}

impl From<&str> for Data {
    fn from(text: &str) -> Self {
        if text.len() > LONGEST_TEXT { Gap::too_large().into() } else { Self::Text(text.into()) }
    }
}

impl From<String> for Data {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Data {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<Decimal> for Data {
    fn from(number: Decimal) -> Self {
        Self::Number(number.normalize())
    }
}

impl From<usize> for Data {
    fn from(number: usize) -> Self {
        Self::Number(number.into())
    }
}

impl From<Rc<Gap>> for Data {
    fn from(gap: Rc<Gap>) -> Self {
        Self::Unknown(gap)
    }
}
