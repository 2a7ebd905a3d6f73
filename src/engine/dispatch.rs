//! Sizing jobs, and keeping track of those in flight.
//!
//! Each attempt is on disk before it starts. A slow unit gets a sync of its own; quick ones share
//! one, by going out in jobs of a few hundredths of a second.

use std::collections::{BTreeMap, HashMap};

use super::queue::{Assignment, Queue};
use crate::{
    exec::{Job, Task, Unit},
    judge::Results,
    lease::UnitSet,
    record::{Event, Mode},
    study::Study,
};

/// How much quick work a slot is given at a time.
struct Ration {
    job_seconds: f64,
    last_job_seconds: f64,
    jobs: usize,
}

const LOCAL: Ration = Ration { job_seconds: 0.04, last_job_seconds: 0.005, jobs: 2 };
/// A job and its results may each spend 40 ms on their way, and an agent needs work meanwhile.
const REMOTE: Ration = Ration { job_seconds: 0.08, last_job_seconds: 0.08, jobs: 3 };
/// Below this, a slot is given its next job before it has finished the last.
const QUICK_SECONDS: f64 = 0.1;
const JOB_TASKS: usize = 1 << 13;
/// A ticket is its job's number, and its place in that job in this many bits.
const PLACE_BITS: u32 = 28;

struct Flight {
    assignments: Vec<Option<Assignment>>,
    left: usize,
}

pub struct Dispatcher {
    pub queue: Queue,
    flights: HashMap<u64, Flight>,
    jobs_made: u64,
    /// By arm: what its recent attempts took.
    seconds: Vec<Option<f64>>,
    finished: usize,
}

/// How far work may be handed out.
#[derive(Clone, Copy)]
pub struct Reach {
    /// No unit from here on may be opened.
    pub limit: usize,
    /// Units from here on lie past the next look, and are opened only to keep a slot from idling.
    pub next_look: usize,
    pub slots: usize,
    /// Whether the slots are agents.
    pub remote: bool,
}

impl Dispatcher {
    pub fn new(study: &Study, queue: Queue) -> Self {
        Self {
            queue,
            flights: HashMap::new(),
            jobs_made: 0,
            seconds: vec![None; study.arms.len()],
            finished: 0,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.flights.is_empty()
    }

    pub fn in_flight(&self) -> usize {
        self.flights
            .values()
            .flat_map(|flight| flight.assignments.iter().flatten())
            .map(|own| own.positions.len())
            .sum()
    }

    /// The work that a ticket stood for, which is then no longer in flight.
    pub fn land(&mut self, ticket: u64, seconds: Option<f64>) -> Option<Assignment> {
        let (job, place) = (ticket >> PLACE_BITS, (ticket % (1 << PLACE_BITS)) as usize);
        let flight = self.flights.get_mut(&job)?;
        let assignment = flight.assignments.get_mut(place)?.take()?;
        flight.left -= 1;
        if flight.left == 0 {
            self.flights.remove(&job);
        }
        if let Some(seconds) = seconds {
            let usual = &mut self.seconds[assignment.arm];
            *usual = Some(usual.map_or(seconds, |usual| 0.8 * usual + 0.2 * seconds));
            self.finished += 1;
        }
        Some(assignment)
    }

    /// The jobs to submit now, and the event that must be durable first.
    pub fn next_jobs(
        &mut self,
        study: &Study,
        results: &Results,
        reach: Reach,
    ) -> Option<(Event, Vec<Job>)> {
        let (mut jobs, mut count) = (Vec::new(), 0);
        let mut handed = BTreeMap::<usize, Vec<std::ops::Range<usize>>>::new();
        while let Some(assignments) = self.next_job(study, results, reach) {
            self.jobs_made += 1;
            let task = |(place, assignment): (u64, &Assignment)| {
                let stretches = handed.entry(assignment.arm).or_default();
                match stretches.last_mut() {
                    Some(last) if last.end == assignment.positions.start => {
                        last.end = assignment.positions.end
                    }
                    _ => stretches.push(assignment.positions.clone()),
                }
                count += assignment.positions.len();
                let units = assignment
                    .positions
                    .clone()
                    .map(|position| unit(study, &results.cohort, position, assignment.condition));
                Task {
                    ticket: self.jobs_made << PLACE_BITS | place,
                    program: program(study, assignment.arm),
                    units: units.collect(),
                }
            };
            jobs.push((0..).zip(&assignments).map(task).collect());
            let flight = Flight {
                left: assignments.len(),
                assignments: assignments.into_iter().map(Some).collect(),
            };
            self.flights.insert(self.jobs_made, flight);
        }
        let opened = |(arm, stretches): (usize, Vec<_>)| {
            let mut units = UnitSet::default();
            stretches
                .into_iter()
                .for_each(|positions| units.add(&results.cohort.units.set(positions)));
            (study.arms[arm].name.clone(), units)
        };
        (count > 0).then(|| {
            let arms = BTreeMap::from_iter(handed.into_iter().map(opened)).into();
            (Event::Attempts { arms, count }, jobs)
        })
    }

    fn next_job(
        &mut self,
        study: &Study,
        results: &Results,
        reach: Reach,
    ) -> Option<Vec<Assignment>> {
        let next = self.queue.peek(study, results, reach.limit)?;
        let ahead = next.unit >= reach.next_look;
        let quick = self.seconds[next.arm].is_some_and(|seconds| seconds < QUICK_SECONDS);
        let whole_look = study.arms[next.arm]
            .invocation()
            .is_some_and(|own| own.mode == Mode::Batch && own.batch_size.is_none());
        let ration = if reach.remote { REMOTE } else { LOCAL };
        if self.flights.len() >= reach.slots * if quick && !ahead { ration.jobs } else { 1 }
            || (ahead && whole_look)
        {
            return None;
        }
        // Jobs grow with the evidence that they are quick, so that few units are opened in vain.
        let most = if ahead { 1 } else { (self.finished / (2 * reach.slots)).clamp(1, JOB_TASKS) };
        // They shrink again before a look, so that no slot is left to finish alone.
        let units_left = reach.limit.min(reach.next_look).saturating_sub(next.unit);
        let unit_seconds =
            self.seconds.iter().flatten().sum::<f64>() * study.conditions.len() as f64;
        let share = units_left as f64 * unit_seconds / (2 * reach.slots) as f64;
        let longest = share.clamp(ration.last_job_seconds, ration.job_seconds);
        let (mut job, mut seconds) = (Vec::new(), 0.0);
        while let Some(next) = self.queue.peek(study, results, reach.limit) {
            seconds += self.seconds[next.arm].unwrap_or(f64::INFINITY);
            let fits = job.len() < most && seconds < longest && next.unit < reach.next_look;
            if !(job.is_empty() || next.follows || fits) {
                break;
            }
            job.extend(self.queue.pop());
        }
        Some(job)
    }
}

/// An arm's place among the arms that have a command.
pub fn program(study: &Study, arm: usize) -> usize {
    study.arms[..arm].iter().filter(|arm| arm.invocation().is_some()).count()
}

/// A unit as its arm is given it.
pub fn unit(
    study: &Study,
    cohort: &crate::study::Cohort,
    position: usize,
    condition: usize,
) -> Unit {
    let mut attributes = cohort.units.attributes(position).cloned().unwrap_or_default();
    for (name, value) in study.conditions[condition].iter() {
        attributes.set(name.clone(), value.clone());
    }
    Unit { id: cohort.units.id(position), attributes }
}
