//! Reading a log's line. Nearly all are `attempts` or `rows` just as [`Entry::seal`] wrote them, and
//! those are matched in one pass. Any other spelling of them is left to the derived reader.

use std::str::FromStr;

use jiff::{Timestamp, civil::DateTime, tz::Offset};

use super::{Entry, Event, Handed};
use crate::{digest::Digest, lease::UnitSet, value::Name};

impl Entry {
    pub fn parse(line: &str) -> Result<Self, serde_json::Error> {
        Self::routine(line).map_or_else(|| serde_json::from_str(line), Ok)
    }

    pub fn routine(line: &str) -> Option<Self> {
        Rest(line).entry()
    }
}

/// What is left of a line. Each method takes something from its start.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn entry(&mut self) -> Option<Entry> {
        let (event, prev) = if self.past("{\"arms\":{").is_some() {
            let mut arms = Handed::default();
            self.list(|rest| rest.arm().and_then(|(arm, units)| arms.push(arm, units)))?;
            let count = self.past("},\"count\":")?.number()?;
            let prev = self.past(",\"event\":\"attempts\",\"prev\":")?.digest()?;
            (Event::Attempts { arms, count }, prev)
        } else {
            let arm = self.past("{\"arm\":")?.name()?;
            let lines = self.past(",\"event\":\"rows\",\"lines\":")?.number()?;
            let prev = self.past(",\"prev\":")?.digest()?;
            (Event::Rows { arm, lines, rows: self.past(",\"rows\":")?.digest()? }, prev)
        };
        let seq = self.past(",\"seq\":")?.number()?;
        let time = self.past(",\"time\":")?.time()?;
        let hash = self.past(",\"hash\":")?.digest()?;
        (self.0 == "}").then_some(Entry { seq, time, prev: Some(prev), event, hash })
    }

    fn arm(&mut self) -> Option<(Name, UnitSet)> {
        let (name, mut units) = (self.name()?, UnitSet::default());
        if self.past(":{\"seeds\":[").is_some() {
            self.list(|rest| {
                let count = rest.past("{\"count\":")?.number()?;
                let start: u64 = rest.past(",\"start\":")?.number()?;
                rest.past("}").map(|_| units.insert_range(start..start.saturating_add(count)))
            })?;
        } else {
            self.past(":{\"items\":[")?
                .list(|rest| rest.name().map(|item| units.insert_item(item)))?;
        }
        self.past("]}").map(|_| (name, units))
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        item(self)?;
        while self.past(",").is_some() {
            item(self)?;
        }
        Some(())
    }

    #[inline(always)]
    fn past(&mut self, text: &str) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(text)?;
        Some(self)
    }

    /// `keep` gives one answer for all bytes that are not ASCII.
    fn span(&mut self, keep: impl Fn(&u8) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.bytes().take_while(keep).count());
        taken
    }

    /// A string with no escape in it.
    fn name(&mut self) -> Option<Name> {
        let name = self.past("\"")?.span(|byte| !matches!(byte, b'"' | b'\\' | ..b' '));
        self.past("\"").map(|_| name.into())
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        let digits = self.span(u8::is_ascii_digit);
        digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))
    }

    fn digest(&mut self) -> Option<Digest> {
        let written;
        (written, self.0) = self.past("\"")?.0.split_at_checked(Digest::WRITTEN_LEN)?;
        self.past("\"").and_then(|_| written.parse().ok())
    }

    /// Two digits.
    fn pair(&mut self) -> Option<i8> {
        let [tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] = *self.0.as_bytes() else { return None };
        self.0 = &self.0[2..];
        Some((10 * (tens - b'0') + (ones - b'0')) as i8)
    }

    fn time(&mut self) -> Option<Timestamp> {
        let year = i16::from(self.past("\"")?.pair()?) * 100 + i16::from(self.pair()?);
        let (month, day) = (self.past("-")?.pair()?, self.past("-")?.pair()?);
        let hour = self.past("T")?.pair()?;
        let (minute, second) = (self.past(":")?.pair()?, self.past(":")?.pair()?);
        let fraction = self.past(".")?.span(u8::is_ascii_digit);
        let unwritten = 9_usize.checked_sub(fraction.len())?;
        let nanos = fraction.parse::<i32>().ok()? * 10_i32.pow(unwritten as u32);
        self.past("Z\"")?;
        let time = DateTime::new(year, month, day, hour, minute, second, nanos).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::value::UnitId;

    #[test]
    fn both_readers_agree() {
        let items = ["x", "é y"].map(|item| UnitId::Item(item.into())).into_iter().collect();
        let arms = [("a".into(), UnitSet::ranges([3..9, 20..21])), ("b".into(), items)];
        let arms = BTreeMap::from(arms).into();
        let rows = Event::Rows { arm: "a".into(), lines: 2, rows: Digest::of_bytes(b"") };
        for event in [Event::Attempts { arms, count: 9 }, rows] {
            let last = Some((4, Digest::of_bytes(b"last")));
            let time = Timestamp::new(1_700_000_000, 120_000_000).unwrap();
            let (entry, line) = Entry::seal(last, time, event);
            let line = line.trim_end();
            assert_eq!(Entry::routine(line), Some(entry));
            let pieces =
                ["", "0", "6", "9", "a", "+", "-", ".", "e", " ", "\t", "\"", "\\", ",", "}", "é"];
            let edits = line.char_indices().flat_map(|(at, old)| {
                let (before, after) = (&line[..at], &line[at + old.len_utf8()..]);
                pieces.into_iter().flat_map(move |new| {
                    [format!("{before}{new}{after}"), format!("{before}{old}{new}{after}")]
                })
            });
            let repeated = ["count", "lines", "seq"]
                .map(|key| line.replace(",\"seq", &format!(",\"{key}\":1,\"seq")));
            let larger = [":9,", ":2,", ":3}"].map(|number| {
                line.replace(number, &number.replace(char::is_numeric, &u64::MAX.to_string()))
            });
            for edited in edits.chain(repeated).chain(larger) {
                let derived = serde_json::from_str(&edited).ok();
                assert_eq!(Entry::parse(&edited).ok(), derived, "{edited}");
            }
        }
    }
}
