//! What the provider sends for an argument that is missing or null.

use super::{each_job_cluster, nested_task};
use crate::model::{Kind, Map, Node, Resource, Service, TRIGGER_FIELDS, Value};
use crate::source::Span;

type Fill = fn(&mut Node, Span);

/// The kinds with defaults that depend on other arguments. The fixed defaults are in the table of kinds.
const BLOCKS: [(Kind, Fill); 6] = [
    (Kind::Cluster, fill_cluster),
    (Kind::Job, fill_job),
    (Kind::Pipeline, fill_pipeline),
    (Kind::Pool, fill_pool),
    (Kind::Service(Service::ServingEndpoint), fill_serving_endpoint),
    (Kind::Service(Service::Database), lift_spec),
];

pub(super) fn fill(resource: &mut Resource) {
    let (spec, header) = (&mut resource.spec, resource.span);
    for (field, value) in resource.kind.row().provider.defaults {
        spec.set_default(field, *value, header);
    }
    if let Some((_, fill_blocks)) = BLOCKS.iter().find(|(kind, _)| *kind == resource.kind) {
        fill_blocks(spec, header);
    }
}

fn fill_serving_endpoint(endpoint: &mut Node, header: Span) {
    for model in endpoint.get_mut("config").into_iter().flat_map(|config| config.items_of_mut("served_models")) {
        model.set_default("scale_to_zero_enabled", true, header);
    }
}

/// Moves an autoscaling database's settings from the provider's `spec` block to the top, where a bundle has them.
fn lift_spec(database: &mut Node, _: Span) {
    let (Some(spec), Some(fields)) = (database.remove("spec"), database.as_map_mut()) else { return };
    fields.open_if(spec.is_unknown() || spec.as_map().is_some_and(|settings| settings.is_open()));
    fields.insert_fields_of(&spec);
}

fn fill_pool(pool: &mut Node, _: Span) {
    fill_block(pool, "aws_attributes", "availability", "SPOT");
    fill_block(pool, "aws_attributes", "spot_bid_price_percent", 100);
    fill_block(pool, "azure_attributes", "availability", "ON_DEMAND_AZURE");
    fill_block(pool, "gcp_attributes", "gcp_availability", "ON_DEMAND_GCP");
}

/// Sets a missing `git_provider` from the host of the repository's URL.
pub(super) fn infer_git_provider(job: &mut Node) {
    let Some(source) = job.get_mut("git_source") else { return };
    let Some(url) = source.get("git_url").cloned() else { return };
    if let Some(provider) = url.as_str().and_then(git_provider) {
        source.set_default("git_provider", provider, url.span());
    } else if url.is_unknown() {
        source.set_default("git_provider", url.value.clone(), url.span());
    }
}

fn git_provider(url: &str) -> Option<&'static str> {
    let authority = url.split_once("://")?.1.split('/').next()?;
    let host = authority.rsplit('@').next()?.to_ascii_lowercase();
    Some(match host.as_str() {
        "github.com" => "gitHub",
        "gitlab.com" => "gitLab",
        "bitbucket.org" => "bitbucketCloud",
        "dev.azure.com" => "azureDevOpsServices",
        _ if host.starts_with("git-codecommit.") && host.ends_with(".amazonaws.com") => "awsCodeCommit",
        _ => return None,
    })
}

fn fill_cluster(cluster: &mut Node, header: Span) {
    if cluster.field("autoscale").is_absent() {
        cluster.set_default("num_workers", 0, header);
    } else if cluster.has("autoscale") && has_no_workers(cluster) {
        cluster.remove("num_workers");
    }
    if let Some(workload) = cluster.get_mut("workload_type") {
        fill_block(workload, "clients", "jobs", true);
        fill_block(workload, "clients", "notebooks", true);
    }
}

fn fill_job(job: &mut Node, header: Span) {
    // The API queues runs by default, but the provider turns that off even when there is no `queue` block.
    job.set_default("queue", Map::default(), header);
    fill_block(job, "queue", "enabled", false);
    for block in TRIGGER_FIELDS {
        fill_block(job, block, "pause_status", "UNPAUSED");
    }
    fill_block(job, "dbt_task", "schema", "default");
    for task in job.items_of_mut("tasks") {
        fill_block(task, "dbt_task", "schema", "default");
        if let Some(nested) = nested_task(task) {
            fill_block(nested, "dbt_task", "schema", "default");
        }
    }
    each_job_cluster(job, &mut |cluster, header, _| fill_cluster(cluster, header));
}

fn fill_pipeline(pipeline: &mut Node, _: Span) {
    for field in ["edition", "channel"] {
        if let Some(node) = pipeline.get_mut(field)
            && let Some(text) = node.as_str()
        {
            node.value = text.to_uppercase().into();
        }
    }
}

/// Sets a default inside a block, if the block is there.
fn fill_block(holder: &mut Node, block: &str, key: &str, value: impl Into<Value>) {
    if let (Some(header), Some(block)) = (holder.key_span(block), holder.get_mut(block)) {
        block.set_default(key, value, header);
    }
}

fn has_no_workers(cluster: &Node) -> bool {
    cluster.field("num_workers").integer().known() == Some(0)
}
