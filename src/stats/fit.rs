//! An estimate on a sample: its value, spread, bounds and floor.

use std::sync::OnceLock;

use super::bootstrap::Resamples;
use super::compound::{Compound, auto_method, grows_with_units};
use super::covariate::Regression;
use super::distributions::normal_critical;
use super::floor::{Floor, Goal, MIN_PILOT, NoFloor, Spread};
use super::method::{Edition, Method, NoBound, Requested, Settings, Side, finite};
use super::moments::Moments;
use super::pivot::Pivot;
use super::rate_floor::RateGoal;
use super::rates::{clopper_pearson, tango};
use super::sample::{Part, Sample, Scale, units_with_rows};
use super::tail::Tails;
use super::ties::Variety;

/// Units above, at and below zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub wins: usize,
    pub ties: usize,
    pub losses: usize,
}

impl Tally {
    fn of(values: &[f64], factor: f64) -> Tally {
        let wins = values.iter().filter(|&value| value * factor > 0.0).count();
        let losses = values.iter().filter(|&value| value * factor < 0.0).count();
        Tally { wins, ties: values.len() - wins - losses, losses }
    }
}

/// Resampling and leaving out happen at most once, when a bound or a spread first needs them.
#[derive(Clone, Debug)]
pub struct Fit {
    sample: Sample,
    settings: Settings,
    method: Method,
    n: usize,
    /// The estimate before its factor and offset.
    center: Option<f64>,
    summary: Summary,
    tails: Tails,
    /// How many of the units are copies, in place of dropped ones.
    stand_ins: usize,
    resamples: OnceLock<Resamples>,
    /// The first α asked of each side, with its bound. A judge asks for the same one several times.
    bounds: [OnceLock<(f64, Result<f64, NoBound>)>; 2],
}

#[derive(Clone, Debug)]
enum Summary {
    Undefined,
    Mean(Moments),
    Adjusted(Regression),
    /// With each part's value.
    Compound(Vec<f64>, OnceLock<Box<Compound>>),
}

impl Fit {
    pub fn new(sample: Sample, settings: Settings) -> Fit {
        let (n, summary) = match &sample {
            Sample::Mean { values, .. } => (
                values.len(),
                Moments::of(values).map(|moments| (moments.mean, Summary::Mean(moments))),
            ),
            Sample::Adjusted { values, covariate, .. } => (
                values.len(),
                Regression::of(values, covariate)
                    .map(|line| (line.value(), Summary::Adjusted(line))),
            ),
            Sample::Compound { parts, formula, .. } => {
                let values: Vec<f64> = parts.iter().map(Part::value).collect();
                (
                    units_with_rows(parts).len(),
                    Some((formula.at(&values), Summary::Compound(values, OnceLock::new()))),
                )
            }
        };
        let (center, summary) = summary.filter(|(center, _)| center.is_finite()).unzip();
        let summary = summary.unwrap_or(Summary::Undefined);
        let tails = match (&sample, &summary) {
            _ if settings.edition == Edition::First => Tails::default(),
            (Sample::Mean { terms, .. }, Summary::Mean(moments)) => Tails::of(moments, terms),
            (Sample::Adjusted { terms, .. }, Summary::Adjusted(line)) => {
                Tails::of(&line.residuals, terms)
            }
            _ => Tails::default(),
        };
        let method = choose(&sample, tails.show_in(n), settings.method);
        let (resamples, bounds) = Default::default();
        Fit { sample, settings, method, n, center, summary, tails, stand_ins: 0, resamples, bounds }
    }

    /// The same estimate on `padded`, which is this sample with stand-ins for its dropped units.
    pub fn with_stand_ins(&self, padded: Sample) -> Fit {
        let fit = Fit::new(padded, self.settings);
        Fit { stand_ins: fit.n.saturating_sub(self.n), ..fit }
    }

    pub fn sample(&self) -> &Sample {
        &self.sample
    }

    pub fn value(&self) -> Option<f64> {
        self.rescale(self.center?).ok()
    }

    /// The independent units that have at least one row.
    pub fn n(&self) -> usize {
        self.n
    }

    pub fn method(&self) -> Method {
        self.method
    }

    /// The sd of one unit's value on the estimate's scale; for anything but a mean, standard error × √n.
    pub fn sd(&self) -> Option<f64> {
        let sd = match &self.summary {
            _ if self.method == Method::None => return None,
            Summary::Mean(moments) => moments.sd * self.factor().abs(),
            _ => self.pivot().ok()?.standard_error * (self.n as f64).sqrt(),
        };
        (self.n > 1 && sd.is_finite()).then_some(sd)
    }

    pub fn tally(&self) -> Option<Tally> {
        self.unit_values().map(|values| Tally::of(values, self.factor()))
    }

    /// The bound that the true value lies beyond with probability `alpha`.
    pub fn bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        let known = &self.bounds[side as usize];
        if let Some((_, bound)) = known.get().filter(|(level, _)| *level == alpha) {
            return *bound;
        }
        let bound = self.find_bound(side, alpha);
        known.get_or_init(|| (alpha, bound));
        bound
    }

    fn find_bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        self.value().ok_or(NoBound::Undefined)?;
        let side = side.through(self.factor());
        let values = self.unit_values().unwrap_or_default();
        let bound = match self.method {
            Method::None => return Err(self.why_no_method()),
            Method::THall | Method::THallTail => {
                Variety::at_a_glance(values).require()?;
                self.pivot()?.widened(
                    side,
                    alpha,
                    self.tails.room(side, alpha, self.n, self.stand_ins),
                )?
            }
            Method::ClopperPearson => {
                clopper_pearson(Tally::of(values, 1.0).wins, self.n, side, alpha)
            }
            Method::Tango => {
                let Tally { wins, losses, .. } = Tally::of(values, 1.0);
                tango(wins, losses, self.n, side, alpha)
            }
            Method::T | Method::JackknifeT | Method::Bootstrap if self.n < 2 => {
                return Err(NoBound::TooFewUnits { units: self.n, needed: 2 });
            }
            Method::T | Method::JackknifeT => self.pivot()?.symmetric().bound(side, alpha)?,
            Method::Bootstrap => self.resamples().bound(side, alpha)?,
            Method::OrderStatistic
            | Method::JackknifeHall
            | Method::FiellerHall
            | Method::QuantileMover => self.compound()?.bound(side, alpha)?,
        };
        self.rescale(bound)
    }

    /// The standard errors by which a mean's bound on `n` units of this shape passes Student's.
    pub fn skew_allowance(&self, side: Side, alpha: f64, n: usize) -> f64 {
        let side = side.through(self.factor());
        let allowance = |pivot: Pivot| {
            let pivot = Pivot { n, df: n.max(2) as f64 - 1.0, ..pivot };
            pivot.critical(side, alpha) - pivot.symmetric().critical(side, alpha)
                + self.tails.room(side, alpha, n, 0)
        };
        match self.method {
            Method::THall | Method::THallTail => self.pivot().map_or(0.0, allowance),
            _ => 0.0,
        }
    }

    /// The smallest effect that these units would call significant, by the normal approximation.
    pub fn observed_floor(&self, alpha: f64) -> Option<f64> {
        finite(normal_critical(alpha) * self.sd()? / (self.n as f64).sqrt()).ok()
    }

    /// The floor of a planned study, with this sample as its pilot. Its sums must already be scaled to
    /// the planned cohort.
    pub fn floor(&self, goal: &Goal) -> Result<Floor, NoFloor> {
        match &self.sample {
            _ if self.method == Method::None => Err(NoFloor::NoBound(self.why_no_method())),
            Sample::Mean { scale: Scale::Rate, factor, offset, .. } => {
                RateGoal::single(goal, *factor, *offset)
                    .map(|rate| rate.floor(self.settings.method))
            }
            _ if self.n < MIN_PILOT => Err(NoFloor::SmallPilot { units: self.n }),
            Sample::Mean { values, scale: Scale::PairedRate, factor, offset, .. } => {
                let discordant = self.n - Tally::of(values, 1.0).ties;
                RateGoal::paired(goal, *factor, *offset, discordant, self.n)
                    .map(|rate| rate.floor(self.settings.method))
            }
            _ => match self.spread(goal).map_err(NoFloor::NoBound)? {
                spread if spread.sd <= 0.0 && goal.min_sd <= 0.0 => Err(NoFloor::NoSpread),
                spread if self.is_total() => {
                    // A total's target holds for the planned cohort alone, so no other size is advised.
                    let floor = spread.floor(goal);
                    Ok(Floor { units_needed: floor.admitted.then_some(goal.planned), ..floor })
                }
                spread => Ok(spread.floor(goal)),
            },
        }
    }

    /// Whether it grows with the number of units, as a `sum` does and a ratio of sums does not.
    pub fn is_total(&self) -> bool {
        matches!(&self.sample, Sample::Compound { parts, formula, .. } if grows_with_units(parts, formula))
    }

    fn spread(&self, goal: &Goal) -> Result<Spread, NoBound> {
        let pivot = self.pivot()?;
        let auto = self.settings.method == Requested::Auto;
        let sd = match &self.summary {
            Summary::Adjusted(line) => finite(line.planned_sd(goal.units_factor))?,
            _ => self.sd().ok_or(NoBound::Undefined)?,
        };
        let least_units = match self.unit_values() {
            _ if !auto => pivot.n + 1 - pivot.df as usize,
            Some(values) => Variety::of(values).units_needed(goal.power),
            None => return Ok(self.compound()?.spread(sd, self.n, goal)),
        };
        Ok(Spread { sd, df: pivot.df, least_units, room: 0.0 })
    }

    fn why_no_method(&self) -> NoBound {
        match &self.sample {
            Sample::Compound { formula, .. } if formula.parts().is_empty() => NoBound::NoSpread,
            _ => NoBound::Extreme,
        }
    }

    fn unit_values(&self) -> Option<&[f64]> {
        match &self.sample {
            Sample::Mean { values, .. } | Sample::Adjusted { values, .. } => Some(values),
            Sample::Compound { .. } => None,
        }
    }

    fn factor(&self) -> f64 {
        if let Sample::Mean { factor, .. } = self.sample { factor } else { 1.0 }
    }

    fn rescale(&self, value: f64) -> Result<f64, NoBound> {
        let offset = match self.sample {
            Sample::Mean { offset, .. } | Sample::Adjusted { offset, .. } => offset,
            Sample::Compound { .. } => 0.0,
        };
        finite(self.factor() * value + offset)
    }

    fn pivot(&self) -> Result<Pivot, NoBound> {
        match &self.summary {
            Summary::Mean(moments) => Ok(Pivot::of_mean(moments)),
            Summary::Adjusted(line) => Ok(line.pivot()),
            _ => self.compound()?.plain,
        }
    }

    fn compound(&self) -> Result<&Compound, NoBound> {
        match (&self.sample, &self.summary) {
            (Sample::Compound { parts, formula, units }, Summary::Compound(values, compound)) => {
                Ok(compound.get_or_init(|| Box::new(Compound::new(parts, formula, *units, values))))
            }
            _ => Err(NoBound::Undefined),
        }
    }

    /// Resampling runs outside the lock: a rayon thread that waits for it may take up other work that
    /// asks this same fit for a bound.
    fn resamples(&self) -> &Resamples {
        self.resamples.get().unwrap_or_else(|| {
            let resamples = Resamples::of(&self.sample, self.settings);
            self.resamples.get_or_init(|| resamples)
        })
    }
}

fn choose(sample: &Sample, long_tail: bool, requested: Requested) -> Method {
    let auto = match sample {
        Sample::Mean { scale: Scale::Rate, .. } => Method::ClopperPearson,
        Sample::Mean { scale: Scale::PairedRate, .. } => Method::Tango,
        Sample::Mean { .. } | Sample::Adjusted { .. } if long_tail => Method::THallTail,
        Sample::Mean { .. } | Sample::Adjusted { .. } => Method::THall,
        Sample::Compound { parts, formula, .. } => auto_method(parts, formula),
    };
    match requested {
        _ if auto == Method::None => auto,
        Requested::Auto => auto,
        Requested::T if matches!(sample, Sample::Compound { .. }) => Method::JackknifeT,
        Requested::T => Method::T,
        Requested::Bootstrap => Method::Bootstrap,
    }
}
