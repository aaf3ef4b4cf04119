//! The request that each operator would send.

use ruff_python_ast::{Expr, PySourceType, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Role, Step, fate};
use crate::model::{Finding, Kind, Lookup, Map, Node, Provenance, Unknown, Value as Content, rule, secret};
use crate::read::python::eval::{Data, Dict, Machine, Value};
use crate::read::python::{collect, syntax};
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

/// The trigger rules that a workflow task group passes on, each with its `run_if`.
const TRIGGER_RULES: &[(&str, &str)] = &[
    ("all_failed", "ALL_FAILED"),
    ("all_done", "ALL_DONE"),
    ("always", "ALL_DONE"),
    ("one_success", "AT_LEAST_ONE_SUCCESS"),
    ("one_failed", "AT_LEAST_ONE_FAILED"),
    ("none_failed", "NONE_FAILED"),
    ("none_failed_min_one_success", "NONE_FAILED"),
];

const TEMPLATED: &str = "Airflow fills in this template when the task runs";

pub struct Builder<'m, 'a> {
    pub machine: &'m mut Machine<'a>,
    pub findings: Vec<Finding>,
}

impl<'a> Builder<'_, 'a> {
    /// `SubmitRun` and `CreateJobs`: each named argument replaces a key of `json` whole.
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
        request.open |= arguments.open || (step.default_args.open && !has_compute);
        if request.open && request.is_empty() {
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

    /// A `Notebook` or `Task` operator outside a workflow task group.
    pub fn single_run(&mut self, step: &Step<'a>) -> Node {
        let arguments = self.arguments(step);
        let mut task = self.task(step, &COMPUTE);
        let is_in_task = COMPUTE.iter().any(|field| !task.field(field).is_absent());
        let is_argument = |field: &&str| arguments.given(field).is_some_and(|value| value.as_str() != Some(""));
        let is_unseen = step.is_adrift || step.default_args.open || arguments.open;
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
                fields.open = true;
            }
        }
        let name = task_key(step, &arguments);
        task.set("task_key", name.clone());
        let request = Map::from_iter([("run_name", name), ("tasks", task.replaced(vec![task.clone()]))]);
        Node::with(request, step.span, Provenance::Computed)
    }

    pub fn workflow(&mut self, index: usize) -> Node {
        let state = &self.machine.libraries.airflow;
        let group = state.steps[index].clone();
        let name = group.dag.and_then(|dag| Some(format!("{}.{}", state.dags[dag].id.as_ref()?, group.id.as_ref()?)));
        let arguments = self.arguments(&group);
        let mut fields = self.picked(&arguments, &["job_clusters", "max_concurrent_runs", "access_control_list"]);
        fields.open = arguments.open;
        let mut job = Node::with(fields, group.span, Provenance::Computed);
        hide_templates(&mut job);
        let unnamed = || Node::unknown("the ids of the DAG and the group", group.span);
        job.set("name", name.map_or_else(unnamed, |name| Node::with(name, group.span, Provenance::Computed)));
        job.set_default("max_concurrent_runs", 1, group.span);
        let tasks = self.workflow_tasks(index, &arguments);
        job.set("tasks", Node::with(tasks, group.span, Provenance::Computed));
        if let Some(extra) = arguments.given("extra_job_params") {
            let extra = self.templated(extra);
            match (extra.as_map(), job.as_map_mut()) {
                (None, Some(fields)) => fields.open = true,
                _ => merge_deeply(&mut job, &extra),
            }
        }
        job
    }

    fn workflow_tasks(&mut self, workflow: usize, group: &Dict<'a>) -> Vec<Node> {
        let state = &self.machine.libraries.airflow;
        let is_member = |step: &usize| matches!(state.steps[*step].role, Role::Notebook | Role::Task);
        let members: Vec<usize> = state.tasks_of(workflow).into_iter().filter(is_member).collect();
        let has_others = state.tasks_of(workflow).len() > members.len();
        let keys = self.task_keys(&members);
        let mut tasks: Vec<Node> = Vec::new();
        let mut places: FxHashMap<usize, usize> = FxHashMap::default();
        for (member, key) in members.iter().zip(&keys) {
            let step = self.machine.libraries.airflow.steps[*member].clone();
            let mut task = self.task(&step, &["job_cluster_key", "existing_cluster_id"]);
            task.set("task_key", key.clone());
            let earlier = members.iter().zip(&keys).filter(|(other, _)| step.upstream.contains(other));
            let mut depends_on: Vec<Node> =
                earlier.map(|(_, key)| key.replaced(Map::from_iter([("task_key", key.clone())]))).collect();
            depends_on.dedup_by(|next, entry| next == entry && next.field("task_key").known().is_some());
            if !depends_on.is_empty() && !task.has("depends_on") {
                task.set("depends_on", Node::with(depends_on, step.span, Provenance::Computed));
            }
            if let Some(condition) = run_if(&self.arguments(&step)) {
                task.set("run_if", condition);
            }
            self.add_group_settings(&mut task, &step, group);
            match step.restates.and_then(|first| places.get(&first)) {
                Some(place) => collect::keep_what_is_shared(&mut tasks[*place], &task),
                None => {
                    places.insert(*member, tasks.len());
                    tasks.push(task);
                }
            }
            tasks.extend(step.fans_out.then(|| Node::unknown("any further tasks", step.span)));
        }
        // Tasks that a subclass or an outside package makes are in the job too.
        if has_others {
            tasks.push(Node::unknown("any further tasks", self.machine.libraries.airflow.steps[workflow].span));
        }
        tasks
    }

    /// Airflow sends a hash of the full id, so two tasks that end alike still differ.
    fn task_keys(&mut self, members: &[usize]) -> Vec<Node> {
        let mut taken = FxHashSet::default();
        let mut keys: Vec<Node> = Vec::new();
        for member in members {
            let step = self.machine.libraries.airflow.steps[*member].clone();
            let mut key = task_key(&step, &self.arguments(&step));
            if let Some(first) = step.restates.and_then(|first| members.iter().position(|other| *other == first)) {
                key = keys.get(first).cloned().unwrap_or(key);
            } else if key.origin.provenance == Provenance::ToolDefault
                && let Some(short) = key.to_text()
                && !taken.insert(short.clone())
            {
                key = key.replaced(format!("{short}_{}", keys.len()));
            }
            keys.push(key);
        }
        keys
    }

    fn add_group_settings(&mut self, task: &mut Node, step: &Step<'a>, group: &Dict<'a>) {
        if let Some((key, _)) =
            self.arguments(step).entry("new_cluster").filter(|(key, _)| step.span.contains(key.span()))
        {
            let message = "in a workflow task group `new_cluster` is ignored";
            let warning = Finding::warning(rule::SUSPICIOUS_SPEC, key.span(), message);
            self.findings
                .push(warning.help("put it in the group's `job_clusters`, and name it with `job_cluster_key`"));
        }
        if step.role != Role::Notebook {
            return;
        }
        if let Some(packages) = group.given("notebook_packages").map(|packages| self.machine.export(packages)) {
            let own = task.get("libraries").cloned().unwrap_or_else(|| packages.replaced(Vec::new()));
            let added = packages.items().iter().filter(|package| !own.items().contains(package));
            let all: Vec<Node> = own.items().iter().chain(added).cloned().collect();
            let unknown = [&own, &packages].into_iter().find(|list| !list.is_list()).cloned();
            task.set("libraries", unknown.unwrap_or_else(|| own.replaced(all)));
        }
        // The group takes anything empty for no parameters.
        let parameters = group.given("notebook_params").map(|parameters| self.templated(parameters));
        if let Some(parameters) = parameters.filter(|given| !(given.is_list() && given.items().is_empty())) {
            let notebook = parameters.replaced(Map::from_iter([("base_parameters", parameters.clone())]));
            merge_deeply(task, &parameters.replaced(Map::from_iter([("notebook_task", notebook)])));
        }
    }

    /// The task of a `Notebook` or `Task` operator, with those of its `compute` arguments that are set.
    fn task(&mut self, step: &Step<'a>, compute: &[&str]) -> Node {
        let arguments = self.arguments(step);
        let mut task = match arguments.given("task_config").filter(|_| step.role == Role::Task) {
            Some(config) => self.templated(config).as_map().cloned().unwrap_or_else(open_map),
            None => Map::default(),
        };
        if step.role == Role::Notebook {
            let mut notebook = self.picked(&arguments, &["notebook_path", "source"]);
            notebook.open = arguments.open;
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
        task.open |= arguments.open;
        Node::with(task, step.span, Provenance::Computed)
    }

    /// `json` is a dict, or a string that holds JSON or a Python literal, or names a template file.
    fn json(&mut self, json: &Value<'a>) -> Node {
        if self.machine.dict(json).is_some() || json.is_unknown() {
            return self.machine.export(json);
        }
        let parsed = self.machine.loads(json).map(|content| self.machine.export(&content));
        let literal = || python_literal(json.as_str()?, json.span());
        let hint = json.as_str().map(|_| TEMPLATED);
        let request = parsed.or_else(literal).filter(|request| request.as_map().is_some());
        request.unwrap_or_else(|| self.machine.unknown_node(json.origin.use_site(), hint))
    }

    /// The operator asks the workspace for the id that goes with a `pipeline_name`.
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

    fn arguments(&self, step: &Step<'a>) -> Dict<'a> {
        self.machine.dict(&step.arguments).cloned().unwrap_or_else(Dict::unknown)
    }

    /// Those of these arguments that are given.
    fn picked(&mut self, arguments: &Dict<'a>, names: &[&str]) -> Map {
        let mut fields = Map::default();
        for (name, (key, value)) in names.iter().filter_map(|name| Some((name, arguments.entry(name)?))) {
            fields.insert(name, key.span(), self.machine.export(value));
        }
        fields
    }

    fn templated(&mut self, value: &Value<'a>) -> Node {
        let mut node = self.machine.export(value);
        hide_templates(&mut node);
        node
    }
}

/// Code that uses `operator.json` expects the named arguments in it, where older providers keep the whole request.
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
fn task_key(step: &Step<'_>, arguments: &Dict<'_>) -> Node {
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

fn run_if(arguments: &Dict<'_>) -> Option<Node> {
    let rule = arguments.given("trigger_rule")?;
    let Some(name) = fate::rule_name(rule) else { return Some(Node::unknown("the trigger rule", rule.span())) };
    let (_, condition) = TRIGGER_RULES.iter().find(|(known, _)| *known == name)?;
    Some(Node::with(*condition, rule.span(), Provenance::Computed))
}

fn hide_templates(node: &mut Node) {
    node.visit_mut(&mut |node| {
        if let Some(text) = node.as_str().filter(|text| text.contains("{{") || text.contains("{%")) {
            *node = Node::with(Unknown::hinted(secret::redact(text), TEMPLATED), node.span(), Provenance::Computed);
        }
    });
}

fn merge_deeply(base: &mut Node, over: &Node) {
    let (Some(extra), Some(fields)) = (over.as_map(), base.as_map_mut()) else { return *base = over.clone() };
    fields.open |= extra.open;
    for (name, entry) in extra.entries() {
        match fields.get_mut(name) {
            Some(own) => merge_deeply(own, &entry.node),
            None => drop(fields.insert(name, entry.key_span, entry.node.clone())),
        }
    }
}

fn open_map() -> Map {
    let mut map = Map::default();
    map.open = true;
    map
}

/// What `ast.literal_eval` would give. Every part of it points at the string.
fn python_literal(text: &str, span: Span) -> Option<Node> {
    fn convert(expression: &Expr, span: Span) -> Option<Node> {
        let content = match expression {
            Expr::NoneLiteral(_) => Content::Null,
            Expr::BooleanLiteral(flag) => flag.value.into(),
            Expr::NumberLiteral(number) => number.value.as_int()?.as_i64()?.into(),
            Expr::StringLiteral(text) => text.value.to_str().into(),
            Expr::List(list) => list.elts.iter().map(|item| convert(item, span)).collect::<Option<Vec<_>>>()?.into(),
            Expr::Dict(dict) => {
                let entries = dict
                    .items
                    .iter()
                    .map(|item| Some((convert(item.key.as_ref()?, span)?.to_text()?, convert(&item.value, span)?)));
                entries.collect::<Option<Map>>()?.into()
            }
            _ => return None,
        };
        Some(Node::with(content, span, Provenance::Computed))
    }
    match &syntax::parse(text.trim(), PySourceType::Python).ok()?.body[..] {
        [Stmt::Expr(statement)] => convert(&statement.value, span),
        _ => None,
    }
}
