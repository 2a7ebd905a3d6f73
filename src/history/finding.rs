//! One thing that an audit found.

use std::fmt;

use serde::Serialize;
use serde_json::Value as Json;

use crate::difference::{Change, brief, json};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub file: String,
    /// From 1.
    pub line: Option<usize>,
    pub field: Option<String>,
    pub message: String,
    /// What the file says, and what it should.
    pub recorded: Json,
    pub expected: Json,
}

impl Finding {
    pub fn new(file: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            line: None,
            field: None,
            message: message.into(),
            recorded: Json::Null,
            expected: Json::Null,
        }
    }

    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    pub fn values(self, field: &str, recorded: &impl Serialize, expected: &impl Serialize) -> Self {
        Self {
            field: Some(field.into()),
            recorded: json(recorded),
            expected: json(expected),
            ..self
        }
    }

    /// One finding like this for each change from what is recorded to what is expected.
    pub fn for_each(self, changes: Vec<Change>) -> impl Iterator<Item = Self> {
        changes
            .into_iter()
            .map(move |change| self.clone().values(&change.field, &change.from, &change.to))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        match &self.field {
            Some(field) => {
                let (recorded, expected) = (brief(&self.recorded), brief(&self.expected));
                write!(f, ": {field} {}: found {recorded}, expected {expected}", self.message)
            }
            None => write!(f, ": {}", self.message),
        }
    }
}
