//! Why a file could not be read: the place, the cause and the mend.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use super::{MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_ROWS};
use crate::value::Name;

#[derive(Debug, thiserror::Error)]
pub struct ReadError {
    path: PathBuf,
    fault: Fault,
}

impl ReadError {
    /// Whether the file is not there, or not yet.
    pub fn is_missing(&self) -> bool {
        matches!(*self.fault.cause, Cause::Missing)
    }

    /// Leaves no absolute path in the message. A file outside `root` keeps only its name.
    pub fn relative_to(mut self, root: &Path) -> Self {
        if let Ok(inside) = self.path.strip_prefix(root) {
            self.path = inside.into();
        } else if self.path.is_absolute() {
            self.path = self.path.file_name().unwrap_or_default().into();
        }
        self
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.fault.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.fault.cause)
    }
}

/// An error that does not yet know its file.
#[derive(Debug)]
pub(super) struct Fault {
    line: Option<u64>,
    cause: Box<Cause>,
}

impl Fault {
    pub fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: path.into(), fault: self }
    }
}

impl<C: Into<Cause>> From<C> for Fault {
    fn from(cause: C) -> Self {
        Self { line: None, cause: Box::new(cause.into()) }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("no such file; check the path, or write the file first")]
    Missing,
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error("not a regular file; name the file that holds the rows")]
    NotAFile,
    #[error("{0}")]
    Glob(crate::glob::GlobError),
    #[error("several files match ({}); narrow the pattern to one", Listed(.0))]
    SeveralMatches(Vec<Name>),
    #[error("larger than the limit of {} GiB; keep only the fields that the study reads", MAX_FILE_BYTES >> 30)]
    FileTooLarge,
    #[error("a row is longer than the limit of {} MiB; look for an unclosed quote, or leave out the long field", MAX_LINE_BYTES >> 20)]
    LineTooLong,
    #[error("more than the limit of {MAX_ROWS} rows; sum up each unit in fewer rows")]
    TooManyRows,
    #[error("holds no rows; check that the program that writes it has finished")]
    Empty,
    #[error("`where` keeps none of the rows; compare it with the values in the file")]
    NoneKept,
    #[error(
        "not text (a workbook, an archive, or UTF-16 with no byte-order mark?); save it as CSV or JSON in UTF-8"
    )]
    Binary,
    #[error("{} is not UTF-8; save the file as UTF-8", Quoted(.0))]
    NotUtf8(Name),

    #[error("no column {}; the columns are {}. {hint}", Listed(.absent), Listed(.columns))]
    NoColumn { absent: Vec<Name>, columns: Vec<Name>, hint: &'static str },
    #[error("more than one column is named {}; give each column its own name, in one header row", Quoted(.0))]
    ColumnTwice(Name),
    #[error("{} looks like an id and not a column's name; add a header row that names the column of ids `item`", Quoted(.0))]
    NoHeader(Name),
    #[error(
        "this looks like the header, but there is a row above it; name the column of ids `item` in the first row, or start the lines above with `#`"
    )]
    RowAboveHeader,
    #[error(
        "words above numbers look like a second header row; delete the line, or write NA if the result is missing"
    )]
    SecondHeader,
    #[error(
        "{found} cells under a header of {header}; quote cells that hold the separator, and name every column (in R, write with row.names = FALSE)"
    )]
    LongRow { found: usize, header: usize },
    #[error(
        "only {found} of the header's {header} cells; complete the line if it was cut short, or start it with `#` if it is a note"
    )]
    ShortRow { found: usize, header: usize },
    #[error("a quote is never closed; close it, or write the file again if it was cut short")]
    OpenQuote,
    #[error(
        "an empty row among rows that are taken in order; delete it, or write NA if the result is missing"
    )]
    EmptyRow,
    #[error(
        "{} could be a decimal or have a thousands separator; write numbers like 1234.5, with commas between the columns", Quoted(.0)
    )]
    AmbiguousNumber(Name),
    #[error(
        "the last row, {}, looks like a summary; delete it or leave it out with `where` (if it is a unit, move it up)", Quoted(.0)
    )]
    Summary(Name),

    #[error("not valid JSON: {0}; mend it, and keep log lines out of the file")]
    Syntax(String),
    #[error("the JSON is cut short; write the file again, or delete the unfinished row")]
    CutShort,
    #[error("a Python dict as `print` shows it, which is not JSON; write it with `json.dumps`")]
    PythonRepr,
    #[error("a row is not a JSON object; write each row like {{\"seed\": 1, \"score\": 0.5}}")]
    NotAnObject,
    #[error("no list of rows at {}; the keys are {}. Set `rows` to the list's dotted path", Quoted(.path), Listed(.keys))]
    NoRowsAt { path: Name, keys: Vec<Name> },
    #[error("the key {} appears more than once; keep one", Quoted(.0))]
    KeyTwice(Name),
    #[error("{} is a list or an object; name one value in it, by adding `.0` or `.key` to the field", Quoted(.0))]
    NotScalar(Name),

    #[error("{0}; mend the line, delete it, or leave it out with `where`")]
    BadId(String),
    #[error(
        "{unit} is also on line {first}; if a unit has several rows, name the columns that tell them apart in `row_id`, or choose one row with `where`"
    )]
    Repeated { unit: String, first: u64 },
    #[error("{0}; mend the line or delete it")]
    BadItem(String),
    #[error("item {} is also on line {first}; list each item once", Quoted(.item))]
    RepeatedItem { item: Name, first: u64 },
}

impl Cause {
    pub fn at(self, line: u64) -> Fault {
        Fault { line: Some(line), cause: Box::new(self) }
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            _ => error.downcast().unwrap_or_else(Self::Io),
        }
    }
}

/// A user's text in a message: escaped, and cut to a length that can be read.
pub(super) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.char_indices().nth(100) {
            Some((end, _)) => write!(f, "{:?}…", &self.0[..end]),
            None => write!(f, "{:?}", self.0),
        }
    }
}

struct Listed<'a>(&'a [Name]);

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 30;
        let names: Vec<_> =
            self.0.iter().take(SHOWN).map(|name| Quoted(name).to_string()).collect();
        f.write_str(&names.join(", "))?;
        match self.0.len() {
            0 => f.write_str("none"),
            1..=SHOWN => Ok(()),
            all => write!(f, " and {} more", all - SHOWN),
        }
    }
}
