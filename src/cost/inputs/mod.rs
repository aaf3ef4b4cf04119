//! What a figure depends on besides the specs, and the record of what it assumed or left out.

mod assumption;
mod attribute_override;
mod cluster_override;
mod ignored;
mod matching;
mod measured;
mod resource_override;
mod selector;
mod settings;
mod specs;
mod unpriced;

pub use assumption::{Assumed, Assumption, Notes, Source, Sourced};
pub use attribute_override::AttributeOverride;
pub use ignored::ignored_values;
pub use measured::{BillEntry, Measured, per_month};
pub use selector::Selector;
pub use settings::{Scope, Settings};
pub use specs::{EditedResources, Inputs};
pub use unpriced::{PriceBy, Reason, Unpriced, known, known_count};
