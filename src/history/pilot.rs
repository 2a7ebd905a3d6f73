//! Gathering the recorded results that still speak for today's arms.

use indexmap::IndexMap;

use super::{Content, Current, History};
use crate::{
    judge::{Results, recorded},
    study::{Cohort, OnFailure},
};

impl History {
    /// What is recorded for this cohort's units, in its role, by arms whose pins still hold.
    pub fn gather(&self, current: &Current, cohort: Cohort) -> Results {
        let study = &current.study;
        let role = cohort.role;
        let mut results = Results::new(study, cohort);
        for block in self.blocks.iter().filter(|block| block.role == role) {
            let holds =
                current.version.pins.get(&block.arm).is_some_and(|pin| pin.continues(&block.pin));
            let Some(arm) = study.arm_index(&block.arm).filter(|_| holds) else { continue };
            match &block.content {
                Content::Rows { table: index, lines } => {
                    let table = &self.tables[*index];
                    for result in recorded(study, table, lines.clone()).flatten() {
                        // A draft may have come to read a field that these rows did not keep.
                        let rows: Vec<_> = result.rows.clone().map(|row| table.row(row)).collect();
                        if study.arms[arm].fault(&rows).is_none() {
                            results.take(study, arm, *index, &result);
                        }
                    }
                }
                Content::Failed { .. } if study.arms[arm].on_failure == OnFailure::Stop => {}
                Content::Failed { units, condition } => {
                    for id in units {
                        results.fail(study, arm, id, condition);
                    }
                }
            }
        }
        results
    }

    /// Every complete pilot unit of these arms, from this version's pilots and from earlier ones,
    /// so that nobody can shop for a small spread. `None` if a present pilot is unfinished.
    pub fn pooled_pilot(&self, current: &Current) -> Option<Results> {
        let study = &current.study;
        let template = study.pilots().next()?;
        let mut units = IndexMap::new();
        let earlier = self.pilots.iter().filter(|pilot| pilot.units.kind() == study.unit_kind());
        let mut present = 0;
        for (index, pilot) in study.pilots().chain(earlier).enumerate() {
            for position in 0..pilot.units.count() {
                units.entry(pilot.units.id(position)).or_insert_with(|| {
                    pilot.units.attributes(position).cloned().unwrap_or_default()
                });
            }
            if index < study.pilots().count() {
                present = units.len();
            }
        }
        let all = self.gather(current, template.with_units(units.clone().into_iter().collect()));
        let complete = |id: &_| {
            all.cohort.units.position(id).is_some_and(|position| all.is_complete(study, position))
        };
        units.keys().take(present).all(complete).then_some(())?;
        units.retain(|id, _| complete(id));
        Some(self.gather(current, template.with_units(units.into_iter().collect())))
    }

    /// Places the confirm results again, after an amendment: their cohort may have grown, and
    /// even the same values may be written with the arms in another order.
    pub(super) fn refill_confirm(&mut self) {
        let results = self
            .current
            .as_ref()
            .map(|current| self.gather(current, current.study.confirm().clone()));
        if let Some((frozen, results)) = self.frozen.as_mut().zip(results) {
            frozen.course.results = results;
        }
    }
}
