//! Reading a design before it costs anything.

mod estimates;
mod rules;

use super::{Study, Units};
use crate::{
    problem::Problem,
    record::Role,
    stats::MIN_VALUES,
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
}
