//! The `[usage]` table: what a spec cannot say about how its compute is used.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::LazyLock;

use serde::de::{self, MapAccess};
use serde::{Deserialize, Deserializer};

use super::quantity::{Amount, Seconds, Share};
use crate::model::Kind;
use crate::pricing::{Cloud, Tier};

/// A whole `[usage]` table, in which nothing is misplaced.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "UsageTable")]
pub struct Usage(pub UsageTable);

/// Usage settings, and the tables for projects, targets and resources that override them.
#[derive(Debug, Clone, Default)]
pub struct UsageTable {
    pub cloud: Option<Cloud>,
    pub region: Option<String>,
    pub tier: Option<Tier>,
    pub duration: Option<Seconds>,
    pub startup: Option<Seconds>,
    pub utilization: Option<Share>,
    pub runs_per_month: Option<Amount>,
    pub idle: Option<Seconds>,
    pub hours_per_month: Option<Amount>,
    pub dbus_per_hour: Option<Amount>,
    pub iterations: Option<Amount>,
    pub size: Option<String>,
    /// A Quartz cron expression, in place of whatever starts the runs.
    pub schedule: Option<String>,
    pub scales_with: Option<Scaling>,
    /// How many times faster a task is with Photon, where `--set` turns it on or off.
    pub photon_speedup: Option<Amount>,
    pub pool: Option<PoolStock>,

    pub projects: Tables,
    pub targets: Tables,
    pub tasks: Tables,
    /// Each under the name that the table of kinds gives it, such as `jobs`.
    pub resources: BTreeMap<Kind, Tables>,
}

/// How a task's duration changes when `--set` changes its cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    Nothing,
    /// Twice the cores take half the time.
    Cores,
}

/// What the pool that a job is compared on keeps between runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PoolStock {
    /// Only the VMs that a run hands back, until they time out.
    Empty,
    /// Enough idle VMs to start every cluster.
    Warm,
}

impl fmt::Display for PoolStock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Warm { "warm" } else { "empty" })
    }
}

impl fmt::Display for Scaling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Cores { "cores" } else { "nothing" })
    }
}

pub type Tables = BTreeMap<String, UsageTable>;

pub const HOURS_IN_LONGEST_MONTH: i64 = 744;

/// Whether a dotted path starts with a key of `[usage]`.
pub fn is_key(path: &str) -> bool {
    KEYS.contains(&path.split('.').next().unwrap_or(path))
}

impl Usage {
    /// The table that holds one dotted key.
    pub fn of_key(key: &str, value: &str) -> Result<Self, String> {
        let line = format!("{key} = {}", toml::Value::from(value));
        let table: toml::Table = line.parse().map_err(|_| "put quotes around a name that has spaces or dots")?;
        table.try_into().map_err(|error: toml::de::Error| super::reword(error.message()).to_string())
    }
}

/// Generates the code that lists, merges and reads a table's keys. Serde cannot, since the table of kinds names some.
macro_rules! keys {
    ($($setting:ident)*; $($tables:ident)*) => {
        static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
            let of_kinds = Kind::ALL.into_iter().filter_map(|kind| kind.row().usage_table);
            [$(stringify!($setting),)* $(stringify!($tables),)*].into_iter().chain(of_kinds).collect()
        });

        impl UsageTable {
            /// Takes every setting that `other` has.
            pub fn overlay(&mut self, other: &Self) {
                let Self { $($setting,)* $($tables,)* resources } = other;
                $(self.$setting = $setting.clone().or(self.$setting.take());)*
                $(overlay_each(&mut self.$tables, $tables);)*
                for (kind, tables) in resources {
                    overlay_each(self.resources.entry(*kind).or_default(), tables);
                }
            }

            fn read_value<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
                match (key, Kind::find(|row| row.usage_table == Some(key))) {
                    $((stringify!($setting), _) => self.$setting = map.next_value()?,)*
                    $((stringify!($tables), _) => self.$tables = map.next_value()?,)*
                    (_, kind) => self.resources.extend(kind.zip(Some(map.next_value()?))),
                }
                Ok(())
            }
        }
    };
}

keys! {
    cloud region tier duration startup utilization runs_per_month idle hours_per_month
    dbus_per_hour iterations size schedule scales_with photon_speedup pool;
    projects targets tasks
}

fn overlay_each(tables: &mut Tables, others: &Tables) {
    for (key, other) in others {
        tables.entry(key.clone()).or_default().overlay(other);
    }
}

/// One of [`KEYS`]. Another is refused while it is read, so that the error points at it.
struct Key(String);

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = String::deserialize(deserializer)?;
        if KEYS.contains(&key.as_str()) { Ok(Self(key)) } else { Err(de::Error::unknown_field(&key, &KEYS)) }
    }
}

impl<'de> Deserialize<'de> for UsageTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> de::Visitor<'de> for UsageTable {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = map.next_key()? {
            self.read_value(&key, &mut map)?;
        }
        Ok(self)
    }
}

impl UsageTable {
    /// The tables for resources of a kind, by key.
    pub fn of_kind(&self, kind: Kind) -> Option<&Tables> {
        self.resources.get(&kind)
    }

    /// Whether it, or a project's or target's table in it, has a table for this key.
    pub fn has_table(&self, kind: Kind, key: &str) -> bool {
        self.of_kind(kind).is_some_and(|tables| tables.contains_key(key))
            || self.scopes().any(|scope| scope.has_table(kind, key))
    }

    /// Whether it has a table for any resource.
    pub fn names_a_resource(&self) -> bool {
        self.resources.values().any(|tables| !tables.is_empty()) || self.scopes().any(Self::names_a_resource)
    }

    /// Whether any table in it gives a task no time at all.
    pub fn has_zero_duration(&self) -> bool {
        let resources = self.resources.values().chain([&self.tasks]);
        self.duration == Some(Seconds(0))
            || resources.flat_map(Tables::values).chain(self.scopes()).any(Self::has_zero_duration)
    }

    fn scopes(&self) -> impl Iterator<Item = &Self> {
        self.projects.values().chain(self.targets.values())
    }

    /// Refuses settings that would have no effect in this table. `group` is its kind of table, such as `jobs`.
    fn check(&self, group: &str, path: &str) -> Result<(), String> {
        let is_scope = matches!(group, "usage" | "projects" | "targets");
        let (has_runs, is_task) = (is_scope || matches!(group, "jobs" | "pipelines"), group == "tasks");
        let misplaced = [
            ("hours_per_month", self.hours_per_month.is_some() && !is_scope && (has_runs || is_task)),
            ("runs_per_month", self.runs_per_month.is_some() && !has_runs),
            ("schedule", self.schedule.is_some() && !has_runs),
            ("duration", self.duration.is_some() && !has_runs && !is_task),
        ];
        if let Some((name, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
            return Err(format!("`{name}` does not apply to {group}, in [{path}]"));
        }
        if self.hours_per_month.is_some_and(|hours| hours.0 > HOURS_IN_LONGEST_MONTH.into()) {
            return Err(format!("`hours_per_month` in [{path}] is more than a month has"));
        }
        if self.iterations.is_some_and(|iterations| !iterations.0.is_integer()) {
            return Err(format!("`iterations` in [{path}] must be a whole number"));
        }
        if self.photon_speedup.is_some_and(|speedup| speedup.0.is_zero()) {
            return Err(format!("`photon_speedup` in [{path}] must be above 0"));
        }
        let resources = Kind::ALL.into_iter().filter_map(|kind| kind.row().usage_table.zip(self.of_kind(kind)));
        let nested = resources.map(|(name, tables)| (name, tables, is_scope)).chain([
            ("projects", &self.projects, group == "usage"),
            ("targets", &self.targets, matches!(group, "usage" | "projects")),
            ("tasks", &self.tasks, group == "jobs"),
        ]);
        for (name, tables, belongs) in nested {
            if !belongs && !tables.is_empty() {
                return Err(format!("[{path}] cannot hold `{name}`"));
            }
            tables.iter().try_for_each(|(key, table)| table.check(name, &format!("{path}.{name}.{key}")))?;
        }
        Ok(())
    }
}

impl TryFrom<UsageTable> for Usage {
    type Error = String;

    fn try_from(table: UsageTable) -> Result<Self, String> {
        table.check("usage", "usage").map(|()| Self(table))
    }
}

impl Deref for Usage {
    type Target = UsageTable;

    fn deref(&self) -> &UsageTable {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        toml::from_str::<Usage>(text).unwrap_err().message().to_owned()
    }

    #[test]
    fn refuses_what_would_have_no_effect() {
        assert_eq!(
            refusal("jobs.a.hours_per_month = 1"),
            "`hours_per_month` does not apply to jobs, in [usage.jobs.a]"
        );
        assert_eq!(refusal("tasks.a.duration = '1h'"), "[usage] cannot hold `tasks`");
        assert_eq!(refusal("duration = 30"), "`30` is not a duration such as 45s, 20m or 1h30m");
        assert!(refusal("jobs.a.durations = '1h'").starts_with("unknown field `durations`"));
    }
}
