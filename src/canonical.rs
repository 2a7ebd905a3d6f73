//! Canonical JSON (RFC 8785), which every hash covers.
//!
//! The tests hold it to `serde_json_canonicalizer`. That crate parses each key back and buffers each
//! member, which made a third of an audit's allocations.

use std::cmp::Ordering;

use serde_json::Value as Json;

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
    } else {
        out.extend_from_slice(ryu_js::Buffer::new().format_finite(finite).as_bytes());
    }
}

pub fn canonical(value: &Json) -> Vec<u8> {
    let mut out = Vec::with_capacity(512);
    write(value, &mut out);
    out
}

fn write(value: &Json, out: &mut Vec<u8>) {
    match value {
        Json::Null => out.extend_from_slice(b"null"),
        Json::Bool(flag) => out.extend_from_slice(if *flag { b"true" } else { b"false" }),
        Json::Number(number) => write_number(number.as_f64().expect("JSON's are finite"), out),
        Json::String(text) => write_text(text, out),
        Json::Array(items) => write_list(b"[]", items, out, write),
        Json::Object(members) => {
            let mut members = Vec::from_iter(members);
            members.sort_unstable_by(|a, b| key_order(a.0, b.0));
            write_list(b"{}", members, out, |(key, value), out| {
                write_text(key, out);
                out.push(b':');
                write(value, out);
            });
        }
    }
}

fn write_list<T>(
    [open, close]: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write_item: impl Fn(T, &mut Vec<u8>),
) {
    out.push(*open);
    for (index, item) in items.into_iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        write_item(item, out);
    }
    out.push(*close);
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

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
        fn agrees_with_another_implementation(value in json()) {
            prop_assert_eq!(canonical(&value), serde_json_canonicalizer::to_vec(&value).unwrap());
        }
    }
}
