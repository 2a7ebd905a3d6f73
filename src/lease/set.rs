//! Sets of units. Seeds are kept as ranges, so a billion cost no more than ten.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::Range,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::{Name, UnitId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Written", into = "Written")]
pub struct UnitSet {
    /// Each range's end by its start, with a gap between each two. Repetitions are kept here too.
    seeds: BTreeMap<u64, u64>,
    items: BTreeSet<Name>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    seeds: Vec<Stretch>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<String>")]
    items: BTreeSet<Name>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Stretch {
    start: u64,
    count: u64,
}

impl From<Written> for UnitSet {
    fn from(Written { seeds, items }: Written) -> Self {
        let ranges =
            seeds.into_iter().map(|Stretch { start, count }| start..start.saturating_add(count));
        Self { items, ..Self::ranges(ranges) }
    }
}

impl From<UnitSet> for Written {
    fn from(UnitSet { seeds, items }: UnitSet) -> Self {
        let stretch = |(start, end)| Stretch { start, count: end - start };
        Self { seeds: seeds.into_iter().map(stretch).collect(), items }
    }
}

impl UnitSet {
    pub fn range(range: Range<u64>) -> Self {
        let mut set = Self::default();
        set.insert_range(range);
        set
    }

    pub fn ranges(ranges: impl IntoIterator<Item = Range<u64>>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort_by_key(|range| range.start);
        let mut set = Self::default();
        ranges.into_iter().for_each(|range| set.insert_range(range));
        set
    }

    /// Ascending.
    pub fn seeds(&self) -> impl DoubleEndedIterator<Item = Range<u64>> + ExactSizeIterator {
        self.seeds.iter().map(|(&start, &end)| start..end)
    }

    pub fn has_seeds(&self) -> bool {
        !self.seeds.is_empty()
    }

    pub fn items(&self) -> &BTreeSet<Name> {
        &self.items
    }

    pub fn is_empty(&self) -> bool {
        self.seeds.is_empty() && self.items.is_empty()
    }

    pub fn len(&self) -> u64 {
        self.seeds()
            .map(|range| range.end - range.start)
            .fold(self.items.len() as u64, u64::saturating_add)
    }

    /// The start of the range that holds this seed.
    fn start_of(&self, seed: u64) -> Option<u64> {
        let (&start, &end) = self.seeds.range(..=seed).next_back()?;
        (seed < end).then_some(start)
    }

    /// Its seeds in a range that is not empty.
    fn within(&self, Range { start, end }: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let meeting = self.seeds.range(self.start_of(start).unwrap_or(start)..end);
        meeting.map(move |(&from, &to)| from.max(start)..to.min(end))
    }

    pub fn contains(&self, id: &UnitId) -> bool {
        match id {
            UnitId::Item(item) => self.items.contains(item),
            UnitId::Seed(seed) | UnitId::Repetition(seed) => self.start_of(*seed).is_some(),
        }
    }

    pub fn insert_range(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        while let Some((&start, end)) = self.seeds.range_mut(..=range.end).next_back()
            && *end >= range.start
        {
            range.end = range.end.max(*end);
            if start <= range.start {
                *end = range.end;
                return;
            }
            self.seeds.remove(&start);
        }
        self.seeds.insert(range.start, range.end);
    }

    pub fn insert_item(&mut self, item: Name) {
        self.items.insert(item);
    }

    pub fn add(&mut self, other: &Self) {
        other.seeds().for_each(|range| self.insert_range(range));
        self.items.extend(other.items.iter().cloned());
    }

    pub fn common(&self, other: &Self) -> Self {
        let seeds = self.seeds().flat_map(|range| other.within(range));
        Self {
            seeds: seeds.map(|range| (range.start, range.end)).collect(),
            items: &self.items & &other.items,
        }
    }

    pub fn minus(&self, other: &Self) -> Self {
        let mut left = Self { items: &self.items - &other.items, ..Self::default() };
        for range in self.seeds() {
            let mut start = range.start;
            for met in other.within(range.clone()) {
                left.insert_range(start..met.start);
                start = met.end;
            }
            left.insert_range(start..range.end);
        }
        left
    }
}

impl FromIterator<UnitId> for UnitSet {
    fn from_iter<I: IntoIterator<Item = UnitId>>(ids: I) -> Self {
        let (mut seeds, mut items) = (Vec::new(), Vec::new());
        for id in ids {
            match id {
                UnitId::Item(item) => items.push(item),
                UnitId::Seed(seed) | UnitId::Repetition(seed) => seeds.push(seed..seed + 1),
            }
        }
        Self { items: BTreeSet::from_iter(items), ..Self::ranges(seeds) }
    }
}

/// `seeds 10 to 19, 25`, or `items "a", "b" and 7 more`.
impl fmt::Display for UnitSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 3;
        let ranges = self.seeds().map(|range| match range.end - range.start {
            1 => (range.start.to_string(), 1),
            count => (format!("{} to {}", range.start, range.end - 1), count),
        });
        let shown: Vec<_> = ranges
            .chain(self.items.iter().map(|item| (format!("{item:?}"), 1)))
            .take(SHOWN)
            .collect();
        let more = self.len() - shown.iter().map(|(_, count)| count).sum::<u64>();
        let texts: Vec<_> = shown.into_iter().map(|(text, _)| text).collect();
        let noun = if self.seeds.is_empty() { "item" } else { "seed" };
        write!(f, "{noun}{} {}", if self.len() == 1 { "" } else { "s" }, texts.join(", "))?;
        if more > 0 { write!(f, " and {more} more") } else { Ok(()) }
    }
}

/// Units by space.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Holdings(pub BTreeMap<String, UnitSet>);

impl Holdings {
    pub fn add(&mut self, space: &str, units: &UnitSet) {
        if !units.is_empty() {
            self.0.entry(space.into()).or_default().add(units);
        }
    }

    /// Those of `units` that are held, if any are.
    pub fn among(&self, space: &str, units: &UnitSet) -> Option<UnitSet> {
        Some(units.common(self.0.get(space)?)).filter(|common| !common.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn ranges() -> impl Strategy<Value = Vec<Range<u64>>> {
        prop::collection::vec(
            (0..40u64, 0..8u64).prop_map(|(start, count)| start..start + count),
            0..6,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn ranges_behave_as_plain_sets_do(a in ranges(), b in ranges()) {
            let plain = |ranges: &[Range<u64>]| ranges.iter().cloned().flatten().collect::<BTreeSet<u64>>();
            let set = |seeds: BTreeSet<u64>| seeds.into_iter().map(UnitId::Seed).collect::<UnitSet>();
            let (left, right) = (UnitSet::ranges(a.clone()), UnitSet::ranges(b.clone()));
            prop_assert_eq!(plain(&Vec::from_iter(left.seeds())), plain(&a));
            prop_assert!(left.seeds().is_sorted_by(|low, high| low.end < high.start));
            let held = (0..50).filter(|&seed| left.contains(&UnitId::Seed(seed)));
            prop_assert_eq!(BTreeSet::from_iter(held), plain(&a));
            prop_assert_eq!(left.common(&right), set(&plain(&a) & &plain(&b)));
            prop_assert_eq!(left.minus(&right), set(&plain(&a) - &plain(&b)));
            let mut both = left;
            both.add(&right);
            prop_assert_eq!(both, set(&plain(&a) | &plain(&b)));
        }
    }
}
