//! Finds a unit's row among the lines that its process prints.

use std::mem;

use super::output::{Piece, too_long};
use crate::{
    rows::{Line, Reading, Reported, parse_line},
    value::{Name, Row, UnitKind},
};

pub const PYTHON_REPR: &str = "printed a Python dict, which is not JSON: print json.dumps(row)";

pub struct LastRow<'a> {
    reading: &'a Reading,
    kind: UnitKind,
    rows: Option<Vec<Row>>,
    /// The row's own line, which goes to the log if a later row replaces it.
    line: Vec<u8>,
    nearest_miss: Miss,
}

/// In order of how much each says about the mistake.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    Nothing,
    Indented,
    Lacks { fields_held: usize, missing: Vec<Name> },
    Flawed(String),
    PythonRepr,
    TooLong,
}

impl<'a> LastRow<'a> {
    pub fn new(reading: &'a Reading, kind: UnitKind) -> Self {
        Self { reading, kind, rows: None, line: Vec::new(), nearest_miss: Miss::Nothing }
    }

    pub fn hear(&mut self, piece: Piece, log: &mut impl FnMut(&[u8])) {
        let miss = match piece {
            Piece::Line(line) => match parse_line(line, self.reading, self.kind) {
                Line::Object(reported) if self.is_row(&reported) => {
                    if self.rows.replace(reported.rows).is_some() {
                        log(&mem::take(&mut self.line));
                    }
                    return self.line.extend_from_slice(line);
                }
                Line::Object(Reported { flaw: Some(flaw), .. }) => Miss::Flawed(flaw),
                Line::Object(Reported { missing, .. }) => {
                    let fields_held = self.reading.required.len().saturating_sub(missing.len());
                    Miss::Lacks { fields_held, missing }
                }
                Line::PythonRepr => Miss::PythonRepr,
                Line::Log if line.trim_ascii() == b"{" => Miss::Indented,
                Line::Log => Miss::Nothing,
            },
            Piece::Chatter(_) => Miss::Nothing,
            Piece::TooLong(_) => {
                // That line may have been the last row, so an earlier one must not stand for it.
                self.rows = None;
                Miss::TooLong
            }
        };
        if miss > self.nearest_miss {
            self.nearest_miss = miss;
        }
        log(piece.bytes());
    }

    fn is_row(&self, reported: &Reported) -> bool {
        let holds = |name: &Name| reported.rows.iter().any(|row| row.get(name).is_some());
        match self.reading.required.is_empty() {
            // An arm that only a tune cohort runs has no metric to look for.
            true => self.reading.optional.is_empty() || self.reading.optional.iter().any(holds),
            false => reported.missing.is_empty(),
        }
    }

    /// The last row, or why there is none.
    pub fn rows(self) -> Result<Vec<Row>, String> {
        self.rows.ok_or_else(|| match self.nearest_miss {
            Miss::Nothing => {
                format!(
                    "printed no row: no line is a JSON object with {}",
                    list(&self.reading.required)
                )
            }
            Miss::Indented => "printed JSON over several lines: print the row on one line, or \
                               write it to {out}"
                .to_owned(),
            Miss::Lacks { missing, .. } => {
                format!("printed no row: its JSON lacks {}", list(&missing))
            }
            Miss::Flawed(flaw) => format!("printed no row: {flaw}"),
            Miss::PythonRepr => PYTHON_REPR.to_owned(),
            Miss::TooLong => too_long(),
        })
    }
}

pub fn list(names: &[Name]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
