//! From values to places on a plot, and round values to label.

use crate::{number::readable_to, report::figure::round_step};

#[derive(Clone, Copy)]
pub struct Axis {
    least: f64,
    most: f64,
    /// The places of `least` and `most`.
    pub from: f64,
    pub to: f64,
}

impl Axis {
    /// Holds every value, with `margin` of their range to spare at each end.
    pub fn over(values: impl IntoIterator<Item = f64>, margin: f64, from: f64, to: f64) -> Self {
        let ends = values.into_iter().map(|value| (value, value));
        let (least, most) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let size = least.abs().max(most.abs());
        // Halves, because the range of two huge values can overflow.
        let spare = match most / 2.0 - least / 2.0 {
            half if half.is_normal() => (half * (2.0 * margin)).max(size * 1e-13),
            _ if size > 1e-300 => size / 10.0,
            _ => 1.0,
        };
        Self { least: (least - spare).max(f64::MIN), most: (most + spare).min(f64::MAX), from, to }
    }

    fn half_range(&self) -> f64 {
        self.most / 2.0 - self.least / 2.0
    }

    pub fn place(&self, value: f64) -> f64 {
        let share = (value / 2.0 - self.least / 2.0) / self.half_range();
        self.from + share.clamp(0.0, 1.0) * (self.to - self.from)
    }

    /// Round values and their labels, at least `least_step` apart and in at most `steps` steps.
    pub fn ticks(&self, steps: usize, least_step: f64) -> Vec<(f64, String)> {
        let step = round_step((self.half_range() / steps as f64 * 2.0).max(least_step));
        let first = (self.least / step - 1e-9).ceil();
        let values = (0..=steps).map(|index| (first + index as f64) * step);
        let inside = values.take_while(|value| value.is_finite() && *value <= self.most);
        inside.map(|value| (value, label(value))).collect()
    }
}

pub fn label(value: f64) -> String {
    let (scale, suffix) = match value.abs() {
        1e6..1e9 => (1e6, "M"),
        1e9..1e15 => (1e9, "B"),
        _ => (1.0, ""),
    };
    readable_to(value / scale, 14) + suffix
}
