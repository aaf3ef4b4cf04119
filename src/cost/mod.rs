//! What jobs, pipelines, clusters, warehouses and pools cost: list price times stated assumptions.
//!
//! A spec becomes a `Plan` of steps on priced compute. A plan gives a `Run`, a run and a trigger give a `YearlyUsage`,
//! and those give the bills of the clusters and pools that jobs share. A `Scenario` is all that with some things changed.
//! Each folder imports only from those that `docs/architecture.md` lists before it.

mod compute;
mod estimate;
mod inputs;
mod model;
mod money;
mod plan;
mod simulate;
mod what_if;

pub use compute::{ComputeKind, NodePrices, PriceList, PricedCluster, Vm, dbu_price, pool_availability, unlisted};
pub use estimate::{
    Activity, Alternative, Basis, Billed, BilledDbus, BilledLine, Change, Choice, Comparison, Estimate, FailedRuns,
    Grounds, HourlyPrice, Lane, Layout, Pace, Period, Premise, Priced, Reconciliation, Report, Tag, TagGroup, TaskSpan,
    Timeline, Total, Typical, TypicalSource, WorkflowEstimate,
};
pub use inputs::{
    Assumed, Assumption, AttributeOverride, Inputs, Measured, Notes, PriceBy, Reason, Selector, Settings, Source,
    Sourced, Unpriced,
};
pub use model::{CostModel, Figures, Scenario};
pub use money::{Axis, Case, Cases, Component, Cost, Split, Unit, round};
pub use plan::USUAL_DURATION;
pub use what_if::{
    Adjustable, AdjustableCluster, BilledCluster, Detail, Edit, NodePrice, NodeTime, ServerlessOrClassic, Sweep,
    WhatIf, job_cluster,
};
