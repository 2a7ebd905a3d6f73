//! From what attempts came to, to the rows and events that the record keeps.

use std::collections::{BTreeMap, HashMap};

use super::queue::{Assignment, Queue, stretches};
use crate::{
    error::{Error, Result},
    exec::{Failure, Outcome, Usage},
    judge::Place,
    number::counted,
    record::{Event, ROW_COUNT, Then},
    rules::{Comparison, Scalar},
    store::Writer,
    study::{Arm, Cohort, Study},
    value::{CPU_SECONDS, MAX_RSS_BYTES, Row, Value, WALL_SECONDS},
};

/// Results on their way to the record. They wait here until the pins have been checked.
pub struct Outcomes<'a> {
    study: &'a Study,
    cohort: &'a Cohort,
    rows: BTreeMap<usize, Vec<Row>>,
    events: Vec<Event>,
    /// The attempts that these come from.
    pub attempts: usize,
    /// The slots settled since the collection began.
    pub settled: usize,
    failures: HashMap<Place, u32>,
    /// The earliest unit that has failed for good under `on_failure = "stop"`, and what to say of it.
    pub stopper: Option<(usize, Error)>,
}

impl<'a> Outcomes<'a> {
    pub fn new(study: &'a Study, cohort: &'a Cohort) -> Self {
        Self {
            study,
            cohort,
            rows: BTreeMap::new(),
            events: Vec::new(),
            attempts: 0,
            settled: 0,
            failures: HashMap::new(),
            stopper: None,
        }
    }

    /// Takes the arms of one timed unit. If one must be tried again they all are, since the retry may
    /// land on another node.
    pub fn take_together(&mut self, arms: Vec<(Assignment, Outcome)>, queue: &mut Queue) {
        let (earlier, mut finished, mut again) =
            (std::mem::take(&mut self.rows), Vec::new(), false);
        for (assignment, outcome) in arms {
            let staged = |rows: &BTreeMap<usize, Vec<Row>>| rows.get(&assignment.arm).map(Vec::len);
            let before = staged(&self.rows);
            again |= self.take(assignment.clone(), outcome, queue);
            if staged(&self.rows) != before {
                finished.push(assignment);
            }
        }
        let rows = std::mem::replace(&mut self.rows, earlier);
        if !again {
            return rows
                .into_iter()
                .for_each(|(arm, own)| self.rows.entry(arm).or_default().extend(own));
        }
        for assignment in finished {
            let (count, cause) =
                (assignment.positions.len(), "another arm of its unit was tried again".into());
            self.settled -= count;
            self.events.push(Event::Lost { count, cause });
            queue.put_back(assignment);
        }
    }

    /// Returns whether any of it went back to the queue.
    pub fn take(&mut self, assignment: Assignment, outcome: Outcome, queue: &mut Queue) -> bool {
        let Assignment { arm, condition, unit, .. } = assignment;
        let size = assignment.positions.len();
        self.attempts += size;
        let mut again = Vec::new();
        match outcome {
            Outcome::Lost(cause) => {
                self.events.push(Event::Lost { count: size, cause });
                queue.put_back(assignment);
                return true;
            }
            Outcome::Failed(failure) => {
                again = self.fail(arm, condition, unit, assignment.positions.clone(), &failure)
            }
            Outcome::Finished { rows, usage } => {
                let units = rows.into_iter().chain(std::iter::repeat_with(Vec::new));
                for (position, mut rows) in assignment.positions.clone().zip(units) {
                    rows.iter_mut()
                        .for_each(|row| add_usage(row, &self.study.arms[arm], usage, size));
                    if let Err(cause) = self.keep(Place { position, condition, arm }, rows) {
                        let owner =
                            if position < self.cohort.units.count() { position } else { unit };
                        again.extend(self.fail(
                            arm,
                            condition,
                            owner,
                            position..position + 1,
                            &Failure { cause, tail: String::new() },
                        ));
                    }
                }
            }
        }
        for positions in stretches(again.iter().copied()) {
            queue.put_back(Assignment { positions, ..assignment.clone() });
        }
        !again.is_empty()
    }

    /// Stages one result, or says why its rows fail their unit.
    pub fn keep(&mut self, place: Place, mut rows: Vec<Row>) -> Result<(), String> {
        let arm = &self.study.arms[place.arm];
        arm.fault(&rows).map_or(Ok(()), Err)?;
        arm.order(&mut rows);
        let (id, count) = (self.cohort.units.id(place.position), rows.len());
        for row in &mut rows {
            let conditions = self.study.conditions[place.condition].iter();
            let conditions = conditions.map(|(name, value)| (name.as_str(), value.clone()));
            for (name, given) in conditions.chain([(id.kind().key(), id.value())]) {
                // A rule that reads this field must not be shown what the arm was given instead.
                let read = row.get(name).filter(|_| arm.reads_field(name));
                if let Some(own) = read.filter(|own| {
                    Scalar::from(*own).compare(Comparison::Equal, (&given).into()) != Some(true)
                }) {
                    return Err(format!("it reports {name} = {own}, but was given {given}"));
                }
                row.set(name, given);
            }
            if count > 1 {
                row.set(ROW_COUNT, Value::Number(count as f64))
            } else {
                row.remove(ROW_COUNT)
            };
        }
        self.rows.entry(place.arm).or_default().extend(rows);
        self.settled += 1;
        Ok(())
    }

    /// Stages a failed attempt, and returns the positions that have a retry left.
    pub fn fail(
        &mut self,
        index: usize,
        condition: usize,
        unit: usize,
        positions: std::ops::Range<usize>,
        failure: &Failure,
    ) -> Vec<usize> {
        let (arm, units) = (&self.study.arms[index], &self.cohort.units);
        let (again, spent): (Vec<usize>, Vec<usize>) = positions.partition(|&position| {
            let failures =
                self.failures.entry(Place { position, condition, arm: index }).or_default();
            *failures += 1;
            *failures <= arm.retries && arm.invocation().is_some()
        });
        let (then, condition) = (arm.on_failure.then(), &self.study.conditions[condition]);
        for (positions, then) in [(&again, Then::Retry), (&spent, then)]
            .into_iter()
            .filter(|(positions, _)| !positions.is_empty())
        {
            let ids = positions.iter().map(|&position| units.id(position).value()).collect();
            self.events.push(Event::Failure {
                arm: arm.name.to_string(),
                units: ids,
                condition: condition.clone(),
                cause: failure.cause.clone(),
                then,
            });
        }
        match spent.first() {
            Some(&first)
                if then == Then::Stop
                    && self.stopper.as_ref().is_none_or(|(earliest, _)| unit < *earliest) =>
            {
                let others = if spent.len() > 1 {
                    format!(" and {}", counted(spent.len() - 1, "other"))
                } else {
                    String::new()
                };
                let under: String =
                    condition.iter().map(|(name, value)| format!(", {name} = {value}")).collect();
                let tail: String =
                    failure.tail.trim_end().lines().map(|line| format!("\n  | {line}")).collect();
                let message = format!(
                    "arm `{}` failed on {}{others}{under}: {}{tail}",
                    arm.name,
                    units.id(first),
                    failure.cause
                );
                self.stopper = Some((unit, Error::incomplete(message)));
            }
            _ if then != Then::Stop => self.settled += spent.len(),
            _ => {}
        }
        again
    }

    pub fn forget_rows(&mut self) {
        self.rows.clear();
    }

    /// Forgets what is staged, and returns how many attempts that was.
    pub fn discard(&mut self) -> usize {
        self.forget_rows();
        self.events.clear();
        std::mem::take(&mut self.attempts)
    }

    pub fn write(&mut self, record: &mut Writer) -> Result<()> {
        for (arm, rows) in std::mem::take(&mut self.rows) {
            record.record_rows(&self.cohort.name, &self.study.arms[arm].name, rows)?;
        }
        self.attempts = 0;
        self.events.drain(..).try_for_each(|event| record.record(event))
    }
}

/// A batch's time is shared evenly among its units. That prices them, but measures none of them,
/// so it is left out where a rule would read it.
fn add_usage(row: &mut Row, arm: &Arm, usage: Usage, units: usize) {
    let share = |seconds: f64| (seconds / units as f64 * 1e9).round() / 1e9;
    let measured = [
        (WALL_SECONDS, Some(share(usage.wall_seconds))),
        (CPU_SECONDS, usage.cpu_seconds.map(share)),
        (MAX_RSS_BYTES, usage.max_rss_bytes.map(|bytes| bytes as f64)),
    ];
    for (field, amount) in measured {
        if let Some(amount) =
            amount.filter(|_| row.get(field).is_none() && (units == 1 || !arm.reads_field(field)))
        {
            row.set(field, Value::number(amount));
        }
    }
}
