//! What one study's record means to the others: its lease, its openings and its outcome.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Holdings, UnitSet};
use crate::{
    digest::Digest,
    record::{EarlierStudy, Entry, Event, Outcome, Role, Validity, Version},
    value::Name,
};

/// The part of an event that other studies need. The journal is made of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trace {
    Lease { leases: Holdings, arms: BTreeSet<Digest>, pins: BTreeSet<Digest> },
    Opened(Opened),
    Frozen { time: Timestamp, supersedes: Vec<String> },
    Verdict { validity: Validity, outcome: Outcome },
    Withdrawn,
}

/// Those of one event, which mostly has one or none.
pub type Traces = SmallVec<[Trace; 1]>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    /// Repetitions have no space.
    pub space: Option<Name>,
    pub role: Role,
    pub reuse: bool,
    /// When the first of these was opened.
    pub time: Timestamp,
    pub units: UnitSet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub study: String,
    /// The hash of the record's first event, which tells it from another record of the same name.
    pub record: Digest,
    /// The place and hash of the last event.
    pub head: (usize, Digest),
    pub leases: Holdings,
    /// The hashes of its arms' definitions, and of their whole pins.
    pub arms: BTreeSet<Digest>,
    pub pins: BTreeSet<Digest>,
    pub opened: Vec<Opened>,
    pub frozen: Option<Timestamp>,
    pub supersedes: Vec<String>,
    pub verdict: Option<(Validity, Outcome)>,
    pub withdrawn: bool,
    /// The opening that attempts now belong to, with no units.
    #[serde(skip)]
    opening: Option<Opened>,
}

impl Standing {
    pub fn new(study: &str, record: Digest) -> Self {
        Self {
            study: study.into(),
            record,
            head: (0, record),
            leases: Holdings::default(),
            arms: BTreeSet::new(),
            pins: BTreeSet::new(),
            opened: Vec::new(),
            frozen: None,
            supersedes: Vec::new(),
            verdict: None,
            withdrawn: false,
            opening: None,
        }
    }

    /// A log's standing, read without checking it. `None` if it does not start as a log does.
    pub fn of<'a>(mut entries: impl Iterator<Item = &'a Entry>) -> Option<Self> {
        let Entry { event: Event::Created { study, .. }, hash, .. } = entries.next()? else {
            return None;
        };
        let mut standing = Self::new(study, *hash);
        entries.for_each(|entry| drop(standing.follow(entry)));
        Some(standing)
    }

    /// Joins two accounts of one record: the later one, with every opening of either.
    pub fn merge(&mut self, mut other: Self) {
        if other.head.0 > self.head.0 {
            std::mem::swap(self, &mut other);
        }
        other.opened.into_iter().for_each(|opened| self.apply(&Trace::Opened(opened)));
    }

    /// Follows the log by one event, and returns what the journal should keep of it.
    pub fn follow(&mut self, entry: &Entry) -> Traces {
        self.head = (entry.seq, entry.hash);
        let time = entry.time;
        let lease = |version: &Version| Trace::Lease {
            leases: version.leases.clone(),
            arms: version.pins.values().map(|pin| pin.definition).collect(),
            pins: version.pins.values().map(Digest::of).collect(),
        };
        let frozen =
            |supersedes: &Vec<String>| Trace::Frozen { time, supersedes: supersedes.clone() };
        let traces = match &entry.event {
            Event::Opening(session) => {
                let (space, role, reuse) =
                    (session.space.as_ref().map(Name::from), session.role, session.reuse);
                self.opening = Some(Opened { space, role, reuse, time, units: UnitSet::default() });
                Traces::new()
            }
            Event::Attempts { arms, .. } => {
                Traces::from_iter(self.opening.clone().map(|mut opened| {
                    arms.iter().for_each(|(_, units)| opened.units.add(units));
                    Trace::Opened(opened)
                }))
            }
            Event::Draft(version) => smallvec![lease(version)],
            Event::Freeze { supersedes, .. } => smallvec![frozen(supersedes)],
            Event::Amendment { version, supersedes, .. } => {
                smallvec![lease(version), frozen(supersedes)]
            }
            Event::Verdict { validity, outcome, .. } => {
                smallvec![Trace::Verdict { validity: *validity, outcome: *outcome }]
            }
            Event::Withdrawal { .. } => smallvec![Trace::Withdrawn],
            _ => Traces::new(),
        };
        traces.iter().for_each(|trace| self.apply(trace));
        traces
    }

    pub fn apply(&mut self, trace: &Trace) {
        match trace {
            Trace::Lease { leases, arms, pins } => {
                (self.leases, self.arms, self.pins) = (leases.clone(), arms.clone(), pins.clone());
            }
            Trace::Opened(new) => {
                let alike = |old: &&mut Opened| {
                    // When a reuse came decides whether it spoils another study.
                    (&old.space, old.role, old.reuse) == (&new.space, new.role, new.reuse)
                        && (!new.reuse || old.time == new.time)
                };
                match self.opened.iter_mut().find(alike) {
                    Some(old) => old.units.add(&new.units),
                    None => self.opened.push(new.clone()),
                }
            }
            Trace::Frozen { time, supersedes } => {
                // A later amendment of prose does not move the moment when the design was fixed.
                if !self.has_opened_confirm() {
                    self.frozen = Some(*time);
                }
                self.supersedes = supersedes.clone();
            }
            Trace::Verdict { validity, outcome } => self.verdict = Some((*validity, *outcome)),
            Trace::Withdrawn => self.withdrawn = true,
        }
    }

    pub fn has_opened_confirm(&self) -> bool {
        self.opened.iter().any(|opened| opened.role == Role::Confirm)
    }

    pub fn opened_in<'a>(&'a self, space: &'a str) -> impl Iterator<Item = &'a Opened> {
        self.opened.iter().filter(move |opened| opened.space.as_deref() == Some(space))
    }

    /// Everything that it has leased or opened.
    pub fn holdings(&self) -> Holdings {
        let mut all = self.leases.clone();
        for opened in &self.opened {
            opened.space.iter().for_each(|space| all.add(space, &opened.units));
        }
        all
    }

    pub fn superseded_by<'a>(&self, others: &'a [Self]) -> Option<&'a Self> {
        others
            .iter()
            .find(|other| other.supersedes.contains(&self.study) && other.frozen > self.frozen)
    }

    /// The studies that this one supersedes, however indirectly, and those that tried the same arms.
    pub fn earlier_studies<'a>(
        &self,
        others: impl IntoIterator<Item = &'a Self> + Clone,
    ) -> Vec<EarlierStudy> {
        let mut superseded: IndexSet<&String> = self.supersedes.iter().collect();
        let mut next = 0;
        while let Some(&name) = superseded.get_index(next) {
            let named = others.clone().into_iter().filter(|other| other.study == *name);
            named.for_each(|other| superseded.extend(&other.supersedes));
            next += 1;
        }
        let earlier = others.into_iter().filter_map(|other| {
            let shared = self.arms.intersection(&other.arms).count();
            let same_arms = shared >= self.arms.len().min(other.arms.len()).clamp(1, 2)
                && !other.opened.is_empty();
            let superseded = superseded.contains(&other.study);
            (superseded || same_arms).then(|| EarlierStudy {
                study: other.study.clone(),
                superseded,
                same_arms,
                outcome: other.verdict.map(|(_, outcome)| outcome),
                withdrawn: other.withdrawn,
            })
        });
        earlier.collect()
    }

    /// Why this study cannot be built on, if it cannot.
    pub fn why_not_a_standing_pass(&self, others: &[Self]) -> Option<String> {
        match (self.verdict, self.superseded_by(others)) {
            (None, _) => Some("has no verdict yet".into()),
            _ if self.withdrawn => Some("was withdrawn".into()),
            (_, Some(successor)) => Some(format!("is superseded by `{}`", successor.study)),
            (Some((Validity::Valid, Outcome::Pass)), _) => None,
            (Some((Validity::Valid, outcome)), _) => {
                Some(format!("did not pass: its outcome is {outcome}"))
            }
            (Some((validity, _)), _) => Some(format!("did not pass: its run is {validity}")),
        }
    }
}
