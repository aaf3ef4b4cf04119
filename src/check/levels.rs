//! Severities as the config sets them.

use crate::analysis::Analysis;
use crate::config::{Level, Levels, Settings};
use crate::error::Fatal;
use crate::model::Finding;
use crate::rules;

/// Gives each finding its configured severity, and drops those of rules that are off.
pub(super) fn apply(analysis: &Analysis, findings: &mut Vec<Finding>) {
    findings.retain_mut(|finding| match level(analysis, finding).map(Level::severity) {
        Some(None) => false,
        configured => {
            finding.severity = configured.flatten().unwrap_or(finding.severity);
            true
        }
    });
}

/// The last override that fits wins, then `[rules]`.
fn level(analysis: &Analysis, finding: &Finding) -> Option<Level> {
    let config = &analysis.settings.config;
    let fitting =
        config.overrides.iter().rev().filter(|one| {
            super::is_within(analysis, finding, &one.path) && one.target.admits(finding.target.as_deref())
        });
    let in_table = |levels: &Levels| levels.get(finding.rule).copied();
    fitting.map(|one| &one.rules).chain([&config.rules]).find_map(in_table)
}

/// A misspelt rule in the config must not be ignored.
pub fn validate_rule_names(settings: &Settings) -> Result<(), Fatal> {
    let (config, Some(file)) = (&settings.config, &settings.config_file) else { return Ok(()) };
    let tables = config.overrides.iter().map(|one| &one.rules).chain([&config.rules]);
    let in_tables = tables.flat_map(Levels::keys).map(|name| (name.get_ref(), name.span()));
    let in_ignores =
        config.ignore.iter().flat_map(|ignore| ignore.rule.get_ref().0.iter().map(|name| (name, ignore.rule.span())));
    for (name, range) in in_tables.chain(in_ignores) {
        let at = file.locate(file.span(range));
        rules::find(name).map_err(|reason| Fatal(format!("{}:{}:{}: {reason}", at.file, at.line, at.column)))?;
    }
    Ok(())
}
