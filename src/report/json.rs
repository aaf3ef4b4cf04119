//! Findings as JSON: one for each target.

use serde_json::{Value as Json, json};

use crate::check::Check;
use crate::model::{Finding, Related, Severity};
use crate::source::{Location, Sources, Span};

pub fn check(sources: &Sources, check: &Check) -> String {
    let coverage = &check.coverage;
    super::json_document(json!({
        "findings": findings(sources, &check.findings),
        "fixed": check.fixed,
        "summary": {
            "files": coverage.files,
            "resources": coverage.resources.iter().map(|(_, count)| count).sum::<usize>(),
            "clusters_checked": coverage.clusters_checked,
            "clusters_without_policy": coverage.clusters_without_policy,
            "unchecked": check.unchecked(),
            "errors": check.count(Severity::Error),
            "warnings": check.count(Severity::Warning),
            "notes": check.count(Severity::Note),
            "ignored": check.ignored,
            "in_baseline": check.in_baseline,
            "fixable": check.findings.iter().filter_map(Finding::fix).count(),
            "fixed": check.fixed.len(),
        },
    }))
}

pub fn findings(sources: &Sources, findings: &[Finding]) -> Json {
    let related = |related: &Related| {
        let mut entry = json!(locate(sources, related.span));
        entry["message"] = json!(related.message);
        entry
    };
    let entry = |finding: &Finding| {
        let at = locate(sources, finding.span);
        json!({
            "rule": finding.rule, "severity": finding.severity, "message": finding.message, "help": finding.help,
            "notes": finding.notes, "file": at.file, "line": at.line, "column": at.column, "end_line": at.end_line,
            "end_column": at.end_column, "related": finding.related.iter().map(related).collect::<Json>(),
            "resource": finding.resource, "project": finding.project, "target": finding.target, "attribute": finding.attribute,
            "fix": finding.fix().map(|fix| json!({"safety": fix.safety, "description": fix.outcome})),
        })
    };
    findings.iter().map(entry).collect()
}

/// Where a report points: a value of many lines is pointed at by its first.
pub fn locate(sources: &Sources, span: Span) -> Location {
    let file = sources.file(span.file);
    file.locate(file.first_line(span))
}
