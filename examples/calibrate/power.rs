//! How often a design that the gate sized from a pilot of 16 passes when the target is true.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use foreword::{record::Outcome, study::Study};

use crate::{
    cases::{FLAGS, LOGNORMAL, NORMAL},
    estimates::*,
    population::{Layout, Population},
    random::{percent, repeat},
    rules::{above, below, three_differences},
};

/// A study whose targets are true.
pub struct Design {
    pub name: String,
    pub population: Population,
    /// Its estimates and hypotheses, with thresholds this many times as far from the targets.
    rules: Box<dyn Fn(f64) -> String + Sync>,
}

pub struct Power {
    /// In percent. A study that the gate could not size has not passed.
    pub passes: f64,
    pub mean_units: f64,
}

/// `distance` suits a study of about forty units.
fn bound(estimate: Estimate, population: Population, distance: f64, note: &str) -> Design {
    let truth = (estimate.truth)(&population);
    let claim = if distance > 0.0 { above } else { below };
    let rules = move |scale: f64| {
        let pass = claim("e", truth - scale * distance);
        estimate.table(truth) + &format!("[hypotheses.h]\npass = '{pass}'\n")
    };
    Design { name: format!("{}{note}", estimate.name), population, rules: Box::new(rules) }
}

/// `hypotheses` is given the true paired difference and the distance to a threshold.
fn shaped(name: &str, population: Population, hypotheses: fn(f64, f64) -> String) -> Design {
    let truth = (PAIRED.truth)(&population);
    let estimates =
        if population.metrics > 1 { three_differences(truth) } else { PAIRED.table(truth) };
    let rules = move |scale: f64| estimates.clone() + &hypotheses(truth, 0.75 * scale);
    Design { name: name.into(), population, rules: Box::new(rules) }
}

fn claim(name: &str, pass: String) -> String {
    format!("[hypotheses.{name}]\npass = '{pass}'\n")
}

pub fn designs() -> Vec<Design> {
    let normal = NORMAL.1;
    let wide = Population { metrics: 3, ..normal };
    let cheap = Population { correlation: 0.0, factor: 4, ..normal };
    let close = Population { correlation: 0.9, ..normal };
    let looks = PAIRED.with("paired mean, ten looks", "[analysis]\nlooks = 10");
    vec![
        bound(PAIRED, normal, 0.55, ""),
        bound(looks, normal, 0.55, ""),
        bound(ADJUSTED, cheap, 0.7, ""),
        bound(PAIRED, normal.laid_out(Layout::ManyRows), 0.6, ", many rows"),
        bound(PAIRED, FLAGS.1, 0.25, " of 0/1"),
        bound(MEAN, FLAGS.1, 0.2, " of 0/1"),
        bound(PAIRED, LOGNORMAL.1, 0.33, " on lognormal ½, lower bound"),
        bound(PAIRED, LOGNORMAL.1, -0.33, " on lognormal ½, upper bound"),
        bound(RATIO, normal, 0.0065, ""),
        bound(GEOMEANS, normal, 0.0065, ""),
        bound(IQM, normal, 0.7, ""),
        bound(MEDIAN, normal, 0.9, ""),
        bound(MEDIANS, normal, 1.0, ""),
        bound(P90, normal, 1.1, ", lower bound"),
        bound(P90, normal, -1.1, ", upper bound"),
        bound(SD, normal, -1.0, ", upper bound"),
        bound(CORR, normal, 0.5, ""),
        bound(CORR, close, 0.2, " of 0.9"),
        bound(SPEARMAN, normal, 0.48, ""),
        shaped("equivalence", normal, |truth, gap| {
            claim("h", format!("{} and {}", above("e", truth - gap), below("e", truth + gap)))
        }),
        shaped("`every` half", normal, |truth, gap| {
            claim("h", format!("every(half, {})", above("e", truth - gap)))
        }),
        shaped("`and` of 3", wide, |truth, gap| {
            claim("h", ["x", "y", "z"].map(|name| above(name, truth - gap)).join(" and "))
        }),
    ]
}

pub fn measure(design: &Design, scale: f64, studies: usize) -> Power {
    let (population, rules) = (&design.population, (design.rules)(scale));
    let draft = population.study(64, &rules);
    let pilot = draft.pilots().next().expect("the study has a pilot");
    let by_size = Mutex::new(HashMap::<usize, Arc<Study>>::new());
    let sized = |n: usize| {
        let mut known = by_size.lock().expect("no simulation panics");
        known.entry(n).or_insert_with(|| population.study(n, &rules).into()).clone()
    };
    let runs = repeat(&format!("{} {scale}", design.name), studies, |generator| {
        let n = population.run(&draft, pilot, generator).gate(&draft).units_needed?;
        let study = sized(n);
        let (_, judgement) = population.run(&study, study.confirm(), generator).judge(&study);
        Some((n, judgement.outcome))
    });
    let sized: Vec<_> = runs.iter().flatten().collect();
    Power {
        passes: percent(&runs, |run| matches!(run, Some((_, Outcome::Pass)))),
        mean_units: sized.iter().map(|(n, _)| *n as f64).sum::<f64>() / sized.len() as f64,
    }
}
