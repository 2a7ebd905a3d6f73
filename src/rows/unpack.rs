//! Walks one top-level JSON value to its rows, from a line in memory or from a stream.

use std::{cell::Cell, fmt, marker::PhantomData, ops::Deref};

use compact_str::format_compact;
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, IgnoredAny},
};
use serde_json::value::RawValue;

use super::{
    error::{Cause, Fault},
    fields::Fields,
    object::{Key, Object, for_entries, step},
    scan::Sink,
    text::RowLimit,
};
use crate::value::{Name, Value};

/// Where a parser is in its input.
#[derive(Default)]
pub(super) struct Progress {
    pub line: Cell<u64>,
    pub limit: RowLimit,
}

/// What a file has shown of its fields, for the message if it lacks one.
pub(super) struct Survey {
    pub present: Vec<bool>,
    /// The keys of the first row, and of the object around it.
    pub keys: Vec<Name>,
    pub any_row: bool,
}

impl Survey {
    pub fn new(fields: &Fields) -> Self {
        Self { present: vec![false; fields.list.len()], keys: Vec::new(), any_row: false }
    }
}

pub(super) struct Unpacker<'a> {
    fields: &'a Fields<'a>,
    progress: &'a Progress,
    sink: &'a mut dyn Sink,
    survey: Option<&'a mut Survey>,
    top: Object<'a>,
    top_keys: Vec<Name>,
    top_line: u64,
    /// The rows inside `top`. They wait for its end, since its scalars may follow them.
    waiting: Vec<(u64, Object<'a>)>,
    /// Which fields some row has, once the list of rows is found.
    own: Option<Vec<bool>>,
    /// An error of ours, which has to pass through the parser as one of its own.
    pub fault: Option<Fault>,
}

impl<'a> Unpacker<'a> {
    pub fn new(
        fields: &'a Fields<'a>,
        progress: &'a Progress,
        sink: &'a mut dyn Sink,
        survey: Option<&'a mut Survey>,
    ) -> Self {
        Self {
            fields,
            progress,
            sink,
            survey,
            top: Object::new(fields),
            top_keys: Vec::new(),
            top_line: progress.line.get(),
            waiting: Vec::new(),
            own: None,
            fault: None,
        }
    }

    /// Reads one value. `Raw` is a borrowed `RawValue` for text in memory, else a boxed one.
    pub fn read<'de, Raw, D>(&mut self, json: D) -> Result<(), D::Error>
    where
        Raw: Deserialize<'de> + Deref<Target = RawValue>,
        D: Deserializer<'de>,
    {
        let path = self.fields.reading.rows.as_deref().unwrap_or("rows");
        Level::<Raw> { unpacker: self, path, prefix: "", raw: PhantomData }.deserialize(json)
    }

    /// The id that the top-level object holds.
    pub fn echo(&self) -> Option<Value> {
        self.top.id().cloned()
    }

    /// Hands over the rows that were waiting, or else the top-level object as the only row.
    pub fn finish(mut self) -> Result<(), Fault> {
        let (top, line) = (&self.top, self.top_line);
        if self.own.is_none()
            && let Some(path) = &self.fields.reading.rows
        {
            return Err(Cause::NoRowsAt { path: path.into(), keys: self.top_keys }.at(line));
        }
        if let Some(survey) = &mut self.survey {
            top.mark_present(&mut survey.present);
            survey.keys.append(&mut self.top_keys);
            survey.any_row |= self.own.is_none();
        }
        let Some(own) = &self.own else {
            return self.sink.take(self.top.into_record(line)).map(drop);
        };
        for (line, mut row) in self.waiting {
            row.inherit(top, own);
            self.sink.take(row.into_record(line))?;
        }
        Ok(())
    }

    fn fail<E: de::Error>(&mut self, fault: Fault) -> E {
        self.fault = Some(fault);
        E::custom("stopped")
    }

    fn note_key(&mut self, key: &str) {
        let is_first =
            self.survey.as_ref().is_some_and(|survey| !survey.any_row || self.own.is_some());
        if is_first && self.top_keys.len() < 1000 {
            self.top_keys.push(key.into());
        }
    }

    fn add_row(&mut self, json: &str, is_inside_top: bool) -> Result<(), Fault> {
        let line =
            self.progress.line.get() - memchr::memchr_iter(b'\n', json.as_bytes()).count() as u64;
        if !json.starts_with('{') {
            return Err(Cause::NotAnObject.at(line));
        }
        let mut row = Object::new(self.fields);
        for_entries(json, |key, json| row.offer(key, json));
        row.mark_present(self.own.get_or_insert_with(|| vec![false; self.fields.list.len()]));
        if let Some(survey) = &mut self.survey {
            row.mark_present(&mut survey.present);
            if !std::mem::replace(&mut survey.any_row, true) {
                for_entries(json, |key, _| survey.keys.push(key.into()));
            }
        }
        if !is_inside_top {
            self.sink.take(row.into_record(line))?;
        } else if !row.id().is_some_and(|id| self.sink.skips(id)) {
            self.waiting.push((line, row));
        }
        Ok(())
    }
}

/// One value on the way from the top to the rows.
struct Level<'u, 'a, Raw> {
    unpacker: &'u mut Unpacker<'a>,
    /// What is left of the path to the rows.
    path: &'u str,
    /// The path that led here.
    prefix: &'u str,
    raw: PhantomData<Raw>,
}

impl<'a, Raw> Level<'_, 'a, Raw> {
    fn name(&self, key: &str) -> Name {
        if self.prefix.is_empty() { key.into() } else { format_compact!("{}.{key}", self.prefix) }
    }

    fn below<'u>(&'u mut self, path: &'u str, prefix: &'u str) -> Level<'u, 'a, Raw> {
        Level { unpacker: self.unpacker, path, prefix, raw: PhantomData }
    }

    /// A scalar where the rows could have been, as in `{"rows": 1000}`.
    fn scalar<E: de::Error>(self, value: impl Into<serde_json::Value>) -> Result<(), E> {
        if self.prefix.is_empty() {
            return Err(self
                .unpacker
                .fail(Cause::NotAnObject.at(self.unpacker.progress.line.get())));
        }
        self.unpacker.top.offer(self.prefix, &value.into().to_string());
        Ok(())
    }
}

impl<'de, Raw: Deserialize<'de> + Deref<Target = RawValue>> DeserializeSeed<'de>
    for Level<'_, '_, Raw>
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de, Raw: Deserialize<'de> + Deref<Target = RawValue>> de::Visitor<'de>
    for Level<'_, '_, Raw>
{
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or a list of rows")
    }

    fn visit_map<M: de::MapAccess<'de>>(mut self, mut map: M) -> Result<(), M::Error> {
        let Progress { line, limit } = self.unpacker.progress;
        let is_top = self.prefix.is_empty();
        if is_top {
            self.unpacker.top_line = line.get();
        }
        let keeps_others = is_top && self.unpacker.fields.reading.keep_others;
        while let Some(Key(key)) = map.next_key()? {
            limit.start_row();
            let name = self.name(&key);
            self.unpacker.note_key(&name);
            if let Some((path, _)) = step(self.path, &key).filter(|_| !self.path.is_empty()) {
                map.next_value_seed(self.below(path, &name))?;
            } else if keeps_others || self.unpacker.top.is_asked(&name) {
                self.unpacker.top.offer(&name, map.next_value::<Raw>()?.get());
            } else {
                limit.lifted(|| map.next_value::<IgnoredAny>())?;
            }
        }
        Ok(())
    }

    fn visit_seq<S: de::SeqAccess<'de>>(mut self, mut list: S) -> Result<(), S::Error> {
        let Progress { line, limit } = self.unpacker.progress;
        let is_named = self.unpacker.fields.reading.rows.is_some();
        let is_top = self.prefix.is_empty();
        if !(self.path.is_empty() || is_top && !is_named) {
            for index in 0_usize.. {
                let key = index.to_string();
                let name = self.name(&key);
                let element = match step(self.path, &key) {
                    Some((path, _)) => list.next_element_seed(self.below(path, &name))?,
                    None => limit.lifted(|| list.next_element::<IgnoredAny>())?.map(drop),
                };
                if element.is_none() {
                    return Ok(());
                }
            }
        }

        let unpacker = self.unpacker;
        if unpacker.own.is_some() {
            return Err(unpacker.fail(Cause::KeyTwice(self.prefix.into()).at(line.get())));
        }
        let mut any_other = false;
        while let Some(element) = list.next_element::<Raw>()? {
            limit.start_row();
            // Unless the study says that the rows are here, `"rows": [1, 2]` is just a field.
            if !is_top && !is_named && unpacker.own.is_none() && !element.get().starts_with('{') {
                any_other = true;
            } else if let Err(fault) = unpacker.add_row(element.get(), !is_top) {
                return Err(unpacker.fail(fault));
            } else if any_other {
                return Err(unpacker.fail(Cause::NotAnObject.at(line.get())));
            }
        }
        if !any_other {
            unpacker.own.get_or_insert_default();
        }
        Ok(())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<(), E> {
        self.scalar(flag)
    }

    fn visit_i64<E: de::Error>(self, integer: i64) -> Result<(), E> {
        self.scalar(integer)
    }

    fn visit_u64<E: de::Error>(self, integer: u64) -> Result<(), E> {
        self.scalar(integer)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        self.scalar(number)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.scalar(text)
    }
}
