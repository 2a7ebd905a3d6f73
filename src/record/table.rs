//! The lines of one rows file, held compactly: 16 bytes a value.

use std::{fmt, ops::Range};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};

use crate::{
    canonical::{key_order, write_number, write_text},
    rules::Scalar,
    value::{Name, Row, Value},
};

/// On each row of a result that has several, so that one cut short by a crash can be told.
pub const ROW_COUNT: &str = "_rows";

#[derive(Clone, Debug, Default)]
pub struct Table {
    fields: IndexSet<Name, RandomState>,
    /// Each field as it starts a member of a JSON object: `"name":`.
    keys: Vec<Box<[u8]>>,
    /// Each row's cells, in the order of canonical JSON.
    cells: Vec<Cell>,
    row_ends: Vec<usize>,
    text: String,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    field: u32,
    /// One of the constants below, or `TEXT` plus the text's length.
    tag: u32,
    /// The number's bits, or where the text starts.
    bits: u64,
}

const NULL: u32 = 0;
const BOOL: u32 = 1;
const NUMBER: u32 = 2;
const TEXT: u32 = 3;

impl Table {
    pub fn len(&self) -> usize {
        self.row_ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.row_ends.is_empty()
    }

    pub fn field(&self, name: &str) -> Option<u32> {
        self.fields.get_index_of(name).map(|index| index as u32)
    }

    fn cells(&self, row: usize) -> &[Cell] {
        &self.cells
            [row.checked_sub(1).map_or(0, |before| self.row_ends[before])..self.row_ends[row]]
    }

    fn scalar(&self, cell: &Cell) -> Scalar<'_> {
        match cell.tag {
            NULL => Scalar::Unknown,
            BOOL | NUMBER => Scalar::Number(f64::from_bits(cell.bits)),
            tag => Scalar::Text(&self.text[cell.bits as usize..][..(tag - TEXT) as usize]),
        }
    }

    pub fn get(&self, row: usize, field: Option<u32>) -> Scalar<'_> {
        let cell = self.cells(row).iter().find(|cell| Some(cell.field) == field);
        cell.map_or(Scalar::Unknown, |cell| self.scalar(cell))
    }

    pub fn row(&self, row: usize) -> Row {
        let value = |cell: &Cell| match cell.tag {
            BOOL => Value::Bool(cell.bits != 0),
            _ => self.scalar(cell).to_value(),
        };
        self.cells(row)
            .iter()
            .map(|cell| (self.fields[cell.field as usize].clone(), value(cell)))
            .collect()
    }

    /// Rows mostly repeat the fields of the row before, which saves hashing each name.
    fn intern(&mut self, name: &str) -> u32 {
        let width = self.len().checked_sub(1).map(|last| self.cells(last).len());
        let above = width.and_then(|width| self.cells.get(self.cells.len().checked_sub(width)?));
        if let Some(cell) = above.filter(|cell| self.fields[cell.field as usize] == name) {
            return cell.field;
        }
        let (index, new) = self.fields.insert_full(name.into());
        if new {
            let mut key = Vec::with_capacity(name.len() + r#""":"#.len());
            write_text(name, &mut key);
            key.push(b':');
            self.keys.push(key.into());
        }
        index as u32
    }

    fn push_number(&mut self, field: u32, tag: u32, number: f64) {
        self.cells.push(Cell { field, tag, bits: (number + 0.0).to_bits() });
    }

    fn push_text(&mut self, field: u32, text: &str) {
        self.cells.push(Cell {
            field,
            tag: TEXT + text.len() as u32,
            bits: self.text.len() as u64,
        });
        self.text.push_str(text);
    }

    pub fn push(&mut self, row: &Row) {
        for (name, value) in row.iter() {
            let field = self.intern(name);
            match value {
                Value::Null => self.push_number(field, NULL, 0.0),
                Value::Bool(flag) => self.push_number(field, BOOL, f64::from(*flag)),
                Value::Number(number) => self.push_number(field, NUMBER, *number),
                Value::Text(text) => self.push_text(field, text),
            }
        }
        self.row_ends.push(self.cells.len());
    }

    /// Adds a line of a rows file. A line that is not one flat object adds nothing.
    pub fn push_line(&mut self, line: &str) -> Result<(), serde_json::Error> {
        let start = self.cells.len();
        let mut json = serde_json::Deserializer::from_str(line);
        let parsed = json.deserialize_map(Line(self)).and_then(|()| json.end());
        let parsed = parsed.and_then(|()| self.sort_from(start));
        match parsed {
            Ok(()) => self.row_ends.push(self.cells.len()),
            Err(_) => self.cells.truncate(start),
        }
        parsed
    }

    fn sort_from(&mut self, start: usize) -> Result<(), serde_json::Error> {
        let fields = |cells: &[Cell]| cells.iter().map(|cell| cell.field).collect::<Vec<_>>();
        let same = |above: &[Cell]| {
            above.iter().map(|c| c.field).eq(self.cells[start..].iter().map(|c| c.field))
        };
        if self.len().checked_sub(1).is_some_and(|last| same(self.cells(last))) {
            return Ok(());
        }
        let name = |field: u32| &self.fields[field as usize];
        self.cells[start..].sort_by(|a, b| key_order(name(a.field), name(b.field)));
        match fields(&self.cells[start..]).windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => {
                Err(de::Error::custom(format_args!("the key {:?} is given twice", name(pair[0]))))
            }
            None => Ok(()),
        }
    }

    pub fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
            return;
        }
        let fields: Vec<u32> = other.fields.iter().map(|name| self.intern(name)).collect();
        let (cells, text) = (self.cells.len(), self.text.len() as u64);
        self.cells.extend(other.cells.iter().map(|cell| Cell {
            field: fields[cell.field as usize],
            bits: if cell.tag >= TEXT { cell.bits + text } else { cell.bits },
            tag: cell.tag,
        }));
        self.row_ends.extend(other.row_ends.iter().map(|end| end + cells));
        self.text.push_str(&other.text);
    }

    pub fn truncate(&mut self, rows: usize) {
        self.row_ends.truncate(rows);
        self.cells.truncate(self.row_ends.last().copied().unwrap_or(0));
    }

    /// Writes rows as lines of canonical JSON, leaving out the fields in `skip`.
    pub fn write(&self, rows: Range<usize>, skip: &[Option<u32>], out: &mut Vec<u8>) {
        for row in rows {
            let mut before = b'{';
            for cell in self.cells(row).iter().filter(|cell| !skip.contains(&Some(cell.field))) {
                out.push(std::mem::replace(&mut before, b','));
                out.extend_from_slice(&self.keys[cell.field as usize]);
                match (cell.tag, self.scalar(cell)) {
                    (BOOL, _) => {
                        out.extend_from_slice(if cell.bits == 0 { b"false" } else { b"true" })
                    }
                    (_, Scalar::Unknown) => out.extend_from_slice(b"null"),
                    (_, Scalar::Text(text)) => write_text(text, out),
                    (_, Scalar::Number(number)) => write_number(number, out),
                }
            }
            out.extend_from_slice(if before == b'{' { b"{}\n" } else { b"}\n" });
        }
    }
}

struct Line<'a>(&'a mut Table);

impl<'de> Visitor<'de> for Line<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key::<Name>()? {
            let field = self.0.intern(&name);
            map.next_value_seed(Member(self.0, field))?;
        }
        Ok(())
    }
}

struct Member<'a>(&'a mut Table, u32);

impl<'de> DeserializeSeed<'de> for Member<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Member<'_> {
    fn push<E>(self, tag: u32, number: f64) -> Result<(), E> {
        self.0.push_number(self.1, tag, number);
        Ok(())
    }
}

impl Visitor<'_> for Member<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a boolean, a string or null")
    }
    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(NULL, 0.0)
    }
    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.push(BOOL, flag.into())
    }
    fn visit_i64<E>(self, integer: i64) -> Result<(), E> {
        self.push(NUMBER, integer as f64)
    }
    fn visit_u64<E>(self, integer: u64) -> Result<(), E> {
        self.push(NUMBER, integer as f64)
    }
    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.push(NUMBER, number)
    }
    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.push_text(self.1, text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn value() -> impl Strategy<Value = Value> {
        prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::Bool),
            any::<f64>().prop_map(Value::number),
            any::<i64>().prop_map(|integer| Value::integer((integer >> (integer & 63)).into())),
            any::<String>().prop_map(|text| Value::Text(text.into())),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn lines_are_canonical_json_and_read_back(rows in prop::collection::vec(prop::collection::vec(("[ab\"\u{ff5e}\u{1f600}]{0,2}", value()), 0..5), 1..5)) {
            let rows: Vec<Row> = rows.into_iter().map(Row::from_iter).collect();
            let (mut table, mut read) = (Table::default(), Table::default());
            for (index, row) in rows.iter().enumerate() {
                table.push(row);
                let mut line = Vec::new();
                table.write(index..index + 1, &[], &mut line);
                let canonical = serde_json_canonicalizer::to_string(row).unwrap();
                prop_assert_eq!(String::from_utf8(line).unwrap(), format!("{canonical}\n"));
                let mut one = Table::default();
                one.push_line(&canonical).unwrap();
                read.append(one);
                prop_assert_eq!(&read.row(index), row);
            }
        }
    }

    #[test]
    fn a_repeated_key_is_refused() {
        let mut table = Table::default();
        assert!(table.push_line(r#"{"a":1,"b":2,"a":3}"#).is_err());
        assert!(table.is_empty());
    }
}
