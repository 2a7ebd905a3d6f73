//! Preregistered computational experiments.

pub mod digest;
pub mod record;
pub mod template;
pub mod value;
