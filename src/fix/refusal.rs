//! Why an edit is not made.

use std::fmt;

use crate::model::Resource;
use crate::source::Location;
use crate::text;

/// The reason for refusing an edit. Resources are named as [`describe`] names them.
#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    /// The file is generated, excluded, read-only or a snapshot's, or the value is computed.
    NotEditable(String),
    /// The variable or anchor is also used outside the resources that were read.
    AlsoReaches(Location),
    AlsoChanges(String),
    /// When the edited files are read again, the resource is not as intended.
    Inexact(String),
    NewError(String),
    /// The config would be invalid, for this reason.
    InvalidSetting(String),
    RestsOnAnother,
    /// No trial showed that the edit works.
    Unconfirmed,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotEditable(what) => write!(f, "{what} is not written in a place that bricklint can edit"),
            Self::AlsoReaches(place) => {
                write!(f, "the edit would also change the value at {}:{}", place.file, place.line)
            }
            Self::AlsoChanges(resource) => write!(f, "the edit would also change {resource}"),
            Self::Inexact(resource) => write!(f, "no single edit would make only that change to {resource}"),
            Self::NewError(error) => write!(f, "the edit would cause a new error: {error}"),
            Self::InvalidSetting(error) => write!(f, "the config would not be valid: {error}"),
            Self::RestsOnAnother => f.write_str("it builds on an earlier change that cannot be made"),
            Self::Unconfirmed => f.write_str("bricklint could not confirm that the edit makes only that change"),
        }
    }
}

/// A resource's name with its target, such as "job nightly in target prod".
pub(super) fn describe(resource: &Resource) -> String {
    match text::named_target(resource.target.as_deref()) {
        Some(target) => format!("{} in target {target}", resource.describe()),
        None => resource.describe(),
    }
}
