//! What arms report and what they are given: values, rows and the ids of units.

use std::{borrow::Cow, fmt};

use compact_str::{CompactString, ToCompactString};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A short string, held without allocating.
pub type Name = CompactString;

pub use crate::canonical::MAX_EXACT;
use crate::canonical::key_order;

pub const WALL_SECONDS: &str = "wall_seconds";
pub const CPU_SECONDS: &str = "cpu_seconds";
pub const MAX_RSS_BYTES: &str = "max_rss_bytes";
/// The fields that foreword measures, unless the arm reports them.
pub const MEASURED: [&str; 3] = [WALL_SECONDS, CPU_SECONDS, MAX_RSS_BYTES];

/// One cell of a row. A `Number` is always finite: see [`Value::number`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(Name),
}

impl Value {
    /// JSON cannot hold a number that is not finite, so it is kept by name.
    pub fn number(number: f64) -> Self {
        match number {
            f64::INFINITY => Self::Text("Infinity".into()),
            f64::NEG_INFINITY => Self::Text("-Infinity".into()),
            _ if number.is_nan() => Self::Text("NaN".into()),
            // Adding zero turns -0 into 0, as canonical JSON does.
            _ => Self::Number(number + 0.0),
        }
    }

    /// Integers that JSON would round are kept as digits, so that two checksums never merge.
    pub fn integer(integer: i128) -> Self {
        if integer.unsigned_abs() <= u128::from(MAX_EXACT) {
            Self::Number(integer as f64)
        } else {
            Self::Text(integer.to_compact_string())
        }
    }

    /// The number that this value stands for, which may not be finite. A boolean is 0 or 1.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Null => None,
            Self::Bool(flag) => Some(f64::from(*flag)),
            Self::Number(number) => Some(*number),
            Self::Text(text) => text_as_number(text),
        }
    }
}

pub fn text_as_number(text: &str) -> Option<f64> {
    match text.trim() {
        word if word.eq_ignore_ascii_case("true") => Some(1.0),
        word if word.eq_ignore_ascii_case("false") => Some(0.0),
        digits => digits.parse().ok(),
    }
}

/// The value as it goes into a command: `3`, `0.5`, `true`, or the bare text.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Bool(flag) => flag.fmt(f),
            Self::Number(number) => f.pad(ryu_js::Buffer::new().format(*number)),
            Self::Text(text) => f.pad(text),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(whole) if whole.fract() == 0.0 && whole.abs() <= MAX_EXACT as f64 => {
                serializer.serialize_i64(*whole as i64)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Scalar;
        impl de::Visitor<'_> for Scalar {
            type Value = Value;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a number, a boolean or a string")
            }
            fn visit_unit<E>(self) -> Result<Value, E> {
                Ok(Value::Null)
            }
            fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
                Ok(Value::Bool(flag))
            }
            fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
                Ok(Value::integer(integer.into()))
            }
            fn visit_u64<E>(self, integer: u64) -> Result<Value, E> {
                Ok(Value::integer(integer.into()))
            }
            fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
                Ok(Value::number(number))
            }
            fn visit_str<E>(self, text: &str) -> Result<Value, E> {
                Ok(text.into())
            }
        }
        deserializer.deserialize_any(Scalar)
    }
}

impl JsonSchema for Value {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "boolean", "string", "null"] })
    }
}

/// Named values, in the order of canonical JSON. A nested field is named by its dotted path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row(Vec<(Name, Value)>);

impl Row {
    pub fn with_capacity(fields: usize) -> Self {
        Self(Vec::with_capacity(fields))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Sets a field, and returns the value that it had.
    pub fn set(&mut self, name: impl Into<Name>, value: Value) -> Option<Value> {
        let name = name.into();
        match self.0.binary_search_by(|(key, _)| key_order(key, &name)) {
            Ok(at) => Some(std::mem::replace(&mut self.0[at].1, value)),
            Err(at) => {
                self.0.insert(at, (name, value));
                None
            }
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let at = self.0.iter().position(|(key, _)| key == name)?;
        Some(self.0.remove(at).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Value)> + Clone {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<N: Into<Name>> FromIterator<(N, Value)> for Row {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(fields: I) -> Self {
        let mut row = Self::default();
        for (name, value) in fields {
            row.set(name, value);
        }
        row
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(std::collections::BTreeMap::<Name, Value>::deserialize(deserializer)?
            .into_iter()
            .collect())
    }
}

impl JsonSchema for Row {
    fn schema_name() -> Cow<'static, str> {
        "Row".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": generator.subschema_for::<Value>() })
    }
}

/// What a cohort is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UnitKind {
    Seed,
    Item,
    Repetition,
}

impl UnitKind {
    /// The unit's key in a row, in a worker's request and among the placeholders.
    pub fn key(self) -> &'static str {
        match self {
            Self::Seed => "seed",
            Self::Item => "item",
            Self::Repetition => "repetition",
        }
    }
}

/// The independent observation.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum UnitId {
    Seed(u64),
    Item(#[schemars(with = "String")] Name),
    Repetition(u64),
}

impl UnitId {
    /// The inverse of [`Self::value`]. Files from outside have looser spellings: see `rows`.
    pub fn recorded(kind: UnitKind, value: crate::rules::Scalar) -> Option<Self> {
        use crate::rules::Scalar::{Number, Text};
        let whole = |n: f64| Some(n as u64).filter(|&id| id as f64 == n && id <= MAX_EXACT);
        match (kind, value) {
            (UnitKind::Seed, Number(number)) => whole(number).map(Self::Seed),
            (UnitKind::Repetition, Number(number)) => whole(number).map(Self::Repetition),
            (UnitKind::Item, Text(id)) => Some(Self::Item(id.into())),
            _ => None,
        }
    }

    pub fn kind(&self) -> UnitKind {
        match self {
            Self::Seed(_) => UnitKind::Seed,
            Self::Item(_) => UnitKind::Item,
            Self::Repetition(_) => UnitKind::Repetition,
        }
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Seed(number) | Self::Repetition(number) => Value::Number(*number as f64),
            Self::Item(id) => Value::Text(id.clone()),
        }
    }
}

/// `seed 7`, or `item "q1"`.
impl fmt::Display for UnitId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Item(id) => write!(f, "item {id:?}"),
            _ => write!(f, "{} {}", self.kind().key(), self.value()),
        }
    }
}
