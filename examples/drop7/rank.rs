//! `rank`: a policy's order of the columns, graded against the mean of shared rollouts.

use crate::board::SIZE;
use crate::game::Game;
use crate::grade::{Grade, spearman};
use crate::json::Object;
use crate::luck::{Purpose, mix};
use crate::model::{Model, Sample, contrasts, mean};
use crate::positions::{self, Afterstate};
use crate::rules::Position;
use crate::search::{Player, Settings, Values};
use std::array;
use std::ops::Range;

/// The player that finishes a rollout: weak, but cheap.
const CONTINUATION: Settings = Settings::plain(1, 1);
/// Positions differ far more than one position's columns do, so a plain fit hardly learns to rank.
const CONTRAST_SCALE: f64 = 10.0;

pub enum Policy<'a> {
    Search(Settings<'a>),
    Model(&'a Model),
}

/// How the answer key is made.
pub struct Rollouts {
    pub every: u64,
    pub count: usize,
    pub horizon: u64,
}

/// For each legal column, the points that each rollout earned.
struct Key([Option<Vec<f64>>; SIZE]);

impl Rollouts {
    pub fn rank(&self, seed: u64, policy: &Policy) -> Object {
        let positions = positions::sampled(seed, self.every);
        let rows = positions.map(|(id, position)| self.row(seed, id, &position, policy));
        Object::of_seed(seed).with_rows(rows)
    }

    /// What a ranker learns from one game.
    pub fn samples(&self, seed: u64) -> Vec<Sample> {
        let mut samples = Vec::new();
        for (id, position) in positions::sampled(seed, self.every) {
            let columns = self.key(seed, id, &position).samples(&position);
            samples.extend(contrasts(&columns).map(|(features, target)| Sample {
                features: features.map(|x| CONTRAST_SCALE * x),
                target: CONTRAST_SCALE * target,
                outcomes: Vec::new(),
            }));
            samples.extend(columns);
        }
        samples
    }

    fn row(&self, seed: u64, id: u64, position: &Position, policy: &Policy) -> Object {
        let key = self.key(seed, id, position);
        let guess = match policy {
            Policy::Search(settings) => Player::new(*settings).values(position),
            Policy::Model(model) => model_values(model, position),
        };
        let grade = Grade::new(&guess, &key.means(0..self.count));
        let half = self.count / 2;
        let stability = spearman(&key.means(0..half), &key.means(half..self.count));
        let complete = position
            .legal_columns()
            .all(|column| key.0[column].as_ref().map(Vec::len) == Some(self.count));
        let row = Object::default()
            .with("position", id)
            .with("top1", grade.top1)
            .with("pairwise", grade.pairwise)
            .with("regret", grade.regret)
            .with("spread", grade.spread)
            .with("stability", stability)
            .with("complete", complete);
        match policy {
            Policy::Search(_) => row,
            Policy::Model(model) => row.with("covered", coverage(model, &key.samples(position))),
        }
    }

    fn key(&self, seed: u64, id: u64, position: &Position) -> Key {
        let luck = mix(Purpose::Rollouts.key(seed), id);
        let mut player = Player::new(CONTINUATION);
        Key(array::from_fn(|column| {
            // The luck does not depend on the column: that is what makes the rollouts shared.
            let rollouts = (0..self.count as u64).map(|rollout| {
                let mut game = Game::resume(*position, mix(luck, rollout));
                game.step(column);
                game.play_out(&mut player, self.horizon);
                game.score as f64
            });
            position.board.is_free(column).then(|| rollouts.collect())
        }))
    }
}

impl Key {
    fn means(&self, rollouts: Range<usize>) -> Values {
        let columns = self.0.each_ref();
        columns.map(|points| Some(mean(&points.as_ref()?[rollouts.clone()])))
    }

    /// Each column's afterstate, with what the rollouts earned beyond the move's own points.
    fn samples(&self, position: &Position) -> Vec<Sample> {
        let columns = position.legal_columns().zip(self.0.iter().flatten());
        let sample = |(column, earned): (usize, &Vec<f64>)| {
            let Afterstate { points, features } = Afterstate::new(position, column);
            Sample::new(features, earned.iter().map(|total| total - points).collect())
        };
        columns.map(sample).collect()
    }
}

pub fn model_values(model: &Model, position: &Position) -> Values {
    array::from_fn(|column| {
        position.board.is_free(column).then(|| {
            let after = Afterstate::new(position, column);
            after.points + model.predict(&after.features)
        })
    })
}

fn coverage(model: &Model, samples: &[Sample]) -> f64 {
    let errors = samples.iter().flat_map(|sample| model.errors(sample));
    let inside: Vec<f64> = errors.map(|error| model.covers(error).into()).collect();
    mean(&inside)
}
