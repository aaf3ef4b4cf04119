//! What a cluster's price depends on: its node types, its number of workers, and whether its VMs are spot.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::pool::PoolId;
use super::price::{dbu_price, note_stand_in};
use super::vm::{Vm, availability_or, pool_availability, unlisted};
use crate::config::quantity::{Seconds, Share};
use crate::cost::inputs::{Assumed, Inputs, Notes, Reason, Scope, Settings, Source, Unpriced};
use crate::cost::money::{Case, Cases, Charge, Rates, Unit};
use crate::model::{Availability, Cluster, ClusterConfig, ClusterType, Field, Kind, NodeRole, Setting, Size};
use crate::pricing::{Cloud, Market, Sku};

pub const COLD_START: Seconds = Seconds(300);
pub const WARM_START: Seconds = Seconds(60);
const MOST_NODES: i64 = 100_000;

/// A cluster's nodes and how they are bought, from which its hourly rates follow.
#[derive(Debug, Clone)]
pub struct PricedCluster {
    pub config: ClusterConfig,
    pub market: Market,
    pub photon: bool,
    /// The number of workers while it is busy. While it starts or idles, it has the number of the low case.
    pub workers: Cases<Decimal>,
    pub driver: NodeKind,
    pub worker: NodeKind,
    /// `None` where they cannot be priced.
    pub vms: Option<Vms>,
    pub usual_startup: Seconds,
    /// What was assumed about it, and which parts have no price.
    pub notes: Notes,
}

/// A cluster's driver or its workers: their type, DBU rate and pool.
#[derive(Debug, Clone, PartialEq)]
pub struct NodeKind {
    pub node_type: String,
    dbu_rate: Decimal,
    pub pool: Option<PoolId>,
}

/// The prices of a cluster's VMs.
#[derive(Debug, Clone, PartialEq)]
pub struct Vms {
    pub driver: Vm,
    /// The workers that `first_on_demand` covers, and how many those are at most.
    pub first_workers: Option<(Vm, Decimal)>,
    pub other_workers: Option<Vm>,
}

impl PricedCluster {
    /// Prices a cluster as it will run. `cloud` is the cloud that the rest of its resource suggests.
    pub fn read(inputs: Inputs, scope: &Scope, cluster: &Cluster, cloud: Option<Cloud>) -> Result<Self, Unpriced> {
        let mut notes = Notes::default();
        let config = inputs.effective(cluster, &mut notes);
        for (path, node) in config.filled_in() {
            let value = node.to_text().unwrap_or_else(|| node.quote(path));
            notes.assume(Assumed::Field(path), Source::Policy.gives(value));
        }
        Self::of(config, &scope.cluster(cluster), cloud, notes)
    }

    /// The price of a config, which depends on nothing else but the settings in `scope`.
    pub fn of(config: ClusterConfig, scope: &Scope, cloud: Option<Cloud>, mut notes: Notes) -> Result<Self, Unpriced> {
        let worker = node_kind(&config, NodeRole::Worker, scope, cloud, &mut notes)?;
        let driver = node_kind(&config, NodeRole::Driver, scope, cloud, &mut notes)?;
        let workers = workers(&config, scope, &mut notes)?;
        let market = scope.market(config.cloud.or(cloud), &mut notes);
        let vms = match Vms::of(&config, [&worker, &driver], workers.high, &market, scope.settings, &mut notes) {
            Ok(vms) => Some(vms),
            Err(_) if let Some(home) = Cloud::of_node_type(&worker.node_type).filter(|home| *home != market.cloud) => {
                let reason = Reason::OtherCloud { node_type: worker.node_type, home, cloud: market.cloud };
                return Err(Unpriced::because(reason).set(Assumed::Cloud));
            }
            Err(unpriced) => {
                notes.unpriced.push(unpriced.about("VMs"));
                None
            }
        };
        let photon = photon(&config, &mut notes);
        let mut priced =
            Self { config, market, photon, workers, driver, worker, vms, usual_startup: COLD_START, notes };
        if priced.starts_warm() {
            priced.usual_startup = WARM_START;
        }
        Ok(priced)
    }

    pub fn rates(&self, sku: Sku, photon: bool, settings: &Settings, notes: &mut Notes) -> Result<Rates, Unpriced> {
        let price = dbu_price(sku, &self.market, settings, notes)?;
        let multiplier = Self::multiplier(sku, photon, &self.market, settings)?;
        let item: Arc<str> = if photon { format!("{sku} with Photon").into() } else { sku.name().into() };
        let charges = |workers: Decimal, case: Case| {
            let mut charges = Vec::with_capacity(5);
            for (part, node, count) in [("driver", &self.driver, Decimal::ONE), ("workers", &self.worker, workers)] {
                let (item, rate) = (item.clone(), node.dbu_rate * multiplier);
                charges.push(Charge { part, item, count, rate, unit: Unit::Dbu, price });
            }
            if let Some(vms) = &self.vms {
                vms.add_charges(workers, case, &mut charges);
            }
            charges.retain(|charge| !charge.count.is_zero());
            charges
        };
        Ok(Rates::sized(self.workers, charges))
    }

    /// The factor by which Photon multiplies a node's DBUs. It is 1 without Photon.
    pub fn multiplier(sku: Sku, photon: bool, market: &Market, settings: &Settings) -> Result<Decimal, Unpriced> {
        if !photon {
            return Ok(Decimal::ONE);
        }
        let multiplier = settings.catalogue.photon_multiplier(market, sku);
        multiplier.map(|quote| quote.value).ok_or_else(|| Unpriced::because(Reason::NoPhotonMultiplier(sku)))
    }

    /// The VMs that it takes from each pool while it has the workers of `case`.
    pub fn draws(&self, case: Case) -> Vec<(PoolId, Decimal)> {
        let workers = *self.workers.get(case);
        match (self.driver.pool, self.worker.pool) {
            (Some(pool), Some(same)) if pool == same => vec![(pool, workers + Decimal::ONE)],
            (driver, worker) => {
                let draws = [driver.zip(Some(Decimal::ONE)), worker.zip(Some(workers))];
                draws.into_iter().flatten().filter(|(_, count)| !count.is_zero()).collect()
            }
        }
    }

    /// "3 × i3.xlarge", "2-8 × i3.xlarge, Photon".
    pub fn describe(&self) -> String {
        let (least, most, node_type) = (self.workers.low, self.workers.high, &self.worker.node_type);
        let size = if most.is_zero() {
            format!("single node {}", self.driver.node_type)
        } else if least == most {
            format!("{most} × {node_type}")
        } else {
            format!("{least}-{most} × {node_type}")
        };
        if self.photon { size + ", Photon" } else { size }
    }

    /// Whether it has the same number and types of nodes as another cluster, bought in the same way.
    pub fn has_the_machines_of(&self, other: &Self) -> bool {
        let machines = |one: &'_ Self| (one.workers, one.photon, one.market.clone(), one.vms.clone());
        machines(self) == machines(other) && (&self.driver, &self.worker) == (&other.driver, &other.worker)
    }

    fn starts_warm(&self) -> bool {
        let is_covered = |&(id, count): &(PoolId, Decimal)| {
            let pool = self.config.pools().find(|pool| id == PoolId::Written(pool.id));
            pool.and_then(|pool| pool.min_idle_instances().value.known()).is_some_and(|idle| count <= idle.into())
        };
        self.driver.pool.is_some() && self.worker.pool.is_some() && self.draws(Case::Low).iter().all(is_covered)
    }
}

impl Vms {
    fn of(
        config: &ClusterConfig,
        [worker, driver]: [&NodeKind; 2],
        most_workers: Decimal,
        market: &Market,
        settings: &Settings,
        notes: &mut Notes,
    ) -> Result<Self, Unpriced> {
        let is_pooled = driver.pool.is_some() && worker.pool.is_some();
        let (availability, first_on_demand) =
            if is_pooled { (Availability::OnDemand, 0) } else { purchase(config, market.cloud, notes)? };
        let mut vm = |role, availability| {
            let of_pool = |pool| pool_availability(pool, market.cloud, notes);
            let availability = config.pool(role).known().map_or(Ok(availability), of_pool)?;
            let node = if role == NodeRole::Driver { driver } else { worker };
            Vm::new(&node.node_type, availability, market, settings, notes)
        };
        let first_workers = most_workers.min((first_on_demand - 1).max(0).into());
        Ok(Self {
            driver: vm(NodeRole::Driver, if first_on_demand > 0 { Availability::OnDemand } else { availability })?,
            first_workers: if first_workers.is_zero() {
                None
            } else {
                Some((vm(NodeRole::Worker, Availability::OnDemand)?, first_workers))
            },
            other_workers: (first_workers < most_workers).then(|| vm(NodeRole::Worker, availability)).transpose()?,
        })
    }

    fn add_charges(&self, mut workers: Decimal, case: Case, charges: &mut Vec<Charge>) {
        charges.push(self.driver.charge("driver", Decimal::ONE, case));
        if let Some((vm, most)) = &self.first_workers {
            let first = workers.min(*most);
            charges.push(vm.charge("workers", first, case));
            workers -= first;
        }
        if let Some(vm) = &self.other_workers {
            charges.push(vm.charge("workers", workers, case));
        }
    }
}

fn node_kind(
    config: &ClusterConfig,
    role: NodeRole,
    scope: &Scope,
    cloud: Option<Cloud>,
    notes: &mut Notes,
) -> Result<NodeKind, Unpriced> {
    let (name, pool) = (config.node_type(role), config.pool(role).known());
    let node_type =
        scope.node_type(name, config.cloud.or(cloud)).ok_or_else(|| match (pool, role.pool_id(&config.spec)) {
            (Some(_), _) => Unpriced::because(Reason::InPool(Unpriced::unknown(name.spec, name.path).reason)),
            (None, Some((_, id))) => Unpriced::not_found(Kind::Pool, id),
            (None, None) => missing(config, name),
        })?;
    let rate = scope.settings.catalogue.dbu_rate(node_type).ok_or_else(|| unlisted(node_type))?;
    note_stand_in(&rate, notes);
    Ok(NodeKind { node_type: node_type.into(), dbu_rate: rate.value, pool: pool.map(|pool| PoolId::Written(pool.id)) })
}

fn workers(config: &ClusterConfig, scope: &Scope, notes: &mut Notes) -> Result<Cases<Decimal>, Unpriced> {
    let count = |count: Setting<i64>| {
        let usable = count.value.known().filter(|count| (0..=MOST_NODES).contains(count));
        usable.map(Decimal::from).ok_or_else(|| missing(config, count))
    };
    let (low, high) = match config.size() {
        Size::Fixed(workers) => return count(workers).map(Cases::same),
        Size::Autoscale { min, max } => (count(min)?, count(max)?),
    };
    if low > high {
        return Err(Unpriced::because(Reason::MinAboveMax));
    }
    Ok(autoscaled(low, high, scope, notes))
}

fn missing<T>(config: &ClusterConfig, setting: Setting<T>) -> Unpriced {
    let path = setting.path;
    let unpriced = if setting.value.is_absent() && config.policy_is_unknown {
        Unpriced::because(Reason::LeftToPolicy(path.into()))
    } else if setting.value.is_absent() && config.cluster_type == ClusterType::Pipeline {
        Unpriced::because(Reason::LeftToService(path.into()))
    } else {
        Unpriced::unknown(setting.spec, path)
    };
    unpriced.set_attribute(path)
}

/// A cluster's `availability` and `first_on_demand`, with the cloud's defaults filled in.
fn purchase(config: &ClusterConfig, cloud: Cloud, notes: &mut Notes) -> Result<(Availability, i64), Unpriced> {
    let written = config.availability(cloud);
    let availability = availability_or(written, cloud.usual_availability(), notes);
    let availability = availability.map_err(|unpriced| unpriced.set_attribute(written.path))?;
    if availability == Availability::OnDemand {
        return Ok((availability, 0));
    }
    let first = config.first_on_demand(cloud).or(cloud.usual_first_on_demand());
    Ok((availability, first.value.known().ok_or_else(|| missing(config, first))?.max(0)))
}

fn photon(config: &ClusterConfig, notes: &mut Notes) -> bool {
    let photon = config.photon();
    if photon.value.is_unknown() && config.may_be_photon() {
        notes
            .unpriced
            .push(Unpriced::unknown(photon.spec, photon.path).about("Photon").set_attribute("runtime_engine"));
    } else if photon.value.is_unknown() {
        notes.assume(Assumed::Photon, Source::Default.gives("off where spark_version is unknown"));
    }
    photon.value == Field::Known(true)
}

/// The number of workers or clusters in use, for compute that autoscales from `low` to `high`.
pub fn autoscaled(low: Decimal, high: Decimal, scope: &Scope, notes: &mut Notes) -> Cases<Decimal> {
    let share = if low < high { utilization(low, high, scope, notes) } else { Decimal::ZERO };
    Cases { low, expected: low + share * (high - low), high }
}

/// The average size of what autoscales, as a share of the way from its minimum to its maximum.
pub fn utilization(low: Decimal, high: Decimal, scope: &Scope, notes: &mut Notes) -> Decimal {
    let measured = scope.measured_workers.and_then(|workers| (workers - low).checked_div(high - low));
    let measured = measured.map(|share| Share(share.clamp(Decimal::ZERO, Decimal::ONE).round_dp(6)));
    let half = Source::Default.gives(Share(Decimal::new(5, 1)));
    notes.assume(Assumed::Utilization, scope.get_or_measured(|table| table.utilization, measured).unwrap_or(half)).0
}
