//! Root finding and integer search.

/// The most units that a design is ever said to need.
pub const MOST_UNITS: usize =
    (if usize::BITS < 64 { u32::MAX as u64 / 4 } else { 1_000_000_000_000 }) as usize;

/// Where an increasing `f` crosses zero in `low..=high`, or the nearer end if it does not.
///
/// Chandrupatla's method: inverse quadratic steps where they are safe, and bisection elsewhere.
pub fn root(f: impl Fn(f64) -> f64, low: f64, high: f64) -> f64 {
    root_between(&f, (low, f(low)), (high, f(high)))
}

/// Each end comes with the value there.
fn root_between(
    f: impl Fn(f64) -> f64,
    (low, mut fa): (f64, f64),
    (high, mut fb): (f64, f64),
) -> f64 {
    let (mut a, mut b) = (low, high);
    if fa >= 0.0 {
        return low;
    }
    if fb <= 0.0 {
        return high;
    }
    let mut step = 0.5;
    for _ in 0..200 {
        let x = a + step * (b - a);
        let fx = f(x);
        let (c, fc) = if (fx < 0.0) == (fa < 0.0) {
            (a, fa)
        } else {
            (std::mem::replace(&mut b, a), std::mem::replace(&mut fb, fa))
        };
        (a, fa) = (x, fx);
        let least = (1e-13 * a.abs() + 1e-20 * (high - low)) / (b - a).abs();
        if fa == 0.0 || least > 0.5 {
            break;
        }
        let (along, rise) = ((a - b) / (c - b), (fa - fb) / (fc - fb));
        step = if rise * rise < along && (1.0 - rise) * (1.0 - rise) < 1.0 - along {
            fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        } else {
            0.5
        };
        step = step.max(least).min(1.0 - least);
    }
    if fa.abs() < fb.abs() { a } else { b }
}

/// Where an increasing `f` crosses zero, searching outwards from `guess` in strides that start at `stride`.
pub fn root_near(f: impl Fn(f64) -> f64, guess: f64, stride: f64) -> f64 {
    let at = |x: f64| (x, f(x));
    let mut near = at(guess);
    let below = near.1 < 0.0;
    let mut stride = if below { stride } else { -stride };
    let mut far = at(guess + stride);
    while (far.1 < 0.0) == below && stride.abs() < 1e300 {
        stride *= 4.0;
        (near, far) = (far, at(far.0 + stride));
    }
    if far.0 < near.0 { root_between(f, far, near) } else { root_between(f, near, far) }
}

/// The first integer in `least..=most` from which `holds` is true, searching outwards from `guess`.
pub fn first_true(
    holds: impl Fn(usize) -> bool,
    least: usize,
    most: usize,
    guess: f64,
) -> Option<usize> {
    if least > most {
        return None;
    }
    // The answer stays in `low..=high`, where `most + 1` stands for none.
    let (mut low, mut high) = (least, most + 1);
    let mut probe = (guess as usize).clamp(least, most);
    let mut stride = 1_usize;
    while low < high {
        let next = if holds(probe) {
            high = probe;
            probe.saturating_sub(stride)
        } else {
            low = probe + 1;
            probe.saturating_add(stride)
        };
        stride = stride.saturating_mul(2);
        probe = if (low..high).contains(&next) { next } else { low + (high - low) / 2 };
    }
    (low <= most).then_some(low)
}
