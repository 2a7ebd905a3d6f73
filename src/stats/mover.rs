//! Bounds on formulas that read quantiles.

use super::formula::Formula;
use super::jackknife::Guarded;
use super::leave_out::LeaveOut;
use super::method::{NoBound, Side, finite};
use super::moments::{dot, magnitude, standardised};
use super::quantiles::Quantile;

/// A formula that reads quantiles, bounded by the method of variance estimates recovery (MOVER): each
/// source of error moves the formula as far as its own bound, and the moves add as correlated errors do.
#[derive(Clone, Debug)]
pub struct Mover {
    formula: Formula,
    values: Vec<f64>,
    /// Each with the index of its part.
    quantiles: Vec<(usize, Quantile)>,
    /// The error from all other parts together, if they have any.
    smooth: Option<Guarded>,
    /// Between the quantiles, and then the other parts.
    correlations: Vec<Vec<f64>>,
}

impl Mover {
    pub fn new(
        formula: &Formula,
        values: &[f64],
        quantiles: Vec<(usize, Quantile)>,
        leave_out: &LeaveOut,
    ) -> Result<Mover, NoBound> {
        let held = |part| quantiles.iter().any(|(index, _)| *index == part).then(|| values[part]);
        let others = leave_out.holding(formula, held);
        let smooth = Some(Guarded::new(formula.at(values), &others, &leave_out.weights)?)
            .filter(|guarded| guarded.pivot.standard_error > 0.0);
        let columns = quantiles.iter().map(|(_, quantile)| &quantile.shifts).chain([&others]);
        let columns: Vec<Vec<f64>> = columns.map(|column| standardised(column)).collect();
        let correlations =
            columns.iter().map(|a| columns.iter().map(|b| dot(a, b)).collect()).collect();
        Ok(Mover {
            formula: formula.clone(),
            values: values.to_vec(),
            quantiles,
            smooth,
            correlations,
        })
    }

    /// Each quantile, with the side of it that pushes the formula towards `side`.
    pub fn quantiles(&self, side: Side) -> impl Iterator<Item = (usize, &Quantile, Side)> {
        self.quantiles.iter().map(move |(part, quantile)| {
            (*part, quantile, side.through(gradient(&self.formula, &self.values, *part)))
        })
    }

    pub fn bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        let value = self.formula.at(&self.values);
        // Each move is signed by the way that its source went, which orients the correlations.
        let mut moves = Vec::new();
        // Errors that nothing cancels: the whole step by which a quantile of tied values is wrong, and the
        // allowance for a tail that the sample missed.
        let mut uncancelled = 0.0;
        for (part, quantile, toward) in self.quantiles(side) {
            let bound = quantile.interpolated(toward, alpha)?;
            if self.formula == Formula::Part(part) {
                return Ok(bound);
            }
            let moved = with_part(&self.formula, &self.values, part, bound);
            // Only a pole or a turning point on the way can send the formula backwards.
            let outwards = toward.sign() * (bound - self.values[part]) > 0.0;
            if moved.is_nan() || (outwards && side.sign() * (moved - value) < 0.0) {
                return Err(NoBound::NearZero);
            }
            let reach = (moved - value).abs();
            if quantile.is_coarse(self.values[part], bound) {
                uncancelled += reach;
                moves.push(0.0);
            } else {
                moves.push(toward.sign() * reach);
            }
        }
        if let Some(guarded) = self.smooth {
            let student = guarded.pivot.symmetric().critical(side, alpha);
            moves.push(side.sign() * student * guarded.pivot.standard_error);
            uncancelled += (guarded.critical(side, alpha) - student) * guarded.pivot.standard_error;
        }
        let unit = magnitude(&moves, 0.0);
        let mut variance = 0.0;
        for (i, a) in moves.iter().enumerate() {
            for (j, b) in moves.iter().enumerate() {
                variance +=
                    (a / unit) * (b / unit) * if i == j { 1.0 } else { self.correlations[i][j] };
            }
        }
        finite(value + side.sign() * (uncancelled + unit * variance.max(0.0).sqrt()))
    }
}

fn with_part(formula: &Formula, values: &[f64], part: usize, value: f64) -> f64 {
    formula.evaluate(&|index| if index == part { value } else { values[index] })
}

/// A number with the sign of the formula's slope in one part.
fn gradient(formula: &Formula, values: &[f64], part: usize) -> f64 {
    let at = values[part];
    let mut nudge = 1e-6 * at.abs().max(1e-300);
    // A nudge to a part at or near zero can vanish in the rounding of the others.
    while nudge.is_finite() {
        let rise = with_part(formula, values, part, at + nudge) - formula.at(values);
        if rise != 0.0 {
            return rise;
        }
        nudge *= 1e4;
    }
    0.0
}
