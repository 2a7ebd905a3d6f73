//! Each estimate with its bounds, against the threshold, the target and the floor.

use std::collections::HashSet;

use super::{Concluded, group_noun, shown, strata};
use crate::{
    number::{count, counted, readable, readable_apart},
    record::{EstimateResult, GatedBound, Outcome, Validity},
    report::{
        State,
        document::{Block, Fact, Section, Text},
        figure::{Figure, Guide, GuideKind, Interval, Intervals},
        text::Tone,
        wording::{self, level},
    },
    rules::{Quantity, Test},
    study::{Estimate, Study},
};

/// More labels than this bury a plot.
const MAX_THRESHOLDS: usize = 8;

pub fn section(concluded: Concluded, state: State) -> Option<Section> {
    let Concluded { verdict, data, .. } = concluded;
    let (mut blocks, mut explained) = (Vec::new(), HashSet::new());
    for (index, (estimate, result)) in
        data.study.estimates.iter().zip(verdict.estimates.values()).enumerate()
    {
        blocks.push(heading(estimate));
        let tone = if matches!(state, State::Withdrawn | State::Superseded) {
            Tone::Strong
        } else {
            tone(concluded, index)
        };
        let strata = strata::of(concluded, index);
        let guides = guides(concluded, index);
        if result.value.is_some() {
            let whole = interval("all".into(), result, tone);
            let rows = [whole].into_iter().chain(strata.intervals()).collect();
            let caption = caption(result, &guides, &mut explained);
            blocks.push(Block::Figure(Figure::Intervals(Intervals { rows, guides }), caption));
        }
        blocks.push(Block::Facts(facts(concluded, estimate, result)));
        blocks.extend(why_unbounded(result));
        blocks.extend(strata.table());
    }
    if verdict.validity != Validity::Valid && !blocks.is_empty() {
        let warning = format!(
            "The run is {}. These figures describe the units in hand, and test nothing.",
            verdict.validity
        );
        blocks.insert(0, Block::Warning(warning.into()));
    }
    Section::of("Estimates", blocks)
}

pub fn heading(estimate: &Estimate) -> Block {
    Block::Subheading(Text::code(&estimate.name).and(" = ").and(Text::code(&estimate.text)))
}

pub fn interval(label: String, result: &EstimateResult, tone: Tone) -> Interval {
    Interval { label, lower: result.lower, value: result.value, upper: result.upper, tone }
}

/// The lower bound, the value and the upper bound, with digits enough to tell them apart.
pub fn figures(numbers: [Option<f64>; 3]) -> [String; 3] {
    let written = readable_apart(numbers.into_iter().flatten().collect());
    numbers.map(|number| number.map_or("none".into(), &written))
}

fn unit(result: &EstimateResult) -> String {
    result.unit.as_ref().map_or(String::new(), |unit| format!(" {unit}"))
}

pub fn in_words(name: &str, result: &EstimateResult) -> Text {
    let [lower, value, upper] = figures([result.lower, result.value, result.upper]);
    let (unit, level) = (unit(result), level(result.alpha));
    Text::code(name).and(match (result.value, result.lower, result.upper) {
        (None, ..) => " has no value.".into(),
        (_, None, None) => format!(" is {value}{unit}, with no bounds."),
        (_, Some(_), None) => format!(" is {value}{unit}, with a {level} lower bound of {lower}."),
        (_, None, Some(_)) => format!(" is {value}{unit}, with a {level} upper bound of {upper}."),
        _ => format!(" is {value}{unit}, with one-sided {level} bounds of {lower} and {upper}."),
    })
}

/// The colour of the outcome, if the primary hypotheses that read this estimate agree on one.
fn tone(Concluded { verdict, data, .. }: Concluded, index: usize) -> Tone {
    let mut outcomes = data.study.primaries().filter_map(|hypothesis| {
        let mut read = Vec::new();
        hypothesis.pass.reads(&mut Vec::new(), &mut read);
        read.contains(&index).then(|| verdict.hypotheses[hypothesis.name.as_str()].outcome)
    });
    let first = outcomes.next().filter(|first| outcomes.all(|other| other == *first));
    wording::tone(first.unwrap_or(Outcome::None))
}

/// The constants that `pass` rules hold this estimate against: of many, those nearest its target.
pub fn thresholds(study: &Study, index: usize) -> Vec<Guide> {
    let checks = study.hypotheses.iter().flat_map(|hypothesis| hypothesis.pass.checks());
    let mut found = Vec::from_iter(checks.filter_map(|check| match &check.test {
        Test::Claim(claim) => (claim.estimate == index).then_some(claim.threshold),
        Test::Compare { left, right, .. } => match (left, right) {
            (Quantity::Estimate(own), Quantity::Constant(constant))
            | (Quantity::Constant(constant), Quantity::Estimate(own)) => {
                (*own == index).then_some(*constant)
            }
            _ => None,
        },
        _ => None,
    }));
    found.sort_by(f64::total_cmp);
    found.dedup();
    let away = |at: &f64| (at - study.estimates[index].target.unwrap_or(0.0)).abs();
    found.sort_by(|a, b| away(a).total_cmp(&away(b)));
    found.truncate(MAX_THRESHOLDS);
    found.sort_by(f64::total_cmp);
    let written =
        readable_apart(found.iter().copied().chain(study.estimates[index].target).collect());
    let guide =
        |at| Guide { kind: GuideKind::Threshold, at, label: format!("threshold {}", written(at)) };
    found.into_iter().map(guide).collect()
}

pub fn thresholds_and_target(study: &Study, index: usize) -> Vec<Guide> {
    let mut guides = thresholds(study, index);
    if let Some(at) = study.estimates[index].target {
        let written = readable_apart(guides.iter().map(|guide| guide.at).chain([at]).collect());
        guides.push(Guide {
            kind: GuideKind::Target,
            at,
            label: format!("target {}", written(at)),
        });
    }
    guides
}

fn gated<'a>(concluded: Concluded<'a>, estimate: &Estimate) -> Option<(&'a GatedBound, f64)> {
    let bound = concluded.gate?.estimates.get(estimate.name.as_str())?;
    Some((bound, bound.floor?))
}

fn guides(concluded: Concluded, index: usize) -> Vec<Guide> {
    let study = concluded.data.study;
    let mut guides = thresholds_and_target(study, index);
    if let Some((bound, floor)) = gated(concluded, &study.estimates[index]) {
        let reach = floor.copysign(bound.target_effect - bound.threshold);
        let label = match bound.threshold + reach == floor {
            true => format!("floor {}", readable(floor)),
            false => format!("floor, {} away", readable(floor)),
        };
        let at = (bound.threshold + reach).clamp(f64::MIN, f64::MAX);
        guides.push(Guide { kind: GuideKind::Floor { from: bound.threshold }, at, label });
    }
    guides
}

/// What the marks of a plot mean, apart from those that an earlier caption has `explained`.
fn caption(result: &EstimateResult, guides: &[Guide], explained: &mut HashSet<&str>) -> Text {
    let marks = [
        (true, "The dot is the estimate, and the bar spans its bounds."),
        (result.lower.is_none() || result.upper.is_none(), "A dotted side has no bound."),
        (
            guides.iter().any(|guide| matches!(guide.kind, GuideKind::Floor { .. })),
            "Shaded: true effects too close to the threshold for the design to detect reliably.",
        ),
    ];
    let new = marks.into_iter().filter(|(drawn, meaning)| *drawn && explained.insert(meaning));
    Text::joined(new.map(|(_, meaning)| meaning.into()), " ")
}

fn why_unbounded(result: &EstimateResult) -> Option<Block> {
    let missing = match (result.value, result.lower, result.upper) {
        (None, ..) => "value",
        (_, Some(_), None) => "upper bound",
        (_, None, Some(_)) => "lower bound",
        _ => "bounds",
    };
    Some(Block::Warning(format!("No {missing}: {}.", result.reason.as_ref()?).into()))
}

fn facts(concluded: Concluded, estimate: &Estimate, result: &EstimateResult) -> Vec<Fact> {
    let [lower, value, upper] = figures([result.lower, result.value, result.upper]);
    let mut sample = counted(result.n, group_noun(concluded.data.study));
    sample.extend(result.sd.map(|sd| format!(", sd {}", readable(sd))));
    sample.extend(concluded.verdict.looks.stopped_early.then_some("; biased by the early stop"));
    let value = if result.value.is_some() { value + &unit(result) } else { value };
    let mut facts = vec![Fact::new("Value", value).gloss(sample)];
    if result.lower.or(result.upper).is_some() {
        let how = format!("each {}, {}", level(result.alpha), result.method);
        facts.push(Fact::new("Bounds", format!("{lower} to {upper}")).gloss(how));
    }
    if let Some((bound, floor)) = gated(concluded, estimate) {
        facts.push(
            Fact::new("Floor", readable(floor) + &wording::place(bound.stratum.as_deref()))
                .gloss(format!("against {}", wording::target(bound))),
        );
    }
    if result.lower.and(result.upper).and(result.observed_floor).is_some() {
        facts.push(
            Fact::new("Observed floor", shown(result.observed_floor))
                .gloss(format!("on these {}", count(result.n))),
        );
    }
    facts
}
