//! CSV, TSV and their relatives.

use std::{borrow::Cow, io::Read};

use csv::ByteRecord;

use super::{
    cell::{self, Notation},
    error::{Cause, Fault},
    fields::{Fields, Role},
    header::{self, HEAD_RECORDS, Header, cell_text},
    scan::{Record, Sink},
    text::{BUFFER_BYTES, RowLimit, Text},
};
use crate::value::{Name, Row, UnitKind, Value};

pub(super) fn scan(text: Text, fields: &Fields, sink: &mut dyn Sink) -> Result<Vec<Name>, Fault> {
    let sample = header::likely_line(text.head(), fields).unwrap_or(text.head());
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample).map_err(|_| Cause::Empty)?;
    // Spaces and slashes are far more often part of a cell, and padding would shift columns.
    let delimiter =
        Some(sniffed.dialect.delimiter).filter(|found| b";\t|".contains(found)).unwrap_or(b',');
    let limit = RowLimit::default();
    let mut records = Records::new(limit.guard(text), delimiter, &limit);

    let (mut head, mut lines) = (Vec::new(), Vec::new());
    let (mut record, mut head_bytes) = (ByteRecord::new(), 0);
    while head.len() < HEAD_RECORDS
        && (head.len() < 2 || head_bytes < 16 * BUFFER_BYTES)
        && let Some(line) = records.next(&mut record)?
    {
        head_bytes += record.as_slice().len();
        head.push(record.clone());
        lines.push(line);
    }
    let at = header::position(&head, fields).ok_or(Cause::Empty)?;
    // A list of items needs no particular column, so a cell that says `id` proves little.
    if fields.lists_items
        && at > 0
        && lines[at - 1] + 1 == lines[at]
        && header::could_be_row(&head[at - 1], &head[at])
    {
        return Err(Cause::RowAboveHeader.at(lines[at]));
    }
    let names = header::names(&head[at]);
    let header = Header::new(names, fields).map_err(|cause| cause.at(lines[at]))?;

    let mut body = Body::new(&header, &head[at], fields, delimiter);
    for (record, &line) in head.iter().zip(&lines).skip(at + 1) {
        if !sink.has_enough() {
            body.take(record, line, sink)?;
        }
    }
    while !sink.has_enough() {
        let Some(line) = records.next(&mut record)? else {
            body.finish()?;
            break;
        };
        body.take(&record, line, sink)?;
    }
    Ok(header.names.into_iter().filter(|name| !name.is_empty()).collect())
}

/// Follows the file as a line of its own. The parser takes an unclosed quote to run to the end
/// of the input without complaint, and then this turns up inside a cell.
const END: &[u8] = b"\n\0end\0\n";

struct Records<'a, R> {
    reader: csv::Reader<std::io::Chain<R, &'static [u8]>>,
    limit: &'a RowLimit,
}

impl<'a, R: Read> Records<'a, R> {
    fn new(text: R, delimiter: u8, limit: &'a RowLimit) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER_BYTES);
        Self { reader: builder.from_reader(text.chain(END)), limit }
    }

    /// Reads a record, and returns the line on which it starts.
    fn next(&mut self, record: &mut ByteRecord) -> Result<Option<u64>, Fault> {
        self.limit.start_row();
        let before = self.reader.position().line();
        let more =
            self.reader.read_byte_record(record).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => Cause::from(error).at(before),
                other => Cause::Io(std::io::Error::other(format!("{other:?}"))).at(before),
            })?;
        let bytes = record.as_slice();
        if !more || bytes == END.trim_ascii() {
            return Ok(None);
        }
        // Counted back from its end, since the parser passes over blank lines before a record.
        let after = self.reader.position().line();
        let breaks = || memchr::memchr_iter(b'\n', bytes).count() as u64;
        match after - before {
            _ if bytes.ends_with(END) => Err(Cause::OpenQuote.at(after - breaks())),
            1 => Ok(Some(before)),
            _ => Ok(Some(after - 1 - breaks())),
        }
    }
}

/// The rows below the header.
struct Body<'a> {
    header: &'a Header,
    header_record: &'a ByteRecord,
    fields: &'a Fields<'a>,
    id_column: Option<usize>,
    notation: Notation,
    /// The line of a row of empty cells, which is harmless if nothing follows it.
    empty_row: Option<u64>,
    opening: Opening,
    any_kept: bool,
    /// The label of the last kept row, if it is a word such as "Total", and whether it is new.
    summary: Option<(Name, u64, bool)>,
}

#[derive(Clone, Copy)]
enum Opening {
    NoRow,
    /// The first row, on this line, holds only words.
    Words(u64),
    Over,
}

impl<'a> Body<'a> {
    fn new(
        header: &'a Header,
        header_record: &'a ByteRecord,
        fields: &'a Fields,
        delimiter: u8,
    ) -> Self {
        let id = fields.list.iter().position(|field| field.role == Role::Id);
        Self {
            header,
            header_record,
            fields,
            id_column: id.and_then(|id| header.columns[id]),
            notation: Notation::new(delimiter),
            empty_row: None,
            opening: Opening::NoRow,
            any_kept: false,
            summary: None,
        }
    }

    fn take(&mut self, record: &ByteRecord, line: u64, sink: &mut dyn Sink) -> Result<(), Fault> {
        if self.is_layout(record, line) {
            return Ok(());
        }
        if let Some(empty) = self.empty_row.filter(|_| self.fields.go_by_order()) {
            return Err(Cause::EmptyRow.at(empty));
        }
        self.check_width(record).map_err(|cause| cause.at(line))?;
        let mut flaw = None;
        let mut text = |column: usize| {
            let text = cell_text(&record[column]);
            if matches!(text, Cow::Owned(_)) {
                flaw = Some(Box::new(Cause::NotUtf8(text.as_ref().into())));
            }
            text
        };
        let id = self.id_column.map(|column| self.id(&text(column), line));
        if id.as_ref().is_some_and(|id| sink.skips(id)) {
            return Ok(());
        }

        let Header { names, columns, others, .. } = self.header;
        let mut row = Row::with_capacity(
            columns.iter().flatten().count() + others.len() - usize::from(id.is_some()),
        );
        for (field, &column) in self.fields.list.iter().zip(columns) {
            if let Some(column) = column.filter(|_| field.role != Role::Id) {
                let value = match &id {
                    Some(id) if Some(column) == self.id_column => id.clone(),
                    _ => self.notation.read(&text(column), line),
                };
                row.set(&*field.name, value);
            }
        }
        for &column in others {
            let text = cell_text(&record[column]);
            if text.len() <= self.fields.longest_other() {
                let value = self.notation.read_other(&text, line);
                row.set(names[column].clone(), self.fields.as_kept(value, &text));
            }
        }
        if self.fields.go_by_order() {
            self.check_second_header(&row, line)?;
        }
        if sink.take(Record { line, id, row, flaw })? {
            self.note_summary(record, line);
        }
        Ok(())
    }

    fn id(&mut self, text: &str, line: u64) -> Value {
        if self.fields.kind == UnitKind::Item || cell::doubtful_mark(text).is_some() {
            text.into()
        } else {
            self.notation.read(text, line)
        }
    }

    /// Whether this is no row of data: a blank, a rule, a comment, or the header again.
    fn is_layout(&mut self, record: &ByteRecord, line: u64) -> bool {
        let fits = self.check_width(record).is_ok();
        match record.as_slice().trim_ascii() {
            // A table of one column writes a missing value as `""`.
            [] if record.len() == 1 => !(fits && record[0].is_empty() && self.fields.go_by_order()),
            [] => {
                self.empty_row.get_or_insert(line);
                true
            }
            [b'#', rest @ ..] if !fits || record[0].starts_with(b"# ") || rest.is_empty() => true,
            bytes if bytes.len() >= 3 && bytes.iter().all(|byte| b"-=_+|:*` ".contains(byte)) => {
                record.iter().any(|cell| cell.trim_ascii().len() >= 3)
            }
            _ => record.as_slice() == self.header_record.as_slice() && record == self.header_record,
        }
    }

    /// One cell too many may be an unquoted `1,234`, so nothing may stand past the last name.
    fn check_width(&self, record: &ByteRecord) -> Result<(), Cause> {
        let (found, header) = (record.len(), self.header.named_width);
        let is_blank = |column: usize| record[column].trim_ascii().is_empty();
        if found < header {
            Err(Cause::ShortRow { found, header })
        } else if found > self.header.names.len() || !(header..found).all(is_blank) {
            Err(Cause::LongRow { found, header })
        } else {
            Ok(())
        }
    }

    /// With no id to give it away, a row of units of measure would shift every result by one.
    fn check_second_header(&mut self, row: &Row, line: u64) -> Result<(), Fault> {
        let values = || self.fields.reading.required.iter().filter_map(|name| row.get(name));
        let is_word =
            |value: &Value| matches!(value, Value::Text(_)) && value.as_number().is_none();
        self.opening = match self.opening {
            Opening::NoRow if values().all(is_word) => Opening::Words(line),
            Opening::Words(words) if values().any(|value| matches!(value, Value::Number(_))) => {
                return Err(Cause::SecondHeader.at(words));
            }
            _ => Opening::Over,
        };
        Ok(())
    }

    fn note_summary(&mut self, record: &ByteRecord, line: u64) {
        let label = record.iter().map(<[u8]>::trim_ascii).find(|cell| !cell.is_empty());
        let label = label.filter(|label| is_summary(label)).map(Name::from_utf8_lossy);
        let before = self.summary.take().map(|(label, ..)| label);
        self.summary = label.map(|label| {
            let is_new = self.any_kept && before.as_ref() != Some(&label);
            (label, line, is_new)
        });
        self.any_kept = true;
    }

    fn finish(self) -> Result<(), Fault> {
        match self.summary {
            Some((label, line, true)) => Err(Cause::Summary(label).at(line)),
            _ => self.notation.finish(),
        }
    }
}

fn is_summary(label: &[u8]) -> bool {
    const WORDS: [&str; 8] =
        ["total", "totals", "grand total", "overall", "sum", "mean", "average", "avg"];
    let word = label.strip_suffix(b":").unwrap_or(label);
    WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}
