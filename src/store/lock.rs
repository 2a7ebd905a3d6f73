//! Locks that the system frees when their holder dies, so that none is ever stale.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Journal, write_atomically};
use crate::{
    digest::Digest,
    error::{Error, Result},
};

pub struct Lock(#[expect(dead_code, reason = "closing the file frees the lock")] File);

fn open(path: &Path) -> Result<File> {
    File::options().read(true).append(true).create(true).open(path).map_err(Error::io("open", path))
}

fn unlockable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| {
        Error::io("lock", path)(cause)
            .help("nothing was written; keep the project on a file system that has locks")
    }
}

impl Lock {
    /// Held from reading the project's leases until one's own is written.
    pub fn leases(journal: &Journal) -> Result<Self> {
        let path = journal.prepare("locks")?.join("leases");
        let file = open(&path)?;
        file.lock().map_err(unlockable(&path))?;
        Ok(Self(file))
    }
}

/// The right to write one study's record. Worktrees share it, as they share the journal.
pub struct StudyLock {
    journal: Journal,
    name: String,
}

impl StudyLock {
    /// `key` is the study's name, or the path of a record outside the project's.
    pub fn new(journal: Journal, key: &str) -> Self {
        Self { journal, name: Digest::of_bytes(key.as_bytes()).short() }
    }

    fn path(&self) -> PathBuf {
        self.journal.folder.join("locks").join(&self.name)
    }

    /// `None` if the study is running elsewhere.
    pub fn take(&self) -> Result<Option<Lock>> {
        self.journal.prepare("locks")?;
        let (path, file) = (self.path(), open(&self.path())?);
        // `status` holds the lock for an instant, and must not turn a run away.
        for _ in 0..5 {
            match file.try_lock() {
                Ok(()) => {
                    let _ = fs::remove_file(self.request());
                    return Ok(Some(Lock(file)));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(cause)) => return Err(unlockable(&path)(cause)),
            }
        }
        Ok(None)
    }

    pub fn is_held(&self) -> bool {
        File::open(self.path())
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn request(&self) -> PathBuf {
        self.path().with_extension("stop")
    }

    /// Asks the holder to stop the study. A file serves where a signal could reach the wrong process.
    pub fn ask_to_stop(&self, reason: &str) -> Result<()> {
        write_atomically(&self.request(), reason.as_bytes())
    }

    pub fn stop_request(&self) -> Option<String> {
        fs::read_to_string(self.request()).ok()
    }
}
