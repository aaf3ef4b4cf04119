//! `dbfs-artifact`: an init script or library in a place, or a format, that has been retired.

use crate::lint::{EffectiveCluster, RuleContext};
use crate::model::{ClusterRole, Compute, Finding, Kind, Node};
use crate::runtime::Release;

const RULE: &str = "dbfs-artifact";
const ALLOWS_DBFS: &str = "spark.databricks.driver.dbfsLibraryInstallationAllowed";

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    for cluster in &context.clusters {
        for (index, script) in cluster.spec().items_of("init_scripts").iter().enumerate() {
            if script.field("dbfs.destination").str().known().is_some_and(|path| !path.starts_with("dbfs:/Volumes/")) {
                let finding = cluster.warning(
                    RULE,
                    &format!("init_scripts.{index}.dbfs.destination"),
                    "init scripts on DBFS have reached their end of life",
                );
                findings.push(finding.help("keep it in a volume or in the workspace"));
            }
        }
        let Some(key) = cluster.runtime() else { continue };
        findings.extend(
            libraries(context, cluster).into_iter().filter_map(|library| retired(cluster, key.release, library)),
        );
    }
}

/// The libraries that are installed on a cluster: its own, or those of the tasks that use it.
fn libraries<'a>(context: &'a RuleContext<'_>, cluster: &EffectiveCluster<'_>) -> Vec<&'a Node> {
    if context.resource.kind == Kind::Cluster {
        return context.resource.spec.items_of("libraries").iter().collect();
    }
    let users = context.resource.tasks_and_nested().filter(|task| match (task.compute(), cluster.written.role) {
        (Compute::Shared(key), ClusterRole::Shared(Some(own))) => key.as_str() == Some(own),
        (Compute::Own(spec), _) => std::ptr::eq(spec, cluster.written.spec),
        _ => false,
    });
    users.flat_map(|task| task.spec.items_of("libraries")).collect()
}

fn retired(cluster: &EffectiveCluster<'_>, release: Release, library: &Node) -> Option<Finding> {
    let (format, location) = library.fields().next()?;
    let in_dbfs_root = location
        .as_str()?
        .strip_prefix("dbfs:/")
        .is_some_and(|path| !path.starts_with("Volumes/") && !path.starts_with("mnt/"));
    let (message, help) = if format == "egg" && release.is_at_least(14, 0) {
        ("eggs cannot be installed on Databricks Runtime 14 and later", "build a wheel")
    } else if in_dbfs_root
        && release.is_at_least(15, 0)
        && cluster.field("spark_conf").key(ALLOWS_DBFS).flag().or(false) == Some(false)
    {
        (
            "libraries in the DBFS root are disabled on Databricks Runtime 15 and later",
            "keep it in a volume or in the workspace",
        )
    } else {
        return None;
    };
    Some(Finding::warning(RULE, location.span(), message).at_value(location, &cluster.written.describe()).help(help))
}
