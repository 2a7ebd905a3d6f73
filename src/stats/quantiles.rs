//! Bounds on quantiles from order statistics.

use super::distributions::{binomial_tail, normal_critical};

use super::jackknife::Guarded;
use super::leave_out::Rows;
use super::method::{NoBound, Side};
use super::moments::{Moments, sum};

use super::solve::{first_true, root};
use super::statistic::{interpolate, sorted};

/// One quantile of a part's rows.
#[derive(Clone, Debug)]
pub struct Quantile {
    p: f64,
    sorted: Vec<f64>,
    /// How the share of rows above the quantile changes when each unit is left out.
    pub shifts: Vec<f64>,
    /// The units that have rows.
    units: usize,
    /// The number of independent rows that would be worth as much as these.
    effective_rows: f64,
    /// The shape of the units' errors behind that number; `None` if each unit has one row.
    clusters: Option<Guarded>,
    /// What the rows are worth at worst, if those of each unit are copies of one another.
    least_rows: f64,
}

impl Quantile {
    pub fn new(rows: Rows, p: f64, value: f64) -> Quantile {
        let x = &rows.part.x;
        let above: Vec<f64> =
            x.iter().map(|&row| if row == value { 0.5 } else { f64::from(row > value) }).collect();
        let shifts = rows.shifts(&above);
        let sizes = || rows.part.unit.chunk_by(|a, b| a == b).map(|unit| unit.len() as f64);
        let (units, count) = (sizes().count(), x.len() as f64);
        let least_rows = count * count / sum(sizes().map(|size| size * size));
        let clusters = (units < x.len()).then(|| Guarded::new(0.0, &shifts, &[]).ok()).flatten();
        let clusters = clusters.filter(|guarded| guarded.pivot.standard_error > 0.0);
        let effective_rows = match (clusters, Moments::of(&above)) {
            (Some(guarded), Some(row)) => {
                libm::pow(row.sd / guarded.pivot.standard_error, 2.0).min(count)
            }
            _ => least_rows,
        };
        Quantile { p, sorted: sorted(x), shifts, units, effective_rows, clusters, least_rows }
    }

    /// The shares that a 95% interval for the quantile spans.
    fn window(&self) -> (f64, f64) {
        let half = 1.96 * (self.p * (1.0 - self.p) / self.effective_rows).sqrt();
        ((self.p - half).max(0.0), (self.p + half).min(1.0))
    }

    /// The slope rests on the few rows in its window, and is worth less if that runs off the sample.
    pub fn slope_df(&self) -> f64 {
        let (low, high) = self.window();
        (high - low) * self.effective_rows * if low == 0.0 || high == 1.0 { 0.4 } else { 1.0 }
    }

    /// The rise of the quantile function about `p`.
    pub fn slope(&self) -> f64 {
        let (low, high) = self.window();
        let at = |p: f64| interpolate(&self.sorted, p * (self.sorted.len() - 1) as f64);
        if high > low { (at(high) - at(low)) / (high - low) } else { 0.0 }
    }

    /// The share of the population on `side` of the quantile.
    fn share_beyond(&self, side: Side) -> f64 {
        if side == Side::Lower { self.p } else { 1.0 - self.p }
    }

    /// The effective rows, less an allowance for having estimated them (Korn and Graubard).
    fn trials(&self, side: Side, alpha: f64) -> f64 {
        let alpha = alpha.min(0.4);
        let allowance = self
            .clusters
            .map_or(1.0, |guarded| normal_critical(alpha) / guarded.enlarged(side, alpha));
        (self.effective_rows * allowance * allowance).max(self.least_rows.min(self.effective_rows))
    }

    /// The fewest units like these whose most extreme row is a bound.
    pub fn units_needed(&self, side: Side, alpha: f64) -> usize {
        let trials = libm::log(alpha) / libm::log1p(-self.share_beyond(side));
        ((trials * (self.units as f64 / self.effective_rows)).ceil() as usize).max(1)
    }

    /// The chance that fewer than `rank` of `trials` rows lie beyond the quantile.
    fn miss(&self, rank: f64, trials: f64, side: Side) -> f64 {
        binomial_tail(trials + 1.0 - rank, trials, self.share_beyond(side.opposite()))
    }

    fn too_few(&self, side: Side, alpha: f64) -> NoBound {
        NoBound::TooFewUnits {
            units: self.units,
            needed: self.units_needed(side, alpha).max(self.units + 1),
        }
    }

    /// The row at `rank`, counting from 1 at the end on `side`.
    fn row(&self, rank: usize, side: Side) -> f64 {
        let index = rank.clamp(1, self.sorted.len()) - 1;
        self.sorted[if side == Side::Lower { index } else { self.sorted.len() - 1 - index }]
    }

    /// The exact bound for independent rows, whatever their distribution.
    pub fn order_statistic(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        let n = self.sorted.len();
        let too_far_in = |rank| self.miss(rank as f64, n as f64, side) > alpha;
        match first_true(too_far_in, 1, n, self.share_beyond(side) * n as f64).unwrap_or(n + 1) {
            1 => Err(self.too_few(side, alpha)),
            rank => Ok(self.row(rank - 1, side)),
        }
    }

    /// Whether ties leave at most one step between two values.
    pub fn is_coarse(&self, a: f64, b: f64) -> bool {
        let start = self.sorted.partition_point(|&row| row < a.min(b));
        let span = &self.sorted[start..self.sorted.partition_point(|&row| row <= a.max(b))];
        span.len() > 2 && span.chunk_by(|a, b| a == b).nth(2).is_none()
    }

    /// The same bound at a fractional rank among the effective rows.
    pub fn interpolated(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        if self.miss(1.0, self.effective_rows, side) > alpha {
            return Err(self.too_few(side, alpha));
        }
        let trials = self.trials(side, alpha);
        if self.miss(1.0, trials, side) > alpha {
            return Ok(self.row(1, side));
        }
        let rank = root(|rank| self.miss(rank, trials, side) - alpha, 1.0, trials);
        let rank = rank * (self.sorted.len() as f64 + 1.0) / (trials + 1.0);
        let whole = rank as usize;
        let (outer, inner) = (self.row(whole, side), self.row(whole + 1, side));
        // Between tied values the population has no mass, and the quantile cannot lie there.
        let tied =
            (whole > 1 && self.row(whole - 1, side) == outer) || self.row(whole + 2, side) == inner;
        Ok(if tied { outer } else { outer + (inner - outer) * rank.fract() })
    }
}
