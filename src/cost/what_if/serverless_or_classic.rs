//! The use of DBUs at which a job or a pipeline costs the same on serverless and on classic compute.

use std::sync::Arc;

use rust_decimal::Decimal;
use serde_json::json;

use super::edit::Edit;
use crate::config::quantity::Amount;
use crate::cost::compute::{ComputeKind, PricedCluster};
use crate::cost::inputs::{Assumed, Sourced};
use crate::cost::model::{BillPart, Scenario};
use crate::cost::money::{Cost, HOUR};
use crate::cost::plan::Plan;
use crate::model::{Action, Change, Kind, Node, Resource, ResourceId};

/// The key of the job cluster that serverless tasks are compared on.
const KEY: &str = "classic for comparison";

#[derive(Debug, Clone)]
pub struct ServerlessOrClassic {
    pub is_serverless: bool,
    /// The clusters that it runs on. For serverless work, a small one that it could run on.
    pub clusters: Vec<Arc<PricedCluster>>,
    /// Serverless is cheaper below this many DBUs for each hour in which a task is going.
    pub break_even_dbus_per_hour: Decimal,
    /// What its serverless work uses in such an hour, where a bill or a setting tells.
    pub dbus_per_hour: Option<Sourced<Decimal>>,
}

impl Scenario<'_> {
    /// Finds where serverless and classic compute cost the same for a job or a pipeline. `None` if it has neither a
    /// priced cluster nor serverless work. If it has both, its clusters are compared.
    pub fn serverless_or_classic(&self, id: ResourceId) -> Option<ServerlessOrClassic> {
        let (resource, usage, parts) = (self.resource(id), self.find_usage(id.into())?, self.parts(id.into()));
        let computes = self.computes(&usage.plan);
        let indexes = |is_wanted: fn(ComputeKind) -> bool| {
            Vec::from_iter((0..computes.len()).filter(|at| is_wanted(computes[*at].kind)))
        };
        let is_serverless = !parts.iter().any(|part| part.compute.kind.is_classic());
        let is_continuous = parts.first()?.per_run.is_none();
        let hours = |plan: &Plan, indexes: &[usize]| {
            let seconds = if is_continuous {
                self.month_seconds()
            } else {
                self.run_of(plan).time_on_any(indexes).expected.into()
            };
            seconds / HOUR
        };
        let (classic, hours) = if is_serverless {
            let indexes =
                Some(indexes(|kind| kind == ComputeKind::Serverless)).filter(|indexes| !indexes.is_empty())?;
            let edit = Edit::Spec { resource: id, changes: self.onto_a_small_cluster(resource)? };
            (self.edited(&[edit]).parts(id.into()), hours(&usage.plan, &indexes))
        } else {
            let (plan, _) = self.serverless(id.into(), resource, Amount(Decimal::ONE))?;
            (self.parts(id.into()), hours(&plan, &indexes(ComputeKind::is_classic)))
        };
        let dbus = self.serverless_dbus_for(resource.kind, &classic, |part| part.per_run.or(part.per_month))?;
        Some(ServerlessOrClassic {
            is_serverless,
            clusters: classic.iter().filter_map(|part| part.compute.cluster.clone()).collect(),
            break_even_dbus_per_hour: dbus.checked_div(hours)?,
            dbus_per_hour: known_use(&parts, hours).filter(|_| is_serverless),
        })
    }

    /// The changes that move serverless work to a driver and two workers of a general-purpose type, on demand.
    fn onto_a_small_cluster(&self, resource: &Resource) -> Option<Vec<Change>> {
        let cloud = self.inputs().market(resource).cloud;
        let node_type = cloud.example_node_type();
        let attributes = json!({"availability": cloud.availabilities()[0]});
        let cluster = json!({"node_type_id": node_type, "num_workers": 2, cloud.attributes_key(): attributes});
        let node = |value| Node::from_json(&value, resource.span);
        if resource.kind == Kind::Pipeline {
            let clusters = node(json!([cluster])).value;
            return Some(vec![
                Change::new(["serverless"], Action::Set(false.into())),
                Change::new(["clusters"], Action::Set(clusters)),
            ]);
        }
        let declared = node(json!({"job_cluster_key": KEY, "new_cluster": cluster}));
        let mut changes = vec![Change::new(["job_clusters"], Action::Append(vec![declared]))];
        for task in resource.tasks_and_nested().filter(|task| resource.is_serverless(*task) && !task.uses_gpu()) {
            let path = resource.path_to(task.spec)?.into_iter().chain(["job_cluster_key".to_owned()]);
            changes.push(Change::new(path, Action::Set(KEY.into())));
        }
        Some(changes)
    }
}

/// The DBUs of the serverless parts for each of these hours, if every one of them is priced.
fn known_use(parts: &[BillPart], hours: Decimal) -> Option<Sourced<Decimal>> {
    let serverless = || parts.iter().filter(|part| part.compute.kind == ComputeKind::Serverless);
    let cost: Cost = serverless().map(|part| part.cost(&part.per_run.or(part.per_month))).sum::<Option<_>>()?;
    let rate =
        serverless().flat_map(|part| &part.compute.notes.assumptions).find(|one| one.name == Assumed::DbusPerHour)?;
    Some(rate.source.gives(cost.dbus.checked_div(hours)?))
}
