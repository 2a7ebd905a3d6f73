//! All randomness: the game's streams of numbers, and the search's stratified samples.

use crate::rules::{Outcome, Position};

/// A hash of two words, built on SplitMix64's finaliser.
pub fn mix(key: u64, index: u64) -> u64 {
    let mut x = key.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Maps a hash evenly on to `0..bound`.
pub fn below(hash: u64, bound: u64) -> u64 {
    ((u128::from(hash) * u128::from(bound)) >> 64) as u64
}

pub fn fingerprint(position: &Position) -> u64 {
    let start = mix(position.disc.into(), position.until_rise.into());
    position.board.planes().into_iter().fold(start, mix)
}

/// The separate uses of one seed.
#[derive(Clone, Copy)]
pub enum Purpose {
    Discs,
    Reveals,
    Rollouts,
}

impl Purpose {
    pub fn key(self, seed: u64) -> u64 {
        mix(mix(0, seed), self as u64)
    }
}

/// Numbers from 1 to 7 that depend on a seed and on how many came before, and on nothing else.
pub struct Stream {
    key: u64,
    drawn: u64,
}

impl Stream {
    pub fn new(seed: u64, purpose: Purpose) -> Self {
        let key = purpose.key(seed);
        Self { key, drawn: 0 }
    }

    pub fn draw(&mut self) -> u8 {
        self.drawn += 1;
        below(mix(self.key, self.drawn), 7) as u8 + 1
    }
}

/// The samples of one chance node. They depend on the visible position alone, never on a game's
/// seed, and all its columns share them.
pub struct Strata {
    key: u64,
    count: u32,
}

impl Strata {
    pub fn new(position: &Position, count: u32) -> Self {
        let key = fingerprint(position);
        Self { key, count }
    }

    pub fn next_disc(&self, stratum: u32) -> u8 {
        self.number(stratum, 0)
    }

    /// Plays a move with the reveals of one stratum.
    pub fn play(&self, position: &Position, column: usize, stratum: u32) -> Outcome {
        let mut draw = 0;
        position.play(column, || {
            draw += 1;
            self.number(stratum, draw)
        })
    }

    /// The strata are evenly spaced on a wheel of the seven numbers, which each draw spins afresh.
    /// So seven strata meet every number once.
    fn number(&self, stratum: u32, draw: u64) -> u8 {
        let wheel = 7 * self.count;
        let spin = below(mix(self.key, draw), wheel.into()) as u32;
        ((spin + 7 * stratum) / self.count % 7) as u8 + 1
    }
}
