//! What a record holds. The schemas derive from these types.

mod event;
mod handed;
mod machine;
mod mode;
mod plan;
mod routine;
mod table;
mod text;
mod verdict;
mod version;

pub use event::{Closing, Entry, Event, Session, Then, strict_json};
pub use handed::Handed;
pub use machine::Machine;
pub use mode::Mode;
pub use plan::{ArmPlan, Boundary, Cost, Gate, GatedBound, Plan, Projection};
pub use table::{ROW_COUNT, Table};
pub use text::{as_text, lines_of, parse_log};
pub use verdict::*;
pub use version::{ArmPin, Listing, Listings, Pins, Role, Version};

/// The format of the records that this version writes.
pub const FORMAT: u32 = 1;
