//! Copying a `data` arm's rows into the record.

use std::collections::{BTreeMap, HashMap};

use super::{Runner, outcomes::Outcomes};
use crate::{
    error::{Error, Result, typed},
    exec::Failure,
    judge::{Place, Results, Slot},
    lease::UnitSet,
    pins::hash_file,
    record::{Event, Role, Table},
    rows::read_units,
    rules::Scalar,
    store::reading,
    study::{OnFailure, Source, Study},
    value::{Name, Row, UnitId},
};

/// What a file holds for the slots that are still pending.
pub(super) struct Copy {
    arm: usize,
    file: crate::digest::Digest,
    results: Vec<(Place, Vec<Row>)>,
}

impl Runner {
    /// Reads and checks a file, and opens nothing. `None` if the record needs nothing from it.
    pub(super) fn read_data(
        &self,
        study: &Study,
        results: &Results,
        index: usize,
    ) -> Result<Option<Copy>> {
        let (arm, cohort) = (&study.arms[index], &results.cohort);
        let Source::Data(pattern) = &arm.source else { return Ok(None) };
        let places = (0..cohort.units.count()).flat_map(|unit| results.places(study, index, unit));
        let pending: Vec<Place> =
            places.filter(|&place| results.slot(place) == Slot::Pending).collect();
        let copied = cohort.role == Role::Confirm
            && self.history().data_files.contains_key(arm.name.as_str());
        if pending.is_empty() || (arm.reference && copied && self.source.locate(pattern).is_err()) {
            return Ok(None);
        }
        let again = format!("then run `foreword run {}` again", typed(&self.source.path));
        let path = self.source.locate(pattern).map_err(|error| {
            error.help(format!("put the file of arm `{}` there, {again}", arm.name))
        })?;
        let file = hash_file(&path).map_err(Error::io("read", &path))?;
        let wanted = |id: &UnitId| results.place(study, index, id, 0).is_some();
        let units =
            read_units(&path, &reading(arm, &study.conditions[0]), study.unit_kind(), &wanted);
        let units = units.map_err(|error| self.source.unreadable(error))?;
        let mut filed = by_place(study, results, index, units);
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for place in pending {
            match filed.remove(&place) {
                Some(rows) => found.push((place, rows)),
                None => missing.push(cohort.units.id(place.position)),
            }
        }
        if !missing.is_empty() && (!arm.reference || (found.is_empty() && !copied)) {
            let what = match &missing[0] {
                UnitId::Repetition(first) => {
                    format!("has only {first} rows, and the cohorts take them in order")
                }
                _ => format!("has no row for {}", missing.into_iter().collect::<UnitSet>()),
            };
            let under =
                if study.conditions.len() > 1 { ", under at least one condition" } else { "" };
            let filter = if arm.reading.filter.is_some() { " or check `where`" } else { "" };
            return Err(Error::incomplete(format!("{pattern} {what}{under}"))
                .help(format!("complete the file{filter}, {again}")));
        }
        Ok((!found.is_empty()).then_some(Copy { arm: index, file, results: found }))
    }

    /// The rows that would gate a study whose arms are all `data`, if its files are there. They exist
    /// already, so a look at their spread opens nothing.
    pub(super) fn preview_data(&self, study: &Study) -> Result<Option<(Results, Vec<Table>)>> {
        let (mut results, mut table) =
            (Results::new(study, study.confirm().clone()), Table::default());
        let present = |arm: &usize| matches!(&study.arms[*arm].source, Source::Data(file) if self.source.locate(file).is_ok());
        if !study.is_gated() || !results.arms.iter().all(present) {
            return Ok(None);
        }
        for index in results.arms.clone() {
            let arm = &study.arms[index];
            for (place, mut rows) in
                self.read_data(study, &results, index)?.into_iter().flat_map(|copy| copy.results)
            {
                let slot = match arm.fault(&rows) {
                    Some(cause) if arm.on_failure == OnFailure::Stop => {
                        let unit = results.cohort.units.id(place.position);
                        return Err(Error::incomplete(format!(
                            "arm `{}` would fail on {unit}: {cause}",
                            arm.name
                        ))
                        .help(
                            "mend the file, or say with `on_failure` what becomes of such a unit",
                        ));
                    }
                    Some(_) => Slot::Failed,
                    None => {
                        let start = table.len() as u32;
                        arm.order(&mut rows);
                        rows.iter().for_each(|row| table.push(row));
                        Slot::Rows { table: 0, start, len: rows.len() as u32 }
                    }
                };
                results.fill(study, place, slot);
            }
        }
        Ok(Some((results, vec![table])))
    }

    /// Under `on_failure = "stop"` one bad unit keeps the whole file out, so that the mended file
    /// is the only one that the record ever rests on.
    pub(super) fn copy_data(&mut self, study: &Study, results: &Results, copy: Copy) -> Result<()> {
        let (cohort, name) = (&results.cohort, study.arms[copy.arm].name.to_string());
        let mut opened = UnitSet::default();
        let positions =
            super::queue::stretches(copy.results.iter().map(|(place, _)| place.position));
        positions.into_iter().for_each(|positions| opened.add(&cohort.units.set(positions)));
        self.record.record(Event::Attempts {
            arms: BTreeMap::from([(name.as_str().into(), opened)]).into(),
            count: copy.results.len(),
        })?;
        let mut outcomes = Outcomes::new(study, cohort);
        for (place, rows) in copy.results {
            if let Err(cause) = outcomes.keep(place, rows) {
                let failure = Failure { cause, tail: String::new() };
                outcomes.fail(
                    place.arm,
                    place.condition,
                    results.owner(study, place),
                    place.position..place.position + 1,
                    &failure,
                );
            }
        }
        let stopper = outcomes.stopper.take();
        match stopper {
            Some(_) => outcomes.forget_rows(),
            None => self.record.record(Event::Data { arm: name, file: copy.file })?,
        }
        self.record.sync()?;
        outcomes.write(&mut self.record)?;
        self.record.sync()?;
        stopper.map_or(Ok(()), |(_, error)| Err(error.help("mend the file and run again; only a study that has not opened its units may add `on_failure`")))
    }
}

/// An arm's rows by unit and condition, less those that the cohort has no place for.
fn by_place(
    study: &Study,
    results: &Results,
    arm: usize,
    units: Vec<(UnitId, Vec<Row>)>,
) -> HashMap<Place, Vec<Row>> {
    let (mut filed, mut last) = (HashMap::with_capacity(units.len()), 0);
    for (id, rows) in units {
        for row in rows {
            let value = |(name, _): (&Name, _)| row.get(name).map_or(Scalar::Unknown, Scalar::from);
            let condition = study.condition_of(study.conditions[0].iter().map(value), last);
            if let Some(place) = condition.and_then(|found| results.place(study, arm, &id, found)) {
                last = place.condition;
                filed.entry(place).or_insert_with(|| Vec::with_capacity(1)).push(row);
            }
        }
    }
    filed
}
