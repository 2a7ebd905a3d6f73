//! Running one cohort until it needs no more results.

use std::{collections::BTreeMap, time::Duration};

use super::{
    Runner,
    dispatch::{Dispatcher, Reach},
    outcomes::Outcomes,
    pinning::all_files,
    queue::Queue,
};
use crate::{
    VERSION,
    error::{Error, Result, shown, typed},
    exec::{Outcome, Pool, Program, Report, Setup, load_average, machine},
    history::Current,
    judge::{Course, Results, Slot, Step},
    number::duration,
    pins::Stir,
    record::{Event, Role, Session},
    store::reading,
    study::Cohort,
    terminal::Progress,
    value::MEASURED,
};

/// How long a result in the middle of a job, a signal or a request to stop may wait to be seen.
const TICK: Duration = Duration::from_millis(50);
/// How often pinned files may be rewritten under a run, with the same contents, before it gives up.
const MAX_RESTARTS: usize = 3;

/// What a pool needs to run a study's arms.
pub fn setup(current: &Current, root: &std::path::Path, output_dir: std::path::PathBuf) -> Setup {
    let study = &current.study;
    let programs = study.arms.iter().filter_map(|arm| {
        let invocation = arm.invocation()?.clone();
        Some(Program {
            arm: arm.name.clone(),
            command: invocation.command,
            mode: invocation.mode,
            params: invocation.params,
            env: invocation.env,
            timeout: invocation.timeout,
            output: invocation.output,
            reading: reading(arm, &study.conditions[0]),
            reads_usage: MEASURED.iter().any(|field| arm.reads_field(field)),
        })
    });
    Setup {
        root: root.into(),
        output_dir,
        programs: programs.collect(),
        pins: all_files(&current.version.pins),
    }
}

/// One pass over a cohort's pending slots.
struct Pass<'a> {
    /// The slots as they were when it began. Each is handed out once, or put back.
    before: Results,
    dispatcher: Dispatcher,
    outcomes: Outcomes<'a>,
    /// Whether a rule reads a time, and the slots may be different machines.
    times_on_nodes: bool,
}

enum Ended {
    Done,
    /// A pinned file was written, though its contents are what they were.
    Touched(String),
}

impl Runner {
    fn results(&self, current: &Current, cohort: &Cohort) -> Results {
        match self.history().frozen.as_ref().filter(|_| cohort.role == Role::Confirm) {
            Some(frozen) => frozen.course.results.clone(),
            None => self.history().gather(current, cohort.clone()),
        }
    }

    pub(super) fn collect(&mut self, cohort: &Cohort) -> Result<()> {
        let current = self.current();
        let study = &current.study;
        let results = self.results(&current, cohort);
        // Files are read before any look is taken, since a reference arm is never waited for.
        let copies = results.arms.iter().map(|&arm| self.read_data(study, &results, arm));
        let copies: Vec<_> = if self.history().stopped.is_some() {
            Vec::new()
        } else {
            copies.filter_map(Result::transpose).collect::<Result<_>>()?
        };
        let complete = (0..cohort.units.count()).all(|unit| results.is_complete(study, unit));
        if copies.is_empty() && (complete || self.reach(cohort)?.is_none()) {
            return Ok(());
        }
        self.preflight(study)?;
        self.record.record(Event::Opening(Box::new(Session {
            cohort: cohort.name.to_string(),
            role: cohort.role,
            space: cohort.space.as_ref().map(ToString::to_string),
            reuse: cohort.reuse.is_some(),
            jobs: self.jobs(study),
            machine: machine(),
            foreword: VERSION.into(),
        })))?;
        copies.into_iter().try_for_each(|copy| self.copy_data(study, &results, copy))?;
        if results.arms.iter().all(|&arm| study.arms[arm].invocation().is_none()) {
            return Ok(());
        }
        for restarts in 0.. {
            let ended = self.pass(&current, cohort);
            let synced = self.record.sync();
            match ended.and_then(|ended| synced.map(|()| ended))? {
                Ended::Done => break,
                Ended::Touched(file) if restarts == MAX_RESTARTS => {
                    return Err(Error::refused(format!(
                        "the pinned file {file} keeps being written while the arms run"
                    ))
                    .help(
                        "no result made meanwhile was kept; an arm must not write its own inputs",
                    ));
                }
                Ended::Touched(file) => crate::terminal::say(&format!(
                    "{file} was written, so the units in flight will run again"
                )),
            }
        }
        Ok(())
    }

    /// How far the cohort may be opened now, with every decision that was due recorded. `None` if
    /// it needs nothing more.
    fn reach(&mut self, cohort: &Cohort) -> Result<Option<Reach>> {
        let slots = self.pool.as_ref().map_or(0, Pool::ready);
        let remote = !self.options.on.is_empty();
        if cohort.role != Role::Confirm {
            return Ok(Some(Reach {
                limit: cohort.units.count(),
                next_look: cohort.units.count(),
                slots,
                remote,
            }));
        }
        let Some(Step::Collect { limit }) = self.advance()? else { return Ok(None) };
        let course = self.history().frozen.as_ref().map(|frozen| &frozen.course);
        Ok(course.map(|course| Reach {
            limit,
            next_look: cohort.units_in(course.sizes[course.looks_taken]),
            slots,
            remote,
        }))
    }

    fn pass(&mut self, current: &Current, cohort: &Cohort) -> Result<Ended> {
        let study = &current.study;
        let before = self.results(current, cohort);
        let mut breaks = vec![cohort.units.count()];
        if let Some(Course { sizes, awaits_gate, .. }) =
            self.history().frozen.as_ref().map(|frozen| &frozen.course)
        {
            breaks.extend(sizes.iter().map(|&groups| cohort.units_in(groups)));
            breaks.extend(awaits_gate.then(|| Course::pilot_units(study)));
        }
        let run = before.arms.iter().filter(|&&arm| study.arms[arm].invocation().is_some());
        let places = run.flat_map(|&arm| (0..cohort.units.count()).map(move |unit| (arm, unit)));
        let slots = places
            .flat_map(|(arm, unit)| before.places(study, arm, unit))
            .map(|place| before.slot(place));
        let (total, done) = slots.fold((0, 0), |(total, done), slot| {
            (total + 1, done + usize::from(slot != Slot::Pending))
        });
        if self.pool.is_none() {
            let setup = setup(current, &self.source.project.root, self.folder().join("output"));
            let pool = Pool::start(setup, self.jobs(study), &self.options.on);
            self.pool = Some(
                pool.map_err(|cause| Error::usage(format!("cannot start the arms: {cause}")))?,
            );
        }
        let mut progress =
            Progress::new(&format!("cohort {}", cohort.name), cohort.units.count(), total, done);
        let dispatcher = Dispatcher::new(study, Queue::new(study, &before, breaks));
        let times_on_nodes = study.is_timed() && !self.options.on.is_empty();
        let mut pass =
            Pass { before, dispatcher, outcomes: Outcomes::new(study, cohort), times_on_nodes };
        let mut reports = Vec::new();
        loop {
            let halt = self.reason_to_halt(current);
            let request = self.lock.stop_request().filter(|_| cohort.role == Role::Confirm);
            if halt.is_some() || request.is_some() {
                reports.extend(self.pool.take().map(Pool::finish).unwrap_or_default());
            }
            let trouble = self.absorb(&mut pass, reports, &progress)?;
            if trouble.is_some() {
                let last = self.pool.take().map(Pool::finish).unwrap_or_default();
                self.absorb(&mut pass, last, &progress)?;
            }
            if let Some(file) = self.keep(&mut pass)? {
                return halt.map_or(Ok(Ended::Touched(file)), Err);
            }
            request.map_or(Ok(()), |reason| self.record.record(Event::Stop { reason }))?;
            progress
                .update(done + pass.outcomes.settled, self.pool.as_ref().map_or(0, Pool::waiting));
            let Some(mut reach) = self.reach(cohort)? else { return Ok(Ended::Done) };
            if let Some(error) = halt.or(trouble) {
                return Err(error);
            }
            // Units before a failure still run, since a look may end the study before it matters.
            reach.limit = reach
                .limit
                .min(pass.outcomes.stopper.as_ref().map_or(usize::MAX, |(unit, _)| *unit));
            if pass.dispatcher.is_idle()
                && pass
                    .dispatcher
                    .queue
                    .peek(study, &pass.before, reach.limit)
                    .is_none_or(|next| next.unit >= reach.next_look)
            {
                return pass
                    .outcomes
                    .stopper
                    .map_or(Ok(Ended::Done), |(_, error)| Err(error.help(self.after_failure())));
            }
            let held_back = study.budget.max_load.is_some_and(|most| load_average() > most);
            progress.hold(held_back);
            let next = if held_back {
                None
            } else {
                pass.dispatcher.next_jobs(study, &pass.before, reach)
            };
            let (attempts, jobs) = next.unzip();
            attempts.map_or(Ok(()), |event| self.record.record(event))?;
            self.record.sync()?;
            let pool = self.pool.as_mut().expect("the pass ends when the pool is finished");
            jobs.into_iter().flatten().for_each(|job| pool.submit(job));
            reports = pool.wait(TICK);
        }
    }

    fn resume_hint(&self) -> String {
        let results = self
            .options
            .results
            .as_ref()
            .map_or(String::new(), |folder| format!(" --results {}", typed(folder)));
        format!(
            "what finished is kept; to resume: foreword run {}{results}",
            typed(&self.source.path)
        )
    }

    fn after_failure(&self) -> String {
        format!(
            "the arms' output is in {}\n{}",
            shown(&self.folder().join("output")),
            self.resume_hint()
        )
    }

    fn reason_to_halt(&self, current: &Current) -> Option<Error> {
        let spent = current.study.budget.wall.filter(|&wall| self.began.elapsed() >= wall);
        let message = match spent {
            _ if self.interrupt.raised() => "interrupted".into(),
            Some(wall) => {
                format!("the wall budget of {} has run out", duration(wall.as_secs_f64()))
            }
            None => return None,
        };
        Some(Error::incomplete(message).help(self.resume_hint()))
    }

    /// Stages what the pool reports, and returns the error that must end the run, if there is one.
    fn absorb(
        &mut self,
        pass: &mut Pass,
        reports: Vec<Report>,
        progress: &Progress,
    ) -> Result<Option<Error>> {
        let (mut trouble, mut timed) = (None, Vec::new());
        for report in reports {
            match report {
                Report::Task { ticket, outcome } => {
                    let seconds = if let Outcome::Finished { usage, .. } = &outcome {
                        Some(usage.wall_seconds)
                    } else {
                        None
                    };
                    match pass.dispatcher.land(ticket, seconds) {
                        Some(assignment) if pass.times_on_nodes => {
                            timed.push((assignment, outcome))
                        }
                        Some(assignment) => drop(pass.outcomes.take(
                            assignment,
                            outcome,
                            &mut pass.dispatcher.queue,
                        )),
                        None => {}
                    }
                }
                Report::Joined(machine) => self.record.record(Event::Agent { machine })?,
                Report::Notice(text) => progress.say(&text),
                Report::Refused(why) => trouble = trouble.or(Some(Error::refused(why))),
                Report::Broken(why) => {
                    trouble = trouble.or(Some(Error::incomplete(why).help(self.resume_hint())));
                }
            }
        }
        // An agent reports the arms of a timed unit all at once.
        let mut units = BTreeMap::<_, Vec<_>>::new();
        for (own, outcome) in timed {
            units.entry((own.unit, own.condition)).or_default().push((own, outcome));
        }
        units
            .into_values()
            .for_each(|arms| pass.outcomes.take_together(arms, &mut pass.dispatcher.queue));
        Ok(trouble)
    }

    /// Writes the staged results if the pins held all the while. Otherwise they, and all in flight,
    /// may come from mixed code, and are lost; this then returns a file that was only touched.
    fn keep(&mut self, pass: &mut Pass) -> Result<Option<String>> {
        if pass.outcomes.attempts == 0 {
            return Ok(None);
        }
        let stir = self.watch.as_mut().map_or(Ok(Stir::Still), |watch| watch.check());
        let (cause, ending) = match stir {
            Ok(Stir::Still) => return pass.outcomes.write(&mut self.record).map(|()| None),
            Ok(Stir::Touched(file)) => {
                (format!("{file} was written while they ran"), Ok(Some(file)))
            }
            Err(changed) => (changed.to_string(), Err(self.pin_refusal(&changed.to_string()))),
        };
        self.pool = None;
        let count = pass.outcomes.discard() + pass.dispatcher.in_flight();
        self.record.record(Event::Lost { count, cause })?;
        ending
    }
}
