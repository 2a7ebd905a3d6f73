//! Each statistic with one whole unit left out, for every unit, in a pass or a sort.
//!
//! Means, sums, geomeans, sds and Pearson's correlation are exact. Statistics of ranks use their
//! influence functions, since their exact jackknife is erratic, and for a quantile inconsistent.

use std::ops::Range;

use super::formula::Formula;
use super::moments::{dot, mean, standardised, sum};
use super::quantiles::Quantile;
use super::sample::Part;
use super::statistic::{Order, Statistic, logs, middle_half, sorted};

/// For each part, its value without each unit: NaN where it has none.
#[derive(Clone, Debug)]
pub struct LeaveOut {
    columns: Vec<Vec<f64>>,
    units: usize,
}

impl LeaveOut {
    pub fn new(parts: &[Part], values: &[f64], units: &[u32]) -> LeaveOut {
        LeaveOut::build(parts, values, units, |rows, value| rows.without(value))
    }

    /// As `new`, but a statistic of order moves as its rows' mean does.
    pub fn by_size(parts: &[Part], values: &[f64], units: &[u32]) -> LeaveOut {
        LeaveOut::build(parts, values, units, |rows, value| match rows.part.statistic {
            Statistic::Quantile(_) | Statistic::Iqm | Statistic::Min | Statistic::Max => {
                rows.moved(value, 1.0, &rows.part.x)
            }
            _ => rows.without(value),
        })
    }

    fn build(
        parts: &[Part],
        values: &[f64],
        units: &[u32],
        column: impl Fn(Rows, f64) -> Vec<f64>,
    ) -> LeaveOut {
        let columns = parts.iter().zip(values).map(|(part, &value)| {
            if value.is_nan() {
                vec![value; units.len()]
            } else {
                column(Rows { part, units }, value)
            }
        });
        LeaveOut { columns: columns.collect(), units: units.len() }
    }

    pub fn of(&self, formula: &Formula) -> Vec<f64> {
        self.holding(formula, |_| None)
    }

    /// The formula without each unit, while the parts that `held` names keep the value that it gives.
    pub fn holding(&self, formula: &Formula, held: impl Fn(usize) -> Option<f64>) -> Vec<f64> {
        let left_out = |part: usize, unit: usize| {
            self.columns.get(part).map_or(f64::NAN, |column| column[unit])
        };
        (0..self.units)
            .map(|unit| {
                formula.evaluate(&|part| held(part).unwrap_or_else(|| left_out(part, unit)))
            })
            .collect()
    }
}

/// A part's rows, grouped by unit.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub part: &'a Part,
    pub units: &'a [u32],
}

impl Rows<'_> {
    /// Calls `each` with a unit's rows and the number of all other rows.
    fn map(self, each: impl Fn(Range<usize>, f64) -> f64) -> Vec<f64> {
        let count = self.part.x.len();
        self.part
            .rows_by_unit(self.units)
            .map(|rows| each(rows.clone(), (count - rows.len()) as f64))
            .collect()
    }

    /// How the mean of the rows' scores changes when each unit is left out.
    pub fn shifts(self, scores: &[f64]) -> Vec<f64> {
        let center = mean(scores);
        self.map(|rows, others| {
            if others == 0.0 {
                f64::NAN
            } else {
                sum(scores[rows].iter().map(|score| center - score)) / others
            }
        })
    }

    fn moved(self, value: f64, slope: f64, scores: &[f64]) -> Vec<f64> {
        self.shifts(scores).into_iter().map(|shift| value + slope * shift).collect()
    }

    fn without(self, value: f64) -> Vec<f64> {
        let Part { x, y, .. } = self.part;
        match self.part.statistic {
            Statistic::Mean => self.moved(value, 1.0, x),
            Statistic::Geomean => {
                self.shifts(&logs(x)).into_iter().map(|shift| value * libm::exp(shift)).collect()
            }
            Statistic::Sum => {
                // The other units stand in for the missing one, so the total keeps its size.
                let n = self.units.len() as f64;
                self.map(|rows, _| (value - sum(x[rows].iter().copied())) * n / (n - 1.0))
            }
            Statistic::Sd => {
                let (z, df) = (standardised(x), x.len() as f64 - 1.0);
                self.map(|rows, others| {
                    value
                        * (remaining(1.0, &z[rows.clone()], &z[rows], others).max(0.0) * df
                            / (others - 1.0))
                            .sqrt()
                })
            }
            Statistic::Iqm => {
                let sorted = sorted(x);
                let kept = middle_half(&sorted);
                let winsorised: Vec<f64> =
                    x.iter().map(|row| row.clamp(kept[0], kept[kept.len() - 1])).collect();
                self.moved(value, x.len() as f64 / kept.len() as f64, &winsorised)
            }
            Statistic::Quantile(p) => {
                let quantile = Quantile::new(self, p, value);
                quantile.shifts.iter().map(|shift| value + quantile.slope() * shift).collect()
            }
            Statistic::Corr => self.correlations(&standardised(x), &standardised(y)),
            Statistic::Spearman => self.rank_correlations(value),
            Statistic::Min | Statistic::Max => vec![value; self.units.len()],
        }
    }

    fn correlations(self, x: &[f64], y: &[f64]) -> Vec<f64> {
        let whole = dot(x, y);
        self.map(|rows, others| {
            let (x, y) = (&x[rows.clone()], &y[rows]);
            let (xx, yy) = (remaining(1.0, x, x, others), remaining(1.0, y, y, others));
            if xx.min(yy) > 1e-12 {
                remaining(whole, x, y, others) / (xx * yy).sqrt()
            } else {
                f64::NAN
            }
        })
    }

    /// Pearson's on the ranks as they stand, plus the first-order effect of the other rows' ranks closing up.
    fn rank_correlations(self, value: f64) -> Vec<f64> {
        let orders = [Order::of(&self.part.x), Order::of(&self.part.y)];
        let ranks = orders.each_ref().map(Order::ranks);
        let z = ranks.each_ref().map(|ranks| standardised(ranks));
        let mut without = self.correlations(&z[0], &z[1]);
        let count = self.part.x.len() as f64;
        for (own, other) in [(0, 1), (1, 0)] {
            let length = dot(&ranks[own], &z[own]);
            let scores =
                orders[own].weight_below(|row| (z[other][row] - value * z[own][row]) / length);
            without
                .iter_mut()
                .zip(self.shifts(&scores))
                .for_each(|(value, shift)| *value -= count * shift);
        }
        without
    }
}

/// A sum of products of deviations, `whole`, once these rows are gone and the `others` are centred again.
fn remaining(whole: f64, x: &[f64], y: &[f64], others: f64) -> f64 {
    whole - dot(x, y) - sum(x.iter().copied()) * sum(y.iter().copied()) / others
}
