//! A file as a stream of UTF-8 in which every line ends with a line feed.

use std::{
    cell::Cell,
    fs::{self, File},
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::{
    MAX_FILE_BYTES, MAX_LINE_BYTES,
    error::{Cause, Fault},
};

/// How much of a file decides its format and holds its header.
const HEAD_BYTES: u64 = 256 << 10;
pub(super) const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Text {
    head: Cursor<Vec<u8>>,
    rest: LineFeeds<DecodeReaderBytes<File, Vec<u8>>>,
}

impl Text {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        // Asked before opening, since opening a named pipe waits for a writer.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(Cause::NotAFile.into());
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(Cause::FileTooLarge.into());
        }
        let file = File::open(path)?;
        let bytes = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let mut rest = LineFeeds { bytes, after_return: false };
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if head.iter().take(16).any(|&byte| byte == 0) {
            return Err(Cause::Binary.into());
        }
        Ok(Self { head: Cursor::new(head), rest })
    }

    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Calls `each` with every line and its number, until it returns false.
    pub fn lines(
        self,
        mut each: impl FnMut(&[u8], u64) -> Result<bool, Fault>,
    ) -> Result<(), Fault> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, self);
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            reader.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
            let content = line.strip_suffix(b"\n").unwrap_or(&line);
            if content.len() > MAX_LINE_BYTES {
                return Err(Cause::LineTooLong.at(number));
            }
            if line.is_empty() || !each(content, number)? {
                break;
            }
        }
        Ok(())
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.rest.read(buffer),
            count => Ok(count),
        }
    }
}

/// Turns CRLF and CR into LF, so that lines are numbered as an editor numbers them.
struct LineFeeds<R> {
    bytes: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.bytes.read(buffer)?;
            if count == 0 || !self.after_return && memchr::memchr(b'\r', &buffer[..count]).is_none()
            {
                return Ok(count);
            }
            let mut kept = 0;
            for at in 0..count {
                let byte = buffer[at];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Stops a parser that buffers whole rows from buffering one without end.
#[derive(Default)]
pub(super) struct RowLimit {
    used: Cell<usize>,
    lifted: Cell<bool>,
}

impl RowLimit {
    pub fn start_row(&self) {
        self.used.set(0);
    }

    /// Runs `skip`, which reads without buffering.
    pub fn lifted<T>(&self, skip: impl FnOnce() -> T) -> T {
        self.lifted.set(true);
        let result = skip();
        self.lifted.set(false);
        self.start_row();
        result
    }

    pub fn guard<R: Read>(&self, reader: R) -> impl Read {
        Guarded { reader, limit: self }
    }
}

struct Guarded<'a, R> {
    reader: R,
    limit: &'a RowLimit,
}

impl<R: Read> Read for Guarded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let RowLimit { used, lifted } = self.limit;
        if used.get() > MAX_LINE_BYTES && !lifted.get() {
            return Err(io::Error::other(Cause::LineTooLong));
        }
        let count = self.reader.read(buffer)?;
        used.set(used.get() + count);
        Ok(count)
    }
}

/// Trims a line, and the byte-order mark that joining two files leaves at its start.
pub(super) fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}
