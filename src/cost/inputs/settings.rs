//! Everything that a figure depends on besides the specs, and which setting beats which.

use std::sync::Arc;

use jiff::civil::Date;
use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::assumption::{Assumed, Notes, Source, Sourced};
use super::attribute_override::AttributeOverride;
use super::measured::Measured;
use super::selector::is_folder_of;
use crate::analysis::Analysis;
use crate::config;
use crate::config::quantity::{Seconds, Share};
use crate::config::usage::{Usage, UsageTable};
use crate::cost::money::Case;
use crate::model::{Cluster, Inventory, Kind, Node, Resource, ResourceKey, Setting};
use crate::pricing::{Catalogue, Cloud, Market, Tier};
use crate::schedule::{Window, Zone};
use crate::text::did_you_mean;

const USUAL_IDLE: Seconds = Seconds(60 * 60);

/// Everything that a price depends on besides the specs. It is cheap to clone and change, as a what-if does.
#[derive(Debug, Clone)]
pub struct Settings {
    pub as_of: Date,
    /// The usage settings from the command line, which override all of those in `usage`.
    pub flags: Arc<Usage>,
    pub usage: Arc<Usage>,
    pub catalogue: Arc<Catalogue>,
    pub dbu_discount: Option<Sourced<Share>>,
    pub vm_discount: Option<Sourced<Share>>,
    /// Changes to clusters, warehouses and services.
    pub sets: Vec<AttributeOverride>,
    pub measured: Arc<Measured>,
    /// The specs that services were billed under, where those are not the ones being priced.
    pub billed_specs: Arc<FxHashMap<ResourceKey, Node>>,
    /// Set only while a typical figure is worked out: which end of its range a node type selector is taken to choose.
    pub selector_end: Option<Case>,
}

/// The settings as one resource, or one of its tasks, sees them.
#[derive(Clone)]
pub struct Scope<'a> {
    pub settings: &'a Settings,
    pub resource: &'a Resource,
    /// The mean number of workers that the cluster being priced was measured to have.
    pub measured_workers: Option<Decimal>,
    /// The tables that apply. An earlier one overrides a later one.
    tables: Vec<Layer<'a>>,
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    table: &'a UsageTable,
    source: Source,
    reach: Reach,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Task,
    Resource,
    Everything,
}

impl Settings {
    /// The settings of the config, before any cost flags are applied.
    pub fn new(run: &config::Settings) -> Self {
        let config = &run.config;
        let mut usage = config.usage.clone();
        usage.0.cloud = usage.cloud.or(config.cloud);
        usage.0.region = usage.0.region.or_else(|| config.region.clone());
        usage.0.tier = usage.tier.or(config.tier);
        let cloud = run.cloud.filter(|cloud| Some(*cloud) != config.cloud);
        Self {
            as_of: run.as_of,
            flags: Arc::new(Usage(UsageTable { cloud, ..UsageTable::default() })),
            usage: Arc::new(usage),
            catalogue: run.catalogue.clone(),
            dbu_discount: config.prices.dbu_discount.map(|share| Source::Config.gives(share)),
            vm_discount: config.prices.vm_discount.map(|share| Source::Config.gives(share)),
            sets: Vec::new(),
            measured: Arc::default(),
            billed_specs: Arc::default(),
            selector_end: None,
        }
    }

    /// These settings for a revision that is not deployed yet, where the billed usage is that of the services in
    /// `deployed`.
    pub fn billed_under(self, deployed: &Inventory) -> Self {
        let services = deployed.resources().iter().filter(|resource| matches!(resource.kind, Kind::Service(_)));
        let specs = services.map(|service| (service.resource_key(), service.spec.clone()));
        Self { billed_specs: Arc::new(specs.collect()), ..self }
    }

    /// The spec that a service's billed usage is for.
    pub fn billed_spec<'a>(&'a self, service: &'a Resource) -> &'a Node {
        self.billed_specs.get(&service.resource_key()).unwrap_or(&service.spec)
    }

    /// The UTC calendar year that a month is a twelfth of.
    pub fn year(&self) -> Window {
        Zone::UTC.year(self.as_of.year())
    }

    pub fn scope<'a>(&'a self, resource: &'a Resource) -> Scope<'a> {
        let mut tables = Vec::new();
        for (usage, source) in [(&self.flags, Source::Flag), (&self.usage, Source::Config)] {
            let general = scopes_of(usage, resource);
            let keyed = general.iter().filter_map(|scope| scope.of_kind(resource.kind)).filter_map(|tables| {
                tables.get(&resource.key).or_else(|| resource.workspace_ids().find_map(|id| tables.get(id)))
            });
            tables.extend(keyed.map(|table| Layer { table, source, reach: Reach::Resource }));
            tables.extend(general.iter().map(|table| Layer { table, source, reach: Reach::Everything }));
        }
        Scope { settings: self, resource, measured_workers: None, tables }
    }

    /// The market that the general settings give. `implied` is the cloud of the thing to be priced.
    pub fn general_market(&self, implied: Option<Cloud>) -> Market {
        let region =
            self.flags.region.as_ref().or(self.usage.region.as_ref()).map(|region| region.to_ascii_lowercase());
        let of_region = region.as_deref().and_then(Cloud::of_region);
        let cloud = implied.or(self.flags.cloud).or(self.usage.cloud).or(of_region).unwrap_or(Cloud::Aws);
        let region = region.filter(|_| of_region.is_none_or(|of_region| of_region == cloud));
        let tier = self.flags.tier.or(self.usage.tier).unwrap_or(Tier::Premium);
        Market { cloud, region: region.unwrap_or_else(|| cloud.default_region().into()), tier }
    }

    /// A sentence for each table of settings that matches nothing that was read.
    ///
    /// A run on some paths or targets reads only part of what the config is for, so then only flags are looked at.
    pub fn unmatched(&self, analysis: &Analysis) -> Vec<String> {
        let run = &analysis.settings;
        let resources: Vec<&Resource> = analysis.inventory.resources().iter().collect();
        let mut found = Vec::new();
        unmatched_in(&self.flags, "usage", &resources, &mut found);
        found.extend(self.sets.iter().filter_map(|set| set.selector.as_ref()?.unmatched(&resources)));
        if run.targets.is_empty() && run.paths.iter().any(|path| run.root.starts_with(path)) {
            unmatched_in(&self.usage, "usage", &resources, &mut found);
        }
        found
    }
}

/// The tables whose general settings reach a resource, narrowest first.
fn scopes_of<'a>(usage: &'a UsageTable, resource: &Resource) -> Vec<&'a UsageTable> {
    let project = usage.projects.iter().find(|(folder, _)| is_folder_of(folder, resource)).map(|(_, table)| table);
    let target = |table: &'a UsageTable| table.targets.get(resource.target.as_ref()?);
    [project.and_then(target), target(usage), project, Some(usage)].into_iter().flatten().collect()
}

fn unmatched_in(table: &UsageTable, path: &str, resources: &[&Resource], found: &mut Vec<String>) {
    let mut report = |path: &str, noun: &str, key: &str, known: &mut dyn Iterator<Item = &str>| {
        let advice = crate::text::trailing(did_you_mean(key, known));
        found.push(format!("[{path}] matches no {noun}{advice}"));
    };
    for kind in Kind::ALL {
        let of_kind = || resources.iter().filter(|resource| resource.kind == kind);
        let Some(tables) = table.of_kind(kind) else { continue };
        let mut by_name = FxHashMap::<&str, Vec<&Resource>>::default();
        for &resource in of_kind() {
            for name in resource.workspace_ids().chain([resource.key.as_str()]) {
                by_name.entry(name).or_default().push(resource);
            }
        }
        for (key, keyed) in tables {
            let path = format!("{path}.{}.{key}", kind.row().usage_table.unwrap_or_default());
            let Some(matches) = by_name.get(key.as_str()) else {
                report(&path, kind.noun(), key, &mut of_kind().map(|resource| resource.key.as_str()));
                continue;
            };
            let tasks = || matches.iter().flat_map(|job| job.tasks_and_nested()).filter_map(|task| task.key());
            for key in keyed.tasks.keys().filter(|key| !tasks().any(|task| task == *key)) {
                report(&format!("{path}.tasks.{key}"), "task", key, &mut tasks());
            }
        }
    }
    let within = |keep: &dyn Fn(&Resource) -> bool| resources.iter().copied().filter(|found| keep(found)).collect();
    let projects = table.projects.iter().map(|(folder, table)| {
        ("project", format!("{path}.projects.\"{folder}\""), table, within(&|resource| is_folder_of(folder, resource)))
    });
    let targets = table.targets.iter().map(|(name, table)| {
        ("target", format!("{path}.targets.{name}"), table, within(&|resource| resource.target.as_ref() == Some(name)))
    });
    for (noun, path, table, resources) in projects.chain(targets) {
        let resources: Vec<&Resource> = resources;
        if resources.is_empty() {
            found.push(format!("[{path}] matches no {noun} that was read"));
        } else {
            unmatched_in(table, &path, &resources, found);
        }
    }
}

impl<'a> Scope<'a> {
    /// This scope, with one task's own settings overriding the others.
    pub fn task(&self, key: Option<&str>) -> Self {
        let own = self.tables.iter().filter_map(|layer| {
            Some(Layer { table: layer.table.tasks.get(key?)?, reach: Reach::Task, source: layer.source })
        });
        let mut tables: Vec<Layer> = own.chain(self.tables.iter().copied()).collect();
        tables.sort_by_key(|layer| (layer.source != Source::Flag, layer.reach));
        Self { tables, ..*self }
    }

    /// This scope, with what the history measured of one of the resource's clusters.
    pub fn cluster(&self, cluster: &Cluster) -> Self {
        let measured_workers = self.settings.measured.cluster_use(cluster).and_then(|used| used.mean_workers());
        Self { measured_workers, ..self.clone() }
    }

    /// The value of a setting, from the first table that has one.
    pub fn get<T>(&self, setting: impl Fn(&'a UsageTable) -> Option<T>) -> Option<Sourced<T>> {
        self.first(|_| true, setting)
    }

    /// The value of a setting that run history can give too. Flags and a resource's own table override the history,
    /// which overrides the general tables.
    pub fn get_or_measured<T>(
        &self,
        setting: impl Fn(&'a UsageTable) -> Option<T>,
        measured: Option<T>,
    ) -> Option<Sourced<T>> {
        self.first(|layer| layer.source == Source::Flag || layer.reach != Reach::Everything, &setting)
            .or_else(|| measured.map(|value| Source::History.gives(value)))
            .or_else(|| self.get(&setting))
    }

    /// The value of a setting, only if it is given for this resource by name. A general flag then overrides it.
    pub fn get_keyed<T>(&self, setting: impl Fn(&'a UsageTable) -> Option<T>) -> Option<Sourced<T>> {
        let keyed = self.first(|layer| layer.reach != Reach::Everything, &setting)?;
        self.first(|layer| layer.source == Source::Flag, &setting).or(Some(keyed))
    }

    /// The value given for everything in the project and target.
    pub fn get_general<T>(&self, setting: impl Fn(&'a UsageTable) -> Option<T>) -> Option<Sourced<T>> {
        self.first(|layer| layer.reach == Reach::Everything, setting)
    }

    /// The auto-termination of a what-if all-purpose cluster.
    pub fn idle(&self) -> Sourced<Seconds> {
        self.get(|table| table.idle).unwrap_or(Source::Default.gives(USUAL_IDLE))
    }

    /// [`Self::idle`] in whole minutes, as a spec gives it. It is at least 1, since in a spec zero means never.
    pub fn idle_minutes(&self) -> i64 {
        ((self.idle().value.0 + 59) / 60).max(1)
    }

    /// Where compute is bought. `implied` is the cloud that the spec itself points to.
    pub fn market(&self, implied: Option<Cloud>, notes: &mut Notes) -> Market {
        let of_region = || {
            let region = self.get(|table| table.region.as_deref())?;
            Some(region.source.gives(Cloud::of_region(region.value)?))
        };
        let cloud = self.get(|table| table.cloud).or(implied.map(|cloud| Source::Spec.gives(cloud))).or_else(of_region);
        let cloud = notes.assume(Assumed::Cloud, cloud.unwrap_or(Source::Default.gives(Cloud::Aws)));
        let region = self.get(|table| table.region.as_deref()).unwrap_or(Source::Default.gives(cloud.default_region()));
        let region = notes.assume(Assumed::Region, region).to_ascii_lowercase();
        let tier =
            notes.assume(Assumed::Tier, self.get(|table| table.tier).unwrap_or(Source::Default.gives(Tier::Premium)));
        Market { cloud, region, tier }
    }

    /// A node type, if it is known. For a typical range, a node type selector gives its cheapest or its most expensive
    /// choice. `implied` is the cloud that the spec points to.
    pub fn node_type<'n>(&self, written: Setting<'n, &'n str>, implied: Option<Cloud>) -> Option<&'n str> {
        written.value.known().or_else(|| {
            let (end, query) = (self.settings.selector_end?, written.node()?.node_query()?);
            let [low, high] =
                self.settings.catalogue.likely_node_types(query, &self.market(implied, &mut Notes::default()))?;
            Some(if end == Case::Low { low } else { high })
        })
    }

    fn first<T>(
        &self,
        keep: impl Fn(&Layer) -> bool,
        setting: impl Fn(&'a UsageTable) -> Option<T>,
    ) -> Option<Sourced<T>> {
        self.tables.iter().filter(|layer| keep(layer)).find_map(|layer| Some(layer.source.gives(setting(layer.table)?)))
    }
}
