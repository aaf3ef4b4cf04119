//! The totals split by the value of a tag.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::amount::Cost;
use super::estimate::Estimate;
use super::venue::Venue;
use super::world::World;
use crate::model::{Field, Kind, Node, Resource, secret};

/// Groups add up to the sum of all totals.
#[derive(Debug, Clone)]
pub struct Group {
    pub tag: Tag,
    /// Positions in the inventory. A job whose clusters are tagged differently is in several groups.
    pub resources: Vec<usize>,
    pub per_month: Option<Cost>,
    /// Of all groups' `per_month`.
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

impl World<'_> {
    /// Dearest first.
    pub fn groups(&self, estimates: &[Estimate], resources: &[Resource], key: &str) -> Vec<Group> {
        let mut groups = IndexMap::<Tag, Group>::new();
        for estimate in estimates {
            for (tag, cost) in self.tagged_costs(estimate, resources, key) {
                let empty =
                    Group { tag: tag.clone(), resources: Vec::new(), per_month: None, percent: None, complete: true };
                let group = groups.entry(tag).or_insert(empty);
                group.per_month =
                    group.per_month.into_iter().chain(cost).reduce(|sum, cost| sum + cost).map(Cost::ordered);
                group.complete &= estimate.is_complete() && estimate.in_total.is_some();
                if group.resources.last() != Some(&estimate.position) {
                    group.resources.push(estimate.position);
                }
            }
        }
        let all = groups.values().filter_map(|group| group.per_month).sum::<Cost>().total;
        let percent = |cost: Cost| Some(cost.total.checked_div(all)?.saturating_mul(Decimal::ONE_HUNDRED));
        let mut groups: Vec<Group> =
            groups.into_values().map(|group| Group { percent: group.per_month.and_then(percent), ..group }).collect();
        groups.sort_by_key(|group| Reverse(group.per_month.map(|cost| cost.total)));
        groups
    }

    /// A job's own tag covers all of it. Without one, each part goes by the tag of what it runs on.
    pub fn tagged_costs(&self, estimate: &Estimate, resources: &[Resource], key: &str) -> Vec<(Tag, Option<Cost>)> {
        let (id, resource) = (estimate.position, &resources[estimate.position]);
        let of_host =
            |host: usize| of_venue(&self.host(host).venue, key).unwrap_or_else(|| written(&resources[host], key));
        let own = if self.project.hosts.contains_key(&id) { of_host(id) } else { written(resource, key) };
        if own != Tag::Untagged || !matches!(resource.kind, Kind::Job | Kind::Pipeline) {
            return vec![(own, estimate.in_total)];
        }
        let parts = self.parts(id);
        if parts.is_empty() {
            return vec![(own, estimate.in_total)];
        }
        let tagged = parts.iter().map(|part| {
            let tag = part.host.map(of_host).or_else(|| of_venue(&part.venue, key));
            // A paused job's zero is known even where its parts have no price.
            (
                tag.unwrap_or(Tag::Untagged),
                part.cost(&part.per_month).or(estimate.in_total.filter(|cost| cost.total.is_zero())),
            )
        });
        tagged.collect()
    }
}

/// After its policy's filling.
fn of_venue(venue: &Venue, key: &str) -> Option<Tag> {
    Some(tag(venue.shape.as_ref()?.spec.field("custom_tags").key(key), key))
}

fn written(resource: &Resource, key: &str) -> Tag {
    let spec = &resource.spec;
    let value = match resource.kind {
        Kind::Job | Kind::Pipeline => spec.field("tags").key(key),
        Kind::Warehouse => match spec.field("tags.custom_tags") {
            Field::Known(pairs) => {
                let pair = pairs.items().iter().find(|pair| pair.field("key").str() == Field::Known(key));
                pair.map_or(Field::Absent, |pair| pair.field("value"))
            }
            other => other,
        },
        Kind::Cluster | Kind::Pool | Kind::Policy => spec.field("custom_tags").key(key),
    };
    tag(value, key)
}

fn tag(value: Field<&Node>, key: &str) -> Tag {
    match value.and_then(Node::to_text) {
        Field::Known(text) if secret::is_secret(key, &text) => Tag::Value(secret::HIDDEN.into()),
        Field::Known(text) => Tag::Value(text),
        Field::Absent => Tag::Untagged,
        Field::Unknown => Tag::Unknown,
    }
}
