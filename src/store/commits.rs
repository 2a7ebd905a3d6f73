//! Every version of a record's files that git holds, in three processes however long the history.

use std::{
    collections::HashSet,
    io::{self, BufRead, Read},
};

use sha1::{Digest, Sha1};

use super::{
    Project,
    git::git,
    process::{fed, streamed, succeeded},
    read::record_bytes,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The commits that lead to the checkout.
    Head,
    /// Those that only other branches, tags and the stash lead to.
    Elsewhere,
}

/// One file of one record, as some commit has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    /// The folder's name in `results/`, and the path inside that.
    pub record: String,
    pub file: String,
    /// The first commit with these contents.
    pub commit: String,
    blob: String,
}

impl Committed {
    pub fn short_commit(&self) -> &str {
        self.commit.get(..10).unwrap_or(&self.commit)
    }

    /// Its contents, if the working tree has just these. Hashing a file as git names it is several
    /// times quicker than having git unpack it.
    pub fn checked_out(&self, project: &Project) -> Option<Vec<u8>> {
        let bytes = record_bytes(&project.results().join(&self.record).join(&self.file)).ok()??;
        let name = Sha1::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(&bytes);
        (const_hex::encode(name.finalize()) == self.blob).then_some(bytes)
    }
}

/// Each distinct version, a parent's before its child's. These are plumbing commands, whose output
/// no setting changes.
pub fn versions(project: &Project, reach: Reach) -> Result<Vec<Committed>, String> {
    let Some(repository) = &project.repository else { return Ok(Vec::new()) };
    let results = format!("{}/", project.within_repository().join("results").display());
    let paths = ["--".into(), format!(":(literal){results}")];
    let revisions: &[&str] = match reach {
        Reach::Head => &["HEAD"],
        Reach::Elsewhere => &["--all", "--not", "HEAD"],
    };
    // Without --full-history, a merge that dropped a record would hide the branch that made it.
    let mut list = git(&repository.top);
    list.args(["rev-list", "--ignore-missing", "--full-history", "--topo-order", "--reverse"]);
    let commits = succeeded(list.args(revisions).args(&paths).output())?;
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let mut compare = git(&repository.top);
    compare.args(["diff-tree", "--stdin", "--root", "-r", "-m", "-z", "--raw", "--no-renames"]);
    let changes = succeeded(fed(compare.arg("--diff-filter=AMT").args(&paths), &commits))?;
    Ok(parse(&String::from_utf8_lossy(&changes), &results))
}

/// Reads `commit`, then `:mode mode blob blob status` and `path` for each file, all ended by NUL.
fn parse(changes: &str, results: &str) -> Vec<Committed> {
    let (mut fields, mut commit) = (changes.split('\0'), "");
    let (mut versions, mut seen) = (Vec::new(), HashSet::new());
    while let Some(field) = fields.next() {
        let Some(change) = field.strip_prefix(':') else {
            commit = field;
            continue;
        };
        let path = fields.next().and_then(|path| path.strip_prefix(results)?.split_once('/'));
        if let Some(((record, file), blob)) = path.zip(change.split(' ').nth(3))
            && seen.insert((record, file, blob))
        {
            let [record, file, commit, blob] = [record, file, commit, blob].map(String::from);
            versions.push(Committed { record, file, commit, blob });
        }
    }
    versions
}

/// Calls `each` with each version's contents, in order. Returns how many this clone lacks.
pub fn read<'a>(
    project: &Project,
    versions: &'a [Committed],
    mut each: impl FnMut(&'a Committed, &[u8]),
) -> Result<usize, String> {
    if versions.is_empty() {
        return Ok(0);
    }
    let blobs: String = versions.iter().flat_map(|version| [&version.blob, "\n"]).collect();
    let (mut lacking, mut bytes) = (0, Vec::new());
    let mut print = git(&project.root);
    let printed =
        streamed(print.args(["cat-file", "--batch", "--buffer"]), blobs.as_bytes(), |out| {
            for version in versions {
                let mut header = String::new();
                out.read_line(&mut header)?;
                let Some(Ok(size)) = header.split_whitespace().nth(2).map(str::parse::<u64>) else {
                    lacking += 1;
                    continue;
                };
                bytes.clear();
                out.take(size + 1).read_to_end(&mut bytes)?;
                each(version, bytes.get(..size as usize).ok_or(io::ErrorKind::UnexpectedEof)?);
            }
            Ok(())
        });
    succeeded(printed).map(|_| lacking)
}
