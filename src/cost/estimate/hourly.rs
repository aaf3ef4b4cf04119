//! What an hour of one cluster costs.

use std::ops::Deref;

use crate::analysis::Analysis;
use crate::cost::model::CostModel;
use crate::cost::money::Cost;
use crate::model::{Cluster, ClusterRole};

pub struct HourlyPrice {
    /// The cost of an hour in which it is busy.
    pub cost: Cost,
    pub is_complete: bool,
    /// "2-8 × i3.xlarge, Photon".
    pub machines: String,
}

impl<A: Deref<Target = Analysis> + Sync> CostModel<A> {
    /// What an hour of a cluster costs. `None` if it has no price, or if nothing runs on it.
    pub fn hourly_price(&self, cluster: &Cluster) -> Option<HourlyPrice> {
        let (id, scenario) = (cluster.owner.id, self.scenario(cluster.owner.id));
        let computes = match cluster.role {
            ClusterRole::AllPurpose => vec![scenario.shared(id).compute.clone()],
            _ => scenario.computes(&scenario.usage(id).plan),
        };
        computes.iter().find_map(|compute| {
            let priced = compute.cluster.as_ref().filter(|priced| priced.config.spec.span() == cluster.spec.span())?;
            Some(HourlyPrice {
                cost: compute.rates.as_ref()?.per_hour(),
                is_complete: compute.notes.unpriced.is_empty(),
                machines: priced.describe(),
            })
        })
    }
}
