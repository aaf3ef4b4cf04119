//! The activities of a pipeline: their types, what they contain, and what they wait for.

use indexmap::IndexSet;

use crate::model::Node;

/// A type of activity that runs on Databricks, and the task that it stands for.
pub struct DatabricksActivity {
    pub kind: &'static str,
    pub task_type: &'static str,
    /// The field that says what to run: its name in the task, then in the activity.
    pub target: (&'static str, &'static str),
    /// The field that holds the arguments: its name in the task, then in the activity.
    pub arguments: (&'static str, &'static str),
}

pub static ON_DATABRICKS: [DatabricksActivity; 4] = [
    DatabricksActivity {
        kind: "DatabricksNotebook",
        task_type: "notebook_task",
        target: ("notebook_path", "notebookPath"),
        arguments: ("base_parameters", "baseParameters"),
    },
    DatabricksActivity {
        kind: "DatabricksSparkPython",
        task_type: "spark_python_task",
        target: ("python_file", "pythonFile"),
        arguments: ("parameters", "parameters"),
    },
    DatabricksActivity {
        kind: "DatabricksSparkJar",
        task_type: "spark_jar_task",
        target: ("main_class_name", "mainClassName"),
        arguments: ("parameters", "parameters"),
    },
    DatabricksActivity {
        kind: "DatabricksJob",
        task_type: "run_job_task",
        target: ("job_id", "jobId"),
        arguments: ("job_parameters", "jobParameters"),
    },
];

pub fn kind(activity: &Node) -> &str {
    activity.field("type").str().known().unwrap_or_default()
}

pub fn is_on_databricks(activity: &Node) -> bool {
    ON_DATABRICKS.iter().any(|known| known.kind == kind(activity))
}

/// A pipeline's activities, at any depth.
pub fn all(properties: &Node) -> Vec<&Node> {
    let mut found: Vec<&Node> = properties.items_of("activities").iter().collect();
    let mut next = 0;
    while let Some(activity) = found.get(next) {
        found.extend(branches(activity).into_iter().flatten());
        next += 1;
    }
    found
}

/// The lists of activities that a container holds.
pub fn branches(activity: &Node) -> Vec<&[Node]> {
    let Some(settings) = activity.get("typeProperties") else { return Vec::new() };
    let own = ["activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities"]
        .map(|name| settings.items_of(name));
    let cases = settings.items_of("cases").iter().map(|case| case.items_of("activities"));
    cases.chain(own).filter(|branch| !branch.is_empty()).collect()
}

pub fn name(activity: &Node) -> &str {
    activity.field("name").str().known().unwrap_or_default()
}

/// The names of the activities that it waits for, each with its entry of `dependsOn`.
pub fn dependencies(activity: &Node) -> impl Iterator<Item = (&str, &Node)> {
    activity.items_of("dependsOn").iter().filter_map(|entry| Some((entry.get("activity")?.as_str()?, entry)))
}

/// Each activity after those that it waits for, and otherwise as written. A circle is cut at its first activity.
pub fn in_order(activities: &[Node]) -> Vec<&Node> {
    let mut waiting: Vec<&Node> = activities.iter().collect();
    let mut names: IndexSet<&str> = activities.iter().map(name).collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |activity: &&Node| dependencies(activity).all(|(name, _)| !names.contains(name));
        let next = waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
        names.swap_remove(name(next));
        ordered.push(next);
    }
    ordered
}
