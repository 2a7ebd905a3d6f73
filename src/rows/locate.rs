//! Finds the one file that a path or a glob names.

use std::path::{Path, PathBuf};

use super::{
    ReadError,
    error::{Cause, Fault},
};
use crate::glob;

pub fn locate(root: &Path, pattern: &str) -> Result<PathBuf, ReadError> {
    let fail = |cause: Cause| Fault::from(cause).in_file(Path::new(pattern));
    let matches =
        glob::expand(root, pattern, &|_| true).map_err(|error| fail(Cause::Glob(error)))?;
    let files: Vec<_> = matches.iter().filter(|path| root.join(path).is_file()).collect();
    match files[..] {
        [file] => Ok(root.join(file)),
        [] if matches.is_empty() => Err(fail(Cause::Missing)),
        [] => Err(fail(Cause::NotAFile)),
        _ => Err(fail(Cause::SeveralMatches(
            files.iter().map(|file| file.to_string_lossy().into()).collect(),
        ))),
    }
}
