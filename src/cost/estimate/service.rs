//! A service's figures. It runs no jobs, so all of its month is in the total.

use super::resource::{Basis, Estimate};
use crate::cost::compute::ComputeKind;
use crate::cost::inputs::{Assumed, Reason, Unpriced};
use crate::cost::model::{Figures, Scenario};
use crate::cost::money::{HOUR, Uptime};
use crate::model::Resource;

impl Scenario<'_> {
    pub(super) fn service_estimate(&self, resource: &Resource) -> Estimate {
        let service = self.service(resource.id);
        let (per_month, mut notes) = (service.per_month(), service.notes.clone());
        let scales_to_zero =
            |what: &str| Unpriced::because(Reason::ScalesToZero).about(what).set(Assumed::HoursPerMonth);
        let mut components = Vec::new();
        for part in &service.parts {
            match (part.month, per_month) {
                (Some(month), _) => components.extend(part.rates.components(&part.what, month.expected)),
                (None, Some(_)) => notes.unpriced.push(scales_to_zero(&part.what)),
                (None, None) => components.extend(part.rates.components(&part.what, Uptime::busy(HOUR))),
            }
        }
        Estimate {
            compute: vec![ComputeKind::Serverless],
            figures: Figures { per_month, ..Figures::default() },
            per_hour: service.per_hour(),
            hours_per_month: service.hours_per_month(),
            in_total: per_month,
            no_month: (per_month.is_none() && !service.parts.is_empty()).then(|| scales_to_zero("hours")),
            components,
            basis: if per_month.is_some() { Basis::Month } else { Basis::Hour },
            billed: self.billed(resource, None, per_month),
            ..Estimate::empty(resource, notes)
        }
    }
}
