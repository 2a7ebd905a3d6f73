//! From the field that an arm reported to the value that a rule reads.

use indexmap::IndexMap;

use super::file::MetricKeys;
use crate::{
    rules::Scalar,
    value::{Name, Value},
};

#[derive(Clone, Debug)]
pub struct Metric {
    pub name: Name,
    pub field: Name,
    pub values: Option<IndexMap<String, f64>>,
    pub unit: Option<String>,
    /// Whether a rule needs it to be a number, and does not only compare it.
    pub numeric: bool,
}

impl Metric {
    pub(super) fn new(name: &str, keys: Option<&MetricKeys>, numeric: bool) -> Self {
        let MetricKeys { field, values, unit } = keys.cloned().unwrap_or_default();
        Self {
            name: name.into(),
            field: field.map_or(name.into(), Name::from),
            values,
            unit,
            numeric,
        }
    }

    /// Applies `values`. It is unknown where the map has no entry.
    pub fn read<'a>(&self, reported: Scalar<'a>) -> Scalar<'a> {
        let Some(values) = &self.values else { return reported };
        let matches = |key: &str| match reported {
            Scalar::Text(text) => text == key,
            _ => Scalar::Text(key).number().is_some_and(|key| Scalar::Number(key) == reported),
        };
        values.iter().find(|(key, _)| matches(key)).map(|(_, number)| *number).into()
    }

    /// Why this value fails its unit, if it does.
    pub fn fault(&self, reported: Option<&Value>) -> Option<String> {
        let name = &self.field;
        let Some(reported) = reported.filter(|value| **value != Value::Null) else {
            return Some(format!("{name} is missing"));
        };
        let shown = || crate::difference::brief(&crate::difference::json(reported));
        match (self.read(reported.into()), reported.as_number()) {
            (Scalar::Number(_), _) => None,
            (_, Some(number))
                if !number.is_finite() && !reported.to_string().contains(char::is_numeric) =>
            {
                Some(format!("{name} is {}", Value::number(number)))
            }
            (Scalar::Unknown, _) => Some(format!(
                "{name} is {}, which `values` in [metrics.{}] lacks",
                shown(),
                self.name
            )),
            (text, _) if self.numeric && text.number().is_none() => Some(format!(
                "{name} is {}, not a number; map it with `values` in [metrics.{}]",
                shown(),
                self.name
            )),
            _ => None,
        }
    }
}
