//! What a pool is given, and what it gives back.

use std::{collections::BTreeMap, io, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    pins::Files,
    record::{Machine, Mode},
    rows::Reading,
    value::{Name, Row, UnitId},
};

/// How to run one arm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub arm: Name,
    pub command: Vec<String>,
    pub mode: Mode,
    pub params: Row,
    pub env: BTreeMap<String, String>,
    pub timeout: Option<Duration>,
    pub output: Option<String>,
    pub reading: Reading,
    /// A rule reads this arm's time or memory, so exact figures matter more than speed.
    pub reads_usage: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub root: PathBuf,
    /// Where the arms' own output is kept for diagnosis.
    pub output_dir: PathBuf,
    pub programs: Vec<Program>,
    /// What an agent must find on its own node.
    pub pins: Files,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub id: UnitId,
    /// An item's columns and the values of conditions.
    pub attributes: Row,
}

/// One attempt by one arm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub ticket: u64,
    /// An index into [`Setup::programs`].
    pub program: usize,
    /// One unit, or a batch of at least one that share their conditions.
    pub units: Vec<Unit>,
}

/// Tasks for one slot. They run in order, except that neighbours which go to workers, and whose
/// usage no rule reads, are gathered by worker.
pub type Job = Vec<Task>;

/// A figure is absent when it could not be told from another process's, or another unit's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: Option<f64>,
    pub max_rss_bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// One line for the record, with no absolute path, host or output.
    pub cause: String,
    /// The end of the program's output, for the terminal.
    pub tail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// The rows of each of the task's units: none for a unit that a batch left out.
    Finished {
        rows: Vec<Vec<Row>>,
        usage: Usage,
    },
    Failed(Failure),
    /// There is no result, through no fault of the arm's.
    Lost(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    Task {
        ticket: u64,
        outcome: Outcome,
    },
    /// An agent is ready.
    Joined(Machine),
    /// An agent's version or pins differ.
    Refused(String),
    /// The run cannot go on.
    Broken(String),
    /// The run goes on, but the user should know this. No text comes twice.
    Notice(String),
}

/// Why a slot left a job unfinished.
#[derive(Debug)]
pub(super) enum Halt {
    Stopped,
    Broken(String),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Broken(format!("cannot run the arms: {error}"))
    }
}
