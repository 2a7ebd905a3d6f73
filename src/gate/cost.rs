//! What a cohort will cost, going by what its pilot did.

use crate::{
    judge::{Data, Place},
    record::{Cost, Gate, Projection},
    stats::{Statistic, t_quantile},
    value::CPU_SECONDS,
};

/// Seconds that one arm took on each group of the pilot; `None` unless every result says.
fn seconds(pilot: Data, arm: usize, field: &str) -> Option<Vec<f64>> {
    let mut groups = vec![0.0; pilot.groups()];
    let mut any = false;
    for position in 0..pilot.units {
        for condition in 0..pilot.study.conditions.len() {
            if let Some((table, rows)) =
                pilot.results.slot(Place { position, condition, arm }).rows()
            {
                let table = &pilot.tables[table];
                let seconds = table
                    .get(rows.start, table.field(field))
                    .number()
                    .filter(|s| (0.0..1e15).contains(s))?;
                groups[pilot.cohort().group_of(position)] += seconds;
                any = true;
            }
        }
    }
    any.then_some(groups)
}

fn mean(values: &[f64]) -> f64 {
    Statistic::Mean.of(values, &[]).unwrap_or(0.0)
}

pub fn project(pilot: Data, gate: &Gate) -> Option<Cost> {
    let study = pilot.study;
    let (mut wall, mut cpu) = (vec![0.0; pilot.groups()], Some(0.0));
    let (mut measured, mut unmeasured) = (false, Vec::new());
    for index in study.arms_of(study.confirm()) {
        let arm = &study.arms[index];
        let factor = arm.units_factor as f64;
        match seconds(pilot, index, &arm.wall_field).filter(|_| !arm.reference) {
            Some(own) => {
                wall.iter_mut().zip(own).for_each(|(total, seconds)| *total += factor * seconds);
                cpu = cpu
                    .zip(seconds(pilot, index, CPU_SECONDS))
                    .map(|(total, own)| total + factor * mean(&own));
                measured = true;
            }
            None => unmeasured.extend(arm.invocation().map(|_| arm.name.to_string())),
        }
    }
    let (wall_seconds, groups) = (mean(&wall), wall.len() as f64);
    let error = Statistic::Sd
        .of(&wall, &[])
        .map_or(0.0, |sd| t_quantile(0.95, groups - 1.0) * sd / groups.sqrt());
    let per_unit = Projection {
        wall_seconds,
        low: (wall_seconds - error).max(0.0),
        high: wall_seconds + error,
        cpu_seconds: cpu,
    };
    // The time of the only arm, where a rule reads it, is the estimate itself.
    let discloses = matches!(pilot.results.arms[..], [only] if study.arms[only].reads_field(&study.arms[only].wall_field));

    (measured && !discloses).then(|| Cost {
        per_unit,
        planned: per_unit.times(gate.units as f64),
        needed: gate.units_needed.map(|units| per_unit.times(units as f64)),
        unmeasured,
    })
}
