//! Early stopping: where the looks fall, their boundaries, and what they cost and save.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::distributions::{normal_cdf, normal_critical, normal_density, normal_quantile};
use super::moments::sum;
use super::solve::root_near;
use super::ties::MIN_VALUES;

/// The units analysed at each look.
pub fn look_sizes(planned: usize, looks: usize) -> Vec<usize> {
    let looks = looks.clamp(1, planned.max(1)) as u128;
    let share = |look: u128| (look * planned as u128).div_ceil(looks) as usize;
    let mut sizes: Vec<usize> =
        (1..=looks).map(|look| share(look).max(MIN_VALUES).min(planned)).collect();
    sizes.dedup();
    sizes
}

/// What to find the boundaries on, in place of `sizes`, when the clusters hold these numbers of units.
///
/// A cluster adds variance as its size if its units are independent, and as its size squared if they
/// are alike. Each look is taken to add the larger share, since that leaves the looks least correlated.
pub fn look_information(sizes: &[usize], clusters: &[usize]) -> Vec<usize> {
    /// The last look's information.
    const WHOLE: f64 = 1e15;
    /// Next to no α is spent on less than this share, and the integration cannot resolve it.
    const LEAST_SHARE: f64 = 0.01;
    if clusters.windows(2).all(|pair| pair[0] == pair[1]) {
        return sizes.to_vec();
    }
    let variances = |size: usize| {
        let units = || clusters[..size].iter().map(|&units| units as f64);
        [sum(units()), sum(units().map(|units| units * units))]
    };
    let mut shares = vec![1.0; sizes.len()];
    for look in (1..sizes.len()).rev() {
        let (before, after) = (variances(sizes[look - 1]), variances(sizes[look]));
        let least = LEAST_SHARE * sizes[look - 1] as f64 / clusters.len() as f64;
        shares[look - 1] =
            least.max(shares[look] * (before[0] / after[0]).min(before[1] / after[1]));
    }
    shares.into_iter().map(|share| (share * WHOLE) as usize).collect()
}

/// The one-sided z at each look that spends α·(n/N)² by then (Kim and DeMets).
pub fn boundaries(alpha: f64, sizes: &[usize]) -> Vec<f64> {
    static KNOWN: Memo<Vec<f64>> = Memo::new();
    if sizes.len() < 2 {
        return vec![normal_critical(alpha); sizes.len()];
    }
    KNOWN.get(&[alpha], sizes, || {
        let mut walk = Walk::new(sizes, 0.0);
        let mut spent = 0.0;
        let boundary = |_| {
            let time = walk.next_time();
            let due = alpha * time * time - spent;
            spent += due;
            let z = root_near(
                |z| due - walk.chance_above(z * time.sqrt()),
                normal_critical(spent),
                0.25,
            );
            walk.advance(f64::NEG_INFINITY, z * time.sqrt());
            z
        };
        sizes.iter().map(boundary).collect()
    })
}

/// The level at which every method works at each look.
pub fn look_alphas(alpha: f64, sizes: &[usize]) -> Vec<f64> {
    if sizes.len() == 1 {
        return vec![alpha];
    }
    boundaries(alpha, sizes).into_iter().map(|z| normal_cdf(-z)).collect()
}

/// At each look, the standard errors from the estimate to the bound that passes and to the one that fails.
#[derive(Clone, Debug)]
pub struct Limits {
    pub pass: Vec<f64>,
    pub fail: Vec<f64>,
}

impl Limits {
    pub fn spending(alpha: f64, fail_alpha: f64, sizes: &[usize]) -> Limits {
        let fail = if fail_alpha > 0.0 {
            boundaries(fail_alpha, sizes)
        } else {
            vec![f64::INFINITY; sizes.len()]
        };
        Limits { pass: boundaries(alpha, sizes), fail }
    }
}

/// The factor on the units that keeps `power` despite the looks. The study also stops when the opposite
/// bound, spending `fail_alpha`, rules the target out; a `fail_alpha` of zero never does.
pub fn inflation(alpha: f64, fail_alpha: f64, power: f64, sizes: &[usize]) -> f64 {
    static KNOWN: Memo<f64> = Memo::new();
    let one_look = normal_critical(alpha) + normal_quantile(power);
    if sizes.len() < 2 || one_look <= 0.0 {
        return 1.0;
    }
    KNOWN.get(&[alpha, fail_alpha, power], sizes, || {
        let limits = Limits::spending(alpha, fail_alpha, sizes);
        let shortfall = |drift| operate(&limits, sizes, drift, drift).passed - power;
        let ratio = root_near(shortfall, one_look, 0.06 * one_look) / one_look;
        (ratio * ratio).max(1.0)
    })
}

/// The expected share of the planned units that is used, when the target lies `drift` standard errors
/// from the threshold at the last look and the true effect is `multiple` times the target.
pub fn expected_share(limits: &Limits, sizes: &[usize], drift: f64, multiple: f64) -> f64 {
    if sizes.len() < 2 {
        return 1.0;
    }
    let drift = drift.clamp(-1e6, 1e6);
    operate(limits, sizes, drift, drift * multiple).share
}

struct Operation {
    passed: f64,
    share: f64,
}

fn operate(limits: &Limits, sizes: &[usize], target: f64, truth: f64) -> Operation {
    let mut walk = Walk::new(sizes, truth);
    let mut operation = Operation { passed: 0.0, share: 0.0 };
    for (pass, fail) in limits.pass.iter().zip(&limits.fail) {
        let time = walk.next_time();
        operation.share += walk.chance_above(f64::NEG_INFINITY) * walk.step(0);
        operation.passed += walk.chance_above(pass * time.sqrt());
        walk.advance(target * time - fail * time.sqrt(), pass * time.sqrt());
    }
    operation
}

/// Gauss and Legendre's five points on −1..1, with their weights.
const QUADRATURE: [(f64, f64); 5] = [
    (-0.906_179_845_938_664, 0.236_926_885_056_189),
    (-0.538_469_310_105_683, 0.478_628_670_499_366),
    (0.0, 0.568_888_888_888_889),
    (0.538_469_310_105_683, 0.478_628_670_499_366),
    (0.906_179_845_938_664, 0.236_926_885_056_189),
];

/// Standard deviations past which a normal density is taken as zero.
const REACH: f64 = 8.5;

/// The running sum of a study that has not yet stopped: Brownian motion, with time 1 at the last look.
struct Walk {
    /// Zero, and then the time of each look.
    times: Vec<f64>,
    looks_taken: usize,
    drift: f64,
    /// Ascending positions, each with its probability.
    mass: Vec<(f64, f64)>,
}

impl Walk {
    fn new(sizes: &[usize], drift: f64) -> Walk {
        let planned = sizes.last().map_or(1.0, |&planned| planned as f64);
        let times = [0].iter().chain(sizes).map(|&size| size as f64 / planned).collect();
        Walk { times, looks_taken: 0, drift, mass: vec![(0.0, 1.0)] }
    }

    fn next_time(&self) -> f64 {
        self.times[self.looks_taken + 1]
    }

    /// The time up to the next look, or up to one that is `ahead` of it.
    fn step(&self, ahead: usize) -> f64 {
        let look = self.looks_taken + ahead;
        (self.times[look + 1] - self.times[look]).max(1e-18)
    }

    /// The chance of reaching the next look, and lying above `level` there.
    fn chance_above(&self, level: f64) -> f64 {
        let (shift, sd) = (self.drift * self.step(0), self.step(0).sqrt());
        sum(self
            .mass
            .iter()
            .map(|&(position, mass)| mass * normal_cdf((position + shift - level) / sd)))
    }

    /// Takes the next look, and keeps the paths between `low` and `high`.
    fn advance(&mut self, low: f64, high: f64) {
        if self.looks_taken + 2 == self.times.len() {
            return;
        }
        let (time, shift, sd) = (self.next_time(), self.drift * self.step(0), self.step(0).sqrt());
        let low = low.max(self.drift * time - 7.0 * time.sqrt());
        let high = high.min(self.drift * time + 12.0 * time.sqrt());
        // Panels must resolve both the step just taken and the one to come.
        let panels = ((high - low) / (2.0 * sd.min(self.step(1).sqrt()))).ceil().clamp(0.0, 4000.0);
        let half = (high - low) / panels / 2.0;
        let density = |at: f64| {
            let from = at - shift;
            let near = &self.mass
                [self.mass.partition_point(|&(position, _)| position < from - REACH * sd)..];
            let near = near.iter().take_while(|&&(position, _)| position < from + REACH * sd);
            sum(near.map(|&(position, mass)| mass * normal_density((from - position) / sd))) / sd
        };
        let points = (0..panels as u32).flat_map(|panel| {
            QUADRATURE.map(|(offset, weight)| {
                (low + half * (f64::from(2 * panel + 1) + offset), half * weight)
            })
        });
        self.mass = points.map(|(at, weight)| (at, weight * density(at))).collect();
        self.looks_taken += 1;
    }
}

/// Results already computed. Every look of every study with one design asks for the same ones.
struct Memo<T>(Mutex<BTreeMap<Vec<u64>, T>>);

impl<T: Clone> Memo<T> {
    const fn new() -> Memo<T> {
        Memo(Mutex::new(BTreeMap::new()))
    }

    fn get(&self, levels: &[f64], sizes: &[usize], compute: impl FnOnce() -> T) -> T {
        let key: Vec<u64> = levels
            .iter()
            .map(|level| level.to_bits())
            .chain(sizes.iter().map(|&size| size as u64))
            .collect();
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known().get(&key) {
            return value.clone();
        }
        let value = compute();
        known().insert(key, value.clone());
        value
    }
}
