//! Fields that were meant to change a price and have no effect, such as `num_worker: 6`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::unpriced::{Reason, Unpriced};
use crate::model::{IgnoredField, Kind, Node, Resource, priced};
use crate::schema::{self, Shape};
use crate::text::dotted;

/// The fields that hold tasks and clusters.
const HOLDERS: [&str; 5] = ["tasks", "task", "job_clusters", "new_cluster", "clusters"];

/// An unpriced part for each ignored field that was meant to affect the price. The figure leaves the field out, which
/// is not what its author meant.
pub fn ignored_values(resource: &Resource) -> Vec<Unpriced> {
    let mut fields = resource.facts.ignored.clone();
    // A workspace adds read-only fields to what it returns.
    if !resource.facts.fetched {
        add_unknown_fields(resource.kind, &resource.spec, schema::shape(resource.kind), &mut fields);
    }
    let gap = |field: IgnoredField| {
        let is_spelt_right = bears_on_price(resource.kind, &field.name);
        let resembles = field.resembles.filter(|name| !is_spelt_right && bears_on_price(resource.kind, name));
        let matters = is_spelt_right || resembles.is_some();
        matters.then(|| Unpriced::because(Reason::Ignored { name: field.name, resembles }).about(resource.describe()))
    };
    fields.into_iter().filter_map(gap).collect()
}

/// Finds the fields that the API does not know. The bundle reader has already removed these, as the CLI does.
fn add_unknown_fields(kind: Kind, node: &Node, shape: &Shape, found: &mut Vec<IgnoredField>) {
    for item in node.items() {
        add_unknown_fields(kind, item, shape.item(), found);
    }
    if !matches!(shape, Shape::Object(_)) {
        return;
    }
    for (name, value) in node.fields() {
        match shape.field(name) {
            None if !value.origin.anchored => found.push(IgnoredField::new(name, &shape.field_names())),
            Some(inner) if !value.is_scalar() && bears_on_price(kind, name) => {
                add_unknown_fields(kind, value, inner, found);
            }
            None | Some(_) => {}
        }
    }
}

/// Whether a field of this name is, or holds, an attribute that the price of such a resource depends on.
fn bears_on_price(kind: Kind, name: &str) -> bool {
    static NAMES: LazyLock<[FxHashSet<&str>; Kind::ALL.len()]> = LazyLock::new(|| Kind::ALL.map(priced_names));
    NAMES[kind.index()].contains(name)
}

fn priced_names(kind: Kind) -> FxHashSet<&'static str> {
    let of_tasks = if kind == Kind::Job { priced::OF_TASKS } else { &[] };
    let of_clusters = if matches!(kind, Kind::Job | Kind::Pipeline) { priced::OF_CLUSTERS } else { &[] };
    let attributes = kind.row().priced.iter().chain(of_tasks).chain(of_clusters);
    // These are often copied to where they mean nothing, such as a pipeline's cluster, and then change no price.
    let is_harmless = |name: &&str| {
        kind != Kind::Cluster && ["spark_version", "autotermination_minutes", "timeout_seconds"].contains(name)
    };
    attributes.flat_map(|(path, _)| dotted(path)).chain(HOLDERS).filter(|name| !is_harmless(name)).collect()
}
