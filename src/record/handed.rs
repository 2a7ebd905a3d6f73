//! The units that one `attempts` event hands to the arms.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{lease::UnitSet, value::Name};

/// Units by arm, in the order of the arms' names. A log holds many, mostly of one arm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<Name, UnitSet>", into = "BTreeMap<Name, UnitSet>")]
pub struct Handed(SmallVec<[(Name, UnitSet); 1]>);

impl Handed {
    /// `None` if this arm's name does not come after the others'.
    pub(super) fn push(&mut self, arm: Name, units: UnitSet) -> Option<()> {
        self.0.last().is_none_or(|(last, _)| *last < arm).then(|| self.0.push((arm, units)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Name, UnitSet)> {
        self.0.iter()
    }
}

impl From<BTreeMap<Name, UnitSet>> for Handed {
    fn from(arms: BTreeMap<Name, UnitSet>) -> Self {
        Self(arms.into_iter().collect())
    }
}

impl From<Handed> for BTreeMap<Name, UnitSet> {
    fn from(arms: Handed) -> Self {
        arms.0.into_iter().collect()
    }
}
