//! What a record holds. The schemas derive from these types.

mod machine;

pub use machine::Machine;
