//! What an estimate assumes, and what it leaves out.

use std::fmt::{self, Display};

use serde::Serialize;

use super::unpriced::Unpriced;

/// A setting or a default that an estimate rests on.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Assumption {
    pub name: Assumed,
    pub value: String,
    pub source: Source,
    /// The task or cluster that it is about, where it is not about the whole resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
}

/// What an assumption is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Assumed {
    Cloud,
    Region,
    Tier,
    Duration,
    Startup,
    Utilization,
    RunsPerMonth,
    Idle,
    HoursPerMonth,
    DbusPerHour,
    Iterations,
    Size,
    Schedule,
    ScalesWith,
    PhotonSpeedup,
    DbuDiscount,
    VmDiscount,
    Price,
    Prices,
    Set,
    Availability,
    Photon,
    IdleTime,
    /// Billed usage is used as the cost of something that is known only by its id.
    Billed,
    /// A field of the spec, by its path.
    Field(&'static str),
}

/// Where an assumed value came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Flag,
    Config,
    History,
    /// Worked out from the spec.
    Spec,
    /// Filled in by the cluster's policy.
    Policy,
    Default,
    /// Another thing's price is used.
    StandIn,
    /// The price is over a year old.
    OldPrice,
}

/// A setting's value, and where it came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sourced<T> {
    pub value: T,
    pub source: Source,
}

/// The assumptions and the unpriced parts that are gathered while something is priced.
#[derive(Debug, Clone, Default)]
pub struct Notes {
    pub assumptions: Vec<Assumption>,
    pub unpriced: Vec<Unpriced>,
}

/// Writes the name as the config and the JSON reports spell it.
impl Display for Assumed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Cloud => "cloud",
            Self::Region => "region",
            Self::Tier => "tier",
            Self::Duration => "duration",
            Self::Startup => "startup",
            Self::Utilization => "utilization",
            Self::RunsPerMonth => "runs_per_month",
            Self::Idle => "idle",
            Self::HoursPerMonth => "hours_per_month",
            Self::DbusPerHour => "dbus_per_hour",
            Self::Iterations => "iterations",
            Self::Size => "size",
            Self::Schedule => "schedule",
            Self::ScalesWith => "scales_with",
            Self::PhotonSpeedup => "photon_speedup",
            Self::DbuDiscount => "dbu_discount",
            Self::VmDiscount => "vm_discount",
            Self::Price => "price",
            Self::Prices => "prices",
            Self::Set => "set",
            Self::Availability => "availability",
            Self::Photon => "photon",
            Self::IdleTime => "idle time",
            Self::Billed => "billed",
            Self::Field(path) => path,
        })
    }
}

impl Assumed {
    /// Whether it says where compute is bought, and not how it is used.
    pub fn is_of_the_market(self) -> bool {
        matches!(self, Self::Cloud | Self::Region | Self::Tier)
    }
}

impl Serialize for Assumed {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Source {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Flag => "flag",
            Self::Config => "config",
            Self::History => "history",
            Self::Spec => "from the spec",
            Self::Policy => "from the policy",
            Self::Default => "default",
            Self::StandIn => "stand-in",
            Self::OldPrice => "old price",
        }
    }

    pub fn gives<T>(self, value: T) -> Sourced<T> {
        Sourced { value, source: self }
    }
}

impl Notes {
    /// Records a setting as used, and gives its value.
    pub fn assume<T: Display>(&mut self, name: Assumed, setting: Sourced<T>) -> T {
        self.assume_of(None, name, setting)
    }

    pub fn assume_of<T: Display>(&mut self, of: Option<&str>, name: Assumed, setting: Sourced<T>) -> T {
        let value = setting.value.to_string();
        self.assumptions.push(Assumption { name, value, source: setting.source, of: of.map(String::from) });
        setting.value
    }

    /// Records that a field of the spec is not known offline, and what it is taken to be.
    pub fn assume_unknown(&mut self, of: Option<&str>, field: &'static str, taken_as: &str) {
        self.assume_of(of, Assumed::Field(field), Source::Default.gives(format!("{taken_as} where it is unknown")));
    }

    pub fn extend(&mut self, other: &Self) {
        self.assumptions.extend_from_slice(&other.assumptions);
        self.unpriced.extend_from_slice(&other.unpriced);
    }
}
