//! A cluster's runtime, and the engine and access mode that must suit it.

use super::report::{ClusterReport, error_if};
use crate::model::{ClusterType, Field, older_access_mode};
use crate::runtime::{Release, VersionKey};
use crate::text;

const PATH: &str = "spark_version";

pub(super) fn check(report: &mut ClusterReport<'_, '_>) {
    let cluster = report.cluster;
    let version = cluster.field(PATH).known().filter(|_| cluster.written.cluster_type() != ClusterType::Pipeline);
    let Some(written) = version.and_then(|version| version.as_text()) else { return };
    let Some(key) = VersionKey::parse(&written) else { return check_unparsed(report, &written) };

    if let Some(built_for) = key.release.scala_versions().filter(|versions| !versions.contains(&key.scala)) {
        let versions: Vec<String> = built_for.iter().map(|minor| format!("2.{minor}")).collect();
        // A release that is newer than the table may have any.
        report.add(
            error_if(key.release.support().is_some()),
            PATH,
            format!(
                "Databricks Runtime {} is built for Scala {}, not 2.{}",
                key.release,
                text::join(&versions, "and"),
                key.scala
            ),
        );
    }
    let key = if cluster.field("use_ml_runtime").flag() == Field::Known(true) { key.with("ml") } else { key };
    check_engine(report, &key);
    let mode = cluster.field("data_security_mode").str().known().map(older_access_mode);
    if key.has("ml") && mode == Some("USER_ISOLATION") {
        report.warn("data_security_mode", "an ML runtime needs the dedicated access mode to use Unity Catalog");
    }
}

fn check_unparsed(report: &mut ClusterReport<'_, '_>, written: &str) {
    let quoted = text::shorten(written, 60);
    let is_bare_number = written.chars().all(|c| c.is_ascii_digit() || c == '.');
    let finding = if written.starts_with("auto:") {
        let message = format!("\"{quoted}\" is a value for policies; in a cluster it is an invalid version");
        if report.cluster.effective.has_policy { report.warn(PATH, message) } else { report.refuse(PATH, message) }
    } else if written.starts_with("custom:")
        || written.starts_with("apache-spark-")
        || Release::of_key(written).is_some()
    {
        return;
    } else if is_bare_number || written.contains(' ') {
        report.refuse(PATH, format!("\"{quoted}\" is not a runtime's key"))
    } else {
        report.warn(PATH, format!("\"{quoted}\" does not look like a runtime's key"))
    };
    finding.help =
        Some("a key reads like \"17.3.x-scala2.13\"; `databricks clusters spark-versions` lists them".to_owned());
}

fn check_engine(report: &mut ClusterReport<'_, '_>, key: &VersionKey<'_>) {
    const ENGINE: &str = "runtime_engine";
    let is_fetched = report.cluster.written.owner.facts.fetched;
    match report.cluster.field(ENGINE).str() {
        Field::Known("STANDARD") if key.has("photon") => {
            report.refuse(ENGINE, "runtime_engine is STANDARD, but the runtime's key says photon")
        }
        Field::Known("PHOTON") if key.has("gpu") => report.refuse(ENGINE, "Photon does not run on a GPU runtime"),
        Field::Known("PHOTON") if key.has("ml") && !key.release.is_at_least(15, 2) => {
            report.refuse(ENGINE, "Photon runs on ML runtimes only from 15.2")
        }
        Field::Known("PHOTON") if key.has("photon") && !is_fetched => {
            report.warn(ENGINE, "with runtime_engine PHOTON, the runtime's key should not say -photon- too")
        }
        _ => return,
    };
}
