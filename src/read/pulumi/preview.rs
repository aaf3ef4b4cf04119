//! The output of `pulumi preview --json` and `pulumi stack export`, which is the same for every language.

use indexmap::IndexMap;

use super::resource::kind_of_token;
use super::{Declaration, Stack, snake_case};
use crate::model::{Finding, Kind, Node, Reference, Unknown, rule};
use crate::read::{Context, Reading, provider};
use crate::source::{SourceFile, Sources};
use crate::text;

const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/// The key of an object that stands for a secret, an asset or another special value.
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const LASTING_OPS: &[&str] = &["same", "create", "update", "replace", "create-replacement", "import"];

/// A resource as it will be, and the id that it keeps.
struct State<'a> {
    node: &'a Node,
    id: Option<&'a Node>,
}

/// A resource's name in a stack: `urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME`.
struct Urn<'a> {
    stack: &'a str,
    kind: Option<Kind>,
    name: &'a str,
}

pub fn read(context: &Context<'_>, file: &SourceFile, root: &Node) -> Option<Reading> {
    let states = match (root.get("steps"), root.at("deployment.resources")) {
        (Some(steps), _)
            if steps.items().iter().all(has_urn) && (root.has("changeSummary") || !steps.items().is_empty()) =>
        {
            previewed(steps.items())
        }
        (None, Some(resources)) if resources.items().iter().all(has_urn) => exported(resources.items()),
        _ => return None,
    };
    root.visit(&mut |node| {
        if let Some(secret) = node.get("plaintext") {
            context.sources.mark_secret(secret.span());
        }
    });

    let mut reading = Reading { files: vec![file.id], ..Reading::default() };
    let project = context.project_of_output(file);
    for (urn, state) in states.iter().filter_map(|(urn, state)| Some((Urn::parse(urn)?, state))) {
        if !reading.targets.iter().any(|target| target == urn.stack) {
            reading.targets.push(urn.stack.to_owned());
        }
        let (Some(kind), Some(inputs)) = (urn.kind, state.node.get("inputs")) else { continue };
        if context.settings.wants_target(urn.stack) {
            let inputs = mark_inputs(context.sources, inputs, state.node.get("propertyDependencies"));
            let span = state.node.get("urn").unwrap_or(state.node).span();
            let declaration = Declaration { kind, name: urn.name.to_owned(), inputs, span };
            let mut resource =
                declaration.into_resource(&project, &Stack::named(urn.stack), context.sources, &mut reading.findings);
            resource.facts.id = state.id.and_then(Node::to_text).filter(|id| !id.is_empty() && id != UNKNOWN);
            resource.facts.generated = true;
            reading.resources.push(resource);
        }
    }
    provider::link_known_ids(&mut reading.resources);
    if context.settings.is_named(&file.path) || file.text.contains("databricks:") {
        reading.findings.extend(unlisted(root));
    }
    Some(reading)
}

fn has_urn(node: &Node) -> bool {
    urn_of(node).is_some_and(|urn| urn.starts_with("urn:pulumi:"))
}

fn urn_of(node: &Node) -> Option<&str> {
    node.get("urn")?.as_str()
}

/// The resources that exist after a preview's steps, by URN. A replacement may take three steps, and is one resource.
fn previewed(steps: &[Node]) -> IndexMap<&str, State<'_>> {
    let mut states = IndexMap::new();
    for step in steps {
        let op = step.field("op").str().known().unwrap_or_default();
        if let (true, Some(urn), Some(node)) = (LASTING_OPS.contains(&op), urn_of(step), step.get("newState")) {
            let kept_id = step.at("oldState.id").filter(|_| op == "same" || op == "update");
            states
                .entry(urn)
                .or_insert(State { node, id: kept_id.or(node.get("id").filter(|_| !op.contains("replace"))) });
        }
    }
    states
}

fn exported(resources: &[Node]) -> IndexMap<&str, State<'_>> {
    let is_managed =
        |node: &&Node| ["delete", "external"].iter().all(|flag| node.field(flag).flag().known() != Some(true));
    let state = |node| Some((urn_of(node)?, State { node, id: node.get("id") }));
    resources.iter().filter(is_managed).filter_map(state).collect()
}

/// A warning that a preview leaves out unchanged resources, as it does without `--show-sames`.
fn unlisted(root: &Node) -> Option<Finding> {
    let count = root.at("changeSummary.same")?;
    let listed = root.items_of("steps").iter().filter(|step| step.field("op").str().known() == Some("same")).count();
    let missing = usize::try_from(count.as_integer()?).ok()?.checked_sub(listed).filter(|missing| *missing > 0)?;
    let message = format!("this preview leaves out {}", text::count(missing, "unchanged resource"));
    Some(Finding::warning(rule::NOT_ANALYSED, count.span(), message).help("run `pulumi preview --json --show-sames`"))
}

fn mark_inputs(sources: &Sources, inputs: &Node, dependencies: Option<&Node>) -> Node {
    let mut inputs = inputs.clone();
    inputs.visit_mut(&mut |node| {
        if let Some(map) = node.as_map_mut() {
            map.retain(|key, _| key != "__defaults" && key != "__meta");
        }
    });
    for (name, entry) in inputs.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
        let urns = dependencies.map(|all| all.items_of(name)).unwrap_or_default();
        mark(
            sources,
            &mut entry.node,
            name,
            &urns.iter().filter_map(|urn| Urn::parse(urn.as_str()?)).collect::<Vec<_>>(),
        );
    }
    inputs
}

/// Replaces Pulumi's markers with unknowns or references. `dependencies` are those of the top-level input around
/// `node`.
fn mark(sources: &Sources, node: &mut Node, name: &str, dependencies: &[Urn<'_>]) {
    if node.as_str() == Some(UNKNOWN) {
        let kind = Kind::named_by(&snake_case(name));
        let candidates: Vec<&Urn<'_>> = dependencies.iter().filter(|urn| urn.kind == kind).collect();
        node.value = match (kind, &candidates[..]) {
            (Some(kind), [only]) => Reference { kind, key: only.name.to_owned() }.into(),
            _ => {
                let hint = "check the next preview, once this one is deployed";
                Unknown::hinted(format!("{name} (known after the update)"), hint).into()
            }
        };
    } else if node.as_str() == Some("[secret]") || node.has(SIGNATURE) {
        sources.mark_secret(node.span());
        *node = Node::unknown("a secret", node.span());
    }
    node.items_mut().into_iter().flatten().for_each(|item| mark(sources, item, name, dependencies));
    for (key, entry) in node.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
        mark(sources, &mut entry.node, key, dependencies);
    }
}

impl<'a> Urn<'a> {
    fn parse(urn: &'a str) -> Option<Self> {
        let mut parts = urn.strip_prefix("urn:pulumi:")?.splitn(4, "::");
        let (stack, _project, types, name) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        Some(Self { stack, kind: kind_of_token(types.rsplit('$').next()?), name })
    }
}
