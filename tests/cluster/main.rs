//! Runs through agents. Those on Slurm are ignored by default; `scripts/slurm.sh` provides one:
//!
//!     scripts/slurm.sh cargo test --test cluster -- --ignored

#[path = "../common/mod.rs"]
mod common;
mod prefix;
mod slurm;
