//! The prices of one cloud, region and tier, as `bricklint prices` lists them.

use clap::ValueEnum;
use rust_decimal::Decimal;

use crate::pricing::{Catalogue, Market, NodeType, Quote, Sku, accelerators, warehouse_sizes};

pub struct PriceList {
    pub market: Market,
    pub dbus: Vec<DbuPrice>,
    /// DBUs an hour, by size.
    pub warehouses: Vec<(&'static str, Option<Quote>)>,
    pub gpus: Vec<(&'static str, Option<Quote>)>,
    /// DBUs an hour, by product, size and unit.
    pub services: Vec<([&'static str; 3], Option<Quote>)>,
    pub node_types: usize,
}

pub struct DbuPrice {
    pub sku: Sku,
    pub price: Option<Quote>,
    pub photon_multiplier: Option<Quote>,
}

/// An hour of one node, before discounts.
pub struct NodePrices {
    pub name: String,
    pub market: Market,
    /// `None` for a type that only the user's prices have.
    pub listed: Option<NodeType>,
    pub dbu_rate: Option<Quote>,
    pub on_demand: Option<Quote>,
    pub spot: Option<Quote>,
    /// Dollars for its DBUs in a job cluster and its VM on demand, without Photon.
    pub as_job: Option<Decimal>,
    pub as_all_purpose: Option<Decimal>,
}

impl PriceList {
    pub fn new(catalogue: &Catalogue, market: Market) -> Self {
        let dbu = |&sku| DbuPrice {
            sku,
            price: catalogue.dbu_price(&market, sku),
            photon_multiplier: catalogue.photon_multiplier(&market, sku),
        };
        let sizes = warehouse_sizes(market.cloud).into_iter();
        Self {
            dbus: Sku::value_variants().iter().map(dbu).collect(),
            warehouses: sizes.map(|size| (size, catalogue.warehouse_rate(&market, size))).collect(),
            gpus: accelerators().map(|name| (name, catalogue.gpu_price(&market, name))).collect(),
            services: market
                .service_sizes()
                .into_iter()
                .map(|key| (key, market.service_rate(key[0], key[1])))
                .collect(),
            node_types: NodeType::all(market.cloud).count(),
            market,
        }
    }
}

impl NodePrices {
    pub fn new(catalogue: &Catalogue, market: Market, name: &str) -> Self {
        let (listed, dbu_rate, on_demand) =
            (NodeType::find(name), catalogue.dbu_rate(name), catalogue.on_demand(&market, name));
        let hour =
            |sku| Some(dbu_rate.as_ref()?.value * catalogue.dbu_price(&market, sku)?.value + on_demand.as_ref()?.value);
        Self {
            name: listed.map_or(name, |listed| listed.name).into(),
            spot: catalogue.spot(&market, name),
            as_job: hour(Sku::Jobs),
            as_all_purpose: hour(Sku::AllPurpose),
            market,
            listed,
            dbu_rate,
            on_demand,
        }
    }
}
