//! The floors held against their targets, and how a floor falls as the cohort grows.

use super::{Subject, group_noun, shown, strata};
use crate::{
    judge::{Course, Data, Sampler},
    number::{count, counted, duration, readable, significant},
    record::{Gate, GatedBound, Projection},
    report::{
        document::{Block, Fact, Section, Text, table},
        figure::{Curve, Figure, Guide, GuideKind, Stop},
        text::Tone,
        wording,
    },
    stats::{Fit, Goal, Side, floor_from_sd},
    study::{Estimate, Study},
};

const CURVE_STEPS: i32 = 28;

pub fn section(subject: &Subject, gate: &Gate) -> Option<Section> {
    let noun = group_noun(subject.study);
    let source = match gate.pilot_units {
        0 => "`min_sd` alone".into(),
        units if subject.study.pilots().next().is_some() => {
            format!("a pilot of {}", counted(units, noun))
        }
        units => format!("the spread of the first {}", counted(units, &format!("confirm {noun}"))),
    };
    let mut blocks = vec![Block::Prose(Text::sentence(&format!(
        "{} Here it comes from {source}.",
        wording::FLOOR
    )))];
    let binding = wording::binding(gate);
    let points = binding.and_then(|bound| points(subject, gate, bound));
    if let Some((bound, points)) = binding.zip(points.as_ref()) {
        let caption = Text::from("The floor of ")
            .and(rule(bound))
            .and(" against the size of the cohort. The gate admits a floor in the shaded band.");
        blocks.push(Block::Figure(Figure::Curve(curve(gate, bound, points.clone())), caption));
    }
    let rows = gate.bounds.iter().map(|bound| {
        let numbers = [
            shown(bound.floor),
            readable(bound.distance),
            shown(bound.sd),
            format!("{}%", significant(100.0 * bound.power, 3)),
            bound.units_needed.map_or("none".into(), count),
        ];
        [rule(bound)].into_iter().chain(numbers.map(Text::from)).collect()
    });
    blocks.extend(table(&["Bound", "Floor", "To detect", "SD", "Power", "Units needed"], 1, rows));
    let mut reasons = gate
        .bounds
        .iter()
        .filter_map(|bound| Some((bound, bound.reason.as_ref()?)))
        .collect::<Vec<_>>();
    reasons.dedup_by_key(|(bound, reason)| (&bound.rule, *reason));
    let reasons = reasons.into_iter().take(crate::report::document::MAX_ROWS);
    blocks.extend(
        reasons.map(|(bound, reason)| Block::Warning(rule(bound).and(format!(": {reason}.")))),
    );
    if subject.replay.verdict.is_none() {
        blocks.extend(cost(gate));
    }
    if let Some(points) = points.filter(|_| !gate.admitted) {
        let rows = points
            .into_iter()
            .step_by(4)
            .map(|(units, floor)| vec![readable(units).into(), readable(floor).into()]);
        blocks.push(Block::Folded(
            "The floor at other sizes".into(),
            table(&["Units", "Floor"], 1, rows),
        ));
    }
    Section::of("Detection floor", blocks)
}

fn rule(bound: &GatedBound) -> Text {
    Text::code(&bound.rule).and(wording::place(bound.stratum.as_deref()))
}

fn cost(gate: &Gate) -> Vec<Block> {
    let Some(cost) = &gate.cost else { return Vec::new() };
    let fact = |which: &str, units: usize, time: &Projection| {
        Fact::new(
            format!("Time for the {} {which}", count(units)),
            format!("{} on one job", duration(time.wall_seconds)),
        )
        .gloss(format!("90% range {} to {}", duration(time.low), duration(time.high)))
    };
    let mut facts = vec![fact("planned", gate.units, &cost.planned)];
    facts.extend(
        gate.units_needed.zip(cost.needed).map(|(units, time)| fact("needed", units, &time)),
    );
    let unmeasured = wording::unmeasured(cost).map(|note| Block::Aside(Text::sentence(&note)));
    [Block::Facts(facts)].into_iter().chain(unmeasured).collect()
}

fn curve(gate: &Gate, bound: &GatedBound, points: Vec<(f64, f64)>) -> Curve {
    let stop = |which: &str, units: usize, floor, tone| Stop {
        units: units as f64,
        floor,
        label: format!("{} {which}", count(units)),
        tone,
    };
    let tone = if bound.admitted { Tone::Good } else { Tone::Doubtful };
    let mut stops =
        Vec::from_iter(bound.floor.map(|floor| stop("planned", gate.units, floor, tone)));
    let needed = bound.units_needed.and_then(|needed| {
        Some((needed, points.iter().find(|(units, _)| *units == needed as f64)?.1))
    });
    stops.extend(
        needed
            .filter(|(units, _)| *units != gate.units)
            .map(|(units, floor)| stop("needed", units, floor, Tone::Strong)),
    );
    let target = Guide {
        kind: GuideKind::Target,
        at: bound.distance,
        label: format!("to detect {}", readable(bound.distance)),
    };
    Curve { points, target, stops }
}

/// Cohort sizes and their floors, by the gate's own arithmetic with the cost of looks held at the
/// planned design's. `None` unless that arithmetic gives back the floor on the record.
fn points(subject: &Subject, gate: &Gate, bound: &GatedBound) -> Option<Vec<(f64, f64)>> {
    let study = subject.study;
    let estimate = study.estimates.iter().find(|estimate| estimate.name == bound.estimate)?;
    let planned = goal(study, estimate, bound);
    let needed = bound.units_needed.unwrap_or(gate.units);
    let (least, most) =
        ((gate.units.min(needed) / 2).max(4) as f64, gate.units.max(needed) as f64 * 2.5);
    let steps = (0..=CURVE_STEPS)
        .map(|step| least * libm::pow(most / least, f64::from(step) / f64::from(CURVE_STEPS)));
    let mut sizes: Vec<usize> =
        steps.map(|size| size.round() as usize).chain([gate.units, needed]).collect();
    sizes.sort_unstable();
    sizes.dedup();
    let trace = |floor: &dyn Fn(&Goal) -> Option<f64>| {
        (floor(&planned)? == bound.floor? && bound.distance > 0.0).then_some(())?;
        let point = |&size: &usize| {
            let share = (size as u128 * bound.units as u128 / gate.units as u128) as usize;
            Some((size as f64, floor(&Goal { planned: share, ..planned }).filter(|_| share > 2)?))
        };
        Some(sizes.iter().filter_map(point).collect::<Vec<_>>()).filter(|points| points.len() > 1)
    };
    if gate.pilot_units == 0 {
        let pilot = match study.pilots().map(|cohort| cohort.groups()).sum() {
            0 => study.confirm().group_of(Course::pilot_units(study)),
            groups => groups,
        };
        return trace(&|goal| Some(floor_from_sd(bound.sd?, Some(pilot.max(2)), goal).floor));
    }
    subject.history().with_pilot(|pilot| {
        candidate_strata(pilot, bound).iter().find_map(|stratum| {
            let sample = Sampler { data: pilot, stratum, projection: 1.0 }.pilot(estimate).ok()?;
            let fit = Fit::new(sample, estimate.settings);
            trace(&|goal| Some(fit.floor(goal).ok()?.floor))
        })
    })?
}

/// The gate reads the bound's own stratum of the pilot, or the whole where that is too thin.
fn candidate_strata(pilot: Data, bound: &GatedBound) -> Vec<strata::Fixed> {
    let mut found = vec![Vec::new()];
    for hypothesis in pilot.study.primaries().filter(|_| bound.stratum.is_some()) {
        strata::walk(pilot, &hypothesis.pass, &mut Vec::new(), &mut |_, stratum| {
            found.extend((pilot.label(stratum) == bound.stratum).then(|| stratum.clone()));
        });
    }
    found
}

fn goal(study: &Study, estimate: &Estimate, bound: &GatedBound) -> Goal {
    let mut covariate = Vec::new();
    estimate.covariate.iter().for_each(|expr| expr.columns(&mut covariate));
    let cheap = study.arms_in(&covariate).first().map(|&arm| &study.arms[arm]);
    Goal {
        method: study.floor.method,
        alpha: bound.alpha,
        power: bound.power,
        inflation: bound.inflation,
        planned: bound.units,
        min_sd: estimate.min_sd.unwrap_or(0.0),
        side: if bound.target_effect > bound.threshold { Side::Lower } else { Side::Upper },
        threshold: bound.threshold,
        target: bound.target_effect,
        units_factor: cheap.map_or(1.0, |arm| arm.units_factor as f64),
    }
}
