//! The committed versions of logs, as the hashes that chain their events.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Deserialize;

use crate::{
    digest::Digest,
    history::LOG,
    record::{Entry, as_text, lines_of},
    store::{
        Project,
        commits::{self, Committed},
    },
};

/// The part of a log's line that places it in its chain.
#[derive(Deserialize)]
struct Link<'a> {
    seq: usize,
    hash: Digest,
    event: &'a str,
}

/// One committed version of a log.
pub(super) struct Chain {
    pub version: Committed,
    /// The place and hash of each event. The hashes answer for the rows and the rest.
    pub links: Vec<(usize, Digest)>,
    pub frozen: bool,
}

impl Chain {
    fn of(version: &Committed, bytes: &[u8]) -> Self {
        let mut frozen = false;
        let link = |(_, line)| match Entry::routine(line) {
            Some(entry) => Some((entry.seq, entry.hash)),
            None => serde_json::from_str(line).ok().map(|Link { seq, hash, event }| {
                frozen |= event == "freeze";
                (seq, hash)
            }),
        };
        let text = as_text(bytes);
        Self { version: version.clone(), links: lines_of(&text).filter_map(link).collect(), frozen }
    }

    /// Those among `versions`, in their order, and how many this clone lacks.
    pub fn read_all(
        project: &Project,
        versions: &[Committed],
    ) -> Result<(Vec<Self>, usize), String> {
        let logs: Vec<_> = versions.iter().filter(|version| version.file == LOG).collect();
        let newest: HashMap<_, _> = logs.iter().map(|&log| (&log.record, log)).collect();
        let at_hand = |&log: &&Committed| {
            let bytes = (newest[&log.record] == log).then(|| log.checked_out(project))??;
            Some(Self::of(log, &bytes))
        };
        let mut chains: Vec<_> = logs.par_iter().map(at_hand).collect();
        let packed = logs.iter().zip(&chains).filter(|(_, chain)| chain.is_none());
        let packed: Vec<_> = packed.map(|(&log, _)| log.clone()).collect();
        let mut places = logs.iter().zip(&mut chains);
        let lacking = commits::read(project, &packed, |version, bytes| {
            let (_, chain) = places.find(|(log, _)| **log == version).expect("they come in order");
            *chain = Some(Self::of(version, bytes));
        })?;
        Ok((
            chains.into_iter().flatten().filter(|chain| !chain.links.is_empty()).collect(),
            lacking,
        ))
    }

    pub fn last(&self) -> usize {
        self.links.iter().map(|(seq, _)| *seq).max().unwrap_or_default()
    }
}
