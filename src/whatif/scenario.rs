//! Changes to the settings, each kept with the `cost` flag that makes it.

use std::fmt::Display;
use std::sync::Arc;

use super::Command;
use crate::config::quantity::Share;
use crate::config::usage::UsageTable;
use crate::cost::{Selector, Set, Settings, Source};
use crate::pricing::Tier;

pub struct Scenario {
    pub settings: Settings,
    pub command: Command,
    /// The keys of `[usage]` that were set, with their values.
    pub usage: Vec<(String, String)>,
}

impl Scenario {
    pub fn new(settings: &Settings, command: &Command) -> Self {
        Self { settings: settings.clone(), command: command.clone(), usage: Vec::new() }
    }

    /// Changes an attribute of a cluster. A value that it does not take changes nothing.
    pub fn set(&mut self, cluster: &Selector, path: &str, value: impl Display) {
        let Ok(set) = Set::new(path, &value.to_string()) else { return };
        self.command.add("set", format!("{cluster}.{set}"));
        self.settings.sets.push(set.within(cluster.clone()));
    }

    /// Sets `key`, which `field` is, in the table of `[usage]` that `of` names.
    pub fn usage<T: Display>(
        &mut self,
        of: &Selector,
        (key, field): (&str, fn(&mut UsageTable) -> &mut Option<T>),
        value: T,
    ) {
        self.command.add("usage", format!("{of}.{key}={value}"));
        self.usage.push((format!("{of}.{key}"), value.to_string()));
        *field(of.table_in(self.flags())) = Some(value);
    }

    pub fn region(&mut self, region: String) {
        self.command.replace("region", &region);
        self.flags().region = Some(region);
    }

    pub fn tier(&mut self, tier: Tier) {
        self.command.replace("tier", tier);
        self.flags().tier = Some(tier);
    }

    pub fn dbu_discount(&mut self, share: Share) {
        self.command.replace("dbu-discount", share);
        self.settings.dbu_discount = Some(Source::Flag.gives(share));
    }

    pub fn vm_discount(&mut self, share: Share) {
        self.command.replace("vm-discount", share);
        self.settings.vm_discount = Some(Source::Flag.gives(share));
    }

    fn flags(&mut self) -> &mut UsageTable {
        &mut Arc::make_mut(&mut self.settings.flags).0
    }
}
