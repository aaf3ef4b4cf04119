//! The clusters on a resource's bill, and what their nodes would cost on other node types.

use std::sync::Arc;

use rust_decimal::Decimal;

use crate::cost::compute::{Lifetime, PoolId, PricedCluster, PricedCompute, Vm, dbu_price};
use crate::cost::inputs::{Notes, Settings};
use crate::cost::model::Scenario;
use crate::cost::money::{Case, HOUR, Uptime};
use crate::model::{Availability, Cluster, ClusterRole, Kind, NodeRole, Resource, ResourceId, Task};
use crate::pricing::Sku;

/// A cluster that is written in a resource's spec, and is priced in full.
pub struct BilledCluster<'a> {
    pub written: Cluster<'a>,
    pub priced: Arc<PricedCluster>,
    pub sku: Sku,
    per_month: Option<Uptime>,
    per_run: Option<Uptime>,
}

/// How long some nodes are billed for, in seconds summed over the nodes. A node that is starting pays for its VM and no
/// DBUs.
#[derive(Debug, Clone, Copy, Default)]
pub struct NodeTime {
    dbus: Decimal,
    vms: Decimal,
}

/// Dollars for an hour of one node, with its VM on demand.
#[derive(Debug, Clone, Copy)]
pub struct NodePrice {
    pub dbus: Decimal,
    pub vm: Decimal,
}

impl Scenario<'_> {
    /// The clusters that a job, a pipeline or an all-purpose cluster holds and runs on.
    pub fn billed_clusters(&self, id: ResourceId) -> Vec<BilledCluster<'_>> {
        let resource = self.resource(id);
        let billed = |compute: &PricedCompute, per_month, per_run| {
            compute.rates.as_ref().filter(|_| compute.notes.unpriced.is_empty())?;
            let (priced, sku) = (compute.cluster.clone()?, compute.sku?);
            Some(BilledCluster { written: written_cluster(resource, compute)?, priced, sku, per_month, per_run })
        };
        if resource.kind == Kind::Cluster {
            let bill = self.shared_bill(id);
            return Vec::from_iter(billed(&self.shared(id).compute, bill.per_month.map(|_| bill.billed), None));
        }
        let own = self.parts(id.into()).into_iter().filter(|part| part.shared_id.is_none());
        own.filter_map(|part| {
            billed(
                &part.compute,
                part.per_month.map(|uptime| uptime.expected),
                part.per_run.map(|uptime| uptime.expected),
            )
        })
        .collect()
    }

    /// The time for which VMs idle in a pool in a month.
    pub fn idle_time(&self, pool: ResourceId) -> NodeTime {
        let (kept, handed_back) = self.pool_idle(PoolId::Written(pool));
        NodeTime { dbus: Decimal::ZERO, vms: kept.saturating_add(handed_back) }
    }
}

/// The place in a resource's spec that describes one of its computes.
pub(super) fn written_cluster<'a>(resource: &'a Resource, compute: &PricedCompute) -> Option<Cluster<'a>> {
    if resource.kind == Kind::Pipeline {
        return resource.update_cluster();
    }
    let role = match compute.lifetime {
        Lifetime::Standing { .. } => ClusterRole::AllPurpose,
        Lifetime::Run => ClusterRole::Shared(Some(&compute.name)),
        Lifetime::Task => {
            let task = resource.tasks().find(|task: &Task| task.key().unwrap_or(&resource.key) == compute.name)?;
            ClusterRole::Task(task.nested().unwrap_or(task).key())
        }
    };
    resource.clusters().into_iter().find(|cluster| cluster.role == role)
}

impl BilledCluster<'_> {
    /// The time of its driver or its workers: in a run, else in a month, else in a busy hour.
    pub fn time(&self, role: NodeRole) -> NodeTime {
        self.time_in(self.per_run.or(self.per_month).unwrap_or(Uptime::busy(HOUR)), role)
    }

    /// The time of its driver or its workers in a month, which is none where it has no monthly figure.
    pub fn monthly_time(&self, role: NodeRole) -> NodeTime {
        self.time_in(self.per_month.unwrap_or_default(), role)
    }

    fn time_in(&self, uptime: Uptime, role: NodeRole) -> NodeTime {
        let workers = self.priced.workers;
        let [busy, least] = if role == NodeRole::Driver { [Decimal::ONE; 2] } else { [workers.expected, workers.low] };
        let dbus = busy.saturating_mul(uptime.busy).saturating_add(least.saturating_mul(uptime.idle));
        NodeTime { dbus, vms: dbus.saturating_add(least.saturating_mul(uptime.starting)) }
    }

    /// The price of a node of this type in this cluster. `None` unless the type has a price of its own in the region:
    /// one that is borrowed from another region or type is no sign that the node can be had.
    pub fn node_price(&self, node_type: &str, settings: &Settings) -> Option<NodePrice> {
        let (market, notes) = (&self.priced.market, &mut Notes::default());
        let rate = settings.catalogue.dbu_rate(node_type).filter(|quote| quote.stand_in.is_none())?.value;
        settings.catalogue.on_demand(market, node_type).filter(|quote| quote.stand_in.is_none())?;
        let multiplier = PricedCluster::multiplier(self.sku, self.priced.photon, market, settings).ok()?;
        let dbu = dbu_price(self.sku, market, settings, notes).ok()?;
        let vm = Vm::new(node_type, Availability::OnDemand, market, settings, notes).ok()?;
        let dbus = rate.saturating_mul(multiplier).saturating_mul(dbu.dollars);
        Some(NodePrice { dbus, vm: vm.dollars(Case::Expected) })
    }
}

impl NodeTime {
    /// A figure for ranking node types: a lower one means a lower bill for this time.
    pub fn at(self, price: NodePrice) -> Decimal {
        self.dbus.saturating_mul(price.dbus).saturating_add(self.vms.saturating_mul(price.vm))
    }
}
