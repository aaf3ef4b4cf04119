//! Which cloud each resource is deployed to.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Cloud;
use crate::model::{Inventory, Resource};

/// The cloud of each resource of an inventory, found when it is first asked for. A check prices only a few.
pub struct Clouds {
    own: Vec<OnceLock<Option<Cloud>>>,
    /// For each resource, the cloud on which those of its project and target agree.
    agreed: OnceLock<Vec<Option<Cloud>>>,
}

impl Clouds {
    pub fn new(inventory: &Inventory) -> Self {
        Self { own: vec![OnceLock::new(); inventory.resources().len()], agreed: OnceLock::new() }
    }

    /// A project's target is deployed to one workspace, so a resource that points to no cloud gets that of the others
    /// there, if they agree.
    pub fn of(&self, inventory: &Inventory, resource: &Resource) -> Option<Cloud> {
        let unedited = inventory.resources().get(resource.id.index())?;
        self.own(unedited).or_else(|| self.agreed.get_or_init(|| self.agreed_in(inventory))[resource.id.index()])
    }

    fn own(&self, resource: &Resource) -> Option<Cloud> {
        *self.own[resource.id.index()].get_or_init(|| own_cloud(resource))
    }

    fn agreed_in(&self, inventory: &Inventory) -> Vec<Option<Cloud>> {
        let mut agreed = FxHashMap::default();
        for resource in inventory.resources() {
            let Some(cloud) = self.own(resource) else { continue };
            agreed.entry(deployment(resource)).or_insert(Some(cloud)).take_if(|other| *other != cloud);
        }
        inventory.resources().iter().map(|resource| *agreed.get(&deployment(resource))?).collect()
    }
}

fn own_cloud(resource: &Resource) -> Option<Cloud> {
    let by_cluster = || resource.clusters().iter().find_map(|cluster| Cloud::of_spec(cluster.spec));
    Cloud::of_spec(&resource.spec).or_else(by_cluster).or_else(|| resource.host_cloud())
}

fn deployment(resource: &Resource) -> (&str, Option<&str>) {
    (&resource.project, resource.target.as_deref())
}
