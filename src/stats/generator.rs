//! Random generators whose state is a counter, so that threads can start anywhere in one stream.

/// A stream that can be read at any position.
pub trait Stream: Copy + Sync {
    /// The same stream, without its next `draws` draws.
    fn ahead(self, draws: u64) -> Self;

    fn first(self) -> u32;

    #[inline(always)]
    fn at(self, position: u64) -> u32 {
        self.ahead(position).first()
    }

    /// The draw at `position`, as an index below `n`.
    #[inline(always)]
    fn index(self, position: u64, n: u32) -> u32 {
        below(n, self.at(position).into()) as u32
    }
}

/// A draw of 32 bits, as an index below `n`.
#[inline(always)]
pub fn below(n: u32, draw: u64) -> u64 {
    (draw * u64::from(n)) >> 32
}

/// Tommy Ettinger's generator. Its period is 2³².
#[derive(Clone, Copy, Debug)]
pub struct Mulberry32(u32);

impl Mulberry32 {
    const INCREMENT: u32 = 0x6d2b_79f5;

    pub fn new(seed: u32) -> Mulberry32 {
        Mulberry32(seed)
    }

    pub fn next_u32(&mut self) -> u32 {
        std::mem::replace(self, self.ahead(1)).first()
    }
}

impl Stream for Mulberry32 {
    #[inline(always)]
    fn ahead(self, draws: u64) -> Self {
        Self(self.0.wrapping_add((draws as u32).wrapping_mul(Self::INCREMENT)))
    }

    #[inline(always)]
    fn first(self) -> u32 {
        let mut t = self.ahead(1).0;
        t = (t ^ (t >> 15)).wrapping_mul(t | 1);
        t ^= t.wrapping_add((t ^ (t >> 7)).wrapping_mul(t | 61));
        t ^ (t >> 14)
    }
}

/// The high half of SplitMix64, for more draws than Mulberry32's period.
#[derive(Clone, Copy, Debug)]
pub struct SplitMix64(pub u64);

impl Stream for SplitMix64 {
    #[inline(always)]
    fn ahead(self, draws: u64) -> Self {
        Self(self.0.wrapping_add(draws.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
    }

    #[inline(always)]
    fn first(self) -> u32 {
        let mut z = self.ahead(1).0;
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) >> 32) as u32
    }
}
