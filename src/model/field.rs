//! Reading a field without confusing absent with unknown.

use rust_decimal::Decimal;

use super::{Node, Value};

/// The answer to "what is this field?". Absent, unknown and zero are three things.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Field<T> {
    Absent,
    /// Unknown offline, or of a type that makes no sense here.
    Unknown,
    Known(T),
}

impl<T> Field<T> {
    pub fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Absent | Self::Unknown => None,
        }
    }

    /// The value, `default` where it is absent, and `None` where it is unknown.
    pub fn or(self, default: T) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Absent => Some(default),
            Self::Unknown => None,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// Converts a known value; one that does not convert becomes unknown.
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Field<U> {
        match self {
            Self::Absent => Field::Absent,
            Self::Unknown => Field::Unknown,
            Self::Known(value) => convert(value).map_or(Field::Unknown, Field::Known),
        }
    }
}

impl<'a> Field<&'a Node> {
    pub fn str(self) -> Field<&'a str> {
        self.and_then(Node::as_str)
    }

    pub fn number(self) -> Field<Decimal> {
        self.and_then(Node::as_number)
    }

    pub fn integer(self) -> Field<i64> {
        self.and_then(Node::as_integer)
    }

    pub fn flag(self) -> Field<bool> {
        self.and_then(Node::as_bool)
    }

    /// One step further down, by a key that may hold dots.
    pub fn key(self, key: &str) -> Self {
        let Self::Known(node) = self else { return self };
        let child = match &node.value {
            Value::Map(map) => map.get(key),
            Value::List(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
            _ => None,
        };
        match child.map(|child| (child, &child.value)) {
            Some((_, Value::Unknown(_) | Value::Ref(_))) => Self::Unknown,
            Some((_, Value::Null)) => Self::Absent,
            Some((child, _)) => Self::Known(child),
            None if node.is_unknown() || node.as_map().is_some_and(|map| map.is_open()) => Self::Unknown,
            None => Self::Absent,
        }
    }
}
