//! A project under a policy as it is and as it would be: what starts to fail, and what runs differently.

use std::path::PathBuf;

use indexmap::IndexMap;
use rayon::prelude::*;
use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::ceiling::Ceiling;
use crate::check;
use crate::cost::{self, CostModel, Detail, Estimate};
use crate::diff::Revision;
use crate::model::{Cluster, Finding, Kind, Node, Resource, ResourceId, Severity, rule};
use crate::policy::{Policies, Policy, RuleChange};
use crate::text::distinct;

/// One project under two versions of its policies. In `after`, each cluster that an old policy governs is checked
/// against the new version.
pub struct Trial {
    pub before: Analysis,
    pub after: Analysis,
    /// Each old policy with its new version.
    pairs: Vec<(ResourceId, ResourceId)>,
    /// The names of the policies that only one side has.
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// What a change to a policy does to a project.
pub struct Impact<'a> {
    pub revisions: Vec<Revised<'a>>,
    /// The findings that only the new policies give.
    pub findings: Vec<Finding>,
    /// Every resource with a cluster that the old policies govern.
    pub governed: Vec<Effect<'a>>,
    /// The new estimates of the resources that run differently, if their figures changed.
    pub repriced: Vec<Estimate>,
}

/// One policy, before and after.
pub struct Revised<'a> {
    pub policies: [&'a Policy; 2],
    pub changes: Vec<RuleChange>,
    pub ceilings: [Ceiling; 2],
}

/// What a change to a policy does to one resource.
pub struct Effect<'a> {
    pub resource: &'a Resource,
    pub outcome: Outcome,
    /// The attributes that it is newly refused for, or no longer is.
    pub attributes: Vec<String>,
    /// The values that its clusters would now run with, such as "num_workers 2 → 4".
    pub differences: Vec<String>,
    /// The change in its monthly cost, if it runs differently and is fully priced under both versions.
    pub change_per_month: Option<Decimal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    StartsToFail,
    RunsDifferently,
    /// A new rule could not be checked.
    MayFail,
    StopsFailing,
    StillFails,
    Unaffected,
}

impl Trial {
    /// Sets up both sides. The last two policy files that `read` was given are the old and the new version.
    pub fn new(mut read: Analysis) -> Self {
        let (new, old) = (read.settings.policies.pop(), read.settings.policies.pop());
        let held_in = |path: Option<PathBuf>| -> Vec<&Policy> {
            let is_held =
                |policy: &&Policy| path.iter().any(|path| read.resource_of(policy).is_policy_in(&read.sources, path));
            read.policies.all().filter(is_held).collect()
        };
        let (old, new) = (held_in(old), held_in(new));
        let versions = Policies::pair(&read.inventory, &old, &new);
        let pairs: Vec<_> = versions.iter().filter_map(|(old, new)| Some((old.id, (*new)?.id))).collect();
        let removed = versions.iter().filter(|(_, new)| new.is_none()).map(|(old, _)| old.name.clone()).collect();
        let added = new.iter().filter(|new| pairs.iter().all(|(_, paired)| *paired != new.id));
        let added = added.map(|new| new.name.clone()).collect();
        let side = |stand_ins: Vec<(ResourceId, ResourceId)>| {
            let policies = Policies::new(&read.sources, &read.settings, &read.inventory).with_stand_ins(stand_ins);
            Analysis::of(read.sources.edited([]), read.settings.clone(), read.inventory.clone(), policies)
        };
        let mut before = side(pairs.iter().map(|(old, _)| (*old, *old)).collect());
        let mut after = side(pairs.clone());
        // If only the policy's folder was asked for, the clusters that it governs are elsewhere in the repository.
        // Files outside the repository were read only because they share a bundle or a module with one of the versions.
        for id in before.graph.users_of(before.asked_for()) {
            let file = before.sources.file(before.inventory[id].span.file);
            if file.path.starts_with(&before.settings.root) {
                before.inventory.select(id);
            }
        }
        after.inventory = before.inventory.clone();
        Self { before, after, pairs, removed, added }
    }

    pub fn policies(&self) -> impl Iterator<Item = [&Policy; 2]> {
        self.pairs.iter().filter_map(|(old, new)| Some([self.before.policies.at(*old)?, self.after.policies.at(*new)?]))
    }

    pub fn impact(&self, prices: &cost::Settings) -> Impact<'_> {
        let models = [&self.before, &self.after].map(|side| CostModel::new(side, prices.clone()));
        let [before, after] = models.each_ref().map(findings_outside_policies);
        let (mut gained, lost) = (absent_from(&before, &after), absent_from(&after, &before));
        let (by_resource, gained_by, lost_by) = (group(&before), group(&gained), group(&lost));
        let effect = |resource: &Resource| {
            let key = (resource.address(), resource.project.clone(), resource.target.clone());
            let of = |findings: &Groups<'_>| {
                findings.get(&key).into_iter().flatten().map(|own| (*own).clone()).collect::<Vec<_>>()
            };
            self.effect(resource.id, &of(&by_resource), &of(&gained_by), &of(&lost_by))
        };
        let resources = self.after.inventory.resources().par_iter();
        let mut governed: Vec<Effect> = resources.filter(|resource| resource.selected).filter_map(effect).collect();
        governed.sort_by_key(|effect| effect.outcome);
        check::Registry::new(&self.after.settings.config).attach_amounts(&models[1], &mut gained);
        gained.splice(0..0, self.new_faults());
        let repriced = self.price(&models, &mut governed);
        let revised = |policies @ [old, new]: [_; 2]| Revised {
            policies,
            changes: Policy::changes_to(old, new),
            ceilings: [
                crate::ceiling::ceiling(&self.before, prices, old),
                crate::ceiling::ceiling(&self.after, prices, new),
            ],
        };
        Impact { revisions: self.policies().map(revised).collect(), findings: gained, governed, repriced }
    }

    /// Fills in `change_per_month`, and gives the estimates behind it.
    fn price(&self, models: &[CostModel<&Analysis>; 2], governed: &mut [Effect<'_>]) -> Vec<Estimate> {
        let [before, after] = models.each_ref().map(|model| model.report(Detail::Workings));
        let totals = crate::diff::diff(
            Revision { analysis: &self.before, report: &before },
            Revision { analysis: &self.after, report: &after },
        );
        let changes = totals.iter().flat_map(|total| &total.resources);
        let changes: FxHashMap<_, _> = changes.map(|change| (change.latest.id, change)).collect();
        let mut repriced = Vec::new();
        for effect in governed.iter_mut().filter(|effect| effect.outcome == Outcome::RunsDifferently) {
            let change = changes.get(&effect.resource.id);
            effect.change_per_month = match change {
                Some(change) => change.per_month.filter(|_| change.doubt.is_none()),
                None => Some(Decimal::ZERO),
            };
            repriced.extend(change.map(|change| change.latest.clone()));
        }
        repriced
    }

    fn effect(&self, id: ResourceId, before: &[Finding], gained: &[Finding], lost: &[Finding]) -> Option<Effect<'_>> {
        let [old, new] = [&self.before, &self.after].map(|side| &side.inventory[id]);
        let is_governed = |cluster: &Cluster<'_>| {
            let governance = self.before.policies.governing(&self.before.inventory, cluster);
            governance.policies().iter().any(|policy| self.pairs.iter().any(|(old, _)| *old == policy.id))
        };
        let clusters: Vec<_> =
            old.clusters().into_iter().zip(new.clusters()).filter(|(old, _)| is_governed(old)).collect();
        clusters.first()?;
        let mut differences = Vec::new();
        for (old, new) in &clusters {
            let [was, is] = [(&self.before, old), (&self.after, new)]
                .map(|(side, cluster)| side.policies.effective(&side.inventory, cluster).spec);
            differences_in("", Some(&was), Some(&is), &mut differences);
        }
        let errors =
            |findings: &[Finding]| findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        let (outcome, causes) = match (errors(before), errors(gained), errors(lost)) {
            (0, 1.., _) => (Outcome::StartsToFail, gained),
            (were @ 1.., 0, ended) if ended == were => (Outcome::StopsFailing, lost),
            (1.., ..) => (Outcome::StillFails, gained),
            _ if !differences.is_empty() => (Outcome::RunsDifferently, &[][..]),
            _ if gained
                .iter()
                .any(|finding| finding.rule == rule::POLICY_VIOLATION || check::is_about_a_gap(finding)) =>
            {
                (Outcome::MayFail, gained)
            }
            _ => (Outcome::Unaffected, &[][..]),
        };
        let causes = causes.iter().filter(|finding| finding.severity == Severity::Error || outcome == Outcome::MayFail);
        let attributes = distinct(causes.filter_map(|finding| finding.attribute.clone()));
        Some(Effect { resource: new, outcome, attributes, differences: distinct(differences), change_per_month: None })
    }

    /// What is wrong with a new policy itself, and was not with the old.
    fn new_faults(&self) -> Vec<Finding> {
        let key = |finding: &Finding| (finding.rule, finding.severity, finding.attribute.clone());
        let faults = self.policies().flat_map(|[old, new]| {
            let known: Vec<_> = old.findings(self.before.resource_of(old)).map(|fault| key(&fault)).collect();
            new.findings(self.after.resource_of(new)).filter(move |fault| !known.contains(&key(fault)))
        });
        check::as_configured(&self.after, faults.collect())
    }
}

/// The findings of a check, without those about the policies themselves, which [`Trial::new_faults`] compares.
fn findings_outside_policies(model: &CostModel<&Analysis>) -> Vec<Finding> {
    let mut findings = check::check_priced(model, Vec::new()).findings;
    findings
        .retain(|finding| finding.owner(&model.analysis().inventory).is_none_or(|owner| owner.kind != Kind::Policy));
    findings
}

type Groups<'a> = IndexMap<(String, String, Option<String>), Vec<&'a Finding>>;

fn group(findings: &[Finding]) -> Groups<'_> {
    let mut groups = Groups::new();
    for finding in findings {
        if let Some((resource, project)) = finding.resource.clone().zip(finding.project.clone()) {
            groups.entry((resource, project, finding.target.clone())).or_default().push(finding);
        }
    }
    groups
}

/// The findings that `others` lack. Messages are not compared, since they name the policy and its limit.
fn absent_from(others: &[Finding], findings: &[Finding]) -> Vec<Finding> {
    fn key(finding: &Finding) -> impl Eq + std::hash::Hash {
        let Finding { rule, severity, span, attribute, resource, project, target, .. } = finding;
        (*rule, *severity, *span, attribute, resource, project, target)
    }
    let known: FxHashSet<_> = others.iter().map(key).collect();
    findings.iter().filter(|finding| !known.contains(&key(finding))).cloned().collect()
}

fn differences_in(path: &str, before: Option<&Node>, after: Option<&Node>, found: &mut Vec<String>) {
    let is_alike = |(before, after): (&Node, &Node)| before.to_text().is_some_and(|text| Some(text) == after.to_text());
    if before == after || before.zip(after).is_some_and(is_alike) {
        return;
    }
    if before.iter().chain(&after).all(|node| node.as_map().is_some()) {
        for key in distinct(before.iter().chain(&after).flat_map(|node| node.fields()).map(|(key, _)| key)) {
            let path = if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
            differences_in(&path, before.and_then(|node| node.get(key)), after.and_then(|node| node.get(key)), found);
        }
        return;
    }
    let [before, after] =
        [before, after].map(|node| node.map_or_else(|| "not set".to_owned(), |node| node.quote(path)));
    found.push(format!("{path} {before} → {after}"));
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::StartsToFail => "starts to fail",
            Self::RunsDifferently => "runs differently",
            Self::MayFail => "may fail",
            Self::StopsFailing => "stops failing",
            Self::StillFails => "still fails",
            Self::Unaffected => "unaffected",
        }
    }
}
