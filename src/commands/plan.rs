//! `plan` and `freeze`.

use super::{Output, Placement, outcome};
use crate::error::Result;

pub fn plan(placement: Placement) -> Result<Output> {
    up_to_the_gate(placement, false)
}

pub fn freeze(placement: Placement) -> Result<Output> {
    up_to_the_gate(placement, true)
}

fn up_to_the_gate(placement: Placement, freeze: bool) -> Result<Output> {
    let mut runner = placement.open(None)?;
    let study = runner.load()?;
    let reached = runner.plan(study.clone(), freeze)?;
    Ok(outcome::of(&runner, &study, reached))
}
