//! Floors for 0/1 values. They read the target and the share of discordant pairs, never the pilot's rate.

use super::distributions::{binomial_tail, normal_critical, normal_quantile};
use super::floor::{Floor, Goal, NoFloor, floor_from_sd};
use super::method::{Requested, Side};
use super::rates::{rate_reaching, tango_variance};
use super::solve::{MOST_UNITS, first_true, root};

/// A goal on the rate's own scale, mirrored if need be so that higher passes.
pub struct RateGoal<'a> {
    goal: &'a Goal,
    /// The estimate's change for a change of one in the rate.
    scale: f64,
    threshold: f64,
    target: f64,
    /// The expected share of pairs that differ; `None` for a single rate.
    discordance: Option<f64>,
}

impl<'a> RateGoal<'a> {
    pub fn single(goal: &'a Goal, factor: f64, offset: f64) -> Result<RateGoal<'a>, NoFloor> {
        RateGoal::new(goal, factor, offset, None)
    }

    pub fn paired(
        goal: &'a Goal,
        factor: f64,
        offset: f64,
        discordant: usize,
        pilot: usize,
    ) -> Result<RateGoal<'a>, NoFloor> {
        RateGoal::new(goal, factor, offset, Some((discordant + 1) as f64 / (pilot + 2) as f64))
    }

    fn new(
        goal: &'a Goal,
        factor: f64,
        offset: f64,
        discordance: Option<f64>,
    ) -> Result<RateGoal<'a>, NoFloor> {
        let least = if discordance.is_some() { -1.0 } else { 0.0 };
        let rate = |value: f64| match goal.side.through(factor) {
            Side::Lower => (value - offset) / factor,
            Side::Upper => 1.0 + least - (value - offset) / factor,
        };
        let (threshold, target) = (rate(goal.threshold), rate(goal.target));
        if !(least - 1e-12..=1.0 + 1e-12).contains(&target) {
            return Err(NoFloor::ImpossibleRate);
        }
        let (threshold, target) = (threshold.clamp(least, 1.0), target.clamp(least, 1.0));
        Ok(RateGoal { goal, scale: factor.abs(), threshold, target, discordance })
    }

    pub fn floor(&self, method: Requested) -> Floor {
        if method != Requested::Auto {
            // A target of 0 or 1 has no spread of its own, so the threshold's counts too.
            return floor_from_sd(
                self.sd_at(self.target).max(self.sd_at(self.threshold)) * self.scale,
                None,
                self.goal,
            );
        }
        let (floor, units_needed) = match self.discordance {
            Some(discordance) => (self.paired_floor(discordance), self.paired_units(discordance)),
            None => (self.exact_floor(), self.exact_units()),
        };
        let sd = self.sd_at(self.target) * self.scale;
        let own = Floor {
            sd,
            floor: floor * self.scale,
            admitted: self.admits(self.goal.planned),
            units_needed,
        };
        if self.goal.min_sd <= 0.0 {
            return own;
        }
        let stated = floor_from_sd(self.goal.min_sd, None, self.goal);
        Floor {
            sd: sd.max(stated.sd),
            floor: own.floor.max(stated.floor),
            admitted: own.admitted && stated.admitted,
            units_needed: units_needed
                .zip(stated.units_needed)
                .and_then(|(own, stated)| self.first_admitted(own.max(stated))),
        }
    }

    fn sd_at(&self, rate: f64) -> f64 {
        let mean_square = self.discordance.map_or(rate, |discordance| discordance.max(rate.abs()));
        (mean_square - rate * rate).max(0.0).sqrt()
    }

    fn admits(&self, units: usize) -> bool {
        self.target > self.threshold
            && match self.discordance {
                Some(discordance) => {
                    units > 0 && self.paired_margin(discordance, self.target, units) >= 0.0
                }
                None => {
                    let n = self.trials(units);
                    binomial_tail(self.critical_hits(n), n, self.target) >= self.goal.power
                }
            }
    }

    /// Exact power is a sawtooth in the units, so this walks; where the teeth are too many it strides.
    fn first_admitted(&self, from: usize) -> Option<usize> {
        let end = (from + 2000).min(MOST_UNITS);
        let admits = |units| self.admits(units);
        (from..end)
            .find(|&units| admits(units))
            .or_else(|| first_true(admits, end, MOST_UNITS, 0.0))
    }

    /// The standard errors that a true difference must span, times one pair's sd.
    fn paired_span(&self, discordance: f64, difference: f64) -> f64 {
        let discordance = discordance.max(difference.abs());
        let (wins, losses) = ((discordance + difference) / 2.0, (discordance - difference) / 2.0);
        normal_critical(self.goal.alpha) * tango_variance(wins, losses, 1.0, self.threshold).sqrt()
            + normal_quantile(self.goal.power) * self.sd_at(difference)
    }

    fn paired_margin(&self, discordance: f64, difference: f64, units: usize) -> f64 {
        (difference - self.threshold) * (units as f64 / self.goal.inflation).sqrt()
            - self.paired_span(discordance, difference)
    }

    fn paired_floor(&self, discordance: f64) -> f64 {
        let margin = |difference| self.paired_margin(discordance, difference, self.goal.planned);
        let target = self.target.max(self.threshold);
        if margin(target) >= 0.0 {
            root(margin, self.threshold, target) - self.threshold
        } else if margin(1.0) >= 0.0 {
            root(margin, target, 1.0) - self.threshold
        } else {
            // Not even a win in every pair would do: report the distance that the inequality asks for.
            self.paired_span(discordance, 1.0)
                * (self.goal.inflation / self.goal.planned.max(1) as f64).sqrt()
        }
    }

    fn paired_units(&self, discordance: f64) -> Option<usize> {
        let errors = self.paired_span(discordance, self.target) / (self.target - self.threshold);
        first_true(|units| self.admits(units), 1, MOST_UNITS, errors * errors * self.goal.inflation)
    }

    /// What the units are worth once the looks are paid for.
    fn trials(&self, units: usize) -> f64 {
        (units as f64 / self.goal.inflation).floor()
    }

    /// The fewest hits in `n` trials whose bound clears the threshold; n + 1 if none does.
    fn critical_hits(&self, n: f64) -> f64 {
        let guess = n * self.threshold
            + normal_critical(self.goal.alpha) * self.sd_at(self.threshold) * n.sqrt();
        let clears = |hits| binomial_tail(hits as f64, n, self.threshold) < self.goal.alpha;
        first_true(clears, 1, n as usize, guess + 1.0).map_or(n + 1.0, |hits| hits as f64)
    }

    /// The whole range of a rate, if not even a hit on every unit would clear.
    fn exact_floor(&self) -> f64 {
        let n = self.trials(self.goal.planned);
        match self.critical_hits(n) {
            hits if hits > n => 1.0,
            hits => rate_reaching(hits, n, self.goal.power) - self.threshold,
        }
    }

    fn exact_units(&self) -> Option<usize> {
        if self.target <= self.threshold {
            return None;
        }
        // The randomised test that spends all of alpha is never weaker, and its power rises steadily.
        let randomised_suffices = |units| {
            let n = self.trials(units);
            let hits = self.critical_hits(n);
            let tails = |rate| (binomial_tail(hits, n, rate), binomial_tail(hits - 1.0, n, rate));
            let ((spent, too_much), (power, more)) = (tails(self.threshold), tails(self.target));
            power + (more - power) * (self.goal.alpha - spent) / (too_much - spent)
                >= self.goal.power
        };
        let span = normal_critical(self.goal.alpha) * self.sd_at(self.threshold)
            + normal_quantile(self.goal.power) * self.sd_at(self.target);
        let errors = span / (self.target - self.threshold);
        self.first_admitted(first_true(
            randomised_suffices,
            1,
            MOST_UNITS,
            errors * errors * self.goal.inflation,
        )?)
    }
}
