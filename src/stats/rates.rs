//! Bounds for 0/1 values: Clopper and Pearson's for one rate, Tango's for a paired difference.

use super::distributions::{binomial_tail, normal_critical};
use super::method::Side;
use super::solve::root;

/// The true rate at which `hits` or more of `n` have the given probability.
pub fn rate_reaching(hits: f64, n: f64, probability: f64) -> f64 {
    root(|rate| binomial_tail(hits, n, rate) - probability, 0.0, 1.0)
}

pub fn clopper_pearson(hits: usize, n: usize, side: Side, alpha: f64) -> f64 {
    match side {
        Side::Lower => rate_reaching(hits as f64, n as f64, alpha),
        Side::Upper => 1.0 - rate_reaching((n - hits) as f64, n as f64, alpha),
    }
}

/// The variance of one pair if the true difference is `d`, at the likeliest rate of losses.
pub fn tango_variance(wins: f64, losses: f64, n: f64, d: f64) -> f64 {
    let b = -wins - losses + (2.0 * n - wins + losses) * d;
    let loss_rate = ((b * b + 8.0 * n * losses * d * (1.0 - d)).max(0.0).sqrt() - b) / (4.0 * n);
    (2.0 * loss_rate + d * (1.0 - d)).max(0.0)
}

pub fn tango(wins: usize, losses: usize, n: usize, side: Side, alpha: f64) -> f64 {
    if side == Side::Upper {
        return 0.0 - tango(losses, wins, n, Side::Lower, alpha);
    }
    let (wins, losses, n) = (wins as f64, losses as f64, n as f64);
    let z = normal_critical(alpha);
    let observed = (wins - losses) / n;
    // With all ties or all wins the score is 0/0 at the observed difference, and its limit is zero.
    let score = |d: f64| {
        if d >= observed {
            0.0
        } else {
            (observed - d) * (n / tango_variance(wins, losses, n, d)).sqrt()
        }
    };
    let bound = root(|d| z - score(d).min(1e9), -1.0, observed);
    // A few wins and no losses are a skewed count, whose tail beyond one sd is longer than the score
    // takes it to be. The difference cannot exceed the rate of wins, so that rate's bound caps its own.
    let mid_p =
        |rate| 0.5 * (binomial_tail(wins, n, rate) + binomial_tail(wins + 1.0, n, rate)) - alpha;
    if z > 1.0 && bound > 0.0 && mid_p(bound) > 0.0 { root(mid_p, 0.0, bound) } else { bound }
}
