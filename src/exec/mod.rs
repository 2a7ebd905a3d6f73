//! Runs arms, here or on a cluster, and turns what they print into rows.
//!
//! A [`Pool`] has one thread for each slot. A slot either runs its jobs itself or passes them to
//! an agent, which is this same code at the far end of a launcher.

mod board;
mod cluster;
mod host;
mod invocation;
mod last_row;
mod meter;
mod once;
mod output;
mod pool;
mod search_path;
mod slot;
mod step;
mod task;
#[allow(unsafe_code)]
mod unix;
mod worker;

use task::Halt;

pub use cluster::{Launcher, LauncherError, agent};
pub use host::{load_average, machine};
pub use meter::use_foreword_on_path;
pub use pool::Pool;
pub use step::run_step;
pub use task::{Failure, Job, Outcome, Program, Report, Setup, Task, Unit, Usage};
pub use unix::{Interrupt, keep_freed_memory};

#[cfg(test)]
mod tests;
