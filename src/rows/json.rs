//! JSON Lines, and JSON documents of any size.

use std::io::{self, Read};

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{
    error::{Cause, Fault},
    fields::Fields,
    non_finite::Quoter,
    scan::{Record, Sink},
    text::{BUFFER_BYTES, Text, trimmed},
    unpack::{Progress, Survey, Unpacker},
};
use crate::value::{Name, Value};

pub(super) fn is_blank_or_comment(line: &[u8]) -> bool {
    matches!(line, [] | [b'#', ..] | [b'/', b'/', ..])
}

/// Whether text that is not JSON starts as a printed dict, or a list of them, does.
pub(super) fn is_python_repr(text: &[u8]) -> bool {
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace() && **byte != b'[');
    marks.next() == Some(&b'{') && marks.next() == Some(&b'\'')
}

pub(super) fn is_whole_value(line: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(&Quoter::all(line)).is_ok()
}

pub(super) fn scan_lines(
    text: Text,
    fields: &Fields,
    sink: &mut dyn Sink,
) -> Result<Vec<Name>, Fault> {
    let mut survey = Survey::new(fields);
    text.lines(|line, number| {
        let line = trimmed(line);
        if !is_blank_or_comment(line) {
            read_line(line, number, fields, sink, Some(&mut survey))?;
        }
        Ok(!sink.has_enough())
    })?;
    conclude(survey, fields)
}

/// Gives the rows on one line to `sink`, and returns the id at its top level.
pub(super) fn read_line(
    line: &[u8],
    number: u64,
    fields: &Fields,
    sink: &mut dyn Sink,
    survey: Option<&mut Survey>,
) -> Result<Option<Value>, Fault> {
    let progress = Progress { line: number.into(), ..Progress::default() };
    // Most lines have no word that needs quotes, and a search is cheaper than a copy.
    let may_need_quotes = memchr::memchr3_iter(b'N', b'n', b'I', line).any(|at| {
        matches!(
            line[at..],
            [b'N' | b'n', b'a' | b'A', b'N' | b'n', ..] | [b'n', b'f', ..] | [b'I', b'N', b'F', ..]
        )
    });
    let quoted = may_need_quotes.then(|| Quoter::all(line));
    let bytes = quoted.as_deref().unwrap_or(line);
    match str::from_utf8(bytes) {
        Ok(json) => read_text(json, fields, &progress, sink, survey),
        Err(_) => {
            read_text(&String::from_utf8_lossy(bytes), fields, &progress, &mut Mended(sink), survey)
        }
    }
}

fn read_text(
    json: &str,
    fields: &Fields,
    progress: &Progress,
    sink: &mut dyn Sink,
    survey: Option<&mut Survey>,
) -> Result<Option<Value>, Fault> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let mut unpacker = Unpacker::new(fields, progress, sink, survey);
    if let Err(error) = unpacker.read::<&RawValue, _>(&mut parser).and_then(|()| parser.end()) {
        let cause =
            if is_python_repr(json.as_bytes()) { Cause::PythonRepr } else { cause_of(error) };
        return Err(unpacker.fault.unwrap_or_else(|| cause.at(progress.line.get())));
    }
    let echo = unpacker.echo();
    unpacker.finish().map(|()| echo)
}

/// The sink for a line that was not UTF-8, which matters only in a field that is kept.
struct Mended<'a>(&'a mut dyn Sink);

impl Sink for Mended<'_> {
    fn take(&mut self, mut record: Record) -> Result<bool, Fault> {
        let values = record.id.iter().chain(record.row.iter().map(|(_, value)| value));
        let spoilt = values.map(Value::to_string).find(|text| text.contains('\u{fffd}'));
        record.flaw = record.flaw.or(spoilt.map(|text| Box::new(Cause::NotUtf8(text.into()))));
        self.0.take(record)
    }
}

/// Reads a list of rows, an object that holds them, or several of either in a row.
pub(super) fn scan_document(
    text: Text,
    fields: &Fields,
    sink: &mut dyn Sink,
) -> Result<Vec<Name>, Fault> {
    let is_python = is_python_repr(text.head());
    let progress = Progress { line: 1.into(), ..Progress::default() };
    let mut stream = Stream::new(progress.limit.guard(text), &progress);
    let mut survey = Survey::new(fields);
    while !sink.has_enough() && stream.has_value()? {
        progress.limit.start_row();
        let mut parser = serde_json::Deserializer::from_reader(&mut stream);
        let mut unpacker = Unpacker::new(fields, &progress, sink, Some(&mut survey));
        if let Err(error) = unpacker.read::<Box<RawValue>, _>(&mut parser) {
            let cause = if is_python { Cause::PythonRepr } else { cause_of(error) };
            return Err(unpacker.fault.unwrap_or_else(|| cause.at(progress.line.get())));
        }
        unpacker.finish()?;
    }
    conclude(survey, fields)
}

fn conclude(survey: Survey, fields: &Fields) -> Result<Vec<Name>, Fault> {
    if survey.any_row {
        let hint = "Use these names in `id` or a metric's `field`, with dots for nested keys, or set `rows` to the path of the list of rows";
        fields.check(survey.present.into_iter(), &survey.keys, hint)?;
    }
    Ok(survey.keys)
}

pub(super) fn cause_of(error: serde_json::Error) -> Cause {
    if error.is_io() {
        return io::Error::from(error).into();
    }
    if error.is_eof() {
        return Cause::CutShort;
    }
    // The parser counts lines from the start of the value, and not of the file.
    let message = error.to_string();
    Cause::Syntax(message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what).into())
}

/// Feeds the parser, which takes a byte at a time, and so knows the line that it is on.
struct Stream<'a, R> {
    text: R,
    progress: &'a Progress,
    quoter: Quoter,
    chunk: Vec<u8>,
    ready: Vec<u8>,
    at: usize,
}

impl<'a, R: Read> Stream<'a, R> {
    fn new(text: R, progress: &'a Progress) -> Self {
        let chunk = vec![0; BUFFER_BYTES];
        Self { text, progress, quoter: Quoter::default(), chunk, ready: Vec::new(), at: 0 }
    }

    #[inline]
    fn peek(&mut self) -> io::Result<Option<u8>> {
        if self.at == self.ready.len() {
            self.refill()?;
        }
        Ok(self.ready.get(self.at).copied())
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.ready.clear();
        self.at = 0;
        while self.ready.is_empty() {
            match self.text.read(&mut self.chunk)? {
                0 => {
                    self.quoter.end_word(&mut self.ready);
                    break;
                }
                count => self.quoter.feed(&self.chunk[..count], &mut self.ready),
            }
        }
        Ok(())
    }

    #[inline]
    fn pass(&mut self, byte: u8) {
        self.at += 1;
        self.progress.line.update(|line| line + u64::from(byte == b'\n'));
    }

    /// Passes over space and comments, and says whether anything follows.
    fn has_value(&mut self) -> io::Result<bool> {
        let mut in_comment = false;
        while let Some(byte) = self.peek()? {
            in_comment = byte != b'\n' && (in_comment || byte == b'#' || byte == b'/');
            if !in_comment && !byte.is_ascii_whitespace() {
                return Ok(true);
            }
            self.pass(byte);
        }
        Ok(false)
    }
}

impl<R: Read> Read for Stream<'_, R> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(slot), Some(byte)) = (buffer.first_mut(), self.peek()?) else { return Ok(0) };
        *slot = byte;
        self.pass(byte);
        Ok(1)
    }
}
