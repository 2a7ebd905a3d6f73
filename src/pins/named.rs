//! The project's files that a command names.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];
/// How deep `sh -c` strings are followed into each other.
const MAX_NESTING: usize = 4;

pub(super) fn files(root: &Path, words: &[String]) -> BTreeSet<String> {
    let mut search = Search { root, folders: vec![PathBuf::new()], found: BTreeSet::new() };
    search.command(words, 0);
    search.found
}

/// `path` as a path from `root`, if it lies inside. A link keeps its own name, so that pointing
/// it elsewhere is noticed.
pub(super) fn inside(root: &Path, path: &Path) -> Option<PathBuf> {
    let plain = |path: &Path| -> Option<PathBuf> {
        let parts = path.components().filter(|part| *part != Component::CurDir);
        parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
    };
    plain(path.strip_prefix(root).unwrap_or(path)).or_else(|| {
        let full = root.join(path);
        let resolved = match full.file_name() {
            Some(name) => full.parent()?.canonicalize().ok()?.join(name),
            None => full.canonicalize().ok()?,
        };
        resolved.strip_prefix(root.canonicalize().ok()?).ok().map(Path::to_path_buf)
    })
}

struct Search<'a> {
    root: &'a Path,
    /// Where relative paths may start: the root, and wherever a shell has changed to.
    folders: Vec<PathBuf>,
    found: BTreeSet<String>,
}

impl Search<'_> {
    fn command(&mut self, words: &[String], depth: usize) {
        let mut after_shell = false;
        let mut before = "";
        for word in words {
            match before {
                // A shell writes to this file, so it is a result and not an input.
                ">" if depth > 0 => {}
                "cd" if depth > 0 => self.enter(word),
                "-m" => self.module(word, words),
                flags if after_shell && is_command_flag(flags) && depth < MAX_NESTING => {
                    self.command(&shell_words(word), depth + 1);
                }
                _ => self.word(word),
            }
            after_shell |= SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
            before = word;
        }
    }

    fn enter(&mut self, folder: &str) {
        let current = self.folders.last().cloned().unwrap_or_default();
        self.folders.push(current.join(folder));
    }

    /// A path, or one after `--flag=`, `@` or `-f`, or in a list such as `a.so:b.so`.
    fn word(&mut self, word: &str) {
        if self.file(word) {
            return;
        }
        let value = word.split_once('=').map(|(_, value)| value);
        let attached = word.strip_prefix('-').and_then(|flag| flag.get(1..));
        let whole = value.into_iter().chain(attached.filter(|rest| rest.contains(['.', '/'])));
        for part in whole.chain(word.split(['=', ':', ',', '@'])) {
            self.file(part);
        }
    }

    /// `python -m pkg.mod` runs each package's `__init__.py`, and then the module.
    fn module(&mut self, module: &str, words: &[String]) {
        self.word(module);
        // The value of PYTHONPATH is among the words, and `src` is where packages are installed from.
        let listed = words.iter().flat_map(|word| word.split(['=', ':']));
        let bases = listed.filter(|base| !base.is_empty() && self.root.join(base).is_dir());
        for base in [".", "src"].into_iter().chain(bases) {
            let path = format!("{base}/{}", module.replace('.', "/"));
            if self.file(&format!("{path}.py")) | self.file(&format!("{path}/__main__.py")) {
                let mut package = base.to_owned();
                for name in module.split('.') {
                    package = format!("{package}/{name}");
                    self.file(&format!("{package}/__init__.py"));
                }
            }
        }
    }

    fn file(&mut self, path: &str) -> bool {
        let places = self.folders.iter().map(|folder| folder.join(path));
        let files = places.filter(|path| self.root.join(path).is_file());
        let names =
            files.filter_map(|path| inside(self.root, &path)?.into_os_string().into_string().ok());
        let names: Vec<_> = names.collect();
        let any = !names.is_empty();
        self.found.extend(names);
        any
    }
}

/// `-c`, or a cluster such as `-lc`.
fn is_command_flag(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|flags| flags.contains('c') && !flags.starts_with('-'))
}

/// A script's words, split at operators too, with each `>` kept as a word.
fn shell_words(script: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut quote = None;
    for character in script.chars() {
        match (quote, character) {
            (None, '>') => spaced.push_str(" > "),
            (None, ';' | '|' | '&' | '<' | '(' | ')' | '`') => spaced.push(' '),
            _ => spaced.push(character),
        }
        quote = match quote {
            None => Some(character).filter(|mark| matches!(mark, '"' | '\'')),
            open => open.filter(|&mark| mark != character),
        };
    }
    shell_words::split(&spaced)
        .unwrap_or_else(|_| spaced.split_whitespace().map(String::from).collect())
}
