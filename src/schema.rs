//! The fields that each kind of spec has, from the JSON Schemas under `rules/schemas/`.
//!
//! They are written in draft 7. `jsonschema` compiles the draft's own schema at each start, and later drafts' take
//! several times as long.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::model::Kind;

/// A schema as a tree that is quick to walk beside a spec.
#[derive(Debug)]
pub enum Shape {
    /// Not described, so anything goes.
    Any,
    Text,
    Integer,
    Number,
    Bool,
    List(Box<Shape>),
    /// Keys of the user's choosing.
    Map(Box<Shape>),
    Object(FxHashMap<&'static str, Shape>),
}

/// The key under which an object that allows other fields says so. A misspelling of its own is still no field.
const ANY_OTHER: &str = "*";

/// The schemas that others refer to by file name.
const SHARED: &[(&str, &str)] = &[("compute.json", include_str!("../rules/schemas/compute.json"))];

/// A kind's JSON Schema. It refers to [`shared_schemas`] and to nothing else outside itself.
pub fn json_schema(kind: Kind) -> &'static Json {
    static SCHEMAS: [OnceLock<Json>; Kind::ALL.len()] = [const { OnceLock::new() }; Kind::ALL.len()];
    SCHEMAS[kind.index()].get_or_init(|| parse(kind.row().schema))
}

pub fn shared_schemas() -> &'static [(&'static str, Json)] {
    static SCHEMAS: OnceLock<Vec<(&str, Json)>> = OnceLock::new();
    SCHEMAS.get_or_init(|| SHARED.iter().map(|(name, text)| (*name, parse(text))).collect())
}

pub fn shape(kind: Kind) -> &'static Shape {
    static SHAPES: [OnceLock<Shape>; Kind::ALL.len()] = [const { OnceLock::new() }; Kind::ALL.len()];
    SHAPES[kind.index()].get_or_init(|| Shape::of(json_schema(kind), json_schema(kind), &mut Vec::new()))
}

/// Short names lie too close to each other to tell.
fn is_misspelling(key: &str, known: &str) -> bool {
    const SHORTEST: usize = 8;
    key.len() >= SHORTEST && key.len().abs_diff(known.len()) <= 2 && strsim::damerau_levenshtein(key, known) <= 2
}

fn parse(text: &str) -> Json {
    serde_json::from_str(text).expect("the embedded schemas are JSON, which a test checks")
}

impl Shape {
    /// The shape of what lies under a key or index; `None` where an object has no such field.
    pub fn field(&self, key: &str) -> Option<&Shape> {
        match self {
            Self::Object(fields) => fields
                .get(key)
                .or_else(|| fields.get(ANY_OTHER).filter(|_| !fields.keys().any(|known| is_misspelling(key, known)))),
            Self::List(item) | Self::Map(item) => Some(item),
            Self::Any => Some(self),
            Self::Text | Self::Integer | Self::Number | Self::Bool => None,
        }
    }

    /// Whether this is an object whose schema names the field.
    pub fn describes(&self, key: &str) -> bool {
        matches!(self, Self::Object(fields) if fields.contains_key(key))
    }

    /// The shape under a key, where a field that is not described may hold anything.
    pub fn field_or_any(&self, key: &str) -> &Shape {
        self.field(key).unwrap_or(&Self::Any)
    }

    /// The shape of a list's items.
    pub fn item(&self) -> &Shape {
        self.field_or_any("0")
    }

    /// Whether this is a map of text under keys of the user's choosing, such as tags.
    pub fn is_map_of_text(&self) -> bool {
        matches!(self, Self::Map(values) if matches!(**values, Self::Text))
    }

    /// An object's field names, sorted.
    pub fn field_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = match self {
            Self::Object(fields) => fields.keys().copied().filter(|name| *name != ANY_OTHER).collect(),
            _ => Vec::new(),
        };
        names.sort_unstable();
        names
    }

    /// `open` holds the references being expanded. A task may hold a task, and is followed that one level down.
    fn of(schema: &'static Json, document: &'static Json, open: &mut Vec<&'static str>) -> Self {
        if let Some(reference) = schema["$ref"].as_str() {
            if open.iter().filter(|seen| **seen == reference).count() > 1 {
                return Self::Any;
            }
            let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
            let document =
                shared_schemas().iter().find(|(shared, _)| *shared == name).map_or(document, |(_, json)| json);
            open.push(reference);
            let shape = document.pointer(pointer).map_or(Self::Any, |target| Self::of(target, document, open));
            open.pop();
            return shape;
        }
        match (schema["type"].as_str(), schema["properties"].as_object()) {
            (_, Some(fields)) => {
                let others = (schema["additionalProperties"] == true).then_some((ANY_OTHER, Self::Any));
                let fields = fields.iter().map(|(name, field)| (name.as_str(), Self::of(field, document, open)));
                Self::Object(fields.chain(others).collect())
            }
            (Some("object"), _) => Self::Map(Box::new(Self::of(&schema["additionalProperties"], document, open))),
            (Some("array"), _) => Self::List(Box::new(Self::of(&schema["items"], document, open))),
            (Some("string"), _) => Self::Text,
            (Some("integer"), _) => Self::Integer,
            (Some("number"), _) => Self::Number,
            (Some("boolean"), _) => Self::Bool,
            _ => Self::Any,
        }
    }
}
