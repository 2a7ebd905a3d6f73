//! The value in an id column as the id of a unit.

use compact_str::ToCompactString;

use super::{cell, error::Quoted};
use crate::value::{MAX_EXACT, UnitId, UnitKind, Value};

/// A seed may be written `7`, `7.0`, `"7"`, `1e+05` or `0xa51d1000`. An item is its text.
pub fn unit_id(value: &Value, kind: UnitKind) -> Result<UnitId, String> {
    let key = kind.key();
    if *value == Value::Null || matches!(value, Value::Text(text) if text.trim().is_empty()) {
        return Err(format!("the {key} is empty"));
    }
    let whole =
        || whole(value).map_err(|why| format!("the {key} {} {why}", Quoted(&value.to_string())));
    match (kind, value) {
        (UnitKind::Seed, _) => whole().map(UnitId::Seed),
        (UnitKind::Repetition, _) => whole().map(UnitId::Repetition),
        (UnitKind::Item, Value::Text(text)) => Ok(UnitId::Item(text.clone())),
        (UnitKind::Item, _) => Ok(UnitId::Item(value.to_compact_string())),
    }
}

fn whole(value: &Value) -> Result<u64, &'static str> {
    const NOT_WHOLE: &str = "is not a whole number from 0 up";
    let number = match value {
        Value::Number(number) => *number,
        Value::Text(text) => match text.trim() {
            text if cell::doubtful_mark(text).is_some() => {
                return Err("could be a decimal or have a thousands separator");
            }
            text => match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
                Some(digits) => u128::from_str_radix(digits, 16).map_err(|_| NOT_WHOLE)? as f64,
                None => text.parse().map_err(|_| NOT_WHOLE)?,
            },
        },
        Value::Null | Value::Bool(_) => return Err(NOT_WHOLE),
    };
    if number < 0.0 || number.fract() != 0.0 {
        Err(NOT_WHOLE)
    } else if number > MAX_EXACT as f64 {
        Err("is above 2^53-1, where JSON readers round")
    } else {
        Ok(number as u64)
    }
}
