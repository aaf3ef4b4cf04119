//! What the policies and the house rules say of a resource, with the user's edits made.

use std::cell::LazyCell;
use std::cmp::Reverse;

use super::controls::cluster;
use super::project::Model;
use crate::check::{self, Registry};
use crate::cost::{AdjustableCluster, Detail, WhatIf};
use crate::model::{Finding, Resource, Severity};
use crate::report::place;
use crate::text;

pub struct Verdict {
    pub tone: &'static str,
    pub heading: String,
    /// Each message, and where its rule is.
    pub lines: Vec<(String, Option<String>)>,
}

impl Verdict {
    /// `None` for what has no cluster and breaks no house rule.
    pub fn new(model: &Model, clusters: &[AdjustableCluster], what_if: &WhatIf) -> Option<Self> {
        let results: Vec<_> = clusters.iter().map(|own| model.policy_result(own, &what_if.scenario.settings)).collect();
        let mut findings: Vec<(&AdjustableCluster, &Finding)> = Vec::new();
        for (cluster, result) in clusters.iter().zip(&results) {
            findings.extend(result.findings.iter().map(|finding| (cluster, finding)));
        }
        findings.sort_by_key(|(_, finding)| Reverse(finding.severity));
        let of_house = house_findings(model, clusters, what_if);
        let worst = findings.first().map(|(_, finding)| finding.severity);
        let names = text::join(&text::distinct(results.iter().flat_map(|result| &result.policies)), "and");
        let ungoverned = results.iter().filter(|result| result.policies.is_empty()).count();
        let (tone, heading) = match worst {
            _ if let Some(first) = of_house.first().filter(|first| Some(first.severity) > worst) => {
                let heading = if check::is_about_a_gap(first) { "Not fully checked" } else { "Breaks a house rule" };
                (if first.severity == Severity::Error { "bad" } else { "caution" }, heading.into())
            }
            _ if clusters.is_empty() => return None,
            Some(Severity::Error) => ("bad", "Breaks its policy".into()),
            Some(Severity::Warning) => ("caution", "May break its policy".into()),
            Some(Severity::Note) => ("caution", "Not fully checked".into()),
            None if names.is_empty() && !model.analysis().settings.config.house_rules.is_empty() => {
                ("good", "Breaks no house rule; no policy applies".into())
            }
            None if names.is_empty() => ("quiet", "No policy applies, so nothing was checked".into()),
            None if ungoverned > 0 => {
                ("good", format!("Allowed by policy {names}; none applies to {}", text::count(ungoverned, "cluster")))
            }
            None => ("good", format!("Allowed by policy {names}")),
        };
        let rule_of =
            |finding: &Finding| finding.related.last().map(|rule| place(&model.analysis().sources, rule.span));
        let line = |(cluster, finding): (&AdjustableCluster, &Finding)| {
            let subject = if clusters.len() > 1 { format!("In {}, ", cluster::title(cluster)) } else { String::new() };

            (subject + &finding.message, rule_of(finding))
        };
        let line_of_house = |finding: &Finding| {
            let name = if check::is_about_a_gap(finding) { String::new() } else { format!("{}: ", finding.rule) };
            (name + &finding.message, rule_of(finding))
        };
        let lines = findings.into_iter().map(line).chain(text::distinct(of_house.iter().map(line_of_house)));
        Some(Self { tone, heading, lines: lines.collect() })
    }
}

/// What the house rules find in the changed resource and in the all-purpose clusters that it runs on, the worst first.
fn house_findings(model: &Model, clusters: &[AdjustableCluster], what_if: &WhatIf) -> Vec<Finding> {
    let (analysis, scenario) = (model.analysis(), &what_if.scenario);
    let registry = Registry::new(&analysis.settings.config);
    let mut findings = Vec::new();
    for id in text::distinct(clusters.iter().map(|cluster| cluster.owner.id).chain([what_if.estimate.id])) {
        let written: &Resource = scenario.resource(id);
        let own = clusters.iter().filter(|cluster| cluster.owner.id == id);
        let mut changes = Vec::from_iter(own.flat_map(|cluster| cluster.changes(&scenario.settings)));
        changes.extend(scenario.settings.sets.iter().flat_map(|set| set.changes_to(written)));
        let estimate = LazyCell::new(|| scenario.detailed_estimate(written, Detail::OwnCost));
        findings.extend(registry.house_findings(analysis, &written.changed(&changes), &|| estimate.as_ref()));
    }
    findings.retain(|one| !check::is_ignored_by_config(analysis, one) && !check::is_ignored_by_comment(analysis, one));
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}
