//! Deciding hypotheses, and saying why.

use super::{
    Levels,
    evaluate::{Evaluator, Examined, Question, Trail},
};
use crate::{
    number::{counted, readable},
    record::{HypothesisResult, Outcome, RulePart},
    stats::Side,
    study::{Correction, Hypothesis},
};

pub struct Decision<'a> {
    pub hypothesis: &'a Hypothesis,
    given: Option<bool>,
    passes: Option<bool>,
    fails: Option<bool>,
    pub trail: Trail,
    /// The claims of the trail that belong to `pass`.
    pass_claims: std::ops::Range<usize>,
}

/// Every hypothesis, in the study's order.
pub fn decide<'a>(evaluator: &Evaluator<'a>) -> Vec<Decision<'a>> {
    let study = evaluator.data.study;
    let holm = study.analysis.correction == Correction::Holm;
    let mut contenders = if holm { study.primaries().count() } else { 1 };
    let primary = Levels::primary(study);
    let attempt = |hypothesis: &'a Hypothesis, contenders| {
        let levels =
            if hypothesis.primary { primary.among(contenders) } else { Levels::alone(study) };
        Decision::new(evaluator, hypothesis, levels)
    };
    let mut decisions: Vec<_> =
        study.hypotheses.iter().map(|hypothesis| attempt(hypothesis, contenders)).collect();
    let contending = |decision: &Decision| {
        decision.hypothesis.primary && decision.outcome() != Some(Outcome::Pass)
    };
    loop {
        let left = decisions.iter().filter(|decision| contending(decision)).count();
        if !holm || left == contenders || left == 0 {
            return decisions;
        }
        contenders = left;
        for decision in decisions.iter_mut().filter(|decision| contending(decision)) {
            *decision = attempt(decision.hypothesis, contenders);
        }
    }
}

impl<'a> Decision<'a> {
    fn new(evaluator: &Evaluator, hypothesis: &'a Hypothesis, levels: Levels) -> Self {
        let mut trail = Trail::default();
        let given = hypothesis.given.as_ref().map_or(Some(true), |given| {
            evaluator.ask(
                given,
                Question::Condition(RulePart::Given),
                Levels::alone(evaluator.data.study),
                &mut trail,
            )
        });
        let first_claim = trail.claims.len();
        let passes = evaluator.ask(&hypothesis.pass, Question::Passes, levels, &mut trail);
        let pass_claims = first_claim..trail.claims.len();
        let fails = match &hypothesis.fail {
            _ if passes == Some(true) => Some(false),
            Some(fail) => {
                let levels = Levels { pass: levels.fail, ..levels };
                evaluator.ask(fail, Question::Fails(hypothesis), levels, &mut trail)
            }
            None => {
                evaluator.ask(&hypothesis.pass, Question::Refuted(hypothesis), levels, &mut trail)
            }
        };
        Self { hypothesis, given, passes, fails, trail, pass_claims }
    }

    /// `None` while more units could still change it.
    pub fn outcome(&self) -> Option<Outcome> {
        match (self.given?, self.passes, self.fails) {
            (false, ..) | (_, Some(false), Some(false)) => Some(Outcome::Inconclusive),
            (_, Some(true), _) => Some(Outcome::Pass),
            (.., Some(true)) => Some(Outcome::Fail),
            _ => None,
        }
    }

    pub fn pass_claims(&self) -> &[Examined] {
        &self.trail.claims[self.pass_claims.clone()]
    }

    pub fn result(&self, evaluator: &Evaluator) -> HypothesisResult {
        let outcome = self.outcome().unwrap_or(Outcome::Inconclusive);
        let mut units_needed = None;
        let (reason, next) = match outcome {
            Outcome::Pass => ("The pass rule holds.".into(), &self.hypothesis.on_pass),
            Outcome::Fail => (self.why_it_failed(evaluator), &self.hypothesis.on_fail),
            _ => (self.why_it_is_open(evaluator, &mut units_needed), &None),
        };
        let caveat = match self.trail.uncontrolled {
            true => " It rests on a point comparison, which has no error control.",
            false => "",
        };
        HypothesisResult {
            outcome,
            reason: format!("{reason}{caveat}"),
            checks: self.trail.checks.clone(),
            primary: self.hypothesis.primary,
            claim: self.hypothesis.claim.clone(),
            next: next.clone(),
            units_needed,
        }
    }

    fn why_it_failed(&self, evaluator: &Evaluator) -> String {
        let cleared = self.trail.claims[self.pass_claims.end..]
            .iter()
            .filter(|e| e.holds == Some(true) && e.claim.must_clear());
        let excluded: indexmap::IndexSet<String> = cleared
            .map(|Examined { claim, stratified, .. }| {
                let name = &evaluator.data.study.estimates[claim.estimate].name;
                let beyond = if claim.side == Side::Upper { "more" } else { "less" };
                let place = if *stratified { " in a stratum" } else { "" };
                format!("a true `{name}` of {} or {beyond}{place}", readable(claim.threshold))
            })
            .collect();
        let excluded = Vec::from_iter(excluded).join(", and ");
        match (self.hypothesis.fail.is_some(), excluded.is_empty()) {
            (true, true) => "The fail rule holds.".into(),
            (true, false) => format!("The fail rule holds. The data rule out {excluded}."),
            (false, true) => "A comparison that the pass rule needs is false.".into(),
            (false, false) => {
                format!("The data rule out {excluded}. That is not to say that there is no effect.")
            }
        }
    }

    fn why_it_is_open(&self, evaluator: &Evaluator, units_needed: &mut Option<usize>) -> String {
        if self.given != Some(true) {
            let state = if self.given.is_some() { "false" } else { "unknown" };
            return format!(
                "`given` is {state}, so the measurement was not good enough to decide the claim either way."
            );
        }
        let opening =
            "Neither the pass rule nor the fail rule holds. This is not evidence of no effect.";
        let study = evaluator.data.study;
        let unsettled = self.pass_claims().iter().filter(|examined| examined.holds != Some(true));
        let shortfalls = unsettled.filter_map(|Examined { claim, fitted, level, .. }| {
            let (estimate, fit) =
                (&study.estimates[claim.estimate], &(**fitted).as_ref().ok()?.fit);
            let width =
                fit.bound(Side::Upper, *level).ok()? - fit.bound(Side::Lower, *level).ok()?;
            let distance = claim.distance(self.hypothesis.effect_to_exclude(claim, estimate));
            let growth = (width / distance) * (width / distance);
            let units = (evaluator.data.units as f64 * growth).ceil();
            Some((
                &estimate.name,
                fit.observed_floor(*level)?,
                (growth > 1.0 && units < 1e15).then_some(units as usize),
            ))
        });
        if let Some((name, floor, units)) = shortfalls.max_by_key(|(.., units)| *units) {
            *units_needed = units;
            let settle = units.map_or(String::new(), |units| {
                format!("; about {} would settle it", counted(units, "unit"))
            });
            return format!(
                "{opening} The observed floor of `{name}` is {}{settle}.",
                readable(floor)
            );
        }
        match self.trail.checks.iter().find(|check| check.holds.is_none()) {
            Some(check) => format!("{opening} `{}` is unknown ({}).", check.rule, check.observed),
            None => opening.into(),
        }
    }
}
