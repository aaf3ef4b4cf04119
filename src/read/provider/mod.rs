//! What the Databricks Terraform provider makes of a resource's arguments. Pulumi wraps the same provider.

mod defaults;
mod names;
mod omit;
mod refusal;
mod reshape;

use rustc_hash::FxHashMap;

pub use names::refuse_plural_blocks;
pub use omit::unsent_sizes;
pub use reshape::block_name;

use super::request;
use crate::model::{Finding, Kind, Map, Node, ProviderTool, Reference, Resource};
use crate::source::{Sources, Span};

/// Where a resource's arguments come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arguments {
    /// Someone wrote each of them.
    Written,
    /// A plan or state lists them: the provider has accepted them, and `0` and `false` also stand for unset.
    Recorded,
}

/// The kind of a Terraform resource type.
pub fn kind_of(resource_type: &str) -> Option<Kind> {
    Kind::find(|row| row.provider.resources.contains(&resource_type))
}

/// Whether this attribute of a resource is its id.
pub fn is_own_id(kind: Kind, attribute: &str) -> bool {
    kind.row()
        .id_field
        .is_some_and(|field| attribute == "id" || (kind.row().provider.exports_id_field && attribute == field))
}

/// Replaces each id that belongs to one of these resources with a reference to it.
pub fn link_known_ids(resources: &mut [Resource]) {
    let with_id = |resource: &Resource| Some(((resource.kind, resource.facts.id.clone()?), resource.key.clone()));
    let keys: FxHashMap<(Kind, String), String> = resources.iter().filter_map(with_id).collect();
    let reference = |field: &str, id: &Node| {
        let kind = Kind::named_by(field)?;
        Some(Reference { kind, key: keys.get(&(kind, id.to_text()?))?.clone() })
    };
    for resource in resources.iter_mut().filter(|resource| resource.kind != Kind::Policy) {
        resource.spec.visit_mut(&mut |node| {
            for (field, entry) in node.as_map_mut().into_iter().flat_map(Map::entries_mut) {
                if let Some(reference) = reference(field, &entry.node) {
                    entry.node.value = reference.into();
                }
            }
        });
    }
}

/// Turns `resource.spec` from the provider's arguments into the request that it sends.
///
/// A block may be given as an object or as a list of objects.
pub fn apply(resource: &mut Resource, arguments: Arguments, sources: &Sources, findings: &mut Vec<Finding>) {
    let mut found = names::refuse_git_fields(resource);
    found.extend(reshape::to_api_shape(resource));
    if arguments == Arguments::Written {
        found.extend(refusal::refusals(resource));
    }
    resource.facts.provider.get_or_insert(ProviderTool::Terraform);
    resource.facts.tool_supplies_size = true;
    resource.facts.always_running = resource.spec.field("always_running").flag().known() == Some(true);
    omit::provider_switches(resource);
    omit::overruled_zeros(&mut resource.spec, "");
    defaults::fill(resource);
    omit::zero_values(resource, arguments);
    defaults::infer_git_provider(&mut resource.spec);
    found.extend(omit::ignored_task_settings(resource));
    omit::lost_cluster_settings(resource);
    omit::unsent_sizes(resource);
    if arguments == Arguments::Recorded {
        // In a plan, a zero may also stand for a size that nobody wrote.
        resource.facts.dropped.retain(|dropped| dropped.attribute != "num_workers");
    }
    findings.extend(found.into_iter().map(|finding| finding.about(resource)));
    request::finish(resource, sources, findings);
}

/// The place of a job cluster, which decides what the provider does to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nesting {
    Direct,
    InForEach,
}

/// Calls `visit` on each `new_cluster` of a job, with the place of its key.
fn each_job_cluster(job: &mut Node, visit: &mut impl FnMut(&mut Node, Span, Nesting)) {
    let mut visit_holder = |holder: &mut Node, nesting| {
        if let (Some(header), Some(cluster)) = (holder.key_span("new_cluster"), holder.get_mut("new_cluster")) {
            visit(cluster, header, nesting);
        }
    };
    visit_holder(job, Nesting::Direct);
    job.items_of_mut("job_clusters").for_each(|entry| visit_holder(entry, Nesting::Direct));
    for task in job.items_of_mut("tasks") {
        visit_holder(task, Nesting::Direct);
        if let Some(nested) = nested_task(task) {
            visit_holder(nested, Nesting::InForEach);
        }
    }
}

fn nested_task(task: &mut Node) -> Option<&mut Node> {
    task.get_mut("for_each_task")?.get_mut("task")
}
