//! What is written into a bundle's targets: values for variables, and parts of resources.

use indexmap::IndexMap;

use super::net;
use super::placement::Wish;
use crate::fix::Refusal;
use crate::fix::document::{Document, WrittenEntry, is_alias, own_entries};
use crate::fix::draft::{Draft, Style};
use crate::fix::drafter::Drafter;
use crate::fix::edit::{self, Operation};
use crate::fix::files::Files;
use crate::fix::trial::Trial;
use crate::model::{Action, Change, Map, Node, Resource};
use crate::read::merge_key;
use crate::schema::{self, Shape};
use crate::source::Span;

pub(super) struct Overrides<'a> {
    files: &'a Files<'a>,
    /// By the target's key.
    targets: IndexMap<Span, Additions>,
}

/// Everything that is added to one target, in the shape of its section of the bundle.
struct Additions {
    name: String,
    tree: Node,
    steps: Vec<usize>,
}

/// Whether a target can make a change by overriding the top level's value. `None` if the value is inside a variable.
///
/// A target can remove only a text field, by setting it to an empty string. It can replace a reference only with text,
/// since references are resolved after targets are merged.
pub(super) fn can_override(files: &Files<'_>, wish: &Wish<'_>) -> Option<bool> {
    let Wish { resource, change, .. } = wish;
    let (key, parent) = change.path.split_last()?;
    let reference = reference_on(files, &resource.spec, &change.path).map(|(depth, _)| depth);
    if reference.is_some_and(|depth| depth < change.path.len()) {
        return None;
    }
    let holder = parent.iter().fold(schema::shape(resource.kind), |shape, key| shape.field_or_any(key));
    let is_text = matches!(holder.field(key), Some(Shape::Text));
    Some(match &change.action {
        Action::Set(_) | Action::Append(_) => reference.is_none() || is_text,
        Action::Replace(_) | Action::Rename(_) => change.removes() && is_text && matches!(holder, Shape::Object(_)),
    })
}

/// The first value on a path that is written as a `${...}`: how many keys lead to it, and its text.
fn reference_on(files: &Files<'_>, spec: &Node, path: &[String]) -> Option<(usize, String)> {
    (1..=path.len()).find_map(|depth| {
        let origin = &spec.descendant(&path[..depth])?.origin;
        let written = |span: Span| files.document(span.file)?.value(span)?.as_str().map(str::to_owned);
        Some((depth, origin.via().chain([origin.span]).filter_map(written).find(|text| text.contains("${"))?))
    })
}

/// The path to the same entry in another target's spec, whose lists may have other items.
pub(super) fn same_path(spec: &Node, path: &[String], other: &Node) -> Option<Vec<String>> {
    let mut same = path.to_vec();
    if let Some((list, key)) = path.first().and_then(|list| Some((list, merge_key(list)?))).filter(|_| path.len() > 1) {
        let name = spec.descendant(&path[..2])?.get(key);
        same[1] = other.items_of(list).iter().position(|item| item.get(key) == name)?.to_string();
    }
    Some(same)
}

impl<'a> Overrides<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        Self { files, targets: IndexMap::new() }
    }

    /// Gives the variable behind a value another value in this target. One that holds a map is written out whole.
    pub fn set_variable(&mut self, wish: &Wish<'_>) -> Option<()> {
        let Wish { resource, change, steps, .. } = wish;
        let (depth, reference) = reference_on(self.files, &resource.spec, &change.path)?;
        let name =
            reference.strip_prefix("${var.")?.strip_suffix('}').filter(|name| !name.contains(['.', '[', '}']))?;
        if depth == change.path.len() && matches!(change.action, Action::Replace(_)) {
            return None;
        }
        let span = resource.spec.descendant(&change.path[..depth])?.span();
        let literal = self.files.document(span.file)?.value(span)?.clone();
        let variables = step_into(self.tree(resource, steps)?, "variables")?;
        if !variables.has(name) {
            variables.set(name, literal);
        }
        let path = [name].into_iter().chain(change.path[depth..].iter().map(String::as_str));
        net::apply(&Change::new(path, change.action.clone()), variables)
    }

    /// Overrides a value of a resource in its target. `wanted` is the whole new spec, which has the keys of the list
    /// items on the change's path.
    pub fn set(&mut self, resource: &Resource, wanted: &Node, change: &Change, steps: &[usize]) -> Option<()> {
        let (key, parent) = change.path.split_last()?;
        let (list, item_key) = (change.path.first()?, change.path.first().and_then(|list| merge_key(list)));
        let item =
            item_key.filter(|_| !parent.is_empty()).zip(parent.get(..2).and_then(|path| wanted.descendant(path)));
        let rest = &parent[if item.is_some() { 2 } else { 0 }..];
        if rest.iter().chain([key]).any(|step| step.parse::<usize>().is_ok()) {
            return None;
        }
        let section = ["resources", resource.facts.bundle_section?, &resource.key];
        let mut node = section.into_iter().try_fold(self.tree(resource, steps)?, step_into)?;
        if let Some((item_key, item)) = item {
            node = keyed_item(node, list, item_key, item.get(item_key)?)?;
        }
        let holder = rest.iter().try_fold(node, |node, key| step_into(node, key))?;
        match &change.action {
            // An empty string unsets a field of text.
            _ if change.removes() => holder.set(key, Node::made("", holder)),
            Action::Set(_) | Action::Replace(_) => holder.set(key, wanted.descendant(&change.path)?.clone()),
            Action::Append(_) | Action::Rename(_) => Change::new([key], change.action.clone()).apply(holder)?,
        }
        Some(())
    }

    fn tree(&mut self, resource: &Resource, steps: &[usize]) -> Option<&mut Node> {
        let name = resource.target.clone()?;
        let empty = || Additions { name, tree: Node::made(Map::default(), &resource.spec), steps: Vec::new() };
        let additions = self.targets.entry(resource.facts.target_key?).or_insert_with(empty);
        additions.steps.extend(steps);
        Some(&mut additions.tree)
    }

    /// Adds the operations to the trial. Returns the steps of each target that cannot be edited.
    pub fn write(&mut self, trial: &mut Trial) -> Vec<(Vec<usize>, Refusal)> {
        let mut refused = Vec::new();
        for (key, additions) in std::mem::take(&mut self.targets) {
            match self.operations(key, &additions).zip(additions.steps.first()) {
                // A fault is traced to its step by the resource that it is in.
                Some((operations, step)) => operations.into_iter().for_each(|one| trial.add(*step, one)),
                None => refused.push((additions.steps, Refusal::NotEditable(format!("target {}", additions.name)))),
            }
        }
        refused
    }

    fn operations(&self, key: Span, additions: &Additions) -> Option<Vec<Operation>> {
        let document = self.files.document(key.file)?;
        let targets = document.value(document.entry(key)?.map)?;
        let mut drafter = Drafter { files: Some(self.files), leaving: Vec::new(), moved: String::new() };
        let draft = Draft::Map(vec![(additions.name.clone(), drafter.draft(&additions.tree)?)]);
        let mut operations = Vec::new();
        lay_over(&document, "", targets, &draft, &mut operations)?;
        Some(operations)
    }
}

fn step_into<'a>(node: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    if !node.has(key) {
        node.set(key, Node::made(Map::default(), node));
    }
    node.get_mut(key)
}

/// The item of a list that has this key, made if need be.
fn keyed_item<'a>(holder: &'a mut Node, list: &str, key: &str, name: &Node) -> Option<&'a mut Node> {
    let has_key = |item: &Node| item.get(key) == Some(name);
    if !holder.items_of(list).iter().any(has_key) {
        let item = Map::from_iter([(key, Node::made(name.value.clone(), holder))]);
        Change::new([list], Action::Append(vec![Node::made(item, holder)])).apply(holder)?;
    }
    holder.items_of_mut(list).find(|item| has_key(item))
}

/// Adds the operations that merge a draft into the value that is written under the key `name`.
fn lay_over(
    document: &Document,
    name: &str,
    written: &Node,
    draft: &Draft,
    operations: &mut Vec<Operation>,
) -> Option<()> {
    match draft {
        _ if is_alias(written) => return None,
        Draft::Map(entries) => {
            let map = written.as_map()?;
            let own: IndexMap<String, WrittenEntry> =
                own_entries(written).into_iter().map(|one| (one.key.clone(), one)).collect();
            for entry @ (key, value) in entries {
                match own.get(key) {
                    Some(own) if own.value.is_null() => operations.push(fill_in(document, own, entry)?),
                    Some(own) => lay_over(document, key, &own.value, value, operations)?,
                    // A key of its own would hide the whole of one that `<<` brings in.
                    None if map.get(key).is_some_and(|merged| merged.as_map().is_some()) => return None,
                    None => operations.push(Operation::Insert {
                        map: written.span(),
                        key: key.clone(),
                        value: value.clone(),
                    }),
                }
            }
        }
        Draft::List(items) if written.is_list() => {
            for item in items {
                match merge_key(name).and_then(|key| namesake(written, key, item)) {
                    Some(own) => lay_over(document, "", own, item, operations)?,
                    None => operations.push(Operation::Append { list: written.span(), item: item.clone() }),
                }
            }
        }
        Draft::Word(text) | Draft::Text(text, _) if written.as_text().is_some_and(|own| own == *text) => {}
        Draft::Word(_) | Draft::Text(..) if written.is_scalar() => {
            let style = Style::of(document, document.value(document.parent(written.span())?)?);
            let span = document.file.span(written.span().start as usize..document.end_of(written.span()));
            operations.push(Operation::Rewrite(span, style.value(draft)));
        }
        _ => return None,
    }
    Some(())
}

/// Gives a value to a key that has none, such as a target that only has a name.
fn fill_in(document: &Document, empty: &WrittenEntry, entry: &(String, Draft)) -> Option<Operation> {
    let after_colon = empty.key_span.end as usize + document.text()[empty.key_span.end as usize..].find(':')? + 1;
    let is_spelt_out = ["~", "null", "Null", "NULL"].contains(&document.file.slice(empty.value.span()));
    let end = if is_spelt_out { empty.value.span().end as usize } else { after_colon };
    let text = edit::replacement(document, empty, std::slice::from_ref(entry), &[])?;
    Some(Operation::Rewrite(document.file.span(empty.key_span.start as usize..end), text))
}

/// The written item of a list that has the same key as a drafted one.
fn namesake<'a>(list: &'a Node, key: &str, item: &Draft) -> Option<&'a Node> {
    let Draft::Map(entries) = item else { return None };
    let (_, Draft::Text(name, _)) = entries.iter().find(|(own, _)| own == key)? else { return None };
    list.items().iter().find(|own| own.get(key).and_then(Node::as_str) == Some(name))
}
