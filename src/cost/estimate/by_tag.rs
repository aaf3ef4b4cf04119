//! The totals split by the value of a tag.

use std::cmp::Reverse;
use std::ops::Deref;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::resource::Estimate;
use crate::analysis::Analysis;
use crate::cost::compute::PricedCompute;
use crate::cost::model::CostModel;
use crate::cost::money::Cost;
use crate::model::{Field, Kind, Node, Resource, ResourceId, secret};

/// The resources that have one value of a tag, and their cost. The groups add up to the sum of all totals.
#[derive(Debug, Clone)]
pub struct TagGroup {
    pub tag: Tag,
    /// A job whose clusters are tagged differently is in several groups.
    pub resources: Vec<ResourceId>,
    pub per_month: Option<Cost>,
    /// Its share of all the groups' `per_month`.
    pub percent: Option<Decimal>,
    pub complete: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Tag {
    Value(String),
    Untagged,
    /// It cannot be known offline.
    Unknown,
}

impl<A: Deref<Target = Analysis> + Sync> CostModel<A> {
    /// The estimates summed by the value of a tag, the most expensive first.
    pub fn groups(&self, estimates: &[Estimate], key: &str) -> Vec<TagGroup> {
        let mut groups = IndexMap::<Tag, TagGroup>::new();
        for estimate in estimates {
            for (tag, cost) in self.tagged_costs(estimate, key) {
                let empty = TagGroup {
                    tag: tag.clone(),
                    resources: Vec::new(),
                    per_month: None,
                    percent: None,
                    complete: true,
                };
                let group = groups.entry(tag).or_insert(empty);
                group.per_month = Cost::sum_if_any(group.per_month.into_iter().chain(cost)).map(Cost::ordered);
                group.complete &= estimate.has_whole_month();
                if group.resources.last() != Some(&estimate.id) {
                    group.resources.push(estimate.id);
                }
            }
        }
        let all = groups.values().filter_map(|group| group.per_month).sum::<Cost>().total;
        let percent = |cost: Cost| Some(cost.total.checked_div(all)?.saturating_mul(Decimal::ONE_HUNDRED));
        let mut groups: Vec<TagGroup> = groups
            .into_values()
            .map(|group| TagGroup { percent: group.per_month.and_then(percent), ..group })
            .collect();
        groups.sort_by_key(|group| Reverse(group.per_month.map(|cost| cost.total)));
        groups
    }

    /// A resource's monthly cost, split by the value of a tag. A job's own tag covers all of it. Without one, each part
    /// goes by the tag of what it runs on.
    pub fn tagged_costs(&self, estimate: &Estimate, key: &str) -> Vec<(Tag, Option<Cost>)> {
        let (id, inventory) = (estimate.id, &self.analysis().inventory);
        let (scenario, resource) = (self.scenario(id), &inventory[id]);
        let of_shared = |shared_id: ResourceId| {
            of_compute(&scenario.shared(shared_id).compute, key).unwrap_or_else(|| written(&inventory[shared_id], key))
        };
        if let Kind::Service(_) = resource.kind {
            return vec![(written(&inventory[scenario.service(id).tagged_as], key), estimate.in_total)];
        }
        let own =
            if scenario.written.results.shared.contains_key(&id) { of_shared(id) } else { written(resource, key) };
        if own != Tag::Untagged || !matches!(resource.kind, Kind::Job | Kind::Pipeline) {
            return vec![(own, estimate.in_total)];
        }
        let parts = scenario.parts(id.into());
        if parts.is_empty() {
            return vec![(own, estimate.in_total)];
        }
        let tagged = parts.iter().map(|part| {
            let tag = part.shared_id.map(of_shared).or_else(|| of_compute(&part.compute, key));
            // A paused job's zero is known even where its parts have no price.
            (tag.unwrap_or(Tag::Untagged), part.monthly_cost.or(estimate.in_total.filter(|cost| cost.total.is_zero())))
        });
        tagged.collect()
    }
}

fn of_compute(compute: &PricedCompute, key: &str) -> Option<Tag> {
    Some(tag(compute.cluster.as_ref()?.config.tag(key), key))
}

fn written(resource: &Resource, key: &str) -> Tag {
    tag(resource.tag(key), key)
}

fn tag(value: Field<&Node>, key: &str) -> Tag {
    match value.and_then(Node::to_text) {
        Field::Known(text) if secret::is_secret(key, &text) => Tag::Value(secret::HIDDEN.into()),
        Field::Known(text) => Tag::Value(text),
        Field::Absent => Tag::Untagged,
        Field::Unknown => Tag::Unknown,
    }
}
