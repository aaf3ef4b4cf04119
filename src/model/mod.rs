//! What every reader gives and everything else consumes: resources in the REST API's shape, and findings.

mod bindings;
mod cluster;
mod compute;
mod dialect;
mod field;
mod finding;
pub mod free_form;
mod ignored;
mod intern;
mod inventory;
mod job;
mod json;
mod kind;
mod link;
mod map;
mod node;
mod node_query;
mod origin;
mod pipeline;
pub mod priced;
mod remedy;
mod resource;
mod scalar;
mod scheduler;
pub mod secret;
mod service;
mod snapshot;
mod tags;
mod trigger;
mod variable;

pub use bindings::{Bindings, Proxy};
pub use cluster::{
    ACCESS_MODE_ALIASES, Cluster, ClusterRole, ClusterType, SINGLE_NODE_SETTINGS, VIRTUAL_ATTRIBUTES,
    has_single_node_profile, older_access_mode,
};
pub use compute::{
    Availability, Cloud, Clouds, ClusterConfig, NodeRole, PoolConfig, Setting, Size, WarehouseConfig, WarehouseType,
};
pub use dialect::Dialect;
pub use field::Field;
pub use finding::{Excess, Finding, Related, RuleId, Severity, SharedCause, rule};
pub use ignored::IgnoredField;
pub use inventory::{BlankVariable, Inventory};
pub use job::{Compute, Task};
pub use kind::{Kind, Presets};
pub use link::IdField;
pub use map::{Entry, Fields, Map};
pub use node::{Lookup, Node, Reference, Unknown, Value};
pub use node_query::NodeQuery;
pub use origin::{Origin, Provenance};
pub use remedy::{Action, Change, Fixed, Remedy, Safety};
pub use resource::{
    DEFINITION_FIELDS, Dropped, Facts, Orchestration, ProviderTool, Recurrence, Resource, ResourceId, ResourceKey,
    Submitted,
};
pub use scalar::{Number, Text, parse_number};
pub use scheduler::{DayOfMonth, Firing, Period, Repetition, SchedulerTrigger, TaskRuns, TaskScheduler};
pub use service::{Meter, Metering, Service, Unmetered, Up};
pub use snapshot::Snapshot;
pub use trigger::{Starts, TRIGGER_FIELDS, Trigger};
pub use variable::{Variable, VariableScope};
