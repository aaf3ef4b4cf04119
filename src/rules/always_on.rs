//! `always-on`: a job or pipeline that runs all month.

use super::{Subject, amounts};
use crate::model::{Field, Finding, Kind};

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let resource = subject.resource;
    let runs_all_month = match resource.kind {
        Kind::Job => resource.is_continuous() && resource.is_unattended(),
        Kind::Pipeline => resource.spec.field("continuous").flag() == Field::Known(true),
        _ => false,
    };
    if runs_all_month {
        let span = resource.spec.key_span("continuous").unwrap_or(resource.span);
        let mut finding = Finding::note("always-on", span, format!("{} runs all month", resource.describe()));
        finding.notes.extend(subject.estimate().and_then(|estimate| amounts::cost_note(estimate, "it")));
        findings.push(finding.help("a schedule or a trigger may keep the data fresh enough"));
    }
}
