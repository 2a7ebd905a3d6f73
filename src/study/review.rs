//! Reading a design before it costs anything.

use super::{Estimate, Hypothesis, Study, Units};
use crate::{
    problem::{Problem, quoted},
    record::Role,
    rules::{Cases, Check, Claim, Need, Quantity, Rule, Test, bound_name, cases, linear_in_means},
    stats::{MIN_VALUES, Requested, Side, Statistic},
    template,
    value::{Name, Row},
};

/// What a reviewer would say. An error stops the study; a note does not.
#[derive(Debug, Default)]
pub struct Review {
    pub errors: Vec<Problem>,
    pub notes: Vec<Problem>,
}

impl Study {
    pub fn review(&self) -> Review {
        let mut review = Review::default();
        for (path, rule) in self.placed_rules() {
            self.review_rule(&path, rule, &mut review);
        }
        for hypothesis in &self.hypotheses {
            self.review_targets(hypothesis, &mut review);
            self.review_table(hypothesis, &mut review);
        }
        for estimate in &self.estimates {
            review.errors.extend(self.covariate_fault(estimate));
            review.notes.extend(self.confound(estimate));
        }
        self.review_arms(&mut review);
        self.review_cohorts(&mut review);
        review
    }

    fn cases(&self, goals: &[(&Rule, bool)], most: usize) -> Cases {
        let values: Vec<&Quantity> =
            self.estimates.iter().map(|estimate| &estimate.value).collect();
        cases(goals, &values, most)
    }

    pub(crate) fn at_check(&self, path: &[&str], check: &Check, message: String) -> Problem {
        self.document.within(path, Problem::new(&check.span, message))
    }

    fn review_rule(&self, path: &[&str], rule: &Rule, review: &mut Review) {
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

    fn review_targets(&self, hypothesis: &Hypothesis, review: &mut Review) {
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
    fn review_table(&self, hypothesis: &Hypothesis, review: &mut Review) {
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

    pub fn covariate_fault(&self, estimate: &Estimate) -> Option<Problem> {
        let mut columns = Vec::new();
        estimate.covariate.as_ref()?.columns(&mut columns);
        let factors: Vec<usize> =
            self.arms_in(&columns).iter().map(|&arm| self.arms[arm].units_factor).collect();
        let many_rows = self
            .arms_in(&estimate.columns())
            .iter()
            .any(|&arm| !self.arms[arm].reading.row_id.is_empty());
        let plain = linear_in_means(&estimate.value)
            .is_some_and(|mean| mean.terms.iter().all(|(_, s)| s.filter.is_none()));
        let (message, help) = if !plain || self.is_rate(estimate) {
            ("a covariate is for a plain mean of continuous values, with no filter", "remove it")
        } else if many_rows || self.conditions.len() > 1 || self.confirm().cluster.is_some() {
            (
                "a covariate needs one row to a unit, and no clusters",
                "remove it, or have the arms report one row",
            )
        } else if estimate.settings.method == Requested::Bootstrap {
            ("the bootstrap takes no covariate", "use method = \"auto\" for this estimate")
        } else if factors.is_empty() || factors.contains(&1) {
            (
                "a covariate helps only if its arms have extra units",
                "give each arm that it reads a `units_factor`",
            )
        } else if factors.iter().any(|factor| *factor != factors[0]) {
            ("the arms of a covariate need the same `units_factor`", "make them equal")
        } else if self.is_stratified(estimate) {
            (
                "a covariate cannot be used within strata",
                "use a second estimate, without it, in `every` and `at_least`",
            )
        } else {
            return None;
        };
        Some(
            self.document.at_value(&["estimates", &estimate.name, "covariate"], message).help(help),
        )
    }

    fn is_stratified(&self, estimate: &Estimate) -> bool {
        let mut inside = Vec::new();
        for rule in self.rules() {
            rule.walk(&mut |part| {
                if matches!(part, Rule::Strata { .. }) {
                    part.reads(&mut Vec::new(), &mut inside);
                }
            });
        }
        inside.iter().any(|&index| self.estimates[index].name == estimate.name)
    }

    /// Whether the estimate is a mean of values that the study file shows to be 0 or 1.
    pub fn is_rate(&self, estimate: &Estimate) -> bool {
        use crate::rules::{Column, RowExpr, linear_in_terms};
        let binary = |expr: &RowExpr| match expr {
            RowExpr::Column(index) => match &self.columns[*index] {
                Column::Metric { arm, name } => (self.arms[*arm]
                    .metric(name)
                    .and_then(|m| m.values.as_ref()))
                .is_some_and(|values| values.values().all(|&value| value == 0.0 || value == 1.0)),
                Column::Attribute(_) => false,
            },
            other => other.is_boolean(),
        };
        linear_in_means(&estimate.value).is_some_and(|mean| {
            mean.terms.iter().all(|(_, summary)| {
                linear_in_terms(&summary.x).terms.iter().all(|(_, term)| binary(term))
            })
        })
    }

    fn confound(&self, estimate: &Estimate) -> Option<Problem> {
        let [a, b] = self.arms_in(&estimate.columns())[..] else { return None };
        let (a, b) = (&self.arms[a], &self.arms[b]);
        let (left, right) = (&a.invocation()?.params, &b.invocation()?.params);
        let differing: Vec<_> = left
            .iter()
            .filter(|(name, value)| right.get(name).is_some_and(|v| v != *value))
            .map(|(name, _)| name)
            .collect();
        (differing.len() > 1).then(|| {
            let message = format!(
                "arms `{}` and `{}` differ in more than one param: {}",
                a.name,
                b.name,
                quoted(differing)
            );
            (self.document.at_value(&["estimates", &estimate.name, "value"], message))
                .help("the contrast cannot say which of them made the difference")
        })
    }

    fn review_arms(&self, review: &mut Review) {
        if self.arms.iter().all(|arm| arm.metrics.is_empty()) {
            let problem = self
                .document
                .at_key(&["arms"], "nothing reads any arm, so there is nothing to run");
            review.errors.push(
                problem.help("add [estimates.X] with a `value`, such as \"mean(base.score)\""),
            );
            return;
        }
        let mut in_covariates = Vec::new();
        self.estimates
            .iter()
            .flat_map(|e| &e.covariate)
            .for_each(|covariate| covariate.columns(&mut in_covariates));
        let in_covariates = self.arms_in(&in_covariates);
        for (index, arm) in self.arms.iter().enumerate() {
            let name = arm.name.as_str();
            if arm.units_factor > 1 && !in_covariates.contains(&index) {
                let problem = self.document.at_value(
                    &["arms", name, "units_factor"],
                    "nothing would read these extra units",
                );
                review.errors.push(
                    problem
                        .help(format!("give the estimate a covariate, such as \"{name}.score\"")),
                );
            }
            if !self.cohorts.iter().any(|cohort| self.arms_of(cohort).contains(&index)) {
                review.notes.push(self.document.at_key(
                    &["arms", name],
                    format!("nothing reads arm `{name}`, so it will not run"),
                ));
            }
            let Some(invocation) = arm.invocation() else { continue };
            let key = self.unit_kind().key();
            let mut written = invocation.templates().flat_map(|text| template::names(text));
            let misspelt = written.find(|word| {
                *word != key
                    && word.len() > 2
                    && strsim::damerau_levenshtein(&word.to_lowercase(), key) <= 1
            });
            if let Some(word) = misspelt
                .filter(|word| invocation.params.get(word).is_none() && !invocation.uses(key))
            {
                let path = super::arm::key_path(&self.document, name, "command");
                let problem = self.document.at_value(
                    &path,
                    format!("`{{{word}}}` is not a placeholder, and is passed as it is"),
                );
                review.notes.push(problem.help(format!("did you mean `{{{key}}}`?")));
            }
        }
        review.notes.dedup();
    }

    fn review_cohorts(&self, review: &mut Review) {
        let pilot: usize = self.pilots().map(|cohort| cohort.groups()).sum();
        if let Some(first) = self.pilots().next().filter(|_| pilot < MIN_VALUES && self.is_gated())
        {
            let at = |message: String| self.document.at_key(&["cohorts", &first.name], message);
            match pilot {
                ..3 => review.errors.push(
                    at("a pilot needs at least 3 units".into()).help("16 or more are advised"),
                ),
                _ => review.notes.push(
                    at(format!("a pilot of {pilot} gives a noisy spread, which raises the floor"))
                        .help("16 or more are advised"),
                ),
            }
        }
        let confirm = self.confirm();
        if let Some(pilot) =
            self.cohorts.iter().find(|c| c.role == Role::Pilot && c.cluster != confirm.cluster)
        {
            let message =
                "a pilot must be clustered as the confirm cohort is, or its spread would mislead";
            review.errors.push(
                self.document
                    .at_key(&["cohorts", &pilot.name], message)
                    .help("give both the same `cluster`"),
            );
        }
        for cohort in &self.cohorts {
            let used = |name: &&Name| {
                self.arms_of(cohort)
                    .iter()
                    .filter_map(|&arm| self.arms[arm].invocation())
                    .any(|own| own.uses(name))
            };
            let columns =
                confirm.units.attributes(0).into_iter().flat_map(Row::iter).map(|(name, _)| name);
            let has =
                |name: &Name| cohort.units.attributes(0).is_some_and(|row| row.get(name).is_some());
            review.errors.extend(columns.filter(used).find(|name| !has(name)).map(|name| {
                let message = format!("nothing fills `{{{name}}}` in cohort `{}`", cohort.name);
                self.document
                    .at_key(&["cohorts", &cohort.name], message)
                    .help("give its items that column too")
            }));
        }
        if self.lease.is_some() && confirm.units.kind() != crate::value::UnitKind::Seed {
            review.errors.push(
                self.document.at_key(&["lease"], "[lease] reserves seeds, and this study has none"),
            );
        }
        let looks = ["analysis", "looks"];
        if self.analysis.looks > 1 && (self.look_sizes().len() == 1 || !self.can_stop_early()) {
            review.notes.push(self.document.at_value(&looks, "this study can never stop early, so its looks only cost power").help(
                "before the last look, only a bound that clears is known; points, `all` and bare statistics in `given` wait for the end",
            ));
        }
        if self.analysis.looks > 1
            && matches!(confirm.units, Units::Listed(_))
            && confirm.units.kind() == crate::value::UnitKind::Item
        {
            let message = "looks take the items in the order listed, as if it were random";
            review.notes.push(
                self.document
                    .at_value(&looks, message)
                    .help("shuffle the list if it is sorted by topic or difficulty"),
            );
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
