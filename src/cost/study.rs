//! One resource under other settings: what can be changed about it, and what it then costs.

use std::ops::Deref;

use rust_decimal::Decimal;

use super::estimate::Estimate;
use super::input::Input;
use super::machine::Availability;
use super::notes::Notes;
use super::plan::Plan;
use super::selector::Selector;
use super::settings::Settings;
use super::shape::{Shape, utilization};
use super::world::World;
use super::{Costing, speed};
use crate::analysis::Analysis;
use crate::config::quantity::{Amount, Seconds, Share};
use crate::config::usage::PoolStock;
use crate::model::{Cluster, ClusterRole, Compute, Field, Finding, Kind, Map, Node, Resource};
use crate::policy::Governance;
use crate::pricing::{Cloud, Market};
use crate::source::Span;

#[derive(Debug, Clone)]
pub struct Study {
    pub estimate: Estimate,
    /// In the sum of all totals. A change of prices is counted only for the resource and what it runs on.
    pub change_per_month: Option<Decimal>,
}

/// What a resource's figures rest on under some settings.
pub struct Levers<'a> {
    pub clusters: Vec<ClusterLever<'a>>,
    /// Each task that takes a time of its own, before any scaling. A pipeline's update has no key.
    pub durations: Vec<(Option<String>, Seconds)>,
    pub market: Market,
    pub idle: Seconds,
    pub scales_with_cores: bool,
    pub photon_speedup: Option<Amount>,
    pub dbus_per_hour: Option<Amount>,
    pub pool: PoolStock,
    pub schedule: Option<String>,
}

/// A cluster that a resource is, holds or runs on.
pub struct ClusterLever<'a> {
    pub owner: &'a Resource,
    pub role: ClusterRole<'a>,
    pub selector: Selector,
    pub span: Span,
    pub written: Node,
    /// After its policy's filling and `--set`.
    pub running: Node,
    pub market: Market,
    /// The workers' type, which may be their pool's.
    pub node_type: Option<String>,
    pub photon: bool,
    pub utilization: Share,
    pub availability: Option<Availability>,
}

/// What a cluster's policies make of it.
pub struct Ruling {
    /// The names of the policies that it was checked against.
    pub policies: Vec<String>,
    pub findings: Vec<Finding>,
}

impl<A: Deref<Target = Analysis> + Sync> Costing<A> {
    /// The resource at `position` as `cost` would price it under `settings`, which change nothing but it and its
    /// clusters, or prices. `None` for a policy.
    pub fn study(&self, position: usize, settings: &Settings) -> Option<Study> {
        let resource = self.analysis.inventory.resources().get(position)?;
        let after = self.changed_world(position, settings);
        let mut estimate = after.compare(after.estimate(position, resource)?, resource);
        estimate.comparison = after.comparison(&estimate, resource);
        let change_per_month = self.change_from_written(&after, &estimate);
        Some(Study { change_per_month, estimate })
    }

    /// For an estimate that this costing made.
    pub fn with_comparison(&self, estimate: Estimate) -> Estimate {
        let resource = &self.analysis.inventory.resources()[estimate.position];
        Estimate { comparison: self.world().comparison(&estimate, resource), ..estimate }
    }

    fn change_from_written(&self, after: &World, estimate: &Estimate) -> Option<Decimal> {
        let before = self.world();
        let resource = &self.analysis.inventory.resources()[estimate.position];
        let written = before.estimate(estimate.position, resource)?;
        // With other parts unpriced, the difference would be between two different things.
        let is_comparable = written.unpriced.len() == estimate.unpriced.len();
        written.figures.per_month.and(estimate.figures.per_month).filter(|_| is_comparable)?;
        Some(before.change_to(after))
    }

    pub fn levers<'a>(&'a self, resource: &'a Resource, settings: &Settings) -> Levers<'a> {
        let (input, scope) = (Input::new(&self.analysis, settings, &self.clouds), settings.scope(resource));
        let plan = matches!(resource.kind, Kind::Job | Kind::Pipeline).then(|| Plan::as_timed(input, resource));
        let hosts = plan.iter().flat_map(Plan::hosts).map(|host| &self.analysis.inventory.resources()[host]);
        let clusters: Vec<ClusterLever> =
            std::iter::once(resource).chain(hosts).flat_map(|owner| ClusterLever::all(input, owner)).collect();
        let steps = plan.iter().flat_map(|plan| plan.steps.iter());
        let has_key = |key: &&String| resource.tasks().any(|task| task.key() == Some(key));
        let durations = steps
            .filter(|step| !step.places.is_empty())
            .map(|step| (Some(&step.key).filter(has_key).cloned(), Seconds(step.seconds.expected)));
        let own_market = || scope.market(Cloud::of_spec(&resource.spec), &mut Notes::default());
        Levers {
            market: clusters.first().map_or_else(own_market, |cluster| cluster.market.clone()),
            clusters,
            durations: durations.collect(),
            idle: scope.idle().value,
            scales_with_cores: speed::scaling(&scope).is_some(),
            photon_speedup: scope.get(|table| table.photon_speedup).map(|speedup| speedup.value),
            dbus_per_hour: scope.get_keyed(|table| table.dbus_per_hour).map(|rate| rate.value),
            pool: scope.get(|table| table.pool).map_or(PoolStock::Empty, |stock| stock.value),
            schedule: scope.get(|table| table.schedule.clone()).map(|schedule| schedule.value),
        }
    }

    /// What the policies say of a cluster, were the `--set`s of `settings` written into it.
    pub fn ruling(&self, lever: &ClusterLever, settings: &Settings) -> Ruling {
        let Analysis { inventory, policies, .. } = &*self.analysis;
        let spec = lever.edited(settings);
        let cluster = Cluster { spec: &spec, ..lever.cluster() };
        let governance: Governance = policies.governing(inventory, &cluster);
        Ruling {
            policies: governance.policies().iter().map(|policy| policy.name.clone()).collect(),
            findings: policies.judge(inventory, &cluster),
        }
    }
}

impl<'a> ClusterLever<'a> {
    pub fn cluster(&self) -> Cluster<'_> {
        Cluster { owner: self.owner, role: self.role, spec: &self.written, span: self.span }
    }

    /// The attribute that sets the type of the nodes that do the work, and that type.
    pub fn working_node(&self) -> Option<(&'static str, &str)> {
        let is_alone = !self.running.has("autoscale") && self.running.field("num_workers").integer().or(0) == Some(0);
        let driver = self.running.field("driver_node_type_id").str().known().filter(|_| is_alone);
        driver.map(|name| ("driver_node_type_id", name)).or_else(|| Some(("node_type_id", self.node_type.as_deref()?)))
    }

    /// Its spec with the `--set`s of `settings` written in.
    pub fn edited(&self, settings: &Settings) -> Node {
        let mut spec = self.written.clone();
        settings.sets.iter().filter(|set| set.reaches(&self.cluster())).for_each(|set| set.apply(&mut spec));
        spec
    }

    /// The clusters of `owner` that are priced.
    fn all(input: Input, owner: &'a Resource) -> Vec<Self> {
        let is_named = |key: Option<&str>| {
            owner.tasks_and_nested().any(|task| matches!(task.compute(), Compute::Shared(name) if name.as_str() == key))
        };
        let is_priced = |cluster: &Cluster| match cluster.role {
            ClusterRole::Shared(key) => is_named(key),
            ClusterRole::Pipeline(label) => label.is_none_or(|label| label.eq_ignore_ascii_case("default")),
            ClusterRole::AllPurpose | ClusterRole::Task(_) => true,
        };
        if owner.kind == Kind::Pipeline && owner.spec.field("serverless").flag() == Field::Known(true) {
            return Vec::new();
        }
        let selector = Selector::of(owner, input.inventory);
        let read = |role, spec: &Node, span| Self::read(input, owner, role, spec, span, selector.cluster(role));
        let written = owner.clusters().into_iter().filter(is_priced);
        let mut levers: Vec<Self> = written.map(|cluster| read(cluster.role, cluster.spec, cluster.span)).collect();
        if owner.kind == Kind::Pipeline && levers.is_empty() {
            levers.push(read(ClusterRole::Pipeline(Some("default")), &owner.spec.replaced(Map::default()), owner.span));
        }
        levers
    }

    fn read(
        input: Input,
        owner: &'a Resource,
        role: ClusterRole<'a>,
        spec: &Node,
        span: Span,
        selector: Selector,
    ) -> Self {
        let (cluster, notes) = (Cluster { owner, role, spec, span }, &mut Notes::default());
        let (scope, cloud) = (input.settings.scope(owner), input.cloud(owner));
        let (running, market, node_type, photon) = match Shape::read(input, &scope, &cluster, cloud) {
            Ok(shape) => (shape.spec, shape.market, Some(shape.worker.node_type), shape.photon),
            Err(_) => {
                let running = input.effective(&cluster, notes).spec;
                let market = scope.market(Cloud::of_spec(&running).or(cloud), notes);
                let node_type = running.field("node_type_id").str().known().map(String::from);
                let photon = running.field("runtime_engine").str() == Field::Known("PHOTON");
                (running, market, node_type, photon)
            }
        };
        let utilization = Share(utilization(&scope, notes));
        let availability = Availability::of_cluster(&running, market.cloud, notes).ok();
        Self {
            owner,
            role,
            selector,
            span,
            written: spec.clone(),
            running,
            market,
            node_type,
            photon,
            utilization,
            availability,
        }
    }
}
