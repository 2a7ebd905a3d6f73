//! Cohorts: which units, in what order, and in which clusters.

use std::path::Path;

use indexmap::IndexMap;

use super::{
    Arm, Document, MAX_UNITS, Units,
    file::{CohortKeys, Items, Seeds},
};
use crate::{
    lease::{DEFAULT_SPACE, UnitSet},
    problem::Problem,
    record::{Listing, Role},
    value::{MAX_EXACT, Name, Row, UnitId, UnitKind, Value},
};

#[derive(Clone, Debug)]
pub struct Cohort {
    pub name: Name,
    pub role: Role,
    pub units: Units,
    /// Repetitions spend nothing, and so have no space.
    pub space: Option<Name>,
    pub reuse: Option<String>,
    pub cluster: Option<Name>,
    pub arms: Option<Vec<Name>>,
    /// The largest `units_factor` among its arms.
    pub factor: usize,
    /// Where each cluster ends. Clusters are contiguous, so that a look can take whole ones.
    cluster_ends: Option<Vec<usize>>,
}

/// A cohort's units that only another file can supply.
pub enum Request<'a> {
    Items {
        file: &'a str,
        id: Option<&'a str>,
    },
    /// The ids that these `data` arms agree on, with some of their columns as attributes.
    DataIds {
        arms: Vec<&'a Arm>,
        attributes: Vec<Name>,
        conditions: &'a Row,
    },
}

/// Answers a cohort's request, from files or from a record.
pub type Lister<'a> = &'a mut dyn FnMut(&str, Request) -> Result<Listing, String>;

impl Cohort {
    /// The number of independent observations: clusters if there are any, else units.
    pub fn groups(&self) -> usize {
        self.cluster_ends.as_ref().map_or(self.units.count(), Vec::len)
    }

    /// How many units the first `groups` groups hold.
    pub fn units_in(&self, groups: usize) -> usize {
        match (&self.cluster_ends, groups) {
            (Some(ends), 1..) => ends[groups - 1],
            _ => groups,
        }
    }

    /// The units in each cluster; none if there are no clusters.
    pub fn cluster_sizes(&self) -> Vec<usize> {
        let clusters = 0..self.cluster_ends.as_ref().map_or(0, Vec::len);
        clusters.map(|at| self.units_in(at + 1) - self.units_in(at)).collect()
    }

    /// The group of a position; also the number of whole groups that lie before it.
    pub fn group_of(&self, position: usize) -> usize {
        self.cluster_ends
            .as_ref()
            .map_or(position, |ends| ends.partition_point(|&end| end <= position))
    }

    pub fn all_units(&self) -> UnitSet {
        self.units.set(0..self.units.count() * self.factor)
    }

    /// This cohort with other units in its place, as when pilots are pooled. Each id comes once.
    pub fn with_units(&self, mut units: Vec<(UnitId, Row)>) -> Self {
        let clustered = |attribute: &Name| {
            units.retain(|(_, row)| row.get(attribute).is_some_and(|value| *value != Value::Null));
            gather(&mut units, attribute)
        };
        let cluster_ends = self.cluster.as_ref().and_then(clustered);
        let units = Units::listed(self.units.kind(), units).expect("each id comes once");
        Self { units, cluster_ends, ..self.clone() }
    }

    /// `listing` answers this cohort's request, if it made one. Repetitions are numbered from
    /// `first_repetition`, so that no two cohorts take the same rows of a `data` file.
    pub(super) fn resolve(
        document: &Document,
        name: &str,
        keys: &CohortKeys,
        listing: Option<(&Listing, &str)>,
        first_repetition: u64,
    ) -> Result<Self, Problem> {
        let at = |key: &str, message: String| document.at_value(&["cohorts", name, key], message);
        let here = |message: String| document.at_key(&["cohorts", name], message);
        let bare = |id| (id, Row::default());
        let (kind, mut listed, range) = match (&keys.seeds, &keys.items, keys.count, listing) {
            (Some(Seeds::Range { start, count, stride }), None, None, _) => {
                (UnitKind::Seed, Vec::new(), Some((*start, *count, stride.unwrap_or(1))))
            }
            (None, None, Some(count), _) => {
                (UnitKind::Repetition, Vec::new(), Some((first_repetition, count, 1)))
            }
            (Some(Seeds::List(seeds)), None, None, _) => {
                (UnitKind::Seed, seeds.iter().copied().map(UnitId::Seed).map(bare).collect(), None)
            }
            (None, Some(Items::List(ids)), None, _) => {
                let item = |id: &Value| bare(UnitId::Item(id.to_string().into()));
                (UnitKind::Item, ids.iter().map(item).collect(), None)
            }
            (None, _, None, Some((listing, _))) => {
                (listing.kind, listing.units().map_err(here)?, None)
            }
            _ => {
                return Err(here(format!(
                    "cohort `{name}` needs exactly one of `seeds`, `items` and `count`"
                ))
                .help("for example `seeds = { start = 1000, count = 64 }`"));
            }
        };
        let cluster_ends = match &keys.cluster {
            Some(attribute) => Some(gather(&mut listed, attribute).ok_or_else(|| {
                at("cluster", format!("not every unit has the attribute `{attribute}`"))
                    .help("`cluster` names a column of the `items` table, with no empty cell")
            })?),
            None => None,
        };
        let units = match range {
            Some((_, _, 0)) => return Err(at("seeds", "`stride` must be at least 1".into())),
            Some((start, count, stride)) => Units::Range {
                kind,
                start,
                count: usize::try_from(count).unwrap_or(usize::MAX),
                stride,
            },
            None => Units::listed(kind, listed).map_err(|id| {
                here(format!("{id} is in cohort `{name}` twice")).help(
                    "a repeat is not an independent unit; to repeat each one, use `conditions`",
                )
            })?,
        };
        if units.count() == 0 {
            return Err(here(format!("cohort `{name}` has no units")));
        }
        if keys.reuse.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
            return Err(at("reuse", "`reuse` needs a reason".into()));
        }
        if keys.arms.is_some() && keys.role != Role::Tune {
            return Err(at("arms", "only a tune cohort chooses its arms".into())
                .help("pilot and confirm cohorts run the arms that the rules read"));
        }
        let space = match (kind, &keys.space, listing) {
            (UnitKind::Repetition, ..) => None,
            (_, Some(space), _) => Some(space.into()),
            (UnitKind::Seed, ..) => Some(DEFAULT_SPACE.into()),
            (_, _, Some((_, file))) => {
                Path::new(file).file_stem().map(|stem| stem.to_string_lossy().into())
            }
            _ => Some("items".into()),
        };
        Ok(Self {
            name: name.into(),
            role: keys.role,
            units,
            space,
            reuse: keys.reuse.clone(),
            cluster: keys.cluster.as_ref().map(Name::from),
            arms: keys.arms.as_ref().map(|arms| arms.iter().map(Name::from).collect()),
            factor: 1,
            cluster_ends,
        })
    }

    pub(super) fn check_size(&self, document: &Document, conditions: usize) -> Result<(), Problem> {
        let here = |message: String| document.at_key(&["cohorts", &self.name], message);
        let extent = self.units.count().saturating_mul(self.factor);
        if extent.saturating_mul(conditions) > MAX_UNITS {
            return Err(here(format!(
                "cohort `{}` is over the limit of {MAX_UNITS} results an arm",
                self.name
            ))
            .help(
                "units, conditions and `units_factor` multiply; to reserve more seeds, use [lease]",
            ));
        }
        match self.units {
            Units::Range { start, stride, .. }
                if range_end(start, extent as u64, stride).is_none() =>
            {
                Err(here("this cohort's seeds run past 2^53-1".into())
                    .help("use a smaller `start`"))
            }
            _ => Ok(()),
        }
    }
}

fn range_end(start: u64, count: u64, stride: u64) -> Option<u64> {
    count.checked_mul(stride)?.checked_add(start).filter(|&end| end <= MAX_EXACT + 1)
}

impl Seeds {
    /// `None` if they run past the largest seed.
    pub fn set(&self) -> Option<UnitSet> {
        Some(match self {
            Self::Range { start, count, stride } => {
                UnitSet::range(*start..range_end(*start, *count, stride.unwrap_or(1))?)
            }
            Self::List(seeds) => seeds.iter().copied().map(UnitId::Seed).collect(),
        })
    }
}

/// Brings each cluster's units together, in order of first appearance, and returns their ends.
fn gather(units: &mut Vec<(UnitId, Row)>, attribute: &str) -> Option<Vec<usize>> {
    let mut clusters = IndexMap::<String, Vec<_>>::new();
    for unit in std::mem::take(units) {
        let key = unit.1.get(attribute).filter(|value| **value != Value::Null)?.to_string();
        clusters.entry(key).or_default().push(unit);
    }
    let mut ends = Vec::new();
    for members in clusters.into_values() {
        units.extend(members);
        ends.push(units.len());
    }
    (!ends.is_empty()).then_some(ends)
}
