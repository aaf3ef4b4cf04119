//! The one rule by which files, targets and keyed list items are merged.

use std::mem::discriminant;

use super::{invalid, kind_of, reference};
use crate::model::{Finding, Node, Value};
use crate::schema::{self, Shape};

/// Where in a bundle a merge is. Only in a resource have values been given their field's type.
#[derive(Clone, Copy)]
enum Place<'a> {
    Outside,
    Resources,
    Section(&'a Shape),
    Typed(&'a Shape),
}

/// Lays `later` over `base`: maps by key, lists end to end, and otherwise the later value. Null never unsets.
pub(super) fn merge(base: &mut Node, later: Node, findings: &mut Vec<Finding>) {
    merge_at(base, later, "", Place::Outside, findings);
}

/// The same, for two values that have been given `shape`.
pub(super) fn merge_typed(base: &mut Node, later: Node, shape: &Shape, findings: &mut Vec<Finding>) {
    merge_at(base, later, "", Place::Typed(shape), findings);
}

fn merge_at(base: &mut Node, later: Node, name: &str, place: Place<'_>, findings: &mut Vec<Finding>) {
    match (&base.value, &later.value) {
        (_, Value::Null) => {}
        (Value::Map(_), Value::Map(entries)) => {
            let Some(map) = base.as_map_mut() else { return };
            map.open_if(entries.is_open());
            for (key, entry) in entries.entries() {
                match map.get_mut(key) {
                    Some(existing) => merge_at(existing, entry.node.clone(), key, place.below(key), findings),
                    None => drop(map.insert(key, entry.key_span, entry.node.clone())),
                }
            }
        }
        (Value::List(_), Value::List(items)) => {
            if let Some(list) = base.items_mut() {
                list.extend(items.iter().cloned());
            }
        }
        (Value::Unknown(_), Value::Map(_)) => {
            *base = later;
            if let Some(map) = base.as_map_mut() {
                map.open_if(true);
            }
        }
        (Value::Unknown(_), Value::List(_)) => {}
        _ => {
            findings.extend(conflict(base, &later, name, place));
            *base = later;
        }
    }
}

fn conflict(base: &Node, later: &Node, name: &str, place: Place<'_>) -> Option<Finding> {
    let is_typed = matches!(place, Place::Typed(shape) if !matches!(shape, Shape::Any));
    let same_kind =
        discriminant(&base.value) == discriminant(&later.value) || (!is_typed && base.is_scalar() && later.is_scalar());
    if same_kind || base.is_null() || base.is_unknown() || later.is_unknown() {
        return None;
    }
    let is_reference = |node: &Node| node.as_str().is_some_and(reference::is_whole);
    let sort = |node: &Node| if is_reference(node) { "a reference" } else { node.sort() };
    let finding =
        invalid(later.span(), format!("cannot merge `{name}`: it is {} here and {} before", sort(later), sort(base)));
    let help =
        "a ${...} is still text when files and targets are merged; give the variable a value in the target instead";
    Some(
        finding
            .related(base.span(), "the earlier value")
            .help_if((is_reference(base) || is_reference(later)).then(|| help.to_owned())),
    )
}

impl Place<'_> {
    fn below(self, key: &str) -> Self {
        match self {
            Self::Outside if key == "resources" => Self::Resources,
            Self::Outside => Self::Outside,
            Self::Resources => Self::Section(kind_of(key).map_or(&Shape::Any, schema::shape)),
            Self::Section(shape) => Self::Typed(shape),
            Self::Typed(shape) => Self::Typed(shape.field_or_any(key)),
        }
    }
}
