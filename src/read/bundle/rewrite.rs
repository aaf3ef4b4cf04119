//! Changing the strings of a tree while sharing everything that stays, since every target starts from the same one.

use crate::model::Node;
use crate::schema::Shape;

pub(super) enum Change {
    Keep,
    Replace(Node),
    Remove,
}

/// A string, and where it stands.
pub(super) struct Slot<'a> {
    pub node: &'a Node,
    pub text: &'a str,
    pub place: &'a Place<'a>,
}

/// The way down to a value. Its shape is looked up only for the few strings that change.
pub(super) enum Place<'a> {
    Top { name: &'a str, shape: &'a Shape },
    Field(&'a Place<'a>, &'a str),
    Item(&'a Place<'a>),
}

impl<'a> Place<'a> {
    /// The key of the value, or of the list that holds it.
    pub fn name(&self) -> &'a str {
        match self {
            Self::Top { name, .. } | Self::Field(_, name) => name,
            Self::Item(list) => list.name(),
        }
    }

    pub fn shape(&self) -> &'a Shape {
        match self {
            Self::Top { shape, .. } => shape,
            Self::Field(holder, key) => holder.shape().field_or_any(key),
            Self::Item(list) => list.shape().item(),
        }
    }

    /// Whether it is a field of an object, not a list's item or a value under a key of the user's.
    pub fn is_field(&self) -> bool {
        matches!(self, Self::Field(holder, _) if matches!(holder.shape(), Shape::Object(_)))
    }
}

/// The tree with `change` applied to each string; `None` if the tree itself was removed.
pub(super) fn strings(
    node: &Node,
    name: &str,
    shape: &Shape,
    change: &mut impl FnMut(Slot<'_>) -> Change,
) -> Option<Node> {
    match visit(node, &Place::Top { name, shape }, change) {
        Change::Keep => Some(node.clone()),
        Change::Replace(node) => Some(node),
        Change::Remove => None,
    }
}

fn visit(node: &Node, place: &Place<'_>, change: &mut impl FnMut(Slot<'_>) -> Change) -> Change {
    if let Some(text) = node.as_str() {
        return change(Slot { node, text, place });
    }
    let mut copy: Option<Node> = None;
    for (key, child) in node.fields() {
        match visit(child, &Place::Field(place, key), change) {
            Change::Keep => {}
            Change::Remove => drop(copy.get_or_insert_with(|| node.clone()).remove(key)),
            Change::Replace(new) => {
                if let Some(slot) = copy.get_or_insert_with(|| node.clone()).get_mut(key) {
                    *slot = new;
                }
            }
        }
    }
    let mut removed = 0;
    for (index, item) in node.items().iter().enumerate() {
        let outcome = visit(item, &Place::Item(place), change);
        if matches!(outcome, Change::Keep) {
            continue;
        }
        let Some(items) = copy.get_or_insert_with(|| node.clone()).items_mut() else { continue };
        if let Change::Replace(new) = outcome {
            items[index - removed] = new;
        } else {
            items.remove(index - removed);
            removed += 1;
        }
    }
    copy.map_or(Change::Keep, Change::Replace)
}
