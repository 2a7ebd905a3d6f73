use super::{Builtin, Purpose, Typer, bare_name, builtin};
use crate::{
    problem::Problem,
    rules::{
        Check, Claim, Column, Comparison, Fact, Need, Quantity, RowExpr, Rule, Test,
        syntax::{Call, Expr, Kind},
    },
    stats::Side,
    value::Value,
};

/// The first part of a comparison's operand that is a statistic or an estimate as it stands.
fn bare_statistic<'e, 'a>(expr: &'e Expr<'a>) -> Option<&'e Expr<'a>> {
    match &expr.kind {
        Kind::Name(_) => Some(expr),
        Kind::Negate(inner) => bare_statistic(inner),
        Kind::Combine(_, left, right) => bare_statistic(left).or_else(|| bare_statistic(right)),
        Kind::Call(call) => match builtin(call).ok()? {
            Builtin::Function(_) => bare_statistic(&call.args[0]),
            Builtin::Statistic(_) | Builtin::Quantile => Some(expr),
            _ => None,
        },
        _ => None,
    }
}

/// Whether an operand rests on counts and exact facts alone.
fn is_exact(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(_) => true,
        Kind::Name(_) => false,
        Kind::Negate(inner) | Kind::Not(inner) => is_exact(inner),
        Kind::Combine(_, left, right) | Kind::Compare(_, left, right) => {
            is_exact(left) && is_exact(right)
        }
        Kind::And(members) | Kind::Or(members) => members.iter().all(is_exact),
        Kind::Call(call) => match builtin(call) {
            Ok(Builtin::Function(_)) => is_exact(&call.args[0]),
            Ok(Builtin::Each) => call.args.last().is_some_and(is_exact),
            Ok(Builtin::Count | Builtin::All | Builtin::Any | Builtin::Identical) => true,
            _ => false,
        },
    }
}

fn has_bound(quantity: &Quantity) -> bool {
    let mut found = false;
    quantity.walk(&mut |part| match part {
        Quantity::Bound(..) => found = true,
        Quantity::Truth(rule) => found |= rule.has_claim(),
        _ => {}
    });
    found
}

fn joined(need: Need, rules: Vec<Rule>, negated: bool) -> Rule {
    let need = if negated { need.negated() } else { need };
    let mut members = Vec::new();
    for rule in rules {
        // Brackets must not change how α is shared out.
        match rule {
            Rule::Group { need: inner, members: more } if inner == need => members.extend(more),
            rule => members.push(rule),
        }
    }
    Rule::Group { need, members }
}

impl Typer<'_> {
    pub(super) fn rule(&mut self, expr: &Expr, negated: bool) -> Result<Rule, Problem> {
        let test = match &expr.kind {
            Kind::Not(inner) => return self.rule(inner, !negated),
            Kind::And(members) => return self.group(Need::ALL, members, negated),
            Kind::Or(members) => return self.group(Need::ONE, members, negated),
            Kind::Literal(Value::Bool(truth)) => Test::Constant(*truth != negated),
            Kind::Compare(comparison, left, right) => {
                let comparison = if negated { comparison.negated() } else { *comparison };
                self.comparison(expr, comparison, left, right)?
            }
            Kind::Call(call) => match builtin(call)? {
                Builtin::Every | Builtin::AtLeast => return self.strata(expr, call, negated),
                Builtin::Each => return self.each(call, negated),
                kind @ (Builtin::All | Builtin::Any | Builtin::Identical) => {
                    Test::Fact(self.fact(kind, call, negated)?)
                }
                _ => return Err(self.not_a_rule(expr)),
            },
            _ => return Err(self.not_a_rule(expr)),
        };
        let text = self.source(expr);
        let text = if negated { format!("not ({text})") } else { text };
        let text = match self.each_arm {
            Some(arm) => format!("{text} for {}", self.scope.arms[arm]),
            None => text,
        };
        Ok(Rule::Check(Check { text, span: expr.span.clone(), test }.into()))
    }

    fn not_a_rule(&mut self, expr: &Expr) -> Problem {
        self.quantity(expr).err().unwrap_or_else(|| {
            Problem::new(&expr.span, "this is a number, where a rule is true or false")
                .help("compare it with a threshold, as in `lower(gain) > 0`")
        })
    }

    fn group(&mut self, need: Need, written: &[Expr], negated: bool) -> Result<Rule, Problem> {
        let members = written.iter().map(|member| self.rule(member, negated));
        Ok(joined(need, members.collect::<Result<_, _>>()?, negated))
    }

    /// The last argument once for each arm named before it, joined by `and`.
    fn each(&mut self, call: &Call, negated: bool) -> Result<Rule, Problem> {
        if self.each_arm.is_some() {
            return Err(Problem::new(&call.name_span, "`each` does not nest")
                .help("join the two with `and`"));
        }
        let (rule, arms) = call.args.split_last().expect("`each` has arguments");
        let mut members = Vec::new();
        for arm in arms {
            self.each_arm = Some(self.arm(bare_name(arm, "an arm")?, arm)?);
            let member = self.rule(rule, negated);
            self.each_arm = None;
            members.push(member?);
        }
        Ok(joined(Need::ALL, members, negated))
    }

    fn strata(&mut self, expr: &Expr, call: &Call, negated: bool) -> Result<Rule, Problem> {
        let (need, attribute, rule) = match &call.args[..] {
            [count, attribute, rule] => match self.quantity(count)? {
                Quantity::Constant(k) if k >= 1.0 && k.fract() == 0.0 && k < 1e9 => {
                    (Need::AtLeast(k as usize), attribute, rule)
                }
                _ => return Err(Problem::new(&count.span, "expected a whole number from 1 up")),
            },
            args => (Need::ALL, &args[0], &args[1]),
        };
        let column = self.column(bare_name(attribute, "an attribute")?, attribute, false)?;
        if let Some((Column::Metric { .. }, _)) = self.scope.columns.get_index(column) {
            return Err(Problem::new(&attribute.span, "strata cannot come from an arm's result")
                .help("use `half`, a condition, a `row_id` column or a column of the items"));
        }
        let need = if negated { need.negated() } else { need };
        let rule = self.rule(rule, negated)?.into();
        Ok(Rule::Strata { need, column, rule, span: expr.span.clone() })
    }

    fn fact(&mut self, kind: Builtin, call: &Call, negated: bool) -> Result<Fact, Problem> {
        let witness = match kind {
            Builtin::Any => self.row(&call.args[0], true)?,
            Builtin::All => RowExpr::Not(self.row(&call.args[0], true)?.into()),
            _ => self.difference(call)?,
        };
        let proves = (kind == Builtin::Any) != negated;
        Ok(Fact {
            witness,
            filter: self.filter(call)?,
            proves,
            identity: kind == Builtin::Identical,
        })
    }

    /// True of a row in which the two arms of `identical` differ.
    fn difference(&mut self, call: &Call) -> Result<RowExpr, Problem> {
        let arm = |expr| self.arm(bare_name(expr, "an arm")?, expr);
        let arms = [arm(&call.args[0])?, arm(&call.args[1])?];
        if arms[0] == arms[1] {
            return Err(Problem::new(&call.args[1].span, "an arm is always identical to itself")
                .help("name another arm"));
        }
        let mut differences = Vec::new();
        for metric in &call.args[2..] {
            let name = bare_name(metric, "a metric")?;
            let [left, right] = arms.map(|arm| {
                RowExpr::Column(self.scope.column(Column::Metric { arm, name: name.into() }, false))
            });
            differences.push(RowExpr::Compare(Comparison::Unequal, left.into(), right.into()));
        }
        Ok(RowExpr::Or(differences))
    }

    fn comparison(
        &mut self,
        expr: &Expr,
        comparison: Comparison,
        left: &Expr,
        right: &Expr,
    ) -> Result<Test, Problem> {
        let exact = is_exact(expr);
        let bare = bare_statistic(left).or_else(|| bare_statistic(right));
        let claims = self.purpose != Purpose::Condition;
        let (estimate, side, comparison, threshold) =
            match (self.quantity(left)?, self.quantity(right)?) {
                (Quantity::Constant(a), Quantity::Constant(b)) => {
                    return Ok(Test::Constant(comparison.holds(a, b)));
                }
                (Quantity::Bound(estimate, side), Quantity::Constant(threshold)) => {
                    (estimate, side, comparison, threshold)
                }
                (Quantity::Constant(threshold), Quantity::Bound(estimate, side)) => {
                    (estimate, side, comparison.mirrored(), threshold)
                }
                (left, right) if claims && (has_bound(&left) || has_bound(&right)) => {
                    return Err(Problem::new(
                        &expr.span,
                        "a bound must stand alone against a number",
                    )
                    .help(
                        "move the arithmetic into an estimate: for `lower(a) > upper(b)`, \
                     estimate `a - b` and ask for its lower bound to be above 0",
                    ));
                }
                (left, right) => match bare.filter(|_| claims) {
                    Some(bare) => return Err(self.uncontrolled(expr, bare, comparison, &right)),
                    None => return Ok(Test::Compare { left, comparison, right, exact }),
                },
            };
        let claim = Claim { estimate, side, comparison, threshold };
        if comparison.is_equality() {
            return Err(Problem::new(&expr.span, "a bound is never exactly a number")
                .help("use `>` with `lower`, or `<` with `upper`"));
        }
        if self.purpose == Purpose::Pass && !claim.must_clear() {
            let right_way = bound_text(side.opposite(), &self.scope.estimates[estimate]);
            return Err(Problem::new(
                &expr.span,
                "this bound is the wrong way round: noise alone passes it",
            )
            .help(format!("write `{right_way} {} {threshold}`", comparison.symbol())));
        }
        Ok(Test::Claim(claim))
    }

    fn uncontrolled(
        &self,
        expr: &Expr,
        bare: &Expr,
        comparison: Comparison,
        right: &Quantity,
    ) -> Problem {
        let (whole, part) = (self.source(expr), self.source(bare));
        let greater = matches!(comparison, Comparison::Greater | Comparison::AtLeast);
        let on_left = matches!(right, Quantity::Constant(_)) || bare.span.start == expr.span.start;
        let side = if greater == on_left { Side::Lower } else { Side::Upper };
        let before = self.text[expr.span.start..bare.span.start].to_owned();
        let with =
            |inner: String| format!("{before}{inner}{}", &self.text[bare.span.end..expr.span.end]);
        let bounded = match bare.kind {
            Kind::Name(_) => format!("write `{}`", with(bound_text(side, &part))),
            _ => {
                format!("make `{part}` an estimate `e` and write `{}`", with(bound_text(side, "e")))
            }
        };
        let point = with(format!("point({part})"));
        Problem::new(
            &bare.span,
            format!("`{whole}` has no error control: luck alone can decide it"),
        )
        .help(format!("{bounded}, or `{point}` to compare the observed value as it is"))
    }
}

fn bound_text(side: Side, estimate: &str) -> String {
    format!("{}({estimate})", crate::rules::bound_name(side))
}
