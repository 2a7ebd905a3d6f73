//! Groups a file's records by unit.

use std::path::Path;

use foldhash::HashMap;

use super::{
    MAX_ROWS, ReadError, Reading,
    error::{Cause, Fault, Quoted},
    fields::{Fields, alike},
    line::push_row,
    scan::{self, Record, Sink},
    unit_id,
};
use crate::value::{Name, Row, UnitId, UnitKind, Value};

/// Reads a `data` file or a batch's output: the wanted units in file order, each with its rows.
/// Repetitions have no id, and are numbered from 0 among the rows that `where` keeps.
pub fn read_units(
    path: &Path,
    reading: &Reading,
    kind: UnitKind,
    wanted: &dyn Fn(&UnitId) -> bool,
) -> Result<Vec<(UnitId, Vec<Row>)>, ReadError> {
    let fields = Fields::with_id(reading, kind);
    let mut units = Units {
        fields: &fields,
        wanted,
        units: Vec::new(),
        first_lines: Vec::new(),
        places: None,
        row_lines: HashMap::default(),
        rows_passed: 0,
        rows_kept: 0,
        without_id: None,
    };
    scan::scan(path, &fields, &mut units).map_err(|fault| fault.in_file(path))?;
    match units.without_id {
        Some(line) => {
            let id = reading.id.as_deref().unwrap_or(kind.key());
            Err(Cause::BadId(format!("the row has no {}", Quoted(id))).at(line).in_file(path))
        }
        None => Ok(units.units),
    }
}

struct Units<'a> {
    fields: &'a Fields<'a>,
    wanted: &'a dyn Fn(&UnitId) -> bool,
    units: Vec<(UnitId, Vec<Row>)>,
    first_lines: Vec<u64>,
    /// Where each unit is in `units`. While ids only rise, which is usual, none can repeat.
    places: Option<HashMap<UnitId, usize>>,
    /// The line of each row, by its unit's place and its `row_id` values.
    row_lines: HashMap<(usize, Vec<Name>), u64>,
    rows_passed: u64,
    rows_kept: usize,
    /// The first row with no id. It is reported last, in case the whole file lacks the column.
    without_id: Option<u64>,
}

impl Units<'_> {
    /// The unit's place in `units`, where it is added if it is new.
    fn place(&mut self, unit: UnitId, line: u64) -> usize {
        let end = self.units.len();
        let place = match self.units.last() {
            Some((last, _)) if *last == unit => end - 1,
            last if self.places.is_none() && last.is_none_or(|(last, _)| *last < unit) => end,
            _ => {
                let all = || self.units.iter().map(|(unit, _)| unit.clone()).zip(0..).collect();
                *self.places.get_or_insert_with(all).entry(unit.clone()).or_insert(end)
            }
        };
        if place == end {
            self.units.push((unit, Vec::new()));
            self.first_lines.push(line);
        }
        place
    }

    fn check_new(&mut self, place: usize, row: &Row, line: u64) -> Result<(), Cause> {
        let (unit, rows) = &self.units[place];
        let row_id = &self.fields.reading.row_id;
        let values = || row_id.iter().map(|name| row.get(name).unwrap_or(&Value::Null));
        let first = if row_id.is_empty() {
            rows.first().map(|_| self.first_lines[place])
        } else {
            let key = values().map(compact_str::ToCompactString::to_compact_string).collect();
            self.row_lines.insert((place, key), line)
        };
        let Some(first) = first else { return Ok(()) };
        let parts = row_id.iter().zip(values());
        let parts =
            parts.map(|(name, value)| format!(" with {name} {}", Quoted(&value.to_string())));
        Err(Cause::Repeated { unit: format!("{unit}{}", parts.collect::<String>()), first })
    }
}

impl Sink for Units<'_> {
    fn take(&mut self, mut record: Record) -> Result<bool, Fault> {
        if !self.fields.keep(&mut record) {
            return Ok(false);
        }
        let Record { line, id, row, flaw } = record;
        self.rows_passed += 1;
        let unit = match (self.fields.kind, id) {
            (UnitKind::Repetition, _) => Some(Ok(UnitId::Repetition(self.rows_passed - 1))),
            (kind, id) => id.map(|id| unit_id(&id, kind)),
        };
        let unit = match (unit, flaw) {
            (Some(Ok(unit)), _) if !(self.wanted)(&unit) => return Ok(false),
            (_, Some(flaw)) => return Err(flaw.at(line)),
            (Some(unit), None) => unit.map_err(|why| Cause::BadId(why).at(line))?,
            (None, None) => {
                self.without_id.get_or_insert(line);
                return Ok(false);
            }
        };
        self.rows_kept += 1;
        if self.rows_kept > MAX_ROWS {
            return Err(Cause::TooManyRows.at(line));
        }
        let place = self.place(unit, line);
        self.check_new(place, &row, line).map_err(|cause| cause.at(line))?;
        push_row(&mut self.units[place].1, row);
        Ok(true)
    }

    fn skips(&self, id: &Value) -> bool {
        unit_id(id, self.fields.kind).is_ok_and(|unit| !(self.wanted)(&unit))
    }
}

/// Reads the `{out}` file of one unit: a JSON object, `{"rows": [...]}`, or a table.
pub fn read_result(path: &Path, reading: &Reading, kind: UnitKind) -> Result<Vec<Row>, ReadError> {
    struct Rows<'a> {
        fields: &'a Fields<'a>,
        kept: Vec<Row>,
        any: bool,
    }
    impl Sink for Rows<'_> {
        fn take(&mut self, mut record: Record) -> Result<bool, Fault> {
            self.any = true;
            if !self.fields.keep(&mut record) {
                return Ok(false);
            }
            let Record { line, row, flaw, .. } = record;
            match flaw {
                Some(flaw) => Err(flaw.at(line)),
                None if self.kept.len() == MAX_ROWS => Err(Cause::TooManyRows.at(line)),
                None => {
                    push_row(&mut self.kept, row);
                    Ok(true)
                }
            }
        }
    }

    let fields = Fields::with_echo(reading, kind);
    let mut rows = Rows { fields: &fields, kept: Vec::new(), any: false };
    scan::scan(path, &fields, &mut rows).map_err(|fault| fault.in_file(path))?;
    if rows.kept.is_empty() {
        return Err(
            Fault::from(if rows.any { Cause::NoneKept } else { Cause::Empty }).in_file(path)
        );
    }
    Ok(rows.kept)
}

/// What a file's units are, when no cohort says so.
pub fn unit_kind(path: &Path, reading: &Reading) -> Result<UnitKind, ReadError> {
    let keyed = [UnitKind::Seed, UnitKind::Item];
    let ids = keyed.iter().map(|kind| kind.key().into()).chain(reading.id.clone());
    let likely = ids.chain(reading.required.iter().cloned()).collect();
    let columns = scan::columns(path, reading.rows.as_deref(), likely);
    let columns = columns.map_err(|fault| fault.in_file(path))?;
    let is_found = |kind: &UnitKind| columns.iter().any(|column| alike(column, kind.key()));
    Ok(match &reading.id {
        Some(id) if alike(id, UnitKind::Seed.key()) => UnitKind::Seed,
        Some(_) => UnitKind::Item,
        None => keyed.into_iter().find(is_found).unwrap_or(UnitKind::Repetition),
    })
}
