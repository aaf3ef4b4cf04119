//! An item as the snapshot keeps it: its settings, in a fixed order, without what changes by itself.

use serde_json::{Map, Value as Json};

use crate::config::snapshot::{Part, WITHHELD};
use crate::model::{DEFINITION_FIELDS, Kind};
use crate::schema::{self, Shape};

/// Fields that the schemas describe, and that tell who made a thing or when rather than what it is.
const RECORDS: &[&str] = &["creator_name", "creator_user_name", "created_at_timestamp", "cluster_source"];

/// The fields of a run, or of one of its tasks, that give its times and its result.
const OF_A_RUN: &[&str] = &[
    "job_id",
    "run_id",
    "run_name",
    "run_type",
    "task_key",
    "start_time",
    "end_time",
    "setup_duration",
    "execution_duration",
    "run_duration",
    "queue_duration",
    "state",
    "status",
    "tasks",
];

/// `None` for what does not belong in the snapshot.
pub(super) fn item(part: Part, item: Json) -> Option<Json> {
    let Json::Object(mut fields) = item else { return None };
    match part {
        Part::Policies | Part::Families => policy(&mut fields),
        Part::Clusters => cluster(&mut fields)?,
        Part::Pools => keep_settings(Kind::Pool, &mut fields),
        Part::Warehouses => warehouse(&mut fields),
        Part::Pipelines => pipeline(&mut fields),
        Part::Jobs => job(&mut fields),
        Part::Runs => run(&mut fields),
        Part::Usage | Part::Prices => return None,
    }
    let mut item = Json::Object(fields);
    item.sort_all_objects();
    // A finding about the whole item shows its first lines.
    let fields = item.as_object_mut()?;
    for field in [part.kind().map_or("name", Kind::name_field), part.id_field()] {
        if let Some(value) = fields.shift_remove(field) {
            fields.shift_insert(0, field.to_owned(), value);
        }
    }
    Some(item)
}

/// Keeps only the fields that the schema knows as settings, so that a status which Databricks adds later stays out.
fn keep_settings(kind: Kind, fields: &mut Map<String, Json>) {
    fields.retain(|field, _| {
        let is_a_setting = !matches!(schema::shape(kind).field(field), None | Some(Shape::Any));
        (is_a_setting && !RECORDS.contains(&field.as_str())) || DEFINITION_FIELDS.contains(&field.as_str())
    });
}

fn policy(fields: &mut Map<String, Json>) {
    keep_settings(Kind::Policy, fields);
    for field in DEFINITION_FIELDS {
        let Some(text) = fields.get(field).and_then(Json::as_str) else { continue };
        if text.trim().is_empty() {
            fields.shift_remove(field);
        } else {
            // In rules that do not parse, secrets cannot be recognised.
            fields[field] = serde_json::from_str(text).ok().filter(Json::is_object).unwrap_or(WITHHELD.into());
        }
    }
}

fn cluster(fields: &mut Map<String, Json>) -> Option<()> {
    if fields.get("cluster_source").is_some_and(|source| source != "UI" && source != "API") {
        return None;
    }
    keep_settings(Kind::Cluster, fields);
    if let Some(Json::Object(autoscale)) = fields.get_mut("autoscale") {
        autoscale.retain(|field, _| field == "min_workers" || field == "max_workers");
        // There it is how many workers the cluster has just now.
        fields.shift_remove("num_workers");
    }
    Some(())
}

fn warehouse(fields: &mut Map<String, Json>) {
    keep_settings(Kind::Warehouse, fields);
    // A channel moves to each new version by itself.
    if let Some(Json::Object(channel)) = fields.get_mut("channel").filter(|it| it["name"] != "CHANNEL_NAME_CUSTOM") {
        channel.shift_remove("dbsql_version");
    }
    sort_by(fields.get_mut("tags").and_then(|tags| tags.get_mut("custom_tags")), "key");
}

/// The API gives its settings under `spec`, beside its state.
fn pipeline(fields: &mut Map<String, Json>) {
    let id = fields.shift_remove("pipeline_id").unwrap_or_default();
    let spec = fields.shift_remove("spec");
    *fields = spec.as_ref().and_then(Json::as_object).cloned().unwrap_or_default();
    fields.shift_remove("id");
    forget_deployment_version(fields);
    fields.insert("pipeline_id".to_owned(), id);
}

/// Each deployment of a bundle has a new one, whether or not anything changed.
fn forget_deployment_version(settings: &mut Map<String, Json>) {
    if let Some(Json::Object(deployment)) = settings.get_mut("deployment") {
        deployment.shift_remove("version_id");
    }
}

fn job(fields: &mut Map<String, Json>) {
    fields.retain(|field, _| field == "job_id" || field == "settings");
    let Json::Object(settings) = fields.entry("settings").or_insert_with(|| Map::new().into()) else { return };
    forget_deployment_version(settings);
    sort_by(settings.get_mut("tasks"), "task_key");
    sort_by(settings.get_mut("job_clusters"), "job_cluster_key");
}

fn run(fields: &mut Map<String, Json>) {
    fields.retain(|field, value| OF_A_RUN.contains(&field.as_str()) && *value != 0);
    if let Some(Json::Object(state)) = fields.get_mut("state") {
        state.retain(|field, _| field == "life_cycle_state" || field == "result_state");
    }
    // The newer form of the same, which also has messages.
    let code = fields.shift_remove("status").map(|status| status["termination_details"]["code"].clone());
    let has_result = fields.get("state").is_some_and(|state| state.get("result_state").is_some());
    if let Some(code) = code.filter(|code| code.is_string() && !has_result) {
        fields.insert("status".to_owned(), serde_json::json!({"termination_details": {"code": code}}));
    }
    let tasks = fields.get_mut("tasks").and_then(Json::as_array_mut).into_iter().flatten();
    tasks.filter_map(Json::as_object_mut).for_each(run);
    sort_by(fields.get_mut("tasks"), "run_id");
}

fn sort_by(list: Option<&mut Json>, field: &str) {
    if let Some(Json::Array(items)) = list {
        items.sort_by_cached_key(|item| (item[field].as_u64(), item[field].as_str().map(str::to_owned)));
    }
}
