//! Why a figure changed: the resource's own spec and assumptions, what it uses, prices, or another resource.

use std::cell::OnceCell;
use std::collections::VecDeque;

use indexmap::IndexMap;
use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::specs;
use super::totals::Revision;
use crate::analysis::Analysis;
use crate::cost::{Assumed, Component, Estimate, Source, round};
use crate::graph::Relation;
use crate::model::{Resource, ResourceId};
use crate::text::distinct;

/// How many other resources are named as the cause of one figure's move.
const MOST_NAMED: usize = 3;

pub struct Causes<'a> {
    base: Revision<'a>,
    head: Revision<'a>,
    prices_changed: bool,
    /// For each resource of the head, the changes in the nearest others that share costs with it.
    nearby: OnceCell<FxHashMap<ResourceId, Vec<String>>>,
}

impl<'a> Causes<'a> {
    pub fn new(base: Revision<'a>, head: Revision<'a>) -> Self {
        let prices_changed = base.analysis.settings.catalogue != head.analysis.settings.catalogue;
        Self { base, head, prices_changed, nearby: OnceCell::new() }
    }

    /// What changed and bears on a resource's price. Where its figures moved, there is always something.
    pub fn of(&self, before: &Estimate, after: &Estimate, has_moved: bool) -> Vec<String> {
        let (base, head) = (self.base.analysis, self.head.analysis);
        let mut causes = specs::differences((base, &base.inventory[before.id]), (head, &head.inventory[after.id]));
        self.add_used(before.id, after.id, &mut causes);
        causes.extend(changed_assumptions(before, after));
        if self.prices_changed && is_repriced(before, after, causes.is_empty()) {
            causes.push("prices changed".to_owned());
        }
        let moved = |name: &str, figure: fn(&Estimate) -> Option<Decimal>| {
            let [old, new] = [before, after].map(|own| figure(own).map(|figure| round(figure, 1).normalize()));
            old.zip(new).filter(|(old, new)| old != new).map(|(old, new)| format!("{name} {old} → {new}"))
        };
        let runs = moved("runs a month", |estimate| estimate.figures.runs_per_month);
        let is_called =
            |analysis: &Analysis, id| analysis.graph.to(id).iter().any(|link| link.relation == Relation::Calls);
        if has_moved && causes.is_empty() {
            causes = new_settings(before, after);
        }
        if (has_moved && causes.is_empty())
            || (runs.is_some() && (is_called(base, before.id) || is_called(head, after.id)))
        {
            causes.extend(self.nearby.get_or_init(|| self.spread()).get(&after.id).into_iter().flatten().cloned());
        }
        if has_moved && causes.is_empty() {
            let named = runs
                .or_else(|| moved("minutes a run", |estimate| estimate.figures.run_minutes))
                .or_else(|| moved("hours up a month", |estimate| estimate.hours_per_month));
            causes.push(
                named.unwrap_or_else(|| if self.prices_changed { "prices changed" } else { "its spec changed" }.into()),
            );
        }
        distinct(causes)
    }

    /// Adds what changed in the clusters, warehouses and pools that it uses at both revisions.
    fn add_used(&self, before: ResourceId, after: ResourceId, causes: &mut Vec<String>) {
        let (base, head) = (self.base.analysis, self.head.analysis);
        let uses = head.graph.from(after).iter();
        for link in uses.filter(|link| matches!(link.relation, Relation::RunsOn | Relation::DrawsFrom)) {
            let new = &head.inventory[link.to];
            let was_used = |old: &&Resource| base.graph.from(before).iter().any(|link| link.to == old.id);
            if let Some(old) = counterpart(new, head, base).filter(was_used) {
                causes.extend(named(new, specs::differences((base, old), (head, new))));
                self.add_used(old.id, new.id, causes);
            }
        }
    }

    /// For each resource, the changes in the nearest others. Each change is followed along the links of both revisions.
    fn spread(&self) -> FxHashMap<ResourceId, Vec<String>> {
        let (base, head) = (self.base.analysis, self.head.analysis);
        let [old_estimates, new_estimates] = [self.base, self.head]
            .map(|side| side.report.estimates.iter().map(|own| (own.id, own)).collect::<FxHashMap<_, _>>());
        let (mut changes, mut waiting) = (Vec::new(), VecDeque::new());
        let kept = head.inventory.resources().iter().map(|new| (counterpart(new, head, base), Some(new)));
        let gone = base.inventory.resources().iter().filter(|old| counterpart(old, base, head).is_none());
        for (old, new) in kept.chain(gone.map(|old| (Some(old), None))) {
            let former = old.into_iter().flat_map(|old| neighbours(base, old.id));
            let former = former.filter_map(|id| Some(counterpart(&base.inventory[id], base, head)?.id));
            let around: Vec<_> = former.chain(new.into_iter().flat_map(|new| neighbours(head, new.id))).collect();
            let causes = match (old, new) {
                _ if around.is_empty() => continue,
                (Some(old), Some(new)) => {
                    let mut causes = specs::differences((base, old), (head, new));
                    if let Some((before, after)) = old_estimates.get(&old.id).zip(new_estimates.get(&new.id)) {
                        causes.extend(changed_assumptions(before, after));
                        causes = if causes.is_empty() { new_settings(before, after) } else { causes };
                    }
                    named(new, causes)
                }
                (None, Some(new)) => vec![format!("{} added", new.describe())],
                (Some(old), None) => vec![format!("{} removed", old.describe())],
                (None, None) => continue,
            };
            if !causes.is_empty() {
                waiting.extend(around.into_iter().map(|id| (id, 1, changes.len())));
                changes.push((new.map(|new| new.id), causes));
            }
        }
        let mut reached = FxHashMap::<ResourceId, (usize, Vec<usize>)>::default();
        while let Some((id, distance, change)) = waiting.pop_front() {
            if changes[change].0 == Some(id) {
                continue;
            }
            let (least, nearest) = reached.entry(id).or_insert((distance, Vec::new()));
            if distance == *least && nearest.len() < MOST_NAMED && !nearest.contains(&change) {
                nearest.push(change);
                waiting.extend(neighbours(head, id).map(|next| (next, distance + 1, change)));
            }
        }
        let causes = |nearest: Vec<usize>| nearest.into_iter().flat_map(|change| changes[change].1.clone()).collect();
        reached.into_iter().map(|(id, (_, nearest))| (id, causes(nearest))).collect()
    }
}

/// Whether a line of the bill has another price. Its DBU rate counts too if `is_same_spec`, since nothing else moves
/// it.
fn is_repriced(before: &Estimate, after: &Estimate, is_same_spec: bool) -> bool {
    fn identity(line: &Component) -> (&str, &str, &str) {
        (&line.subject, line.part, &line.item)
    }
    let old_lines: FxHashMap<_, _> = before.components.iter().map(|line| (identity(line), line)).collect();
    let mut pairs = after.components.iter().filter_map(|new| Some((old_lines.get(&identity(new))?, new)));
    pairs.any(|(old, new)| old.price != new.price || (is_same_spec && old.rate != new.rate))
}

/// The resources that are linked to one, either way, and share costs with it.
fn neighbours(analysis: &Analysis, id: ResourceId) -> impl Iterator<Item = ResourceId> {
    let links = analysis.graph.from(id).iter().chain(analysis.graph.to(id)).filter(|link| link.relation.shares_cost());
    links.map(move |link| if link.from == id { link.to } else { link.from })
}

/// The same resource at the other revision. If several have its key, the one in the same file is chosen.
fn counterpart<'a>(resource: &Resource, own: &Analysis, other: &'a Analysis) -> Option<&'a Resource> {
    let file = &own.sources.file(resource.span.file).name;
    let alike = other.inventory.keyed(resource, resource.kind, &resource.key);
    alike.min_by_key(|found| other.sources.file(found.span.file).name != *file)
}

fn named(resource: &Resource, causes: Vec<String>) -> Vec<String> {
    causes.into_iter().map(|cause| format!("{}: {cause}", resource.describe())).collect()
}

/// The assumptions that both estimates make, with different values.
fn changed_assumptions(before: &Estimate, after: &Estimate) -> Vec<String> {
    // What a policy fills in is compared with the spec.
    let is_setting = |source| !matches!(source, Source::StandIn | Source::OldPrice | Source::Policy);
    let (old, new) = (assumptions(before, is_setting), assumptions(after, is_setting));
    let changed =
        |(name, value)| old.get(name).filter(|old| *old != value).map(|old| format!("{name} {old} → {value}"));
    new.iter().filter_map(changed).collect()
}

/// The settings that only one of the estimates was given.
fn new_settings(before: &Estimate, after: &Estimate) -> Vec<String> {
    let is_given = |source| matches!(source, Source::Config | Source::Flag | Source::History);
    let (old, new) = (assumptions(before, is_given), assumptions(after, is_given));
    let came =
        new.iter().filter(|(name, _)| !old.contains_key(*name)).map(|(name, value)| format!("{name} unset → {value}"));
    let went =
        old.iter().filter(|(name, _)| !new.contains_key(*name)).map(|(name, value)| format!("{name} {value} → unset"));
    came.chain(went).collect()
}

fn assumptions(estimate: &Estimate, is_wanted: fn(Source) -> bool) -> IndexMap<String, &str> {
    let settings = estimate.assumptions.iter().filter(|one| is_wanted(one.source) && one.name != Assumed::Prices);
    let named = settings.map(|one| {
        let of = one.of.as_ref().map(|of| format!(" of {of}")).unwrap_or_default();
        (format!("assumed {}{of}", one.name), one.value.as_str())
    });
    named.collect()
}
