//! `runtime-ending`: a release whose support ends soon.

use jiff::ToSpan;

use crate::graph::Relation;
use crate::lint::{EffectiveCluster, RuleContext};
use crate::model::{Action, Change, Cluster, Finding, Node, Provenance, Remedy, Safety, rule};
use crate::runtime::{self, Release, VersionKey};

const DAYS_OF_NOTICE: i64 = 90;
const PATH: &str = "spark_version";

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    let today = context.analysis.settings.as_of;
    let horizon = today.saturating_add(DAYS_OF_NOTICE.days());
    for cluster in &context.clusters {
        let Some(key) = cluster.runtime() else { continue };
        let Some(support) = key.release.support() else { continue };
        let Some(end) = support.end.filter(|end| (today..=horizon).contains(end)) else { continue };
        let verb = if support.is_confirmed { "reaches" } else { "is expected to reach" };
        let message = format!("Databricks Runtime {} {verb} its end of support on {end}", key.release);
        let finding = cluster.note("runtime-ending", PATH, message);
        let lasting = runtime::long_term_releases(today)
            .filter(|next| next.release > key.release && next.end.is_none_or(|end| end > horizon));
        findings.push(match lasting.last() {
            Some(next) => advise(finding, context, cluster, &key, next.release),
            None => finding.help("move to a newer release"),
        });
    }
}

fn advise(
    finding: Finding,
    context: &RuleContext<'_>,
    cluster: &EffectiveCluster<'_>,
    key: &VersionKey<'_>,
    release: Release,
) -> Finding {
    let scalas = release.scala_versions().unwrap_or_default();
    let mut moved = key.clone();
    moved.release = release;
    moved.scala =
        scalas.iter().copied().find(|scala| *scala == key.scala).or(scalas.last().copied()).unwrap_or(key.scala);
    let nearest = format!("{release}, the nearest long-term release");
    if cluster.spec().get(PATH).is_some_and(|node| node.origin.provenance == Provenance::Policy) {
        return finding
            .help(format!("the policy sets the runtime, so tell its owner about the date and about {nearest}"));
    }
    if is_refused(context, cluster, &moved) {
        return finding.help(format!("the cluster's policy does not allow {nearest}; choose a newer runtime that it allows, or tell its owner about the date"));
    }
    if let Some(library) = scala_library(context).filter(|_| moved.scala != key.scala) {
        let help = format!("rebuild the library for Scala 2.{}, then move to {nearest}", moved.scala);
        return finding.related(library.span(), format!("this library may need Scala 2.{}", key.scala)).help(help);
    }
    let change = Change::new([PATH], Action::Set(moved.to_string().as_str().into()));
    let remedy =
        Remedy { keeps_help: true, ..Remedy::new(Safety::Unsafe, format!("writes \"{moved}\""), vec![change]) };
    let path = context.resource.path_to(cluster.written.spec);
    finding.help(format!("move to {nearest}")).remedy(path.map(|path| remedy.within(&path)))
}

/// Whether the cluster's policy objects to another runtime.
fn is_refused(context: &RuleContext<'_>, cluster: &EffectiveCluster<'_>, key: &VersionKey<'_>) -> bool {
    let mut spec = cluster.written.spec.clone();
    spec.set(PATH, Node::new(key.to_string(), cluster.written.span));
    let findings =
        context.analysis.policies.judge(&context.analysis.inventory, &Cluster { spec: &spec, ..cluster.written });
    findings.iter().any(|found| found.rule == rule::POLICY_VIOLATION && found.attribute.as_deref() == Some(PATH))
}

/// A library of the resource, or of a job that runs on it, that may be built for one version of Scala.
fn scala_library<'a>(context: &RuleContext<'a>) -> Option<&'a Node> {
    let analysis = context.analysis;
    let jobs = analysis.graph.to(context.resource.id).iter().filter(|link| link.relation == Relation::RunsOn);
    let owners = std::iter::once(context.resource).chain(jobs.map(|link| &analysis.inventory[link.from]));
    let holders =
        owners.flat_map(|owner| std::iter::once(&owner.spec).chain(owner.tasks_and_nested().map(|task| task.spec)));
    let mut candidates = holders.flat_map(|holder| {
        let of_task = ["spark_jar_task", "spark_submit_task"]
            .into_iter()
            .filter_map(|task| holder.get(task))
            .map(|task| (task, true));
        let unknown_list = holder.get("libraries").filter(|list| list.is_unknown());
        of_task.chain(
            holder.items_of("libraries").iter().chain(unknown_list).map(|library| (library, may_be_scala(library))),
        )
    });
    candidates.find(|(_, is_scala)| *is_scala).map(|(library, _)| library)
}

/// Whether a library may be built for one version of Scala. A JAR does not say, and a Maven artifact has it in its
/// name.
fn may_be_scala(library: &Node) -> bool {
    let coordinates = library.field("maven.coordinates").str();
    !library.field("jar").is_absent() || coordinates.or("").is_none_or(|coordinates| coordinates.contains("_2.1"))
}
