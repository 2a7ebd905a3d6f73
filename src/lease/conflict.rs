//! Which units a study may open.

use std::collections::{BTreeMap, BTreeSet};

use super::{Opened, Standing, UnitSet};
use crate::{
    digest::Digest,
    record::{Pins, Role},
    study::{Cohort, Study},
    value::{MAX_EXACT, Name, UnitId},
};

/// Seeds that `foreword.toml` keeps back for final tests.
#[derive(Clone, Debug)]
pub struct Bank {
    pub name: String,
    pub space: String,
    pub seeds: UnitSet,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// `None` for the study's `[lease]`.
    pub cohort: Option<String>,
    pub message: String,
    /// Whether `reuse` would excuse it.
    pub excusable: bool,
}

fn conflict(cohort: &Cohort, excusable: bool, units: &UnitSet, clause: String) -> Conflict {
    let message = format!("cohort `{}` holds {units}, {clause}", cohort.name);
    Conflict { cohort: Some(cohort.name.to_string()), message, excusable }
}

fn shared(a: &UnitSet, b: &UnitSet) -> Option<UnitSet> {
    Some(a.common(b)).filter(|common| !common.is_empty())
}

/// The conflicts that need no other study: `own` is this study's record so far.
pub fn own_conflicts(study: &Study, own: Option<&Standing>) -> Vec<Conflict> {
    let mut found = Vec::new();
    for (index, cohort) in study.cohorts.iter().enumerate() {
        let Some(space) = &cohort.space else { continue };
        let units = cohort.all_units();
        for other in &study.cohorts[..index] {
            // An arm is never told the space, so only other attributes make an equal id a new unit.
            let same_item = |item: &Name| {
                let id = UnitId::Item(item.clone());
                let given = |cohort: &'_ Cohort| {
                    cohort.units.attributes(cohort.units.position(&id)?).cloned()
                };
                other.space == cohort.space || given(cohort) == given(other)
            };
            let clause = || format!("as cohort `{}` does", other.name);
            let overlap = shared(&units, &other.all_units())
                .filter(|units| units.has_seeds() || units.items().iter().any(same_item));
            found.extend(overlap.map(|units| conflict(cohort, false, &units, clause())));
        }
        if let Some(lease) = study.lease.as_ref().filter(|_| cohort.reuse.is_none()) {
            let outside = units.minus(lease);
            if !outside.is_empty() {
                found.push(conflict(
                    cohort,
                    true,
                    &outside,
                    "outside the study's own [lease]".into(),
                ));
            }
        }
        let earlier =
            own.iter().flat_map(|own| &own.opened).filter(|_| cohort.role == Role::Confirm);
        for opened in
            earlier.filter(|opened| opened.role != Role::Confirm && opened.space.is_some())
        {
            let same_pool = opened.space.as_deref() == Some(space) || units.has_seeds();
            let clause = || format!("which this study has opened in a {} cohort", opened.role);
            let overlap = shared(&units, &opened.units).filter(|_| same_pool);
            found.extend(overlap.map(|units| conflict(cohort, false, &units, clause())));
        }
    }
    found
}

/// Whether an opening by another study could have informed a design that was fixed at `frozen`.
/// A declared reuse after that cannot have.
fn spoils(opened: &Opened, frozen: Option<jiff::Timestamp>) -> bool {
    !opened.reuse || frozen.is_none_or(|frozen| opened.time < frozen)
}

/// Every reason why the study may not open its cohorts. `others` is every other record that the
/// project or its journal knows. `pins` is absent where the arms may not have been built yet.
pub fn conflicts(
    (name, study): (&str, &Study),
    pins: Option<&Pins>,
    own: Option<&Standing>,
    others: &[Standing],
    banks: &[Bank],
) -> Vec<Conflict> {
    let mut found = own_conflicts(study, own);
    for cohort in &study.cohorts {
        let Some(space) = &cohort.space else { continue };
        let units = cohort.all_units();
        for bank in banks.iter().filter(|bank| bank.space == space) {
            let Some(units) = shared(&units, &bank.seeds) else { continue };
            if let Some(why) = why_closed(study, cohort, pins, others) {
                found.push(conflict(
                    cohort,
                    false,
                    &units,
                    format!("in the protected bank `{}`, {why}", bank.name),
                ));
            }
        }
        for other in others.iter().filter(|_| cohort.reuse.is_none()) {
            let holder = match other.study == name {
                true => format!("another record of `{name}` (deleted, or on another branch)"),
                false => format!("study `{}`", other.study),
            };
            let mut spent = UnitSet::default();
            let openings = other
                .opened_in(space)
                .filter(|opened| spoils(opened, own.and_then(|own| own.frozen)));
            openings.for_each(|opened| spent.add(&units.common(&opened.units)));
            if cohort.role == Role::Confirm && !spent.is_empty() {
                found.push(conflict(cohort, true, &spent, format!("already opened by {holder}")));
            } else if let Some(leased) =
                other.leases.among(space, &units).filter(|_| other.study != name)
            {
                found.push(conflict(cohort, true, &leased, format!("leased by {holder}")));
            }
        }
    }
    if found.is_empty() {
        for (space, lease) in &study.leases().0 {
            for other in others.iter().filter(|other| other.study != name) {
                found.extend(other.leases.among(space, lease).map(|units| Conflict {
                    cohort: None,
                    message: format!("[lease] holds {units}, leased by study `{}`", other.study),
                    excusable: false,
                }));
            }
        }
    }
    found
}

fn why_closed(
    study: &Study,
    cohort: &Cohort,
    pins: Option<&Pins>,
    others: &[Standing],
) -> Option<String> {
    if cohort.reuse.is_some() {
        return Some("which never opens for reuse".into());
    }
    let required = others.iter().filter(|other| study.requires.contains(&other.study));
    let passed: Vec<_> =
        required.filter(|other| other.why_not_a_standing_pass(others).is_none()).collect();
    if passed.is_empty() {
        return Some("which opens only to a study whose `requires` names a standing pass".into());
    }
    let pins = pins?;
    let proven = |arm: &str| {
        pins.get(arm).is_some_and(|pin| passed.iter().any(|p| p.pins.contains(&Digest::of(pin))))
    };
    let arms = study.arms_of(cohort).into_iter().map(|arm| &study.arms[arm]);
    let unproven = arms.filter(|arm| !arm.reference).find(|arm| !proven(&arm.name))?;
    Some(format!(
        "but arm `{}` does not have the pins with which a required study passed",
        unproven.name
    ))
}

/// All that is leased, opened or banked in a space.
pub fn taken(space: &str, standings: &[Standing], banks: &[Bank]) -> UnitSet {
    let leased = standings.iter().filter_map(|standing| standing.leases.0.get(space));
    let opened =
        standings.iter().flat_map(|standing| standing.opened_in(space)).map(|opened| &opened.units);
    let banked = banks.iter().filter(|bank| bank.space == space).map(|bank| &bank.seeds);
    UnitSet::ranges(leased.chain(opened).chain(banked).flat_map(UnitSet::seeds))
}

/// The first round number from 1000 up that starts `count` free seeds.
pub fn free_range(taken: &UnitSet, count: u64) -> Option<u64> {
    const ROUND: u64 = 1000;
    let mut start = ROUND;
    for range in taken.seeds() {
        if range.end > start && range.start < start.checked_add(count)? {
            start = range.end.checked_next_multiple_of(ROUND)?;
        }
    }
    (start.checked_add(count)? <= MAX_EXACT + 1).then_some(start)
}

/// Records that hold the same units without `reuse`, as two merged branches can: each pair, by its
/// indexes, with what they share.
pub fn clashes(standings: &[Standing]) -> Vec<(usize, usize, String)> {
    let mut found = Vec::new();
    for (first, second) in touching(standings) {
        let (a, b) = (&standings[first], &standings[second]);
        let spoilt = |own: &Standing, other: &Standing| {
            let mut fresh =
                own.opened.iter().filter(|opened| opened.role == Role::Confirm && !opened.reuse);
            fresh.find_map(|confirm| {
                let mut theirs = other
                    .opened_in(confirm.space.as_ref()?)
                    .filter(|opened| spoils(opened, own.frozen));
                theirs.find_map(|opened| shared(&confirm.units, &opened.units))
            })
        };
        // A study that is begun again takes over its own lease.
        let mut leases = a.leases.0.iter().filter(|_| a.study != b.study);
        let mut leased = || leases.find_map(|(space, units)| b.leases.among(space, units));
        let opened =
            spoilt(a, b).or_else(|| spoilt(b, a)).map(|units| format!("both opened {units}"));
        found.extend(
            opened
                .or_else(|| Some(format!("both lease {}", leased()?)))
                .map(|what| (first, second, what)),
        );
    }
    found
}

/// The pairs that share any unit, found by a sweep so that the work follows the overlaps.
fn touching(standings: &[Standing]) -> BTreeSet<(usize, usize)> {
    let holdings: Vec<_> = standings.iter().map(Standing::holdings).collect();
    let mut ranges = Vec::new();
    let mut items = BTreeMap::<_, Vec<usize>>::new();
    for (owner, held) in holdings.iter().enumerate() {
        for (space, units) in &held.0 {
            ranges.extend(units.seeds().map(|range| (space, range.start, range.end, owner)));
            units
                .items()
                .iter()
                .for_each(|item| items.entry((space, item)).or_default().push(owner));
        }
    }
    ranges.sort_unstable();
    let mut pairs = BTreeSet::new();
    for (at, (space, _, end, owner)) in ranges.iter().enumerate() {
        let later =
            ranges[at + 1..].iter().take_while(|(other, start, ..)| other == space && start < end);
        pairs.extend(later.map(|(.., other)| (*owner.min(other), *owner.max(other))));
    }
    for owners in items.into_values().collect::<BTreeSet<_>>() {
        for (at, owner) in owners.iter().enumerate() {
            pairs.extend(owners[at + 1..].iter().map(|other| (*owner, *other)));
        }
    }
    pairs
}
