//! One pass over a file of any format.

use std::path::Path;

use super::{
    Reading,
    error::{Cause, Fault},
    fields::Fields,
    json, table,
    text::{Text, trimmed},
};
use crate::value::{Name, Row, UnitKind, Value};

/// A row as the file has it.
pub(super) struct Record {
    pub line: u64,
    pub id: Option<Value>,
    pub row: Row,
    /// What is wrong with the row, which matters only if it is kept.
    pub flaw: Option<Box<Cause>>,
}

pub(super) trait Sink {
    /// Whether the record was kept.
    fn take(&mut self, record: Record) -> Result<bool, Fault>;

    /// Whether a row with this id need not be looked at.
    fn skips(&self, _id: &Value) -> bool {
        false
    }

    fn has_enough(&self) -> bool {
        false
    }
}

/// Gives the file's records to `sink`, and returns the names of its columns.
pub(super) fn scan(path: &Path, fields: &Fields, sink: &mut dyn Sink) -> Result<Vec<Name>, Fault> {
    let text = Text::open(path)?;
    // The content decides, since an arm does not choose the name of its `{out}`.
    let mut lines = text.head().split(|&byte| byte == b'\n').map(trimmed);
    let first = lines.find(|line| !json::is_blank_or_comment(line)).ok_or(Cause::Empty)?;
    match first {
        [b'{', ..] if json::is_whole_value(first) => json::scan_lines(text, fields, sink),
        [b'{', ..] => json::scan_document(text, fields, sink),
        [b'[', rest @ ..]
            if rest.trim_ascii().first().is_none_or(|next| b"{[]\"".contains(next)) =>
        {
            json::scan_document(text, fields, sink)
        }
        // Text above JSON, which that reader will name.
        _ if has_extension(path, &["json", "jsonl", "ndjson"])
            && lines.any(|line| matches!(line, [b'{' | b'[', ..])) =>
        {
            json::scan_lines(text, fields, sink)
        }
        _ => table::scan(text, fields, sink),
    }
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

/// The file's columns in order, and then those of `likely` that its first row has.
pub(super) fn columns(
    path: &Path,
    rows: Option<&str>,
    likely: Vec<Name>,
) -> Result<Vec<Name>, Fault> {
    struct First(Option<Row>);
    impl Sink for First {
        fn take(&mut self, record: Record) -> Result<bool, Fault> {
            self.0.get_or_insert(record.row);
            Ok(false)
        }

        fn has_enough(&self) -> bool {
            self.0.is_some()
        }
    }

    let reading = Reading { rows: rows.map(String::from), optional: likely, ..Reading::default() };
    let mut first = First(None);
    let mut columns = scan(path, &Fields::with_echo(&reading, UnitKind::Item), &mut first)?;
    columns.extend(first.0.unwrap_or_default().iter().map(|(name, _)| name.clone()));
    Ok(columns)
}
