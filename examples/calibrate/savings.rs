//! What looks and a cheap arm save, against a study of 256 units with one look.

use std::path::Path;

use foreword::{
    gate::{Advice, advise},
    record::Outcome,
    stats::{Statistic, normal_quantile},
    study::Study,
    value::{Row, Value, WALL_SECONDS},
};

use crate::{
    estimates::table,
    random::{Generator, percent, repeat},
    trial::{Reports, resolve},
};

pub const BASELINE: usize = 256;
/// The true effect over the target.
pub const EFFECTS: [f64; 3] = [0.0, 1.0, 2.0];

/// A candidate and a control whose scores are independent, and have the same mean.
pub struct Arms {
    /// Each arm's scores, or a fine grid of them if they are normal.
    scores: [Vec<f64>; 2],
    resampled: bool,
    /// Seconds for one unit.
    costs: [f64; 2],
}

#[derive(Clone, Copy)]
pub struct Design {
    pub looks: usize,
    pub factor: usize,
}

/// The means over the studies at one true effect.
pub struct Usage {
    /// The candidate's units, over [`BASELINE`].
    pub units: f64,
    /// Both arms' seconds, over the baseline's.
    pub compute: f64,
    pub passes: f64,
    pub fails: f64,
}

pub struct Saving {
    pub planned: usize,
    /// At each of [`EFFECTS`].
    pub usage: [Usage; 3],
    /// The units that `plan` expects, over [`BASELINE`], if it offers this design.
    pub advised: Option<[f64; 3]>,
}

fn mean(values: &[f64]) -> f64 {
    Statistic::Mean.of(values, &[]).expect("there are values")
}

fn centred(values: &[f64]) -> Vec<f64> {
    let center = mean(values);
    values.iter().map(|value| value - center).collect()
}

impl Arms {
    /// Arms of equal spread and cost.
    pub fn normal() -> Self {
        let grid = Vec::from_iter((0..48).map(|i| normal_quantile((f64::from(i) + 0.5) / 48.0)));
        let sd = mean(&Vec::from_iter(grid.iter().map(|z| z * z))).sqrt();
        let grid = Vec::from_iter(grid.iter().map(|z| z / sd));
        Self { scores: [grid.clone(), grid], resampled: false, costs: [1.0, 1.0] }
    }

    /// Games at depth 5 and depth 4, from keshavsaharia/drop7-bench (MIT, Keshav Saharia).
    pub fn drop7(data: &Path) -> Result<Self, csv::Error> {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Game {
            score: f64,
            wall_seconds: f64,
        }
        let read = |arm: &str| -> Result<(Vec<f64>, Vec<f64>), csv::Error> {
            let games = csv::Reader::from_path(data.join(format!("drop7/{arm}.csv")))?;
            games
                .into_deserialize()
                .map(|game| game.map(|g: Game| (g.score, g.wall_seconds)))
                .collect()
        };
        let arms = [read("d5s7")?, read("d4s7")?];
        Ok(Self {
            scores: arms.each_ref().map(|(scores, _)| centred(scores)),
            resampled: true,
            costs: arms.each_ref().map(|(_, seconds)| mean(seconds)),
        })
    }

    fn study(&self, design: Design, n: usize, target: f64) -> Study {
        let (Design { looks, factor }, pilot) =
            (design, self.scores[0].len() * self.scores[1].len());
        let estimate = table("e", "mean(a.x - b.x)", target);
        let covariate = if factor > 1 { "covariate = 'b.x'" } else { "" };
        let text = format!(
            "format = 1\n[run]\ninputs = []\ncommand = 'simulate {{arm}} {{seed}}'\n\
             [arms.a]\n[arms.b]\nunits_factor = {factor}\n\
             [cohorts.pilot]\nrole = 'pilot'\nseeds = {{ start = 0, count = {pilot} }}\n\
             [cohorts.main]\nrole = 'confirm'\nseeds = {{ start = {pilot}, count = {n} }}\n\
             {estimate}{covariate}\n[hypotheses.h]\npass = 'lower(e) > 0'\n[analysis]\nlooks = {looks}\n"
        );
        resolve(&text, None)
    }

    /// Every pair of scores once, so that designs are sized on the true spread.
    fn census(&self, study: &Study) -> Reports {
        let cohort = study.pilots().next().expect("the study has a pilot");
        let mut reports = Reports::new(study, cohort);
        let pairs =
            self.scores[0].iter().flat_map(|&a| self.scores[1].iter().map(move |&b| [a, b]));
        for (position, scores) in pairs.enumerate() {
            for (arm, table) in reports.tables.iter_mut().enumerate() {
                table.push(&Row::from_iter([
                    ("seed", cohort.units.id(position).value()),
                    ("x", Value::Number(scores[arm])),
                    (WALL_SECONDS, Value::Number(self.costs[arm])),
                ]));
            }
        }
        reports.file(study)
    }

    fn run(&self, study: &Study, effect: f64, generator: &mut Generator) -> Reports {
        let cohort = study.confirm();
        let (mut reports, mut row) = (Reports::new(study, cohort), Row::default());
        for (arm, shift) in [(0, effect), (1, 0.0)] {
            for position in 0..cohort.units.count() * study.factor(cohort, arm) {
                let score = match self.resampled {
                    true => generator.choose(&self.scores[arm]),
                    false => generator.normal(),
                };
                row.set("seed", cohort.units.id(position).value());
                row.set("x", Value::Number(score + shift));
                reports.tables[arm].push(&row);
            }
        }
        reports.file(study)
    }

    /// The effect that one look at [`BASELINE`] units detects with 80% power, and `plan`'s advice on it.
    fn target(&self) -> (f64, Advice) {
        let baseline = |target| self.study(Design { looks: 1, factor: 1 }, BASELINE, target);
        let draft = baseline(1.0);
        let floor = self.census(&draft).gate(&draft).bounds[0].floor.expect("the scores vary");
        let study = baseline(floor);
        (floor, advise(self.census(&study).as_pilot(&study)))
    }

    pub fn measure(&self, design: Design, studies: usize) -> Saving {
        let (target, advice) = self.target();
        let draft = self.study(design, BASELINE, target);
        let planned = self.census(&draft).gate(&draft).units_needed.expect("some size will do");
        let study = self.study(design, planned, target);
        let [candidate, control] = self.costs;
        let unit_cost = (candidate + design.factor as f64 * control) / (candidate + control);
        let usage = EFFECTS.map(|effect| {
            let cell = format!("{} {} {} {effect}", self.resampled, design.looks, design.factor);
            let runs = repeat(&cell, studies, |generator| {
                let (ending, judgement) =
                    self.run(&study, effect * target, generator).judge(&study);
                (ending.units as f64 / BASELINE as f64, judgement.outcome)
            });
            let units = mean(&Vec::from_iter(runs.iter().map(|(units, _)| *units)));
            Usage {
                units,
                compute: units * unit_cost,
                passes: percent(&runs, |(_, outcome)| *outcome == Outcome::Pass),
                fails: percent(&runs, |(_, outcome)| *outcome == Outcome::Fail),
            }
        });
        let mut offers = advice.designs.iter();
        let offer = offers.find(|o| (o.looks, o.units_factor) == (design.looks, design.factor));
        let advised = offer.map(|offer| offer.expected_units.map(|units| units / BASELINE as f64));
        Saving { planned, usage, advised }
    }
}
