//! Measures foreword's error rates, power and savings on simulated studies, and prints the tables of
//! `docs/calibration.md` and `docs/saving-compute.md`. It exits 1 if a figure misses its bound.

mod bounds;
mod cases;
mod errors;
mod estimates;
mod population;
mod power;
mod random;
mod rules;
mod savings;
mod shape;
mod tables;
#[cfg(test)]
mod tests;
mod trial;

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;

use tables::Report;

#[derive(Parser)]
pub struct Options {
    /// Runs only the cells whose name holds all of these, as in `methods: IQM on normal`
    filters: Vec<String>,
    /// Simulated studies for each cell
    #[arg(long, default_value = "20000")]
    studies: std::num::NonZeroUsize,
    /// Units or clusters in a study
    #[arg(long, value_delimiter = ',', default_value = "16,32,64,256")]
    sizes: Vec<usize>,
    /// A folder that holds drop7/d5s7.csv and drop7/d4s7.csv
    #[arg(long, env = "FOREWORD_REAL_DATA")]
    real_data: Option<PathBuf>,
}

impl Options {
    fn selects(&self, cell: &str) -> bool {
        self.filters.iter().all(|filter| cell.contains(filter))
    }
}

fn main() -> ExitCode {
    let mut report = Report::new(Options::parse());
    report.errors("methods", cases::methods());
    report.errors("rates", cases::rates());
    report.errors("clusters", cases::clusters());
    report.errors("rules", cases::shapes());
    report.errors("named", cases::named());
    report.power();
    if let Err(error) = report.savings() {
        eprintln!("cannot read the real scores: {error}");
        return ExitCode::from(2);
    }
    report.conclude()
}
