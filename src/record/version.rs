//! One version of a study: its text, and everything outside the text that it rests on.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    digest::Digest,
    lease::Holdings,
    stats::Edition,
    value::{Name, Row, UnitId, UnitKind, Value},
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Shows spread and cost, never the effect.
    Pilot,
    /// Shows everything, and decides nothing.
    Tune,
    /// Decides the study.
    Confirm,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Version {
    pub text: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub listings: Listings,
    pub pins: Pins,
    /// The units that it reserves, by space.
    pub leases: Holdings,
    /// What `method = "auto"` picks from. Absent for the first edition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edition: Option<Edition>,
}

/// By cohort.
pub type Listings = BTreeMap<String, Listing>;

/// A cohort's units, as they were read from another file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    pub kind: UnitKind,
    pub ids: Vec<Value>,
    /// One row for each id, or none at all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Row>,
}

impl Listing {
    pub fn new(kind: UnitKind, units: impl IntoIterator<Item = (UnitId, Row)>) -> Self {
        let (ids, mut attributes): (_, Vec<Row>) =
            units.into_iter().map(|(id, row)| (id.value(), row)).unzip();
        if attributes.iter().all(Row::is_empty) {
            attributes.clear();
        }
        Self { kind, ids, attributes }
    }

    pub fn units(&self) -> Result<Vec<(UnitId, Row)>, String> {
        let unit = |(at, id): (usize, &Value)| match UnitId::recorded(self.kind, id.into()) {
            Some(id) => Ok((id, self.attributes.get(at).cloned().unwrap_or_default())),
            None => Err(format!("{id:?} is not a {}", self.kind.key())),
        };
        self.ids.iter().enumerate().map(unit).collect()
    }

    pub fn retaining(&self, keep: impl Fn(&UnitId) -> bool) -> Self {
        Self::new(
            self.kind,
            self.units().unwrap_or_default().into_iter().filter(|(id, _)| keep(id)),
        )
    }

    pub fn columns(&self) -> Vec<Name> {
        let names: IndexSet<&Name> =
            self.attributes.iter().flat_map(Row::iter).map(|(name, _)| name).collect();
        names.into_iter().cloned().collect()
    }
}

/// By arm.
pub type Pins = BTreeMap<String, ArmPin>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArmPin {
    /// The hash of its command, params, env and reading keys.
    pub definition: Digest,
    /// Each pinned file, by its path in the project.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Digest>,
    /// A `data` arm's file, if it was there yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Digest>,
}

impl ArmPin {
    /// Whether rows made under `earlier` are still this arm's. A file added since changes nothing
    /// that the earlier code read.
    pub fn continues(&self, earlier: &Self) -> bool {
        self.definition == earlier.definition
            && self.data == earlier.data
            && earlier.files.iter().all(|(path, hash)| self.files.get(path) == Some(hash))
    }
}
