//! `verdict.json`.

use std::fmt;

use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Gate, Machine};
use crate::{difference::Change, digest::Digest, stats::Method};

/// What a study found, and everything that a reader needs to weigh it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "foreword verdict")]
pub struct Verdict {
    pub format: u32,
    pub study: String,
    pub title: Option<String>,
    pub validity: Validity,
    pub outcome: Outcome,
    pub evidence: Evidence,
    pub units: UnitCounts,
    /// The pool that the confirm units were spent from. Repetitions have none.
    pub space: Option<String>,
    /// Why the confirm units were reused, if they were.
    pub reuse: Option<String>,
    pub looks: Looks,
    pub estimates: IndexMap<String, EstimateResult>,
    pub hypotheses: IndexMap<String, HypothesisResult>,
    pub validity_checks: IndexMap<String, ValidityResult>,
    /// What a reader should know of how these numbers came about.
    pub notes: Vec<String>,
    pub limitations: Vec<String>,
    pub refusals: Vec<Refusal>,
    pub amendments: Vec<Amendment>,
    /// The reason given, if `stop` ended the study.
    pub stopped: Option<String>,
    pub attempts: Attempts,
    pub earlier_studies: Vec<EarlierStudy>,
    pub times: Times,
    pub cost: Spent,
    /// The version of foreword that wrote this.
    pub foreword: String,
    pub git_commit: Option<String>,
    pub machines: Vec<Machine>,
    pub hashes: Hashes,
}

macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_serialized!(Validity, Outcome, Evidence, RulePart, super::Role);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Validity {
    Valid,
    Partial,
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Fail,
    Inconclusive,
    /// The study is exploratory, or its run invalid.
    None,
}

/// From the strongest to the weakest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    Fresh,
    Reused,
    /// A `data` file that came after the freeze.
    External,
    /// A `data` file that was there before it.
    Retrospective,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnitCounts {
    pub planned: usize,
    /// The complete prefix that was judged, less the dropped units.
    pub analysed: usize,
    pub dropped: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Looks {
    /// The independent units or clusters at each look.
    pub planned: Vec<usize>,
    pub taken: usize,
    /// If so, the estimates are biased towards the boundary that was crossed.
    pub stopped_early: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EstimateResult {
    /// Independent units or clusters.
    pub n: usize,
    pub value: Option<f64>,
    pub sd: Option<f64>,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub method: Method,
    /// The one-sided level of `lower` and `upper`.
    pub alpha: f64,
    pub wins: Option<usize>,
    pub ties: Option<usize>,
    pub losses: Option<usize>,
    pub target_effect: Option<f64>,
    pub floor: Option<f64>,
    pub observed_floor: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Why it has no value or no bound.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HypothesisResult {
    pub outcome: Outcome,
    pub reason: String,
    pub checks: Vec<CheckResult>,
    pub primary: bool,
    pub claim: Option<String>,
    /// The study's `on_pass` or `on_fail`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// For an inconclusive one: the units at which the bounds could no longer span both threshold and target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub units_needed: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RulePart {
    Given,
    Pass,
    Fail,
    Validity,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckResult {
    pub rule: String,
    pub observed: String,
    /// `null` is unknown.
    pub holds: Option<bool>,
    pub part: RulePart,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stratum: Option<String>,
    /// The one-sided level of the bound that it read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alpha: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ValidityResult {
    pub holds: Option<bool>,
    pub checks: Vec<CheckResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refusal {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub gate: Gate,
    /// What was changed before the study was next gated.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Amendment {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub reason: String,
    /// Whether confirm units had been opened by then.
    pub after_opening: bool,
    pub changes: Vec<Change>,
}

/// Attempts on the confirm cohort. One is one arm on one unit, under one condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attempts {
    pub started: usize,
    pub finished: usize,
    pub failed: usize,
    /// Lost with an agent, or thrown away because a pinned file was written meanwhile.
    pub lost: usize,
    /// Cut short by a signal, a crash or an early stop.
    pub interrupted: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EarlierStudy {
    pub study: String,
    pub superseded: bool,
    pub same_arms: bool,
    /// `null` if it reached no verdict.
    pub outcome: Option<Outcome>,
    pub withdrawn: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Times {
    #[schemars(with = "String")]
    pub frozen: Timestamp,
    #[schemars(with = "Option<String>")]
    pub started: Option<Timestamp>,
    #[schemars(with = "String")]
    pub finished: Timestamp,
}

/// The time that the confirm cohort's results took, summed over units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spent {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub arms: IndexMap<String, ArmSpent>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArmSpent {
    pub results: usize,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    /// `null` if no result had a figure of its own.
    pub max_rss_bytes: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hashes {
    pub prereg: Digest,
    pub pins: Digest,
    /// The analysed units' reported values, without measured time and memory.
    pub rows: Digest,
    /// The log's head before the verdict's own event.
    pub log: Digest,
}

/// `withdrawn.json`, which stands beside a verdict that no longer does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Withdrawal {
    pub time: Timestamp,
    pub reason: String,
    /// The hash of the withdrawal's event.
    pub log: Digest,
}
