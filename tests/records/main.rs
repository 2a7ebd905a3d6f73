//! Records, leases, `audit` and `check`, through the real binary and real git.

mod check;
#[path = "../common/mod.rs"]
mod common;
mod forgery;
mod git;
mod golden;
mod journal;
mod leases;
mod life;
mod paths;
mod replay;
mod signatures;
mod tampering;

use std::{collections::BTreeMap, fs, path::Path};

use common::{ARM, Project, Ran, STUDY, edited};
use serde_json::Value as Json;

/// [`STUDY`] with its pilot at `start`, and its confirm cohort 1000 after.
fn study_at(start: u64) -> String {
    let moved = edited(STUDY, "start = 2000", &format!("start={}", start + 1000));
    edited(&moved, "start = 1000", &format!("start = {start}")).replace("start=", "start = ")
}

/// A study of four units with no gate, which passes. `units` completes its confirm cohort.
fn small(units: &str) -> String {
    format!(
        r#"format = 1

[arms.a]
command = "sh arm.sh {{seed}} 5"

[hypotheses.positive]
pass = "all(a.score > 0)"

[cohorts.main]
role = "confirm"
{units}
"#
    )
}

fn small_at(start: u64) -> String {
    small(&format!("seeds = {{ start = {start}, count = 4 }}"))
}

/// `study` with more keys at its top.
fn headed(keys: &str, study: &str) -> String {
    edited(study, "format = 1\n", &format!("format = 1\n{keys}\n"))
}

/// A record's files, by their paths in it.
type Files = BTreeMap<String, String>;

fn files_in(folder: &Path) -> Files {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build();
    let paths = walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let named = paths.map(|path| (path.strip_prefix(folder).unwrap().display().to_string(), path));
    let kept = named.filter(|(name, _)| !name.starts_with("output/"));
    kept.map(|(name, path)| (name, fs::read_to_string(path).unwrap())).collect()
}

impl Project {
    fn finished(study: &str) -> Self {
        let project = Self::with(study);
        project.run().exits(0);
        project
    }

    /// With `arm.sh` committed, and no study.
    fn repository() -> Self {
        let project = Self::empty();
        project.write("arm.sh", ARM).write(".gitignore", "calls.log\n").git("init -q");
        project.commit();
        project
    }

    /// A clone shares no journal with its origin.
    fn cloned(&self, options: &str) -> Self {
        let clone = Self::empty();
        clone.git(&format!("clone -q {options} 'file://{}' .", self.root().display()));
        clone
    }

    fn commit(&self) -> &Self {
        self.git("add -A");
        self.git("commit -q -m step");
        self
    }

    /// Writes `prereg/<name>.toml` and runs it.
    fn attempt(&self, name: &str, study: &str) -> Ran {
        let file = format!("prereg/{name}.toml");
        self.write(&file, study).foreword(&format!("run {file} --json"))
    }

    fn remove(&self, path: &str) -> &Self {
        let path = self.path(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
        self
    }

    fn put(&self, folder: &str, files: &Files) -> &Self {
        for (name, text) in files {
            self.write(&format!("{folder}/{name}"), text);
        }
        self
    }

    fn audit(&self) -> Ran {
        self.foreword("audit --json")
    }
}

impl Ran {
    /// The finding about this field of a file.
    #[track_caller]
    fn finding(&self, file: &str, field: &str) -> Json {
        let findings = self.json()["findings"].take();
        let about = |finding: &&Json| {
            finding["file"].as_str().unwrap().ends_with(file) && finding["field"] == field
        };
        let found = findings.as_array().unwrap().iter().find(about);
        found.unwrap_or_else(|| panic!("nothing on {field} of {file} in:\n{}", self.stderr)).clone()
    }
}
