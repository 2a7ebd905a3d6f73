//! Reading a log's line. Nearly all are `attempts` or `rows`, and those are read in one pass: the
//! derived reader of a tagged enum copies each line twice before it looks at it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::{Entry, Event};
use crate::{digest::Digest, lease::UnitSet};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Routine<'a> {
    seq: usize,
    time: Timestamp,
    prev: Option<Digest>,
    hash: Digest,
    event: &'a str,
    arms: Option<BTreeMap<String, UnitSet>>,
    count: Option<usize>,
    arm: Option<String>,
    lines: Option<usize>,
    rows: Option<Digest>,
}

fn routine(line: &str) -> Option<Entry> {
    // A struct would also take a list of its values.
    let fields: Routine = line.starts_with('{').then(|| serde_json::from_str(line).ok())??;
    let Routine { seq, time, prev, hash, event, arms, count, arm, lines, rows } = fields;
    let event = match event {
        "attempts" => Event::Attempts { arms: arms?, count: count? },
        "rows" => Event::Rows { arm: arm?, lines: lines?, rows: rows? },
        _ => return None,
    };
    Some(Entry { seq, time, prev, event, hash })
}

impl Entry {
    pub fn parse(line: &str) -> Result<Self, serde_json::Error> {
        routine(line).map_or_else(|| serde_json::from_str(line), Ok)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_readers_agree() {
        let arms = BTreeMap::from([("a\"".into(), UnitSet::range(3..9))]);
        let rows = Event::Rows { arm: "a".into(), lines: 2, rows: Digest::of_bytes(b"") };
        for event in [Event::Attempts { arms, count: 6 }, rows] {
            let last = Some((4, Digest::of_bytes(b"last")));
            let (entry, line) = Entry::seal(last, Timestamp::UNIX_EPOCH, event);
            assert_eq!(routine(&line), Some(entry));
            let without = |at: usize| format!("{}{}", &line[..at], &line[at + 1..]);
            let repeated = ["count", "lines", "seq"]
                .map(|key| line.replace(",\"seq", &format!(",\"{key}\":1,\"seq")));
            for edited in (0..line.len()).map(without).chain(repeated) {
                assert_eq!(Entry::parse(&edited).ok(), serde_json::from_str(&edited).ok());
            }
        }
    }
}
