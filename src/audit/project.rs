//! Records against their project: its study files, and each other.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{Audit, Audited, Options, Remarks, audit_record, committed, journal, remark};
use crate::{
    difference::changes,
    engine::stale_pins,
    history::{Current, Finding, LOG, VERDICT},
    lease::{self, Standing},
    record::{Outcome, Validity},
    store::{Project, StudySource},
};

/// Audits these folders of the project's `results/`; if `whole`, also the records that have gone.
pub fn audit_project(
    project: &Project,
    folders: &BTreeSet<PathBuf>,
    whole: bool,
    options: &Options,
) -> Audit {
    let mut audit = Audit::default();
    // The journal is written after the log, and so is read before it.
    let known = project.journal().remembered().and_then(|all| Ok((all, project.standings()?)));
    let (remembered, standings) = known.unwrap_or_else(|error| {
        let message = format!("the leases and the journal were not checked: {}", error.message);
        audit.remarks.findings.push(remark(&project.root, message));
        Default::default()
    });
    let studies = project.studies();
    let files: HashMap<_, _> =
        studies.iter().rev().filter_map(|file| Some((file.file_stem()?, file))).collect();
    let one = |folder: &PathBuf| {
        let mut record = audit_record(folder, Some(project), options);
        let file = folder.file_name().and_then(|name| files.get(name));
        against_files(&mut record, project, file.map(|file| file.as_path()), options);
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
    against_others(&mut audit.records, &standings);
    let names: BTreeSet<_> = audit.records.iter().filter_map(|own| own.study.as_deref()).collect();
    let clashing = clashes(project, &standings, |name| names.contains(name));
    audit.remarks.findings.extend(clashing.findings);
    audit.remarks.notes.extend(clashing.notes);
    let reported = past.compare(project, &mut audit);
    journal::compare(project, remembered, whole, &reported, &mut audit);
    audit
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

fn against_files(record: &mut Audited, project: &Project, file: Option<&Path>, options: &Options) {
    let Some(standing) = &record.standing else { return };
    if record.name() != Some(&standing.study) {
        let finding = remark(&record.folder, "is not its study's");
        let finding = finding.values("the folder's name", &record.name(), &standing.study);
        return record.remarks.findings.push(finding);
    }
    let Some(current) = record.current.as_ref().filter(|_| standing.frozen.is_some()) else {
        return;
    };
    let path = file.map(PathBuf::from).unwrap_or_default();
    let source = StudySource { path, name: standing.study.clone(), project: project.clone() };
    if file.is_some() {
        record.remarks.findings.extend(edits(&source, current));
    }
    if options.replay.is_none()
        && let Err(what) = stale_pins(&source, current, &Default::default())
    {
        let note = remark(&record.folder, format!("the arms are no longer as pinned: {what}"));
        record.remarks.notes.push(note);
    }
}

fn edits(source: &StudySource, frozen: &Current) -> Vec<Finding> {
    let now = match source.document() {
        Ok(now) => now,
        Err(error) => return vec![remark(&source.path, format!("it does not parse: {error}"))],
    };
    let differences = changes(&now.values, &frozen.study.document.values);
    let placed = |finding: Finding| {
        let path: Vec<_> = finding.field.iter().flat_map(|field| field.split('.')).collect();
        let line = now.text[..now.key_span(&path).start].matches('\n').count() + 1;
        finding.at_line(line)
    };
    let finding = remark(&source.path, "differs from the frozen study");
    finding.for_each(differences).map(placed).collect()
}

/// What each record says of other studies, held against theirs.
fn against_others(records: &mut [Audited], standings: &[Standing]) {
    let ends =
        records.iter().filter_map(|own| Some((*own.hashes.first()?, own.milestones.verdict?.1)));
    let ends: HashMap<_, _> = ends.collect();
    let named = |name: &String| {
        let first = standings.partition_point(|other| other.study < *name);
        standings[first..].iter().take_while(|other| other.study == *name).collect::<Vec<_>>()
    };
    records.par_iter_mut().for_each(|record| {
        let (Some(own), Some(current)) = (&record.standing, &record.current) else { return };
        let mut remarks = Vec::new();
        for name in current.study.requires.iter().filter(|_| own.frozen.is_some()) {
            let passed =
                |other: &&Standing| other.verdict == Some((Validity::Valid, Outcome::Pass));
            let pass = named(name).into_iter().rfind(passed);
            let why = match pass {
                Some(pass) => pass.why_not_a_standing_pass(standings),
                None => Some("has no valid pass on record".into()),
            };
            let said = |why| record.at(LOG, format!("the study requires `{name}`, which {why}"));
            remarks.extend(why.map(|why| (pass.is_none(), said(why))));
        }
        let listed = &record.earlier_studies;
        for (index, earlier) in listed.iter().enumerate() {
            // A name that has had two records is listed twice, and a clone may know only one.
            let alone = listed.iter().filter(|other| other.study == earlier.study).count() == 1;
            if let ([other], Some(stated), true) =
                (&named(&earlier.study)[..], earlier.outcome, alone)
                && let Some((_, outcome)) = other.verdict.filter(|(_, outcome)| *outcome != stated)
            {
                let finding =
                    record.at(VERDICT, format!("differs from the record of `{}`", other.study));
                let field = format!("earlier_studies.{index}.outcome");
                remarks.push((true, finding.values(&field, &stated, &outcome)));
            }
        }
        // Such a study may have been on another branch then, so leaving it out is no proof of fault.
        let ended = record.milestones.verdict.map(|(_, time)| time);
        let before = standings
            .iter()
            .filter(|other| ends.get(&other.record).is_some_and(|end| Some(*end) < ended));
        let shown: BTreeSet<_> =
            listed.iter().filter(|own| own.outcome.is_some()).map(|own| &own.study).collect();
        let untold =
            own.earlier_studies(before).into_iter().filter(|due| !shown.contains(&due.study));
        let untold: Vec<_> =
            untold.filter_map(|due| Some(format!("`{}` ({})", due.study, due.outcome?))).collect();
        if !untold.is_empty() {
            let message = format!(
                "it does not give these earlier outcomes for its arms: {}",
                untold.join(", ")
            );
            remarks.push((false, record.at(VERDICT, message)));
        }
        remarks.into_iter().for_each(|(is_fault, remark)| record.remarks.push(is_fault, remark));
    });
}
