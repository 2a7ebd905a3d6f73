//! What programs print, held in bounded memory and on bounded disk.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use super::{Halt, Program, Task};
use crate::rows::MAX_LINE_BYTES;

/// A slot keeps its current log and the one before, each of about this size.
const LOG_BYTES: usize = 4 << 20;
const TAIL_BYTES: usize = 4096;
const TAIL_LINES: usize = 20;
/// An unfinished line that is longer than this is held only if it may be a JSON object.
const CHATTER_BYTES: usize = 64 << 10;

pub enum Piece<'a> {
    /// A whole line, with its ending.
    Line(&'a [u8]),
    /// Part of a long line that is no row.
    Chatter(&'a [u8]),
    /// The start of a line that may be a row, but is past the limit.
    TooLong(&'a [u8]),
}

impl Piece<'_> {
    pub fn bytes(&self) -> &[u8] {
        let (Self::Line(bytes) | Self::Chatter(bytes) | Self::TooLong(bytes)) = self;
        bytes
    }
}

pub fn too_long() -> String {
    format!("printed a line of more than {} MB", MAX_LINE_BYTES >> 20)
}

/// Cuts a stream into lines. A carriage return ends one too, as it does in a progress bar.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
    skipping: bool,
    /// The last line ended in a carriage return.
    redrawn: bool,
}

impl Lines {
    pub fn push(&mut self, mut bytes: &[u8], mut each: impl FnMut(Piece)) {
        while !bytes.is_empty() {
            let end = memchr::memchr2(b'\n', b'\r', bytes).map(|at| at + 1);
            let (part, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
            bytes = rest;
            if self.skipping {
                each(Piece::Chatter(part));
                self.skipping = end.is_none();
            } else if end.is_some() && self.unfinished.is_empty() {
                whole_line(part, self.redrawn, &mut each);
            } else {
                self.unfinished.extend_from_slice(part);
                self.release(end.is_some(), &mut each);
            }
            if end.is_some() {
                self.redrawn = part.ends_with(b"\r");
            }
        }
    }

    /// Gives up a last line that has no ending.
    pub fn finish(&mut self, mut each: impl FnMut(Piece)) {
        if !self.unfinished.is_empty() {
            self.unfinished.push(b'\n');
            self.release(true, &mut each);
        }
    }

    fn release(&mut self, ended: bool, each: &mut impl FnMut(Piece)) {
        let held = self.unfinished.as_slice();
        match held.len() {
            length if length > MAX_LINE_BYTES => each(Piece::TooLong(held)),
            _ if ended => whole_line(held, self.redrawn, each),
            length if length > CHATTER_BYTES && !held.trim_ascii_start().starts_with(b"{") => {
                each(Piece::Chatter(held));
            }
            _ => return,
        }
        self.skipping = !ended;
        self.unfinished.clear();
        self.unfinished.shrink_to(CHATTER_BYTES);
    }
}

/// A progress bar's last state often runs straight into the row.
fn whole_line(line: &[u8], redrawn: bool, each: &mut impl FnMut(Piece)) {
    match redrawn.then(|| memchr::memchr(b'{', line)).flatten() {
        Some(at @ 1..) if is_bar(&line[..at]) => {
            each(Piece::Chatter(&line[..at]));
            each(Piece::Line(&line[at..]));
        }
        _ => each(Piece::Line(line)),
    }
}

/// Whether this is not a log's prefix, such as `INFO ` or `best=`. tqdm pads its bar with spaces.
fn is_bar(before: &[u8]) -> bool {
    let bare = before.trim_ascii();
    bare.ends_with(b"/s]")
        || bare.ends_with(b"/it]")
        || !matches!(before, [.., b' ' | b'\t' | b':' | b'='])
}

/// The last of what a program printed.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        if self.0.len() > 2 * TAIL_BYTES {
            self.0.drain(..self.0.len() - TAIL_BYTES);
        }
    }

    /// A few lines, without the escape codes that would act on a terminal.
    pub fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.0[self.0.len().saturating_sub(TAIL_BYTES)..]);
        let plain = anstream::adapter::strip_str(&text).to_string();
        let lines: Vec<_> = plain.split(['\n', '\r']).filter(|line| !line.is_empty()).collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }
}

/// A slot's own folder, which holds its log and its arms' `{out}`. Its name is new, so an arm
/// left over from a killed run cannot write into it.
pub struct Folder {
    parent: PathBuf,
    path: Option<PathBuf>,
    outs: u64,
    log: Option<BufWriter<File>>,
    logged_bytes: usize,
    last_ticket: Option<u64>,
}

impl Folder {
    pub fn under(parent: &Path) -> Self {
        let parent = parent.to_owned();
        Self { parent, path: None, outs: 0, log: None, logged_bytes: 0, last_ticket: None }
    }

    fn path(&mut self) -> io::Result<&Path> {
        let path = match self.path.take() {
            Some(path) => path,
            None => {
                fs::create_dir_all(&self.parent)?;
                let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ-").to_string();
                tempfile::Builder::new().prefix(&now).tempdir_in(&self.parent)?.keep()
            }
        };
        Ok(self.path.insert(path))
    }

    /// A path at which nothing has been.
    pub fn new_out(&mut self, program: &Program) -> Result<PathBuf, Halt> {
        self.outs += 1;
        let name = format!("{}-{}", program.arm, self.outs);
        let out = self.path().map(|path| path.join(name));
        out.map_err(|error| {
            Halt::Broken(format!("cannot write in {}: {error}", self.parent.display()))
        })
    }

    /// Adds to the log, under a heading for the task. A log that cannot be written costs no row.
    pub fn log(&mut self, program: &Program, task: &Task, bytes: &[u8]) {
        if self.last_ticket.replace(task.ticket) != Some(task.ticket) {
            let more = if task.units.len() > 1 { " and on" } else { "" };
            self.log_bare(format!("\n== {}, {}{more}\n", program.arm, task.units[0].id).as_bytes());
        }
        self.log_bare(bytes);
    }

    pub fn log_bare(&mut self, bytes: &[u8]) {
        let _ = self.append(&bytes[bytes.len().saturating_sub(LOG_BYTES)..]);
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.logged_bytes >= LOG_BYTES {
            (self.log, self.logged_bytes, self.last_ticket) = (None, 0, None);
            let path = self.path()?;
            fs::rename(path.join("output.log"), path.join("earlier.log"))?;
        }
        let log = match self.log.take() {
            Some(log) => log,
            None => BufWriter::new(File::create(self.path()?.join("output.log"))?),
        };
        self.logged_bytes += bytes.len();
        self.log.insert(log).write_all(bytes)
    }

    pub fn flush(&mut self) {
        if let Some(log) = &mut self.log {
            let _ = log.flush();
        }
    }

    /// Fails if a small file cannot be written here.
    pub fn check_room(&mut self) -> io::Result<()> {
        tempfile::tempfile_in(self.path()?)?.write_all(&[0; 64 << 10])
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            // This removes only a folder that is empty.
            let _ = fs::remove_dir(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole_lines(chunks: &[&[u8]]) -> Vec<String> {
        let (mut lines, mut found) = (Lines::default(), Vec::new());
        let mut keep = |piece: Piece| {
            if let Piece::Line(line) = piece {
                found.push(String::from_utf8_lossy(line).into_owned());
            }
        };
        chunks.iter().for_each(|chunk| lines.push(chunk, &mut keep));
        lines.finish(keep);
        found
    }

    #[test]
    fn lines_span_reads_and_end_at_a_carriage_return() {
        assert_eq!(whole_lines(&[b"1%\r{\"a", b"\":1}\nend"]), ["1%\r", "{\"a\":1}\n", "end\n"]);
    }

    #[test]
    fn a_row_is_parted_from_a_progress_bar_but_not_from_a_log_line() {
        assert_eq!(whole_lines(&[b"\r9|#| [2it/s] {}\n"]), ["\r", "{}\n"]);
        assert_eq!(whole_lines(&[b"50%\rINFO {}\n"]), ["50%\r", "INFO {}\n"]);
        assert_eq!(whole_lines(&[b"\r99%{}\r\nbest: {}\n"]), ["\r", "{}\r", "\n", "best: {}\n"]);
    }

    #[test]
    fn the_rest_of_a_long_line_of_chatter_is_not_taken_for_a_row() {
        let chatter = vec![b'x'; CHATTER_BYTES + 1];
        assert_eq!(whole_lines(&[&chatter, b"{\"a\":1}\n{\"a\":2}\n"]), ["{\"a\":2}\n"]);
    }

    #[test]
    fn a_tail_is_short_and_plain() {
        let mut tail = Tail::default();
        (0..5000).for_each(|line| tail.push(format!("\x1b[31m{line}\x1b[0m\n").as_bytes()));
        let expected: Vec<_> = (4980..5000).map(|line| line.to_string()).collect();
        assert_eq!(tail.text(), expected.join("\n"));
    }
}
