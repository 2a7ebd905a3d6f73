//! Linear models: ridge regression, and the text that they are saved as.

use crate::features::{COUNT, Features, NAMES, dot};
use std::fmt;

/// The penalty on each weight, as a share of its feature's sum of squares.
const RIDGE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Lifetime,
    Ranker,
    Residual,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lifetime => "lifetime",
            Self::Ranker => "ranker",
            Self::Residual => "residual",
        }
    }
}

pub struct Sample {
    pub features: Features,
    /// What the fit aims at.
    pub target: f64,
    /// What errors are measured on, such as the rollouts whose mean is `target`.
    pub outcomes: Vec<f64>,
}

impl Sample {
    pub fn new(features: Features, outcomes: Vec<f64>) -> Self {
        Self { features, target: mean(&outcomes), outcomes }
    }
}

/// How each of a position's columns differs from their mean, which is all that orders them.
pub fn contrasts(columns: &[Sample]) -> impl Iterator<Item = (Features, f64)> {
    let count = columns.len() as f64;
    let mut total = [0.0; COUNT];
    for column in columns {
        add_scaled(&mut total, &column.features, 1.0);
    }
    let centre = total.map(|sum| sum / count);
    let mean_target = columns.iter().map(|column| column.target).sum::<f64>() / count;
    columns.iter().map(move |column| {
        let mut features = column.features;
        add_scaled(&mut features, &centre, -1.0);
        (features, column.target - mean_target)
    })
}

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    kind: Kind,
    weights: Features,
    /// The 10% and 90% quantiles of the training errors: a nominal 80% interval.
    interval: [f64; 2],
}

impl Model {
    /// The samples must hold at least one outcome.
    pub fn fit(kind: Kind, samples: &[&Sample]) -> Self {
        let mut gram = [[0.0; COUNT]; COUNT];
        let mut moments = [0.0; COUNT];
        for sample in samples {
            add_scaled(&mut moments, &sample.features, sample.target);
            for (row, &x) in gram.iter_mut().zip(&sample.features) {
                add_scaled(row, &sample.features, x);
            }
        }
        for (i, row) in gram.iter_mut().enumerate() {
            // The last term gives a feature that is always zero a weight of zero.
            row[i] += RIDGE * row[i] + 1e-6;
        }
        let mut model = Self { kind, weights: solve(gram, moments), interval: [0.0; 2] };
        let mut errors: Vec<f64> = samples.iter().flat_map(|s| model.errors(s)).collect();
        errors.sort_by(f64::total_cmp);
        model.interval = [1, 9].map(|tenths| errors[errors.len() * tenths / 10]);
        model
    }

    pub fn predict(&self, features: &Features) -> f64 {
        dot(&self.weights, features)
    }

    pub fn errors(&self, sample: &Sample) -> impl Iterator<Item = f64> {
        let predicted = self.predict(&sample.features);
        sample.outcomes.iter().map(move |outcome| outcome - predicted)
    }

    pub fn covers(&self, error: f64) -> bool {
        (self.interval[0]..=self.interval[1]).contains(&error)
    }

    pub fn parse(kind: Kind, text: &str) -> Result<Self, String> {
        let mut lines = text.lines();
        let header = format!("drop7 {}", kind.name());
        if lines.next() != Some(&header) {
            return Err(format!("line 1 should be `{header}`"));
        }
        let mut line_number = 1;
        let mut read = |name: &str| {
            line_number += 1;
            let value = lines.next().and_then(|line| line.strip_prefix(name));
            value
                .and_then(|value| value.trim().parse::<f64>().ok())
                .filter(|value| value.is_finite())
                .ok_or_else(|| format!("line {line_number} should be `{name}` and a number"))
        };
        let interval = [read("error_low")?, read("error_high")?];
        let mut weights = [0.0; COUNT];
        for (weight, name) in weights.iter_mut().zip(NAMES) {
            *weight = read(name)?;
        }
        Ok(Self { kind, weights, interval })
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "drop7 {}", self.kind.name())?;
        writeln!(f, "error_low {}", self.interval[0])?;
        writeln!(f, "error_high {}", self.interval[1])?;
        let mut weights = NAMES.iter().zip(self.weights);
        weights.try_for_each(|(name, weight)| writeln!(f, "{name} {weight}"))
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn add_scaled(total: &mut Features, features: &Features, scale: f64) {
    for (sum, x) in total.iter_mut().zip(features) {
        *sum += scale * x;
    }
}

/// Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve(mut matrix: [Features; COUNT], mut right: Features) -> Features {
    for i in 0..COUNT {
        let pivot = matrix[i];
        for other in (0..COUNT).filter(|&other| other != i) {
            let scale = -matrix[other][i] / pivot[i];
            add_scaled(&mut matrix[other], &pivot, scale);
            right[other] += scale * right[i];
        }
    }
    std::array::from_fn(|i| right[i] / matrix[i][i])
}
