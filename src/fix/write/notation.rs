//! A spec's entries as each language writes them.

use crate::model::{Kind, Node, Provenance, ProviderTool, Resource, Value};
use crate::read::block_name;
use crate::schema::{self, Shape};
use crate::source::{Sources, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    Yaml,
    PulumiYaml,
    Json,
    Terraform,
    PythonDict,
    /// Keyword arguments, with dictionaries inside them.
    PulumiPython,
    /// Keyword arguments, with the SDK's classes and enums inside them.
    PythonSdk {
        is_pipeline: bool,
    },
}

/// The SDK's classes that are not named after their field.
const CLASSES: [(&str, &str); 8] = [
    ("autoscale", "AutoScale"),
    ("new_cluster", "ClusterSpec"),
    ("schedule", "CronSchedule"),
    ("job_clusters", "JobCluster"),
    ("clusters", "PipelineCluster"),
    ("libraries", "Library"),
    ("init_scripts", "InitScriptInfo"),
    ("depends_on", "TaskDependency"),
];

/// The fields for which the SDK takes an enum that is named after the field.
const ENUMS: [&str; 6] =
    ["runtime_engine", "pause_status", "kind", "data_security_mode", "performance_target", "ebs_volume_type"];

impl Notation {
    pub fn is_code(sources: &Sources, resource: &Resource) -> bool {
        resource.facts.provider.is_some() || paths::has_extension(&sources.file(resource.span.file).path, &["py"])
    }

    /// The notation in which the map `holder` of a resource's spec is written.
    pub fn of(sources: &Sources, resource: &Resource, holder: &Node) -> Self {
        let file = sources.file(holder.span().file);
        let is = |extensions: &[&str]| paths::has_extension(&file.path, extensions);
        let mut keys = holder.as_map().into_iter().flat_map(|map| map.entries());
        let is_dict = keys.any(|(key, entry)| file.slice(entry.key_span).get(1..=key.len()) == Some(key));
        match resource.facts.provider {
            _ if is(&["py"]) && is_dict => Self::PythonDict,
            Some(ProviderTool::Pulumi) if is(&["py"]) => Self::PulumiPython,
            Some(ProviderTool::Pulumi) => Self::PulumiYaml,
            Some(ProviderTool::Terraform) => Self::Terraform,
            None if is(&["py"]) => Self::PythonSdk { is_pipeline: resource.kind == Kind::Pipeline },
            None if is(&["yml", "yaml"]) => Self::Yaml,
            None => Self::Json,
        }
    }

    /// One key, with its value's text.
    pub fn pair(self, key: &str, value: &str) -> String {
        match self {
            Self::Yaml => format!("{key}: {value}"),
            Self::PulumiYaml => format!("{}: {value}", camel_case(key)),
            Self::Json | Self::PythonDict => format!("\"{key}\": {value},"),
            Self::Terraform => format!("{key} = {value}"),
            Self::PulumiPython | Self::PythonSdk { .. } => format!("{key}={value},"),
        }
    }

    /// The lines of one entry. `within` is the key of the map that holds it.
    pub fn entry(self, within: &str, key: &str, node: &Node) -> Vec<String> {
        let is_block = |node: &Node| node.as_map().is_some() && !is_users_map(key);
        if self == Self::Terraform && (is_block(node) || node.items().first().is_some_and(is_block)) {
            let blocks = if node.is_list() { node.items() } else { std::slice::from_ref(node) };
            let block = |block| enclose(format!("{} {{", block_name(key)), self.entries(key, block), "}");
            return blocks.iter().flat_map(block).collect();
        }
        if is_users_map(within) {
            return vec![self.of_users_map(key, &self.value(within, key, node).concat())];
        }
        let pair = self.pair(key, &self.value(within, key, node).join("\n"));
        pair.lines().map(|line| line.trim_end().to_owned()).collect()
    }

    /// An entry of a map whose keys the user chooses, such as tags. The key is never renamed, and may have dots in it.
    fn of_users_map(self, key: &str, value: &str) -> String {
        match self {
            Self::Yaml | Self::PulumiYaml => Self::Yaml.pair(key, value),
            Self::Terraform => self.pair(&format!("\"{key}\""), value),
            Self::Json | Self::PythonDict | Self::PulumiPython | Self::PythonSdk { .. } => Self::Json.pair(key, value),
        }
    }

    fn entries(self, key: &str, map: &Node) -> Vec<String> {
        let own = map.fields().filter(|(_, child)| child.origin.provenance != Provenance::ToolDefault);
        own.flat_map(|(name, child)| self.entry(key, name, child)).collect()
    }

    fn value(self, within: &str, key: &str, node: &Node) -> Vec<String> {
        let is_yaml = matches!(self, Self::Yaml | Self::PulumiYaml);
        match (&node.value, self) {
            (Value::Map(_), _) if is_yaml => enclose(String::new(), self.entries(key, node), ""),
            (Value::Map(_), Self::PythonSdk { is_pipeline }) if !is_users_map(key) => {
                enclose(format!("{}(", class(key, is_pipeline)), self.entries(key, node), ")")
            }
            (Value::Map(_), Self::PulumiPython) => Self::PythonDict.value(within, key, node),
            (Value::Map(_), _) => enclose("{".into(), self.entries(key, node), "}"),
            (Value::List(items), _) => {
                let item = |item| {
                    let text = self.value(within, key, item).join("\n");
                    if is_yaml { format!("- {}", text.trim_start()) } else { text + "," }
                };
                let lines = items.iter().map(item).flat_map(|text| Vec::from_iter(text.lines().map(str::to_owned)));
                if is_yaml {
                    enclose(String::new(), lines.collect(), "")
                } else {
                    enclose("[".into(), lines.collect(), "]")
                }
            }
            _ => vec![self.scalar(within, key, node)],
        }
    }

    fn scalar(self, within: &str, key: &str, node: &Node) -> String {
        let is_python = matches!(self, Self::PythonDict | Self::PulumiPython | Self::PythonSdk { .. });
        match (&node.value, self) {
            (Value::Bool(flag), _) if is_python => if *flag { "True" } else { "False" }.into(),
            (Value::Text(text), Self::PythonSdk { .. }) if ENUMS.contains(&key) => {
                format!("{}.{text}", class(key, false))
            }
            (Value::Text(text), Self::PythonSdk { .. }) if key == "availability" => {
                format!("{}Availability.{text}", class(within.trim_end_matches("_attributes"), false))
            }
            (Value::Ref(reference), Self::Terraform) => format!("{}.id", reference.key),
            (Value::Unknown(_), _) => node.quote(key).trim_matches('`').into(),
            _ => node.quote(key),
        }
    }
}

fn enclose(open: String, lines: Vec<String>, close: &str) -> Vec<String> {
    let inside = lines.into_iter().map(|line| format!("  {line}"));
    [open].into_iter().chain(inside).chain((!close.is_empty()).then(|| close.to_owned())).collect()
}

/// Whether a field of a cluster holds keys that the user chooses.
fn is_users_map(key: &str) -> bool {
    schema::shape(Kind::Cluster).field(key).is_some_and(Shape::is_map_of_text)
}

fn class(key: &str, is_pipeline: bool) -> String {
    match CLASSES.iter().find(|(field, _)| *field == key) {
        Some(_) if is_pipeline && key == "autoscale" => "PipelineClusterAutoscale".into(),
        Some((_, class)) => (*class).into(),
        None => camel_case(&format!("_{key}")),
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let capital = |word: &str| word.get(..1).unwrap_or_default().to_uppercase() + word.get(1..).unwrap_or_default();
    words.next().unwrap_or_default().to_owned() + &words.map(capital).collect::<String>()
}
