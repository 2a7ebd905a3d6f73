//! Sets of units, who holds them, and who may open them.

mod conflict;
mod map;
mod set;
mod standing;

pub use conflict::{Bank, Conflict, clashes, conflicts, free_range, own_conflicts, taken};
pub use map::{Holding, Tenure, map};
pub use set::{Holdings, UnitSet};
pub use standing::{Opened, Standing, Trace, Traces};

/// The space of every seed whose cohort names no other.
pub const DEFAULT_SPACE: &str = "default";
