//! A study's life: replay the log, take the next step, append, repeat.

mod amend;
mod collect;
mod data;
mod dispatch;
mod outcomes;
mod pinning;
mod prepare;
mod queue;

use std::{cell::OnceCell, path::PathBuf, sync::Arc, time::Instant};

pub use collect::setup;
pub use dispatch::{program, unit};
pub use pinning::{pin_arms, stale_pins};
pub use prepare::{edit_refusal, lease_refusal, unknown_superseded, unmet, why_unmet};

use crate::{
    VERSION,
    error::{Error, Result, shown, typed},
    exec::{Interrupt, Launcher, Pool},
    gate,
    history::{Current, History},
    judge::{Data, Results, Step},
    lease::Standing,
    number::{counted, duration},
    pins::Watch,
    record::{Closing, Event, Gate, Role, Table, Verdict},
    store::{StudyLock, StudySource, Writer, git},
    study::Study,
};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub jobs: Option<usize>,
    pub on: Vec<Launcher>,
    /// A folder for the record, in place of the project's `results/`.
    pub results: Option<PathBuf>,
    /// The SSH key that signs what is recorded.
    pub key: Option<PathBuf>,
}

/// How far a study got.
pub enum Reached {
    /// The gate refused it.
    Refusal(Box<Gate>),
    /// It could be frozen, or has been. There is no gate yet if it has no floor or no pilot cohort.
    Admission(Option<Box<Gate>>),
    Verdict(Box<Verdict>),
}

impl Reached {
    fn at(gate: Option<Gate>) -> Self {
        match gate {
            Some(gate) if !gate.admitted => Self::Refusal(gate.into()),
            gate => Self::Admission(gate.map(Box::new)),
        }
    }
}

pub struct Runner {
    pub source: StudySource,
    /// Declared before the record, so that the arms are stopped before its lock is freed.
    pool: Option<Pool>,
    record: Writer,
    options: Options,
    lock: StudyLock,
    interrupt: Interrupt,
    watch: Option<Watch>,
    /// The project's other records.
    others: Vec<Standing>,
    /// Those that only git holds. Its history is read once.
    removed: OnceCell<Vec<Standing>>,
    preflown: bool,
    /// Whether a confirm cohort that serves as its own pilot is run only as far as the gate.
    only_to_gate: bool,
    /// The rows of an unfrozen study of `data` arms, read for its gate and not recorded.
    preview: Option<(Results, Vec<Table>)>,
    began: Instant,
}

impl Runner {
    pub fn open(source: StudySource, options: Options) -> Result<Self> {
        Self::try_open(source.clone(), options)?.ok_or_else(|| {
            Error::refused(format!("study `{}` is running elsewhere", source.name))
                .help(format!("`foreword status {}` shows how far it is", typed(&source.path)))
        })
    }

    /// `None` if another process holds the record.
    pub fn try_open(source: StudySource, options: Options) -> Result<Option<Self>> {
        let outside = options
            .results
            .as_ref()
            .map(|results| std::path::absolute(results).map_err(Error::io("find", results)));
        let folder = outside
            .transpose()?
            .map_or_else(|| source.record(), |results| results.join(&source.name));
        let inside = folder == source.record();
        let journal = source.project.journal();
        let lock = StudyLock::new(
            journal.clone(),
            &if inside { source.name.clone() } else { folder.display().to_string() },
        );
        let Some(held) = lock.take()? else { return Ok(None) };
        let mut record = Writer::open(folder, &source.name, journal, inside, held)?;
        record.key = options.key.clone();
        Ok(Some(Self {
            record,
            interrupt: Interrupt::install()
                .map_err(|cause| Error::usage(format!("cannot catch signals: {cause}")))?,
            options: Options { results: options.results.filter(|_| !inside), ..options },
            source,
            lock,
            pool: None,
            watch: None,
            others: Vec::new(),
            removed: OnceCell::new(),
            preflown: false,
            only_to_gate: false,
            preview: None,
            began: Instant::now(),
        }))
    }

    pub fn history(&self) -> &History {
        &self.record.history
    }

    pub fn folder(&self) -> &std::path::Path {
        &self.record.folder
    }

    fn current(&self) -> Arc<Current> {
        self.history().current.clone().expect("the study is recorded before anything runs")
    }

    /// The units in flight at once.
    pub fn jobs(&self, study: &Study) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.options
            .jobs
            .or(study.budget.jobs)
            .unwrap_or_else(|| if study.is_timed() { 1 } else { cores() })
    }

    /// The study as the file has it, which must be the frozen one if there is one.
    pub fn load(&self) -> Result<Study> {
        let frozen = self.history().current.as_deref().filter(|_| self.history().was_frozen());
        if let Some(frozen) = frozen {
            // An edit is named as such even if it also breaks the study.
            edit_refusal(&self.source, self.history(), frozen, &self.source.document()?, None)
                .map_or(Ok(()), Err)?;
        }
        let (study, notes) = self.source.load(frozen)?;
        let Some(frozen) = frozen else {
            crate::terminal::print_notes(&self.source.path, &study.document.text, &notes);
            return Ok(study);
        };
        let listings = Some(&study.listings);
        // The file may have the same values in another order, and the record's order stands.
        edit_refusal(&self.source, self.history(), frozen, &study.document, listings)
            .map_or_else(|| Ok(frozen.study.clone()), Err)
    }

    /// Runs the pilot and the gate, and freezes an admitted study if `freeze` says to.
    pub fn plan(&mut self, study: Study, freeze: bool) -> Result<Reached> {
        if self.history().frozen.is_some() {
            self.resume()?;
            if !freeze && self.awaits_gate() {
                self.only_to_gate = true;
                self.collect(self.current().study.confirm())?;
                self.advance()?;
                self.record.sync()?;
            }
            let history = self.history();
            let admitted = history.frozen.as_ref().and_then(|frozen| frozen.gate.as_ref());
            return Ok(Reached::at(history.refused.as_ref().or(admitted).cloned()));
        }
        if let Some(gate) = gate::refusal_by_min_sd(&study) {
            return Ok(Reached::Refusal(gate.into()));
        }
        let piloted =
            study.is_gated() && (study.pilots().next().is_some() || self.history().has_piloted());
        if !piloted && !freeze {
            self.check_project(&study, None)?;
            self.preview = self.preview_data(&study)?;
            return Ok(Reached::at(self.with_pilot(&study, gate::gate)));
        }
        let arms = study.arms_of(study.confirm());
        if self.history().was_frozen() {
            self.resume()?
        } else {
            self.draft(&study, &arms)?
        }
        let current = self.current();
        for pilot in current.study.pilots().filter(|_| piloted) {
            self.collect(pilot)?;
        }
        let event = self
            .history()
            .freeze_event()
            .ok_or_else(|| Error::incomplete("the pilot is not complete"))?;
        let reached = match &event {
            Event::Refusal { gate } => Reached::Refusal(gate.clone()),
            Event::Freeze { plan, .. } => Reached::Admission(plan.gate.clone().map(Box::new)),
            _ => unreachable!("a draft is refused or frozen"),
        };
        match reached {
            Reached::Refusal(_) if self.history().refused.is_none() => self.record.record(event)?,
            Reached::Admission(_) if freeze => {
                // The pilot may have taken days, in which another study may have reused these units.
                let _leases = self.claim(&current.study, &current.version.pins)?;
                self.record.record(event)?;
            }
            _ => {}
        }
        self.record.sync()?;
        Ok(reached)
    }

    /// Runs a study to its verdict, or repeats the verdict that stands.
    pub fn run(&mut self, study: Study) -> Result<Reached> {
        if let Some(withdrawal) = &self.history().withdrawal {
            return Err(Error::refused(format!(
                "the verdict of `{}` was withdrawn: {}",
                self.source.name, withdrawal.reason
            ))
            .help(format!(
                "it can still be read in {}; a new study may supersede it",
                shown(self.folder())
            )));
        }
        match (self.plan(study, true)?, &self.record.verdict) {
            (_, Some(verdict)) => return Ok(Reached::Verdict(verdict.clone().into())),
            (refusal @ Reached::Refusal(_), _) if self.history().stopped.is_none() => {
                return Ok(refusal);
            }
            (Reached::Admission(Some(gate)), _) => self.announce(&gate),
            _ => {}
        }
        let current = self.current();
        self.collect(current.study.confirm())?;
        self.conclude()
    }

    /// Says what the run ahead should cost, while there is time to think again.
    fn announce(&self, gate: &Gate) {
        let Some(cost) = gate.cost.as_ref().filter(|_| self.history().attempts.started == 0) else {
            return;
        };
        let study = &self.current().study;
        let jobs = self.jobs(study);
        let seconds = cost.planned.wall_seconds / jobs as f64;
        let over = study.budget.wall.is_some_and(|wall| seconds > wall.as_secs_f64());
        crate::terminal::say(&format!(
            "admitted and frozen: {} should take {} on {}{}",
            counted(gate.units, "unit"),
            duration(seconds),
            counted(jobs, "job"),
            if over { ", which exceeds the wall budget" } else { "" }
        ));
    }

    fn awaits_gate(&self) -> bool {
        let awaiting =
            self.history().frozen.as_ref().is_some_and(|frozen| frozen.course.awaits_gate);
        awaiting && !self.history().is_closed()
    }

    /// Calls `read` on the rows that the gate rests on, if they are all in.
    pub fn with_pilot<T>(&self, study: &Study, read: impl FnOnce(Data) -> T) -> Option<T> {
        match &self.preview {
            Some((results, tables)) => {
                Some(read(Data { study, results, tables, units: results.cohort.units.count() }))
            }

            None => self.history().with_pilot(read).filter(|_| study.is_gated()),
        }
    }

    /// Runs one pilot or tune cohort of a draft.
    pub fn run_cohort(&mut self, study: &Study, name: &str) -> Result<()> {
        let cohort = study.cohort(name).expect("the caller has looked it up");
        match (&self.history().frozen, self.history().was_frozen()) {
            (Some(_), _) => {
                let results = self.history().gather(&self.current(), cohort.clone());
                let complete =
                    (0..cohort.units.count()).all(|unit| results.is_complete(study, unit));
                let message = format!(
                    "the study is frozen, and {} cohorts run only before that",
                    cohort.role
                );
                let help = format!("to go on: foreword run {}", typed(&self.source.path));
                return if complete { Ok(()) } else { Err(Error::refused(message).help(help)) };
            }
            (None, true) => self.resume()?,
            (None, false) => self.draft(
                study,
                &study.arms_of(if cohort.role == Role::Tune { cohort } else { study.confirm() }),
            )?,
        }
        let current = self.current();
        self.collect(current.study.cohort(name).expect("the recorded study is this one"))
    }

    /// Records each gate and look that is due, and returns the step after them.
    fn advance(&mut self) -> Result<Option<Step>> {
        while self.history().refused.is_none() && (!self.only_to_gate || self.awaits_gate()) {
            match self.record.history.step_event() {
                Some(event) => self.record.record(event)?,
                None => return Ok(self.record.history.next_step()),
            }
        }
        Ok(self.record.history.next_step().filter(|step| matches!(step, Step::End(_))))
    }

    /// The verdict or refusal of a confirm cohort that needs no more units.
    fn conclude(&mut self) -> Result<Reached> {
        self.pool = None;
        let step = self.advance()?;
        self.record.sync()?;
        if let (None, Some(gate)) = (step, &self.history().refused) {
            return Ok(Reached::Refusal(gate.clone().into()));
        }
        let project = &self.source.project;
        let git_commit = project
            .repository
            .as_ref()
            .and_then(|_| git::ask(&project.root, &["rev-parse", "--verify", "--quiet", "HEAD"]));
        let own = self.history().standing.as_ref();
        let closing = Closing {
            foreword: VERSION.into(),
            git_commit,
            earlier_studies: own.map_or(Vec::new(), |own| own.earlier_studies(&self.others)),
        };
        self.record.close(closing).map(|verdict| Reached::Verdict(verdict.into()))
    }
}
