//! The files that make up an arm, and their hashes.

mod helpers;
mod inputs;
mod named;
mod watch;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

pub use self::{
    inputs::matching,
    watch::{Changed, Stir, Watch},
};
use crate::{
    digest::{Digest, Hasher},
    glob::GlobError,
};

/// Each pinned file's hash, by its path from the project's root, written with `/`.
pub type Files = BTreeMap<String, Digest>;

#[derive(Debug, thiserror::Error)]
pub enum PinError {
    #[error("`inputs` has {0:?}, which matches no file; globs start at the project's root")]
    NoMatch(String),
    #[error("`inputs` has {pattern:?}: {source}")]
    Glob { pattern: String, source: GlobError },
    #[error(
        "`inputs` names a path outside the project; link to it from inside, and name the link: {0:?}"
    )]
    Outside(String),
    #[error("the name {0:?} is not UTF-8, so it cannot be pinned; rename the file")]
    NotUtf8(PathBuf),
    #[error("cannot read {file} to pin it: {source}")]
    Unreadable { file: String, source: io::Error },
    #[error("cannot look for the files beside {script}: {reason}; list them in `inputs`")]
    Helpers { script: String, reason: String },
}

/// Pins the project's files that `words` name, and those that `inputs` match. Without `inputs`,
/// a script brings along the files of its kind in and below its folder.
pub fn collect(
    root: &Path,
    words: &[String],
    inputs: Option<&[String]>,
) -> Result<Files, PinError> {
    let mut names = named::files(root, words);
    let more = match inputs {
        Some(inputs) => matching(root, inputs)?,
        None => helpers::of(root, &names)?,
    };
    names.extend(more);
    let hash = |file: String| match hash_file(&root.join(&file)) {
        Ok(digest) => Ok((file, digest)),
        Err(source) => Err(PinError::Unreadable { file, source }),
    };
    // Collected in order first, so that the error is always that of the first file.
    names.into_par_iter().map(hash).collect::<Vec<_>>().into_iter().collect()
}

pub fn hash_file(path: &Path) -> io::Result<Digest> {
    let mut hasher = Hasher::default();
    io::copy(&mut BufReader::with_capacity(64 << 10, File::open(path)?), &mut hasher)?;
    Ok(hasher.finish())
}

/// Whether a search leaves this path alone: what git, Python and foreword itself write during a run.
fn is_generated(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    path == Path::new("results")
        || [".git", ".foreword", "__pycache__"].iter().any(|own| name == *own)
}

fn pin_name(path: &Path) -> Result<String, PinError> {
    path.to_str().map(String::from).ok_or_else(|| PinError::NotUtf8(path.into()))
}
