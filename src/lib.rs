//! Preregistered computational experiments.

pub mod difference;
pub mod digest;
pub mod exec;
pub mod glob;
pub mod pins;
pub mod gate;
pub mod history;
pub mod judge;
pub mod lease;
pub mod number;
pub mod problem;
pub mod record;
pub mod rows;
pub mod rules;
pub mod stats;
pub mod study;
pub mod template;
pub mod value;
