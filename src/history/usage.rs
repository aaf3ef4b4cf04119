//! CSV exports of `system.billing.usage`. Every DBU row goes to one subject, or to its product.

use std::collections::BTreeMap;

use clap::ValueEnum;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::cell;
use super::collector::{Collector, Identity};
use super::repeats::Repeats;
use super::saved::decimal;
use super::series::{MOST_RUNS, hash};
use super::table::{Column, Row, Table};
use crate::error::Fatal;
use crate::model::{Kind, Service};
use crate::pricing::Cloud;

/// The DBUs of one SKU.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    /// In upper case, such as `PREMIUM_JOBS_COMPUTE`.
    pub sku_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cloud: Option<Cloud>,
    #[serde(with = "decimal")]
    pub dbus: Decimal,
}

/// One for each SKU, in the order of their names.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Charges(Vec<Charge>);

/// The DBUs and rows of each run, sampled by the hash of its id as a timeline's runs are.
#[derive(Debug, Default)]
pub(super) struct BilledRuns {
    runs: BTreeMap<u64, (Decimal, u64)>,
    rows: u64,
}

/// Declares the keys of `usage_metadata` that are read. Each may also be a column of its own.
macro_rules! metadata {
    ($($key:ident),*) => {
        #[derive(Deserialize, Default)]
        #[serde(default)]
        struct MetadataJson { $($key: Json),* }

        struct MetadataColumns { within: Option<Column>, $($key: Option<Column>),* }

        struct Metadata { $($key: Option<String>),* }

        impl MetadataColumns {
            fn of(table: &Table) -> Self {
                let column = |names: &[&'static str]| table.header.column(names);
                Self {
                    within: column(&["usage_metadata"]),
                    $($key: column(&[stringify!($key), concat!("usage_metadata.", stringify!($key))])),*
                }
            }

            fn is_empty(&self) -> bool {
                self.within.is_none() $(&& self.$key.is_none())*
            }

            fn read(&self, row: &Row) -> Result<Metadata, String> {
                let parse = |text: &str| serde_json::from_str::<MetadataJson>(text).map_err(|_| NOT_JSON);
                let within = row.parse(self.within, parse)?.unwrap_or_default();
                Ok(Metadata { $($key: own_cell(row, self.$key)?.or_else(|| cell::of_json(&within.$key))),* })
            }
        }
    };
}

metadata!(
    dlt_pipeline_id,
    pipeline_name,
    dlt_update_id,
    dlt_maintenance_id,
    job_id,
    job_name,
    job_run_id,
    warehouse_id,
    warehouse_name,
    cluster_id,
    cluster_name,
    endpoint_name,
    app_name,
    database_instance_id
);

const NOT_JSON: &str = "is not JSON; export to_json(usage_metadata), or its ids as columns";

/// Adds up the rows. A retraction is a row with a negative quantity.
pub(super) fn read(table: Table, collector: &mut Collector, repeats: &mut Repeats) -> Result<(), Fatal> {
    let (quantity, sku) = (table.require(&["usage_quantity"])?, table.require(&["sku_name"])?);
    let start = table.require(&["usage_start_time", "usage_date"])?;
    let columns = MetadataColumns::of(&table);
    if columns.is_empty() {
        table.require(&["usage_metadata"])?;
    }
    let [record_id, unit, workspace, cloud, product] =
        ["record_id", "usage_unit", "workspace_id", "cloud", "billing_origin_product"]
            .map(|name| table.header.column(&[name]));
    repeats.start_file(&table.file, record_id.is_some());
    let file = collector.next_file();
    collector.bills.push(file);
    table.each(|row| {
        let time = start.needed(row.time(start)?)?;
        collector.cover(time);
        let sku_name = sku.needed(row.text(sku))?.to_ascii_uppercase();
        if row.text(unit).is_some_and(|unit| !unit.to_ascii_uppercase().starts_with("DBU")) {
            return Ok(());
        }
        let cloud = row.text(cloud).and_then(|name| Cloud::from_str(name, true).ok());
        let charge = Charge { sku_name, cloud, dbus: quantity.needed(row.number(quantity)?)? };
        let (metadata, workspace, product) = (columns.read(row)?, row.id(workspace)?, row.text(product));
        let owner = metadata.owner(product, workspace.as_deref()).and_then(|owner| collector.position(&owner));
        let record = row.text(record_id).map(|id| hash((id, charge.dbus.is_sign_negative())));
        let resource = (owner, &charge.sku_name, workspace.as_ref().filter(|_| owner.is_none()));
        // A spreadsheet keeps only some of a quantity's digits.
        let figures = (&metadata.job_run_id, charge.dbus.round_dp(6));
        if record.is_some_and(|record| !collector.billed_records.insert(record))
            || repeats.is_repeat(resource, time, figures)
        {
            return Ok(());
        }
        let Some(owner) = owner else {
            let product = product.map(String::from);
            collector.products.entry(product.unwrap_or_else(|| charge.sku_name.clone())).or_default().add(charge);
            return Ok(());
        };
        // A pipeline's maintenance runs on a cluster of its own, which says nothing of an update's.
        let cluster_id = metadata.cluster_id.as_ref().filter(|_| metadata.dlt_maintenance_id.is_none());
        if let Some(cluster) = cluster_id.and_then(|id| collector.clusters.get_mut(id)) {
            cluster.owner = Some(owner);
        }
        let tally = &mut collector.tallies[owner];
        if let Some(run) = metadata.run_of(tally.subject.kind) {
            tally.billed_runs.add(run, charge.dbus);
        }
        tally.subject.charges.add(charge);
        Ok(())
    })
}

/// A name stays as it is written, and an id loses what a spreadsheet put in it.
fn own_cell(row: &Row, column: Option<Column>) -> Result<Option<String>, String> {
    if column.is_some_and(|column| column.name.ends_with("_name")) {
        return Ok(row.text(column).map(String::from));
    }
    row.id(column)
}

impl Metadata {
    /// The most specific thing that the row names.
    fn owner<'a>(&'a self, product: Option<&str>, workspace: Option<&'a str>) -> Option<Identity<'a>> {
        // Both kinds of endpoint have one SKU, so only the product tells them apart.
        let is_search = product.is_some_and(|product| product.to_ascii_uppercase().ends_with("_SEARCH"));
        let endpoint = if is_search { Service::VectorSearch } else { Service::ServingEndpoint };
        let named = [
            (Kind::Pipeline, &self.dlt_pipeline_id, &self.pipeline_name),
            (Kind::Job, &self.job_id, &self.job_name),
            (Kind::Warehouse, &self.warehouse_id, &self.warehouse_name),
            (Kind::Cluster, &self.cluster_id, &self.cluster_name),
        ];
        let services = [
            (Kind::Service(endpoint), &None, &self.endpoint_name),
            (Kind::Service(Service::App), &None, &self.app_name),
            (Kind::Service(Service::Database), &self.database_instance_id, &None),
        ];
        let service = || services.into_iter().find(|(_, id, name)| id.is_some() || name.is_some());
        let (kind, id, name) = named.into_iter().find(|(_, id, _)| id.is_some()).or_else(service)?;
        Some(Identity { kind, id: id.as_deref(), name: name.as_deref(), workspace })
    }

    fn run_of(&self, kind: Kind) -> Option<&str> {
        let runs = [(Kind::Job, &self.job_run_id), (Kind::Pipeline, &self.dlt_update_id)];
        runs.into_iter().find(|(of, _)| *of == kind)?.1.as_deref()
    }
}

impl Charge {
    pub(super) fn is_serverless(&self) -> bool {
        self.sku_name.contains("SERVERLESS")
    }

    /// Whether the price of its DBUs includes the VMs. Only classic compute has a separate bill for those.
    pub fn includes_vms(&self) -> bool {
        self.is_serverless() || !self.sku_name.contains("_COMPUTE")
    }

    pub(super) fn is_for_gpus(&self) -> bool {
        self.sku_name.contains("MODEL_TRAINING")
    }
}

impl Charges {
    pub fn all(&self) -> &[Charge] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, charge: Charge) {
        match self.0.binary_search_by_key(&(&charge.sku_name, charge.cloud), |known| (&known.sku_name, known.cloud)) {
            Ok(at) => self.0[at].dbus += charge.dbus,
            Err(at) => self.0.insert(at, charge),
        }
    }
}

impl BilledRuns {
    fn add(&mut self, run_id: &str, dbus: Decimal) {
        let (sum, rows) = self.runs.entry(hash(run_id)).or_default();
        (*sum, *rows, self.rows) = (*sum + dbus, *rows + 1, self.rows + 1);
        if self.runs.len() > MOST_RUNS {
            self.runs.pop_last();
        }
    }

    /// `None` if no row named a run.
    pub fn count(&self) -> Option<u64> {
        let sampled_rows: u64 = self.runs.values().map(|(_, rows)| rows).sum();
        (self.runs.len() as u64 * self.rows + sampled_rows / 2).checked_div(sampled_rows)
    }

    /// Zero for a run that is not in the sample.
    pub fn dbus_of(&self, run: u64) -> Decimal {
        self.runs.get(&run).map_or(Decimal::ZERO, |(dbus, _)| *dbus)
    }
}
