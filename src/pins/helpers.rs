//! The files that a script may import: those of its kind in and below its folder.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use ignore::WalkBuilder;

use super::{PinError, is_generated, named::inside, pin_name};
use crate::glob::is_hidden;

/// The extensions of scripts, grouped where one language has several.
const LANGUAGES: &[&[&str]] = &[
    &["py"],
    &["js", "mjs", "cjs", "ts", "mts", "cts"],
    &["sh", "bash", "zsh"],
    &["R", "r"],
    &["pl", "pm"],
    &["jl"],
    &["rb"],
    &["lua"],
    &["php"],
    &["m"],
    &["tcl"],
    &["ps1"],
    &["exs", "ex"],
    &["awk"],
    &["go"],
    &["java"],
];

pub(super) fn of(root: &Path, named: &BTreeSet<String>) -> Result<BTreeSet<String>, PinError> {
    // One walk for each folder, however many scripts are in it.
    let mut folders = BTreeMap::<PathBuf, (&str, BTreeSet<OsString>)>::new();
    for name in named {
        // An interpreter looks for imports beside the file that a link leads to.
        let target = root.join(name).canonicalize().ok().and_then(|real| inside(root, &real));
        for script in [Some(PathBuf::from(name)), target].into_iter().flatten() {
            let extensions = extensions(&root.join(&script));
            if !extensions.is_empty()
                && !script.ancestors().any(|above| is_environment(root, above))
            {
                let folder = script.parent().unwrap_or(Path::new("")).into();
                folders.entry(folder).or_insert((name, BTreeSet::new())).1.extend(extensions);
            }
        }
    }
    let mut found = BTreeSet::new();
    for (folder, (script, extensions)) in &folders {
        for entry in walk(root, folder) {
            let entry = match entry {
                Ok(entry) => entry,
                // A broken link, a loop of links or a closed folder holds nothing to import.
                Err(error) if is_dead_end(&error) => continue,
                Err(error) => {
                    let reason = error.io_error().map(|error| error.kind().to_string());
                    return Err(PinError::Helpers {
                        script: (*script).into(),
                        reason: reason.unwrap_or_default(),
                    });
                }
            };
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            if entry.file_type().is_some_and(|kind| kind.is_file())
                && path.starts_with(folder)
                && path.extension().is_some_and(|own| extensions.contains(own))
            {
                found.insert(pin_name(path)?);
            }
        }
    }
    Ok(found)
}

fn is_dead_end(error: &ignore::Error) -> bool {
    use std::io::ErrorKind::{NotFound, PermissionDenied};
    error.io_error().is_none_or(|error| {
        matches!(error.kind(), NotFound | PermissionDenied)
            || error.raw_os_error() == Some(libc::ELOOP)
    })
}

/// The extensions of the files that `script` may import. None, if it is not a script.
fn extensions(script: &Path) -> Vec<OsString> {
    let language = |extension: &str| LANGUAGES.iter().find(|known| known.contains(&extension));
    let own = script.extension();
    if let Some(known) = own.and_then(|own| language(own.to_str()?)) {
        return known.iter().map(OsString::from).collect();
    }
    let mut start = Vec::new();
    let read = File::open(script).and_then(|file| file.take(128).read_to_end(&mut start));
    if read.is_err() || !start.starts_with(b"#!") {
        return Vec::new();
    }
    let shebang = String::from_utf8_lossy(&start);
    let programs = shebang.lines().take(1).flat_map(|line| line.split([' ', '/']));
    let by_interpreter = programs.filter_map(|program| {
        language(match program.trim_end_matches(|end: char| end.is_ascii_digit() || end == '.') {
            "python" | "pypy" | "uv" => "py",
            "node" | "deno" | "bun" => "js",
            "Rscript" => "R",
            "perl" => "pl",
            "julia" => "jl",
            "ruby" => "rb",
            name @ ("sh" | "bash" | "zsh" | "lua" | "php") => name,
            _ => return None,
        })
    });
    by_interpreter
        .flat_map(|known| known.iter().map(OsString::from))
        .chain(own.map(Into::into))
        .collect()
}

/// Whether the folder holds installed packages and not the project's own code.
fn is_environment(root: &Path, folder: &Path) -> bool {
    let marks = ["pyvenv.cfg", "conda-meta"];
    folder.file_name().is_some_and(|name| {
        ["node_modules", "site-packages", "renv"].iter().any(|known| name == *known)
            || marks.iter().any(|mark| root.join(folder).join(mark).exists())
    })
}

/// Whether a link leads out of the project to something other than a package. That is usually
/// a data set, and far too large to search.
fn is_outside_data(root: &Path, link: &Path) -> bool {
    let target = root.join(link).canonicalize();
    target.is_ok_and(|real| inside(root, &real).is_none() && !real.join("__init__.py").exists())
}

/// Walks down from the root, so that the project's own `.gitignore` files apply and no others:
/// pins must be the same in every clone. A script in a hidden or ignored folder starts there.
fn walk(root: &Path, folder: &Path) -> ignore::Walk {
    let from = |start: &Path| {
        let (root, folder) = (root.to_path_buf(), folder.to_path_buf());
        let mut builder = WalkBuilder::new(start);
        builder.standard_filters(false).git_ignore(true).require_git(false).follow_links(true);
        builder.filter_entry(move |entry| {
            let path = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_foreign = || {
                is_folder
                    && (is_environment(&root, path)
                        || entry.path_is_symlink() && is_outside_data(&root, path))
            };
            folder.starts_with(path)
                || path.starts_with(&folder)
                    && !is_hidden(path)
                    && !is_generated(path)
                    && !is_foreign()
        });
        builder
    };
    let full = root.join(folder);
    let mut way_down = from(root).max_depth(Some(folder.components().count())).build().flatten();
    if way_down.any(|entry| entry.path() == full) {
        from(root).build()
    } else {
        from(&full).build()
    }
}
