//! What each figure is held to.

use crate::{errors::Case, shape::Shape};

/// Error rates are held to their bound from this many units.
pub const LEAST_UNITS: usize = 32;
pub const LEAST_POWER: f64 = 75.0;

/// For the savings: false passes, and power at the target.
pub const MOST_FALSE_PASSES: f64 = 5.5;
pub const LEAST_STAGED_POWER: f64 = 78.0;
/// The most that `plan`'s expected units may differ from the simulated, as a share of the baseline.
pub const ADVICE_TOLERANCE: f64 = 0.04;

/// Cells that miss for a reason that `docs/calibration.md` gives: the row, the column, and a rate
/// half a point above the one measured, past which they have got worse.
const STATED_LIMITS: &[(&str, &str, f64)] = &[
    ("paired mean", "lognormal 1", 9.2),
    ("one mean", "lognormal 1", 10.4),
    ("one mean", "lognormal ½", 7.2),
    ("`auto`", "lognormal ½", 7.2),
    ("paired mean, covariate ×4", "lognormal 1", 7.5),
    ("`and` of 3", "lognormal ½", 7.4),
    ("Holm, 3 claims", "lognormal ½", 7.4),
    ("`every` of 3", "lognormal ½", 7.6),
    ("`at_least` 2 of 3", "lognormal ½", 7.1),
    ("`or`", "skew −2", 8.2),
    ("ten looks", "lognormal ½", 8.1),
    ("ten looks", "skew −2", 8.8),
    ("best 2% dropped", "lognormal ½", 8.2),
    ("worst 2% dropped", "skew −2", 8.8),
    ("`and` of 3", "70% tied", 8.1),
    ("Holm, 3 claims", "70% tied", 8.1),
    ("`every` of 3", "70% tied", 8.7),
    ("`at_least` 2 of 3", "70% tied", 8.1),
    ("ten looks", "70% tied", 7.6),
    ("best 2% dropped", "70% tied", 8.8),
    ("ten looks, sorted by size", "clusters", 7.6),
    ("difference", "97%, 99%, nested", 8.0),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Holds,
    /// A method that a study must ask for by name, and that promises nothing.
    Named,
    StatedLimit,
    Miss,
}

impl Standing {
    pub fn of(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Miss }
    }

    /// Of the gap between `plan`'s expected units and the simulated. `plan` takes scores as normal,
    /// and `docs/saving-compute.md` states what that costs on the real ones.
    pub fn of_advice(gap: f64, real_scores: bool) -> Self {
        match gap.abs() {
            ..=ADVICE_TOLERANCE => Self::Holds,
            ..=0.05 if real_scores => Self::StatedLimit,
            _ => Self::Miss,
        }
    }

    /// Of a false pass or false fail rate, in percent, at α = 5%.
    pub fn of_error(case: &Case, n: usize, rate: f64) -> Self {
        let bound = if case.population.shape == Shape::SkewMinusTwo { 7.5 } else { 6.5 };
        let stated = |&(row, column, most): &(&str, &str, f64)| {
            (row, column) == (case.row, case.column) && rate <= most
        };
        match case.row {
            _ if n < LEAST_UNITS || rate <= bound => Self::Holds,
            "`t`" | "`bootstrap`" => Self::Named,
            _ if STATED_LIMITS.iter().any(stated) => Self::StatedLimit,
            _ => Self::Miss,
        }
    }
}
