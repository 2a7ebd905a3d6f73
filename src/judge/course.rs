//! The confirm cohort's way from its first unit to its ending.

use super::{Data, Judgement, Look, Results, judge, stops};
use crate::{record::Table, stats::MIN_VALUES, study::Study};

/// What must happen next. It depends only on a complete prefix of the cohort, so it is the same
/// however many units ran at once, and in whatever order they finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// More results are needed. No unit from `limit` on may be opened yet.
    Collect {
        limit: usize,
    },
    /// The first `units` units are in, and serve as the pilot.
    Gate {
        units: usize,
    },
    Look {
        index: usize,
        units: usize,
    },
    End(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    pub units: usize,
    /// The look that decided it. Absent if the run was stopped or became invalid first.
    pub look: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Course {
    pub results: Results,
    pub sizes: Vec<usize>,
    information: Vec<usize>,
    /// Whether the first confirm units must still pass the gate.
    pub awaits_gate: bool,
    pub looks_taken: usize,
    /// Whether `stop` has been recorded.
    pub stopped: bool,
    ending: Option<Ending>,
    /// The units that have been searched for a broken validity rule.
    searched: usize,
}

impl Course {
    pub fn new(study: &Study, awaits_gate: bool) -> Self {
        let results = Results::new(study, study.confirm().clone());
        Self {
            results,
            sizes: study.look_sizes(),
            information: study.look_information(),
            awaits_gate,
            looks_taken: 0,
            stopped: false,
            ending: None,
            searched: 0,
        }
    }

    /// The confirm units that serve as the pilot of a study that has none.
    pub fn pilot_units(study: &Study) -> usize {
        let cohort = study.confirm();
        let all_data =
            study.arms_of(cohort).iter().all(|&arm| study.arms[arm].invocation().is_none());
        cohort.units_in(if all_data { cohort.groups() } else { cohort.groups().min(MIN_VALUES) })
    }

    pub fn data<'a>(&'a self, study: &'a Study, tables: &'a [Table], units: usize) -> Data<'a> {
        Data { study, results: &self.results, tables, units }
    }

    pub fn next(&mut self, study: &Study, tables: &[Table]) -> Step {
        if let Some(ending) = self.ending {
            return Step::End(ending);
        }
        let complete = self.results.complete_prefix(study);
        let cohort = &self.results.cohort;
        let look = cohort.units_in(self.sizes[self.looks_taken]);
        let limit = if self.awaits_gate { Self::pilot_units(study) } else { cohort.units.count() };
        let milestone = if self.awaits_gate { limit } else { look };
        let reach = complete.min(milestone);
        if reach > self.searched {
            if let Some(position) = self.data(study, tables, reach).breach(self.searched..reach) {
                let ending =
                    Ending { units: cohort.units_in(cohort.group_of(position) + 1), look: None };
                return Step::End(*self.ending.insert(ending));
            }
            self.searched = reach;
        }
        match complete >= milestone {
            _ if self.stopped && (self.awaits_gate || complete < milestone) => {
                Step::End(Ending { units: complete, look: None })
            }
            false => Step::Collect { limit },
            true if self.awaits_gate => Step::Gate { units: limit },
            true if self.sizes.len() == 1 => Step::End(Ending { units: look, look: Some(0) }),
            true => Step::Look { index: self.looks_taken, units: look },
        }
    }

    pub fn look(&self, index: usize) -> Look<'_> {
        Look { index, sizes: &self.sizes, information: &self.information }
    }

    /// Whether the run ends at the look that is due.
    pub fn stops_at(&self, study: &Study, tables: &[Table], index: usize, units: usize) -> bool {
        stops(self.data(study, tables, units), self.look(index))
    }

    pub fn take_look(&mut self, units: usize, stop: bool) {
        if stop || self.looks_taken + 1 == self.sizes.len() {
            self.ending = Some(Ending { units, look: Some(self.looks_taken) });
        }
        self.looks_taken += 1;
    }

    pub fn judge(&self, study: &Study, tables: &[Table], ending: Ending) -> Judgement {
        let look = ending.look.map(|index| self.look(index));
        judge(self.data(study, tables, ending.units), look)
    }
}
