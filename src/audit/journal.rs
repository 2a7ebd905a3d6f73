//! Records against the journal, which has seen what was never committed.

use std::{collections::HashSet, path::PathBuf};

use super::{Audit, chain::Chain, remark};
use crate::{
    digest::Digest,
    history::LOG,
    lease::Standing,
    store::{
        Project, Remembered,
        commits::{self, Reach},
        events_in, record_text,
    },
};

/// The places in a repository, other than this checkout, where a record may be living.
#[derive(Default)]
struct Elsewhere {
    committed: HashSet<Digest>,
    results: Vec<PathBuf>,
}

impl Elsewhere {
    fn of(project: &Project) -> Self {
        let Some(repository) = &project.repository else { return Self::default() };
        let chains = commits::versions(project, Reach::Elsewhere)
            .and_then(|versions| Chain::read_all(project, &versions));
        let links = chains.unwrap_or_default().0.into_iter().flat_map(|chain| chain.links);
        let results = |top: PathBuf| top.join(project.within_repository()).join("results");
        Self {
            committed: links.map(|(_, hash)| hash).collect(),
            results: repository.other_worktrees().into_iter().map(results).collect(),
        }
    }

    fn holds(&self, standing: &Standing) -> bool {
        let has_head = |results: &PathBuf| {
            let log = record_text(&results.join(&standing.study).join(LOG)).ok().flatten();
            events_in(&log.unwrap_or_default()).iter().any(|entry| entry.hash == standing.head.1)
        };
        self.committed.contains(&standing.head.1) || self.results.iter().any(has_head)
    }
}

/// `reported` holds the events whose loss git's history has shown already.
pub(super) fn compare(
    project: &Project,
    remembered: Vec<Remembered>,
    whole: bool,
    reported: &HashSet<Digest>,
    audit: &mut Audit,
) {
    let places = audit.places();
    let mut elsewhere = None;
    for Remembered { standing, .. } in remembered.into_iter().filter(|own| !own.outside) {
        let record = places.get(&standing.study).map(|&place| &mut audit.records[place]);
        let hashes = record.as_ref().map_or(&[][..], |own| &own.hashes);
        let (seq, hash) = standing.head;
        if hashes.get(seq) == Some(&hash)
            || reported.contains(&hash)
            || (record.is_none() && !whole)
        {
            continue;
        }
        let folder = project.results().join(&standing.study);
        let log = |message: &str| remark(&folder.join(LOG), message);
        let same_record = hashes.first() == Some(&standing.record);
        let (is_fault, said) = match hashes.get(seq) {
            _ if elsewhere.get_or_insert_with(|| Elsewhere::of(project)).holds(&standing) => {
                let what =
                    if same_record { "this record goes on" } else { "a record of this name lives" };
                (false, remark(&folder, format!("{what} in another commit or worktree")))
            }
            Some(now) if same_record => (
                true,
                log("differs from the journal's, so the log has been rewritten")
                    .at_line(seq + 1)
                    .values("hash", now, &hash),
            ),
            None if same_record => {
                let finding = log("is less than the journal has seen, so the log has been cut");
                (true, finding.values("the number of events", &hashes.len(), &(seq + 1)))
            }
            _ if standing.frozen.is_none() => (
                false,
                remark(&folder, "a draft's record has been deleted; what it opened stays spent"),
            ),
            _ => {
                let end = standing.verdict.map_or("was frozen".into(), |(_, outcome)| {
                    format!("had the outcome {outcome}")
                });
                let fate = if hashes.is_empty() { "deleted" } else { "replaced" };
                let message = format!(
                    "the journal has seen a record of `{}` that {end}, and it has been {fate}",
                    standing.study
                );
                (true, remark(&folder, message))
            }
        };
        record.map_or(&mut audit.remarks, |own| &mut own.remarks).push(is_fault, said);
    }
}
