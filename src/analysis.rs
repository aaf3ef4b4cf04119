//! One reading of a project: what every command starts from.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::config::Settings;
use crate::error::Fatal;
use crate::graph::Graph;
use crate::model::{Clouds, Finding, Inventory, Kind, Resource, ResourceId, Severity, rule};
use crate::policy::{Policies, Policy};
use crate::read;
use crate::source::Sources;

pub struct Analysis {
    pub sources: Sources,
    pub settings: Settings,
    pub inventory: Inventory,
    pub policies: Policies,
    pub graph: Graph,
    pub clouds: Clouds,
}

impl Analysis {
    pub fn with_settings(sources: Sources, settings: Settings) -> Result<Self, Fatal> {
        let inventory = read::read(&sources, &settings)?;
        Ok(Self::with_inventory(sources, settings, inventory))
    }

    pub fn with_inventory(sources: Sources, settings: Settings, mut inventory: Inventory) -> Self {
        inventory.apply(&settings.bindings);
        let policies = Policies::new(&sources, &settings, &inventory);
        Self::of(sources, settings, inventory, policies)
    }

    pub fn of(sources: Sources, settings: Settings, inventory: Inventory, policies: Policies) -> Self {
        let (graph, clouds) = (Graph::new(&inventory, &policies), Clouds::new(&inventory));
        Self { sources, settings, inventory, policies, graph, clouds }
    }

    /// Also selects what uses the selected resources, since a change to those can break it.
    pub fn select_dependents(&mut self) {
        for id in self.graph.users_of(self.asked_for()) {
            self.inventory.select(id);
        }
    }

    /// The selected resources, and every other whose bill a change to them can move.
    pub fn affected(&self) -> FxHashSet<ResourceId> {
        self.graph.affected_by(self.asked_for())
    }

    /// Whether a report on costs has a row for it: it is selected, or is a proxy for something that those use.
    pub fn is_priced(&self, resource: &Resource) -> bool {
        let has_selected_user = || self.graph.to(resource.id).iter().any(|link| self.inventory[link.from].selected);
        resource.selected || (resource.facts.proxy.is_some() && has_selected_user())
    }

    /// The resources that have a row in a report on costs.
    pub fn priced_resources(&self) -> impl Iterator<Item = &Resource> {
        self.inventory.resources().iter().filter(|resource| self.is_priced(resource) && resource.kind != Kind::Policy)
    }

    /// The selected resources from which links are followed.
    pub fn asked_for(&self) -> Vec<ResourceId> {
        // `--policy` governs any cluster at all. That its file lies among the specs asked for draws in no others.
        let follows_policies = self.settings.policies.is_empty()
            || self.settings.changed
            || self.inventory.selected().all(|resource| resource.kind == Kind::Policy);
        let followed = self.inventory.selected().filter(|resource| follows_policies || resource.kind != Kind::Policy);
        followed.map(|resource| resource.id).collect()
    }

    pub fn resource_of(&self, policy: &Policy) -> &Resource {
        policy.resource(&self.inventory)
    }

    /// Whether a hook was given only files that are none of our business.
    pub fn is_unrelated(&self) -> bool {
        self.settings.changed && self.inventory.files.is_empty()
    }

    /// What reading had to leave out. A command that lists no findings still has to show these.
    pub fn gaps(&self) -> Vec<Finding> {
        let is_gap = |finding: &&Finding| {
            [rule::NOT_ANALYSED, rule::UNUSED_CONFIG].contains(&finding.rule) || is_unreadable(finding)
        };
        self.inventory.findings.iter().filter(is_gap).cloned().collect()
    }

    /// A warning for each file in use that has bytes which are not valid text.
    pub fn encoding_warnings(&self) -> BTreeSet<String> {
        let policies = self.inventory.resources().iter().filter(|resource| resource.kind == Kind::Policy);
        let specs = self.inventory.files.iter().copied().chain(policies.map(|policy| policy.span.file));
        let files = specs.map(|file| self.sources.file(file)).chain(self.settings.config_file.clone());
        files.filter(|_| !self.is_unrelated()).filter_map(|file| file.encoding_warning()).collect()
    }

    pub fn has_unreadable_input(&self) -> bool {
        self.inventory.findings.iter().any(is_unreadable)
    }

    /// Whether every file and target was read, so that a name in the config which matches nothing is a mistake.
    pub fn has_read_everything(&self) -> bool {
        self.settings.covers_repository() && self.settings.targets.is_empty() && !self.has_unreadable_input()
    }
}

fn is_unreadable(finding: &Finding) -> bool {
    finding.severity == Severity::Error
        && [rule::SYNTAX_ERROR, rule::INVALID_BUNDLE, rule::UNDEFINED_REFERENCE].contains(&finding.rule)
}
