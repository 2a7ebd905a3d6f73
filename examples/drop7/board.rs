//! The board, as bit masks. Bit `8 * column + row` is a cell, and row 0 is the bottom.
//!
//! Each column's eighth bit stays clear, so that a shift never joins two columns.

use std::array;

pub const SIZE: usize = 7;
/// The shift from a cell to the one above it.
pub const UP: usize = 1;
/// The shift from a cell to the one on its right.
pub const ACROSS: usize = 8;
const BOTTOM_ROW: u64 = 0x0001_0101_0101_0101;

/// A cell's code is 0 when it is empty, its number when that shows, or one of these two.
pub const SOLID: u8 = 8;
pub const CRACKED: u8 = 9;

/// Plane `i` holds bit `i` of every cell's code. A covered disc has no number until it is revealed,
/// so a board holds nothing that a player may not see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Board {
    planes: [u64; 4],
}

/// Every cell in `row` or above it.
pub const fn rows_from(row: usize) -> u64 {
    BOTTOM_ROW * (0x7f >> row << row)
}

impl Board {
    pub fn planes(&self) -> [u64; 4] {
        self.planes
    }

    pub fn occupied(&self) -> u64 {
        self.planes.iter().fold(0, |all, plane| all | plane)
    }

    pub fn covered(&self) -> u64 {
        self.planes[3]
    }

    /// The cells that hold `code`.
    pub fn cells(&self, code: u8) -> u64 {
        (0..4).fold(rows_from(0), |cells, i| {
            let plane = self.planes[i];
            cells & if code >> i & 1 == 1 { plane } else { !plane }
        })
    }

    pub fn is_free(&self, column: usize) -> bool {
        self.occupied() >> (ACROSS * column + SIZE - 1) & 1 == 0
    }

    pub fn is_full(&self) -> bool {
        self.occupied() == rows_from(0)
    }

    /// The height of the tallest column.
    pub fn peak(&self) -> u32 {
        let columns = self.occupied().to_le_bytes();
        columns.iter().fold(0, |all, bits| all | bits).count_ones()
    }

    pub fn mirrored(&self) -> Self {
        let planes = self.planes.map(|plane| plane.swap_bytes() >> ACROSS);
        Self { planes }
    }

    /// Entry `n - 1` is the cells whose unbroken line, along `STEP`, is exactly `n` long.
    #[inline]
    pub fn lines<const STEP: usize>(&self) -> [u64; SIZE] {
        let occupied = self.occupied();
        let mut starts = occupied & !(occupied << STEP);
        let mut shape = 0;
        array::from_fn(|i| {
            shape |= 1 << (i * STEP);
            let beyond = occupied >> ((i + 1) * STEP);
            let ending = starts & !beyond;
            starts &= beyond;
            // Lines do not overlap, so the product stamps `shape` at each start with no carry.
            ending * shape
        })
    }

    /// The discs whose number is the length of their line, in their row or their column.
    pub fn matches(&self) -> u64 {
        let (columns, rows) = (self.lines::<UP>(), self.lines::<ACROSS>());
        (0..SIZE).fold(0, |all, i| all | self.cells(i as u8 + 1) & (columns[i] | rows[i]))
    }

    /// Lands a disc in a free column.
    pub fn push(&mut self, column: usize, code: u8) {
        debug_assert!(self.is_free(column));
        let bottom = 1 << (ACROSS * column);
        self.set((self.occupied() + bottom) & (0x7f * bottom), code);
    }

    /// Hits the covered discs beside `cleared`, once for each such neighbour. Returns how many it
    /// revealed, each with a number from `draw`.
    pub fn hit(&mut self, cleared: u64, draw: &mut impl FnMut() -> u8) -> u32 {
        let [above, below, right, left] = neighbours(cleared);
        let once = above | below | right | left;
        let twice = above & below | right & left | (above | below) & (right | left);
        let mut opened = self.covered() & twice | self.cells(CRACKED) & once;
        self.set(self.covered() & once, CRACKED);
        let mut revealed = 0;
        while opened != 0 {
            let cell = 1 << opened.trailing_zeros();
            self.set(cell, draw());
            opened ^= cell;
            revealed += 1;
        }
        revealed
    }

    /// Removes `cells`, and lets the discs above them fall.
    pub fn remove(&mut self, mut cells: u64) {
        // From the top down, so that a fall never moves a cell that is still to be removed.
        while cells != 0 {
            let index = cells.ilog2();
            let cell = 1 << index;
            let above = (1 << (index | 7)) - (cell << 1);
            for plane in &mut self.planes {
                *plane = *plane & !(above | cell) | (*plane & above) >> UP;
            }
            cells ^= cell;
        }
    }

    /// The board with a row of covered discs pushed in from below, if every column has room.
    pub fn risen(&self) -> Option<Self> {
        (self.occupied() & rows_from(SIZE - 1) == 0).then(|| {
            let planes = self.planes.map(|plane| plane << UP);
            let mut board = Self { planes };
            board.set(BOTTOM_ROW, SOLID);
            board
        })
    }

    /// A board from its columns, each written from the bottom up: `#` is solid and `+` is cracked.
    pub fn from_columns(columns: &[&str]) -> Self {
        let mut board = Self::default();
        for (column, discs) in columns.iter().enumerate() {
            for disc in discs.bytes() {
                let code = match disc {
                    b'#' => SOLID,
                    b'+' => CRACKED,
                    digit => digit - b'0',
                };
                board.push(column, code);
            }
        }
        board
    }

    fn set(&mut self, cells: u64, code: u8) {
        for (i, plane) in self.planes.iter_mut().enumerate() {
            *plane = *plane & !cells | (cells * u64::from(code >> i & 1));
        }
    }
}

/// `cells` moved up, down, right and left. Bits may land off the board.
pub fn neighbours(cells: u64) -> [u64; 4] {
    [cells << UP, cells >> UP, cells << ACROSS, cells >> ACROSS]
}
