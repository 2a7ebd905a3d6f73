//! Canonical JSON (RFC 8785), which every hash covers.
//!
//! The tests hold it to `serde_json_canonicalizer`. That crate allocates for each member, which
//! is most of the cost.

use std::{
    cell::RefCell,
    cmp::Ordering,
    io::{self, Write},
    ops::Range,
};

use compact_str::CompactString;
use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

/// Whole numbers up to this are exact in every JSON reader.
pub const MAX_EXACT: u64 = (1 << 53) - 1;

/// Keys go by their UTF-16 code units.
pub fn key_order(a: &str, b: &str) -> Ordering {
    if a.is_ascii() || b.is_ascii() { a.cmp(b) } else { a.encode_utf16().cmp(b.encode_utf16()) }
}

pub fn write_text(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any bytes");
}

pub fn write_number(finite: f64, out: &mut Vec<u8>) {
    if finite as i64 as f64 == finite && finite.abs() <= MAX_EXACT as f64 {
        out.extend_from_slice(itoa::Buffer::new().format(finite as i64).as_bytes());
    } else if (1e-5..1e15).contains(&finite.abs()) {
        // The quicker printer differs from JavaScript's only in its exponents, and here it has none.
        out.extend_from_slice(zmij::Buffer::new().format_finite(finite).as_bytes());
    } else {
        out.extend_from_slice(ryu_js::Buffer::new().format_finite(finite).as_bytes());
    }
}

pub fn canonical(value: &impl Serialize) -> Vec<u8> {
    let (out, moved) = (RefCell::new(Vec::with_capacity(1000)), Vec::with_capacity(1000));
    let sorter = Sorter { out: &out, members: Vec::with_capacity(24), objects: Vec::new(), moved };
    let written = value.serialize(&mut Serializer::with_formatter(Shared(&out), sorter));
    written.expect("recorded types have only string keys");
    out.into_inner()
}

/// The serializer's output, which its formatter rearranges.
struct Shared<'a>(&'a RefCell<Vec<u8>>);

impl Write for Shared<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Sorts each object's members where they lie, when it closes.
struct Sorter<'a> {
    out: &'a RefCell<Vec<u8>>,
    /// Those of the objects that are open.
    members: Vec<Member>,
    /// Where each open object's members start among them.
    objects: Vec<usize>,
    moved: Vec<u8>,
}

struct Member {
    key: CompactString,
    /// Its `"key":value` in the output.
    text: Range<usize>,
}

impl Sorter<'_> {
    fn number(&mut self, number: f64) -> io::Result<()> {
        write_number(number, &mut self.out.borrow_mut());
        Ok(())
    }
}

impl Formatter for Sorter<'_> {
    fn write_i64<W: ?Sized>(&mut self, _: &mut W, number: i64) -> io::Result<()> {
        self.number(number as f64)
    }

    fn write_u64<W: ?Sized>(&mut self, _: &mut W, number: u64) -> io::Result<()> {
        self.number(number as f64)
    }

    fn write_f64<W: ?Sized>(&mut self, _: &mut W, number: f64) -> io::Result<()> {
        self.number(number)
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.objects.push(self.members.len());
        out.write_all(b"{")
    }

    /// Commas wait until the order is known.
    fn begin_object_key<W: ?Sized>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        let start = self.out.borrow().len();
        self.members.push(Member { key: CompactString::default(), text: start..start });
        Ok(())
    }

    fn end_object_key<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        let member = self.members.last_mut().expect("the key was begun");
        let written = &self.out.borrow()[member.text.start..];
        member.key = match written.contains(&b'\\') {
            true => serde_json::from_slice(written)?,
            false => CompactString::from_utf8(&written[1..written.len() - 1])
                .map_err(io::Error::other)?,
        };
        Ok(())
    }

    fn end_object_value<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.members.last_mut().expect("the key was begun").text.end = self.out.borrow().len();
        Ok(())
    }

    fn end_object<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        let (first, mut out) = (self.objects.pop().expect("it was begun"), self.out.borrow_mut());
        let start = self.members.get(first).map_or(out.len(), |member| member.text.start);
        self.members[first..].sort_unstable_by(|a, b| key_order(&a.key, &b.key));
        self.moved.clear();
        for (index, member) in self.members.drain(first..).enumerate() {
            self.moved.extend((index > 0).then_some(b','));
            self.moved.extend_from_slice(&out[member.text]);
        }
        out.truncate(start);
        out.extend_from_slice(&self.moved);
        out.write_all(b"}")
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
    use serde_json::Value as Json;

    use super::*;

    fn json() -> impl Strategy<Value = Json> {
        let leaf = prop_oneof![
            Just(Json::Null),
            any::<bool>().prop_map(Json::from),
            any::<f64>().prop_map(Json::from),
            any::<i64>().prop_map(|integer| Json::from(integer >> (integer & 63))),
            any::<String>().prop_map(Json::from),
        ];
        leaf.prop_recursive(3, 24, 5, |inner| {
            let member = ("[aB\"\n\u{ff5e}\u{1f600}]{0,2}", inner.clone());
            prop_oneof![
                vec(inner, 0..5).prop_map(Json::from),
                vec(member, 0..5).prop_map(Json::from_iter)
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn plain_decimals_are_javascripts(digits in 1..1_u64 << 53, halvings in 0..80, places in 0..24) {
            // Halving makes ties between the shortest spellings, and places make short ones.
            for number in [digits as f64 / 2_f64.powi(halvings), -((digits >> (halvings % 53)) as f64) / 10_f64.powi(places)] {
                prop_assert_eq!(canonical(&number), serde_json_canonicalizer::to_vec(&number).unwrap());
            }
        }

        #[test]
        fn agrees_with_another_implementation(value in json()) {
            prop_assert_eq!(canonical(&value), serde_json_canonicalizer::to_vec(&value).unwrap());
        }
    }
}
