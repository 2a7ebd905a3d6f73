//! The one writer of a record.
//!
//! Events gather until [`Writer::sync`], which makes them durable in an order that any crash leaves
//! sound: rows, then the log that accounts for them, then the journal.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{
    Journal, Lock, Remembered,
    files::{Appender, Staged, keep_lines, staged, sync_folder_of, write_atomically},
    journal::Steps,
    read_record, signature,
};
use crate::{
    difference::pretty,
    digest::Digest,
    error::{Error, Result, Status, shown, typed},
    history::{History, LOG, PREREG, Replay, RowsName, VERDICT, derived_file, replay, seal_rows},
    judge::recorded,
    lease::{Standing, Trace},
    record::{Closing, Entry, Event, FORMAT, Verdict},
    value::Row,
};

pub struct Writer {
    pub folder: PathBuf,
    pub history: History,
    pub verdict: Option<Verdict>,
    /// The SSH key that signs the freeze, the verdict, and each amendment or withdrawal.
    pub key: Option<PathBuf>,
    name: String,
    journal: Journal,
    /// Whether the record lies in the project's own `results/`.
    inside: bool,
    files: Option<(Appender, Steps)>,
    rows_files: BTreeMap<usize, Appender>,
    unsynced_rows: BTreeMap<usize, Vec<u8>>,
    unsynced_log: String,
    unsynced_traces: Vec<Trace>,
    /// A write that failed. What is staged may rest on what it lost, so nothing more is written.
    failure: Option<Error>,
    _lock: Lock,
}

impl Writer {
    /// Reads and checks the record, and mends what a crash left. A new record is not made until
    /// its first event, so that a refused study leaves nothing behind.
    pub fn open(
        folder: PathBuf,
        name: &str,
        journal: Journal,
        inside: bool,
        lock: Lock,
    ) -> Result<Self> {
        let replayed = replay(read_record(&folder)?);
        let interrupted = |file: &&str| {
            let path = folder.join(file);
            staged(&path).exists() || !path.exists()
        };
        let unwritten = replayed.last_derived().filter(interrupted);
        let Replay { history, verdict, mut findings, stale, .. } = replayed;
        findings
            .extend(stale.into_iter().filter(|finding| Some(finding.file.as_str()) != unwritten));
        if let Some(first) = findings.first() {
            return Err(damaged(&folder, &first.to_string()));
        }
        let mut writer = Self {
            folder,
            history,
            verdict,
            key: None,
            name: name.into(),
            journal,
            inside,
            files: None,
            rows_files: BTreeMap::new(),
            unsynced_rows: BTreeMap::new(),
            unsynced_log: String::new(),
            unsynced_traces: Vec::new(),
            failure: None,
            _lock: lock,
        };
        writer.check_identity()?;
        unwritten.map_or(Ok(()), |file| writer.stage(file)?.publish())?;
        if !writer.history.is_closed() {
            writer.recover_rows()?;
        }
        Ok(writer)
    }

    fn check_identity(&self) -> Result<()> {
        let Some(standing) = &self.history.standing else { return Ok(()) };
        let folder = shown(&self.folder);
        if standing.study != self.name {
            return Err(Error::refused(format!(
                "{folder} is the record of `{}`, not of `{}`",
                standing.study, self.name
            ))
            .help(
                "a record keeps its study's name; give the file and the folder that name again",
            ));
        }
        let remembered = self.journal.recall(standing.record)?;
        remembered.map_or(Ok(()), |known| self.refuse_if_behind("the journal", &known.standing))
    }

    /// To go on from an earlier state of the record would be a second try, with the first unseen.
    pub fn refuse_if_behind(&self, witness: &str, known: &Standing) -> Result<()> {
        let (seq, hash) = known.head;
        if self.history.hashes.get(seq) == Some(&hash) {
            return Ok(());
        }
        Err(Error::refused(format!(
            "{} is behind {witness}, which has seen this record reach event {seq} ({})",
            shown(&self.folder),
            hash.short()
        ))
        .help("its log was cut, or it went on in another branch or worktree; restore or merge that copy"))
    }

    /// Takes in the whole results that reached a rows file but not the log, and cuts what is torn.
    fn recover_rows(&mut self) -> Result<()> {
        for index in 0..self.history.tables.len() {
            let (history, name) = (&self.history, self.history.names[index].clone());
            let (table, committed) = (&history.tables[index], history.committed[index]);
            let open =
                history.session.as_ref().is_some_and(|session| session.cohort == name.cohort);
            let whole = match history.current.as_ref().filter(|_| open) {
                Some(current) => recorded(&current.study, table, committed..table.len())
                    .flatten()
                    .last()
                    .map(|last| last.rows.end),
                None => None,
            };
            let whole = whole.unwrap_or(committed);
            if !open && table.len() > committed {
                return Err(damaged(
                    &self.folder,
                    &format!("{} has lines that no attempt in the log accounts for", name.path()),
                ));
            }
            if whole > committed {
                let rows = seal_rows(table, committed..whole, &mut Vec::new());
                let event = Event::Rows { arm: name.arm.clone(), lines: whole - committed, rows };
                self.record(event)
                    .map_err(|error| damaged(&self.folder, &format!("{}: {error}", name.path())))?;
            }
            self.history.tables[index].truncate(whole);
            let path = self.folder.join(name.path());
            if path.exists() {
                keep_lines(&path, whole)?;
            }
        }
        self.sync()
    }

    pub fn record(&mut self, event: Event) -> Result<()> {
        self.record_at(Timestamp::now(), event)
    }

    fn record_at(&mut self, time: Timestamp, event: Event) -> Result<()> {
        if self.history.standing.is_none() && !matches!(event, Event::Created { .. }) {
            self.record_at(time, Event::Created { format: FORMAT, study: self.name.clone() })?;
        }
        let derived = derived_file(&event);
        let (entry, line) = Entry::seal(self.history.head(), time, event);
        if derived.is_some() {
            // What came before is kept even if the key cannot sign.
            self.sync()?;
            self.sign(entry.hash)?;
        }
        let traces = self
            .history
            .apply(&entry)
            .map_err(|why| Error::usage(format!("the record cannot take this event: {why}")));
        let traces = traces.inspect_err(|error| self.failure = Some(error.clone()))?;
        self.unsynced_log.push_str(&line);
        self.unsynced_traces.extend(traces);
        let Some(file) = derived else { return Ok(()) };
        // Staged before its event, so that an audit can tell a crash from a deleted file.
        let staged = self.stage(file)?;
        self.sync()?;
        staged.publish()
    }

    /// Signs an event with the user's key, if one was given and the event has no signature yet.
    pub fn sign(&self, event: Digest) -> Result<()> {
        let path = self.folder.join(signature::file(event));
        let key = self.key.as_ref().filter(|_| !path.exists());
        key.map_or(Ok(()), |key| write_atomically(&path, &signature::sign(key, event)?))
    }

    /// Adds whole results to an arm's rows in the open cohort.
    pub fn record_rows(
        &mut self,
        cohort: &str,
        arm: &str,
        rows: impl IntoIterator<Item = Row>,
    ) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() {
            return Ok(());
        }
        let index = self.history.table(RowsName::of(cohort, arm));
        let table = &mut self.history.tables[index];
        let start = table.len();
        rows.for_each(|row| table.push(&row));
        let text = self.unsynced_rows.entry(index).or_default();
        let (lines, hash) = (table.len() - start, seal_rows(table, start..table.len(), text));
        self.record(Event::Rows { arm: arm.into(), lines, rows: hash })
    }

    /// Records the verdict that the study has come to.
    pub fn close(&mut self, closing: Closing) -> Result<Verdict> {
        let time = Timestamp::now();
        let (event, verdict) = self
            .history
            .verdict_event(time, closing)
            .ok_or_else(|| Error::usage("the study has not reached its end"))?;
        self.verdict = Some(verdict.clone());
        self.record_at(time, event)?;
        // One line in the journal is quicker for every later study to read.
        self.remembered().map(|remembered| self.journal.begin(&remembered)).transpose()?;
        self.files = None;
        Ok(verdict)
    }

    fn remembered(&self) -> Option<Remembered> {
        Some(Remembered { outside: !self.inside, standing: self.history.standing.clone()? })
    }

    pub fn sync(&mut self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.write_staged().inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn write_staged(&mut self) -> Result<()> {
        let Some((head, false)) =
            self.history.head().map(|head| (head, self.unsynced_log.is_empty()))
        else {
            return Ok(());
        };
        for (index, text) in std::mem::take(&mut self.unsynced_rows) {
            let file = match self.rows_files.entry(index) {
                std::collections::btree_map::Entry::Occupied(open) => open.into_mut(),
                std::collections::btree_map::Entry::Vacant(place) => place
                    .insert(Appender::open(&self.folder.join(self.history.names[index].path()))?),
            };
            file.append(&text)?;
        }
        let (lines, traces) =
            (std::mem::take(&mut self.unsynced_log), std::mem::take(&mut self.unsynced_traces));
        if let Some((log, steps)) = &mut self.files {
            log.append(lines.as_bytes())?;
            return steps.append(head, traces);
        }
        let path = self.folder.join(LOG);
        let kept = self.history.hashes.len() - lines.lines().count();
        let log = if kept == 0 {
            // A log with no event in it is then never foreword's doing.
            write_atomically(&path, lines.as_bytes())?;
            self.folder
                .ancestors()
                .take(2)
                .try_for_each(sync_folder_of)
                .map_err(Error::io("write", &path))?;
            Appender::open(&path)?
        } else {
            keep_lines(&path, kept)?;
            let mut log = Appender::open(&path)?;
            log.append(lines.as_bytes())?;
            log
        };
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            write_atomically(
                &ignore,
                b"# The arms' own output, which is not part of the record.\n/output/\n",
            )?;
        }
        let steps =
            self.remembered().map(|remembered| self.journal.begin(&remembered)).transpose()?;
        self.files = steps.map(|steps| (log, steps));
        Ok(())
    }

    fn stage(&self, file: &str) -> Result<Staged> {
        let text = match file {
            PREREG => self.history.current.as_ref().map(|current| current.version.text.clone()),
            VERDICT => self.verdict.as_ref().map(pretty),
            _ => self.history.withdrawal.as_ref().map(pretty),
        };
        Staged::write(
            &self.folder.join(file),
            text.expect("its event is in the history").as_bytes(),
        )
    }
}

fn damaged(folder: &Path, what: &str) -> Error {
    Error::new(
        Status::Differs,
        format!("the record in {} does not audit clean: {what}", shown(folder)),
    )
    .help(format!(
        "`foreword audit {}` lists every difference; restore those files to go on",
        typed(folder)
    ))
}
