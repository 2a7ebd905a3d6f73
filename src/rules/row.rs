//! Expressions over one row.

use std::cmp::Ordering;

use compact_str::ToCompactString;

use crate::{
    stats::{Function, Operator},
    value::{Name, Value, text_as_number},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Comparison {
    pub const ALL: [Self; 6] =
        [Self::Less, Self::AtMost, Self::Equal, Self::Unequal, Self::AtLeast, Self::Greater];

    pub fn symbol(self) -> &'static str {
        ["<", "<=", "==", "!=", ">=", ">"][self as usize]
    }

    /// The comparison that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        use Comparison::*;
        [AtLeast, Greater, Unequal, Equal, Less, AtMost][self as usize]
    }

    /// The same comparison with its operands swapped.
    pub fn mirrored(self) -> Self {
        use Comparison::*;
        [Greater, AtLeast, Equal, Unequal, AtMost, Less][self as usize]
    }

    fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }

    pub fn holds(self, left: f64, right: f64) -> bool {
        left.partial_cmp(&right).is_some_and(|order| self.accepts(order))
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal)
    }
}

/// A value while an expression is evaluated. `Unknown` spreads, as in three-valued logic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Unknown,
    Number(f64),
    Text(&'a str),
}

impl<'a> From<&'a Value> for Scalar<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Text(text) => Self::Text(text),
            other => other.as_number().into(),
        }
    }
}

impl From<Option<f64>> for Scalar<'_> {
    fn from(number: Option<f64>) -> Self {
        number.filter(|number| number.is_finite()).map_or(Self::Unknown, Self::Number)
    }
}

impl From<Option<bool>> for Scalar<'_> {
    fn from(truth: Option<bool>) -> Self {
        truth.map(f64::from).into()
    }
}

impl Scalar<'_> {
    /// The finite number that this stands for.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Unknown => None,
            Self::Number(number) => Some(number),
            Self::Text(text) => text_as_number(text).filter(|number| number.is_finite()),
        }
    }

    pub fn truth(self) -> Option<bool> {
        self.number().map(|number| number != 0.0)
    }

    pub fn to_value(self) -> Value {
        match self {
            Self::Unknown => Value::Null,
            Self::Number(number) => Value::number(number),
            Self::Text(text) => text.into(),
        }
    }

    /// Values that a rule takes for equal, such as `1` and `"1.0"`, share a key.
    pub fn key(self) -> Name {
        self.number().map_or_else(|| self.to_value(), Value::number).to_compact_string()
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Option<bool> {
        match (self, other, self.number().zip(other.number())) {
            (Self::Unknown, ..) | (_, Self::Unknown, _) => None,
            // Long checksums are text so as not to round, and must be compared as text.
            (Self::Text(a), Self::Text(b), numbers)
                if comparison.is_equality() || numbers.is_none() =>
            {
                Some(comparison.accepts(a.cmp(b)))
            }
            (.., Some((a, b))) => Some(comparison.holds(a, b)),
            _ => comparison.is_equality().then_some(comparison == Comparison::Unequal),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowExpr {
    Constant(Value),
    /// An index into the columns that the scope has gathered.
    Column(usize),
    Apply(Function, Box<RowExpr>),
    Combine(Operator, Box<RowExpr>, Box<RowExpr>),
    Compare(Comparison, Box<RowExpr>, Box<RowExpr>),
    Not(Box<RowExpr>),
    And(Vec<RowExpr>),
    Or(Vec<RowExpr>),
}

impl RowExpr {
    pub fn evaluate<'a>(&'a self, column: &impl Fn(usize) -> Scalar<'a>) -> Scalar<'a> {
        let number = |expr: &'a Self| expr.evaluate(column).number();
        let junction = |members: &'a [Self], decisive: bool| {
            let mut result = Some(!decisive);
            for member in members {
                match member.evaluate(column).truth() {
                    Some(truth) if truth == decisive => return Some(decisive),
                    Some(_) => {}
                    None => result = None,
                }
            }
            result
        };
        match self {
            Self::Constant(value) => value.into(),
            Self::Column(index) => column(*index),
            Self::Apply(function, inner) => number(inner).map(|x| function.apply(x)).into(),
            Self::Combine(operator, left, right) => {
                number(left).zip(number(right)).map(|(a, b)| operator.apply(a, b)).into()
            }
            Self::Compare(comparison, left, right) => {
                left.evaluate(column).compare(*comparison, right.evaluate(column)).into()
            }
            Self::Not(inner) => inner.evaluate(column).truth().map(|truth| !truth).into(),
            Self::And(members) => junction(members, false).into(),
            Self::Or(members) => junction(members, true).into(),
        }
    }

    /// Adds the columns that this reads.
    pub fn columns(&self, into: &mut impl Extend<usize>) {
        match self {
            Self::Constant(_) => {}
            Self::Column(index) => into.extend([*index]),
            Self::Apply(_, inner) | Self::Not(inner) => inner.columns(into),
            Self::Combine(_, left, right) | Self::Compare(_, left, right) => {
                left.columns(into);
                right.columns(into);
            }
            Self::And(members) | Self::Or(members) => {
                members.iter().for_each(|member| member.columns(into));
            }
        }
    }

    /// The expression's value, if it reads no column.
    pub fn constant(&self) -> Option<f64> {
        let mut columns = Vec::new();
        self.columns(&mut columns);
        columns.is_empty().then(|| self.evaluate(&|_| Scalar::Unknown).number())?
    }

    pub fn is_boolean(&self) -> bool {
        matches!(self, Self::Compare(..) | Self::Not(_) | Self::And(_) | Self::Or(_))
    }
}
