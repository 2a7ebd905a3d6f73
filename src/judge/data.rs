//! A cohort's rows, joined across arms as a statistic needs them.

use std::ops::{ControlFlow, Range};

use super::{Place, Results, Slot, lookup::narrowed};
use crate::{
    record::Table,
    rules::{Column, Comparison, RowExpr, Rule, Scalar},
    study::{Cohort, HALF, Metric, OnFailure, Study},
    value::{UnitId, Value},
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

/// A unit whose arms do not have the same rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub position: usize,
    pub detail: String,
}

#[derive(Clone)]
enum Access<'a> {
    Unread,
    /// A field of the rows of the arm at this place in the join, by table.
    Metric {
        member: usize,
        metric: &'a Metric,
        fields: Vec<Option<u32>>,
        scored: Scalar<'a>,
    },
    RowId {
        members: Vec<usize>,
        fields: Vec<Option<u32>>,
    },
    Half,
    Unit,
    /// A condition, or a column of the items.
    Named(&'a str),
}

/// Reads the given columns, row by row.
pub struct Join<'a> {
    data: Data<'a>,
    arms: Vec<usize>,
    access: Vec<Access<'a>>,
    /// For each member, the fields of its `row_id`, by table.
    keys: Vec<Vec<Vec<Option<u32>>>>,
}

/// One joined row. A member with no row has failed and is scored, or is not there at all.
pub struct RowView<'j, 'a> {
    join: &'j Join<'a>,
    pub position: usize,
    condition: usize,
    rows: &'j [Option<(usize, usize)>],
    /// The row that stands for the row ids when every member is scored.
    shape: Option<(usize, usize)>,
}

impl<'a> Data<'a> {
    pub fn cohort(&self) -> &'a Cohort {
        &self.results.cohort
    }

    pub fn groups(&self) -> usize {
        self.cohort().group_of(self.units)
    }

    pub fn dropped(&self) -> Vec<usize> {
        if self.study.arms.iter().all(|arm| !matches!(arm.on_failure, OnFailure::Drop(_))) {
            return Vec::new();
        }
        (0..self.units)
            .filter(|&unit| self.results.drop_limit(self.study, unit).is_some())
            .collect()
    }

    pub fn join(&self, columns: &[usize]) -> Join<'a> {
        let study = self.study;
        let has_id =
            |arm: usize, name: &str| study.arms[arm].reading.row_id.iter().any(|id| id == name);
        let mut arms = study.arms_in(columns);
        for &column in columns {
            if let Column::Attribute(name) = &study.columns[column]
                && !arms.iter().any(|&arm| has_id(arm, name))
            {
                let having = self.results.arms.iter().filter(|&&arm| has_id(arm, name));
                arms.extend(
                    having.min_by_key(|&&arm| (study.arms[arm].reference, &study.arms[arm].name)),
                );
            }
        }
        let fields =
            |name: &str| self.tables.iter().map(|table| table.field(name)).collect::<Vec<_>>();
        let mut access = vec![Access::Unread; study.columns.len()];
        for &column in columns {
            access[column] = match &study.columns[column] {
                Column::Metric { arm, name } => {
                    let member = arms.iter().position(|own| own == arm).expect("joined above");
                    let metric =
                        study.arms[*arm].metric(name).expect("every column has its metric");
                    let scored = match &study.arms[*arm].on_failure {
                        OnFailure::Score(scores) => {
                            scores.get(name).map_or(Scalar::Unknown, Scalar::from)
                        }
                        _ => Scalar::Unknown,
                    };
                    Access::Metric { member, metric, fields: fields(&metric.field), scored }
                }
                Column::Attribute(name) if arms.iter().any(|&arm| has_id(arm, name)) => {
                    let members =
                        (0..arms.len()).filter(|&member| has_id(arms[member], name)).collect();
                    Access::RowId { members, fields: fields(name) }
                }
                Column::Attribute(name) if name == HALF => Access::Half,
                Column::Attribute(name) if name == study.unit_kind().key() => Access::Unit,
                Column::Attribute(name) => Access::Named(name),
            };
        }
        let keys = arms
            .iter()
            .map(|&arm| study.arms[arm].reading.row_id.iter().map(|id| fields(id)).collect());
        Join { data: *self, keys: keys.collect(), arms, access }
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

impl<'a> Join<'a> {
    fn condition_name(&self, column: usize) -> Option<&'a str> {
        let Access::Named(name) = self.access[column] else { return None };
        self.data.study.conditions[0].get(name).map(|_| name)
    }

    /// These units and the conditions, less some that the plan puts outside the stratum.
    fn candidates(
        &self,
        units: Range<usize>,
        stratum: &Stratum,
    ) -> [impl Iterator<Item = usize> + Clone + use<>; 2] {
        let Data { study, results, .. } = self.data;
        let (mut of_units, mut of_conditions) = (Vec::new(), Vec::new());
        for (column, value) in stratum {
            if let Some(name) = self.condition_name(*column) {
                let values = study.conditions.iter().map(|condition| condition.get(name));
                of_conditions.push(results.lookup.find(name, values, value));
            } else if let Access::Named(name) = self.access[*column] {
                let all = &results.cohort.units;
                let values = (0..all.count()).map(|unit| all.attributes(unit)?.get(name));
                of_units.push(results.lookup.find(name, values, value));
            }
        }
        [narrowed(units, of_units), narrowed(0..study.conditions.len(), of_conditions)]
    }

    /// Visits what the plan alone knows of each unit and condition that could pass the stratum and filter.
    pub fn each_planned(
        &self,
        units: Range<usize>,
        stratum: &Stratum,
        filter: Option<&RowExpr>,
        mut visit: impl FnMut(&RowView),
    ) {
        let [units, conditions] = self.candidates(units, stratum);
        for position in units {
            for condition in conditions.clone() {
                let row = RowView { join: self, position, condition, rows: &[], shape: None };
                let by_row = |column: usize| matches!(self.access[column], Access::RowId { .. });
                let inside = stratum.iter().all(|fixed| by_row(fixed.0) || row.is_in(fixed));
                if inside && filter.is_none_or(|filter| row.value(filter).truth() != Some(false)) {
                    visit(&row);
                }
            }
        }
    }

    /// Visits each row of these units that is in the stratum and that the filter does not exclude,
    /// with whether the filter is known to keep it. Dropped units are passed over.
    pub fn each(
        &self,
        units: Range<usize>,
        stratum: &Stratum,
        filter: Option<&RowExpr>,
        mut visit: impl FnMut(&RowView, bool) -> ControlFlow<()>,
    ) -> Result<(), Mismatch> {
        let Data { study, results, .. } = self.data;
        let drops = study.arms.iter().any(|arm| matches!(arm.on_failure, OnFailure::Drop(_)));
        let [units, conditions] = self.candidates(units, stratum);
        let kept = units.filter(|&unit| !drops || results.drop_limit(study, unit).is_none());
        self.each_under(kept, conditions, |row| {
            if !stratum.iter().all(|fixed| row.is_in(fixed)) {
                return ControlFlow::Continue(());
            }
            match filter.map_or(Some(true), |filter| row.value(filter).truth()) {
                Some(false) => ControlFlow::Continue(()),
                keeps => visit(row, keeps.is_some()),
            }
        })
    }

    /// Visits every row at these positions.
    pub fn each_at(
        &self,
        positions: impl Iterator<Item = usize>,
        visit: impl FnMut(&RowView) -> ControlFlow<()>,
    ) -> Result<(), Mismatch> {
        self.each_under(positions, 0..self.data.study.conditions.len(), visit)
    }

    fn each_under(
        &self,
        positions: impl Iterator<Item = usize>,
        conditions: impl Iterator<Item = usize> + Clone,
        mut visit: impl FnMut(&RowView) -> ControlFlow<()>,
    ) -> Result<(), Mismatch> {
        let mut slots = vec![Slot::Pending; self.arms.len()];
        let mut rows = vec![None; self.arms.len()];
        let mut usual_shape = None;
        for position in positions {
            for condition in conditions.clone() {
                for (slot, &arm) in slots.iter_mut().zip(&self.arms) {
                    *slot = self.data.results.slot(Place { position, condition, arm });
                }
                if slots.contains(&Slot::Pending) {
                    continue;
                }
                let lead = self.lead(&slots).map_err(|detail| Mismatch { position, detail })?;
                let lead = match lead {
                    Some(member) => slots[member].rows(),
                    None if slots.contains(&Slot::Failed) => {
                        usual_shape.get_or_insert_with(|| self.fullest()).clone()
                    }
                    None => None,
                };
                for offset in 0..lead.as_ref().map_or(1, |(_, rows)| rows.len()) {
                    for (row, slot) in rows.iter_mut().zip(&slots) {
                        *row = slot
                            .rows()
                            .map(|(table, own)| (table, own.start + offset.min(own.len() - 1)));
                    }
                    let shape = lead.as_ref().map(|(table, rows)| (*table, rows.start + offset));
                    if visit(&RowView { join: self, position, condition, rows: &rows, shape })
                        .is_break()
                    {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// The member whose rows the others follow. A member with one row and no `row_id` joins every row.
    fn lead(&self, slots: &[Slot]) -> Result<Option<usize>, String> {
        let many = |member: &usize| {
            slots[*member]
                .rows()
                .is_some_and(|(_, rows)| rows.len() > 1 || !self.keys[*member].is_empty())
        };
        let mut members = (0..slots.len()).filter(many);
        let Some(lead) = members.next() else { return Ok(None) };
        let name = |member: usize| &self.data.study.arms[self.arms[member]].name;
        let ids = |member: usize| {
            let (table, rows) = slots[member].rows().unwrap_or_default();
            rows.flat_map(move |row| {
                self.keys[member]
                    .iter()
                    .map(move |key| self.data.tables[table].get(row, key[table]))
            })
        };
        for other in members {
            let arms = || format!("arms `{}` and `{}`", name(lead), name(other));
            let sizes =
                [lead, other].map(|member| slots[member].rows().unwrap_or_default().1.len());
            if self.keys[lead].is_empty() || self.keys[lead].len() != self.keys[other].len() {
                return Err(format!(
                    "{} have many rows, and no common `row_id` to join them by",
                    arms()
                ));
            } else if sizes[0] != sizes[1] {
                return Err(format!("{} have {} and {} rows", arms(), sizes[0], sizes[1]));
            } else if let Some((a, b)) = ids(lead)
                .zip(ids(other))
                .find(|(a, b)| a.compare(Comparison::Equal, *b) != Some(true))
            {
                return Err(format!(
                    "{} have different rows: `{}` against `{}`",
                    arms(),
                    a.to_value(),
                    b.to_value()
                ));
            }
        }
        Ok(Some(lead))
    }

    /// A scored unit has no rows of its own, and must not weigh less than a finished one.
    fn fullest(&self) -> Option<(usize, Range<usize>)> {
        let Data { study, results, units, .. } = self.data;

        let places = self
            .arms
            .iter()
            .flat_map(|&arm| (0..units).flat_map(move |unit| results.places(study, arm, unit)));
        places.filter_map(|place| results.slot(place).rows()).max_by_key(|(_, rows)| rows.len())
    }
}

impl<'a> RowView<'_, 'a> {
    pub fn group(&self) -> usize {
        self.join.data.cohort().group_of(self.position)
    }

    pub fn unit(&self) -> UnitId {
        self.join.data.cohort().units.id(self.position)
    }

    pub fn value<'e>(&self, expr: &'e RowExpr) -> Scalar<'e>
    where
        'a: 'e,
    {
        expr.evaluate(&|column| self.column(column))
    }

    fn is_in(&self, (column, value): &(usize, Value)) -> bool {
        let (own, fixed) = (self.column(*column), Scalar::from(value));
        own == fixed || own.compare(Comparison::Equal, fixed) == Some(true)
    }

    pub fn column(&self, column: usize) -> Scalar<'a> {
        let data = &self.join.data;
        let units = &data.cohort().units;
        let cell = |(table, row): (usize, usize), fields: &[Option<u32>]| {
            data.tables[table].get(row, fields[table])
        };
        match &self.join.access[column] {
            Access::Unread => Scalar::Unknown,
            Access::Metric { member, metric, fields, scored } => match self.rows.get(*member) {
                Some(Some(row)) => metric.read(cell(*row, fields)),
                Some(None) => *scored,
                None => Scalar::Unknown,
            },
            Access::RowId { members, fields } => {
                let own = members.iter().find_map(|member| *self.rows.get(*member)?);
                own.or(self.shape).map_or(Scalar::Unknown, |row| cell(row, fields))
            }
            Access::Half => {
                Scalar::Number(if self.group() * 2 < data.cohort().groups() { 1.0 } else { 2.0 })
            }
            Access::Unit => units.scalar(self.position),
            Access::Named(name) => {
                let condition = data.study.conditions[self.condition].get(name);
                condition
                    .or_else(|| units.attributes(self.position)?.get(name))
                    .map_or(Scalar::Unknown, Scalar::from)
            }
        }
    }
}
