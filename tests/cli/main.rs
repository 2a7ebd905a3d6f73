//! The first five minutes, on the real binary: `new`, `status`, `floor`, the help and the terminal.

#[path = "../common/mod.rs"]
mod common;
mod floor;
mod library;
mod new;
mod status;
mod terminal;
