//! Pulumi: its names for the provider's arguments, its projects and stacks, YAML programs, and previews.

mod project;
mod resource;

pub(super) use project::{Project, Stack};
pub(super) use resource::{Declaration, kind_of_class, snake_case};
