//! Every place where a resource describes a cluster.

use super::{Kind, Node, Resource};
use crate::source::Span;

/// What makes a cluster that has no `kind` a single node, besides having no workers: a map, a key in it, and its value.
pub const SINGLE_NODE_SETTINGS: [(&str, &str, &str); 3] = [
    ("spark_conf", "spark.databricks.cluster.profile", "singleNode"),
    ("spark_conf", "spark.master", "local[*]"),
    ("custom_tags", "ResourceClass", "SingleNode"),
];

/// Whether a cluster's Spark settings give it the single-node profile. `None` where that is unknown.
pub fn has_single_node_profile(cluster: &Node) -> Option<bool> {
    let (map, key, single_node) = SINGLE_NODE_SETTINGS[0];
    cluster.field(map).key(key).str().or("").map(|profile| profile == single_node)
}

/// The values of `data_security_mode` that mean the same, the older name first.
pub const ACCESS_MODE_ALIASES: [[&str; 2]; 2] =
    [["SINGLE_USER", "DATA_SECURITY_MODE_DEDICATED"], ["USER_ISOLATION", "DATA_SECURITY_MODE_STANDARD"]];

/// An access mode by its older name, if it has two.
pub fn older_access_mode(mode: &str) -> &str {
    ACCESS_MODE_ALIASES.iter().find(|[_, newer]| *newer == mode).map_or(mode, |[older, _]| older)
}

/// The attributes that a policy can limit and that no cluster writes, since Databricks works them out.
pub const VIRTUAL_ATTRIBUTES: [&str; 2] = ["cluster_type", "dbus_per_hour"];

#[derive(Debug, Clone, Copy)]
pub struct Cluster<'a> {
    pub owner: &'a Resource,
    pub role: ClusterRole<'a>,
    /// As it is written, without what it inherits. May be unknown as a whole.
    pub spec: &'a Node,
    /// Where a finding about the whole cluster, or about something it lacks, lands.
    pub span: Span,
}

/// Keys and labels are `None` where they are missing or unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ClusterRole<'a> {
    AllPurpose,
    /// An entry of `job_clusters`, by key.
    Shared(Option<&'a str>),
    /// The `new_cluster` of a task, nested or not, by the task's key.
    Task(Option<&'a str>),
    /// An entry of a pipeline's `clusters`, by label.
    Pipeline(Option<&'a str>),
}

/// The values of the virtual policy attribute `cluster_type`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ClusterType {
    AllPurpose,
    Job,
    #[serde(rename = "dlt", alias = "pipeline")]
    #[value(name = "dlt", alias = "pipeline")]
    Pipeline,
}

impl Node {
    /// Whether a cluster's spec has one of [`SINGLE_NODE_SETTINGS`], with any number of threads. `None` if that is unknown.
    pub fn has_single_node_setting(&self, (map, key, value): (&str, &str, &str)) -> Option<bool> {
        self.field(map).key(key).str().or("").map(|own| own.starts_with(value.trim_end_matches("[*]")))
    }
}

impl Resource {
    pub fn clusters(&self) -> Vec<Cluster<'_>> {
        if self.kind == Kind::Cluster {
            return vec![Cluster { owner: self, role: ClusterRole::AllPurpose, spec: &self.spec, span: self.span }];
        } else if self.kind == Kind::Pipeline {
            return self.pipeline_clusters();
        }
        let entries = if self.kind == Kind::Job { self.spec.items_of("job_clusters") } else { &[] };
        let shared = entries.iter().filter_map(|entry| {
            self.new_cluster_of(entry, ClusterRole::Shared(entry.get("job_cluster_key").and_then(Node::as_str)))
        });
        let own =
            self.tasks_and_nested().filter_map(|task| self.new_cluster_of(task.spec, ClusterRole::Task(task.key())));
        shared.chain(own).collect()
    }

    fn new_cluster_of<'a>(&'a self, holder: &'a Node, role: ClusterRole<'a>) -> Option<Cluster<'a>> {
        let spec = holder.get("new_cluster")?;
        let written_in_place = spec.origin.via().next().is_none() && !spec.is_unknown();
        let span = holder.key_span("new_cluster").filter(|_| written_in_place).unwrap_or(spec.span());
        Some(Cluster { owner: self, role, spec, span })
    }
}

impl Cluster<'_> {
    pub fn cluster_type(&self) -> ClusterType {
        match self.role {
            ClusterRole::AllPurpose => ClusterType::AllPurpose,
            ClusterRole::Shared(_) | ClusterRole::Task(_) => ClusterType::Job,
            ClusterRole::Pipeline(_) => ClusterType::Pipeline,
        }
    }

    /// "job nightly, cluster main".
    pub fn describe(&self) -> String {
        let owner = self.owner.describe();
        match self.role {
            ClusterRole::Shared(Some(key)) | ClusterRole::Pipeline(Some(key)) => format!("{owner}, cluster {key}"),
            ClusterRole::Task(Some(key)) => format!("{owner}, task {key}"),
            _ => owner,
        }
    }
}

impl ClusterType {
    pub const ALL: [Self; 3] = [Self::AllPurpose, Self::Job, Self::Pipeline];

    /// The word for this type that goes before "cluster" in a sentence.
    pub fn noun(self) -> &'static str {
        if self == Self::Pipeline { "pipeline" } else { self.as_str() }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::AllPurpose => "all-purpose",
            Self::Job => "job",
            Self::Pipeline => "dlt",
        }
    }
}
