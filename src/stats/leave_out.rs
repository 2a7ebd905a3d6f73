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
    /// Each unit's rows over all other rows; empty if every unit has as many.
    pub weights: Vec<f64>,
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
        LeaveOut { columns: columns.collect(), units: units.len(), weights: weights(parts, units) }
    }

    /// The degrees of freedom of a variance that weighs the units by their rows (Bell and McCaffrey), and
    /// fewer the less even they are, since an uneven pilot has likely missed still larger units.
    pub fn balance_df(&self) -> f64 {
        let squares: Vec<f64> = self.weights.iter().map(|weight| weight * weight).collect();
        let total = sum(squares.iter().copied());
        if total == 0.0 {
            return f64::INFINITY;
        }
        let df = total * total / dot(&squares, &squares);
        df * libm::cbrt(df / self.units as f64)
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

fn weights(parts: &[Part], units: &[u32]) -> Vec<f64> {
    let mut sizes = vec![0; units.len()];
    for part in parts {
        sizes.iter_mut().zip(part.rows_by_unit(units)).for_each(|(size, rows)| *size += rows.len());
    }
    if sizes.iter().all(|size| *size == sizes[0]) {
        return Vec::new();
    }
    let total: usize = sizes.iter().sum();
    sizes.into_iter().map(|size| size as f64 / (total - size).max(1) as f64).collect()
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
            Statistic::Iqm => self.interquartile_means(value),
            Statistic::Quantile(p) => {
                let quantile = Quantile::new(self, p, value);
                quantile.shifts.iter().map(|shift| value + quantile.slope() * shift).collect()
            }
            Statistic::Corr => self.correlations(&standardised(x), &standardised(y)),
            Statistic::Spearman => self.rank_correlations(value),
            Statistic::Min | Statistic::Max => vec![value; self.units.len()],
        }
    }

    /// Yuen's winsorised values.
    fn interquartile_means(self, value: f64) -> Vec<f64> {
        let sorted = sorted(&self.part.x);
        let (count, kept) = (sorted.len(), middle_half(&sorted).len());
        let trimmed = (count - kept) / 2;
        let doubt = (count as f64 * (0.25 * 0.75 / self.units.len() as f64).sqrt()).ceil() as usize;
        // Among heavy ties, values just outside the middle half may truly lie in it, and they would bring
        // all its spread. So the limits move out by one standard error of a quartile's rank.
        let is_coarse = middle_half(&sorted).chunk_by(|a, b| a == b).any(|tied| tied.len() > doubt);
        let clipped = if is_coarse { trimmed.saturating_sub(doubt) } else { trimmed };
        let (low, high) = (sorted[clipped], sorted[count - 1 - clipped]);
        let winsorised: Vec<f64> = self.part.x.iter().map(|row| row.clamp(low, high)).collect();
        // Winsorising hides some of the skew that the bound should allow for. The 0.4 was set by simulation.
        let worth = kept as f64 - (0.4 * (kept as f64).sqrt()).max(1.0);
        self.moved(value, count as f64 / worth.max(1.0), &winsorised)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::moments::Moments;

    /// The fast values, and those from deleting each unit and starting again.
    fn fast_and_slow(statistic: Statistic, units: u32) -> (Vec<f64>, Vec<f64>) {
        let unit: Vec<u32> = (0..units).flat_map(|unit| vec![unit; unit as usize % 4]).collect();
        let noise =
            |rate: f64| (0..unit.len()).map(move |row| libm::sin(rate * (row * row) as f64));
        let x: Vec<f64> = noise(1.0).map(libm::exp).collect();
        let y: Vec<f64> = noise(1.7).zip(&x).map(|(noise, x)| x + noise).collect();
        let units: Vec<u32> = (0..units).collect();
        let slow = units.iter().map(|gone| {
            let keep = |column: &[f64]| -> Vec<f64> {
                column
                    .iter()
                    .zip(&unit)
                    .filter(|(_, unit)| *unit != gone)
                    .map(|(value, _)| *value)
                    .collect()
            };
            statistic.of(&keep(&x), &keep(&y)).unwrap()
        });
        let slow = slow.collect();
        let part = Part { statistic, x, y, unit };
        (Rows { part: &part, units: &units }.without(part.value()), slow)
    }

    #[test]
    fn statistics_of_sums_are_exact() {
        for statistic in [Statistic::Mean, Statistic::Geomean, Statistic::Sd, Statistic::Corr] {
            let (fast, slow) = fast_and_slow(statistic, 23);
            assert!(
                fast.iter().zip(slow).all(|(fast, slow)| (fast - slow).abs() < 1e-12),
                "{statistic:?}"
            );
        }
    }

    #[test]
    fn statistics_of_ranks_are_close() {
        for (statistic, tolerance) in [(Statistic::Spearman, 0.03), (Statistic::Iqm, 0.3)] {
            let (fast, slow) = fast_and_slow(statistic, 200);
            let errors: Vec<f64> = fast.iter().zip(&slow).map(|(fast, slow)| fast - slow).collect();
            let share = Moments::of(&errors).unwrap().sd / Moments::of(&slow).unwrap().sd;
            assert!(share < tolerance, "{statistic:?}: {share}");
        }
    }
}
