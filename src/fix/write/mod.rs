//! Changes to specs and to `bricklint.toml`, written as edits of the files. A savings plan, the what-if page and an
//! editor all write through here.

mod by_hand;
mod net;
mod notation;
mod overrides;
mod placement;
mod settings;
mod users;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub use by_hand::HandEdit;
pub use settings::Setting;

use super::files::Files;
use super::recheck::{Intent, Recheck};
use super::trial::{Fault, Settled, Trial};
use super::{Refusal, Rewritten, Texts, plan, reread, wider_settings};
use crate::analysis::Analysis;
use crate::cost;
use crate::model::{Change, Resource, ResourceId};
use crate::source::Sources;
use placement::Wish;

/// Changes that are made together or not at all.
#[derive(Debug, Clone, Default)]
pub struct Step {
    /// The changes to specs, in order. Each path refers to the spec after the earlier changes.
    pub changes: Vec<(ResourceId, Change)>,
    pub settings: Vec<Setting>,
}

/// What became of a step.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Applied,
    Refused(Refusal),
    /// It changes Terraform, Pulumi, Python or Data Factory, which bricklint does not edit.
    ByHand(Vec<HandEdit>),
}

/// The files after some steps. Nothing is on disk yet.
pub struct Written {
    /// One for each step.
    pub outcomes: Vec<Outcome>,
    /// The edited files, sorted by name.
    pub files: Vec<Rewritten>,
    /// The files as they were read after the edits, which know where their secrets are.
    pub sources: Sources,
}

/// Makes the steps in memory. A step is kept only if, when the edited files are read again, its resources are exactly
/// as intended, no other resource has changed, and there is no new error.
pub fn write(analysis: &Analysis, prices: &cost::Settings, steps: &[Step]) -> Written {
    let mut outcomes = by_hand::outcomes(analysis, steps);
    let open: Vec<usize> = (0..steps.len()).filter(|at| !matches!(outcomes[*at], Outcome::ByHand(_))).collect();
    let edited = open.iter().flat_map(|at| &steps[*at].changes).map(|(id, change)| (&analysis.inventory[*id], change));
    let files_edited = edited.map(|(resource, change)| (resource, plan::edited(resource, change).span().file));
    let mut settled = Settled::default();
    match wider_settings(analysis, files_edited).map(|settings| reread(analysis, &Texts::new(), settings)) {
        None => Writer::new(analysis, prices, steps).settle(&mut settled, open),
        Some(Ok(wider)) => Writer::new(&wider, prices, &renumbered(steps, analysis, &wider)).settle(&mut settled, open),
        Some(Err(_)) => {}
    }
    for at in settled.accepted {
        outcomes[at] = Outcome::Applied;
    }
    for (at, reason) in settled.refused {
        outcomes[at] = Outcome::Refused(reason);
    }
    let (mut files, sources) = settled.result.unwrap_or_else(|| (Vec::new(), analysis.sources.edited([])));
    files.retain(|file| file.old.text != file.new.text);
    files.sort_by(|a, b| a.old.name.cmp(&b.old.name));
    Written { outcomes, files, sources }
}

/// The same steps, with the ids that a reading of more targets gives their resources.
fn renumbered(steps: &[Step], analysis: &Analysis, wider: &Analysis) -> Vec<Step> {
    let identity =
        |resource: &Resource| (resource.span, resource.target.clone(), resource.project.clone(), resource.address());
    let ids: FxHashMap<_, _> = wider.inventory.resources().iter().map(|one| (identity(one), one.id)).collect();
    let mut steps = steps.to_vec();
    for (id, _) in steps.iter_mut().flat_map(|step| &mut step.changes) {
        *id = ids[&identity(&analysis.inventory[*id])];
    }
    steps
}

/// The result of a successful trial: the edited files, and all files as they were then read.
type Held = Option<(Vec<Rewritten>, Sources)>;

struct Writer<'a> {
    analysis: &'a Analysis,
    steps: &'a [Step],
    files: Files<'a>,
    recheck: Recheck<'a>,
    /// The changes to each resource, in order, each with its step.
    changes: IndexMap<ResourceId, Vec<(usize, &'a Change)>>,
}

impl<'a> Writer<'a> {
    fn new(analysis: &'a Analysis, prices: &'a cost::Settings, steps: &'a [Step]) -> Self {
        let mut changes: IndexMap<_, Vec<_>> = IndexMap::new();
        for (at, step) in steps.iter().enumerate() {
            for (id, change) in &step.changes {
                changes.entry(*id).or_default().push((at, change));
            }
        }
        let recheck = Recheck::new(analysis, prices, changes.keys().copied());
        Self { analysis, steps, files: Files::new(analysis), recheck, changes }
    }

    fn settle(&self, settled: &mut Settled<Held>, steps: Vec<usize>) {
        settled.settle(steps, |trial, all| self.attempt(trial, all));
    }

    fn attempt(&self, mut trial: Trial, all: &[usize]) -> Result<Held, Vec<Fault>> {
        let settings = all.iter().flat_map(|at| self.steps[*at].settings.iter().map(|setting| (*at, setting)));
        let config = settings::rewritten(self.analysis, &Vec::from_iter(settings), &trial)?;
        let intent = self.intent(all, &trial)?;
        self.place(&intent, all, &mut trial)?;
        let texts = trial.edit(&self.files)?;
        let sources = &self.analysis.sources;
        let is_unchanged = texts.is_empty();
        let after = if is_unchanged { sources.edited([]) } else { self.recheck.confirm(&texts, &intent, &trial)? };
        let specs = texts.keys().map(|id| Rewritten { old: sources.file(*id), new: after.file(*id) });
        Ok(Some((specs.chain(config).collect(), after)))
    }

    /// Each resource's spec after these steps.
    fn intent(&self, all: &[usize], trial: &Trial) -> Result<Intent<'static>, Vec<Fault>> {
        let (mut intent, mut faults) = (Intent::default(), Vec::new());
        for (id, changes) in &self.changes {
            let old = &self.analysis.inventory[*id].spec;
            let mut left_out: Vec<&Change> = Vec::new();
            for (at, change) in changes {
                if all.binary_search(at).is_err() {
                    left_out.push(change);
                    continue;
                }
                let rests_on_one = left_out.iter().any(|earlier| net::rests_on(change, earlier, old));
                if rests_on_one || net::apply(change, intent.specs.entry(*id).or_insert_with(|| old.clone())).is_none()
                {
                    faults.push(trial.fault([*at], Some(Refusal::RestsOnAnother)));
                }
            }
        }
        if faults.is_empty() { Ok(intent) } else { Err(faults) }
    }

    /// Gives the trial the operations that lead to the intended specs.
    fn place(&self, intent: &Intent<'_>, all: &[usize], trial: &mut Trial) -> Result<(), Vec<Fault>> {
        let mut wishes = Vec::new();
        for (id, changes) in &self.changes {
            let (resource, Some(wanted)) = (&self.analysis.inventory[*id], intent.specs.get(id)) else { continue };
            let made = || changes.iter().filter(|(at, _)| all.binary_search(at).is_ok());
            for (at, _) in made() {
                trial.is_meant_for(*at, resource);
            }
            for change in net::changes(&resource.spec, wanted) {
                let steps = made().filter(|(_, own)| net::bears_on(own, &change.path)).map(|(at, _)| *at).collect();
                wishes.push(Wish { resource, wanted, change, steps });
            }
        }
        placement::place(self.analysis, &self.files, &wishes, intent, trial)
    }
}

#[cfg(test)]
mod tests;
