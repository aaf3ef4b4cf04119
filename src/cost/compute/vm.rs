//! A node of a cluster, pool or warehouse: its type, how its VM is bought, and what that costs.

use std::sync::Arc;

use rust_decimal::Decimal;

use crate::cost::inputs::{Assumed, Notes, PriceBy, Reason, Settings, Source, Unpriced, known};
use crate::cost::money::{CASES, Case, Charge, Price, Rates, Unit};
use crate::model::{Availability, PoolConfig, Setting};
use crate::pricing::{Cloud, Market};

/// The prices of a VM as it is bought.
#[derive(Debug, Clone, PartialEq)]
pub struct Vm {
    /// The price in the low and expected cases.
    usual: Offer,
    /// The price in the high case, where spot with fallback has fallen back to on demand.
    dearest: Offer,
}

#[derive(Debug, Clone, PartialEq)]
struct Offer {
    /// "i3.xlarge on demand".
    item: Arc<str>,
    price: Price,
}

impl Vm {
    pub fn new(
        node_type: &str,
        availability: Availability,
        market: &Market,
        settings: &Settings,
        notes: &mut Notes,
    ) -> Result<Self, Unpriced> {
        let mut offer = |is_spot: bool| {
            let (terms, key, quote) = if is_spot {
                ("spot", "spot", settings.catalogue.spot(market, node_type))
            } else {
                ("on demand", "on_demand", settings.catalogue.on_demand(market, node_type))
            };
            let quote = quote.ok_or_else(|| {
                Unpriced::because(Reason::NoVmPrice { node_type: node_type.into(), is_spot, cloud: market.cloud })
                    .priced_by(PriceBy::Price(format!("node_types.\"{node_type}\".{key}")))
            })?;
            let item: Arc<str> = [node_type, terms].join(" ").into();
            Ok(Offer { price: Price::vm(&quote, &item, settings, notes), item })
        };
        let usual = offer(availability != Availability::OnDemand)?;
        let dearest = if availability == Availability::SpotWithFallback { offer(false)? } else { usual.clone() };
        Ok(Self { usual, dearest })
    }

    /// The rates of this one VM, as it waits in a pool.
    pub fn rates(&self) -> Rates {
        Rates::flat(CASES.map(|case| vec![self.charge("", Decimal::ONE, case)]))
    }

    /// Dollars for an hour.
    pub fn dollars(&self, case: Case) -> Decimal {
        self.offer(case).price.dollars
    }

    /// "i3.xlarge on demand".
    pub fn name(&self) -> &str {
        &self.usual.item
    }

    fn offer(&self, case: Case) -> &Offer {
        if case == Case::High { &self.dearest } else { &self.usual }
    }

    pub fn charge(&self, part: &'static str, count: Decimal, case: Case) -> Charge {
        let Offer { item, price } = self.offer(case).clone();
        Charge { part, item, count, rate: Decimal::ONE, unit: Unit::VmHour, price }
    }
}

pub fn pool_availability(pool: &PoolConfig, cloud: Cloud, notes: &mut Notes) -> Result<Availability, Unpriced> {
    availability_or(pool.availability(cloud), PoolConfig::usual_availability(cloud), notes)
}

/// An availability, with the usual one assumed where none is written.
pub fn availability_or(
    written: Setting<Availability>,
    usual: Availability,
    notes: &mut Notes,
) -> Result<Availability, Unpriced> {
    if written.value.is_absent() {
        notes.assume(Assumed::Availability, Source::Default.gives(usual.describe()));
    }
    known(written.or(usual))
}

/// Why a node type has no DBU rate.
pub fn unlisted(node_type: &str) -> Unpriced {
    Unpriced::because(Reason::NoDbuRate(node_type.into()))
        .priced_by(PriceBy::Price(format!("node_types.\"{node_type}\".dbu_per_hour")))
}
