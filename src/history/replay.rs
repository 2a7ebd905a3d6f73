//! A record's files to its history, with every hash and decision checked on the way.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{Finding, History, LOG, PREREG, RowsName, VERDICT, WITHDRAWN, derived_file, seal_rows};
use crate::{
    difference::{Change, changes, json, pretty},
    digest::Digest,
    gate,
    record::{Entry, Event, Table, Verdict, as_text, parse_log, strict_json},
    study::{Document, normalise},
};

/// A record's folder, as it was read.
#[derive(Debug, Default)]
pub struct Stored {
    /// Its bytes, since it can be read as text where it lies.
    pub log: Vec<u8>,
    pub rows: Vec<RowsFile>,
    pub prereg: Option<String>,
    pub verdict: Option<String>,
    pub withdrawn: Option<String>,
}

#[derive(Debug)]
pub struct RowsFile {
    pub name: RowsName,
    /// Its lines, up to the first that is not a row.
    pub table: Table,
    /// What is wrong with that one.
    pub fault: Option<String>,
}

#[derive(Debug, Default)]
pub struct Replay {
    pub history: History,
    pub entries: Vec<Entry>,
    /// Recomputed from the rows, not read from `verdict.json`.
    pub verdict: Option<Verdict>,
    verdict_hash: Option<Digest>,
    /// What is wrong with the log and the rows.
    pub findings: Vec<Finding>,
    /// What is wrong with the files that the log determines: the frozen text, and the verdict.
    pub stale: Vec<Finding>,
    /// The verdict's sentences that this version would word differently.
    pub reworded: Vec<Finding>,
}

pub fn replay(stored: Stored) -> Replay {
    let mut replay = Replay::default();
    let mut faults = Vec::new();
    for RowsFile { name, table, fault } in stored.rows {
        let index = replay.history.table(name);
        replay.history.tables[index] = table;
        faults.push(fault);
    }
    let log = as_text(&stored.log);
    let lines = parse_log(&log);
    let mut blocks = Vec::with_capacity(lines.len());
    replay.entries.reserve(lines.len());
    replay.history.hashes.reserve(lines.len());
    for (number, line, entry) in lines {
        match entry {
            Ok(entry) => replay.follow(number, line, entry, &mut blocks),
            Err(error) => replay
                .findings
                .push(Finding::new(LOG, format!("this is not an event: {error}")).at_line(number)),
        }
    }
    replay.check_rows(&blocks, &faults);
    replay.findings.extend(replay.history.unusable_results());
    replay.check_prereg(stored.prereg.as_deref());
    let closed = replay.entries.iter().find_map(|entry| match entry.event {
        Event::Verdict { verdict, .. } => Some(verdict),
        _ => None,
    });
    replay.check_verdict(stored.verdict.as_deref(), closed);
    let withdrawal = replay.history.withdrawal.clone();
    if let Some((written, expected)) = replay
        .parse_derived(WITHDRAWN, stored.withdrawn.as_deref(), withdrawal.is_some())
        .zip(withdrawal)
    {
        replay.stale.extend(
            Finding::new(WITHDRAWN, "differs from the log")
                .for_each(changes(&written, &json(&expected))),
        );
    }
    replay
}

/// Lines of a rows file, and the hash that the log gives them.
type Sealed = (usize, std::ops::Range<usize>, Digest);

/// The wording of these may improve from one version to the next; the verdict's hash guards them.
fn is_prose(change: &Change) -> bool {
    let path: Vec<&str> = change.field.split('.').collect();
    match path[..] {
        ["notes", ..] => true,
        ["amendments", ..] => false,
        [.., "reason"] => change.from.is_string() && change.to.is_string(),
        _ => false,
    }
}

fn substantive(recorded: &impl Serialize, expected: &impl Serialize) -> Vec<Change> {
    let mut found = changes(&json(recorded), &json(expected));
    found.retain(|change| !is_prose(change));
    found
}

impl Replay {
    fn follow(&mut self, number: usize, line: &str, entry: Entry, blocks: &mut Vec<Sealed>) {
        let here = |message: &str| Finding::new(LOG, message).at_line(number);
        match Entry::hash_of(line, entry.hash) {
            Ok(hash) if hash == entry.hash => {}
            Ok(hash) => self.findings.push(here("does not match the line").values(
                "hash",
                &entry.hash,
                &hash,
            )),
            Err(error) => self.findings.push(here(&format!("this is not an event: {error}"))),
        }
        let last = self.entries.last().map(|last| (last.seq, last.hash));
        let (seq, prev) =
            (last.map_or(0, |(seq, _)| seq.saturating_add(1)), last.map(|(_, hash)| hash));
        if entry.prev != prev {
            self.findings.push(here("breaks the chain").values("prev", &entry.prev, &prev));
        } else if entry.seq != seq {
            self.findings.push(here("is out of order").values("seq", &entry.seq, &seq));
        }
        match self.expected(&entry) {
            Some(Some(expected)) if expected == entry.event => {}
            Some(Some(expected)) => {
                let mut differences = substantive(&entry.event, &expected);
                // The verdict is compared field by field instead, with its file.
                differences.retain(|change| change.field != "verdict");
                self.findings.extend(
                    here("does not follow from the study and its rows").for_each(differences),
                );
            }
            Some(None) => self
                .findings
                .push(here("the rows that this decision needs were not all recorded by then")),
            None => {}
        }
        let rows = match (&entry.event, &self.history.session) {
            (Event::Rows { arm, lines, rows }, Some(session)) => {
                let table = self.history.table(RowsName::of(&session.cohort, arm));
                let start = self.history.committed[table];
                Some((table, start..start.saturating_add(*lines), *rows))
            }
            _ => None,
        };
        blocks.extend(rows);
        let gate = self.history.frozen.as_ref().map(|frozen| &frozen.plan.gate);
        let carried = gate.filter(|_| matches!(entry.event, Event::Amendment { .. })).cloned();
        match (self.history.apply(&entry), &entry.event, &self.history.current) {
            (Err(why), ..) => {
                let finding = here(&format!("this event cannot stand here: {why}"));
                // One fault puts every like event after it out of place too.
                if !self.findings.iter().rev().take(8).any(|last| last.message == finding.message) {
                    self.findings.push(finding);
                }
            }
            (_, Event::Amendment { plan, supersedes, .. }, Some(current)) => {
                let carried = carried.filter(|_| self.history.frozen.is_some());
                let expected = carried.map(|gate| gate::plan(&current.study, gate));
                let differences = substantive(
                    &json!({ "plan": plan, "supersedes": supersedes }),
                    &json!({ "plan": expected, "supersedes": current.study.supersedes }),
                );
                self.findings
                    .extend(here("does not follow from the amended study").for_each(differences));
            }
            (_, Event::Verdict { closing, .. }, Some(current)) => {
                let listed = closing.earlier_studies.iter().filter(|earlier| earlier.superseded);
                let listed: Vec<_> = listed.map(|earlier| &earlier.study).collect();
                let due = &current.study.supersedes;
                if !due.iter().all(|name| listed.contains(&name)) {
                    let finding = here("leaves out a study that this one supersedes");
                    self.findings.push(finding.values("earlier_studies", &listed, due));
                }
            }
            _ => {}
        }
        self.entries.push(entry);
    }

    /// For an event that decides something: what the log so far says that it should be.
    fn expected(&mut self, entry: &Entry) -> Option<Option<Event>> {
        let history = &mut self.history;
        Some(match &entry.event {
            Event::Refusal { .. } | Event::Freeze { .. } if history.frozen.is_none() => {
                history.freeze_event()
            }
            Event::Refusal { .. } | Event::Admission { .. } | Event::Look { .. } => {
                history.step_event()
            }
            Event::Verdict { closing, .. } => {
                history.verdict_event(entry.time, closing.clone()).map(|(event, verdict)| {
                    self.verdict = Some(verdict);
                    if let Event::Verdict { verdict, .. } = event {
                        self.verdict_hash = Some(verdict);
                    }
                    event
                })
            }
            _ => return None,
        })
    }

    fn check_rows(&mut self, blocks: &[Sealed], faults: &[Option<String>]) {
        let history = &self.history;
        let differing = |text: &mut Vec<u8>, (index, lines, recorded): &Sealed| {
            let table = &history.tables[*index];
            text.clear();
            let found =
                (lines.end <= table.len()).then(|| seal_rows(table, lines.clone(), text))?;
            let field = || match lines.len() {
                1 => "the hash of this line".into(),
                _ => format!("the hash of lines {} to {}", lines.start + 1, lines.end),
            };
            let finding = || {
                Finding::new(history.names[*index].path(), "differs from the log's")
                    .at_line(lines.start + 1)
            };
            (found != *recorded).then(|| finding().values(&field(), &found, recorded))
        };
        let edited = blocks.par_iter().with_min_len(16).map_init(Vec::new, differing);
        self.findings.par_extend(edited.flatten_iter());
        for (index, name) in history.names.iter().enumerate() {
            let (lines, committed) = (history.tables[index].len(), history.committed[index]);
            // Past what the log accounts for, an unfinished record may hold what a crash left.
            let accountable = lines < committed || history.is_closed();
            match faults.get(index).and_then(Option::as_ref) {
                Some(fault) if accountable => {
                    self.findings.push(
                        Finding::new(name.path(), format!("this is not a row: {fault}"))
                            .at_line(lines + 1),
                    );
                }
                _ if accountable && lines != committed => {
                    self.findings.push(Finding::new(name.path(), "differs from the log's").values(
                        "the number of lines",
                        &lines,
                        &committed,
                    ));
                }
                _ => {}
            }
        }
        if self.entries.is_empty() && history.tables.iter().any(|table| !table.is_empty()) {
            self.findings
                .push(Finding::new(LOG, "it is missing or empty, but the record has rows"));
        }
    }

    fn check_presence(&mut self, file: &str, present: bool, due: bool) {
        match (present, due) {
            (false, true) => self.stale.push(Finding::new(file, "it is missing")),
            (true, false) => self.findings.push(Finding::new(
                file,
                "the log has no event for it, so the log's tail may have been cut",
            )),
            _ => {}
        }
    }

    fn check_prereg(&mut self, text: Option<&str>) {
        self.check_presence(PREREG, text.is_some(), self.history.was_frozen());
        let Some((text, current)) =
            text.zip(self.history.current.as_ref()).filter(|_| self.history.was_frozen())
        else {
            return;
        };
        if text == current.version.text {
            return;
        }
        match Document::parse(&normalise(text)) {
            Ok(document) => {
                let differences = changes(&document.values, &current.study.document.values);
                self.stale.extend(
                    Finding::new(PREREG, "differs from the frozen study").for_each(differences),
                );
            }
            Err(problem) => {
                self.stale.push(Finding::new(PREREG, format!("it does not parse: {problem}")))
            }
        }
    }

    fn parse_derived(&mut self, file: &str, text: Option<&str>, due: bool) -> Option<Json> {
        self.check_presence(file, text.is_some(), due);
        let parsed = strict_json(text?);
        parsed
            .map_err(|error| {
                self.stale.push(Finding::new(file, format!("it does not parse: {error}")))
            })
            .ok()
    }

    fn check_verdict(&mut self, text: Option<&str>, logged: Option<Digest>) {
        // The event was compared with the recomputed verdict's hash, so the same text settles it all.
        let recomputed =
            self.verdict.as_ref().filter(|_| logged.is_some() && logged == self.verdict_hash);
        if recomputed.zip(text).is_some_and(|(verdict, text)| pretty(verdict) == text) {
            return;
        }
        let Some((written, logged)) =
            self.parse_derived(VERDICT, text, logged.is_some()).zip(logged)
        else {
            return;
        };
        let hash = Digest::of(&written);
        if hash != logged {
            self.stale.push(
                Finding::new(VERDICT, "differs from the log's").values("its hash", &hash, &logged),
            );
        }
        let Some(verdict) = &self.verdict else { return };
        let (prose, differences) = changes(&written, &json(verdict))
            .into_iter()
            .partition(|change| hash == logged && is_prose(change));
        self.reworded.extend(Finding::new(VERDICT, "is worded differently now").for_each(prose));
        self.stale
            .extend(Finding::new(VERDICT, "does not follow from the record").for_each(differences));
    }

    /// The file that is written after the last event, so that a crash can come between the two.
    pub fn last_derived(&self) -> Option<&'static str> {
        derived_file(&self.entries.last()?.event)
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(&self.stale)
    }
}
