//! A game in progress: the visible position, and the luck that the player cannot see.

use crate::board::{Board, SIZE};
use crate::luck::{Purpose, Stream};
use crate::rules::{MOVES_PER_RISE, Position, Tally};
use crate::search::Player;

pub const DEFAULT_MAX_MOVES: u64 = 2000;

pub struct Game {
    pub position: Position,
    pub score: u64,
    pub moves: u64,
    pub tally: Tally,
    pub over: bool,
    discs: Stream,
    reveals: Stream,
}

impl Game {
    /// A new game, on one row of covered discs.
    pub fn new(seed: u64) -> Self {
        let mut discs = Stream::new(seed, Purpose::Discs);
        let position = Position {
            board: Board::from_columns(&["#"; SIZE]),
            disc: discs.draw(),
            until_rise: MOVES_PER_RISE,
        };
        Self { discs, ..Self::resume(position, seed) }
    }

    /// A game that goes on from `position` with the luck of `seed`.
    pub fn resume(position: Position, seed: u64) -> Self {
        Self {
            position,
            score: 0,
            moves: 0,
            tally: Tally::default(),
            over: false,
            discs: Stream::new(seed, Purpose::Discs),
            reveals: Stream::new(seed, Purpose::Reveals),
        }
    }

    pub fn step(&mut self, column: usize) {
        let outcome = self.position.play(column, || self.reveals.draw());
        self.position = outcome.with_disc(self.discs.draw());
        self.score += outcome.tally.points();
        self.moves += 1;
        self.tally.add(&outcome.tally);
        self.over = outcome.over;
    }

    /// Plays until the game is over or has `max_moves` moves. Returns each position played from.
    pub fn play_out(&mut self, player: &mut Player, max_moves: u64) -> Vec<Position> {
        let mut positions = Vec::new();
        while !self.over && self.moves < max_moves {
            positions.push(self.position);
            self.step(player.choose(&self.position));
        }
        positions
    }
}
