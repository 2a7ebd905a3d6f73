//! What each record says of other studies, held against theirs.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use rayon::prelude::*;

use super::Audited;
use crate::{
    digest::Digest,
    history::{Finding, LOG, VERDICT},
    lease::Standing,
    record::{Outcome, Validity},
};

struct Others<'a> {
    /// In order of their names.
    standings: &'a [Standing],
    /// When each audited record came to its verdict.
    ends: HashMap<Digest, Timestamp>,
    /// The places in `standings` of the studies that have each arm.
    by_arm: HashMap<Digest, Vec<usize>>,
}

pub(super) fn compare(records: &mut [Audited], standings: &[Standing]) {
    let end = |record: &Audited| Some((*record.hashes.first()?, record.milestones.verdict?.1));
    let mut by_arm = HashMap::<_, Vec<usize>>::new();
    for (place, standing) in standings.iter().enumerate() {
        standing.arms.iter().for_each(|&arm| by_arm.entry(arm).or_default().push(place));
    }
    let others = Others { standings, ends: records.iter().filter_map(end).collect(), by_arm };
    records.par_iter_mut().for_each(|record| {
        for (is_fault, remark) in others.requirements(record) {
            record.remarks.push(is_fault, remark);
        }
        record.remarks.findings.extend(others.misstated(record));
        record.remarks.notes.extend(others.untold(record));
    });
}

impl Others<'_> {
    fn named(&self, name: &str) -> &[Standing] {
        let from = &self.standings[self.standings.partition_point(|other| *other.study < *name)..];
        &from[..from.partition_point(|other| other.study == name)]
    }

    /// Those that could be earlier studies of this one.
    fn related(&self, own: &Standing) -> Vec<&Standing> {
        if !own.supersedes.is_empty() {
            return self.standings.iter().collect();
        }
        let places = own.arms.iter().filter_map(|arm| self.by_arm.get(arm)).flatten();
        BTreeSet::from_iter(places).into_iter().map(|&place| &self.standings[place]).collect()
    }

    /// A requirement that never passed is a fault. One that has since lost its standing is not.
    fn requirements(&self, record: &Audited) -> Vec<(bool, Finding)> {
        let frozen = record.milestones.freeze.is_some();
        let remark = |name: &String| {
            let passed =
                |other: &&Standing| other.verdict == Some((Validity::Valid, Outcome::Pass));
            let pass = self.named(name).iter().rfind(passed);
            let why = match pass {
                Some(pass) => pass.why_not_a_standing_pass(self.standings)?,
                None => "has no valid pass on record".into(),
            };
            Some((
                pass.is_none(),
                record.at(LOG, format!("the study requires `{name}`, which {why}")),
            ))
        };
        record.requires.iter().filter(|_| frozen).filter_map(remark).collect()
    }

    fn misstated(&self, record: &Audited) -> Vec<Finding> {
        let (listed, mut times) = (&record.earlier_studies, HashMap::<_, usize>::new());
        listed.iter().for_each(|earlier| *times.entry(&earlier.study).or_default() += 1);
        let findings = listed.iter().enumerate().filter_map(|(index, earlier)| {
            // A name that has had two records is listed twice, and a clone may know only one.
            let ([other], 1) = (self.named(&earlier.study), times[&earlier.study]) else {
                return None;
            };
            let (stated, (_, outcome)) = earlier.outcome.zip(other.verdict)?;
            (stated != outcome).then(|| {
                let finding =
                    record.at(VERDICT, format!("differs from the record of `{}`", other.study));
                finding.values(&format!("earlier_studies.{index}.outcome"), &stated, &outcome)
            })
        });
        findings.collect()
    }

    /// Such a study may have been on another branch then, so leaving it out is no proof of fault.
    fn untold(&self, record: &Audited) -> Option<Finding> {
        let (own, (_, ended)) = record.standing.as_ref().zip(record.milestones.verdict)?;
        let listed = record.earlier_studies.iter().filter(|earlier| earlier.outcome.is_some());
        let told: HashSet<_> = listed.map(|earlier| &earlier.study).collect();
        let before =
            |other: &&Standing| self.ends.get(&other.record).is_some_and(|end| *end < ended);
        let due = own.earlier_studies(self.related(own).into_iter().filter(before));
        let untold = due.iter().filter(|earlier| !told.contains(&earlier.study));
        let untold: Vec<_> =
            untold.filter_map(|own| Some(format!("`{}` ({})", own.study, own.outcome?))).collect();
        let message = format!("it does not give these earlier outcomes: {}", untold.join(", "));
        (!untold.is_empty()).then(|| record.at(VERDICT, message))
    }
}
