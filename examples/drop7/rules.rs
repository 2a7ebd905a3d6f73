//! One move: the drop, its waves of clears, the rise and the points.

use crate::board::{Board, SIZE};

pub const MOVES_PER_RISE: u8 = 5;
pub const RISE_POINTS: u64 = 17_000;
pub const EMPTY_BOARD_POINTS: u64 = 70_000;

/// Everything that a player sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub board: Board,
    pub disc: u8,
    /// 1 when a row rises after this move.
    pub until_rise: u8,
}

/// What happened in a move, or in a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub rises: u64,
    pub board_clears: u64,
    pub chain_points: u64,
    pub numbered_cleared: u64,
    pub covers_revealed: u64,
}

/// The state after a move, before the next disc is dealt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub board: Board,
    pub until_rise: u8,
    pub tally: Tally,
    pub over: bool,
}

/// floor(7 · wave^2.5), in integers so that no machine rounds it differently.
pub fn wave_points(wave: u64) -> u64 {
    (49 * wave.pow(5)).isqrt()
}

impl Tally {
    pub fn level_points(&self) -> u64 {
        self.rises * RISE_POINTS
    }

    pub fn clear_points(&self) -> u64 {
        self.board_clears * EMPTY_BOARD_POINTS
    }

    pub fn points(&self) -> u64 {
        self.level_points() + self.clear_points() + self.chain_points
    }

    pub fn add(&mut self, other: &Self) {
        self.rises += other.rises;
        self.board_clears += other.board_clears;
        self.chain_points += other.chain_points;
        self.numbered_cleared += other.numbered_cleared;
        self.covers_revealed += other.covers_revealed;
    }
}

impl Position {
    pub fn legal_columns(&self) -> impl Iterator<Item = usize> {
        (0..SIZE).filter(|&column| self.board.is_free(column))
    }

    pub fn mirrored(&self) -> Self {
        let board = self.board.mirrored();
        Self { board, ..*self }
    }

    /// Drops the disc in a free column. `reveal` gives the number of each disc that is uncovered.
    pub fn play(&self, column: usize, mut reveal: impl FnMut() -> u8) -> Outcome {
        let mut outcome = Outcome {
            board: self.board,
            until_rise: self.until_rise - 1,
            tally: Tally::default(),
            over: false,
        };
        outcome.board.push(column, self.disc);
        outcome.settle(&mut reveal);
        if outcome.until_rise == 0 {
            outcome.until_rise = MOVES_PER_RISE;
            let Some(risen) = outcome.board.risen() else {
                outcome.over = true;
                return outcome;
            };
            outcome.board = risen;
            outcome.tally.rises += 1;
            outcome.settle(&mut reveal);
        }
        outcome.over = outcome.board.is_full();
        outcome
    }
}

impl Outcome {
    pub fn with_disc(&self, disc: u8) -> Position {
        Position { board: self.board, disc, until_rise: self.until_rise }
    }

    fn settle(&mut self, reveal: &mut impl FnMut() -> u8) {
        for wave in 1.. {
            let cleared = self.board.matches();
            if cleared == 0 {
                break;
            }
            let count = u64::from(cleared.count_ones());
            self.tally.numbered_cleared += count;
            self.tally.chain_points += count * wave_points(wave);
            self.tally.covers_revealed += u64::from(self.board.hit(cleared, reveal));
            self.board.remove(cleared);
        }
        if self.board.occupied() == 0 {
            self.tally.board_clears += 1;
        }
    }
}
