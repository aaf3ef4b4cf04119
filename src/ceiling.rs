//! The most that one cluster under a policy can cost in an hour, and the cluster that does.

use rust_decimal::Decimal;

use crate::analysis::Analysis;
use crate::cost::{
    Assumed, Assumption, Case, Cases, Inputs, Notes, PriceBy, PricedCluster, Reason, Settings, Unpriced, Vm, dbu_price,
    pool_availability, unlisted,
};
use crate::model::{Availability, ClusterType, PoolConfig, ResourceId};
use crate::policy::{AllowedClusters, Design, Example, Hole, Machine, Policy, Purchase};
use crate::pricing::{Architecture, Cloud, Market, Sku};
use crate::text::{distinct, join};
use crate::words;

/// The most DBUs and dollars an hour that a policy allows one cluster.
#[derive(Default)]
pub struct Ceiling {
    pub holes: Vec<Hole>,
    pub dbus: Option<Decimal>,
    pub dollars: Option<Decimal>,
    /// The cluster that reaches `dollars`.
    pub dearest: Option<Peak>,
    /// The cluster that reaches `dbus`, where that is another.
    pub busiest: Option<Peak>,
    /// Why a figure is missing, where no hole is the cause.
    pub unknown: Vec<String>,
    /// Where Databricks leaves Photon's multiplier out of `dbus_per_hour`, and that allows more.
    pub if_photon_is_not_counted: Option<Peak>,
    /// The policy does not list its node types, so the figures cover those that the catalogue prices.
    pub draws_on_catalogue: bool,
}

/// A cluster at its largest, with spot VMs that may fall back at whichever price is higher.
pub struct Peak {
    pub design: Design,
    pub example: Example,
    pub dbus: Decimal,
    /// `None` where its VMs have no price.
    pub dollars: Option<Decimal>,
    pub assumptions: Vec<Assumption>,
}

/// A machine's rates for an hour.
#[derive(Clone, Copy)]
struct Offer<'a> {
    machine: &'a Machine,
    dbus: Decimal,
    on_demand: Decimal,
    spot: Decimal,
    has_gpus: bool,
    architecture: Option<Architecture>,
}

/// The highest figure found so far, and the cluster that reaches it.
#[derive(Default)]
struct Record(Option<(Decimal, Design)>);

#[derive(Default)]
struct Records {
    dollars: Record,
    dbus: Record,
    photon_not_counted: Record,
    lacks_a_vm_price: Vec<String>,
    draws_on_catalogue: bool,
}

struct Search<'a> {
    inputs: Inputs<'a>,
    policy: &'a Policy,
    market: Market,
    allowed: AllowedClusters,
}

pub fn ceiling(analysis: &Analysis, settings: &Settings, policy: &Policy) -> Ceiling {
    let mut ceiling = Ceiling { holes: policy.holes(), ..Ceiling::default() };
    if policy.usable_types().next().is_none() {
        return Ceiling { unknown: vec!["no cluster can satisfy it".to_owned()], ..Ceiling::default() };
    } else if ceiling.holes.iter().any(|hole| hole.hourly) {
        return ceiling;
    }
    let inputs = Inputs::new(analysis, settings);
    let mut records = Records::default();
    let markets = markets(inputs, policy);
    for (market, _) in markets.iter().cloned() {
        let search = policy.allowed_clusters(inputs.inventory, market.cloud).map(|allowed| Search {
            inputs,
            policy,
            market,
            allowed,
        });
        if let Err(reason) = search.and_then(|search| search.run(&mut records).map_err(explain)) {
            return Ceiling { unknown: vec![reason], dbus: policy.dbu_cap(), ..ceiling };
        }
    }
    let mut peak = |record: Record| {
        let design = record.0?.1;
        let (_, assumed) = markets.iter().find(|(market, _)| market.cloud == design.cloud)?;
        let peak = Peak::of(inputs, policy, design, assumed);
        peak.map_err(|unpriced| ceiling.unknown.push(explain(unpriced))).ok()
    };
    let found_none = records.dbus.0.is_none();
    let [dearest, busiest, uncounted] = [records.dollars, records.dbus, records.photon_not_counted].map(&mut peak);
    let dearest = dearest.filter(|_| records.lacks_a_vm_price.is_empty());
    let (dollars, dbus) = (dearest.as_ref().and_then(|peak| peak.dollars), busiest.as_ref().map(|peak| peak.dbus));
    ceiling.unknown.extend(records.lacks_a_vm_price);
    let searched: Vec<&str> = markets.iter().map(|(market, _)| market.cloud.name()).collect();
    let none_satisfies_it = || format!("no cluster of priced node types satisfies it on {}", join(&searched, "or"));
    ceiling.unknown.extend(found_none.then(none_satisfies_it));
    Ceiling {
        unknown: distinct(ceiling.unknown),
        busiest: busiest.filter(|_| dearest.as_ref().is_none_or(|dearest| Some(dearest.dbus) < dbus)),
        if_photon_is_not_counted: uncounted.filter(|peak| dollars.is_some() && peak.dollars > dollars),
        draws_on_catalogue: records.draws_on_catalogue,
        dbus,
        dollars,
        dearest,
        ..ceiling
    }
}

/// The markets to search. There is one, unless the policy names node types of several clouds. Each comes with what
/// it assumes.
fn markets(inputs: Inputs, policy: &Policy) -> Vec<(Market, Vec<Assumption>)> {
    let resource = policy.resource(inputs.inventory);
    let mut clouds: Vec<Option<Cloud>> = policy.clouds(inputs.inventory).into_iter().map(Some).collect();
    if clouds.is_empty() {
        clouds.push(inputs.cloud(resource));
    }
    distinct(clouds.into_iter().map(|cloud| {
        let mut notes = Notes::default();
        (inputs.settings.scope(resource).market(cloud, &mut notes), notes.assumptions)
    }))
}

fn explain(unpriced: Unpriced) -> String {
    words::advice(&unpriced)
        .map_or_else(|| unpriced.reason.to_string(), |advice| format!("{}; {advice}", unpriced.reason))
}

impl Search<'_> {
    fn run(&self, records: &mut Records) -> Result<(), Unpriced> {
        records.draws_on_catalogue |= self.allowed.draws_on_catalogue;
        for lineup in &self.allowed.lineups {
            let workers = self.offers(&lineup.workers, records)?;
            let drivers = lineup.drivers.as_ref().map(|drivers| self.offers(drivers, records)).transpose()?;
            let pairs: Vec<[Offer; 2]> = match drivers {
                Some(drivers) => {
                    workers.iter().flat_map(|worker| drivers.iter().map(|driver| [*driver, *worker])).collect()
                }
                None => workers.iter().map(|worker| [*worker; 2]).collect(),
            };
            for (cluster_type, photon) in self.allowed.types.iter().flat_map(|own| [(*own, false), (*own, true)]) {
                if self.inputs.policies.allows_engine(self.inputs.inventory, self.policy, cluster_type, photon) {
                    self.try_pairs(&pairs, cluster_type, photon, records)?;
                }
            }
        }
        Ok(())
    }

    fn try_pairs(
        &self,
        pairs: &[[Offer; 2]],
        cluster_type: ClusterType,
        photon: bool,
        records: &mut Records,
    ) -> Result<(), Unpriced> {
        let (settings, sku) = (self.inputs.settings, dearest_sku(cluster_type));
        let price = dbu_price(sku, &self.market, settings, &mut Notes::default())?.dollars;
        let multiplier = PricedCluster::multiplier(sku, photon, &self.market, settings)?;
        let purchases: Vec<_> =
            self.allowed.purchases.iter().map(|purchase| (*purchase, self.terms(*purchase))).collect();
        let may_go_uncounted = photon && self.policy.dbu_cap().is_some();
        for [driver, worker] in pairs {
            let weigh = |counted: Decimal| {
                let workers = self.allowed.most_workers(driver.dbus, worker.dbus, [Decimal::ONE, counted])?;
                // Databricks refuses a cluster that mixes Arm and x86 nodes.
                if workers > 0 && driver.architecture.zip(worker.architecture).is_some_and(|(one, other)| one != other)
                {
                    return None;
                }
                let dbus =
                    worker.dbus.saturating_mul(workers.into()).saturating_add(driver.dbus).saturating_mul(multiplier);
                let (vms, purchase) = dearest_purchase(driver, worker, workers, &purchases)?;
                let design = move || {
                    let (cloud, driver, worker) = (self.market.cloud, driver.machine.clone(), worker.machine.clone());
                    Design { cluster_type, cloud, driver, worker, workers, photon, purchase }
                };
                Some((dbus, dbus.saturating_mul(price).saturating_add(vms), design))
            };
            if let Some((dbus, dollars, design)) = weigh(multiplier) {
                records.dollars.beat(dollars, design);
                records.dbus.beat(dbus, design);
            }
            // Photon does not run on GPUs, and this figure is no bound, so it need not allow for that.
            if may_go_uncounted
                && !driver.has_gpus
                && !worker.has_gpus
                && let Some((_, dollars, design)) = weigh(Decimal::ONE)
            {
                records.photon_not_counted.beat(dollars, design);
            }
        }
        Ok(())
    }

    /// The rates of the machines that could be in the most expensive cluster. Of two that differ only in price, the
    /// cheaper one is left out.
    fn offers<'a>(&self, machines: &'a [Machine], records: &mut Records) -> Result<Vec<Offer<'a>>, Unpriced> {
        let mut offers = Vec::<Offer>::new();
        for machine in machines {
            let rate = self.inputs.settings.catalogue.dbu_rate(&machine.node_type);
            // The cap cannot be tested at a borrowed rate, so such a cluster is not known to pass.
            let rate =
                rate.filter(|rate| machine.is_named || rate.stand_in.is_none() || self.policy.dbu_cap().is_none());
            let prices = [Availability::OnDemand, Availability::Spot].map(|terms| self.vm_price(machine, terms));
            let (has_gpus, architecture) = (machine.has_gpus(), Architecture::of(&machine.node_type));
            let offer = match (rate.map(|rate| rate.value), prices) {
                (Some(dbus), [Ok(on_demand), Ok(spot)]) => {
                    Offer { machine, dbus, on_demand, spot, has_gpus, architecture }
                }
                _ if !machine.is_named => continue,
                (None, _) => return Err(unlisted(&machine.node_type)),
                (Some(dbus), [Err(unpriced), _] | [_, Err(unpriced)]) => {
                    records.lacks_a_vm_price.push(explain(unpriced));
                    Offer { machine, dbus, on_demand: Decimal::ZERO, spot: Decimal::ZERO, has_gpus, architecture }
                }
            };
            if !offers.iter().any(|other| other.covers(&offer)) {
                offers.retain(|other| !offer.covers(other));
                offers.push(offer);
            }
        }
        Ok(offers)
    }

    fn vm_price(&self, machine: &Machine, terms: Availability) -> Result<Decimal, Unpriced> {
        let notes = &mut Notes::default();
        let of_pool = |(_, pool): &(_, ResourceId)| {
            pool_availability(&PoolConfig::of(&self.inputs.inventory[*pool]), self.market.cloud, notes)
        };
        let terms = machine.pool.as_ref().map_or(Ok(terms), of_pool)?;
        let vm = Vm::new(&machine.node_type, terms, &self.market, self.inputs.settings, notes)?;
        Ok(vm.dollars(Case::Expected).max(vm.dollars(Case::High)))
    }

    fn terms(&self, purchase: Purchase) -> (Availability, i64) {
        let cloud = self.market.cloud;
        let availability = purchase.availability.and_then(Availability::parse).unwrap_or(cloud.usual_availability());
        (availability, purchase.first_on_demand.unwrap_or(cloud.usual_first_on_demand()))
    }
}

/// What the VMs cost in an hour, bought in the most expensive way.
fn dearest_purchase(
    driver: &Offer,
    worker: &Offer,
    workers: i64,
    purchases: &[(Purchase, (Availability, i64))],
) -> Option<(Decimal, Purchase)> {
    let with_first_on_demand = |first: i64| {
        let on_demand = (first - 1).clamp(0, workers);
        let parts = [
            worker.on_demand.saturating_mul(on_demand.into()),
            worker.spot.saturating_mul((workers - on_demand).into()),
        ];
        parts.into_iter().fold(if first > 0 { driver.on_demand } else { driver.spot }, Decimal::saturating_add)
    };
    let all_on_demand = with_first_on_demand(i64::MAX);
    if worker.machine.pool.is_some() {
        return Some((all_on_demand, Purchase::default()));
    }
    let spot_may_be_dearer = driver.spot > driver.on_demand || worker.spot > worker.on_demand;
    let mut dearest = None;
    for &(purchase, (availability, first)) in purchases {
        let cost = match availability {
            Availability::Spot => with_first_on_demand(first),
            _ if !spot_may_be_dearer => return Some((all_on_demand, purchase)),
            Availability::OnDemand => all_on_demand,
            Availability::SpotWithFallback => all_on_demand.max(with_first_on_demand(first)),
        };
        if dearest.is_none_or(|(most, _)| cost > most) {
            dearest = Some((cost, purchase));
        }
    }
    dearest
}

/// The most expensive SKU that such a cluster can be sold as. A policy cannot limit a pipeline's edition.
fn dearest_sku(cluster_type: ClusterType) -> Sku {
    match cluster_type {
        ClusterType::AllPurpose => Sku::AllPurpose,
        ClusterType::Job => Sku::Jobs,
        ClusterType::Pipeline => Sku::PipelinesAdvanced,
    }
}

impl Offer<'_> {
    fn covers(&self, other: &Self) -> bool {
        (self.dbus, self.has_gpus, self.architecture) == (other.dbus, other.has_gpus, other.architecture)
            && self.on_demand >= other.on_demand
            && self.spot >= other.spot
    }
}

impl Record {
    fn beat(&mut self, figure: Decimal, design: impl FnOnce() -> Design) {
        if self.0.as_ref().is_none_or(|(highest, _)| figure > *highest) {
            self.0 = Some((figure, design()));
        }
    }
}

impl Peak {
    /// Prices the cluster that the search found, as any other cluster is priced. The search itself only ranks them.
    fn of(inputs: Inputs, policy: &Policy, design: Design, market: &[Assumption]) -> Result<Self, Unpriced> {
        let example = inputs.policies.example(inputs.inventory, policy, &design);
        let scope = inputs.settings.scope(policy.resource(inputs.inventory));
        let priced = PricedCluster::of(example.effective.clone(), &scope, Some(design.cloud), Notes::default());
        let mut priced = priced.map_err(|unpriced| match &unpriced.remedy {
            Some(PriceBy::Attribute(path)) if path.ends_with("_workers") => {
                Unpriced::because(Reason::TooManyWorkers(design.workers))
            }
            _ => unpriced,
        })?;
        priced.workers = Cases::same(priced.workers.high);
        let mut notes = priced.notes.clone();
        let rates = priced.rates(dearest_sku(design.cluster_type), priced.photon, inputs.settings, &mut notes)?;
        let hour = rates.per_hour().ordered();
        // The example is made for its market, so it is no evidence of one.
        let is_said = |name| market.iter().any(|said| said.name == name);
        notes.assumptions.retain(|own| {
            !is_said(own.name) && ![Assumed::Utilization, Assumed::Availability, Assumed::Photon].contains(&own.name)
        });
        notes.assumptions.splice(0..0, market.iter().cloned());
        let (dollars, assumptions) = (priced.vms.is_some().then_some(hour.high), distinct(notes.assumptions));
        Ok(Self { design, example, dbus: hour.dbus, dollars, assumptions })
    }
}
