//! The lever that lets a service stop when it is idle.

use crate::model::{Field, Kind, Node, Resource, ResourceId, Service};
use crate::optimize::search::Search;
use crate::optimize::step::{Assumes, Lever, Step};

const SWITCH: &str = "scale_to_zero_enabled";
/// The idle time that Lakebase gives a new branch's compute.
const SUSPEND_AFTER: &str = "300s";

pub fn scale_to_zero(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    let service = search.scenario.resource(id);
    let step = match service.kind {
        Kind::Service(Service::ServingEndpoint) => serving_endpoint(service),
        Kind::Service(Service::Database) => database(service),
        Kind::Service(_) | Kind::Job | Kind::Pipeline | Kind::Cluster | Kind::Pool | Kind::Warehouse | Kind::Policy => {
            return None;
        }
    };
    (!step.edits.is_empty()).then(|| vec![step.assuming([Assumes::RestartIsAcceptable])])
}

fn serving_endpoint(endpoint: &Resource) -> Step {
    let mut step = Step::new(Lever::ScaleToZero, endpoint);
    for list in ["config.served_entities", "config.served_models"] {
        let entities = endpoint.spec.at(list).map(Node::items).unwrap_or_default();
        for (index, _) in entities.iter().enumerate().filter(|(_, entity)| could_scale_to_zero(entity)) {
            step = step.set(&[], &endpoint.spec, &format!("{list}.{index}.{SWITCH}"), true);
        }
    }
    step
}

/// Whether a served entity could scale to zero and does not. Only a custom model on its own compute can, unless it asks
/// for a minimum concurrency or the largest GPUs.
fn could_scale_to_zero(entity: &Node) -> bool {
    let has_compute = entity.has("workload_size") || entity.has("max_provisioned_concurrency");
    entity.field(SWITCH).flag().or(false) == Some(false)
        && has_compute
        && ["external_model", "max_provisioned_throughput", "provisioned_model_units"]
            .iter()
            .all(|key| entity.field(key).is_absent())
        && entity.field("min_provisioned_concurrency").integer().or(0) == Some(0)
        && entity
            .field("workload_type")
            .str()
            .or("CPU")
            .is_some_and(|size| !size.to_ascii_uppercase().starts_with("GPU_XLARGE"))
}

/// The step that lets a database's compute suspend. The API takes `no_suspension` or a time-out, but not both. A group
/// of several computes never suspends.
fn database(database: &Resource) -> Step {
    let mut step = Step::new(Lever::ScaleToZero, database);
    for holder in ["", "initial_endpoint_spec.", "default_endpoint_settings."] {
        let field = |key: &str| database.spec.field(&format!("{holder}{key}"));
        if field("no_suspension").flag() == Field::Known(true) && field("group.max").integer().or(1) == Some(1) {
            step = step.unset(&database.spec, &format!("{holder}no_suspension"));
            step = step.set(&[], &database.spec, &format!("{holder}suspend_timeout_duration"), SUSPEND_AFTER);
        }
    }
    step
}
