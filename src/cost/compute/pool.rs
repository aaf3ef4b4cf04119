//! Pools, which bill for idle VMs and no DBUs. VMs in use are on their clusters' bills.

use rust_decimal::Decimal;

use super::priced::{ComputeKind, Lifetime, PricedCompute, seconds};
use super::vm::{Vm, pool_availability};
use crate::config::quantity::Amount;
use crate::cost::inputs::{Inputs, known, known_count};
use crate::cost::money::{Cases, Cost, Uptime};
use crate::model::{PoolConfig, Resource, ResourceId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PoolId {
    Written(ResourceId),
    /// A pool that exists only to show what a job would cost with one.
    Imagined(usize),
}

impl PoolId {
    pub fn resource(self) -> Option<ResourceId> {
        match self {
            Self::Written(id) => Some(id),
            Self::Imagined(_) => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Pool {
    /// Its rates are those of one idle VM.
    pub compute: PricedCompute,
    pub min_idle: Decimal,
    /// How many seconds a VM that is handed back waits to be used again.
    pub timeout: i64,
}

impl Pool {
    /// The cost of VMs that wait in it, for this many seconds in all.
    pub fn idle_cost(&self, seconds: Decimal) -> Option<Cost> {
        Some(self.compute.rates.as_ref()?.bill(&Cases::same(Uptime::idle(seconds))))
    }

    pub fn read(inputs: Inputs, resource: &Resource) -> Self {
        let settings = inputs.settings;
        let (mut min_idle, mut timeout) = (Decimal::ZERO, 0);
        let compute = PricedCompute::new("pool", &resource.key, ComputeKind::Pool, Lifetime::Task).priced(|notes| {
            let config = PoolConfig { id: resource.id, spec: inputs.spec_after_sets(resource, notes).into_owned() };
            let (scope, cloud) = (settings.scope(resource), inputs.cloud(resource));
            let node_type = scope.node_type(config.node_type(), cloud).map_or_else(|| known(config.node_type()), Ok)?;
            min_idle = known_count(config.min_idle_instances(), Amount::LARGEST)?.into();
            timeout = seconds(config.idle_minutes())?;
            let market = scope.market(cloud, notes);
            let vm = Vm::new(node_type, pool_availability(&config, market.cloud, notes)?, &market, settings, notes)?;
            Ok(vm.rates())
        });
        Self { compute, min_idle, timeout }
    }
}
