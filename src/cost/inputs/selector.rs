//! Names one resource, or one of its clusters, as the keys of `[usage]` do: `targets.prod.jobs.etl.clusters.main`.

use std::fmt;

use crate::model::{Cluster, ClusterRole, Inventory, Kind, Resource};

/// The address of some resources or clusters. A part that is `None` matches everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selector {
    project: Option<String>,
    target: Option<String>,
    resource: Option<(Kind, String)>,
    /// A job cluster's key or a pipeline cluster's label.
    cluster: Option<String>,
    task: Option<String>,
}

impl Selector {
    /// The selector of one resource. It names the project only if another project has a resource with the same key.
    pub fn of(resource: &Resource, inventory: &Inventory) -> Self {
        let is_namesake = |other: &Resource| {
            other.kind == resource.kind && other.key == resource.key && other.project != resource.project
        };
        Self {
            project: inventory.resources().iter().any(is_namesake).then(|| resource.project.clone()),
            target: resource.target.clone(),
            resource: Some((resource.kind, resource.key.clone())),
            ..Self::default()
        }
    }

    pub fn of_project(folder: &str) -> Self {
        Self { project: Some(folder.into()), ..Self::default() }
    }

    pub fn task(&self, key: Option<&str>) -> Self {
        Self { task: key.map(String::from), ..self.clone() }
    }

    pub fn cluster(&self, role: ClusterRole) -> Self {
        match role {
            ClusterRole::AllPurpose => self.clone(),
            ClusterRole::Task(key) => self.task(key),
            ClusterRole::Shared(key) | ClusterRole::Pipeline(key) => {
                Self { cluster: key.map(String::from), ..self.clone() }
            }
        }
    }

    /// Splits a dotted key into the selector that it starts with and the rest. `None` if it starts with none.
    pub fn split(key: &str) -> Option<(Self, String)> {
        let keys = Vec::from_iter(toml_edit::Key::parse(key).ok()?.iter().map(|key| key.get().to_owned()));
        let mut rest = keys.as_slice();
        let mut take = |group: &str| {
            let ([_, name], tail) = rest.split_first_chunk().filter(|([first, _], _)| first == group)?;
            rest = tail;
            Some(name.clone())
        };
        let selector = Self {
            project: take("projects"),
            target: take("targets"),
            resource: Kind::ALL.into_iter().find_map(|kind| Some((kind, take(kind.row().usage_table?)?))),
            cluster: take("clusters"),
            task: take("tasks"),
        };
        (selector != Self::default()).then(|| (selector, rest.join(".")))
    }

    /// Whether it names a resource, or any part of it.
    pub fn names(&self, resource: &Resource) -> bool {
        self.project.as_deref().is_none_or(|folder| is_folder_of(folder, resource))
            && fits(&self.target, resource.target.as_deref())
            && self.resource.as_ref().is_none_or(|(kind, key)| *kind == resource.kind && *key == resource.key)
    }

    /// Whether it names all of a resource, and not one cluster or task of it.
    pub fn names_whole(&self, resource: &Resource) -> bool {
        self.names(resource) && self.cluster.is_none() && self.task.is_none()
    }

    pub fn matches(&self, cluster: &Cluster) -> bool {
        let (name, task) = match cluster.role {
            ClusterRole::AllPurpose => (None, None),
            ClusterRole::Shared(name) | ClusterRole::Pipeline(name) => (name, None),
            ClusterRole::Task(task) => (None, task),
        };
        self.names(cluster.owner) && fits(&self.cluster, name) && fits(&self.task, task)
    }

    /// A warning, if it names no cluster, warehouse or service of `resources`.
    pub fn unmatched(&self, resources: &[&Resource]) -> Option<String> {
        let holds_it = |owner: &&Resource| {
            // A pipeline has a default cluster whether or not one is written.
            let default =
                Cluster { owner, role: ClusterRole::Pipeline(Some("default")), spec: &owner.spec, span: owner.span };
            owner.clusters().iter().any(|cluster| self.matches(cluster))
                || (owner.kind == Kind::Pipeline && self.matches(&default))
                || (owner.kind.settable().next().is_some() && self.names_whole(owner))
        };
        let kind = self.resource.as_ref().map(|(kind, _)| *kind).filter(|kind| kind.settable().next().is_some());
        (!resources.iter().any(holds_it))
            .then(|| format!("--set {self} matches no {}", kind.map_or("cluster", Kind::noun)))
    }

    fn steps(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let group = self.resource.as_ref().and_then(|(kind, _)| kind.row().usage_table).unwrap_or_default();
        let steps = [
            ("projects", self.project.as_ref()),
            ("targets", self.target.as_ref()),
            (group, self.resource.as_ref().map(|(_, key)| key)),
            ("clusters", self.cluster.as_ref()),
            ("tasks", self.task.as_ref()),
        ];
        steps.into_iter().filter_map(|(group, name)| Some((group, name?.as_str())))
    }
}

fn fits(wanted: &Option<String>, found: Option<&str>) -> bool {
    wanted.is_none() || wanted.as_deref() == found
}

/// Whether a folder, as a setting writes it, is a resource's project.
pub fn is_folder_of(folder: &str, resource: &Resource) -> bool {
    folder.trim_end_matches('/').trim_start_matches("./") == resource.project
}

fn quoted(name: &str) -> String {
    if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')) {
        return name.into();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if crate::text::is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let steps: Vec<String> = self.steps().map(|(group, name)| format!("{group}.{}", quoted(name))).collect();
        f.write_str(&steps.join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_back_what_it_writes() {
        for name in ["etl", "a.b c", "</script><b>=1+1", "it's \"so\"\\\n\u{7f}é", ""] {
            let selector = Selector {
                target: Some("prod".into()),
                resource: Some((Kind::Job, name.into())),
                cluster: Some(name.into()),
                ..Selector::default()
            };
            let key = format!("{selector}.autoscale.max_workers");
            assert_eq!(Selector::split(&key), Some((selector, "autoscale.max_workers".into())));
        }
    }

    #[test]
    fn an_attribute_alone_has_no_selector() {
        assert_eq!(Selector::split("autoscale.max_workers"), None);
    }
}
