//! A linked service, in JSON or in Terraform, as the compute of the activities that name it.

use std::path::PathBuf;

use super::dialect::{IN_JSON, IN_TERRAFORM};
use super::parameters::{self, Evaluator, Scope};
use super::repository::Part;
use crate::model::{Cloud, Dialect, Finding, Kind, Lookup, Map, Node, Provenance, Reference, Resource, Unknown, Value};
use crate::read::api;
use crate::source::{FileId, Sources, Span};

pub(in crate::read) const TERRAFORM_TYPE: &str = "azurerm_data_factory_linked_service_azure_databricks";

#[derive(Debug, Clone)]
pub struct LinkedService {
    /// What activities call it. Empty where that is unknown.
    pub name: String,
    pub key: String,
    pub folder: PathBuf,
    pub project: String,
    /// In Terraform, the variable file that it was read with.
    pub target: Option<String>,
    pub span: Span,
    /// Its file, unless that is part of a Terraform module.
    pub file: Option<FileId>,
    pub warnings: Vec<Finding>,
    pub dialect: &'static Dialect,
    pub cloud: Cloud,
    existing_cluster: Option<Node>,
    /// The object that holds the settings of a new cluster.
    new_cluster: Option<Node>,
    defaults: Option<Node>,
    /// The names of the clusters and pools of its module, by which another project finds them.
    neighbours: Vec<(Reference, String)>,
}

impl LinkedService {
    pub(super) fn from_json(sources: &Sources, part: Part) -> Self {
        let settings = part.properties.get("typeProperties");
        let secrets = ["accessToken.value", "accessToken", "encryptedCredential"];
        for secret in secrets.iter().filter_map(|path| settings?.at(path)).filter(|value| value.is_scalar()) {
            sources.mark_secret(secret.span());
        }
        let describes_one = |settings: &&Node| {
            ["newClusterVersion", "newClusterNodeType", "instancePoolId"].iter().any(|name| settings.has(name))
        };
        Self {
            key: part.name.clone(),
            name: part.name,
            project: sources.display(&part.folder),
            folder: part.folder,
            target: None,
            span: part.root.span(),
            file: Some(part.root.span().file),
            warnings: part.warnings,
            dialect: &IN_JSON,
            cloud: cloud_of(settings.and_then(|settings| settings.get("domain"))),
            existing_cluster: settings.and_then(|settings| settings.get("existingClusterId")).cloned(),
            new_cluster: settings.filter(describes_one).cloned(),
            defaults: part.properties.get("parameters").map(parameters::defaults),
            neighbours: Vec::new(),
        }
    }

    /// Reads the Terraform resource. `arguments` holds each type of nested block as a list.
    pub fn from_terraform(key: String, folder: PathBuf, project: String, arguments: &Node) -> Self {
        let blocks = ["new_cluster_config", "instance_pool"].into_iter().filter_map(|name| arguments.get(name));
        let mut blocks: Vec<&Node> =
            blocks.filter_map(|block| if block.is_list() { block.items().first() } else { Some(block) }).collect();
        blocks.sort_by_key(|block| block.is_unknown());
        // The provider takes either an id or one block, so an id that is written beside a block must turn out null.
        let has_block = blocks.first().is_some_and(|block| !block.is_unknown());
        Self {
            name: arguments.field("name").str().known().unwrap_or_default().to_owned(),
            key,
            folder,
            project,
            target: None,
            span: arguments.span(),
            file: None,
            warnings: Vec::new(),
            dialect: &IN_TERRAFORM,
            cloud: cloud_of(arguments.get("adb_domain")),
            existing_cluster: arguments
                .get("existing_cluster_id")
                .filter(|id| !has_block && (blocks.is_empty() || id.as_unknown().is_none()))
                .cloned(),
            new_cluster: blocks.first().copied().cloned(),
            defaults: arguments.get("parameters").cloned(),
            neighbours: Vec::new(),
        }
    }

    /// Notes the resources of its module, which it may refer to.
    pub fn place_among(&mut self, resources: &[Resource]) {
        let named = resources.iter().filter(|resource| matches!(resource.kind, Kind::Cluster | Kind::Pool));
        let name = |one: &Resource| Some((Reference { kind: one.kind, key: one.key.clone() }, one.name()?.to_owned()));
        self.neighbours = named.filter_map(name).collect();
    }

    /// The field of a task that gives it this compute, and its value. `given` holds an activity's values for the
    /// service's parameters.
    pub(super) fn compute(
        &self,
        evaluator: &Evaluator<'_>,
        given: Option<&Node>,
        project: &str,
    ) -> Option<(&'static str, Node)> {
        let scope = Scope::of_service(&self.folder, [given, self.defaults.as_ref()]);
        let existing = self.existing_cluster.as_ref().map(|id| evaluator.value(id, scope));
        let (field, mut value) = match (existing, &self.new_cluster) {
            (Some(id), _) if id.as_str() != Some("") => ("existing_cluster_id", id),
            (_, Some(settings)) => ("new_cluster", self.cluster(evaluator, settings, scope)),
            // A release pipeline fills it in.
            (blank, None) => ("existing_cluster_id", Node::unknown("an id that is left blank", blank?.span())),
        };
        if project != self.project {
            value.visit_mut(&mut |node| self.look_up_by_name(node));
        }
        Some((field, value))
    }

    /// The job that stands for a service which no activity names. One on an existing cluster gives none.
    pub(super) fn as_job(&self, evaluator: &Evaluator<'_>) -> Option<Resource> {
        let (_, cluster) = self.compute(evaluator, None, &self.project).filter(|(field, _)| *field == "new_cluster")?;
        let made = |value: Value| Node::with(value, self.span, Provenance::Computed);
        let entry = Map::from_iter([("job_cluster_key", made(self.key.as_str().into())), ("new_cluster", cluster)]);
        let mut spec = made(Map::from_iter([("job_clusters", made(vec![made(entry.into())].into()))]).into());
        api::make_placeholders_unknown(&mut spec);
        let mut job = Resource::new(Kind::Job, &self.key, &self.project, self.span, spec);
        (job.target, job.facts.of_variable_file) = (self.target.clone(), self.target.is_some());
        (job.facts.dialect, job.facts.cloud) = (Some(self.dialect), Some(self.cloud));
        job.facts.task_scheduler = Some(Box::default());
        Some(job)
    }

    fn cluster(&self, evaluator: &Evaluator<'_>, settings: &Node, scope: Scope<'_>) -> Node {
        if settings.as_map().is_none() {
            return Node::unknown("the linked service's cluster", settings.span());
        }
        let mut cluster = Map::default();
        for (field, name) in self.dialect.cluster_fields.unwrap_or_default() {
            let Some(value) = evaluator.property(settings, name, scope) else { continue };
            let value = match *field {
                "init_scripts" if value.is_list() && value.items().is_empty() => continue,
                "init_scripts" if value.is_list() => {
                    value.replaced(value.items().iter().map(init_script).collect::<Vec<_>>())
                }
                "cluster_log_conf" => destination(&value, "dbfs"),
                "spark_conf" | "spark_env_vars" | "custom_tags" => texts(value),
                _ => value,
            };
            cluster.insert(field, settings.key_span(name).unwrap_or(value.span()), value);
        }
        let mut cluster = settings.replaced(cluster);
        let (least, most) = (cluster.remove("num_workers"), cluster.remove("autoscale"));
        let size =
            if self.file.is_some() { least.map(size_in_text) } else { Some(size_between(least, most, settings)) };
        if let Some((field, value)) = size {
            cluster.set(field, value);
        }
        // Data Factory ignores the node types beside a pool, and people leave them in.
        if cluster.has("instance_pool_id") {
            cluster.remove("node_type_id");
            cluster.remove("driver_node_type_id");
        }
        cluster
    }

    /// Turns a reference into a look-up by name, since a reference is valid only within one project.
    fn look_up_by_name(&self, node: &mut Node) {
        let Value::Ref(reference) = &node.value else { return };
        let name =
            self.neighbours.iter().find(|(neighbour, _)| neighbour == &**reference).map(|(_, name)| name.clone());
        let lookup = name.map(|name| Lookup { kind: reference.kind, name, shown_as_reference: true });
        let source = format!("the id of {} {}", reference.kind, reference.key);
        node.value = Unknown { node_query: None, source, hint: None, lookup }.into();
    }
}

/// The cloud of a linked service's workspace. It is Azure unless the domain shows another.
fn cloud_of(domain: Option<&Node>) -> Cloud {
    domain.and_then(Node::as_str).and_then(Cloud::of_host).unwrap_or(Cloud::Azure)
}

/// The size field that `newClusterNumOfWorker` stands for: `"3"` is a fixed size, and `"2:8"` autoscales.
fn size_in_text(size: Node) -> (&'static str, Node) {
    let number = |text: &str| text.trim().parse::<i64>().ok();
    let bounds = size.as_str().and_then(|text| text.split_once(':')).and_then(|(a, b)| number(a).zip(number(b)));
    let Some((least, most)) = bounds else {
        return (
            "num_workers",
            size.as_str().and_then(number).map_or_else(|| size.clone(), |count| size.replaced(count)),
        );
    };
    // Where the text stands between its quotes as it is, each bound has a place of its own.
    let (span, text) = (size.span(), size.as_str().unwrap_or_default());
    let is_verbatim = (span.end - span.start) as usize == text.len() + 2;
    let colon = text.find(':').filter(|_| is_verbatim).map(|at| span.start + 1 + at as u32);
    let bound = |count: i64, place: Option<Span>| {
        let mut bound = size.replaced(count);
        (bound.origin.span, bound.origin.provenance) = (place.unwrap_or(span), Provenance::Computed);
        bound
    };
    autoscale(
        bound(least, colon.map(|colon| Span { start: span.start + 1, end: colon, ..span })),
        bound(most, colon.map(|colon| Span { start: colon + 1, end: span.end - 1, ..span })),
    )
}

/// The size field that Terraform's two bounds stand for. The provider asks for autoscaling only where they differ.
fn size_between(least: Option<Node>, most: Option<Node>, block: &Node) -> (&'static str, Node) {
    let least = least.unwrap_or_else(|| Node::with(1, block.span(), Provenance::ToolDefault));
    let whole = |node: Node| node.as_integer().map_or_else(|| node.clone(), |count| node.replaced(count));
    match most.filter(|most| most.as_integer() != Some(0)).map(whole) {
        Some(most) if most.is_unknown() => ("num_workers", most),
        Some(most) if !least.is_unknown() && most.as_integer() != least.as_integer() => autoscale(whole(least), most),
        _ => ("num_workers", whole(least)),
    }
}

fn autoscale(least: Node, most: Node) -> (&'static str, Node) {
    ("autoscale", most.replaced(Map::from_iter([("min_workers", least), ("max_workers", most.clone())])))
}

fn init_script(path: &Node) -> Node {
    let store = path
        .as_str()
        .and_then(|text| ["dbfs", "abfss"].into_iter().find(|store| text.starts_with(&format!("{store}:"))));
    destination(path, store.unwrap_or("workspace"))
}

/// A path as the API takes it: under `volumes` if it is in one, else under `store`.
fn destination(path: &Node, store: &str) -> Node {
    let Some(text) = path.as_str() else { return path.clone() };
    let store = if text.starts_with("/Volumes/") { "volumes" } else { store };
    path.replaced(Map::from_iter([(store, path.replaced(Map::from_iter([("destination", path.clone())])))]))
}

/// A list or a map whose values Data Factory sends as text.
pub fn texts(mut holder: Node) -> Node {
    let as_text = |node: &mut Node| {
        if !node.is_unknown() && node.as_str().is_none() {
            *node = node.to_text().map_or_else(|| Node::unknown(node.sort(), node.span()), |text| node.replaced(text));
        }
    };
    if let Some(items) = holder.items_mut() {
        items.iter_mut().for_each(as_text);
    } else if let Some(map) = holder.as_map_mut() {
        map.entries_mut().for_each(|(_, entry)| as_text(&mut entry.node));
    }
    holder
}
