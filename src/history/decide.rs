//! The events that decide something. `run` records what these return, and `audit` compares.

use jiff::Timestamp;

use super::History;
use crate::{
    digest::Digest,
    gate,
    judge::{Data, Results, Step},
    record::{Closing, Event, Gate, Plan, Verdict},
    study::{Amendable, Study},
};

impl History {
    /// What the confirm cohort needs next; `None` before the freeze.
    pub fn next_step(&mut self) -> Option<Step> {
        let (current, frozen) = self.current.as_ref().zip(self.frozen.as_mut())?;
        Some(frozen.course.next(&current.study, &self.tables))
    }

    /// Calls `read` on the rows that the gate rests on, if they are all in.
    pub fn with_pilot<T>(&self, read: impl FnOnce(Data) -> T) -> Option<T> {
        let current = self.current.as_ref()?;
        let study = &current.study;
        let data =
            |results: &Results, units| read(Data { study, results, tables: &self.tables, units });
        match self.pooled_pilot(current) {
            Some(pooled) => return Some(data(&pooled, pooled.cohort.units.count())),
            None if study.pilots().next().is_some() => return None,
            None => {}
        }
        let (results, units) =
            (&self.frozen.as_ref()?.course.results, crate::judge::Course::pilot_units(study));
        (0..units).all(|unit| results.is_complete(study, unit)).then(|| data(results, units))
    }

    pub fn gate(&self) -> Option<Gate> {
        self.with_pilot(gate::gate)
    }

    /// The freeze or refusal that a draft has earned; `None` while its pilot is unfinished.
    pub fn freeze_event(&self) -> Option<Event> {
        let current = self.current.as_ref()?;
        let study = &current.study;
        let gate = study.is_gated().then(|| self.gate()).flatten();
        if gate.is_none() && study.is_gated() && study.pilots().next().is_some() {
            return None;
        }
        Some(match gate {
            Some(gate) if !gate.admitted => Event::Refusal { gate: gate.into() },
            gate => Event::Freeze {
                prereg: study.document.digest,
                pins: Digest::of(&current.version.pins),
                supersedes: study.supersedes.clone(),
                plan: gate::plan(study, gate).into(),
            },
        })
    }

    /// The gate or the look that the confirm cohort has come to.
    pub fn step_event(&mut self) -> Option<Event> {
        match self.next_step()? {
            Step::Gate { .. } => self.gate().map(|gate| match gate.admitted {
                true => Event::Admission { gate: gate.into() },
                false => Event::Refusal { gate: gate.into() },
            }),
            Step::Look { index, units } => {
                let (current, frozen) = self.current.as_ref().zip(self.frozen.as_ref())?;
                let stop = frozen.course.stops_at(&current.study, &self.tables, index, units);
                Some(Event::Look { look: index + 1, units, stop })
            }
            Step::Collect { .. } | Step::End(_) => None,
        }
    }

    /// The plan that an amendment to `study` carries. Before any opening it has none: it is gated again.
    pub fn amended_plan(&self, study: &Study) -> Option<Box<Plan>> {
        let frozen = self.frozen.as_ref().filter(|_| self.amendable() != Amendable::Anything)?;
        Some(gate::plan(study, frozen.plan.gate.clone()).into())
    }

    pub fn verdict_event(&mut self, time: Timestamp, closing: Closing) -> Option<(Event, Verdict)> {
        let Step::End(ending) = self.next_step()? else { return None };
        let verdict = self.verdict(ending, time, &closing)?;
        let (validity, outcome) = (verdict.validity, verdict.outcome);
        Some((
            Event::Verdict { validity, outcome, verdict: Digest::of(&verdict), closing },
            verdict,
        ))
    }
}
