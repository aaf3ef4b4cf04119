//! Which clusters a pipeline runs. `updates` and `maintenance` are each laid over `default`.

use std::borrow::Cow;

use super::{Cluster, ClusterRole, Node, Resource};

/// Pairs of fields that exclude each other. A cluster that writes one does not inherit the other from `default`.
const ALTERNATIVES: [[&str; 2]; 3] = [
    ["num_workers", "autoscale"],
    ["node_type_id", "instance_pool_id"],
    ["driver_node_type_id", "driver_instance_pool_id"],
];

impl Resource {
    /// The entries of a pipeline's `clusters`, less a `default` that never runs as it is written.
    pub(super) fn pipeline_clusters(&self) -> Vec<Cluster<'_>> {
        let entry = |spec| Cluster { owner: self, role: role_of(spec), spec, span: spec.span() };
        let mut clusters: Vec<Cluster> = self.spec.items_of("clusters").iter().map(entry).collect();
        if ["updates", "maintenance"].iter().all(|label| clusters.iter().any(|own| has_label(own.role, label))) {
            clusters.retain(|cluster| !has_label(cluster.role, "default"));
        }
        clusters
    }

    /// The cluster that a pipeline's update runs on, if any is written.
    pub fn update_cluster(&self) -> Option<Cluster<'_>> {
        let clusters = self.pipeline_clusters();
        let labelled = |label| clusters.iter().find(|cluster| has_label(cluster.role, label));
        let unknown = || clusters.iter().find(|cluster| cluster.role == ClusterRole::Pipeline(None));
        labelled("updates").or_else(|| labelled("default")).or_else(unknown).copied()
    }
}

impl<'a> Cluster<'a> {
    /// Its spec with all that it inherits, before any policy.
    pub fn whole_spec(&self) -> Cow<'a, Node> {
        self.base().map_or(Cow::Borrowed(self.spec), |base| Cow::Owned(laid_over(self.spec, base)))
    }

    /// A top-level field of its own, or else one that it inherits.
    pub fn whole_field(&self, key: &str) -> Option<&'a Node> {
        self.spec.get(key).or_else(|| self.base()?.get(key))
    }

    /// The `default` cluster, if an attribute written there would reach this one.
    pub fn inherits(&self, path: &str) -> Option<Self> {
        let spec = self.base().filter(|_| self.spec.at(path).is_none() && !hides(self.spec, path))?;
        Some(Self { role: role_of(spec), spec, span: spec.span(), ..*self })
    }

    /// The entry that it is laid over. One that is unknown as a whole may be the default.
    fn base(&self) -> Option<&'a Node> {
        if !has_label(self.role, "updates") && !has_label(self.role, "maintenance") {
            return None;
        }
        let entries = || self.owner.spec.items_of("clusters").iter();
        entries()
            .find(|entry| has_label(role_of(entry), "default"))
            .or_else(|| entries().find(|entry| entry.is_unknown()))
    }
}

fn role_of(entry: &Node) -> ClusterRole<'_> {
    ClusterRole::Pipeline(entry.field("label").str().or("default"))
}

fn has_label(role: ClusterRole<'_>, label: &str) -> bool {
    matches!(role, ClusterRole::Pipeline(Some(own)) if own.eq_ignore_ascii_case(label))
}

/// Whether `top` says in another way what an attribute below would say.
fn hides(top: &Node, path: &str) -> bool {
    let key = path.split('.').next().unwrap_or(path);
    ALTERNATIVES.iter().any(|&[one, other]| (key == one && top.has(other)) || (key == other && top.has(one)))
}

/// `top` merged over `base`. Maps merge key by key, and any other value on top replaces the one below.
fn laid_over(top: &Node, base: &Node) -> Node {
    let mut whole = top.clone();
    let Some(map) = whole.as_map_mut() else { return whole };
    let Some(below) = base.as_map() else {
        map.open_if(base.is_unknown());
        return whole;
    };
    // What could not be read on top may replace anything below.
    let inherits = !map.is_open();
    map.open_if(below.is_open());
    for (key, entry) in below.entries() {
        match map.get_mut(key) {
            Some(own) => *own = laid_over(own, &entry.node),
            None if inherits && !hides(top, key) => drop(map.insert(key, entry.key_span, entry.node.clone())),
            None => {}
        }
    }
    whole
}
