//! Seeded streams, one for each simulated study.

use foreword::digest::Digest;
use rayon::prelude::*;

/// SplitMix64.
pub struct Generator {
    state: u64,
    spare_normal: Option<f64>,
}

impl Generator {
    pub fn named(name: &str) -> Self {
        let digest = Digest::of(&name).to_string();
        let state = u64::from_str_radix(&digest[digest.len() - 16..], 16);
        Self { state: state.expect("a digest ends in hex"), spare_normal: None }
    }

    pub fn next_u64(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    fn uniform(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn choose(&mut self, values: &[f64]) -> f64 {
        values[(self.uniform() * values.len() as f64) as usize]
    }

    /// Marsaglia's polar method, which makes two at a time.
    pub fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                let stretch = (-2.0 * libm::log(square) / square).sqrt();
                self.spare_normal = Some(y * stretch);
                return x * stretch;
            }
        }
    }
}

/// The results of a cell's studies. Each depends only on the cell's name and its own index.
pub fn repeat<T: Send>(
    cell: &str,
    studies: usize,
    simulate: impl Fn(&mut Generator) -> T + Sync,
) -> Vec<T> {
    let mut seeds = Generator::named(cell);
    let seeds: Vec<u64> = (0..studies).map(|_| seeds.next_u64()).collect();
    let study = |state| simulate(&mut Generator { state, spare_normal: None });
    seeds.into_par_iter().map(study).collect()
}

pub fn percent<T>(all: &[T], counts: impl Fn(&T) -> bool) -> f64 {
    100.0 * all.iter().filter(|one| counts(one)).count() as f64 / all.len() as f64
}
