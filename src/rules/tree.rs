//! Typed rules, with every `not` pushed down to the checks.

use super::{Comparison, RowExpr};
use crate::{
    problem::Span,
    stats::{Function, Operator, Side, Statistic},
    value::Name,
};

/// A value that a row expression reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Column {
    Metric { arm: usize, name: Name },
    Attribute(Name),
}

/// A statistic of a row expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub statistic: Statistic,
    pub x: RowExpr,
    /// The second argument of a correlation.
    pub y: Option<RowExpr>,
    pub filter: Option<RowExpr>,
}

impl Summary {
    pub fn columns(&self, into: &mut impl Extend<usize>) {
        for expr in [Some(&self.x), self.y.as_ref(), self.filter.as_ref()].into_iter().flatten() {
            expr.columns(into);
        }
    }
}

/// A number that describes the whole cohort.
#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    Constant(f64),
    Summary(Summary),
    Estimate(usize),
    Bound(usize, Side),
    Apply(Function, Box<Quantity>),
    Combine(Operator, Box<Quantity>, Box<Quantity>),
    /// A rule, counted as 0 or 1.
    Truth(Box<Rule>),
}

impl Quantity {
    /// Calls `visit` on this and on every quantity inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Apply(_, inner) => inner.walk(visit),
            Self::Combine(_, left, right) => {
                left.walk(visit);
                right.walk(visit);
            }
            _ => {}
        }
    }

    /// Adds the columns read here, and the estimates, whose own columns are not followed.
    pub fn reads(&self, columns: &mut Vec<usize>, estimates: &mut Vec<usize>) {
        self.walk(&mut |quantity| match quantity {
            Self::Summary(summary) => summary.columns(columns),
            Self::Estimate(index) | Self::Bound(index, _) => estimates.push(*index),
            Self::Truth(rule) => rule.reads(columns, estimates),
            _ => {}
        });
    }
}

/// A bound held against a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim {
    pub estimate: usize,
    pub side: Side,
    pub comparison: Comparison,
    pub threshold: f64,
}

impl Claim {
    /// Whether this asks the bound to clear the threshold, as `lower(d) > 0` does. Otherwise it asks
    /// that the bound does not, which any small study achieves.
    pub fn must_clear(&self) -> bool {
        use Comparison::*;
        matches!(
            (self.side, self.comparison),
            (Side::Lower, Greater | AtLeast) | (Side::Upper, Less | AtMost)
        )
    }

    /// How far `target` lies beyond the threshold, on the side where the bound clears.
    pub fn distance(&self, target: f64) -> f64 {
        match self.side {
            Side::Lower => target - self.threshold,
            Side::Upper => self.threshold - target,
        }
    }
}

/// `all`, `any` or `identical`: a search for one row that settles the matter.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    /// True of a row that settles it.
    pub witness: RowExpr,
    pub filter: Option<RowExpr>,
    /// What a witness proves: false for `all`, true for `any`.
    pub proves: bool,
    /// For `identical`, a row that only one arm has is a witness too.
    pub identity: bool,
}

impl Fact {
    pub fn columns(&self, into: &mut impl Extend<usize>) {
        self.witness.columns(into);
        self.filter.iter().for_each(|filter| filter.columns(into));
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Constant(bool),
    Claim(Claim),
    Compare { left: Quantity, comparison: Comparison, right: Quantity, exact: bool },
    Fact(Fact),
}

/// The smallest part of a rule that is true or false: one line of the verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub text: String,
    pub span: Span,
    pub test: Test,
}

/// How many members of a group must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    AtLeast(usize),
    AllBut(usize),
}

impl Need {
    pub const ALL: Self = Self::AllBut(0);
    pub const ONE: Self = Self::AtLeast(1);

    pub fn of(self, members: usize) -> usize {
        match self {
            Self::AtLeast(count) => count,
            Self::AllBut(spared) => members.saturating_sub(spared),
        }
    }

    /// What the negated members need, for the group to be false.
    pub fn negated(self) -> Self {
        match self {
            Self::AtLeast(count) => Self::AllBut(count - 1),
            Self::AllBut(spared) => Self::AtLeast(spared + 1),
        }
    }

    /// Three-valued: unknown while the unknown members could tip it either way.
    pub fn met(self, truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
        let (mut members, mut held, mut open) = (0, 0, 0);
        for truth in truths {
            members += 1;
            held += usize::from(truth == Some(true));
            open += usize::from(truth.is_none());
        }
        let need = self.of(members);
        (members > 0 && (held >= need || held + open < need)).then_some(held >= need)
    }

    /// The number of separate chances that the group has to hold by luck, which share α.
    pub fn chances(self, members: usize) -> usize {
        members.saturating_sub(self.of(members)) + 1
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    Check(Box<Check>),
    /// `and` or `or`.
    Group {
        need: Need,
        members: Vec<Rule>,
    },
    /// `every` or `at_least`: one member for each value of a column.
    Strata {
        need: Need,
        column: usize,
        rule: Box<Rule>,
        span: Span,
    },
}

impl Rule {
    /// Calls `visit` on this and on every rule inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Check(_) => {}
            Self::Group { members, .. } => members.iter().for_each(|member| member.walk(visit)),
            Self::Strata { rule, .. } => rule.walk(visit),
        }
    }

    pub fn checks(&self) -> Vec<&Check> {
        let mut checks = Vec::new();
        self.walk(&mut |rule| {
            if let Self::Check(check) = rule {
                checks.push(&**check);
            }
        });
        checks
    }

    pub fn claims(&self) -> impl Iterator<Item = (&Check, Claim)> {
        self.checks().into_iter().filter_map(|check| match check.test {
            Test::Claim(claim) => Some((check, claim)),
            _ => None,
        })
    }

    pub fn has_claim(&self) -> bool {
        self.claims().next().is_some()
    }

    /// See [`Quantity::reads`].
    pub fn reads(&self, columns: &mut Vec<usize>, estimates: &mut Vec<usize>) {
        self.walk(&mut |rule| match rule {
            Self::Group { .. } => {}
            Self::Strata { column, .. } => columns.push(*column),
            Self::Check(check) => match &check.test {
                Test::Constant(_) => {}
                Test::Claim(claim) => estimates.push(claim.estimate),
                Test::Fact(fact) => fact.columns(columns),
                Test::Compare { left, right, .. } => {
                    left.reads(columns, estimates);
                    right.reads(columns, estimates);
                }
            },
        });
    }

    /// The `all` and `identical` facts that the rule cannot hold without.
    pub fn invariants(&self) -> Vec<&Fact> {
        match self {
            Self::Check(check) => match &check.test {
                Test::Fact(fact) if !fact.proves => vec![fact],
                _ => Vec::new(),
            },
            Self::Group { need: Need::ALL, members } => {
                members.iter().flat_map(Self::invariants).collect()
            }
            Self::Strata { need: Need::ALL, rule, .. } => rule.invariants(),
            _ => Vec::new(),
        }
    }
}
