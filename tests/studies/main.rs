//! Whole studies, through the real binary.

mod combined;
#[path = "../common/mod.rs"]
mod common;
mod crash;
mod each;
mod errors;
mod files;
mod looks;
mod properties;
mod real;
mod rules;
mod spine;
mod tails;
mod units;

use common::{Project, Ran};
use serde_json::Value as Json;

/// Evenly spaced values in a scrambled order, with exactly this mean and sd and no skew. Each
/// `shuffle` gives another order.
fn sample(n: usize, mean: f64, sd: f64, shuffle: u32) -> Vec<f64> {
    let spread = (n as f64 * (n as f64 + 1.0) / 12.0).sqrt();
    let mut values: Vec<f64> =
        (0..n).map(|at| mean + sd * (at as f64 - (n as f64 - 1.0) / 2.0) / spread).collect();
    let mut random = foreword::stats::Mulberry32::new(shuffle);
    for at in (1..n).rev() {
        values.swap(at, random.next_u32() as usize % (at + 1));
    }
    values
}

/// A table whose rows are seeds from 0.
fn table(columns: &[(&str, Vec<f64>)]) -> String {
    let header: String = columns.iter().map(|(name, _)| format!(",{name}")).collect();
    let row = |seed: usize| {
        format!(
            "{seed}{}\n",
            columns.iter().map(|(_, values)| format!(",{}", values[seed])).collect::<String>()
        )
    };
    format!("seed{header}\n{}", (0..columns[0].1.len()).map(row).collect::<String>())
}

/// A study of one `data` arm, `a`, on all of the rows of this table.
fn of_table(table: &str, rest: &str) -> Project {
    let project = Project::with(&format!(
        "format = 1\n[arms.a]\ndata = \"a.csv\"\n[cohorts.main]\nrole = \"confirm\"\n{rest}"
    ));
    project.write("a.csv", table);
    project
}

/// An estimate named after the column that it is the mean of.
fn mean_of(column: &str, target: f64) -> String {
    format!("[estimates.{column}]\nvalue = \"mean(a.{column})\"\ntarget_effect = {target}\n")
}

fn hypothesis(name: &str, pass: &str) -> String {
    format!("[hypotheses.{name}]\npass = '{pass}'\n")
}

/// The verdict of a run that exits with `code`, and whose record then audits clean.
#[track_caller]
fn verdict(project: &Project, code: i32) -> Json {
    let verdict = Ran::exits(project.run(), code).json();
    project.foreword("audit results/s").exits(0);
    verdict
}

#[track_caller]
fn assert_near(found: &Json, expected: f64, tolerance: f64) {
    let number = found.as_f64().unwrap_or_else(|| panic!("{found} is not a number"));
    assert!(
        (number - expected).abs() <= tolerance,
        "{number} is not within {tolerance} of {expected}"
    );
}
