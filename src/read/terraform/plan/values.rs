//! A planned resource's arguments, with its unknown and sensitive values marked.

use super::{Configuration, Entry, text};
use crate::model::{Kind, Map, Node, Provenance, Unknown, Value};
use crate::read::terraform::gap::SENSITIVE;
use crate::source::{Sources, Span};

/// Arguments that a plan calls unknown when nobody wrote them, because the server will fill them in.
const SERVER_FILLED: &[&str] = &[
    "driver_node_type_id",
    "driver_instance_pool_id",
    "enable_elastic_disk",
    "enable_local_disk_encryption",
    "run_as",
    "format",
    "retry_on_timeout",
    "zone_id",
    "cluster_id",
];

/// Blocks that may be unknown through `dynamic`, of which a plan's configuration shows nothing.
const BLOCKS: &[&str] = &[
    "task",
    "job_cluster",
    "new_cluster",
    "cluster",
    "autoscale",
    "schedule",
    "trigger",
    "continuous",
    "queue",
    "library",
    "environment",
    "parameter",
    "depends_on",
    "init_scripts",
    "docker_image",
    "cluster_log_conf",
    "workload_type",
];

/// The arguments that tell repeated blocks of one type apart.
const BLOCK_KEYS: &[&str] = &["task_key", "job_cluster_key", "label"];

/// What the plan's configuration says of a value.
#[derive(Clone, Copy)]
enum Written<'a> {
    /// The expressions of a block, or a list of such blocks.
    Blocks(&'a Node),
    /// The expression that gives the value, or the collection that it is in.
    Expression(&'a Node),
    /// The configuration shows its block, and the block does not set it.
    Omitted,
    NotShown,
}

/// What `after_unknown`, `after_sensitive` and the configuration say about one of a resource's values.
#[derive(Clone, Copy)]
struct Mirrors<'a> {
    unknown: Option<&'a Node>,
    sensitive: Option<&'a Node>,
    written: Written<'a>,
}

struct Marker<'a> {
    sources: &'a Sources,
    entry: &'a Entry<'a>,
    configuration: &'a Configuration<'a>,
}

pub(super) fn arguments(sources: &Sources, entry: &Entry<'_>, configuration: &Configuration<'_>) -> Node {
    let written = configuration.expressions_of(entry).map_or(Written::NotShown, Written::Blocks);
    let mut values = entry.values.clone();
    let mirrors = Mirrors { unknown: entry.unknown, sensitive: entry.sensitive, written };
    Marker { sources, entry, configuration }.mark(&mut values, "", mirrors);
    values
}

impl Marker<'_> {
    fn mark(&self, node: &mut Node, name: &str, mirrors: Mirrors<'_>) {
        if is_true(mirrors.unknown) {
            *node = self.unknown(name, mirrors.written, node.span());
        } else if is_true(mirrors.sensitive) && !node.is_null() && node.as_str() != Some("") {
            self.sources.mark_secret(node.span());
            *node = node.replaced(Unknown::hinted("a sensitive value", SENSITIVE));
        } else if let Some(items) = node.items_mut() {
            let count = items.len();
            for (index, item) in items.iter_mut().enumerate() {
                let [unknown, sensitive] = [mirrors.unknown, mirrors.sensitive].map(|list| list?.items().get(index));
                let written = mirrors.written.item(item, index, count);
                self.mark(item, name, Mirrors { unknown, sensitive, written });
            }
        } else {
            self.mark_fields(node, mirrors);
        }
    }

    fn mark_fields(&self, node: &mut Node, mirrors: Mirrors<'_>) {
        // An unknown key is missing from the values.
        let span = self.entry.node.get("address").unwrap_or(node).span();
        for (key, _) in mirrors.unknown.into_iter().flat_map(Node::fields).filter(|(_, flag)| is_true(Some(flag))) {
            if is_unset(key, node, mirrors) {
                node.remove(key);
            } else {
                node.set(key, Node::unknown(key, span));
            }
        }
        for (key, entry) in node.as_map_mut().into_iter().flat_map(Map::entries_mut) {
            let [unknown, sensitive] = [mirrors.unknown, mirrors.sensitive].map(|object| object?.get(key));
            self.mark(&mut entry.node, key, Mirrors { unknown, sensitive, written: mirrors.written.field(key) });
        }
    }

    fn unknown(&self, name: &str, written: Written<'_>, span: Span) -> Node {
        let expression = if let Written::Expression(expression) = written { Some(expression) } else { None };
        let link = || self.configuration.link(self.entry, expression?, Kind::named_by(name)?);
        let value: Value = link().map(Value::from).unwrap_or_else(|| {
            let reference = expression.and_then(|found| found.items_of("references").first()?.as_str());
            let source = format!("{} (known after apply)", reference.unwrap_or(name));
            Unknown::hinted(source, "check the next plan, once this one is applied").into()
        });
        Node::with(value, span, Provenance::Computed)
    }
}

/// Whether an unknown argument of `block` is one that nobody wrote.
fn is_unset(key: &str, block: &Node, mirrors: Mirrors<'_>) -> bool {
    let is_given = |name: &str| !text(block, name).is_empty() || is_true(mirrors.unknown.and_then(|all| all.get(name)));
    match mirrors.written.field(key) {
        Written::Blocks(_) | Written::Expression(_) => false,
        Written::Omitted => !(BLOCKS.contains(&key) || key.ends_with("_task") || key.ends_with("_attributes")),
        Written::NotShown => match key {
            "node_type_id" => is_given("instance_pool_id"),
            "definition" => is_given("policy_family_id"),
            _ => SERVER_FILLED.contains(&key),
        },
    }
}

impl Written<'_> {
    fn field(self, key: &str) -> Self {
        match self {
            Self::Blocks(block) => match block.get(key) {
                Some(blocks) if blocks.is_list() => Self::Blocks(blocks),
                Some(expression) => Self::Expression(expression),
                None => Self::Omitted,
            },
            Self::Expression(_) => self,
            Self::Omitted | Self::NotShown => Self::NotShown,
        }
    }

    /// The written block that gave an item of a list. It is found by its key, or by its position if `dynamic` added
    /// none.
    fn item(self, item: &Node, index: usize, count: usize) -> Self {
        let Self::Blocks(blocks) = self else { return self.field("") };
        let key = BLOCK_KEYS.iter().find(|key| !text(item, key).is_empty());
        let has_key = |block: &&Node| {
            key.is_some_and(|key| block.get(key).is_some_and(|found| text(found, "constant_value") == text(item, key)))
        };
        let by_position = || blocks.items().get(index).filter(|_| blocks.items().len() == count);
        blocks.items().iter().find(has_key).or_else(by_position).map_or(Self::NotShown, Self::Blocks)
    }
}

fn is_true(mirror: Option<&Node>) -> bool {
    mirror.is_some_and(|flag| flag.value == Value::Bool(true))
}
