//! A study's file, record and lock to its state, and the next command to type.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use jiff::Timestamp;
use serde::Serialize;

use super::pace::{Pace, last_session};
use crate::{
    difference::changes,
    digest::Digest,
    engine::stale_pins,
    error::{Error, Result, Status, shown, typed},
    gate::refusal_by_min_sd,
    history::{Current, History, LOG, PREREG, Replay, VERDICT, replay},
    lease::Standing,
    problem::quoted,
    record::{Entry, Event, Outcome, Role, Then, Validity},
    report::text::gate_summary,
    store::{Project, StudyLock, StudySource, read_record, read_text},
    study::{Amendable, Document, MAX_STUDY_BYTES, barred_changes, normalise},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    NeverRun,
    Draft,
    Piloted,
    Refused,
    Frozen,
    Running,
    Interrupted,
    FailedUnit,
    /// The file or a pin has changed since the freeze.
    Edited,
    Verdict,
    Withdrawn,
    Superseded,
    /// The study file is malformed or missing.
    Broken,
    /// The record cannot be taken up.
    Damaged,
}

#[derive(Clone, Debug, Serialize)]
pub struct StudyStatus {
    pub study: String,
    pub file: String,
    pub state: State,
    pub validity: Option<Validity>,
    pub outcome: Option<Outcome>,
    pub progress: Option<Pace>,
    pub details: Vec<String>,
    pub next: String,
}

/// What the project knows of all its records, read without their rows.
pub struct Survey {
    by_record: HashMap<Digest, Standing>,
    successors: Vec<Standing>,
}

impl Survey {
    pub fn of(project: &Project) -> Result<Self> {
        let standings = project.standings()?;
        let successors = standings.iter().filter(|standing| !standing.supersedes.is_empty());
        Ok(Self {
            successors: successors.cloned().collect(),
            by_record: standings.into_iter().map(|standing| (standing.record, standing)).collect(),
        })
    }

    /// Reads neither the rows nor the pinned files of a study that has its verdict.
    pub fn in_brief(&self, source: &StudySource) -> StudyStatus {
        let record = source.record();
        let standing = identity(&record).and_then(|record| self.by_record.get(&record));
        match standing.filter(|known| known.verdict.is_some() && record.join(VERDICT).exists()) {
            Some(standing) => Reader { survey: self, source }.closed(standing),
            None => self.in_full(source),
        }
    }

    pub fn in_full(&self, source: &StudySource) -> StudyStatus {
        let reader = Reader { survey: self, source };
        let is_held = || StudyLock::new(source.project.journal(), &source.name).is_held();
        // A run may begin or end while its record is being read.
        let was_held = is_held();
        match read_record(&source.record()).map(replay) {
            Ok(replay) => reader.recorded(&replay, was_held || is_held()),
            Err(error) => reader.damaged(error.message),
        }
    }
}

/// The hash of a record's first event.
fn identity(record: &Path) -> Option<Digest> {
    let line = BufReader::new(File::open(record.join(LOG)).ok()?).lines().next()?.ok()?;
    serde_json::from_str::<Entry>(&line).ok().map(|entry| entry.hash)
}

impl StudyStatus {
    fn detail(mut self, detail: impl Into<String>) -> Self {
        self.details.push(detail.into());
        self
    }

    fn with_pace(mut self, pace: Option<Pace>) -> Self {
        self.details.splice(..0, pace.as_ref().map(Pace::sentence));
        Self { progress: pace, ..self }
    }
}

struct Reader<'a> {
    survey: &'a Survey,
    source: &'a StudySource,
}

impl Reader<'_> {
    /// `command` is the subcommand to type next on this study's file.
    fn status(&self, state: State, command: &str) -> StudyStatus {
        let reason = if command == "amend" { " --reason \"...\"" } else { "" };
        StudyStatus {
            study: self.source.name.clone(),
            file: shown(&self.source.path),
            state,
            validity: None,
            outcome: None,
            progress: None,
            details: Vec::new(),
            next: format!("foreword {command} {}{reason}", typed(&self.source.path)),
        }
    }

    fn broken(&self, error: &Error) -> StudyStatus {
        let line = error.located.as_ref().map_or(String::new(), |located| {
            format!("Line {}: ", located.place(&located.problems[0]).line)
        });
        self.status(State::Broken, "check").detail(format!("{line}{}", error.message))
    }

    fn damaged(&self, why: String) -> StudyStatus {
        let next = format!("foreword audit {}", typed(&self.source.record()));
        StudyStatus { next, ..self.status(State::Damaged, "audit").detail(why) }
    }

    fn superseded(&self, standing: &Standing) -> Option<StudyStatus> {
        let successor = standing.superseded_by(&self.survey.successors)?;
        let detail = format!("`{}` supersedes it.", successor.study);
        Some(self.status(State::Superseded, "report").detail(detail))
    }

    fn recorded(&self, replay: &Replay, running: bool) -> StudyStatus {
        let history = &replay.history;
        if running && !history.is_closed() {
            let pace = Pace::of(history, &replay.entries, Some(Timestamp::now()));
            return self.status(State::Running, "status").with_pace(pace);
        }
        if let Some(finding) = replay.findings.first() {
            return self.damaged(finding.to_string());
        }
        let Some((standing, current)) = history.standing.as_ref().zip(history.current.as_ref())
        else {
            return self.unrecorded();
        };
        let known = self.survey.by_record.get(&standing.record);
        if known.is_some_and(|known| known.head.0 > standing.head.0) {
            return self.damaged(
                "The journal has seen this record go further; restore or merge that copy.".into(),
            );
        }
        if !history.is_closed() {
            return self.superseded(standing).unwrap_or_else(|| self.open(replay, current));
        }
        let mut status = self.closed(standing);
        let withdrawal = history.withdrawal.iter();
        status.details.extend(withdrawal.map(|own| format!("The reason: {}", own.reason)));
        if let Err(what) = stale_pins(self.source, current, &history.data_files) {
            status.details.push(format!("Its arms have moved on: {what}."));
        }
        status
    }

    fn unrecorded(&self) -> StudyStatus {
        match self.source.load(None).map(|(study, _)| refusal_by_min_sd(&study)) {
            Ok(None) => self.status(State::NeverRun, "run"),
            Ok(Some(gate)) => self
                .status(State::Refused, "run")
                .detail(gate_summary(&gate))
                .detail("Edit the study first."),
            Err(error) if error.status == Status::Incomplete => {
                self.status(State::NeverRun, "run").detail(error.message)
            }
            Err(error) => self.broken(&error),
        }
    }

    fn closed(&self, standing: &Standing) -> StudyStatus {
        let frozen = self.source.record().join(PREREG);
        let status = if standing.withdrawn {
            self.status(State::Withdrawn, "report")
        } else if let Some(status) = self.superseded(standing) {
            status
        } else if !self.source.path.exists() {
            let next = format!("foreword audit {}", typed(&self.source.record()));
            StudyStatus { next, ..self.status(State::Verdict, "audit") }
                .detail("Its study file is gone; the record keeps the frozen text.")
        } else if differs(&frozen, &self.source.path) {
            let next = format!("diff {} {}", typed(&frozen), typed(&self.source.path));
            StudyStatus { next, ..self.status(State::Edited, "run") }.detail(
                "The file has changed since its verdict, which is of the frozen text. Restore it, or write a study that supersedes it.",
            )
        } else {
            self.status(State::Verdict, "report")
        };
        let (validity, outcome) = standing.verdict.unzip();
        StudyStatus { validity, outcome, ..status }
    }

    /// A study that has a record, and no verdict yet.
    fn open(&self, replay: &Replay, current: &Current) -> StudyStatus {
        let history = &replay.history;
        let pace = Pace::of(history, &replay.entries, None);
        if let Some(changed) = self.changed(history, current) {
            return changed;
        }
        if let Some(gate) = &history.refused {
            let command = if history.was_frozen() { "amend" } else { "run" };
            let status = self.status(State::Refused, command).detail(gate_summary(gate));
            return status.detail("Edit the study first.");
        }
        let unfinished = pace.filter(|pace| pace.done < pace.units || history.frozen.is_some());
        if let Some(pace) = unfinished {
            let tune = current.study.cohort(&pace.cohort).is_some_and(|own| own.role == Role::Tune);
            let mut status = match failure(&replay.entries) {
                Some(failure) => self.status(State::FailedUnit, "run").detail(failure),
                None => self.status(State::Interrupted, "run"),
            };
            if tune {
                status.next += &format!(" --cohort {}", pace.cohort);
            }
            return status.with_pace(Some(pace));
        }
        match history.gate() {
            _ if history.frozen.is_some() => self.status(State::Frozen, "run"),
            Some(gate) => self.status(State::Piloted, "run").detail(gate_summary(&gate)),
            None => self.status(State::Draft, "run"),
        }
    }

    /// The state of a study whose file or pins are not those on record.
    fn changed(&self, history: &History, current: &Current) -> Option<StudyStatus> {
        let frozen = history.was_frozen();
        let study = match self.source.load(Some(current).filter(|_| frozen)) {
            Ok((study, _)) => study,
            Err(error) if error.status == Status::Incomplete => return None,
            Err(error) => return Some(self.broken(&error)),
        };
        let edits = changes(&current.study.document.values, &study.document.values);
        let what = if !edits.is_empty() {
            let fields = quoted(edits.iter().map(|change| &change.field));
            let since = if frozen { "the freeze" } else { "it was last run" };
            format!("Changed since {since}: {fields}.")
        } else if study.listings != current.version.listings {
            "The items of a cohort have changed.".into()
        } else {
            let what = stale_pins(self.source, current, &history.data_files).err()?;
            return Some(match history.amendable() {
                _ if !frozen => self.status(State::Draft, "run").detail(what),
                _ if study.build.is_some() => self
                    .status(State::Edited, "run")
                    .detail(what)
                    .detail("`run` builds it, and refuses if the pins still differ."),
                Amendable::Anything => self.status(State::Edited, "amend").detail(what),
                _ => self.status(State::Edited, "run").detail(what).detail("Restore it first."),
            });
        };
        let barred = barred_changes(&current.study, &study, history.amendable());
        Some(match (frozen, barred.is_empty()) {
            (false, _) => self.status(State::Draft, "run").detail(what),
            (true, true) => self.status(State::Edited, "amend").detail(what),
            (true, false) => self.status(State::Edited, "run").detail(what).detail(format!(
                "Confirm units are open, so restore it first, from {}.",
                shown(&self.source.record().join(PREREG))
            )),
        })
    }
}

/// Whether two study files differ in more than comments and layout.
fn differs(frozen: &Path, now: &Path) -> bool {
    let [frozen, now] = [frozen, now].map(|path| {
        normalise(&read_text(path, MAX_STUDY_BYTES).ok().flatten().unwrap_or_default())
    });
    let digest = |text: &str| Document::parse(text).ok().map(|document| document.digest);
    frozen != now && digest(&frozen) != digest(&now)
}

/// The failure that ended the last run, if one did.
fn failure(entries: &[Entry]) -> Option<String> {
    last_session(entries).iter().find_map(|entry| match &entry.event {
        Event::Failure { arm, units, cause, then: Then::Stop, .. } => {
            Some(format!("Arm `{arm}` failed on unit {}: {cause}", units.first()?))
        }
        _ => None,
    })
}
