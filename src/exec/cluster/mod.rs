//! Slots on other machines: agents, started by a launcher, that speak lines of JSON.

mod agent;
mod assignment;
mod launcher;
mod remote;
mod wire;

pub use agent::agent;
pub use launcher::{Launcher, LauncherError};
pub use remote::keep_an_agent;
pub use wire::Order;
