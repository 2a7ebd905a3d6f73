//! What the leaf and the linear models read from a board. A mirror image has the same features.

use crate::board::{ACROSS, Board, CRACKED, SIZE, SOLID, UP, neighbours, rows_from};
use crate::rules::MOVES_PER_RISE;

pub const BASIC: usize = 6;
pub const NAMES: [&str; 18] = [
    "numbered",
    "cracked",
    "solid",
    "stuck",
    "high",
    "danger",
    "constant",
    "until_rise",
    "discs_squared",
    "peak",
    "ones",
    "twos",
    "large",
    "primed",
    "high_covers",
    "touched_covers",
    "open_sides",
    "paired_ones",
];
pub const COUNT: usize = NAMES.len();
pub type Features = [f64; COUNT];

/// The first six features, which are all that the reference leaf needs.
pub fn basic(board: &Board, until_rise: u8) -> [f64; BASIC] {
    let occupied = board.occupied();
    // In fifths of a row: how far the peak is past three rows, with the coming rise counted in part.
    let fifths = 5 * board.peak() + u32::from(MOVES_PER_RISE - until_rise);
    [
        count(occupied & !board.covered()),
        count(board.cells(CRACKED)),
        count(board.cells(SOLID)),
        count(stuck(board)),
        count(occupied & rows_from(4)),
        fifths.saturating_sub(15).pow(2).into(),
    ]
}

pub fn all(board: &Board, until_rise: u8) -> Features {
    let (occupied, covered, ones) = (board.occupied(), board.covered(), board.cells(1));
    let beside = |cells| neighbours(cells).iter().fold(0, |all, side| all | side);
    let columns = board.lines::<UP>();
    // These clear when one more disc lands on their column.
    let primed = (1..SIZE).fold(0, |all, n| all | board.cells(n as u8 + 1) & columns[n - 1]);
    let open_sides = (occupied ^ occupied >> ACROSS) & rows_from(0) >> ACROSS;
    let further: [f64; COUNT - BASIC] = [
        1.0,
        until_rise.into(),
        count(occupied) * count(occupied),
        board.peak().into(),
        count(ones),
        count(board.cells(2)),
        count(board.cells(5) | board.cells(6) | board.cells(7)),
        count(primed),
        count(covered & rows_from(2)),
        count(covered & beside(occupied & !covered)),
        count(open_sides),
        count(ones & beside(ones)),
    ];
    let mut features = [0.0; COUNT];
    features[..BASIC].copy_from_slice(&basic(board, until_rise));
    features[BASIC..].copy_from_slice(&further);
    features
}

pub fn dot(weights: &[f64], features: &[f64]) -> f64 {
    weights.iter().zip(features).map(|(w, x)| w * x).sum()
}

/// The discs whose row and column are both longer than their number, so that no drop matches them.
fn stuck(board: &Board) -> u64 {
    let (columns, rows) = (board.lines::<UP>(), board.lines::<ACROSS>());
    let (mut taller, mut wider, mut stuck) = (0, 0, 0);
    for number in (1..SIZE).rev() {
        taller |= columns[number];
        wider |= rows[number];
        stuck |= board.cells(number as u8) & taller & wider;
    }
    stuck
}

fn count(cells: u64) -> f64 {
    cells.count_ones().into()
}
