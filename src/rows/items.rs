//! The file that lists a cohort's items.

use std::{io, path::Path};

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::{
    MAX_ROWS, ReadError, Reading,
    error::{Cause, Fault, Quoted},
    fields::{Fields, alike},
    json, object,
    scan::{self, Record, Sink, has_extension},
    text::{Text, trimmed},
    unit_id,
};
use crate::value::{Name, Row, UnitId, UnitKind, Value};

/// Reads the items in file order: one id a line, or a table whose other columns are attributes.
/// A table's ids are in the column `id` names, else `item`, else `id`, else the first.
pub fn read_items(path: &Path, id: Option<&str>) -> Result<Vec<(Name, Row)>, ReadError> {
    let mut items = Items::default();
    let read = if has_extension(path, &["csv", "tsv", "jsonl", "ndjson", "json"]) {
        match json_list(path) {
            Some(json) => read_json_list(&json, &mut items),
            None => read_table(path, id, &mut items),
        }
    } else {
        read_list(path, &mut items)
    };
    match read {
        Ok(()) if items.items.is_empty() => Err(Fault::from(Cause::Empty).in_file(path)),
        Ok(()) => Ok(items.items),
        Err(fault) => Err(fault.in_file(path)),
    }
}

fn read_list(path: &Path, items: &mut Items) -> Result<(), Fault> {
    Text::open(path)?.lines(|bytes, line| {
        let not_utf8 = |_| Cause::NotUtf8(Name::from_utf8_lossy(bytes)).at(line);
        let id = str::from_utf8(trimmed(bytes)).map_err(not_utf8)?.trim();
        if !id.is_empty() && id != "#" && !id.starts_with("# ") {
            items.take(Record { line, id: Some(id.into()), row: Row::default(), flaw: None })?;
        }
        Ok(true)
    })
}

/// The text of a file such as `["q1", "q2"]`.
fn json_list(path: &Path) -> Option<String> {
    let mut text = Text::open(path).ok()?;
    let inside = text.head().trim_ascii_start().strip_prefix(b"[")?;
    matches!(inside.trim_ascii_start(), [b'"' | b'0'..=b'9', ..])
        .then(|| io::read_to_string(&mut text).ok())?
}

fn read_json_list(json: &str, items: &mut Items) -> Result<(), Fault> {
    let ids: Vec<&RawValue> = serde_json::from_str(json).map_err(|error| {
        let line = error.line() as u64;
        json::cause_of(error).at(line)
    })?;
    let (mut line, mut counted) = (1, 0);
    for id in ids.into_iter().map(RawValue::get) {
        let start = id.as_ptr().addr() - json.as_ptr().addr();
        line += json[counted..start].matches('\n').count() as u64;
        counted = start;
        let id = object::scalar(id).ok_or_else(|| {
            Cause::BadItem("a list of ids holds a list or an object".into()).at(line)
        })?;
        items.take(Record { line, id: Some(id), row: Row::default(), flaw: None })?;
    }
    Ok(())
}

fn read_table(path: &Path, id: Option<&str>, items: &mut Items) -> Result<(), Fault> {
    let likely: Vec<Name> = id.into_iter().chain(["item", "id"]).map(Name::from).collect();
    let columns = scan::columns(path, None, likely.clone())?;
    let named = likely.iter().find(|name| columns.iter().any(|column| alike(column, name)));
    let id = named.or(columns.first()).ok_or(Cause::Empty)?;
    let reading = Reading { id: Some(id.clone()), keep_others: true, ..Reading::default() };
    scan::scan(path, &Fields::of_items(&reading), items)?;

    // Without a header, the first item would be taken for one and lost.
    let shape = |text: &str| text.replace(|digit: char| digit.is_ascii_digit(), "");
    let is_like_an_id = items.items.first().is_some_and(|(first, _)| shape(first) == shape(id));
    let has_numbers =
        columns.iter().any(|column| column.starts_with(|first: char| first.is_ascii_digit()));
    if named.is_none() && (is_like_an_id || has_numbers) {
        return Err(Cause::NoHeader(id.clone()).into());
    }
    Ok(())
}

#[derive(Default)]
struct Items {
    items: Vec<(Name, Row)>,
    lines: HashMap<Name, u64>,
}

impl Sink for Items {
    fn take(&mut self, Record { line, id, row, flaw }: Record) -> Result<bool, Fault> {
        if let Some(flaw) = flaw {
            return Err(flaw.at(line));
        }
        let item = match unit_id(&id.unwrap_or(Value::Null), UnitKind::Item) {
            Ok(UnitId::Item(item)) => item,
            other => return Err(Cause::BadItem(other.err().unwrap_or_default()).at(line)),
        };
        // A batch is given its items one to a line.
        if item.contains(['\n', '\r', '\0']) {
            return Err(Cause::BadItem(format!(
                "the item {} holds a line break or a NUL",
                Quoted(&item)
            ))
            .at(line));
        }
        if let Some(first) = self.lines.insert(item.clone(), line) {
            return Err(Cause::RepeatedItem { item, first }.at(line));
        }
        if self.items.len() == MAX_ROWS {
            return Err(Cause::TooManyRows.at(line));
        }
        self.items.push((item, row));
        Ok(true)
    }
}
