//! The ways to bound an estimate, and the reasons that one may have no bound.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ties::MIN_VALUES;

/// One end of an interval.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    pub fn opposite(self) -> Side {
        match self {
            Side::Lower => Side::Upper,
            Side::Upper => Side::Lower,
        }
    }

    /// The direction from an estimate to this bound.
    pub(super) fn sign(self) -> f64 {
        match self {
            Side::Lower => -1.0,
            Side::Upper => 1.0,
        }
    }

    /// The side that this one becomes under a map with the given slope.
    pub(super) fn through(self, slope: f64) -> Side {
        if slope < 0.0 { self.opposite() } else { self }
    }
}

/// How bounds are computed. `auto` picks a method from the kind of estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Requested {
    #[default]
    Auto,
    T,
    Bootstrap,
}

/// Which methods `auto` picks from. A record names its edition, so a better default changes no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Edition {
    /// Every continuous mean takes `t-hall`.
    First,
    /// One that shows a long tail takes `t-hall-tail`.
    Second,
}

impl Edition {
    pub const LATEST: Edition = Edition::Second;
}

/// The method behind a bound. A name fixes its arithmetic for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    THall,
    THallTail,
    T,
    Bootstrap,
    Tango,
    ClopperPearson,
    OrderStatistic,
    JackknifeHall,
    JackknifeT,
    FiellerHall,
    QuantileMover,
    None,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub method: Requested,
    pub edition: Edition,
    pub resamples: u32,
    pub seed: u32,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            method: Requested::Auto,
            edition: Edition::LATEST,
            resamples: 20_000,
            seed: 0xb007_5eed,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoBound {
    #[error(
        "it has no finite value on these rows; look for an empty filter, a division by zero, or the log of a value that is not positive"
    )]
    Undefined,
    #[error("its method needs {needed} independent units and has {units}; run more units")]
    TooFewUnits { units: usize, needed: usize },
    #[error(
        "it needs {MIN_VALUES} values, counting the commonest only once, and has {values}; run more units, or set method = \"t\" to assume normality"
    )]
    TooFewValues { values: usize },
    #[error(
        "it has no spread from unit to unit, so its error cannot be measured; check that the arms differ and use their seeds, or state an exact fact with all(...)"
    )]
    NoSpread,
    #[error(
        "a sample's min or max says nothing of what lies beyond it; bound a quantile, or state an exact fact with all(...)"
    )]
    Extreme,
    #[error(
        "it divides by, or takes the log of, a quantity that these units cannot tell from zero; run more units, or use a difference"
    )]
    NearZero,
    #[error(
        "it is undefined without one of its units, so it rests on that unit alone; run more units"
    )]
    RestsOnOneUnit,
    #[error(
        "{resamples} resamples cannot resolve so small an alpha; raise resamples to {needed} or more"
    )]
    TooFewResamples { resamples: usize, needed: usize },
}

/// Overflow must not pass for a bound.
pub(super) fn finite(bound: f64) -> Result<f64, NoBound> {
    if bound.is_finite() { Ok(bound) } else { Err(NoBound::Undefined) }
}
