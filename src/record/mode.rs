use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How an arm's program is started and how it reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// One process for each unit.
    #[default]
    Unit,
    /// One process for each job, which answers a line for each unit.
    Worker,
    /// One process for a block of units, which writes a table.
    Batch,
}
