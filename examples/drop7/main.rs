//! A Drop7 simulator and player: the workload of the studies in `prereg/`. See `README.md`.
//!
//! It uses only `std`, so `rustc` alone builds it. Its floating point is limited to `+ - * /` and
//! `sqrt`, which IEEE 754 fixes exactly, so every machine gives the same results.

mod board;
mod commands;
mod features;
mod game;
mod grade;
mod imitate;
mod json;
mod leaf;
mod luck;
mod model;
mod options;
mod play;
mod positions;
mod rank;
mod rules;
mod search;
mod selftest;
#[cfg(test)]
mod tests;
mod train;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    match commands::run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("drop7: {message}");
            ExitCode::FAILURE
        }
    }
}
