//! Records against git's history: whatever was committed, the record as it is now must continue.
//!
//! Each version is held against the working tree and not against its parent commit. That covers
//! merges and uncommitted edits alike, and lets a slip be mended by restoring the file.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::PathBuf,
};

use serde::Serialize;

use super::{Audit, Audited, chain::Chain, remark};
use crate::{
    difference::changes,
    digest::Digest,
    history::{Finding, LOG, PREREG, VERDICT, WITHDRAWN},
    judge::recorded,
    record::strict_json,
    store::{
        Project,
        commits::{self, Committed, Reach},
        parse_rows, record_text,
    },
    study::{Document, normalise},
};

/// What else the first commit that holds the freeze holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FreezeCommitted {
    /// No confirm unit.
    BeforeRun,
    /// Confirm units, but no verdict.
    BeforeVerdict,
    WithVerdict,
    Never,
}

#[derive(Default)]
pub(super) struct Past {
    versions: Vec<Committed>,
    chains: Vec<Chain>,
    /// Whether these are all that were ever committed.
    complete: bool,
    /// Why they are not, in a repository.
    gap: Option<String>,
}

impl Past {
    pub fn read(project: &Project, folders: &BTreeSet<PathBuf>, whole: bool) -> Self {
        let Some(repository) = &project.repository else { return Self::default() };
        let read = commits::versions(project, Reach::Head).and_then(|mut versions| {
            let results = project.results();
            versions.retain(|version| whole || folders.contains(&results.join(&version.record)));
            Ok((Chain::read_all(project, &versions)?, versions))
        });
        let gap = match &read {
            Err(why) => Some(format!("git's history was not checked: {why}")),
            Ok(_) if repository.is_shallow() => Some(
                "this clone is shallow, so older commits were not checked; `git fetch --unshallow` brings them"
                    .into(),
            ),
            Ok(((_, 1..), _)) => {
                Some("this clone is partial, so some older versions were not checked".into())
            }
            Ok(_) => None,
        };
        let ((chains, _), versions) = read.unwrap_or_default();
        Self { versions, chains, complete: gap.is_none(), gap }
    }

    /// Adds what it finds, and returns the events that it has reported as gone.
    pub fn compare(self, project: &Project, audit: &mut Audit) -> HashSet<Digest> {
        audit.remarks.notes.extend(self.gap.iter().map(|gap| remark(&project.root, gap)));
        let logs = self.compare_logs(project, audit);
        if let Err(why) = self.compare_other_files(project, &logs, audit) {
            let message = format!("git's history was not checked in full: {why}");
            audit.remarks.notes.push(remark(&project.root, message));
        }
        logs.gone
    }

    fn compare_logs(&self, project: &Project, audit: &mut Audit) -> Logs<'_> {
        let (places, mut logs, mut told) = (audit.places(), Logs::default(), HashSet::new());
        for record in audit.records.iter_mut().filter(|_| self.complete) {
            record.freeze_committed = record.milestones.freeze.map(|_| FreezeCommitted::Never);
        }
        // From the newest, so that the earliest commit of a freeze has the last word.
        for chain in self.chains.iter().rev() {
            let name = chain.version.record.as_str();
            let record = places.get(name).map(|&place| &mut audit.records[place]);
            let hashes = record.as_ref().map_or(&[][..], |own| &own.hashes);
            let is_gone = |(seq, hash): &&(usize, Digest)| hashes.get(*seq) != Some(hash);
            let Some(&(seq, hash)) = chain.links.iter().find(is_gone) else {
                logs.up_to_date.extend((chain.last() + 1 == hashes.len()).then_some(name));
                if let Some(record) = record.filter(|_| self.complete) {
                    date_freeze(record, chain);
                }
                continue;
            };
            logs.gone.extend(chain.links.iter().map(|(_, hash)| *hash));
            logs.departed.insert(name);
            // A draft promised nothing yet, and may be thrown away whole.
            let is_fault = chain.frozen || seq > 0;
            if told.insert((name, hash, is_fault)) {
                let said = departure(project, chain, hashes, (seq, hash));
                record.map_or(&mut audit.remarks, |own| &mut own.remarks).push(is_fault, said);
            }
        }
        logs
    }

    fn compare_other_files(
        &self,
        project: &Project,
        logs: &Logs,
        audit: &mut Audit,
    ) -> Result<(), String> {
        let (places, mut counts) = (audit.places(), HashMap::<_, usize>::new());
        for version in &self.versions {
            *counts.entry((&version.record, &version.file)).or_default() += 1;
        }
        let is_doubtful = |Committed { record, file, .. }: &&Committed| {
            // A file that was committed once, with the log as it is now, is vouched for by that log.
            let vouched = counts[&(record, file)] == 1 && logs.up_to_date.contains(&record[..]);
            let hashed = [PREREG, VERDICT, WITHDRAWN].contains(&file.as_str())
                || (file.starts_with("rows/") && file.ends_with(".jsonl"));
            hashed
                && !vouched
                && places.contains_key(record)
                && !logs.departed.contains(&record[..])
        };
        let doubtful: Vec<_> = self.versions.iter().filter(is_doubtful).cloned().collect();
        let mut continued = HashSet::new();
        let read = commits::read(project, &doubtful, |version, bytes| {
            let record = &mut audit.records[places[&version.record]];
            let (file, commit) = ((&version.record, &version.file), version.short_commit());
            match difference(record, version, &String::from_utf8_lossy(bytes)) {
                None => drop(continued.insert(file)),
                Some(_) if continued.contains(&file) => {
                    let message = format!("commit {commit} changed it, and it has been restored");
                    record.remarks.notes.push(record.at(&version.file, message));
                }
                Some(finding) => record.remarks.findings.push(finding),
            }
        });
        read.map(drop)
    }
}

/// What the committed logs showed, by the names of their folders.
#[derive(Default)]
struct Logs<'a> {
    /// Committed just as they are now.
    up_to_date: HashSet<&'a str>,
    /// Committed with an event that they no longer have.
    departed: HashSet<&'a str>,
    /// The events of those versions.
    gone: HashSet<Digest>,
}

fn date_freeze(record: &mut Audited, chain: &Chain) {
    let (marks, holds) =
        (record.milestones, |seq: Option<usize>| seq.is_some_and(|seq| seq <= chain.last()));
    if holds(marks.freeze) {
        record.freeze_commit = Some(chain.version.commit.clone());
        record.freeze_committed = Some(match marks.verdict.map(|(seq, _)| seq) {
            verdict if holds(verdict) => FreezeCommitted::WithVerdict,
            _ if holds(marks.first_confirm) => FreezeCommitted::BeforeVerdict,
            _ => FreezeCommitted::BeforeRun,
        });
    }
}

/// What to say of a committed log whose event `seq` is not in the present one.
fn departure(
    project: &Project,
    chain: &Chain,
    hashes: &[Digest],
    (seq, hash): (usize, Digest),
) -> Finding {
    let (folder, commit) =
        (project.results().join(&chain.version.record), chain.version.short_commit());
    let log = |message: String| remark(&folder.join(LOG), message);
    match hashes.get(seq) {
        _ if seq == 0 && !chain.frozen => {
            remark(&folder, format!("commit {commit} holds a draft's record that has been deleted"))
        }
        _ if hashes.is_empty() => {
            remark(&folder, format!("commit {commit} holds this record, which has been removed"))
        }
        Some(now) => log(format!("has been rewritten since commit {commit}"))
            .at_line(seq + 1)
            .values("hash", now, &hash),
        None => log(format!("has been cut since commit {commit}")).values(
            "the number of events",
            &hashes.len(),
            &chain.last().saturating_add(1),
        ),
    }
}

/// How the present record fails to continue one committed file. What does not parse claims nothing.
fn difference(record: &Audited, version: &Committed, then: &str) -> Option<Finding> {
    let finding =
        record.at(&version.file, format!("has changed since commit {}", version.short_commit()));
    let present = record_text(&record.folder.join(&version.file)).ok().flatten();
    let now = present.as_deref().unwrap_or_default();
    if now.starts_with(then) && version.file.starts_with("rows/") {
        return None;
    }
    let differences = match version.file.as_str() {
        PREREG => {
            let then = Document::parse(&normalise(then)).ok()?;
            (!record.frozen_texts.contains(&then.digest)).then_some(())?;
            changes(&record.resolved()?.document.values, &then.values)
        }
        VERDICT | WITHDRAWN => {
            changes(&strict_json(now).unwrap_or_default(), &strict_json(then).ok()?)
        }
        _ => {
            let ((now, _), (then, _)) = (parse_rows(now.as_bytes()), parse_rows(then.as_bytes()));
            // A result that a crash tore is cut when the run resumes.
            let study = &record.resolved()?;
            let whole = recorded(study, &then, 0..then.len()).flatten().last()?.rows.end;
            let row = |table: &crate::record::Table, line| {
                crate::difference::json(&(line < table.len()).then(|| table.row(line)))
            };
            let differs = |line| {
                changes(&row(&now, line), &row(&then, line))
                    .into_iter()
                    .next()
                    .map(|change| (line, change))
            };
            let (line, change) = (0..whole).find_map(differs)?;
            return Some(finding.at_line(line + 1).values(
                field(&change.field, "the row"),
                &change.from,
                &change.to,
            ));
        }
    };
    let first = differences.first()?;
    Some(finding.values(field(&first.field, "the file"), &first.from, &first.to))
}

fn field<'a>(path: &'a str, whole: &'a str) -> &'a str {
    if path.is_empty() { whole } else { path }
}
