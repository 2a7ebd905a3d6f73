//! What each figure is held to.

use crate::{errors::Case, power::Design, shape::Shape};

/// Error rates are held to their bound from this many units.
pub const LEAST_UNITS: usize = 32;
pub const LEAST_POWER: f64 = 75.0;

/// For the savings: false passes, and power at the target.
pub const MOST_FALSE_PASSES: f64 = 5.5;
pub const LEAST_STAGED_POWER: f64 = 78.0;
/// The most that `plan`'s expected units may differ from the simulated, as a share of the baseline.
pub const ADVICE_TOLERANCE: f64 = 0.04;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Holds,
    /// Out of bounds where nothing is promised: a method asked for by name, or power on skewed scores.
    Unpromised,
    Miss,
}

impl Standing {
    pub fn of(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Miss }
    }

    /// Of a design's power, in percent. The floor takes scores as normal.
    pub fn of_power(design: &Design, power: f64) -> Self {
        match design.population.shape {
            _ if power >= LEAST_POWER => Self::Holds,
            Shape::Lognormal(_) => Self::Unpromised,
            _ => Self::Miss,
        }
    }

    /// Of a false pass or false fail rate, in percent, at α = 5%.
    pub fn of_error(case: &Case, n: usize, rate: f64) -> Self {
        let bound = if case.population.shape == Shape::SkewMinusTwo { 7.5 } else { 6.5 };
        match case.row {
            _ if n < LEAST_UNITS || rate <= bound => Self::Holds,
            "`t`" | "`bootstrap`" => Self::Unpromised,
            _ => Self::Miss,
        }
    }
}
