//! Records against git's history: whatever was committed, the record as it is now must continue.
//!
//! Each version is held against the working tree and not against its parent commit. That covers
//! merges and uncommitted edits alike, and lets a slip be mended by restoring the file.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use super::{Audit, Audited, remark};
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

/// The part of a log's line that places it in its chain.
#[derive(Deserialize)]
struct Link<'a> {
    seq: usize,
    hash: Digest,
    event: &'a str,
}

/// One committed version of a log.
pub(super) struct Chain {
    version: Committed,
    /// The place and hash of each event. The hashes answer for the rows and the rest.
    pub links: Vec<(usize, Digest)>,
    frozen: bool,
}

impl Chain {
    pub fn read_all(
        project: &Project,
        versions: &[Committed],
    ) -> Result<(Vec<Self>, usize), String> {
        let logs: Vec<_> = versions.iter().filter(|version| version.file == LOG).cloned().collect();
        let mut chains = Vec::new();
        let lacking = commits::read(project, &logs, |version, bytes| {
            let text = String::from_utf8_lossy(bytes);
            let lines = text.trim_start_matches('\u{feff}').lines();
            let links: Vec<Link> =
                lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
            chains.push(Self {
                version: version.clone(),
                frozen: links.iter().any(|link| link.event == "freeze"),
                links: links.iter().map(|link| (link.seq, link.hash)).collect(),
            });
        })?;
        chains.retain(|chain| !chain.links.is_empty());
        Ok((chains, lacking))
    }

    fn last(&self) -> usize {
        self.links.iter().map(|(seq, _)| *seq).max().unwrap_or_default()
    }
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
        let names = audit.records.iter().enumerate();
        let places: HashMap<String, usize> =
            names.filter_map(|(place, own)| Some((own.name()?.into(), place))).collect();
        if self.complete {
            let frozen = audit.records.iter_mut().filter(|own| own.milestones.freeze.is_some());
            frozen.for_each(|own| own.freeze_committed = Some(FreezeCommitted::Never));
        }
        let (mut reported, mut told, mut up_to_date) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        let mut replaced = HashSet::new();
        // From the newest, so that each lost record is named once, and the oldest freeze stands.
        for chain in self.chains.iter().rev() {
            let name = &chain.version.record;
            let record = places.get(name).map(|&place| &mut audit.records[place]);
            let hashes = record.as_ref().map_or(&[][..], |own| &own.hashes);
            let Some(&(seq, hash)) =
                chain.links.iter().find(|(seq, hash)| hashes.get(*seq) != Some(hash))
            else {
                if chain.last() + 1 == hashes.len() {
                    up_to_date.insert(name);
                }
                record
                    .filter(|_| self.complete)
                    .into_iter()
                    .for_each(|own| date_freeze(own, chain));
                continue;
            };
            reported.extend(chain.links.iter().map(|(_, hash)| *hash));
            replaced.extend(hashes.get(seq).is_some().then_some(name));
            // A draft promised nothing yet, and may be thrown away whole.
            let is_fault = chain.frozen || seq > 0;
            if told.insert((name, hash, is_fault)) {
                let said = departure(project, chain, hashes, (seq, hash));
                record.map_or(&mut audit.remarks, |own| &mut own.remarks).push(is_fault, said);
            }
        }
        let mut counts = HashMap::<_, usize>::new();
        self.versions
            .iter()
            .for_each(|own| *counts.entry((&own.record, &own.file)).or_default() += 1);
        // A file that was committed once, beside the log as it is now, is vouched for by that log.
        let doubtful = self.versions.iter().filter(|own| {
            let vouched =
                counts[&(&own.record, &own.file)] == 1 && up_to_date.contains(&own.record);
            let hashed = [PREREG, VERDICT, WITHDRAWN].contains(&own.file.as_str())
                || (own.file.starts_with("rows/") && own.file.ends_with(".jsonl"));
            hashed
                && !vouched
                && places.contains_key(&own.record)
                && !replaced.contains(&own.record)
        });
        let doubtful: Vec<_> = doubtful.cloned().collect();
        let mut continued = HashSet::new();
        let read = commits::read(project, &doubtful, |version, bytes| {
            let record = &mut audit.records[places[&version.record]];
            let file = (&version.record, &version.file);
            match difference(record, version, &String::from_utf8_lossy(bytes)) {
                None => drop(continued.insert(file)),
                Some(_) if continued.contains(&file) => {
                    let message = format!(
                        "commit {} changed it, and it has been restored",
                        version.short_commit()
                    );
                    record.remarks.notes.push(record.at(&version.file, message));
                }
                Some(finding) => record.remarks.findings.push(finding),
            }
        });
        let failed = read.err().map(|why| format!("git's history was not checked in full: {why}"));
        audit.remarks.notes.extend(failed.map(|message| remark(&project.root, message)));
        reported
    }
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
            changes(&record.current.as_ref()?.study.document.values, &then.values)
        }
        VERDICT | WITHDRAWN => {
            changes(&strict_json(now).unwrap_or_default(), &strict_json(then).ok()?)
        }
        _ => {
            let ((now, _), (then, _)) = (parse_rows(now.as_bytes()), parse_rows(then.as_bytes()));
            // A result that a crash tore is cut when the run resumes.
            let study = &record.current.as_ref()?.study;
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
