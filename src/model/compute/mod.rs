//! Clusters, pools and warehouses as they will run. Policies, rules and prices ask these, and not the specs.

mod cloud;
mod cluster;
mod deployed_cloud;
mod pool;
mod setting;
mod warehouse;

pub use cloud::{Availability, Cloud};
pub use cluster::{ClusterConfig, NodeRole, Size};
pub use deployed_cloud::Clouds;
pub use pool::PoolConfig;
pub use setting::Setting;
pub use warehouse::{WarehouseConfig, WarehouseType};
