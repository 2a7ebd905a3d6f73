//! The expectimax player.

use crate::board::SIZE;
use crate::leaf::Leaf;
use crate::luck::{Strata, below, fingerprint, mix};
use crate::rules::Position;

/// Below the reference leaf's value of any board.
const GAME_OVER: f64 = -400_000.0;
/// Ties go to the column nearest the centre.
const COLUMN_ORDER: [usize; SIZE] = [3, 2, 4, 1, 5, 0, 6];

/// A value for each legal column.
pub type Values = [Option<f64>; SIZE];

/// The legal columns, best first.
pub fn ranking(values: &Values) -> Vec<usize> {
    let valued = COLUMN_ORDER.iter().filter_map(|&c| Some((c, values[c]?)));
    let mut valued: Vec<_> = valued.collect();
    valued.sort_by(|a, b| b.1.total_cmp(&a.1));
    valued.into_iter().map(|(column, _)| column).collect()
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// How many drops to look at, this one included.
    pub depth: u32,
    pub strata: u32,
    pub cache_entries: usize,
    /// The most work for one decision. At least `7 * strata`, which is enough for depth 1.
    pub max_work: u64,
    pub leaf: Leaf<'a>,
}

impl Settings<'_> {
    /// The reference leaf, with no cache and no bound on work.
    pub const fn plain(depth: u32, strata: u32) -> Self {
        Self { depth, strata, cache_entries: 0, max_work: u64::MAX, leaf: Leaf::Reference }
    }
}

pub struct Player<'a> {
    /// Moves simulated over all decisions. A cache hit is charged the work that it saved, so that
    /// the cache cannot change play even when `max_work` binds.
    pub work: u64,
    pub cache_hits: u64,
    /// The least depth that any decision completed.
    pub completed_depth: u32,
    settings: Settings<'a>,
    work_limit: u64,
    cache: Vec<Option<Entry>>,
}

#[derive(Clone, Copy)]
struct Entry {
    position: Position,
    depth: u32,
    value: f64,
    work: u64,
}

struct OutOfWork;

impl<'a> Player<'a> {
    pub fn new(settings: Settings<'a>) -> Self {
        Self {
            work: 0,
            cache_hits: 0,
            completed_depth: settings.depth,
            settings,
            work_limit: 0,
            cache: vec![None; settings.cache_entries],
        }
    }

    pub fn choose(&mut self, position: &Position) -> usize {
        ranking(&self.values(position))[0]
    }

    /// The values from the deepest search that fits in the bound on work.
    pub fn values(&mut self, position: &Position) -> Values {
        self.work_limit = self.work.saturating_add(self.settings.max_work);
        let mut values = [None; SIZE];
        for depth in 1..=self.settings.depth {
            let Ok(deeper) = self.columns(position, depth) else {
                self.completed_depth = self.completed_depth.min(depth - 1);
                break;
            };
            values = deeper;
        }
        values
    }

    fn columns(&mut self, position: &Position, depth: u32) -> Result<Values, OutOfWork> {
        // Samples depend on the board, so a board and its mirror image are searched as one.
        let mirror = position.mirrored();
        if mirror.board < position.board {
            let mut values = self.columns(&mirror, depth)?;
            values.reverse();
            return Ok(values);
        }
        let strata = Strata::new(position, self.settings.strata);
        let mut values = [None; SIZE];
        for column in position.legal_columns() {
            values[column] = if mirror == *position && column > SIZE / 2 {
                values[SIZE - 1 - column]
            } else {
                Some(self.expected(position, column, &strata, depth)?)
            };
        }
        Ok(values)
    }

    /// The mean, over the strata, of a move's points and the value of what follows it.
    fn expected(
        &mut self,
        position: &Position,
        column: usize,
        strata: &Strata,
        depth: u32,
    ) -> Result<f64, OutOfWork> {
        self.charge(1)?;
        let mut outcome = strata.play(position, column, 0);
        // A move that reveals nothing is the same in every stratum, but for the next disc.
        let certain = outcome.tally.covers_revealed == 0;
        let samples = match (certain, depth) {
            (true, 1) => 1,
            _ => self.settings.strata,
        };
        let mut total = 0.0;
        for stratum in 0..samples {
            if stratum > 0 && !certain {
                self.charge(1)?;
                outcome = strata.play(position, column, stratum);
            }
            let future = if outcome.over {
                GAME_OVER
            } else if depth == 1 {
                self.settings.leaf.value(&outcome)
            } else {
                self.best(&outcome.with_disc(strata.next_disc(stratum)), depth - 1)?
            };
            total += outcome.tally.points() as f64 + future;
        }
        Ok(total / f64::from(samples))
    }

    fn best(&mut self, position: &Position, depth: u32) -> Result<f64, OutOfWork> {
        let hash = mix(fingerprint(position), depth.into());
        let slot = below(hash, self.cache.len() as u64) as usize;
        if let Some(&Some(entry)) = self.cache.get(slot)
            && (entry.position, entry.depth) == (*position, depth)
        {
            self.cache_hits += 1;
            self.charge(entry.work)?;
            return Ok(entry.value);
        }
        let work_before = self.work;
        let values = self.columns(position, depth)?;
        let value = values.into_iter().flatten().fold(f64::MIN, f64::max);
        if let Some(entry) = self.cache.get_mut(slot) {
            *entry =
                Some(Entry { position: *position, depth, value, work: self.work - work_before });
        }
        Ok(value)
    }

    fn charge(&mut self, work: u64) -> Result<(), OutOfWork> {
        let wanted = self.work + work;
        self.work = wanted.min(self.work_limit);
        (wanted <= self.work_limit).then_some(()).ok_or(OutOfWork)
    }
}
