//! The request that each operator would send.

use super::{Role, Step};
use crate::model::{Finding, Kind, Lookup, Map, Node, Provenance, Unknown, rule, secret};
use crate::read::python::eval::{Data, Dict, Machine, Value};
use crate::read::python::syntax;
use crate::source::Span;

const SUBMIT_RUN_FIELDS: &[&str] = &[
    "tasks",
    "new_cluster",
    "existing_cluster_id",
    "notebook_task",
    "spark_jar_task",
    "spark_python_task",
    "spark_submit_task",
    "pipeline_task",
    "dbt_task",
    "libraries",
    "environments",
    "run_name",
    "timeout_seconds",
    "idempotency_token",
    "access_control_list",
    "git_source",
    "performance_target",
];

const CREATE_JOBS_FIELDS: &[&str] = &[
    "name",
    "description",
    "tags",
    "tasks",
    "job_clusters",
    "environments",
    "email_notifications",
    "webhook_notifications",
    "notification_settings",
    "timeout_seconds",
    "schedule",
    "trigger",
    "max_concurrent_runs",
    "git_source",
    "access_control_list",
    "performance_target",
];

/// The arguments that give an operator outside a workflow task group its cluster.
const COMPUTE: [&str; 2] = ["new_cluster", "existing_cluster_id"];

const RETRY_FIELDS: &[&str] = &["max_retries", "min_retry_interval_millis", "retry_on_timeout"];

const TEMPLATED: &str = "Airflow fills in this template when the task runs";

pub struct Builder<'m, 'a> {
    pub machine: &'m mut Machine<'a>,
    pub findings: Vec<Finding>,
}

impl<'a> Builder<'_, 'a> {
    /// The request of a `SubmitRun` or `CreateJobs` operator, in which each named argument replaces a whole key of
    /// `json`.
    pub fn merged_request(&mut self, step: &Step<'a>) -> Node {
        let arguments = self.arguments(step);
        let fields = if step.role == Role::SubmitRun { SUBMIT_RUN_FIELDS } else { CREATE_JOBS_FIELDS };
        let named = self.picked(&arguments, fields);
        let json = arguments.given("json").map(|json| self.json(json));
        let mut request = match &json {
            Some(json) if json.is_unknown() && named.is_empty() => return json.clone(),
            Some(json) => json.as_map().cloned().unwrap_or_else(open_map),
            None => Map::default(),
        };
        named.entries().for_each(|(name, entry)| drop(request.insert(name, entry.key_span, entry.node.clone())));
        let has_compute =
            ["tasks", "new_cluster", "existing_cluster_id"].iter().any(|field| request.get(field).is_some());
        request.open_if(arguments.open || (step.default_args.open && !has_compute));
        if request.is_open() && request.is_empty() {
            return self.machine.unknown_node(step.span, None);
        }
        let mut request = Node::with(request, step.span, Provenance::Computed);
        hide_templates(&mut request);
        self.refuse_what_airflow_would(step, &request);
        if step.role == Role::SubmitRun {
            self.look_up_pipeline(&mut request);
        }
        if step.role == Role::SubmitRun
            && let Some(id) = &step.id
        {
            request.set_default("run_name", id.as_str(), step.span);
        }
        request
    }

    /// The request of a `Notebook` or `Task` operator outside a workflow task group.
    pub fn single_run(&mut self, step: &Step<'a>) -> Node {
        let arguments = self.arguments(step);
        let mut task = self.task(step, &COMPUTE);
        let is_in_task = COMPUTE.iter().any(|field| !task.field(field).is_absent());
        let is_argument = |field: &&str| arguments.given(field).is_some_and(|value| value.as_str() != Some(""));
        let is_unseen = step.may_be_in_unseen_group || step.default_args.open || arguments.open;
        if !is_unseen && (!is_in_task || !COMPUTE.iter().any(is_argument)) {
            let message = "outside a workflow task group this operator needs `new_cluster` or `existing_cluster_id`";
            let help = COMPUTE
                .iter()
                .any(|field| task.has(field))
                .then(|| "give it as an argument of the operator, not in `task_config`".to_owned());
            self.findings.push(Finding::error(rule::INVALID_SPEC, step.span, message).help_if(help));
        }
        if !is_in_task {
            // Whatever it comes to run on, it is not serverless.
            if let Some(fields) = task.as_map_mut() {
                fields.open_if(true);
            }
        }
        let name = task_key(step, &arguments);
        task.set("task_key", name.clone());
        let request = Map::from_iter([("run_name", name), ("tasks", task.replaced(vec![task.clone()]))]);
        Node::with(request, step.span, Provenance::Computed)
    }

    /// The task of a `Notebook` or `Task` operator, with those of its `compute` arguments that are set.
    pub(super) fn task(&mut self, step: &Step<'a>, compute: &[&str]) -> Node {
        let arguments = self.arguments(step);
        let mut task = match arguments.given("task_config").filter(|_| step.role == Role::Task) {
            Some(config) => self.templated(config).as_map().cloned().unwrap_or_else(open_map),
            None => Map::default(),
        };
        if step.role == Role::Notebook {
            let mut notebook = self.picked(&arguments, &["notebook_path", "source"]);
            notebook.open_if(arguments.open);
            if let Some((key, parameters)) = arguments.entry("notebook_params") {
                notebook.insert("base_parameters", key.span(), self.templated(parameters));
            }
            task.insert("notebook_task", step.span, Node::with(notebook, step.span, Provenance::Computed));
            if let Some((key, packages)) = arguments.entry("notebook_packages") {
                task.insert("libraries", key.span(), self.machine.export(packages));
            }
            if let Some((key, timeout)) = arguments.entry("execution_timeout") {
                let data =
                    if let Data::Seconds(seconds) = timeout.data { Data::Int(seconds) } else { timeout.data.clone() };
                task.insert("timeout_seconds", key.span(), self.machine.export(&Value::computed(data, timeout.span())));
            }
        }
        let settings = self.picked(&arguments, &[compute, RETRY_FIELDS].concat());
        let is_set = |node: &Node| node.as_str() != Some("") && node.as_map().is_none_or(|fields| !fields.is_empty());
        for (name, entry) in settings.entries().filter(|(_, entry)| is_set(&entry.node)) {
            task.insert(name, entry.key_span, entry.node.clone());
        }
        task.open_if(arguments.open);
        Node::with(task, step.span, Provenance::Computed)
    }

    /// The request in the `json` argument: a dict, or a string that holds JSON or a Python literal, or names a template
    /// file.
    fn json(&mut self, json: &Value<'a>) -> Node {
        if self.machine.dict(json).is_some() || json.is_unknown() {
            return self.machine.export(json);
        }
        let parsed = self.machine.loads(json).map(|content| self.machine.export(&content));
        let literal = || syntax::literal(json.as_str()?, json.span());
        let hint = json.as_str().map(|_| TEMPLATED);
        let request = parsed.or_else(literal).filter(|request| request.as_map().is_some());
        request.unwrap_or_else(|| self.machine.unknown_node(json.origin.use_site(), hint))
    }

    /// Replaces `pipeline_name` with a look-up of that pipeline's id, as the operator does.
    fn look_up_pipeline(&mut self, request: &mut Node) {
        let Some(task) = request.get_mut("pipeline_task") else { return };
        let Some(name) = task.remove("pipeline_name") else { return };
        if task.get("pipeline_id").is_some_and(|id| id.as_unknown().is_none()) {
            return self.refuse(name.span(), "Airflow fails a task that has both `pipeline_name` and `pipeline_id`");
        }
        let id = name.as_str().map(|name| Unknown {
            node_query: None,
            source: format!("the id of the pipeline called {name}"),
            hint: None,
            lookup: Some(Lookup { kind: Kind::Pipeline, name: name.to_owned(), shown_as_reference: false }),
        });
        task.set("pipeline_id", id.map_or_else(|| name.clone(), |id| name.replaced(id)));
    }

    fn refuse_what_airflow_would(&mut self, step: &Step<'a>, request: &Node) {
        let mut nulls = Vec::new();
        request.visit(&mut |node| nulls.extend(node.is_null().then_some(node)));
        for null in nulls {
            let message = "Airflow fails the task when its request holds `None`";
            self.findings.push(
                Finding::error(rule::INVALID_SPEC, null.span(), message)
                    .at_value(null, "this task")
                    .help("leave the key out"),
            );
        }
        if let Some(span) = request.key_span("dbt_task").filter(|_| request.field("git_source").is_absent()) {
            self.refuse(span, "Airflow fails a task that has `dbt_task` and no `git_source`");
        }
        if step.role == Role::CreateJobs && request.field("name").is_absent() {
            self.refuse(step.span, "this operator needs a `name` for its job");
        }
    }

    fn refuse(&mut self, span: Span, message: &str) {
        self.findings.push(Finding::error(rule::INVALID_SPEC, span, message));
    }

    pub(super) fn arguments(&self, step: &Step<'a>) -> Dict<'a> {
        self.machine.dict(&step.arguments).cloned().unwrap_or_else(Dict::unknown)
    }

    /// Those of these arguments that are given.
    pub(super) fn picked(&mut self, arguments: &Dict<'a>, names: &[&str]) -> Map {
        let mut fields = Map::default();
        for (name, (key, value)) in names.iter().filter_map(|name| Some((name, arguments.entry(name)?))) {
            fields.insert(name, key.span(), self.machine.export(value));
        }
        fields
    }

    pub(super) fn templated(&mut self, value: &Value<'a>) -> Node {
        let mut node = self.machine.export(value);
        hide_templates(&mut node);
        node
    }
}

/// Moves an operator's named arguments into its `json`. Older providers keep the whole request there, and code that
/// uses `operator.json` expects that.
pub fn gather_into_json(machine: &mut Machine<'_>, step: usize) -> Option<()> {
    let Step { role, arguments, span, .. } = machine.libraries.airflow.steps[step].clone();
    let fields = match role {
        Role::SubmitRun => SUBMIT_RUN_FIELDS,
        Role::CreateJobs => CREATE_JOBS_FIELDS,
        _ => return None,
    };
    let given = machine.dict(&arguments)?;
    let named: Vec<_> = fields.iter().filter_map(|name| given.entry(name)).cloned().collect();
    let json = match given.given("json").cloned() {
        Some(json) if named.is_empty() || machine.dict(&json).is_none() => return None,
        Some(json) => machine.shallow_copy(&json),
        None => machine.new_dict(Dict::default(), span),
    };
    for (key, value) in named {
        machine.dict_mut(&arguments)?.remove(key.as_str()?);
        machine.dict_mut(&json)?.insert(key, value);
    }
    machine.dict_mut(&arguments)?.set("json", json);
    Some(())
}

/// `databricks_task_key`, or the task's own id in the letters that a key may have.
pub(super) fn task_key(step: &Step<'_>, arguments: &Dict<'_>) -> Node {
    let given = arguments.given("databricks_task_key").filter(|key| key.as_str() != Some(""));
    let Some(value) = given.or_else(|| arguments.get("task_id")) else {
        return Node::unknown("the task's id", step.span);
    };
    match value.as_str() {
        Some(key) if given.is_some() => Node { value: key.into(), origin: value.origin.clone() },
        Some(id) => {
            let key: String =
                id.chars().take(90).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
            Node::with(key, value.span(), Provenance::ToolDefault)
        }
        None => Node::unknown("the task's id", value.span()),
    }
}

/// Makes unknown each string that holds a Jinja template.
pub fn hide_templates(node: &mut Node) {
    node.visit_mut(&mut |node| {
        if let Some(text) = node.as_str().filter(|text| text.contains("{{") || text.contains("{%")) {
            *node = Node::with(Unknown::hinted(secret::redact(text), TEMPLATED), node.span(), Provenance::Computed);
        }
    });
}

fn open_map() -> Map {
    let mut map = Map::default();
    map.open_if(true);
    map
}
