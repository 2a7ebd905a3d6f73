//! Assembling a verdict from the judgement and the log.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rayon::prelude::*;

use super::History;
use crate::{
    digest::{Digest, Hasher},
    judge::{Data, Ending},
    record::{
        Attempts, Closing, Evidence, FORMAT, Hashes, Looks, ROW_COUNT, Spent, Times, UnitCounts,
        Verdict,
    },
    study::Study,
    value::MEASURED,
};

impl History {
    pub(super) fn verdict(
        &self,
        ending: Ending,
        finished: Timestamp,
        closing: &Closing,
    ) -> Option<Verdict> {
        let (current, frozen, standing) =
            (self.current.as_ref()?, self.frozen.as_ref()?, self.standing.as_ref()?);
        let (study, course) = (&current.study, &frozen.course);
        let confirm = study.confirm();
        let (mut judgement, rows) = rayon::join(
            || course.judge(study, &self.tables, ending),
            || rows_hash(course.data(study, &self.tables, ending.units)),
        );
        for (name, bound) in frozen.gate.iter().flat_map(|gate| &gate.estimates) {
            judgement
                .estimates
                .entry(name.clone())
                .and_modify(|estimate| estimate.floor = bound.floor);
        }
        let Attempts { started, finished: done, failed, lost, .. } = self.attempts;
        let spent = study
            .arms
            .iter()
            .filter_map(|arm| Some((arm.name.to_string(), *self.spent.get(arm.name.as_str())?)));
        Some(Verdict {
            format: FORMAT,
            study: standing.study.clone(),
            title: study.title.clone(),
            validity: judgement.validity,
            outcome: judgement.outcome,
            evidence: self.evidence(study),
            units: UnitCounts {
                planned: confirm.units.count(),
                analysed: ending.units - judgement.dropped,
                dropped: judgement.dropped,
            },
            space: confirm.space.as_ref().map(ToString::to_string),
            reuse: confirm.reuse.clone(),
            looks: Looks {
                planned: course.sizes.clone(),
                taken: ending.look.map_or(course.looks_taken, |index| index + 1),
                stopped_early: ending.look.is_some_and(|index| index + 1 < course.sizes.len()),
            },
            estimates: judgement.estimates,
            hypotheses: judgement.hypotheses,
            validity_checks: judgement.validity_checks,
            notes: judgement.notes,
            limitations: study.limitations.clone(),
            refusals: self.refusals.clone(),
            amendments: self.amendments.clone(),
            stopped: self.stopped.clone().filter(|_| ending.look.is_none()),
            attempts: Attempts {
                interrupted: started
                    .saturating_sub(done)
                    .saturating_sub(failed)
                    .saturating_sub(lost),
                ..self.attempts
            },
            earlier_studies: closing.earlier_studies.clone(),
            times: Times { frozen: frozen.time, started: self.started, finished },
            cost: Spent {
                wall_seconds: self.spent.values().fold(0.0, |sum, arm| sum + arm.wall_seconds),
                cpu_seconds: self.spent.values().fold(0.0, |sum, arm| sum + arm.cpu_seconds),
                arms: spent.collect(),
            },
            foreword: closing.foreword.clone(),
            git_commit: closing.git_commit.clone(),
            machines: self.machines.clone(),
            hashes: Hashes {
                prereg: study.document.digest,
                pins: Digest::of(&current.version.pins),
                rows,
                log: standing.head.1,
            },
        })
    }

    fn evidence(&self, study: &Study) -> Evidence {
        let confirm = study.confirm();
        let arms = study.arms_of(confirm).into_iter().map(|arm| &study.arms[arm]);
        let files = arms.filter(|arm| arm.invocation().is_none() && !arm.reference).map(|arm| {
            match self.data_seen_before_opening.contains(arm.name.as_str()) {
                true => Evidence::Retrospective,
                false => Evidence::External,
            }
        });
        files
            .chain(confirm.reuse.as_ref().map(|_| Evidence::Reused))
            .max()
            .unwrap_or(Evidence::Fresh)
    }
}

/// The hash of an object that gives, for each arm, the hash of its analysed rows as lines of
/// canonical JSON in cohort order, without measured fields. A result with no rows is the line `null`.
fn rows_hash(data: Data) -> Digest {
    let Data { study, results, tables, units } = data;
    let dropped = data.dropped();
    let unhashed = |table: &crate::record::Table| {
        let present = MEASURED.into_iter().chain([ROW_COUNT]).map(|field| table.field(field));
        present.filter(Option::is_some).collect::<Vec<_>>()
    };
    let unhashed: Vec<_> = tables.iter().map(unhashed).collect();
    let of_arm = |&arm: &usize| {
        let (mut hasher, mut text) = (Hasher::default(), Vec::new());
        for unit in (0..units).filter(|unit| dropped.binary_search(unit).is_err()) {
            for place in results.places(study, arm, unit) {
                match results.slot(place).rows() {
                    Some((table, rows)) => tables[table].write(rows, &unhashed[table], &mut text),
                    None => text.extend_from_slice(b"null\n"),
                }
            }
            if text.len() > 1 << 16 {
                hasher.update(&text);
                text.clear();
            }
        }
        hasher.update(&text);
        (study.arms[arm].name.as_str(), hasher.finish())
    };
    Digest::of(&results.arms.par_iter().map(of_arm).collect::<BTreeMap<_, _>>())
}
