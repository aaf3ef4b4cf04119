//! What the provider refuses before any request, where the API itself would not.

use super::is_set;
use crate::model::{Finding, Kind, Node, Resource, rule};

const MOST_INIT_SCRIPTS: usize = 10;

pub(super) fn refusals(resource: &Resource) -> Vec<Finding> {
    let mut check = Check { resource, findings: Vec::new() };
    match resource.kind {
        Kind::Cluster => check.cluster(),
        Kind::Job => check.job(),
        Kind::Pipeline => {
            check.conflict("storage", &["catalog"]);
            check.conflict("target", &["schema"]);
        }
        Kind::Pool => check.pool(),
        Kind::Policy => check.policy(),
        Kind::Warehouse => {}
    }
    check.findings
}

struct Check<'a> {
    resource: &'a Resource,
    findings: Vec<Finding>,
}

impl<'a> Check<'a> {
    fn cluster(&mut self) {
        // Without a policy the API refuses it too.
        if self.resource.spec.has("policy_id") {
            self.require("spark_version", "the provider requires `spark_version`, even where a policy would supply it");
        }
        self.conflict("node_type_id", &["instance_pool_id", "driver_instance_pool_id"]);
        self.conflict("driver_node_type_id", &["instance_pool_id", "driver_instance_pool_id"]);
        self.conflict("azure_attributes", &["aws_attributes"]);
        self.conflict("gcp_attributes", &["aws_attributes", "azure_attributes"]);
        if let Some(engine) = self.given("runtime_engine")
            && engine.as_str().is_some_and(|name| name != "PHOTON" && name != "STANDARD")
        {
            let message =
                format!("runtime_engine is {}, and the provider takes only PHOTON or STANDARD", engine.quote(""));
            self.refuse("runtime_engine", engine, message);
        }
        let scripts = self.resource.spec.items_of("init_scripts");
        if let Some(excess) = scripts.get(MOST_INIT_SCRIPTS) {
            let message =
                format!("there are {} init scripts, and the provider takes {MOST_INIT_SCRIPTS}", scripts.len());
            self.refuse("init_scripts", excess, message);
        }
    }

    fn job(&mut self) {
        let job = &self.resource.spec;
        let runs_overlap = job.field("max_concurrent_runs").integer().known().is_some_and(|runs| runs > 1);
        for switch in ["control_run_state", "always_running"] {
            let Some(node) = job.get(switch).filter(|node| node.as_bool() == Some(true)) else { continue };
            if switch == "control_run_state" && job.field("continuous").is_absent() {
                self.refuse(switch, node, format!("the provider refuses `{switch}` on a job that is not `continuous`"));
            } else if runs_overlap {
                self.refuse(
                    switch,
                    node,
                    format!("the provider refuses `{switch}` with `max_concurrent_runs` above 1"),
                );
            }
        }
    }

    fn pool(&mut self) {
        const IDLE: &str = "idle_instance_autotermination_minutes";
        self.require(IDLE, &format!("the provider requires `{IDLE}`"));
        for attribute in ["aws_attributes.availability", "azure_attributes.availability"] {
            if let Some(node) = self.given(attribute)
                && node.as_str().is_some_and(|name| name.starts_with("SPOT_WITH_FALLBACK"))
            {
                let message =
                    format!("{attribute} is {}, but a pool is either all spot or all on demand", node.quote(""));
                self.refuse(attribute, node, message);
            }
        }
    }

    fn policy(&mut self) {
        const OVERRIDES: &str = "policy_family_definition_overrides";
        if let Some(overrides) = self.given(OVERRIDES)
            && self.resource.spec.field("policy_family_id").is_absent()
        {
            self.refuse(OVERRIDES, overrides, format!("the provider refuses `{OVERRIDES}` without `policy_family_id`"));
        }
    }

    fn given(&self, attribute: &str) -> Option<&'a Node> {
        self.resource.spec.at(attribute).filter(|node| is_set(node))
    }

    fn require(&mut self, attribute: &str, message: &str) {
        if self.resource.spec.field(attribute).is_absent() {
            self.findings.push(Finding::error(rule::INVALID_SPEC, self.resource.span, message).attribute(attribute));
        }
    }

    fn conflict(&mut self, attribute: &str, rivals: &[&str]) {
        let Some(node) = self.given(attribute) else { return };
        let Some((name, rival)) = rivals.iter().find_map(|name| Some((name, self.given(name)?))) else { return };
        let finding = self.error(attribute, node, format!("the provider refuses `{attribute}` together with `{name}`"));
        self.findings.push(finding.related(rival.origin.use_site(), format!("`{name}` is set here")));
    }

    fn refuse(&mut self, attribute: &str, node: &Node, message: String) {
        self.findings.push(self.error(attribute, node, message));
    }

    fn error(&self, attribute: &str, node: &Node, message: String) -> Finding {
        let Resource { kind, key, .. } = self.resource;
        let rule = if *kind == Kind::Policy { rule::INVALID_POLICY } else { rule::INVALID_SPEC };
        Finding::error(rule, node.span(), message).at_value(node, &format!("{kind} {key}")).attribute(attribute)
    }
}
