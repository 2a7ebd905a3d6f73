//! Finding a program on `PATH` once, and not for each of its processes.

use std::{
    collections::HashMap,
    env,
    path::{Path, PathBuf},
};

use rustix::fs::{Access, access};

#[derive(Default)]
pub struct SearchPath(HashMap<String, Option<PathBuf>>);

impl SearchPath {
    /// The first executable file that `execvp` would try from `root`.
    pub fn find(&mut self, word: &str, root: &Path) -> Option<&Path> {
        let search = || {
            let folders = env::var_os("PATH").filter(|_| !word.contains('/'))?;
            let mut files = env::split_paths(&folders).map(|folder| root.join(folder).join(word));
            files.find(|file| file.is_file() && access(file, Access::EXEC_OK).is_ok())
        };
        self.0.entry(word.into()).or_insert_with(search).as_deref()
    }
}
