//! Chooses and applies the method for an estimate that is more than one mean of one value for each unit.

use super::floor::{Goal, Spread};
use super::formula::{Formula, Operator, Step, bound_through};
use super::jackknife::{Link, Lone, Ratio, Smooth, plain, summarise};
use super::leave_out::{LeaveOut, Rows};
use super::method::{Method, NoBound, Side};
use super::moments::{Moments, dot, mean, standardised};
use super::mover::Mover;
use super::pivot::Pivot;
use super::quantiles::Quantile;
use super::sample::{Part, sampled_units};
use super::statistic::Statistic;
use super::ties::{MIN_VALUES, Variety, tie_key};

#[derive(Clone, Debug)]
pub struct Compound {
    /// The plain jackknife of the whole formula.
    pub plain: Result<Pivot, NoBound>,
    /// The degrees of freedom that its standard error is worth.
    steady_df: f64,
    steps: Vec<Step>,
    core: Result<Core, NoBound>,
    /// What the core divides by, where that could be zero.
    divisors: Vec<Pivot>,
    variety: Variety,
    /// The units of the part that has fewest.
    fewest_units: usize,
}

/// The formula inside any steps of one variable.
#[derive(Clone, Debug)]
enum Core {
    Smooth(Smooth),
    Ratio(Ratio),
    OrderStatistic(Quantile),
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

/// Whether doubling every sum changes the formula, tried at arbitrary values of the parts.
pub fn grows_with_units(parts: &[Part], formula: &Formula) -> bool {
    let with_sums_times = |factor: f64| {
        let size = |(index, part): (usize, &Part)| {
            libm::log(20.0 + index as f64)
                * if part.statistic == Statistic::Sum { factor } else { 1.0 }
        };
        formula.at(&parts.iter().enumerate().map(size).collect::<Vec<_>>())
    };
    let (once, twice) = (with_sums_times(1.0), with_sums_times(2.0));
    (once - twice).abs() > 1e-9 * once.abs()
}

fn is_extreme(statistic: Statistic) -> bool {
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

/// A lone sd or correlation, with its standard error on independent normal rows, on the scale of its link.
fn lone(parts: &[Part], core: &Formula) -> Option<(Lone, f64)> {
    let Formula::Part(index) = core else {
        return None;
    };
    let part = &parts[*index];
    let rows = part.x.len().max(4) as f64;
    let fisher = (1.0 / (rows - 3.0)).sqrt();
    match part.statistic {
        Statistic::Sd => Some((Lone::Sd, (0.5 / (rows - 1.0)).sqrt())),
        Statistic::Spearman => Some((Lone::Spearman, fisher)),
        Statistic::Corr => {
            let (x, y) = (standardised(&part.x), standardised(&part.y));
            let slope = dot(&x, &y).signum();
            let scatter: Vec<f64> = x.iter().zip(y).map(|(x, y)| y - slope * x).collect();
            Some((Lone::Pearson { scatter_kurtosis: Moments::of(&scatter)?.kurtosis }, fisher))
        }
        _ => None,
    }
}

impl Core {
    fn new(
        parts: &[Part],
        core: &Formula,
        values: &[f64],
        units: &[u32],
        leave_out: &LeaveOut,
    ) -> Result<Core, NoBound> {
        let mut quantiles = Vec::new();
        for index in core.parts() {
            let part = &parts[index];
            if let Statistic::Quantile(p) = part.statistic {
                quantiles.push((index, Quantile::new(Rows { part, units }, p, values[index])));
            }
        }
        let weights = &leave_out.weights;
        Ok(match (auto_method(parts, core), core) {
            (Method::OrderStatistic, _) => Core::OrderStatistic(quantiles.swap_remove(0).1),
            (Method::QuantileMover, _) => {
                Core::Mover(Mover::new(core, values, quantiles, leave_out)?)
            }
            (Method::FiellerHall, Formula::Combine(_, top, bottom)) => {
                let (tops, bottoms) = (leave_out.of(top), leave_out.of(bottom));
                Core::Ratio(Ratio::new(top.at(values), bottom.at(values), &tops, &bottoms, weights))
            }
            _ => {
                let (link, lone) = (link(parts, core), lone(parts, core));
                Core::Smooth(Smooth::new(
                    link,
                    core.at(values),
                    &leave_out.of(core),
                    weights,
                    lone,
                )?)
            }
        })
    }
}

impl Compound {
    /// `values` holds each part's value, and the formula has a value at them.
    pub fn new(parts: &[Part], formula: &Formula, units: usize, values: &[f64]) -> Compound {
        let units = sampled_units(parts, units);
        let leave_out = LeaveOut::new(parts, values, &units);
        let (steps, core) = formula.peel();
        let divisors =
            core.divisors().into_iter().filter(|divisor| link(parts, divisor) != Link::Log);
        let divisors =
            divisors.filter_map(|divisor| plain(divisor.at(values), &leave_out.of(divisor)).ok());
        let units_of = |part: &Part| match part.statistic {
            Statistic::Sum => units.len(),
            _ => part.unit.chunk_by(|a, b| a == b).count(),
        };
        let whole = summarise(formula.at(values), &leave_out.of(formula));
        Compound {
            plain: whole.map(|(pivot, _)| pivot),
            steady_df: whole.map_or(1.0, |(_, df)| df).min(leave_out.balance_df()),
            steps,
            core: Core::new(parts, core, values, &units, &leave_out),
            divisors: divisors.collect(),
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
        let may_be_zero = |divisor: &Pivot| {
            divisor.critical(side, alpha) * divisor.standard_error >= divisor.center.abs()
        };
        if self.divisors.iter().any(may_be_zero) {
            return Err(NoBound::NearZero);
        }
        let bound = |side, alpha| match core {
            Core::Smooth(smooth) => smooth.bound(side, alpha),
            Core::Ratio(ratio) => ratio.bound(side, alpha),
            Core::OrderStatistic(quantile) => quantile.order_statistic(side, alpha),
            Core::Mover(mover) => mover.bound(side, alpha),
        };
        bound_through(&self.steps, &bound, side, alpha)
    }

    /// What this sample, as a pilot, says of a study that `auto` will judge. `sd` is its plain spread.
    pub fn spread(&self, sd: f64, n: usize, goal: &Goal) -> Spread {
        let for_each_part = (MIN_VALUES * self.variety.units).div_ceil(self.fewest_units.max(1));
        let least_units = self.variety.units_needed(goal.power).max(for_each_part);
        let spread = Spread { sd, df: self.steady_df, least_units, room: 0.0 };
        let inside = |value| self.steps.iter().fold(value, |value, step| step.invert(value));
        let (threshold, target) = (inside(goal.threshold), inside(goal.target));
        let side = goal.side.through((target - threshold) * (goal.target - goal.threshold));
        let with_quantile = |spread: Spread, quantile: &Quantile, side| Spread {
            df: spread.df.min(quantile.slope_df()),
            least_units: spread.least_units.max(quantile.units_needed(side, goal.alpha)),
            ..spread
        };
        match &self.core {
            Ok(Core::OrderStatistic(quantile)) => {
                with_quantile(Spread { least_units: 1, ..spread }, quantile, side)
            }
            Ok(Core::Mover(mover)) => mover
                .quantiles(side)
                .fold(spread, |spread, (_, quantile, side)| with_quantile(spread, quantile, side)),
            // On the scale of a link the error does not depend on the effect, as the plain one does.
            Ok(Core::Smooth(smooth)) if smooth.link != Link::Identity => {
                let slope = ((goal.target - goal.threshold)
                    / (smooth.link.apply(target) - smooth.link.apply(threshold)))
                .abs();
                let linked = slope * smooth.standard_error() * (n as f64).sqrt();
                Spread {
                    sd: if linked.is_normal() { linked } else { sd },
                    room: smooth.room(side, threshold),
                    ..spread
                }
            }
            _ => spread,
        }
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
