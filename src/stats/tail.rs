//! Room in a mean's bound for a long tail that the sample has begun to show.
//!
//! The samples that mislead are those that missed most of the tail, so Hall's correction is too
//! small on exactly them. A paired difference then looks symmetric, though each arm is still skewed.

use super::distributions::normal_critical;
use super::method::Side;
use super::moments::Moments;

/// A skew within this many standard errors of zero is taken as a normal sample's.
const NOISE: f64 = 2.0;
/// These were set by simulation, on lognormal scores.
const MOST_EXCESS: f64 = 2.0;
const ROOM: f64 = 38.0;
/// The room falls as 1/n up to this many units, and as 1/n² beyond.
const SMALL: f64 = 32.0;
/// How many sds beyond its stand-in a dropped unit may lie, for each unit of excess skew.
const BEYOND: f64 = 0.5;

/// The shape of one of the columns that add up to each unit's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    sd: f64,
    skew: f64,
}

impl Term {
    /// The column times `weight`. `None` if it has no finite spread.
    pub fn of(weight: f64, column: &[f64]) -> Option<Term> {
        let Moments { sd, skew, .. } = Moments::of(column)?;
        Some(Term { sd: weight.abs() * sd, skew: weight.signum() * skew })
    }
}

/// The skews of the values and of their terms, each with the weight that it has in the whole.
#[derive(Clone, Debug, Default)]
pub struct Tails(Vec<(f64, f64)>);

impl Tails {
    pub fn of(whole: &Moments, terms: &[Term]) -> Tails {
        let weighted = |term: &Term| {
            // A term adds to the third moment as the cube of its spread.
            let share = if term.sd < whole.sd { term.sd / whole.sd } else { 1.0 };
            (term.skew, share * share * share)
        };
        Tails(terms.iter().map(weighted).chain([(whole.skew, 1.0)]).collect())
    }

    /// The most skew towards `side` that `n` normal units would not explain.
    fn excess(&self, side: Side, n: usize) -> f64 {
        let noise = NOISE * (6.0 / n as f64).sqrt();
        let excess = |(skew, weight): &(f64, f64)| {
            weight * (side.sign() * skew - noise).clamp(0.0, MOST_EXCESS)
        };
        self.0.iter().map(excess).fold(0.0, f64::max)
    }

    pub fn show_in(&self, n: usize) -> bool {
        self.excess(Side::Lower, n) + self.excess(Side::Upper, n) > 0.0
    }

    /// The standard errors to add to a bound on `n` units, of which some stand in for dropped ones.
    pub fn room(&self, side: Side, alpha: f64, n: usize, stand_ins: usize) -> f64 {
        let excess = self.excess(side, n);
        if excess == 0.0 {
            return 0.0;
        }
        let (z, n) = (normal_critical(alpha), n as f64);
        let unseen = ROOM * (SMALL / n).min(1.0) * (2.0 * z * z + 1.0) / (6.0 * n);
        excess * (unseen + BEYOND * stand_ins as f64 / n.sqrt())
    }
}
