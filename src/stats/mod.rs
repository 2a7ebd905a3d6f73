//! Estimates, their bounds, detection floors and stopping boundaries.
//!
//! Nothing here knows of studies. Sums run in a fixed order and every function comes from `libm`, so a
//! result has the same bits on any machine. `docs/statistics.md` gives the formulas.

mod bootstrap;
mod compound;
mod covariate;
mod distributions;
mod fit;
mod floor;
mod formula;
mod generator;
mod jackknife;
mod leave_out;
mod looks;
mod method;
mod moments;
mod mover;
mod pivot;
mod quantiles;
mod rate_floor;
mod rates;
mod sample;
mod solve;
mod statistic;
mod tail;
mod ties;

pub use distributions::{noncentral_t_quantile, normal_cdf, normal_quantile, t_quantile};
pub use fit::{Fit, Tally};
pub use floor::{
    Floor, FloorMethod, Goal, NoFloor, floor_from_sd, paired_t_power, settle_with_looks,
};
pub use formula::{Formula, Function, Operator};
pub use generator::Mulberry32;
pub use looks::{
    Limits, boundaries, expected_share, inflation, look_alphas, look_information, look_sizes,
};
pub use method::{Edition, Method, NoBound, Requested, Settings, Side};
pub use sample::{Part, Sample, Scale};
pub use statistic::Statistic;
pub use tail::Term;
pub use ties::MIN_VALUES;
