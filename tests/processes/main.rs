//! Arms as real processes, under the real binary.

#[path = "../common/mod.rs"]
mod common;
mod failures;
mod measurements;
mod modes;
mod output;
mod signals;
mod steps;
