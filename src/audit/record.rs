//! One record, from its folder alone.

use std::{
    panic::catch_unwind,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::Serialize;

use super::{FreezeCommitted, Options, Remarks, remark, rerun::rerun};
use crate::{
    digest::Digest,
    error::{Result, shown},
    history::{Current, Finding, LOG, PREREG, Replay, VERDICT, derived_file, replay},
    lease::Standing,
    record::{EarlierStudy, Entry, Event, Evidence, Outcome, Role, Validity, Version},
    store::{Project, is_record, read_record, record_text, signature, staged},
    study::{Document, Study},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Unreadable,
    Draft,
    Refused,
    Frozen,
    /// Confirm units are open, and there is no verdict yet.
    Unfinished,
    Finished,
}

/// The places in a log at which a study changes state.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Milestones {
    /// The freeze that stands.
    pub freeze: Option<usize>,
    pub first_confirm: Option<usize>,
    pub verdict: Option<(usize, Timestamp)>,
}

/// What an audit keeps of a record, once its rows have been let go. The outcome is recomputed.
#[derive(Debug, Default, Serialize)]
pub struct Audited {
    #[serde(skip)]
    pub folder: PathBuf,
    pub path: String,
    pub study: Option<String>,
    pub state: State,
    pub validity: Option<Validity>,
    pub outcome: Option<Outcome>,
    pub evidence: Option<Evidence>,
    pub withdrawn: bool,
    /// Absent where git's history cannot say.
    pub freeze_committed: Option<FreezeCommitted>,
    pub freeze_commit: Option<String>,
    /// The allowed signers whose signatures hold.
    pub signed_by: Vec<String>,
    /// The units that were run again.
    pub replayed: Vec<crate::value::Value>,
    #[serde(skip)]
    pub remarks: Remarks,
    #[serde(skip)]
    pub(super) standing: Option<Standing>,
    #[serde(skip)]
    pub(super) hashes: Vec<Digest>,
    /// The study's last version, which is much smaller than the study that it resolves to.
    #[serde(skip)]
    pub(super) version: Option<Version>,
    #[serde(skip)]
    pub(super) requires: Vec<String>,
    /// The hash of each text that `prereg.toml` has had.
    #[serde(skip)]
    pub(super) frozen_texts: Vec<Digest>,
    #[serde(skip)]
    pub(super) milestones: Milestones,
    #[serde(skip)]
    pub(super) earlier_studies: Vec<EarlierStudy>,
}

/// `project` is where `--replay` finds the arms; without one it looks around the working folder.
pub fn audit_record(folder: &Path, project: Option<&Project>, options: &Options) -> Audited {
    let blank = || Audited { folder: folder.into(), path: shown(folder), ..Audited::default() };
    let audit = || {
        let mut audited = blank();
        audited.examine(project, options).map(|()| audited).map_err(|error| error.message)
    };
    // One record must not keep the others from being audited.
    let audited = match catch_unwind(audit).unwrap_or(Err("foreword failed on this record".into()))
    {
        Ok(audited) if audited.standing.is_some() => Ok(audited),
        _ if !is_record(folder) => Err("there is no record here".into()),
        unreadable => unreadable,
    };
    audited.unwrap_or_else(|why| {
        let mut audited = blank();
        audited.remarks.findings.push(remark(folder, why));
        audited
    })
}

/// The replay, and the file that a crash left staged, if it did.
fn settled(folder: &Path) -> Result<(Replay, Option<&'static str>)> {
    let first = replay(read_record(folder)?);
    if first.stale.is_empty() {
        return Ok((first, None));
    }
    // A running study may have been between an event and its file.
    let file = first.last_derived();
    drop(first);
    let waiting = file.map(|file| record_text(&staged(&folder.join(file)))).transpose()?.flatten();
    let mut stored = read_record(folder)?;
    let file =
        file.filter(|&file| waiting.is_some() && (file == PREREG || !folder.join(file).exists()));
    match file {
        Some(PREREG) => stored.prereg = waiting,
        Some(VERDICT) => stored.verdict = waiting,
        Some(_) => stored.withdrawn = waiting,
        None => {}
    }
    Ok((replay(stored), file))
}

impl Audited {
    pub(super) fn name(&self) -> Option<&str> {
        self.folder.file_name()?.to_str()
    }

    pub(super) fn resolved(&self) -> Option<Study> {
        Current::of(self.version.as_ref()?).ok().map(|current| current.study)
    }

    /// A remark about one of the record's files.
    pub(super) fn at(&self, file: &str, message: impl Into<String>) -> Finding {
        remark(&self.folder.join(file), message)
    }

    fn placed(&self, finding: &Finding) -> Finding {
        Finding { file: shown(&self.folder.join(&finding.file)), ..finding.clone() }
    }

    fn examine(&mut self, project: Option<&Project>, options: &Options) -> Result<()> {
        let (replay, unwritten) = settled(&self.folder)?;
        self.remarks.findings = replay.all_findings().map(|found| self.placed(found)).collect();
        self.remarks.notes = replay.reworded.iter().map(|note| self.placed(note)).collect();
        if let Some(file) = unwritten {
            let note = self.at(file, "a command was cut short before it wrote this; `run` will");
            self.remarks.notes.push(note);
        }
        if replay.entries.is_empty() && self.remarks.findings.is_empty() {
            self.remarks.findings.push(self.at(LOG, "it holds no event"));
        }
        self.summarise(&replay);
        if let Some(allowed) = &options.allowed_signers {
            self.verify_signatures(&replay.entries, allowed);
        }
        match options.replay {
            Some(_) if !self.remarks.findings.is_empty() => {
                let note = remark(&self.folder, "nothing was run again, since the record differs");
                self.remarks.notes.push(note);
            }
            Some(units) => {
                let project = project.cloned().map_or_else(Project::here, Ok)?;
                rerun(self, &replay.history, project, units);
            }
            None => {}
        }
        Ok(())
    }

    fn summarise(&mut self, replay: &Replay) {
        let history = &replay.history;
        let mut confirming = false;
        for Entry { seq, time, event, .. } in &replay.entries {
            match event {
                Event::Freeze { prereg, .. } => {
                    self.frozen_texts.push(*prereg);
                    self.milestones.freeze = Some(*seq);
                }
                Event::Amendment { version, .. } => {
                    let text = Document::parse(&version.text);
                    self.frozen_texts.extend(text.map(|text| text.digest));
                }
                Event::Opening(session) => confirming = session.role == Role::Confirm,
                Event::Attempts { .. } if confirming => {
                    self.milestones.first_confirm.get_or_insert(*seq);
                }
                Event::Verdict { closing, .. } => {
                    self.milestones.verdict = Some((*seq, *time));
                    self.earlier_studies = closing.earlier_studies.clone();
                }
                _ => {}
            }
        }
        self.state = match &history.standing {
            None => State::Unreadable,
            Some(_) if history.is_closed() => State::Finished,
            Some(_) if history.refused.is_some() => State::Refused,
            Some(standing) if standing.has_opened_confirm() => State::Unfinished,
            Some(_) if history.was_frozen() => State::Frozen,
            Some(_) => State::Draft,
        };
        if let Some(verdict) = &replay.verdict {
            (self.validity, self.outcome) = (Some(verdict.validity), Some(verdict.outcome));
            self.evidence = Some(verdict.evidence);
        }
        self.study = history.standing.as_ref().map(|standing| standing.study.clone());
        self.withdrawn = history.withdrawal.is_some();
        self.standing = history.standing.clone();
        if let Some(Current { version, study }) = history.current.as_deref() {
            (self.version, self.requires) = (Some(version.clone()), study.requires.clone());
        }
        self.hashes = history.hashes.clone();
    }

    fn verify_signatures(&mut self, entries: &[Entry], allowed: &Path) {
        for entry in entries.iter().filter(|entry| derived_file(&entry.event).is_some()) {
            let file = signature::file(entry.hash);
            let kind = crate::difference::json(&entry.event)["event"].take();
            let event = format!("the {} (event {})", kind.as_str().unwrap_or_default(), entry.seq);
            let path = self.folder.join(&file);
            let fault = match path.is_file().then(|| signature::signer(allowed, &path, entry.hash))
            {
                None => format!("{event} is not signed"),
                Some(Err(why)) => {
                    format!("the signature on {event} is not an allowed signer's: {why}")
                }
                Some(Ok(signer)) => {
                    if !self.signed_by.contains(&signer) {
                        self.signed_by.push(signer);
                    }
                    continue;
                }
            };
            self.remarks.findings.push(self.at(&file, fault));
        }
    }
}
