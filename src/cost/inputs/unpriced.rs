//! A part of a bill that has no figure: why, and what would give it one. `crate::words` puts these into English.

use super::assumption::Assumed;
use crate::model::{Field, Kind, Node, Setting, Value};
use crate::pricing::{Cloud, Market, Sku};

/// A part of a bill that has no price.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unpriced {
    /// The part, such as "cluster main".
    pub what: String,
    pub reason: Box<Reason>,
    pub remedy: Option<PriceBy>,
}

/// Why something has no price.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Reason {
    /// A field is not known offline. `source` is its expression, and `hint` its reader's advice.
    Unknown {
        path: String,
        source: Option<String>,
        hint: Option<String>,
    },
    NotSet(String),
    Unusable(String),
    /// A field is written and has no effect. `resembles` is the field that its name is probably a misspelling of.
    Ignored {
        name: String,
        resembles: Option<String>,
    },
    LeftToPolicy(String),
    LeftToService(String),
    /// The reason lies in the spec of the cluster's pool.
    InPool(Box<Reason>),
    IdNotFound(Kind, String),
    NameNotFound(Kind, String),
    UnknownId {
        kind: Kind,
        source: String,
        hint: Option<String>,
    },
    NotRead(Kind),
    NoJobCluster(String),
    PartlyRead,
    UnreadableBefore,
    UnreadableNow,
    UnknownCount,
    UnknownTag,
    MinAboveMax,
    TooManyWorkers(i64),
    OtherCloud {
        node_type: String,
        home: Cloud,
        cloud: Cloud,
    },
    NoDbuRate(String),
    NoDbuPrice(Sku, Market),
    /// A billed SKU, by its name in the billing tables.
    NoSkuPrice(String),
    /// It is known only by its id, so its bill or its settings tell its DBUs and nothing tells its VMs.
    OnlyDbusKnown,
    NoPhotonMultiplier(Sku),
    NoVmPrice {
        node_type: String,
        is_spot: bool,
        cloud: Cloud,
    },
    NoGpuPrice(String, Market),
    NoWarehouseSize(String, Cloud),
    NoServiceRate {
        product: &'static str,
        size: String,
        cloud: Cloud,
    },
    /// Nothing published says how many DBUs this field of a service adds.
    NoRateFor(&'static str),
    BilledByUse,
    ScalesToZero,
    Serverless,
    InputsKnownAtRunTime,
    OnOneBranch,
    RepeatedUntil,
    UnreadTrigger,
    CircleOfTasks,
    CircleOfJobs,
    /// Other jobs start it in more than this many ways.
    TooManyStarts(usize),
    NoSchedule,
    OneTimeRun,
    StartedByEvents,
    InvalidSchedule {
        error: String,
        in_quartz: Option<String>,
    },
    WorkflowHasNoSchedule,
    InvalidWorkflowSchedule(String),
    WorkflowFansOut,
    /// A reader's own words for why it cannot tell when an outside scheduler starts the job.
    Scheduler(String),
    UncountedUser,
    NoScheduledUser,
    Continuous,
}

/// The setting that would price a part.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PriceBy {
    /// A key of `[usage]`, or the cloud.
    Setting(Assumed),
    /// `dbus_per_hour` in a service's own table, which is in this table of `[usage]`.
    ServiceRate(&'static str),
    /// `--set` with this attribute.
    Attribute(String),
    /// A key of `[prices]`.
    Price(String),
}

impl Reason {
    /// Whether run history or billed usage would settle it.
    pub fn is_measurable(&self) -> bool {
        use Kind::{Cluster, Job, Pipeline, Warehouse};
        matches!(
            self,
            Self::Serverless
                | Self::ScalesToZero
                | Self::NoSchedule
                | Self::StartedByEvents
                | Self::WorkflowHasNoSchedule
                | Self::IdNotFound(Cluster | Job | Pipeline | Warehouse, _)
        )
    }
}

impl Unpriced {
    /// An unpriced part that has no name yet. [`Self::about`] names it.
    pub fn because(reason: Reason) -> Self {
        Self { what: String::new(), reason: Box::new(reason), remedy: None }
    }

    /// An unpriced part for a field that is unknown offline, not set or not usable.
    pub fn unknown(spec: &Node, path: &str) -> Self {
        let mut node = spec;
        for key in path.split('.') {
            let Some(child) = node.child(key) else { break };
            node = child;
        }
        let (field, path) = (spec.field(path), path.to_owned());
        Self::because(match (node.as_unknown(), field) {
            (Some(own), _) => Reason::Unknown { path, source: Some(own.source.clone()), hint: own.hint.clone() },
            (None, Field::Unknown) => Reason::Unknown { path, source: None, hint: None },
            (None, Field::Absent) => Reason::NotSet(path),
            (None, Field::Known(_)) => Reason::Unusable(path),
        })
    }

    /// An unpriced part for an id that names no resource that was read.
    pub fn not_found(kind: Kind, id: &Node) -> Self {
        Self::because(match (&id.value, id.to_text()) {
            (_, Some(id)) => Reason::IdNotFound(kind, id),
            (Value::Unknown(unknown), _) => match &unknown.lookup {
                Some(lookup) => Reason::NameNotFound(kind, lookup.name.clone()),
                None => Reason::UnknownId { kind, source: unknown.source.clone(), hint: unknown.hint.clone() },
            },
            _ => Reason::NotRead(kind),
        })
    }

    pub fn about(self, what: impl Into<String>) -> Self {
        Self { what: what.into(), ..self }
    }

    pub fn priced_by(self, remedy: PriceBy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    pub fn set(self, setting: Assumed) -> Self {
        self.priced_by(PriceBy::Setting(setting))
    }

    pub fn set_attribute(self, path: &str) -> Self {
        self.priced_by(PriceBy::Attribute(path.into()))
    }
}

/// The value of a setting that a price cannot do without.
pub fn known<T>(setting: Setting<T>) -> Result<T, Unpriced> {
    setting.value.known().ok_or_else(|| Unpriced::unknown(setting.spec, setting.path))
}

/// The value of a count that a price cannot do without. It must be from 0 to `most`.
pub fn known_count(setting: Setting<i64>, most: i64) -> Result<i64, Unpriced> {
    known(Setting { value: setting.value.and_then(|count| (0..=most).contains(&count).then_some(count)), ..setting })
}
