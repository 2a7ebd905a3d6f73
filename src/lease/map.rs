//! Who holds which units, for a person to look at.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::{Bank, Standing, UnitSet};
use crate::record::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Tenure {
    /// Kept back by `foreword.toml`.
    Banked,
    /// Reserved, and not opened yet.
    Leased,
    Opened {
        role: Role,
        reuse: bool,
    },
}

impl fmt::Display for Tenure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Banked => f.write_str("protected bank"),
            Self::Leased => f.write_str("leased"),
            Self::Opened { role, reuse: false } => write!(f, "opened, {role}"),
            Self::Opened { role, reuse: true } => write!(f, "reused, {role}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Holding {
    /// A study's name, or a bank's.
    pub holder: String,
    #[serde(flatten)]
    pub tenure: Tenure,
    pub units: UnitSet,
}

/// Each space's holdings, in the order of their first seeds. None is empty.
pub fn map(standings: &[Standing], banks: &[Bank]) -> BTreeMap<String, Vec<Holding>> {
    let mut held = BTreeMap::<(&str, &str, Tenure), UnitSet>::new();
    for bank in banks {
        held.insert((&bank.space, &bank.name, Tenure::Banked), bank.seeds.clone());
    }
    for standing in standings {
        for (space, leased) in &standing.leases.0 {
            let opened = standing.opened_in(space);
            let unopened = opened.fold(leased.clone(), |left, opened| left.minus(&opened.units));
            held.entry((space, &standing.study, Tenure::Leased)).or_default().add(&unopened);
        }
        for opened in &standing.opened {
            let Some(space) = &opened.space else { continue };
            let tenure = Tenure::Opened { role: opened.role, reuse: opened.reuse };
            held.entry((space, &standing.study, tenure)).or_default().add(&opened.units);
        }
    }
    let mut spaces = BTreeMap::<String, Vec<Holding>>::new();
    for ((space, holder, tenure), units) in held.into_iter().filter(|(_, set)| !set.is_empty()) {
        let holding = Holding { holder: holder.into(), tenure, units };
        spaces.entry(space.into()).or_default().push(holding);
    }
    for holdings in spaces.values_mut() {
        holdings.sort_by_key(|holding| holding.units.seeds().next().map(|range| range.start));
    }
    spaces
}
