//! The clouds, tiers and products that prices are listed by.

use std::fmt;
use std::sync::OnceLock;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::table::{Found, MOST_REMEMBERED, VM_PRICES};
use crate::memo::remember;
use crate::model::{Cloud, Kind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Standard,
    Premium,
    Enterprise,
}

/// What a DBU is sold as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sku {
    Jobs,
    JobsLight,
    AllPurpose,
    PipelinesCore,
    PipelinesPro,
    PipelinesAdvanced,
    SqlClassic,
    SqlPro,
    SqlServerless,
    ServerlessJobs,
    ServerlessPipelines,
    ServerlessNotebooks,
    ModelTraining,
    /// Also vector search.
    ModelServing,
    Lakebase,
}

impl Cloud {
    pub fn default_region(self) -> &'static str {
        match self {
            Self::Aws => "us-east-1",
            Self::Azure => "eastus",
            Self::Gcp => "us-central1",
        }
    }

    /// A small general-purpose node type, for a cluster that bricklint makes up as an example.
    pub fn example_node_type(self) -> &'static str {
        match self {
            Self::Aws => "m5d.xlarge",
            Self::Azure => "Standard_D4ds_v5",
            Self::Gcp => "n2-standard-4",
        }
    }

    /// The cloud that the tables list a region under.
    pub fn of_region(region: &str) -> Option<Self> {
        thread_local!(static FOUND: Found<Cloud> = Found::new(MOST_REMEMBERED));
        let has_it = |cloud: &Self| VM_PRICES.row(&[cloud.name(), region]).is_some();
        remember(&FOUND, region, || Self::ALL.into_iter().find(has_it))
    }

    /// The regions that have VM prices.
    pub fn regions(self) -> Vec<&'static str> {
        static REGIONS: [OnceLock<Vec<&str>>; Cloud::ALL.len()] = [const { OnceLock::new() }; Cloud::ALL.len()];
        let listed = || crate::text::distinct(VM_PRICES.rows(&[self.name()]).map(|row| row.text(1)));
        REGIONS[self as usize].get_or_init(listed).clone()
    }
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Premium => "premium",
            Self::Enterprise => "enterprise",
        }
    }
}

impl Sku {
    /// What the serverless work of a job or a pipeline is sold as.
    pub fn serverless(kind: Kind) -> Self {
        if kind == Kind::Pipeline { Self::ServerlessPipelines } else { Self::ServerlessJobs }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Jobs => "jobs",
            Self::JobsLight => "jobs-light",
            Self::AllPurpose => "all-purpose",
            Self::PipelinesCore => "pipelines-core",
            Self::PipelinesPro => "pipelines-pro",
            Self::PipelinesAdvanced => "pipelines-advanced",
            Self::SqlClassic => "sql-classic",
            Self::SqlPro => "sql-pro",
            Self::SqlServerless => "sql-serverless",
            Self::ServerlessJobs => "serverless-jobs",
            Self::ServerlessPipelines => "serverless-pipelines",
            Self::ServerlessNotebooks => "serverless-notebooks",
            Self::ModelTraining => "model-training",
            Self::ModelServing => "model-serving",
            Self::Lakebase => "lakebase",
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Sku {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
