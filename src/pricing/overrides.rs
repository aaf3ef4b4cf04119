//! The user's own prices.

use jiff::civil::Date;
use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::{Cloud, Market, NodeType, Quote, Sku, Tier};

/// One price or rate that replaces the built-in one, or adds to the tables. `None` stands for every cloud, tier or region.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Override {
    pub item: Item,
    pub value: Decimal,
    pub cloud: Option<Cloud>,
    pub tier: Option<Tier>,
    pub region: Option<String>,
    pub as_of: Option<Date>,
    pub file: String,
    pub is_from_flag: bool,
}

/// What can be priced. Names are in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Item {
    Dbu(Sku),
    Photon(Sku),
    DbuRate(String),
    OnDemand(String),
    Spot(String),
    Warehouse(String),
    Gpu(String),
    /// A DBU of the SKU that the billing tables call so, in upper case.
    SkuName(String),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Overrides(FxHashMap<Item, Vec<Override>>);

impl Override {
    pub fn new(item: Item, value: Decimal, file: &str) -> Self {
        Self { item, value, cloud: None, tier: None, region: None, as_of: None, file: file.into(), is_from_flag: false }
    }

    pub fn applies_in(&self, market: &Market) -> bool {
        self.cloud.is_none_or(|cloud| cloud == market.cloud)
            && self.tier.is_none_or(|tier| tier == market.tier)
            && self.region.as_ref().is_none_or(|region| region.eq_ignore_ascii_case(&market.region))
    }

    fn quote(&self) -> Quote {
        Quote {
            value: self.value,
            as_of: self.as_of,
            file: Some(self.file.clone()),
            is_from_flag: self.is_from_flag,
            stand_in: None,
        }
    }
}

impl Item {
    /// Its name and the nearest listed one, if the built-in tables have nothing of that name.
    pub fn unlisted(&self) -> Option<(&str, Option<&'static str>)> {
        let among = |name, listed: Vec<&'static str>| {
            let is_listed = listed.iter().any(|known| known.eq_ignore_ascii_case(name));
            (!is_listed).then(|| (name, crate::text::nearest(name, listed)))
        };
        match self {
            Self::DbuRate(name) | Self::OnDemand(name) | Self::Spot(name) => {
                NodeType::find(name).is_none().then(|| (name.as_str(), NodeType::nearest(name)))
            }
            Self::Warehouse(size) => among(size.as_str(), super::warehouse_sizes(Cloud::Aws)),
            Self::Gpu(accelerator) => among(accelerator.as_str(), super::accelerators().collect()),
            Self::Dbu(_) | Self::Photon(_) | Self::SkuName(_) => None,
        }
    }

    pub fn dbu_rate(node_type: &str) -> Self {
        Self::DbuRate(node_type.to_ascii_lowercase())
    }

    pub fn on_demand(node_type: &str) -> Self {
        Self::OnDemand(node_type.to_ascii_lowercase())
    }

    pub fn spot(node_type: &str) -> Self {
        Self::Spot(node_type.to_ascii_lowercase())
    }

    pub fn warehouse(size: &str) -> Self {
        Self::Warehouse(size.to_ascii_lowercase())
    }

    pub fn gpu(accelerator: &str) -> Self {
        Self::Gpu(accelerator.to_ascii_lowercase())
    }
}

impl Overrides {
    pub fn all(&self) -> impl Iterator<Item = &Override> {
        self.0.values().flatten()
    }

    pub fn get(&self, item: impl FnOnce() -> Item, market: &Market) -> Option<Quote> {
        self.of(item)?.iter().find(|own| own.applies_in(market)).map(Override::quote)
    }

    pub fn anywhere(&self, item: impl FnOnce() -> Item) -> Option<Quote> {
        self.of(item)?.first().map(Override::quote)
    }

    /// Most projects have no prices of their own, and then the item's name is not even built.
    fn of(&self, item: impl FnOnce() -> Item) -> Option<&Vec<Override>> {
        if self.0.is_empty() { None } else { self.0.get(&item()) }
    }
}

impl FromIterator<Override> for Overrides {
    fn from_iter<I: IntoIterator<Item = Override>>(overrides: I) -> Self {
        let mut by_item = FxHashMap::<Item, Vec<Override>>::default();
        for own in overrides {
            by_item.entry(own.item.clone()).or_default().push(own);
        }
        Self(by_item)
    }
}
