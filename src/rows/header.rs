//! Finds a table's header among the titles and notes above it, and the fields' columns in it.

use std::{borrow::Cow, cmp::Reverse};

use csv::ByteRecord;

use super::{
    error::Cause,
    fields::{Fields, alike},
};
use crate::value::Name;

/// How many records are searched for the header.
pub(super) const HEAD_RECORDS: usize = 200;

/// A cell's text without its padding. It is owned only if its bytes were not UTF-8.
pub(super) fn cell_text(cell: &[u8]) -> Cow<'_, str> {
    let Ok(text) = str::from_utf8(cell) else { return String::from_utf8_lossy(cell.trim_ascii()) };
    let bare = text.trim();
    // After `, ` the parser takes quotes to be part of the text.
    let unquoted = || bare.strip_prefix('"')?.strip_suffix('"');
    if text.starts_with(' ') { unquoted().unwrap_or(bare).into() } else { bare.into() }
}

/// The record's cells as names. NumPy writes its header as a comment.
pub(super) fn names(record: &ByteRecord) -> Vec<Name> {
    let mut names: Vec<Name> =
        record.iter().map(|cell| cell_text(cell).trim_matches(['\u{feff}', '"']).into()).collect();
    let uncommented = names.first().and_then(|first| first.strip_prefix('#')).map(str::trim_start);
    if let Some(name) = uncommented.filter(|name| !name.is_empty()) {
        names[0] = name.into();
    }
    names
}

/// The first line that names the most fields. It shows the separator better than the rows do,
/// whose decimal commas and free text look like separators too.
pub(super) fn likely_line<'a>(head: &'a [u8], fields: &Fields) -> Option<&'a [u8]> {
    let uncommented =
        |line: &'a [u8]| line.strip_prefix(b"#").map_or(line, <[u8]>::trim_ascii_start);
    let rank = |line: &'a [u8]| {
        let text = String::from_utf8_lossy(uncommented(line));
        let named = fields.named_in(text.split([',', ';', '\t', '|', '"']));
        (named > 0).then_some(Reverse((named, !line.starts_with(b"#"))))
    };
    let lines = head.split_inclusive(|&byte| byte == b'\n').take(HEAD_RECORDS);
    lines
        .filter_map(|line| Some((rank(line)?, line)))
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, line)| uncommented(line))
}

/// How many cells hold something, counting the unnamed first column that pandas and R write.
fn filled(record: &ByteRecord) -> usize {
    let is_filled = |cell: &&[u8]| !cell.trim_ascii().is_empty();
    match record.iter().skip(1).filter(is_filled).count() {
        0 => record.iter().take(1).filter(is_filled).count(),
        others => others + 1,
    }
}

fn is_comment(record: &ByteRecord) -> bool {
    // Excel reads and writes `sep=;` above a header.
    record.as_slice().starts_with(b"#") && record[0] != *b"#"
        || record.as_slice().starts_with(b"sep=")
}

/// Which of a file's first records is its header: the first that names the most fields, and
/// among those the most like a header.
pub(super) fn position(records: &[ByteRecord], fields: &Fields) -> Option<usize> {
    let mut widths: Vec<_> = records.iter().map(filled).filter(|&width| width > 0).collect();
    widths.sort_unstable();
    let usual_width = *widths.get(widths.len() / 2)?;

    let rank = |(at, record): &(usize, &ByteRecord)| {
        let names = names(record);
        let named = fields.named_in(names.iter().map(Name::as_str));
        let is_setting = named > 0 && names.iter().any(|name| name.parse::<f64>().is_ok());
        // A header may lack one name, as R's lacks that of the row names.
        let is_title = filled(record) < usual_width.min(2) || filled(record) + 1 < usual_width;
        (named, !is_comment(record), !is_title, !is_setting, Reverse(*at))
    };
    records.iter().enumerate().max_by_key(rank).map(|(at, _)| at)
}

/// Whether the record above a header could as well be a row of the table.
pub(super) fn could_be_row(above: &ByteRecord, header: &ByteRecord) -> bool {
    !is_comment(above) && filled(above) >= filled(header)
}

pub(super) struct Header {
    pub names: Vec<Name>,
    /// The column of each field, in the fields' order.
    pub columns: Vec<Option<usize>>,
    /// The other columns that are kept.
    pub others: Vec<usize>,
    /// The number of columns up to the last that has a name.
    pub named_width: usize,
}

impl Header {
    pub fn new(names: Vec<Name>, fields: &Fields) -> Result<Self, Cause> {
        let columns = fields.list.iter().map(|field| column(&names, &field.name, fields));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let named: Vec<_> = (0..names.len()).filter(|&at| !names[at].is_empty()).collect();
        let listed: Vec<_> = named.iter().map(|&at| names[at].clone()).collect();
        let hint = match &listed[..] {
            [only] if only.contains(' ') => {
                "If spaces separate the columns, put commas or tabs there instead"
            }
            _ => "Use these names in `id` or a metric's `field`, or add a header row",
        };
        fields.check(columns.iter().map(Option::is_some), &listed, hint)?;

        let named_width = named.last().map_or(0, |last| last + 1);
        let mut others = if fields.reading.keep_others { named } else { Vec::new() };
        // Of two columns with one name that nothing reads, neither is kept.
        others.sort_by_key(|&at| &names[at]);
        let same_name = others.chunk_by(|&a, &b| names[a] == names[b]);
        let single = same_name.filter(|same| same.len() == 1).map(|same| same[0]);
        let others = single.filter(|&at| !columns.contains(&Some(at))).collect();
        Ok(Self { names, columns, others, named_width })
    }
}

/// The column with exactly this name, or else the one that differs only in letter case.
fn column(names: &[Name], field: &str, fields: &Fields) -> Result<Option<usize>, Cause> {
    let exact = names.iter().any(|name| name == field);
    let fits = |name: &Name| {
        if exact { name == field } else { alike(name, field) && !fields.is_asked(name) }
    };
    let mut found = (0..names.len()).filter(|&at| fits(&names[at]));
    match (found.next(), found.next()) {
        (_, Some(_)) => Err(Cause::ColumnTwice(field.into())),
        (column, None) => Ok(column),
    }
}
