//! The search: in each group of linked resources, try every lever until none gives a legal saving.

use std::ops::Deref;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::legality::{CheckedResource, Judge};
use super::levers;
use super::nodes::NodeSearch;
use super::plan::Plan;
use super::progress::Progress;
use super::saving::PricedStep;
use super::step::{Blocked, Lever, Obstacle, Risk, Step, StepCluster};
use crate::analysis::Analysis;
use crate::cost::{CostModel, Scenario};
use crate::model::{Finding, Kind, Resource, ResourceId};
use crate::text;

/// How many alternatives may turn out to save nothing before the rest are given up. Node types are tried in the order
/// of their on-demand prices, so little is left to save after that.
const MOST_FAILED_TRIES: usize = 8;

/// Every legal step of at most this risk, the largest saving first.
pub fn plan<A: Deref<Target = Analysis> + Sync>(model: &CostModel<A>, risk: Risk) -> Plan {
    let (steps, blocked) = search(model, risk, model.linked_groups().collect());
    Plan::new(model, steps, blocked)
}

/// Each step of the plan that changes one resource, priced by itself and listed after the steps that it needs. Only the
/// resources that are linked to it are searched.
pub fn steps_for<A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    id: ResourceId,
    risk: Risk,
) -> Vec<Vec<Step>> {
    let (steps, _) = search(model, risk, vec![model.group(id)]);
    let steps = super::plan::ranked(model, steps, false);
    let own = steps.iter().filter(|step| step.resource == id || step.edited().any(|edited| edited == id));
    own.map(|own| super::plan::some_of(model, &steps, |step| step.number == own.number)).collect()
}

/// What the searches of all groups share.
pub struct Context<'a> {
    pub analysis: &'a Analysis,
    pub nodes: NodeSearch,
    judge: Judge<'a>,
    risk: Risk,
    pub progress: Progress,
    /// The steps that a check of the whole project showed to be illegal, each with the finding that it caused.
    banned: FxHashMap<(ResourceId, Option<StepCluster>, Lever), Finding>,
}

/// The search in one group.
pub struct Search<'a> {
    pub context: &'a Context<'a>,
    /// The group after the steps that have been taken so far.
    pub scenario: Scenario<'a>,
    /// The resources of the group that may be changed.
    pub members: Vec<ResourceId>,
    found: Found,
    /// For each resource, the indexes of the steps that change it.
    steps_on: FxHashMap<ResourceId, Vec<usize>>,
    checked: FxHashMap<ResourceId, CheckedResource>,
    /// Whether a step was taken since every lever was last tried.
    has_moved: bool,
    pub is_first_round: bool,
}

#[derive(Default)]
struct Found {
    steps: Vec<Step>,
    blocked: Vec<Blocked>,
}

fn search<A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    risk: Risk,
    groups: Vec<&[ResourceId]>,
) -> (Vec<Step>, Vec<Blocked>) {
    let analysis = model.analysis();
    let (nodes, judge, banned) = (NodeSearch::default(), Judge::new(analysis), FxHashMap::default());
    let resources = groups.iter().copied().flatten().filter(|id| may_change(&analysis.inventory[**id]));
    let mut context = Context { analysis, nodes, judge, risk, banned, progress: Progress::new(resources.count()) };
    let mut found: Vec<Found> = groups.par_iter().map(|members| Search::run(&context, model, members)).collect();

    let mut before = None;
    loop {
        let steps: Vec<&Step> = found.iter().flat_map(|found| &found.steps).collect();
        if !context.judge.needs_whole_check(&steps) {
            break;
        }
        let before = before.get_or_insert_with(|| context.judge.whole_check(model.settings(), &[]));
        let after = context.judge.whole_check(model.settings(), &steps);
        let mut to_redo = FxHashSet::default();
        for (owner, finding) in context.judge.new_findings(before, &after) {
            let Some(step) = likeliest_cause(model, &steps, owner, finding) else { continue };
            context.banned.entry(step.subject()).or_insert_with(|| finding.clone());
            to_redo.insert(model.group(step.resource));
        }
        if to_redo.is_empty() {
            break;
        }
        let redone = found.par_iter_mut().zip(&groups).filter(|(_, members)| to_redo.contains(*members));
        redone.for_each(|(found, members)| *found = Search::run(&context, model, members));
    }
    numbered(analysis, found)
}

/// The step that most likely caused a new finding. Most steps only lower a bill, so the suspects are those that move a
/// share of a bill to other jobs, leave something without a price, or change a pool that clusters use.
fn likeliest_cause<'s, A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    steps: &[&'s Step],
    owner: Option<ResourceId>,
    finding: &Finding,
) -> Option<&'s Step> {
    let inventory = &model.analysis().inventory;
    let is_near = |step: &&Step| match owner {
        Some(owner) => model.group(owner).binary_search(&step.resource).is_ok(),
        None => finding.target.is_none() || finding.target == inventory[step.resource].target,
    };
    let suspicion = |step: &&Step| {
        let is_suspect =
            step.saving.loses_price || step.lever == Lever::JobCluster || inventory[step.resource].kind == Kind::Pool;
        (is_near(step), is_suspect, step.edited().any(|id| Some(id) == owner))
    };
    steps.iter().copied().max_by_key(suspicion)
}

/// The steps of all groups in one list, each with its number, its id and its description.
fn numbered(analysis: &Analysis, found: Vec<Found>) -> (Vec<Step>, Vec<Blocked>) {
    let (mut steps, mut blocked) = (Vec::new(), Vec::new());
    for group in found {
        let first = steps.len();
        for mut step in group.steps {
            step.number = steps.len();
            step.needs.iter_mut().for_each(|number| *number += first);
            steps.push(step);
        }
        blocked.extend(group.blocked);
    }
    let mut namesakes = FxHashMap::<String, usize>::default();
    for step in &mut steps {
        step.name(&analysis.inventory);
        let count = namesakes.entry(step.id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            step.id += &format!("-{count}");
        }
    }
    blocked.iter_mut().for_each(|blocked| blocked.step.name(&analysis.inventory));
    (steps, blocked)
}

/// Whether the plan may change a resource. It must have been asked about, and must have a single spec to edit.
fn may_change(resource: &Resource) -> bool {
    resource.selected
        && resource.kind != Kind::Policy
        && resource.facts.proxy.is_none()
        && resource.facts.requests.len() <= 1
}

/// Whether the tool that declares a resource has the settings that a step changes.
fn can_be_written(resource: &Resource, step: &Step) -> bool {
    let has_setting = |attribute: &str| resource.facts.dialect.is_none_or(|dialect| dialect.can_set(attribute));
    step.lever.moves_tasks() || step.changes.iter().all(|change| has_setting(&change.attribute))
}

impl<'a> Search<'a> {
    fn run<A: Deref<Target = Analysis> + Sync>(
        context: &'a Context<'a>,
        model: &'a CostModel<A>,
        group: &[ResourceId],
    ) -> Found {
        let members: Vec<ResourceId> =
            group.iter().copied().filter(|id| may_change(&context.analysis.inventory[*id])).collect();
        let Some(&first) = members.first() else { return Found::default() };
        let (found, steps_on, checked) = Default::default();
        let mut search = Self {
            context,
            scenario: model.scenario(first),
            members,
            found,
            steps_on,
            checked,
            has_moved: true,
            is_first_round: true,
        };
        // Every step lowers the bill or sets something once and for all, so this ends. The last round takes no step,
        // and so finds what is blocked after all of them.
        while std::mem::take(&mut search.has_moved) {
            search.found.blocked.clear();
            search.is_first_round = search.found.steps.is_empty();
            levers::try_all(&mut search);
        }
        search.found
    }

    pub fn allows(&self, lever: Lever) -> bool {
        lever.risk() <= self.context.risk
    }

    /// Takes the first of these alternatives that is legal and saves, and says whether there was one. If the best is
    /// not legal, it is recorded as blocked.
    pub fn take_first(&mut self, alternatives: impl IntoIterator<Item = Step>) -> bool {
        let (mut is_reported, mut failed_tries) = (false, 0);
        let inventory = &self.context.analysis.inventory;
        for mut step in alternatives.into_iter().filter(|step| can_be_written(&inventory[step.resource], step)) {
            let verdict = self.verdict(&step);
            if verdict.is_err() && is_reported {
                continue;
            }
            let priced = PricedStep::new(&self.scenario, &step);
            match verdict {
                _ if !priced.saves(step.lever) => failed_tries += 1,
                Ok(checked) => {
                    step.saving = priced.saving;
                    self.checked.extend(checked.into_iter().map(|checked| (checked.resource().id, checked)));
                    self.scenario = priced.accept();
                    self.add(step);
                    return true;
                }
                Err(reason) => {
                    // An unread policy or an exception blocks every alternative alike.
                    let is_final = !matches!(reason, Obstacle::Finding(_));
                    step.saving = priced.saving;
                    self.found.blocked.push(Blocked { step, reason });
                    if is_final {
                        break;
                    }
                    is_reported = true;
                }
            }
            if failed_tries == MOST_FAILED_TRIES {
                break;
            }
        }
        false
    }

    /// The edited resources with their findings, or why the step is not legal.
    pub fn verdict(&mut self, step: &Step) -> Result<Vec<CheckedResource>, Obstacle> {
        let Context { judge, banned, .. } = self.context;
        if let Some(finding) = banned.get(&step.subject()) {
            return Err(Obstacle::Finding(Box::new(finding.clone())));
        }
        let retypes_a_pool = step.lever == Lever::NodeType && self.scenario.resource(step.resource).kind == Kind::Pool;
        if retypes_a_pool && let Some(obstacle) = judge.obstacle_in_pool(&self.scenario, step) {
            return Err(obstacle);
        }
        let mut all = Vec::new();
        for edits in step.edits.chunk_by(|one, next| one.0 == next.0) {
            let resource = self.scenario.resource(edits[0].0);
            let edited = resource.changed(edits.iter().map(|(_, change)| change));
            if let Some(obstacle) = judge.refused_value(&edited, step) {
                return Err(obstacle);
            }
            let old = self.checked.entry(resource.id).or_insert_with(|| judge.check(resource.clone()));
            let new = judge.check(edited);
            if let Some(obstacle) = judge.obstacle(step.lever, old, &new) {
                return Err(obstacle);
            }
            all.push(new);
        }
        Ok(all)
    }

    /// The indexes of the steps so far that change a resource.
    pub fn steps_on(&self, id: ResourceId) -> &[usize] {
        self.steps_on.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn step(&self, index: usize) -> &Step {
        &self.found.steps[index]
    }

    fn add(&mut self, mut step: Step) {
        self.has_moved = true;
        let earlier: Vec<usize> = step.edited().flat_map(|id| self.steps_on(id)).copied().collect();
        let needed = Vec::from_iter(earlier.iter().filter(|index| self.builds_on(&step, &self.found.steps[**index])));
        step.needs = text::distinct(step.needs.iter().chain(needed).copied());
        let makes_its_cluster = |made: &&Step| made.lever.moves_tasks() && !step.lever.moves_tasks();
        if let Some(made) = step.needs.iter().map(|index| self.step(*index)).rfind(makes_its_cluster) {
            // That cluster is not written anywhere yet.
            step.at = if made.resource == step.resource { made.at } else { self.scenario.resource(step.resource).span };
        }
        let is_twin = |index: &usize| !step.lever.moves_tasks() && self.found.steps[*index].subject() == step.subject();
        let twin = earlier.into_iter().rfind(is_twin).filter(|twin| step.needs.iter().all(|needed| needed <= twin));
        if let Some(twin) = twin {
            return self.found.steps[twin].absorb(step);
        }
        for id in step.edited() {
            self.steps_on.entry(id).or_default().push(self.found.steps.len());
        }
        self.found.steps.push(step);
    }

    /// Whether a step makes sense only after an earlier step on the same resource.
    fn builds_on(&self, step: &Step, earlier: &Step) -> bool {
        if step.lever.moves_tasks() {
            // It copies a cluster, and adds to a list.
            return earlier.lever != Lever::PauseInDevelopment;
        }
        if earlier.lever.moves_tasks() {
            let written = &self.context.analysis.inventory[step.resource].spec;
            let is_new = |path: &[String]| match path {
                [list, index, ..] => {
                    list == "job_clusters" && written.get(list).and_then(|list| list.child(index)).is_none()
                }
                _ => false,
            };
            return step.edits.iter().any(|(_, change)| is_new(&change.path));
        }
        let sizes_nodes = |step: &Step| matches!(step.lever, Lever::NodeType | Lever::RightSize);
        step.part == earlier.part && sizes_nodes(step) && sizes_nodes(earlier)
    }
}
