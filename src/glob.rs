//! Expands a glob one folder at a time, so that it reads no more of the tree than it needs.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use globset::{GlobBuilder, GlobMatcher};

#[derive(Debug, thiserror::Error)]
pub enum GlobError {
    #[error("not a valid glob: {0}")]
    Pattern(String),
    #[error("cannot list the folder {}: {source}", .folder.display())]
    Folder { folder: PathBuf, source: io::Error },
}

enum Part<'a> {
    Name(&'a str),
    Wild {
        matcher: GlobMatcher,
        matches_hidden: bool,
    },
    /// `**`
    AnyDepth,
}

/// The files and folders that match, as paths from `root`. As in a shell, a wildcard passes over
/// hidden names. It also passes over the paths that `admits` refuses.
pub fn expand(
    root: &Path,
    pattern: &str,
    admits: &dyn Fn(&Path) -> bool,
) -> Result<BTreeSet<PathBuf>, GlobError> {
    let start = PathBuf::from(if pattern.starts_with('/') { "/" } else { "" });
    let names = pattern.split('/').filter(|name| !matches!(*name, "" | "."));
    // A real name may hold brackets or braces.
    let literal = start.join(names.clone().collect::<PathBuf>());
    if root.join(&literal).exists() {
        return Ok([literal].into());
    }
    let mut parts = names.map(part).collect::<Result<Vec<_>, _>>()?;
    if matches!(parts.last(), Some(Part::AnyDepth)) {
        parts.push(part("*")?);
    }
    let mut search = Search { root, admits, found: BTreeSet::new() };
    search.below(start, &parts)?;
    Ok(search.found)
}

fn part(name: &str) -> Result<Part<'_>, GlobError> {
    if name == "**" {
        return Ok(Part::AnyDepth);
    }
    if !name.contains(['*', '?', '[', '{', '\\']) {
        return Ok(Part::Name(name));
    }
    let glob = GlobBuilder::new(name).empty_alternates(true).build();
    let glob = glob.map_err(|error| GlobError::Pattern(error.kind().to_string()))?;
    Ok(Part::Wild { matcher: glob.compile_matcher(), matches_hidden: name.starts_with('.') })
}

struct Search<'a> {
    root: &'a Path,
    admits: &'a dyn Fn(&Path) -> bool,
    found: BTreeSet<PathBuf>,
}

impl Search<'_> {
    fn below(&mut self, path: PathBuf, parts: &[Part]) -> Result<(), GlobError> {
        match parts {
            [] if self.root.join(&path).exists() => drop(self.found.insert(path)),
            [] => {}
            [Part::Name(name), rest @ ..] => self.below(path.join(name), rest)?,
            [Part::Wild { matcher, matches_hidden }, rest @ ..] => {
                for (entry, _) in self.list(&path, *matches_hidden)? {
                    if entry.file_name().is_some_and(|name| matcher.is_match(name)) {
                        self.below(entry, rest)?;
                    }
                }
            }
            [Part::AnyDepth, rest @ ..] => {
                // Links to folders are not followed here, since they can form a loop.
                for (entry, _) in
                    self.list(&path, false)?.into_iter().filter(|(_, kind)| kind.is_dir())
                {
                    self.below(entry, parts)?;
                }
                self.below(path, rest)?;
            }
        }
        Ok(())
    }

    fn list(
        &self,
        folder: &Path,
        with_hidden: bool,
    ) -> Result<Vec<(PathBuf, fs::FileType)>, GlobError> {
        let mut entries = entries(self.root, folder)?;
        entries.retain(|(path, _)| (with_hidden || !is_hidden(path)) && (self.admits)(path));
        Ok(entries)
    }
}

/// What a folder holds, as paths from `root`. Anything that is not a folder holds nothing.
pub fn entries(root: &Path, folder: &Path) -> Result<Vec<(PathBuf, fs::FileType)>, GlobError> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        entry.and_then(|entry| Ok((folder.join(entry.file_name()), entry.file_type()?)))
    };
    match fs::read_dir(root.join(folder)).and_then(|entries| entries.map(describe).collect()) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(Vec::new())
        }
        listed => listed.map_err(|source| GlobError::Folder { folder: folder.into(), source }),
    }
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
