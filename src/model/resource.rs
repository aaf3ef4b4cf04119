//! One job, cluster, pipeline, policy, pool, warehouse or service, as one target would deploy it.

use std::path::Path;

use super::{Cloud, Dialect, Kind, Node, TaskScheduler};
use crate::source::{FileId, Sources, Span};

/// The fields of a policy that hold its rules. The API takes each as JSON in a string, and the model as an object.
pub const DEFINITION_FIELDS: [&str; 2] = ["definition", "policy_family_definition_overrides"];

#[derive(Debug, Clone)]
pub struct Resource {
    /// Given by the inventory. An edited copy keeps it.
    pub id: ResourceId,
    pub kind: Kind,
    /// What its source calls it: a bundle key, a Terraform address, a task id, else its name.
    pub key: String,
    /// The folder of its bundle, module or program, as reports show it.
    pub project: String,
    pub target: Option<String>,
    /// Where it is declared.
    pub span: Span,
    /// The request in the REST API's shape, after its tool's defaults and before any policy.
    pub spec: Node,
    pub facts: Box<Facts>,
    /// False for a resource outside the paths asked for, read only because others may refer to it.
    pub selected: bool,
}

/// Names a resource within one reading of a project. Ids sort as the inventory does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub(super) u32);

impl ResourceId {
    /// The id of a resource that is in no inventory.
    const NONE: Self = Self(u32::MAX);

    /// Its place in a table that has a row for each resource.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What tells a resource from the others in any reading of a project: its kind, key, project and target.
pub type ResourceKey = (Kind, String, String, Option<String>);

/// What rules and costs need to know of a resource's source, without knowing its format.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// The id that the workspace knows it by, where the source gives it.
    pub id: Option<String>,
    /// The ids that the config or a history says are its own.
    pub bound_ids: Vec<String>,
    /// Its name before a preset put anything in front.
    pub plain_name: Option<String>,
    /// The key under a bundle's `resources` that holds it. A kind may have several.
    pub bundle_section: Option<&'static str>,
    /// The workspace's address, which tells the cloud.
    pub host: Option<String>,
    /// The cloud, where its tool tells that and it has no single workspace.
    pub cloud: Option<Cloud>,
    /// Only part of the spec is here, so nothing may be called missing or undefined.
    pub partial: bool,
    /// Something that was not read may add to any part of it, its clusters too.
    pub unsettled: bool,
    /// Read back from a workspace, which therefore accepted it.
    pub fetched: bool,
    /// Set for what `sync` wrote: the position of its workspace in the inventory.
    pub snapshot: Option<usize>,
    /// Set where it only stands for something that jobs use by its id.
    pub proxy: Option<super::Proxy>,
    /// The definition of a policy's family, where a snapshot has its workspace's own.
    pub family: Option<Box<Node>>,
    /// Read from a tool's output, such as a plan, so that editing its file would change nothing.
    pub generated: bool,
    /// Set where it is sent by the Databricks Terraform provider.
    pub provider: Option<ProviderTool>,
    /// In a bundle that has targets, the key of its target.
    pub target_key: Option<Span>,
    /// Its file holds API requests and nothing else, so no other file bears on its spec.
    pub stands_alone: bool,
    /// Its target is a Terraform variable file.
    pub of_variable_file: bool,
    /// A run that is submitted, not a job that is kept.
    pub one_time: bool,
    /// Written with its one task at the top, so that task needs no key.
    pub single_task: bool,
    /// A policy given as rules alone, with no name or id.
    pub bare_definition: bool,
    /// Its tool sends a size where none is written, or may.
    pub tool_supplies_size: bool,
    /// Its tool uploads the files that relative paths name, and makes those paths absolute.
    pub uploads_local_files: bool,
    /// The tags that its tool adds, and rewrites to suit the cloud.
    pub normalised_tags: Option<Box<Node>>,
    /// A cluster in a file of its own with nothing to say that it is all-purpose. Such files are often pasted into runs.
    pub may_be_job_cluster: bool,
    /// Deployed as a developer's own copy.
    pub development: bool,
    /// Deployed by a target with `mode: production`.
    pub production: bool,
    /// A setting outside the job moved its tasks to an all-purpose cluster.
    pub compute_overridden: bool,
    /// Its tool keeps a run going at all times, as `continuous` would.
    pub always_running: bool,
    /// It stands for an unknown number of resources like it, perhaps none.
    pub uncounted: bool,
    /// Where code may send one of several specs for it, or several in turn, each of them. `spec` then has what they share.
    pub requests: Vec<Node>,
    /// Values that are written, and that the tool leaves out of the request without a word.
    pub dropped: Vec<Dropped>,
    /// Fields that its tool warns about and ignores, so that they are not in its spec.
    pub ignored: Vec<super::IgnoredField>,
    /// Set where something outside Databricks starts its runs.
    pub orchestration: Option<Box<Orchestration>>,
    /// Set where something outside Databricks runs each of its tasks.
    pub task_scheduler: Option<Box<TaskScheduler>>,
    /// Set where its tool has terms of its own.
    pub dialect: Option<&'static Dialect>,
}

/// What drives the Terraform provider, and so names its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProviderTool {
    Terraform,
    Pulumi,
}

#[derive(Debug, Clone)]
pub struct Dropped {
    /// The path within its cluster.
    pub attribute: String,
    pub node: Node,
    /// Completes "it is left out of the request, because …".
    pub reason: &'static str,
}

/// A job's place in an outside scheduler's workflow, such as an Airflow DAG.
#[derive(Debug, Clone)]
pub struct Orchestration {
    /// Jobs of one project with the same name here run together.
    pub workflow: String,
    pub recurrence: Recurrence,
    /// Keys of the workflow's jobs that end before this one starts.
    pub upstream: Vec<String>,
    /// Each run of the workflow submits this job an unknown number of times.
    pub fans_out: bool,
    pub submitted: Submitted,
    /// The scheduler cancels a run that takes too long, or may.
    pub has_timeout: bool,
    /// How many runs of the workflow may be going at once, where it says.
    pub concurrent_runs: Option<usize>,
}

/// Which runs of its workflow submit a job. Each reason is for the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Submitted {
    Always,
    Sometimes(&'static str),
    /// Not while all goes well.
    Never(&'static str),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Recurrence {
    /// Only when someone asks.
    Manual,
    /// Five fields, minute first. The zone is an IANA name.
    UnixCron {
        expression: String,
        zone: String,
    },
    Every {
        seconds: u64,
    },
    BackToBack,
    /// With the reason, for the report.
    Unknown(String),
}

impl Resource {
    pub fn new(kind: Kind, key: impl Into<String>, project: impl Into<String>, span: Span, spec: Node) -> Self {
        let (key, project) = (key.into(), project.into());
        Self {
            id: ResourceId::NONE,
            kind,
            key,
            project,
            target: None,
            span,
            spec,
            facts: Box::default(),
            selected: true,
        }
    }

    /// `kind.key`, as reports and settings name it.
    pub fn address(&self) -> String {
        format!("{}.{}", self.kind, self.key)
    }

    /// "job nightly".
    pub fn describe(&self) -> String {
        format!("{} {}", self.kind.noun(), self.key)
    }

    /// Its name in the workspace, or failing that its name before presets.
    pub fn name(&self) -> Option<&str> {
        self.kind.name_in(&self.spec).or(self.facts.plain_name.as_deref())
    }

    /// Whether this is a policy that is declared, or whose rules are written, in a file or under a folder.
    pub fn is_policy_in(&self, sources: &Sources, path: &Path) -> bool {
        let is_there = |span: Span| sources.file(span.file).path.starts_with(path);
        self.kind == Kind::Policy
            && (is_there(self.span) || self.spec.get("definition").map(Node::span).is_some_and(is_there))
    }

    /// Whether it is declared in such a file, or has a value that is written in one or passed on by one.
    pub fn draws_on(&self, is_the_file: impl Fn(FileId) -> bool) -> bool {
        is_the_file(self.span.file)
            || self.spec.any(&|node| node.origin.via().chain([node.span()]).any(|at| is_the_file(at.file)))
    }

    /// Whether it is in a snapshot that nobody asked about, and so is someone else's.
    pub fn is_foreign(&self) -> bool {
        self.facts.snapshot.is_some() && !self.selected
    }

    /// The cloud of the workspace that it is deployed to, where its tool or its address tells that.
    pub fn host_cloud(&self) -> Option<Cloud> {
        self.facts.cloud.or_else(|| Cloud::of_host(self.facts.host.as_deref()?))
    }

    pub fn resource_key(&self) -> ResourceKey {
        (self.kind, self.key.clone(), self.project.clone(), self.target.clone())
    }

    /// Every id that a workspace knows it by.
    pub fn workspace_ids(&self) -> impl Iterator<Item = &str> {
        self.facts.id.iter().chain(&self.facts.bound_ids).map(String::as_str)
    }

    /// Whether both belong to one deployment.
    pub fn is_beside(&self, other: &Resource) -> bool {
        self.project == other.project && self.target == other.target
    }
}
