//! The distributions that simulated scores follow, and their true statistics.

use foreword::stats::{Statistic, normal_cdf, normal_quantile, t_quantile};

use crate::random::Generator;

/// The candidate's scores are this many times the control's, so that no difference is symmetric.
pub const GAIN: f64 = 1.5;
/// Keeps scores positive, for ratios and geomeans.
const CENTER: f64 = 100.0;
/// 70% of a standard normal lies below this.
const TIE_LIMIT: f64 = 0.524_400_512_708_041;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Normal,
    /// With this σ.
    Lognormal(f64),
    /// A constant less an exponential.
    SkewMinusTwo,
    /// Student's t on 3 degrees of freedom. Each score has its own outliers.
    Heavy,
    /// 70% of scores are 1, and the rest lie above it.
    Tied,
    /// 0 or 1, at the candidate's rate and the control's.
    Flags([f64; 2]),
}

impl Shape {
    pub fn is_flags(self) -> bool {
        matches!(self, Self::Flags(_))
    }

    fn scale(self, arm: usize) -> f64 {
        if arm == 0 && !self.is_flags() { GAIN } else { 1.0 }
    }

    /// An arm's score, which rises with the standard normal `z`.
    pub fn score(self, arm: usize, z: f64, generator: &mut Generator) -> f64 {
        match self {
            Self::Heavy => {
                let chi_square: f64 = (0..3).map(|_| generator.normal()).map(|z| z * z).sum();
                self.rising(arm, z / (chi_square / 3.0).sqrt())
            }
            _ => self.rising(arm, z),
        }
    }

    fn rising(self, arm: usize, z: f64) -> f64 {
        self.scale(arm)
            * match self {
                Self::Normal | Self::Heavy => CENTER + z,
                Self::Lognormal(sigma) => libm::exp(sigma * z),
                Self::SkewMinusTwo => CENTER + libm::log(normal_cdf(z)),
                Self::Tied => 1.0 + (z - TIE_LIMIT).max(0.0),
                Self::Flags(rates) => f64::from(normal_cdf(-z) < rates[arm]),
            }
    }

    pub fn quantile(self, arm: usize, p: f64) -> f64 {
        self.rising(arm, if self == Self::Heavy { t_quantile(p, 3.0) } else { normal_quantile(p) })
    }

    pub fn iqm(self, arm: usize) -> f64 {
        const STEPS: u32 = 4000;
        let middle = |step| 0.25 + 0.5 * (f64::from(step) + 0.5) / f64::from(STEPS);
        let scores: Vec<f64> = (0..STEPS).map(|step| self.quantile(arm, middle(step))).collect();
        Statistic::Mean.of(&scores, &[]).expect("scores are finite")
    }

    pub fn mean(self, arm: usize) -> f64 {
        self.scale(arm) * self.moments(arm).0
    }

    pub fn sd(self, arm: usize) -> f64 {
        self.scale(arm) * self.moments(arm).1.sqrt()
    }

    /// The mean and the variance, before scaling.
    fn moments(self, arm: usize) -> (f64, f64) {
        match self {
            Self::Normal => (CENTER, 1.0),
            Self::Heavy => (CENTER, 3.0),
            Self::SkewMinusTwo => (CENTER - 1.0, 1.0),
            Self::Lognormal(sigma) => {
                let growth = libm::exp(sigma * sigma);
                (growth.sqrt(), growth * (growth - 1.0))
            }
            Self::Tied => {
                let square = TIE_LIMIT * TIE_LIMIT;
                let density = libm::exp(-0.5 * square) / std::f64::consts::TAU.sqrt();
                let excess = density - 0.3 * TIE_LIMIT;
                (1.0 + excess, 0.3 * (1.0 + square) - TIE_LIMIT * density - excess * excess)
            }
            Self::Flags(rates) => (rates[arm], rates[arm] * (1.0 - rates[arm])),
        }
    }
}
