//! From an estimate and rows to the sample that the statistics work on.

use std::ops::{ControlFlow, Range};

use super::{Data, Mismatch, Stratum, data::with_stratum, join::RowView};
use crate::{
    rules::{Linear, Quantity, RowExpr, Summary, linear_in_means, linear_in_terms},
    stats::{Formula, Operator, Part, Requested, Sample, Scale, Statistic, Term},
    study::Estimate,
};

/// Why some rows give no sample.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoSample {
    #[error("it has no rows")]
    Empty,
    #[error(
        "it has no finite value for {0}; look for a division by zero or the log of a value that is not positive"
    )]
    Undefined(String),
    #[error("for {0}, {1}")]
    Mismatch(String, String),
    #[error("it is not a statistic of the rows")]
    NotAStatistic,
}

/// Draws samples from one stratum.
pub struct Sampler<'a> {
    pub data: Data<'a>,
    pub stratum: &'a Stratum,
    /// What a `sum` is multiplied by, to stand for the planned cohort's when only some is in hand.
    pub projection: f64,
}

impl Data<'_> {
    pub fn explain(&self, mismatch: Mismatch) -> NoSample {
        NoSample::Mismatch(self.cohort().units.id(mismatch.position).to_string(), mismatch.detail)
    }
}

/// A weighted sum of means, as the mean of a weighted sum of columns.
fn expanded<'q>(means: &Linear<&'q Summary>) -> Linear<&'q RowExpr> {
    let each =
        means.terms.iter().map(|(weight, summary)| linear_in_terms(&summary.x).scaled(*weight));
    each.fold(Linear::constant(means.constant), Linear::plus)
}

impl Sampler<'_> {
    pub fn estimate(&self, estimate: &Estimate) -> Result<Sample, NoSample> {
        let auto = estimate.settings.method == Requested::Auto;
        self.adjusted(self.quantity(&estimate.value, auto)?, estimate, true)
    }

    /// The estimate as the gate sees it. Rates are told under any method, since their sd would show
    /// their value, and a covariate has no extra units yet.
    pub fn pilot(&self, estimate: &Estimate) -> Result<Sample, NoSample> {
        let sample = match self.quantity(&estimate.value, true)? {
            // A count that has so far been 0 looks like a rate; `min_sd` says that it is not one.
            Sample::Mean { values, .. }
                if estimate.min_sd.is_some()
                    && !self.data.study.is_rate(estimate)
                    && values.iter().all(|value| *value == values[0]) =>
            {
                self.quantity(&estimate.value, false)?
            }
            sample => sample,
        };
        self.adjusted(sample, estimate, false)
    }

    fn adjusted(
        &self,
        sample: Sample,
        estimate: &Estimate,
        extra_units: bool,
    ) -> Result<Sample, NoSample> {
        let Sample::Mean { values, scale: scale @ Scale::Continuous, factor, offset, .. } = sample
        else {
            return Ok(sample);
        };
        let terms = self.terms(estimate);
        Ok(match &estimate.covariate {
            Some(covariate) => Sample::Adjusted {
                values,
                covariate: self.covariate(covariate, extra_units)?,
                offset,
                terms,
            },
            None => Sample::Mean { values, scale, factor, offset, terms },
        })
    }

    /// The columns that a mean's values are a sum of, but for those that its covariate accounts for.
    fn terms(&self, estimate: &Estimate) -> Vec<Term> {
        let auto = estimate.settings.method == Requested::Auto;
        let Some(means) = linear_in_means(&estimate.value).filter(|_| auto) else {
            return Vec::new();
        };
        let mut terms = expanded(&means).terms;
        if terms.len() < 2 {
            return Vec::new();
        }
        if let Some(covariate) = estimate.covariate.as_ref().map(linear_in_terms) {
            terms.retain(|(_, term)| covariate.terms.iter().all(|(_, known)| known != term));
        }
        let shape = |(weight, term): (f64, &RowExpr)| {
            let column =
                self.part(&Summary { x: term.clone(), ..means.terms[0].1.clone() }).ok()?;
            Term::of(weight, &column.x)
        };
        terms.into_iter().filter_map(shape).collect()
    }

    /// The quantity with each unit on its own, whatever its cluster.
    pub(super) fn by_unit(&self, quantity: &Quantity) -> Result<Sample, NoSample> {
        let mut summaries = Vec::new();
        let formula = self.formula(quantity, &mut summaries)?;
        let parts =
            summaries.iter().map(|summary| self.part_while(summary, |_| true, |row| row.position));
        Ok(Sample::Compound {
            parts: parts.collect::<Result<_, _>>()?,
            formula,
            units: self.data.units,
        })
    }

    /// `rates` says whether to look for values that are all 0 or 1.
    pub fn quantity(&self, quantity: &Quantity, rates: bool) -> Result<Sample, NoSample> {
        let mut summaries = Vec::new();
        let formula = self.formula(quantity, &mut summaries)?;
        let parts =
            summaries.iter().map(|summary| self.part(summary)).collect::<Result<Vec<_>, _>>()?;
        let one_each =
            |part: &Part| part.unit == parts[0].unit && part.unit.is_sorted_by(|a, b| a < b);
        let Some(linear) =
            linear_in_means(quantity).filter(|_| !parts.is_empty() && parts.iter().all(one_each))
        else {
            return Ok(Sample::Compound { parts, formula, units: self.data.groups() });
        };
        if let Some(rate) = rates.then(|| self.rate(&linear, &parts[0].unit)).flatten() {
            return Ok(rate);
        }
        let mut values = vec![0.0; parts[0].x.len()];
        for (weight, summary) in &linear.terms {
            let part = &parts
                [summaries.iter().position(|known| known == summary).expect("gathered above")];
            values.iter_mut().zip(&part.x).for_each(|(value, x)| *value += weight * x);
        }
        Ok(Sample::Mean {
            values,
            scale: Scale::Continuous,
            factor: 1.0,
            offset: linear.constant,
            terms: Vec::new(),
        })
    }

    fn formula<'q>(
        &'q self,
        quantity: &'q Quantity,
        summaries: &mut Vec<&'q Summary>,
    ) -> Result<Formula, NoSample> {
        let mut inner = |quantity| self.formula(quantity, summaries).map(Box::new);
        Ok(match quantity {
            Quantity::Constant(constant) => Formula::Constant(*constant),
            Quantity::Estimate(index) => *inner(&self.data.study.estimates[*index].value)?,
            Quantity::Apply(function, operand) => Formula::Apply(*function, inner(operand)?),
            Quantity::Combine(operator, left, right) => {
                Formula::Combine(*operator, inner(left)?, inner(right)?)
            }
            Quantity::Bound(..) | Quantity::Truth(_) => return Err(NoSample::NotAStatistic),
            Quantity::Summary(summary) => {
                let part = Formula::Part(
                    summaries.iter().position(|known| *known == summary).unwrap_or_else(|| {
                        summaries.push(summary);
                        summaries.len() - 1
                    }),
                );
                match summary.statistic {
                    Statistic::Sum if self.projection != 1.0 => Formula::Combine(
                        Operator::Multiply,
                        Formula::Constant(self.projection).into(),
                        part.into(),
                    ),
                    _ => part,
                }
            }
        })
    }

    pub fn part(&self, summary: &Summary) -> Result<Part, NoSample> {
        self.part_while(summary, |_| true, |row| row.group())
    }

    /// A row with no value never just leaves the denominator: it leaves the statistic undefined.
    fn part_while(
        &self,
        summary: &Summary,
        allowed: fn(f64) -> bool,
        group: fn(&RowView) -> usize,
    ) -> Result<Part, NoSample> {
        let mut columns = Vec::new();
        summary.columns(&mut columns);
        let join = self.data.join(&with_stratum(columns, self.stratum));
        let mut part =
            Part { statistic: summary.statistic, x: Vec::new(), y: Vec::new(), unit: Vec::new() };
        let mut undefined = None;
        let gathered =
            join.each(0..self.data.units, self.stratum, summary.filter.as_ref(), |row, kept| {
                let x = row.value(&summary.x).number().filter(|&x| kept && allowed(x));
                match (x, summary.y.as_ref().map(|y| row.value(y).number())) {
                    (Some(x), y @ (None | Some(Some(_)))) => {
                        part.x.push(x);
                        part.y.extend(y.flatten());
                        part.unit.push(group(row) as u32);
                        ControlFlow::Continue(())
                    }
                    _ => {
                        undefined = Some(row.unit());
                        ControlFlow::Break(())
                    }
                }
            });
        gathered.map_err(|mismatch| self.data.explain(mismatch))?;
        match undefined {
            Some(unit) => Err(NoSample::Undefined(unit.to_string())),
            None if part.x.is_empty() => Err(NoSample::Empty),
            None => Ok(part),
        }
    }

    /// One rate, or the difference of two, however the means and constants around them are written.
    fn rate(&self, means: &Linear<&Summary>, units: &[u32]) -> Option<Sample> {
        let Linear { constant: offset, terms } = expanded(means);
        let flags = |term: &RowExpr| {
            let summary = Summary { x: term.clone(), ..means.terms[0].1.clone() };
            let part =
                self.part_while(&summary, |x| x == 0.0 || x == 1.0, |row| row.group()).ok()?;
            (part.unit == units).then_some(part.x)
        };
        let (values, scale, factor) = match terms[..] {
            [(factor, term)] if factor != 0.0 => (flags(term)?, Scale::Rate, factor),
            [(factor, plus), (opposite, minus)] if factor == -opposite && factor != 0.0 => {
                let values =
                    flags(plus)?.into_iter().zip(flags(minus)?).map(|(a, b)| a - b).collect();
                (values, Scale::PairedRate, factor)
            }
            _ => return None,
        };
        Some(Sample::Mean { values, scale, factor, offset, terms: Vec::new() })
    }

    fn covariate(&self, covariate: &RowExpr, extra_units: bool) -> Result<Vec<f64>, NoSample> {
        let Data { study, results, units, .. } = self.data;
        let mut columns = Vec::new();
        covariate.columns(&mut columns);
        let kept = || (0..units).filter(|&unit| results.drop_limit(unit).is_none());
        let cheap = study.arms_in(&columns).first().copied().filter(|_| extra_units);
        let extra = cheap.into_iter().flat_map(|arm| {
            kept().flat_map(move |unit| results.positions(study, arm, unit).skip(1))
        });
        let (mut values, mut undefined) = (Vec::new(), None);
        let gathered = self.data.join(&columns).each_at(kept().chain(extra), |row| {
            match row.value(covariate).number() {
                Some(value) => {
                    values.push(value);
                    ControlFlow::Continue(())
                }
                None => {
                    undefined = Some(row.unit());
                    ControlFlow::Break(())
                }
            }
        });
        gathered.map_err(|mismatch| self.data.explain(mismatch))?;
        undefined.map_or(Ok(values), |unit| Err(NoSample::Undefined(unit.to_string())))
    }

    /// Those units of these stretches that could give the quantity a row, going by the plan alone.
    pub fn eligible_units(
        &self,
        quantity: &Quantity,
        stretches: impl Iterator<Item = Range<usize>> + Clone,
    ) -> Vec<usize> {
        let mut summaries = Vec::new();
        let _ = self.formula(quantity, &mut summaries);
        let mut units = Vec::new();
        for summary in summaries {
            let mut columns = Vec::new();
            summary.filter.iter().for_each(|filter| filter.columns(&mut columns));
            let join = self.data.join(&with_stratum(columns, self.stratum));
            for stretch in stretches.clone() {
                join.each_planned(stretch, self.stratum, summary.filter.as_ref(), |row| {
                    if units.last() != Some(&row.position) {
                        units.push(row.position);
                    }
                });
            }
        }
        units.sort_unstable();
        units.dedup();
        units
    }
}
