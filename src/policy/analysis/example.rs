//! A whole cluster of a given design that meets a policy, to show and to price.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::allowed_clusters::{Machine, Purchase};
use crate::model::{
    Cluster, ClusterConfig, ClusterType, Finding, Inventory, Kind, Map, Node, Resource, Value, rule, secret,
};
use crate::policy::checking::{Case, Policies, fill, judge, observe, remedy};
use crate::policy::definition::Policy;
use crate::policy::definition::path::{DRIVER, DRIVER_POOL, IDLE, POOL, Path, WORKER};
use crate::policy::definition::rule::{Constraint, Rule};
use crate::policy::definition::size::Sizes;
use crate::policy::definition::value::{Verdict, test};
use crate::pricing::Cloud;
use crate::runtime;
use crate::schema::Shape;

/// What decides the price of an hour.
#[derive(Debug, Clone, PartialEq)]
pub struct Design {
    pub cluster_type: ClusterType,
    pub cloud: Cloud,
    pub driver: Machine,
    pub worker: Machine,
    pub workers: i64,
    pub photon: bool,
    pub purchase: Purchase,
}

pub struct Example {
    /// The cluster, job or pipeline.
    pub owner: Resource,
    pub effective: ClusterConfig,
    /// The attributes for which no value was found that certainly passes.
    pub unsettled: Vec<String>,
}

impl Example {
    pub fn cluster(&self) -> Cluster<'_> {
        self.owner.clusters()[0]
    }
}

struct Builder<'a> {
    policies: &'a Policies,
    inventory: &'a Inventory,
    policy: &'a Policy,
    cluster_type: ClusterType,
    cloud: Cloud,
    photon: bool,
}

impl Policies {
    /// Whether some runtime that a policy allows has Photon on, or off.
    pub fn allows_engine(
        &self,
        inventory: &Inventory,
        policy: &Policy,
        cluster_type: ClusterType,
        photon: bool,
    ) -> bool {
        let builder = Builder { policies: self, inventory, policy, cluster_type, cloud: Cloud::Aws, photon };
        builder.with_runtime(&builder.node(Map::default()), false).is_some()
    }

    pub fn example(&self, inventory: &Inventory, policy: &Policy, design: &Design) -> Example {
        let Design { cluster_type, cloud, photon, .. } = *design;
        let builder = Builder { policies: self, inventory, policy, cluster_type, cloud, photon };
        let spec = builder.machines(design);
        let has_gpus = design.driver.has_gpus() || design.worker.has_gpus();
        let mut spec = builder.with_runtime(&spec, has_gpus).unwrap_or(spec);
        for finding in builder.judge(&spec) {
            let rule = finding.attribute.and_then(|path| policy.rule(&path));
            if let Some((rule, value)) = rule.and_then(|rule| Some((rule, sample(rule)?))) {
                builder.supply(&mut spec, &rule.path, value);
            }
        }
        let unsettled = builder.judge(&spec).into_iter().filter_map(|finding| finding.attribute).collect();
        let effective = builder.ask(&spec, fill::as_it_runs);
        Example { owner: builder.owner(spec), effective, unsettled }
    }
}

impl Builder<'_> {
    fn machines(&self, design: &Design) -> Node {
        let mut spec = self.node(Map::default());
        let mut set = |path: &str, value: Value| spec.set_in(&Path::new(path).keys(), self.node(value));
        for (machine, type_path, pool_path) in [(&design.worker, WORKER, POOL), (&design.driver, DRIVER, DRIVER_POOL)] {
            match &machine.pool {
                Some((id, _)) if !self.policy.rules_out(pool_path) => set(pool_path, id.value.clone()),
                None if !self.policy.forbids(type_path) => set(type_path, machine.node_type.as_str().into()),
                _ => {}
            }
        }
        let sizes = Sizes::of(self.policy);
        if sizes.fixed.contains(design.workers) {
            set("num_workers", design.workers.into());
        } else {
            set("autoscale.min_workers", sizes.floors.most_to(design.workers).unwrap_or(design.workers).into());
            set("autoscale.max_workers", design.workers.into());
        }
        let Purchase { availability, first_on_demand } = design.purchase;
        let bought =
            [("availability", availability.map(Value::from)), ("first_on_demand", first_on_demand.map(Value::from))];
        for (key, value) in bought.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            set(&format!("{}.{key}", design.cloud.attributes_key()), value);
        }
        spec
    }

    /// The spec with the first runtime and engine that pass the policy, or else with one that `auto:` may stand for.
    fn with_runtime(&self, spec: &Node, has_gpus: bool) -> Option<Node> {
        if self.cluster_type == ClusterType::Pipeline {
            return Some(spec.clone());
        }
        let engines = if self.photon { [Some("PHOTON"), None] } else { [None, Some("STANDARD")] };
        let is_a_matter_of_date = |finding: &Finding| {
            finding.rule == rule::UNCHECKED_VALUE && finding.attribute.as_deref() == Some("spark_version")
        };
        let mut undecided = None;
        for (version, engine) in
            self.versions(has_gpus).iter().flat_map(|version| engines.map(|engine| (version, engine)))
        {
            let mut spec = spec.clone();
            if let Some(version) = &version {
                spec.set("spark_version", self.node(version.as_str()));
            }
            if let Some(engine) = &engine {
                spec.set("runtime_engine", self.node(*engine));
            }
            let filled = self.ask(&spec, |case| case.config(fill::filled(case)));
            let key = filled.spec.field("spark_version").str().known().unwrap_or_default();
            let is_refused = if self.photon { key.contains("-gpu-") } else { key.contains("-photon-") };
            if is_refused || filled.may_be_photon() != self.photon {
                continue;
            }
            let mut findings = self.judge(&spec);
            findings.retain(|finding| matches!(finding.attribute.as_deref(), Some("spark_version" | "runtime_engine")));
            if findings.is_empty() {
                return Some(spec);
            } else if findings.iter().all(is_a_matter_of_date) {
                undecided.get_or_insert(spec);
            }
        }
        undecided
    }

    /// The runtimes to try, the best first. `None` leaves the runtime for the policy to fill in.
    fn versions(&self, has_gpus: bool) -> Vec<Option<String>> {
        let rule = self.policy.rule("spark_version");
        if rule.is_some_and(|rule| rule.fixed_value().is_some()) {
            return vec![None];
        }
        let variants =
            if has_gpus { ["-gpu-ml", "", "-cpu-ml", "-photon"] } else { ["", "-cpu-ml", "-photon", "-gpu-ml"] };
        let on = self.policies.as_of;
        let releases = runtime::long_term_releases(on).chain(runtime::released_by(on)).map(|support| support.release);
        let known = releases.flat_map(|release| {
            let scalas = release.scala_versions().unwrap_or_default().iter();
            scalas.flat_map(move |scala| variants.map(|variant| format!("{release}.x{variant}-scala2.{scala}")))
        });
        let named = rule.into_iter().flat_map(|rule| rule.values().iter().cloned().chain(sample(rule)));
        let named = named.filter_map(|key| key.to_text()).filter(|key| !key.starts_with("auto:"));
        known.chain(named).map(Some).collect()
    }

    /// Writes an attribute that the cluster lacks, unless it is part of the design, comes from a pool, is a secret, or
    /// has no plain path in a spec.
    fn supply(&self, spec: &mut Node, path: &Path, value: Node) {
        let is_lacking = path.is_plain() && observe::written(spec, path).is_absent();
        let is_of_design = path.is_autoscale()
            || path.as_str() == "num_workers"
            || path.as_str().ends_with("_id") && !path.as_str().contains('.');
        let is_pools = observe::deciding_pool(spec, path).is_some();
        let is_secret = value.as_str().is_some_and(|text| secret::is_masked(path.as_str(), text));
        if is_lacking && !is_of_design && !is_pools && !is_secret {
            spec.set_in(&path.keys(), value);
        }
    }

    fn judge(&self, spec: &Node) -> Vec<Finding> {
        self.ask(spec, judge::judge)
    }

    fn ask<T>(&self, spec: &Node, question: impl Fn(Case<'_>) -> T) -> T {
        let owner = self.owner(spec.clone());
        let (policies, inventory, policy) = (self.policies, self.inventory, self.policy);
        question(Case { policies, inventory, cluster: &owner.clusters()[0], policy, cloud: Some(self.cloud) })
    }

    /// A resource to hold the example cluster. It is in the policy's deployment, so that pool ids mean the same to
    /// both.
    fn owner(&self, cluster: Node) -> Resource {
        let map = |fields: Vec<(&str, Node)>| self.node(fields.into_iter().collect::<Map>());
        let (kind, spec) = match self.cluster_type {
            ClusterType::AllPurpose => (Kind::Cluster, cluster),
            ClusterType::Job => {
                (Kind::Job, map(vec![("job_clusters", self.node(vec![map(vec![("new_cluster", cluster)])]))]))
            }
            ClusterType::Pipeline => {
                (Kind::Pipeline, map(vec![("photon", self.node(self.photon)), ("clusters", self.node(vec![cluster]))]))
            }
        };
        let beside = self.policy.resource(self.inventory);
        Resource { target: beside.target.clone(), ..Resource::new(kind, "example", &beside.project, beside.span, spec) }
    }

    fn node(&self, value: impl Into<Value>) -> Node {
        Node::new(value, self.policy.resource(self.inventory).span)
    }
}

/// Some value that passes a rule, and that Databricks would take.
fn sample(rule: &Rule) -> Option<Node> {
    let node = |value: Value| Node::new(value, rule.span);
    let (min, max) = rule.bounds();
    let bounds = [max.map(|max| max.floor()), min.map(|min| min.ceil())].into_iter().flatten().map(Value::from);
    let usual: Vec<Value> = match rule.path.shape() {
        _ if rule.path.as_str() == "data_security_mode" => vec!["SINGLE_USER".into(), "USER_ISOLATION".into()],
        _ if rule.path.as_str() == IDLE => vec![60.into()],
        Some(Shape::Integer | Shape::Number) => vec![1.into(), 60.into()],
        Some(Shape::Bool) => vec![true.into(), false.into()],
        _ => vec!["example".into(), "other".into()],
    };
    let matched = match &rule.constraint {
        Constraint::Regex(_, pattern) => regex_syntax::parse(pattern.as_str()).ok().map(|hir| short_match(&hir).into()),
        _ => None,
    };
    let made = usual.into_iter().chain(bounds).chain(matched).map(node);
    let mut candidates = rule.default.iter().chain(rule.values()).cloned().chain(made);
    let value = candidates.find(|value| test(rule, value) == Verdict::Pass)?;
    remedy::typed(&rule.path, &value)
}

/// A short text that a pattern matches, in letters and digits where it may be.
fn short_match(pattern: &Hir) -> String {
    const LONGEST: usize = 256;
    let text = match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let plain = ('a'..='z').chain('1'..='9').chain('A'..='Z').find(has);
            plain.or(class.iter().next().map(|range| range.start())).into_iter().collect()
        }
        HirKind::Repetition(repeat) => short_match(&repeat.sub).repeat(LONGEST.min(repeat.min as usize)),
        HirKind::Capture(group) => short_match(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(short_match).collect(),
        HirKind::Alternation(choices) => choices.first().map(short_match).unwrap_or_default(),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    };
    text.chars().take(LONGEST).collect()
}
