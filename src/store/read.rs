//! A record's folder to [`Stored`].

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use rayon::prelude::*;

use super::files::{decoded, open_if_present};
use crate::{
    digest::Digest,
    error::{Error, Result},
    history::{LOG, PREREG, RowsFile, RowsName, Stored, VERDICT, WITHDRAWN},
    lease::Standing,
    record::{Entry, Table, as_text, lines_of, parse_log},
};

/// Whether foreword wrote this folder, even if its log has gone since.
pub fn is_record(folder: &Path) -> bool {
    [LOG, PREREG, VERDICT].iter().any(|file| folder.join(file).is_file())
}

/// A pipe or a device in a stranger's record would be read for ever.
/// Returns the file with its length, or `None` if there is no such file.
fn open_plain(path: &Path) -> io::Result<Option<(File, usize)>> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a plain file")),
        Ok(metadata) => Ok(open_if_present(path)?.map(|file| (file, metadata.len() as usize))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn record_text(path: &Path) -> Result<Option<String>> {
    Ok(record_bytes(path)?.map(|bytes| as_text(&bytes).into_owned()))
}

pub(super) fn record_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = |(file, length): (File, usize)| {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length + 1)?;
        // `take` keeps the file from being asked its length again.
        file.take(u64::MAX).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    open_plain(path).and_then(|file| file.map(read).transpose()).map_err(Error::io("read", path))
}

/// A run writes rows, then the log, then the files that the log determines. Reading in the other
/// order, this never sees the one without what it rests on.
pub fn read_record(folder: &Path) -> Result<Stored> {
    let [withdrawn, verdict, prereg] =
        [WITHDRAWN, VERDICT, PREREG].map(|file| record_text(&folder.join(file)));
    let log = record_bytes(&folder.join(LOG));
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries(&folder.join("rows"))
        .flat_map(|cohort| entries(&cohort.path()))
        .map(|entry| (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_file())))
        .collect();
    files.retain(|(path, _)| path.extension().is_some_and(|end| end == "jsonl"));
    files.sort();
    let rows = files.par_iter().map(|(path, is_plain)| {
        let part =
            |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into();
        let name = RowsName {
            cohort: part(path.parent().and_then(Path::file_name)),
            arm: part(path.file_stem()),
        };
        // The listing has said what most are.
        let file = if *is_plain {
            File::open(path)
        } else {
            open_plain(path).and_then(|file| Ok(file.ok_or(io::ErrorKind::NotFound)?.0))
        };
        let (table, fault) = file.and_then(read_rows).map_err(Error::io("read", path))?;
        Ok(RowsFile { name, table, fault })
    });
    Ok(Stored {
        log: log?.unwrap_or_default(),
        rows: rows.collect::<Result<_>>()?,
        prereg: prereg?,
        verdict: verdict?,
        withdrawn: withdrawn?,
    })
}

/// Reads a stretch at a time and parses its pieces side by side, so that the text is never held whole.
fn read_rows(file: File) -> io::Result<(Table, Option<String>)> {
    const PIECE: usize = 1 << 19;
    let stretch = (PIECE * 4 * rayon::current_num_threads()) as u64;
    let (mut file, mut table) = (decoded(file), Table::default());
    let mut bytes = Vec::with_capacity(8 << 10);
    loop {
        let ended = (file.by_ref().take(stretch).read_to_end(&mut bytes)? as u64) < stretch;
        let whole =
            if ended { bytes.len() } else { memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1) };
        let (mut pieces, mut rest) = (Vec::new(), &bytes[..whole]);
        while !rest.is_empty() {
            let end = rest
                .get(PIECE..)
                .and_then(|after| memchr::memchr(b'\n', after))
                .map_or(rest.len(), |at| PIECE + at + 1);
            pieces.extend(rest.split_off(..end));
        }
        for (piece, fault) in pieces.into_par_iter().map(parse_rows).collect::<Vec<_>>() {
            table.append(piece);
            if fault.is_some() {
                return Ok((table, fault));
            }
        }
        if ended {
            return Ok((table, None));
        }
        bytes.drain(..whole);
    }
}

pub fn parse_rows(bytes: &[u8]) -> (Table, Option<String>) {
    let mut table = Table::default();
    // The strict check is several times quicker than the lossy one.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    let fault = lines_of(&text).find_map(|(_, line)| table.push_line(line).err());
    (table, fault.map(|error| error.to_string()))
}

/// A record's standing, from its log alone; `None` if it has none, or its head is among `known`.
pub fn read_standing(folder: &Path, known: &HashSet<Digest>) -> Result<Option<Standing>> {
    let path = folder.join(LOG);
    if !known.is_empty() && head(&path).is_some_and(|head| known.contains(&head)) {
        return Ok(None);
    }
    Ok(Standing::of(events_in(&record_text(&path)?.unwrap_or_default()).iter()))
}

/// Those of a log's lines that are events, unchecked.
pub fn events_in(log: &str) -> Vec<Entry> {
    parse_log(log).filter_map(|(.., entry)| entry.ok()).collect()
}

/// The last event's hash, if that event is short enough to be found at a glance.
fn head(log: &Path) -> Option<Digest> {
    const TAIL: u64 = 8192;
    let (mut file, length) = open_plain(log).ok()??;
    file.seek(SeekFrom::Start((length as u64).saturating_sub(TAIL))).ok()?;
    let mut tail = Vec::with_capacity(TAIL as usize + 1);
    file.read_to_end(&mut tail).ok()?;
    let line = tail.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?;
    serde_json::from_slice::<Entry>(line).ok().map(|entry| entry.hash)
}
