//! Preregistered computational experiments.

pub mod digest;
pub mod problem;
pub mod record;
pub mod stats;
pub mod rules;
pub mod template;
pub mod value;
