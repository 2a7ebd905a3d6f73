//! The text of a table's cell as a value, whichever way its numbers are written.

use super::error::{Cause, Fault};
use crate::value::{Name, Value};

/// A cell as programs write it.
pub(super) fn plain(text: &str) -> Value {
    match text {
        "" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "null" | "NULL" => Value::Null,
        _ if text.eq_ignore_ascii_case("true") => Value::Bool(true),
        _ if text.eq_ignore_ascii_case("false") => Value::Bool(false),
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

/// Digits that a float would change stay text: a checksum, or a code such as `007`.
pub(super) fn number(text: &str) -> Option<Value> {
    let digits = unsigned(text);
    if !is_digits(digits) {
        return text.parse().ok().map(Value::number);
    }
    Some(match text.parse() {
        Ok(integer) if digits.len() == 1 || !digits.starts_with('0') => Value::integer(integer),
        _ => text.into(),
    })
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is digits in groups of three with `mark` between them.
fn is_grouped(text: &str, mark: char) -> bool {
    text.split_once(mark).is_some_and(|(first, rest)| {
        first.len() <= 3
            && is_digits(first)
            && !first.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// The mark in a number such as `1.234` or `1,234`, which is about one or about a thousand.
pub(super) fn doubtful_mark(text: &str) -> Option<Mark> {
    let digits = unsigned(text);
    let mark = match digits.as_bytes() {
        [.., b'.', _, _, _] => Mark::Point,
        [.., b',', _, _, _] => Mark::Comma,
        _ => return None,
    };
    (digits.len() <= 7 && is_grouped(digits, mark.char())).then_some(mark)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    fn char(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// Reads `text` as a number whose decimal mark is `mark`, with or without thousands separators.
fn spelled_with(text: &str, mark: Mark) -> Option<Value> {
    let (whole, fraction) = text.split_once(mark.char()).unwrap_or((text, ""));
    let separators = [mark.other().char(), ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
    let digits = unsigned(whole);
    if !is_digits(digits) && !separators.iter().any(|&separator| is_grouped(digits, separator)) {
        return None;
    }
    let whole = whole.replace(separators, "");
    if fraction.is_empty() { number(&whole) } else { number(&format!("{whole}.{fraction}")) }
}

/// What one file's cells have shown about its decimal mark.
///
/// A doubtful cell is read as a decimal at once, so that the file can be streamed, and
/// [`Notation::finish`] refuses the file unless its other cells bear that out.
pub(super) struct Notation {
    /// Semicolons are the separator of the places where a point groups thousands.
    semicolons: bool,
    shown: [bool; 2],
    doubts: [Option<(u64, Name)>; 2],
}

impl Notation {
    pub fn new(delimiter: u8) -> Self {
        Self { semicolons: delimiter == b';', shown: [false; 2], doubts: [None, None] }
    }

    /// A cell that the study reads.
    pub fn read(&mut self, text: &str, line: u64) -> Value {
        if let Some(magnitude) = text.strip_prefix('−').filter(|rest| !rest.starts_with('−')) {
            let value = self.read(&format!("-{magnitude}"), line);
            return if value.as_number().is_some() { value } else { text.into() };
        }
        if let Some(mark) = doubtful_mark(text) {
            self.doubts[mark as usize].get_or_insert_with(|| (line, text.into()));
            return plain(&text.replace(',', "."));
        }
        match plain(text) {
            Value::Text(_) if unsigned(text).starts_with(|first: char| first.is_ascii_digit()) => {
                self.localised(text).unwrap_or_else(|| text.into())
            }
            value => {
                if !self.shown[Mark::Point as usize] && matches!(value, Value::Number(_)) {
                    self.shown[Mark::Point as usize] = text.contains('.');
                }
                value
            }
        }
    }

    /// A cell that is only carried along, where `0,1` is more likely a list than a number.
    pub fn read_other(&mut self, text: &str, line: u64) -> Value {
        if self.semicolons { self.read(text, line) } else { plain(text) }
    }

    fn localised(&mut self, text: &str) -> Option<Value> {
        [Mark::Point, Mark::Comma].into_iter().find_map(|mark| {
            let value = spelled_with(text, mark)?;
            self.shown[mark as usize] |= text.contains(['.', ',']);
            Some(value)
        })
    }

    pub fn finish(self) -> Result<(), Fault> {
        for (mark, doubt) in [Mark::Point, Mark::Comma].into_iter().zip(self.doubts) {
            let Some((line, text)) = doubt else { continue };
            let usual = mark == Mark::Point && !self.semicolons;
            if self.shown[mark.other() as usize] || !(usual || self.shown[mark as usize]) {
                return Err(Cause::AmbiguousNumber(text).at(line));
            }
        }
        Ok(())
    }
}
