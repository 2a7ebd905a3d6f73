//! Finding the estimates that reduce to one value for each unit.

use super::{Quantity, RowExpr, Summary};
use crate::stats::{Function, Operator, Statistic};

/// `constant + Σ weight · term`.
#[derive(Clone, Debug, PartialEq)]
pub struct Linear<T> {
    pub constant: f64,
    pub terms: Vec<(f64, T)>,
}

impl<T: PartialEq> Linear<T> {
    pub fn constant(constant: f64) -> Self {
        Self { constant, terms: Vec::new() }
    }

    fn term(term: T) -> Self {
        Self { constant: 0.0, terms: vec![(1.0, term)] }
    }

    pub fn scaled(self, factor: f64) -> Self {
        let terms = self.terms.into_iter().map(|(weight, term)| (weight * factor, term)).collect();
        Self { constant: self.constant * factor, terms }
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.constant += other.constant;
        for (weight, term) in other.terms {
            match self.terms.iter_mut().find(|(_, known)| *known == term) {
                Some((sum, _)) => *sum += weight,
                None => self.terms.push((weight, term)),
            }
        }
        self
    }

    fn combine(self, operator: Operator, right: Self) -> Option<Self> {
        match operator {
            Operator::Add => Some(self.plus(right)),
            Operator::Subtract => Some(self.plus(right.scaled(-1.0))),
            Operator::Multiply if self.terms.is_empty() => Some(right.scaled(self.constant)),
            Operator::Multiply if right.terms.is_empty() => Some(self.scaled(right.constant)),
            Operator::Divide if right.terms.is_empty() && right.constant != 0.0 => {
                Some(self.scaled(1.0 / right.constant))
            }
            _ => None,
        }
    }
}

/// The quantity as a weighted sum of means with one filter, if it is one.
pub fn linear_in_means(quantity: &Quantity) -> Option<Linear<&Summary>> {
    let linear = match quantity {
        Quantity::Constant(constant) => Linear::constant(*constant),
        Quantity::Summary(summary) if summary.statistic == Statistic::Mean => Linear::term(summary),
        Quantity::Apply(Function::Negate, inner) => linear_in_means(inner)?.scaled(-1.0),
        Quantity::Combine(operator, left, right) => {
            linear_in_means(left)?.combine(*operator, linear_in_means(right)?)?
        }
        _ => return None,
    };
    linear.terms.windows(2).all(|pair| pair[0].1.filter == pair[1].1.filter).then_some(linear)
}

/// The expression as a weighted sum of the parts that cannot be split further.
pub fn linear_in_terms(expr: &RowExpr) -> Linear<&RowExpr> {
    let split = match expr {
        RowExpr::Apply(Function::Negate, inner) => Some(linear_in_terms(inner).scaled(-1.0)),
        RowExpr::Combine(operator, left, right) => {
            linear_in_terms(left).combine(*operator, linear_in_terms(right))
        }
        _ => expr.constant().map(Linear::constant),
    };
    split.unwrap_or_else(|| Linear::term(expr))
}
