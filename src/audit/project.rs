//! Records against their project: its study files, and each other.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{Audit, Audited, Options, Remarks, audit_record, claims, committed, journal, remark};
use crate::{
    difference::changes,
    digest::Digest,
    error::Result,
    history::{Finding, LOG},
    lease::{self, Standing},
    number::counted,
    pins::hash_file,
    store::{Project, Remembered, StudySource, read_text},
    study::MAX_STUDY_BYTES,
};

/// The part of one project that a command is about.
pub struct Part {
    pub project: Project,
    /// Whether that is all of it, and so also the records that have gone.
    pub whole: bool,
    pub studies: BTreeSet<PathBuf>,
    /// The folders in its `results/`. One that was asked for may not be there.
    pub records: BTreeSet<PathBuf>,
}

pub fn audit_project(part: &Part, options: &Options) -> Audit {
    let (project, folders, whole) = (&part.project, &part.records, part.whole);
    let mut audit = Audit::default();
    // The journal is written after the log, and so is read before it.
    let remembered = project.journal().remembered();
    let mut files = by_name(part.studies.iter().cloned());
    if !folders.iter().filter_map(|folder| folder.file_name()).all(|name| files.contains_key(name))
    {
        files = by_name(project.studies().into_iter().chain(part.studies.iter().cloned()));
    }
    let one = |folder: &PathBuf| {
        let mut record = audit_record(folder, Some(project), options);
        let file = folder.file_name().and_then(|name| files.get(name));
        against_files(&mut record, project, file.map(PathBuf::as_path));
        record
    };
    // Arms that are run again take the cores for themselves.
    let all = || match options.replay {
        Some(_) => folders.iter().map(one).collect(),
        None => folders.par_iter().map(one).collect(),
    };
    let (records, past) = std::thread::scope(|scope| {
        let past = scope.spawn(|| committed::Past::read(project, folders, whole));
        (all(), past.join().expect("reading git's output does not panic"))
    });
    audit.records = records;
    let (known, changed_pins) = rayon::join(
        || remembered.and_then(|all| Ok((standings(project, all.clone(), &audit.records)?, all))),
        || options.replay.is_none().then(|| changed_pins(&audit.records, &project.root)),
    );
    for (record, note) in audit.records.iter_mut().zip(changed_pins.into_iter().flatten()) {
        record.remarks.notes.extend(note);
    }
    let (standings, remembered) = known.unwrap_or_else(|error| {
        let message = format!("the leases and the journal were not checked: {}", error.message);
        audit.remarks.findings.push(remark(&project.root, message));
        Default::default()
    });
    claims::compare(&mut audit.records, &standings);
    let names: BTreeSet<_> = audit.records.iter().filter_map(|own| own.study.as_deref()).collect();
    let clashing = clashes(project, &standings, |name| names.contains(name));
    audit.remarks.findings.extend(clashing.findings);
    audit.remarks.notes.extend(clashing.notes);
    let reported = past.compare(project, &mut audit);
    journal::compare(project, remembered, whole, &reported, &mut audit);
    audit
}

fn by_name(studies: impl Iterator<Item = PathBuf>) -> HashMap<OsString, PathBuf> {
    let present =
        Vec::from_iter(studies).into_par_iter().with_min_len(64).filter(|file| file.is_file());
    present.filter_map(|file| Some((file.file_stem()?.into(), file))).collect()
}

/// The project's standings, without reading again the logs that have been audited.
fn standings(
    project: &Project,
    remembered: Vec<Remembered>,
    audited: &[Audited],
) -> Result<Vec<Standing>> {
    let read = audited.iter().filter_map(|own| Some((own.folder.as_path(), own.standing.clone()?)));
    let (read, standings): (HashSet<_>, _) = read.unzip();
    let unread = Project::records_but(&project.results(), |folder| read.contains(folder));
    Project::join_standings(remembered, &unread, standings)
}

/// The records that hold the same units, of those pairs that have a study which `matters`.
pub fn clashes(
    project: &Project,
    standings: &[Standing],
    matters: impl Fn(&str) -> bool,
) -> Remarks {
    let mut remarks = Remarks::default();
    for (first, second, what) in lease::clashes(standings) {
        let (first, second) = (&standings[first], &standings[second]);
        let Some(here) = [second, first].into_iter().find(|own| matters(&own.study)) else {
            continue;
        };
        let withdrawn = [first, second].into_iter().find(|own| own.withdrawn);
        let after = match withdrawn {
            Some(own) => format!("`{}` is withdrawn", own.study),
            None => "withdraw one of them, or give a draft other units".into(),
        };
        let message = format!("studies `{}` and `{}` {what}; {after}", first.study, second.study);
        let log = project.results().join(&here.study).join(LOG);
        remarks.push(withdrawn.is_none(), remark(&log, message));
    }
    remarks
}

fn against_files(record: &mut Audited, project: &Project, file: Option<&Path>) {
    let Some(standing) = &record.standing else { return };
    if record.name() != Some(&standing.study) {
        let finding = remark(&record.folder, "is not its study's");
        let finding = finding.values("the folder's name", &record.name(), &standing.study);
        return record.remarks.findings.push(finding);
    }
    if let Some(file) = file.filter(|_| standing.frozen.is_some()) {
        let (name, project) = (standing.study.clone(), project.clone());
        let edits = edits(&StudySource { path: file.into(), name, project }, record);
        record.remarks.findings.extend(edits);
    }
}

/// Code moves on after a study, so this is only a note. Each file is hashed once for all records.
fn changed_pins(records: &[Audited], root: &Path) -> Vec<Option<Finding>> {
    /// A model's weights are not worth reading for a note; `--replay` reads them.
    const LARGEST: u64 = 64 << 20;
    fn pinned(record: &Audited) -> impl Iterator<Item = (&String, &Digest)> {
        let frozen = record.version.iter().filter(|_| record.milestones.freeze.is_some());
        frozen.flat_map(|version| version.pins.values()).flat_map(|pin| &pin.files)
    }
    let hash = |file| {
        let path = root.join(file);
        match path.metadata() {
            Ok(found) if found.len() > LARGEST => None,
            Ok(found) if found.is_file() => Some((file, hash_file(&path).ok())),
            _ => Some((file, None)),
        }
    };
    let files: HashSet<&String> = records.iter().flat_map(pinned).map(|(file, _)| file).collect();
    let now: HashMap<_, _> = files.into_par_iter().filter_map(hash).collect();
    let note = |record: &Audited| {
        let changed = pinned(record)
            .filter(|(file, hash)| now.get(file).is_some_and(|now| *now != Some(**hash)));
        let changed = BTreeSet::from_iter(changed.map(|(file, _)| file));
        let changed = Vec::from_iter(changed);
        let (first, others) = changed.split_first()?;
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" and {}", counted(others.len(), "other"))
        };
        let message = format!("changed or gone since it was pinned: {first}{more}");
        Some(remark(&record.folder, message))
    };
    records.iter().map(note).collect()
}

fn edits(source: &StudySource, record: &Audited) -> Vec<Finding> {
    let text = read_text(&source.path, MAX_STUDY_BYTES).ok().flatten();
    let edited = record.version.as_ref().filter(|frozen| text.as_ref() != Some(&frozen.text));
    let Some(frozen) = edited.and_then(|_| record.resolved()) else { return Vec::new() };
    let now = match source.document() {
        Ok(now) => now,
        Err(error) => return vec![remark(&source.path, format!("it does not parse: {error}"))],
    };
    let differences = changes(&now.values, &frozen.document.values);
    let placed = |finding: Finding| {
        let path: Vec<_> = finding.field.iter().flat_map(|field| field.split('.')).collect();
        let line = now.text[..now.key_span(&path).start].matches('\n').count() + 1;
        finding.at_line(line)
    };
    let finding = remark(&source.path, "differs from the frozen study");
    finding.for_each(differences).map(placed).collect()
}
