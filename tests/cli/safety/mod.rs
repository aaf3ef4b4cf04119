//! Input that is too large, malformed or meant to do harm.

mod escaping;
mod limit_constants;
mod limits;
mod resource_exhaustion;
mod sandbox;
mod secrets;
mod writing;
mod wrong_types;
