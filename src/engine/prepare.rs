//! Everything that must hold before a unit is opened.

use super::{Runner, pin_arms, stale_pins};
use crate::{
    difference::changes,
    error::{Error, Result, Status, typed},
    exec::run_step,
    history::{Current, History, replay},
    lease::{self, Bank, Conflict, Standing},
    number::count,
    pins::Watch,
    problem::Problem,
    record::{Event, Listings, Pins, Version},
    stats::Edition,
    store::{Lock, StudySource, read_record},
    study::{Amendable, Document, Study},
    value::UnitKind,
};

/// The refusal of a study file, or of its items, that is no longer what was frozen.
pub fn edit_refusal(
    source: &StudySource,
    history: &History,
    frozen: &Current,
    now: &Document,
    listings: Option<&Listings>,
) -> Option<Error> {
    let was = &frozen.study.document;
    let what = if was.digest != now.digest {
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_lines(&was.text, &now.text);
        let keys: Vec<_> =
            changes(&was.values, &now.values).into_iter().map(|change| change.field).collect();
        let lines = diff.unified_diff().context_radius(1).header("frozen", "now").to_string();
        format!(
            "the study has changed since its freeze, in {}\n{}",
            crate::problem::quoted(keys),
            lines.trim_end()
        )
    } else {
        let (cohort, _) = listings?
            .iter()
            .find(|(cohort, listing)| frozen.version.listings.get(*cohort) != Some(listing))?;
        let file = was.values["cohorts"][cohort]["items"].as_str().unwrap_or_default();
        format!("{file}, which lists the items of cohort `{cohort}`, has changed since the freeze")
    };
    Some(Error::refused(what).help(mend_after_freeze(source, history, true)))
}

/// `amendable` says whether an amendment could still cover the change once confirm units are open.
pub(super) fn mend_after_freeze(
    source: &StudySource,
    history: &History,
    amendable: bool,
) -> String {
    match history.amendable() {
        _ if history.is_closed() => {
            format!("restore it, or write a new study with supersedes = {:?}", source.name)
        }
        Amendable::CohortLength | Amendable::ProseAndLimits if !amendable => {
            format!(
                "restore it to resume, or write a new study with supersedes = {:?}",
                source.name
            )
        }
        _ => format!(
            "restore it, or record the change: foreword amend {} --reason \"...\"",
            typed(&source.path)
        ),
    }
}

/// The refusal for a study's conflicts, with a free range for each cohort of seeds.
pub fn lease_refusal(
    source: &StudySource,
    study: &Study,
    conflicts: &[Conflict],
    standings: &[Standing],
    banks: &[Bank],
) -> Option<Error> {
    const SHOWN: usize = 6;
    let mut offered = lease::UnitSet::default();
    let mut offers = std::collections::HashMap::new();
    let problems = conflicts.iter().take(SHOWN).map(|conflict| {
        let cohort = conflict.cohort.as_ref().and_then(|name| study.cohort(name));
        let (path, units) = match cohort {
            Some(cohort) => (vec!["cohorts", &cohort.name], cohort.all_units()),
            None => (vec!["lease"], study.lease.clone().unwrap_or_default()),
        };
        let mut offer = || {
            let space = cohort
                .unwrap_or(study.confirm())
                .space
                .as_ref()
                .filter(|_| study.unit_kind() == UnitKind::Seed)?;
            let mut taken = lease::taken(space, standings, banks);
            study.cohorts.iter().for_each(|own| taken.add(&own.all_units()));
            taken.add(&offered);
            let start = lease::free_range(&taken, units.len())?;
            offered.insert_range(start..start + units.len());
            Some(format!("{} seeds are free from start = {start}", count(units.len())))
        };
        let mend = offers
            .entry(conflict.cohort.clone())
            .or_insert_with(|| offer().unwrap_or("choose other units".into()));
        let reuse = if conflict.excusable {
            "\nor add reuse = \"the reason\", and a verdict on them will say `reused`"
        } else {
            ""
        };
        study.document.at_key(&path, &conflict.message).help(format!("{mend}{reuse}"))
    });
    let problems: Vec<_> = problems.collect();
    (!problems.is_empty()).then(|| source.fault(Status::Refused, &study.document, problems))
}

/// The error for a study that supersedes one of which the project has no record.
pub fn unknown_superseded(
    source: &StudySource,
    study: &Study,
    others: &[Standing],
) -> Option<Error> {
    let unknown = |name: &&String| others.iter().all(|other| other.study != **name);
    let name = study.supersedes.iter().find(unknown)?;
    let message = format!("there is no record of a study `{name}` to supersede");
    let problem = study.document.at_value(&["supersedes"], message);
    Some(source.fault(Status::Error, &study.document, vec![problem]))
}

/// Why the record in `results/<name>` does not meet a requirement, if it does not.
pub fn why_unmet(name: &str, record: Option<&Standing>, others: &[Standing]) -> Option<String> {
    // The journal may know of a withdrawal that the folder no longer shows.
    let known = record.and_then(|own| others.iter().find(|other| other.record == own.record));
    match known.filter(|known| known.study == name) {
        Some(known) => known.why_not_a_standing_pass(others),
        None => Some("has no record".into()),
    }
}

pub fn unmet(study: &Study, name: &str, why: &str) -> Problem {
    study
        .document
        .at_value(&["requires"], format!("this study requires `{name}`, which {why}"))
        .help("to see that study's next step: foreword status")
}

impl Runner {
    /// Holds the study against the project's other records.
    pub(super) fn check_project(&mut self, study: &Study, pins: Option<&Pins>) -> Result<()> {
        let (source, own) = (&self.source, self.record.history.standing.as_ref());
        if self.options.results.is_some()
            && let Some(cohort) =
                study.cohorts.iter().find(|cohort| cohort.space.is_some() && cohort.reuse.is_none())
        {
            let problem = study.document.at_key(
                &["cohorts", &cohort.name],
                "a record outside the project cannot spend fresh units",
            );
            return Err(source.fault(
                Status::Refused,
                &study.document,
                vec![problem.help("with --results, each cohort needs `count` or `reuse`")],
            ));
        }
        let project = &source.project;
        let removed = self.removed.get_or_init(|| project.removed_standings()).clone();
        for known in
            removed.iter().filter(|known| own.is_some_and(|own| own.record == known.record))
        {
            self.record.refuse_if_behind("git's history", known)?;
        }
        let (standings, banks) = (project.standings_with(removed)?, project.banks()?);
        self.others = standings
            .iter()
            .filter(|other| own.is_none_or(|own| own.record != other.record))
            .cloned()
            .collect();
        let blank = Standing::new(&source.name, study.document.digest);
        if let Some(successor) = own.unwrap_or(&blank).superseded_by(&self.others) {
            return Err(Error::refused(format!(
                "study `{}` is closed: `{}` supersedes it",
                source.name, successor.study
            ))
            .help("to see that study's next step: foreword status"));
        }
        unknown_superseded(source, study, &self.others).map_or(Ok(()), Err)?;
        for name in &study.requires {
            let record = replay(read_record(&project.results().join(name))?);
            let why = match record.all_findings().next() {
                Some(_) => Some("does not audit clean".into()),
                None => why_unmet(name, record.history.standing.as_ref(), &self.others),
            };
            if let Some(why) = why {
                let problem = unmet(study, name, &why);
                return Err(source.fault(Status::Refused, &study.document, vec![problem]));
            }
        }
        // A design that may still change is fixed now, after whatever others have reused.
        let fixed = self.history().frozen.as_ref().is_some_and(|_| {
            self.history().amendable() != Amendable::Anything
                || self.current().study.document.digest == study.document.digest
                    && pins.is_none_or(|pins| *pins == self.current().version.pins)
        });
        let mut own = own.cloned();
        own.iter_mut().filter(|_| !fixed).for_each(|own| own.frozen = None);
        let conflicts =
            lease::conflicts((&source.name, study), pins, own.as_ref(), &self.others, &banks);
        lease_refusal(source, study, &conflicts, &standings, &banks).map_or(Ok(()), Err)
    }

    /// Checks the project under the lock that keeps other studies from taking a lease meanwhile.
    pub(super) fn claim(&mut self, study: &Study, pins: &Pins) -> Result<Lock> {
        let lock = Lock::leases(&self.source.project.journal())?;
        self.check_project(study, Some(pins)).map(|()| lock)
    }

    fn step(&self, what: &str, command: &[String], status: Status) -> Result<()> {
        let ran = run_step(&self.source.project.root, command, &self.interrupt);
        match ran {
            _ if self.interrupt.raised() => Err(Error::incomplete("interrupted")),
            Ok(()) => Ok(()),
            Err(failure) => Err(Error::new(
                status,
                format!("the {what} `{}` failed: {}", shell_words::join(command), failure.cause),
            )
            .help("mend that, and run the same command again")),
        }
    }

    fn build(&self, study: &Study) -> Result<()> {
        study.build.as_ref().map_or(Ok(()), |command| self.step("build", command, Status::Error))
    }

    pub(super) fn preflight(&mut self, study: &Study) -> Result<()> {
        if !std::mem::replace(&mut self.preflown, true) {
            study
                .preflight
                .iter()
                .try_for_each(|command| self.step("preflight", command, Status::Refused))?;
        }
        Ok(())
    }

    /// Builds and pins these arms, and returns the version to record.
    pub(super) fn new_version(&mut self, study: &Study, arms: &[usize]) -> Result<Version> {
        if study.build.is_some() || !study.preflight.is_empty() {
            // A refusal should not wait for the build.
            self.check_project(study, None)?;
        }
        self.build(study)?;
        let pins = pin_arms(&self.source, study, arms)?;
        self.watch = Some(self.watch(&pins)?);
        self.preflight(study)?;
        Ok(Version {
            text: study.document.text.clone(),
            listings: study.listings.clone(),
            pins,
            leases: study.leases(),
            edition: Some(Edition::LATEST),
        })
    }

    /// Records the draft as it now stands, which takes its lease.
    pub(super) fn draft(&mut self, study: &Study, arms: &[usize]) -> Result<()> {
        let version = self.new_version(study, arms)?;
        let _leases = self.claim(study, &version.pins)?;
        if self.history().current.as_ref().is_none_or(|current| current.version != version) {
            self.record.record(Event::Draft(version.into()))?;
        }
        self.record.sync()
    }

    fn watch(&self, pins: &Pins) -> Result<Watch> {
        Watch::new(&self.source.project.root, &super::pinning::all_files(pins))
            .map_err(|changed| self.pin_refusal(&changed.to_string()))
    }

    pub(super) fn pin_refusal(&self, what: &str) -> Error {
        let error = Error::refused(what);
        match self.history().was_frozen() {
            true => error.help(mend_after_freeze(&self.source, self.history(), false)),
            false => error.help("no result from the changed files was kept; run the command again"),
        }
    }

    /// Checks that a frozen study's files are what they were, building them if they are not.
    pub(super) fn verify_pins(&mut self) -> Result<()> {
        let current = self.current();
        let verify = || stale_pins(&self.source, &current, &self.history().data_files);
        let mut verified = verify();
        if verified.is_err() && current.study.build.is_some() {
            // A build that fails on edited sources says less than the pin that they broke.
            verified = self.build(&current.study).map_or(verified, |()| verify());
        }
        self.watch = Some(verified.map_err(|what| self.pin_refusal(&what))?);
        Ok(())
    }

    /// Takes up a study that has been frozen.
    pub(super) fn resume(&mut self) -> Result<()> {
        self.verify_pins()?;
        let current = self.current();
        if self.history().is_closed() {
            Ok(())
        } else {
            self.check_project(&current.study, Some(&current.version.pins))
        }
    }
}
