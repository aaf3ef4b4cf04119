//! The price catalogue: the tables of `pricing/`, with the user's own prices on top.
//!
//! A look-up gives `None` for what is not known. It never gives zero.

mod names;
mod node_type;
mod overrides;
mod table;
mod typical;

use jiff::civil::Date;
use rust_decimal::Decimal;

pub use crate::model::Cloud;
pub use names::{Sku, Tier};
pub use node_type::{Architecture, NodeType};
use overrides::Overrides;
pub use overrides::{Item, Override};
use table::{ACCELERATORS, DBU_PRICES, Found, MOST_REMEMBERED, MULTIPLIERS, Row, SERVICE_RATES, VM_PRICES, WAREHOUSES};
pub use typical::PerformanceMode;

/// The built-in prices, with the user's own on top.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalogue {
    overrides: Overrides,
}

/// Where compute is bought.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Market {
    pub cloud: Cloud,
    pub region: String,
    pub tier: Tier,
}

/// A price or a rate, and how far it can be trusted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Quote {
    pub value: Decimal,
    pub as_of: Option<Date>,
    /// The user's file, or `None` for the built-in tables.
    pub file: Option<String>,
    pub is_from_flag: bool,
    /// What was quoted in place of the thing asked for, as a sentence.
    pub stand_in: Option<String>,
}

/// The machines of one cluster of a SQL warehouse.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WarehouseNodes {
    pub driver: &'static str,
    pub worker: &'static str,
    pub workers: u32,
}

impl Catalogue {
    /// A catalogue with these prices of the user's. If two are for the same thing, the earlier one is used.
    pub fn new(overrides: impl IntoIterator<Item = Override>) -> Self {
        Self { overrides: overrides.into_iter().collect() }
    }

    /// The user's own prices, in no order.
    pub fn own_prices(&self) -> impl Iterator<Item = &Override> {
        self.overrides.all()
    }

    /// The DBUs that one node emits in an hour without Photon. A node type belongs to one cloud, so none is asked for.
    pub fn dbu_rate(&self, node_type: &str) -> Option<Quote> {
        with_fleet_stand_in(node_type, |name| {
            let built_in = || NodeType::find(name)?.dbu_per_hour.map(|rate| Quote::built_in(rate, None));
            self.overrides.anywhere(|| Item::dbu_rate(name)).or_else(built_in)
        })
    }

    /// Dollars for one DBU.
    pub fn dbu_price(&self, market: &Market, sku: Sku) -> Option<Quote> {
        thread_local!(static FOUND: Found<Quote> = Found::new(MOST_REMEMBERED));
        let in_region = |region| {
            DBU_PRICES
                .read(&FOUND, &[market.cloud.name(), market.tier.name(), region, sku.name()], |row| row.quote(4, 5))
        };
        self.overrides
            .get(|| Item::Dbu(sku), market)
            .or_else(|| in_region(&market.region))
            .or_else(|| in_region("*").filter(|_| market.is_commercial()))
    }

    /// Dollars for one DBU of a SKU that only the user's list of prices has, by its name in the billing tables.
    pub fn sku_name_price(&self, market: &Market, sku_name: &str) -> Option<Quote> {
        self.overrides.get(|| Item::SkuName(sku_name.to_owned()), market)
    }

    /// How many times more expensive an all-purpose DBU is than a jobs one.
    pub fn all_purpose_ratio(&self, market: &Market) -> Option<Decimal> {
        self.dbu_price(market, Sku::AllPurpose)?.value.checked_div(self.dbu_price(market, Sku::Jobs)?.value)
    }

    /// How many times more DBUs a node emits with Photon.
    pub fn photon_multiplier(&self, market: &Market, sku: Sku) -> Option<Quote> {
        thread_local!(static FOUND: Found<Quote> = Found::new(MOST_REMEMBERED));
        let built_in = || MULTIPLIERS.read(&FOUND, &[market.cloud.name(), sku.name()], |row| row.quote(2, 3));
        self.overrides.get(|| Item::Photon(sku), market).or_else(built_in)
    }

    /// Dollars for an hour of one VM on demand.
    pub fn on_demand(&self, market: &Market, node_type: &str) -> Option<Quote> {
        with_fleet_stand_in(node_type, |name| {
            with_default_region(market, name, |market| {
                let built_in = || listed_vm(market, name)?.on_demand;
                self.overrides.get(|| Item::on_demand(name), market).or_else(built_in)
            })
        })
    }

    /// Dollars for an hour of one spot VM. The on-demand price stands in for a missing one.
    pub fn spot(&self, market: &Market, node_type: &str) -> Option<Quote> {
        let spot = with_fleet_stand_in(node_type, |name| {
            let spot = |market: &Market| {
                let built_in = || listed_vm(market, name)?.spot;
                self.overrides.get(|| Item::spot(name), market).or_else(built_in)
            };
            let is_priced_here = self.on_demand(market, name).is_some_and(|quote| quote.stand_in.is_none());
            if is_priced_here { spot(market) } else { with_default_region(market, name, spot) }
        });
        spot.or_else(|| {
            let note = format!("{node_type} has no spot price, so it is priced on demand");
            Some(self.on_demand(market, node_type)?.standing_in(note))
        })
    }

    /// The DBUs that one cluster of a SQL warehouse emits in an hour.
    pub fn warehouse_rate(&self, market: &Market, size: &str) -> Option<Quote> {
        let built_in = || Some(Quote::built_in(WAREHOUSES.row(&[market.cloud.name(), size])?.number(2)?, None));
        self.overrides.get(|| Item::warehouse(size), market).or_else(built_in)
    }

    /// Dollars for an hour of one serverless GPU.
    pub fn gpu_price(&self, market: &Market, accelerator: &str) -> Option<Quote> {
        let built_in = || ACCELERATORS.row(&[market.cloud.name(), &market.region, accelerator])?.quote(4, 7);
        self.overrides.get(|| Item::gpu(accelerator), market).or_else(built_in)
    }
}

impl Market {
    /// The cloud's default region, on the tier that exists everywhere.
    pub fn default_for(cloud: Cloud) -> Self {
        Self { cloud, region: cloud.default_region().into(), tier: Tier::Premium }
    }

    /// Each product and size that has a rate here, with the unit that the rate is for.
    pub fn service_sizes(&self) -> Vec<[&'static str; 3]> {
        let rows = ["*", self.tier.name()].into_iter().flat_map(|tier| SERVICE_RATES.rows(&[self.cloud.name(), tier]));
        rows.map(|row| [row.text(2), row.text(3), row.text(5)]).collect()
    }

    /// The DBUs that one unit of a service uses in an hour.
    pub fn service_rate(&self, product: &str, size: &str) -> Option<Quote> {
        let on_tier = |tier| SERVICE_RATES.row(&[self.cloud.name(), tier, product, size]);
        let row = on_tier(self.tier.name()).or_else(|| on_tier("*"))?;
        let quote = row.quote(4, 7)?;
        Some(match row.text(6) {
            "" => quote,
            other => {
                quote.standing_in(format!("{product} has no known rate on {}, so that of {other} is used", self.cloud))
            }
        })
    }

    /// Whether the general prices apply here. Government, China and Jio regions have prices of their own.
    pub fn is_commercial(&self) -> bool {
        !["gov", "usdod", "china", "cn-", "jio"].iter().any(|mark| self.region.contains(mark))
    }
}

impl Quote {
    fn built_in(value: Decimal, as_of: Option<Date>) -> Self {
        Self { value, as_of, file: None, is_from_flag: false, stand_in: None }
    }

    fn standing_in(mut self, note: String) -> Self {
        self.stand_in = Some(match self.stand_in {
            Some(earlier) => format!("{note}; {earlier}"),
            None => note,
        });
        self
    }
}

impl WarehouseNodes {
    pub fn find(cloud: Cloud, size: &str) -> Option<Self> {
        let row = WAREHOUSES.row(&[cloud.name(), size])?;
        Some(Self { driver: row.text(3), worker: row.text(4), workers: row.text(5).parse().ok()? })
    }
}

/// A cloud's warehouse sizes, smallest first.
pub fn warehouse_sizes(cloud: Cloud) -> Vec<&'static str> {
    let mut rows: Vec<Row> = WAREHOUSES.rows(&[cloud.name()]).collect();
    rows.sort_by_key(|row| row.number(2));
    rows.into_iter().map(|row| row.text(1)).collect()
}

/// The serverless GPU types that the tables name.
pub fn accelerators() -> impl Iterator<Item = &'static str> {
    ACCELERATORS.rows(&[]).map(|row| row.text(2))
}

fn with_fleet_stand_in(node_type: &str, quote: impl Fn(&str) -> Option<Quote>) -> Option<Quote> {
    quote(node_type).or_else(|| {
        let stand_in = node_type::fleet_stand_in(node_type)?;
        Some(quote(&stand_in)?.standing_in(format!("{node_type} is priced as {stand_in}")))
    })
}

fn with_default_region(market: &Market, node_type: &str, quote: impl Fn(&Market) -> Option<Quote>) -> Option<Quote> {
    quote(market).or_else(|| {
        let home = Market { tier: market.tier, ..Market::default_for(market.cloud) };
        let note = format!("{node_type} has no price in {}, so that of {} is used", market.region, home.region);
        Some(quote(&home)?.standing_in(note))
    })
}

/// The built-in prices of a VM in one region.
#[derive(Clone)]
struct ListedVm {
    on_demand: Option<Quote>,
    spot: Option<Quote>,
}

fn listed_vm(market: &Market, node_type: &str) -> Option<ListedVm> {
    thread_local!(static FOUND: Found<ListedVm> = Found::new(MOST_REMEMBERED));
    let read = |row: Row| Some(ListedVm { on_demand: row.quote(3, 5), spot: spot_quote(row) });
    VM_PRICES.read(&FOUND, &[market.cloud.name(), &market.region, node_type], read)
}

/// The spot price in a row of VM prices. It has the date of its own source, not the row's.
fn spot_quote(row: Row) -> Option<Quote> {
    let source = row.text(6).rsplit('/').next();
    let as_of = match source {
        Some("awsspot") => Some(Date::constant(2026, 8, 11)),
        Some("doctor" | "family" | "median") => Some(Date::constant(2026, 11, 24)),
        _ => row.date(5),
    };
    let quote = Quote::built_in(row.number(4)?, as_of);
    if source != Some("median") {
        return Some(quote);
    }
    let (region, node_type) = (row.text(1), row.text(2));
    Some(
        quote.standing_in(format!(
            "{node_type} has no spot price in {region}, so Azure's usual 20% of on demand is used"
        )),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn market(cloud: Cloud, region: &str) -> Market {
        Market { cloud, region: region.into(), tier: Tier::Premium }
    }

    fn value(quote: Option<Quote>) -> String {
        quote.map_or("unknown".into(), |quote| quote.value.to_string())
    }

    #[test]
    fn quotes_list_prices() {
        let (catalogue, aws) = (Catalogue::default(), Market::default_for(Cloud::Aws));
        assert_eq!(value(catalogue.dbu_rate("standard_ds3_V2")), "0.75");
        assert_eq!(value(catalogue.dbu_price(&aws, Sku::Jobs)), "0.15");
        assert_eq!(value(catalogue.dbu_price(&aws, Sku::ServerlessJobs)), "0.35");
        assert_eq!(value(catalogue.photon_multiplier(&aws, Sku::Jobs)), "2.9");
        assert_eq!(value(catalogue.on_demand(&aws, "i3.xlarge")), "0.312");
        assert_eq!(value(catalogue.warehouse_rate(&aws, "2X-Small")), "4");
        assert_eq!(value(catalogue.gpu_price(&aws, "GPU_8xH100")), "7.00");
    }

    #[test]
    fn every_node_type_is_spelt_as_its_cloud_spells_them() {
        for listed in Cloud::ALL.into_iter().flat_map(NodeType::all) {
            assert_eq!(Cloud::of_node_type(listed.name), Some(listed.cloud), "{}", listed.name);
        }
    }

    #[test]
    fn what_is_missing_is_unknown() {
        let catalogue = Catalogue::default();
        assert_eq!(catalogue.dbu_rate("zz9.xlarge"), None);
        assert_eq!(catalogue.dbu_rate("i3.xlarge,4"), None);
        assert_eq!(catalogue.gpu_price(&Market::default_for(Cloud::Aws), "GPU_8xB300"), None);
        assert_eq!(catalogue.dbu_price(&market(Cloud::Aws, "us-gov-west-1"), Sku::Jobs), None);
    }

    #[test]
    fn stand_ins_say_so() {
        let catalogue = Catalogue::default();
        let fleet = catalogue.dbu_rate("rd-fleet.xlarge").unwrap();
        assert_eq!(fleet.value, catalogue.dbu_rate("r5d.xlarge").unwrap().value);
        assert_eq!(fleet.stand_in.as_deref(), Some("rd-fleet.xlarge is priced as r5d.xlarge"));
        let abroad = catalogue.on_demand(&market(Cloud::Aws, "af-south-1"), "i3.xlarge").unwrap();
        assert_eq!(
            abroad.stand_in.as_deref(),
            Some("i3.xlarge has no price in af-south-1, so that of us-east-1 is used")
        );
    }

    #[test]
    fn a_spot_price_has_its_own_date_and_says_if_it_is_derived() {
        let spot = |region| Catalogue::default().spot(&market(Cloud::Azure, region), "Standard_D4s_v5").unwrap();
        let listed = spot("westeurope");
        assert_eq!((listed.value, listed.as_of), (Decimal::new(42_504, 6), Some(Date::constant(2026, 11, 24))));
        assert_eq!((listed.stand_in, spot("japaneast").stand_in.is_some()), (None, true));
    }

    #[test]
    fn an_override_wins_where_it_applies() {
        let own = |item, cloud| Override { cloud, ..Override::new(item, Decimal::TWO, "own.csv") };
        let catalogue = Catalogue::new([own(Item::Dbu(Sku::Jobs), Some(Cloud::Gcp)), own(Item::on_demand("Z1"), None)]);
        let aws = Market::default_for(Cloud::Aws);
        assert_eq!(value(catalogue.dbu_price(&Market::default_for(Cloud::Gcp), Sku::Jobs)), "2");
        assert_eq!(value(catalogue.dbu_price(&aws, Sku::Jobs)), "0.15");
        let spot = catalogue.spot(&aws, "z1").unwrap();
        assert_eq!(spot.value, Decimal::TWO);
        assert_eq!(spot.stand_in.as_deref(), Some("z1 has no spot price, so it is priced on demand"));
    }
}
