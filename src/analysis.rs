//! One reading of a project: what every command starts from.

use crate::config::{Options, Settings};
use crate::error::Fatal;
use crate::model::{Finding, Inventory, Severity, rule};
use crate::policy::Policies;
use crate::read;
use crate::source::Sources;

pub struct Analysis {
    pub sources: Sources,
    pub settings: Settings,
    pub inventory: Inventory,
    pub policies: Policies,
}

impl Analysis {
    pub fn new(sources: Sources, options: &Options) -> Result<Self, Fatal> {
        let settings = Settings::resolve(&sources, options)?;
        Self::with_settings(sources, settings)
    }

    /// Reads other files, such as an older revision or an edited copy, under settings that are already resolved.
    pub fn with_settings(sources: Sources, settings: Settings) -> Result<Self, Fatal> {
        let inventory = read::read(&sources, &settings)?;
        let policies = Policies::new(&sources, &settings, &inventory);
        Ok(Self { sources, settings, inventory, policies })
    }

    /// What reading had to leave out. A command that lists no findings still has to show these.
    pub fn gaps(&self) -> Vec<Finding> {
        let is_gap = |finding: &&Finding| finding.rule == rule::NOT_ANALYSED || is_unreadable(finding);
        self.inventory.findings.iter().filter(is_gap).cloned().collect()
    }

    pub fn has_unreadable_input(&self) -> bool {
        self.inventory.findings.iter().any(is_unreadable)
    }
}

fn is_unreadable(finding: &Finding) -> bool {
    finding.severity == Severity::Error
        && [rule::SYNTAX_ERROR, rule::INVALID_BUNDLE, rule::UNDEFINED_REFERENCE].contains(&finding.rule)
}
