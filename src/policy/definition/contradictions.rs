//! Rules that, alone or together, let no cluster pass.

use rust_decimal::Decimal;

use super::path::{has_attribute, is_exempt};
use super::rule::{Constraint, Rule};
use super::{Policy, size};
use crate::model::{ClusterType, Finding, Severity, rule};
use crate::text;

/// The findings about rules that contradict each other, and the types of cluster that certainly cannot pass them.
pub fn find(policy: &Policy) -> (Vec<Finding>, Vec<ClusterType>) {
    let required = |path: &str| policy.rule(path).filter(|rule| rule.is_required());
    let forbidden = |path: &str| policy.rule(path).filter(|rule| rule.is_forbidden());
    let (mut findings, mut stopped) = (Vec::new(), Vec::new());
    let mut report = |rule: &Rule, other: Option<&Rule>, severity: Severity, reason: String| {
        let Some((types, clusters)) = shut_out(policy, rule) else { return };
        // Where both kinds of size are required, a cluster is held to the rules of its own kind alone.
        let is_of_size = rule.path.is_autoscale() || rule.path.as_str() == "num_workers";
        let severity = if is_of_size && size::both_required(policy).is_some() { Severity::Warning } else { severity };
        if severity == Severity::Error {
            stopped.extend(types);
        }
        let message = format!("no {clusters} can satisfy policy \"{}\": {reason}", policy.name);
        let finding =
            Finding::new(rule::UNSATISFIABLE_POLICY, severity, rule.span, message).attribute(rule.path.as_str());
        findings.push(match other {
            Some(other) => finding.related(other.span, "the other rule"),
            None => finding,
        });
    };

    for rule in policy.rules.iter().filter(|rule| rule.is_required() && !rule.path.is_wildcard()) {
        let path = rule.path.as_str();
        match (&rule.constraint, rule.bounds()) {
            (Constraint::Range { .. }, (Some(min), Some(max))) if min > max => {
                report(rule, None, Severity::Error, format!("{path} must be at least {min} and at most {max}"));
            }
            (Constraint::Allowlist(list), _) if list.is_list() && list.items().is_empty() => {
                report(rule, None, Severity::Error, format!("{path} is required, and its allowlist is empty"));
            }
            _ => {}
        }
    }
    if let (Some(least), Some(most)) = (required("autoscale.min_workers"), required("autoscale.max_workers"))
        && let ((Some(min), _), (_, Some(max))) = (least.bounds(), most.bounds())
        && min > max
    {
        report(
            least,
            Some(most),
            Severity::Error,
            format!("autoscale.min_workers is at least {min}, and autoscale.max_workers at most {max}"),
        );
    }
    if let Some((workers, autoscale)) = size::both_required(policy) {
        let reason =
            format!("it requires both num_workers and {}, and a cluster has one or the other", autoscale.path.as_str());
        // It is only a warning, since only the workspace's form is known to refuse such a cluster.
        report(workers, Some(autoscale), Severity::Warning, reason);
    }
    if let (Some(workers), Some(autoscale)) =
        (forbidden("num_workers"), forbidden("autoscale.max_workers").or(forbidden("autoscale.min_workers")))
    {
        report(workers, Some(autoscale), Severity::Error, "it forbids both a fixed size and autoscaling".to_owned());
    }
    if let Some(version) = forbidden("spark_version") {
        report(version, None, Severity::Error, "it forbids spark_version, which a cluster needs".to_owned());
    }
    if let (Some(driver), Some(workers)) = (required("driver_instance_pool_id"), forbidden("instance_pool_id")) {
        report(
            driver,
            Some(workers),
            Severity::Error,
            "it requires a pool for the driver and forbids one for the workers".to_owned(),
        );
    }
    if let Some(types) = policy
        .rule("cluster_type")
        .filter(|rule| !matches!(&rule.constraint, Constraint::Allowlist(list) if list.items().is_empty()))
        && policy.types().next().is_none()
    {
        report(types, None, Severity::Error, "it allows none of the types all-purpose, job and dlt".to_owned());
    }
    let fixed_above_zero = |rule: &&Rule| rule.fixed_value().and_then(|value| value.as_number()) > Some(Decimal::ZERO);
    if let Some(idle) = policy
        .rule("autotermination_minutes")
        .filter(fixed_above_zero)
        .filter(|_| !policy.allows_type(ClusterType::AllPurpose))
    {
        let reason =
            "it is for automated clusters only, and fills in an auto-termination, which they refuse".to_owned();
        report(idle, policy.rule("cluster_type"), Severity::Error, reason);
    }
    (findings, stopped)
}

/// The types of cluster that an impossible rule stops, also in words. `None` if the policy allows only types to which
/// the rule does not apply.
fn shut_out(policy: &Policy, rule: &Rule) -> Option<(Vec<ClusterType>, String)> {
    let meets_it = |cluster_type: &ClusterType| {
        let is_exempt = is_exempt(*cluster_type, &rule.path) && rule.fixed_value().is_none();
        has_attribute(*cluster_type, &rule.path) && !is_exempt
    };
    let (stopped, spared): (Vec<_>, Vec<_>) = policy.types().partition(meets_it);
    let cloud = rule.path.cloud().map(|cloud| format!(" on {cloud}")).unwrap_or_default();
    let types: Vec<&str> = stopped.iter().map(|own| own.noun()).collect();
    match (types.is_empty(), spared.is_empty()) {
        (_, true) => Some((stopped, format!("cluster{cloud}"))),
        (true, false) => None,
        (false, false) => Some((stopped, format!("{} cluster{cloud}", text::join(&types, "or")))),
    }
}
