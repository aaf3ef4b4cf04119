//! Steps in their order, each priced after those before it, and the totals before and after them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Deref;

use indexmap::IndexMap;
use rayon::prelude::*;
use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::saving::{PricedStep, estimate};
use super::step::{Blocked, Risk, Saving, Step};
use crate::analysis::Analysis;
use crate::config::quantity::Increase;
use crate::cost::{Cost, CostModel, Detail, Estimate, Report, Scenario, round};
use crate::model::ResourceId;

/// How many times a step whose saving has shrunk is put back behind other steps. The limit keeps a large group quick.
const MOST_DEFERRALS: usize = 3;

/// The steps that lower a project's bill, in the order to take them.
#[derive(Debug, Clone)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub totals: Vec<PlannedTotal>,
    /// The savings that are not allowed, the largest first.
    pub blocked: Vec<Blocked>,
    pub goal: Option<Goal>,
    /// The project as it is written.
    pub today: std::sync::Arc<Report>,
}

/// The monthly total of one project and target, before and after the plan.
#[derive(Debug, Clone)]
pub struct PlannedTotal {
    pub project: String,
    pub target: Option<String>,
    pub before: Option<Cost>,
    /// The total after the plan. A resource that a step leaves without a price still counts at its old figure.
    pub after: Option<Cost>,
    /// Whether everything in the total has a price.
    pub complete: bool,
}

/// The saving that `--goal` asks for.
#[derive(Debug, Clone, Copy)]
pub struct Goal {
    /// `None` for a share of a bill that is not known.
    pub wanted_per_month: Option<Decimal>,
    pub reached: bool,
}

/// The order of steps: those with a monthly saving first, then by risk if that counts, then the largest saving.
type Rank = (bool, Reverse<Option<Risk>>, Option<Decimal>, Reverse<usize>);

impl Plan {
    pub(super) fn new<A: Deref<Target = Analysis> + Sync>(
        model: &CostModel<A>,
        steps: Vec<Step>,
        mut blocked: Vec<Blocked>,
    ) -> Self {
        blocked.sort_by_key(|blocked| Reverse((blocked.step.saving.per_month, blocked.step.saving.per_run)));
        let (steps, today) = (ranked(model, steps, false), model.report(Detail::FIGURES));
        Self { totals: totals(model, &today, &steps), steps, blocked, goal: None, today: today.into() }
    }

    /// The plan of only the wanted steps, and of those that they need, priced again.
    pub fn only<A: Deref<Target = Analysis> + Sync>(
        &self,
        model: &CostModel<A>,
        is_wanted: impl Fn(&Step) -> bool,
    ) -> Self {
        self.with_steps(model, some_of(model, &self.steps, is_wanted), None)
    }

    /// The least risky steps that together save `wanted` a month, or all of them if they fall short.
    pub fn towards<A: Deref<Target = Analysis> + Sync>(&self, model: &CostModel<A>, wanted: Increase) -> Self {
        let bill = self.before().map(|cost| cost.total).filter(|total| self.today.is_complete() || !total.is_zero());
        let wanted_per_month = match wanted {
            Increase::Amount(dollars) => Some(dollars.0),
            Increase::Percent(percent) => bill.map(|bill| bill.saturating_mul(percent / Decimal::ONE_HUNDRED)),
        };
        let (mut steps, mut saved) = (Vec::new(), Decimal::ZERO);
        let is_met = |saved| wanted_per_month.is_some_and(|wanted| round(saved, 2) >= round(wanted, 2));
        for step in ranked(model, self.steps.clone(), true) {
            if is_met(saved) {
                break;
            }
            saved = saved.saturating_add(step.saving.per_month.unwrap_or_default());
            steps.push(step);
        }
        self.with_steps(model, steps, Some(Goal { wanted_per_month, reached: is_met(saved) }))
    }

    fn with_steps<A: Deref<Target = Analysis> + Sync>(
        &self,
        model: &CostModel<A>,
        steps: Vec<Step>,
        goal: Option<Goal>,
    ) -> Self {
        let (blocked, today) = (self.blocked.clone(), self.today.clone());
        Self { totals: totals(model, &today, &steps), steps, blocked, goal, today }
    }

    /// The sum of all totals today.
    pub fn before(&self) -> Option<Cost> {
        self.today.per_month()
    }

    /// The sum of all totals after the plan.
    pub fn after(&self) -> Option<Cost> {
        self.totals.iter().filter_map(|total| total.after).reduce(|sum, cost| sum + cost)
    }

    /// What all steps save in a month.
    pub fn saving(&self) -> Decimal {
        Step::sum(&self.steps)
    }

    /// The saving as a share of today's totals.
    pub fn share(&self) -> Option<Decimal> {
        self.saving().checked_div(self.before()?.total)
    }

    /// The sum of all totals before the first step, and then after each.
    pub fn running_totals(&self) -> Vec<Decimal> {
        let mut totals = vec![self.before().unwrap_or_default().total];
        for step in &self.steps {
            totals.push(totals[totals.len() - 1].saturating_sub(step.saving.per_month.unwrap_or_default()));
        }
        totals
    }
}

impl Step {
    /// What these steps save in a month.
    pub fn sum<'a>(steps: impl IntoIterator<Item = &'a Self>) -> Decimal {
        steps.into_iter().filter_map(|step| step.saving.per_month).fold(Decimal::ZERO, Decimal::saturating_add)
    }
}

impl PlannedTotal {
    pub fn saving(&self) -> Option<Decimal> {
        Some(self.before?.total.saturating_sub(self.after?.total))
    }
}

/// The wanted steps among some that are ranked, with the steps that they need, ranked and priced again.
pub(super) fn some_of<A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    steps: &[Step],
    is_wanted: impl Fn(&Step) -> bool,
) -> Vec<Step> {
    let mut kept = FxHashSet::<usize>::default();
    for step in steps.iter().rev() {
        if is_wanted(step) || kept.contains(&step.number) {
            kept.extend(step.needs.iter().chain([&step.number]));
        }
    }
    ranked(model, steps.iter().filter(|step| kept.contains(&step.number)).cloned().collect(), false)
}

/// Puts steps in order, and prices each after those before it. One group's steps do not affect another's, so each group
/// is ranked by itself and the lists are then merged.
pub(super) fn ranked<A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    steps: Vec<Step>,
    by_risk: bool,
) -> Vec<Step> {
    let rank = |step: &Step, saving: &Saving| -> Rank {
        let risk = Reverse(by_risk.then(|| step.lever.risk()));
        (saving.per_month.is_some(), risk, saving.per_month.or(saving.per_run), Reverse(step.number))
    };
    let in_order =
        |steps: Vec<Step>| ranked_in_group(model.scenario(steps[0].resource), steps, &rank).into_iter().peekable();
    let mut lists: Vec<_> = by_group(model, steps, |step| step.resource).into_par_iter().map(in_order).collect();
    let head =
        |list: &mut std::iter::Peekable<std::vec::IntoIter<Step>>| list.peek().map(|step| rank(step, &step.saving));
    let mut heads: BinaryHeap<_> =
        lists.iter_mut().enumerate().filter_map(|(index, list)| Some((head(list)?, index))).collect();
    let mut merged = Vec::new();
    while let Some((_, index)) = heads.pop() {
        merged.extend(lists[index].next());
        heads.extend(head(&mut lists[index]).map(|rank| (rank, index)));
    }
    merged
}

/// Ranks one group's steps by taking the best that is left, again and again. A saving seldom grows as other steps are
/// taken, so only the step that was best when it was last priced is priced again.
fn ranked_in_group(
    mut scenario: Scenario,
    mut steps: Vec<Step>,
    rank: &(impl Fn(&Step, &Saving) -> Rank + Sync),
) -> Vec<Step> {
    let mut waiting_for: Vec<usize> = steps.iter().map(|step| step.needs.len()).collect();
    let mut needed_by = FxHashMap::<usize, Vec<usize>>::default();
    for (index, step) in steps.iter().enumerate() {
        step.needs.iter().for_each(|number| needed_by.entry(*number).or_default().push(index));
    }
    let mut ready: Vec<usize> = (0..steps.len()).filter(|index| waiting_for[*index] == 0).collect();
    let (mut queue, mut order) = (BinaryHeap::new(), Vec::new());
    loop {
        let is_alone = queue.len() + ready.len() == 1;
        for index in ready.drain(..) {
            let saving = if is_alone { Saving::default() } else { PricedStep::new(&scenario, &steps[index]).saving };
            queue.push((rank(&steps[index], &saving), index, 0));
        }
        let Some((_, index, deferrals)) = queue.pop() else { break };
        let priced = PricedStep::new(&scenario, &steps[index]);
        let now = rank(&steps[index], &priced.saving);
        if deferrals < MOST_DEFERRALS && queue.peek().is_some_and(|(next, ..)| *next > now) {
            queue.push((now, index, deferrals + 1));
            continue;
        }
        steps[index].saving = priced.saving;
        let after = priced.accept();
        steps[index].record_assumptions(&scenario, &after);
        // What loses its price stays in the totals at its old figure, so later steps are priced without that edit.
        if !steps[index].saving.loses_price {
            scenario = after;
        }
        order.push(index);
        for &next in needed_by.get(&steps[index].number).into_iter().flatten() {
            waiting_for[next] -= 1;
            if waiting_for[next] == 0 {
                ready.push(next);
            }
        }
    }
    let mut steps: Vec<Option<Step>> = steps.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| steps[index].take()).collect()
}

fn by_group<A: Deref<Target = Analysis> + Sync, T>(
    model: &CostModel<A>,
    items: impl IntoIterator<Item = T>,
    resource: impl Fn(&T) -> ResourceId,
) -> Vec<Vec<T>> {
    let mut groups = IndexMap::<ResourceId, Vec<T>>::new();
    for item in items {
        groups.entry(model.group(resource(&item))[0]).or_default().push(item);
    }
    groups.into_values().collect()
}

fn totals<A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    today: &Report,
    steps: &[Step],
) -> Vec<PlannedTotal> {
    let priced = steps.iter().filter(|step| !step.saving.loses_price);
    let groups = by_group(model, priced, |step| step.resource).into_par_iter();
    let mut changes = FxHashMap::<_, Vec<Cost>>::default();
    for (id, change) in groups.flat_map_iter(|steps| changes_in_group(model, &steps)).collect::<Vec<_>>() {
        let resource = &model.analysis().inventory[id];
        changes.entry((resource.project.clone(), resource.target.clone())).or_default().push(change);
    }
    let total = |total: &crate::cost::Total| {
        let own = changes.get(&(total.project.clone(), total.target.clone())).into_iter().flatten();
        let after = total.per_month.map(|before| own.fold(before, |sum, change| sum + *change).ordered());
        PlannedTotal {
            project: total.project.clone(),
            target: total.target.clone(),
            before: total.per_month,
            after,
            complete: total.complete,
        }
    };
    today.totals.iter().map(total).collect()
}

/// How each resource's part of the totals changes. A change in a resource that was not asked about is counted with the
/// resource of the first step.
fn changes_in_group<A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    steps: &[&Step],
) -> Vec<(ResourceId, Cost)> {
    let (first, analysis) = (steps[0].resource, model.analysis());
    let (before, members) = (model.scenario(first), model.group(first));
    let mut after = before.edited(&Vec::from_iter(steps.iter().flat_map(|step| step.as_edits())));
    if members.len() > 1 {
        after.settle();
    }
    let in_total =
        |scenario: &Scenario, id| estimate(scenario, id).and_then(|own: Estimate| own.in_total).unwrap_or_default();
    let change = |id: &ResourceId| {
        let counted_with = if analysis.is_priced(&analysis.inventory[*id]) { *id } else { first };
        (counted_with, in_total(&after, *id) - in_total(&before, *id))
    };
    members.iter().map(change).collect()
}
