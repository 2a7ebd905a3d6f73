//! What foreword asks of git. Git is optional, so each question may have no answer.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::process;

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

    pub fn is_shallow(&self) -> bool {
        self.common.join("shallow").exists()
    }

    /// The tops of the other working trees.
    pub fn other_worktrees(&self) -> Vec<PathBuf> {
        let listed = ask(&self.top, &["worktree", "list", "--porcelain"]).unwrap_or_default();
        let tops = listed.lines().filter_map(|line| line.strip_prefix("worktree "));
        tops.map(PathBuf::from).filter(|top| *top != self.top).collect()
    }
}

/// Git, in `folder`. A hook inherits variables that would point it elsewhere, and a partial clone
/// would fetch what it lacks.
pub(super) fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    git.env("GIT_NO_LAZY_FETCH", "1").arg("--no-replace-objects");
    git
}

/// Those of `paths`, given from `folder`, that git is told to ignore: each with the rule's place.
pub fn ignored(folder: &Path, paths: &[String]) -> Vec<(String, String)> {
    let mut check = git(folder);
    check.args(["check-ignore", "--no-index", "--verbose", "-z", "--stdin"]);
    let output = process::fed(&mut check, paths.join("\0").as_bytes());
    let text = String::from_utf8_lossy(output.as_ref().map_or(&[], |output| &output.stdout));
    let fields: Vec<&str> = text.split('\0').collect();
    let hidden = fields.as_chunks().0.iter().filter(|[_, _, rule, _]| !rule.starts_with('!'));
    hidden
        .map(|[file, line, rule, path]| (path.to_string(), format!("{rule} ({file}:{line})")))
        .collect()
}

/// What `git` prints when run in `folder`, if it succeeds.
pub fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = git(folder).args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
