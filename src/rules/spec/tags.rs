//! The characters and lengths that each cloud takes in a tag, from `rules/tags.toml`, and the keys that are taken.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::report::{ClusterReport, Report, error_if};
use crate::constraints::Pattern;
use crate::model::{Cloud, ClusterType, Kind, Node, Provenance, Related, Resource, Severity};
use crate::text;

const DEFAULT_TAGS: &[&str] = &["Vendor", "Creator", "ClusterName", "ClusterId"];
const DEFAULT_JOB_TAGS: &[&str] = &["RunName", "JobId"];

static BY_CLOUD: LazyLock<FxHashMap<Cloud, TagLimits>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../rules/tags.toml")).expect("the embedded limits parse, which a test checks")
});

#[derive(Deserialize)]
struct TagLimits {
    key: TextLimit,
    value: TextLimit,
}

#[derive(Deserialize)]
struct TextLimit {
    longest: usize,
    pattern: Pattern,
    /// Completes "must …".
    words: String,
}

/// Parses the limits now. Otherwise the first check that needs them does.
pub(super) fn load() {
    LazyLock::force(&BY_CLOUD);
}

/// Checks a resource's own tags. Those of an all-purpose cluster are checked with the cluster.
pub(super) fn check_resource(report: &mut Report<'_, '_>) {
    let (context, resource) = (report.context, report.resource);
    if resource.kind == Kind::Cluster || resource.facts.fetched {
        return;
    }
    let of_clusters = context.clusters.iter().find_map(|cluster| cluster.effective.cloud);
    let own_cloud = resource.host_cloud().or(of_clusters).or_else(|| Cloud::of_spec(&resource.spec));
    let cloud = own_cloud.or(context.analysis.settings.cloud);
    // The refusal on record is of a job's tags, as they are passed on to its clusters.
    let is_on_record = resource.kind == Kind::Job && !context.clusters.is_empty() && own_cloud == cloud;
    for (key, value) in resource.tags().filter(|(_, value)| !is_normalised(resource, value)) {
        if let Some(message) = fault(key, value, cloud) {
            report.add(error_if(is_on_record), value, message);
        }
    }
}

pub(super) fn check_cluster(report: &mut ClusterReport<'_, '_>, cloud: Option<Cloud>) {
    let (cluster, owner) = (report.cluster, report.context.resource);
    let attribute = |key: &str| format!("custom_tags.{key}");
    for (key, value) in cluster.written.spec.get("custom_tags").into_iter().flat_map(Node::fields) {
        let is_default =
            DEFAULT_TAGS.contains(&key) || (report.is(ClusterType::Job) && DEFAULT_JOB_TAGS.contains(&key));
        let message = if is_default {
            Some(format!("Databricks sets the tag {key} itself, so this one becomes x_{key}"))
        } else if key == "Name" && cloud == Some(Cloud::Aws) {
            Some("on AWS a tag called Name stops Databricks from tracking the machines".to_owned())
        } else if owner.facts.fetched || is_normalised(owner, value) {
            None
        } else {
            fault(key, value, cloud)
        };
        if let Some(message) = message {
            report.add_at(Severity::Warning, &attribute(key), value, message);
        }
    }
    for (key, value) in cluster.spec().get("custom_tags").into_iter().flat_map(Node::fields) {
        let Some(of_pool) = cluster.effective.pools().find_map(|pool| pool.spec.get("custom_tags")?.get(key)) else {
            continue;
        };
        if owner.facts.fetched || is_normalised(owner, value) {
            continue;
        }
        let is_written = value.is_set() && of_pool.is_set() && value.origin.provenance != Provenance::Policy;
        let message = format!("the tag {key} is on both the cluster and its pool");
        let found = report.add_at(error_if(is_written), &attribute(key), value, message);
        found.related.push(Related { span: of_pool.span(), message: "the pool sets it here".to_owned() });
        found.help = Some("keep it on the pool, which passes its tags on to its clusters".to_owned());
    }
}

/// Whether the deploy tool rewrites this tag into one that the cloud takes.
fn is_normalised(resource: &Resource, value: &Node) -> bool {
    let mut normalised = resource.facts.normalised_tags.iter().flat_map(|tags| tags.fields());
    normalised.any(|(_, own)| own.span() == value.span())
}

/// Why a tag is refused. Where the cloud is not known, only what every cloud refuses counts.
fn fault(key: &str, value: &Node, cloud: Option<Cloud>) -> Option<String> {
    if key.is_empty() {
        return Some("a tag's key cannot be empty".to_owned());
    }
    // The service replaces `{{…}}`, and some other tool `${…}`.
    let is_final = |text: &&str| !text.contains("{{") && !text.contains("${");
    let limits = cloud.map(|cloud| (cloud, &BY_CLOUD[&cloud]));
    let of = |part: &str, text: Option<&str>, limit: fn(&TagLimits) -> &TextLimit| {
        let text = text.filter(is_final)?;
        let must = match limits.map(|(cloud, limits)| (cloud.title(), limit(limits))) {
            _ if text.chars().any(|c| c > '\u{ff}') => "hold only Latin-1 characters".to_owned(),
            Some((cloud, limit)) if text.chars().count() > limit.longest => {
                format!("have at most {} characters on {cloud}", limit.longest)
            }
            Some((cloud, limit)) if !limit.pattern.is_match(text) => format!("{} on {cloud}", limit.words),
            _ => return None,
        };
        Some(format!("the {part} of the tag \"{}\" must {must}", text::shorten(key, 60)))
    };
    of("key", Some(key), |limits| &limits.key).or_else(|| of("value", value.as_str(), |limits| &limits.value))
}
