//! Events to a study's state. `run` appends to this and `audit` replays it, through the same code.

mod apply;
mod current;
mod decide;
mod finding;
mod pilot;
mod replay;
mod usable;
mod verdict;

use std::{collections::BTreeMap, ops::Range, sync::Arc};

pub use current::{Current, review};
pub use finding::Finding;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jiff::Timestamp;
pub use replay::{Replay, RowsFile, Stored, replay};

use crate::{
    digest::Digest,
    judge::Course,
    lease::{Standing, UnitSet},
    record::{
        Amendment, ArmPin, ArmSpent, Attempts, Entry, Event, Gate, Machine, Plan, Refusal, Role,
        Session, Table, Withdrawal,
    },
    study::{Amendable, Cohort, Units},
    value::{Name, Row, UnitId},
};

pub const LOG: &str = "log.jsonl";
pub const PREREG: &str = "prereg.toml";
pub const VERDICT: &str = "verdict.json";
pub const WITHDRAWN: &str = "withdrawn.json";

/// The only state in which a confirm unit can be opened.
#[derive(Debug)]
pub struct Frozen {
    pub plan: Plan,
    /// The gate that admitted it, on a pilot cohort or on its first confirm units.
    pub gate: Option<Gate>,
    pub course: Course,
    pub time: Timestamp,
}

/// A rows file, by the names in its path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowsName {
    pub cohort: Name,
    pub arm: Name,
}

impl RowsName {
    pub fn of(cohort: &str, arm: &str) -> Self {
        Self { cohort: cohort.into(), arm: arm.into() }
    }

    pub fn path(&self) -> String {
        format!("rows/{}/{}.jsonl", self.cohort, self.arm)
    }
}

/// Results that an arm gave one after another, under one version of the study.
#[derive(Debug)]
struct Block {
    arm: Name,
    role: Role,
    /// The arm's pin when it made them.
    pin: Arc<ArmPin>,
    /// Its cohort's units then, with the attributes that the arm was given.
    units: Option<Units>,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Rows { table: usize, lines: Range<usize> },
    Failed { units: Vec<UnitId>, condition: Row },
}

impl Content {
    /// Takes in the lines that come next in its file, unless it is long enough to be a thread's share.
    fn absorb(&mut self, next: &Self) -> bool {
        match (self, next) {
            (Self::Rows { table, lines }, Self::Rows { table: same, lines: more })
                if table == same && lines.end == more.start && lines.len() < 1024 =>
            {
                lines.end = more.end;
                true
            }
            _ => false,
        }
    }
}

#[derive(Debug, Default)]
pub struct History {
    /// Absent until the first event.
    pub standing: Option<Standing>,
    /// Each event's hash, by its place in the log.
    pub hashes: Vec<Digest>,
    pub current: Option<Arc<Current>>,
    pub frozen: Option<Frozen>,
    /// The rows files, whether or not the log has come to their lines yet.
    pub names: IndexSet<RowsName, RandomState>,
    pub tables: Vec<Table>,
    /// The lines of each that the log has accounted for.
    pub committed: Vec<usize>,
    pub session: Option<Arc<Session>>,
    /// The gate's last word, if that was a refusal and nothing has changed since.
    pub refused: Option<Gate>,
    pub refusals: Vec<Refusal>,
    pub amendments: Vec<Amendment>,
    pub stopped: Option<String>,
    pub withdrawal: Option<Withdrawal>,
    pub machines: Vec<Machine>,
    /// Each `data` arm's file, as it was when the confirm rows were copied.
    pub data_files: BTreeMap<String, Digest>,
    pub attempts: Attempts,
    blocks: Vec<Block>,
    pins: BTreeMap<Name, Arc<ArmPin>>,
    /// What each arm has been handed since the last opening.
    attempted: BTreeMap<Name, UnitSet>,
    /// Every pilot cohort that was ever opened.
    pilots: Vec<Cohort>,
    /// The version that the last refusal was of, until the next gate shows what changed.
    last_refused: Option<Arc<Current>>,
    data_seen_before_opening: IndexSet<String>,
    spent: BTreeMap<Name, ArmSpent>,
    started: Option<Timestamp>,
}

impl History {
    /// The standing and the latest version that a log states, with nothing checked and no row read.
    pub fn outline(entries: &[Entry]) -> Self {
        let version = entries.iter().rev().find_map(|entry| match &entry.event {
            Event::Draft(version) | Event::Amendment { version, .. } => Some(version),
            _ => None,
        });
        let current = version.and_then(|version| Current::of(version).ok()).map(Arc::new);
        Self { standing: Standing::of(entries.iter()), current, ..Self::default() }
    }

    pub fn head(&self) -> Option<(usize, Digest)> {
        self.standing.as_ref().map(|standing| standing.head)
    }

    /// From the first freeze on, the study changes only by amendment.
    pub fn was_frozen(&self) -> bool {
        self.standing.as_ref().is_some_and(|standing| standing.frozen.is_some())
    }

    pub fn has_piloted(&self) -> bool {
        !self.pilots.is_empty()
    }

    pub fn is_closed(&self) -> bool {
        self.standing.as_ref().is_some_and(|standing| standing.verdict.is_some())
    }

    pub fn amendable(&self) -> Amendable {
        match self.standing.as_ref().is_some_and(Standing::has_opened_confirm) {
            false => Amendable::Anything,
            true if self.refused.is_some() => Amendable::CohortLength,
            true => Amendable::ProseAndLimits,
        }
    }

    /// The index of a rows file's table, which is made if it is new.
    pub fn table(&mut self, name: RowsName) -> usize {
        let (index, new) = self.names.insert_full(name);
        if new {
            self.tables.push(Table::default());
            self.committed.push(0);
        }
        index
    }
}

/// The file that an event determines. These are also the events that a key signs.
pub fn derived_file(event: &Event) -> Option<&'static str> {
    match event {
        Event::Freeze { .. } | Event::Amendment { .. } => Some(PREREG),
        Event::Verdict { .. } => Some(VERDICT),
        Event::Withdrawal { .. } => Some(WITHDRAWN),
        _ => None,
    }
}

/// Adds some lines of a rows file to `text` as they are written, and returns their hash.
pub fn seal_rows(table: &Table, lines: Range<usize>, text: &mut Vec<u8>) -> Digest {
    let start = text.len();
    table.write(lines, &[], text);
    Digest::of_bytes(&text[start..])
}
