//! What a rule is given: one resource, its clusters as they would run, and the project around it.

use crate::analysis::Analysis;
use crate::model::{Cluster, Field, Finding, Node, Resource};
use crate::policy::Effective;

/// What the subjects of one run have in common.
pub(super) struct Shared<'a> {
    analysis: &'a Analysis,
}

pub(super) struct Subject<'a> {
    pub analysis: &'a Analysis,
    pub resource: &'a Resource,
    pub clusters: Vec<Running<'a>>,
    shared: &'a Shared<'a>,
}

/// A cluster after its policy's filling.
pub(super) struct Running<'a> {
    pub written: Cluster<'a>,
    pub effective: Effective,
}

impl<'a> Shared<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        Self { analysis }
    }
}

impl<'a> Subject<'a> {
    pub fn new(shared: &'a Shared<'a>, resource: &'a Resource) -> Self {
        let analysis = shared.analysis;
        let running =
            |written| Running { effective: analysis.policies.effective(&analysis.inventory, &written), written };
        Self { analysis, resource, clusters: resource.clusters().into_iter().map(running).collect(), shared }
    }
}

impl Running<'_> {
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

    /// Points a finding at an attribute's value, or at the cluster if it has none.
    pub fn at(&self, attribute: &str, finding: Finding) -> Finding {
        let value = self.spec().field(attribute).known().or_else(|| self.spec().at(attribute));
        finding.in_cluster(&self.written, attribute, value)
    }

    pub fn warning(&self, rule: &'static str, attribute: &str, message: impl Into<String>) -> Finding {
        self.at(attribute, Finding::warning(rule, self.written.span, message))
    }
}
