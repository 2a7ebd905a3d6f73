//! The positions that models are trained and graded on.

use crate::board::SIZE;
use crate::features::{self, COUNT, Features};
use crate::game::{DEFAULT_MAX_MOVES, Game};
use crate::luck::Strata;
use crate::model::add_scaled;
use crate::rules::Position;
use crate::search::{Player, Settings};

/// One fixed player supplies the positions, so that every policy is graded on the same ones.
const SOURCE: Settings = Settings::plain(2, 3);

/// Every position of the seed's game, in order.
pub fn whole_game(seed: u64) -> Vec<Position> {
    Game::new(seed).play_out(&mut Player::new(SOURCE), DEFAULT_MAX_MOVES)
}

/// The positions at moves `every`, `2 * every` and so on that offer a choice, with those numbers.
pub fn sampled(seed: u64, every: u64) -> impl Iterator<Item = (u64, Position)> {
    (1..)
        .zip(whole_game(seed))
        .filter(move |(id, position)| id % every == 0 && position.legal_columns().count() > 1)
}

/// A move's points and the features of the board it leaves, as means over seven strata.
pub struct Afterstate {
    pub points: f64,
    /// A finished game counts as all zeros: it has no future to predict.
    pub features: Features,
}

impl Afterstate {
    pub fn new(position: &Position, column: usize) -> Self {
        const STRATA: u32 = 7;
        // Samples depend on the board, so a move and its mirror image are sampled as one.
        let (mirror, opposite) = (position.mirrored(), SIZE - 1 - column);
        if (mirror.board, opposite) < (position.board, column) {
            return Self::new(&mirror, opposite);
        }
        let strata = Strata::new(position, STRATA);
        let (mut points, mut total) = (0, [0.0; COUNT]);
        for stratum in 0..STRATA {
            let outcome = strata.play(position, column, stratum);
            points += outcome.tally.points();
            if !outcome.over {
                let features = features::all(&outcome.board, outcome.until_rise);
                add_scaled(&mut total, &features, 1.0);
            }
        }
        Self {
            points: points as f64 / f64::from(STRATA),
            features: total.map(|sum| sum / f64::from(STRATA)),
        }
    }
}
