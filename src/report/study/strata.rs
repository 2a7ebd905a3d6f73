//! An estimate within each stratum that a rule reads it in.

use indexmap::IndexMap;

use super::{Concluded, estimates::figures};
use crate::{
    judge::{Data, Sampler},
    number::count,
    record::{RulePart, Verdict},
    report::{
        document::{Block, MAX_ROWS, left_out, table},
        figure::Interval,
        text::Tone,
        wording::level,
    },
    rules::{Check, Rule},
    stats::{Fit, Side},
    value::Value,
};

pub type Fixed = Vec<(usize, Value)>;

#[derive(Default)]
pub struct Strata {
    rows: Vec<Row>,
    more: usize,
}

struct Row {
    label: String,
    n: usize,
    alpha: f64,
    /// The lower bound, the value and the upper bound.
    numbers: [Option<f64>; 3],
}

/// Visits each check of a rule, once in each stratum that it is asked in.
pub fn walk<'a>(
    data: Data,
    rule: &'a Rule,
    within: &mut Fixed,
    visit: &mut impl FnMut(&'a Check, &Fixed),
) {
    match rule {
        Rule::Check(check) => visit(check, within),
        Rule::Group { members, .. } => {
            members.iter().for_each(|member| walk(data, member, within, visit))
        }
        Rule::Strata { column, rule, .. } => {
            for value in data.strata(*column, rule, within).0 {
                within.push((*column, value));
                walk(data, rule, within, visit);
                within.pop();
            }
        }
    }
}

pub fn of(Concluded { verdict, data, .. }: Concluded, index: usize) -> Strata {
    let estimate = &data.study.estimates[index];
    let mut found = IndexMap::new();
    for hypothesis in &data.study.hypotheses {
        walk(data, &hypothesis.pass, &mut Vec::new(), &mut |check, stratum| {
            let mut read = Vec::new();
            Rule::Check(check.clone().into()).reads(&mut Vec::new(), &mut read);
            if let Some(label) = data.label(stratum).filter(|_| read.contains(&index)) {
                found.entry(label).or_insert_with(|| (hypothesis, check, stratum.clone()));
            }
        });
    }
    let more = found.len().saturating_sub(MAX_ROWS);
    let rows = found.into_iter().take(MAX_ROWS).map(|(label, (hypothesis, check, stratum))| {
        let checks = &verdict.hypotheses[hypothesis.name.as_str()].checks;
        let judged = checks.iter().find(|result| {
            result.part == RulePart::Pass
                && result.rule == check.text
                && result.stratum.as_ref() == Some(&label)
        });
        let alpha =
            judged.and_then(|result| result.alpha).unwrap_or(verdict.estimates[index].alpha);
        let sampler = Sampler { data, stratum: &stratum, projection: projection(verdict) };
        let fit = sampler.estimate(estimate).ok().map(|sample| Fit::new(sample, estimate.settings));
        let bound = |side| fit.as_ref()?.bound(side, alpha).ok();
        let numbers = [bound(Side::Lower), fit.as_ref().and_then(Fit::value), bound(Side::Upper)];
        Row { label, n: fit.as_ref().map_or(0, Fit::n), alpha, numbers }
    });
    Strata { rows: rows.collect(), more }
}

/// A run that ended at an early look gives a `sum` as the planned cohort's.
fn projection(Verdict { looks, .. }: &Verdict) -> f64 {
    match looks.stopped_early {
        true => {
            looks.planned[looks.planned.len() - 1] as f64 / looks.planned[looks.taken - 1] as f64
        }
        false => 1.0,
    }
}

impl Strata {
    pub fn intervals(&self) -> impl Iterator<Item = Interval> {
        self.rows.iter().map(|Row { label, numbers: [lower, value, upper], .. }| Interval {
            label: label.clone(),
            lower: *lower,
            value: *value,
            upper: *upper,
            tone: Tone::Strong,
        })
    }

    pub fn table(&self) -> Vec<Block> {
        let rows = self.rows.iter().map(|row| {
            let [lower, value, upper] = figures(row.numbers);
            [row.label.clone(), count(row.n), value, lower, upper, level(row.alpha)]
                .map(Into::into)
                .into()
        });
        let mut blocks = table(&["Stratum", "n", "Value", "Lower", "Upper", "Level"], 1, rows);
        blocks.extend(left_out(self.more));
        blocks
    }
}
