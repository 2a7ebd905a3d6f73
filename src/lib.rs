//! Preregistered computational experiments.

pub mod digest;
pub mod exec;
pub mod glob;
pub mod pins;
pub mod problem;
pub mod record;
pub mod rows;
pub mod rules;
pub mod stats;
pub mod template;
pub mod value;
