//! Reading text, and writing it so that a crash leaves the old file or the new.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result};

pub fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(io::BufReader::new(file))
}

/// `None` if there is no such file.
pub fn open_if_present(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// Up to `limit` bytes of a file's text, and one more if it has them. `None` if there is no such file.
pub fn read_text(path: &Path, limit: usize) -> Result<Option<String>> {
    let read = || {
        open_if_present(path)?
            .map(|file| io::read_to_string(decoded(file).take(limit as u64 + 1)))
            .transpose()
    };
    read().map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => Error::io("read", path)(error).help("save it as UTF-8"),
        _ => Error::io("read", path)(error),
    })
}

/// Makes a file's name durable, as syncing the file itself does not.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}

/// Where a file's next contents wait. The writer holds the lock that covers `path`.
pub fn staged(path: &Path) -> PathBuf {
    path.with_added_extension("tmp")
}

/// Contents that are on disk, and not yet under their file's name.
pub struct Staged(PathBuf);

impl Staged {
    pub fn write(path: &Path, contents: &[u8]) -> Result<Self> {
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = File::create(staged(path))?;
            file.write_all(contents)?;
            file.sync_data()
        };
        let written = write().inspect_err(|_| drop(fs::remove_file(staged(path))));
        written.map(|()| Self(path.into())).map_err(Error::io("write", path))
    }

    pub fn publish(self) -> Result<()> {
        fs::rename(staged(&self.0), &self.0)
            .and_then(|()| sync_folder_of(&self.0))
            .map_err(Error::io("write", &self.0))
    }
}

pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    Staged::write(path, contents)?.publish()
}

/// A file that only grows, and whose writes are on disk when they return.
pub struct Appender {
    file: File,
    path: PathBuf,
}

impl Appender {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let new = !path.exists();
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let file = File::options().append(true).create(true).open(path)?;
            if new {
                // The folders above it may be new too.
                path.ancestors().take(3).try_for_each(sync_folder_of)?;
            }
            Ok(Self { file, path: path.into() })
        };
        open().map_err(Error::io("open", path))
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file
            .write_all(bytes)
            .and_then(|()| self.file.sync_data())
            .map_err(Error::io("write", &self.path))
    }
}

/// Cuts a file after its first `lines` lines that are not blank, and ends the last of them.
pub fn keep_lines(path: &Path, lines: usize) -> Result<()> {
    use io::BufRead;
    let cut = || {
        let mut file = File::options().read(true).append(true).open(path)?;
        let (mut reader, mut line) = (io::BufReader::with_capacity(1 << 16, &file), Vec::new());
        let (mut kept, mut end, mut ended) = (0, 0, true);
        while kept < lines && reader.read_until(b'\n', &mut line)? > 0 {
            kept += usize::from(!line.trim_ascii().is_empty());
            (end, ended) = (end + line.len() as u64, line.ends_with(b"\n"));
            line.clear();
        }
        if end < file.metadata()?.len() {
            file.set_len(end)?;
        }
        if ended { Ok(()) } else { file.write_all(b"\n") }
    };
    cut().map_err(Error::io("repair", path))
}
