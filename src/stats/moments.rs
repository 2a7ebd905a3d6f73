//! Means and central moments, summed in order and safe from overflow.

pub fn sum(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |total, value| total + value)
}

/// The mean. It is exact for a constant, so that a constant has no spread, and NaN for nothing.
pub fn mean(values: &[f64]) -> f64 {
    let n = values.len() as f64;
    match values {
        [first, rest @ ..] if rest.iter().all(|value| value == first) => *first,
        _ => match sum(values.iter().copied()) {
            total if total.is_infinite() => sum(values.iter().map(|value| value / n)),
            total => total / n,
        },
    }
}

/// A power of two near the largest distance from `center`. Dividing by it rounds nothing, and keeps
/// fourth powers in range.
pub fn magnitude(values: &[f64], center: f64) -> f64 {
    let largest = values.iter().fold(0.0_f64, |largest, value| largest.max((value - center).abs()));
    libm::scalbn(1.0, libm::ilogb(largest).clamp(-1000, 1000))
}

#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub n: usize,
    pub mean: f64,
    /// With divisor n − 1; zero for one value.
    pub sd: f64,
    pub skew: f64,
    pub kurtosis: f64,
}

impl Moments {
    /// `None` for no values, or if any is not finite.
    pub fn of(values: &[f64]) -> Option<Moments> {
        let (n, mean) = (values.len(), mean(values));
        let unit = magnitude(values, mean);
        let (mut second, mut third, mut fourth) = (0.0, 0.0, 0.0);
        for value in values {
            let deviation = (value - mean) * (1.0 / unit);
            let square = deviation * deviation;
            second += square;
            third += square * deviation;
            fourth += square * square;
        }
        let count = n as f64;
        let sd = (second / (count - 1.0).max(1.0)).sqrt() * unit;
        let (skew, kurtosis) = if second > 0.0 {
            (third / second / (second / count).sqrt(), count * fourth / (second * second))
        } else {
            (0.0, 1.0)
        };
        (mean.is_finite() && sd.is_finite()).then_some(Moments { n, mean, sd, skew, kurtosis })
    }

    pub fn standard_error(&self) -> f64 {
        self.sd / (self.n as f64).sqrt()
    }
}

/// Deviations from the mean, scaled so that their squares sum to one. All zero for a constant.
pub fn standardised(values: &[f64]) -> Vec<f64> {
    let center = mean(values);
    let unit = magnitude(values, center);
    let mut deviations: Vec<f64> =
        values.iter().map(|value| (value - center) * (1.0 / unit)).collect();
    let length = dot(&deviations, &deviations).sqrt();
    if length > 0.0 {
        deviations.iter_mut().for_each(|deviation| *deviation /= length);
    }
    deviations
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    sum(x.iter().zip(y).map(|(x, y)| x * y))
}

/// Pearson's correlation; `None` if either side is constant.
pub fn correlation(x: &[f64], y: &[f64]) -> Option<f64> {
    let (x, y) = (standardised(x), standardised(y));
    let value = dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt();
    value.is_finite().then(|| value.clamp(-1.0, 1.0))
}
