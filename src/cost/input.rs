//! What is being priced: the resources read, any what-if copies of them, and the settings.

use super::notes::{Notes, Source, Unpriced};
use super::settings::Settings;
use crate::analysis::Analysis;
use crate::model::{Cluster, Inventory, Kind, Node, Resource};
use crate::policy::{Effective, Policies};

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub inventory: &'a Inventory,
    pub policies: &'a Policies,
    pub settings: &'a Settings,
    /// Changed copies, with the positions of the resources that they replace.
    pub changed: &'a [(usize, Resource)],
}

impl<'a> Input<'a> {
    pub fn new(analysis: &'a Analysis, settings: &'a Settings, changed: &'a [(usize, Resource)]) -> Self {
        Self { inventory: &analysis.inventory, policies: &analysis.policies, settings, changed }
    }

    pub fn resource(&self, position: usize) -> &'a Resource {
        let changed = self.changed.iter().find(|(replaced, _)| *replaced == position);
        changed.map_or(&self.inventory.resources()[position], |(_, resource)| resource)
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
        effective
    }
}
