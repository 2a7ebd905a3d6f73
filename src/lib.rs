//! Preregistered computational experiments: a detection floor before the run, and a verdict that
//! anyone can recompute.
//!
//! A study is a TOML file. [`check`] reviews it, [`run`] takes it to a [`Verdict`], and [`audit()`]
//! recomputes that verdict from its record. The `foreword` binary does the same, and more.
//!
//! ```
//! use foreword::{Conclusion, Outcome};
//!
//! # let project = tempfile::tempdir()?;
//! # std::env::set_current_dir(&project)?;
//! std::fs::write("coin.toml", r#"
//!     format = 1
//!     arms.coin.command = ["sh", "-c", 'echo "{\"heads\": $(($1 % 2))}"', "sh", "{seed}"]
//!     arms.coin.inputs = []
//!     cohorts.main = { role = "confirm", seeds = { start = 0, count = 64 } }
//!     estimates.rate = { value = "mean(coin.heads)", target_effect = 0.5 }
//!     hypotheses.often.pass = "lower(rate) > 0.25"
//! "#)?;
//!
//! foreword::check("coin.toml")?;
//! match foreword::run("coin.toml", None)? {
//!     Conclusion::Verdict(verdict) => assert_eq!(verdict.outcome, Outcome::Pass),
//!     Conclusion::Refused(gate) => panic!("it needs {:?} units", gate.units_needed),
//! }
//! assert!(foreword::audit("results/coin").is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What this page lists is the whole public API. The hidden modules serve the binary, the tests
//! and the calibration program, and may change in any release.

mod api;
#[doc(hidden)]
pub mod audit;
mod canonical;
#[doc(hidden)]
pub mod commands;
#[doc(hidden)]
pub mod difference;
#[doc(hidden)]
pub mod digest;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod exec;
#[doc(hidden)]
pub mod gate;
mod glob;
#[doc(hidden)]
pub mod history;
#[doc(hidden)]
pub mod judge;
#[doc(hidden)]
pub mod lease;
#[doc(hidden)]
pub mod number;
#[doc(hidden)]
pub mod pins;
#[doc(hidden)]
pub mod problem;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod rows;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod stats;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod study;
#[doc(hidden)]
pub mod template;
#[doc(hidden)]
pub mod terminal;
#[doc(hidden)]
pub mod value;

pub use self::api::{Conclusion, audit, check, run};
#[doc(inline)]
pub use self::{
    error::{Error, Status},
    history::Finding,
    problem::Problem,
    record::{
        CheckResult, EstimateResult, Evidence, Gate, GatedBound, HypothesisResult, Outcome,
        UnitCounts, Validity, Verdict,
    },
};

/// The version that records are stamped with.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
