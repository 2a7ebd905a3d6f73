use super::{Builtin, Typer, bare_name, builtin, position, row::text_as_number};
use crate::{
    problem::Problem,
    rules::{
        Comparison, Quantity, RowExpr, Rule, Summary, Test,
        syntax::{Call, Expr, Kind},
    },
    stats::{Function, Side, Statistic},
    value::Value,
};

impl Typer<'_> {
    /// Constants are folded, so that a threshold may be written `-1 / 50` or `log(1.03)`.
    pub(super) fn quantity(&mut self, expr: &Expr) -> Result<Quantity, Problem> {
        let apply = |function: Function, inner| match inner {
            Quantity::Constant(x) => Quantity::Constant(function.apply(x)),
            inner => Quantity::Apply(function, inner.into()),
        };
        let quantity = match &expr.kind {
            Kind::Literal(Value::Text(_)) => return Err(text_as_number(expr)),
            Kind::Literal(value) => Quantity::Constant(value.as_number().unwrap_or(f64::NAN)),
            Kind::Name(name) => Quantity::Estimate(self.estimate(name, expr)?),
            Kind::Negate(inner) => apply(Function::Negate, self.quantity(inner)?),
            Kind::Combine(operator, left, right) => {
                match (self.quantity(left)?, self.quantity(right)?) {
                    (Quantity::Constant(a), Quantity::Constant(b)) => {
                        Quantity::Constant(operator.apply(a, b))
                    }
                    (left, right) => Quantity::Combine(*operator, left.into(), right.into()),
                }
            }
            Kind::Call(call) => match builtin(call)? {
                Builtin::Function(function) => apply(function, self.quantity(&call.args[0])?),
                Builtin::Statistic(statistic) => Quantity::Summary(self.summary(statistic, call)?),
                Builtin::Quantile => {
                    let statistic = Statistic::Quantile(self.share(&call.args[1])?);
                    Quantity::Summary(self.summary(statistic, call)?)
                }
                Builtin::Count => {
                    let summary = self.summary(Statistic::Sum, call)?;
                    let zero = RowExpr::Constant(Value::Number(0.0));
                    let x = RowExpr::Compare(Comparison::Unequal, summary.x.into(), zero.into());
                    Quantity::Summary(Summary { x, ..summary })
                }
                Builtin::Point => self.quantity(&call.args[0])?,
                Builtin::Lower => self.bound(Side::Lower, call)?,
                Builtin::Upper => self.bound(Side::Upper, call)?,
                _ => self.truth(expr)?,
            },
            Kind::Not(_) | Kind::Compare(..) | Kind::And(_) | Kind::Or(_) => self.truth(expr)?,
        };
        match quantity {
            Quantity::Constant(number) if !number.is_finite() => {
                Err(Problem::new(&expr.span, "this is not a finite number"))
            }
            quantity => Ok(quantity),
        }
    }

    fn truth(&mut self, expr: &Expr) -> Result<Quantity, Problem> {
        let rule = self.rule(expr, false)?;
        if let Rule::Check(check) = &rule
            && let Test::Constant(truth) = check.test
        {
            return Ok(Quantity::Constant(truth.into()));
        }
        Ok(Quantity::Truth(rule.into()))
    }

    fn estimate(&self, name: &str, expr: &Expr) -> Result<usize, Problem> {
        if name.contains('.') || self.scope.attributes.iter().any(|known| known == name) {
            return Err(Problem::new(&expr.span, format!("`{name}` has a value for each row"))
                .help(format!("summarise it, as in `mean({name})` or `all({name} > 0)`")));
        }
        position(&self.scope.estimates, name, "estimate", expr)
    }

    fn bound(&self, side: Side, call: &Call) -> Result<Quantity, Problem> {
        let argument = &call.args[0];
        let name = bare_name(argument, "an estimate").map_err(|problem| {
            let value = self.source(argument);
            problem.help(format!(
                "add [estimates.X] with value = {value:?}, and write `{}(X)`",
                call.name
            ))
        })?;
        Ok(Quantity::Bound(self.estimate(name, argument)?, side))
    }

    fn summary(&mut self, statistic: Statistic, call: &Call) -> Result<Summary, Problem> {
        let x = self.row(&call.args[0], true)?;
        let paired = matches!(statistic, Statistic::Corr | Statistic::Spearman);
        let y = paired.then(|| self.row(&call.args[1], true)).transpose()?;
        Ok(Summary { statistic, x, y, filter: self.filter(call)? })
    }

    fn share(&mut self, expr: &Expr) -> Result<f64, Problem> {
        match self.quantity(expr)? {
            Quantity::Constant(share) if share > 0.0 && share < 1.0 => Ok(share),
            _ => Err(Problem::new(&expr.span, "a quantile lies strictly between 0 and 1")
                .help("write 0.99 for the 99th percentile; `min` and `max` give the ends")),
        }
    }
}
