//! Resources whose bills bear on each other, priced as they are written.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::shared_bill::SharedBill;
use crate::cost::compute::{Pool, PoolId, PricedService, SharedCompute};
use crate::cost::inputs::EditedResources;
use crate::cost::money::{CASES, Cases};
use crate::cost::plan::PlanId;
use crate::cost::simulate::{Load, LoadTree, Overlap, Runs, SharedComputeUse, YearlyUsage, load};
use crate::graph::Link;
use crate::model::ResourceId;

/// What has been worked out for some resources.
#[derive(Clone, Default)]
pub struct Results {
    pub usages: BTreeMap<PlanId, Arc<YearlyUsage>>,
    pub shared: BTreeMap<ResourceId, Arc<SharedCompute>>,
    /// The bill of each of `shared`, worked out on first use. Scenarios have one cell in common until a change to the
    /// compute or to its users gives one of them a new cell.
    pub bills: BTreeMap<ResourceId, Arc<OnceLock<Arc<SharedBill>>>>,
    pub pools: BTreeMap<PoolId, Arc<Pool>>,
    pub services: BTreeMap<ResourceId, Arc<PricedService>>,
    pub edited: EditedResources,
    /// The links that those edits made, which the project's graph lacks.
    pub new_links: Vec<Link>,
}

/// The results of a group, with the sums from which a scenario takes a few jobs out and puts them back changed.
#[derive(Default)]
pub struct Group {
    pub results: Results,
    pub users: FxHashMap<ResourceId, Users>,
    pub drawn: FxHashMap<PoolId, Drawn>,
    /// For each resource, the plans with an unknown number of runs that use it.
    pub uncounted_users: FxHashMap<ResourceId, Vec<PlanId>>,
}

/// The plans with a known number of runs that use one all-purpose cluster or warehouse.
pub struct Users {
    /// In order, as their loads are in [`Group::load_trees`].
    pub ids: Vec<PlanId>,
    trees: OnceLock<Cases<Arc<LoadTree>>>,
    pub weights: Cases<Decimal>,
    pub continuous: Vec<PlanId>,
}

/// The VMs that job clusters take from one pool, and how long they idle there afterwards.
pub struct Drawn {
    pub load: Load,
    pub idle: i64,
}

impl Group {
    pub fn new(results: Results) -> Self {
        let mut uses = FxHashMap::<ResourceId, Vec<(PlanId, &SharedComputeUse)>>::default();
        let mut draws = FxHashMap::<PoolId, Vec<Load>>::default();
        let mut uncounted_users = FxHashMap::<ResourceId, Vec<PlanId>>::default();
        for (id, usage) in &results.usages {
            for used in &usage.shared_uses {
                if let Some(shared) = usage.plan.compute_refs[used.compute_index].shared_id() {
                    uses.entry(shared).or_default().push((*id, used));
                }
            }
            for (pool, load) in &usage.draws {
                draws.entry(*pool).or_default().push(load.clone());
            }
            for used in usage.uncounted_uses(*id) {
                uncounted_users.entry(used).or_default().push(*id);
            }
        }
        let users = |uses: Vec<(PlanId, &SharedComputeUse)>| {
            let ids: Vec<PlanId> = uses.iter().map(|(id, _)| *id).collect();
            Users {
                trees: OnceLock::new(),
                weights: SharedComputeUse::sum_weights(uses.iter().map(|(_, used)| *used)),
                continuous: ids.iter().copied().filter(|id| results.usages[id].runs == Runs::Continuous).collect(),
                ids,
            }
        };
        let drawn = |(pool, loads): (PoolId, Vec<Load>)| {
            let load = load::merge(&loads, Overlap::Adds)?;
            Some((pool, Drawn { idle: load::meter(&load, results.pools[&pool].timeout).idle, load }))
        };
        Self {
            users: uses.into_iter().map(|(shared, uses)| (shared, users(uses))).collect(),
            drawn: draws.into_iter().filter_map(drawn).collect(),
            uncounted_users,
            results,
        }
    }

    /// The loads that its users put on an all-purpose cluster or a warehouse. They are merged on first use.
    pub fn load_trees(&self, shared: ResourceId) -> Option<&Cases<Arc<LoadTree>>> {
        let users = self.users.get(&shared)?;
        let uses = || users.ids.iter().filter_map(|id| self.results.usages[id].use_of(shared));
        let loads = |case| Vec::from_iter(uses().map(|used| used.demands.get(case).load().clone()));
        Some(users.trees.get_or_init(|| CASES.map(loads).map_distinct(|loads| Arc::new(LoadTree::new(loads.clone())))))
    }
}

impl Results {
    /// These results, with `later` ones in their place or beside them.
    pub fn overlaid(mut self, later: Self) -> Self {
        let Self { usages, shared, bills, pools, services, edited, new_links } = later;
        self.services.extend(services);
        self.usages.extend(usages);
        self.shared.extend(shared);
        self.bills.extend(bills);
        self.pools.extend(pools);
        self.edited.extend(edited);
        self.new_links.extend(new_links);
        self
    }

    pub fn holds(&self, id: ResourceId) -> bool {
        self.usages.contains_key(&id.into())
            || self.shared.contains_key(&id)
            || self.services.contains_key(&id)
            || self.pools.contains_key(&PoolId::Written(id))
    }

    pub fn ids(&self) -> impl Iterator<Item = ResourceId> {
        let plans = self.usages.keys().filter_map(|id| id.resource());
        plans
            .chain(self.shared.keys().chain(self.services.keys()).copied())
            .chain(self.pools.keys().filter_map(|id| id.resource()))
    }
}
