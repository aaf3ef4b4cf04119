//! The prices and the history that a project is priced with. Each file of them is read once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::civil::Date;
use rustc_hash::FxHashSet;

use super::Workspace;
use crate::analysis::Analysis;
use crate::check::Registry;
use crate::config::quantity::Share;
use crate::config::usage::{Usage, UsageTable};
use crate::cost::{AttributeOverride, Settings, Source};
use crate::error::Fatal;
use crate::history::{History, read_prices};
use crate::pricing::{Catalogue, Cloud, Override};
use crate::{config, text};

/// What the command line says about prices and usage.
#[derive(Debug, Clone, Default)]
pub struct PriceOptions {
    pub price_files: Vec<PathBuf>,
    pub history: Vec<PathBuf>,
    pub usage: UsageTable,
    pub dbu_discount: Option<Share>,
    pub vm_discount: Option<Share>,
    pub sets: Vec<AttributeOverride>,
}

/// The exports that have been read, and the warnings that have been given.
#[derive(Default)]
pub(super) struct Exports {
    prices: Mutex<BTreeMap<(PathBuf, Date), Vec<Override>>>,
    pub histories: Mutex<BTreeMap<Vec<PathBuf>, Arc<History>>>,
    warnings: Mutex<FxHashSet<String>>,
}

impl Workspace {
    /// Everything that a figure rests on: the config, the flags and the history.
    pub fn cost_settings(&self, analysis: &Analysis) -> Result<Settings, Fatal> {
        let mut settings = self.list_prices(&analysis.settings);
        if let Some(measured) = self.measured(analysis)? {
            settings.measured = Arc::new(measured);
        }
        for warning in &super::unused::in_prices(analysis, &settings) {
            self.warn(warning);
        }
        Ok(settings)
    }

    /// The cost settings that verdicts need. A history may be large, and is left unread unless a flag or a rule asks.
    pub fn cost_settings_for_a_check(&self, analysis: &Analysis) -> Result<Settings, Fatal> {
        let needs_prices = Registry::new(&analysis.settings.config).needs_prices(analysis);
        if needs_prices || !self.prices.history.is_empty() {
            return self.cost_settings(analysis);
        }
        Ok(self.list_prices(&analysis.settings))
    }

    /// The cost settings with no history at all.
    pub fn list_prices(&self, run: &config::Settings) -> Settings {
        let (flags, mut settings) = (&self.prices, Settings::new(run));
        settings.flags =
            Arc::new(Usage(UsageTable { cloud: flags.usage.cloud.or(settings.flags.cloud), ..flags.usage.clone() }));
        settings.dbu_discount = flags.dbu_discount.map(|share| Source::Flag.gives(share)).or(settings.dbu_discount);
        settings.vm_discount = flags.vm_discount.map(|share| Source::Flag.gives(share)).or(settings.vm_discount);
        settings.sets.clone_from(&flags.sets);
        let region = settings.flags.region.as_ref().or(settings.usage.region.as_ref());
        if let Some(region) = region.filter(|region| Cloud::of_region(region).is_none()) {
            let advice = text::did_you_mean(region, Cloud::ALL.into_iter().flat_map(Cloud::regions));
            let advice = advice.unwrap_or_else(|| "`bricklint prices` lists those that it has".into());
            self.warn(&format!("the catalogue has no region {region}; {advice}"));
        }
        if settings.flags.has_zero_duration() || settings.usage.has_zero_duration() {
            self.warn("a duration is set to 0, so those tasks cost nothing but their start-up");
        }
        settings.sets.iter().filter_map(AttributeOverride::no_effect_warning).for_each(|warning| self.warn(&warning));
        settings
    }

    /// The warnings that have been given since the files were last forgotten.
    pub fn warnings(&self) -> BTreeSet<String> {
        lock(&self.exports.warnings).iter().cloned().collect()
    }

    pub fn warn(&self, warning: &str) {
        if lock(&self.exports.warnings).insert(warning.to_owned()) {
            (self.on_warning)(warning);
        }
    }

    /// The catalogue with the user's prices on top. These win in order: the flags' files, the config's files,
    /// `[prices]`, and the list prices in snapshots. A later file overrides an earlier one.
    pub(super) fn catalogue(&self, run: &config::Settings) -> Result<Arc<Catalogue>, Fatal> {
        let read = |paths: &[PathBuf]| -> Result<Vec<Override>, Fatal> {
            let of_file = |path: &PathBuf| {
                self.inputs.add(path.as_path());
                once(&self.exports.prices, (path.clone(), run.as_of), || {
                    let (prices, warnings) = read_prices(path, run.as_of)?;
                    for warning in &warnings {
                        self.warn(warning);
                    }
                    Ok(prices)
                })
            };
            Ok(paths.iter().rev().map(of_file).collect::<Result<Vec<_>, _>>()?.concat())
        };
        let of_flags =
            read(&self.prices.price_files)?.into_iter().map(|price| Override { is_from_flag: true, ..price });
        let of_config = read(&run.exports.prices)?.into_iter().chain(run.config.prices.overrides());
        let synced = read(&run.exports.synced_prices).map_err(|cause| {
            Fatal(format!("{cause}\nRun `bricklint sync --usage` again, or pass --no-snapshot to ignore it."))
        })?;
        Ok(Arc::new(Catalogue::new(of_flags.chain(of_config).chain(synced))))
    }
}

pub(super) fn once<K: Ord, V: Clone>(
    known: &Mutex<BTreeMap<K, V>>,
    key: K,
    read: impl FnOnce() -> Result<V, Fatal>,
) -> Result<V, Fatal> {
    if let Some(value) = lock(known).get(&key) {
        return Ok(value.clone());
    }
    read().inspect(|value| _ = lock(known).insert(key, value.clone()))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
