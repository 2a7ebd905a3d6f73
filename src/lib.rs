//! Preregistered computational experiments.

pub mod digest;
pub mod record;
pub mod stats;
pub mod template;
pub mod value;
