//! Bounds on smooth statistics from their values with each unit left out.

use super::distributions::{normal_critical, t_critical};
use super::method::{NoBound, Side, finite};
use super::moments::{Moments, correlation, dot, sum};
use super::pivot::Pivot;

/// An sd's upper bound reaches at least 1 + this/√n times as far as on normal rows. Set by simulation.
const SD_ROOM: f64 = 7.0;
/// The same for the scatter about a correlation's line, and for the spread along it.
const SCATTER_ROOM: f64 = 5.0;
const LINE_ROOM: f64 = 2.5;

/// The scale on which a statistic's error is closest to normal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Identity,
    Log,
    /// Fisher's z, for correlations.
    Atanh,
}

impl Link {
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Link::Identity => value,
            Link::Log => libm::log(value),
            Link::Atanh => libm::atanh(value.clamp(-1.0 + 1e-12, 1.0 - 1e-12)),
        }
    }

    pub fn invert(self, value: f64) -> f64 {
        match self {
            Link::Identity => value,
            Link::Log => libm::exp(value),
            Link::Atanh => libm::tanh(value),
        }
    }
}

/// The jackknife's standard error and skew on n − 1 degrees of freedom, and the fewer degrees that it is
/// worth when a few units carry it (Satterthwaite).
pub fn summarise(value: f64, without: &[f64]) -> Result<(Pivot, f64), NoBound> {
    let moments = Moments::of(without).ok_or(NoBound::RestsOnOneUnit)?;
    let df = moments.n as f64 - 1.0;
    // Differences in the last digits are rounding, not spread.
    let spread = if moments.sd > 1e-15 * value.abs() { moments.standard_error() } else { 0.0 };
    // Leaving out a high unit lowers the estimate, so the skew changes sign.
    let pivot =
        Pivot { center: value, standard_error: df * spread, n: moments.n, df, skew: -moments.skew };
    let steady_df = 2.0 * moments.n as f64 / (moments.kurtosis - 1.0).max(1.0);
    Ok((pivot, steady_df.min(df)))
}

pub fn plain(value: f64, without: &[f64]) -> Result<Pivot, NoBound> {
    Ok(summarise(value, without)?.0.symmetric())
}

/// The jackknife, with guards against what a small sample hides.
#[derive(Clone, Copy, Debug)]
pub struct Guarded {
    pub pivot: Pivot,
    /// The skew to expect if a large unit could have been as far out as any small one.
    pooled_skew: f64,
}

impl Guarded {
    /// `weights` holds each unit's rows over all other rows, or nothing if they are all alike.
    pub fn new(value: f64, without: &[f64], weights: &[f64]) -> Result<Guarded, NoBound> {
        let (pivot, df) = summarise(value, without)?;
        let weighted = without.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
        let effects: Vec<f64> =
            weighted.map(|(without, weight)| (value - without) / weight).collect();
        let pooled_skew = Moments::of(&effects).map_or(0.0, |effects| {
            let squares = dot(weights, weights);
            effects.skew * sum(weights.iter().map(|w| w * w * w)) / squares
                * (pivot.n as f64 / squares).sqrt()
        });
        Ok(Guarded { pivot: Pivot { df, ..pivot }, pooled_skew })
    }

    /// Student's value plus the first-order correction for an adverse skew.
    fn leaning(&self, side: Side, alpha: f64, skew: f64) -> f64 {
        let z = normal_critical(alpha);
        let lean = (side.sign() * skew).max(0.0) * (2.0 * z * z + 1.0)
            / (6.0 * (self.pivot.n as f64).sqrt());
        t_critical(alpha, self.pivot.df) + lean
    }

    /// The samples that mislead are those that missed the long tail, and they understate their skew too.
    /// So each skew is enlarged, by a factor that was set by simulation and falls towards one.
    pub fn enlarged(&self, side: Side, alpha: f64) -> f64 {
        let root_n = (self.pivot.n as f64).sqrt();
        let own = self.leaning(side, alpha, self.pivot.skew * (1.0 + 12.0 / root_n));
        own.max(self.leaning(side, alpha, self.pooled_skew * (1.0 + 4.0 / root_n)))
    }

    pub fn critical(&self, side: Side, alpha: f64) -> f64 {
        self.enlarged(side, alpha).max(self.pivot.critical(side, alpha))
    }
}

/// A lone statistic of second moments, which a sample that missed the tails makes look steadier than it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lone {
    Sd,
    Spearman,
    /// With the kurtosis of the rows' distances from the line.
    Pearson {
        scatter_kurtosis: f64,
    },
}

/// One smooth statistic, or a formula of several, on the scale of its link.
#[derive(Clone, Copy, Debug)]
pub struct Smooth {
    pub link: Link,
    guarded: Guarded,
    /// With the standard error that independent normal rows would give it.
    lone: Option<(Lone, f64)>,
}

impl Smooth {
    pub fn new(
        link: Link,
        value: f64,
        without: &[f64],
        weights: &[f64],
        lone: Option<(Lone, f64)>,
    ) -> Result<Smooth, NoBound> {
        let linked: Vec<f64> = without.iter().map(|&value| link.apply(value)).collect();
        Ok(Smooth { link, guarded: Guarded::new(link.apply(value), &linked, weights)?, lone })
    }

    /// How much further than usual a bound on `side` reaches near `threshold`, as the c in 1 + c/√n.
    pub fn room(&self, side: Side, threshold: f64) -> f64 {
        match self.lone {
            Some((Lone::Sd, _)) if side == Side::Upper => SD_ROOM,
            Some((Lone::Pearson { .. }, _)) => {
                let outwards = side.sign() * threshold;
                (LINE_ROOM * outwards).max(-SCATTER_ROOM * outwards)
            }
            _ => 0.0,
        }
    }

    pub fn standard_error(&self) -> f64 {
        self.guarded.pivot.standard_error.max(self.lone.map_or(0.0, |(_, error)| error))
    }

    pub fn bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        let pivot = self.guarded.pivot;
        pivot.require_spread()?;
        let z = normal_critical(alpha);
        let hall = pivot.critical(side, alpha) * pivot.standard_error;
        let guarded = || self.guarded.critical(side, alpha) * pivot.standard_error;
        let reach = match self.lone {
            None => guarded(),
            // Rows not yet seen can raise an sd without limit. A small sample is given room for them, and
            // a tail that is already heavier than a normal's is taken to go on.
            Some((Lone::Sd, normal_error)) if side == Side::Upper => {
                let heaviness = (pivot.standard_error / normal_error).clamp(1.0, 1.5);
                (hall * heaviness * heaviness)
                    .max(z * normal_error * (1.0 + SD_ROOM / (pivot.n as f64).sqrt()))
            }
            Some((Lone::Pearson { .. }, normal_error)) => guarded().max(z * normal_error),
            Some((_, normal_error)) => hall.max(z * normal_error),
        };
        let bound = pivot.center + side.sign() * reach;
        finite(self.link.invert(match self.lone {
            // An unseen outlier in one column weakens a correlation, and one in both strengthens it, but
            // neither reverses it. The sinh of Fisher's z is the spread along the line over the scatter.
            Some((Lone::Pearson { scatter_kurtosis }, _)) => {
                let heaviness = ((scatter_kurtosis - 1.0) / 2.0).clamp(1.0, 4.0).sqrt();
                let root_n = (pivot.n as f64).sqrt();
                let stretch = match side.sign() * bound < 0.0 {
                    true => -(SCATTER_ROOM / root_n + 2.0 * (heaviness - 1.0)),
                    false => LINE_ROOM / root_n,
                };
                libm::asinh(libm::sinh(bound) * libm::exp(reach * stretch))
            }
            _ => bound,
        }))
    }
}

/// A ratio, bounded by Fieller's argument: the bound is the r at which top − r·bottom is just told from zero.
#[derive(Clone, Debug)]
pub struct Ratio {
    value: f64,
    /// Without each unit: top − value·bottom, and bottom, each divided by the whole bottom.
    residual: Vec<f64>,
    bottom: Vec<f64>,
    weights: Vec<f64>,
}

impl Ratio {
    pub fn new(top: f64, bottom: f64, tops: &[f64], bottoms: &[f64], weights: &[f64]) -> Ratio {
        let value = top / bottom;
        Ratio {
            value,
            residual: tops.iter().zip(bottoms).map(|(t, b)| (t - value * b) / bottom).collect(),
            bottom: bottoms.iter().map(|b| b / bottom).collect(),
            weights: weights.to_vec(),
        }
    }

    pub fn bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        let residual = plain(self.value, &self.residual)?;
        residual.require_spread()?;
        let bottom_error = plain(1.0, &self.bottom)?.standard_error;
        let shared = side.sign() * correlation(&self.residual, &self.bottom).unwrap_or(0.0);
        let mut reach = 0.0;
        // The critical value depends on the skew at the bound, so each round refines the one before.
        for _ in 0..3 {
            let shift = side.sign() * reach;
            let at_bound: Vec<f64> =
                self.residual.iter().zip(&self.bottom).map(|(r, b)| r - shift * b).collect();
            let critical = Guarded::new(-shift, &at_bound, &self.weights)?.critical(side, alpha);
            let wobble = critical * bottom_error;
            let narrowing =
                (1.0 - wobble * wobble * (1.0 - shared * shared)).sqrt() + shared * wobble;
            if narrowing.is_nan() || narrowing <= 0.0 {
                return Err(NoBound::NearZero);
            }
            reach = critical * residual.standard_error / narrowing;
        }
        finite(self.value + side.sign() * reach)
    }
}
