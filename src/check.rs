//! A whole check: every finding in a fixed order, and a count of what was and was not checked.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::model::{Finding, Kind, Severity, rule};
use crate::policy::Governance;
use crate::rules;

pub struct Check {
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

/// What was looked at. Each count is of distinct things, however many targets hold them.
#[derive(Debug, Default)]
pub struct Coverage {
    pub files: usize,
    pub resources: Vec<(Kind, usize)>,
    pub targets: usize,
    pub policies_used: usize,
    pub clusters_checked: usize,
    pub clusters_without_policy: usize,
    pub clusters_with_unknown_policy: usize,
}

pub fn check(analysis: &Analysis) -> Check {
    let mut findings = rules::run(analysis);
    findings.extend(analysis.inventory.findings.iter().cloned());
    let sources = &analysis.sources;
    findings.retain(|finding| {
        !analysis.settings.is_excluded(&sources.file(finding.span.file).path) || finding.resource.is_some()
    });
    findings.sort_by_cached_key(|finding| {
        let Finding { span, rule, message, resource, target, .. } = finding;
        (sources.file(span.file).name.clone(), span.start, *rule, message.clone(), resource.clone(), target.clone())
    });
    findings.dedup();
    Check { findings, coverage: Coverage::of(analysis) }
}

impl Check {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub fn unchecked(&self) -> usize {
        self.findings.iter().filter(|finding| is_about_a_gap(finding)).count()
    }

    pub fn found_nothing(&self) -> bool {
        self.coverage.resources.is_empty()
    }
}

/// Whether a finding says that something was not checked.
pub fn is_about_a_gap(finding: &Finding) -> bool {
    [rule::UNCHECKED_VALUE, rule::UNKNOWN_POLICY, rule::NOT_ANALYSED].contains(&finding.rule)
}

impl Coverage {
    fn of(analysis: &Analysis) -> Self {
        let Analysis { inventory, policies, .. } = analysis;
        let (mut resources, mut targets, mut used) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        let [mut checked, mut without, mut unknown] = [(); 3].map(|()| FxHashSet::default());
        for resource in inventory.selected() {
            let identity =
                (resource.kind, &resource.project, &resource.key, resource.target.is_none().then_some(resource.span));
            resources.insert(identity);
            targets.extend(resource.target.as_deref().filter(|target| *target != "default"));
            for cluster in resource.clusters() {
                let governance = policies.governing(inventory, &cluster);
                used.extend(
                    governance
                        .policies()
                        .iter()
                        .map(|policy| &inventory.resources()[policy.position])
                        .map(|policy| (policy.span, &policy.key)),
                );
                let tally = match governance {
                    Governance::Known(_) => &mut checked,
                    Governance::None => &mut without,
                    Governance::Unknown(_) => &mut unknown,
                };
                tally.insert((identity, cluster.role));
            }
        }
        let files = inventory.files.iter().copied().chain(inventory.selected().map(|resource| resource.span.file));
        let of_kind = |kind: Kind| (kind, resources.iter().filter(|(own, ..)| *own == kind).count());
        Self {
            files: files.collect::<FxHashSet<_>>().len(),
            resources: Kind::ALL.into_iter().map(of_kind).filter(|(_, count)| *count > 0).collect(),
            targets: targets.len(),
            policies_used: used.len(),
            clusters_checked: checked.len(),
            clusters_without_policy: without.len(),
            clusters_with_unknown_policy: unknown.len(),
        }
    }
}
