//! A cohort's complete units, and their strata.

use std::ops::ControlFlow;

use super::{Results, join::RowView};
use crate::{
    record::Table,
    rules::{Column, Rule, Scalar},
    study::{Cohort, Study},
    value::Value,
};

/// The columns that enclosing strata have fixed, with their values.
pub type Stratum = [(usize, Value)];

/// The first `units` units of a cohort, which are complete.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub study: &'a Study,
    pub results: &'a Results,
    pub tables: &'a [Table],
    pub units: usize,
}

impl<'a> Data<'a> {
    pub fn cohort(&self) -> &'a Cohort {
        &self.results.cohort
    }

    pub fn groups(&self) -> usize {
        self.cohort().group_of(self.units)
    }

    pub fn dropped(&self) -> Vec<usize> {
        (0..self.units).filter(|&unit| self.results.drop_limit(unit).is_some()).collect()
    }

    /// The values that an attribute takes for the arms that `rule` reads, in order. `true` with them
    /// if the plan fixes them, so that no later unit can bring another.
    pub fn strata(&self, column: usize, rule: &Rule, within: &Stratum) -> (Vec<Value>, bool) {
        let (study, planned) = (self.study, self.study.is_planned(column));
        let mut seen = indexmap::IndexMap::<String, Value>::new();
        let mut note = |row: &RowView| {
            let value = row.column(column);
            if planned || value != Scalar::Unknown {
                seen.entry(value.to_value().to_string()).or_insert_with(|| value.to_value());
            }
        };
        if planned {
            let join = self.join(&with_stratum(vec![column], within));
            // Every unit has every condition, so one unit shows them all.
            let is_condition = |&column: &usize| join.condition_name(column).is_some();
            let alike = with_stratum(vec![column], within).iter().all(is_condition);
            let units = if alike { 1 } else { self.cohort().units.count() };
            join.each_planned(0..units, within, None, &mut note);
            return (seen.into_values().collect(), true);
        }
        let (mut read, mut estimates) = (Vec::new(), Vec::new());
        rule.reads(&mut read, &mut estimates);
        read.extend(estimates.into_iter().flat_map(|estimate| study.estimates[estimate].columns()));
        // Arm by arm, so that a stratum which only one of them has is not lost to the join.
        let metric_of =
            |arm: usize| read.iter().copied().find(|&own| study.arms_in(&[own]) == [arm]);
        let mut metrics: Vec<_> = study.arms_in(&read).into_iter().map(metric_of).collect();
        metrics.resize(metrics.len().max(1), None);
        for metric in metrics {
            let join =
                self.join(&with_stratum(std::iter::once(column).chain(metric).collect(), within));
            let _ = join.each(0..self.units, within, None, |row, _| {
                note(row);
                ControlFlow::Continue(())
            });
        }
        (seen.into_values().collect(), false)
    }

    /// `half = 1, task = a`.
    pub fn label(&self, stratum: &Stratum) -> Option<String> {
        let part = |(column, value): &(usize, Value)| match &self.study.columns[*column] {
            Column::Attribute(name) | Column::Metric { name, .. } => format!("{name} = {value}"),
        };
        (!stratum.is_empty()).then(|| stratum.iter().map(part).collect::<Vec<_>>().join(", "))
    }
}

pub fn with_stratum(mut columns: Vec<usize>, stratum: &Stratum) -> Vec<usize> {
    columns.extend(stratum.iter().map(|(column, _)| column));
    columns
}
