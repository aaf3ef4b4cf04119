//! The flags that change a figure, shared by every command that prices.

use std::path::PathBuf;

use crate::config::quantity::{Amount, Seconds, Share};
use crate::config::usage::{Usage, UsageTable};
use crate::cost::AttributeOverride;
use crate::error::Fatal;
use crate::pricing::Tier;
use crate::schedule::Cron;
use crate::workspace::PriceOptions;

#[derive(clap::Args, Debug, Clone, Default)]
#[command(next_help_heading = "Prices and usage")]
pub struct CostArgs {
    #[command(flatten)]
    pub market: MarketArgs,
    /// Your discount on every DBU price, such as 20%
    #[arg(long, value_name = "SHARE")]
    pub dbu_discount: Option<Share>,
    /// Your discount on every VM price, such as 30%
    #[arg(long, value_name = "SHARE")]
    pub vm_discount: Option<Share>,
    /// How long each task takes, such as 1h30m [default: 30m, or its timeout if shorter]
    #[arg(long, value_name = "TIME")]
    pub duration: Option<Seconds>,
    /// How long a cluster takes to start [default: 5m, or 1m from a warm pool]
    #[arg(long, value_name = "TIME")]
    pub startup: Option<Seconds>,
    /// The usual size of an autoscaling cluster, from 0% (min_workers) to 100% (max_workers) [default: 50%]
    #[arg(long, value_name = "SHARE")]
    pub utilization: Option<Share>,
    /// How many times each job runs in a month, evenly spaced [default: from its schedule]
    #[arg(long, value_name = "N")]
    pub runs_per_month: Option<Amount>,
    /// When pricing a job on an all-purpose cluster for comparison, that cluster's auto-termination [default: 60m]
    #[arg(long, value_name = "TIME")]
    pub idle: Option<Seconds>,
    /// Set any key of the config's [usage], such as jobs.etl.duration=2h (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub usage: Vec<String>,
    /// Price as if an attribute had this value: num_workers=4 changes every cluster, and jobs.etl.num_workers=4 one
    /// job's. It changes warehouses and services too (repeatable)
    #[arg(long = "set", value_name = "PATH=VALUE")]
    pub sets: Vec<AttributeOverride>,
    /// Read run times, billed usage and node utilisation from the JSON of `databricks jobs list-runs`, or from a system
    /// table's CSV (repeatable)
    #[arg(long, value_name = "FILE")]
    pub history: Vec<PathBuf>,
}

/// Which prices apply.
#[derive(clap::Args, Debug, Clone, Default)]
pub struct MarketArgs {
    /// The workspace's region [default: us-east-1, eastus or us-central1]
    #[arg(long)]
    pub region: Option<String>,
    /// The workspace's tier [default: premium]
    #[arg(long, value_enum)]
    pub tier: Option<Tier>,
    /// Read prices from a CSV file: an export of system.billing.list_prices, or one with bricklint's own columns
    /// (repeatable)
    #[arg(long, value_name = "FILE")]
    pub prices: Vec<PathBuf>,
}

impl CostArgs {
    pub fn options(&self) -> Result<PriceOptions, Fatal> {
        let usage = usage_flags(&self.usage)?;
        let usage = UsageTable {
            region: usage.region.or_else(|| self.market.region.clone()),
            tier: usage.tier.or(self.market.tier),
            duration: usage.duration.or(self.duration),
            startup: usage.startup.or(self.startup),
            utilization: usage.utilization.or(self.utilization),
            runs_per_month: usage.runs_per_month.or(self.runs_per_month),
            idle: usage.idle.or(self.idle),
            ..usage
        };
        let Self { market, history, dbu_discount, vm_discount, sets, .. } = self.clone();
        Ok(PriceOptions { price_files: market.prices, history, usage, dbu_discount, vm_discount, sets })
    }
}

impl MarketArgs {
    pub fn options(&self) -> Result<PriceOptions, Fatal> {
        CostArgs { market: self.clone(), ..CostArgs::default() }.options()
    }
}

/// Each `KEY=VALUE` read as a line of `[usage]`. A later one replaces an earlier.
fn usage_flags(flags: &[String]) -> Result<UsageTable, Fatal> {
    let mut usage = UsageTable::default();
    for flag in flags {
        let one = flag
            .rsplit_once('=')
            .ok_or("expected KEY=VALUE".into())
            .and_then(|(key, value)| check_schedule(key, value.trim()).and_then(|()| Usage::of_key(key, value.trim())));
        usage.overlay(&one.map_err(|cause| Fatal(format!("--usage {flag}: {cause}")))?.0);
    }
    Ok(usage)
}

/// Refuses a schedule that is not a cron expression, since no job would then have a monthly cost.
fn check_schedule(key: &str, value: &str) -> Result<(), String> {
    if key.rsplit('.').next() == Some("schedule") {
        Cron::quartz(value).map_err(|error| format!("it is not a Quartz cron expression: {error}"))?;
    }
    Ok(())
}
