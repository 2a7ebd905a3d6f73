//! A study and its rows to a judgement. This is the only evaluator: `run` and `audit` both use it.

mod course;
mod data;
mod describe;
mod dropped;
mod evaluate;
mod facts;
mod hypothesis;
mod join;
mod levels;
mod lookup;
mod oddities;
mod results;
mod sample;

pub use course::{Course, Ending, Step};
pub use data::{Data, Stratum};
pub use describe::FieldSummary;
use evaluate::{Evaluator, Question, Trail};
use hypothesis::{Decision, decide};
use indexmap::IndexMap;
pub use join::Mismatch;
pub use levels::Levels;
pub use results::{Place, Recorded, Results, Slot, recorded};
pub use sample::{NoSample, Sampler};

use crate::{
    number::{counted, significant},
    record::{
        CheckResult, EstimateResult, HypothesisResult, Outcome, RulePart, Validity, ValidityResult,
    },
    rules::{Column, Quantity, linear_in_means},
    stats::{Method, Side, Statistic},
    study::{Estimate, Study},
};

/// One of a study's looks.
#[derive(Clone, Copy, Debug)]
pub struct Look<'a> {
    pub index: usize,
    /// The independent units or clusters at each look.
    pub sizes: &'a [usize],
    /// What the boundaries rest on: the sizes, unless clusters are unequal.
    pub information: &'a [usize],
}

impl Look<'_> {
    /// For a run that ended between looks, whose estimates are only described.
    const PLAIN: Look<'static> = Look { index: 0, sizes: &[1], information: &[1] };

    pub fn is_last(&self) -> bool {
        self.index + 1 == self.sizes.len()
    }

    fn projection(&self) -> f64 {
        self.sizes[self.sizes.len() - 1] as f64 / self.sizes[self.index] as f64
    }
}

/// The part of a verdict that follows from the rows alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    pub validity: Validity,
    pub outcome: Outcome,
    pub dropped: usize,
    pub estimates: IndexMap<String, EstimateResult>,
    pub hypotheses: IndexMap<String, HypothesisResult>,
    pub validity_checks: IndexMap<String, ValidityResult>,
    pub notes: Vec<String>,
}

/// `None` while more units could still change it.
fn study_outcome(decisions: &[Decision]) -> Option<Outcome> {
    let outcomes: Vec<_> =
        decisions.iter().filter(|d| d.hypothesis.primary).map(Decision::outcome).collect();
    match outcomes[..] {
        [] => None,
        _ if outcomes.contains(&Some(Outcome::Fail)) => Some(Outcome::Fail),
        _ if outcomes.contains(&None) => None,
        _ if outcomes.contains(&Some(Outcome::Inconclusive)) => Some(Outcome::Inconclusive),
        _ => Some(Outcome::Pass),
    }
}

/// Whether the run ends at this look. A study is never made invalid by stopping it early: until its
/// validity rules hold on the units so far, it goes on.
pub fn stops(data: Data, look: Look) -> bool {
    look.is_last() || {
        let evaluator = Evaluator::new(data, look);
        let valid = || {
            validity_checks(&evaluator, data.units)
                .values()
                .all(|result| result.holds == Some(true))
        };
        study_outcome(&decide(&evaluator)).is_some() && valid()
    }
}

/// `look` is absent if the run was stopped, or broke a validity rule, before it reached a decision.
pub fn judge(data: Data, look: Option<Look>) -> Judgement {
    let study = data.study;
    let evaluator = Evaluator::new(data, look.unwrap_or(Look::PLAIN));
    let validity_checks = validity_checks(
        &evaluator,
        if look.is_some() { data.units } else { data.cohort().units.count() },
    );
    // A stopped run is partial even where too few units leave a validity rule unknown.
    let broken = |result: &ValidityResult| {
        result.holds == Some(false) || (look.is_some() && result.holds.is_none())
    };
    let validity = match look {
        _ if validity_checks.values().any(broken) => Validity::Invalid,
        None => Validity::Partial,
        Some(_) => Validity::Valid,
    };
    let decisions = if validity == Validity::Valid { decide(&evaluator) } else { Vec::new() };
    let outcome = match validity {
        Validity::Invalid => Outcome::None,
        Validity::Valid if study.primaries().next().is_none() => Outcome::None,
        _ => study_outcome(&decisions).unwrap_or(Outcome::Inconclusive),
    };
    let hypotheses = study.hypotheses.iter().enumerate().map(|(index, hypothesis)| {
        let undecided = || HypothesisResult {
            outcome,
            reason: match validity {
                Validity::Invalid => "The run is invalid, so it says nothing of this claim.".into(),
                _ => format!(
                    "The study was stopped after {}, so it says nothing of this claim.",
                    counted(data.units, "unit")
                ),
            },
            checks: Vec::new(),
            primary: hypothesis.primary,
            claim: hypothesis.claim.clone(),
            next: None,
            units_needed: None,
        };
        (
            hypothesis.name.to_string(),
            decisions.get(index).map_or_else(undecided, |d| d.result(&evaluator)),
        )
    });
    let estimates: IndexMap<_, _> = (study.estimates.iter().enumerate())
        .map(|(index, estimate)| {
            (estimate.name.to_string(), estimate_result(&evaluator, index, &decisions))
        })
        .collect();
    Judgement {
        validity,
        outcome,
        dropped: evaluator.dropped().len(),
        notes: notes(&evaluator, &estimates, look),
        estimates,
        hypotheses: hypotheses.collect(),
        validity_checks,
    }
}

/// Dropped units are held against their share of `units`.
fn validity_checks(evaluator: &Evaluator, units: usize) -> IndexMap<String, ValidityResult> {
    let data = evaluator.data;
    let mut results = IndexMap::new();
    for invariant in &data.study.validity {
        let mut trail = Trail::default();
        let question = Question::Condition(RulePart::Validity);
        let holds = evaluator.ask(&invariant.rule, question, Levels::alone(data.study), &mut trail);
        results.insert(invariant.name.to_string(), ValidityResult { holds, checks: trail.checks });
    }
    let mut built_in = |name: &str, rule: String, observed: String, holds: bool| {
        let check = CheckResult {
            rule,
            observed,
            holds: Some(holds),
            part: RulePart::Validity,
            stratum: None,
            alpha: None,
        };
        results.insert(
            format!("({name})"),
            ValidityResult { holds: Some(holds), checks: vec![check] },
        );
    };
    let dropped = evaluator.dropped();
    if let Some(limit) =
        dropped.iter().filter_map(|&unit| data.results.drop_limit(unit)).reduce(f64::min)
    {
        let observed = format!("{} of {}", dropped.len(), counted(units, "unit"));
        let within = dropped.len() as f64 / units as f64 <= limit;
        built_in(
            "dropped units",
            format!("at most {}% are dropped", significant(limit * 100.0, 6)),
            observed,
            within,
        );
    }
    if let Some(mismatch) = data.mismatch(0..data.units) {
        built_in(
            "joined rows",
            "the arms have the same rows".into(),
            data.explain(mismatch).to_string(),
            false,
        );
    }
    results
}

fn estimate_result(evaluator: &Evaluator, index: usize, decisions: &[Decision]) -> EstimateResult {
    let study = evaluator.data.study;
    // The bounds shown are those that the first rule to read them saw, a primary one if any.
    let by_rank = [true, false]
        .into_iter()
        .flat_map(|primary| decisions.iter().filter(move |d| d.hypothesis.primary == primary));
    let mut read = by_rank.flat_map(Decision::pass_claims);
    let read = read.find(|examined| examined.claim.estimate == index && !examined.stratified);
    let alpha =
        read.map_or_else(|| evaluator.level(Levels::alone(study).pass), |examined| examined.level);
    let fitted = evaluator.fitted(index, &[]);
    let fit = (*fitted).as_ref().map(|fitted| &fitted.fit).map_err(ToString::to_string);
    let [lower, upper] = [Side::Lower, Side::Upper]
        .map(|side| fit.clone()?.bound(side, alpha).map_err(|r| r.to_string()));
    let fit = fit.ok();
    let tally = fit.and_then(|fit| fit.tally());
    EstimateResult {
        n: fit.map_or(0, |fit| fit.n()),
        value: fit.and_then(|fit| fit.value()),
        sd: fit.and_then(|fit| fit.sd()),
        reason: lower.clone().and(upper.clone()).err(),
        lower: lower.ok(),
        upper: upper.ok(),
        method: fit.map_or(Method::None, |fit| fit.method()),
        alpha,
        wins: tally.map(|tally| tally.wins),
        ties: tally.map(|tally| tally.ties),
        losses: tally.map(|tally| tally.losses),
        target_effect: study.estimates[index].target,
        floor: None,
        observed_floor: fit.and_then(|fit| fit.observed_floor(alpha)),
        unit: unit_of_measure(study, &study.estimates[index]),
    }
}

/// The metrics' own unit, where the estimate is plainly in it.
fn unit_of_measure(study: &Study, estimate: &Estimate) -> Option<String> {
    use crate::rules::{RowExpr, linear_in_terms};
    let summaries = match &estimate.value {
        Quantity::Summary(summary)
            if !matches!(summary.statistic, Statistic::Corr | Statistic::Spearman) =>
        {
            vec![(1.0, summary)]
        }
        value => linear_in_means(value)?.terms,
    };
    let terms = summaries
        .iter()
        .flat_map(|(weight, summary)| linear_in_terms(&summary.x).scaled(*weight).terms);
    let mut units = terms.map(|(weight, term)| match term {
        RowExpr::Column(column) if weight.abs() == 1.0 => match &study.columns[*column] {
            Column::Metric { arm, name } => study.arms[*arm].metric(name)?.unit.clone(),
            Column::Attribute(_) => None,
        },
        _ => None,
    });
    let first = units.next()?;
    units.all(|unit| unit == first).then_some(first)?
}

fn notes(
    evaluator: &Evaluator,
    estimates: &IndexMap<String, EstimateResult>,
    look: Option<Look>,
) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(look) = look.filter(|look| !look.is_last()) {
        notes.push(format!(
            "The run stopped at look {} of {}. The bounds allow for that, but each value is biased by the stop, towards the boundary that it crossed.",
            look.index + 1,
            look.sizes.len()
        ));
    }
    for (name, estimate) in estimates {
        if matches!(estimate.method, Method::T | Method::JackknifeT) {
            notes.push(format!("The bounds of `{name}` are Student's t, which assumes normality."));
        }
    }
    notes.extend(evaluator.data.oddities());
    let scored = evaluator.data.scored();
    if scored > 0 {
        notes.push(format!(
            "{} failed and took the values that `on_failure` states.",
            counted(scored, "result")
        ));
    }
    notes
}
