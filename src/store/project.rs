//! A project's root, its settings, and the standing of its studies.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Deserialize;

use super::{
    Journal, Remembered,
    commits::{self, Reach},
    events_in,
    git::Repository,
    is_record, read_standing, read_text,
};
use crate::{
    error::{Error, Result, Status},
    history::LOG,
    lease::{Bank, DEFAULT_SPACE, Standing},
    study::{Document, MAX_STUDY_BYTES, Seeds, normalise},
};

pub const SETTINGS: &str = "foreword.toml";

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    pub repository: Option<Repository>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    banks: IndexMap<String, BankKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BankKeys {
    seeds: Seeds,
    space: Option<String>,
}

impl Project {
    pub fn at(root: &Path) -> Self {
        Self { root: root.into(), repository: Repository::above(root) }
    }

    /// The project of a study file in `folder`, which is absolute.
    pub fn of_study_in(folder: &Path) -> Self {
        let marked = folder.ancestors().find(|above| above.join(SETTINGS).is_file());
        let beside = || folder.ancestors().find(|above| above.ends_with("prereg"))?.parent();
        Self::at(marked.or_else(beside).unwrap_or(folder))
    }

    /// The project that a command with no file is about.
    pub fn around(folder: &Path) -> Self {
        let marked = folder.ancestors().find(|above| above.join(SETTINGS).is_file());
        let top = Repository::above(folder).map(|repository| repository.top);
        let mut inside = folder
            .ancestors()
            .take_while(|above| top.as_ref().is_none_or(|top| above.starts_with(top)));
        let holds_studies = |above: &&Path| {
            above.join("prereg").is_dir() || !Self::records_in(&above.join("results")).is_empty()
        };
        Self::at(marked.or_else(|| inside.find(holds_studies)).unwrap_or(folder))
    }

    pub fn here() -> Result<Self> {
        Ok(Self::around(&std::env::current_dir().map_err(Error::io("find", Path::new(".")))?))
    }

    pub fn results(&self) -> PathBuf {
        self.root.join("results")
    }

    /// The root's path from the top of its repository.
    pub fn within_repository(&self) -> &Path {
        let top = self.repository.as_ref().map_or(&self.root, |repository| &repository.top);
        self.root.strip_prefix(top).unwrap_or(&self.root)
    }

    /// The record folders directly inside `results`, in order.
    pub fn records_in(results: &Path) -> Vec<PathBuf> {
        Self::records_but(results, |_| false)
    }

    /// The same, without a look at those that are `known`.
    pub fn records_but(results: &Path, known: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let entries = fs::read_dir(results).into_iter().flatten().flatten();
        let unknown: Vec<_> =
            entries.map(|entry| entry.path()).filter(|path| !known(path)).collect();
        let mut records: Vec<_> =
            unknown.into_par_iter().with_min_len(64).filter(|path| is_record(path)).collect();
        records.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        records
    }

    /// The TOML files in and below a folder, in order.
    pub fn studies_in(folder: &Path) -> Vec<PathBuf> {
        let walk = ignore::WalkBuilder::new(folder)
            .standard_filters(false)
            .hidden(true)
            .sort_by_file_name(Ord::cmp)
            .build();
        let files = walk.flatten().map(ignore::DirEntry::into_path);
        files
            .filter(|path| {
                path.extension().is_some_and(|end| end == "toml") && !path.ends_with(SETTINGS)
            })
            .collect()
    }

    /// The files of `prereg/`, and those in the root that have a record.
    pub fn studies(&self) -> Vec<PathBuf> {
        let mut studies = Self::studies_in(&self.root.join("prereg"));
        let has_record = |file: &PathBuf| {
            file.extension().is_some_and(|end| end == "toml")
                && file.is_file()
                && file.file_stem().is_some_and(|name| is_record(&self.results().join(name)))
        };
        let entries = fs::read_dir(&self.root).into_iter().flatten().flatten();
        studies.extend(BTreeSet::from_iter(entries.map(|entry| entry.path()).filter(has_record)));
        studies
    }

    pub fn banks(&self) -> Result<Vec<Bank>> {
        let path = self.root.join(SETTINGS);
        let text = normalise(&read_text(&path, MAX_STUDY_BYTES)?.unwrap_or_default());
        let banks = Document::parse(&text).and_then(|document| {
            let bank = |(name, keys): (String, BankKeys)| {
                let seeds = keys.seeds.set().ok_or_else(|| {
                    document.at_value(&["banks", &name, "seeds"], "these seeds run past 2^53-1")
                })?;
                Ok(Bank { name, space: keys.space.unwrap_or(DEFAULT_SPACE.into()), seeds })
            };
            document.keys::<Settings>()?.banks.into_iter().map(bank).collect()
        });
        banks.map_err(|problem| Error::located(Status::Error, &path, &text, vec![problem]))
    }

    pub fn journal(&self) -> Journal {
        Journal::of(self)
    }

    /// Every record that `results/` holds or the journal remembers. No row is read.
    pub fn standings(&self) -> Result<Vec<Standing>> {
        self.standings_with(Vec::new())
    }

    /// The records that only git's history still holds. A clone starts with no journal, so this is
    /// what keeps their seeds spent there.
    pub fn removed_standings(&self) -> Vec<Standing> {
        let mut versions = commits::versions(self, Reach::Head).unwrap_or_default();
        let mut standings = Vec::new();
        versions.retain(|version| version.file == LOG);
        let read = commits::read(self, &versions, |version, bytes| {
            let present = fs::read(self.results().join(&version.record).join(LOG));
            if !present.is_ok_and(|present| present.starts_with(bytes)) {
                standings.extend(Standing::of(events_in(&String::from_utf8_lossy(bytes)).iter()));
            }
        });
        // Git is optional; `audit` says when it cannot be asked.
        read.map_or(Vec::new(), |_| standings)
    }

    /// [`Self::standings`], joined with other accounts of records.
    pub fn standings_with(&self, more: Vec<Standing>) -> Result<Vec<Standing>> {
        let remembered = self.journal().remembered()?;
        Self::join_standings(remembered, &Self::records_in(&self.results()), more)
    }

    /// One account of each record, from the journal's, those of these folders, and any others.
    pub fn join_standings(
        remembered: Vec<Remembered>,
        records: &[PathBuf],
        more: Vec<Standing>,
    ) -> Result<Vec<Standing>> {
        let mut known = BTreeMap::<_, Standing>::new();
        let add = |known: &mut BTreeMap<_, Standing>, standing: Standing| {
            match known.get_mut(&standing.record) {
                Some(other) => other.merge(standing),
                None => drop(known.insert(standing.record, standing)),
            };
        };
        remembered.into_iter().for_each(|remembered| add(&mut known, remembered.standing));
        let heads = known.values().map(|standing| standing.head.1).collect();
        let unknown = records
            .par_iter()
            .map(|record| read_standing(record, &heads))
            .collect::<Result<Vec<_>>>()?;
        unknown.into_iter().flatten().chain(more).for_each(|standing| add(&mut known, standing));
        let mut standings: Vec<_> = known.into_values().collect();
        standings.sort_by(|a, b| (&a.study, a.frozen).cmp(&(&b.study, b.frozen)));
        Ok(standings)
    }
}
