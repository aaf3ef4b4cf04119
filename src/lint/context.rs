//! What a rule is given: one resource, its clusters as they would run, and the project around it.

use crate::analysis::Analysis;
use crate::config::Limits;
use crate::model::{Cluster, ClusterConfig, ClusterRole, Compute, Field, Finding, Kind, Node, Resource, RuleId, Task};
use crate::runtime::VersionKey;

pub struct RuleContext<'a> {
    pub analysis: &'a Analysis,
    pub resource: &'a Resource,
    pub clusters: Vec<EffectiveCluster<'a>>,
}

/// A cluster as it is written, and as it will run once its policy has filled in values.
#[derive(Clone)]
pub struct EffectiveCluster<'a> {
    pub written: Cluster<'a>,
    pub effective: ClusterConfig,
}

impl<'a> RuleContext<'a> {
    pub fn new(analysis: &'a Analysis, resource: &'a Resource) -> Self {
        let effective = |written| EffectiveCluster {
            effective: analysis.policies.effective(&analysis.inventory, &written),
            written,
        };
        Self { analysis, resource, clusters: resource.clusters().into_iter().map(effective).collect() }
    }

    /// The cluster that a task runs on: one of the job's own, or an all-purpose cluster that was read.
    pub fn cluster_of(&self, task: Task<'a>) -> Option<EffectiveCluster<'a>> {
        let own = |is_it: &dyn Fn(&Cluster<'_>) -> bool| self.clusters.iter().find(|own| is_it(&own.written)).cloned();
        match task.compute() {
            Compute::Shared(key) => {
                own(&|own| key.as_str().is_some_and(|key| own.role == ClusterRole::Shared(Some(key))))
            }
            Compute::Own(spec) => own(&|own| std::ptr::eq(own.spec, spec)),
            Compute::AllPurpose(id) => {
                let cluster = self.analysis.inventory.referent(self.resource, Kind::Cluster, id)?;
                Self::new(self.analysis, cluster).clusters.pop()
            }
            Compute::None | Compute::Unknown => None,
        }
    }

    pub fn limits(&self) -> &Limits {
        &self.analysis.settings.config.lint
    }

    pub fn has_serverless_work(&self) -> bool {
        let resource = self.resource;
        resource.spec.field("serverless").flag() == Field::Known(true)
            || resource.tasks_and_nested().any(|task| resource.is_serverless(task))
    }
}

impl EffectiveCluster<'_> {
    pub fn spec(&self) -> &Node {
        &self.effective.spec
    }

    /// An attribute as the cluster would have it. What an unseen policy or unread code may supply is unknown, not absent.
    pub fn field(&self, path: &str) -> Field<&Node> {
        let may_be_supplied = self.effective.policy_is_unknown || self.written.owner.facts.unsettled;
        match self.spec().field(path) {
            Field::Absent if may_be_supplied => Field::Unknown,
            field => field,
        }
    }

    /// Its runtime, where `spark_version` is known and well formed.
    pub fn runtime(&self) -> Option<VersionKey<'_>> {
        VersionKey::parse(self.field("spark_version").str().known()?)
    }

    /// Points a finding at an attribute's value, or at the cluster if it has none.
    pub fn at(&self, attribute: &str, finding: Finding) -> Finding {
        let value = self.spec().field(attribute).known().or_else(|| self.spec().at(attribute));
        finding.in_cluster(&self.written, attribute, value)
    }

    pub fn lacks_tag(&self, tag: &str) -> bool {
        let may_be_supplied = self.written.owner.facts.unsettled && !self.spec().has("custom_tags");
        !may_be_supplied && self.effective.tag(tag).is_absent()
    }

    pub fn note(&self, rule: impl Into<RuleId>, attribute: &str, message: impl Into<String>) -> Finding {
        self.at(attribute, Finding::note(rule, self.written.span, message))
    }

    pub fn warning(&self, rule: impl Into<RuleId>, attribute: &str, message: impl Into<String>) -> Finding {
        self.at(attribute, Finding::warning(rule, self.written.span, message))
    }
}
