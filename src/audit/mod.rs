//! Holding records against themselves, their project, the journal and git.

mod chain;
mod claims;
mod committed;
mod journal;
mod project;
mod record;
mod rerun;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

pub use committed::FreezeCommitted;
pub use project::{Part, audit_project, clashes};
pub use record::{Audited, State, audit_record};

use crate::{error::shown, history::Finding};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Under this file, a missing or bad signature is a finding.
    pub allowed_signers: Option<PathBuf>,
    /// How many units of each record to run again. Without it, nothing that a record names is run.
    pub replay: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Remarks {
    pub findings: Vec<Finding>,
    /// What a reader should know, and is no fault.
    pub notes: Vec<Finding>,
}

impl Remarks {
    fn push(&mut self, is_fault: bool, remark: Finding) {
        if is_fault { &mut self.findings } else { &mut self.notes }.push(remark);
    }
}

#[derive(Default)]
pub struct Audit {
    pub records: Vec<Audited>,
    /// Those that are about no one record which is present.
    pub remarks: Remarks,
}

impl Audit {
    /// Each record's index, by the name of its folder.
    fn places(&self) -> HashMap<String, usize> {
        let records = self.records.iter().enumerate();
        records.filter_map(|(place, record)| Some((record.name()?.into(), place))).collect()
    }
}

fn remark(path: &Path, message: impl Into<String>) -> Finding {
    Finding::new(shown(path), message)
}
