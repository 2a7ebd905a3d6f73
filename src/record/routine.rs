//! Reading a log's line. Nearly all are `attempts` or `rows` just as [`Entry::seal`] wrote them, and
//! those are matched in one pass. Any other spelling of them is left to the derived reader.

use std::ops::Range;

use winnow::{
    Parser,
    ascii::dec_uint,
    combinator::{alt, delimited, preceded, separated, separated_pair, seq},
    error::EmptyError,
    stream::Accumulate,
    token::{take_till, take_until},
};

use super::{Entry, Event, Handed};
use crate::{digest::Digest, lease::UnitSet, value::Name};

type Matched<T> = Result<T, EmptyError>;

/// A string with no escape in it.
fn name(input: &mut &str) -> Matched<Name> {
    delimited('"', take_till(0.., ('"', '\\', ..' ')), '"').output_into().parse_next(input)
}

fn digest(input: &mut &str) -> Matched<Digest> {
    let written;
    (written, *input) = input.split_at_checked(Digest::WRITTEN_LEN + 2).ok_or(EmptyError)?;
    let text = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    text.and_then(|text| text.parse().ok()).ok_or(EmptyError)
}

fn seeds(input: &mut &str) -> Matched<Range<u64>> {
    let (count, start): (u64, u64) =
        seq!(_: "{\"count\":", dec_uint, _: ",\"start\":", dec_uint, _: '}').parse_next(input)?;
    Ok(start..start.saturating_add(count))
}

impl Accumulate<Range<u64>> for UnitSet {
    fn initial(_: Option<usize>) -> Self {
        Self::default()
    }

    fn accumulate(&mut self, seeds: Range<u64>) {
        self.insert_range(seeds);
    }
}

fn units(input: &mut &str) -> Matched<UnitSet> {
    let seeds = preceded("{\"seeds\":[", separated(1.., seeds, ','));
    let items = preceded("{\"items\":[", separated(1.., name, ',').map(UnitSet::of_items));
    let (units, _) = (alt((seeds, items)), "]}").parse_next(input)?;
    Ok(units)
}

fn routine(input: &mut &str) -> Matched<Entry> {
    let (event, prev) = if input.starts_with("{\"arms\"") {
        let mut arms =
            separated(1.., separated_pair(name, ':', units), ',').verify_map(Handed::new);
        let (arms, count, prev) = seq!(
            _: "{\"arms\":{", arms, _: "},\"count\":", dec_uint,
            _: ",\"event\":\"attempts\",\"prev\":", digest,
        )
        .parse_next(input)?;
        (Event::Attempts { arms, count }, prev)
    } else {
        let (arm, lines, prev, rows) = seq!(
            _: "{\"arm\":", name, _: ",\"event\":\"rows\",\"lines\":", dec_uint,
            _: ",\"prev\":", digest, _: ",\"rows\":", digest,
        )
        .parse_next(input)?;
        (Event::Rows { arm, lines, rows }, prev)
    };
    let (seq, time, hash) = seq!(
        _: ",\"seq\":", dec_uint, _: ",\"time\":\"", take_until(0.., '"').parse_to(),
        _: "\",\"hash\":", digest, _: '}',
    )
    .parse_next(input)?;
    Ok(Entry { seq, time, prev: Some(prev), event, hash })
}

impl Entry {
    pub fn parse(line: &str) -> Result<Self, serde_json::Error> {
        routine.parse(line).or_else(|_| serde_json::from_str(line))
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::value::UnitId;

    #[test]
    fn both_readers_agree() {
        let items = ["x", "é y"].map(|item| UnitId::Item(item.into())).into_iter().collect();
        let arms = vec![("a".into(), UnitSet::ranges([3..9, 20..21])), ("b".into(), items)];
        let arms = Handed::new(arms).unwrap();
        let rows = Event::Rows { arm: "a".into(), lines: 2, rows: Digest::of_bytes(b"") };
        for event in [Event::Attempts { arms, count: 9 }, rows] {
            let last = Some((4, Digest::of_bytes(b"last")));
            let time = Timestamp::new(1_700_000_000, 120_000_000).unwrap();
            let (entry, line) = Entry::seal(last, time, event);
            let line = line.trim_end();
            assert_eq!(routine.parse(line), Ok(entry));
            let pieces = ["", "0", "9", "a", "-", ".", "e", " ", "\t", "\"", "\\", ",", "}", "é"];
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
