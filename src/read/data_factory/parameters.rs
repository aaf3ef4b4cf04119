//! Evaluating expressions, as far as parameters and their defaults decide their values.

use std::cell::{Cell, RefCell};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::expression::{self, Expression};
use super::repository::Repository;
use crate::model::{Map, Node, Provenance, Unknown, secret};
use crate::source::Span;
use crate::syntax::Extent;

/// The most values that all the expressions of one repository may give.
const BUDGET: usize = 1_000_000;
/// How many callers back a parameter is followed.
const MOST_CALLERS: usize = 16;
const DEEPEST_VALUE: usize = 64;

pub struct Evaluator<'a> {
    pub repository: &'a Repository,
    /// The values of parameters, by pipeline and name. `None` marks one that is unknown or still being worked out.
    parameters: RefCell<FxHashMap<(usize, String), Option<Node>>>,
    budget: Cell<usize>,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    folder: &'a Path,
    pipeline: Option<usize>,
    /// In a linked service: the values that an activity gives its parameters, then their defaults.
    service: [Option<&'a Node>; 2],
    callers: usize,
}

impl<'a> Scope<'a> {
    pub fn of_factory(folder: &'a Path) -> Self {
        Self { folder, pipeline: None, service: [None; 2], callers: 0 }
    }

    pub fn of_service(folder: &'a Path, service: [Option<&'a Node>; 2]) -> Self {
        Self { service, ..Self::of_factory(folder) }
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, parameters: RefCell::default(), budget: Cell::new(BUDGET) }
    }

    pub fn scope_of(&self, pipeline: usize) -> Scope<'a> {
        Scope { pipeline: Some(pipeline), ..Scope::of_factory(&self.repository.pipelines[pipeline].folder) }
    }

    /// The value of a property, unless it is missing, null or empty text.
    pub fn property(&self, holder: &Node, name: &str, scope: Scope<'_>) -> Option<Node> {
        Some(self.value(holder.get(name)?, scope)).filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    /// A value with every expression in it worked out, or unknown.
    pub fn value(&self, node: &Node, scope: Scope<'_>) -> Node {
        if self.spend(node).is_some() { self.evaluated(node, scope) } else { too_large(node.span()) }
    }

    fn evaluated(&self, node: &Node, scope: Scope<'_>) -> Node {
        match (node.field("type").str().known(), node.get("value")) {
            (Some("Expression"), Some(written)) => return self.evaluated(written, scope),
            (Some("SecureString" | "AzureKeyVaultSecret"), _) => return Node::unknown(secret::HIDDEN, node.span()),
            _ => {}
        }
        if let Some((source, expression)) = node.as_str().and_then(|text| Some((text, expression::parse(text)?))) {
            return self.expression(&expression, node.span(), scope).unwrap_or_else(|| unknown(source, node.span()));
        }
        let mut node = node.clone();
        if let Some(items) = node.items_mut() {
            items.iter_mut().for_each(|item| *item = self.evaluated(item, scope));
        } else if let Some(map) = node.as_map_mut() {
            map.entries_mut().for_each(|(_, entry)| entry.node = self.evaluated(&entry.node, scope));
        }
        node
    }

    fn expression(&self, expression: &Expression, span: Span, scope: Scope<'_>) -> Option<Node> {
        let (function, arguments, properties) = match expression {
            Expression::Literal(value) => return Some(Node::with(value.clone(), span, Provenance::Computed)),
            Expression::Call(function, arguments, properties) => (function.as_str(), &arguments[..], &properties[..]),
            Expression::Other => return None,
        };
        let is = |property: &str, name: &str| property.eq_ignore_ascii_case(name);
        let (found, rest) = match (function, arguments, properties) {
            ("pipeline", [], [group, name, rest @ ..]) if is(group, "parameters") => {
                (self.parameter(name, scope)?, rest)
            }
            ("pipeline", [], [group, name, rest @ ..]) if is(group, "globalParameters") => {
                (self.global(name, scope.folder)?, rest)
            }
            ("linkedservice", [], [name, rest @ ..]) => {
                (scope.service.into_iter().flatten().find_map(|values| named(values, name))?.clone(), rest)
            }
            (_, _, []) => {
                let values = arguments.iter().map(|argument| self.expression(argument, span, scope));
                return call(function, &values.collect::<Option<Vec<_>>>()?, span)
                    .filter(|it| self.spend(it).is_some());
            }
            _ => return None,
        };
        let found = rest.iter().try_fold(&found, |node, key| named(node, key).or_else(|| node.child(key)))?;
        self.spend(found)?;
        Some(found.clone().through(span))
    }

    /// What a pipeline's triggers and callers pass, if they agree.
    fn parameter(&self, name: &str, scope: Scope<'_>) -> Option<Node> {
        let (index, repository) = (scope.pipeline.filter(|_| scope.callers < MOST_CALLERS)?, self.repository);
        let key = (index, name.to_lowercase());
        if let Some(known) = self.parameters.borrow().get(&key) {
            return known.clone();
        }
        self.parameters.borrow_mut().insert(key.clone(), None);
        let declared = repository.pipelines[index].properties.get("parameters").and_then(|all| named(all, name));
        let default = declared.and_then(literal_default);
        let passed = |holder: Option<&Node>, from: Scope<'_>| match holder.and_then(|values| named(values, name)) {
            Some(value) => Some(self.value(value, Scope { callers: scope.callers + 1, ..from })),
            None => default.clone(),
        };
        let by_triggers = repository
            .triggers_of(index)
            .map(|(_, entry)| passed(entry.get("parameters"), Scope::of_factory(scope.folder)));
        let by_callers = (repository.called_by[index].iter())
            .map(|(caller, activity)| passed(activity.at("typeProperties.parameters"), self.scope_of(*caller)));
        let values: Vec<Option<Node>> = by_triggers.chain(by_callers).collect();
        let value = if values.is_empty() { default } else { agreed(values.into_iter()).flatten() };
        self.parameters.borrow_mut().insert(key, value.clone());
        value
    }

    /// A global parameter's value, if the factory's files agree on it. It may have several, some of them stale.
    fn global(&self, name: &str, folder: &Path) -> Option<Node> {
        let files = self.repository.globals.iter().filter(|part| part.folder == folder);
        agreed(files.filter_map(|part| named(part.properties.get("globalParameters")?, name)?.get("value"))).cloned()
    }

    fn spend(&self, node: &Node) -> Option<()> {
        let extent = (self.budget.get() > 0).then(|| Extent::of(node))?;
        self.budget.set(self.budget.get().saturating_sub(extent.weight));
        (extent.depth <= DEEPEST_VALUE).then_some(())
    }
}

/// The defaults of declared parameters, by name.
pub fn defaults(declared: &Node) -> Node {
    declared.replaced(declared.fields().filter_map(|(name, one)| Some((name, literal_default(one)?))).collect::<Map>())
}

/// A parameter's default as it is written, unless it is a secret.
fn literal_default(declared: &Node) -> Option<Node> {
    let is_secret = declared.field("type").str().known().is_some_and(|kind| kind.eq_ignore_ascii_case("SecureString"));
    declared.get("defaultValue").filter(|_| !is_secret).cloned()
}

fn call(function: &str, arguments: &[Node], span: Span) -> Option<Node> {
    let mut result = match (function, arguments) {
        ("string" | "concat", [only]) => only.replaced(only.to_text()?),
        ("int", [only]) => only.replaced(only.as_integer()?),
        ("concat", _) => Node::new(arguments.iter().map(Node::to_text).collect::<Option<String>>()?, span),
        _ => return None,
    };
    result.origin.provenance = Provenance::Computed;
    Some(result)
}

fn named<'n>(holder: &'n Node, name: &str) -> Option<&'n Node> {
    holder.get(name).or_else(|| holder.fields().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value))
}

/// The one value that all of them have.
pub fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|other| other == first).then_some(first)
}

fn unknown(source: &str, span: Span) -> Node {
    let hint =
        "it is decided when the pipeline runs; a parameter is known if every trigger and caller gives it one value";
    Node::with(Unknown::of_expression(source, Some(hint)), span, Provenance::Computed)
}

fn too_large(span: Span) -> Node {
    Node::unknown("a value too large to follow", span)
}
