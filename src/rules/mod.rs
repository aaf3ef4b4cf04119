//! The rules: one file a rule, each listed once here, each with a page under `rules/`.

mod invalid_schedule;
mod job_on_all_purpose;
mod policy;
mod spec;
mod subject;
mod unsupported_runtime;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::model::{Finding, Resource, Severity, rule};
use subject::{Shared, Subject};

pub struct Rule {
    pub id: &'static str,
    /// What its findings usually are. Each finding has a severity of its own.
    pub severity: Severity,
    /// Feeds `explain`, SARIF and the manual.
    pub page: &'static str,
    /// `None` where a reader, or another rule's check, reports it.
    check: Option<fn(&Subject<'_>, &mut Vec<Finding>)>,
}

macro_rules! rules {
    ($($id:literal, $severity:ident $(, $check:path)?;)*) => {
        &[$(Rule {
            id: $id,
            severity: Severity::$severity,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            check: rules!(@check $($check)?),
        }),*]
    };
    (@check) => { None };
    (@check $check:path) => { Some($check) };
}

pub const RULES: &[Rule] = rules! {
    "syntax-error", Error;
    "suspicious-syntax", Warning;
    "invalid-bundle", Error;
    "undefined-reference", Error;
    "unknown-field", Warning, spec::check_shape;
    "invalid-spec", Error, spec::check;
    "suspicious-spec", Warning;
    "invalid-schedule", Error, invalid_schedule::check;
    "unsupported-runtime", Warning, unsupported_runtime::check;
    "policy-violation", Error, policy::check;
    "invalid-policy", Error;
    "suspicious-policy", Warning;
    "unsatisfiable-policy", Error;
    "job-on-all-purpose", Warning, job_on_all_purpose::check;
    "unknown-policy", Note;
    "unchecked-value", Note;
    "not-analysed", Note;
};

pub fn find(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id == id)
}

/// Every rule on every selected resource, and on the policies that flags and the config attach.
pub fn run(analysis: &Analysis) -> Vec<Finding> {
    let shared = Shared::new(analysis);
    let resources: Vec<&Resource> = analysis.inventory.selected().collect();
    let check = |resource: &&Resource| {
        let subject = Subject::new(&shared, resource);
        let mut findings = Vec::new();
        RULES.iter().filter_map(|rule| rule.check).for_each(|check| check(&subject, &mut findings));
        findings.into_iter().map(|finding| finding.about(resource)).collect::<Vec<_>>()
    };
    let mut findings: Vec<Finding> = resources.par_iter().flat_map_iter(check).collect();
    findings.extend(policy::faults(analysis));
    drop_what_the_tool_refused(analysis, &mut findings);
    findings
}

/// Where the deploy tool refuses an attribute, what the API would say of it is the same fault again.
fn drop_what_the_tool_refused(analysis: &Analysis, findings: &mut Vec<Finding>) {
    let is_refusal = |finding: &&Finding| finding.rule == rule::INVALID_SPEC && finding.attribute.is_some();
    let refusals: Vec<&Finding> = analysis.inventory.findings.iter().filter(is_refusal).collect();
    let repeats = |finding: &Finding, refusal: &Finding| {
        (finding.span, &finding.resource, &finding.target) == (refusal.span, &refusal.resource, &refusal.target)
            && finding.attribute.as_ref().is_none_or(|attribute| Some(attribute) == refusal.attribute.as_ref())
    };
    findings.retain(|finding| {
        ![rule::INVALID_SPEC, rule::SUSPICIOUS_SPEC].contains(&finding.rule)
            || !refusals.iter().any(|refusal| repeats(finding, refusal))
    });
}

impl Rule {
    /// The first paragraph of its page, on one line.
    pub fn summary(&self) -> String {
        self.page.lines().skip(2).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}
