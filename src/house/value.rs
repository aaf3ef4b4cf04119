//! The values of an expression. It has none if it depends on an unknown, or if it fails.

use std::rc::Rc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::Fact;
use crate::model::{self, Node};
use crate::schema::Shape;

pub(super) type Outcome<'a, T = Value<'a>> = Result<T, Stop<'a>>;

#[derive(Debug, Clone)]
pub(super) enum Value<'a> {
    /// Null, a boolean, a number, or text that the expression built.
    Scalar(cel::Value),
    /// Text that is written in the expression or in the spec.
    Text(&'a str),
    List(Rc<Vec<Value<'a>>>),
    Map(Rc<Vec<(String, Value<'a>)>>),
    /// A list or a map in a spec, which is looked into only as far as the expression goes.
    Spec(Part<'a>),
    /// What `.?` gives.
    Optional(Option<Rc<Value<'a>>>),
}

/// A spec, or something within one.
#[derive(Debug, Clone, Copy)]
pub struct Part<'a> {
    pub node: &'a Node,
    pub shape: &'static Shape,
    /// Whether something that was not read may add to it, at any depth.
    pub may_grow: bool,
}

/// Why an expression has no value.
#[derive(Debug, Clone)]
pub(super) enum Stop<'a> {
    Unknown(Gap<'a>),
    Fault(String),
}

/// What a verdict would need, and is not known.
#[derive(Debug, Clone)]
pub enum Gap<'a> {
    /// A value, with the key that it stands under.
    Value(&'a Node, String),
    /// Whether a map has this key, or else all that a map or a list holds.
    Unseen(Option<String>),
    Fact(Fact),
    Schedule,
}

/// Completes "because …".
impl std::fmt::Display for Gap<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(node, key) => write!(f, "{} is not known offline", node.quote(key)),
            Self::Unseen(Some(key)) => {
                write!(f, "`{key}` is not set here, and a policy or code that was not read may set it")
            }
            Self::Unseen(None) => write!(f, "a policy or code that was not read may add to what it looks through"),
            Self::Schedule => write!(f, "it is not known whether the job runs on a schedule"),
            Self::Fact(fact) if fact.is_money() => write!(f, "`{fact}` is not known"),
            Self::Fact(fact) => write!(f, "the node type is unknown or not in the catalogue, so `{fact}` is not known"),
        }
    }
}

impl<'a> Value<'a> {
    pub fn of(scalar: impl Into<cel::Value>) -> Self {
        Self::Scalar(scalar.into())
    }

    pub fn number(number: Decimal, is_whole: bool) -> Self {
        match number.to_i64().filter(|_| is_whole && number.is_integer()) {
            Some(whole) => Self::of(whole),
            None => Self::of(number.to_f64().unwrap_or(f64::NAN)),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(*text),
            Self::Scalar(cel::Value::String(text)) => Some(text.as_str()),
            _ => None,
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(_)) || matches!(self, Self::Spec(part) if part.node.is_list())
    }

    /// What it is, for a message. The value itself may be a secret.
    pub fn sort(&self) -> &'static str {
        match self {
            Self::Text(_) | Self::Scalar(cel::Value::String(_)) => "text",
            Self::Scalar(cel::Value::Bool(_)) => "a boolean",
            Self::Scalar(cel::Value::Null) => "null",
            Self::Scalar(_) => "a number",
            Self::List(_) => "a list",
            Self::Spec(part) if part.node.is_list() => "a list",
            Self::Map(_) | Self::Spec(_) => "a map",
            Self::Optional(_) => "an optional value that lacks `.orValue(…)`",
        }
    }
}

impl<'a> Part<'a> {
    /// Its value, in the type that Databricks would read it as: `"8"` workers are 8. `key` is what it stands under.
    pub(super) fn value(self, key: &str) -> Outcome<'a> {
        let node = self.node;
        let typed = match self.shape {
            Shape::Integer | Shape::Number => {
                node.as_number().map(|number| Value::number(number, matches!(self.shape, Shape::Integer)))
            }
            Shape::Bool => node.as_bool().map(Value::of),
            Shape::Text => node.as_str().map(Value::Text).or_else(|| node.to_text().map(Value::of)),
            Shape::Any | Shape::List(_) | Shape::Map(_) | Shape::Object(_) => None,
        };
        Ok(match &node.value {
            _ if let Some(typed) = typed => typed,
            model::Value::Unknown(_) | model::Value::Ref(_) => {
                return Err(Stop::Unknown(Gap::Value(node, key.to_owned())));
            }
            model::Value::Null => Value::Scalar(cel::Value::Null),
            model::Value::Bool(flag) => Value::of(*flag),
            model::Value::Number(number) => Value::number(number.decimal(), true),
            model::Value::Text(text) => Value::Text(text),
            model::Value::List(_) | model::Value::Map(_) => Value::Spec(self),
        })
    }

    pub(super) fn child(self, key: &str, node: &'a Node) -> Self {
        Self { node, shape: self.shape.field_or_any(key), ..self }
    }

    /// Whether this very node is somewhere inside it.
    pub(super) fn holds(self, wanted: &Node) -> bool {
        let mut is_inside = false;
        self.node.visit(&mut |node| is_inside |= std::ptr::eq(node, wanted));
        is_inside
    }

    /// Whether an item of this list stands for any number of blocks, as a `dynamic` block in Terraform does.
    pub(super) fn is_unknown_block(self, item: &Node) -> bool {
        item.is_unknown() && matches!(self.shape.item(), Shape::Object(_))
    }

    /// Stops the evaluation as unknown if this list or map may hold more than can be seen.
    pub(super) fn whole(self, lacking: Option<&str>) -> Outcome<'a, ()> {
        if let Some(unknown) = self.node.items().iter().find(|item| self.is_unknown_block(item)) {
            return Err(Stop::Unknown(Gap::Value(unknown, String::new())));
        }
        if self.may_grow || self.node.as_map().is_some_and(|map| map.is_open()) {
            return Err(Stop::Unknown(Gap::Unseen(lacking.map(str::to_owned))));
        }
        Ok(())
    }

    /// The entries of a map. Null is the same as absent.
    pub(super) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.node.fields().filter(|(_, node)| !node.is_null()).map(move |(key, node)| (key, self.child(key, node)))
    }
}

/// `||` where `decisive` is true, and `&&` where it is false. That value on one side decides, whatever the other is.
pub(super) fn either<'a>(
    decisive: bool,
    left: Outcome<'a, bool>,
    right: impl FnOnce() -> Outcome<'a, bool>,
) -> Outcome<'a, bool> {
    match left {
        Ok(value) if value == decisive => Ok(decisive),
        Ok(_) => right(),
        Err(stop) => match (stop, right()) {
            (_, Ok(value)) if value == decisive => Ok(decisive),
            // The unknown may yet decide, and then the fault would not matter.
            (Stop::Fault(_), Err(unknown @ Stop::Unknown(_))) => Err(unknown),
            (stop, _) => Err(stop),
        },
    }
}

pub(super) fn fault<'a, T>(reason: impl Into<String>) -> Outcome<'a, T> {
    Err(Stop::Fault(reason.into()))
}
