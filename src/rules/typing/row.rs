use super::{Builtin, Typer, builtin};
use crate::{
    problem::Problem,
    rules::{
        Column, RowExpr,
        syntax::{Call, Expr, Kind},
    },
    stats::Function,
    value::Value,
};

fn is_text(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Literal(Value::Text(_)))
}

impl Typer<'_> {
    /// `numeric` says that the value is used as a number, and not only compared.
    pub(super) fn row(&mut self, expr: &Expr, numeric: bool) -> Result<RowExpr, Problem> {
        let mut each = |members: &[Expr]| -> Result<Vec<_>, _> {
            members.iter().map(|member| self.row(member, true)).collect()
        };
        Ok(match &expr.kind {
            Kind::And(members) => RowExpr::And(each(members)?),
            Kind::Or(members) => RowExpr::Or(each(members)?),
            Kind::Literal(Value::Text(_)) if numeric => return Err(text_as_number(expr)),
            Kind::Literal(value) => RowExpr::Constant(value.clone()),
            Kind::Name(name) => RowExpr::Column(self.column(name, expr, numeric)?),
            Kind::Negate(inner) => RowExpr::Apply(Function::Negate, self.row(inner, true)?.into()),
            Kind::Not(inner) => RowExpr::Not(self.row(inner, true)?.into()),
            Kind::Combine(operator, left, right) => RowExpr::Combine(
                *operator,
                self.row(left, true)?.into(),
                self.row(right, true)?.into(),
            ),
            Kind::Compare(comparison, left, right) => {
                let numeric = !comparison.is_equality() && !is_text(left) && !is_text(right);
                let (left, right) = (self.row(left, numeric)?, self.row(right, numeric)?);
                RowExpr::Compare(*comparison, left.into(), right.into())
            }
            Kind::Call(call) => match builtin(call)? {
                Builtin::Function(function) => {
                    RowExpr::Apply(function, self.row(&call.args[0], true)?.into())
                }
                _ => {
                    let message =
                        format!("`{}` reads many rows, where one row's value is needed", call.name);
                    return Err(Problem::new(&expr.span, message).help(
                        "statistics do not nest; combine them outside: `mean(x) / mean(y)`",
                    ));
                }
            },
        })
    }

    pub(super) fn filter(&mut self, call: &Call) -> Result<Option<RowExpr>, Problem> {
        call.filter.as_ref().map(|filter| self.row(filter, true)).transpose()
    }

    pub(super) fn column(
        &mut self,
        name: &str,
        expr: &Expr,
        numeric: bool,
    ) -> Result<usize, Problem> {
        let scope = &*self.scope;
        let has = |names: &[crate::value::Name]| names.iter().any(|known| known == name);
        let column = match name.split_once('.') {
            _ if has(&scope.attributes) => Column::Attribute(name.into()),
            Some((arm, metric)) if !scope.arms.is_empty() => {
                Column::Metric { arm: self.arm(arm, expr)?, name: metric.into() }
            }
            _ if has(&scope.arms) => {
                return Err(Problem::new(&expr.span, format!("`{name}` is an arm, not a value"))
                    .help(format!("name one of its metrics, such as `{name}.score`")));
            }
            _ if scope.open => Column::Attribute(name.into()),
            _ if has(&scope.estimates) => {
                let message = format!("`{name}` is an estimate, where one row's value is needed");
                return Err(Problem::new(&expr.span, message).help("use it outside the statistic"));
            }
            _ => {
                let known = scope.attributes.iter().map(|known| known.as_str());
                let problem = Problem::unknown(&expr.span, "attribute", name, known);
                let help = problem.help.clone().unwrap_or_default();
                let arm = scope.arms.first().map_or("arm", |arm| arm);
                return Err(
                    problem.help(format!("{help}\nan arm's metric is written `{arm}.{name}`"))
                );
            }
        };
        Ok(self.scope.column(column, numeric))
    }
}

pub(super) fn text_as_number(expr: &Expr) -> Problem {
    Problem::new(&expr.span, "text stands where a number is needed")
        .help("compare it with a row's value (`task == \"a\"`), or remove the quotes")
}
