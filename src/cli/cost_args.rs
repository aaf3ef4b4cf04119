//! The flags that change a figure, shared by every command that prices.

use std::sync::Arc;

use super::output;
use crate::analysis::Analysis;
use crate::config;
use crate::config::quantity::{Amount, Seconds, Share};
use crate::config::usage::{Usage, UsageTable};
use crate::cost::{Set, Settings, Source};
use crate::error::Fatal;
use crate::pricing::{Cloud, Tier};
use crate::text::{self, printable};

#[derive(clap::Args, Debug, Clone, Default)]
#[command(next_help_heading = "Prices and usage")]
pub struct CostArgs {
    #[command(flatten)]
    pub market: MarketArgs,
    /// Taken off every DBU price, such as 20%
    #[arg(long, value_name = "SHARE")]
    pub dbu_discount: Option<Share>,
    /// Taken off every VM price
    #[arg(long, value_name = "SHARE")]
    pub vm_discount: Option<Share>,
    /// How long each task takes, such as 1h30m [default: 30m, or its timeout if shorter]
    #[arg(long, value_name = "TIME")]
    pub duration: Option<Seconds>,
    /// How long a cluster takes to start [default: 5m, or 1m from a warm pool]
    #[arg(long, value_name = "TIME")]
    pub startup: Option<Seconds>,
    /// Where autoscaling sits between its ends [default: 50%]
    #[arg(long, value_name = "SHARE")]
    pub utilization: Option<Share>,
    /// Runs of each job, evenly spaced [default: from its schedule]
    #[arg(long, value_name = "N")]
    pub runs_per_month: Option<Amount>,
    /// Auto-termination of a what-if all-purpose cluster [default: 60m]
    #[arg(long, value_name = "TIME")]
    pub idle: Option<Seconds>,
    /// Set any key of the config's [usage], such as jobs.etl.duration=2h (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub usage: Vec<String>,
    /// Change an attribute in every cluster before pricing, such as num_workers=4 (repeatable)
    #[arg(long = "set", value_name = "PATH=VALUE")]
    pub sets: Vec<Set>,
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
}

impl CostArgs {
    /// The config's settings with these flags on top. Warns on standard error of those that will do nothing.
    pub fn settings(&self, analysis: &Analysis) -> Result<Settings, Fatal> {
        let mut settings = self.market.settings(&analysis.settings)?;
        let usage = usage_flags(&self.usage)?;
        settings.flags = Arc::new(Usage(UsageTable {
            cloud: settings.flags.cloud.or(usage.cloud),
            region: self.market.region.clone().or(usage.region),
            tier: self.market.tier.or(usage.tier),
            duration: self.duration.or(usage.duration),
            startup: self.startup.or(usage.startup),
            utilization: self.utilization.or(usage.utilization),
            runs_per_month: self.runs_per_month.or(usage.runs_per_month),
            idle: self.idle.or(usage.idle),
            ..usage
        }));
        settings.dbu_discount = self.dbu_discount.map(|share| Source::Flag.gives(share)).or(settings.dbu_discount);
        settings.vm_discount = self.vm_discount.map(|share| Source::Flag.gives(share)).or(settings.vm_discount);
        settings.sets.clone_from(&self.sets);
        self.sets.iter().filter_map(Set::futility).for_each(|warning| warn(&warning));
        Ok(settings)
    }
}

impl MarketArgs {
    pub fn settings(&self, run: &config::Settings) -> Result<Settings, Fatal> {
        let mut settings = Settings::new(run);
        let flags = &mut Arc::make_mut(&mut settings.flags).0;
        (flags.region, flags.tier) = (self.region.clone(), self.tier);
        let region = self.region.as_ref().or(settings.usage.region.as_ref());
        if let Some(region) = region.filter(|region| Cloud::of_region(region).is_none()) {
            let advice = text::did_you_mean(region, Cloud::ALL.into_iter().flat_map(Cloud::regions));
            let advice = advice.unwrap_or_else(|| "`bricklint prices` lists those that it has".into());
            warn(&format!("the catalogue has no region {region}; {advice}"));
        }
        Ok(settings)
    }
}

pub fn warn(message: &str) {
    output::tell(&format!("warning: {}\n", printable(message)));
}

/// Each `KEY=VALUE` read as a line of `[usage]`. A later one replaces an earlier.
fn usage_flags(flags: &[String]) -> Result<UsageTable, Fatal> {
    let (mut all, mut usage) = (toml::Table::new(), Usage::default());
    for flag in flags {
        let refuse = |cause: &str| Fatal(format!("--usage {flag}: {}", config::reword(cause)));
        let (key, value) = flag.rsplit_once('=').ok_or_else(|| refuse("expected KEY=VALUE"))?;
        let line = format!("{key} = {}", toml::Value::from(value.trim()));
        merge(&mut all, line.parse().map_err(|_| refuse("put quotes round a name that has spaces or dots"))?);
        usage = all.clone().try_into().map_err(|error: toml::de::Error| refuse(error.message()))?;
    }
    Ok(usage.0)
}

fn merge(into: &mut toml::Table, from: toml::Table) {
    for (key, value) in from {
        match (into.get_mut(&key), value) {
            (Some(toml::Value::Table(ours)), toml::Value::Table(theirs)) => merge(ours, theirs),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}
