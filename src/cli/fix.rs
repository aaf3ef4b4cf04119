//! The flags of `check` that edit files.

use super::output::{self, Output};
use crate::analysis::Analysis;
use crate::check::{self, Check};
use crate::error::Fatal;
use crate::model::Safety;
use crate::source::{clear_draft, paths};
use crate::{cost, fix, report};

#[derive(clap::Args)]
pub struct FixArgs {
    /// Fix what can be fixed safely, in JSON and YAML files, and report what remains
    #[arg(long, conflicts_with_all = ["write_baseline", "prune_baseline", "stdin_filename"])]
    pub fix: bool,
    /// Show the edits that --fix would make instead of a report, and write nothing
    #[arg(long, conflicts_with_all = ["format", "write_baseline", "prune_baseline"])]
    pub diff: bool,
    /// With --fix or --diff, include the fixes that change how a job or cluster runs
    #[arg(long)]
    unsafe_fixes: bool,
}

impl FixArgs {
    /// Fixes the files, and gives what remains. `analysis` is then that of the fixed files.
    pub fn apply(&self, analysis: &mut Analysis, prices: &cost::Settings) -> Result<Check, Fatal> {
        refuse_standard_input(analysis)?;
        for file in analysis.sources.all_loaded() {
            // A folder that cannot be written to holds no draft of ours, or none that this run could remove.
            let _ = clear_draft(&file.path);
        }
        let check = check::check(analysis, prices);
        let Some(repaired) = fix::repair(analysis, prices, &check, self.allowed())? else { return Ok(check) };
        fix::save(&repaired.files)?;
        *analysis = repaired.analysis;
        Ok(repaired.check)
    }

    /// Writes the edits as a patch. Gives the findings as they stand, since no file changes.
    pub fn show(&self, analysis: &Analysis, prices: &cost::Settings, to: &Output<'_>) -> Result<Check, Fatal> {
        refuse_standard_input(analysis)?;
        let check = check::check(analysis, prices);
        let repaired = fix::repair(analysis, prices, &check, self.allowed())?;
        to.write(
            &repaired
                .as_ref()
                .map(|done| report::patch::patch(&done.files, &analysis.sources, &done.analysis.sources))
                .unwrap_or_default(),
        )?;

        let (after, outcome) = repaired.as_ref().map_or((analysis, &check), |done| (&done.analysis, &done.check));
        let mut remaining = outcome.findings.clone();
        fix::offer(after, prices, &mut remaining);
        output::tell(&report::fixes::preview(&outcome.fixed, &remaining));
        Ok(check)
    }

    fn allowed(&self) -> Safety {
        if self.unsafe_fixes { Safety::Unsafe } else { Safety::Safe }
    }
}

pub(super) fn refuse_standard_input(analysis: &Analysis) -> Result<(), Fatal> {
    if analysis.settings.paths.iter().any(|path| path.ends_with(paths::STDIN)) {
        return Err(Fatal("standard input cannot be fixed; name the file instead".to_owned()));
    }
    Ok(())
}
