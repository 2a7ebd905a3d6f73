//! Takes the fields from one JSON object, without building the rest of it.

use std::fmt;

use serde::{Deserializer, de};
use serde_json::value::RawValue;

use super::{
    cell,
    error::Cause,
    fields::{Field, Fields, Role, alike},
    scan::Record,
};
use crate::value::{Name, Row, Value};

/// What an object holds for one field.
#[derive(Clone)]
struct Hit {
    held: Held,
    /// Whether the keys were spelled as the field is. Such a hit hides the others.
    exact: bool,
}

#[derive(Clone)]
enum Held {
    Scalar(Value),
    Nested,
    Twice,
}

fn merge(slot: &mut Option<Hit>, new: Hit) {
    match slot {
        Some(old) if old.exact == new.exact => old.held = Held::Twice,
        Some(old) if old.exact => {}
        _ => *slot = Some(new),
    }
}

/// What is left of a dotted path after `key`, and whether the key was spelled exactly. A key may
/// hold dots itself, and an index may be written `a.0` or `a[0]`.
pub(super) fn step<'p>(path: &'p str, key: &str) -> Option<(&'p str, bool)> {
    // Most keys are settled here, before the cost of trimming them.
    let mut plain = path
        .bytes()
        .zip(key.bytes())
        .take_while(|(a, b)| a.is_ascii_graphic() && b.is_ascii_graphic());
    if plain.any(|(a, b)| !a.eq_ignore_ascii_case(&b)) {
        return None;
    }
    let (first, rest) = match path.split_at_checked(key.len()) {
        Some((first, rest)) if first == key => (first, rest),
        _ => path.split_at_checked(key.trim().len()).filter(|(first, _)| alike(first, key))?,
    };
    let rest = match rest.as_bytes() {
        [] | [b']'] => "",
        [b']', b'.' | b'[', _, ..] => &rest[2..],
        [b'.' | b'[', _, ..] => &rest[1..],
        _ => return None,
    };
    Some((rest, first == key))
}

/// The value at `path` below an entry, if the entry's key starts that path.
fn follow(path: &str, key: &str, json: &str) -> Option<Hit> {
    let (rest, exact) = step(path, key)?;
    if rest.is_empty() {
        return Some(Hit { held: scalar(json).map_or(Held::Nested, Held::Scalar), exact });
    }
    let mut found = None;
    for_entries(json, |key, json| {
        follow(rest, key, json).into_iter().for_each(|hit| merge(&mut found, hit))
    });
    found.map(|hit| Hit { exact: exact && hit.exact, ..hit })
}

/// Reads a value's own text, so that a long integer keeps every digit.
pub(super) fn scalar(json: &str) -> Option<Value> {
    match json.as_bytes().first()? {
        b'{' | b'[' => None,
        b'n' => Some(Value::Null),
        first @ (b't' | b'f') => Some(Value::Bool(*first == b't')),
        b'"' => {
            // Only half of a surrogate pair fails to decode, and then its escape is kept.
            let as_written = || json[1..json.len() - 1].into();
            let decoded = json.contains('\\').then(|| serde_json::from_str(json).ok()).flatten();
            Some(Value::Text(decoded.unwrap_or_else(as_written)))
        }
        _ => cell::number(json),
    }
}

/// Calls `each` with the keys and values of an object, or the indexes and elements of a list.
/// The text is known to be valid, and a scalar has no entries.
pub(super) fn for_entries(json: &str, each: impl FnMut(&str, &str)) {
    struct Entries<F>(F);
    impl<'de, F: FnMut(&str, &str)> de::Visitor<'de> for Entries<F> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object or a list")
        }

        fn visit_map<M: de::MapAccess<'de>>(mut self, mut map: M) -> Result<(), M::Error> {
            while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
                self.0(&key, value.get());
            }
            Ok(())
        }

        fn visit_seq<S: de::SeqAccess<'de>>(mut self, mut list: S) -> Result<(), S::Error> {
            let mut index = 0_usize;
            while let Some(element) = list.next_element::<&RawValue>()? {
                self.0(itoa::Buffer::new().format(index), element.get());
                index += 1;
            }
            Ok(())
        }
    }
    serde_json::Deserializer::from_str(json).deserialize_any(Entries(each)).ok();
}

/// An object's key, read as bytes so that no spelling of it is an error.
pub(super) struct Key(pub Name);

impl<'de> de::Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl de::Visitor<'_> for Bytes {
            type Value = Key;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a key")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Key, E> {
                Ok(Key(Name::from_utf8(bytes).unwrap_or_else(|_| Name::from_utf8_lossy(bytes))))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

/// The fields that an object has shown so far.
pub(super) struct Object<'a> {
    fields: &'a Fields<'a>,
    hits: Vec<Option<Hit>>,
    others: Row,
}

impl<'a> Object<'a> {
    pub fn new(fields: &'a Fields<'a>) -> Self {
        Self { fields, hits: vec![None; fields.list.len()], others: Row::default() }
    }

    /// Whether a field is at or below this key.
    pub fn is_asked(&self, key: &str) -> bool {
        self.fields.list.iter().any(|field| step(&field.name, key).is_some())
    }

    pub fn offer(&mut self, key: &str, json: &str) {
        let mut taken = false;
        for (field, slot) in self.fields.list.iter().zip(&mut self.hits) {
            // `N` is not a misspelt `n` when the study reads both.
            let fits = |hit: &Hit| hit.exact || !self.fields.is_asked(key);
            if let Some(hit) = follow(&field.name, key, json).filter(fits) {
                merge(slot, hit);
                taken = true;
            }
        }
        let longest = self.fields.longest_other();
        // An escape takes at most six bytes.
        if self.fields.reading.keep_others && !taken && json.len() <= 6 * longest + 2 {
            let is_short =
                |value: &Value| !matches!(value, Value::Text(text) if text.len() > longest);
            // A repeated key has no one value.
            if scalar(json)
                .filter(is_short)
                .is_some_and(|value| self.others.set(key, value).is_some())
            {
                self.others.set(key, Value::Null);
            }
        }
    }

    /// Marks, in the fields' order, those that this object has.
    pub fn mark_present(&self, present: &mut [bool]) {
        present.iter_mut().zip(&self.hits).for_each(|(present, hit)| *present |= hit.is_some());
    }

    pub fn id(&self) -> Option<&Value> {
        let at = self.fields.list.iter().position(|field| field.role == Role::Id)?;
        match &self.hits[at].as_ref()?.held {
            Held::Scalar(id) => Some(id),
            Held::Nested | Held::Twice => None,
        }
    }

    /// Copies in the fields of the object around this one, except those that are `own` to some
    /// row: a top-level mean must not stand in for the score that one row lacks.
    pub fn inherit(&mut self, outer: &Object, own: &[bool]) {
        for ((slot, hit), _) in
            self.hits.iter_mut().zip(&outer.hits).zip(own).filter(|(_, own)| !**own)
        {
            slot.clone_from(hit);
        }
        for (name, value) in outer.others.iter() {
            if self.others.get(name).is_none() {
                self.others.set(name.clone(), value.clone());
            }
        }
    }

    pub fn into_record(self, line: u64) -> Record {
        let mut record = Record { line, id: None, row: self.others, flaw: None };
        if record.row.is_empty() {
            let kept =
                |(field, hit): &(&Field, &Option<Hit>)| field.role != Role::Id && hit.is_some();
            record.row =
                Row::with_capacity(self.fields.list.iter().zip(&self.hits).filter(kept).count());
        }
        for (field, hit) in self.fields.list.iter().zip(self.hits) {
            let name = Name::from(&*field.name);
            let value = match hit.map(|hit| hit.held) {
                Some(Held::Scalar(value)) => value,
                Some(Held::Twice) => {
                    record.flaw = Some(Box::new(Cause::KeyTwice(name.clone())));
                    Value::Null
                }
                Some(Held::Nested) if self.fields.needs(field) => {
                    record.flaw = Some(Box::new(Cause::NotScalar(name)));
                    continue;
                }
                Some(Held::Nested) | None => continue,
            };
            match field.role {
                Role::Id => record.id = Some(value),
                _ => drop(record.row.set(name, value)),
            }
        }
        record
    }
}
