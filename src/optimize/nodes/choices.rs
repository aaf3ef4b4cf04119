//! The node types that would cost a cluster or a pool less, cheapest first.
//!
//! They are ranked with every VM on demand, since a spot price holds for a day. Many clusters ask the same question, so
//! each list of types is worked out once.

use std::sync::{Arc, Mutex, PoisonError};

use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::fitness::{Capacity, Requirements, has_large_disks, lacks_premium_storage, may_change_architecture};
use crate::cost::{BilledCluster, NodePrice, NodeTime, Scenario};
use crate::model::{Availability, Field, NodeRole, Resource, ResourceId};
use crate::optimize::step::{Assumes, Lever, Step};
use crate::pricing::{Architecture, Market, NodeType, Sku};

/// The settings that list other types for Databricks to fall back on. Those must match the first type, so it is not
/// changed.
const FALLBACK_TYPES: [&str; 2] = ["worker_node_type_flexibility", "driver_node_type_flexibility"];

/// The search for cheaper node types, which remembers the offers for each question.
#[derive(Default)]
pub struct NodeSearch(Mutex<FxHashMap<Question, Arc<Offers>>>);

/// All that decides which types are offered for the driver or the workers of a cluster, and at which prices.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    role: NodeRole,
    requirements: Requirements,
    price: (Market, Sku, bool),
    policies: Vec<ResourceId>,
}

struct Offers {
    own: Offer,
    /// The allowed types whose DBUs or VM cost less than today's, and the types in `cheapest`. The cheapest comes
    /// first.
    others: Vec<Offer>,
    /// For each architecture, the cheapest type that the policies allow and the cheapest that they refuse.
    cheapest: Vec<Offer>,
}

#[derive(Clone, Copy)]
struct Offer {
    node_type: NodeType,
    price: NodePrice,
    is_allowed: bool,
}

/// The node types of a whole cluster.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    pub worker: NodeType,
    pub driver: NodeType,
    /// Whether the policies' rules for node types allow it. Another rule may still refuse it.
    pub is_allowed: bool,
    /// Whether it has fewer cores or less memory than the types in use.
    pub is_smaller: bool,
    /// The saving at on-demand prices, which is used only to put choices in order.
    pub gain: Decimal,
}

impl NodeSearch {
    /// The cheaper choices of node types for a cluster, the best first. `None` if its nodes come from a pool, or if a
    /// type in use has no price of its own.
    ///
    /// `needs` has what a worker and the driver were measured to need, if a smaller type will do.
    pub fn choices(
        &self,
        scenario: &Scenario,
        cluster: &BilledCluster,
        needs: [Option<Capacity>; 2],
    ) -> Option<Vec<Choice>> {
        let config = &cluster.priced.config;
        let is_pooled = NodeRole::ALL.iter().any(|role| !config.pool(*role).is_absent());
        if is_pooled || FALLBACK_TYPES.iter().any(|key| config.spec.has(key)) {
            return None;
        }
        let (is_free, is_alone) = (may_change_architecture(scenario, cluster), cluster.priced.workers.high.is_zero());
        let drivers = self.offers(scenario, cluster, NodeRole::Driver, needs[1], is_free)?;
        let workers = self.offers(scenario, cluster, NodeRole::Worker, needs[usize::from(is_alone)], is_free)?;
        let times = NodeRole::ALL.map(|role| cluster.time(role));
        let cost = |worker: &Offer, driver: &Offer| times[0].at(worker.price).saturating_add(times[1].at(driver.price));
        let today = cost(&workers.own, &drivers.own);

        let mut choices = Vec::new();
        let mut consider = |worker: &Offer, driver: &Offer| {
            let gain = today.saturating_sub(cost(worker, driver));
            if gain > Decimal::ZERO && worker.node_type.architecture == driver.node_type.architecture {
                choices.push(Choice {
                    worker: worker.node_type,
                    driver: driver.node_type,
                    is_allowed: worker.is_allowed && driver.is_allowed,
                    is_smaller: worker.is_smaller_than(&workers.own) || driver.is_smaller_than(&drivers.own),
                    gain,
                });
            }
        };
        let same_type = |offers: &Offers, other: &Offer| {
            offers.others.iter().find(|offer| offer.node_type.name == other.node_type.name).copied()
        };
        // Among choices that cost the same, the first is kept, so one type for all comes first.
        if is_alone {
            // A single node has no workers, but its `node_type_id` must still suit the policy and the architecture.
            for driver in &drivers.others {
                consider(&same_type(&workers, driver).unwrap_or(workers.own), driver);
            }
        } else {
            for worker in &workers.others {
                let alike = same_type(&drivers, worker);
                for driver in alike.iter().chain([&drivers.own]).chain(&drivers.cheapest) {
                    consider(worker, driver);
                }
            }
            for driver in &drivers.others {
                consider(&workers.own, driver);
            }
        }
        choices.sort_by_key(|choice| -choice.gain);
        choices.dedup_by_key(|choice| (choice.worker.name, choice.driver.name));
        Some(choices)
    }

    /// The types that suit every cluster which draws on a pool. They keep its architecture, since a cluster may draw on
    /// two pools. `None` if it has no user, or one that has no price.
    pub fn choices_for_pool(&self, scenario: &Scenario, pool: &Resource) -> Option<Vec<Choice>> {
        let users = scenario.users_of([pool.id]).into_iter().filter(|id| *id != pool.id);
        let mut uses: Vec<(Arc<Offers>, NodeTime)> = Vec::new();
        for user in users {
            let inputs = scenario.inputs();
            let billed = scenario.billed_clusters(user);
            for written in scenario.resource(user).clusters() {
                let config = inputs.policies.effective(inputs.inventory, &written);
                for role in NodeRole::ALL
                    .into_iter()
                    .filter(|role| config.pool(*role).known().is_some_and(|own| own.id == pool.id))
                {
                    let cluster = billed.iter().find(|own| own.written.role == written.role)?;
                    uses.push((self.offers(scenario, cluster, role, None, false)?, cluster.monthly_time(role)));
                }
            }
        }
        let (first, idle) = (&uses.first()?.0, scenario.idle_time(pool.id));
        let choice = |offer: &Offer| {
            let (mut gain, mut is_allowed) = (idle.at(first.own.price).saturating_sub(idle.at(offer.price)), true);
            for (offers, time) in &uses {
                let same = offers.others.iter().find(|other| other.node_type.name == offer.node_type.name)?;
                gain = gain.saturating_add(time.at(offers.own.price).saturating_sub(time.at(same.price)));
                is_allowed &= same.is_allowed;
            }
            let node_type = offer.node_type;
            (gain > Decimal::ZERO).then_some(Choice {
                worker: node_type,
                driver: node_type,
                is_allowed,
                is_smaller: false,
                gain,
            })
        };
        let mut choices: Vec<Choice> = first.others.iter().filter_map(choice).collect();
        choices.sort_by_key(|choice| -choice.gain);
        Some(choices)
    }

    fn offers(
        &self,
        scenario: &Scenario,
        cluster: &BilledCluster,
        role: NodeRole,
        needs: Option<Capacity>,
        may_change_architecture: bool,
    ) -> Option<Arc<Offers>> {
        let (inputs, priced) = (scenario.inputs(), &cluster.priced);
        let own = NodeType::find(priced.config.node_type(role).value.known()?)?;
        let governance = inputs.policies.governing(inputs.inventory, &cluster.written);
        let question = Question {
            role,
            requirements: Requirements::new(cluster, &own, needs, may_change_architecture)?,
            price: (priced.market.clone(), cluster.sku, priced.photon),
            policies: governance.policies().iter().map(|policy| policy.id).collect(),
        };
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(offers) = known().get(&question) {
            return Some(offers.clone());
        }
        let offer = |node_type: NodeType| {
            let is_allowed =
                !governance.policies().iter().any(|policy| policy.refuses_node_type(attribute(role), node_type.name));
            Some(Offer { node_type, price: cluster.node_price(node_type.name, inputs.settings)?, is_allowed })
        };
        let fitting = NodeType::all(own.cloud)
            .filter(|other| other.name != own.name && question.requirements.are_met_by(&own, other));
        // What the policy says of the type in use is no objection to keeping it.
        let own = Offer { is_allowed: true, ..offer(own)? };
        let offers = Offers::new(own, fitting.filter_map(offer).collect());
        Some(known().entry(question).or_insert(Arc::new(offers)).clone())
    }
}

fn attribute(role: NodeRole) -> &'static str {
    if role == NodeRole::Driver { "driver_node_type_id" } else { "node_type_id" }
}

impl Offers {
    fn new(own: Offer, mut others: Vec<Offer>) -> Self {
        others.sort_by_key(|offer| {
            (offer.price.dbus.saturating_add(offer.price.vm), lacks_premium_storage(&offer.node_type))
        });
        let sorts = [Architecture::X86, Architecture::Arm].into_iter().flat_map(|one| [(one, true), (one, false)]);
        let first = |sort| others.iter().find(|offer| (offer.node_type.architecture, offer.is_allowed) == sort);
        let cheapest: Vec<Offer> = sorts.filter_map(first).copied().collect();
        others.retain(|offer| {
            let may_save = offer.price.dbus < own.price.dbus || offer.price.vm < own.price.vm;
            (offer.is_allowed && may_save) || cheapest.iter().any(|one| one.node_type.name == offer.node_type.name)
        });
        Self { own, others, cheapest }
    }
}

impl Offer {
    fn is_smaller_than(&self, other: &Self) -> bool {
        self.node_type.cores < other.node_type.cores || self.node_type.memory_gb < other.node_type.memory_gb
    }
}

impl Choice {
    /// The choices that the policies' rules for node types allow. The best choice of all is kept too, to show what
    /// those rules cost.
    pub fn worth_trying(choices: Vec<Self>) -> impl Iterator<Item = Self> {
        choices
            .into_iter()
            .enumerate()
            .filter(|(place, choice)| choice.is_allowed || *place == 0)
            .map(|(_, choice)| choice)
    }

    /// The attributes to set. A driver that has no type of its own follows the workers.
    pub fn values(&self, cluster: &BilledCluster) -> Vec<(&'static str, &'static str)> {
        let [worker, driver] = NodeRole::ALL.map(|role| cluster.priced.config.node_type(role));
        let is =
            |now: Field<&str>, wanted: &NodeType| now.known().is_some_and(|now| now.eq_ignore_ascii_case(wanted.name));
        let driver_then = if driver.path == worker.path { Field::Known(self.worker.name) } else { driver.value };
        let changes = [(NodeRole::Worker, worker.value, self.worker), (NodeRole::Driver, driver_then, self.driver)];
        changes
            .into_iter()
            .filter(|(_, now, wanted)| !is(*now, wanted))
            .map(|(role, _, wanted)| (attribute(role), wanted.name))
            .collect()
    }

    pub fn step(&self, lever: Lever, cluster: &BilledCluster) -> Option<Step> {
        let (config, cloud) = (&cluster.priced.config, cluster.priced.market.cloud);
        let values = Vec::from_iter(self.values(cluster).into_iter().map(|(attribute, name)| (attribute, name.into())));
        let moves_to_arm = self.driver.architecture == Architecture::Arm
            && Architecture::of(&cluster.priced.driver.node_type) != Some(Architecture::Arm);
        let is_spot =
            config.availability(cloud).or(cloud.usual_availability()).value != Field::Known(Availability::OnDemand);
        let had_large_disks = NodeType::find(&cluster.priced.worker.node_type).is_some_and(|old| has_large_disks(&old));
        let assumes = [
            moves_to_arm.then_some(Assumes::LibrariesRunOnArm),
            (had_large_disks && !has_large_disks(&self.worker)).then_some(Assumes::FitsOnSmallerDisks),
            is_spot.then_some(Assumes::SpotPricesLast),
        ];
        Some(Step::in_cluster(lever, &cluster.written, &config.spec, &values)?.assuming(assumes.into_iter().flatten()))
    }
}
