//! A warehouse, cluster, pipeline or job that is known only by its id. Its settings price it, or else its bill.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::priced::{ComputeKind, Lifetime, PricedCompute};
use super::shared::SharedCompute;
use crate::config::quantity::Amount;
use crate::cost::inputs::{Assumed, Inputs, Notes, Reason, Settings, Source, Unpriced, per_month};
use crate::cost::money::{Cases, Charge, Price, Rates, round};
use crate::history::{self, Billing};
use crate::model::{Kind, Proxy, Resource};
use crate::pricing::{Market, Sku};

const HOURS_A_DAY: Decimal = Decimal::from_parts(24, 0, 0, false, 0);

impl<'a> Inputs<'a> {
    /// The billed usage that stands for a resource's cost. `None` unless the resource is known only by its id, and no
    /// setting of its own gives its rate.
    pub fn pricing_bill(&self, resource: &Resource) -> Option<&'a Billing> {
        let billing =
            self.settings.measured.billing(resource).filter(|_| resource.facts.proxy == Some(Proxy::Unread))?;
        let scope = self.settings.scope(resource);
        let is_set = if resource.kind == Kind::Warehouse {
            scope.get_keyed(|table| table.size.as_deref()).is_some()
        } else {
            scope.get_keyed(|table| table.dbus_per_hour).is_some()
        };
        (!is_set).then_some(billing)
    }
}

impl SharedCompute {
    /// Prices a cluster or warehouse that is known only by its id. With billed usage, it is taken to be up all month at
    /// the mean billed rate: its jobs are charged for their own time, and it is charged for the rest.
    pub(super) fn unread(inputs: Inputs, resource: &Resource) -> Self {
        let (scope, is_warehouse) = (inputs.settings.scope(resource), resource.kind == Kind::Warehouse);
        let kind = if is_warehouse { ComputeKind::Warehouse } else { ComputeKind::AllPurpose };
        let lifetime = Lifetime::Standing { stops_after: Some(0) };
        let compute = PricedCompute::new(resource.kind.as_str(), &resource.key, kind, lifetime);
        if let Some(billing) = inputs.pricing_bill(resource) {
            let month = Source::History.gives(Amount(per_month(HOURS_A_DAY, inputs.settings.year())));
            return Self { compute: Arc::new(compute.at_billed_rate(inputs, resource, billing)), floor: Some(month) };
        }
        let (cloud, unknown) = (inputs.cloud(resource), Reason::IdNotFound(resource.kind, resource.key.clone()));
        let compute = match (scope.get(|table| table.size.as_deref()), scope.get_keyed(|table| table.dbus_per_hour)) {
            (Some(size), _) if is_warehouse => compute.sized_warehouse(size, &scope, cloud),
            (_, rate @ Some(_)) if !is_warehouse => {
                compute.serverless(Sku::AllPurpose, rate, &scope, cloud).without_vms()
            }
            _ => compute.unpriced(Unpriced::because(unknown).set(if is_warehouse {
                Assumed::Size
            } else {
                Assumed::DbusPerHour
            })),
        };
        Self { compute: Arc::new(compute), floor: scope.get(|table| table.hours_per_month) }
    }
}

impl PricedCompute {
    /// Prices it at the constant hourly rate that adds up to what a resource was billed.
    pub fn at_billed_rate(self, inputs: Inputs, resource: &Resource, billing: &Billing) -> Self {
        let (settings, days) = (inputs.settings, Decimal::from(billing.days));
        let what = self.what.clone();
        let compute = self.priced(|notes| {
            let market = inputs.market(resource);
            let (mut charges, mut unpriced) = (Vec::new(), Vec::new());
            for billed in &billing.charges {
                let rate = billed.dbus / days / HOURS_A_DAY;
                match billed_price(billed, &market, settings, notes) {
                    Ok(price) => charges.push(Charge::dbus(&billed.sku_name, rate, price)),
                    Err(why) => unpriced.push(why.about(&what)),
                }
            }
            if let Some(why) = unpriced.pop_if(|_| charges.is_empty()) {
                return Err(why);
            }
            notes.unpriced.extend(unpriced);
            let dbus = billing.charges.iter().map(|billed| billed.dbus).sum::<Decimal>();
            let said = format!("{} DBUs a day for {what}", round(dbus / days, 2).normalize());
            notes.assume(Assumed::Billed, Source::History.gives(said));
            Ok(Rates::flat(Cases::same(charges)))
        });
        if billing.charges.iter().all(history::Charge::includes_vms) { compute } else { compute.without_vms() }
    }

    fn without_vms(mut self) -> Self {
        let vms = Unpriced::because(Reason::OnlyDbusKnown).about(format!("VMs of {}", self.what));
        self.notes.unpriced.extend(self.rates.as_ref().map(|_| vms));
        self
    }
}

/// The price of one DBU of a billed SKU, after any discount. `usual` supplies what the SKU's name leaves out.
pub fn billed_price(
    charge: &history::Charge,
    usual: &Market,
    settings: &Settings,
    notes: &mut Notes,
) -> Result<Price, Unpriced> {
    let unlisted = || Unpriced::because(Reason::NoSkuPrice(charge.sku_name.clone()));
    let quote = charge.price(&settings.catalogue, usual).ok_or_else(unlisted)?;
    Ok(Price::dbu(&quote, &charge.sku_name, settings, notes))
}
