//! `dbfs-artifact`: an init script or library in a place, or a format, that has been retired.

use crate::lint::{EffectiveCluster, RuleContext};
use crate::model::{Finding, Kind, Node};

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
    }
    let resource = context.resource;
    if let Some(cluster) = context.clusters.first().filter(|_| resource.kind == Kind::Cluster) {
        findings.extend(resource.spec.items_of("libraries").iter().filter_map(|library| retired(cluster, library)));
    }
    for task in resource.tasks_and_nested() {
        let libraries = task.spec.items_of("libraries");
        if !libraries.is_empty()
            && let Some(cluster) = context.cluster_of(task)
        {
            findings.extend(libraries.iter().filter_map(|library| retired(&cluster, library)));
        }
    }
}

fn retired(cluster: &EffectiveCluster<'_>, library: &Node) -> Option<Finding> {
    let release = cluster.runtime()?.release;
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
