//! The levers: for each, the steps that are worth trying. The search prices them and decides which are legal.

mod idle_time;
mod job_clusters;
mod machines;
mod right_size;
mod scale_to_zero;

use super::saving::is_paused;
use super::search::Search;
use super::step::{Lever, Step};
use crate::cost::BilledCluster;
use crate::model::{Kind, ResourceId};

/// Tries each lever once on each resource. One that changes what runs comes before one that makes it cheaper.
pub fn try_all(search: &mut Search) {
    on_each(search, Lever::PauseInDevelopment, idle_time::pause_in_development);
    // Jobs save nothing by leaving a cluster that never stops.
    on_each(search, Lever::AutoTermination, idle_time::stop_at_all);
    job_clusters::leave_all_purpose_clusters(search);
    on_each(search, Lever::SharedJobCluster, job_clusters::share);
    on_each(search, Lever::AutoTermination, idle_time::stop_sooner);
    on_each(search, Lever::WarehouseAutoStop, idle_time::warehouse_auto_stop);
    on_each(search, Lever::IdlePool, idle_time::idle_pool);
    on_each_cluster(search, Lever::NodeType, machines::node_type);
    on_each(search, Lever::NodeType, machines::node_type_of_pool);
    // Spot comes after the node type, so that today's spot prices have no say in which type that is.
    on_each_cluster(search, Lever::SpotWorkers, machines::spot_workers);
    on_each(search, Lever::ServerlessStandardMode, machines::serverless_standard_mode);
    on_each(search, Lever::ScaleToZero, scale_to_zero::scale_to_zero);
    on_each_cluster(search, Lever::RightSize, right_size::right_size);
}

/// Tries a lever on each resource. `alternatives` gives the possible steps for one resource, the best first.
fn on_each(search: &mut Search, lever: Lever, alternatives: fn(&Search, ResourceId) -> Option<Vec<Step>>) {
    if !search.allows(lever) {
        return;
    }
    for id in search.members.clone() {
        if let Some(steps) = alternatives(search, id).filter(|_| !is_paused(&search.scenario, id)) {
            search.take_first(steps);
        }
    }
}

/// `try_on` offers its steps to the search itself, so that of many node types only those that are tried become steps.
fn on_each_cluster(search: &mut Search, lever: Lever, try_on: fn(&mut Search, &BilledCluster) -> Option<bool>) {
    for id in search.members.clone() {
        // The first search for node types takes most of the time, so progress is counted there.
        if lever == Lever::NodeType && search.is_first_round {
            search.context.progress.advance();
        }
        if !search.allows(lever) {
            continue;
        }
        let scenario = search.scenario.clone();
        // An all-purpose cluster with no hours may be one that the plan has left to stop.
        let has_no_hours = scenario.resource(id).kind == Kind::Cluster && scenario.shared_bill(id).per_month.is_none();
        if has_no_hours || is_paused(&scenario, id) {
            continue;
        }
        // A step on one cluster leaves the others of its resource as they are.
        for cluster in scenario.billed_clusters(id) {
            try_on(search, &cluster);
        }
    }
}
