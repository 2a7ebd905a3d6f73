//! Preregistered computational experiments.

pub mod digest;
pub mod problem;
pub mod record;
pub mod rules;
pub mod stats;
pub mod template;
pub mod value;
