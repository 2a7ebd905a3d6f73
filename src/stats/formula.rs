//! Arithmetic on statistics, and how a bound passes through it.

use super::method::{NoBound, Side, finite};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operator {
    pub fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Negate,
    Abs,
    Log,
    Exp,
    Sqrt,
}

impl Function {
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Function::Negate => -value,
            Function::Abs => value.abs(),
            Function::Log => libm::log(value),
            Function::Exp => libm::exp(value),
            Function::Sqrt => value.sqrt(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Constant(f64),
    Part(usize),
    Apply(Function, Box<Formula>),
    Combine(Operator, Box<Formula>, Box<Formula>),
}

impl Formula {
    /// The value, given each part's. NaN if any step is not finite, so `1 / (1 / 0)` is not zero.
    pub(super) fn evaluate(&self, part: &impl Fn(usize) -> f64) -> f64 {
        let value = match self {
            Formula::Constant(value) => *value,
            Formula::Part(index) => part(*index),
            Formula::Apply(function, inner) => function.apply(inner.evaluate(part)),
            Formula::Combine(operator, left, right) => {
                operator.apply(left.evaluate(part), right.evaluate(part))
            }
        };
        if value.is_finite() { value } else { f64::NAN }
    }

    pub(super) fn at(&self, values: &[f64]) -> f64 {
        self.evaluate(&|index| values.get(index).copied().unwrap_or(f64::NAN))
    }

    /// The parts that it reads, ascending.
    pub(super) fn parts(&self) -> Vec<usize> {
        let mut parts = match self {
            Formula::Constant(_) => vec![],
            Formula::Part(index) => vec![*index],
            Formula::Apply(_, inner) => inner.parts(),
            Formula::Combine(_, left, right) => [left.parts(), right.parts()].concat(),
        };
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    /// Everything that it divides by.
    pub(super) fn divisors(&self) -> Vec<&Formula> {
        match self {
            Formula::Constant(_) | Formula::Part(_) => vec![],
            Formula::Apply(_, inner) => inner.divisors(),
            Formula::Combine(operator, left, right) => {
                let own = (*operator == Operator::Divide).then_some(&**right);
                own.into_iter().chain(left.divisors()).chain(right.divisors()).collect()
            }
        }
    }

    fn constant(&self) -> Option<f64> {
        Some(self.at(&[])).filter(|value| value.is_finite())
    }

    /// Splits it into steps of one variable, outermost first, and the core that they are applied to.
    pub(super) fn peel(&self) -> (Vec<Step>, &Formula) {
        let mut steps = Vec::new();
        let mut core = self;
        loop {
            let (step, inner) = match core {
                Formula::Apply(function, inner) => (Step::Apply(*function), inner),
                Formula::Combine(operator, left, right) => {
                    match (left.constant(), right.constant()) {
                        (None, Some(constant)) => (Step::ConstantAfter(*operator, constant), left),
                        (Some(constant), None) => {
                            (Step::ConstantBefore(*operator, constant), right)
                        }
                        _ => return (steps, core),
                    }
                }
                _ => return (steps, core),
            };
            steps.push(step);
            core = inner;
        }
    }
}

/// A function of one variable around the core of a formula.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Apply(Function),
    ConstantBefore(Operator, f64),
    ConstantAfter(Operator, f64),
}

impl Step {
    fn apply(self, value: f64) -> f64 {
        match self {
            Step::Apply(function) => function.apply(value),
            Step::ConstantBefore(operator, constant) => operator.apply(constant, value),
            Step::ConstantAfter(operator, constant) => operator.apply(value, constant),
        }
    }

    /// The input that gives `value`; NaN if it is not unique.
    pub fn invert(self, value: f64) -> f64 {
        use Operator::{Add, Divide, Multiply, Subtract};
        match self {
            Step::Apply(Function::Abs) => f64::NAN,
            Step::Apply(Function::Log) => libm::exp(value),
            Step::Apply(Function::Exp) => libm::log(value),
            Step::Apply(Function::Sqrt) => value * value,
            Step::Apply(Function::Negate) | Step::ConstantBefore(Subtract | Divide, _) => {
                self.apply(value)
            }
            Step::ConstantBefore(Add, constant) | Step::ConstantAfter(Add, constant) => {
                value - constant
            }
            Step::ConstantBefore(Multiply, constant) | Step::ConstantAfter(Multiply, constant) => {
                value / constant
            }
            Step::ConstantAfter(Subtract, constant) => value + constant,
            Step::ConstantAfter(Divide, constant) => value * constant,
        }
    }
}

/// Carries bounds on a core out through the steps around it.
pub fn bound_through(
    steps: &[Step],
    core: &dyn Fn(Side, f64) -> Result<f64, NoBound>,
    side: Side,
    alpha: f64,
) -> Result<f64, NoBound> {
    let Some((&step, rest)) = steps.split_first() else {
        return core(side, alpha);
    };
    let inner = |side, alpha| bound_through(rest, core, side, alpha);
    let both = |alpha| Ok::<_, NoBound>((inner(Side::Lower, alpha)?, inner(Side::Upper, alpha)?));
    let input = match step {
        // Either sign could lift the size above zero by chance, so the two share alpha.
        Step::Apply(Function::Abs) if side == Side::Lower => {
            both(alpha / 2.0).map(|(low, high)| low.max(-high).max(0.0))?
        }
        Step::Apply(Function::Abs) => both(alpha).map(|(low, high)| high.max(-low))?,
        Step::Apply(Function::Sqrt) => inner(side, alpha)?.max(0.0),
        Step::Apply(Function::Log) => {
            Some(inner(side, alpha)?).filter(|&bound| bound > 0.0).ok_or(NoBound::NearZero)?
        }
        Step::ConstantBefore(Operator::Divide, constant) => match both(alpha)? {
            (low, high) if low <= 0.0 && high >= 0.0 => return Err(NoBound::NearZero),
            _ => inner(side.through(-constant), alpha)?,
        },
        Step::Apply(Function::Negate) | Step::ConstantBefore(Operator::Subtract, _) => {
            inner(side.opposite(), alpha)?
        }
        Step::ConstantBefore(Operator::Multiply, constant)
        | Step::ConstantAfter(Operator::Multiply | Operator::Divide, constant) => {
            inner(side.through(constant), alpha)?
        }
        _ => inner(side, alpha)?,
    };
    finite(step.apply(input))
}
