//! Chooses and applies the method for an estimate that is more than one mean of one value for each unit.

use super::formula::{Formula, Operator, Step, bound_through};
use super::jackknife::{Link, Ratio, guarded, plain};
use super::leave_out::{LeaveOut, Rows};
use super::method::{Method, NoBound, Side, finite};
use super::moments::mean;
use super::pivot::Pivot;
use super::quantiles::{Mover, Quantile, gradient};
use super::sample::{Part, sampled_units};
use super::statistic::Statistic;
use super::ties::{MIN_VALUES, Variety, tie_key};

#[derive(Clone, Debug)]
pub struct Compound {
    /// The plain jackknife of the whole formula.
    pub plain: Result<Pivot, NoBound>,
    steps: Vec<Step>,
    core: Result<Core, NoBound>,
    variety: Variety,
    /// The units of the part that has fewest.
    fewest_units: usize,
}

/// The formula inside any steps of one variable.
#[derive(Clone, Debug)]
enum Core {
    Smooth(Link, Pivot),
    Ratio(Ratio),
    /// With the slope of the whole formula in the quantile.
    OrderStatistic(Quantile, f64),
    Mover(Mover),
}

/// The method that `auto` takes, which the rows' values do not affect.
pub fn auto_method(parts: &[Part], formula: &Formula) -> Method {
    let core = formula.peel().1;
    let read: Vec<&Part> = core.parts().into_iter().filter_map(|index| parts.get(index)).collect();
    let has_quantile = read.iter().any(|part| matches!(part.statistic, Statistic::Quantile(_)));
    match core {
        _ if read.is_empty() || read.iter().any(|part| is_extreme(part.statistic)) => Method::None,
        Formula::Part(_) if has_quantile && read[0].unit.is_sorted_by(|a, b| a < b) => {
            Method::OrderStatistic
        }
        _ if has_quantile => Method::QuantileMover,
        Formula::Combine(Operator::Divide, ..) if link(parts, core) == Link::Identity => {
            Method::FiellerHall
        }
        _ => Method::JackknifeHall,
    }
}

pub fn is_extreme(statistic: Statistic) -> bool {
    matches!(statistic, Statistic::Min | Statistic::Max | Statistic::Quantile(0.0 | 1.0))
}

fn link(parts: &[Part], formula: &Formula) -> Link {
    match formula {
        Formula::Part(index) => match parts.get(*index).map(|part| part.statistic) {
            Some(Statistic::Geomean | Statistic::Sd) => Link::Log,
            Some(Statistic::Corr | Statistic::Spearman) => Link::Atanh,
            _ => Link::Identity,
        },
        Formula::Combine(Operator::Multiply | Operator::Divide, left, right)
            if link(parts, left) == Link::Log && link(parts, right) == Link::Log =>
        {
            Link::Log
        }
        _ => Link::Identity,
    }
}

impl Compound {
    /// `values` holds each part's value, and the formula has a value at them.
    pub fn new(parts: &[Part], formula: &Formula, units: usize, values: &[f64]) -> Compound {
        let units = sampled_units(parts, units);
        let leave_out = LeaveOut::new(parts, values, &units);
        let (steps, core) = formula.peel();
        let mut quantiles =
            core.parts().into_iter().filter_map(|index| match parts[index].statistic {
                Statistic::Quantile(p) => Some((
                    index,
                    Quantile::new(Rows { part: &parts[index], units: &units }, p, values[index]),
                )),
                _ => None,
            });
        let bounded = match (auto_method(parts, formula), core) {
            (Method::OrderStatistic, _) => quantiles
                .next()
                .map(|(index, quantile)| {
                    Core::OrderStatistic(quantile, gradient(formula, values, index))
                })
                .ok_or(NoBound::Undefined),
            (Method::QuantileMover, _) => {
                Mover::new(core, values, quantiles.collect(), &leave_out).map(Core::Mover)
            }
            (Method::FiellerHall, Formula::Combine(_, top, bottom)) => Ok(Core::Ratio(Ratio::new(
                top.at(values),
                bottom.at(values),
                &leave_out.of(top),
                &leave_out.of(bottom),
            ))),
            _ => {
                let link = link(parts, core);
                guarded(link, core.at(values), &leave_out.of(core))
                    .map(|pivot| Core::Smooth(link, pivot))
            }
        };
        let units_of = |part: &Part| match part.statistic {
            Statistic::Sum => units.len(),
            _ => part.unit.chunk_by(|a, b| a == b).count(),
        };
        Compound {
            plain: plain(formula.at(values), &leave_out.of(formula)),
            steps,
            core: bounded,
            variety: variety(parts, &units),
            fewest_units: core
                .parts()
                .into_iter()
                .map(|index| units_of(&parts[index]))
                .min()
                .unwrap_or(0),
        }
    }

    pub fn bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        if !matches!(self.core, Ok(Core::OrderStatistic(..))) {
            if self.fewest_units < MIN_VALUES {
                return Err(NoBound::TooFewUnits { units: self.fewest_units, needed: MIN_VALUES });
            }
            self.variety.require()?;
        }
        let core = self.core.as_ref().map_err(|reason| *reason)?;
        let bound = |side, alpha| match core {
            Core::Smooth(link, pivot) => finite(link.invert(pivot.bound(side, alpha)?)),
            Core::Ratio(ratio) => ratio.bound(side, alpha),
            Core::OrderStatistic(quantile, _) => quantile.order_statistic(side, alpha),
            Core::Mover(mover) => mover.bound(side, alpha),
        };
        bound_through(&self.steps, &bound, side, alpha)
    }

    /// The fewest units like these on which the estimate has a bound.
    pub fn units_needed(&self, side: Side, alpha: f64, power: f64) -> usize {
        let for_each_part = (MIN_VALUES * self.variety.units).div_ceil(self.fewest_units.max(1));
        let for_values = self.variety.units_needed(power).max(for_each_part);
        match &self.core {
            Ok(Core::OrderStatistic(quantile, slope)) => {
                quantile.units_needed(side.through(*slope), alpha)
            }
            Ok(Core::Mover(mover)) => {
                let sides = mover.quantiles.iter().flat_map(|(_, quantile)| {
                    [side, side.opposite()].map(|side| quantile.units_needed(side, alpha))
                });
                sides.fold(for_values, usize::max)
            }
            _ => for_values,
        }
    }

    /// The standard error that a study between these two true values would have, if the method works on
    /// a scale of its own. Unlike the plain one, it does not depend on the size of the effect.
    pub fn linked_error(&self, threshold: f64, target: f64) -> Option<f64> {
        let Ok(Core::Smooth(link @ (Link::Log | Link::Atanh), pivot)) = &self.core else {
            return None;
        };
        let linked =
            |value| link.apply(self.steps.iter().fold(value, |value, step| step.invert(value)));
        let slope = ((target - threshold) / (linked(target) - linked(threshold))).abs();
        (slope.is_finite() && slope > 0.0).then_some(slope * pivot.standard_error)
    }
}

/// Two units tie when each part's rows have the same mean in both. Units that different filters
/// select cannot tie, so the commonest of each such group counts once.
fn variety(parts: &[Part], units: &[u32]) -> Variety {
    let mix = |hash: &mut u64, key: u64| {
        *hash = (hash.rotate_left(23) ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let mut keys = vec![(0, 0); units.len()];
    for part in parts {
        for ((group, key), rows) in keys.iter_mut().zip(part.rows_by_unit(units)) {
            mix(group, rows.is_empty().into());
            for column in [&part.x, &part.y] {
                if let Some(rows @ [_, ..]) = column.get(rows.clone()) {
                    let size =
                        if part.statistic == Statistic::Sum { rows.len() as f64 } else { 1.0 };
                    mix(key, tie_key(mean(rows) * size));
                }
            }
        }
    }
    keys.sort_unstable();
    let repeats = keys
        .chunk_by(|a, b| a.0 == b.0)
        .map(|group| group.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(1) - 1);
    Variety { units: units.len(), values: units.len() - repeats.sum::<usize>() }
}
