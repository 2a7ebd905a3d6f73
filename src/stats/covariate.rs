//! A mean adjusted by a covariate that is known on more units.

use super::moments::{Moments, correlation};
use super::pivot::Pivot;

/// The least-squares line of the values on the covariate.
#[derive(Clone, Copy, Debug)]
pub struct Regression {
    slope: f64,
    values: Moments,
    /// The covariate on the units that have a value.
    paired: Moments,
    /// The covariate on all its units.
    whole: Moments,
    pub residuals: Moments,
}

impl Regression {
    pub fn of(y: &[f64], covariate: &[f64]) -> Option<Regression> {
        let x = covariate.get(..y.len())?;
        let (values, paired, whole) = (Moments::of(y)?, Moments::of(x)?, Moments::of(covariate)?);
        let slope = correlation(x, y).map_or(0.0, |r| r * values.sd / paired.sd);
        let residuals: Vec<f64> =
            x.iter().zip(y).map(|(x, y)| y - values.mean - slope * (x - paired.mean)).collect();
        Some(Regression { slope, values, paired, whole, residuals: Moments::of(&residuals)? })
    }

    /// How far the paired units' covariate lies from that of all units.
    fn imbalance(&self) -> f64 {
        self.paired.mean - self.whole.mean
    }

    pub fn value(&self) -> f64 {
        self.values.mean - self.slope * self.imbalance()
    }

    fn residual_sd(&self) -> f64 {
        let n = self.values.n as f64;
        self.residuals.sd * ((n - 1.0) / (n - 2.0).max(1.0)).sqrt()
    }

    pub fn pivot(&self) -> Pivot {
        let n = self.values.n as f64;
        let lever = if self.paired.sd > 0.0 {
            self.imbalance() / (self.paired.sd * (n - 1.0).sqrt())
        } else {
            0.0
        };
        let from_line = self.residual_sd() * (1.0 / n + lever * lever).sqrt();
        Pivot {
            center: self.value(),
            standard_error: libm::hypot(from_line, self.slope * self.whole.standard_error()),
            n: self.values.n,
            df: n - 2.0,
            skew: self.residuals.skew,
        }
    }

    /// The spread for each unit when the covariate runs on `units_factor` times as many.
    pub fn planned_sd(&self, units_factor: f64) -> f64 {
        libm::hypot(self.residual_sd(), self.slope * self.whole.sd / units_factor.max(1.0).sqrt())
    }

    /// How much a copy of each paired unit would move the estimate, up to a constant.
    pub fn pulls(&self, y: &[f64], covariate: &[f64]) -> Vec<f64> {
        let explained = self.slope * (1.0 - self.values.n as f64 / self.whole.n as f64);
        y.iter().zip(covariate).map(|(y, x)| y - explained * x).collect()
    }
}
