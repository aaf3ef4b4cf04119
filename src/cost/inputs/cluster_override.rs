//! `--set` on a cluster: the attribute itself, and all that must change with it for Databricks to accept the cluster.

use super::attribute_override::AttributeOverride;
use crate::model::{Action, Change, ClusterType, Field, Node, Provenance, SINGLE_NODE_SETTINGS, Value};

impl AttributeOverride {
    /// Changes a cluster's spec, and gives the changes that it made there.
    pub fn apply(&self, cluster: &mut Node, cluster_type: ClusterType) -> Vec<Change> {
        let mut editor = Editor { cluster, changes: Vec::new() };
        let (keys, value) = (Vec::from_iter(self.path.split('.')), self.value.clone());
        match (&keys[..], &value) {
            (_, Value::Null) => editor.remove(&keys),
            (["is_single_node"], Value::Bool(true)) => editor.make_single_node(cluster_type),
            (["num_workers"], Value::Number(workers)) => {
                editor.remove(&["autoscale"]);
                if !workers.decimal().is_zero() {
                    editor.end_single_node();
                }
                editor.set(&keys, value);
            }
            (["autoscale", bound], _) => {
                editor.start_autoscaling(bound, &value);
                editor.set(&keys, value);
            }
            (["runtime_engine"], Value::Text(engine)) => {
                let key = editor.cluster.field("spark_version").str().known().filter(|key| key.contains("-photon-"));
                if let Some(plain) = key.filter(|_| &**engine == "STANDARD").map(|key| key.replace("-photon-", "-")) {
                    editor.set(&["spark_version"], plain);
                }
                editor.set(&keys, value);
            }
            _ => editor.set(&keys, value),
        }
        editor.changes
    }
}

struct Editor<'a> {
    cluster: &'a mut Node,
    changes: Vec<Change>,
}

impl Editor<'_> {
    fn set(&mut self, keys: &[&str], value: impl Into<Value>) {
        let value = value.into();
        self.cluster.set_in(keys, Node::with(value.clone(), self.cluster.span(), Provenance::External));
        self.changes.push(Change::new(keys, Action::Set(value)));
    }

    fn remove(&mut self, keys: &[&str]) {
        let change = Change::new(keys, Action::Replace(Vec::new()));
        if self.cluster.descendant(&change.path).is_some() && change.apply(self.cluster).is_some() {
            self.changes.push(change);
        }
    }

    /// `is_single_node` is only for a cluster with a `kind`. A pipeline's cluster needs nothing but its size.
    fn make_single_node(&mut self, cluster_type: ClusterType) {
        self.remove(&["autoscale"]);
        self.set(&["num_workers"], 0);
        if self.cluster.has("kind") {
            self.set(&["is_single_node"], true);
        } else if cluster_type != ClusterType::Pipeline {
            for (map, key, value) in SINGLE_NODE_SETTINGS {
                self.set(&[map, key], value);
            }
        }
    }

    fn end_single_node(&mut self) {
        if self.cluster.field("is_single_node").flag() != Field::Known(false) {
            self.remove(&["is_single_node"]);
        }
        for setting @ (map, key, _) in SINGLE_NODE_SETTINGS {
            if self.cluster.has_single_node_setting(setting) == Some(true) {
                self.remove(&[map, key]);
                if self.cluster.get(map).is_some_and(|map| map.fields().next().is_none()) {
                    self.remove(&[map]);
                }
            }
        }
    }

    /// The fixed size becomes the bound that is not being set, as far as the two stay in order.
    fn start_autoscaling(&mut self, bound: &str, value: &Value) {
        let size = self.cluster.field("num_workers").integer().known();
        self.end_single_node();
        self.remove(&["num_workers"]);
        if self.cluster.get("autoscale").is_some_and(Node::is_unknown) {
            self.remove(&["autoscale"]);
        }
        let given = self.cluster.replaced(value.clone()).as_integer();
        match size.zip(given).filter(|_| !self.cluster.has("autoscale")) {
            Some((size, given)) if bound == "min_workers" => self.set(&["autoscale", "max_workers"], size.max(given)),
            Some((size, given)) => self.set(&["autoscale", "min_workers"], size.min(given)),
            None => {}
        }
    }
}
