//! Preregistered computational experiments.

pub mod audit;
pub mod commands;
pub mod difference;
pub mod digest;
pub mod engine;
pub mod error;
pub mod exec;
pub mod gate;
mod glob;
pub mod history;
pub mod judge;
pub mod lease;
pub mod number;
pub mod pins;
pub mod problem;
pub mod record;
pub mod report;
pub mod rows;
pub mod rules;
pub mod stats;
pub mod store;
pub mod study;
pub mod template;
pub mod terminal;
pub mod value;

/// The version that records are stamped with.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
