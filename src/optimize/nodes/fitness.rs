//! Which node types could do the work of a cluster's nodes.

use rust_decimal::Decimal;

use crate::cost::{BilledCluster, Scenario};
use crate::model::{ClusterRole, ClusterType, Field, Node, Resource, Task};
use crate::pricing::{Cloud, NodeType};
use crate::runtime::VersionKey;

/// The smallest node that right-sizing offers, since the runtime's own processes take several GB.
const SMALLEST: Capacity = Capacity { cores: Decimal::TWO, memory_gb: Decimal::from_parts(8, 0, 0, false, 0) };
/// The first long-term release in which Python UDFs and the ML runtime both run on Arm.
const FIRST_ON_ARM: (u32, u32) = (15, 4);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Capacity {
    pub cores: Decimal,
    pub memory_gb: Decimal,
}

/// What a node type must have to take the place of another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Requirements {
    /// The name of the type in use.
    pub own: &'static str,
    pub capacity: Capacity,
    pub photon: bool,
    pub may_change_architecture: bool,
    /// Whether the cluster attaches local SSDs, which a type that comes with its own does not allow.
    pub attaches_ssds: bool,
}

impl Capacity {
    pub fn of(node_type: &NodeType) -> Option<Self> {
        Some(Self { cores: node_type.cores?, memory_gb: node_type.memory_gb? })
    }

    pub fn times(self, factor: Decimal) -> Self {
        Self { cores: self.cores.saturating_mul(factor), memory_gb: self.memory_gb.saturating_mul(factor) }
    }

    /// How full a node of this size would be, by its cores or its memory, whichever is fuller.
    pub fn share_of(self, size: Self) -> Option<Decimal> {
        Some(self.cores.checked_div(size.cores)?.max(self.memory_gb.checked_div(size.memory_gb)?))
    }

    pub fn holds(self, needs: Self) -> bool {
        self.cores >= needs.cores && self.memory_gb >= needs.memory_gb
    }
}

impl Requirements {
    /// What a node type needs in order to replace `own`. `None` if the size of `own` is not known.
    ///
    /// `needs` is the measured need, if a smaller type will do.
    pub fn new(
        cluster: &BilledCluster,
        own: &NodeType,
        needs: Option<Capacity>,
        may_change_architecture: bool,
    ) -> Option<Self> {
        let (size, config) = (Capacity::of(own)?, &cluster.priced.config);
        let at_least = |needs: Capacity| Capacity {
            cores: needs.cores.ceil().max(SMALLEST.cores.min(size.cores)),
            memory_gb: needs.memory_gb.ceil().max(SMALLEST.memory_gb.min(size.memory_gb)),
        };
        Some(Self {
            own: own.name,
            capacity: needs.map_or(size, at_least),
            photon: config.may_be_photon(),
            may_change_architecture,
            attaches_ssds: config.spec.field("gcp_attributes.local_ssd_count").integer().or(0) != Some(0),
        })
    }

    pub fn are_met_by(&self, own: &NodeType, other: &NodeType) -> bool {
        // GPU models differ in memory and speed, which the catalogue does not list, so a GPU node keeps its type.
        let has_no_gpus = [own, other].iter().all(|node_type| node_type.gpus == Some(Decimal::ZERO));
        has_no_gpus
            && Capacity::of(other).is_some_and(|size| size.holds(self.capacity))
            && (own.local_disk == Some(false) || other.local_disk == Some(true))
            && !(other.burstable || other.previous_generation)
            && (!self.photon || other.photon_capable == Some(true))
            && (self.may_change_architecture || other.architecture == own.architecture)
            && is_confidential(own) == is_confidential(other)
            && !(self.attaches_ssds && other.name.ends_with("-lssd"))
    }
}

/// Whether it is of a family that its cloud calls storage optimized. The catalogue has no sizes of disks.
pub fn has_large_disks(node_type: &NodeType) -> bool {
    match node_type.cloud {
        Cloud::Aws => node_type.name.starts_with(['i', 'd']),
        Cloud::Azure => node_type.name.starts_with("Standard_L"),
        Cloud::Gcp => false,
    }
}

/// Whether it is an Azure size without premium storage, which an `s` in the name marks. Many sizes cost the same with
/// it.
pub fn lacks_premium_storage(node_type: &NodeType) -> bool {
    let size = node_type.name.strip_prefix("Standard_").and_then(|rest| rest.split('_').next());
    size.is_some_and(|size| !size.contains(['s', 'S']))
}

/// Whether it is one of Azure's confidential VMs, which are chosen on purpose and need a quota of their own.
fn is_confidential(node_type: &NodeType) -> bool {
    node_type.cloud == Cloud::Azure
        && ["Standard_DC", "Standard_EC"].iter().any(|series| node_type.name.starts_with(series))
}

/// Whether a cluster can move between x86 and Arm, as far as the specs tell.
pub fn may_change_architecture(scenario: &Scenario, cluster: &BilledCluster) -> bool {
    let (config, owner) = (&cluster.priced.config, cluster.written.owner);
    let runtime = config.spec.field("spark_version").str().known().and_then(VersionKey::parse);
    let runs_on_both =
        runtime.is_some_and(|key| key.release.is_at_least(FIRST_ON_ARM.0, FIRST_ON_ARM.1) && !key.has("aarch64"));
    let has_none = |key| is_empty(config.spec.field(key));
    let is_offered = config.cluster_type != ClusterType::Pipeline && cluster.priced.market.is_commercial();
    let has_no_own_binaries = has_none("init_scripts") && has_none("docker_image");
    if !(runs_on_both && is_offered && has_no_own_binaries) {
        return false;
    }
    let inputs = scenario.inputs();
    let governance = inputs.policies.governing(inputs.inventory, &cluster.written);
    let mut policies = governance.policies().iter().map(|policy| &policy.resource(inputs.inventory).spec);
    let mut users = scenario.users_of([owner.id]).into_iter().map(|id| scenario.resource(id));
    let is_portable = |user: &Resource| {
        let mut on_it = user.tasks_and_nested().filter(|task| may_run_on(task, cluster.written.role));
        !user.facts.partial && !user.facts.unsettled && on_it.all(|task| runs_no_jar(&task))
    };
    has_portable_libraries(&config.spec) && policies.all(has_portable_libraries) && users.all(is_portable)
}

fn may_run_on(task: &Task, role: ClusterRole) -> bool {
    match role {
        ClusterRole::Shared(key) => {
            task.spec.field("job_cluster_key").str().or("").is_none_or(|named| Some(named) == key)
        }
        ClusterRole::Task(key) => task.key() == key,
        ClusterRole::AllPurpose | ClusterRole::Pipeline(_) => task.spec.has("existing_cluster_id"),
    }
}

fn runs_no_jar(task: &Task) -> bool {
    !matches!(task.kind(), None | Some("spark_jar_task" | "spark_submit_task")) && has_portable_libraries(task.spec)
}

/// Whether its libraries run on both architectures. A JAR may hold native code, and a wheel that does so names its
/// platform.
fn has_portable_libraries(holder: &Node) -> bool {
    let is_portable = |library: &Node| {
        let wheel = library.field("whl").str().known().unwrap_or_default();
        ["jar", "maven"].iter().all(|kind| library.field(kind).is_absent())
            && !["x86_64", "amd64", "aarch64"].iter().any(|platform| wheel.contains(platform))
    };
    !holder.field("libraries").is_unknown() && holder.items_of("libraries").iter().all(is_portable)
}

fn is_empty(field: Field<&Node>) -> bool {
    field.is_absent() || field.known().is_some_and(|list| list.is_list() && list.items().is_empty())
}
