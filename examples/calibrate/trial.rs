//! One simulated study, taken through foreword's own parser, gate and judge.

use foreword::{
    gate,
    judge::{Course, Data, Ending, Judgement, Results, Step, recorded},
    record::{Gate, Listing, Table},
    study::{Cohort, Document, Study},
};

/// `items` stands for the file of items, if the study names one. Every study here must pass `check`.
pub fn resolve(text: &str, items: Option<&Listing>) -> Study {
    let study = Document::parse(text).and_then(|document| {
        Study::resolve(document, &mut |_, _| items.cloned().ok_or_else(|| "no items".into()))
    });
    let study = study.unwrap_or_else(|problem| panic!("{problem:?} in\n{text}"));
    let errors = study.review().errors;
    assert!(errors.is_empty(), "{errors:?} in\n{text}");
    study
}

/// What the arms reported on one cohort: a table for each arm.
pub struct Reports {
    pub tables: Vec<Table>,
    pub results: Results,
}

impl Reports {
    pub fn new(study: &Study, cohort: &Cohort) -> Self {
        let tables = vec![Table::default(); study.arms.len()];
        Self { tables, results: Results::new(study, cohort.clone()) }
    }

    /// Files the rows of every table, as a run does on reading its record.
    pub fn file(mut self, study: &Study) -> Self {
        for (arm, table) in self.tables.iter().enumerate() {
            for result in recorded(study, table, 0..table.len()) {
                self.results.take(study, arm, arm, &result.expect("each result is whole"));
            }
        }
        self.results.complete_prefix(study);
        self
    }

    pub fn as_pilot<'a>(&'a self, study: &'a Study) -> Data<'a> {
        let units = self.results.cohort.units.count();
        Data { study, results: &self.results, tables: &self.tables, units }
    }

    pub fn gate(&self, study: &Study) -> Gate {
        gate::gate(self.as_pilot(study))
    }

    /// Follows the study from look to look until it ends.
    pub fn judge(&self, study: &Study) -> (Ending, Judgement) {
        let mut course = Course::new(study, false);
        course.results = self.results.clone();
        loop {
            match course.next(study, &self.tables) {
                Step::Look { index, units } => {
                    let stop = course.stops_at(study, &self.tables, index, units);
                    course.take_look(units, stop);
                }
                Step::End(ending) => return (ending, course.judge(study, &self.tables, ending)),
                step => unreachable!("every unit is in, yet the next step is {step:?}"),
            }
        }
    }
}
