//! Remedies and other changes turned into edits of JSON, YAML and `bricklint.toml` that keep the user's layout.
//!
//! No edit is offered or written before it was made in memory and the result was read and checked again.

mod document;
mod draft;
mod drafter;
mod edit;
mod embedded;
mod files;
mod locate;
mod parts;
mod plan;
mod recheck;
mod refusal;
mod rewritten;
mod save;
mod search;
mod sharing;
mod trial;
mod write;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

pub use refusal::Refusal;
pub use rewritten::Rewritten;
pub use save::save;
pub use write::{HandEdit, Outcome, Setting, Step, Written, write};

use crate::analysis::Analysis;
use crate::check::{self, Check};
use crate::config::Settings;
use crate::cost;
use crate::error::Fatal;
use crate::model::{Finding, Fixed, Resource, Safety};
use crate::source::FileId;

/// A fix may reveal another, or overlap one and wait for it. Needing more passes than this means that two fixes undo
/// each other.
const MOST_PASSES: usize = 20;

/// The new text of some files.
type Texts = IndexMap<FileId, String>;

/// A project after its fixes, none of which is on disk yet.
pub struct Repaired {
    pub analysis: Analysis,
    /// The findings that remain, and those that were fixed.
    pub check: Check,
    /// The edited files, sorted by name.
    pub files: Vec<Rewritten>,
}

/// Tries the fixes of some findings. Each finding's help then names `--fix` if its fix works, or a note says why not.
pub fn offer(analysis: &Analysis, prices: &cost::Settings, findings: &mut [Finding]) {
    let tried = search::search(analysis, prices, findings, Safety::Unsafe);
    for index in tried.cured {
        let Finding { remedy: Some(remedy), help, .. } = &mut findings[index] else { continue };
        remedy.available = true;
        let other_way = help.take().filter(|_| remedy.keeps_help).map(|help| help + "; ").unwrap_or_default();
        *help = Some(format!("{other_way}`bricklint check {}` {}", remedy.safety.flags(), remedy.outcome));
    }
    for (index, reason) in tried.refused {
        findings[index].notes.push(format!("cannot be fixed automatically: {reason}"));
    }
}

/// Applies in memory every fix that works and is no riskier than `allowed`, until none is left. `None` if there is no
/// such fix.
pub fn repair(
    original: &Analysis,
    prices: &cost::Settings,
    found: &Check,
    allowed: Safety,
) -> Result<Option<Repaired>, Fatal> {
    let mut latest: Option<(Analysis, Check)> = None;
    let (mut fixed, mut touched) = (Vec::new(), FxHashSet::default());
    for _ in 0..MOST_PASSES {
        let (analysis, check) = latest.as_ref().map_or((original, found), |(analysis, check)| (analysis, check));
        let tried = search::search(analysis, prices, &check.findings, allowed);
        if tried.cured.is_empty() {
            break;
        }
        fixed.extend(tried.cured.iter().filter_map(|index| Fixed::of(&analysis.sources, &check.findings[*index])));
        touched.extend(tried.texts.keys().copied());
        let next = reread(analysis, &tried.texts, analysis.settings.clone())?;
        let remaining = check::check(&next, prices);
        latest = Some((next, remaining));
    }
    let Some((analysis, check)) = latest else { return Ok(None) };
    let rewritten = |id| Rewritten { old: original.sources.file(id), new: analysis.sources.file(id) };
    let mut files: Vec<Rewritten> = touched.into_iter().map(rewritten).collect();
    files.sort_by(|a, b| a.old.name.cmp(&b.old.name));
    Ok(Some(Repaired { check: Check { fixed, ..check }, analysis, files }))
}

/// The files as they would be after the fixes of `findings` that work and are no riskier than `allowed`. Nothing is
/// written.
pub fn files_after(
    analysis: &Analysis,
    prices: &cost::Settings,
    findings: &[Finding],
    allowed: Safety,
) -> Vec<Rewritten> {
    let rewritten = |(id, text): (FileId, String)| {
        let old = analysis.sources.file(id);
        Rewritten { new: old.with_text(&text).into(), old }
    };
    search::search(analysis, prices, findings, allowed).texts.into_iter().map(rewritten).collect()
}

/// The analysis of a copy of the files with some of them edited. Files keep their ids.
fn reread(analysis: &Analysis, texts: &Texts, settings: Settings) -> Result<Analysis, Fatal> {
    let sources = analysis.sources.edited(texts.iter().map(|(id, text)| (*id, text.as_str())));
    let mut copy = Analysis::with_settings(sources, settings)?;
    copy.select_dependents();
    Ok(copy)
}

/// Settings that also read the targets and bundles which the user left out but an edit could change. `None` if there
/// are none.
///
/// `edited` pairs each resource with each file that is edited for it.
fn wider_settings<'a>(
    analysis: &Analysis,
    mut edited: impl Iterator<Item = (&'a Resource, FileId)>,
) -> Option<Settings> {
    let Analysis { sources, settings, .. } = analysis;
    let leaves_its_bundle = |(resource, file): (&Resource, FileId)| {
        resource.target.is_some() && !sources.file(file).path.starts_with(sources.absolute(resource.project.as_ref()))
    };
    let needs_the_rest = !settings.paths.contains(&settings.root) && edited.any(leaves_its_bundle);
    (needs_the_rest || !settings.targets.is_empty()).then(|| {
        let mut wider = Settings { targets: Vec::new(), ..settings.clone() };
        if needs_the_rest {
            wider.paths.push(settings.root.clone());
        }
        wider
    })
}
