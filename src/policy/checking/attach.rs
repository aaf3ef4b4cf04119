//! Which policies a cluster is checked against: those given by flag, the one it names, or the config's default.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::Policies;
use crate::config::Settings;
use crate::model::{Cluster, ClusterType, Field, Finding, Inventory, Kind, Node, Resource, ResourceId, Severity, rule};
use crate::policy::definition::Policy;
use crate::policy::definition::value::hint;
use crate::source::{FileId, Sources, Span};
use crate::text;

pub enum Governance<'a> {
    None,
    /// The cluster names a policy by this value, and the project has no such policy, or several that differ.
    Unknown(&'a Node),
    Known(Vec<&'a Policy>),
    /// It names none, and is deployed with none. The config's default gives it a verdict and fills nothing in.
    Default(Vec<&'a Policy>),
}

pub struct Attachments {
    given: Vec<ResourceId>,
    mapped: Vec<(String, Vec<ResourceId>)>,
    defaults: Vec<DefaultAttachment>,
    /// Pairs of a policy and the one that its clusters are checked against instead.
    stand_ins: Vec<(ResourceId, ResourceId)>,
}

struct DefaultAttachment {
    policies: Vec<ResourceId>,
    cluster_type: Option<ClusterType>,
    /// The files whose resources it is for; `None` means all.
    files: Option<FxHashSet<FileId>>,
}

impl Attachments {
    pub fn new(sources: &Sources, settings: &Settings, inventory: &Inventory) -> Self {
        let resources = inventory.resources();
        let held_in = |path: &Path| -> Vec<ResourceId> {
            resources.iter().filter(|found| found.is_policy_in(sources, path)).map(|found| found.id).collect()
        };
        let config = &settings.config.policies;
        let defaults = config.default.iter().map(|default| {
            let files = resources.iter().map(|resource| resource.span.file);
            let files = files.filter(|file| settings.matches(&default.path, &sources.file(*file).path));
            let policies = held_in(&settings.config_path(&default.file));
            DefaultAttachment {
                policies,
                cluster_type: default.cluster_type,
                files: (!default.path.is_empty()).then(|| files.collect()),
            }
        });
        let mut given: Vec<ResourceId> = settings.policies.iter().flat_map(|path| held_in(path)).collect();
        given.sort_unstable();
        given.dedup();
        Self {
            given,
            mapped: config
                .map
                .iter()
                .map(|(name, file)| (name.clone(), held_in(&settings.config_path(file))))
                .collect(),
            defaults: defaults.collect(),
            stand_ins: Vec::new(),
        }
    }
}

impl<'a> Governance<'a> {
    pub fn policies(&self) -> &[&'a Policy] {
        match self {
            Self::Known(policies) | Self::Default(policies) => policies,
            Self::None | Self::Unknown(_) => &[],
        }
    }
}

impl Policies {
    /// Whether a flag or the config attaches this policy, so that it is checked wherever it lies.
    pub fn is_attached(&self, policy: &Policy) -> bool {
        let Attachments { given, mapped, defaults, .. } = &self.attachments;
        let configured = mapped.iter().map(|(_, held)| held).chain(defaults.iter().map(|default| &default.policies));
        configured.chain([given]).any(|ids| ids.contains(&policy.id))
    }

    pub fn is_given(&self, policy: &Policy) -> bool {
        self.attachments.given.contains(&policy.id)
    }

    /// Checks the clusters of each pair's first policy against its second instead. A bare definition applies to every
    /// cluster.
    pub fn with_stand_ins(mut self, stand_ins: Vec<(ResourceId, ResourceId)>) -> Self {
        self.attachments.stand_ins = stand_ins;
        self
    }

    pub fn governing<'a>(&'a self, inventory: &Inventory, cluster: &Cluster<'a>) -> Governance<'a> {
        let attached = self.attached(inventory, cluster);
        match self.stand_in(inventory, cluster, &attached) {
            Some(policy) if matches!(attached, Governance::Default(_)) => Governance::Default(vec![policy]),
            Some(policy) => Governance::Known(vec![policy]),
            None => attached,
        }
    }

    fn stand_in(&self, inventory: &Inventory, cluster: &Cluster<'_>, attached: &Governance<'_>) -> Option<&Policy> {
        let resource = |id: ResourceId| &inventory[id];
        let governs = |replaced: &Resource| {
            replaced.facts.bare_definition
                || attached.policies().iter().any(|own| is_same_policy(resource(own.id), replaced))
                || policy_id(cluster).is_some_and(|id| is_named(inventory, cluster, id, replaced))
        };
        let stand_ins = self.attachments.stand_ins.iter().filter(|(replaced, _)| governs(resource(*replaced)));
        let (_, nearest) = stand_ins.min_by_key(|(replaced, _)| resource(*replaced).target != cluster.owner.target)?;
        self.compiled.get(nearest)
    }

    fn attached<'a>(&'a self, inventory: &Inventory, cluster: &Cluster<'a>) -> Governance<'a> {
        let id = policy_id(cluster);
        let among = |ids: &[ResourceId]| Governance::Known(self.choose(inventory, cluster, id, ids));
        let Attachments { given, mapped, defaults, .. } = &self.attachments;
        if !given.is_empty() {
            return among(given);
        }
        let Some(id) = id else {
            let fits = |default: &&DefaultAttachment| {
                default.cluster_type.is_none_or(|wanted| wanted == cluster.cluster_type())
                    && default.files.as_ref().is_none_or(|files| files.contains(&cluster.owner.span.file))
            };
            return match defaults.iter().find(fits) {
                Some(default) => Governance::Default(self.choose(inventory, cluster, id, &default.policies)),
                None if cluster.whole_spec().field("policy_id") == Field::Unknown => Governance::Unknown(cluster.spec),
                None => Governance::None,
            };
        };
        let found = inventory.referent(cluster.owner, Kind::Policy, id);
        // A snapshot tells the name of an id, and the id of a name. The config may map either.
        let (written, synced) = (id.id_or_name(), found.filter(|found| found.facts.snapshot.is_some()));
        let aliases = synced.into_iter().flat_map(|found| [found.facts.id.as_deref(), found.name()]).flatten();
        let mapped_as = |handle: &str| mapped.iter().find(|(name, _)| handle.eq_ignore_ascii_case(name));
        if let Some((_, ids)) = written.as_deref().into_iter().chain(aliases).find_map(mapped_as) {
            return among(ids);
        }
        let named = found.and_then(|found| self.compiled.get(&found.id));
        named.map_or(Governance::Unknown(id), |policy| Governance::Known(vec![policy]))
    }

    /// The policies to check a cluster against: the one that it names, or else those that allow its type, or else all.
    fn choose(
        &self,
        inventory: &Inventory,
        cluster: &Cluster<'_>,
        id: Option<&Node>,
        ids: &[ResourceId],
    ) -> Vec<&Policy> {
        let resource = |policy: &Policy| policy.resource(inventory);
        let mut candidates: Vec<&Policy> = ids.iter().filter_map(|id| self.compiled.get(id)).collect();
        if candidates.len() < 2 {
            return candidates;
        }
        // A policy that is declared once for each target counts once: as the cluster's own target has it, if it does.
        candidates.sort_by_key(|policy| resource(policy).target != cluster.owner.target);
        let mut seen = FxHashSet::default();
        candidates.retain(|policy| seen.insert((resource(policy).span, &resource(policy).key)));

        let is_the_named = |policy: &&&Policy| id.is_some_and(|id| is_named(inventory, cluster, id, resource(policy)));
        let mut named: Vec<&Policy> = candidates.iter().filter(is_the_named).copied().collect();
        if let Some(first) = named.first().map(|policy| resource(policy)) {
            // Of copies that differ, picking one would be a guess.
            let differs = |other: &Resource| {
                other.target == first.target && other.spec.get("definition") != first.spec.get("definition")
            };
            named.retain(|policy| policy.id == first.id || differs(resource(policy)));
            return named;
        }
        if candidates.iter().any(|policy| policy.allows_type(cluster.cluster_type())) {
            candidates.retain(|policy| policy.allows_type(cluster.cluster_type()));
        }
        candidates
    }
}

/// Whether two resources are one policy: by id where both have one, and otherwise by name, which is unique in a
/// workspace.
pub fn is_same_policy(one: &Resource, other: &Resource) -> bool {
    match (one.facts.id.as_ref().zip(other.facts.id.as_ref()), one.name().zip(other.name())) {
        (Some((one, other)), _) => one == other,
        (None, Some((one, other))) if one.eq_ignore_ascii_case(other) => true,
        (None, _) => one.key == other.key,
    }
}

fn policy_id<'a>(cluster: &Cluster<'a>) -> Option<&'a Node> {
    cluster.whole_field("policy_id").filter(|id| id.as_str() != Some(""))
}

fn is_named(inventory: &Inventory, cluster: &Cluster<'_>, id: &Node, policy: &Resource) -> bool {
    let by_handle = |handle: String| {
        let own = [policy.facts.id.as_deref(), policy.name(), Some(&policy.key)];
        own.into_iter().flatten().any(|own| own.eq_ignore_ascii_case(&handle))
    };
    id.id_or_name().is_some_and(by_handle)
        || inventory.referent(cluster.owner, Kind::Policy, id).is_some_and(|named| named.id == policy.id)
}

/// The distinct places in the repository that define these policies.
///
/// More than one is a mistake. One policy that differs between targets or between workspaces is not.
pub fn copies_in_repository(policies: &[&Resource]) -> Vec<Span> {
    text::distinct(policies.iter().filter(|policy| policy.facts.snapshot.is_none()).map(|policy| policy.span))
}

pub fn unknown_policy(inventory: &Inventory, cluster: &Cluster<'_>, id: &Node) -> Finding {
    if std::ptr::eq(id, cluster.spec) {
        let message = "this cluster cannot be read in full, so whether it names a policy is unknown";
        return Finding::note(rule::UNCHECKED_VALUE, cluster.span, message).about(cluster.owner).help_if(hint(id));
    }
    let candidates = inventory.candidates(cluster.owner, Kind::Policy, id);
    let (message, help) = match id.id_or_name() {
        Some(handle) if candidates.len() > 1 => (
            format!("the project has several policies \"{handle}\" that differ, so it is not known which applies"),
            match inventory.snapshots.len() {
                0 | 1 => "keep one, or name its file under [policies.map]",
                _ => "if they are of several workspaces, give the target its host, or name its snapshot after it",
            }
            .to_owned(),
        ),
        Some(handle) => (
            format!("policy \"{handle}\" is not in the project, so the cluster was not checked against it"),
            "fetch it from its workspace with `bricklint sync`, or name its file under [policies.map]".to_owned(),
        ),
        None => (
            format!(
                "the policy is {}, which is unknown, so the cluster was not checked against it",
                id.quote("policy_id")
            ),
            hint(id).unwrap_or_else(|| "attach one with --policy".to_owned()),
        ),
    };
    let copies = copies_in_repository(&candidates);
    let finding =
        Finding::note(rule::UNKNOWN_POLICY, id.span(), message).in_cluster(cluster, "policy_id", Some(id)).help(help);
    if copies.len() < 2 {
        return finding;
    }
    copies
        .into_iter()
        .fold(Finding { severity: Severity::Warning, ..finding }, |finding, copy| finding.related(copy, "one of them"))
}
