//! `invalid-spec`, `suspicious-spec` and `unknown-field`: what the API refuses, and what it takes but probably should not.

mod as_sent;
mod cluster;
mod graph;
mod job;
mod libraries;
mod node_types;
mod paths;
mod pipeline;
mod pool;
mod report;
mod shape;
mod tags;
mod task;
mod trigger;
mod version;
mod warehouse;

pub(super) use shape::check as check_shape;

use crate::constraints;
use crate::lint::RuleContext;
use crate::model::{Finding, Kind, Node};
use report::{ClusterReport, Report};

/// Prepares the schema and the limits of jobs on threads that would otherwise wait while the run starts.
pub fn warm_up() {
    rayon::spawn(shape::compile_for_jobs);
    rayon::spawn(tags::load);
    rayon::spawn(|| ["every_cluster", "job", "trigger", "task"].into_iter().for_each(constraints::load));
}

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    let resource = context.resource;
    for cluster in context.clusters.iter().filter(|cluster| cluster.spec().as_map().is_some()) {
        cluster::check(&mut ClusterReport { context, cluster, findings });
    }
    let mut report = Report::new(context, findings);
    report.limits(resource.kind.as_str(), &resource.spec);
    tags::check_resource(&mut report);
    match resource.kind {
        Kind::Job => job::check(&mut report),
        Kind::Pipeline => pipeline::check(&mut report),
        Kind::Pool => pool::check(&mut report),
        Kind::Warehouse => warehouse::check(&mut report),
        Kind::Cluster | Kind::Policy | Kind::Service(_) => {}
    }
    // The tools drop much that is harmless, such as a zone; these change which machines run.
    for dropped in resource
        .facts
        .dropped
        .iter()
        .filter(|dropped| !dropped.attribute.contains('.') || dropped.attribute.ends_with("availability"))
    {
        let message = format!("{} is left out of the request, because {}", dropped.attribute, dropped.reason);
        report.warn(&dropped.node, message).attribute = Some(dropped.attribute.clone());
    }
}

/// The fields among `names` that certainly have a value.
fn present<'a>(holder: &Node, names: &[&'a str]) -> Vec<&'a str> {
    names.iter().copied().filter(|name| holder.get(name).is_some_and(Node::is_set)).collect()
}
