//! Evaluating a Pulumi YAML program for one stack.

use rustc_hash::{FxHashMap, FxHashSet};

use super::resource::kind_of_token;
use super::{CHECK_A_PREVIEW, Declaration, Project, Stack, snake_case};
use crate::model::{Finding, Kind, Map, Node, Provenance, Reference, Unknown, Value, rule};
use crate::read::{Context, Reading, provider};
use crate::source::{Span, paths};
use crate::syntax::Extent;

/// The most values and bytes of text that references may copy. Variables that refer to each other can grow
/// exponentially.
const BUDGET: usize = 2_000_000;
const DEEPEST: usize = 200;

const TOO_LARGE: &str = "variables grow too large to follow from here on";
const TOO_DEEP: &str = "references are nested too deeply to follow";

pub(super) fn read(context: &Context<'_>, project: &Project, program: &Node, stack: &Stack, reading: &mut Reading) {
    program.visit(&mut |node| {
        let secret = function(node).filter(|(name, _)| name == "secret");
        if let Some((_, value)) = secret {
            context.sources.mark_secret(value.span());
        }
    });
    let (memo, encoded) = Default::default();
    let (consulted, budget) = (Vec::new(), BUDGET);
    let mut evaluator =
        Evaluator { context, project, program, stack, memo, encoded, consulted, budget, depth: 0, gave_up: None };
    let folder = context.sources.display(project.folder());
    for (key, entry) in program.get("resources").and_then(Node::as_map).into_iter().flat_map(Map::entries) {
        let Some(kind) = declared_kind(&entry.node) else { continue };
        let empty = Node::new(Map::default(), entry.key_span);
        let inputs = evaluator.inputs(entry.node.get("properties").unwrap_or(&empty));
        let declaration = Declaration { kind, name: logical_name(key, &entry.node), inputs, span: entry.key_span };
        let mut resource = declaration.into_resource(&folder, stack, context.sources, &mut reading.findings);
        if resource.spec.is_unknown() {
            let message = format!("the properties of this {kind} are not known offline, so it was not checked");
            let note = Finding::note(rule::NOT_ANALYSED, resource.spec.span(), message).help(CHECK_A_PREVIEW);
            reading.findings.push(note.about(&resource));
            resource.facts.partial = true;
        }
        reading.resources.push(resource);
    }
    let loaded = evaluator.consulted.iter().filter_map(|path| context.sources.loaded(path));
    // Such a file is part of this program, and must not be read again as a spec of its own.
    reading.files.extend(loaded.filter(|file| paths::has_extension(&file.path, &["json"])).map(|file| file.id));
    reading.consulted.extend(evaluator.consulted);
    reading.findings.extend(evaluator.gave_up);
    let components = program.get("components").filter(|all| context.sources.slice(all.span()).contains("databricks:"));
    if let Some(span) = components.and(program.key_span("components")) {
        reading.findings.push(Finding::note(rule::NOT_ANALYSED, span, "the resources inside components are not read"));
    }
}

struct Evaluator<'a> {
    context: &'a Context<'a>,
    project: &'a Project,
    program: &'a Node,
    stack: &'a Stack,
    /// The values of variables and properties, by place. `None` while one is being evaluated.
    memo: FxHashMap<Span, Option<Node>>,
    /// The places of the `fn::toJSON` calls. Their results keep their structure until they are used as text.
    encoded: FxHashSet<Span>,
    consulted: Vec<std::path::PathBuf>,
    budget: usize,
    depth: usize,
    /// Where a limit was first reached.
    gave_up: Option<Finding>,
}

impl Evaluator<'_> {
    fn inputs(&mut self, properties: &Node) -> Node {
        let mut inputs = self.eval(properties);
        for (name, entry) in inputs.as_map_mut().into_iter().flat_map(Map::entries_mut) {
            if !matches!(name, "definition" | "policyFamilyDefinitionOverrides") {
                entry.node.visit_mut(&mut |node| {
                    if self.encoded.contains(&node.span()) {
                        *node = self
                            .text(node)
                            .map_or_else(|| self.unknown(node.span()), |text| computed(text, node.span()));
                    }
                });
            }
        }
        inputs
    }

    fn eval(&mut self, node: &Node) -> Node {
        self.depth += 1;
        let value = if self.depth > DEEPEST { self.give_up(node.span(), TOO_DEEP) } else { self.eval_known(node) };
        self.depth -= 1;
        value.unwrap_or_else(|| self.unknown(node.span()))
    }

    fn eval_known(&mut self, node: &Node) -> Option<Node> {
        if let Some((name, argument)) = function(node) {
            return self.call(&name, argument, node.span());
        }
        match &node.value {
            Value::Text(text) if text.contains('$') => self.interpolate(text, node),
            Value::List(items) => Some(node.replaced(items.iter().map(|item| self.eval(item)).collect::<Vec<_>>())),
            Value::Map(map) => {
                let mut fields = Map::default();
                for (key, entry) in map.entries() {
                    let key = self.eval(&Node::new(key, entry.key_span)).to_text()?;
                    fields.insert(&key, entry.key_span, self.eval(&entry.node));
                }
                Some(node.replaced(fields))
            }
            _ => Some(node.clone()),
        }
    }

    /// Replaces each `${…}` in a string. A string that is only a reference keeps the value's type, and `$$` gives `$`.
    fn interpolate(&mut self, template: &str, node: &Node) -> Option<Node> {
        let (mut text, mut rest, span) = (String::new(), template, node.span());
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let Some((path, after)) = after.strip_prefix('{').and_then(|inner| inner.split_once('}')) else {
                text.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            let value = self.reference(path, span)?;
            if path.len() + "${}".len() == template.len() {
                return Some(match value {
                    _ if value.is_unknown() => value.placed_at(span, Provenance::Computed),
                    _ if value.origin.use_site() == span => value,
                    _ => value.through(span),
                });
            }
            text.push_str(&self.text(&value)?);
            rest = after;
        }
        text.push_str(rest);
        Some(if text == template { node.clone() } else { computed(text, span) })
    }

    fn reference(&mut self, path: &str, span: Span) -> Option<Node> {
        let steps = steps(path)?;
        let (name, rest) = steps.split_first()?;
        let declared = |section: &str| self.program.get(section)?.get(name);
        let (start, rest) = if let Some(resource) = declared("resources") {
            let (attribute, rest) = rest.split_first()?;
            (self.output(name, resource, attribute, span)?, rest)
        } else if let Some(variable) = declared("variables") {
            (self.once(variable)?, rest)
        } else if *name == "pulumi" {
            let (attribute, rest) = rest.split_first()?;
            (computed(self.built_in(attribute)?, span), rest)
        } else {
            (self.config(name, declared("config").or(declared("configuration")), span)?, rest)
        };
        let child = |node: Node, step: &&str| match step.parse::<usize>() {
            Ok(index) if node.is_list() => node.items().get(index).cloned(),
            _ => node.as_map()?.get(step).cloned(),
        };
        let value = rest.iter().try_fold(start, child)?;
        self.spend(&value, span)?;
        Some(value)
    }

    fn built_in(&self, name: &str) -> Option<&str> {
        match name {
            "stack" => self.stack.name.as_deref(),
            "project" => self.stack.project.as_deref(),
            "cwd" | "rootDirectory" => self.project.folder().to_str(),
            _ => None,
        }
    }

    /// A resource's id, or an output that repeats an input.
    fn output(&mut self, key: &str, resource: &Node, attribute: &str, span: Span) -> Option<Node> {
        match declared_kind(resource).filter(|kind| provider::is_own_id(*kind, &snake_case(attribute))) {
            Some(kind) => Some(computed(Reference { kind, key: logical_name(key, resource) }, span)),
            None => self.once(resource.get("properties")?.get(attribute)?),
        }
    }

    fn config(&self, name: &str, declared: Option<&Node>, span: Span) -> Option<Node> {
        let given = self.stack.config(None, name, span).or_else(|| declared?.get("default").cloned())?;
        if declared.is_some_and(|declared| declared.field("secret").flag().known() == Some(true)) {
            self.context.sources.mark_secret(given.span());
            return None;
        }
        // A stack file holds numbers and booleans as text.
        let declared_type = declared.and_then(|declared| declared.get("type")?.as_str()).unwrap_or_default();
        let typed: Option<Value> = match declared_type.to_lowercase().as_str() {
            "integer" | "number" => given.as_number().map(Value::from),
            "boolean" => given.as_bool().map(Value::from),
            _ => None,
        };
        Some(typed.map(|value| given.replaced(value)).unwrap_or(given))
    }

    fn once(&mut self, node: &Node) -> Option<Node> {
        if let Some(seen) = self.memo.get(&node.span()) {
            return seen.clone();
        }
        self.memo.insert(node.span(), None);
        let value = self.eval(node);
        self.memo.insert(node.span(), Some(value.clone()));
        Some(value)
    }

    fn call(&mut self, name: &str, argument: &Node, span: Span) -> Option<Node> {
        if !matches!(name, "tojson" | "join" | "split" | "select" | "readfile") {
            return None;
        }
        let argument = self.eval(argument);
        let value = match (name, argument.items()) {
            ("tojson", _) if argument.is_list() || argument.as_map().is_some() => {
                self.encoded.insert(span);
                computed(argument.value.clone(), span)
            }
            ("tojson", _) if !argument.is_unknown() => computed(argument.to_json().to_string(), span),
            ("join", [separator, list]) if list.is_list() => {
                let parts = list.items().iter().map(|item| self.text(item)).collect::<Option<Vec<_>>>()?;
                let separator = separator.as_str().filter(|text| text.len().saturating_mul(parts.len()) < BUDGET)?;
                computed(parts.join(separator), span)
            }
            ("split", [separator, subject]) => {
                let parts = subject.as_str()?.split(separator.as_str().filter(|text| !text.is_empty())?);
                computed(parts.map(|part| computed(part, span)).collect::<Vec<_>>(), span)
            }
            ("select", [index, list]) => list.items().get(usize::try_from(index.as_integer()?).ok()?)?.clone(),
            ("readfile", _) => self.read_file(argument.as_str()?)?.through(span),
            _ => return None,
        };
        self.spend(&value, span).map(|()| value)
    }

    fn read_file(&mut self, path: &str) -> Option<Node> {
        let path = paths::normalize(&self.project.folder().join(path));
        self.consulted.push(path.clone());
        let file = self.context.sources.load(&path).ok()?;
        Some(Node::new(file.text.as_str(), file.span(0..file.text.len())))
    }

    fn text(&self, node: &Node) -> Option<String> {
        let mut is_known = true;
        node.visit(&mut |inner| is_known &= !inner.is_unknown());
        node.to_text().or_else(|| (is_known && self.encoded.contains(&node.span())).then(|| node.to_json().to_string()))
    }

    /// Charges for copying a value. It fails once the budget is spent, or if the copy would be nested too deeply.
    fn spend(&mut self, value: &Node, at: Span) -> Option<()> {
        if self.budget > 0 {
            value.visit(&mut |node| {
                let text = node.as_str().map_or(0, str::len) + node.fields().map(|(key, _)| key.len()).sum::<usize>();
                self.budget = self.budget.saturating_sub(1 + text);
            });
        }
        match self.budget {
            0 => self.give_up(at, TOO_LARGE),
            _ if self.depth + Extent::of(value).depth > DEEPEST => self.give_up(at, TOO_DEEP),
            _ => Some(()),
        }
    }

    fn give_up<T>(&mut self, at: Span, why: &str) -> Option<T> {
        self.gave_up.get_or_insert_with(|| Finding::note(rule::NOT_ANALYSED, at, why));
        None
    }

    fn unknown(&self, span: Span) -> Node {
        let sources = self.context.sources;
        let file = sources.file(span.file);
        let is_secret = sources.secrets_in(span.file).iter().any(|secret| span.contains(*secret));
        let source = if is_secret { "a secret" } else { file.slice(file.first_line(span)).trim_end_matches(':') };
        computed(Unknown::of_expression(source, Some(CHECK_A_PREVIEW)), span)
    }
}

fn computed(value: impl Into<Value>, span: Span) -> Node {
    Node::with(value, span, Provenance::Computed)
}

/// The name, in lower case, and the argument of a call such as `fn::toJSON: …`.
fn function(node: &Node) -> Option<(String, &Node)> {
    let (key, argument) = node.as_map().filter(|map| map.len() == 1)?.iter().next()?;
    Some((key.to_ascii_lowercase().strip_prefix("fn::")?.to_owned(), argument))
}

/// The kind that an entry of `resources` declares. One with `get` reads an existing resource, and declares nothing.
fn declared_kind(resource: &Node) -> Option<Kind> {
    kind_of_token(resource.get("type")?.as_str()?).filter(|_| !resource.has("get"))
}

fn logical_name(key: &str, resource: &Node) -> String {
    resource.get("name").and_then(Node::to_text).unwrap_or_else(|| key.to_owned())
}

/// The names and indexes in `a.b[0]["c.d"]`.
fn steps(path: &str) -> Option<Vec<&str>> {
    let (mut steps, mut rest) = (Vec::new(), path.trim());
    while !rest.is_empty() {
        let step;
        (step, rest) = match (rest.strip_prefix("[\""), rest.strip_prefix('[')) {
            (Some(quoted), _) => quoted.split_once("\"]")?,
            (_, Some(index)) => index.split_once(']')?,
            _ => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        steps.push(step);
        rest = rest.strip_prefix('.').unwrap_or(rest);
    }
    Some(steps)
}
