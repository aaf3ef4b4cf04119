//! A target's mode and presets, and its `cluster_id`.

use super::{coerce, invalid, validate};
use crate::model::{self, Finding, Kind, Map, Node, Provenance, Resource, Service, TRIGGER_FIELDS, Unknown};
use crate::source::Span;

const SHORT_NAME: &str = "${workspace.current_user.short_name}";

/// What a target does to each of its resources. References are already replaced.
pub(super) struct Presets {
    pub development: bool,
    production: bool,
    values: Node,
    run_as: Option<Node>,
    cluster_id: Option<Node>,
}

impl Presets {
    /// `config` has the target merged in. `cluster_from_env` counts in development only.
    pub fn new(config: &Node, cluster_from_env: Option<&String>, findings: &mut Vec<Finding>) -> Self {
        let mode = config.at("bundle.mode");
        let mut values = config
            .get("presets")
            .filter(|node| node.as_map().is_some())
            .cloned()
            .unwrap_or_else(|| config.replaced(Map::default()));
        let mut cluster_id = config.at("bundle.cluster_id").filter(|id| id.as_str() != Some("")).cloned();
        let name = mode.and_then(Node::as_str).unwrap_or_default();
        match (mode, name) {
            (Some(mode), "development") => {
                fill_for_development(&mut values, mode.span(), findings);
                cluster_id = cluster_id
                    .or_else(|| cluster_from_env.map(|id| Node::with(id.as_str(), mode.span(), Provenance::External)));
            }
            (None, _) | (_, "production" | "") => {}
            (Some(mode), _) => findings
                .push(invalid(mode.span(), format!("the mode must be `development` or `production`, not `{name}`"))),
        }
        Self {
            development: name == "development",
            production: name == "production",
            values,
            // One with several identities is refused once, for the whole bundle.
            run_as: config.get("run_as").filter(|run_as| !validate::has_two_identities(run_as)).cloned(),
            cluster_id,
        }
    }

    pub fn prefixes_names(&self) -> bool {
        self.values.get("name_prefix").is_some_and(|prefix| prefix.as_str() != Some(""))
    }

    pub fn apply(&self, resource: &mut Resource, findings: &mut Vec<Finding>) {
        (resource.facts.development, resource.facts.production) = (self.development, self.production);
        let presets = resource.kind.row().bundle.presets;
        if presets != model::Presets::Nothing {
            self.prefix_name(resource);
        }
        if let Some(tags) = self.values.get("tags").filter(|_| presets == model::Presets::NameAndTags) {
            resource.add_tags(tags);
            resource.facts.normalised_tags = Some(tags.clone().into());
        }
        let takes_run_as = [Kind::Job, Kind::Pipeline].contains(&resource.kind) && !resource.spec.has("run_as");
        if let Some(run_as) = self.run_as.as_ref().filter(|_| takes_run_as) {
            resource.spec.set("run_as", run_as.clone());
        }
        if resource.kind == Kind::Job {
            self.apply_to_job(resource);
        } else if resource.kind == Kind::Pipeline {
            self.apply_to_pipeline(resource, findings);
        } else if resource.kind == Kind::Service(Service::Alert) {
            self.pause_triggers(&mut resource.spec);
        }
    }

    fn prefix_name(&self, resource: &mut Resource) {
        let Some(prefix) = self.values.get("name_prefix").filter(|_| self.prefixes_names()) else { return };
        let field = resource.kind.name_field();
        let name = resource.spec.get(field).cloned().unwrap_or_else(|| prefix.replaced(""));
        resource.facts.plain_name = name.to_text().filter(|name| !name.is_empty());
        let source = |node: &Node| {
            node.to_text().or_else(|| node.as_unknown().map(|unknown| unknown.source.clone())).unwrap_or_default()
        };
        let whole = match prefix.as_str().filter(|_| resource.kind.row().bundle.presets == model::Presets::PlainName) {
            Some(prefix) => plain_prefix(prefix),
            None => source(prefix),
        } + &source(&name);
        let mut name = if prefix.is_unknown() || name.is_unknown() {
            name.replaced(Unknown { source: whole, ..Unknown::default() })
        } else {
            name.replaced(whole)
        };
        name.origin.provenance = Provenance::Computed;
        // Its key stays where it is written, which is how a fix tells that the targets share this resource's text.
        match resource.spec.get_mut(field) {
            Some(written) => *written = name,
            None => resource.spec.set(field, name),
        }
    }

    fn apply_to_job(&self, job: &mut Resource) {
        let spec = &mut job.spec;
        let runs = self.values.get("jobs_max_concurrent_runs").filter(|runs| runs.as_integer() != Some(0));
        if let Some(runs) = runs.filter(|_| spec.field("max_concurrent_runs").integer().or(0) == Some(0)) {
            spec.set(
                "max_concurrent_runs",
                runs.as_integer().map_or_else(|| runs.clone(), |number| runs.replaced(number)),
            );
        }
        self.pause_triggers(spec);
        if let Some(id) = &self.cluster_id {
            for task in spec.items_of_mut("tasks") {
                job.facts.compute_overridden |= move_to_cluster(task, id);
            }
        }
    }

    fn pause_triggers(&self, spec: &mut Node) {
        let is_valid = |status: &&Node| status.as_str().is_none_or(|status| ["PAUSED", "UNPAUSED"].contains(&status));
        if let Some(status) = self.values.get("trigger_pause_status").filter(is_valid) {
            for field in TRIGGER_FIELDS {
                if let Some(trigger) = spec.get_mut(field).filter(|trigger| !trigger.has("pause_status")) {
                    trigger.set("pause_status", status.clone());
                }
            }
        }
    }

    fn apply_to_pipeline(&self, pipeline: &mut Resource, findings: &mut Vec<Finding>) {
        if let Some(flag) =
            pipeline.spec.get("development").filter(|flag| self.production && flag.as_bool() == Some(true))
        {
            let message =
                format!("pipeline {} has `development: true`, which `mode: production` refuses", pipeline.key);
            findings.push(invalid(flag.span(), message).about(pipeline));
        }
        if let Some(flag) = self.values.get("pipelines_development").filter(|flag| coerce::flag(flag) == Some(true)) {
            pipeline.spec.set("development", flag.replaced(true));
        }
        if self.values.field("trigger_pause_status").str().known() == Some("PAUSED")
            && pipeline.spec.field("continuous").flag().known() == Some(true)
        {
            pipeline.spec.remove("continuous");
        }
    }
}

/// `[dev ann] ` as `dev_ann_`, for names that allow no brackets or spaces.
fn plain_prefix(prefix: &str) -> String {
    let words: Vec<&str> = prefix.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("_") + if prefix.trim_end().ends_with([']', '_']) { "_" } else { "" }
}

fn fill_for_development(presets: &mut Node, span: Span, findings: &mut Vec<Finding>) {
    if let Some(status) = presets.get("trigger_pause_status").filter(|status| status.as_str() == Some("UNPAUSED")) {
        let finding = invalid(status.span(), "`mode: development` refuses the preset `trigger_pause_status: UNPAUSED`");
        findings.push(finding.help("set `pause_status: UNPAUSED` on the one job that should run"));
    }
    let of_user =
        |source: String| Unknown { source, hint: Some("it depends on who deploys".to_owned()), ..Unknown::default() };
    presets.set_default("name_prefix", of_user(format!("[dev {SHORT_NAME}] ")), span);
    presets.set_default("trigger_pause_status", "PAUSED", span);
    presets.set_default("jobs_max_concurrent_runs", 4, span);
    presets.set_default("pipelines_development", true, span);
    presets.set_default("tags", Map::default(), span);
    if let Some(tags) = presets.get_mut("tags") {
        tags.set_default("dev", of_user(SHORT_NAME.to_owned()), span);
    }
}

/// Puts a task that names any compute on the cluster `id`, and says whether it did.
fn move_to_cluster(task: &mut Node, id: &Node) -> bool {
    if let Some(nested) = task.get_mut("for_each_task").and_then(|each| each.get_mut("task")) {
        return move_to_cluster(nested, id);
    }
    let fields = ["new_cluster", "job_cluster_key", "environment_key", "existing_cluster_id"];
    let named_compute = fields
        .map(|field| task.remove(field))
        .iter()
        .flatten()
        .any(|node| !node.is_null() && node.as_str() != Some(""));
    if named_compute {
        task.set("existing_cluster_id", id.to_text().map_or_else(|| id.clone(), |text| id.replaced(text)));
    }
    named_compute
}
