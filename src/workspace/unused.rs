//! Variables, ids and prices that are set and match nothing, so that a misspelling does not pass in silence.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::cost::{Inputs, Settings};
use crate::model::{Resource, Value};
use crate::pricing::{Item, Market, Override};
use crate::text::{did_you_mean, distinct, trailing};

/// A warning for each entry of `[vars]`, `[targets]` and `[ids]` that matches nothing.
pub(super) fn in_config(analysis: &Analysis) -> Vec<String> {
    let (config, inventory) = (&analysis.settings.config, &analysis.inventory);
    let mut warnings = Vec::new();
    if !sees_all(analysis) {
        return warnings;
    }
    let in_targets = config.targets.iter().map(|(name, target)| (format!("targets.{name}.vars"), &target.vars));
    for (table, vars) in [("vars".to_owned(), &config.vars)].into_iter().chain(in_targets) {
        for name in vars.names().filter(|name| !inventory.variables.iter().any(|declared| declared == name)) {
            let advice = advice(name, inventory.variables.iter().map(String::as_str));
            warnings.push(format!("[{table}] sets `{name}`, which no project declares{advice}"));
        }
    }
    let targets = || inventory.resources().iter().filter_map(|resource| resource.target.as_deref());
    for name in config.targets.keys().filter(|name| targets().all(|target| target != *name)) {
        warnings.push(format!("[targets.{name}] matches no target that was read{}", advice(name, targets())));
    }
    for (id, address) in config.ids.iter().filter(|(_, address)| inventory.addressed(&address.0).next().is_none()) {
        let known: Vec<String> = inventory.selected().map(Resource::address).collect();
        let advice = advice(&address.0, known.iter().map(String::as_str));
        warnings.push(format!("[ids] says that {id} is {}, but no such resource was read{advice}", address.0));
    }
    warnings
}

/// A warning for each of the user's prices that is for nothing known, and for each file that is for other markets.
pub(super) fn in_prices(analysis: &Analysis, settings: &Settings) -> Vec<String> {
    let own: Vec<&Override> = settings.catalogue.own_prices().collect();
    let synced = &analysis.settings.exports.synced_prices;
    let files =
        own.iter().map(|price| price.file.as_str()).filter(|file| !synced.iter().any(|path| path.as_os_str() == *file));
    let mut files = distinct(files);
    files.sort_unstable();
    if files.is_empty() || !sees_all(analysis) {
        return Vec::new();
    }
    let mut warnings = Vec::new();
    let mut strangers: Vec<_> = own.iter().filter_map(|price| Some((&price.file, price.item.unlisted()?))).collect();
    if !strangers.is_empty() {
        let mentioned = mentioned(analysis, settings);
        strangers.retain(|(_, (name, _))| !mentioned.contains(*name));
        strangers.sort_unstable();
        strangers.dedup();
    }
    for of_one_file in strangers.chunk_by(|one, other| one.0 == other.0) {
        let (file, (name, nearest)) = of_one_file[0];
        let others = if of_one_file.len() > 1 { format!(" and {} more", of_one_file.len() - 1) } else { String::new() };
        let advice = nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
        warnings.push(format!("{file} prices `{name}`{others}, which neither the catalogue nor any spec has{advice}"));
    }
    let is_general = |price: &Override| price.cloud.is_none() && price.tier.is_none() && price.region.is_none();
    files.retain(|file| !own.iter().any(|price| price.file == *file && is_general(price)));
    let markets = if files.is_empty() { Vec::new() } else { markets(analysis, settings) };
    let applies = |price: &Override| {
        !matches!(price.item, Item::SkuName(_)) && markets.iter().any(|market| price.applies_in(market))
    };
    for file in files {
        let of_file = || own.iter().filter(|price| price.file == file);
        let is_for_specs = of_file().any(|price| !matches!(price.item, Item::SkuName(_)));
        if let Some(market) = markets.first().filter(|_| is_for_specs && !of_file().any(|price| applies(price))) {
            let Market { cloud, tier, region } = market;
            warnings
                .push(format!("{file} has no price for {cloud} {tier} in {region}; set the cloud, tier and region"));
        }
    }
    warnings
}

/// Whether everything that the config may name was read.
fn sees_all(analysis: &Analysis) -> bool {
    analysis.has_read_everything() && !analysis.settings.changed
}

/// Every text in the specs and in `--set`, in lower case.
fn mentioned(analysis: &Analysis, settings: &Settings) -> FxHashSet<String> {
    let mut texts = FxHashSet::default();
    for set in &settings.sets {
        if let Value::Text(text) = &set.value {
            texts.insert(text.to_lowercase());
        }
    }
    for resource in analysis.inventory.resources() {
        resource.spec.visit(&mut |node| texts.extend(node.as_str().map(str::to_lowercase)));
    }
    texts
}

fn markets(analysis: &Analysis, settings: &Settings) -> Vec<Market> {
    let market = |resource| Inputs::new(analysis, settings).market(resource);
    distinct(analysis.inventory.selected().map(market))
}

pub(super) fn advice<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    trailing(did_you_mean(word, known))
}
