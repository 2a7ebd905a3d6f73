//! Estimates, hypotheses and validity rules, typed against one scope.

use indexmap::IndexMap;

use super::{
    Document, StudyFile,
    file::{EstimateKeys, HypothesisKeys},
};
use crate::{
    problem::Problem,
    rules::{Claim, Purpose, Quantity, RowExpr, Rule, Scope},
    stats::{Edition, Requested, Settings},
    value::Name,
};

/// The most terms in an estimate, once those that it names are written out.
const MAX_TERMS: usize = 500;

#[derive(Clone, Debug)]
pub struct Estimate {
    pub name: Name,
    pub text: String,
    /// With the estimates that it names written out.
    pub value: Quantity,
    pub target: Option<f64>,
    pub min_sd: Option<f64>,
    pub settings: Settings,
    pub covariate: Option<RowExpr>,
}

#[derive(Clone, Debug)]
pub struct Hypothesis {
    pub name: Name,
    pub claim: Option<String>,
    pub pass: Rule,
    pub fail: Option<Rule>,
    pub given: Option<Rule>,
    pub primary: bool,
    pub on_pass: Option<String>,
    pub on_fail: Option<String>,
}

/// A `[validity]` rule.
#[derive(Clone, Debug)]
pub struct Invariant {
    pub name: Name,
    pub rule: Rule,
}

impl Estimate {
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::new();
        self.value.reads(&mut columns, &mut Vec::new());
        self.covariate.iter().for_each(|covariate| covariate.columns(&mut columns));
        columns
    }
}

impl Hypothesis {
    /// Its rules, each with the key that it was written under.
    pub fn rules(&self) -> impl Iterator<Item = (&'static str, &Rule)> {
        [("given", self.given.as_ref()), ("pass", Some(&self.pass)), ("fail", self.fail.as_ref())]
            .into_iter()
            .filter_map(|(key, rule)| Some((key, rule?)))
    }

    /// The effect that must be ruled out before this claim counts as refuted. In a two-sided rule
    /// the target lies beyond only one of the thresholds, and is mirrored for the other. With no
    /// target it is the threshold itself, which rules out every target that there could be.
    pub fn effect_to_exclude(&self, claim: &Claim, estimate: &Estimate) -> f64 {
        let Some(target) = estimate.target else { return claim.threshold };
        let own = claim.distance(target);
        let siblings = self
            .pass
            .claims()
            .filter(|(_, other)| other.estimate == claim.estimate && other.side != claim.side);
        let mirrored = siblings.map(|(_, other)| other.distance(target)).fold(0.0, f64::max);
        match claim.side {
            _ if own > 0.0 => target,
            crate::stats::Side::Lower => claim.threshold + mirrored,
            crate::stats::Side::Upper => claim.threshold - mirrored,
        }
    }
}

pub(super) fn estimates(
    document: &Document,
    file: &StudyFile,
    scope: &mut Scope,
) -> Result<Vec<Estimate>, Problem> {
    let mut written = Vec::new();
    for (name, keys) in &file.estimates {
        let value = scope.estimate(&keys.value);
        written.push(
            value.map_err(|problem| document.within(&["estimates", name, "value"], problem))?,
        );
    }
    let resolve = |(value, (name, keys)): (&Quantity, (&String, &EstimateKeys))| {
        let path = |key| ["estimates", name, key];
        let value = write_out(value, &written, &mut { MAX_TERMS }).ok_or_else(|| {
            let message = format!(
                "`{name}` is defined by itself, or has over {MAX_TERMS} terms when written out"
            );
            document.at_value(&path("value"), message)
        })?;
        if keys.min_sd.is_some_and(|sd| sd <= 0.0) {
            return Err(document.at_value(&path("min_sd"), "`min_sd` must be above 0"));
        }
        let covariate = keys.covariate.as_ref().map(|text| scope.row(text)).transpose();
        let method: Requested = keys.method.unwrap_or(file.analysis.method);
        Ok(Estimate {
            name: name.into(),
            text: keys.value.clone(),
            value,
            target: keys.target_effect,
            min_sd: keys.min_sd,
            settings: Settings {
                method,
                edition: Edition::LATEST,
                resamples: file.analysis.resamples,
                seed: file.analysis.bootstrap_seed,
            },
            covariate: covariate.map_err(|problem| document.within(&path("covariate"), problem))?,
        })
    };
    written.iter().zip(&file.estimates).map(resolve).collect()
}

/// Replaces each estimate's name by its value. A cycle uses up the budget, as great size does.
fn write_out(quantity: &Quantity, estimates: &[Quantity], budget: &mut usize) -> Option<Quantity> {
    *budget = budget.checked_sub(1)?;
    let mut inner = |quantity: &Quantity| write_out(quantity, estimates, budget).map(Box::new);
    Some(match quantity {
        Quantity::Estimate(index) => *inner(&estimates[*index])?,
        Quantity::Apply(function, operand) => Quantity::Apply(*function, inner(operand)?),
        Quantity::Combine(operator, left, right) => {
            Quantity::Combine(*operator, inner(left)?, inner(right)?)
        }
        leaf => leaf.clone(),
    })
}

pub(super) fn hypotheses(
    document: &Document,
    written: &IndexMap<String, HypothesisKeys>,
    scope: &mut Scope,
) -> Result<Vec<Hypothesis>, Problem> {
    let resolve = |(name, keys): (&String, &HypothesisKeys)| {
        let mut rule = |key, text: &String, purpose| {
            scope
                .rule(text, purpose)
                .map_err(|problem| document.within(&["hypotheses", name, key], problem))
        };
        Ok(Hypothesis {
            name: name.into(),
            claim: keys.claim.clone(),
            pass: rule("pass", &keys.pass, Purpose::Pass)?,
            fail: keys.fail.as_ref().map(|text| rule("fail", text, Purpose::Fail)).transpose()?,
            given: keys
                .given
                .as_ref()
                .map(|text| rule("given", text, Purpose::Condition))
                .transpose()?,
            primary: keys.primary.unwrap_or(true),
            on_pass: keys.on_pass.clone(),
            on_fail: keys.on_fail.clone(),
        })
    };
    written.iter().map(resolve).collect()
}

pub(super) fn validity(
    document: &Document,
    written: &IndexMap<String, String>,
    scope: &mut Scope,
) -> Result<Vec<Invariant>, Problem> {
    let resolve = |(name, text): (&String, &String)| match scope.rule(text, Purpose::Condition) {
        Ok(rule) => Ok(Invariant { name: name.into(), rule }),
        Err(problem) => Err(document.within(&["validity", name], problem)),
    };
    written.iter().map(resolve).collect()
}
