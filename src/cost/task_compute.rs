//! What each task of a job runs on.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::job::Planner;
use super::notes::{Sourced, Unpriced};
use super::plan::Place;
use super::settings::Scope;
use super::shape::Shape;
use super::venue::{Compute, Life, Venue};
use crate::config::quantity::{Amount, Seconds};
use crate::model::{self, Cluster, ClusterRole, Field, Kind, Node, Task};
use crate::pricing::Sku;

impl<'a> Planner<'a> {
    pub fn places_of(&mut self, task: Task<'a>, key: &str, scope: &Scope) -> Vec<usize> {
        let venue = |compute| Venue::new("task", key, compute, Life::Task);
        let warehouse = task.kind().map(|kind| format!("{kind}.warehouse_id"));
        let names_warehouse = warehouse.as_ref().is_some_and(|path| task.spec.at(path).is_some());
        let warehouse = warehouse.unwrap_or_default();
        match task.kind() {
            Some("dbt_platform_task" | "dbt_cloud_task") => Vec::new(),
            Some("sql_task" | "dashboard_task" | "alert_task" | "power_bi_task") => {
                vec![self.warehouse(venue(Compute::Warehouse), task, &warehouse, scope)]
            }
            Some("notebook_task") if names_warehouse && matches!(task.compute(), model::Compute::None) => {
                vec![self.warehouse(venue(Compute::Warehouse), task, &warehouse, scope)]
            }
            Some("dbt_task") if names_warehouse => {
                vec![self.compute(task, key, scope), self.warehouse(venue(Compute::Warehouse), task, &warehouse, scope)]
            }
            Some(kind @ "for_each_task") => {
                vec![self.own(venue(Compute::Unknown).unpriced(Unpriced::unknown(task.spec, kind)))]
            }
            _ => vec![self.compute(task, key, scope)],
        }
    }

    fn compute(&mut self, task: Task<'a>, key: &str, scope: &Scope) -> usize {
        let venue = |compute| Venue::new("task", key, compute, Life::Task);
        let venue = match task.compute() {
            model::Compute::AllPurpose(id) => match self.input.find(self.resource, Kind::Cluster, id) {
                Ok(host) => return self.host(host),
                Err(unpriced) => venue(Compute::AllPurpose).unpriced(unpriced),
            },
            model::Compute::Shared(name) => match self.job_cluster(name) {
                Ok(Some(place)) => return place,
                Ok(None) => self.serverless(task, key, scope),
                Err(unpriced) => venue(Compute::JobCluster).unpriced(unpriced),
            },
            model::Compute::Own(spec) => {
                let cluster =
                    Cluster { owner: self.resource, role: ClusterRole::Task(task.key()), spec, span: spec.span() };
                self.cluster(
                    venue(Compute::JobCluster),
                    &cluster,
                    Sku::Jobs,
                    scope,
                    self.timing.startup([task].into_iter()),
                )
            }
            model::Compute::None => self.serverless(task, key, scope),
            model::Compute::Unknown => venue(Compute::Unknown).unpriced(Unpriced::unknown(task.spec, "new_cluster")),
        };
        self.own(venue)
    }

    /// The place of an entry of `job_clusters`, or `None` if that entry is serverless.
    fn job_cluster(&mut self, name: &Node) -> Result<Option<usize>, Unpriced> {
        let job = &self.resource.spec;
        let entries = job.items_of("job_clusters");
        let key = name.to_text().ok_or_else(|| Unpriced::not_found("job cluster", "job_cluster_key", name))?;
        if let Some(place) = self.shared.get(&key) {
            return Ok(Some(*place));
        }
        let entry =
            entries.iter().find(|entry| entry.get("job_cluster_key").and_then(Node::to_text).as_ref() == Some(&key));
        let entry = entry.ok_or_else(|| match job.field("job_clusters") {
            Field::Unknown => Unpriced::unknown(job, "job_clusters"),
            _ => Unpriced::because(format!("job_clusters has no known entry {key}")),
        })?;
        if entry.has("serverless_compute_id") || entry.has("serverless_compute") {
            return Ok(None);
        }
        let spec = entry.get("new_cluster").ok_or_else(|| Unpriced::unknown(entry, "new_cluster"))?;
        let cluster = Cluster { owner: self.resource, role: ClusterRole::Shared(Some(&key)), spec, span: spec.span() };
        let is_on_it = |task: &Task| task.spec.get("job_cluster_key") == Some(name);
        let startup = self.timing.startup(self.resource.tasks_and_nested().filter(is_on_it));
        let venue = self.cluster(
            Venue::new("cluster", &key, Compute::JobCluster, Life::Run),
            &cluster,
            Sku::Jobs,
            &self.scope,
            startup,
        );
        let place = self.own(venue);
        self.shared.insert(key, place);
        Ok(Some(place))
    }

    pub fn dbus_per_hour(&self, scope: &Scope) -> Option<Sourced<Amount>> {
        scope.get_or_measured(|table| table.dbus_per_hour, self.timing.dbus_per_hour)
    }

    pub fn cluster(
        &self,
        venue: Venue,
        cluster: &Cluster,
        sku: Sku,
        scope: &Scope,
        measured_startup: Option<Seconds>,
    ) -> Venue {
        let startup = scope.get_or_measured(|table| table.startup, measured_startup);
        match Shape::read(self.input, scope, cluster, self.cloud) {
            Ok(shape) => venue.cluster(Arc::new(shape), sku, startup, self.input.settings),
            Err(unpriced) => venue.starting_in(startup).unpriced(unpriced),
        }
    }

    fn serverless(&self, task: Task, key: &str, scope: &Scope) -> Venue {
        let venue = |compute| Venue::new("task", key, compute, Life::Task);
        match gpus(task) {
            Some(gpus) => venue(Compute::ServerlessGpu).gpu(gpus, scope, self.cloud),
            None => {
                let rate = self.dbus_per_hour(scope);
                venue(Compute::Serverless).serverless(Sku::ServerlessJobs, rate, scope, self.cloud)
            }
        }
    }

    fn warehouse(&mut self, venue: Venue, task: Task, path: &str, scope: &Scope) -> usize {
        let id = task.spec.at(path).ok_or_else(|| Unpriced::unknown(task.spec, path));
        match (
            id.and_then(|id| self.input.find(self.resource, Kind::Warehouse, id)),
            scope.get(|table| table.size.as_deref()),
        ) {
            (Ok(host), _) => self.host(host),
            (Err(_), Some(size)) => self.own(venue.sized_warehouse(size, scope, self.cloud)),
            (Err(unpriced), None) => self.own(venue.unpriced(unpriced.set("size"))),
        }
    }

    pub fn own(&mut self, venue: Venue) -> usize {
        Place::Own(Arc::new(venue)).add_to(&mut self.places)
    }

    fn host(&mut self, host: usize) -> usize {
        Place::Host(host).add_to(&mut self.places)
    }
}

/// The accelerator type and the number of GPUs, if the task asks for any.
fn gpus<'a>(task: Task<'a>) -> Option<Result<(&'a str, Decimal), Unpriced>> {
    let (accelerator, count) = match task.kind() {
        Some("ai_runtime_task") => (
            "ai_runtime_task.deployments.0.compute.accelerator_type",
            Some("ai_runtime_task.deployments.0.compute.accelerator_count"),
        ),
        Some("gen_ai_compute_task") => {
            ("gen_ai_compute_task.compute.gpu_type", Some("gen_ai_compute_task.compute.num_gpus"))
        }
        _ => task.spec.at("compute.hardware_accelerator").map(|_| ("compute.hardware_accelerator", None))?,
    };
    let read = || {
        let name =
            task.spec.field(accelerator).str().known().ok_or_else(|| Unpriced::unknown(task.spec, accelerator))?;
        let one_node = name.strip_prefix("GPU_").and_then(|rest| rest.split_once('x')?.0.parse().ok());
        let gpus = count.map_or(one_node, |path| task.spec.field(path).integer().known());
        let gpus = gpus.filter(|gpus| (0..=Amount::LARGEST).contains(gpus));
        Ok((name, gpus.ok_or_else(|| Unpriced::unknown(task.spec, count.unwrap_or(accelerator)))?.into()))
    };
    Some(read())
}
