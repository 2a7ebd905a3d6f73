//! `imitate`: a shallow search, alone or with a learned residual, graded against a deeper one.

use crate::grade::Grade;
use crate::json::Object;
use crate::model::{Model, Sample, contrasts};
use crate::positions::{self, Afterstate};
use crate::search::{Player, Settings};

/// A lost game that only the teacher sees would swamp every other error in a least-squares fit.
const LARGEST_TARGET: f64 = 5000.0;

pub struct Lesson<'a> {
    pub every: u64,
    pub student: Settings<'a>,
    pub teacher: Settings<'a>,
}

impl Lesson<'_> {
    pub fn imitate(&self, seed: u64, residual: Option<&Model>) -> Object {
        let (mut student, mut teacher) = (Player::new(self.student), Player::new(self.teacher));
        let rows = positions::sampled(seed, self.every).map(|(id, position)| {
            let mut guess = student.values(&position);
            if let Some(model) = residual {
                for column in position.legal_columns() {
                    let correction = model.predict(&Afterstate::new(&position, column).features);
                    guess[column] = guess[column].map(|value| value + correction);
                }
            }
            let grade = Grade::new(&guess, &teacher.values(&position));
            Object::default()
                .with("position", id)
                .with("top1", grade.top1)
                .with("top2", grade.top2)
                .with("pairwise", grade.pairwise)
                .with("regret", grade.regret)
        });
        Object::of_seed(seed).with_rows(rows)
    }

    /// What a residual learns from one game: the teacher's value less the student's.
    pub fn samples(&self, seed: u64) -> Vec<Sample> {
        let (mut student, mut teacher) = (Player::new(self.student), Player::new(self.teacher));
        let mut samples = Vec::new();
        for (_, position) in positions::sampled(seed, self.every) {
            let (deep, shallow) = (teacher.values(&position), student.values(&position));
            let gap = |column: usize| {
                let features = Afterstate::new(&position, column).features;
                Some(Sample::new(features, vec![deep[column]? - shallow[column]?]))
            };
            let gaps: Vec<Sample> = position.legal_columns().filter_map(gap).collect();
            samples.extend(contrasts(&gaps).map(|(features, gap)| {
                Sample::new(features, vec![gap.clamp(-LARGEST_TARGET, LARGEST_TARGET)])
            }));
        }
        samples
    }
}
