//! An arm's command with its placeholders filled in.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Command,
};

use super::{Program, Unit};
use crate::{record::Mode, template};

pub struct Invocation<'a> {
    pub program: &'a Program,
    pub units: &'a [Unit],
    /// No other process is ever given this path.
    pub out: PathBuf,
}

impl Program {
    /// Every name in braces in the command and the environment.
    pub(super) fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.command.iter().chain(self.env.values()).flat_map(|text| template::names(text))
    }

    pub(super) fn names(&self, placeholder: &str) -> bool {
        self.placeholders().any(|name| name == placeholder)
    }
}

impl Unit {
    /// The text of the unit's id or of one of its attributes.
    pub(super) fn lookup(&self, name: &str) -> Option<String> {
        if name == self.id.kind().key() {
            return Some(self.id.value().to_string());
        }
        self.attributes.get(name).map(ToString::to_string)
    }
}

impl Invocation<'_> {
    /// Where a batch finds its ids.
    pub fn units_file(&self) -> PathBuf {
        self.out.with_extension("units")
    }

    fn lookup(&self, name: &str) -> Option<String> {
        let batch = self.program.mode == Mode::Batch;
        let first = &self.units[0];
        match name {
            "arm" => Some(self.program.arm.to_string()),
            "out" => Some(self.out.display().to_string()),
            "start" if batch => Some(first.id.value().to_string()),
            "count" if batch => Some(self.units.len().to_string()),
            "units" if batch => Some(self.units_file().display().to_string()),
            _ => match self.program.params.get(name) {
                Some(value) => Some(value.to_string()),
                None => first.lookup(name),
            },
        }
    }

    fn fill(&self, text: &str) -> String {
        template::fill(text, |name| self.lookup(name))
    }

    pub fn words(&self) -> Vec<String> {
        self.program.command.iter().map(|word| self.fill(word)).collect()
    }

    /// The glob that finds the result inside `{out}`. A value in it matches only itself.
    pub fn output_glob(&self) -> Option<String> {
        let literal = |name: &str| self.lookup(name).map(|value| globset::escape(&value));
        self.program.output.as_ref().map(|glob| template::fill(glob, literal))
    }

    /// `words`, to be run in `root` with the arm's environment.
    pub fn command(&self, words: &[impl AsRef<OsStr>], root: &Path) -> Command {
        let mut command = command_in(root, words);
        command.env("FOREWORD_ARM", self.program.arm.as_str()).env("FOREWORD_OUT", &self.out);
        if self.program.mode == Mode::Unit {
            let id = &self.units[0].id;
            let name = format!("FOREWORD_{}", id.kind().key().to_ascii_uppercase());
            command.env(name, id.value().to_string());
        }
        command.envs(self.program.env.iter().map(|(name, value)| (name, self.fill(value))));
        command
    }
}

pub fn command_in(root: &Path, words: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(words.first().map_or(OsStr::new(""), AsRef::as_ref));
    command.args(words.iter().skip(1)).current_dir(root).env("PWD", root);
    command
}
