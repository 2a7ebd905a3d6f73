//! What a board is worth, in points, where the search stops.

use crate::features::{self, BASIC, dot};
use crate::model::Model;
use crate::rules::{MOVES_PER_RISE, Outcome, RISE_POINTS};

/// Fixed weights for numbered, cracked and solid discs, stuck discs, high discs and danger.
const REFERENCE: [f64; BASIC] = [-1000.0, -2500.0, -4000.0, -1500.0, -500.0, -30.0];
const POINTS_PER_MOVE: f64 = RISE_POINTS as f64 / MOVES_PER_RISE as f64;

#[derive(Clone, Copy)]
pub enum Leaf<'a> {
    Reference,
    /// `weight` of the points that the model's remaining lifetime earns, and the rest reference.
    Blend {
        lifetime: &'a Model,
        weight: f64,
    },
}

impl Leaf<'_> {
    pub fn value(&self, outcome: &Outcome) -> f64 {
        let (board, until_rise) = (&outcome.board, outcome.until_rise);
        match *self {
            Self::Reference => dot(&REFERENCE, &features::basic(board, until_rise)),
            Self::Blend { lifetime, weight } => {
                let features = features::all(board, until_rise);
                let learned = POINTS_PER_MOVE * lifetime.predict(&features);
                (1.0 - weight) * dot(&REFERENCE, &features[..BASIC]) + weight * learned
            }
        }
    }
}
