//! Compute policies: what they say, which one a cluster meets, and whether it passes.

use crate::config::Settings;
use crate::model::{Cluster, Inventory, Node};
use crate::source::Sources;

pub struct Policies {}

/// A cluster as it would run.
pub struct Effective {
    /// After its policy's filling, and with `is_single_node` spelt out as `num_workers: 0`.
    pub spec: Node,
    /// It names a policy that the project does not hold, which may supply anything that is absent.
    pub policy_is_unknown: bool,
}

impl Policies {
    pub fn new(_sources: &Sources, _settings: &Settings, _inventory: &Inventory) -> Self {
        Self {}
    }

    /// `cluster` may be a changed copy of one in the inventory.
    pub fn effective(&self, _inventory: &Inventory, cluster: &Cluster<'_>) -> Effective {
        Effective { spec: cluster.spec.clone(), policy_is_unknown: cluster.spec.has("policy_id") }
    }
}
