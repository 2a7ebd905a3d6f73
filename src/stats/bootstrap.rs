//! The plain percentile bootstrap over whole units.

use std::{array::from_fn, hint::cold_path, ops::Range};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::covariate::Regression;
use super::formula::Formula;
use super::generator::{Mulberry32, SplitMix64, Stream, below};
use super::method::{NoBound, Settings, Side, finite};
use super::moments::sum;
use super::sample::{Part, Sample, sampled_units};
use super::statistic::{Statistic, interpolate};

/// Resamples that are summed side by side, so that no addition waits for the one before it.
const LANES: usize = 16;
/// How many steps before its use an index is drawn, so that drawing and summing overlap.
const LEAD: usize = 8;

/// The estimate in each resample, before any factor or offset.
#[derive(Clone, Debug)]
pub struct Resamples {
    sorted: Vec<f64>,
    undefined: usize,
}

impl Resamples {
    pub fn of(sample: &Sample, settings: Settings) -> Resamples {
        let draws = match sample {
            Sample::Mean { values, .. } => values.len(),
            Sample::Adjusted { covariate, .. } => covariate.len(),
            Sample::Compound { parts, units, .. } => sampled_units(parts, *units).len(),
        };
        let count = settings.resamples as usize;
        let mut sorted = if draws as u64 * count as u64 <= 1 << 32 {
            resample(sample, Mulberry32::new(settings.seed), count)
        } else {
            resample(sample, SplitMix64(settings.seed.into()), count)
        };
        sorted.retain(|value| value.is_finite());
        sorted.sort_unstable_by(f64::total_cmp);
        Resamples { undefined: count - sorted.len(), sorted }
    }

    /// A resample with no value counts as lying beyond the bound.
    pub fn bound(&self, side: Side, alpha: f64) -> Result<f64, NoBound> {
        let resamples = self.sorted.len() + self.undefined;
        let needed = (1.0 / alpha).ceil() as usize;
        if resamples < needed.max(1) {
            return Err(NoBound::TooFewResamples { resamples, needed });
        }
        let position = match side {
            Side::Lower => alpha * (resamples - 1) as f64 - self.undefined as f64,
            Side::Upper => (1.0 - alpha) * (resamples - 1) as f64,
        };
        if position < 0.0 || position > self.sorted.len() as f64 - 1.0 {
            Err(NoBound::RestsOnOneUnit)
        } else if self.sorted.first() == self.sorted.last() {
            Err(NoBound::NoSpread)
        } else {
            finite(interpolate(&self.sorted, position))
        }
    }
}

fn resample(sample: &Sample, stream: impl Stream, count: usize) -> Vec<f64> {
    match sample {
        Sample::Mean { values, .. } => means(values, stream, count, Level::new()),
        Sample::Adjusted { values, covariate, .. } => {
            adjusted_means(values, covariate, stream, count)
        }
        Sample::Compound { parts, formula, units } => {
            compounds(parts, formula, *units, stream, count)
        }
    }
}

fn means(values: &[f64], stream: impl Stream, count: usize, level: Level) -> Vec<f64> {
    let mut means = vec![0.0; count];
    means.par_chunks_mut(LANES).enumerate().for_each(|(group, means)| {
        let sums = dispatch!(level, _simd => sum_lanes(values, stream, (group * LANES) as u64));
        means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean = sum / values.len() as f64);
    });
    means
}

/// The sums of the resamples from `first` on, each in its own draw order.
#[inline(always)]
fn sum_lanes(values: &[f64], stream: impl Stream, first: u64) -> [f64; LANES] {
    let n = values.len() as u32;
    let mut streams: [_; LANES] =
        from_fn(|lane| stream.ahead((first + lane as u64) * u64::from(n)));
    // No value has this index, so the first steps only draw.
    let mut drawn = [[u32::MAX; LANES]; LEAD];
    let mut sums = [0.0; LANES];
    for step in 0..n as usize + LEAD {
        let indices = &mut drawn[step % LEAD];
        for (sum, &index) in sums.iter_mut().zip(&*indices) {
            match values.get(index as usize) {
                Some(value) => *sum += value,
                None => cold_path(),
            }
        }
        let mut draws = [0_u32; LANES];
        for (draw, stream) in draws.iter_mut().zip(&mut streams) {
            (*draw, *stream) = (stream.first(), stream.ahead(1));
        }
        // Taken two to a word, the draws need no shuffling to be widened for their products.
        let mut pairs: [u64; LANES / 2] = bytemuck::cast(draws);
        for pair in &mut pairs {
            *pair = below(n, *pair & 0xffff_ffff) | below(n, *pair >> 32) << 32;
        }
        *indices = bytemuck::cast(pairs);
    }
    sums
}

/// As many draws from `units` as it holds, reading the stream from `position`.
fn draws(stream: impl Stream, position: usize, units: Range<usize>) -> impl Iterator<Item = usize> {
    let (first, n) = (units.start, units.len());
    (position..position + n)
        .map(move |position| first + stream.index(position as u64, n as u32) as usize)
}

/// Paired units and the covariate's extra units are drawn apart, since the design fixes both counts.
fn adjusted_means(
    values: &[f64],
    covariate: &[f64],
    stream: impl Stream,
    count: usize,
) -> Vec<f64> {
    let (paired, all) = (values.len(), covariate.len());
    let one = |resample: usize| {
        let (y, mut x): (Vec<f64>, Vec<f64>) = draws(stream, resample * all, 0..paired)
            .map(|unit| (values[unit], covariate[unit]))
            .unzip();
        x.extend(draws(stream, resample * all + paired, paired..all).map(|unit| covariate[unit]));
        Regression::of(&y, &x).map_or(f64::NAN, |line| line.value())
    };
    (0..count).into_par_iter().map(one).collect()
}

fn compounds(
    parts: &[Part],
    formula: &Formula,
    units: usize,
    stream: impl Stream,
    count: usize,
) -> Vec<f64> {
    let units = sampled_units(parts, units);
    let parts: Vec<Drawable> = parts.iter().map(|part| Drawable::new(part, &units)).collect();
    let one = |resample: usize| {
        let drawn: Vec<usize> = draws(stream, resample * units.len(), 0..units.len()).collect();
        formula.at(&parts.iter().map(|part| part.value(&drawn)).collect::<Vec<_>>())
    };
    (0..count).into_par_iter().map(one).collect()
}

/// A part laid out for drawing whole units.
struct Drawable<'a> {
    part: &'a Part,
    rows: Vec<Range<usize>>,
    /// Each unit's sum, which spares means and sums a pass over the rows.
    totals: Vec<f64>,
}

impl<'a> Drawable<'a> {
    fn new(part: &'a Part, units: &[u32]) -> Drawable<'a> {
        let rows: Vec<Range<usize>> = part.rows_by_unit(units).collect();
        let totals = rows.iter().map(|rows| sum(part.x[rows.clone()].iter().copied())).collect();
        Drawable { part, rows, totals }
    }

    fn value(&self, drawn: &[usize]) -> f64 {
        let total = || sum(drawn.iter().map(|&unit| self.totals[unit]));
        let gather = |column: &[f64]| -> Vec<f64> {
            drawn
                .iter()
                .filter_map(|&unit| column.get(self.rows[unit].clone()))
                .flatten()
                .copied()
                .collect()
        };
        match self.part.statistic {
            Statistic::Sum => total(),
            Statistic::Mean => {
                total() / drawn.iter().map(|&unit| self.rows[unit].len()).sum::<usize>() as f64
            }
            statistic => {
                statistic.of(&gather(&self.part.x), &gather(&self.part.y)).unwrap_or(f64::NAN)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain_loop(values: &[f64], count: usize, mut next: impl FnMut() -> u32) -> Vec<f64> {
        let n = values.len();
        let mut draw = || values[((u64::from(next()) * n as u64) >> 32) as usize];
        (0..count).map(|_| sum((0..n).map(|_| draw())) / n as f64).collect()
    }

    fn levels() -> Vec<Level> {
        let best = Level::new();
        let mut levels = vec![Level::baseline(), best];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)]
                .into_iter()
                .flatten(),
        );
        levels.dedup_by_key(|level| std::mem::discriminant(level));
        levels
    }

    #[test]
    fn every_thread_count_and_simd_level_matches_a_plain_loop() {
        for n in [1, 2, 7, 8, 9, 31, 256, 257, 700] {
            let values: Vec<f64> =
                (0..n).map(|i| libm::exp(10.0 * libm::sin(f64::from(i)))).collect();
            let mut short = Mulberry32::new(7);
            let expected = plain_loop(&values, 43, || short.next_u32());
            let mut positions = 0..;
            let expected_long =
                plain_loop(&values, 43, || SplitMix64(7).at(positions.next().unwrap()));
            for threads in [1, 3] {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                for level in levels() {
                    assert_eq!(
                        pool.install(|| means(&values, Mulberry32::new(7), 43, level)),
                        expected
                    );
                    assert_eq!(
                        pool.install(|| means(&values, SplitMix64(7), 43, level)),
                        expected_long
                    );
                }
            }
        }
    }

    #[test]
    fn only_the_long_generator_outlasts_two_to_the_thirty_two_draws() {
        let table: Vec<f64> = (0..256).map(f64::from).collect();
        let wrap = (1 << 32) / 256;
        let (short, long) = (Mulberry32::new(1), SplitMix64(1));
        assert_eq!(sum_lanes(&table, short, 0), sum_lanes(&table, short, wrap));
        assert_ne!(sum_lanes(&table, long, 0), sum_lanes(&table, long, wrap));
    }
}
