//! What rules can and cannot say, and whether their targets fit them.

use super::Review;
use crate::{
    problem::Problem,
    rules::{Cases, Check, Claim, Need, Quantity, Rule, Test, bound_name, cases},
    stats::{Side, Statistic},
    study::{Hypothesis, Study},
};

impl Study {
    fn cases(&self, goals: &[(&Rule, bool)], most: usize) -> Cases {
        let values: Vec<&Quantity> =
            self.estimates.iter().map(|estimate| &estimate.value).collect();
        cases(goals, &values, most)
    }

    pub(crate) fn at_check(&self, path: &[&str], check: &Check, message: String) -> Problem {
        self.document.within(path, Problem::new(&check.span, message))
    }

    pub(super) fn review_rule(&self, path: &[&str], rule: &Rule, review: &mut Review) {
        let mut wholes = vec![rule];
        rule.walk(&mut |part| {
            if let Rule::Strata { rule, .. } = part {
                wholes.push(rule);
            }
        });
        for (truth, fault) in [(true, "can never hold"), (false, "always holds")] {
            if wholes.iter().any(|whole| self.cases(&[(whole, truth)], 1) == Cases::Impossible) {
                let problem =
                    self.document.at_value(path, format!("this rule {fault}, whatever the data"));
                review.errors.push(
                    problem.help("check its thresholds and the direction of each comparison"),
                );
            }
        }
        for (check, claim) in rule.claims() {
            let estimate = &self.estimates[claim.estimate];
            let mut extreme = false;
            estimate.value.walk(&mut |part| {
                extreme |= matches!(part, Quantity::Summary(s) if matches!(s.statistic, Statistic::Min | Statistic::Max));
            });
            if extreme {
                let message =
                    format!("`{}` has no bounds, because it uses `min` or `max`", estimate.name);
                review.errors.push(
                    self.at_check(path, check, message)
                        .help("use a quantile, `all(...)` or `point(...)`"),
                );
            }
        }
    }

    /// Whether the rule could pass with every estimate at its target, given units enough.
    fn reachable(&self, rule: &Rule) -> bool {
        match rule {
            Rule::Check(check) => match &check.test {
                Test::Claim(claim) => {
                    self.estimates[claim.estimate].target.is_none_or(|t| claim.distance(t) > 0.0)
                }
                _ => true,
            },
            Rule::Group { need, members } => {
                need.met(members.iter().map(|m| Some(self.reachable(m)))) == Some(true)
            }
            Rule::Strata { rule, .. } => self.reachable(rule),
        }
    }

    pub(super) fn review_targets(&self, hypothesis: &Hypothesis, review: &mut Review) {
        let untargeted = |claim: &Claim| self.estimates[claim.estimate].target.is_none();
        let passing =
            hypothesis.pass.claims().filter(|_| hypothesis.primary).map(|found| ("pass", found));
        let failing =
            hypothesis.fail.iter().flat_map(Rule::claims).filter(|(_, claim)| !claim.must_clear());
        for (key, (check, claim)) in passing.chain(failing.map(|found| ("fail", found))) {
            if untargeted(&claim) {
                let name = &self.estimates[claim.estimate].name;
                let meaning = match key {
                    "pass" => "the true value at which the study must be able to pass",
                    _ => {
                        "a bound that does not clear is no refutation until that effect is ruled out"
                    }
                };
                let message = format!("estimate `{name}` needs a `target_effect`");
                let problem = self.at_check(&["hypotheses", &hypothesis.name, key], check, message);
                review
                    .errors
                    .push(problem.help(format!("add it to [estimates.{name}]: {meaning}")));
            }
        }
        if !hypothesis.primary || self.reachable(&hypothesis.pass) {
            return;
        }
        let wrong = hypothesis.pass.claims().find(|(_, claim)| {
            self.estimates[claim.estimate]
                .target
                .is_some_and(|target| claim.distance(target) <= 0.0)
        });
        if let Some((check, claim)) = wrong {
            let side = if claim.side == Side::Lower { "above" } else { "below" };
            let message = format!("this target is not on the passing side of `{}`", check.text);
            let path = ["estimates", &self.estimates[claim.estimate].name, "target_effect"];
            let help = format!(
                "`{}` can only clear if the true value is {side} {}",
                bound_name(claim.side),
                claim.threshold
            );
            review.errors.push(self.document.at_value(&path, message).help(help));
        }
    }

    /// A written `pass` and `fail` make a table, which may have gaps and overlaps.
    pub(super) fn review_table(&self, hypothesis: &Hypothesis, review: &mut Review) {
        let Some(fail) = &hypothesis.fail else { return };
        for (truth, words, outcome) in [
            (false, "neither `pass` nor `fail` holds", "inconclusive"),
            (true, "both `pass` and `fail` hold", "a pass"),
        ] {
            if let Cases::Possible(found) =
                self.cases(&[(&hypothesis.pass, truth), (fail, truth)], 4)
                && !found.is_empty()
            {
                let message = format!("{words} in some cases, which will be {outcome}");
                let when: Vec<String> = found.iter().map(|case| format!("when {case}")).collect();
                review.notes.push(
                    self.document
                        .at_key(&["hypotheses", &hypothesis.name, "fail"], message)
                        .help(when.join("\n")),
                );
            }
        }
    }

    pub fn can_stop_early(&self) -> bool {
        fn early(study: &Study, rule: &Rule, truth: bool, default_fail: bool) -> bool {
            match rule {
                Rule::Check(check) => match &check.test {
                    Test::Claim(claim) => {
                        if truth {
                            claim.must_clear()
                        } else {
                            default_fail
                        }
                    }
                    Test::Fact(fact) => fact.proves == truth,
                    Test::Constant(constant) => *constant == truth,
                    Test::Compare { .. } => false,
                },
                Rule::Group { need, members } => {
                    let known = members
                        .iter()
                        .map(|member| early(study, member, truth, default_fail).then_some(truth));
                    Need::met(*need, known) == Some(truth)
                }
                Rule::Strata { rule, column, .. } => {
                    study.is_planned(*column) && early(study, rule, truth, default_fail)
                }
            }
        }
        let given =
            |h: &Hypothesis| h.given.as_ref().is_none_or(|given| early(self, given, true, false));
        let fails = |h: &Hypothesis| {
            h.fail.as_ref().map_or_else(
                || early(self, &h.pass, false, true),
                |fail| early(self, fail, true, false),
            )
        };
        self.primaries().next().is_some()
            && (self.primaries().all(|h| given(h) && early(self, &h.pass, true, false))
                || self.primaries().any(|h| given(h) && fails(h)))
    }
}
