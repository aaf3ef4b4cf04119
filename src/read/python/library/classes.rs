//! The dataclasses and enums of databricks-sdk and databricks-bundles. Their fields have the API's names.

use super::{split_last, typed};
use crate::read::python::eval::{Call, Dict, Machine, Value};
use crate::read::python::packages;
use crate::source::Span;

/// The fields of each class that can be read by position. Only required fields keep their places in every SDK version.
const POSITIONAL: &[(&str, &[&str])] = &[
    ("Task", &["task_key"]),
    ("SubmitTask", &["task_key"]),
    ("TaskDependency", &["task_key"]),
    ("JobCluster", &["job_cluster_key", "new_cluster"]),
    ("NotebookTask", &["notebook_path"]),
    ("SparkPythonTask", &["python_file"]),
    ("PythonWheelTask", &["package_name", "entry_point"]),
    ("CronSchedule", &["quartz_cron_expression", "timezone_id"]),
    ("GitSource", &["git_url", "git_provider"]),
    ("PythonPyPiLibrary", &["package"]),
    ("PipelineClusterAutoscale", &["min_workers", "max_workers"]),
];

/// The enum members whose values differ from their names, apart from those for GPUs.
const RENAMED_MEMBERS: &[(&str, &str)] = &[
    ("GIT_HUB", "gitHub"),
    ("GIT_HUB_ENTERPRISE", "gitHubEnterprise"),
    ("GIT_LAB", "gitLab"),
    ("GIT_LAB_ENTERPRISE_EDITION", "gitLabEnterpriseEdition"),
    ("BITBUCKET_CLOUD", "bitbucketCloud"),
    ("BITBUCKET_SERVER", "bitbucketServer"),
    ("AZURE_DEV_OPS_SERVICES", "azureDevOpsServices"),
    ("AWS_CODE_COMMIT", "awsCodeCommit"),
];

/// How the names of enums end.
const ENUM_ENDINGS: &[&str] = &[
    "Mode",
    "Type",
    "Engine",
    "Availability",
    "Status",
    "Provider",
    "Kind",
    "Level",
    "RunIf",
    "Unit",
    "Op",
    "Operator",
    "Target",
    "Format",
    "Condition",
    "Metric",
];

pub fn call<'a>(machine: &mut Machine<'a>, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    if let Some(class) = path.strip_suffix(".from_dict").and_then(class_name) {
        let mut object = machine.deep_copy(call.values().next()?);
        if object.is_unknown() {
            object = machine.new_dict(Dict::unknown(), call.span);
        }
        typed::convert(machine, &object);
        if let Some(fields) = machine.dict_mut(&object) {
            fields.class = Some(class.into());
        }
        return Some(object);
    }
    let class = class_name(path)?;
    let is_enum = class == "Source" || ENUM_ENDINGS.iter().any(|ending| class.ends_with(ending));
    if let Some([value]) = call.positional.whole().filter(|_| is_enum && call.named.entries.is_empty())
        && machine.dict(value).is_none()
    {
        typed::convert(machine, value);
        return Some(value.clone());
    }
    let names = POSITIONAL.iter().find(|(name, _)| *name == class).map(|(_, names)| *names);
    let mut fields = call.bind(names.unwrap_or(if class.ends_with("StorageInfo") { &["destination"] } else { &[] }));
    if class == "AutoScale" && call.at(0).is_some() {
        let hint = "versions of the SDK take these in different orders; write `min_workers=` and `max_workers=`";
        fields = Dict::default();
        for name in ["min_workers", "max_workers"] {
            fields.set(name, Value::hinted(call.span, hint));
        }
        fields.add(call.named.clone());
    }
    Some(object(machine, class, fields, call.span))
}

/// An object whose fields are `None` until they are set.
pub fn object<'a>(machine: &mut Machine<'a>, class: &str, mut fields: Dict<'a>, span: Span) -> Value<'a> {
    fields.entries.retain(|_, (_, value)| !value.is_none());
    machine.new_dict(Dict { class: Some(class.into()), ..fields }, span)
}

/// The value that an enum's member is sent as.
pub fn member<'a>(class: &str, name: &str, span: Span) -> Option<Value<'a>> {
    let class =
        class_name(class).filter(|_| name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase))?;
    let value = match RENAMED_MEMBERS.iter().find(|(member, _)| *member == name) {
        Some((_, value)) if class == "GitProvider" => (*value).to_owned(),
        _ if name.starts_with("GPU_") => name.replacen("X_", "x", 1),
        _ => name.to_owned(),
    };
    Some(Value::text(value, span))
}

fn class_name(path: &str) -> Option<&str> {
    let (module, name) = split_last(path);
    let is_model =
        packages::is_within(module, "databricks.sdk.service") || packages::is_within(module, packages::BUNDLES);
    let is_class = name.starts_with(char::is_uppercase) && !name.ends_with("API") && !path.contains('(');
    (is_model && is_class && !split_last(module).1.starts_with(char::is_uppercase)).then_some(name)
}
