//! Libraries that are listed twice, or that do not suit the cluster that they are installed on.

use rustc_hash::FxHashMap;

use super::report::Report;
use crate::lint::EffectiveCluster;
use crate::model::{Node, Related, Task, secret};
use crate::policy::Governance;
use crate::runtime::VersionKey;

pub(super) fn check_task<'a>(report: &mut Report<'a, '_>, task: Task<'a>) {
    let context = report.context;
    let libraries = task.spec.items_of("libraries");
    if libraries.is_empty() {
        return;
    }
    let cluster = context.cluster_of(task);
    check(report, libraries, cluster.as_ref().map(EffectiveCluster::spec));
    let analysis = context.analysis;
    if let Some(cluster) = cluster.filter(|cluster| cluster.effective.has_policy)
        && let Governance::Known(policies) = analysis.policies.governing(&analysis.inventory, &cluster.written)
        && let Some(of_policy) =
            policies.iter().find_map(|own| analysis.resource_of(own).spec.items_of("libraries").first())
    {
        let found = report.warn(&libraries[0], "the cluster's policy has libraries, so no others can be installed");
        found.related.push(Related { span: of_policy.span(), message: "the policy's libraries".to_owned() });
    }
}

/// Checks one list of libraries, with the spec of the cluster that installs them where that is known.
pub(super) fn check(report: &mut Report<'_, '_>, libraries: &[Node], cluster: Option<&Node>) {
    if libraries.len() > 1 {
        check_repeats(report, libraries.iter().filter_map(package));
    }
    // Most libraries are Python's, which suit any runtime.
    if libraries.iter().all(|library| library.has("pypi") || library.has("whl")) {
        return;
    }
    let Some(runtime) = cluster.and_then(|cluster| VersionKey::parse(cluster.get("spark_version")?.as_str()?)) else {
        return;
    };
    for library in libraries {
        if let Some(archive) = library.at("maven.coordinates").or(library.get("jar"))
            && let Some(scala) = archive.as_str().and_then(scala_version).filter(|scala| *scala != runtime.scala)
        {
            let message = format!("this library is built for Scala 2.{scala}, and the runtime has 2.{}", runtime.scala);
            report.warn(archive, message);
        }
    }
}

/// Checks the `dependencies` of a serverless environment.
pub(super) fn check_environment(report: &mut Report<'_, '_>, environment: &Node) {
    let dependencies = environment.items_of("dependencies").iter();
    check_repeats(report, dependencies.filter_map(|node| Some((python_package(node.as_str()?)?, node))));
}

fn check_repeats<'n>(report: &mut Report<'_, '_>, packages: impl Iterator<Item = (String, &'n Node)>) {
    let mut seen: FxHashMap<String, &Node> = FxHashMap::default();
    for (name, node) in packages {
        let Some(first) = seen.insert(name.clone(), node) else { continue };
        let how = if first == node { "twice" } else { "in two versions" };
        let found = report.warn(node, format!("{} is listed {how}", secret::redact(&name)));
        found.related.push(Related { span: first.span(), message: "first listed here".to_owned() });
    }
}

/// What a library installs, whatever the version, with the value that names it.
fn package(library: &Node) -> Option<(String, &Node)> {
    if let Some(node) = library.at("pypi.package") {
        return Some((python_package(node.as_str()?)?, node));
    }
    if let Some(node) = library.at("maven.coordinates") {
        // A fourth part is a classifier, which names another file of the same artifact.
        let [group, artifact, _] = node.as_str()?.split(':').collect::<Vec<_>>()[..] else { return None };
        return Some((format!("{group}:{artifact}"), node));
    }
    let node = ["whl", "jar", "egg", "requirements", "cran.package"].iter().find_map(|path| library.at(path))?;
    Some((node.as_str()?.to_owned(), node))
}

/// The name in a requirement, as pip compares names. Paths, flags, extras and conditions give none.
fn python_package(requirement: &str) -> Option<String> {
    let name = requirement.split(['=', '<', '>', '!', '~']).next()?.trim();
    let is_name = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && !requirement.contains(';');
    is_name.then(|| name.to_lowercase().replace(['_', '.'], "-"))
}

/// The `12` of `com.example:reader_2.12:1.4.0` or of `/Volumes/a/reader_2.12-1.4.0.jar`.
fn scala_version(archive: &str) -> Option<u32> {
    let (_, rest) = archive.rsplit('/').next()?.split_once("_2.")?;
    let minor = rest.strip_suffix(".jar").unwrap_or(rest).split([':', '-']).next()?;
    minor.parse().ok().filter(|minor| (10..=13).contains(minor))
}
