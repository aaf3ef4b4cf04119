//! A whole project, of which each group of linked resources is priced when it is first asked about.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::group::{Group, Results};
use super::scenario::Scenario;
use crate::analysis::Analysis;
use crate::cost::inputs::{AttributeOverride, Inputs, Settings};
use crate::model::{Kind, ResourceId};

/// A project under some settings. `A` is `&Analysis`, or an `Arc` of one for a server.
pub struct CostModel<A> {
    analysis: A,
    settings: Arc<Settings>,
    /// For each resource, its index in `groups`.
    group_of: Vec<usize>,
    groups: Vec<(Vec<ResourceId>, OnceLock<Arc<Group>>)>,
}

impl<A: Deref<Target = Analysis> + Sync> CostModel<A> {
    pub fn new(analysis: A, settings: Settings) -> Self {
        let resources = analysis.inventory.resources();
        // `--set` can put any cluster in any pool, which the graph of the written specs does not show.
        let links_anything = settings.sets.iter().any(AttributeOverride::names_a_resource);
        let (mut group_of, mut groups) = (vec![None; resources.len()], Vec::new());
        for resource in resources {
            if group_of[resource.id.index()].is_some() {
                continue;
            }
            let mut members = match resource.kind {
                _ if links_anything => resources.iter().map(|member| member.id).collect(),
                Kind::Policy => vec![resource.id],
                _ => Vec::from_iter(analysis.graph.affected_by([resource.id])),
            };
            members.sort_unstable();
            for member in &members {
                group_of[member.index()] = Some(groups.len());
            }
            groups.push((members, OnceLock::new()));
        }
        let group_of = group_of.into_iter().flatten().collect();
        Self { analysis, settings: Arc::new(settings), group_of, groups }
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn inputs(&self) -> Inputs<'_> {
        Inputs::new(&self.analysis, &self.settings)
    }

    /// A resource and those that are linked to it, with nothing changed yet.
    pub fn scenario(&self, id: ResourceId) -> Scenario<'_> {
        let (members, priced) = &self.groups[self.group_of[id.index()]];
        // This starts no parallel work: a waiting thread could take up a task that asks for the same group.
        self.over(priced.get_or_init(|| self.price(members)).clone())
    }

    /// Like [`Self::scenario`], but a resource with no links is not kept, since keeping thousands costs more than it
    /// saves.
    pub fn passing_scenario(&self, id: ResourceId) -> Scenario<'_> {
        match &self.groups[self.group_of[id.index()]] {
            (members, priced) if members.len() == 1 && priced.get().is_none() => self.over(self.price(members)),
            _ => self.scenario(id),
        }
    }

    fn price(&self, members: &[ResourceId]) -> Arc<Group> {
        Arc::new(Group::new(self.over(Arc::default()).price_afresh(members)))
    }

    fn over(&self, written: Arc<Group>) -> Scenario<'_> {
        let (analysis, settings) = (&*self.analysis, self.settings.clone());
        Scenario { analysis, settings, written, changed: Results::default() }
    }

    /// The resources whose bills bear on each other's, group by group.
    pub fn linked_groups(&self) -> impl Iterator<Item = &[ResourceId]> {
        self.groups.iter().map(|(members, _)| members.as_slice())
    }

    /// The group that a resource is in, in order.
    pub fn group(&self, id: ResourceId) -> &[ResourceId] {
        &self.groups[self.group_of[id.index()]].0
    }
}
