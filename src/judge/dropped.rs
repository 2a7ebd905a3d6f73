//! Standing in for dropped units.

use super::{NoSample, Sampler};
use crate::{
    rules::Quantity,
    stats::{Part, Sample, Side},
};

impl Sampler<'_> {
    /// `sample` with each dropped unit that could have counted put back as the lowest unit observed,
    /// and as the highest. `None` if no such unit was dropped.
    pub fn padded(
        &self,
        quantity: &Quantity,
        sample: &Sample,
        dropped: &[usize],
    ) -> Result<Option<[Sample; 2]>, NoSample> {
        let missing = self.eligible_units(quantity, dropped.iter().map(|&unit| unit..unit + 1));
        let (cohort, sides) = (self.data.cohort(), [Side::Lower, Side::Upper]);
        if missing.is_empty() {
            return Ok(None);
        }
        if cohort.cluster.is_none() || !matches!(sample, Sample::Compound { .. }) {
            return Ok(Some(sides.map(|side| sample.padded(missing.len(), side))));
        }
        // A unit stands in for a unit, in the dropped one's own cluster, however large that is.
        let (by_unit, units) = (self.by_unit(quantity)?, self.data.units);
        let cluster = |unit: u32| {
            cohort.group_of(
                (unit as usize).checked_sub(units).map_or(unit as usize, |copy| missing[copy]),
            ) as u32
        };
        Ok(Some(sides.map(|side| match by_unit.padded(missing.len(), side) {
            Sample::Compound { parts, formula, .. } => {
                let parts = parts.iter().map(|part| regrouped(part, cluster)).collect();
                Sample::Compound { parts, formula, units: self.data.groups() }
            }
            other => other,
        })))
    }
}

fn regrouped(part: &Part, group: impl Fn(u32) -> u32) -> Part {
    let mut rows: Vec<usize> = (0..part.x.len()).collect();
    rows.sort_by_key(|&row| group(part.unit[row]));
    let pick = |values: &[f64]| rows.iter().filter_map(|&row| values.get(row).copied()).collect();
    let unit = rows.iter().map(|&row| group(part.unit[row])).collect();
    Part { statistic: part.statistic, x: pick(&part.x), y: pick(&part.y), unit }
}
