//! What is settled before the confirm cohort runs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Mode;
use crate::{
    stats::{Method, Requested},
    study::{Analysis, FloorKeys, OnFailure},
};

/// A study with every default written out, as it is frozen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// The confirm cohort's units.
    pub units: usize,
    pub arms: BTreeMap<String, ArmPlan>,
    pub analysis: Analysis,
    pub floor: FloorKeys,
    /// The method asked of each estimate.
    pub methods: BTreeMap<String, Requested>,
    /// The independent units or clusters at each look.
    pub looks: Vec<usize>,
    pub boundaries: Vec<Boundary>,
    /// Absent when the study has no floor, or when its first confirm units will serve as its pilot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArmPlan {
    /// Absent for a `data` arm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    pub retries: u32,
    pub on_failure: OnFailure,
    pub units_factor: usize,
}

/// The critical value at each look, for bounds that have this one-sided α to spend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Boundary {
    pub alpha: f64,
    pub z: Vec<f64>,
}

/// The floors held against the targets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    pub admitted: bool,
    /// Independent units or clusters in the confirm cohort.
    pub units: usize,
    /// The same in the pilot. It is 0 when `min_sd` alone decides.
    pub pilot_units: usize,
    /// The smallest confirm cohort that would be admitted, if there is one.
    pub units_needed: Option<usize>,
    /// For each gated estimate, the bound that needs the most units.
    pub estimates: BTreeMap<String, GatedBound>,
    pub bounds: Vec<GatedBound>,
    pub cost: Option<Cost>,
}

/// One bound that a primary hypothesis needs, and whether the cohort could make it clear.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GatedBound {
    pub hypothesis: String,
    pub estimate: String,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stratum: Option<String>,
    pub method: Option<Method>,
    pub alpha: f64,
    pub power: f64,
    /// What early looks cost, as a factor on the units needed.
    pub inflation: f64,
    /// The units that this bound will rest on, after its stratum and filter.
    pub units: usize,
    pub threshold: f64,
    pub target_effect: f64,
    /// From the threshold to the target. The floor is held against this.
    pub distance: f64,
    pub sd: Option<f64>,
    pub floor: Option<f64>,
    /// The confirm cohort that this bound needs.
    pub units_needed: Option<usize>,
    pub admitted: bool,
    /// Why it is not admitted, where the floor does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Projected from the pilot, for all arms together: one arm's time could be the effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    pub per_unit: Projection,
    pub planned: Projection,
    pub needed: Option<Projection>,
    /// Arms that the confirm cohort runs and the pilot did not time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmeasured: Vec<String>,
}

/// Time on one job. `low` and `high` are a 90% range for `wall_seconds`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Projection {
    pub wall_seconds: f64,
    pub low: f64,
    pub high: f64,
    pub cpu_seconds: Option<f64>,
}

impl Projection {
    pub fn times(&self, factor: f64) -> Self {
        Self {
            wall_seconds: self.wall_seconds * factor,
            low: self.low * factor,
            high: self.high * factor,
            cpu_seconds: self.cpu_seconds.map(|seconds| seconds * factor),
        }
    }
}
