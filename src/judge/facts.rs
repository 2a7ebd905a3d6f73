//! Exact facts, and the faults that end a run at once.

use std::ops::{ControlFlow, Range};

use indexmap::{IndexMap, IndexSet};

use super::{Data, Mismatch, Slot, Stratum, data::with_stratum, join::RowView};
use crate::{
    number::counted,
    rules::{Column, Fact, Quantity, Rule, Test},
    study::{OnFailure, Study},
};

/// What a search for a fact's witness found.
#[derive(Debug, Default)]
pub struct Search {
    rows: usize,
    /// The first witness: its position, and the values that make it one.
    pub witness: Option<(usize, String)>,
    undefined: Option<String>,
}

impl Search {
    /// `complete` says that no more rows will come, so that finding no witness settles the matter.
    pub fn verdict(self, fact: &Fact, complete: bool) -> (Option<bool>, String) {
        match (self.witness, self.undefined) {
            (Some((_, witness)), _) => (Some(fact.proves), witness),
            (_, Some(undefined)) => (None, undefined),
            _ if self.rows == 0 => (None, "no rows".into()),
            _ => (
                complete.then_some(!fact.proves),
                format!("no exception in {}", counted(self.rows, "row")),
            ),
        }
    }
}

impl Data<'_> {
    pub fn search(&self, fact: &Fact, units: Range<usize>, stratum: &Stratum) -> Search {
        let mut columns = Vec::new();
        fact.columns(&mut columns);
        let join = self.join(&with_stratum(columns.clone(), stratum));
        let mut search = Search::default();
        let searched = join.each(units, stratum, fact.filter.as_ref(), |row, kept| {
            search.rows += 1;
            match row.value(&fact.witness).truth() {
                Some(false) => {}
                Some(true) if kept => {
                    search.witness = Some((row.position, self.describe(row, &columns)));
                    return ControlFlow::Break(());
                }
                _ => drop(
                    search.undefined.get_or_insert_with(|| format!("no value for {}", row.unit())),
                ),
            }
            ControlFlow::Continue(())
        });
        if let Err(mismatch) = searched {
            let (position, text) = (mismatch.position, self.explain(mismatch).to_string());
            if fact.identity {
                search.witness = Some((position, text));
            } else {
                search.undefined = Some(text);
            }
        }
        search
    }

    /// `seed 7: a.score = 3, b.score = 4`.
    fn describe(&self, row: &RowView, columns: &[usize]) -> String {
        let mut values = IndexSet::new();
        for &column in columns {
            let value =
                crate::difference::brief(&crate::difference::json(&row.column(column).to_value()));
            values.insert(match &self.study.columns[column] {
                Column::Metric { arm, name } => {
                    format!("{}.{name} = {value}", self.study.arms[*arm].name)
                }
                Column::Attribute(name) => format!("{name} = {value}"),
            });
        }
        format!("{}: {}", row.unit(), Vec::from_iter(values).join(", "))
    }

    /// The first of these units for which two arms that a rule joins do not have the same rows.
    pub fn mismatch(&self, units: Range<usize>) -> Option<Mismatch> {
        let many_rows =
            self.tables.iter().any(|table| table.field(crate::record::ROW_COUNT).is_some());
        let could_differ =
            |arm: &usize| many_rows || !self.study.arms[*arm].reading.row_id.is_empty();
        let joins = joins(self.study).into_iter();
        let risky =
            joins.filter(|(arms, _)| arms.iter().filter(|arm| could_differ(arm)).count() > 1);
        let found = risky.filter_map(|(_, columns)| {
            self.join(&columns)
                .each(units.clone(), &[], None, |_, _| ControlFlow::Continue(()))
                .err()
        });
        found.min_by_key(|mismatch| mismatch.position)
    }

    /// The first of these units after which the run cannot be valid, whatever the others show.
    pub fn breach(&self, units: Range<usize>) -> Option<usize> {
        let facts = self.study.validity.iter().flat_map(|invariant| invariant.rule.invariants());
        let broken =
            facts.filter_map(|fact| Some(self.search(fact, units.clone(), &[]).witness?.0));
        let limit = |unit: usize| self.results.drop_limit(unit);
        // Counting drops reads the whole prefix, so it waits for a new one.
        let overrun = units.clone().any(|unit| limit(unit).is_some()).then(|| {
            let mut strictest = f64::INFINITY;
            let dropped = (0..units.end).filter_map(|unit| Some((unit, limit(unit)?)));
            let mut counted = dropped.zip(1usize..);
            counted.find_map(|((unit, share), count)| {
                strictest = strictest.min(share);
                (count as f64 / self.cohort().units.count() as f64 > strictest).then_some(unit)
            })
        });
        broken
            .chain(self.mismatch(units.clone()).map(|mismatch| mismatch.position))
            .chain(overrun.flatten())
            .min()
    }
}

/// Each set of arms that a statistic or a fact joins, with the columns of the first that does.
fn joins(study: &Study) -> IndexMap<Vec<usize>, Vec<usize>> {
    let mut joins = IndexMap::new();
    let mut add = |gather: &dyn Fn(&mut Vec<usize>)| {
        let mut columns = Vec::new();
        gather(&mut columns);
        joins.entry(study.arms_in(&columns)).or_insert(columns);
    };
    let mut quantities: Vec<&Quantity> =
        study.estimates.iter().map(|estimate| &estimate.value).collect();
    for check in study.rules().flat_map(Rule::checks) {
        match &check.test {
            Test::Compare { left, right, .. } => quantities.extend([left, right]),
            // For `identical`, differing rows are an answer and not a fault.
            Test::Fact(fact) if !fact.identity => add(&|columns| fact.columns(columns)),
            _ => {}
        }
    }
    for quantity in quantities {
        quantity.walk(&mut |part| {
            if let Quantity::Summary(summary) = part {
                add(&|columns| summary.columns(columns));
            }
        });
    }
    joins
}

impl Data<'_> {
    /// The results that failed and were given `on_failure`'s scores.
    pub fn scored(&self) -> usize {
        let Data { study, results, units, .. } = *self;
        let scoring = results
            .arms
            .iter()
            .filter(|&&arm| matches!(study.arms[arm].on_failure, OnFailure::Score(_)));
        let places = scoring
            .flat_map(|&arm| (0..units).flat_map(move |unit| results.places(study, arm, unit)));
        places.filter(|&place| results.slot(place) == Slot::Failed).count()
    }
}
