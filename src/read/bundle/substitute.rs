//! Replacing references with their values.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::reference::{self, Reference};
use super::rewrite::{self, Change};
use super::{coerce, invalid};
use crate::model::{Finding, Node, Provenance, Severity, Unknown, rule};
use crate::schema::Shape;
use crate::syntax::Extent;

/// As many as the CLI makes.
const ROUNDS: usize = 11;
/// Bounds on what variables that multiply each other may grow to.
const LONGEST_CHAIN: usize = 100;
const LONGEST_TEXT: usize = 1 << 20;
const HEAVIEST: usize = 3_000_000;
const DEEPEST: usize = 500;

const TOO_DEEP: &str = "references are nested too deeply to follow";

/// What references with certain roots refer to.
pub(super) trait Namespace {
    fn covers(&self, root: &str) -> bool;

    /// The value at a path, as written: it may hold references of its own.
    fn find(&self, steps: &[&str]) -> Result<Node, Missing>;
}

/// Why a reference leads nowhere.
pub(super) struct Missing {
    pub reason: String,
    pub help: Option<String>,
}

pub(super) struct Substitution<'a> {
    namespace: &'a dyn Namespace,
    resolved: FxHashMap<String, (Node, Extent)>,
    /// The paths being resolved, each with whether its value is a scalar.
    open: Vec<(String, bool)>,
    /// Of all that references have copied.
    weight: usize,
    pub findings: Vec<Finding>,
}

impl<'a> Substitution<'a> {
    pub fn new(namespace: &'a dyn Namespace) -> Self {
        Self { namespace, resolved: FxHashMap::default(), open: Vec::new(), weight: 0, findings: Vec::new() }
    }

    /// The tree with its references replaced, each value taking the type of the field that it lands in.
    pub fn apply(&mut self, node: &Node, name: &str, shape: &Shape) -> Option<Node> {
        rewrite::strings(node, name, shape, &mut |slot| {
            let Some(mut value) = self.expand(slot.node, slot.text) else { return Change::Keep };
            if coerce::coerce(&mut value, slot.place.name(), slot.place.shape(), &mut self.findings) {
                Change::Replace(value)
            } else {
                Change::Remove
            }
        })
    }

    pub fn apply_untyped(&mut self, node: &Node) -> Node {
        self.apply(node, "", &Shape::Any).unwrap_or_else(|| node.clone())
    }

    /// The value of a string, or `None` if it has no reference.
    fn expand(&mut self, string: &Node, written: &str) -> Option<Node> {
        if !written.as_bytes().contains(&b'$') {
            return None;
        }
        let namespace = self.namespace;
        let mut text = Cow::Borrowed(written);
        for _ in 0..ROUNDS {
            let references: Vec<Reference<'_>> =
                reference::find(&text).filter(|found| namespace.covers(found.root())).collect();
            match references.as_slice() {
                [] => break,
                [only] if only.range == (0..text.len()) => {
                    return Some(arrive(self.value(only, string), string, written));
                }
                _ => match self.interpolate(&text, &references, string) {
                    Ok(next) => text = next.into(),
                    Err(hint) => return Some(unknown(string, written, hint)),
                },
            }
        }
        (text != written).then(|| computed(string.replaced(&*text)))
    }

    /// Fails, with advice if there is any, where a part is unknown.
    fn interpolate(
        &mut self,
        text: &str,
        references: &[Reference<'_>],
        string: &Node,
    ) -> Result<String, Option<String>> {
        let (mut out, mut done, mut failure) = (String::new(), 0, None);
        for reference in references {
            let value = self.value(reference, string);
            out.push_str(&text[done..reference.range.start]);
            done = reference.range.end;
            match value.to_text() {
                Some(part) if out.len() + part.len() <= LONGEST_TEXT => out.push_str(&part),
                Some(_) => {
                    let message = "references make this text longer than 1 MiB, so it is unknown";
                    self.findings.extend(failure.is_none().then(|| not_followed(string, message)));
                    failure = failure.or(Some(None));
                }
                None if value.is_null() => {}
                None if !value.is_unknown() => {
                    let message =
                        format!("`${{{}}}` is {}, which cannot stand inside text", reference.path, value.sort());
                    self.findings.push(invalid(string.span(), message));
                    failure = failure.or(Some(None));
                }
                None => failure = failure.or(Some(value.as_unknown().and_then(|unknown| unknown.hint.clone()))),
            }
        }
        failure.map_or_else(|| Ok(out + &text[done..]), Err)
    }

    /// What a reference stands for, with no reference left in it.
    fn value(&mut self, reference: &Reference<'_>, string: &Node) -> Node {
        let source = || format!("${{{}}}", reference.path);
        let failed = || unknown(string, &source(), None);
        if !self.resolved.contains_key(reference.path) {
            let written = match self.namespace.find(&reference.steps()) {
                Ok(written) => written,
                Err(Missing { reason, help }) => {
                    let message = format!("`{}` refers to nothing: {reason}", source());
                    self.findings.push(Finding::error(rule::UNDEFINED_REFERENCE, string.span(), message).help_if(help));
                    return failed();
                }
            };
            if let Some(finding) = self.cycle(reference.path, string) {
                self.findings.push(finding);
                return failed();
            }
            self.open.push((reference.path.to_owned(), written.is_scalar()));
            let value = self.apply_untyped(&written);
            self.open.pop();
            let extent = Extent::of(&value);
            self.resolved.insert(reference.path.to_owned(), (value, extent));
        }
        let (value, extent) = &self.resolved[reference.path];
        if extent.depth > DEEPEST {
            self.findings.push(not_followed(string, TOO_DEEP));
            return failed();
        }
        let within_bounds = self.weight <= HEAVIEST;
        self.weight += extent.weight;
        if self.weight <= HEAVIEST {
            return value.clone();
        }
        let message = "variables grow too large to follow from here on";
        self.findings.extend(within_bounds.then(|| not_followed(string, message)));
        failed()
    }

    fn cycle(&self, path: &str, string: &Node) -> Option<Finding> {
        if self.open.len() >= LONGEST_CHAIN {
            return Some(not_followed(string, TOO_DEEP));
        }
        let ring = &self.open[self.open.iter().position(|(open, _)| open == path)?..];
        let names: Vec<&str> = ring.iter().map(|(name, _)| name.as_str()).chain([path]).collect();
        let finding = invalid(string.span(), format!("these references form a cycle: {}", names.join(" → ")));
        // The CLI only warns of a cycle that runs through a map or a list.
        let severity = if ring.iter().all(|(_, is_scalar)| *is_scalar) { Severity::Error } else { Severity::Warning };
        Some(Finding { severity, ..finding })
    }
}

/// A value put in place of the reference that was the whole of `string`.
fn arrive(value: Node, string: &Node, written: &str) -> Node {
    let has_no_place = value.origin.provenance == Provenance::External && value.origin.via().next().is_none();
    let mut value = match value.as_unknown() {
        Some(unknown) => return computed(string.replaced(Unknown { source: written.to_owned(), ..unknown.clone() })),
        None if value.is_unknown() => return computed(string.replaced(value.value)),
        None if has_no_place && value.span() != string.span() => value.placed_at(string.span(), Provenance::External),
        None => value.through(string.span()),
    };
    for span in string.origin.via().collect::<Vec<_>>().into_iter().rev() {
        value = value.through(span);
    }
    value
}

fn not_followed(string: &Node, why: &str) -> Finding {
    Finding::note(rule::NOT_ANALYSED, string.span(), why)
}

fn unknown(string: &Node, source: &str, hint: Option<String>) -> Node {
    computed(string.replaced(Unknown { source: source.to_owned(), hint, ..Unknown::default() }))
}

fn computed(mut node: Node) -> Node {
    node.origin.provenance = Provenance::Computed;
    node
}

/// Follows a path down from a value whose name is `name`.
pub(super) fn descend(start: &Node, name: &str, steps: &[&str]) -> Result<Node, Missing> {
    let mut node = start;
    for step in steps {
        if node.is_unknown() {
            return Ok(Node::unknown(name, node.span()));
        }
        let child =
            node.as_map().and_then(|map| map.get(step)).or_else(|| node.items().get(step.parse::<usize>().ok()?));
        node = child.ok_or_else(|| match node.as_str().filter(|text| reference::is_whole(text)) {
            Some(text) => Missing {
                reason: format!("a path cannot go through `{text}`"),
                help: Some("refer to that variable directly".into()),
            },
            None => Missing {
                reason: format!("{name} has no `{step}`"),
                help: crate::text::did_you_mean(step, node.fields().map(|(key, _)| key)),
            },
        })?;
    }
    Ok(node.clone())
}
