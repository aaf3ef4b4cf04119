//! The clusters that a policy permits, as far as their price goes.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::model::{ClusterType, Inventory, Kind, Node, Resource, ResourceId};
use crate::policy::definition::Policy;
use crate::policy::definition::counts::Counts;
use crate::policy::definition::path::{DRIVER, DRIVER_POOL, IDLE, POOL, WORKER};
use crate::policy::definition::rule::{Constraint, Rule};
use crate::policy::definition::size::Sizes;
use crate::policy::definition::value::{Verdict, test};
use crate::pricing::{Cloud, NodeType};
use crate::text::distinct;

/// The attributes that an hour's price depends on, beside those of a cloud.
const PRICED: &[&str] = &[
    "cluster_type",
    "num_workers",
    "autoscale.min_workers",
    "autoscale.max_workers",
    "dbus_per_hour",
    "runtime_engine",
    WORKER,
    DRIVER,
    POOL,
    DRIVER_POOL,
];

/// The clusters that a policy allows on one cloud.
pub struct AllowedClusters {
    pub types: Vec<ClusterType>,
    pub lineups: Vec<Lineup>,
    /// Ways to buy the VMs of a cluster that has no pool.
    pub purchases: Vec<Purchase>,
    /// Whether some of the machines come from the price catalogue, because the policy does not list them.
    pub draws_on_catalogue: bool,
    workers: Counts,
    dbus: (Option<Decimal>, Option<Decimal>),
}

/// Any of these workers with any of these drivers.
pub struct Lineup {
    pub workers: Vec<Machine>,
    /// The possible drivers. `None` if the driver always has the workers' type.
    pub drivers: Option<Vec<Machine>>,
}

/// A node type that a cluster may use, on its own or from a pool.
#[derive(Debug, Clone, PartialEq)]
pub struct Machine {
    pub node_type: String,
    /// The value that names its pool, and that pool.
    pub pool: Option<(Node, ResourceId)>,
    /// Whether the policy names it, so that no maximum cost can be given without its price.
    pub is_named: bool,
}

/// What a cluster writes under its cloud's attributes. `None` is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Purchase {
    pub availability: Option<&'static str>,
    pub first_on_demand: Option<i64>,
}

impl Machine {
    pub fn has_gpus(&self) -> bool {
        NodeType::find(&self.node_type).and_then(|listed| listed.gpus) > Some(Decimal::ZERO)
    }
}

impl AllowedClusters {
    /// The most workers beside a driver, at these DBUs an hour each. The cap is tested at each of `multipliers`.
    pub fn most_workers(&self, driver: Decimal, worker: Decimal, multipliers: [Decimal; 2]) -> Option<i64> {
        let (least, most) = (multipliers[0].min(multipliers[1]), multipliers[0].max(multipliers[1]));
        let dbus = |workers: i64, by: Decimal| worker.checked_mul(workers.into())?.checked_add(driver)?.checked_mul(by);
        let Some(cap) = self.dbus.1 else { return self.workers.most() };
        let room = cap.checked_div(most)?.checked_sub(driver)?.checked_div(worker).and_then(|room| room.to_i64());
        // Division rounds, so the count above is tried too, by the sum that a check would do.
        let from = room.map_or(i64::MAX, |room| room.saturating_add(1));
        let counts = std::iter::successors(self.workers.most_to(from), |count| self.workers.most_to(count - 1));
        let fitting = counts.take(3).find(|count| dbus(*count, most).is_some_and(|dbus| dbus <= cap));
        fitting.filter(|count| self.dbus.0.is_none_or(|floor| dbus(*count, least) >= Some(floor)))
    }
}

impl Policy {
    /// The clouds of the node types that it names, or else of its attributes.
    pub fn clouds(&self, inventory: &Inventory) -> Vec<Cloud> {
        let named = |path| self.rule(path).into_iter().flat_map(Rule::values);
        let by_name =
            [WORKER, DRIVER].into_iter().flat_map(named).filter_map(|name| Cloud::of_node_type(name.as_str()?));
        let by_pool = named(POOL).filter_map(|id| Cloud::of_spec(&self.pool(inventory, id)?.spec));
        let is_matched = |cloud: &Cloud| {
            let pattern = self.rule(WORKER).filter(|rule| matches!(rule.constraint, Constraint::Regex(..)));
            pattern.is_some_and(|rule| {
                !self.allows_any_name(WORKER) && NodeType::all(*cloud).any(|own| passes(rule, own.name))
            })
        };
        let by_machine = distinct(by_name.chain(by_pool).chain(Cloud::ALL.into_iter().filter(is_matched)));
        if by_machine.is_empty() {
            distinct(self.rules.iter().filter_map(|rule| rule.path.cloud()))
        } else {
            by_machine
        }
    }

    /// Whether it names node types for a cluster to fall back on.
    pub fn names_alternates(&self) -> bool {
        let mut rules = self.rules.iter().filter(|rule| rule.path.rest() == "alternate_node_type_ids");
        rules.any(|rule| rule.default.is_some() || rule.names_its_values() && !self.rules_out(rule.path.as_str()))
    }

    /// The clusters allowed by a policy that limits the hourly cost. The error says what cannot be known.
    pub fn allowed_clusters(&self, inventory: &Inventory, cloud: Cloud) -> Result<AllowedClusters, String> {
        let [availability, first] = cloud.purchase_paths();
        if self.unknown_part.is_some() {
            return Err("not all of its rules can be known offline".to_owned());
        }
        let mut priced = PRICED.iter().copied().chain([availability, first]);
        if let Some(path) = priced.find(|path| self.rule(path).is_some_and(|rule| !rule.is_known())) {
            return Err(format!("its rule for {path} is not known offline"));
        }
        if let Some(path) =
            [WORKER, DRIVER].into_iter().find(|path| self.inherits_node_type && self.rule(path).is_none())
        {
            return Err(format!("its family's rule for {path} differs by cloud; `bricklint sync` fetches it"));
        }
        let mut lineups = Vec::new();
        if self.allows_own_machines() {
            let drivers = (!self.forbids(DRIVER)).then(|| self.own_machines(DRIVER, cloud));
            lineups.push(Lineup { workers: self.own_machines(WORKER, cloud), drivers });
        }
        // Pools add nothing where a cluster could as well name their node types itself.
        let pools_add = !self.allows_own_machines() || self.forbids(DRIVER) && !self.rules_out(DRIVER_POOL);
        if pools_add && !self.rules_out(POOL) {
            lineups.extend(self.pooled_lineups(inventory)?);
        }
        let filled_idle = self.rule(IDLE).and_then(Rule::fixed_value).and_then(Node::as_number);
        let is_usable =
            |own: &ClusterType| *own == ClusterType::AllPurpose || filled_idle.is_none_or(|idle| idle.is_zero());
        let mut machines =
            lineups.iter().flat_map(|lineup| lineup.workers.iter().chain(lineup.drivers.iter().flatten()));
        Ok(AllowedClusters {
            types: self.usable_types().filter(is_usable).collect(),
            purchases: self.purchases(cloud, availability, first),
            draws_on_catalogue: machines.any(|machine| !machine.is_named),
            lineups,
            workers: Sizes::of(self).either(),
            dbus: self.dbu_bounds(),
        })
    }

    fn own_machines(&self, path: &str, cloud: Cloud) -> Vec<Machine> {
        let machine = |name: &str, is_named| Machine { node_type: name.to_owned(), pool: None, is_named };
        match self.rule(path) {
            Some(rule) if rule.names_its_values() => (rule.values().iter().filter_map(Node::as_str))
                .filter(|name| !name.is_empty() && Cloud::of_node_type(name).is_none_or(|own| own == cloud))
                .map(|name| machine(name, true))
                .collect(),
            rule => NodeType::all(cloud)
                .filter(|listed| rule.is_none_or(|rule| passes(rule, listed.name)))
                .map(|listed| machine(listed.name, false))
                .collect(),
        }
    }

    fn pooled_lineups(&self, inventory: &Inventory) -> Result<Vec<Lineup>, String> {
        let workers = self.pooled_machines(inventory, POOL, WORKER)?;
        if !self.rules_out(DRIVER_POOL) {
            return Ok(vec![Lineup { workers, drivers: Some(self.pooled_machines(inventory, DRIVER_POOL, DRIVER)?) }]);
        }
        let workers = workers.into_iter().filter(|machine| self.allows_in_pool(DRIVER, &machine.node_type)).collect();
        Ok(vec![Lineup { workers, drivers: None }])
    }

    fn pooled_machines(&self, inventory: &Inventory, path: &str, type_path: &str) -> Result<Vec<Machine>, String> {
        let rule = self.rule(path).filter(|rule| rule.names_its_values());
        let rule = rule.ok_or_else(|| format!("{path} lists no pools, and a pool decides how its VMs are bought"))?;
        let mut machines = Vec::new();
        for id in rule.values() {
            let missing = || format!("the pool {} is not in the project; `bricklint sync` fetches it", id.quote(path));
            let pool = self.pool(inventory, id).ok_or_else(missing)?;
            let node_type = pool.spec.field(WORKER).str().known();
            let node_type = node_type.ok_or_else(|| format!("the node type of {} is not known", pool.describe()))?;
            if self.allows_in_pool(type_path, node_type) {
                machines.push(Machine {
                    node_type: node_type.into(),
                    pool: Some((id.clone(), pool.id)),
                    is_named: true,
                });
            }
        }
        Ok(machines)
    }

    fn allows_in_pool(&self, path: &str, node_type: &str) -> bool {
        self.rule(path).is_none_or(|rule| rule.is_forbidden() || passes(rule, node_type))
    }

    fn pool<'a>(&self, inventory: &'a Inventory, id: &Node) -> Option<&'a Resource> {
        inventory.referent(self.resource(inventory), Kind::Pool, id)
    }

    /// The ways to buy VMs that may cost the most: each allowed availability with the least and the greatest
    /// `first_on_demand`, and with the least that covers the driver.
    fn purchases(&self, cloud: Cloud, availability: &str, first: &str) -> Vec<Purchase> {
        const MORE_THAN_ANY_CLUSTER: i64 = 1_000_000;
        let names = *cloud.availabilities();
        let may_omit = |path| self.rule(path).is_none_or(|rule| !rule.is_required());
        let written = names.into_iter().filter(|name| self.rule(availability).is_none_or(|rule| passes(rule, name)));
        let counts = Counts::of(self.rule(first));
        let firsts = [counts.least_from(0), counts.least_from(1), counts.most_to(MORE_THAN_ANY_CLUSTER)];
        let firsts =
            distinct(may_omit(first).then_some(None).into_iter().chain(firsts.into_iter().flatten().map(Some)));
        let with_firsts =
            |availability| firsts.iter().map(move |first| Purchase { availability, first_on_demand: *first });
        written.map(Some).chain(may_omit(availability).then_some(None)).flat_map(with_firsts).collect()
    }
}

fn passes(rule: &Rule, value: &str) -> bool {
    test(rule, &Node::new(value, rule.span)) == Verdict::Pass
}
