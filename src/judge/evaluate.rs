//! Rules on rows, in three values.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use super::{Data, Levels, Look, NoSample, Sampler, Stratum};
use crate::{
    number::{apart, significant},
    record::{CheckResult, RulePart},
    rules::{Check, Claim, Comparison, Need, Quantity, Rule, Test, bound_name},
    stats::{Fit, Operator, Settings, Side, look_alphas},
    study::Hypothesis,
};

/// An estimate in one stratum.
pub struct Fitted {
    pub fit: Fit,
    /// With each dropped unit at the lowest value observed, and at the highest.
    padded: Option<[Fit; 2]>,
}

/// What a rule is asked.
#[derive(Clone, Copy)]
pub enum Question<'h> {
    /// Whether a `given` or validity rule holds.
    Condition(RulePart),
    Passes,
    /// Whether a written `fail` holds.
    Fails(&'h Hypothesis),
    /// The default `fail`: whether `pass` is refuted.
    Refuted(&'h Hypothesis),
}

/// A claim that was looked at, for those who explain the outcome.
pub struct Examined {
    pub claim: Claim,
    pub fitted: Rc<Result<Fitted, NoSample>>,
    pub stratified: bool,
    pub level: f64,
    pub holds: Option<bool>,
}

#[derive(Default)]
pub struct Trail {
    pub checks: Vec<CheckResult>,
    pub claims: Vec<Examined>,
    /// Whether a point comparison took part.
    pub uncontrolled: bool,
}

type Fits = HashMap<(usize, Option<String>), Rc<Result<Fitted, NoSample>>>;

pub struct Evaluator<'a> {
    pub data: Data<'a>,
    look: Look<'a>,
    dropped: Vec<usize>,
    fits: RefCell<Fits>,
}

impl<'a> Evaluator<'a> {
    pub fn new(data: Data<'a>, look: Look<'a>) -> Self {
        Self { data, look, dropped: data.dropped(), fits: RefCell::default() }
    }

    pub fn dropped(&self) -> &[usize] {
        &self.dropped
    }

    /// What a bound that may spend `alpha` over all the looks works at in this one.
    pub fn level(&self, alpha: f64) -> f64 {
        look_alphas(alpha, self.look.information)[self.look.index]
    }

    fn sampler<'s>(&'s self, stratum: &'s Stratum, projection: f64) -> Sampler<'s> {
        Sampler { data: self.data, stratum, projection }
    }

    pub fn fitted(&self, estimate: usize, stratum: &Stratum) -> Rc<Result<Fitted, NoSample>> {
        let fit = || {
            let estimate = &self.data.study.estimates[estimate];
            let sampler = self.sampler(stratum, self.look.projection());
            let sample = sampler.estimate(estimate)?;
            let padded = sampler.padded(&estimate.value, &sample, &self.dropped)?;
            let fit = Fit::new(sample, estimate.settings);
            let padded = padded.map(|both| both.map(|sample| fit.with_stand_ins(sample)));
            Ok(Fitted { fit, padded })
        };
        let key = (estimate, self.data.label(stratum));
        self.fits.borrow_mut().entry(key).or_insert_with(|| Rc::new(fit())).clone()
    }

    pub fn ask(
        &self,
        rule: &Rule,
        question: Question,
        levels: Levels,
        trail: &mut Trail,
    ) -> Option<bool> {
        self.rule(rule, question, levels, &mut Vec::new(), trail)
    }

    fn rule(
        &self,
        rule: &Rule,
        question: Question,
        levels: Levels,
        stratum: &mut Vec<(usize, crate::value::Value)>,
        trail: &mut Trail,
    ) -> Option<bool> {
        let asked = |need: Need| {
            if matches!(question, Question::Refuted(_)) { need.negated() } else { need }
        };
        match rule {
            Rule::Check(check) => self.check(check, question, levels, stratum, trail),
            Rule::Group { need, members } => {
                let levels = levels.in_group(self.data.study, *need, members);
                asked(*need).met(
                    members
                        .iter()
                        .map(|member| self.rule(member, question, levels, stratum, trail)),
                )
            }
            Rule::Strata { need, column, rule, .. } => {
                let (values, planned) = self.data.strata(*column, rule, stratum);
                // Too few strata is a missing stratum, and no evidence either way.
                let enough = need.of(values.len()) <= values.len();
                let levels = levels.in_strata(*need, values.len());
                let truths = values.into_iter().map(|value| {
                    stratum.push((*column, value));
                    let truth = self.rule(rule, question, levels, stratum, trail);
                    stratum.pop();
                    truth
                });
                asked(*need)
                    .met(truths)
                    .filter(|_| enough && (planned || self.is_settled(question)))
            }
        }
    }

    /// Whether no more units will come. Validity is judged on the units analysed, however many.
    fn is_settled(&self, question: Question) -> bool {
        self.look.is_last() || matches!(question, Question::Condition(RulePart::Validity))
    }

    fn check(
        &self,
        check: &Check,
        question: Question,
        levels: Levels,
        stratum: &Stratum,
        trail: &mut Trail,
    ) -> Option<bool> {
        let part = match question {
            Question::Condition(part) => part,
            Question::Passes => RulePart::Pass,
            Question::Fails(_) | Question::Refuted(_) => RulePart::Fail,
        };
        let record =
            |trail: &mut Trail, rule: String, (holds, observed): (Option<bool>, String), alpha| {
                trail.checks.push(CheckResult {
                    rule,
                    observed,
                    holds,
                    part,
                    stratum: self.data.label(stratum),
                    alpha,
                });
                holds
            };
        let settled = self.is_settled(question);
        let (holds, observed) = match &check.test {
            Test::Constant(truth) => (Some(*truth), truth.to_string()),
            Test::Fact(fact) => {
                self.data.search(fact, 0..self.data.units, stratum).verdict(fact, settled)
            }
            Test::Compare { .. } if !settled => (None, "not known before the last look".into()),
            Test::Compare { left, comparison, right, exact } => {
                trail.uncontrolled |= !exact && !matches!(question, Question::Condition(_));
                self.compare([left, right], *comparison, question, levels, stratum)
            }
            Test::Claim(claim) => {
                let examine = |trail: &mut Trail, claim: Claim, text: String, alpha: f64| {
                    let (fitted, level) = (self.fitted(claim.estimate, stratum), self.level(alpha));
                    let (holds, observed) = test_claim(&claim, &fitted, level, question, settled);
                    trail.claims.push(Examined {
                        claim,
                        fitted,
                        stratified: !stratum.is_empty(),
                        level,
                        holds,
                    });
                    record(trail, text, (holds, observed), Some(level))
                };
                let exclude = |trail: &mut Trail, hypothesis: &Hypothesis, alpha: f64| {
                    let estimate = &self.data.study.estimates[claim.estimate];
                    let side = claim.side.opposite();
                    let comparison =
                        if side == Side::Upper { Comparison::Less } else { Comparison::Greater };
                    let threshold = hypothesis.effect_to_exclude(claim, estimate);
                    let text = format!(
                        "{}({}) {} {}",
                        bound_name(side),
                        estimate.name,
                        comparison.symbol(),
                        significant(threshold, 12)
                    );
                    examine(trail, Claim { side, comparison, threshold, ..*claim }, text, alpha)
                };
                return match question {
                    Question::Refuted(hypothesis) => {
                        let excluded = exclude(trail, hypothesis, levels.fail);
                        let (fitted, level) =
                            (self.fitted(claim.estimate, stratum), self.level(levels.pass));
                        // A bound that clears is not refuted by falling short of its target.
                        if excluded == Some(true)
                            && test_claim(claim, &fitted, level, question, settled).0 == Some(true)
                        {
                            trail.checks.pop();
                            trail.claims.pop();
                            return Some(false);
                        }
                        excluded
                    }
                    // A bound that does not clear is a null only if the target is ruled out too.
                    Question::Fails(hypothesis) if !claim.must_clear() => {
                        let unclear = examine(trail, *claim, check.text.clone(), levels.pass);
                        Need::ALL.met([unclear, exclude(trail, hypothesis, levels.pass)])
                    }
                    _ => examine(trail, *claim, check.text.clone(), levels.pass),
                };
            }
        };
        match question {
            Question::Refuted(_) => holds.map(|holds| !holds),
            _ => record(trail, check.text.clone(), (holds, observed), None),
        }
    }

    fn compare(
        &self,
        sides: [&Quantity; 2],
        comparison: Comparison,
        question: Question,
        levels: Levels,
        stratum: &Stratum,
    ) -> (Option<bool>, String) {
        let (left, right) = match sides.map(|side| self.value(side, question, levels, stratum)) {
            [Ok(left), Ok(right)] => (left, right),
            [Err(reason), _] | [_, Err(reason)] => return (None, format!("no value: {reason}")),
        };
        let (holds, observed) = observe(left, comparison, right);
        if self.dropped.is_empty() || matches!(question, Question::Condition(_)) {
            return (Some(holds), observed);
        }
        let gap =
            Quantity::Combine(Operator::Subtract, sides[0].clone().into(), sides[1].clone().into());
        let sampler = self.sampler(stratum, 1.0);
        let padded = sampler
            .quantity(&gap, false)
            .and_then(|sample| sampler.padded(&gap, &sample, &self.dropped));
        let agrees = |sample| {
            Fit::new(sample, Settings::default())
                .value()
                .is_some_and(|gap| comparison.holds(gap, 0.0) == holds)
        };
        let firm = padded.is_ok_and(|padded| padded.into_iter().flatten().all(agrees));
        if firm {
            (Some(holds), observed)
        } else {
            (None, format!("{observed}, but the dropped units could reverse it"))
        }
    }

    fn value(
        &self,
        quantity: &Quantity,
        question: Question,
        levels: Levels,
        stratum: &Stratum,
    ) -> Result<f64, String> {
        let inner = |quantity| self.value(quantity, question, levels, stratum);
        let with_fit =
            |estimate: usize, read: &dyn Fn(&Fit) -> Result<Option<f64>, String>| match &*self
                .fitted(estimate, stratum)
            {
                Ok(fitted) => read(&fitted.fit),
                Err(reason) => Err(reason.to_string()),
            };
        let value = match quantity {
            Quantity::Constant(constant) => Some(*constant),
            Quantity::Summary(summary) => {
                let part = self
                    .sampler(stratum, 1.0)
                    .part(summary)
                    .map_err(|reason| reason.to_string())?;
                part.statistic.of(&part.x, &part.y)
            }
            Quantity::Estimate(estimate) => with_fit(*estimate, &|fit| Ok(fit.value()))?,
            Quantity::Bound(estimate, side) => with_fit(*estimate, &|fit| {
                fit.bound(*side, self.level(levels.pass)).map(Some).map_err(|r| r.to_string())
            })?,
            Quantity::Apply(function, operand) => Some(function.apply(inner(operand)?)),
            Quantity::Combine(operator, left, right) => {
                Some(operator.apply(inner(left)?, inner(right)?))
            }
            Quantity::Truth(rule) => {
                let plain = if matches!(question, Question::Condition(_)) {
                    question
                } else {
                    Question::Passes
                };
                self.rule(rule, plain, levels, &mut stratum.to_vec(), &mut Trail::default())
                    .map(f64::from)
            }
        };
        value
            .filter(|value| value.is_finite())
            .ok_or_else(|| "it is undefined on these rows".into())
    }
}

/// `30372.9 > 0`, with the relation that is true, whichever was asked.
fn observe(left: f64, comparison: Comparison, right: f64) -> (bool, String) {
    let holds = comparison.holds(left, right);
    let (left, right) = apart(left, right);
    (
        holds,
        format!(
            "{left} {} {right}",
            if holds { comparison } else { comparison.negated() }.symbol()
        ),
    )
}

fn test_claim(
    claim: &Claim,
    fitted: &Result<Fitted, NoSample>,
    level: f64,
    question: Question,
    settled: bool,
) -> (Option<bool>, String) {
    let fitted = match fitted {
        Ok(fitted) => fitted,
        Err(reason) => return (None, format!("no bound: {reason}")),
    };
    // Dropped units must not help a pass or a fail, so they stand where they hinder it most.
    let hindrance = if claim.must_clear() { claim.side } else { claim.side.opposite() };
    let padded = fitted.padded.as_ref().filter(|_| !matches!(question, Question::Condition(_)));
    let padded = padded.map(|[low, high]| if hindrance == Side::Lower { low } else { high });
    let bound = fitted.fit.bound(claim.side, level).and_then(|bound| {
        let other = padded.map_or(Ok(bound), |padded| padded.bound(claim.side, level))?;
        Ok(if hindrance == Side::Lower { bound.min(other) } else { bound.max(other) })
    });
    match bound {
        Err(reason) => (None, format!("no bound: {reason}")),
        Ok(bound) => {
            let (holds, observed) = observe(bound, claim.comparison, claim.threshold);
            let clears = holds == claim.must_clear();
            // Before the last look only a bound that clears is known.
            let known = settled || (clears && claim.must_clear());
            let caveat =
                if padded.is_some() { ", with the dropped units at their worst" } else { "" };
            (known.then_some(holds), format!("{observed}{caveat}"))
        }
    }
}
