//! SQL warehouses, which are billed like all-purpose clusters of a set size.

use rust_decimal::Decimal;

use super::cluster::autoscaled;
use super::price::dbu_price;
use super::priced::{ComputeKind, Lifetime, PricedCompute, stops_after};
use super::vm::Vm;
use crate::cost::inputs::{
    Assumed, Inputs, Notes, Reason, Scope, Settings, Source, Sourced, Unpriced, known, known_count,
};
use crate::cost::money::{Cases, Charge, Rates};
use crate::model::{Availability, Resource, WarehouseConfig, WarehouseType};
use crate::pricing::{Cloud, Market, Sku, WarehouseNodes};

const MOST_CLUSTERS: i64 = 1000;

impl PricedCompute {
    /// The warehouse that a resource describes.
    pub fn warehouse(inputs: Inputs, resource: &Resource) -> Self {
        let settings = inputs.settings;
        let mut compute = Self::new("warehouse", &resource.key, ComputeKind::Warehouse, Lifetime::Task);
        let spec = inputs.spec_after_sets(resource, &mut compute.notes);
        let (config, scope) = (WarehouseConfig::of(&spec), settings.scope(resource));
        let (sku, stops_after) = match (known(config.warehouse_type).map(sku), stops_after(config.auto_stop_minutes)) {
            (Ok(sku), Ok(stops_after)) => (sku, stops_after),
            (Err(unpriced), _) | (_, Err(unpriced)) => return compute.unpriced(unpriced),
        };
        compute.lifetime = Lifetime::Standing { stops_after };
        if sku != Sku::SqlServerless {
            compute = compute.starting_in(scope.get(|table| table.startup));
        }
        compute.priced(|notes| {
            let size = match (known(config.cluster_size), scope.get(|table| table.size.as_deref())) {
                (Ok(size), _) => size,
                (Err(_), Some(size)) => notes.assume(Assumed::Size, size),
                (Err(unpriced), None) => return Err(unpriced.set(Assumed::Size)),
            };
            let least = known_count(config.min_clusters, MOST_CLUSTERS)?.max(1);
            let most = known_count(config.max_clusters, MOST_CLUSTERS)?.max(least);
            let clusters = autoscaled(least.into(), most.into(), &scope, notes);
            let market = scope.market(inputs.cloud(resource), notes);
            let workers = worker_availability(&config, sku, market.cloud, notes)?;
            rates(size, sku, (clusters, workers), &market, settings, notes)
        })
    }

    /// A warehouse known only by the `size` setting is serverless, and billed while the task runs.
    pub fn sized_warehouse(self, size: Sourced<&str>, scope: &Scope, cloud: Option<Cloud>) -> Self {
        self.priced(|notes| {
            let market = scope.market(cloud, notes);
            rates(
                notes.assume(Assumed::Size, size),
                Sku::SqlServerless,
                (Cases::same(Decimal::ONE), Availability::OnDemand),
                &market,
                scope.settings,
                notes,
            )
        })
    }
}

fn sku(warehouse_type: WarehouseType) -> Sku {
    match warehouse_type {
        WarehouseType::Classic => Sku::SqlClassic,
        WarehouseType::Pro => Sku::SqlPro,
        WarehouseType::Serverless => Sku::SqlServerless,
    }
}

/// On AWS the default policy, `COST_OPTIMIZED`, has spot workers. The driver is always on demand.
fn worker_availability(
    config: &WarehouseConfig,
    sku: Sku,
    cloud: Cloud,
    notes: &mut Notes,
) -> Result<Availability, Unpriced> {
    if sku == Sku::SqlServerless || cloud != Cloud::Aws {
        return Ok(Availability::OnDemand);
    }
    if config.allows_spot.value.is_absent() {
        notes.assume(Assumed::Field("spot_instance_policy"), Source::Default.gives("COST_OPTIMIZED"));
    }
    Ok(if known(config.allows_spot.or(true))? { Availability::SpotWithFallback } else { Availability::OnDemand })
}

fn rates(
    size: &str,
    sku: Sku,
    (clusters, workers): (Cases<Decimal>, Availability),
    market: &Market,
    settings: &Settings,
    notes: &mut Notes,
) -> Result<Rates, Unpriced> {
    let no_such_size = || Unpriced::because(Reason::NoWarehouseSize(size.into(), market.cloud));
    let rate = settings.catalogue.warehouse_rate(market, size).ok_or_else(no_such_size)?.value;
    let price = dbu_price(sku, market, settings, notes)?;
    let mut vms = Vec::new();
    if sku != Sku::SqlServerless {
        let nodes = WarehouseNodes::find(market.cloud, size).ok_or_else(no_such_size)?;
        let parts =
            [("driver", nodes.driver, Availability::OnDemand, 1), ("workers", nodes.worker, workers, nodes.workers)];
        for (part, node_type, availability, count) in parts {
            vms.push((part, Vm::new(node_type, availability, market, settings, notes)?, Decimal::from(count)));
        }
    }
    let charges = |count: Decimal, case| {
        let dbus = Charge { count, ..Charge::dbus(&format!("{sku}, {size}"), rate, price) };
        [dbus].into_iter().chain(vms.iter().map(|(part, vm, each)| vm.charge(part, each * count, case))).collect()
    };
    Ok(Rates::sized(clusters, charges))
}
