//! The rule that a bound needs sixteen values, counting the commonest only once.
//!
//! Mostly tied data hide their spread in a few units, and a t bound on them is wrong far too often.

use super::distributions::binomial_tail;
use super::method::NoBound;
use super::solve::{MOST_UNITS, first_true};

pub const MIN_VALUES: usize = 16;

/// How many values a sample has under the rule.
#[derive(Clone, Copy, Debug)]
pub struct Variety {
    pub units: usize,
    pub values: usize,
}

impl Variety {
    pub fn of(values: &[f64]) -> Variety {
        let mut keys: Vec<u64> = values.iter().map(|&value| tie_key(value)).collect();
        keys.sort_unstable();
        let commonest = keys.chunk_by(|a, b| a == b).map(<[u64]>::len).max().unwrap_or(1);
        Variety { units: values.len(), values: values.len() + 1 - commonest }
    }

    /// Like `of`, but it stops counting once the rule is met, which more units cannot undo.
    pub fn at_a_glance(values: &[f64]) -> Variety {
        let start = Variety::of(&values[..values.len().min(2 * MIN_VALUES)]);
        if start.values >= MIN_VALUES { start } else { Variety::of(values) }
    }

    pub fn require(self) -> Result<(), NoBound> {
        match self.values {
            MIN_VALUES.. => Ok(()),
            1 if self.units > 1 => Err(NoBound::NoSpread),
            values => Err(NoBound::TooFewValues { values }),
        }
    }

    /// The units that meet the rule with probability `power`, if they tie as often as these.
    pub fn units_needed(self, power: f64) -> usize {
        // With no spread at all, the plan rests on a stated sd and the pilot says nothing of ties.
        if self.values == self.units || self.values <= 1 {
            return MIN_VALUES;
        }
        let share = (self.values - 1) as f64 / self.units as f64;
        let others = (MIN_VALUES - 1) as f64;
        let enough = |n| binomial_tail(others, n as f64, share) >= power;
        let most = if self.values >= MIN_VALUES { self.units } else { MOST_UNITS };
        first_true(enough, MIN_VALUES, most, others / share).unwrap_or(most)
    }
}

/// Equal for values that agree to about twelve digits, so that rounding in `a - b` does not break a tie.
pub fn tie_key(value: f64) -> u64 {
    const DROPPED_BITS: u32 = 12;
    (value + 0.0).to_bits().wrapping_add(1 << (DROPPED_BITS - 1)) >> DROPPED_BITS
}
