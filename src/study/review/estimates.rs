//! Whether an estimate can take its covariate, and what its contrast compares.

use crate::{
    problem::{Problem, quoted},
    rules::{Column, RowExpr, Rule, linear_in_means, linear_in_terms},
    stats::Requested,
    study::{Estimate, Study},
};

impl Study {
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

    pub(super) fn confound(&self, estimate: &Estimate) -> Option<Problem> {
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
}
