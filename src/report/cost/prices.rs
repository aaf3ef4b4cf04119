//! The catalogue, for people and as JSON.

use rust_decimal::Decimal;
use serde_json::{Value as Json, json};

use crate::cost::{NodePrices, PriceList};
use crate::pricing::{Market, Quote};
use crate::report::document::{Block, Document};
use crate::words::{self, exact};

const NOT_OFFICIAL: &str = "US dollars, before discounts and tax. The built-in prices are compiled from public sources, \
                            and are not official. A blank means unknown.";

/// The prices of DBUs, warehouses, services and GPUs.
pub fn list(list: &PriceList) -> Document {
    let mut document = Document::default();
    document.push(Block::Heading(title(&list.market)));
    let dbus = list.dbus.iter().map(|dbu| {
        let photon = dbu.photon_multiplier.as_ref().map(|multiplier| format!("× {}", exact(multiplier.value)));
        [dbu.sku.to_string(), price(&dbu.price), photon.unwrap_or_default(), source(&dbu.price)]
    });
    document.table(["SKU", "Per DBU", "Photon DBUs", "As of"], 1, dbus);
    let sizes =
        list.warehouses.iter().map(|(size, rate)| [(*size).into(), amount(rate.as_ref().map(|rate| rate.value))]);
    document.table(["SQL warehouse", "DBUs an hour"], 1, sizes);
    let services = list.services.iter().map(|([product, size, unit], rate)| {
        [(*product).into(), (*size).into(), (*unit).into(), amount(rate.as_ref().map(|rate| rate.value))]
    });
    document.table(["Service", "Size", "For each", "DBUs an hour"], 3, services);
    let gpus = list
        .gpus
        .iter()
        .filter(|(_, quote)| quote.is_some())
        .map(|(name, quote)| [(*name).into(), price(quote), source(quote)]);
    document.table(["Serverless GPU", "Per GPU-hour", "As of"], 1, gpus);
    document.push(Block::Paragraph(format!(
        "{} node types are listed. `bricklint prices NAME` shows those whose names contain NAME.",
        list.node_types
    )));
    document.push(Block::Paragraph(format!("Regions: {}.", list.market.cloud.regions().join(", "))));
    document.push(Block::Aside(NOT_OFFICIAL.into()));
    document
}

pub fn node_types(nodes: &[NodePrices]) -> Document {
    let mut document = Document::default();
    for nodes in nodes.chunk_by(|a, b| a.market == b.market) {
        document.push(Block::Heading(title(&nodes[0].market) + ": an hour of one node"));
        let rows = nodes.iter().map(|node| {
            let [cores, memory, gpus] = hardware(node).map(|count| amount(count.filter(|count| !count.is_zero())));
            let [jobs, all_purpose] = [node.as_job, node.as_all_purpose]
                .map(|total| total.map(|total| words::money(total, 3)).unwrap_or_default());
            let rate = amount(node.dbu_rate.as_ref().map(|rate| rate.value));
            [node.name.clone(), cores, memory, gpus, rate, price(&node.on_demand), price(&node.spot), jobs, all_purpose]
        });
        document.table(
            ["Node type", "Cores", "GiB", "GPUs", "DBUs", "On demand", "Spot", "Job", "All-purpose"],
            1,
            rows,
        );
        let dates = |quote: fn(&NodePrices) -> &Option<Quote>| {
            distinct(nodes.iter().map(|node| source(quote(node)))).join(", ")
        };
        let dates = [("On-demand", dates(|node| &node.on_demand)), ("Spot", dates(|node| &node.spot))];
        let dates = dates
            .into_iter()
            .filter(|(_, dates)| !dates.is_empty())
            .map(|(terms, dates)| format!("{terms} prices: {dates}."));
        let quotes = nodes.iter().flat_map(|node| [&node.dbu_rate, &node.on_demand, &node.spot]).flatten();
        let stand_ins = distinct(quotes.filter_map(|quote| Some(format!("{}.", quote.stand_in.as_ref()?))));
        let sums = "Job and All-purpose are the node's DBUs plus its VM on demand, without Photon.".into();
        document.push(Block::List([sums].into_iter().chain(dates).chain(stand_ins).collect()));
    }
    document.push(Block::Aside(NOT_OFFICIAL.into()));
    document
}

/// One node type in a few lines, without what is unknown.
pub fn node_type(node: &NodePrices) -> Vec<Block> {
    let [cores, memory, gpus] = hardware(node);
    let dbus = node.dbu_rate.as_ref().map(|rate| rate.value);
    let counts = [(cores, "core", ""), (memory, "GiB", ""), (gpus, "GPU", ""), (dbus, "DBU", " an hour")];
    let counts = counts.into_iter().filter_map(|(count, unit, per)| {
        let count = count.filter(|count| !count.is_zero())?;
        let plural = if count == Decimal::ONE || unit == "GiB" { "" } else { "s" };
        Some(format!("{} {unit}{plural}{per}", exact(count)))
    });
    let known = |prices: [(Option<Decimal>, &str); 2]| {
        let said = prices.into_iter().filter_map(|(price, terms)| Some(format!("{} {terms}", words::money(price?, 3))));
        Some(said.collect::<Vec<_>>().join(", ")).filter(|said| !said.is_empty())
    };
    let value = |quote: &Option<Quote>| quote.as_ref().map(|quote| quote.value);
    let vm = known([(value(&node.on_demand), "on demand"), (value(&node.spot), "spot")]);
    let whole = known([(node.as_job, "on a job cluster"), (node.as_all_purpose, "on an all-purpose cluster")]);
    let quotes = [&node.dbu_rate, &node.on_demand, &node.spot].into_iter().flatten();
    let lines = [
        Some(counts.collect::<Vec<_>>().join(", ")),
        Some(format!("The VM, an hour: {}", vm.as_deref().unwrap_or("no known price"))),
        whole.map(|whole| format!("On demand, with its DBUs: {whole}")),
        Some(format!("Prices for {}, before discounts and without Photon", title(&node.market))),
    ];
    let stand_ins = distinct(quotes.filter_map(|quote| Some(quote.stand_in.as_ref()?.to_string())));
    vec![Block::Summary(node.name.clone()), Block::List(lines.into_iter().flatten().chain(stand_ins).collect())]
}

pub fn list_json(list: &PriceList) -> Json {
    let dbus = list.dbus.iter().map(
        |dbu| json!({"sku": dbu.sku, "price": quote(&dbu.price), "photon_multiplier": quote(&dbu.photon_multiplier)}),
    );
    let sizes = list.warehouses.iter().map(|(size, rate)| json!({"size": size, "dbus_per_hour": quote(rate)}));
    let services = list.services.iter().map(|([product, size, unit], rate)| {
        json!({"product": product, "size": size, "per": unit, "dbus_per_hour": quote(rate)})
    });
    let gpus = list.gpus.iter().map(|(name, price)| json!({"accelerator_type": name, "per_gpu_hour": quote(price)}));
    json!({
        "currency": "USD", "cloud": list.market.cloud, "region": list.market.region, "tier": list.market.tier,
        "dbus": dbus.collect::<Json>(), "warehouses": sizes.collect::<Json>(), "accelerators": gpus.collect::<Json>(),
        "services": services.collect::<Json>(),
    })
}

pub fn node_types_json(nodes: &[NodePrices]) -> Json {
    let entry = |node: &NodePrices| {
        let [cores, memory, gpus] = hardware(node).map(|count| count.map(|count| count.to_string()));
        json!({
            "node_type": node.name, "cloud": node.market.cloud, "region": node.market.region, "tier": node.market.tier,
            "cores": cores, "memory_gb": memory, "gpus": gpus, "dbus_per_hour": quote(&node.dbu_rate),
            "architecture": node.listed.map(|listed| listed.architecture),
            "local_disk": node.listed.and_then(|listed| listed.local_disk),
            "burstable": node.listed.map(|listed| listed.burstable),
            "previous_generation": node.listed.map(|listed| listed.previous_generation),
            "photon_capable": node.listed.and_then(|listed| listed.photon_capable),
            "on_demand": quote(&node.on_demand), "spot": quote(&node.spot),
            "job_per_hour": super::json::decimal(node.as_job),
            "all_purpose_per_hour": super::json::decimal(node.as_all_purpose),
        })
    };
    json!({"currency": "USD", "node_types": nodes.iter().map(entry).collect::<Json>()})
}

fn title(market: &Market) -> String {
    format!("{}, {}, {} tier", market.cloud, market.region, market.tier)
}

fn hardware(node: &NodePrices) -> [Option<Decimal>; 3] {
    node.listed.map_or([None; 3], |listed| [listed.cores, listed.memory_gb, listed.gpus])
}

fn amount(value: Option<Decimal>) -> String {
    value.map(exact).unwrap_or_default()
}

fn price(quote: &Option<Quote>) -> String {
    quote.as_ref().map(|quote| words::price(quote.value)).unwrap_or_default()
}

/// The user's file, else the date.
fn source(quote: &Option<Quote>) -> String {
    quote.as_ref().and_then(|quote| quote.file.clone().or(quote.as_of.map(|date| date.to_string()))).unwrap_or_default()
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    items.filter(|item| !item.is_empty()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn quote(quote: &Option<Quote>) -> Json {
    let Some(Quote { value, as_of, file, stand_in, .. }) = quote else { return Json::Null };
    json!({"value": value.to_string(), "as_of": as_of.map(|date| date.to_string()), "file": file, "stand_in": stand_in})
}
