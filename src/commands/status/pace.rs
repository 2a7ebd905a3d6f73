//! How far the open cohort is, and how fast it goes, from the record alone.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    history::{History, RowsName},
    judge::{Slot, recorded},
    number::{count, counted, duration},
    record::{Entry, Event, Then},
    terminal::rate,
};

#[derive(Clone, Debug, Serialize)]
pub struct Pace {
    pub cohort: String,
    /// The units that have every arm's result.
    pub done: usize,
    pub units: usize,
    /// Since the present run began. Absent unless it is running, and has a result.
    pub units_per_second: Option<f64>,
    /// If no look ends it early.
    pub seconds_left: Option<f64>,
}

/// The last opening, and the events after it.
pub fn last_session(entries: &[Entry]) -> &[Entry] {
    let opening = entries.iter().rposition(|entry| matches!(entry.event, Event::Opening(_)));
    &entries[opening.unwrap_or(entries.len())..]
}

impl Pace {
    /// `None` if no cohort is open. `now` is given while it runs.
    pub fn of(history: &History, entries: &[Entry], now: Option<Timestamp>) -> Option<Self> {
        let current = history.current.as_ref()?;
        let study = &current.study;
        // An amendment closes the session, but not the confirm cohort.
        let opened = history.standing.as_ref()?.has_opened_confirm();
        let results =
            match history.frozen.as_ref().filter(|_| opened || history.session.is_some()) {
                Some(frozen) => frozen.course.results.clone(),
                None => history
                    .gather(current, study.cohort(&history.session.as_ref()?.cohort)?.clone()),
            };
        let units = results.cohort.units.count();
        let run = results.arms.iter().filter(|&&arm| study.arms[arm].invocation().is_some());
        let slots = run
            .flat_map(|&arm| (0..units).map(move |unit| (arm, unit)))
            .flat_map(|(arm, unit)| results.places(study, arm, unit));
        let (total, pending) = slots.fold((0_usize, 0_usize), |(total, pending), place| {
            (total + 1, pending + usize::from(results.slot(place) == Slot::Pending))
        });
        let session = last_session(entries);
        let per_second = now.zip(session.first()).and_then(|(now, opening)| {
            let seconds = now.duration_since(opening.time).as_secs_f64();
            let settled = settled(history, session)?;
            (settled > 0 && seconds > 0.0).then(|| settled as f64 / seconds)
        });
        Some(Self {
            cohort: results.cohort.name.to_string(),
            done: (0..units).filter(|&unit| results.is_complete(study, unit)).count(),
            units,
            units_per_second: per_second.map(|results| results * units as f64 / total as f64),
            seconds_left: per_second.map(|results| pending as f64 / results),
        })
    }

    pub fn sentence(&self) -> String {
        let speed = self.units_per_second.zip(self.seconds_left).map(|(per_second, left)| {
            format!(", {}, about {} left", rate(1.0 / per_second), duration(left))
        });
        format!(
            "Cohort `{}`: {} of {} done{}.",
            self.cohort,
            count(self.done),
            counted(self.units, "unit"),
            speed.unwrap_or_default()
        )
    }
}

/// The results that the arms' commands have given in this session.
fn settled(history: &History, session: &[Entry]) -> Option<usize> {
    let (study, cohort) = (&history.current.as_ref()?.study, &history.session.as_ref()?.cohort);
    let (mut lines_of, mut results) = (BTreeMap::<&str, usize>::new(), 0);
    for entry in session {
        match &entry.event {
            Event::Rows { arm, lines, .. } => *lines_of.entry(arm).or_default() += lines,
            Event::Failure { units, then: Then::Score | Then::Drop, .. } => results += units.len(),
            _ => {}
        }
    }
    for (arm, lines) in lines_of {
        if study.arms[study.arm_index(arm)?].invocation().is_some() {
            let name = RowsName::of(cohort, arm);
            let index = history.names.get_index_of(&name)?;
            let table = &history.tables[index];
            let end = history.committed[index].min(table.len());
            results += recorded(study, table, end.saturating_sub(lines)..end).count();
        }
    }
    Some(results)
}
