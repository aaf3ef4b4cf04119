//! The controls of one cluster.

use rust_decimal::Decimal;

use super::form::{Control, Form, Input, options};
use super::number::{self, NumberRange};
use crate::cost::{AdjustableCluster, NodePrices, Selector};
use crate::model::{Availability, ClusterRole, Field, NodeRole};
use crate::pricing::{Catalogue, Cloud, NodeType};
use crate::whatif::user_edits::UserEdits;
use crate::words;

pub const UTILIZATION: &str = "Usual autoscaled size";
const MOST_WORKERS: i64 = 10_000;
/// Databricks refuses a shorter auto-termination, other than 0.
const SHORTEST_IDLE_MINUTES: i64 = 10;

pub struct ClusterControls<'a, 'b> {
    pub form: &'a mut Form<'b>,
    pub edits: &'a mut UserEdits,
    pub cluster: &'a AdjustableCluster<'a>,
}

/// The key that identifies one of a job's clusters in the page's address.
pub fn key(cluster: &AdjustableCluster) -> String {
    match cluster.role {
        ClusterRole::AllPurpose => format!("shared.{}", cluster.owner.key),
        ClusterRole::Task(key) => format!("task.{}", key.unwrap_or("only")),
        ClusterRole::Shared(key) | ClusterRole::Pipeline(key) => key.unwrap_or("default").into(),
    }
}

pub fn title(cluster: &AdjustableCluster) -> String {
    match cluster.role {
        ClusterRole::AllPurpose => format!("all-purpose cluster {}", cluster.owner.key),
        ClusterRole::Shared(Some(key)) => format!("job cluster {key}"),
        ClusterRole::Task(Some(key)) => format!("the cluster of task {key}"),
        _ => "the cluster".into(),
    }
}

/// The name in an address of the control that sets a node type.
pub fn node_control(cluster: &AdjustableCluster, path: &str) -> String {
    format!("{}.{}", if path == "node_type_id" { "node" } else { "driver" }, key(cluster))
}

/// "4 cores · 16 GB · 1 DBU an hour · VM $0.09 an hour on spot", as the cluster buys such a node.
pub fn node_facts(catalogue: &Catalogue, cluster: &AdjustableCluster, role: NodeRole, name: &str) -> String {
    let prices = NodePrices::new(catalogue, cluster.market.clone(), name);
    let amount =
        |amount: Option<Decimal>, unit| Some(format!("{} {unit}", words::number(amount.filter(|it| !it.is_zero())?)));
    let sizes =
        prices.listed.map(|node| [amount(node.cores, "cores"), amount(node.memory_gb, "GB"), amount(node.gpus, "GPU")]);
    let dbus = amount(prices.dbu_rate.map(|rate| rate.value), "DBU an hour");
    let spot = prices.spot.filter(|spot| {
        cluster.is_on_spot(role) && Some(spot.value) != prices.on_demand.as_ref().map(|quote| quote.value)
    });
    let vm = spot.map(|quote| (quote, "on spot")).or(prices.on_demand.map(|quote| (quote, "on demand")));
    let vm = vm.map_or_else(
        || "no VM price".into(),
        |(quote, terms)| format!("VM {} an hour {terms}", words::money(quote.value, 2)),
    );
    sizes.into_iter().flatten().chain([dbus]).flatten().chain([vm]).collect::<Vec<_>>().join(" · ")
}

/// Gives the boxes for node types their hints. `cluster` has the user's edits, on which a VM's price depends.
pub fn describe_nodes(form: &mut Form, catalogue: &Catalogue, cluster: &AdjustableCluster) {
    let driver = cluster.running.field("driver_node_type_id").str().known();
    let nodes = [
        ("node_type_id", NodeRole::Worker, cluster.node_type.as_deref()),
        ("driver_node_type_id", NodeRole::Driver, driver),
    ];
    for (path, role, name) in nodes {
        if let Some((control, name)) = form.control_mut(&node_control(cluster, path)).zip(name) {
            control.hint = node_facts(catalogue, cluster, role, name);
        }
    }
}

/// Adds the control for the `utilization` of the owner of `clusters`. It is shown only if one of them autoscales.
pub fn utilization(
    form: &mut Form,
    edits: &mut UserEdits,
    control: Control,
    owner: &Selector,
    clusters: &[&AdjustableCluster],
) {
    let autoscales = |cluster: &&&AdjustableCluster| cluster.running_under(&edits.settings).has("autoscale");
    let Some(cluster) = clusters.iter().find(autoscales) else { return form.accept_name(&control.name) };
    let control = control.hint("While busy, from 0% (min workers) to 100% (max workers).");
    if let Some(given) = form.number(control, Some(number::percent(cluster.utilization)), NumberRange::PERCENT) {
        edits.usage(owner, "utilization", number::share(given));
    }
}

impl ClusterControls<'_, '_> {
    pub fn add(&mut self) {
        let (running, cloud) = (&self.cluster.running, self.cluster.market.cloud);
        let is_pooled = running.has("instance_pool_id");
        if !is_pooled {
            self.node_type(self.control("node", "Node type"), "node_type_id", self.cluster.node_type.as_deref());
            let driver = running.field("driver_node_type_id").str().known();
            self.node_type(self.control("driver", "Driver type"), "driver_node_type_id", driver);
        }
        self.size();
        if !is_pooled && self.can_set(cloud.attributes_key()) {
            self.availability(cloud);
        }
        if self.cluster.role == ClusterRole::AllPurpose {
            self.auto_termination();
            let control = self.control("busy", UTILIZATION);
            utilization(self.form, self.edits, control, &self.cluster.selector, &[self.cluster]);
        }
        if self.can_set("runtime_engine")
            && let Some(is_on) = self.form.switch(self.control("photon", "Photon"), self.cluster.photon)
        {
            self.set("runtime_engine", if is_on { "PHOTON" } else { "STANDARD" });
        }
    }

    /// Whether the tool that deploys the cluster has such a setting.
    fn can_set(&self, path: &str) -> bool {
        self.cluster.owner.facts.dialect.is_none_or(|dialect| dialect.can_set(path))
    }

    fn control(&self, name: &str, label: &str) -> Control {
        Control { subject: Some(title(self.cluster)), ..Control::new(self.name(name), label) }
    }

    fn name(&self, name: &str) -> String {
        format!("{name}.{}", key(self.cluster))
    }

    fn set(&mut self, path: &str, value: impl std::fmt::Display) {
        self.edits.set(&self.cluster.selector, path, value);
    }

    fn node_type(&mut self, control: Control, path: &str, written: Option<&str>) {
        let (catalogue, cloud) = (&self.edits.settings.catalogue, self.cluster.market.cloud);
        let given = self.form.read(&control, |name| usable_node_type(name.trim(), catalogue, cloud));
        let given = given.filter(|name| Some(name.as_str()) != written);
        if let Some(name) = &given {
            self.form.record(&control, written.unwrap_or_default(), name);
            self.set(path, name);
        }
        let unwritten = if path == "node_type_id" { "search" } else { "same as the workers" };
        self.form.show(Control {
            input: Input::Text { placeholder: written.unwrap_or(unwritten).into(), suggests_nodes: true },
            value: given.unwrap_or_default(),
            written: written.unwrap_or_default().into(),
            ..control
        });
    }

    fn size(&mut self) {
        let count = |path| self.cluster.running.field(path).number().known();
        let (fixed, least, most) =
            (count("num_workers"), count("autoscale.min_workers"), count("autoscale.max_workers"));
        let written = match fixed {
            _ if self.cluster.running.has("autoscale") => "autoscale",
            Some(workers) if workers.is_zero() => "single",
            _ => "fixed",
        };
        let forms = options([("fixed", "Fixed"), ("autoscale", "Autoscale"), ("single", "Single node")]);
        let changed = self.form.select(self.control("size", "Size").redraws(), written, forms);
        ["workers", "min", "max"].into_iter().for_each(|name| self.form.accept_name(&self.name(name)));
        // A new kind of size starts from the old one.
        let start = fixed.or(most).filter(|workers| !workers.is_zero()).unwrap_or(Decimal::TWO);
        match (changed.as_deref(), written) {
            (None, "fixed") => self.workers(fixed, None),
            (Some("fixed"), _) => self.workers(Some(start), Some(start)),
            (None, "autoscale") => self.autoscale([least, most], [None; 2]),
            (Some("autoscale"), _) => {
                self.autoscale([Some(Decimal::ONE), Some(start)], [Some(Decimal::ONE), Some(start)])
            }
            (Some(_), _) => {
                self.set("num_workers", 0);
                self.set("is_single_node", true);
            }
            (None, _) => {}
        }
    }

    /// The control for a fixed number of workers. `otherwise` is the number to set if the user gives none.
    fn workers(&mut self, written: Option<Decimal>, otherwise: Option<Decimal>) {
        let given =
            self.form.number(self.control("workers", "Workers"), written, NumberRange::whole(1, 32, MOST_WORKERS, ""));
        if let Some(workers) = given.or(otherwise) {
            self.set("num_workers", workers);
        }
    }

    fn autoscale(&mut self, written: [Option<Decimal>; 2], otherwise: [Option<Decimal>; 2]) {
        let ends = [self.control("min", "Min workers"), self.control("max", "Max workers")];
        let given = self.form.range(ends, written, NumberRange::whole(0, 32, MOST_WORKERS, ""));
        for (end, path) in ["autoscale.min_workers", "autoscale.max_workers"].into_iter().enumerate() {
            if let Some(workers) = given[end].or(otherwise[end]) {
                self.set(path, workers);
            }
        }
    }

    fn availability(&mut self, cloud: Cloud) {
        let mut choices = options([("on-demand", "On demand"), ("fallback", "Spot with fallback"), ("spot", "Spot")]);
        let written = match self.cluster.availability {
            Some(Availability::OnDemand) => "on-demand",
            Some(Availability::SpotWithFallback) => "fallback",
            Some(Availability::Spot) => "spot",
            None => {
                choices.insert(0, (String::new(), "Not known".into()));
                ""
            }
        };
        let Some(choice) = self.form.select(self.control("spot", "VMs").redraws(), written, choices) else { return };
        let [on_demand, with_fallback, spot] = *cloud.availabilities();
        let value = match choice.as_str() {
            "on-demand" => on_demand,
            "fallback" => with_fallback,
            _ => spot,
        };
        self.set(&format!("{}.availability", cloud.attributes_key()), value);
    }

    fn auto_termination(&mut self) {
        let written = match self.cluster.running.field("autotermination_minutes").number() {
            Field::Absent => Some(Decimal::ZERO),
            field => field.known(),
        };
        let control = self.control("stop", "Auto-termination").hint("With 0 it never stops.");
        let range =
            NumberRange { step: "10", least_above_zero: SHORTEST_IDLE_MINUTES, ..NumberRange::whole_minutes(43_200) };
        if let Some(minutes) = self.form.number(control, written, range) {
            self.set("autotermination_minutes", minutes);
        }
    }
}

fn usable_node_type(name: &str, catalogue: &Catalogue, cloud: Cloud) -> Result<String, String> {
    match NodeType::find(name) {
        Some(node) if node.cloud == cloud => Ok(node.name.into()),
        Some(node) => Err(format!("it is a node type of {}, not of {cloud}", node.cloud)),
        None if catalogue.dbu_rate(name).is_some() => Ok(name.into()),
        None => {
            let nearest = NodeType::nearest(name).map(|name| format!("; the nearest is {name}"));
            Err(format!("the catalogue does not list it{}", nearest.unwrap_or_default()))
        }
    }
}
