//! Errors for fields that are written with the API's name, where the provider has a name of its own.

use super::reshape::RENAMED;
use crate::model::{Finding, Kind, Node, Resource, rule};

/// The blocks in which the provider renames fields, and the API's names for those fields.
type Renames = [(Kind, &'static [&'static str], &'static [&'static str])];

const OF_GIT: &Renames =
    &[(Kind::Job, &["git_source"], &["git_url", "git_provider", "git_branch", "git_tag", "git_commit"])];

/// The lists that Terraform writes as blocks with singular names. Pulumi uses the plural, as the API does.
const OF_LISTS: &Renames = &[
    (Kind::Job, &[], &["tasks", "job_clusters", "parameters", "environments", "libraries"]),
    (Kind::Job, &["task"], &["libraries"]),
    (Kind::Job, &["task", "for_each_task", "task"], &["libraries"]),
    (Kind::Cluster, &[], &["libraries"]),
    (Kind::Pipeline, &[], &["clusters", "libraries", "notifications"]),
    (Kind::Pool, &[], &["preloaded_docker_images"]),
];

/// Refuses the API's names for lists, among arguments that are still as they were written in Terraform.
pub fn refuse_plural_blocks(resource: &Resource) -> Vec<Finding> {
    refuse(resource, OF_LISTS)
}

pub(super) fn refuse_git_fields(resource: &Resource) -> Vec<Finding> {
    refuse(resource, OF_GIT)
}

fn refuse(resource: &Resource, renames: &Renames) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, path, names) in renames.iter().filter(|(kind, ..)| *kind == resource.kind) {
        for block in blocks_at(&resource.spec, path) {
            for (own, api) in RENAMED.iter().filter(|(_, api)| names.contains(api)) {
                let Some(span) = block.key_span(api) else { continue };
                let finding = Finding::error(rule::INVALID_SPEC, span, format!("the provider has no `{api}` here"));
                findings.push(finding.help(format!("that is the API's name; write `{own}`")).about(resource));
            }
        }
    }
    findings
}

/// A block may be given as an object or as a list of objects.
fn blocks_at<'a>(node: &'a Node, path: &[&str]) -> Vec<&'a Node> {
    let blocks = if node.is_list() { node.items() } else { std::slice::from_ref(node) };
    let Some((name, rest)) = path.split_first() else { return blocks.iter().collect() };
    blocks.iter().filter_map(|block| block.get(name)).flat_map(|below| blocks_at(below, rest)).collect()
}
