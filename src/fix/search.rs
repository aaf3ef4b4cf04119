//! Finds out which fixes work, by trying them.

use indexmap::IndexMap;

use super::files::Files;
use super::parts::{self, Part};
use super::plan::{self, Fix};
use super::recheck::{Intent, Recheck};
use super::refusal::{Refusal, describe};
use super::sharing::Sharing;
use super::trial::{Fault, Settled, Trial};
use super::{Texts, reread, wider_settings};
use crate::analysis::Analysis;
use crate::model::{Change, Finding, Resource, ResourceId, Safety};
use crate::{check, cost};

/// The result of trying the fixes of some findings, which are given by their index.
#[derive(Default)]
pub(super) struct TriedFixes {
    pub cured: Vec<usize>,
    /// The findings whose fix was refused for a reason that is worth telling.
    pub refused: Vec<(usize, Refusal)>,
    /// The text of the edited files, with every fix that works.
    pub texts: Texts,
}

pub(super) fn search(
    analysis: &Analysis,
    prices: &cost::Settings,
    findings: &[Finding],
    allowed: Safety,
) -> TriedFixes {
    let Some(parts) = parts::split(analysis, findings) else {
        return search_whole(analysis, prices, findings, allowed);
    };
    let search_part = |Part { settings, findings: indexes }: &Part| {
        let part = reread(analysis, &Texts::new(), settings.clone()).ok()?;
        let own: Vec<Finding> = indexes.iter().map(|index| findings[*index].clone()).collect();
        let TriedFixes { cured, refused, texts } = search_whole(&part, prices, &own, allowed);
        let cured = cured.into_iter().map(|at| indexes[at]).collect();
        Some(TriedFixes { cured, refused: refused.into_iter().map(|(at, why)| (indexes[at], why)).collect(), texts })
    };
    // Two at a time, which bounds the memory that they take.
    let (first, second) = parts.split_at(parts.len() / 2);
    let search_each = |parts: &[Part]| parts.iter().filter_map(search_part).collect::<Vec<_>>();
    let (first, second) = rayon::join(|| search_each(first), || search_each(second));
    let mut tried = TriedFixes::default();
    for TriedFixes { cured, refused, texts } in first.into_iter().chain(second) {
        tried.cured.extend(cured);
        tried.refused.extend(refused);
        tried.texts.extend(texts);
    }
    tried.cured.sort_unstable();
    tried
}

fn search_whole(analysis: &Analysis, prices: &cost::Settings, findings: &[Finding], allowed: Safety) -> TriedFixes {
    let files = Files::new(analysis);
    let mut fixes = plan::fixes(&files, &analysis.inventory, findings, &[]);
    fixes.retain(|fix| fix.safety <= allowed);
    if fixes.is_empty() {
        return TriedFixes::default();
    }
    let edited = fixes.iter().flat_map(|fix| {
        fix.cures.iter().flat_map(|cure| fix.operations.iter().map(|one| (cure.resource, one.span().file)))
    });
    let Some(settings) = wider_settings(analysis, edited) else {
        return Search { analysis, files: &files, fixes: &fixes }.run(prices);
    };
    let Ok(wider) = reread(analysis, &Texts::new(), settings) else { return TriedFixes::default() };
    let mut elsewhere =
        if analysis.settings.targets.is_empty() { Vec::new() } else { check::check(&wider, prices).findings };
    elsewhere.retain(|finding| finding.target.as_deref().is_some_and(|name| !analysis.settings.wants_target(name)));
    let mut fixes = plan::fixes(&files, &wider.inventory, findings, &elsewhere);
    fixes.retain(|fix| fix.safety <= allowed);
    Search { analysis: &wider, files: &files, fixes: &fixes }.run(prices)
}

/// The trials of some fixes, which are given by their index.
struct Search<'a> {
    analysis: &'a Analysis,
    files: &'a Files<'a>,
    fixes: &'a [Fix<'a>],
}

impl Search<'_> {
    fn run(&self, prices: &cost::Settings) -> TriedFixes {
        let sharing = Sharing::new(self.analysis, self.files);
        let (mut settled, mut candidates) = (Settled::default(), Vec::new());
        for (at, fix) in self.fixes.iter().enumerate() {
            let changes = fix.cures.iter().flat_map(|cure| cure.remedy.changes.iter().map(|one| (cure.resource, one)));
            match sharing.other_use(changes, &fix.operations) {
                Some(place) => settled.refused.push((at, Refusal::AlsoReaches(place))),
                None => candidates.push(at),
            }
        }
        let owners = self.fixes.iter().flat_map(|fix| &fix.cures).map(|cure| cure.resource.id);
        let recheck = Recheck::new(self.analysis, prices, owners);
        // The safe fixes must work without the unsafe ones, since `--fix` applies them alone.
        for safety in [Safety::Safe, Safety::Unsafe] {
            let of_kind = candidates.iter().copied().filter(|at| self.fixes[*at].safety == safety);
            settled.settle(of_kind.collect(), |trial, all| self.attempt(&recheck, trial, all));
        }
        let findings = |at: usize| self.fixes[at].cures.iter().filter_map(|cure| cure.index);
        let mut cured: Vec<usize> = settled.accepted.into_iter().flat_map(findings).collect();
        cured.sort_unstable();
        let refused = settled.refused.iter().flat_map(|(at, why)| findings(*at).map(|index| (index, why.clone())));
        TriedFixes { cured, refused: refused.collect(), texts: settled.result }
    }

    fn attempt(&self, recheck: &Recheck<'_>, mut trial: Trial, all: &[usize]) -> Result<Texts, Vec<Fault>> {
        let (mut intent, mut unmade) = (Intent::default(), Vec::new());
        // Two findings may ask for the same change.
        let mut changes: IndexMap<(ResourceId, &[String]), Vec<&Change>> = IndexMap::new();
        for &at in all {
            for operation in &self.fixes[at].operations {
                trial.add(at, operation.clone());
            }
            for cure in &self.fixes[at].cures {
                let resource = cure.resource;
                trial.is_meant_for(at, resource);
                intent.cured.push((at, cure.finding));
                let spec = intent.specs.entry(resource.id).or_insert_with(|| resource.spec.clone());
                for change in &cure.remedy.changes {
                    let made = changes.entry((resource.id, &change.path)).or_default();
                    if made.contains(&change) {
                        continue;
                    }
                    made.push(change);
                    if change.apply(spec).is_none() {
                        unmade.push(resource);
                    }
                }
            }
        }
        let texts = trial.edit(self.files)?;
        if !unmade.is_empty() {
            let fault = |one: &Resource| {
                trial.fault(trial.about(&one.project, &one.address()), Some(Refusal::Inexact(describe(one))))
            };
            return Err(unmade.into_iter().map(fault).collect());
        }
        recheck.confirm(&texts, &intent, &trial).map(|_| texts)
    }
}
