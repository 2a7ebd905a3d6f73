//! TOML text to a checked [`Study`], with spans for errors.

mod amend;
mod arm;
mod cohort;
mod command;
mod conditions;
mod document;
mod file;
mod hypothesis;
mod metric;
mod resolve;
mod review;
mod units;
mod validate;

use std::{sync::OnceLock, time::Duration};

pub use amend::{Amendable, barred_changes};
pub use arm::{Arm, Invocation, ReadingKeys, Source};
pub use cohort::{Cohort, Lister, Request};
pub use document::{Document, MAX_STUDY_BYTES, normalise};
pub use file::{Analysis, Correction, FloorKeys, OnFailure, Seeds, Sided, StudyFile};
pub use hypothesis::{Estimate, Hypothesis, Invariant};
pub use metric::Metric;
pub use review::Review;
pub use units::{MAX_UNITS, Units};

use crate::{
    lease::{Holdings, UnitSet},
    record::{Listings, Role},
    rules::{Column, Rule},
    stats::Edition,
    value::{Name, Row, UnitKind},
};

pub const MAX_JOBS: usize = 10_000;

/// The keys that `[run]` and `[arms.X]` do not share.
pub const RUN_ONLY_KEYS: [&str; 3] = ["build", "preflight", "conditions"];
pub const ARM_ONLY_KEYS: [&str; 2] = ["data", "units_factor"];

/// The attribute that splits a cohort in two by its order.
pub const HALF: &str = "half";

/// A study whose keys, names and rules all make sense, with every default filled in.
#[derive(Clone, Debug)]
pub struct Study {
    pub document: Document,
    pub title: Option<String>,
    pub notes: Option<String>,
    pub limitations: Vec<String>,
    pub requires: Vec<String>,
    pub supersedes: Vec<String>,
    pub build: Option<Vec<String>>,
    pub preflight: Vec<Vec<String>>,
    /// Each combination of the conditions' values; one empty row if there are none.
    pub conditions: Vec<Row>,
    pub arms: Vec<Arm>,
    pub cohorts: Vec<Cohort>,
    /// What was read from other files to make the cohorts.
    pub listings: Listings,
    pub lease: Option<UnitSet>,
    /// Every column that a rule reads; row expressions hold indexes into this.
    pub columns: Vec<Column>,
    pub estimates: Vec<Estimate>,
    pub hypotheses: Vec<Hypothesis>,
    pub validity: Vec<Invariant>,
    pub analysis: Analysis,
    pub floor: FloorKeys,
    pub budget: Budget,
    confirm: usize,
    conditions_by_keys: OnceLock<conditions::ByKeys>,
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub wall: Option<Duration>,
    pub jobs: Option<usize>,
    pub max_load: Option<f64>,
}

impl Study {
    pub fn confirm(&self) -> &Cohort {
        &self.cohorts[self.confirm]
    }

    pub fn cohort(&self, name: &str) -> Option<&Cohort> {
        self.cohorts.iter().find(|cohort| cohort.name == name)
    }

    pub fn pilots(&self) -> impl Iterator<Item = &Cohort> {
        self.cohorts.iter().filter(|cohort| cohort.role == Role::Pilot)
    }

    pub fn arm_index(&self, name: &str) -> Option<usize> {
        self.arms.iter().position(|arm| arm.name == name)
    }

    pub fn unit_kind(&self) -> UnitKind {
        self.confirm().units.kind()
    }

    pub fn primaries(&self) -> impl Iterator<Item = &Hypothesis> {
        self.hypotheses.iter().filter(|hypothesis| hypothesis.primary)
    }

    /// Every rule, of hypotheses and of validity, with the path to its key.
    pub fn placed_rules(&self) -> impl Iterator<Item = (Vec<&str>, &Rule)> {
        let claimed = self.hypotheses.iter().flat_map(|hypothesis| {
            hypothesis.rules().map(|(key, rule)| (vec!["hypotheses", &hypothesis.name, key], rule))
        });
        claimed.chain(self.validity.iter().map(|own| (vec!["validity", &own.name], &own.rule)))
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.placed_rules().map(|(_, rule)| rule)
    }

    /// The independent units or clusters at each look.
    pub fn look_sizes(&self) -> Vec<usize> {
        crate::stats::look_sizes(self.confirm().groups(), self.analysis.looks)
    }

    /// How much of the study each look has seen, in proportion. The boundaries rest on this.
    pub fn look_information(&self) -> Vec<usize> {
        crate::stats::look_information(&self.look_sizes(), &self.confirm().cluster_sizes())
    }

    /// The same study, with `auto` meaning what it did in this edition.
    pub fn in_edition(mut self, edition: Edition) -> Self {
        self.estimates.iter_mut().for_each(|estimate| estimate.settings.edition = edition);
        self
    }

    /// Whether any bound decides a primary hypothesis, so that there is a floor to check.
    pub fn is_gated(&self) -> bool {
        self.primaries().any(|hypothesis| hypothesis.pass.has_claim())
    }

    /// The arms that a cohort runs.
    pub fn arms_of(&self, cohort: &Cohort) -> Vec<usize> {
        let runs = |arm: &Arm| match cohort.role {
            Role::Pilot => arm.gated,
            Role::Confirm => !arm.metrics.is_empty(),
            Role::Tune => match &cohort.arms {
                Some(names) => names.contains(&arm.name),
                None => arm.invocation().is_some(),
            },
        };
        (0..self.arms.len()).filter(|&arm| runs(&self.arms[arm])).collect()
    }

    /// How many times the cohort's units this arm runs on.
    pub fn factor(&self, cohort: &Cohort, arm: usize) -> usize {
        if cohort.role == Role::Confirm { self.arms[arm].units_factor } else { 1 }
    }

    /// Whether a rule reads a time that foreword measures, so that units must not compete.
    pub fn is_timed(&self) -> bool {
        self.arms.iter().any(Arm::is_timed)
    }

    /// Whether the plan fixes this column's values, as it does not a metric's or a `row_id`'s.
    pub fn is_planned(&self, column: usize) -> bool {
        matches!(&self.columns[column], Column::Attribute(name) if self.arms.iter().all(|arm| !arm.reading.row_id.contains(name)))
    }

    /// The arms whose metrics these columns are, in order and once each.
    pub fn arms_in(&self, columns: &[usize]) -> Vec<usize> {
        let arms = columns.iter().filter_map(|&at| match self.columns[at] {
            Column::Metric { arm, .. } => Some(arm),
            Column::Attribute(_) => None,
        });
        let mut arms = Vec::from_iter(arms);
        arms.sort_unstable();
        arms.dedup();
        arms
    }

    /// The units that the study reserves: its `[lease]`, and its cohorts that are not reused.
    pub fn leases(&self) -> Holdings {
        let mut leases = Holdings::default();
        let mut reserved = self.lease.clone().unwrap_or_default();
        for cohort in &self.cohorts {
            match (&cohort.space, &cohort.reuse) {
                (Some(space), None) => leases.add(space, &cohort.all_units()),
                (space, _) if space.as_ref() == self.lease_space() => {
                    reserved = reserved.minus(&cohort.all_units());
                }
                _ => {}
            }
        }
        if let Some(space) = self.lease_space() {
            leases.add(space, &reserved);
        }
        leases
    }

    /// `[lease]` is a range in the confirm cohort's space.
    pub fn lease_space(&self) -> Option<&Name> {
        self.confirm().space.as_ref()
    }
}
