//! Rules that, alone or together, let no cluster pass.

use rust_decimal::Decimal;

use super::rule::{Constraint, Rule};
use super::{Policy, size};
use crate::model::{ClusterType, Finding, Severity, rule};

pub(super) fn find(policy: &Policy) -> Vec<Finding> {
    let required = |path: &str| policy.rule(path).filter(|rule| rule.is_required());
    let forbidden = |path: &str| policy.rule(path).filter(|rule| rule.is_forbidden());
    let mut findings = Vec::new();
    let mut report = |rule: &Rule, other: Option<&Rule>, severity: Severity, reason: String| {
        let message = format!("no cluster can meet policy \"{}\": {reason}", policy.name);
        let finding =
            Finding::new(rule::UNSATISFIABLE_POLICY, severity, rule.span, message).attribute(rule.path.as_str());
        findings.push(other.into_iter().fold(finding, |finding, other| finding.related(other.span, "the other rule")));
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
        // Certain only for the workspace's own form.
        report(workers, Some(autoscale), Severity::Warning, reason);
    }
    if let (Some(workers), Some(autoscale)) =
        (forbidden("num_workers"), forbidden("autoscale.max_workers").or(forbidden("autoscale.min_workers")))
    {
        report(workers, Some(autoscale), Severity::Error, "it forbids both a fixed size and autoscaling".to_owned());
    }
    if let Some(version) = forbidden("spark_version")
        .filter(|_| policy.allows_type(ClusterType::Job) || policy.allows_type(ClusterType::AllPurpose))
    {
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
        && !ClusterType::ALL.into_iter().any(|cluster_type| policy.allows_type(cluster_type))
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
    findings
}
