//! Student's t bound, and Hall's correction of it for skew.

use super::distributions::t_critical;
use super::method::{NoBound, Side, finite};
use super::moments::Moments;

/// An estimate with its standard error and the shape of the values behind it.
#[derive(Clone, Copy, Debug)]
pub struct Pivot {
    pub center: f64,
    pub standard_error: f64,
    pub n: usize,
    pub df: f64,
    /// Zero gives the plain t bound.
    pub skew: f64,
}

impl Pivot {
    pub fn of_mean(moments: &Moments) -> Pivot {
        Pivot {
            center: moments.mean,
            standard_error: moments.standard_error(),
            n: moments.n,
            df: moments.n as f64 - 1.0,
            skew: moments.skew,
        }
    }

    pub fn symmetric(self) -> Pivot {
        Pivot { skew: 0.0, ..self }
    }

    /// Standard errors from the centre to a bound: the wider of Student's and Hall's.
    pub fn critical(&self, side: Side, alpha: f64) -> f64 {
        let student = t_critical(alpha, self.df);
        let skew = -side.sign() * self.skew;
        if skew > -1e-7 {
            return student;
        }
        let n = self.n as f64;
        let cube = 1.0 + skew * (student / n.sqrt() - skew / (6.0 * n));
        student.max(3.0 * n.sqrt() / skew * (libm::cbrt(cube) - 1.0))
    }

    pub fn require_spread(&self) -> Result<(), NoBound> {
        if self.df < 1.0 {
            let needed = self.n + (1.0 - self.df).ceil() as usize;
            Err(NoBound::TooFewUnits { units: self.n, needed })
        } else if self.standard_error == 0.0 {
            Err(NoBound::NoSpread)
        } else {
            Ok(())
        }
    }

    pub fn bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        self.widened(side, alpha, 0.0)
    }

    /// The bound, moved out by `room` standard errors.
    pub fn widened(&self, side: Side, alpha: f64, room: f64) -> Result<f64, NoBound> {
        self.require_spread()?;
        finite(
            self.center + side.sign() * (self.critical(side, alpha) + room) * self.standard_error,
        )
    }
}
