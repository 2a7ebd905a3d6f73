//! The floor of one demanded bound.

use super::Demand;
use crate::{
    judge::{Course, Data, Sampler, Stratum},
    number::counted,
    problem::Problem,
    record::GatedBound,
    rules::{Column, Quantity},
    stats::{
        self, Fit, Floor, Formula, Goal, MIN_VALUES, Part, Requested, Sample, Statistic,
        floor_from_sd, look_sizes, settle_with_looks,
    },
    study::{Estimate, HALF, Study},
};

pub const MIN_STRATUM_PILOT: usize = 3;

/// The groups of a cohort that the plan lets into this stratum and the estimate's filters.
pub fn eligible(data: Data, estimate: &Estimate, stratum: &Stratum, units: usize) -> usize {
    let mut filtered = !stratum.is_empty();
    estimate
        .value
        .walk(&mut |part| filtered |= matches!(part, Quantity::Summary(s) if s.filter.is_some()));
    match filtered {
        true => {
            let units = Sampler { data, stratum, projection: 1.0 }
                .eligible_units(&estimate.value, std::iter::once(0..units));
            units.chunk_by(|a, b| data.cohort().group_of(*a) == data.cohort().group_of(*b)).count()
        }
        false => data.cohort().group_of(units),
    }
}

fn planned(demand: &Demand, confirm: Data) -> usize {
    let estimate = &confirm.study.estimates[demand.claim.estimate];
    eligible(confirm, estimate, &demand.stratum, confirm.cohort().units.count())
}

/// The bound with its floor, given how a goal is turned into one. `share` of the cohort counts.
fn gated(
    demand: &Demand,
    confirm: Data,
    share: f64,
    floor: impl Fn(&Goal) -> Result<Floor, String>,
) -> GatedBound {
    let study = confirm.study;
    let (estimate, claim) = (&study.estimates[demand.claim.estimate], demand.claim);
    let target = estimate.target.unwrap_or(claim.threshold);
    let mut covariate = Vec::new();
    estimate.covariate.iter().for_each(|expr| expr.columns(&mut covariate));
    let goal = |cohort: usize| Goal {
        method: study.floor.method,
        alpha: demand.levels.pass,
        power: demand.power,
        inflation: stats::inflation(
            demand.levels.pass,
            demand.early_fail_alpha(target),
            demand.power,
            &look_sizes(cohort, study.analysis.looks),
        ),
        // The allowance keeps a share such as 1/3 from losing a unit to rounding.
        planned: (cohort as f64 * share + 1e-6) as usize,
        min_sd: estimate.min_sd.unwrap_or(0.0),
        side: claim.side,
        threshold: claim.threshold,
        target,
        units_factor: study
            .arms_in(&covariate)
            .first()
            .map_or(1.0, |&arm| study.arms[arm].units_factor as f64),
    };
    let as_planned = goal(confirm.cohort().groups());
    let found = floor(&as_planned);
    let cohort_for = |floor: &Floor| {
        Some((floor.units_needed? as f64 / share - 1e-6).ceil())
            .filter(|n| *n < 1e13)
            .map(|n| n as usize)
    };
    let mut units_needed = found.as_ref().ok().and_then(cohort_for);
    if study.analysis.looks > 1 {
        let at = |cohort| {
            let found = floor(&goal(cohort)).ok()?;
            Some(Floor { units_needed: cohort_for(&found), ..found })
        };
        units_needed = units_needed.and_then(|guess| settle_with_looks(guess, at));
    }
    let reason = match &found {
        _ if as_planned.distance() <= 0.0 => {
            Some("the target is not on this bound's passing side".into())
        }
        Err(reason) => Some(reason.clone()),
        Ok(floor) if !floor.admitted && floor.floor <= as_planned.distance() => Some(format!(
            "going by the pilot, {} would give its method too few different values for a bound",
            counted(as_planned.planned, "unit")
        )),
        Ok(_) => None,
    };
    let found = found.ok();
    GatedBound {
        hypothesis: demand.hypothesis.name.to_string(),
        estimate: estimate.name.to_string(),
        rule: demand.check.text.clone(),
        stratum: confirm.label(&demand.stratum),
        method: None,
        alpha: as_planned.alpha,
        power: as_planned.power,
        inflation: as_planned.inflation,
        units: as_planned.planned,
        threshold: as_planned.threshold,
        target_effect: as_planned.target,
        distance: as_planned.distance() + 0.0,
        sd: found.map(|floor| floor.sd),
        floor: found.map(|floor| floor.floor),
        units_needed,
        admitted: found.is_some_and(|floor| floor.admitted),
        reason,
    }
}

pub fn from_pilot(demand: &Demand, confirm: Data, pilot: Data) -> GatedBound {
    let study = confirm.study;
    let estimate = &study.estimates[demand.claim.estimate];
    // Halves are alike by design, so the whole pilot speaks for each; and it speaks for a stratum
    // that it has next to nothing of.
    let is_half =
        |column: usize| matches!(&study.columns[column], Column::Attribute(name) if name == HALF);
    let mut stratum = demand.stratum.clone();
    stratum.retain(|(column, _)| !is_half(*column));
    if eligible(pilot, estimate, &stratum, pilot.units) < MIN_STRATUM_PILOT {
        // Conditions and row ids stay: pooling over those would average away a unit's spread.
        let of_every_unit = |column: usize| {
            !study.is_planned(column)
                || matches!(&study.columns[column], Column::Attribute(name) if study.conditions[0].get(name).is_some())
        };
        stratum.retain(|(column, _)| of_every_unit(*column));
    }
    let (planned, piloted) =
        (planned(demand, confirm), eligible(pilot, estimate, &stratum, pilot.units));
    let sampler = Sampler {
        data: pilot,
        stratum: &stratum,
        projection: planned as f64 / piloted.max(1) as f64,
    };
    let fit = sampler.pilot(estimate).map(|sample| Fit::new(sample, estimate.settings));
    // A filter on the arms' results keeps as much of the cohort as it kept of the pilot.
    let kept = fit.as_ref().map_or(1.0, |fit| fit.n() as f64 / piloted.max(1) as f64);
    // A smaller cluster than the pilot's may have a larger variance, at most in proportion.
    let size =
        |data: Data, units: usize| units as f64 / data.cohort().group_of(units).max(1) as f64;
    let weight =
        (size(confirm, confirm.cohort().units.count()) / size(pilot, pilot.units)).min(1.0);
    let share = weight * kept * planned as f64 / confirm.cohort().groups() as f64;
    let bound = gated(demand, confirm, share, |goal| match &fit {
        Ok(fit) => fit.floor(goal).map_err(|reason| reason.to_string()),
        Err(reason) => Err(format!("on the pilot, {reason}")),
    });
    let fit = fit.ok();
    let unsized_total = !bound.admitted && fit.as_ref().is_some_and(Fit::is_total);
    let reason = bound.reason.or(unsized_total.then(|| {
        "a sum's floor grows with the cohort, so more units cannot reach the same target; \
         state it as mean(...) to see the units needed"
            .into()
    }));
    GatedBound { method: fit.map(|fit| fit.method()), reason, ..bound }
}

pub fn from_min_sd(demand: &Demand, confirm: Data) -> Option<GatedBound> {
    let study = confirm.study;
    let sd = study.estimates[demand.claim.estimate].min_sd?;
    let pilot = match study.pilots().map(|cohort| cohort.groups()).sum() {
        0 => confirm.cohort().group_of(Course::pilot_units(study)),
        groups => groups,
    };
    let share = planned(demand, confirm) as f64 / confirm.cohort().groups() as f64;
    Some(gated(demand, confirm, share, |goal| Ok(floor_from_sd(sd, Some(pilot.max(2)), goal))))
}

pub fn too_small(demand: &Demand, confirm: Data) -> Option<Problem> {
    let study = confirm.study;
    let estimate = &study.estimates[demand.claim.estimate];
    let units = planned(demand, confirm);
    let (cause, help) = match estimate.settings.method {
        Requested::Auto
            if study.is_rate(estimate) && has_one_row_each(study, estimate) && units > 0 =>
        {
            return None;
        }
        Requested::Auto if units >= MIN_VALUES => {
            (quantile_fault(demand, study, estimate, units)?, "use more units".into())
        }
        Requested::Auto => (
            format!("the default method needs {MIN_VALUES}"),
            format!(
                "use more units, or set method = \"t\" in [estimates.{}] to assume normality\n\
                 a 0/1 metric needs neither, once it is written as a comparison: `mean(arm.ok == 1)`",
                estimate.name
            ),
        ),
        _ if units < MIN_STRATUM_PILOT => {
            (format!("a floor needs {MIN_STRATUM_PILOT}"), "use more units".into())
        }
        _ => return None,
    };
    let place =
        confirm.label(&demand.stratum).map_or(String::new(), |label| format!(" where {label}"));
    let message =
        format!("this bound would rest on {}{place}: {cause}", counted(units, "independent unit"));
    Some(
        study
            .at_check(&["hypotheses", &demand.hypothesis.name, "pass"], demand.check, message)
            .help(help),
    )
}

fn has_one_row_each(study: &Study, estimate: &Estimate) -> bool {
    let many = |arm: &usize| !study.arms[*arm].reading.row_id.is_empty();
    study.conditions.len() == 1
        && study.confirm().cluster.is_none()
        && !study.arms_in(&estimate.columns()).iter().any(many)
}

/// Why a lone quantile would have no bound even if no two values were tied.
fn quantile_fault(
    demand: &Demand,
    study: &Study,
    estimate: &Estimate,
    units: usize,
) -> Option<String> {
    const ALWAYS_ENOUGH: usize = 100_000;
    let Quantity::Summary(summary) = &estimate.value else { return None };
    if !matches!(summary.statistic, Statistic::Quantile(_))
        || units > ALWAYS_ENOUGH
        || !has_one_row_each(study, estimate)
    {
        return None;
    }
    let unit: Vec<u32> = (0..units as u32).collect();
    let part = Part {
        statistic: summary.statistic,
        x: unit.iter().copied().map(f64::from).collect(),
        y: Vec::new(),
        unit,
    };
    let ideal = Fit::new(
        Sample::Compound { parts: vec![part], formula: Formula::Part(0), units },
        estimate.settings,
    );
    ideal.bound(demand.claim.side, demand.levels.pass).err().map(|reason| reason.to_string())
}
