//! Notices a change to a pinned file during a run, for the price of a `stat`.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rayon::prelude::*;

use super::{Files, hash_file};
use crate::digest::Digest;

/// File systems stamp writes by a clock that ticks, so two writes can share one stamp.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// The tick of those that keep only whole seconds.
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub enum Stir {
    Still,
    /// This file has its pinned content, but it was written since the last check, so it may have
    /// differed in between.
    Touched(String),
}

/// Pinned files that were edited or are missing.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{} changed since being pinned", list(.files))]
pub struct Changed {
    pub files: Vec<String>,
}

fn list(files: &[String]) -> String {
    const SHOWN: usize = 10;
    match files.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => files.join(", "),
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    /// Moves when a tool puts the old time of writing back, but also on a `chmod` or a new link.
    status_changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            inode: metadata.ino(),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            status_changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }

    /// Whether any later write is sure to move this stamp.
    fn is_settled(&self) -> bool {
        let (seconds, nanoseconds) = self.status_changed;
        let tick = if nanoseconds == 0 { COARSE_CLOCK_TICK } else { CLOCK_TICK };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now.abs_diff(changed) > tick)
    }
}

struct Watched {
    name: String,
    path: PathBuf,
    digest: Digest,
    /// The stamp at which the content was last seen to be right.
    stamp: Option<Stamp>,
    is_settled: bool,
}

enum Found {
    Same,
    Rewritten,
    Different,
}

impl Watched {
    fn check(&mut self) -> Found {
        // The stamp comes first: a write during the hashing then shows at the next check.
        let Some(stamp) = Stamp::of(&self.path) else { return Found::Different };
        if self.is_settled && self.stamp == Some(stamp) {
            return Found::Same;
        }
        let is_settled = stamp.is_settled();
        if hash_file(&self.path).ok() != Some(self.digest) {
            return Found::Different;
        }
        self.is_settled = is_settled;
        match self.stamp.replace(stamp) {
            Some(old) if (old.inode, old.modified) != (stamp.inode, stamp.modified) => {
                Found::Rewritten
            }
            _ => Found::Same,
        }
    }
}

pub struct Watch(Vec<Watched>);

impl Watch {
    /// Hashes every file once.
    pub fn new(root: &Path, files: &Files) -> Result<Self, Changed> {
        let watch = |(name, &digest): (&String, &Digest)| Watched {
            name: name.clone(),
            path: root.join(name),
            digest,
            stamp: None,
            is_settled: false,
        };
        let mut watch = Self(files.iter().map(watch).collect());
        let found = watch.0.par_iter_mut().map(Watched::check).collect();
        watch.conclude(found).map(|_| watch)
    }

    /// Hashes only the files whose stamps have moved.
    pub fn check(&mut self) -> Result<Stir, Changed> {
        let found = self.0.iter_mut().map(Watched::check).collect();
        self.conclude(found)
    }

    fn conclude(&self, found: Vec<Found>) -> Result<Stir, Changed> {
        let (mut stir, mut files) = (Stir::Still, Vec::new());
        for (file, found) in self.0.iter().zip(found) {
            match found {
                Found::Rewritten if stir == Stir::Still => stir = Stir::Touched(file.name.clone()),
                Found::Different => files.push(file.name.clone()),
                Found::Same | Found::Rewritten => {}
            }
        }
        if files.is_empty() { Ok(stir) } else { Err(Changed { files }) }
    }
}
