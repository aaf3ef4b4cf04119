//! Node types that are no smaller than a cluster's own, cost less, and break no rule of its policy.

use std::ops::Deref;

use rayon::prelude::*;
use rust_decimal::Decimal;

use super::amount::{Cases, round};
use super::input::Input;
use super::notes::Notes;
use super::rates::Uptime;
use super::set::Set;
use super::settings::Settings;
use super::shape::Shape;
use super::study::{ClusterLever, Study};
use super::{Costing, speed};
use crate::analysis::Analysis;
use crate::model::{ClusterType, Finding};
use crate::pricing::{NodeType, Sku};

const MOST_OFFERED: usize = 6;

#[derive(Debug, Clone)]
pub struct CheaperNode {
    pub node_type: NodeType,
    /// Off the sum of all totals, or off one run where there is no monthly figure.
    pub saving: Decimal,
    pub is_per_month: bool,
}

impl<A: Deref<Target = Analysis> + Sync> Costing<A> {
    /// Largest saving first. `None` where the cluster's own nodes are its pool's, unlisted or unpriced.
    pub fn cheaper_nodes(&self, study: &Study, lever: &ClusterLever, settings: &Settings) -> Option<Vec<CheaperNode>> {
        let (path, name) = lever.working_node()?;
        let own = NodeType::find(name).filter(|_| !lever.running.has("instance_pool_id"))?;
        own.cores.and(own.memory_gb).and(own.gpus)?;
        let own_rate = self.rate_of_work(lever, settings)?;
        let is_no_smaller =
            |other: &NodeType| other.cores >= own.cores && other.memory_gb >= own.memory_gb && other.gpus >= own.gpus;
        // A price borrowed from another region or type is no sign that the node can be had.
        let is_sold_here = |other: &NodeType| {
            settings.catalogue.on_demand(&lever.market, other.name).is_some_and(|quote| quote.stand_in.is_none())
        };
        let with_rate = |other: NodeType| {
            let mut settings = settings.clone();
            settings.sets.push(Set::new(path, other.name).ok()?.within(lever.selector.clone()));
            Some((self.rate_of_work(lever, &settings).filter(|rate| *rate < own_rate)?, other, settings))
        };
        let large_enough: Vec<NodeType> = NodeType::all(own.cloud).filter(is_no_smaller).collect();
        let mut candidates: Vec<_> = large_enough.into_par_iter().filter(is_sold_here).filter_map(with_rate).collect();
        candidates.sort_by_key(|(rate, ..)| *rate);

        let findings = self.ruling(lever, settings).findings;
        // A rule that the cluster breaks whatever its node type does not count against any.
        let is_old = |finding: &Finding| {
            finding.attribute.as_deref().is_none_or(|attribute| attribute != path && attribute != "dbus_per_hour")
                && findings.iter().any(|old| old.message == finding.message)
        };
        let allowed =
            candidates.iter().filter(|(.., settings)| self.ruling(lever, settings).findings.iter().all(is_old));
        let mut cheaper: Vec<CheaperNode> = allowed
            .take(MOST_OFFERED)
            .filter_map(|(_, node_type, changed)| self.saving(study, *node_type, settings, changed))
            .collect();
        cheaper.sort_by_key(|node| -node.saving);
        Some(cheaper)
    }

    /// Dollars for a busy hour, or for a core's if run time follows cores. It orders node types as their bills would.
    fn rate_of_work(&self, lever: &ClusterLever, settings: &Settings) -> Option<Decimal> {
        let (input, scope) = (Input::new(&self.analysis, settings, &self.clouds), settings.scope(lever.owner));
        let shape = Shape::read(input, &scope, &lever.cluster(), Some(lever.market.cloud)).ok();
        let shape = shape.filter(|shape| shape.notes.unpriced.is_empty())?;
        let sku = if lever.cluster().cluster_type() == ClusterType::AllPurpose { Sku::AllPurpose } else { Sku::Jobs };
        let rates = shape.rates(sku, shape.photon, settings, &mut Notes::default()).ok()?;
        let hour = rates.bill(&Cases::same(Uptime::busy(3600))).total;
        if speed::scaling(&scope).is_some() { hour.checked_div(shape.cores()?) } else { Some(hour) }
    }

    fn saving(&self, study: &Study, node_type: NodeType, now: &Settings, changed: &Settings) -> Option<CheaperNode> {
        let (position, figures) = (study.estimate.position, &study.estimate.figures);
        let after = self.changed_world(position, changed);
        let is_per_month = figures.per_month.is_some_and(|cost| !cost.total.is_zero());
        let saving = if is_per_month {
            -self.changed_world(position, now).change_to(&after)
        } else {
            let estimate = after.estimate(position, &self.analysis.inventory.resources()[position])?;
            figures.per_run?.total.saturating_sub(estimate.figures.per_run?.total)
        };
        (round(saving, 2) > Decimal::ZERO).then_some(CheaperNode { node_type, saving, is_per_month })
    }
}
