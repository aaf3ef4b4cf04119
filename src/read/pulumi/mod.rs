//! Pulumi: its names for the provider's arguments, its projects and stacks, YAML programs, and previews.

mod preview;
mod program;
mod project;
mod resource;
mod yaml;

pub(super) use preview::read as read_preview;
pub(super) use program::{may_hold_yaml_program, read};
pub(super) use project::{Project, SET_IN_A_STACK, Stack, is_settings_file};
pub(super) use resource::{Declaration, kind_of_class, snake_case};

/// The advice for everything that Pulumi would know and bricklint does not.
const CHECK_A_PREVIEW: &str = "check a preview instead: `pulumi preview --json --show-sames | bricklint check -`";
