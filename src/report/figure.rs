//! The numbers behind each kind of plot. How many there are never depends on the cohort's size.

use std::ops::Range;

use super::text::Tone;
use crate::lease::Tenure;

pub enum Figure {
    Intervals(Intervals),
    Histogram(Histogram),
    Curve(Curve),
    Seeds(Vec<Holder>),
}

/// A labelled line across a plot.
#[derive(Clone, Debug, PartialEq)]
pub struct Guide {
    pub kind: GuideKind,
    pub at: f64,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GuideKind {
    Threshold,
    Target,
    /// The far edge of a band that starts at a threshold.
    Floor {
        from: f64,
    },
    Estimate,
}

/// Values with their bounds, one to a row, on one axis.
pub struct Intervals {
    pub rows: Vec<Interval>,
    pub guides: Vec<Guide>,
}

pub struct Interval {
    pub label: String,
    pub lower: Option<f64>,
    pub value: Option<f64>,
    pub upper: Option<f64>,
    pub tone: Tone,
}

pub struct Histogram {
    pub start: f64,
    pub width: f64,
    pub counts: Vec<usize>,
    /// Whether each bar is one whole number.
    pub whole: bool,
    pub guides: Vec<Guide>,
}

/// The floor against the size of the cohort.
pub struct Curve {
    pub points: Vec<(f64, f64)>,
    pub target: Guide,
    pub stops: Vec<Stop>,
}

pub struct Stop {
    pub units: f64,
    pub floor: f64,
    pub label: String,
    pub tone: Tone,
}

/// One row of the map of seeds.
pub struct Holder {
    pub name: String,
    pub ranges: Vec<(Tenure, Range<u64>)>,
}

/// The least of 1, 2 and 5 times a power of ten that is at least `rough`.
pub fn round_step(rough: f64) -> f64 {
    let power = libm::exp10(libm::log10(rough).floor());
    [1.0, 2.0, 5.0]
        .map(|lead| lead * power)
        .into_iter()
        .find(|step| *step >= rough)
        .unwrap_or(10.0 * power)
}

impl Histogram {
    /// `sorted` is finite and ascending. `None` if its values are too far apart to subtract.
    pub fn of(sorted: &[f64], guides: Vec<Guide>) -> Option<Self> {
        let (least, most) = (*sorted.first()?, *sorted.last()?);
        let bins = (2.5 * (sorted.len() as f64).sqrt()).clamp(12.0, 72.0);
        let size = least.abs().max(most.abs());
        let whole = most - least <= bins && size < 1e15 && sorted.iter().all(|x| x.fract() == 0.0);
        let width = match most - least {
            _ if whole => 1.0,
            0.0 => round_step(size / bins),
            range => round_step((range / bins).max(size * 1e-12)),
        };
        let start = if whole { least - 0.5 } else { (least / width).floor() * width };
        let bin = |value: f64| ((value - start) / width) as usize;
        if !(width.is_normal() && (most + width - start).is_finite()) {
            return None;
        }
        let mut counts = vec![0; bin(most) + 1];
        sorted.iter().for_each(|&value| counts[bin(value)] += 1);
        Some(Self { start, width, counts, whole, guides })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_histogram_counts_every_value_in_few_bars() {
        let many: Vec<f64> = (0..200_000).map(|at| f64::from(at) * 0.37 - 900.0).collect();
        let cases: [&[f64]; 6] = [
            &many,
            &[-1.0, 0.0, 0.0, 1.0],
            &[0.25; 3],
            &[1e-300, 3e-300],
            &[-1e300, 1e300],
            &[1e18, 1e18 + 128.0],
        ];
        for values in cases {
            let counts = Histogram::of(values, Vec::new()).unwrap().counts;
            assert!(counts.len() <= 74, "{} bars", counts.len());
            assert_eq!(counts.iter().sum::<usize>(), values.len());
        }
        assert_eq!(Histogram::of(cases[1], Vec::new()).unwrap().counts, [1, 2, 1]);
        assert!(Histogram::of(&[f64::MIN, f64::MAX], Vec::new()).is_none());
    }
}
