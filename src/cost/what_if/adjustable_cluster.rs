//! A cluster that a what-if can change, and the changes that write its `--set`s into its file.

use crate::config::quantity::Share;
use crate::cost::compute::utilization;
use crate::cost::inputs::{Inputs, Notes, Selector, Settings};
use crate::model::{
    Action, Availability, Change, Cluster, ClusterRole, Compute, Field, Kind, Map, Node, NodeRole, Provenance,
    Resource, Size,
};
use crate::pricing::Market;
use crate::source::Span;

/// A cluster that a resource is, holds or runs on.
pub struct AdjustableCluster<'a> {
    pub owner: &'a Resource,
    pub role: ClusterRole<'a>,
    pub selector: Selector,
    pub span: Span,
    pub written: Node,
    /// Where it is in its owner's spec. `None` for the default cluster of a pipeline that writes none.
    path: Option<Vec<String>>,
    /// Its spec with its policy's values filled in.
    filled: Node,
    /// Its spec with its policy's values filled in, and then `--set` applied.
    pub running: Node,
    pub market: Market,
    /// The workers' type, which may be their pool's.
    pub node_type: Option<String>,
    pub photon: bool,
    pub utilization: Share,
    pub availability: Option<Availability>,
    first_on_demand: i64,
}

impl<'a> AdjustableCluster<'a> {
    pub fn cluster(&self) -> Cluster<'_> {
        Cluster { owner: self.owner, role: self.role, spec: &self.written, span: self.span }
    }

    /// The attribute that sets the type of the nodes that do the work, and that type.
    pub fn working_node(&self) -> Option<(&'static str, &str)> {
        let driver = self.running.field("driver_node_type_id").str().known().filter(|_| self.has_no_workers());
        driver.map(|name| ("driver_node_type_id", name)).or_else(|| Some(("node_type_id", self.node_type.as_deref()?)))
    }

    /// Whether such nodes are bought on spot. The driver of a single node does the work of a worker.
    pub fn is_on_spot(&self, role: NodeRole) -> bool {
        let is_driver = role == NodeRole::Driver || self.has_no_workers();
        self.availability.is_some_and(|own| own != Availability::OnDemand) && !(is_driver && self.first_on_demand > 0)
    }

    fn has_no_workers(&self) -> bool {
        !self.running.has("autoscale") && self.running.field("num_workers").integer().or(0) == Some(0)
    }

    /// Its spec as it would run under the `--set`s of `settings`.
    pub fn running_under(&self, settings: &Settings) -> Node {
        self.after_sets(settings).0
    }

    fn after_sets(&self, settings: &Settings) -> (Node, Vec<Change>) {
        let (cluster, mut running, mut changes) = (self.cluster(), self.filled.clone(), Vec::new());
        for set in settings.sets.iter().filter(|set| set.reaches(&cluster)) {
            changes.extend(set.apply(&mut running, cluster.cluster_type()));
        }
        (running, changes)
    }

    /// Its spec with the `--set`s of `settings` written in.
    pub fn edited(&self, settings: &Settings) -> Node {
        self.written_out(settings).0
    }

    /// Its edited spec, the changes within it that give that, and its pipeline's new switch for Photon.
    fn written_out(&self, settings: &Settings) -> (Node, Vec<Change>, Option<bool>) {
        let ((running, mut changes), mut spec, mut photon) = (self.after_sets(settings), self.written.clone(), None);
        // A range that came from a policy or from another cluster is written whole.
        if changes.iter().any(|change| change.path[0] == "autoscale") && !spec.has("autoscale") {
            let bounds = running.get("autoscale").into_iter().flat_map(Node::fields);
            changes
                .extend(bounds.map(|(key, bound)| Change::new(["autoscale", key], Action::Set(bound.value.clone()))));
        }
        if matches!(self.role, ClusterRole::Pipeline(_)) {
            for change in changes.iter_mut().filter(|change| change.path == ["runtime_engine"]) {
                photon = Some(change.action == Action::Set("PHOTON".into()));
                change.action = Action::Replace(Vec::new());
            }
        }
        changes.retain(|change| {
            (!change.removes() || spec.descendant(&change.path).is_some()) && change.apply(&mut spec).is_some()
        });
        (spec, changes, photon)
    }

    /// The changes to its owner's spec that write the `--set`s of `settings` in.
    pub fn changes(&self, settings: &Settings) -> Vec<Change> {
        let (spec, within, photon) = self.written_out(settings);
        let mut changes = Vec::from_iter(photon.map(|is_on| Change::new(["photon"], Action::Set(is_on.into()))));
        match &self.path {
            Some(path) => {
                changes.extend(within.into_iter().map(|own| Change::new(path.iter().chain(&own.path), own.action)))
            }
            None if within.is_empty() => {}
            None => {
                let made = |node: &Node| node.clone().placed_at(Node::made("", &spec).span(), Provenance::Computed);
                let entries = [("label", Node::made("default", &spec))]
                    .into_iter()
                    .chain(spec.fields().map(|(key, node)| (key, made(node))));
                changes
                    .push(Change::new(["clusters"], Action::Append(vec![Node::made(Map::from_iter(entries), &spec)])));
            }
        }
        changes
    }

    /// The clusters of `owner` that are priced.
    pub(super) fn all(inputs: Inputs, owner: &'a Resource) -> Vec<Self> {
        let is_named = |key: Option<&str>| {
            owner.tasks_and_nested().any(|task| matches!(task.compute(), Compute::Shared(name) if name.as_str() == key))
        };
        let is_priced = |cluster: &Cluster| match cluster.role {
            ClusterRole::Shared(key) => is_named(key),
            ClusterRole::Pipeline(_) => owner.update_cluster().is_some_and(|own| own.role == cluster.role),
            ClusterRole::AllPurpose | ClusterRole::Task(_) => true,
        };
        if owner.kind == Kind::Pipeline && owner.spec.field("serverless").flag() == Field::Known(true) {
            return Vec::new();
        }
        let selector = Selector::of(owner, inputs.inventory);
        let read = |role, spec: &Node, span| Self::read(inputs, owner, role, spec, span, selector.cluster(role));
        let written = owner.clusters().into_iter().filter(is_priced);
        let mut clusters: Vec<Self> = written.map(|cluster| read(cluster.role, cluster.spec, cluster.span)).collect();
        if owner.kind == Kind::Pipeline && clusters.is_empty() {
            clusters.push(read(
                ClusterRole::Pipeline(Some("default")),
                &owner.spec.replaced(Map::default()),
                owner.span,
            ));
        }
        clusters
    }

    fn read(
        inputs: Inputs,
        owner: &'a Resource,
        role: ClusterRole<'a>,
        spec: &Node,
        span: Span,
        selector: Selector,
    ) -> Self {
        let (cluster, notes) = (Cluster { owner, role, spec, span }, &mut Notes::default());
        let (scope, cloud) = (inputs.settings.scope(owner), inputs.cloud(owner));
        let config = inputs.effective(&cluster, notes);
        let market = scope.market(config.cloud.or(cloud), notes);
        let node_type = config.node_type(NodeRole::Worker).value.known().map(String::from);
        let photon = config.photon().value == Field::Known(true);
        let [low, high] = match config.size() {
            Size::Autoscale { min, max } => [min, max].map(|count| count.value.known().unwrap_or(0)),
            Size::Fixed(_) => [0, 0],
        };
        let utilization = Share(utilization(low.into(), high.into(), &scope.cluster(&cluster), notes));
        let availability = config.availability(market.cloud).value.or(market.cloud.usual_availability());
        let first_on_demand =
            config.first_on_demand(market.cloud).value.or(market.cloud.usual_first_on_demand()).unwrap_or(0);
        let is_as_filled = inputs.settings.sets.is_empty();
        Self {
            path: owner.path_to(spec),
            filled: if is_as_filled {
                config.spec.clone()
            } else {
                inputs.policies.effective(inputs.inventory, &cluster).spec
            },
            first_on_demand,
            owner,
            role,
            selector,
            span,
            written: spec.clone(),
            running: config.spec,
            market,
            node_type,
            photon,
            utilization,
            availability,
        }
    }
}
