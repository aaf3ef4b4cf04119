//! A value that knows where it was written, and that may be unknown.

use std::borrow::Cow;
use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::{Field, Fields, Kind, Map, Number, Origin, Provenance, Text, intern, parse_number};
use crate::source::Span;
use crate::text;

/// Cloning is cheap: lists and maps are shared until one is changed.
#[derive(Debug, Clone)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

/// Equality ignores origins. Two unknowns are equal when they are the same expression.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Number(Number),
    Text(Text),
    List(Arc<Vec<Node>>),
    Map(Arc<Map>),
    /// Something is there, and what it is cannot be known offline.
    Unknown(Arc<Unknown>),
    /// The id of another resource of the same project and target.
    Ref(Arc<Reference>),
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Unknown {
    /// The expression as written. Never a secret's value.
    pub source: String,
    /// What would settle it, as advice: "set it with --var".
    pub hint: Option<String>,
    /// Set where the value is the id of whichever resource has a certain name.
    pub lookup: Option<Lookup>,
    /// Set where the value is whichever node type a selector chooses.
    pub node_query: Option<super::NodeQuery>,
}

impl Unknown {
    /// An unknown that `source` describes, with advice on how to make it known.
    pub fn hinted(source: impl Into<String>, hint: &str) -> Self {
        Self { source: source.into(), hint: Some(hint.to_owned()), ..Self::default() }
    }

    /// The unknown value of an expression, which is quoted without its secrets and cut short.
    pub fn of_expression(written: &str, hint: Option<&str>) -> Self {
        const LONGEST: usize = 200;
        let source = text::shorten(&super::secret::redact(written), LONGEST).into_owned();
        Self { source, hint: hint.map(str::to_owned), ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Lookup {
    pub kind: Kind,
    pub name: String,
    /// Whether `resolve` shows a look-up that finds its resource as a reference to it.
    pub shown_as_reference: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    pub kind: Kind,
    pub key: String,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Node {
    /// A value as written at `span`.
    pub fn new(value: impl Into<Value>, span: Span) -> Self {
        Self::with(value, span, Provenance::Written)
    }

    pub fn with(value: impl Into<Value>, span: Span, provenance: Provenance) -> Self {
        Self { value: value.into(), origin: Origin::new(span, provenance) }
    }

    pub fn unknown(source: impl Into<String>, span: Span) -> Self {
        Self::with(Unknown { source: source.into(), ..Unknown::default() }, span, Provenance::Computed)
    }

    /// Another value from the same place.
    pub fn replaced(&self, value: impl Into<Value>) -> Self {
        Self { value: value.into(), origin: self.origin.clone() }
    }

    pub fn span(&self) -> Span {
        self.origin.span
    }

    /// This value as reached by the reference at `span`. Everything inside it remembers the reference too.
    pub fn through(mut self, span: Span) -> Self {
        self.visit_mut(&mut |node| node.origin.pass(span));
        self
    }

    /// This value, and everything inside it, as if it stood at `span`.
    pub fn placed_at(mut self, span: Span, provenance: Provenance) -> Self {
        self.visit_mut(&mut |node| {
            node.origin = Origin::new(span, provenance);
            if let Some(map) = node.as_map_mut() {
                map.entries_mut().for_each(|(_, entry)| entry.key_span = span);
            }
        });
        self
    }

    /// The field at a dotted path, with list items by index. Below an unknown, everything is unknown.
    pub fn field(&self, path: &str) -> Field<&Node> {
        text::dotted(path).fold(Field::Known(self), Field::key)
    }

    /// The node under one key, unknown or not. Null counts as absent.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key).filter(|node| !node.is_null())
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.get(key)?;
        self.as_map_mut()?.get_mut(key)
    }

    /// The node at a dotted path of keys, unknown or not.
    pub fn at(&self, path: &str) -> Option<&Node> {
        text::dotted(path).try_fold(self, |node, key| node.get(key))
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Where a key of this map is written.
    pub fn key_span(&self, key: &str) -> Option<Span> {
        self.as_map()?.entry(key).map(|entry| entry.key_span)
    }

    /// Sets a key, if this is a map.
    pub fn set(&mut self, key: &str, node: Node) {
        if let Some(map) = self.as_map_mut() {
            map.insert(key, node.span(), node);
        }
    }

    /// Sets the value under these keys, making maps on the way. Nothing is set below a value that is no map.
    pub fn set_in(&mut self, keys: &[&str], node: Node) {
        let [key, rest @ ..] = keys else { return *self = node };
        if rest.is_empty() {
            return self.set(key, node);
        }
        if !self.has(key) {
            self.set(key, node.replaced(Map::default()));
        }
        if let Some(child) = self.get_mut(key) {
            child.set_in(rest, node);
        }
    }

    /// Sets a key to the deploy tool's default where it is certainly absent.
    pub fn set_default(&mut self, key: &str, value: impl Into<Value>, span: Span) {
        if Field::Known(&*self).key(key).is_absent() {
            self.set(key, Node::with(value, span, Provenance::ToolDefault));
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        self.as_map()?.get(key)?;
        self.as_map_mut()?.remove(key).map(|entry| entry.node)
    }

    /// The items of a list; nothing for any other value.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// The items of the list under a key.
    pub fn items_of(&self, key: &str) -> &[Node] {
        self.get(key).map(Node::items).unwrap_or_default()
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Node>> {
        match &mut self.value {
            Value::List(items) => Some(Arc::make_mut(items)),
            _ => None,
        }
    }

    /// The items of the list under a key, to change.
    pub fn items_of_mut(&mut self, key: &str) -> impl Iterator<Item = &mut Node> + use<'_> {
        self.get_mut(key).and_then(Node::items_mut).into_iter().flatten()
    }

    /// The keys and values of a map; nothing for any other value.
    pub fn fields(&self) -> Fields<'_> {
        self.as_map().map(Map::iter).unwrap_or_default()
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.fields().map(|(_, child)| child))
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.value {
            Value::Map(map) => Some(Arc::make_mut(map)),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A number, also where it is written as text, which the API accepts.
    pub fn as_number(&self) -> Option<Decimal> {
        match &self.value {
            Value::Number(number) => Some(number.decimal()),
            Value::Text(text) => parse_number(text),
            _ => None,
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        self.as_number().filter(Decimal::is_integer)?.to_i64()
    }

    /// A boolean, also where it is written as text.
    pub fn as_bool(&self) -> Option<bool> {
        match &self.value {
            Value::Bool(flag) => Some(*flag),
            Value::Text(text) => {
                [true, false].into_iter().find(|flag| text.eq_ignore_ascii_case(if *flag { "true" } else { "false" }))
            }
            _ => None,
        }
    }

    /// A string, number or boolean as the text that the server would hold.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match &self.value {
            Value::Text(text) => Some(Cow::Borrowed(text)),
            Value::Number(number) => Some(number.decimal().normalize().to_string().into()),
            Value::Bool(flag) => Some(flag.to_string().into()),
            _ => None,
        }
    }

    pub fn to_text(&self) -> Option<String> {
        self.as_text().map(Cow::into_owned)
    }

    /// The id by which a value names a resource, or the name that it looks up.
    pub fn id_or_name(&self) -> Option<String> {
        self.to_text().or_else(|| Some(self.as_unknown()?.lookup.as_ref()?.name.clone()))
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        match &self.value {
            Value::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Whether a field with this value is certainly set. An unknown may turn out to be null, unless it is an id.
    pub fn is_set(&self) -> bool {
        !self.is_null() && self.as_str() != Some("") && self.as_unknown().is_none_or(|unknown| unknown.lookup.is_some())
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.value, Value::Text(_) | Value::Number(_) | Value::Bool(_))
    }

    /// Whether the value cannot be known offline. The id that a reference stands for cannot.
    pub fn is_unknown(&self) -> bool {
        matches!(self.value, Value::Unknown(_) | Value::Ref(_))
    }

    /// What sort of value this is, for messages.
    pub fn sort(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "an object",
            Value::Unknown(_) => "unknown",
            Value::Ref(_) => "an id",
        }
    }

    /// Calls `visit` on this node and then on everything inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        for item in self.items() {
            item.visit(visit);
        }
        self.fields().for_each(|(_, child)| child.visit(visit));
    }

    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        visit(self);
        match &mut self.value {
            Value::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| item.visit_mut(visit)),
            Value::Map(map) => Arc::make_mut(map).entries_mut().for_each(|(_, entry)| entry.node.visit_mut(visit)),
            _ => {}
        }
    }

    /// Whether this node, or any inside it, passes a test.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// How many nodes this is, itself included.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.visit(&mut |_| size += 1);
        size
    }
}

macro_rules! value_from {
    ($($source:ty => |$value:ident| $build:expr),* $(,)?) => {
        $(impl From<$source> for Value {
            fn from($value: $source) -> Self {
                $build
            }
        })*
    };
}

value_from! {
    bool => |flag| Self::Bool(flag),
    i64 => |number| Decimal::from(number).into(),
    Decimal => |number| Self::Number(number.into()),
    &str => |text| Self::Text(intern::text(text)),
    String => |text| Self::Text(intern::text(&text)),
    Vec<Node> => |items| Self::List(Arc::new(items)),
    Map => |map| Self::Map(Arc::new(map)),
    Unknown => |unknown| Self::Unknown(Arc::new(unknown)),
    Reference => |reference| Self::Ref(Arc::new(reference)),
}

#[cfg(test)]
mod tests {
    /// Values are most of the memory of a large run.
    #[test]
    fn a_value_stays_small() {
        assert!(size_of::<super::Node>() <= 32 && size_of::<crate::model::Entry>() <= 48);
        assert!(size_of::<super::Map>() <= 16);
    }
}
