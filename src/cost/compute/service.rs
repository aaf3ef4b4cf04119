//! The bill of a service: its meters at their listed rates, for the hours that it is up.

use clap::ValueEnum;
use rust_decimal::Decimal;

use super::cluster::autoscaled;
use super::price::{dbu_price, note_stand_in};
use super::priced::{ComputeKind, Lifetime, PricedCompute};
use crate::config::quantity::Amount;
use crate::cost::inputs::{Assumed, Inputs, Notes, PriceBy, Reason, Scope, Source, Unpriced, per_month};
use crate::cost::money::{CASES, Case, Cases, Charge, Cost, HOUR, Rates, Uptime, round};
use crate::model::{Meter, Metering, Resource, ResourceId, Service, Unmetered, Up};
use crate::pricing::Sku;

pub struct PricedService {
    /// The parts that have a price. A stopped service has no parts, and nothing unpriced either.
    pub parts: Vec<ServicePart>,
    /// The resource whose tags its usage carries.
    pub tagged_as: ResourceId,
    pub notes: Notes,
}

pub struct ServicePart {
    /// "serving endpoint ranker", "entity v2".
    pub what: String,
    pub rates: Rates,
    up: Up,
    /// `None` where it scales to zero, and nothing says how long it is up.
    pub month: Option<Cases<Uptime>>,
}

struct Pricer<'a> {
    inputs: Inputs<'a>,
    scope: Scope<'a>,
    sku: Sku,
    notes: Notes,
}

impl PricedService {
    pub fn read(inputs: Inputs, service: Service, resource: &Resource) -> Self {
        let scope = inputs.settings.scope(resource);
        let mut pricer = Pricer { inputs, scope, sku: sku_of(service), notes: Notes::default() };
        let spec = inputs.spec_after_sets(resource, &mut pricer.notes);
        let metering = Metering::read(service, resource, &spec, inputs.inventory);
        let mut parts = pricer.parts(&metering);
        // Billed DBUs are turned into hours at the size that was billed. A change of size then keeps those hours.
        let as_billed = Metering::read(service, resource, inputs.settings.billed_spec(resource), inputs.inventory);
        let billed_hours =
            Pricer { scope: pricer.scope.clone(), notes: Notes::default(), ..pricer }.billed_hours(&as_billed);
        for part in &mut parts {
            part.month = pricer.hours(part.up, billed_hours).map(|hours| hours.map(|hours| Uptime::busy(hours * HOUR)));
        }
        let mut notes = pricer.notes;
        if resource.facts.partial {
            notes.unpriced.push(Unpriced::because(Reason::PartlyRead).about("other parts"));
        }
        Self { parts, tagged_as: metering.tagged_as, notes }
    }

    /// The cost of an hour in which every part is up.
    pub fn per_hour(&self) -> Option<Cost> {
        self.sum(|_| Some(Cases::same(Uptime::busy(HOUR))))
    }

    pub fn per_month(&self) -> Option<Cost> {
        self.sum(|part| part.month)
    }

    /// The hours of the part that is up longest.
    pub fn hours_per_month(&self) -> Option<Decimal> {
        let hours = self.parts.iter().filter_map(|part| Some(part.month?.expected.busy / HOUR));
        self.per_month().map(|_| hours.max().unwrap_or_default())
    }

    fn sum(&self, uptime: impl Fn(&ServicePart) -> Option<Cases<Uptime>>) -> Option<Cost> {
        let costs = self.parts.iter().filter_map(|part| Some(part.rates.bill(&uptime(part)?)));
        let is_stopped = self.parts.is_empty() && self.notes.unpriced.is_empty();
        Cost::sum_if_any(costs).map(Cost::ordered).or(is_stopped.then(Cost::default))
    }
}

impl Pricer<'_> {
    /// A rate in the settings replaces the meters. The bill replaces them where one has no rate, unless the spec has
    /// changed since.
    fn parts(&mut self, metering: &Metering) -> Vec<ServicePart> {
        let (resource, cloud) = (metering.resource, self.inputs.cloud(metering.resource));
        let whole = || PricedCompute::new(resource.kind.noun(), &resource.key, ComputeKind::Serverless, Lifetime::Task);
        let rate = self.scope.get_keyed(|table| table.dbus_per_hour).filter(|_| !metering.meters.is_empty());
        let mut computes = Vec::new();
        if rate.is_some() {
            let mut ups = metering.meters.iter().filter_map(|(_, meter)| Some(meter.as_ref().ok()?.up));
            computes
                .push((whole().serverless(self.sku, rate, &self.scope, cloud), ups.next().unwrap_or(Up::UntilStopped)));
        } else {
            for (part, meter) in &metering.meters {
                let compute = PricedCompute { what: part.clone().unwrap_or_else(|| resource.describe()), ..whole() };
                computes.push(match meter {
                    Ok(meter) => (compute.priced(|notes| self.rates(meter, notes)), meter.up),
                    Err(why) => (compute.unpriced(unmetered(why, self.own_rate())), Up::UntilStopped),
                });
            }
        }
        let billing = self.inputs.settings.measured.billing(resource);
        let billing = billing.filter(|_| metering.spec == self.inputs.settings.billed_spec(resource));
        if let Some(billing) = billing.filter(|_| computes.iter().any(|(compute, _)| compute.rates.is_none())) {
            computes = vec![(whole().at_billed_rate(self.inputs, resource, billing), Up::Always)];
        } else if rate.is_none() {
            for (name, value) in &metering.assumed {
                self.notes.assume(Assumed::Field(name), Source::Default.gives(value));
            }
        }
        let mut parts = Vec::new();
        for (PricedCompute { what, rates, notes, .. }, up) in computes {
            self.notes.extend(&notes);
            parts.extend(rates.map(|rates| ServicePart { what, rates, up, month: None }));
        }
        parts
    }

    fn rates(&self, meter: &Meter, notes: &mut Notes) -> Result<Rates, Unpriced> {
        let (settings, market) =
            (self.inputs.settings, self.scope.market(self.inputs.cloud(self.scope.resource), notes));
        let rate = market.service_rate(meter.product, &meter.size).ok_or_else(|| {
            let reason =
                Reason::NoServiceRate { product: meter.product, size: meter.size.clone(), cloud: market.cloud };
            Unpriced::because(reason).priced_by(self.own_rate())
        })?;
        note_stand_in(&rate, notes);
        let price = dbu_price(self.sku, &market, settings, notes)?;
        let item = format!("{}, {}", meter.product, meter.size);
        let charges = |count, _| vec![Charge { count, ..Charge::dbus(&item, rate.value, price) }];
        Ok(Rates::sized(autoscaled(meter.least, meter.most, &self.scope, notes), charges))
    }

    /// How long the parts that scale to zero were up in a month, to use the billed DBUs that the others did not.
    /// A smaller size was up longer, so each case comes to the same bill.
    fn billed_hours(mut self, metering: &Metering) -> Option<Cases<Decimal>> {
        let billing = self.inputs.settings.measured.billing(metering.resource)?;
        let billed = per_month(billing.dbus() / Decimal::from(billing.days), self.inputs.settings.year());
        let (parts, month) = (self.parts(metering), self.whole_month());
        let hours = |case: Case| {
            let rate = |scales_to_zero: bool| {
                let parts = parts.iter().filter(|part| (part.up == Up::WhileUsed) == scales_to_zero);
                parts.map(|part| part.rates.busy_dbus(case)).fold(Decimal::ZERO, Decimal::saturating_add)
            };
            // Where nothing scaled to zero, the bill does not tell how long it is used.
            Some(
                billed
                    .saturating_sub(rate(false).saturating_mul(month))
                    .checked_div(rate(true))?
                    .clamp(Decimal::ZERO, month),
            )
        };
        let Cases { low, expected, high } = CASES.map(hours);
        Some(Cases { low: low?, expected: expected?, high: high? })
    }

    /// How many hours of a month a part is up.
    fn hours(&mut self, up: Up, billed: Option<Cases<Decimal>>) -> Option<Cases<Decimal>> {
        let given = match up {
            Up::Always => None,
            // A general setting is about compute that stops by itself.
            Up::UntilStopped => self.scope.get_keyed(|table| table.hours_per_month),
            Up::WhileUsed => {
                let measured = billed.map(|hours| Amount(round(hours.expected, 1).normalize()));
                Some(self.scope.get_or_measured(|table| table.hours_per_month, measured)?)
            }
        };
        let Some(given) = given else { return Some(Cases::same(self.whole_month())) };
        let hours = self.notes.assume(Assumed::HoursPerMonth, given).0;
        Some(billed.filter(|_| given.source == Source::History).unwrap_or(Cases::same(hours)))
    }

    /// The setting that prices it where the spec does not.
    fn own_rate(&self) -> PriceBy {
        PriceBy::ServiceRate(self.scope.resource.kind.row().usage_table.unwrap_or_default())
    }

    fn whole_month(&self) -> Decimal {
        per_month(24.into(), self.inputs.settings.year())
    }
}

fn sku_of(service: Service) -> Sku {
    Sku::from_str(service.row().sku, false).expect("each service's row names a SKU, which a test checks")
}

fn unmetered(why: &Unmetered, own_rate: PriceBy) -> Unpriced {
    match why {
        Unmetered::Field(holder, path) => Unpriced::unknown(holder, path),
        Unmetered::NoRateFor(field) => Unpriced::because(Reason::NoRateFor(field)),
        Unmetered::ByUse => Unpriced::because(Reason::BilledByUse),
    }
    .priced_by(own_rate)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;

    #[test]
    fn every_service_is_sold_as_a_sku_of_the_catalogue() {
        for kind in Kind::ALL {
            if let Kind::Service(service) = kind {
                assert_eq!(sku_of(service).name(), service.row().sku);
            }
        }
    }
}
