//! Files in a team's own schema, which its code turns into requests.

use std::collections::BTreeSet;

use crate::model::{Finding, Node, Resource, Unknown, rule};
use crate::schema::{self, Shape};
use crate::text;

/// How many foreign fields show a team's own schema, and not a mistake. One fewer is enough if one is at the top level.
const ENOUGH: usize = 3;

/// If a resource is in a schema of its own, leaves only the API's fields in it, and gives a note that says so.
pub(super) fn set_apart(resource: &mut Resource) -> Option<Finding> {
    let shape = schema::shape(resource.kind);
    if resource.facts.fetched || resource.facts.bare_definition {
        return None;
    }
    let mut names = BTreeSet::new();
    collect(&resource.spec, shape, shape, &mut names);
    let at_top = || resource.spec.fields().find(|(key, value)| is_foreign(key, value, shape, shape));
    if names.len() < ENOUGH - 1 || (names.len() < ENOUGH && at_top().is_none()) {
        return None;
    }
    let span = at_top().and_then(|(key, _)| resource.spec.key_span(key)).unwrap_or(resource.span);
    let names = text::first_few(names.into_iter().map(|name| format!("`{}`", text::shorten(name, 40))), 4);
    let message = format!(
        "{} are not the API's fields, so this is read as a schema of your own, and only the API's fields were checked",
        text::join(&names, "and")
    );
    keep_what_fits(&mut resource.spec, shape);
    (resource.facts.partial, resource.facts.unsettled) = (true, true);
    let note = Finding::note(rule::NOT_ANALYSED, span, message).about(resource);
    Some(note.help("check the request that your code sends: `… | bricklint check -`"))
}

fn collect<'a>(node: &'a Node, shape: &Shape, root: &Shape, names: &mut BTreeSet<&'a str>) {
    if let Shape::List(item) = shape {
        for own in node.items() {
            collect(own, item, root, names);
        }
    } else if let Shape::Object(fields) = shape {
        for (key, value) in node.fields() {
            match fields.get(key) {
                Some(field) => collect(value, field, root, names),
                None => names.extend(is_foreign(key, value, shape, root).then_some(key)),
            }
        }
    }
}

/// Whether a key is foreign to the API: not a field, a misspelt or misplaced one, a comment, or a holder of YAML
/// anchors.
fn is_foreign(key: &str, value: &Node, holder: &Shape, root: &Shape) -> bool {
    let is_remark = key.starts_with(['_', '$', '/', '#']) || key.starts_with("x-") || key == "comment";
    holder.field(key).is_none()
        && !is_remark
        && !value.origin.anchored
        && text::nearest(key, holder.field_names()).is_none()
        && !has_anywhere(root, key)
}

fn has_anywhere(shape: &Shape, key: &str) -> bool {
    match shape {
        Shape::Object(fields) => fields.contains_key(key) || fields.values().any(|field| has_anywhere(field, key)),
        Shape::List(item) => has_anywhere(item, key),
        Shape::Any | Shape::Text | Shape::Integer | Shape::Number | Shape::Bool | Shape::Map(_) => false,
    }
}

/// Removes the foreign fields, and keeps misspelt ones to be reported. A value of the wrong type, such as
/// `schedule: daily`, becomes unknown, since the team's code converts it.
fn keep_what_fits(node: &mut Node, shape: &Shape) {
    let fits = match shape {
        Shape::Any => true,
        Shape::Text | Shape::Bool => node.is_scalar(),
        Shape::Integer | Shape::Number => node.as_number().is_some(),
        Shape::List(_) => node.is_list(),
        Shape::Map(_) | Shape::Object(_) => node.as_map().is_some(),
    };
    if !fits && !node.is_unknown() {
        node.value = Unknown { source: "a value in your own schema".to_owned(), ..Unknown::default() }.into();
    }
    for item in node.items_mut().into_iter().flatten() {
        keep_what_fits(item, shape.item());
    }
    let (Shape::Object(_), Some(fields)) = (shape, node.as_map_mut()) else { return };
    let before = fields.len();
    fields.retain(|key, entry| {
        keep_what_fits(&mut entry.node, shape.field_or_any(key));
        shape.field(key).is_some() || text::nearest(key, shape.field_names()).is_some()
    });
    // What was left out may stand for any field beside it.
    fields.open_if(fields.len() < before);
}
