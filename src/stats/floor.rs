//! The floor: the smallest true effect that a planned study detects with the stated power.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::distributions::{
    NoncentralT, noncentral_t_quantile, normal_critical, normal_quantile, t_critical,
};
use super::method::{NoBound, Side};
use super::solve::{MOST_UNITS, first_true};

pub const MIN_PILOT: usize = 3;

/// `noncentral-t` allows for the noise in a pilot's sd; `normal` takes that sd as known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FloorMethod {
    #[default]
    NoncentralT,
    Normal,
}

/// What a planned study must be able to show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub method: FloorMethod,
    pub alpha: f64,
    pub power: f64,
    /// The cost of early looks, as a factor on the units needed.
    pub inflation: f64,
    pub planned: usize,
    /// Zero for none.
    pub min_sd: f64,
    /// The bound that must clear the threshold.
    pub side: Side,
    pub threshold: f64,
    pub target: f64,
    /// The covariate's units for each paired unit; 1 without a covariate.
    pub units_factor: f64,
}

impl Goal {
    /// From the threshold to the target; negative if the target is on the failing side.
    pub fn distance(&self) -> f64 {
        self.side.sign() * (self.threshold - self.target)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floor {
    pub sd: f64,
    /// A distance from the threshold.
    pub floor: f64,
    /// It can be false with a floor below the target, if the method has no bound on so few units.
    pub admitted: bool,
    /// The smallest cohort that would be admitted at this inflation, up to 10¹².
    pub units_needed: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoFloor {
    #[error(
        "a pilot needs {MIN_PILOT} independent units with rows and has {units}; run a larger pilot (16 or more is advised)"
    )]
    SmallPilot { units: usize },
    #[error(
        "the pilot has no spread, and a floor of 0 is not power; check that the arms differ and use their seeds, or state min_sd"
    )]
    NoSpread,
    #[error(
        "its target_effect is a value that a rate cannot take; state it as a share, such as 0.05 for five points"
    )]
    ImpossibleRate,
    #[error("on the pilot, {0}")]
    NoBound(NoBound),
}

/// One unit's spread, and how well it is known.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub sd: f64,
    /// Infinite if the sd is known.
    pub df: f64,
    /// The fewest units on which the method gives a bound.
    pub least_units: usize,
    /// On n units, the method's bound reaches 1 + room/√n times as far as Student's.
    pub room: f64,
}

impl Spread {
    pub fn floor(self, goal: &Goal) -> Floor {
        let sd = self.sd.max(goal.min_sd);
        let floor_at = |units: usize| {
            let units = units.max(1) as f64;
            let widening = 1.0 + self.room / units.sqrt();
            let errors = match goal.method {
                FloorMethod::NoncentralT => noncentral_t_quantile(
                    goal.power,
                    self.df,
                    widening * t_critical(goal.alpha, units - 1.0),
                ),
                FloorMethod::Normal => {
                    widening * normal_critical(goal.alpha) + normal_quantile(goal.power)
                }
            };
            (sd * errors * (goal.inflation / units).sqrt()).min(f64::MAX)
        };
        let (floor, distance) = (floor_at(goal.planned), goal.distance());
        let detects = |floor: f64| distance > 0.0 && floor <= distance;
        // The floor falls nearly as 1/√n, so two rounds of that rule land beside the answer.
        let scaled = |units: f64, floor: f64| {
            (units * (floor / distance) * (floor / distance)).clamp(2.0, MOST_UNITS as f64)
        };
        let near = (scaled(goal.planned as f64, floor).round() as usize).max(self.least_units);
        let at_near = floor_at(near);
        let guess = scaled(near as f64, at_near);
        Floor {
            sd,
            floor,
            admitted: detects(floor) && goal.planned >= self.least_units,
            units_needed: first_true(
                |units| detects(if units == near { at_near } else { floor_at(units) }),
                self.least_units,
                MOST_UNITS,
                guess,
            ),
        }
    }
}

/// The floor for a stated sd, which came from `pilot` units or is taken as known.
pub fn floor_from_sd(sd: f64, pilot: Option<usize>, goal: &Goal) -> Floor {
    let df = pilot.map_or(f64::INFINITY, |units| units as f64 - 1.0);
    Spread { sd, df, least_units: 2, room: 0.0 }.floor(goal)
}

/// The units needed, given the floor `at` each size: the looks' places, and so their cost, move a
/// little with the cohort's size.
pub fn settle_with_looks(guess: usize, at: impl Fn(usize) -> Option<Floor>) -> Option<usize> {
    let near = at(at(guess)?.units_needed?)?.units_needed;
    let growing = std::iter::successors(near, |units| Some(units + 1 + units / 1000));
    growing.take(50).find(|&units| at(units).is_some_and(|floor| floor.admitted))
}

/// The power of a one-sided t test on `n` normal differences.
pub fn paired_t_power(n: f64, effect: f64, sd: f64, alpha: f64) -> f64 {
    let shift = if effect == 0.0 { 0.0 } else { (effect / sd * n.sqrt()).clamp(-1e300, 1e300) };
    (1.0 - NoncentralT::new(n - 1.0, shift).cdf(t_critical(alpha, n - 1.0))).clamp(0.0, 1.0)
}
