//! Bounds on smooth statistics from their values with each unit left out.

use super::method::{NoBound, Side, finite};
use super::moments::{Moments, correlation};
use super::pivot::Pivot;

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

/// The jackknife's standard error and skew, on n − 1 degrees of freedom, with the kurtosis behind them.
fn summarise(value: f64, without: &[f64]) -> Result<(Pivot, f64), NoBound> {
    let moments = Moments::of(without).ok_or(NoBound::RestsOnOneUnit)?;
    let df = moments.n as f64 - 1.0;
    // Differences in the last digits are rounding, not spread.
    let spread = if moments.sd > 1e-15 * value.abs() { moments.standard_error() } else { 0.0 };
    // Leaving out a high unit lowers the estimate, so the skew changes sign.
    let pivot =
        Pivot { center: value, standard_error: df * spread, n: moments.n, df, skew: -moments.skew };
    Ok((pivot, moments.kurtosis))
}

pub fn plain(value: f64, without: &[f64]) -> Result<Pivot, NoBound> {
    Ok(summarise(value, without)?.0.symmetric())
}

/// With Hall's correction, and fewer degrees of freedom when a few units carry the variance (Satterthwaite).
pub fn guarded(link: Link, value: f64, without: &[f64]) -> Result<Pivot, NoBound> {
    let linked: Vec<f64> = without.iter().map(|&value| link.apply(value)).collect();
    let (pivot, kurtosis) = summarise(link.apply(value), &linked)?;
    Ok(Pivot { df: pivot.df.min(2.0 * pivot.n as f64 / (kurtosis - 1.0).max(1.0)), ..pivot })
}

/// A ratio, bounded by Fieller's argument: the bound is the r at which top − r·bottom is just told from zero.
#[derive(Clone, Debug)]
pub struct Ratio {
    value: f64,
    /// Without each unit: top − value·bottom, and bottom, each divided by the whole bottom.
    residual: Vec<f64>,
    bottom: Vec<f64>,
}

impl Ratio {
    pub fn new(top: f64, bottom: f64, tops: &[f64], bottoms: &[f64]) -> Ratio {
        let value = top / bottom;
        Ratio {
            value,
            residual: tops.iter().zip(bottoms).map(|(t, b)| (t - value * b) / bottom).collect(),
            bottom: bottoms.iter().map(|b| b / bottom).collect(),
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
            let critical = guarded(Link::Identity, 0.0, &at_bound)?.critical(side, alpha);
            let wobble = critical * bottom_error;
            if wobble >= 1.0 {
                return Err(NoBound::NearZero);
            }
            let widening = ((1.0 - wobble * wobble * (1.0 - shared * shared)).sqrt()
                - shared * wobble)
                / (1.0 - wobble * wobble);
            reach = critical * residual.standard_error * widening;
        }
        finite(self.value + side.sign() * reach)
    }
}
