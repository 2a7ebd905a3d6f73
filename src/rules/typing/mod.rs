//! Type checking: an untyped tree to a row expression, a quantity or a rule.

mod quantity;
mod row;
mod rule;

use indexmap::IndexMap;

use super::{
    Column, Quantity, RowExpr, Rule,
    syntax::{Call, Expr, Kind, parse},
};
use crate::{
    problem::Problem,
    stats::{Function, Statistic},
    value::Name,
};

/// The names that a study's rules may use, and the columns that they have used so far.
#[derive(Debug, Default)]
pub struct Scope {
    pub arms: Vec<Name>,
    pub estimates: Vec<Name>,
    pub attributes: Vec<Name>,
    /// Any other name is an attribute too: the columns of a file that has not been read yet.
    pub open: bool,
    /// Each column read, and whether it must be a number.
    pub columns: IndexMap<Column, bool>,
}

/// Where a rule stands, which decides what it may say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Pass,
    Fail,
    /// `given` and `[validity]`, which claim nothing and so may use bare statistics.
    Condition,
}

impl Scope {
    pub fn row(&mut self, text: &str) -> Result<RowExpr, Problem> {
        Typer::new(self, text, Purpose::Condition).row(&parse(text)?, true)
    }

    /// An estimate's value, which may name other estimates but not their bounds.
    pub fn estimate(&mut self, text: &str) -> Result<Quantity, Problem> {
        let expr = parse(text)?;
        let quantity = Typer::new(self, text, Purpose::Condition).quantity(&expr)?;
        let mut fault = matches!(quantity, Quantity::Constant(_)).then_some("a constant");
        quantity.walk(&mut |part| match part {
            Quantity::Bound(..) => fault = Some("a bound"),
            Quantity::Truth(_) => fault = Some("a comparison of statistics"),
            _ => {}
        });
        fault.map_or(Ok(quantity), |what| {
            Err(Problem::new(&expr.span, format!("an estimate's value cannot be {what}"))
                .help("write a statistic, such as `mean(b.score - a.score)`"))
        })
    }

    pub fn rule(&mut self, text: &str, purpose: Purpose) -> Result<Rule, Problem> {
        Typer::new(self, text, purpose).rule(&parse(text)?, false)
    }

    pub fn column(&mut self, column: Column, numeric: bool) -> usize {
        let entry = self.columns.entry(column);
        let index = entry.index();
        *entry.or_default() |= numeric;
        index
    }
}

struct Typer<'a> {
    scope: &'a mut Scope,
    text: &'a str,
    purpose: Purpose,
    /// Inside `each`, the arm that the name `arm` stands for.
    each_arm: Option<usize>,
}

impl<'a> Typer<'a> {
    fn new(scope: &'a mut Scope, text: &'a str, purpose: Purpose) -> Self {
        Self { scope, text, purpose, each_arm: None }
    }

    fn arm(&self, name: &str, expr: &Expr) -> Result<usize, Problem> {
        match self.each_arm {
            Some(arm) if name == "arm" => Ok(arm),
            _ => position(&self.scope.arms, name, "arm", expr),
        }
    }

    /// An expression as it was written, on one line.
    fn source(&self, expr: &Expr) -> String {
        self.text[expr.span.clone()].split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Builtin {
    Function(Function),
    Statistic(Statistic),
    Quantile,
    Count,
    Point,
    Lower,
    Upper,
    All,
    Any,
    Identical,
    Every,
    AtLeast,
    Each,
}

/// Each function's name, and its arguments as the error for a wrong number of them shows them.
const BUILTINS: [(&str, &str, Builtin); 25] = [
    ("abs", "x", Builtin::Function(Function::Abs)),
    ("log", "x", Builtin::Function(Function::Log)),
    ("exp", "x", Builtin::Function(Function::Exp)),
    ("sqrt", "x", Builtin::Function(Function::Sqrt)),
    ("mean", "x", Builtin::Statistic(Statistic::Mean)),
    ("median", "x", Builtin::Statistic(Statistic::Quantile(0.5))),
    ("quantile", "x, q", Builtin::Quantile),
    ("iqm", "x", Builtin::Statistic(Statistic::Iqm)),
    ("geomean", "x", Builtin::Statistic(Statistic::Geomean)),
    ("sd", "x", Builtin::Statistic(Statistic::Sd)),
    ("sum", "x", Builtin::Statistic(Statistic::Sum)),
    ("min", "x", Builtin::Statistic(Statistic::Min)),
    ("max", "x", Builtin::Statistic(Statistic::Max)),
    ("corr", "x, y", Builtin::Statistic(Statistic::Corr)),
    ("spearman", "x, y", Builtin::Statistic(Statistic::Spearman)),
    ("count", "x", Builtin::Count),
    ("point", "estimate", Builtin::Point),
    ("lower", "estimate", Builtin::Lower),
    ("upper", "estimate", Builtin::Upper),
    ("all", "x", Builtin::All),
    ("any", "x", Builtin::Any),
    ("identical", "arm, other, metric, ...", Builtin::Identical),
    ("every", "attribute, rule", Builtin::Every),
    ("at_least", "k, attribute, rule", Builtin::AtLeast),
    ("each", "arm, ..., rule", Builtin::Each),
];

/// The function that a call names, once its arguments and filter are known to fit it.
fn builtin(call: &Call) -> Result<Builtin, Problem> {
    let Some(&(name, arguments, builtin)) = BUILTINS.iter().find(|(name, ..)| *name == call.name)
    else {
        let known = BUILTINS.iter().map(|(name, ..)| *name);
        return Err(Problem::unknown(&call.name_span, "function", call.name, known));
    };
    let fits = match builtin {
        Builtin::Identical => call.args.len() >= 3,
        Builtin::Each => call.args.len() >= 2,
        _ => call.args.len() == arguments.split(',').count(),
    };
    if !fits {
        return Err(Problem::new(
            &call.name_span,
            format!("wrong number of arguments to `{name}`"),
        )
        .help(format!("write `{name}({arguments})`")));
    }
    use Builtin::*;
    match (&call.filter, builtin) {
        (Some(filter), Function(_) | Point | Lower | Upper | Every | AtLeast | Each) => {
            Err(Problem::new(&filter.span, format!("`{name}` takes no filter"))
                .help("put `where` inside the statistic: `mean(x where ...)`"))
        }
        _ => Ok(builtin),
    }
}

fn bare_name<'a>(expr: &Expr<'a>, what: &str) -> Result<&'a str, Problem> {
    match expr.kind {
        Kind::Name(name) => Ok(name),
        _ => Err(Problem::new(&expr.span, format!("expected the name of {what}"))),
    }
}

fn position(names: &[Name], name: &str, what: &str, expr: &Expr) -> Result<usize, Problem> {
    names
        .iter()
        .position(|known| known == name)
        .ok_or_else(|| Problem::unknown(&expr.span, what, name, names.iter().map(Name::as_str)))
}
