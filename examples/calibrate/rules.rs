//! Rules with their thresholds and targets placed where a wrong verdict is most likely.
//!
//! Thresholds lie at the truth and targets a hair above it, which leaves no room for a pass to hide
//! a fail. So a pass of a hypothesis named `null…` is a false pass, and the study's fail a false fail.

use crate::{
    estimates::{Estimate, PAIRED, table},
    population::Population,
    shape::Shape,
};

const HAIR: f64 = 1e-7;

/// The text of one study for both rates, or of one for false passes and then one for false fails.
pub type Studies = Vec<String>;

fn both(null: &str, real: &str) -> String {
    format!(
        "[hypotheses.null]\nprimary = false\npass = '{null}'\n[hypotheses.real]\npass = '{real}'\n"
    )
}

/// `lower(name) > threshold`.
pub fn above(name: &str, threshold: f64) -> String {
    format!("lower({name}) > {threshold:?}")
}

pub fn below(name: &str, threshold: f64) -> String {
    format!("upper({name}) < {threshold:?}")
}

pub fn single(estimate: Estimate, population: &Population) -> Studies {
    let truth = (estimate.truth)(population);
    let study = |threshold: f64, target: f64| {
        estimate.table(target) + &format!("[hypotheses.null]\npass = '{}'\n", above("e", threshold))
    };
    let mut studies = vec![study(truth, truth + HAIR)];
    // Among ties a bound can equal the truth, and rightly rule out a target a hair above it.
    if population.shape == Shape::Tied && !estimate.value.starts_with("mean") {
        studies.push(study(truth - HAIR, truth));
    }
    studies
}

/// The true paired difference, and a distance from it that no sample spans.
fn truth_and_far(population: &Population) -> (f64, f64) {
    let truth = (PAIRED.truth)(population);
    (truth, if population.shape.is_flags() { 0.99 - truth.abs() } else { 1000.0 })
}

pub fn difference(name: &str, metric: &str, target: f64) -> String {
    table(name, &format!("mean(a.{metric} - b.{metric})"), target)
}

fn joined(word: &str, claims: [(&str, f64); 3]) -> String {
    claims.map(|(name, threshold)| above(name, threshold)).join(word)
}

pub fn three_differences(target: f64) -> String {
    ["x", "y", "z"].map(|metric| difference(metric, metric, target)).concat()
}

pub fn and(population: &Population) -> Studies {
    let (truth, far) = truth_and_far(population);
    let null = joined(" and ", [("x", truth), ("y", truth - far), ("z", truth - far)]);
    let real = joined(" and ", ["x", "y", "z"].map(|name| (name, truth)));
    vec![three_differences(truth + HAIR) + &both(&null, &real)]
}

pub fn or(population: &Population) -> Studies {
    let (truth, far) = truth_and_far(population);
    let null = joined(" or ", ["x", "y", "z"].map(|name| (name, truth)));
    let real = [above("x", truth), above("hopeless", truth + far)].join(" or ");
    let hopeless = difference("hopeless", "y", truth + far + HAIR);
    vec![three_differences(truth + HAIR) + &hopeless + &both(&null, &real)]
}

/// The paired difference, but one arm always wins on the tasks that `tasks` selects.
fn displaced(population: &Population, tasks: &str, candidate_wins: bool) -> String {
    let (lifted, lowered) = (format!("== 1 or {tasks}"), format!("== 1 and not ({tasks})"));
    match (population.shape.is_flags(), candidate_wins) {
        (true, true) => format!("mean((a.x {lifted}) - (b.x {lowered}))"),
        (true, false) => format!("mean((a.x {lowered}) - (b.x {lifted}))"),
        (false, true) => format!("mean(a.x - b.x + 1000 * ({tasks}))"),
        (false, false) => format!("mean(a.x - b.x - 1000 * ({tasks}))"),
    }
}

fn in_strata(opening: &str, truth: f64, null_value: &str, real_value: &str) -> Studies {
    let rule = |name, threshold| format!("{opening}task, {})", above(name, threshold));
    let estimates =
        table("e", real_value, truth + HAIR) + &table("other", null_value, truth + HAIR);
    vec![estimates + &both(&rule("other", truth), &rule("e", truth))]
}

pub fn every(population: &Population) -> Studies {
    let one_open = displaced(population, "task > 1", true);
    in_strata("every(", (PAIRED.truth)(population), &one_open, PAIRED.value)
}

pub fn at_least(population: &Population) -> Studies {
    let [one_won, one_lost] = [true, false].map(|wins| displaced(population, "task > 2", wins));
    in_strata("at_least(2, ", (PAIRED.truth)(population), &one_won, &one_lost)
}

pub fn equivalence(population: &Population) -> Studies {
    let (truth, far) = truth_and_far(population);
    let within = |low, high| format!("{} and {}", above("e", low), below("e", high));
    let (null, real) = (within(truth, truth + far), within(truth, truth + 2.0 * HAIR));
    vec![PAIRED.table(truth + HAIR) + &both(&null, &real)]
}

pub fn two_sided(population: &Population) -> Studies {
    let truth = (PAIRED.truth)(population);
    let null = format!("{} or {}", above("e", truth), below("e", truth));
    let real = above("e", truth);
    vec![PAIRED.table(truth + HAIR) + &both(&null, &real) + "[analysis]\nsided = 'two'\n"]
}

/// Three primary hypotheses. A false pass is a pass of either of the two that are false.
pub fn holm(population: &Population) -> Studies {
    let (truth, far) = truth_and_far(population);
    let study = |claims: [(&str, &str, f64); 3]| {
        let hypotheses = claims.map(|(name, estimate, threshold)| {
            format!("[hypotheses.{name}]\npass = '{}'\n", above(estimate, threshold))
        });
        three_differences(truth + HAIR) + &hypotheses.concat() + "[analysis]\ncorrection = 'holm'\n"
    };
    let nulls = [("sure", "x", truth - far), ("null_y", "y", truth), ("null_z", "z", truth)];
    vec![study(nulls), study(["x", "y", "z"].map(|name| (name, name, truth)))]
}

pub fn ten_looks(population: &Population) -> Studies {
    single(Estimate { keys: "[analysis]\nlooks = 10", ..PAIRED }, population)
}
