//! Whether an edit breaks a rule. The registry decides, as it would in a check of the edited files.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::step::{Lever, Obstacle, Step};
use crate::analysis::Analysis;
use crate::check::{self, Registry};
use crate::cost::{self, Scenario};
use crate::model::{Cluster, Finding, Inventory, Kind, Resource, ResourceId, RuleId, Severity, Value, rule};

/// Decides whether steps are allowed.
pub struct Judge<'a> {
    analysis: &'a Analysis,
    registry: Registry,
}

/// A resource, and what the rules find in it.
pub struct CheckedResource {
    resource: Resource,
    findings: Vec<Finding>,
}

impl<'a> Judge<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        Self { analysis, registry: Registry::new(&analysis.settings.config) }
    }

    pub fn check(&self, resource: Resource) -> CheckedResource {
        CheckedResource { findings: self.registry.findings_in(self.analysis, &resource), resource }
    }

    /// The policy's finding, if the step sets a value that the policy refuses. This is the most common obstacle, and no
    /// other rule has to run to find it.
    pub fn refused_value(&self, edited: &Resource, step: &Step) -> Option<Obstacle> {
        let Analysis { inventory, policies, .. } = self.analysis;
        let cluster = step.cluster_in(edited)?;
        let governance = policies.governing(inventory, &cluster);
        let refused = step.changes.iter().find(|change| {
            let refuses = |text| governance.policies().iter().any(|policy| policy.refuses(&change.attribute, text));
            matches!(&change.to, Value::Text(text) if refuses(text))
        })?;
        let is_about_it =
            |finding: &Finding| finding.is_a_refusal() && finding.attribute.as_ref() == Some(&refused.attribute);
        policies
            .judge(inventory, &cluster)
            .into_iter()
            .find(is_about_it)
            .map(|finding| Obstacle::Finding(Box::new(finding)))
    }

    /// Why a resource may not be changed from `old` to `new`.
    pub fn obstacle(&self, lever: Lever, old: &CheckedResource, new: &CheckedResource) -> Option<Obstacle> {
        // A job cluster copies the unknown values of the cluster that it replaces, which are no less checked for that.
        let is_unchecked = |finding: &Finding| finding.rule == rule::UNCHECKED_VALUE && lever != Lever::JobCluster;
        let counts = |finding: &&Finding| self.is_reported(finding) || is_unchecked(finding);
        let brought = beyond(&new.findings, &old.findings, wording).filter(counts);
        if let Some(finding) = brought.min_by_key(|finding| Reverse(finding.severity)) {
            return Some(Obstacle::Finding(Box::new(finding.clone())));
        }
        let is_ignored = |finding: &&Finding| {
            check::is_ignored_by_comment(self.analysis, finding) || check::is_ignored_by_config(self.analysis, finding)
        };
        if let Some(ended) = beyond(&old.findings, &new.findings, |finding| finding.rule).find(is_ignored) {
            return Some(Obstacle::Exception(ended.rule, ended.span));
        }
        let (before, after) = (old.resource.clusters(), new.resource.clusters());
        let mut changed = after.iter().filter(|cluster| before.iter().all(|own| own.spec != cluster.spec));
        changed.find_map(|cluster| self.unread_policy(cluster))
    }

    /// Why the policies of a pool's clusters do not allow the node type that a step gives the pool.
    pub fn obstacle_in_pool(&self, scenario: &Scenario, step: &Step) -> Option<Obstacle> {
        let Analysis { inventory, policies, .. } = self.analysis;
        let edited = self.inventory_after(&[step]);
        let mut users = Vec::from_iter(scenario.users_of([step.resource]));
        users.sort_unstable();
        let clusters = users.into_iter().flat_map(|user| scenario.resource(user).clusters());
        let draws_from_it =
            |cluster: &Cluster<'_>| policies.effective(inventory, cluster).pools().any(|pool| pool.id == step.resource);
        clusters.filter(draws_from_it).find_map(|cluster| {
            let [old, new] = [inventory, &edited].map(|inventory| policies.judge(inventory, &cluster));
            let brought = beyond(&new, &old, wording).min_by_key(|finding| Reverse(finding.severity));
            brought.map(|finding| Obstacle::Finding(Box::new(finding.clone()))).or_else(|| self.unread_policy(&cluster))
        })
    }

    /// Nobody can say that a change is allowed if the cluster has a policy that is not known in full.
    fn unread_policy(&self, cluster: &Cluster<'_>) -> Option<Obstacle> {
        let Analysis { inventory, policies, .. } = self.analysis;
        if !policies.effective(inventory, cluster).policy_is_unknown {
            return None;
        }
        policies.judge(inventory, cluster).pop().map(|finding| Obstacle::UnreadPolicy(Box::new(finding)))
    }

    /// Whether these steps need a check of the whole project, because a rule reads prices or a step changes a pool.
    pub fn needs_whole_check(&self, steps: &[&Step]) -> bool {
        let edits_a_pool = |step: &&Step| self.analysis.inventory[step.resource].kind == Kind::Pool;
        steps.iter().any(edits_a_pool) || (!steps.is_empty() && self.registry.needs_prices(self.analysis))
    }

    /// The errors and warnings of the whole project with these steps taken.
    pub fn whole_check(&self, prices: &cost::Settings, steps: &[&Step]) -> Vec<Finding> {
        let Analysis { sources, settings, .. } = self.analysis;
        let edited = Analysis::with_inventory(sources.edited([]), settings.clone(), self.inventory_after(steps));
        let watched = edited.affected();
        let resources = edited.inventory.resources().iter().filter(|resource| watched.contains(&resource.id));
        let mut findings = check::before_exceptions(&edited, prices, &Vec::from_iter(resources));
        findings.retain(|finding| self.is_reported(finding));
        findings
    }

    fn inventory_after(&self, steps: &[&Step]) -> Inventory {
        let mut inventory = self.analysis.inventory.clone();
        for (id, change) in steps.iter().flat_map(|step| &step.edits) {
            inventory.edit(*id, change);
        }
        inventory
    }

    /// The findings of `after` that `before` lacks, each with its resource. A different amount in a message does not
    /// make a finding new.
    pub fn new_findings<'f>(
        &self,
        before: &'f [Finding],
        after: &'f [Finding],
    ) -> Vec<(Option<ResourceId>, &'f Finding)> {
        let subject = |finding: &'f Finding| {
            (finding.rule, finding.severity, [&finding.project, &finding.target, &finding.resource, &finding.attribute])
        };
        let with_owner =
            |finding: &'f Finding| (finding.owner(&self.analysis.inventory).map(|owner| owner.id), finding);
        beyond(after, before, subject).map(with_owner).collect()
    }

    /// Whether a new finding is an error or a warning that the config does not ignore. Comments do not count, since
    /// they do not move with what they silence.
    fn is_reported(&self, finding: &Finding) -> bool {
        finding.severity >= Severity::Warning
            && (finding.is_a_refusal() || !check::is_ignored_by_config(self.analysis, finding))
    }
}

impl CheckedResource {
    pub fn resource(&self) -> &Resource {
        &self.resource
    }
}

fn wording(finding: &Finding) -> (RuleId, Severity, &str) {
    (finding.rule, finding.severity, &finding.message)
}

/// The findings that are left once each of `others` has cancelled one that is like it.
fn beyond<'f, K: std::hash::Hash + Eq>(
    findings: &'f [Finding],
    others: &'f [Finding],
    likeness: impl Fn(&'f Finding) -> K,
) -> impl Iterator<Item = &'f Finding> {
    let mut left = FxHashMap::<K, usize>::default();
    for finding in others {
        *left.entry(likeness(finding)).or_default() += 1;
    }
    findings.iter().filter(move |finding| match left.get_mut(&likeness(finding)) {
        Some(count) if *count > 0 => {
            *count -= 1;
            false
        }
        _ => true,
    })
}
