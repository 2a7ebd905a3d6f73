//! The units of a cohort, in order.

use std::{ops::Range, sync::Arc};

use foldhash::{HashMap, HashMapExt};

use crate::{
    lease::UnitSet,
    rules::Scalar,
    value::{Row, UnitId, UnitKind},
};

/// The most results that one arm may owe one cohort: units × conditions × `units_factor`.
pub const MAX_UNITS: usize = 20_000_000;

#[derive(Clone, Debug)]
pub enum Units {
    /// Seeds or repetitions. Positions past `count` continue the range.
    Range {
        kind: UnitKind,
        start: u64,
        count: usize,
        stride: u64,
    },
    Listed(Arc<Listed>),
}

#[derive(Debug)]
pub struct Listed {
    kind: UnitKind,
    units: Vec<(UnitId, Row)>,
    positions: HashMap<UnitId, usize>,
}

impl Units {
    /// Fails with a unit that is listed twice.
    pub fn listed(kind: UnitKind, units: Vec<(UnitId, Row)>) -> Result<Self, UnitId> {
        let mut positions = HashMap::with_capacity(units.len());
        for (position, (id, _)) in units.iter().enumerate() {
            if positions.insert(id.clone(), position).is_some() {
                return Err(id.clone());
            }
        }
        Ok(Self::Listed(Listed { kind, units, positions }.into()))
    }

    pub fn kind(&self) -> UnitKind {
        match self {
            Self::Range { kind, .. } => *kind,
            Self::Listed(listed) => listed.kind,
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Range { count, .. } => *count,
            Self::Listed(listed) => listed.units.len(),
        }
    }

    pub fn id(&self, position: usize) -> UnitId {
        match self {
            Self::Range { kind: UnitKind::Seed, start, stride, .. } => {
                UnitId::Seed(start + position as u64 * stride)
            }
            Self::Range { start, .. } => UnitId::Repetition(start + position as u64),
            Self::Listed(listed) => listed.units[position].0.clone(),
        }
    }

    /// The id as a rule reads it.
    pub fn scalar(&self, position: usize) -> Scalar<'_> {
        if let Self::Listed(listed) = self
            && let UnitId::Item(item) = &listed.units[position].0
        {
            return Scalar::Text(item);
        }
        self.id(position).value().as_number().into()
    }

    /// The inverse of [`Self::id`], so it may lie past the end of a range.
    pub fn position(&self, id: &UnitId) -> Option<usize> {
        match (self, id) {
            (Self::Listed(listed), _) => listed.positions.get(id).copied(),
            (
                Self::Range { start, stride, .. },
                UnitId::Seed(number) | UnitId::Repetition(number),
            ) => {
                let offset = number.checked_sub(*start)?;
                (offset % stride == 0).then(|| usize::try_from(offset / stride).ok())?
            }
            _ => None,
        }
    }

    /// An item's other columns.
    pub fn attributes(&self, position: usize) -> Option<&Row> {
        match self {
            Self::Range { .. } => None,
            Self::Listed(listed) => Some(&listed.units[position].1),
        }
    }

    /// What opening these positions spends.
    pub fn set(&self, positions: Range<usize>) -> UnitSet {
        match self {
            Self::Range { start, stride, .. } => UnitSet::range(
                start + positions.start as u64 * stride..start + positions.end as u64 * stride,
            ),
            Self::Listed(listed) => {
                listed.units[positions].iter().map(|(id, _)| id.clone()).collect()
            }
        }
    }
}
