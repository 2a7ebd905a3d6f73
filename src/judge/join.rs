//! Rows of several arms, joined as a statistic needs them.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use super::{
    Data, Place, Slot, Stratum,
    lookup::{Spot, Spots, narrowed},
};
use crate::{
    rules::{Column, Comparison, RowExpr, Scalar},
    study::{HALF, Metric, OnFailure},
    value::{UnitId, Value},
};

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
    pub condition: usize,
    /// Its place among the result's rows.
    offset: usize,
    rows: &'j [Option<(usize, usize)>],
    /// The row that stands for the row ids when every member is scored.
    shape: Option<(usize, usize)>,
}

impl<'a> Data<'a> {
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
                    let mut fields = vec![None; self.tables.len()];
                    for &table in &self.results.tables[*arm] {
                        fields[table] = self.tables[table].field(&metric.field);
                    }
                    Access::Metric { member, metric, fields, scored }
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
}

impl<'a> Join<'a> {
    pub(super) fn condition_name(&self, column: usize) -> Option<&'a str> {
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
                let row =
                    RowView { join: self, position, condition, offset: 0, rows: &[], shape: None };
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
        let results = self.data.results;
        let kept = |unit: &usize| results.drop_limit(*unit).is_none();
        let mut inside = |row: &RowView| {
            if !stratum.iter().all(|fixed| row.is_in(fixed)) {
                return ControlFlow::Continue(());
            }
            match filter.map_or(Some(true), |filter| row.value(filter).truth()) {
                Some(false) => ControlFlow::Continue(()),
                keeps => visit(row, keeps.is_some()),
            }
        };
        let by_row =
            stratum.iter().any(|fixed| matches!(self.access[fixed.0], Access::RowId { .. }));
        let spots = by_row.then(|| self.spots(units.clone(), kept, stratum)).flatten();
        let Some(spots) = spots else {
            let [units, conditions] = self.candidates(units, stratum);
            return self.each_under(units.filter(kept), conditions, inside);
        };
        let values = Vec::from_iter(stratum.iter().map(|(_, value)| Scalar::from(value).key()));
        let mut rows = vec![None; self.arms.len()];
        let _ = spots.get(&values).into_iter().flatten().try_for_each(|&spot| {
            let Spot { position, condition, offset, shape } = spot;
            for (row, &arm) in rows.iter_mut().zip(&self.arms) {
                *row = row_at(results.slot(Place { position, condition, arm }), offset);
            }
            inside(&RowView { join: self, position, condition, offset, rows: &rows, shape })
        });
        Ok(())
    }

    /// Every row, by its values in the stratum's columns. The plan cannot say where a `row_id` value
    /// lies, so one pass finds them all. `None` if some unit's arms do not have the same rows.
    fn spots(
        &self,
        units: Range<usize>,
        kept: impl Fn(&usize) -> bool,
        stratum: &Stratum,
    ) -> Option<Arc<Spots>> {
        let Data { study, results, .. } = self.data;
        let columns = Vec::from_iter(stratum.iter().map(|(column, _)| *column));
        let named = columns.iter().map(|&column| study.columns[column].clone()).collect();
        results.lookup.spots((self.arms.clone(), named), units.clone(), || {
            let mut spots = Spots::default();
            let found = self.each_at(units.filter(kept), |row| {
                let RowView { position, condition, offset, shape, .. } = *row;
                let values = columns.iter().map(|&column| row.column(column).key()).collect();
                spots.entry(values).or_default().push(Spot { position, condition, offset, shape });
                ControlFlow::Continue(())
            });
            found.ok().map(|()| spots)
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
                        *row = row_at(*slot, offset);
                    }
                    let shape = lead.as_ref().map(|(table, rows)| (*table, rows.start + offset));
                    if visit(&RowView {
                        join: self,
                        position,
                        condition,
                        offset,
                        rows: &rows,
                        shape,
                    })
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

/// A result with one row joins every row of the others.
fn row_at(slot: Slot, offset: usize) -> Option<(usize, usize)> {
    slot.rows().map(|(table, own)| (table, own.start + offset.min(own.len() - 1)))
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
