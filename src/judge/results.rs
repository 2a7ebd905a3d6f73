//! Which rows answer which unit.

use std::{collections::BTreeMap, ops::Range};

use super::lookup::Lookup;
use crate::{
    record::{ROW_COUNT, Table},
    study::{Cohort, OnFailure, Study},
    value::{Row, UnitId},
};

/// One arm's result for one unit under one condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Slot {
    #[default]
    Pending,
    Rows {
        table: u32,
        start: u32,
        len: u32,
    },
    /// It failed for good, and the arm's `on_failure` applies.
    Failed,
}

impl Slot {
    pub fn rows(self) -> Option<(usize, Range<usize>)> {
        match self {
            Self::Rows { table, start, len } => {
                Some((table as usize, start as usize..(start + len) as usize))
            }
            _ => None,
        }
    }
}

/// A slot's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub position: usize,
    pub condition: usize,
    pub arm: usize,
}

/// The slots of one cohort.
#[derive(Clone, Debug)]
pub struct Results {
    pub cohort: Cohort,
    /// The arms that the cohort runs.
    pub arms: Vec<usize>,
    conditions: usize,
    /// By arm, then by position and condition. They grow as results come.
    slots: Vec<Vec<Slot>>,
    /// By arm, the tables that its slots point into.
    pub(super) tables: Vec<Vec<usize>>,
    /// The dropped units, each with the strictest share among the arms that drop it.
    drops: BTreeMap<usize, f64>,
    /// The positions known to be complete.
    prefix: usize,
    pub(super) lookup: Lookup,
}

/// One result as it stands in a rows file.
pub struct Recorded {
    pub id: UnitId,
    /// `None` if its condition is not one of the study's.
    pub condition: Option<usize>,
    pub rows: Range<usize>,
}

/// Splits lines of a rows file into results. An error is the first line that starts no whole result.
pub fn recorded<'a>(
    study: &'a Study,
    table: &'a Table,
    mut lines: Range<usize>,
) -> impl Iterator<Item = Result<Recorded, usize>> + 'a {
    let kind = study.unit_kind();
    let (key, count) = (table.field(kind.key()), table.field(ROW_COUNT));
    let fields: Vec<_> = study.conditions[0].iter().map(|(name, _)| table.field(name)).collect();
    let mut hint = 0;
    std::iter::from_fn(move || {
        let start = lines.next()?;
        let len = table.get(start, count).number().map_or(1, |len| len as usize).max(1);
        let id = table.get(start, key);
        let whole = len - 1 <= lines.len()
            && lines.by_ref().take(len - 1).all(|row| table.get(row, key) == id);
        let Some(id) = UnitId::recorded(kind, id).filter(|_| whole) else {
            lines = 0..0;
            return Some(Err(start));
        };
        let condition =
            study.condition_of(fields.iter().map(|field| table.get(start, *field)), hint);
        hint = condition.unwrap_or(hint);
        Some(Ok(Recorded { id, condition, rows: start..start + len }))
    })
}

impl Results {
    pub fn new(study: &Study, cohort: Cohort) -> Self {
        let slots = vec![Vec::new(); study.arms.len()];
        Self {
            arms: study.arms_of(&cohort),
            cohort,
            conditions: study.conditions.len(),
            slots,
            tables: vec![Vec::new(); study.arms.len()],
            drops: BTreeMap::new(),
            prefix: 0,
            lookup: Lookup::default(),
        }
    }

    pub fn slot(&self, place: Place) -> Slot {
        let index = place.position * self.conditions + place.condition;
        self.slots[place.arm].get(index).copied().unwrap_or_default()
    }

    /// Where an arm's result for this unit goes, if the cohort has room for it.
    pub fn place(&self, study: &Study, arm: usize, id: &UnitId, condition: usize) -> Option<Place> {
        let position = self.cohort.units.position(id)?;
        let extent = self.cohort.units.count() * study.factor(&self.cohort, arm);
        (position < extent && self.arms.contains(&arm)).then_some(Place {
            position,
            condition,
            arm,
        })
    }

    /// Fills a pending slot. The first result stands, so this is false if there is one already.
    pub fn fill(&mut self, study: &Study, place: Place, slot: Slot) -> bool {
        let (slots, index) =
            (&mut self.slots[place.arm], place.position * self.conditions + place.condition);
        if slots.len() <= index {
            slots.resize(index + 1, Slot::Pending);
        }
        if slots[index] != Slot::Pending {
            return false;
        }
        slots[index] = slot;
        if let Some((table, _)) = slot.rows()
            && !self.tables[place.arm].contains(&table)
        {
            self.tables[place.arm].push(table);
        }
        if let (Slot::Failed, &OnFailure::Drop(share)) = (slot, &study.arms[place.arm].on_failure) {
            let strictest = self.drops.entry(self.owner(study, place)).or_insert(share);
            *strictest = strictest.min(share);
        }
        true
    }

    /// Gives a result of the table numbered `table` its slot; false if it has none, or that is full.
    pub fn take(&mut self, study: &Study, arm: usize, table: usize, result: &Recorded) -> bool {
        let slot = Slot::Rows {
            table: table as u32,
            start: result.rows.start as u32,
            len: result.rows.len() as u32,
        };
        let place =
            result.condition.and_then(|condition| self.place(study, arm, &result.id, condition));
        place.is_some_and(|place| self.fill(study, place, slot))
    }

    pub fn fail(&mut self, study: &Study, arm: usize, id: &UnitId, condition: &Row) -> bool {
        let mut like = study.conditions_like(condition.iter().map(|(_, value)| value.into()));
        let condition = like.find(|&index| study.conditions[index] == *condition);
        let place = condition.and_then(|condition| self.place(study, arm, id, condition));
        place.is_some_and(|place| self.fill(study, place, Slot::Failed))
    }

    /// A unit's own position, and then those of the extra units that go with it. Each unit has its
    /// share of a cheap arm's extra units, so that every look has the same multiple of its size.
    pub fn positions(
        &self,
        study: &Study,
        arm: usize,
        position: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let extra = study.factor(&self.cohort, arm) - 1;
        let first = self.cohort.units.count() + position * extra;
        std::iter::once(position).chain(first..first + extra)
    }

    /// The unit that a position belongs to: the inverse of [`Self::positions`].
    pub fn owner(&self, study: &Study, place: Place) -> usize {
        match place.position.checked_sub(self.cohort.units.count()) {
            Some(extra) => extra / (study.factor(&self.cohort, place.arm) - 1),
            None => place.position,
        }
    }

    /// Every slot of one arm that goes with a unit.
    pub fn places(
        &self,
        study: &Study,
        arm: usize,
        unit: usize,
    ) -> impl Iterator<Item = Place> + use<> {
        let conditions = self.conditions;
        self.positions(study, arm, unit).flat_map(move |position| {
            (0..conditions).map(move |condition| Place { position, condition, arm })
        })
    }

    /// A reference arm is compared on the units that it has, and so is never waited for.
    pub fn is_complete(&self, study: &Study, unit: usize) -> bool {
        let mut awaited = self.arms.iter().filter(|&&arm| !study.arms[arm].reference);
        awaited.all(|&arm| {
            self.places(study, arm, unit).all(|place| self.slot(place) != Slot::Pending)
        })
    }

    /// The strictest share among the arms that drop this unit, if any does.
    pub fn drop_limit(&self, unit: usize) -> Option<f64> {
        self.drops.get(&unit).copied()
    }

    /// The units in the longest run of complete groups from the start of the cohort. Only a prefix
    /// is ever analysed, since short runs finish first.
    pub fn complete_prefix(&mut self, study: &Study) -> usize {
        while self.prefix < self.cohort.units.count() && self.is_complete(study, self.prefix) {
            self.prefix += 1;
        }
        self.cohort.units_in(self.cohort.group_of(self.prefix))
    }
}
