//! Where two JSON values differ, field by field.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// A field whose value differs. A side is `null` where the field is absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// The dotted path to the field.
    pub field: String,
    pub from: Json,
    pub to: Json,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.field, brief(&self.from), brief(&self.to))
    }
}

/// A value on one short line.
pub fn brief(value: &Json) -> String {
    const WIDTH: usize = 100;
    let text = if value.is_null() { "absent".into() } else { value.to_string() };
    match text.char_indices().nth(WIDTH) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text,
    }
}

pub fn json(value: &impl Serialize) -> Json {
    serde_json::to_value(value).expect("recorded types hold only finite numbers and string keys")
}

/// As a record's JSON files are written.
pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value)
        .expect("recorded types hold only finite numbers and string keys")
        + "\n"
}

pub fn changes(from: &Json, to: &Json) -> Vec<Change> {
    let mut found = Vec::new();
    compare(&mut Vec::new(), from, to, &mut found);
    found
}

fn compare(path: &mut Vec<String>, from: &Json, to: &Json, found: &mut Vec<Change>) {
    let mut inside = |step: String, from: &Json, to: &Json| {
        // A dot inside a key must not pass for one more step of the path.
        path.push(if step.contains('.') { format!("{step:?}") } else { step });
        compare(path, from, to, found);
        path.pop();
    };
    match (from, to) {
        _ if from == to => {}
        (Json::Number(a), Json::Number(b)) if a.as_f64() == b.as_f64() => {}
        (Json::Object(a), Json::Object(b)) => {
            for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
                inside(key.clone(), &from[key], &to[key]);
            }
        }
        (Json::Array(a), Json::Array(b)) if a.len() == b.len() => {
            for (index, (from, to)) in a.iter().zip(b).enumerate() {
                inside(index.to_string(), from, to);
            }
        }
        _ => found.push(Change { field: path.join("."), from: from.clone(), to: to.clone() }),
    }
}
