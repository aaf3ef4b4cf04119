//! The names that the billing tables give SKUs, such as `ENTERPRISE_JOBS_SERVERLESS_COMPUTE_US_EAST_N_VIRGINIA`.

use clap::ValueEnum;

use super::regions::region_of;
use super::usage::Charge;
use crate::pricing::{Catalogue, Cloud, Market, Quote, Sku, Tier};

/// The product part of a name, and what it prices.
const PRODUCTS: [(&str, &[Sku]); 14] = [
    ("JOBS_COMPUTE", &[Sku::Jobs]),
    ("JOBS_LIGHT_COMPUTE", &[Sku::JobsLight]),
    ("ALL_PURPOSE_COMPUTE", &[Sku::AllPurpose]),
    ("DLT_CORE_COMPUTE", &[Sku::PipelinesCore]),
    ("DLT_PRO_COMPUTE", &[Sku::PipelinesPro]),
    ("DLT_ADVANCED_COMPUTE", &[Sku::PipelinesAdvanced]),
    ("JOBS_SERVERLESS_COMPUTE", &[Sku::ServerlessJobs, Sku::ServerlessPipelines]),
    ("ALL_PURPOSE_SERVERLESS_COMPUTE", &[Sku::ServerlessNotebooks]),
    ("SQL_COMPUTE", &[Sku::SqlClassic]),
    ("SQL_PRO_COMPUTE", &[Sku::SqlPro]),
    ("SERVERLESS_SQL_COMPUTE", &[Sku::SqlServerless]),
    ("MODEL_TRAINING", &[Sku::ModelTraining]),
    ("SERVERLESS_REAL_TIME_INFERENCE", &[Sku::ModelServing]),
    ("DATABASE_SERVERLESS_COMPUTE", &[Sku::Lakebase]),
];

pub(super) struct SkuName<'a> {
    pub tier: Tier,
    pub skus: &'static [Sku],
    pub is_photon: bool,
    /// The region, in the billing tables' own words.
    pub label: Option<&'a str>,
}

impl<'a> SkuName<'a> {
    /// `None` for a product that the catalogue does not have.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (tier, rest) = name.split_once('_')?;
        let (skus, rest) = PRODUCTS.iter().find_map(|(product, skus)| Some((*skus, rest.strip_prefix(product)?)))?;
        let without_photon = rest.strip_prefix("_(PHOTON)");
        let label = without_photon.unwrap_or(rest).strip_prefix('_');
        let is_other_product = label.is_some_and(|label| label.starts_with('(') || label.starts_with("LAUNCH"));
        (!is_other_product).then_some(Self {
            tier: Tier::from_str(tier, true).ok()?,
            skus,
            is_photon: without_photon.is_some(),
            label,
        })
    }
}

impl Charge {
    /// The cloud, region and tier in its SKU's name, with `usual` for what the name leaves out. `None` for an unknown SKU or region.
    pub fn market(&self, usual: &Market) -> Option<Market> {
        let name = SkuName::parse(&self.sku_name)?;
        let cloud = self.cloud.unwrap_or(usual.cloud);
        let (cloud, region) = match name.label {
            None if cloud == usual.cloud => (cloud, usual.region.as_str()),
            None => (cloud, cloud.default_region()),
            Some(label) => {
                let mut clouds = [cloud].into_iter().chain(Cloud::ALL.into_iter().filter(|_| self.cloud.is_none()));
                clouds.find_map(|cloud| Some((cloud, region_of(cloud, label)?)))?
            }
        };
        Some(Market { cloud, region: region.into(), tier: name.tier })
    }

    /// The price of one of its DBUs. A list of prices may have one for a SKU that the catalogue lacks.
    pub fn price(&self, catalogue: &Catalogue, usual: &Market) -> Option<Quote> {
        let known = || catalogue.dbu_price(&self.market(usual)?, SkuName::parse(&self.sku_name)?.skus[0]);
        let market = Market { cloud: self.cloud.unwrap_or(usual.cloud), ..usual.clone() };
        known().or_else(|| catalogue.sku_name_price(&market, &self.sku_name))
    }
}
