//! How well one valuation of the columns agrees with another.

use crate::features::dot;
use crate::model::mean;
use crate::search::{Values, ranking};

#[derive(Debug, PartialEq)]
pub struct Grade {
    /// The first choice is a best column.
    pub top1: bool,
    /// One of the first two choices is a best column.
    pub top2: bool,
    /// The share of the key's unequal pairs that are put in its order. A tie earns a half.
    pub pairwise: f64,
    /// What the first choice loses, as a share of `spread`.
    pub regret: f64,
    /// The key's best value less its worst.
    pub spread: f64,
}

impl Grade {
    /// Both must value the same columns, and at least two.
    pub fn new(guess: &Values, key: &Values) -> Self {
        // The key's values, in the order of the guess.
        let order = ranking(guess);
        let truth: Vec<f64> = order.iter().filter_map(|&column| key[column]).collect();
        let best = truth.iter().copied().fold(f64::MIN, f64::max);
        let spread = best - truth.iter().copied().fold(f64::MAX, f64::min);
        let mut credits = Vec::new();
        for later in 0..order.len() {
            for earlier in (0..later).filter(|&earlier| truth[earlier] != truth[later]) {
                credits.push(if guess[order[earlier]] == guess[order[later]] {
                    0.5
                } else {
                    f64::from(truth[earlier] > truth[later])
                });
            }
        }
        let (pairwise, regret) =
            if spread > 0.0 { (mean(&credits), (best - truth[0]) / spread) } else { (1.0, 0.0) };
        Self { top1: truth[0] == best, top2: truth[..2].contains(&best), pairwise, regret, spread }
    }
}

/// Spearman's correlation with ties at their mean rank, or 0 if either side is constant.
pub fn spearman(a: &Values, b: &Values) -> f64 {
    let (a, b) = (centred_ranks(a), centred_ranks(b));
    let scale = (dot(&a, &a) * dot(&b, &b)).sqrt();
    if scale > 0.0 { dot(&a, &b) / scale } else { 0.0 }
}

fn centred_ranks(values: &Values) -> Vec<f64> {
    let legal = || values.iter().flatten();
    let rank = |x| legal().map(|y| f64::from(x > y) - f64::from(x < y)).sum::<f64>();
    legal().map(rank).collect()
}
