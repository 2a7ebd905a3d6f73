//! The journal: each record's standing, kept where deleting or rewinding `results/` does not reach.
//!
//! A record has one file. Its first line is a whole [`Remembered`], and each later line a step on.

use std::{fs, path::PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Project,
    files::{Appender, write_atomically},
};
use crate::{
    digest::Digest,
    error::{Error, Result},
    lease::{Standing, Trace},
};

const WITHOUT_GIT: &str = ".foreword";

#[derive(Clone, Debug)]
pub struct Journal {
    /// Where the journal and the locks are written.
    pub folder: PathBuf,
    /// Where they were, if the project began without git.
    earlier: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remembered {
    /// Whether the record was kept outside the project's `results/`.
    #[serde(default)]
    pub outside: bool,
    pub standing: Standing,
}

#[derive(Serialize, Deserialize)]
struct Step {
    head: (usize, Digest),
    traces: Vec<Trace>,
}

fn line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("standings hold only plain values");
    line.push(b'\n');
    line
}

fn read(path: &std::path::Path) -> Result<Remembered> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let mut remembered: Remembered = serde_json::from_slice(lines.next().unwrap_or_default()).map_err(|error| {
        Error::io("read", path)(error.into()).help("this journal file is damaged; remove it, and the record in results/ will stand in for it")
    })?;
    // A step that a crash cut short was never acted on.
    for Step { head, traces } in lines.map_while(|line| serde_json::from_slice(line).ok()) {
        remembered.standing.head = head;
        traces.iter().for_each(|trace| remembered.standing.apply(trace));
    }
    Ok(remembered)
}

impl Journal {
    pub(super) fn of(project: &Project) -> Self {
        let local = project.root.join(WITHOUT_GIT);
        let Some(repository) = &project.repository else {
            return Self { folder: local, earlier: None };
        };
        // One repository may hold several projects, each with seeds of its own.
        let within = project.within_repository();
        let mut folder = repository.common.join("foreword");
        if !within.as_os_str().is_empty() {
            folder.extend([
                "projects",
                &Digest::of_bytes(within.as_os_str().as_encoded_bytes()).short(),
            ]);
        }
        Self { folder, earlier: Some(local) }
    }

    /// Makes the folder for `part`, hidden from git if it lies in the working tree.
    pub(super) fn prepare(&self, part: &str) -> Result<PathBuf> {
        let folder = self.folder.join(part);
        let ignore = self.folder.join(".gitignore");
        let hide = || {
            if self.earlier.is_none() && !ignore.exists() {
                fs::write(&ignore, "*\n")
            } else {
                Ok(())
            }
        };
        fs::create_dir_all(&folder).and_then(|()| hide()).map_err(Error::io("make", &folder))?;
        Ok(folder)
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        std::iter::once(&self.folder).chain(&self.earlier).map(|folder| folder.join("journal"))
    }

    pub fn exists(&self) -> bool {
        self.folders().any(|folder| folder.is_dir())
    }

    fn file_name(record: Digest) -> String {
        format!("{}.jsonl", record.short())
    }

    pub fn remembered(&self) -> Result<Vec<Remembered>> {
        let entries = self.folders().flat_map(fs::read_dir).flatten().flatten();
        let mut files: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "jsonl"))
            .collect();
        files.sort();
        files.par_iter().with_min_len(32).map(|path| read(path)).collect()
    }

    pub fn recall(&self, record: Digest) -> Result<Option<Remembered>> {
        let mut files = self.folders().map(|folder| folder.join(Self::file_name(record)));
        files.find(|path| path.exists()).map(|path| read(&path)).transpose()
    }

    /// Writes a record's whole standing, and opens its file for the steps that follow.
    pub(super) fn begin(&self, remembered: &Remembered) -> Result<Steps> {
        let path = self.prepare("journal")?.join(Self::file_name(remembered.standing.record));
        write_atomically(&path, &line(remembered))?;
        Appender::open(&path).map(Steps)
    }
}

pub(super) struct Steps(Appender);

impl Steps {
    pub fn append(&mut self, head: (usize, Digest), traces: Vec<Trace>) -> Result<()> {
        self.0.append(&line(&Step { head, traces }))
    }
}
