//! What a record holds. The schemas derive from these types.

mod machine;
mod mode;

pub use machine::Machine;
pub use mode::Mode;
