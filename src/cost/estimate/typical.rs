//! Typical ranges for a resource's unpriced parts, and the cost of its disks. Neither is ever added to a total.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::resource::{Estimate, Pace};
use crate::cost::compute::dbu_price;
use crate::cost::inputs::{Assumed, Notes, Reason, Settings, Source};
use crate::cost::model::{BillPart, Scenario};
use crate::cost::money::{Case, Cases, Charge, Cost, Price, Rates, Uptime};
use crate::graph::Relation;
use crate::model::{NodeQuery, Resource, ResourceId};
use crate::pricing::{Market, PerformanceMode, Sku};
use crate::text::distinct;

/// The typical cost of the parts of a resource that are otherwise unpriced.
#[derive(Debug, Clone, Default)]
pub struct Typical {
    pub per_hour: Option<Cost>,
    pub per_run: Option<Cost>,
    pub per_month: Option<Cost>,
    /// `per_month`, less what is in jobs' typical figures.
    pub in_total: Option<Cost>,
    /// What each minute of a run adds to the month, where serverless work has no duration.
    pub per_minute: Option<Cost>,
    pub sources: Vec<TypicalSource>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypicalSource {
    /// Published measurements, in DBUs for an hour of run time.
    Serverless(PerformanceMode, Cases<Decimal>),
    /// The cheapest and the most expensive node type that a selector is likely to choose.
    NodeSelector([&'static str; 2]),
}

impl Typical {
    fn plus(self, other: Self) -> Self {
        let sum = |a: Option<Cost>, b: Option<Cost>| Cost::sum_if_any(a.into_iter().chain(b));
        Self {
            per_hour: sum(self.per_hour, other.per_hour),
            per_run: sum(self.per_run, other.per_run),
            per_month: sum(self.per_month, other.per_month),
            in_total: sum(self.in_total, other.in_total),
            per_minute: sum(self.per_minute, other.per_minute),
            sources: [self.sources, other.sources].concat(),
        }
    }
}

impl Scenario<'_> {
    pub fn add_typical_and_disks(&self, estimate: &mut Estimate, resource: &Resource, parts: &[BillPart]) {
        let market = || self.inputs().market(resource);
        estimate.disks_per_month = estimate.in_total.filter(|cost| !cost.vm_hours.is_zero()).and_then(|cost| {
            let price = Price::vm(&market().cloud.default_disks()?, "disks", &self.settings, &mut Notes::default());
            Some(cost.vm_hours.saturating_mul(price.dollars))
        });
        if !estimate.is_complete() {
            let market = market();
            let both = [
                self.typical_serverless(estimate, resource, &market),
                self.typical_nodes(estimate, resource, parts, &market),
            ];
            estimate.typical = both.into_iter().flatten().reduce(Typical::plus);
        }
    }

    /// The typical cost of serverless tasks that have no rate. They share compute, so the rate applies to the time in
    /// which any of them is running.
    fn typical_serverless(&self, estimate: &Estimate, resource: &Resource, market: &Market) -> Option<Typical> {
        // Too few continuous workloads were measured to give a range.
        let is_measured = estimate.pace != Pace::Continuous && resource.facts.proxy.is_none();
        let usage = self.find_usage(resource.id.into()).filter(|_| is_measured)?;
        let computes = self.computes(&usage.plan);
        let lacks_rate =
            |index: &usize| computes[*index].notes.unpriced.iter().any(|why| *why.reason == Reason::Serverless);
        let serverless: Vec<usize> =
            (0..computes.len()).filter(|index| usage.run.reaches[*index]).filter(lacks_rate).collect();
        if serverless.is_empty() {
            return None;
        }

        let mode = PerformanceMode::of(resource);
        let [low, expected, high] = mode.typical_dbus()?;
        let dbus = Cases { low, expected, high };
        let sku = Sku::serverless(resource.kind);
        let price = dbu_price(sku, market, &self.settings, &mut Notes::default()).ok()?;
        let rates = Rates::flat(dbus.map(|rate| vec![Charge::dbus(sku.name(), rate, price)]));

        let mut steps =
            usage.plan.steps.iter().filter(|step| step.runs_on.iter().any(|index| serverless.contains(index)));
        let is_timed = steps.all(|step| has_own_duration(estimate, &step.key));
        let per_run = is_timed.then(|| rates.bill(&usage.run.time_on_any(&serverless).map(Uptime::busy)).ordered());
        let runs = estimate.figures.runs_per_month;
        let per_month = per_run.zip(runs).map(|(run, runs)| run.times(runs));
        let a_minute = rates.bill(&Cases::same(Uptime::busy(60)));
        Some(Typical {
            per_hour: Some(rates.per_hour()),
            per_run,
            per_month,
            in_total: per_month,
            per_minute: runs.filter(|runs| !is_timed && !runs.is_zero()).map(|runs| a_minute.times(runs)),
            sources: vec![TypicalSource::Serverless(mode, dbus)],
        })
    }

    /// Prices the resource again at each end of what its selectors may choose. What that adds is the range.
    fn typical_nodes(
        &self,
        estimate: &Estimate,
        resource: &Resource,
        parts: &[BillPart],
        market: &Market,
    ) -> Option<Typical> {
        let mut dirty = self.with_its_compute(resource.id);
        let queries = dirty.iter().flat_map(|id| node_queries(self.inputs().resource(*id)));
        let chosen = queries.filter_map(|query| self.settings.catalogue.likely_node_types(query, market));
        let sources = distinct(chosen.map(TypicalSource::NodeSelector));
        if sources.is_empty() {
            return None;
        }
        dirty.extend(self.analysis.graph.users_of([resource.id]));

        let figures = |estimate: &Estimate, parts: &[BillPart]| {
            let of_parts = parts.iter().filter_map(|part| part.compute.rates.as_ref().map(Rates::per_hour));
            let per_hour = estimate.per_hour.or(Cost::sum_if_any(of_parts));
            [per_hour, estimate.figures.per_run, estimate.figures.per_month, estimate.in_total]
        };
        let at_end = |end| {
            let settings = Arc::new(Settings { selector_end: Some(end), ..Settings::clone(&self.settings) });
            let mut scenario = Self { settings, ..self.clone() };
            scenario.recompute(distinct(dirty.iter().copied()));
            let parts = scenario.parts(resource.id.into());
            Some(figures(&scenario.estimate(resource, &parts)?, &parts))
        };
        let (now, low, high) = (figures(estimate, parts), at_end(Case::Low)?, at_end(Case::High)?);
        let [per_hour, per_run, per_month, in_total] = std::array::from_fn(|figure| {
            let [low, high] = [low[figure]?, high[figure]?].map(|end| end - now[figure].unwrap_or_default());
            Some(Cost { low: low.low, high: high.high, ..(low + high).times(Decimal::new(5, 1)) }.ordered())
        });
        (high != now).then_some(Typical { per_hour, per_run, per_month, in_total, per_minute: None, sources })
    }

    /// A resource, what it runs on, and the pools that those draw from.
    fn with_its_compute(&self, id: ResourceId) -> Vec<ResourceId> {
        let used = self
            .analysis
            .graph
            .from(id)
            .iter()
            .filter(|link| matches!(link.relation, Relation::RunsOn | Relation::DrawsFrom));
        [id].into_iter().chain(used.flat_map(|link| self.with_its_compute(link.to))).collect()
    }
}

fn node_queries(resource: &Resource) -> Vec<NodeQuery> {
    let mut queries = Vec::new();
    resource.spec.visit(&mut |node| queries.extend(node.node_query()));
    queries
}

/// Whether a task's duration was set or measured. Most serverless runs are far shorter than the default.
fn has_own_duration(estimate: &Estimate, task: &str) -> bool {
    let of = |task| estimate.assumptions.iter().find(|one| one.name == Assumed::Duration && one.of.as_deref() == task);
    of(Some(task)).or(of(None)).is_some_and(|one| matches!(one.source, Source::Flag | Source::Config | Source::History))
}
