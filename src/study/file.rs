//! The study file as it is written. The comments here are the schema's descriptions.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    record::{Mode, Role},
    stats::{FloorMethod, Requested},
    value::{Row, Value},
};

/// A preregistered experiment.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "foreword study")]
pub struct StudyFile {
    /// The version of this file's format: 1.
    #[schemars(range(min = 1, max = 1))]
    pub format: u32,
    /// The question, in a line.
    pub title: Option<String>,
    /// Prose: the theory, and the reasons for the design.
    pub notes: Option<String>,
    /// What the result will not show. They are listed with the verdict.
    #[serde(default)]
    pub limitations: Vec<String>,
    /// Studies that must have a valid, standing pass before this one starts.
    pub requires: Option<Names>,
    /// Earlier studies that this one replaces, and so closes.
    pub supersedes: Option<Names>,
    /// Defaults for every arm.
    #[serde(default)]
    pub run: ArmKeys,
    /// What is compared.
    pub arms: IndexMap<String, ArmKeys>,
    /// Metrics that need renaming, mapping to numbers, or a unit of measure.
    #[serde(default)]
    pub metrics: IndexMap<String, MetricKeys>,
    pub lease: Option<LeaseKeys>,
    /// The sets of units. Exactly one has the role `confirm`.
    pub cohorts: IndexMap<String, CohortKeys>,
    #[serde(default)]
    pub estimates: IndexMap<String, EstimateKeys>,
    #[serde(default)]
    pub hypotheses: IndexMap<String, HypothesisKeys>,
    /// Named rules. The run is invalid unless each is true.
    #[serde(default)]
    pub validity: IndexMap<String, String>,
    #[serde(default)]
    pub analysis: Analysis,
    #[serde(default)]
    pub floor: FloorKeys,
    #[serde(default)]
    pub budget: BudgetKeys,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Names {
    pub fn list(names: Option<&Self>) -> &[String] {
        match names {
            None => &[],
            Some(Self::One(name)) => std::slice::from_ref(name),
            Some(Self::Many(names)) => names,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a command: a string, or a list of strings")]
pub enum CommandText {
    Line(String),
    Words(Vec<String>),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArmKeys {
    /// The program and its arguments. No shell runs it. `{seed}`, `{item}`, `{arm}`, `{out}` and each param are filled in.
    pub command: Option<CommandText>,
    pub mode: Option<Mode>,
    /// Units in each batch. Default: the cohort, or a look.
    pub batch_size: Option<usize>,
    /// For a batch: `{out}` is a new folder, and this glob finds the table inside it.
    pub output: Option<String>,
    /// Values for the command's placeholders.
    pub params: Option<Row>,
    /// Environment variables, which may hold placeholders.
    pub env: Option<Row>,
    /// Globs for the files that the arm depends on. They are pinned.
    pub inputs: Option<Vec<String>>,
    /// The longest that one attempt may take, such as "90s".
    pub timeout: Option<String>,
    /// Further attempts after a unit fails. Default 0.
    pub retries: Option<u32>,
    pub on_failure: Option<OnFailure>,
    /// The column that names the unit. Default `seed` or `item`.
    pub id: Option<String>,
    /// The columns that tell one unit's rows apart.
    pub row_id: Option<Names>,
    /// The dotted path to the rows in a JSON document.
    pub rows: Option<String>,
    /// Keeps only the rows for which this is true.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// [run] only: a command that makes the arms' programs. It is skipped while the frozen pins match.
    pub build: Option<CommandText>,
    /// [run] only: commands that must exit 0 before any unit is opened.
    pub preflight: Option<Vec<CommandText>>,
    /// [run] only: every unit runs once for each combination of these values.
    pub conditions: Option<IndexMap<String, Vec<Value>>>,
    /// An arm only: a file of recorded rows, or a glob with one match, in place of a command.
    pub data: Option<String>,
    /// An arm only: runs it on this many times the units, for an estimate's `covariate`.
    pub units_factor: Option<usize>,
}

/// What happens to a unit that still fails after its retries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    /// The run ends with no verdict, and can be resumed.
    #[default]
    Stop,
    /// The unit gets these values.
    Score(Row),
    /// The unit leaves every arm. Above this share of the units, the run is invalid.
    Drop(f64),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MetricKeys {
    /// The column or dotted path that holds it. Default: the metric's name.
    pub field: Option<String>,
    /// A number for each value that it can have, such as `{ C = 1, I = 0 }`.
    pub values: Option<IndexMap<String, f64>>,
    /// Its unit of measure, for reports.
    pub unit: Option<String>,
}

/// The seeds that this study reserves. Default: its cohorts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaseKeys {
    pub seeds: Seeds,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected `{ start = 1000, count = 64 }`, with an optional `stride`, or a list of whole numbers from 0 up"
)]
pub enum Seeds {
    Range {
        start: u64,
        count: u64,
        /// Each unit takes this many seeds, all leased.
        stride: Option<u64>,
    },
    List(Vec<u64>),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a list of ids, or the name of a file")]
pub enum Items {
    File(String),
    List(Vec<Value>),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CohortKeys {
    pub role: Role,
    pub seeds: Option<Seeds>,
    /// A list of ids, or a file: one id a line, or a table whose other columns become attributes.
    pub items: Option<Items>,
    /// Bare repetitions, which need no lease.
    pub count: Option<u64>,
    /// The pool that these seeds or items are spent from.
    pub space: Option<String>,
    /// Why this cohort may use units that are leased or opened. The evidence is then `reused`.
    pub reuse: Option<String>,
    /// An attribute whose equal values mark items that are not independent.
    pub cluster: Option<String>,
    /// The arms that a tune cohort runs. Default: all that have a command.
    pub arms: Option<Vec<String>>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EstimateKeys {
    /// A statistic, such as `mean(b.score - a.score)`.
    pub value: String,
    /// The true value at which the study must be able to pass.
    pub target_effect: Option<f64>,
    /// The least standard deviation to plan for, whatever the pilot shows.
    pub min_sd: Option<f64>,
    /// Default: the method in [analysis].
    pub method: Option<Requested>,
    /// A row expression, from arms with a `units_factor`, that sharpens a plain mean.
    pub covariate: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HypothesisKeys {
    /// What a pass would show, in words.
    pub claim: Option<String>,
    /// The rule for a pass, such as `lower(gain) > 0`.
    pub pass: String,
    /// The rule for a fail. Default: the opposite bound rules the target out.
    pub fail: Option<String>,
    /// Unless this is true, the hypothesis is inconclusive.
    pub given: Option<String>,
    /// Whether it is gated, and decides the study. Default true.
    pub primary: Option<bool>,
    /// Prose, shown with a pass.
    pub on_pass: Option<String>,
    /// Prose, shown with a fail.
    pub on_fail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Analysis {
    /// The rate of false passes to allow.
    pub alpha: f64,
    pub sided: Sided,
    pub method: Requested,
    /// Resamples for a bootstrap.
    pub resamples: u32,
    pub bootstrap_seed: u32,
    /// How many times the data are judged, so that the run can stop early.
    pub looks: usize,
    pub correction: Correction,
}

impl Default for Analysis {
    fn default() -> Self {
        Self {
            alpha: 0.05,
            sided: Sided::One,
            method: Requested::Auto,
            resamples: 20_000,
            bootstrap_seed: 0xb007_5eed,
            looks: 1,
            correction: Correction::None,
        }
    }
}

impl Analysis {
    pub fn one_sided_alpha(&self) -> f64 {
        match self.sided {
            Sided::One => self.alpha,
            Sided::Two => self.alpha / 2.0,
        }
    }
}

/// "two" gives each bound half of alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sided {
    One,
    Two,
}

/// "holm" controls the chance that any one primary hypothesis passes falsely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Correction {
    None,
    Holm,
}

/// How the detection floor is worked out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct FloorKeys {
    pub method: FloorMethod,
    /// The chance of a pass that the study must have at the target effect.
    pub power: f64,
}

impl Default for FloorKeys {
    fn default() -> Self {
        Self { method: FloorMethod::NoncentralT, power: 0.8 }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BudgetKeys {
    /// The longest that the study's runs may take in all, such as "10h".
    pub wall: Option<String>,
    /// Units in flight at once. Default: the cores, or 1 when a rule reads a measured time.
    pub jobs: Option<usize>,
    /// No new unit starts above this load average.
    pub max_load: Option<f64>,
}
