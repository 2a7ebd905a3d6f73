//! The library's three verbs.

use std::path::Path;

use crate::{
    Error, Finding, Gate, Problem, Verdict,
    audit::audit_record,
    engine::{Options, Reached, Runner},
    store::StudySource,
    study::MAX_JOBS,
};

/// How [`run`] ended.
#[derive(Clone, Debug)]
pub enum Conclusion {
    /// The study has its verdict, whatever the outcome.
    Verdict(Box<Verdict>),
    /// The gate refused it. The floors, the units needed and their cost are here.
    Refused(Box<Gate>),
}

/// Reads a study file and reviews its design. It runs nothing, and returns the notes on a sound one.
///
/// # Errors
///
/// If the file is malformed, or its design could never give a verdict. Leases are checked by [`run`].
pub fn check(study: impl AsRef<Path>) -> Result<Vec<Problem>, Error> {
    StudySource::find(study.as_ref())?.load(None).map(|(_, notes)| notes)
}

/// Takes a study to its verdict, resumes it, or returns the verdict that stands. `jobs` is the
/// number of units in flight at once; `None` leaves that to the study.
///
/// Like the command, it prints progress on standard error. It catches SIGINT, SIGTERM and SIGHUP
/// for the rest of the process's life, and after one of them no run goes on. A study whose rules
/// read a measured time or memory needs the `foreword` binary on `PATH`, to measure its arms.
///
/// # Errors
///
/// [`Error::status`] is [`Refused`](crate::Status::Refused) for a lease, a pin or an edit after
/// the freeze, and [`Incomplete`](crate::Status::Incomplete) for a run that can be resumed.
pub fn run(study: impl AsRef<Path>, jobs: Option<usize>) -> Result<Conclusion, Error> {
    if jobs.is_some_and(|jobs| !(1..=MAX_JOBS).contains(&jobs)) {
        return Err(Error::usage(format!("jobs must be from 1 to {MAX_JOBS}")));
    }
    crate::exec::use_foreword_on_path();
    let source = StudySource::find(study.as_ref())?;
    source.document()?;
    let mut runner = Runner::open(source, Options { jobs, ..Options::default() })?;
    let study = runner.load()?;
    Ok(match runner.run(study)? {
        Reached::Verdict(verdict) => Conclusion::Verdict(verdict),
        Reached::Refusal(gate) => Conclusion::Refused(gate),
        Reached::Admission(_) => unreachable!("an admitted study is run"),
    })
}

/// Recomputes every hash, floor, bound and outcome from a record's folder alone, and returns what
/// differs. A clean record has no findings, and one that cannot be read has that as its finding.
pub fn audit(record: impl AsRef<Path>) -> Vec<Finding> {
    audit_record(record.as_ref(), None, &Default::default()).remarks.findings
}
