//! Finding seeds for a new study.

use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;

use crate::{
    error::{Error, Result},
    lease::{self, DEFAULT_SPACE, UnitSet},
    number::count,
    store::{Project, StudySource},
    study::Seeds,
};

/// The start of `wanted` seeds in a row that no record, bank or draft has. A draft holds no lease
/// until it runs, but two that are written together must not be offered the same seeds.
pub fn find(project: &Project, space: &str, wanted: u64) -> Result<u64> {
    let standings = project.standings_with(project.removed_standings())?;
    let mut taken = lease::taken(space, &standings, &project.banks()?);
    let files = project.studies();
    let drafts: Vec<_> = files.par_iter().filter_map(|file| drafted(file, space)).collect();
    drafts.iter().for_each(|seeds| taken.add(seeds));
    lease::free_range(&taken, wanted).ok_or_else(|| {
        Error::refused(format!("space `{space}` has no {} free seeds in a row", count(wanted)))
            .help("ask for fewer; `foreword seeds` shows what is held")
    })
}

/// The seeds that a study file names, even if it is still too rough to run.
fn drafted(file: &Path, space: &str) -> Option<UnitSet> {
    let source = StudySource::find(file).ok()?;
    if let Ok((study, _)) = source.load(None) {
        return study.leases().0.remove(space);
    }
    let values = source.document().ok()?.values;
    let cohorts = values["cohorts"].as_object().into_iter().flat_map(|cohorts| cohorts.values());
    let mut seeds = UnitSet::default();
    for table in cohorts.chain([&values["lease"]]) {
        if table["space"].as_str().unwrap_or(DEFAULT_SPACE) == space {
            let named = Seeds::deserialize(&table["seeds"]).ok().and_then(|named| named.set());
            named.iter().for_each(|named| seeds.add(named));
        }
    }
    Some(seeds)
}
