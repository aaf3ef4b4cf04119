//! The findings of a check for a terminal: in full with repeats folded, a line each, or as counts by rule.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::merge::{self, Merged};
use super::terminal::{self, BOLD};
use crate::model::{Finding, RuleId, Severity};
use crate::source::{Sources, Span};
use crate::text::{count, distinct, printable};

/// How many findings of one rule a long report draws in full.
const DRAWN: usize = 3;
/// A report with more findings than this is long: it shortens repeats, and ends with the count for each rule.
const SHORT: usize = 10;

/// Findings of one rule and severity.
type ByRule<'a, 'b> = IndexMap<(RuleId, Severity), Vec<&'b Merged<'a>>>;

/// Draws findings on their lines. Unless `all` are asked for, a long report folds each rule's repeats: those that fail
/// the run to a line each, and the others to a count.
pub fn text(sources: &Sources, findings: &[Finding], all: bool, fails: impl Fn(&Finding) -> bool) -> String {
    let merged = merge::by_cause(findings);
    if merged.len() <= SHORT {
        return terminal::merged(sources, &Vec::from_iter(&merged));
    }
    let by_rule = by_rule(&merged);
    let mut report = terminal::merged(sources, &drawn(&merged, all));
    for ((rule, severity), of_rule) in by_rule.iter().filter(|(_, of_rule)| !all && is_folded(of_rule)) {
        let rest = &of_rule[DRAWN..];
        let files = count(distinct(rest.iter().map(|one| one.first.span.file)).len(), "file");
        report += &format!(
            "{BOLD}{} more {severity}s of {rule}{BOLD:#}, in {files}. --all shows them in full.\n",
            rest.len()
        );
        report.extend(rest.iter().filter(|one| fails(one.first)).map(|one| line(sources, one)));
        report += "\n";
    }
    report + &table(&by_rule) + "\n"
}

/// The rule and place of each finding that [`text`] draws in full. Only those need their amounts.
pub fn in_full(findings: &[Finding], all: bool) -> FxHashSet<(RuleId, Span)> {
    drawn(&merge::by_cause(findings), all).iter().map(|one| (one.first.rule, one.first.span)).collect()
}

fn drawn<'a, 'b>(merged: &'b [Merged<'a>], all: bool) -> Vec<&'b Merged<'a>> {
    let by_rule = by_rule(merged);
    let is_drawn = |one: &&Merged<'_>| {
        let of_rule = &by_rule[&(one.first.rule, one.first.severity)];
        !is_folded(of_rule) || of_rule[..DRAWN].iter().any(|early| std::ptr::eq(*early, *one))
    };
    merged.iter().filter(|one| all || merged.len() <= SHORT || is_drawn(one)).collect()
}

fn is_folded(of_rule: &[&Merged<'_>]) -> bool {
    of_rule.len() > DRAWN + 1
}

/// `file:line:column: severity[rule] message`, which editors and `grep` can follow.
pub fn concise(sources: &Sources, findings: &[Finding]) -> String {
    merge::for_people(findings).iter().map(|one| line(sources, one)).collect()
}

pub fn statistics(findings: &[Finding]) -> String {
    table(&by_rule(&merge::by_cause(findings)))
}

pub fn statistics_json(findings: &[Finding]) -> String {
    let row = |((rule, severity), all): (&(RuleId, Severity), &Vec<&Merged<'_>>)| json!({"rule": rule, "severity": severity, "count": all.len(), "fixable": fixable(all)});
    super::json_document(json!({"statistics": by_rule(&merge::by_cause(findings)).iter().map(row).collect::<Json>()}))
}

/// The commonest first.
fn by_rule<'a, 'b>(merged: &'b [Merged<'a>]) -> ByRule<'a, 'b> {
    let mut groups = ByRule::new();
    for one in merged {
        groups.entry((one.first.rule, one.first.severity)).or_default().push(one);
    }
    groups.sort_by(|a, ours, b, theirs| (theirs.len(), b.1, a.0).cmp(&(ours.len(), a.1, b.0)));
    groups
}

fn table(by_rule: &ByRule<'_, '_>) -> String {
    let width = by_rule.values().map(|all| all.len().to_string().len()).max().unwrap_or(0);
    let row = |((rule, severity), all): (&(RuleId, Severity), &Vec<&Merged<'_>>)| {
        let fixable = Some(fixable(all)).filter(|number| *number > 0).map(|number| format!(" ({number} fixable)"));
        format!("{:>width$}  {:<7}  {rule}{}\n", all.len(), severity.to_string(), fixable.unwrap_or_default())
    };
    by_rule.iter().map(row).collect()
}

fn fixable(all: &[&Merged<'_>]) -> usize {
    all.iter().filter(|one| one.first.fix().is_some()).count()
}

fn line(sources: &Sources, merged: &Merged<'_>) -> String {
    let (finding, at) = (merged.first, sources.locate(merged.first.span));
    let place = format!("{}:{}:{}", at.file, at.line, at.column);
    format!("{}\n", printable(&format!("{place}: {}[{}] {}", finding.severity, finding.rule, merged.headline())))
}
