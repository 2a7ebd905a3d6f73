//! The estimates that are calibrated, each with its true value.

use foreword::stats::Statistic;

use crate::{population::Population, shape::GAIN};

#[derive(Clone, Copy)]
pub struct Estimate {
    pub name: &'static str,
    pub value: &'static str,
    pub truth: fn(&Population) -> f64,
    /// More lines for its table in the study file.
    pub keys: &'static str,
}

const fn estimate(
    name: &'static str,
    value: &'static str,
    truth: fn(&Population) -> f64,
) -> Estimate {
    Estimate { name, value, truth, keys: "" }
}

impl Estimate {
    pub const fn with(self, name: &'static str, keys: &'static str) -> Self {
        Self { name, keys, ..self }
    }

    pub fn table(&self, target: f64) -> String {
        format!("{}{}\n", table("e", self.value, target), self.keys)
    }
}

pub fn table(name: &str, value: &str, target: f64) -> String {
    format!("[estimates.{name}]\nvalue = '{value}'\ntarget_effect = {target:?}\n")
}

pub const PAIRED: Estimate =
    estimate("paired mean", "mean(a.x - b.x)", |p| p.shape.mean(0) - p.shape.mean(1));
pub const MEAN: Estimate = estimate("one mean", "mean(a.x)", |p| p.shape.mean(0));
pub const ADJUSTED: Estimate = PAIRED.with("paired mean, covariate ×4", "covariate = 'b.x'");
pub const RATIO: Estimate =
    estimate("ratio of means", "mean(a.x) / mean(b.x)", |p| p.shape.mean(0) / p.shape.mean(1));
pub const GEOMEANS: Estimate =
    estimate("ratio of geomeans", "geomean(a.x) / geomean(b.x)", |_| GAIN);
pub const IQM: Estimate = estimate("IQM", "iqm(a.x)", |p| p.shape.iqm(0));
pub const SD: Estimate = estimate("sd", "sd(a.x)", |p| p.shape.sd(0));
pub const CORR: Estimate =
    estimate("corr", "corr(a.x, b.x)", |p| p.true_correlation(Statistic::Corr));
pub const SPEARMAN: Estimate =
    estimate("spearman", "spearman(a.x, b.x)", |p| p.true_correlation(Statistic::Spearman));
pub const MEDIAN: Estimate = estimate("median", "median(a.x)", |p| p.shape.quantile(0, 0.5));
pub const P90: Estimate = estimate("p90", "quantile(a.x, 0.9)", |p| p.shape.quantile(0, 0.9));
pub const MEDIANS: Estimate = estimate("difference of medians", "median(a.x) - median(b.x)", |p| {
    p.shape.quantile(0, 0.5) - p.shape.quantile(1, 0.5)
});
