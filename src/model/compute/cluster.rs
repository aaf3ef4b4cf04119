//! A cluster as it will run: its size, node types, engine, purchase, pools, tags and cloud.

use std::hash::{Hash, Hasher};

use super::{Availability, Cloud, PoolConfig, Setting};
use crate::model::{Cluster, ClusterType, Field, Inventory, Kind, Node, Provenance, ResourceId, priced};

/// A cluster as it will run. Two are equal when they cost the same, wherever each was written and whatever its tags.
#[derive(Debug, Clone)]
pub struct ClusterConfig {
    /// The spec with what its policy fills in, and with `is_single_node` spelt out as `num_workers: 0`.
    pub spec: Node,
    pub cluster_type: ClusterType,
    /// It is deployed with a policy, whether or not the project holds it.
    pub has_policy: bool,
    /// It names a policy that the project does not hold, which may supply anything that is absent.
    pub policy_is_unknown: bool,
    /// What its node types, attributes, pool or workspace point to.
    pub cloud: Option<Cloud>,
    /// The pools that were read, in the order of [`NodeRole::ALL`].
    pools: [Option<PoolConfig>; 2],
    /// The spec of its pipeline, which has the switch for Photon.
    pipeline: Option<Node>,
    tool_supplies_size: bool,
    is_fetched: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NodeRole {
    Worker,
    Driver,
}

/// How many workers a cluster has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Size<'a> {
    Fixed(Setting<'a, i64>),
    Autoscale { min: Setting<'a, i64>, max: Setting<'a, i64> },
}

impl NodeRole {
    pub const ALL: [Self; 2] = [Self::Worker, Self::Driver];

    /// The field of a cluster's spec that names the pool of such nodes, and its value, if they come from one.
    pub fn pool_id(self, spec: &Node) -> Option<(&'static str, &Node)> {
        let id = |field| Some((field, spec.get(field).filter(|id| id.as_str() != Some(""))?));
        let own = if self == Self::Driver { id("driver_instance_pool_id") } else { None };
        own.or_else(|| id("instance_pool_id"))
    }
}

impl<'a> Size<'a> {
    pub fn largest(self) -> Setting<'a, i64> {
        let (Self::Fixed(max) | Self::Autoscale { max, .. }) = self;
        max
    }
}

impl ClusterConfig {
    /// A cluster as it would run with `spec` and no policy. `Policies::effective` gives it as it is deployed.
    pub fn new(inventory: &Inventory, cluster: &Cluster<'_>, spec: Node) -> Self {
        let (owner, cluster_type) = (cluster.owner, cluster.cluster_type());
        let pool = |role: NodeRole| inventory.referent(owner, Kind::Pool, role.pool_id(&spec)?.1).map(PoolConfig::of);
        let pools = NodeRole::ALL.map(pool);
        let cloud = (pools.iter().flatten().find_map(|pool| Cloud::of_spec(&pool.spec)))
            .or_else(|| Cloud::of_spec(&spec))
            .or_else(|| owner.host_cloud());
        Self {
            spec,
            cluster_type,
            has_policy: false,
            policy_is_unknown: false,
            cloud,
            pools,
            pipeline: (cluster_type == ClusterType::Pipeline).then(|| owner.spec.clone()),
            tool_supplies_size: owner.facts.tool_supplies_size,
            is_fetched: owner.facts.fetched,
        }
    }

    /// Finds its pools and its cloud again, after a change to `spec`.
    pub fn follow_spec(&mut self, inventory: &Inventory, cluster: &Cluster<'_>) {
        Self { pools: self.pools, cloud: self.cloud, .. } = Self::new(inventory, cluster, self.spec.clone());
    }

    /// Reads its pools again, from copies that may have been edited.
    pub fn update_pools(&mut self, mut spec_of: impl FnMut(ResourceId) -> Node) {
        for pool in self.pools.iter_mut().flatten() {
            pool.spec = spec_of(pool.id);
        }
    }

    /// The attributes that its policy filled in and that bear on its price.
    pub fn filled_in(&self) -> impl Iterator<Item = (&'static str, &Node)> {
        let bears_on_price = |path: &&str| match *path {
            "spark_version" => self.photon().path == *path && self.may_be_photon(),
            "autotermination_minutes" => self.cluster_type == ClusterType::AllPurpose,
            _ => true,
        };
        let paths = if self.has_policy { priced::OF_CLUSTERS } else { &[] }.iter().map(|(path, _)| *path);
        let values = paths.filter_map(|path| Some((path, self.spec.at(path)?)));
        values.filter(move |(path, node)| node.origin.provenance == Provenance::Policy && bears_on_price(path))
    }

    pub fn size(&self) -> Size<'_> {
        let count = |path| Setting::read(&self.spec, path, Node::as_integer);
        let fixed = count("num_workers");
        if self.spec.field("is_single_node").flag() == Field::Known(true) {
            Size::Fixed(Setting { value: Field::Known(0), ..fixed })
        } else if self.spec.has("autoscale") {
            // A deploy tool leaves a minimum of zero out of the request.
            let min = count("autoscale.min_workers");
            let is_zero = self.tool_supplies_size && !self.policy_is_unknown;
            Size::Autoscale { min: if is_zero { min.or(0) } else { min }, max: count("autoscale.max_workers") }
        } else if fixed.value.is_absent() && self.needs_no_size() {
            Size::Fixed(fixed.or(0))
        } else {
            Size::Fixed(fixed)
        }
    }

    /// Whether, with no size, it is a driver alone.
    fn needs_no_size(&self) -> bool {
        let defaults_to_none = match self.cluster_type {
            ClusterType::AllPurpose => true,
            ClusterType::Job => self.tool_supplies_size,
            ClusterType::Pipeline => false,
        };
        crate::model::has_single_node_profile(&self.spec) == Some(true) || (defaults_to_none && !self.policy_is_unknown)
    }

    /// The pool that such nodes come from. It is unknown where the cluster names one that was not read.
    pub fn pool(&self, role: NodeRole) -> Field<&PoolConfig> {
        match &self.pools[role as usize] {
            Some(pool) => Field::Known(pool),
            None if role.pool_id(&self.spec).is_some() => Field::Unknown,
            None => Field::Absent,
        }
    }

    /// The pools that it draws from and that were read, each once.
    pub fn pools(&self) -> impl Iterator<Item = &PoolConfig> {
        let [workers, driver] = self.pools.each_ref().map(Option::as_ref);
        workers.into_iter().chain(driver.filter(|own| workers.is_none_or(|workers| workers.id != own.id)))
    }

    /// The type of such nodes. A node from a pool has the pool's type, and a driver with none of its own has the
    /// workers'.
    pub fn node_type(&self, role: NodeRole) -> Setting<'_, &str> {
        let written = |path| Setting::read(&self.spec, path, Node::as_str);
        let driver = written("driver_node_type_id");
        let has_own_type = role == NodeRole::Driver && !matches!(driver.value, Field::Absent | Field::Known(""));
        let own = if has_own_type { driver } else { written("node_type_id") };
        match (self.pool(role), role.pool_id(&self.spec)) {
            (Field::Known(pool), _) => pool.node_type(),
            // A workspace shows the pool's type beside its id.
            (_, Some((path, _))) if !self.is_fetched || own.value.is_absent() => {
                Setting { value: Field::Unknown, path, ..own }
            }
            _ => own,
        }
    }

    /// Whether it is Photon: by `runtime_engine`, else by its pipeline's switch or by the runtime's key.
    pub fn photon(&self) -> Setting<'_, bool> {
        let engine =
            Setting::read(&self.spec, "runtime_engine", |node| Some(node.as_str()?.eq_ignore_ascii_case("PHOTON")));
        let is_unset = engine.value.is_absent() || matches!(engine.node().and_then(Node::as_str), Some("NULL" | ""));
        match &self.pipeline {
            _ if !is_unset => engine,
            Some(pipeline) => Setting::read(pipeline, "photon", Node::as_bool).or(false),
            None => {
                Setting::read(&self.spec, "spark_version", |key| Some(key.as_str()?.contains("-photon-"))).or(false)
            }
        }
    }

    /// Whether it is Photon, or has a switch for that whose value is unknown. An unknown runtime is taken to be plain.
    pub fn may_be_photon(&self) -> bool {
        let photon = self.photon();
        photon.value.known().unwrap_or(photon.path != "spark_version")
    }

    /// How the VMs that no pool gives are bought. Where that is absent, see [`Cloud::usual_availability`].
    pub fn availability(&self, cloud: Cloud) -> Setting<'_, Availability> {
        let written = Setting::read(&self.spec, cloud.purchase_paths()[0], |node| Availability::parse(node.as_str()?));
        if cloud != Cloud::Gcp || !written.value.is_absent() {
            return written;
        }
        // The older switch for the same thing.
        let of_switch = |is_on| if is_on { Availability::Spot } else { Availability::OnDemand };
        let older =
            Setting::read(&self.spec, "gcp_attributes.use_preemptible_executors", |node| node.as_bool().map(of_switch));
        if older.value.is_absent() { written } else { older }
    }

    /// How many nodes, the driver first, are on demand whatever the availability.
    pub fn first_on_demand(&self, cloud: Cloud) -> Setting<'_, i64> {
        Setting::read(&self.spec, cloud.purchase_paths()[1], Node::as_integer)
    }

    /// The idle minutes after which it terminates. Zero means never.
    pub fn autotermination_minutes(&self) -> Setting<'_, i64> {
        Setting::read(&self.spec, "autotermination_minutes", Node::as_integer).or(0)
    }

    /// A tag that its usage is billed under: its own, else its pool's.
    pub fn tag(&self, key: &str) -> Field<&Node> {
        match self.spec.field("custom_tags").key(key) {
            Field::Absent => match self.pool_tag(key) {
                Field::Absent if self.policy_is_unknown => Field::Unknown,
                of_pool => of_pool,
            },
            own => own,
        }
    }

    /// A tag that its workers' pool gives it.
    pub fn pool_tag(&self, key: &str) -> Field<&Node> {
        self.pool(NodeRole::Worker).and_then(|pool| Some(&pool.spec)).key("custom_tags").key(key)
    }

    fn priced_values(&self) -> impl Hash + Eq {
        let nodes = NodeRole::ALL.map(|role| (self.node_type(role), self.pool(role)));
        let purchase = Cloud::ALL.map(|cloud| (self.availability(cloud), self.first_on_demand(cloud)));
        (self.cluster_type, self.cloud, self.size(), nodes, self.photon(), purchase, self.autotermination_minutes())
    }
}

impl PartialEq for ClusterConfig {
    fn eq(&self, other: &Self) -> bool {
        self.priced_values() == other.priced_values()
    }
}

impl Eq for ClusterConfig {}

impl Hash for ClusterConfig {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.priced_values().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;
    use serde_json::json;

    use super::*;
    use crate::model::Resource;
    use crate::source::SourceFile;

    #[test]
    fn configs_are_equal_when_they_cost_the_same() {
        let span = SourceFile::of("a", "").start();
        let distinct = |specs: &[serde_json::Value]| {
            let config = |spec| {
                let owner = Resource::new(Kind::Cluster, "c", ".", span, Node::from_json(spec, span));
                ClusterConfig::new(&Inventory::default(), &owner.clusters()[0], owner.spec.clone())
            };
            specs.iter().map(config).collect::<FxHashSet<_>>().len()
        };
        let by_engine = json!({"node_type_id": "i3.xlarge", "runtime_engine": "PHOTON", "custom_tags": {"a": "b"}});
        let by_runtime = json!({"node_type_id": "i3.xlarge", "driver_node_type_id": "i3.xlarge", "num_workers": "0",
            "spark_version": "17.3.x-photon-scala2.13"});
        assert_eq!(distinct(&[by_engine.clone(), by_runtime]), 1);
        assert_eq!(distinct(&[by_engine, json!({"node_type_id": "i3.xlarge"})]), 2);
    }
}
