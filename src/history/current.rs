//! A study as one version in its log has it.

use serde_json::Value as Json;

use super::apply::{Applied, require};
use crate::{
    difference::{Change, changes, json},
    digest::Digest,
    gate,
    record::{ArmPin, Version},
    stats::Edition,
    study::{Document, Request, Review, Study},
};

#[derive(Debug)]
pub struct Current {
    pub version: Version,
    pub study: Study,
}

/// Everything that can be held against a design before it has any rows.
pub fn review(study: &Study) -> Review {
    let mut review = study.review();
    if review.errors.is_empty() {
        review.errors = gate::review(study);
    }
    review
}

impl Current {
    pub fn of(version: &Version) -> Applied<Self> {
        let mut recorded = |cohort: &str, _: Request| {
            version
                .listings
                .get(cohort)
                .cloned()
                .ok_or_else(|| format!("the units of cohort `{cohort}` are not recorded"))
        };
        let study = Document::parse(&version.text)
            .and_then(|document| Study::resolve(document, &mut recorded));
        let study = study.map_err(|problem| format!("its study does not parse: {problem}"))?;
        let study = study.in_edition(version.edition.unwrap_or(Edition::First));
        if let Some(problem) = review(&study).errors.first() {
            return Err(format!("its study is one that `check` refuses: {problem}"));
        }
        require(study.leases() == version.leases, "its leases are not those of its study")?;
        let defined = |(name, pin): (&String, &ArmPin)| {
            study.arm_index(name).is_some_and(|arm| study.arms[arm].digest() == pin.definition)
        };
        require(version.pins.iter().all(defined), "its pins are not those of its study's arms")?;
        Ok(Self { version: version.clone(), study })
    }

    /// What differs in a later version: keys, listed items and pinned files.
    pub fn changes_to(&self, later: &Self) -> Vec<Change> {
        let whole = |current: &Self| {
            let mut values = current.study.document.values.clone();
            let pins =
                current.version.pins.iter().filter(|(arm, _)| self.version.pins.contains_key(*arm));
            let files = pins.flat_map(|(arm, pin)| {
                pin.files.iter().chain(pin.data.iter().map(move |hash| (arm, hash)))
            });
            values["pins"] = Json::from_iter(files.map(|(path, hash)| (path.clone(), json(hash))));
            values["items"] = Json::from_iter(
                current
                    .version
                    .listings
                    .iter()
                    .map(|(name, units)| (name.clone(), json(&Digest::of(units)))),
            );
            values
        };
        changes(&whole(self), &whole(later))
    }
}
