//! Study files, and what `run` would say to each before it opened a unit.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{Remark, records::Outlines};
use crate::{
    audit::{Part, clashes},
    commands::schema::Schema,
    engine::{
        edit_refusal, lease_refusal, pin_arms, stale_pins, unknown_superseded, unmet, why_unmet,
    },
    error::{Error, Result, Status, shown, typed},
    gate,
    history::{History, LOG, PREREG, VERDICT},
    lease::{self, Bank, Standing},
    number::count,
    store::{Project, StudySource, git, read_standing},
    study::{Source, Study},
};

/// What the project holds besides the study in hand.
struct Neighbours {
    standings: Vec<Standing>,
    banks: Vec<Bank>,
}

/// One study file on its way through the checks.
struct Examined<'a> {
    source: StudySource,
    history: &'a History,
    remarks: Vec<Remark>,
    /// The study, if it may yet open units.
    open: Option<Study>,
}

pub fn examine(part: &Part, outlines: &Outlines) -> Vec<Remark> {
    let (project, mut remarks) = (&part.project, Vec::new());
    let mut or_fault = |error| remarks.push(Remark::of(&project.root, error));
    let mut neighbours = Neighbours {
        standings: project.standings().map_err(&mut or_fault).unwrap_or_default(),
        banks: project.banks().map_err(&mut or_fault).unwrap_or_default(),
    };
    let no_record = History::default();
    let one = |path: &PathBuf| {
        let source = StudySource { path: path.clone(), name: stem(path), project: project.clone() };
        let history = outlines.get(&source.record()).unwrap_or(&no_record);
        let mut examined = Examined { source, history, remarks: Vec::new(), open: None };
        if let Err(error) = examined.load(&neighbours) {
            // A file that the study waits for is no fault of its text.
            let remark = if error.status == Status::Incomplete { Remark::note } else { Remark::of };
            examined.remarks.push(remark(path, error));
        }
        examined
    };
    let (mut studies, hidden): (Vec<_>, _) =
        rayon::join(|| part.studies.par_iter().map(one).collect(), || hidden(part));

    let names: BTreeSet<_> = part.records.iter().filter_map(|folder| folder.file_name()).collect();
    let clashing =
        clashes(project, &neighbours.standings, |name| names.contains(std::ffi::OsStr::new(name)));
    for (status, found) in [(Status::Refused, clashing.findings), (Status::Success, clashing.notes)]
    {
        remarks
            .extend(found.into_iter().map(|finding| Remark::found(&project.root, status, finding)));
    }
    for examined in &mut studies {
        examined.against(&mut neighbours);
    }
    remarks.extend(namesakes(part));
    remarks.extend(hidden);
    studies.into_iter().flat_map(|examined| examined.remarks).chain(remarks).collect()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

impl Examined<'_> {
    fn note(&mut self, error: Error) {
        self.remarks.push(Remark::note(&self.source.path, error));
    }

    fn fault(&mut self, error: Option<Error>) {
        self.remarks.extend(error.map(|error| Remark::of(&self.source.path, error)));
    }

    fn load(&mut self, neighbours: &Neighbours) -> Result<()> {
        let (source, history) = (self.source.clone(), self.history);
        let blank = Standing::new(&source.name, crate::digest::Digest::of_bytes(&[]));
        let own = history.standing.as_ref().unwrap_or(&blank);
        let closed = history.is_closed() || own.superseded_by(&neighbours.standings).is_some();
        let frozen = history.current.as_deref().filter(|_| history.was_frozen());
        if let Some(frozen) = frozen {
            edit_refusal(&source, history, frozen, &source.document()?, None)
                .map_or(Ok(()), Err)?;
            // Its record has all that it read, whatever has become of those files.
            if closed {
                return Ok(());
            }
        }
        let (study, notes) = source.load(frozen)?;
        let document = &study.document;
        for (path, fault) in Schema::Prereg.faults(&document.values) {
            let problem = document.at_value(&path.split('.').collect::<Vec<_>>(), fault);
            self.fault(Some(source.fault(Status::Error, document, vec![problem])));
        }
        match frozen {
            Some(frozen) => {
                self.fault(edit_refusal(&source, history, frozen, document, Some(&study.listings)));
                if let Err(what) = stale_pins(&source, frozen, &Default::default()) {
                    self.note(Error::refused(format!(
                        "{}: its arms are not as pinned: {what}",
                        shown(&source.path)
                    )));
                }
            }
            None if closed => {}
            None => {
                if !notes.is_empty() {
                    self.note(source.fault(Status::Success, document, notes));
                }
                self.files(&study);
                self.fault(by_min_sd(&source, &study));
            }
        }
        self.open = Some(study).filter(|_| !closed);
        Ok(())
    }

    /// The files that a draft's arms need.
    fn files(&mut self, study: &Study) {
        let mut commands = Vec::new();
        for index in study.arms_of(study.confirm()) {
            let arm = &study.arms[index];
            let Source::Data(pattern) = &arm.source else {
                commands.push(index);
                continue;
            };
            if let Err(error) = self.source.locate(pattern) {
                let problem = study.document.at_value(&["arms", &arm.name, "data"], error.message);
                let placed = self.source.fault(error.status, &study.document, vec![problem]);
                if error.status == Status::Incomplete {
                    self.note(placed)
                } else {
                    self.fault(Some(placed))
                }
            }
        }
        // What `build` has yet to make cannot be looked for.
        if study.build.is_none() {
            self.fault(pin_arms(&self.source, study, &commands).err());
        }
    }

    /// Holds the study against the records, and against the drafts before it, which it then joins.
    fn against(&mut self, Neighbours { standings, banks }: &mut Neighbours) {
        let Some(study) = self.open.take() else { return };
        let (source, own) = (self.source.clone(), self.history.standing.as_ref());
        let place =
            standings.iter().position(|other| Some(other.record) == own.map(|own| own.record));
        let recorded = place.map(|place| standings.remove(place));
        self.fault(
            unknown_superseded(&source, &study, standings).filter(|_| !self.history.was_frozen()),
        );
        let mut waits = false;
        for name in &study.requires {
            let record = read_standing(&source.project.results().join(name), &Default::default());
            if let Some(why) = why_unmet(name, record.ok().flatten().as_ref(), standings) {
                self.note(source.fault(
                    Status::Success,
                    &study.document,
                    vec![unmet(&study, name, &why)],
                ));
                waits = true;
            }
        }
        // A bank is shut for now to a study that waits for its `requires`, and for good to a reuse.
        let waits = waits && study.cohorts.iter().all(|cohort| cohort.reuse.is_none());
        let shut = if waits { &[][..] } else { &banks[..] };
        let conflicts = lease::conflicts((&source.name, &study), None, own, standings, shut);
        standings.extend(recorded);
        self.fault(lease_refusal(&source, &study, &conflicts, standings, banks));
        if conflicts.is_empty() && !self.history.was_frozen() {
            let mut draft = Standing::new(&source.name, study.document.digest);
            draft.leases = study.leases();
            standings.push(draft);
        }
    }
}

fn by_min_sd(source: &StudySource, study: &Study) -> Option<Error> {
    let gate = gate::refusal_by_min_sd(study)?;
    let bound = gate.bounds.iter().find(|bound| !bound.admitted)?;
    let needed =
        gate.units_needed.map_or(String::new(), |units| format!(": it needs {}", count(units)));
    let message =
        format!("at this `min_sd`, {} units cannot detect the target{needed}", count(gate.units));
    let problem = study.document.at_value(&["estimates", &bound.estimate, "min_sd"], message);
    let problem = problem.help(format!("`foreword plan {}` shows the floor", typed(&source.path)));
    Some(source.fault(Status::Refused, &study.document, vec![problem]))
}

/// Files that would share one record. Some file systems ignore case.
fn namesakes(part: &Part) -> Vec<Remark> {
    let mut all: BTreeSet<PathBuf> =
        Project::studies_in(&part.project.root.join("prereg")).into_iter().collect();
    all.extend(part.studies.iter().filter(|file| file.exists()).cloned());
    let (mut first, mut remarks) = (HashMap::new(), Vec::new());
    for file in &all {
        let other = *first.entry(stem(file).to_lowercase()).or_insert(file);
        if let Some(subject) =
            [file, other].into_iter().find(|own| other != file && part.studies.contains(*own))
        {
            let message = format!(
                "{} and {} have one name, and so would share one record",
                shown(other),
                shown(file)
            );
            remarks.push(Remark::of(
                subject,
                Error::usage(message).help("rename the one that has not run"),
            ));
        }
    }
    remarks
}

/// A record that git ignores is never pushed, and nobody else can audit it.
fn hidden(part: &Part) -> Option<Remark> {
    let project = &part.project;
    project.repository.as_ref()?;
    let records =
        part.records.iter().filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
    let names: BTreeSet<String> =
        part.studies.iter().map(|file| stem(file)).chain(records).collect();
    let files = [LOG, PREREG, VERDICT, "rows/cohort/arm.jsonl"];
    let paths = names.iter().flat_map(|name| files.map(|file| format!("results/{name}/{file}")));
    let (path, rule) =
        git::ignored(&project.root, &paths.collect::<Vec<_>>()).into_iter().next()?;
    let message =
        format!("git ignores {path}, by the rule {rule}, so the record would not be committed");
    let error = Error::usage(message).help("remove that rule, or add `!/results/` and `!/results/**` to the .gitignore in the project's root");
    Some(Remark::note(&project.root.join(".gitignore"), error))
}
