//! The normal, beta, binomial, Student and non-central t distributions.

use std::cell::Cell;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use libm::{erfc, exp, expm1, lgamma, log, log1p};

use super::solve::root_near;

pub fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z * FRAC_1_SQRT_2)
}

pub fn normal_density(z: f64) -> f64 {
    exp(-0.5 * z * z) / TAU.sqrt()
}

/// Finite for every `p`: 0 and 1 are taken as the nearest probabilities inside them.
pub fn normal_quantile(p: f64) -> f64 {
    if p == 0.5 {
        return 0.0;
    }
    let tail = p.min(1.0 - p).max(1e-300);
    // Hastings' approximation is good to 3e-3, and each of Halley's steps cubes the error.
    let t = (-2.0 * log(tail)).sqrt();
    let mut z = (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t)) - t;
    for _ in 0..3 {
        let newton = (normal_cdf(z) - tail) / normal_density(z);
        z -= newton / (1.0 + 0.5 * z * newton);
    }
    if p < 0.5 { z } else { -z }
}

/// z(1 − α), without the rounding of 1 − α.
pub fn normal_critical(alpha: f64) -> f64 {
    0.0 - normal_quantile(alpha)
}

pub fn t_quantile(p: f64, df: f64) -> f64 {
    if p < 0.5 { -t_critical(p, df) } else { t_critical(1.0 - p, df) }
}

/// The t that is exceeded with probability `alpha`.
pub fn t_critical(alpha: f64, df: f64) -> f64 {
    thread_local! {
        // A guarded bound asks for the same one several times in a row.
        static LAST: Cell<[f64; 3]> = const { Cell::new([f64::NAN; 3]) };
    }
    let [last_alpha, last_df, mut t] = LAST.get();
    if (last_alpha, last_df) != (alpha, df) {
        t = solve_t_critical(alpha, df);
        LAST.set([alpha, df, t]);
    }
    t
}

fn solve_t_critical(alpha: f64, df: f64) -> f64 {
    if alpha > 0.5 {
        return -t_critical(1.0 - alpha, df);
    }
    let (alpha, df) = (alpha.max(1e-100), df.max(1.0));
    let z = normal_critical(alpha);
    let mut t = fisher_expansion(z, df);
    if z == 0.0 || df >= 200.0 * (1.0 + z * z) {
        return t;
    }
    // The tail is close to a power law, so Newton's method runs on the logs of both axes.
    for _ in 0..50 {
        let (x, y) = (df / (df + t * t), t * t / (df + t * t));
        let tail = 0.5 * incomplete_beta(0.5 * df, 0.5, x, y);
        let step = log(tail / alpha) * tail / beta_kernel(0.5 * df, 0.5, x, y);
        if !step.is_finite() {
            break;
        }
        t *= exp(step);
        if step.abs() < 1e-8 {
            break;
        }
    }
    t
}

/// Fisher's series for a t quantile, to the fourth power of 1/df.
fn fisher_expansion(z: f64, df: f64) -> f64 {
    let s = z * z;
    let first = (s + 1.0) / 4.0;
    let second = ((5.0 * s + 16.0) * s + 3.0) / 96.0;
    let third = (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0;
    let fourth = ((((79.0 * s + 776.0) * s + 1482.0) * s - 1920.0) * s - 945.0) / 92160.0;
    z * (1.0 + (first + (second + (third + fourth / df) / df) / df) / df)
}

/// P(X ≥ k) for X binomial. It is smooth in `k` and `n`, which need not be whole.
pub fn binomial_tail(k: f64, n: f64, p: f64) -> f64 {
    if k <= 0.0 {
        1.0
    } else if k >= n + 1.0 {
        0.0
    } else {
        incomplete_beta(k, n - k + 1.0, p, 1.0 - p)
    }
}

/// The regularised incomplete beta function. `y` is 1 − x, passed apart to keep its precision.
fn incomplete_beta(a: f64, b: f64, x: f64, y: f64) -> f64 {
    if x <= 0.0 {
        0.0
    } else if y <= 0.0 {
        1.0
    } else if x * (a + b + 2.0) < a + 1.0 {
        beta_kernel(a, b, x, y) * beta_fraction(a, b, x) / a
    } else {
        1.0 - beta_kernel(a, b, x, y) * beta_fraction(b, a, y) / b
    }
}

/// xᵃ·yᵇ / B(a, b), taken about its peak so that large `a` and `b` cancel nothing.
fn beta_kernel(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let total = a + b;
    let excess = x * b - y * a;
    let term = |count: f64, share: f64, excess: f64| {
        count
            * if excess.abs() < 0.5 * count {
                log1p(excess / count)
            } else {
                log(share * total / count)
            }
    };
    let stirling = stirling_error(total) - stirling_error(a) - stirling_error(b);
    (a * b / total / TAU).sqrt() * exp(term(a, x, excess) + term(b, y, -excess) + stirling)
}

/// ln Γ(x) less Stirling's approximation to it.
fn stirling_error(x: f64) -> f64 {
    if x < 20.0 {
        return lgamma(x) - (x - 0.5) * log(x) + x - 0.5 * log(TAU);
    }
    let s = 1.0 / (x * x);
    (1.0 / 12.0 - s * (1.0 / 360.0 - s * (1.0 / 1260.0 - s / 1680.0))) / x
}

/// The incomplete beta's continued fraction, by Lentz's recurrence.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let nonzero = |value: f64| if value.abs() < 1e-300 { 1e-300 } else { value };
    let mut above = 1.0;
    let mut below = 1.0 / nonzero(1.0 - (a + b) * x / (a + 1.0));
    let mut value = below;
    for m in (1..200_000).map(f64::from) {
        let middle = a + 2.0 * m;
        let even = m * (b - m) * x / ((middle - 1.0) * middle);
        let odd = -(a + m) * (a + b + m) * x / (middle * (middle + 1.0));
        for numerator in [even, odd] {
            below = 1.0 / nonzero(1.0 + numerator * below);
            above = nonzero(1.0 + numerator / above);
            value *= above * below;
        }
        if (above * below - 1.0).abs() < 1e-15 {
            break;
        }
    }
    value
}

/// (Z + shift) / S, where df·S² is chi-squared.
///
/// Its distribution function is the mean of Φ(t·S − shift). In ln S the integrand is smooth and dies
/// quickly, so the trapezoid rule converges geometrically, at any df.
pub struct NoncentralT {
    shift: f64,
    /// Values of S, with weights that sum to one.
    nodes: Vec<(f64, f64)>,
}

impl NoncentralT {
    pub fn new(df: f64, shift: f64) -> NoncentralT {
        let df = df.max(1.0);
        if df > 1e15 {
            return NoncentralT { shift, nodes: vec![(1.0, 1.0)] };
        }
        let width = (0.5 / df).sqrt();
        let step = (0.5 * width).min(0.1).min(0.4 / shift.abs()).max(width / 500.0);
        let mut nodes = vec![(1.0, 1.0)];
        for direction in [-step, step] {
            let outwards = (1..).map(|i| {
                let u = direction * f64::from(i);
                (exp(u), exp(df * (u - 0.5 * expm1(2.0 * u))))
            });
            nodes.extend(outwards.take_while(|&(_, weight)| weight > 1e-15));
        }
        let total: f64 = nodes.iter().map(|&(_, weight)| weight).sum();
        nodes.iter_mut().for_each(|(_, weight)| *weight /= total);
        NoncentralT { shift, nodes }
    }

    pub fn cdf(&self, t: f64) -> f64 {
        self.nodes.iter().map(|&(s, weight)| weight * normal_cdf(t * s - self.shift)).sum()
    }
}

pub fn noncentral_t_quantile(p: f64, df: f64, shift: f64) -> f64 {
    let distribution = NoncentralT::new(df, shift);
    let guess = shift + normal_quantile(p);
    root_near(|t| distribution.cdf(t) - p, guess, 0.1 * (1.0 + guess.abs()))
}
