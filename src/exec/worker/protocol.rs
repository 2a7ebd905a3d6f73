//! The lines that go to a worker, and the meaning of those that come back.

use crate::{
    exec::{
        Unit,
        last_row::{PYTHON_REPR, list},
        output::{Piece, too_long},
    },
    rows::{Line, Reading, parse_line, unit_id},
    value::{Row, UnitId},
};

/// Such as `{"seed": 7, "task": "a"}`.
pub fn write_request(unit: &Unit, line: &mut Vec<u8>) -> serde_json::Result<()> {
    let key = unit.id.kind().key();
    line.extend(b"{\"".iter().chain(key.as_bytes()).chain(b"\": "));
    serde_json::to_writer(&mut *line, &unit.id.value())?;
    for (name, value) in unit.attributes.iter().filter(|(name, _)| *name != key) {
        line.extend(b", ");
        serde_json::to_writer(&mut *line, name)?;
        line.extend(b": ");
        serde_json::to_writer(&mut *line, value)?;
    }
    line.extend(b"}\n");
    Ok(())
}

pub enum Heard {
    Answer(Vec<Row>),
    Log,
    /// Log, but it would explain an answer that never comes.
    Suspect(String),
    /// Nothing more from this worker can be trusted.
    Fault(String),
}

pub fn interpret(piece: &Piece, asked: &UnitId, reading: &Reading) -> Heard {
    let kind = asked.kind();
    let reported = match piece {
        Piece::Line(line) => match parse_line(line, reading, kind) {
            Line::Object(reported) => reported,
            Line::PythonRepr => return Heard::Suspect(PYTHON_REPR.to_owned()),
            Line::Log => return Heard::Log,
        },
        Piece::Chatter(_) => return Heard::Log,
        Piece::TooLong(_) => return Heard::Fault(too_long()),
    };
    let holds_metrics =
        reported.missing.is_empty() || reported.missing.len() < reading.required.len();
    let Some(echo) = &reported.echo else {
        let key = reading.id.as_deref().unwrap_or(kind.key());
        return match holds_metrics {
            true => Heard::Suspect(format!("printed a row that does not echo `{key}`")),
            false => Heard::Log,
        };
    };
    let echoed = unit_id(echo, kind).ok();
    match (echoed.as_ref() == Some(asked), holds_metrics) {
        (true, true) => Heard::Answer(reported.rows),
        (true, false) => Heard::Suspect(match reported.flaw {
            Some(flaw) => format!("printed a line in which {flaw}"),
            None => format!("printed a line without {}", list(&reported.missing)),
        }),
        (false, false) => Heard::Log,
        (false, true) => Heard::Fault(match echoed {
            Some(other @ (UnitId::Seed(_) | UnitId::Repetition(_))) => {
                format!("was asked for {asked} and answered for {other}")
            }
            _ => format!("was asked for {asked} and answered for another {}", kind.key()),
        }),
    }
}
