//! What is being priced: the resources read and the settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::assumption::{Assumed, Notes, Source};
use super::settings::Settings;
use super::unpriced::Unpriced;
use crate::analysis::Analysis;
use crate::graph::Graph;
use crate::model::{Clouds, Cluster, ClusterConfig, Inventory, Kind, Node, NodeRole, Resource, ResourceId};
use crate::policy::Policies;
use crate::pricing::{Cloud, Market};

/// Copies of resources whose specs were edited.
pub type EditedResources = BTreeMap<ResourceId, Arc<Resource>>;

/// Everything that pricing reads: the resources, their policies and links, and the settings.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub inventory: &'a Inventory,
    pub policies: &'a Policies,
    pub graph: &'a Graph,
    pub settings: &'a Settings,
    pub clouds: &'a Clouds,
    /// These take the place of the inventory's resources. The later edits come first.
    pub edited: Option<[&'a EditedResources; 2]>,
}

impl<'a> Inputs<'a> {
    pub fn new(analysis: &'a Analysis, settings: &'a Settings) -> Self {
        let Analysis { inventory, policies, graph, clouds, .. } = analysis;
        Self { inventory, policies, graph, settings, clouds, edited: None }
    }

    /// A resource with any edits that were made to its spec.
    pub fn resource(&self, id: ResourceId) -> &'a Resource {
        let edited = self.edited.into_iter().flatten().find_map(|edited| edited.get(&id));
        edited.map_or(&self.inventory[id], |resource| resource)
    }

    /// The cloud that a resource points to, or else that of the other resources in its project and target.
    pub fn cloud(&self, resource: &Resource) -> Option<Cloud> {
        self.clouds.of(self.inventory, resource)
    }

    /// Where a resource's compute is bought.
    pub fn market(&self, resource: &Resource) -> Market {
        self.settings.scope(resource).market(self.cloud(resource), &mut Notes::default())
    }

    /// The resource that `id`, in the spec of `from`, names.
    pub fn find(&self, from: &Resource, kind: Kind, id: &Node) -> Result<ResourceId, Unpriced> {
        self.inventory
            .priced_referent(from, kind, id)
            .map(|found| found.id)
            .ok_or_else(|| Unpriced::not_found(kind, id))
    }

    /// A cluster as it will run: its policy's values are filled in, and then each `--set` is applied.
    pub fn effective(&self, cluster: &Cluster, notes: &mut Notes) -> ClusterConfig {
        let mut effective = self.policies.effective(self.inventory, cluster);
        for set in self.settings.sets.iter().filter(|set| set.reaches(cluster)) {
            notes.assume(Assumed::Set, Source::Flag.gives(set)).apply(&mut effective.spec, effective.cluster_type);
            effective.follow_spec(self.inventory, cluster);
        }
        effective.update_pools(|pool| self.spec_after_sets(self.resource(pool), notes).into_owned());
        let sets_node_type =
            self.settings.sets.iter().any(|set| set.reaches(cluster) && set.path.ends_with("node_type_id"));
        if sets_node_type && !effective.pool(NodeRole::Worker).is_absent() {
            notes.assume(
                Assumed::Field("node_type_id"),
                Source::Spec.gives("the pool's on a pooled cluster, whatever --set says"),
            );
        }
        effective
    }
}
