//! Gathering the recorded results that still speak for today's arms.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Content, Current, History, usable::fault_finder};
use crate::{
    judge::{Results, recorded},
    study::{Cohort, OnFailure, Units},
    value::UnitId,
};

impl History {
    /// What is recorded for this cohort's units, in its role, by arms whose pins still hold.
    pub fn gather(&self, current: &Current, cohort: Cohort) -> Results {
        let study = &current.study;
        let role = cohort.role;
        let now = cohort.units.clone();
        let mut results = Results::new(study, cohort);
        for block in self.blocks.iter().filter(|block| block.role == role) {
            let holds = current
                .version
                .pins
                .get(block.arm.as_str())
                .is_some_and(|pin| pin.continues(&block.pin));
            let Some(arm) = study.arm_index(&block.arm).filter(|_| holds) else { continue };
            // An item whose columns were edited is another item.
            let unchanged = |id: &UnitId| {
                let given = |units: &'_ Units| units.attributes(units.position(id)?).cloned();
                block.units.as_ref().and_then(given).unwrap_or_default()
                    == given(&now).unwrap_or_default()
            };
            match &block.content {
                Content::Rows { table: index, lines } => {
                    let table = &self.tables[*index];
                    let fault = fault_finder(&study.arms[arm], table);
                    for result in recorded(study, table, lines.clone()).flatten() {
                        // A draft may have come to read a field that these rows did not keep.
                        if unchanged(&result.id) && fault(&result).is_none() {
                            results.take(study, arm, *index, &result);
                        }
                    }
                }
                Content::Failed { .. } if study.arms[arm].on_failure == OnFailure::Stop => {}
                Content::Failed { units, condition } => {
                    for id in units.iter().filter(|id| unchanged(id)) {
                        results.fail(study, arm, id, condition);
                    }
                }
            }
        }
        results
    }

    /// Every complete pilot unit of these arms, from this version's pilots and from earlier ones,
    /// so that nobody can shop for a small spread. `None` if a present pilot is unfinished, or if
    /// the study has none and too little is left of earlier ones.
    pub fn pooled_pilot(&self, current: &Current) -> Option<Results> {
        let study = &current.study;
        let mut template = study
            .pilots()
            .next()
            .or(self.pilots.last())
            .filter(|pilot| pilot.units.kind() == study.unit_kind())?
            .clone();
        template.cluster = study.confirm().cluster.clone();
        let mut units = IndexMap::with_hasher(RandomState::default());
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
        if present > 0 && units.keys().skip(present).all(complete) {
            return Some(all);
        }
        units.retain(|id, _| complete(id));
        let pooled = template.with_units(units.into_iter().collect());
        (present > 0 || pooled.groups() >= 3).then(|| self.gather(current, pooled))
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
