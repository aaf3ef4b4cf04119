//! What is being priced: the resources read and the settings.

use rustc_hash::FxHashMap;

use super::notes::{Notes, Source, Unpriced};
use super::settings::Settings;
use crate::analysis::Analysis;
use crate::model::{Cluster, Inventory, Kind, Node, Resource};
use crate::policy::{Effective, Policies};
use crate::pricing::Cloud;

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub inventory: &'a Inventory,
    pub policies: &'a Policies,
    pub settings: &'a Settings,
    pub clouds: &'a Clouds,
}

impl<'a> Input<'a> {
    pub fn new(analysis: &'a Analysis, settings: &'a Settings, clouds: &'a Clouds) -> Self {
        Self { inventory: &analysis.inventory, policies: &analysis.policies, settings, clouds }
    }

    pub fn resource(&self, position: usize) -> &'a Resource {
        &self.inventory.resources()[position]
    }

    /// The position of the resource that `id`, in the spec of `from`, names.
    pub fn find(&self, from: &Resource, kind: Kind, id: &Node) -> Result<usize, Unpriced> {
        let found = self.inventory.referent(from, kind, id).and_then(|found| self.inventory.position(found));
        found.ok_or_else(|| Unpriced::not_found(kind.as_str(), kind.id_field(), id))
    }

    /// The spec that runs: after its policy's filling, then `--set`.
    pub fn effective(&self, cluster: &Cluster, notes: &mut Notes) -> Effective {
        let mut effective = self.policies.effective(self.inventory, cluster);
        for set in self.settings.sets.iter().filter(|set| set.reaches(cluster)) {
            notes.assume("set", Source::Flag.gives(set)).apply(&mut effective.spec);
        }
        let sets_node_type =
            self.settings.sets.iter().any(|set| set.reaches(cluster) && set.path.ends_with("node_type_id"));
        if sets_node_type && effective.spec.has("instance_pool_id") {
            notes.assume("node_type_id", Source::Spec.gives("the pool's on a pooled cluster, whatever --set says"));
        }
        effective
    }
}

/// The cloud of each project and target whose resources agree on one. It is deployed to one workspace.
pub(super) struct Clouds(FxHashMap<(String, Option<String>), Option<Cloud>>);

impl Clouds {
    pub fn new(inventory: &Inventory) -> Self {
        let mut clouds = FxHashMap::default();
        for resource in inventory.resources() {
            let Some(cloud) = own_cloud(resource) else { continue };
            clouds.entry(deployment(resource)).or_insert(Some(cloud)).take_if(|other| *other != cloud);
        }
        Self(clouds)
    }

    /// The cloud that a resource points to, else that of those beside it.
    pub fn of(&self, resource: &Resource) -> Option<Cloud> {
        own_cloud(resource).or_else(|| *self.0.get(&deployment(resource))?)
    }
}

fn own_cloud(resource: &Resource) -> Option<Cloud> {
    let by_spec = match resource.kind {
        Kind::Pool => Cloud::of_spec(&resource.spec),
        _ => resource.clusters().iter().find_map(|cluster| Cloud::of_spec(cluster.spec)),
    };
    by_spec.or_else(|| Cloud::of_host(resource.facts.host.as_deref()?))
}

fn deployment(resource: &Resource) -> (String, Option<String>) {
    (resource.project.clone(), resource.target.clone())
}
