//! The attribute paths that policies name.

use std::sync::OnceLock;

use crate::model::{ClusterType, Kind};
use crate::pricing::Cloud;
use crate::schema::{self, Shape};
use crate::text;

pub const WORKER: &str = "node_type_id";
pub const DRIVER: &str = "driver_node_type_id";
pub const POOL: &str = "instance_pool_id";
pub const DRIVER_POOL: &str = "driver_instance_pool_id";
pub const IDLE: &str = "autotermination_minutes";

/// The maps of a cluster. After one of these, the rest of a path is a single key, even if it has dots.
const MAPS: &[&str] = &["spark_conf", "spark_env_vars", "custom_tags"];
const LISTS: &[&str] = &["init_scripts", "ssh_public_keys"];

/// Paths that policies have and the Clusters API does not.
const POLICY_ONLY: &[&str] = &[
    "dbus_per_hour",
    "cluster_type",
    "cluster_log_conf.type",
    "cluster_log_conf.path",
    "cluster_log_conf.region",
    "autoscale.mode",
    "azure_attributes.spot_bid_price_percent",
    "worker_node_type_flexibility.alternate_node_type_ids",
    "driver_node_type_flexibility.alternate_node_type_ids",
];

/// Paths that only the workspace's form reads, and that no spec has.
const FOR_THE_FORM: &[&str] = &["access_mode", "cluster_source", "enable_serverless_compute"];

/// Fields of the API that Databricks does not document as policy attributes.
const UNDOCUMENTED: &[&str] = &[
    "is_single_node",
    "use_ml_runtime",
    "kind",
    "dependency_mode",
    "remote_disk_throughput",
    "total_initial_remote_disk_size",
    "policy_id",
    "apply_policy_default_values",
    "cluster_log_conf",
    "libraries",
];

/// The path of an attribute, such as `autoscale.max_workers`. It is analysed once, since every cluster is checked
/// against it.
#[derive(Debug, Clone)]
pub struct Path {
    text: String,
    first_length: usize,
    form: Form,
    cloud: OnceLock<Option<Cloud>>,
    is_numeric: OnceLock<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Form {
    Field,
    MapKey,
    ListItem,
    PolicyOnly,
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// Whether a policy can govern the attribute at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathStatus {
    Documented,
    /// A real field of a cluster, which a policy may or may not be able to govern.
    Undocumented,
    /// Databricks accepts a rule for it, but no spec has it.
    FormOnly,
    NoSuchAttribute,
}

impl Path {
    pub fn new(path: impl Into<String>) -> Self {
        let text = path.into();
        let (first, rest) = text.split_once('.').map_or((text.as_str(), None), |(first, rest)| (first, Some(rest)));
        let index = rest.and_then(|rest| text::dotted(rest).next()).unwrap_or_default();
        let form = match rest {
            Some(_) if MAPS.contains(&first) => Form::MapKey,
            Some(_) if LISTS.contains(&first) && (index == "*" || index.parse::<usize>().is_ok()) => Form::ListItem,
            _ if POLICY_ONLY.contains(&text.as_str()) && text != "autoscale.mode" => Form::PolicyOnly,
            _ => Form::Field,
        };
        Self { first_length: first.len(), text, form, cloud: OnceLock::new(), is_numeric: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The keys that lead to the attribute in a spec.
    pub fn keys(&self) -> Vec<&str> {
        self.steps().collect()
    }

    /// The keys that lead to the attribute, one at a time.
    pub fn steps(&self) -> impl Iterator<Item = &str> {
        let (dotted, key) = self.map_key().map_or((self.as_str(), None), |(map, key)| (map, Some(key)));
        text::dotted(dotted).chain(key)
    }

    pub fn first(&self) -> &str {
        &self.text[..self.first_length]
    }

    /// What follows the first dot.
    pub fn rest(&self) -> &str {
        self.text.get(self.first_length + 1..).unwrap_or_default()
    }

    pub fn map_key(&self) -> Option<(&str, &str)> {
        (self.form == Form::MapKey).then(|| (self.first(), self.rest()))
    }

    /// For a path into a list: the list's name, the index or `*`, and the rest of the path.
    pub fn list_item(&self) -> Option<(&str, &str, &str)> {
        let rest = (self.form == Form::ListItem).then(|| self.rest())?;
        let (index, inside) = rest.split_once('.').unwrap_or((rest, ""));
        Some((self.first(), index, inside))
    }

    pub fn is_wildcard(&self) -> bool {
        self.map_key().is_some_and(|(_, key)| key == "*") || self.list_item().is_some_and(|(_, index, _)| index == "*")
    }

    pub fn is_autoscale(&self) -> bool {
        self.first() == "autoscale"
    }

    /// Whether it is worked out for every cluster and written in none, as `dbus_per_hour` is.
    pub fn is_virtual(&self) -> bool {
        crate::model::VIRTUAL_ATTRIBUTES.contains(&self.as_str())
    }

    /// Whether the path leads to one value of a spec by exactly these keys.
    pub fn is_plain(&self) -> bool {
        matches!(self.form, Form::Field | Form::MapKey) && !self.is_wildcard()
    }

    pub fn is_numeric(&self) -> bool {
        let is_numeric =
            || self.text == "dbus_per_hour" || matches!(self.shape(), Some(Shape::Integer | Shape::Number));
        *self.is_numeric.get_or_init(is_numeric)
    }

    /// The one cloud that has this attribute, if only one does.
    pub fn cloud(&self) -> Option<Cloud> {
        *self.cloud.get_or_init(|| match self.list_item().and_then(|(_, _, inside)| inside.split('.').next()) {
            Some("s3") => Some(Cloud::Aws),
            Some("abfss") => Some(Cloud::Azure),
            Some("gcs") => Some(Cloud::Gcp),
            _ if self.text == "cluster_log_conf.region" => Some(Cloud::Aws),
            _ => Cloud::ALL.into_iter().find(|cloud| cloud.attributes_key() == self.first()),
        })
    }

    pub fn status(&self) -> PathStatus {
        let is_malformed_item = LISTS.contains(&self.first()) && self.text.contains('.') && self.list_item().is_none();
        match self.shape() {
            _ if POLICY_ONLY.contains(&self.as_str()) => PathStatus::Documented,
            _ if FOR_THE_FORM.contains(&self.as_str()) => PathStatus::FormOnly,
            None | Some(Shape::Any) => PathStatus::NoSuchAttribute,
            _ if is_malformed_item => PathStatus::NoSuchAttribute,
            Some(Shape::List(_) | Shape::Map(_) | Shape::Object(_)) => PathStatus::Undocumented,
            Some(_) if UNDOCUMENTED.contains(&self.first()) => PathStatus::Undocumented,
            Some(_) => PathStatus::Documented,
        }
    }

    /// The documented path of which this one may be a misspelling.
    pub fn nearest(&self) -> Option<String> {
        if let Some((first, key)) = self.text.split_once('.')
            && let Some(map) = text::nearest(first, MAPS.iter().copied())
        {
            return Some(format!("{map}.{key}"));
        }
        let mut paths: Vec<String> = POLICY_ONLY.iter().map(|path| (*path).to_owned()).collect();
        leaves(schema::shape(Kind::Cluster), "", &mut paths);
        paths.retain(|path| Self::new(path).status() == PathStatus::Documented);
        let without_its_parent =
            paths.iter().find(|path| path.strip_suffix(self.as_str()).is_some_and(|parent| parent.ends_with('.')));
        let as_spark_conf = || self.text.starts_with("spark.").then(|| format!("spark_conf.{}", self.text));
        without_its_parent
            .cloned()
            .or_else(as_spark_conf)
            .or_else(|| text::nearest(&self.text, paths.iter().map(String::as_str)).map(str::to_owned))
    }

    pub fn shape(&self) -> Option<&'static Shape> {
        self.steps().try_fold(schema::shape(Kind::Cluster), Shape::field)
    }
}

fn leaves(shape: &Shape, prefix: &str, paths: &mut Vec<String>) {
    match shape {
        Shape::Object(_) => {
            for (name, field) in shape.field_names().into_iter().filter_map(|name| Some((name, shape.field(name)?))) {
                leaves(field, &format!("{prefix}{name}."), paths);
            }
        }
        Shape::List(item) => leaves(item, &format!("{prefix}*."), paths),
        _ => paths.push(prefix.trim_end_matches('.').to_owned()),
    }
}

/// What pipeline clusters do not have.
const NOT_IN_PIPELINES: &[&str] = &[
    "spark_version",
    "runtime_engine",
    "data_security_mode",
    "docker_image",
    "enable_elastic_disk",
    "cluster_name",
    "single_user_name",
    "workload_type",
    "kind",
    "is_single_node",
    "use_ml_runtime",
];

/// Whether this type of cluster has an attribute at all.
pub fn has_attribute(cluster_type: ClusterType, path: &Path) -> bool {
    match cluster_type {
        ClusterType::Pipeline => !NOT_IN_PIPELINES.contains(&path.first()),
        ClusterType::Job => path.first() != "workload_type" && path.as_str() != "autoscale.mode",
        ClusterType::AllPurpose => path.as_str() != "autoscale.mode",
    }
}

/// Whether a cluster may leave an attribute to the service, whatever a rule requires.
pub fn is_exempt(cluster_type: ClusterType, path: &Path) -> bool {
    match path.as_str() {
        "autotermination_minutes" => cluster_type != ClusterType::AllPurpose,
        "cluster_name" | "single_user_name" => cluster_type == ClusterType::Job,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_gets_the_path_that_was_meant() {
        let cases = [
            ("max_workers", "autoscale.max_workers"),
            ("custom_tag.team", "custom_tags.team"),
            ("spark.speculation", "spark_conf.spark.speculation"),
            ("auto_termination_minutes", "autotermination_minutes"),
            ("init_scripts.volumes.destination", "init_scripts.*.volumes.destination"),
        ];
        for (written, meant) in cases {
            assert_eq!(Path::new(written).status(), PathStatus::NoSuchAttribute, "{written}");
            assert_eq!(Path::new(written).nearest().as_deref(), Some(meant));
        }
    }
}
