//! Prices from a file: an export of `system.billing.list_prices`, or any table laid out like those of `pricing/`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use clap::ValueEnum;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::regions::region_of;
use super::sku_name::SkuName;
use super::table::{Column, Header, Row, Table};
use super::{Export, cell};
use crate::config::quantity::Amount;
use crate::error::Fatal;
use crate::model::parse_number;
use crate::pricing::{Cloud, Item, Override};
use crate::text;

const EXPECTED: &str = "a price list: expected a CSV export of system.billing.list_prices, or the columns of one of \
                        bricklint's own tables, such as sku and usd_per_dbu";

type ItemOf = fn(&str) -> Result<Item, &'static str>;

/// In our own tables: the column that names a thing, the column of its price or rate, and what that is.
const OWN_COLUMNS: [(&str, &str, ItemOf); 7] = [
    ("sku", "usd_per_dbu", |name| choice(name, NO_SUCH_SKU).map(Item::Dbu)),
    ("sku", "photon_multiplier", |name| choice(name, NO_SUCH_SKU).map(Item::Photon)),
    ("node_type", "dbu_per_hour", |name| Ok(Item::dbu_rate(name))),
    ("node_type", "on_demand_usd_per_hour", |name| Ok(Item::on_demand(name))),
    ("node_type", "spot_usd_per_hour", |name| Ok(Item::spot(name))),
    ("size", "dbu_per_hour", |name| Ok(Item::warehouse(name))),
    ("accelerator_type", "usd_per_gpu_hour", |name| Ok(Item::gpu(name))),
];
const NO_SUCH_SKU: &str = "is not a SKU; `bricklint prices` lists them";
const NO_SUCH_CLOUD: &str = "is not aws, azure or gcp";

/// The file's prices on the day `as_of`, most specific first, and warnings about what was left out.
pub fn read_prices(path: &Path, as_of: Date) -> Result<(Vec<Override>, Vec<String>), Fatal> {
    let recognise = |header: &Header| {
        let is_own = OWN_COLUMNS.iter().any(|(key, value, _)| header.has(key) && header.has(value));
        (is_own || header.has("sku_name")).then_some(is_own)
    };
    let file = path.display();
    let ((mut prices, warning), mut warnings) = Export::read_all([Export::open(path)?], |[export]| {
        let (table, is_own) = Table::open(export, EXPECTED, recognise)?;
        if is_own { own_layout(table) } else { list_prices(table, as_of) }
    })?;
    if prices.is_empty() {
        let why = warning.map(|warning| format!(": {warning}")).unwrap_or_default();
        return Err(Fatal(format!("{file} has no compute price in US dollars that is in effect on {as_of}{why}")));
    }
    prices.sort_by_key(|price| (price.region.is_none(), price.tier.is_none(), price.cloud.is_none()));
    warnings.extend(warning.map(|warning| format!("{file}: {warning}")));
    Ok((prices, warnings))
}

fn own_layout(table: Table) -> Result<(Vec<Override>, Option<String>), Fatal> {
    let column = |name| table.header.column(&[name]);
    let priced: Vec<_> =
        OWN_COLUMNS.iter().filter_map(|(key, value, item)| Some((column(key)?, column(value)?, item))).collect();
    let [cloud, tier, region, as_of] = ["cloud", "tier", "region", "as_of"].map(column);
    let (file, mut prices) = (table.file.clone(), Vec::new());
    table.each(|row| {
        for &(key, value, item) in &priced {
            let Some(value) = row.number(value)? else { continue };
            prices.push(Override {
                cloud: one_of(row, cloud, NO_SUCH_CLOUD)?,
                tier: one_of(row, tier, "is not standard, premium or enterprise")?,
                region: row.text(region).filter(|region| *region != "*").map(String::from),
                // The date is only shown, so one that a spreadsheet has respelt is no reason to stop.
                as_of: row.time(as_of).ok().flatten().and_then(date),
                ..Override::new(key.needed(row.parse(key, item)?)?, usable(value)?, &file)
            });
        }
        Ok(())
    })?;
    // A row further down corrects one above.
    prices.reverse();
    let regions: BTreeSet<String> =
        prices.iter().filter_map(|price| Some(price.region.as_ref()?.to_lowercase())).collect();
    let unknown = regions.iter().find(|region| Cloud::of_region(region).is_none());
    let warning =
        |region| format!("the catalogue has no region {region}, so its prices count only if the region is set to that");
    Ok((prices, unknown.map(warning)))
}

/// The table is a history, so only the rows that hold on `as_of` count.
fn list_prices(table: Table, as_of: Date) -> Result<(Vec<Override>, Option<String>), Fatal> {
    let name = table.require(&["sku_name"])?;
    let price = table.require(&["pricing", "pricing.effective_list.default", "pricing.default", "price", "default"])?;
    let [cloud, currency, unit, start, end] =
        ["cloud", "currency_code", "usage_unit", "price_start_time", "price_end_time"]
            .map(|name| table.header.column(&[name]));
    let end_of_day = cell::time(&format!("{as_of}T23:59:59Z")).unwrap_or(i64::MAX);
    let file = table.file.clone();
    let (mut prices, mut unplaced) = (Vec::new(), BTreeSet::new());
    table.each(|row| {
        let is = |column, wanted: &str| row.text(column).is_none_or(|text| text.eq_ignore_ascii_case(wanted));
        let (from, to) = (row.time(start)?, row.time(end)?);
        let holds = from.is_none_or(|from| from <= end_of_day) && to.is_none_or(|to| to > end_of_day);
        let name = name.needed(row.text(name))?.to_ascii_uppercase();
        if !(holds && is(currency, "USD") && is(unit, "DBU")) {
            return Ok(());
        }
        let cloud = one_of(row, cloud, NO_SUCH_CLOUD)?;
        // Billed usage may name a SKU that no spec does. A row that cannot be read only leaves that one unpriced.
        if let Ok(value) = listed_price(row, price).and_then(usable) {
            let by_name = Override::new(Item::SkuName(name.clone()), value, &file);
            prices.push((false, Override { cloud, as_of: from.and_then(date), ..by_name }));
        }
        let Some(sku) = SkuName::parse(&name) else { return Ok(()) };
        let region = sku.label.map(|label| cloud.and_then(|cloud| region_of(cloud, label)).ok_or(label)).transpose();
        let Ok(region) = region.map_err(|label| unplaced.insert(label.to_owned())) else { return Ok(()) };
        let value = usable(listed_price(row, price)?)?;
        prices.extend(sku.skus.iter().map(|each| {
            let (region, as_of) = (region.map(String::from), from.and_then(date));
            let price = Override {
                cloud,
                tier: Some(sku.tier),
                region,
                as_of,
                ..Override::new(Item::Dbu(*each), value, &file)
            };
            (sku.is_photon, price)
        }));
        Ok(())
    })?;
    // A Photon DBU costs the same, so its row counts only where the plain one is missing.
    prices.sort_by_key(|(is_photon, price)| (*is_photon, Reverse(price.as_of)));
    let warning = unplaced.first().map(|example| {
        format!(
            "left out the prices of {} that bricklint does not know, such as {example}",
            text::count(unplaced.len(), "region")
        )
    });
    Ok((prices.into_iter().map(|(_, price)| price).collect(), warning))
}

/// The price with any promotion, which is what is billed.
fn listed_price(row: &Row, column: Column) -> Result<Decimal, String> {
    if !row.text(column).is_some_and(|text| text.starts_with('{')) {
        return column.needed(row.number(column)?);
    }
    let within = |text: &str| {
        let pricing: Json = serde_json::from_str(text).map_err(|_| "is not JSON; export to_json(pricing)")?;
        let price = [&pricing["effective_list"]["default"], &pricing["default"]].into_iter().find_map(cell::of_json);
        price.as_deref().and_then(parse_number).ok_or("has no default price")
    };
    column.needed(row.parse(column, within)?)
}

fn usable(value: Decimal) -> Result<Decimal, String> {
    value.to_string().parse().map(|Amount(value)| value)
}

fn choice<T: ValueEnum>(name: &str, fault: &'static str) -> Result<T, &'static str> {
    T::from_str(name, true).map_err(|_| fault)
}

/// `None` where the cell is empty or `*`.
fn one_of<T: ValueEnum>(row: &Row, column: Option<Column>, fault: &'static str) -> Result<Option<T>, String> {
    Ok(row.parse(column, |name| (name != "*").then(|| choice(name, fault)).transpose())?.flatten())
}

fn date(seconds: i64) -> Option<Date> {
    Timestamp::from_second(seconds).ok().map(|instant| Offset::UTC.to_datetime(instant).date())
}
