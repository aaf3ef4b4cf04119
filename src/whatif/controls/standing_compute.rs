//! The controls of what stays up between runs: a warehouse, a pool or a service, and the hours of any such compute.

use rust_decimal::Decimal;

use super::form::{Control, Form, named_options};
use super::number::NumberRange;
use crate::config::quantity::Amount;
use crate::config::usage::HOURS_IN_LONGEST_MONTH;
use crate::cost::{Adjustable, Selector};
use crate::model::priced::{self, Takes};
use crate::model::{Kind, Node, PoolConfig, Resource, WarehouseConfig};
use crate::pricing::warehouse_sizes;
use crate::whatif::user_edits::UserEdits;

const CLUSTERS: NumberRange = NumberRange::whole(1, 8, 40, "");
const IDLE_MINUTES: NumberRange = NumberRange::whole_minutes(10_000);
const COUNT: NumberRange = NumberRange::whole(0, 16, Amount::LARGEST, "");

/// The attributes of a service that have a control even where they are not written, with their labels.
const USUAL: [(&str, &str); 4] = [
    ("workload_size", "Size"),
    ("scale_to_zero_enabled", "Scale to zero"),
    ("compute_size", "Size"),
    ("endpoint_type", "Type"),
];
const APP_SIZES: [&str; 3] = ["MEDIUM", "LARGE", "XLARGE"];

struct Controls<'a, 'b> {
    form: &'a mut Form<'b>,
    edits: &'a mut UserEdits,
    selector: &'a Selector,
}

pub fn add(form: &mut Form, edits: &mut UserEdits, resource: &Resource, selector: &Selector, adjustable: &Adjustable) {
    let mut controls = Controls { form, edits, selector };
    match resource.kind {
        Kind::Warehouse => controls.warehouse(adjustable),
        Kind::Pool => return controls.pool(&PoolConfig { id: resource.id, spec: adjustable.spec.clone() }),
        Kind::Service(_) => controls.service(resource.kind, &adjustable.spec),
        Kind::Cluster | Kind::Job | Kind::Pipeline | Kind::Policy => {}
    }
    form.group("Use", "");
    let hint = match resource.kind {
        Kind::Service(_) => "How long it is up, if it scales to zero or is stopped by hand.",
        Kind::Cluster | Kind::Warehouse | Kind::Job | Kind::Pipeline | Kind::Policy | Kind::Pool => {
            "The least time that it is up, including interactive use."
        }
    };
    let range = NumberRange::whole(0, HOURS_IN_LONGEST_MONTH, HOURS_IN_LONGEST_MONTH, "h").fractional("1");
    let written = adjustable.hours_per_month.map(|hours| hours.0);
    if let Some(hours) = form.number(Control::new("hours", "Hours a month").hint(hint), written, range) {
        edits.usage(selector, "hours_per_month", Amount(hours));
    }
}

/// Each control is named after its attribute.
impl Controls<'_, '_> {
    fn warehouse(&mut self, adjustable: &Adjustable) {
        let config = WarehouseConfig::of(&adjustable.spec);
        self.form.group("Warehouse", "Jobs on it keep their run times.");
        let size = config.cluster_size.value.known().unwrap_or_default();
        self.choice(Control::new("cluster_size", "Size"), size, &warehouse_sizes(adjustable.market.cloud));
        let names = ["min_num_clusters", "max_num_clusters"];
        let ends = [Control::new(names[0], "Min clusters"), Control::new(names[1], "Max clusters")];
        let written = [config.min_clusters, config.max_clusters].map(|count| count.value.known().map(Decimal::from));
        for (name, count) in names.into_iter().zip(self.form.range(ends, written, CLUSTERS)) {
            if let Some(count) = count {
                self.edits.set(self.selector, name, count);
            }
        }
        let auto_stop = Control::new("auto_stop_mins", "Auto-stop").hint("With 0 it never stops.");
        self.number(auto_stop, config.auto_stop_minutes.value.known().map(Decimal::from), IDLE_MINUTES);
    }

    fn pool(&mut self, config: &PoolConfig) {
        self.form.group("Pool", "A pool pays for its idle VMs. VMs in use are charged to their clusters.");
        let least = config.min_idle_instances().value.known().map(Decimal::from);
        self.number(Control::new("min_idle_instances", "Min idle VMs"), least, COUNT);
        let control = Control::new("idle_instance_autotermination_minutes", "Idle VMs stop after");
        self.number(control, config.idle_minutes().value.known().map(Decimal::from), IDLE_MINUTES);
    }

    fn service(&mut self, kind: Kind, spec: &Node) {
        self.form.group("Service", "");
        for (path, takes) in kind.settable() {
            let (name, places) = (priced::name(path), priced::places(path, spec));
            let written = places.iter().find_map(|place| spec.field(place).known());
            let usual = USUAL.iter().find(|(usual, _)| *usual == name).map(|(_, label)| *label);
            if places.is_empty() || (written.is_none() && usual.is_none()) || self.form.control_mut(name).is_some() {
                continue;
            }
            let hint = if places.len() > 1 { "A change applies to every served entity." } else { "" };
            let (control, text) = (
                Control::new(name, usual.unwrap_or(name)).hint(hint),
                written.and_then(Node::to_text).unwrap_or_default(),
            );
            match takes {
                Takes::OneOf(["true", "false"]) => {
                    if let Some(is_on) = self.form.switch(control, written.and_then(Node::as_bool) == Some(true)) {
                        self.edits.set(self.selector, name, is_on);
                    }
                }
                Takes::OneOf(values) => self.choice(control, &text, values),
                Takes::Text if name == "compute_size" => self.choice(control, &text, &APP_SIZES),
                Takes::Count => self.number(control, written.and_then(Node::as_number), COUNT),
                Takes::Number => self.number(control, written.and_then(Node::as_number), COUNT.fractional("0.5")),
                Takes::Text | Takes::Block => {}
            }
        }
    }

    fn choice(&mut self, control: Control, written: &str, values: &[&str]) {
        let name = control.name.clone();
        if let Some(value) =
            self.form.select(control, written, named_options(values.iter().copied(), written, "Not set"))
        {
            self.edits.set(self.selector, &name, value);
        }
    }

    fn number(&mut self, control: Control, written: Option<Decimal>, range: NumberRange) {
        let name = control.name.clone();
        if let Some(value) = self.form.number(control, written, range) {
            self.edits.set(self.selector, &name, value);
        }
    }
}
