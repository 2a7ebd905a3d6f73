//! Files and lines of results, turned into rows.
//!
//! Each format's reader hands records to a sink, which filters them and groups them by unit.
//! Values stay raw: whether a missing or infinite metric fails its unit is decided elsewhere.

mod cell;
mod error;
mod fields;
mod header;
mod id;
mod items;
mod json;
mod line;
mod locate;
mod non_finite;
mod object;
mod scan;
mod table;
mod text;
mod units;
mod unpack;

use serde::{Deserialize, Serialize};

pub use self::{
    error::ReadError,
    id::unit_id,
    items::read_items,
    line::{Line, Reported, parse_line},
    locate::locate,
    units::{read_result, read_units, unit_kind},
};
use crate::{rules::Filter, value::Name};

/// The longest line of output, row of a table, or row of a JSON document.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// The largest file of results or items.
pub const MAX_FILE_BYTES: u64 = 16 << 30;
/// The most rows that are kept from one file.
pub const MAX_ROWS: usize = 50_000_000;
/// The longest string that is kept although nothing reads it.
pub const MAX_OTHER_BYTES: usize = 256;

/// What to take from an arm's results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    /// The unit's column, which may be dotted. The default is the key of the unit's kind.
    pub id: Option<Name>,
    /// The columns that tell a unit's rows apart. They are kept in the rows.
    pub row_id: Vec<Name>,
    /// The dotted path to the rows in a JSON document.
    pub rows: Option<String>,
    pub filter: Option<Filter>,
    /// The fields that the study reads: column names or dotted paths.
    pub required: Vec<Name>,
    /// Fields that are kept when they are present.
    pub optional: Vec<Name>,
    /// Whether to keep every other top-level scalar too.
    pub keep_others: bool,
}
