//! The little JSON that the program writes and reads.

use std::fmt;

/// A JSON object. Values are finite numbers, booleans and lists of objects, so nothing is escaped.
#[derive(Debug, Default, PartialEq)]
pub struct Object(Vec<String>);

impl Object {
    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.0.push(format!("\"{key}\":{value}"));
        self
    }

    pub fn of_seed(seed: u64) -> Self {
        Self::default().with("seed", seed)
    }

    pub fn with_rows(self, rows: impl Iterator<Item = Self>) -> Self {
        let rows: Vec<String> = rows.map(|row| row.to_string()).collect();
        self.with("rows", format_args!("[{}]", rows.join(",")))
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{{{}}}", self.0.join(","))
    }
}

/// The seed in a worker's request, such as `{"seed": 7}`. Other keys are ignored.
pub fn requested_seed(line: &str) -> Option<u64> {
    let fields = line.trim().strip_prefix('{')?.strip_suffix('}')?;
    let mut pairs = fields.split(',').filter_map(|field| field.split_once(':'));
    let (_, value) = pairs.find(|(key, _)| key.trim() == "\"seed\"")?;
    value.trim().parse().ok()
}
