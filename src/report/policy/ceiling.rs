//! The most that a cluster can cost, in words and as JSON.

use serde_json::{Value as Json, json};

use crate::ceiling::{Ceiling, Peak};
use crate::model::{Availability, Node, Value};
use crate::policy::{Design, Hole, Machine};
use crate::report::cost::json::decimal;
use crate::report::document::{Block, Document};
use crate::words::{dollars, exact};

/// "$12.40 and 22 DBUs an hour".
pub(super) fn figures(ceiling: &Ceiling) -> String {
    match (ceiling.dollars, ceiling.dbus) {
        (Some(most), Some(dbus)) => format!("{} and {} DBUs an hour", dollars(most), exact(dbus)),
        (_, Some(dbus)) => format!("{} DBUs an hour, at an unknown price", exact(dbus)),
        _ if ceiling.unknown.is_empty() => "unbounded".to_owned(),
        _ => "unknown".to_owned(),
    }
}

/// "a job cluster of 10 × i3.xlarge and an i3.2xlarge driver, with Photon, on demand".
pub(super) fn cluster(design: &Design) -> String {
    let machine = |machine: &Machine| match &machine.pool {
        Some((Node { value: Value::Ref(pool), .. }, _)) => format!("{} (pool \"{}\")", machine.node_type, pool.key),
        Some((id, _)) => format!("{} (pool {})", machine.node_type, id.quote("")),
        None => machine.node_type.clone(),
    };
    let (driver, worker) = (machine(&design.driver), machine(&design.worker));
    let nodes = match design.workers {
        0 => format!("one {driver}"),
        workers if driver == worker => format!("{workers} × {worker} and a driver of that type"),
        workers => format!("{workers} × {worker} and a driver of type {driver}"),
    };
    let noun = design.cluster_type.noun();
    let article = if noun.starts_with('a') { "an" } else { "a" };
    let bought = match (design.purchase.availability.and_then(Availability::parse), design.purchase.first_on_demand) {
        (Some(Availability::Spot), Some(first)) if first > design.workers => {
            ", all on demand by first_on_demand".into()
        }
        (Some(Availability::Spot), Some(first @ 1..)) => format!(", spot after the first {first}"),
        (terms, _) => terms.map(|terms| format!(", {}", terms.describe())).unwrap_or_default(),
    };
    format!("{article} {noun} cluster of {nodes}{}{bought}", if design.photon { ", with Photon" } else { "" })
}

pub(super) fn holes<'a>(document: &mut Document, heading: &str, holes: impl Iterator<Item = &'a Hole>) {
    let rows: Vec<_> = holes.map(|hole| [hole.reason.clone(), hole.remedy.clone()]).collect();
    if !rows.is_empty() {
        document.push(Block::Heading(heading.to_owned()));
        document.table(["Cause", "Fix"], 2, rows);
    }
}

pub(super) fn json(ceiling: &Ceiling) -> Json {
    let first = ceiling.dearest.as_ref().or(ceiling.busiest.as_ref());
    json!({
        "max_dbus_per_hour": decimal(ceiling.dbus), "max_cost_per_hour": decimal(ceiling.dollars),
        "unbounded_by": ceiling.holes, "unknown": ceiling.unknown,
        "dearest": ceiling.dearest.as_ref().map(peak), "most_dbus": ceiling.busiest.as_ref().or(first).map(peak),
        "if_photon_is_not_counted": ceiling.if_photon_is_not_counted.as_ref().map(peak),
        "only_catalogue_node_types": ceiling.draws_on_catalogue,
        "assumptions": first.map(|peak| &peak.assumptions[..]).unwrap_or_default(),
    })
}

fn peak(peak: &Peak) -> Json {
    json!({
        "cluster_type": peak.design.cluster_type.as_str(), "photon": peak.design.photon,
        "spec": peak.example.cluster().spec.to_json(), "unsettled": peak.example.unsettled,
        "dbus_per_hour": decimal(peak.dbus), "cost_per_hour": decimal(peak.dollars),
    })
}
