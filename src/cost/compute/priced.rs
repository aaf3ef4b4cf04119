//! Something that tasks run on, with its hourly price and the rule for how long it stays up.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::cluster::{COLD_START, PricedCluster};
use super::pool::PoolId;
use super::price::dbu_price;
use crate::config::quantity::{Amount, Seconds};
use crate::cost::inputs::{
    Assumed, Inputs, Notes, PriceBy, Reason, Scope, Settings, Source, Sourced, Unpriced, known_count,
};
use crate::cost::money::{Case, Cases, Charge, Price, Rates, Unit};
use crate::model::{Resource, Setting};
use crate::pricing::{Cloud, Sku};

/// A cluster, a warehouse, a pool or serverless work, with its hourly rates.
#[derive(Debug, Clone)]
pub struct PricedCompute {
    /// What its lines in a bill are called.
    pub name: String,
    /// What it is called where it is unpriced: "cluster main", "task features".
    pub what: String,
    pub kind: ComputeKind,
    pub lifetime: Lifetime,
    /// `None` where it cannot be priced, which `notes` explains.
    pub rates: Option<Rates>,
    /// `None` unless it is a cluster whose node types and size are known.
    pub cluster: Option<Arc<PricedCluster>>,
    pub sku: Option<Sku>,
    pub startup: i64,
    /// Whether it is someone else's, and known only from a snapshot.
    pub is_foreign: bool,
    pub notes: Notes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ComputeKind {
    JobCluster,
    AllPurpose,
    PipelineCluster,
    Warehouse,
    Serverless,
    ServerlessGpu,
    Pool,
    Unknown,
}

/// How long compute stays up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// One is started for each task and each for-each input, and ends with it.
    Task,
    /// It is up from the first task of a run that uses it to the last.
    Run,
    /// It outlives runs, and stops after idling for this many seconds. With `None` it never stops.
    Standing { stops_after: Option<i64> },
}

impl PricedCompute {
    /// Compute that has no price yet.
    pub fn new(noun: &str, name: &str, kind: ComputeKind, lifetime: Lifetime) -> Self {
        let (name, what) = (name.to_owned(), [noun, name].join(" "));
        Self {
            name,
            what,
            kind,
            lifetime,
            rates: None,
            cluster: None,
            sku: None,
            startup: 0,
            is_foreign: false,
            notes: Notes::default(),
        }
    }

    /// Whether it is someone else's and never stops, so that its idle time is charged to no job here.
    pub fn idles_for_others(&self) -> bool {
        self.is_foreign && self.stops_after().is_none()
    }

    pub fn unpriced(mut self, unpriced: Unpriced) -> Self {
        self.notes.unpriced.push(unpriced.about(&self.what));
        Self { rates: None, ..self }
    }

    pub fn priced(mut self, rates: impl FnOnce(&mut Notes) -> Result<Rates, Unpriced>) -> Self {
        let mut notes = Notes::default();
        match rates(&mut notes) {
            Ok(rates) => {
                self.notes.extend(&notes);
                Self { rates: Some(rates), ..self }
            }
            Err(unpriced) => self.unpriced(unpriced),
        }
    }

    /// Prices it as this cluster, with its DBUs sold as `sku`.
    pub fn with_cluster(
        mut self,
        cluster: Arc<PricedCluster>,
        sku: Sku,
        startup: Option<Sourced<Seconds>>,
        settings: &Settings,
    ) -> Self {
        self.notes.assumptions.extend_from_slice(&cluster.notes.assumptions);
        let left_out =
            cluster.notes.unpriced.iter().map(|part| part.clone().about(format!("{} of {}", part.what, self.what)));
        self.notes.unpriced.extend(left_out);
        Self { cluster: Some(cluster.clone()), sku: Some(sku), ..self }
            .starting_in(startup)
            .priced(|notes| cluster.rates(sku, cluster.photon, settings, notes))
    }

    /// Sets its start-up time: `startup` if that is given, or else the default.
    pub fn starting_in(mut self, startup: Option<Sourced<Seconds>>) -> Self {
        let usual = self.cluster.as_ref().map_or(COLD_START, |cluster| cluster.usual_startup);
        self.startup = self.notes.assume(Assumed::Startup, startup.unwrap_or(Source::Default.gives(usual))).0;
        self
    }

    /// The all-purpose cluster that a resource describes.
    pub fn all_purpose(inputs: Inputs, resource: &Resource) -> Self {
        let scope = inputs.settings.scope(resource);
        let compute = Self::new("cluster", &resource.key, ComputeKind::AllPurpose, Lifetime::Task);
        let read = |written| {
            let cluster = PricedCluster::read(inputs, &scope, written, inputs.cloud(resource))?;
            let stops_after = stops_after(cluster.config.autotermination_minutes())?;
            // A spec that may be a job cluster ends with each run, so it is not taken to be up all year.
            Ok((stops_after.or(resource.facts.may_be_job_cluster.then_some(0)), cluster))
        };
        match resource.clusters().first().map(read) {
            Some(Ok((stops_after, cluster))) => Self { lifetime: Lifetime::Standing { stops_after }, ..compute }
                .with_cluster(Arc::new(cluster), Sku::AllPurpose, scope.get(|table| table.startup), inputs.settings),
            Some(Err(unpriced)) => compute.unpriced(unpriced),
            None => compute,
        }
    }

    /// Prices it as serverless work, whose use of DBUs only a setting or billed usage can tell.
    pub fn serverless(self, sku: Sku, rate: Option<Sourced<Amount>>, scope: &Scope, cloud: Option<Cloud>) -> Self {
        let name = self.name.clone();
        self.priced(|notes| {
            let rate = rate.ok_or_else(|| Unpriced::because(Reason::Serverless).set(Assumed::DbusPerHour))?;
            let price = dbu_price(sku, &scope.market(cloud, notes), scope.settings, notes)?;
            let rate = notes.assume_of(Some(&name), Assumed::DbusPerHour, rate).0;
            Ok(Rates::flat(Cases::same(vec![Charge::dbus(sku.name(), rate, price)])))
        })
    }

    /// Prices it as serverless GPUs. `gpus` is the accelerator type, and how many GPUs in all.
    pub fn gpu(self, gpus: Result<(&str, Decimal), Unpriced>, scope: &Scope, cloud: Option<Cloud>) -> Self {
        self.priced(|notes| {
            let (accelerator, count) = gpus?;
            let market = scope.market(cloud, notes);
            let quote = scope.settings.catalogue.gpu_price(&market, accelerator).ok_or_else(|| {
                let reason = Reason::NoGpuPrice(accelerator.into(), market.clone());
                Unpriced::because(reason).priced_by(PriceBy::Price(format!("gpu.{accelerator}")))
            })?;
            let price = Price::dbu(&quote, accelerator, scope.settings, notes);
            let gpus = Charge {
                part: "GPUs",
                item: accelerator.into(),
                count,
                rate: Decimal::ONE,
                unit: Unit::GpuHour,
                price,
            };
            Ok(Rates::flat(Cases::same(vec![gpus])))
        })
    }

    /// How many seconds it idles before it stops. `None` if it never stops.
    pub fn stops_after(&self) -> Option<i64> {
        match self.lifetime {
            Lifetime::Standing { stops_after } => stops_after,
            Lifetime::Task | Lifetime::Run => Some(0),
        }
    }

    pub fn draws_on(&self, pool: PoolId) -> bool {
        self.cluster.iter().flat_map(|cluster| cluster.draws(Case::Low)).any(|(drawn, _)| drawn == pool)
    }

    pub fn is_standing(&self) -> bool {
        matches!(self.lifetime, Lifetime::Standing { .. })
    }
}

/// An idle time-out in seconds, from a setting in minutes where 0 means never.
pub fn stops_after(minutes: Setting<i64>) -> Result<Option<i64>, Unpriced> {
    Ok(Some(seconds(minutes)?).filter(|seconds| *seconds > 0))
}

pub fn seconds(minutes: Setting<i64>) -> Result<i64, Unpriced> {
    Ok(known_count(minutes, Seconds::LONGEST / 60)? * 60)
}

impl ComputeKind {
    /// Whether it is a cluster in the user's own cloud account.
    pub fn is_classic(self) -> bool {
        matches!(self, Self::JobCluster | Self::AllPurpose | Self::PipelineCluster)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::JobCluster => "job cluster",
            Self::AllPurpose => "all-purpose",
            Self::PipelineCluster => "pipeline cluster",
            Self::Warehouse => "warehouse",
            Self::Serverless => "serverless",
            Self::ServerlessGpu => "serverless GPU",
            Self::Pool => "pool",
            Self::Unknown => "unknown",
        }
    }
}
