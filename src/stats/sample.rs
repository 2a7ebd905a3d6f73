//! The values behind an estimate.

use std::iter::repeat_n;
use std::ops::Range;

use super::covariate::Regression;
use super::formula::Formula;
use super::leave_out::LeaveOut;
use super::method::Side;
use super::statistic::Statistic;
use super::tail::Term;

/// Rows of one statistic, in cohort order.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub statistic: Statistic,
    pub x: Vec<f64>,
    /// Empty except for correlations.
    pub y: Vec<f64>,
    /// The independent unit or cluster of each row, never decreasing. A unit may have no rows.
    pub unit: Vec<u32>,
}

impl Part {
    pub(super) fn value(&self) -> f64 {
        self.statistic.of(&self.x, &self.y).unwrap_or(f64::NAN)
    }

    /// The rows of each of `units`, which ascend and include every unit that has rows.
    pub(super) fn rows_by_unit<'a>(
        &'a self,
        units: &'a [u32],
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut end = 0;
        units.iter().map(move |&unit| {
            let start = end;
            end += self.unit[start..].iter().take_while(|&&other| other == unit).count();
            start..end
        })
    }

    fn append_copies(&mut self, unit: u32, new_units: Range<usize>) {
        let rows = self.unit.partition_point(|&other| other < unit)
            ..self.unit.partition_point(|&other| other <= unit);
        for new_unit in new_units {
            self.x.extend_from_within(rows.clone());
            if !self.y.is_empty() {
                self.y.extend_from_within(rows.clone());
            }
            self.unit.extend(repeat_n(new_unit as u32, rows.len()));
        }
    }
}

/// The units that have at least one row, ascending.
pub(super) fn units_with_rows(parts: &[Part]) -> Vec<u32> {
    let end =
        parts.iter().filter_map(|part| part.unit.last()).max().map_or(0, |&last| last as usize + 1);
    let mut seen = vec![false; end];
    parts.iter().flat_map(|part| &part.unit).for_each(|&unit| seen[unit as usize] = true);
    (0..).zip(seen).filter_map(|(unit, seen)| seen.then_some(unit)).collect()
}

/// The units whose draw moves the estimate. One with no rows still adds its zero to a sum.
pub(super) fn sampled_units(parts: &[Part], units: usize) -> Vec<u32> {
    if parts.iter().any(|part| part.statistic == Statistic::Sum) {
        (0..units as u32).collect()
    } else {
        units_with_rows(parts)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Continuous,
    /// Each value is 0 or 1.
    Rate,
    /// Each value is −1, 0 or 1: a difference of two rates.
    PairedRate,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sample {
    /// One value for each unit. The estimate is `factor * mean(values) + offset`.
    /// `terms` describes the columns that each value is a sum of, if it is one.
    Mean { values: Vec<f64>, scale: Scale, factor: f64, offset: f64, terms: Vec<Term> },
    /// A mean helped by a covariate that is known on more units. Its first entries pair with `values`.
    Adjusted { values: Vec<f64>, covariate: Vec<f64>, offset: f64, terms: Vec<Term> },
    /// Everything else: pooled or clustered means, ratios, IQM, correlations, quantiles.
    Compound { parts: Vec<Part>, formula: Formula, units: usize },
}

impl Sample {
    /// The plain mean of `values`.
    pub fn mean(values: Vec<f64>, scale: Scale) -> Sample {
        Sample::Mean { values, scale, factor: 1.0, offset: 0.0, terms: Vec::new() }
    }

    /// With `count` more units, each a copy of the unit that pulls the estimate furthest towards `side`.
    pub fn padded(&self, count: usize, side: Side) -> Sample {
        let mut padded = self.clone();
        match &mut padded {
            _ if count == 0 => {}
            Sample::Mean { values, factor, .. } => {
                let toward = side.through(*factor).sign();
                if let Some(worst) = furthest(values.iter().map(|value| (toward * value, 0.0))) {
                    values.extend(repeat_n(values[worst], count));
                }
            }
            Sample::Adjusted { values, covariate, .. } => {
                let pulls =
                    Regression::of(values, covariate).map(|line| line.pulls(values, covariate));
                if let Some(worst) =
                    furthest(pulls.iter().flatten().map(|pull| (side.sign() * pull, 0.0)))
                {
                    let (end, paired) = (values.len(), covariate[worst]);
                    covariate.splice(end..end, repeat_n(paired, count));
                    values.extend(repeat_n(values[worst], count));
                }
            }
            Sample::Compound { parts, formula, units } => {
                if let Some(worst) = furthest_unit(parts, formula, *units, side) {
                    parts
                        .iter_mut()
                        .for_each(|part| part.append_copies(worst, *units..*units + count));
                    *units += count;
                }
            }
        }
        padded
    }
}

/// The position of the largest pull; the second number settles ties in the first.
fn furthest(pulls: impl Iterator<Item = (f64, f64)>) -> Option<usize> {
    let largest = pulls
        .enumerate()
        .max_by(|(_, a), (_, b)| (a.0 + 0.0).total_cmp(&(b.0 + 0.0)).then(a.1.total_cmp(&b.1)));
    largest.map(|(position, _)| position)
}

fn furthest_unit(parts: &[Part], formula: &Formula, units: usize, side: Side) -> Option<u32> {
    let units = sampled_units(parts, units);
    let values: Vec<f64> = parts.iter().map(Part::value).collect();
    let pulls = |leave_out: LeaveOut| {
        let without = leave_out.of(formula).into_iter();
        // A unit without which there is no estimate has no measured pull.
        without.map(|value| if value.is_nan() { f64::MIN } else { -side.sign() * value })
    };
    // Every row beyond a quantile pulls it alike, so the rows' own sizes settle which is worst.
    let by_size = pulls(LeaveOut::by_size(parts, &values, &units));
    furthest(pulls(LeaveOut::new(parts, &values, &units)).zip(by_size))
        .map(|position| units[position])
}
