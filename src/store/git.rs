//! What foreword asks of git. Git is optional, so each question may have no answer.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of this working tree.
    pub top: PathBuf,
    /// The directory that all its worktrees share.
    pub common: PathBuf,
}

impl Repository {
    /// Follows gitrepository-layout(5) and does not ask git, which may be absent or may distrust the
    /// folder's owner: the journal must be in the same place either way.
    pub fn above(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|top| {
            let pointer = |file: &Path, prefix: &str| {
                let target = fs::read_to_string(file).ok()?;
                file.parent()?.join(target.strip_prefix(prefix)?.trim()).canonicalize().ok()
            };
            let dot_git = top.join(".git");
            let own = if dot_git.join("HEAD").is_file() {
                dot_git
            } else {
                pointer(&dot_git, "gitdir:")?
            };
            Some(Self {
                top: top.into(),
                common: pointer(&own.join("commondir"), "").unwrap_or(own),
            })
        })
    }
}

/// What `git` prints when run in `folder`, if it succeeds.
pub fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .current_dir(folder)
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
