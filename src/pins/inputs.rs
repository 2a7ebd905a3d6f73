//! The files that `inputs` globs match.

use std::{collections::BTreeSet, path::Path};

use super::{PinError, is_generated, named::inside, pin_name};
use crate::glob::{self, GlobError};

/// The names of the files that the globs match. A folder stands for all that is below it.
pub fn matching(root: &Path, inputs: &[String]) -> Result<BTreeSet<String>, PinError> {
    let mut names = BTreeSet::new();
    for pattern in inputs {
        let fail = |source: GlobError| PinError::Glob { pattern: pattern.clone(), source };
        let admits = |path: &Path| !is_generated(path.strip_prefix(root).unwrap_or(path));
        let matches = glob::expand(root, pattern, &admits).map_err(fail)?;
        let matches = matches.iter().map(|path| inside(root, path));
        let mut pending: Vec<_> =
            matches.collect::<Option<_>>().ok_or_else(|| PinError::Outside(pattern.clone()))?;

        // Links to folders are followed, but each folder is listed once, in case they form a loop.
        let mut listed = BTreeSet::new();
        let mut any = false;
        while let Some(path) = pending.pop() {
            let full = root.join(&path);
            if full.is_file() {
                names.insert(pin_name(&path)?);
                any = true;
            } else if full
                .canonicalize()
                .is_ok_and(|real| !leads_up(&full, &real) && listed.insert(real))
            {
                let mut below = glob::entries(root, &path).map_err(fail)?;
                below.retain(|(path, _)| admits(path) && !glob::is_hidden(path));
                // A folder's own name is preferred to a link's, in every clone alike.
                below.sort_by(|(a, a_kind), (b, b_kind)| {
                    (b_kind.is_symlink(), b).cmp(&(a_kind.is_symlink(), a))
                });
                pending.extend(below.into_iter().map(|(path, _)| path));
            }
        }
        if !any {
            return Err(PinError::NoMatch(pattern.clone()));
        }
    }
    Ok(names)
}

/// Whether `path` is a link to a folder that holds it.
fn leads_up(path: &Path, real: &Path) -> bool {
    let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
    path.is_symlink() && parent.is_some_and(|parent| parent.starts_with(real))
}
