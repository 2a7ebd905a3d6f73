//! Arms that seem to ignore their units, and pairs of arms that seem to be one.

use std::ops::ControlFlow;

use indexmap::IndexSet;

use super::{Data, join::RowView};
use crate::{rules::Column, value::Value};

/// A column's first value, and the position and condition that it is for.
struct First {
    place: (usize, usize),
    value: Value,
}

impl Data<'_> {
    /// Neither says which arm is ahead, so a pilot may show them.
    pub fn oddities(&self) -> Vec<String> {
        let mut columns: Vec<usize> =
            self.study.estimates.iter().flat_map(|estimate| estimate.columns()).collect();
        columns.sort_unstable();
        columns.dedup();
        let unit = self.study.unit_kind().key();
        let (mut found, mut seen) = (IndexSet::new(), Vec::new());
        for column in columns {
            let Column::Metric { arm, name } = &self.study.columns[column] else { continue };
            let arm = &self.study.arms[*arm].name;
            let (Some(first), constant) = self.first_and_constant(column) else { continue };
            // A rate that is all 0 or all 1 is ordinary, and to say so would show the effect.
            if constant && !matches!(first.value.as_number(), Some(0.0 | 1.0)) {
                found.insert(format!("Arm `{arm}` reports the same `{name}` for every {unit}; it may ignore its {unit}."));
            }
            for (earlier, other, metric, theirs) in &seen {
                let agree = |row: &RowView| row.column(*earlier) == row.column(column);
                // Most pairs part at their first row, which spares a join for each.
                if *metric == name
                    && !first.contradicts(theirs)
                    && self.is_always(&[*earlier, column], agree)
                {
                    found.insert(format!("Arms `{other}` and `{arm}` agree on `{name}` for every {unit}; they may be identical."));
                }
            }
            seen.push((column, arm, name, first));
        }
        found.into_iter().collect()
    }

    fn first_and_constant(&self, column: usize) -> (Option<First>, bool) {
        let mut first = None;
        let constant = self.is_always(&[column], |row| {
            let (place, value) = ((row.position, row.condition), row.column(column).to_value());
            first.get_or_insert_with(|| First { place, value: value.clone() }).value == value
        });
        (first, constant)
    }

    fn is_always(&self, columns: &[usize], mut test: impl FnMut(&RowView) -> bool) -> bool {
        let (mut rows, mut always) = (0, true);
        let searched = self.join(columns).each(0..self.units, &[], None, |row, _| {
            (rows, always) = (rows + 1, test(row));
            if always { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        searched.is_ok() && always && rows >= 3
    }
}

impl First {
    fn contradicts(&self, other: &Self) -> bool {
        self.place == other.place && self.value != other.value
    }
}
