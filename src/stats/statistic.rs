//! Statistics of rows.

use super::moments::{Moments, correlation, mean, sum};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Mean,
    Quantile(f64),
    Iqm,
    Geomean,
    Sd,
    Sum,
    Min,
    Max,
    Corr,
    Spearman,
}

impl Statistic {
    /// `None` if it is undefined or not finite. Only the correlations read `y`.
    pub fn of(self, x: &[f64], y: &[f64]) -> Option<f64> {
        if (x.is_empty() && self != Statistic::Sum)
            || !x.iter().chain(y).all(|value| value.is_finite())
        {
            return None;
        }
        let value = match self {
            Statistic::Mean => mean(x),
            Statistic::Quantile(p) if (0.0..=1.0).contains(&p) => select_quantile(x, p),
            Statistic::Iqm => mean(middle_half(&sorted(x))),
            Statistic::Geomean if x.iter().all(|&value| value > 0.0) => geomean(x),
            Statistic::Sd if x.len() > 1 => Moments::of(x)?.sd,
            Statistic::Sum => sum(x.iter().copied()),
            Statistic::Min => x.iter().copied().min_by(f64::total_cmp)?,
            Statistic::Max => x.iter().copied().max_by(f64::total_cmp)?,
            Statistic::Corr if x.len() == y.len() => correlation(x, y)?,
            Statistic::Spearman if x.len() == y.len() => {
                correlation(&Order::of(x).ranks(), &Order::of(y).ranks())?
            }
            _ => return None,
        };
        value.is_finite().then_some(value)
    }
}

fn geomean(x: &[f64]) -> f64 {
    if x.iter().all(|&value| value == x[0]) { x[0] } else { libm::exp(mean(&logs(x))) }
}

pub fn logs(x: &[f64]) -> Vec<f64> {
    x.iter().map(|&value| libm::log(value)).collect()
}

pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values
}

pub fn middle_half(sorted: &[f64]) -> &[f64] {
    let trimmed = sorted.len() / 4;
    &sorted[trimmed..sorted.len() - trimmed]
}

/// The value at a fractional index of sorted values, of which there is at least one.
pub fn interpolate(sorted: &[f64], position: f64) -> f64 {
    let last = sorted.len() - 1;
    let index = (position as usize).min(last);
    between(sorted[index], sorted[(index + 1).min(last)], position.max(0.0) - index as f64)
}

fn between(low: f64, high: f64, share: f64) -> f64 {
    if share == 0.0 { low } else { low + (high - low) * share }
}

fn select_quantile(values: &[f64], p: f64) -> f64 {
    let position = p * (values.len() - 1) as f64;
    let mut values = values.to_vec();
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let high = above.iter().copied().min_by(f64::total_cmp).unwrap_or(low);
    between(low, high, position.fract())
}

/// Rows by ascending value, and by position among equals.
pub struct Order(Vec<(f64, u32)>);

impl Order {
    pub fn of(values: &[f64]) -> Order {
        let mut rows: Vec<(f64, u32)> = values.iter().map(|value| value + 0.0).zip(0..).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Order(rows)
    }

    /// Ranks from one half, with ties sharing their mean rank.
    pub fn ranks(&self) -> Vec<f64> {
        self.weight_below(|_| 1.0)
    }

    /// For each row, the weight of the rows below it and half the weight of those equal to it.
    pub fn weight_below(&self, weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.0.len()];
        let mut below = 0.0;
        for tied in self.0.chunk_by(|a, b| a.0 == b.0) {
            let level = sum(tied.iter().map(|&(_, row)| weight(row as usize)));
            for &(_, row) in tied {
                totals[row as usize] = below + 0.5 * level;
            }
            below += level;
        }
        totals
    }
}
