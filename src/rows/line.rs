//! One line of an arm's standard output.

use super::{
    Reading,
    error::Fault,
    fields::Fields,
    json,
    scan::{Record, Sink},
    text::trimmed,
};
use crate::value::{Name, Row, UnitKind, Value};

#[derive(Debug, PartialEq)]
pub enum Line {
    Log,
    /// It looks like a printed dict, so the arm probably needs `json.dumps`.
    PythonRepr,
    Object(Reported),
}

#[derive(Debug, Default, PartialEq)]
pub struct Reported {
    /// The seed, item or repetition at the top level.
    pub echo: Option<Value>,
    pub rows: Vec<Row>,
    /// The required fields that no row has as a key.
    pub missing: Vec<Name>,
    /// Why a field is null or missing although the line names it: its key is repeated, or it
    /// holds a list or an object.
    pub flaw: Option<String>,
}

pub fn parse_line(line: &[u8], reading: &Reading, kind: UnitKind) -> Line {
    let text = trimmed(line);
    if !matches!(text, [b'{', .., b'}']) {
        return Line::Log;
    }
    if json::is_python_repr(text) {
        return Line::PythonRepr;
    }
    let fields = Fields::with_echo(reading, kind);
    let mut sink = Collected { fields: &fields, reported: Reported::default() };
    let Ok(echo) = json::read_line(text, 1, &fields, &mut sink, None) else { return Line::Log };
    let Reported { rows, flaw, .. } = sink.reported;
    let is_missing = |name: &&Name| rows.iter().all(|row| row.get(name).is_none());
    let missing = reading.required.iter().filter(is_missing).cloned().collect();
    Line::Object(Reported { echo, rows, missing, flaw })
}

struct Collected<'a> {
    fields: &'a Fields<'a>,
    reported: Reported,
}

impl Sink for Collected<'_> {
    fn take(&mut self, mut record: Record) -> Result<bool, Fault> {
        let kept = self.fields.keep(&mut record);
        if kept {
            if let Some(flaw) = record.flaw {
                self.reported.flaw = Some(flaw.to_string());
            }
            push_row(&mut self.reported.rows, record.row);
        }
        Ok(kept)
    }
}

/// Most units have one row, and a first `push` would make room for four.
pub(super) fn push_row(rows: &mut Vec<Row>, row: Row) {
    if rows.is_empty() {
        rows.reserve_exact(1);
    }
    rows.push(row);
}
