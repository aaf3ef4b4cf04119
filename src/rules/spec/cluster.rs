//! A cluster's size, machines, auto-termination and limits, once its policy has filled in values.

use super::report::{ClusterReport, Report};
use super::{libraries, node_types, pool, present, tags, version};
use crate::model::{Cloud, ClusterType, Field, Provenance, Severity, rule};

pub(super) fn check(report: &mut ClusterReport<'_, '_>) {
    let (context, cluster) = (report.context, report.cluster);
    let cloud = context.analysis.policies.cloud_of(&cluster.effective);
    report.required();
    report.size();
    report.autotermination();
    report.limits("every_cluster");
    report.spot_price();
    report.storage();
    tags::check_cluster(report, cloud);
    version::check(report);
    // A workspace shows a pool together with its node type, and attributes that it filled in itself.
    if !context.resource.facts.fetched {
        report.pools();
        report.cloud_settings(cloud);
        node_types::check_cluster(report);
        pool::check_cluster(report);
    }
    if report.is(ClusterType::AllPurpose) {
        report.limits("all_purpose_cluster");
        let own = cluster.spec().items_of("libraries");
        libraries::check(&mut Report::new(context, report.findings), own, Some(cluster.spec()));
    }
}

impl ClusterReport<'_, '_> {
    fn required(&mut self) {
        if self.is(ClusterType::Pipeline) || self.cluster.spec().has("clone_from") {
            return;
        }
        if self.cluster.field("spark_version").is_absent() {
            self.refuse("spark_version", "the cluster has no spark_version");
        }
        if self.lacks("node_type_id") && self.lacks("instance_pool_id") {
            self.refuse("node_type_id", "the cluster has neither a node_type_id nor an instance_pool_id");
        }
        if self.lacks("num_workers")
            && self.lacks("autoscale")
            && !self.cluster.field("is_single_node").flag().is_unknown()
        {
            let is_refused = self.is(ClusterType::Job) && !self.cluster.written.owner.facts.tool_supplies_size;
            let message = "the cluster has no size: neither num_workers nor autoscale";
            if is_refused {
                self.refuse("num_workers", message)
            } else {
                self.warn("num_workers", message)
            };
        }
    }

    fn size(&mut self) {
        let spec = self.cluster.spec();
        let dropped = &self.context.resource.facts.dropped;
        let is_dropped = |path: &str| dropped.iter().any(|dropped| dropped.attribute == path);
        for path in ["num_workers", "autoscale.min_workers", "autoscale.max_workers"] {
            if self.number(path).is_some_and(|count| count < 0) {
                self.refuse(path, format!("{path} cannot be negative"));
            } else if path != "num_workers" && spec.has("autoscale") && self.lacks(path) && !is_dropped(path) {
                let message = format!("{path} is not set");
                if self.is(ClusterType::Pipeline) {
                    self.refuse(path, message)
                } else {
                    self.warn(path, message)
                };
            }
        }
        if let (Some(least), Some(most @ 0..)) =
            (self.number("autoscale.min_workers"), self.number("autoscale.max_workers"))
            && least > most
        {
            self.refuse(
                "autoscale.min_workers",
                format!("autoscale.min_workers is {least}, which is more than max_workers, {most}"),
            );
        }
        let written = self.cluster.written.spec;
        if present(written, &["num_workers", "autoscale"]).len() == 2 && !self.cluster.written.owner.facts.fetched {
            self.warn("num_workers", "the cluster has both num_workers and autoscale").help =
                Some("keep one; bricklint goes by autoscale".into());
        }
        for flag in ["is_single_node", "use_ml_runtime"] {
            // What the server makes of one that a policy fills in is not known.
            match self.cluster.written.spec.field(flag).flag() {
                Field::Known(true) if self.lacks("kind") => {
                    self.refuse(flag, format!("{flag} needs `kind: CLASSIC_PREVIEW`"))
                }
                Field::Known(false) if self.lacks("kind") => {
                    self.warn(flag, format!("{flag} is only for clusters with `kind: CLASSIC_PREVIEW`"))
                }
                _ => continue,
            };
        }
        if spec.field("is_single_node").flag() == Field::Known(true)
            && (self.number("num_workers") > Some(0) || spec.field("autoscale").known().is_some())
        {
            self.warn("is_single_node", "the cluster is single-node, and yet has workers");
        }
    }

    fn autotermination(&mut self) {
        const PATH: &str = "autotermination_minutes";
        match self.number(PATH) {
            None | Some(0) => {}
            // A pipeline's cluster has no such field, so only a policy can give it one.
            Some(_) if self.is(ClusterType::Pipeline) && self.cluster.written.spec.has(PATH) => {}
            Some(_) if !self.is(ClusterType::AllPurpose) => {
                let is_filled = self
                    .cluster
                    .spec()
                    .get(PATH)
                    .is_some_and(|minutes| minutes.origin.provenance == Provenance::Policy);
                let help = if is_filled {
                    "use a policy that does not set it"
                } else {
                    "remove it: the cluster ends with its run"
                };
                self.refuse(PATH, "automated clusters do not support autotermination_minutes").help = Some(help.into());
            }
            Some(_) => {}
        }
        if self.is(ClusterType::Job) && self.cluster.spec().field("workload_type").known().is_some() {
            self.warn("workload_type", "workload_type is not supported on job clusters");
        }
    }

    fn pools(&mut self) {
        let spec = self.cluster.spec();
        let has = |field: &str| !present(spec, &[field]).is_empty();
        if has("driver_instance_pool_id") && self.lacks("instance_pool_id") {
            self.refuse("driver_instance_pool_id", "driver_instance_pool_id needs an instance_pool_id for the workers");
        }
        let Some(pool) = spec.get("instance_pool_id").filter(|_| has("instance_pool_id")) else { return };
        if has("node_type_id") {
            let finding = self.refuse("node_type_id", "node_type_id cannot be given with an instance_pool_id");
            finding.help = Some("remove it: the pool decides the node type".into());
            if pool.origin.provenance == Provenance::Policy {
                // A policy may fix both, and what the server then makes of a written type is not known.
                (finding.rule, finding.severity) = (rule::SUSPICIOUS_SPEC, Severity::Warning);
            }
        }
        let elastic = (spec.field("enable_elastic_disk").flag() == Field::Known(true)).then_some("enable_elastic_disk");
        let decided = [
            "driver_node_type_id",
            "aws_attributes.availability",
            "azure_attributes.availability",
            "gcp_attributes.availability",
            "aws_attributes.zone_id",
            "aws_attributes.spot_bid_price_percent",
            "aws_attributes.ebs_volume_count",
            "azure_attributes.spot_bid_max_price",
        ];
        if let Some(path) = decided.into_iter().chain(elastic).find(|path| spec.field(path).known().is_some()) {
            self.warn(path, format!("{path} is for the pool to decide, and may be refused beside an instance_pool_id"));
        }
    }

    fn spot_price(&mut self) {
        let spec = self.cluster.spec();
        let path = "azure_attributes.spot_bid_max_price";
        if spec.field(path).number().known().is_some_and(|price| price < 0.into() && price != (-1).into()) {
            self.refuse(path, format!("{path} must be a price, or -1 for the on-demand price"));
        }
    }

    fn storage(&mut self) {
        let scripts = (0..self.cluster.spec().items_of("init_scripts").len()).map(|at| format!("init_scripts.{at}.s3"));
        let logs = self.cluster.spec().has("cluster_log_conf").then(|| "cluster_log_conf.s3".to_owned());
        for path in scripts.chain(logs) {
            if self.cluster.field(&path).known().is_some()
                && self.lacks(&format!("{path}.region"))
                && self.lacks(&format!("{path}.endpoint"))
            {
                self.warn(&path, "an S3 destination needs a region or an endpoint");
            }
        }
    }

    fn cloud_settings(&mut self, cloud: Option<Cloud>) {
        let is_on_demand =
            self.cluster.field("azure_attributes.availability").str().or("ON_DEMAND_AZURE") == Some("ON_DEMAND_AZURE");
        // With spot machines, `spot-driver` says so.
        if is_on_demand && self.number("azure_attributes.first_on_demand") == Some(0) {
            self.warn("azure_attributes.first_on_demand", "on Azure, first_on_demand should be at least 1");
        }
        let Some(cloud) = cloud else { return };
        for other in Cloud::ALL.into_iter().filter(|other| *other != cloud) {
            let block = other.attributes_key();
            if self.cluster.written.spec.get(block).is_some_and(|settings| settings.fields().next().is_some()) {
                self.warn(block, format!("{block} has no effect on a cluster in {}", cloud.name()));
            }
        }
    }
}
