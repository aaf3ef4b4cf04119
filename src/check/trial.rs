//! Checking one resource by itself, which may be an edited copy that is in no file yet.

use super::{Registry, comments, exceptions, levels};
use crate::analysis::Analysis;
use crate::model::{Finding, Resource, rule};

impl Registry {
    /// What the rules find in a resource, without prices and before exceptions. What Databricks would refuse keeps its
    /// own severity, whatever the config makes of it.
    pub fn findings_in(&self, analysis: &Analysis, resource: &Resource) -> Vec<Finding> {
        let mut findings = self.run_on_each(analysis, None, &[resource]);
        if !self.is_on(rule::POLICY_VIOLATION) {
            findings.retain(|finding| finding.rule != rule::POLICY_VIOLATION);
            let judged = resource
                .clusters()
                .into_iter()
                .flat_map(|cluster| analysis.policies.judge(&analysis.inventory, &cluster));
            findings.extend(judged.filter(|finding| finding.rule == rule::POLICY_VIOLATION));
        }
        let (mut refusals, mut others): (Vec<_>, Vec<_>) = findings.into_iter().partition(Finding::is_a_refusal);
        levels::apply(analysis, &mut others);
        refusals.extend(others);
        refusals
    }
}

impl Finding {
    /// Whether the finding is about something that a policy or Databricks itself refuses.
    pub fn is_a_refusal(&self) -> bool {
        [rule::POLICY_VIOLATION, rule::INVALID_SPEC].contains(&self.rule)
    }
}

/// Whether an `[[ignore]]` entry that has not expired silences a finding.
pub fn is_ignored_by_config(analysis: &Analysis, finding: &Finding) -> bool {
    let settings = &analysis.settings;
    let mut in_force = settings.config.ignore.iter().filter(|one| one.expired_after(settings.as_of).is_none());
    in_force.any(|ignore| exceptions::covers(analysis, ignore, finding))
}

/// Whether a comment at its line silences a finding.
pub fn is_ignored_by_comment(analysis: &Analysis, finding: &Finding) -> bool {
    let file = analysis.sources.file(finding.span.file);
    let names = comments::for_line(&file, file.line_index(finding.span.start as usize)).flat_map(|one| one.rules);
    names.flatten().any(|name| name == finding.rule.0)
}
