//! Faults that the plan alone shows, before any unit is spent on them.

use super::{demand::Demand, floor, with_demands};
use crate::{
    judge::{Course, Data, Results},
    number::count,
    problem::Problem,
    rules::{Quantity, RowExpr, Rule, Test},
    study::Study,
};

/// Each stratum is a bound of its own, with its own pass over the rows.
const MAX_STRATA: usize = 1000;

pub fn review(study: &Study) -> Vec<Problem> {
    let planned = Results::new(study, study.confirm().clone());
    let confirm = Data { study, results: &planned, tables: &[], units: 0 };
    let mut problems = Vec::new();
    for estimate in &study.estimates {
        let fault =
            filters(&estimate.value).into_iter().find_map(|filter| filter_fault(confirm, filter));
        problems.extend(
            fault.map(|fault| {
                study.document.at_value(&["estimates", &estimate.name, "value"], fault)
            }),
        );
    }
    for (path, rule) in study.placed_rules() {
        problems.extend(
            strata_fault(confirm, rule, 1).map(|problem| study.document.within(&path, problem)),
        );
        for check in rule.checks() {
            let own = match &check.test {
                Test::Fact(fact) => Vec::from_iter(&fact.filter),
                Test::Compare { left, right, .. } => [filters(left), filters(right)].concat(),
                _ => Vec::new(),
            };
            let fault = own.into_iter().find_map(|filter| filter_fault(confirm, filter));
            // Elsewhere an empty filter leaves one check unknown; here it would void the whole run.
            problems.extend(
                fault
                    .filter(|_| path[0] == "validity")
                    .map(|fault| study.at_check(&path, check, fault)),
            );
        }
    }
    if !problems.is_empty() {
        return problems;
    }
    with_demands(study, None, |confirm, demands| {
        let fault = |demand: &Demand| {
            floor::too_small(demand, confirm).or_else(|| unpiloted(demand, confirm))
        };
        match demands.holds(&|demand| fault(demand).is_none()) {
            true => Vec::new(),
            false => Vec::from_iter(demands.all().into_iter().find_map(fault)),
        }
    })
}

fn filters(quantity: &Quantity) -> Vec<&RowExpr> {
    let mut filters = Vec::new();
    quantity.walk(&mut |part| {
        if let Quantity::Summary(summary) = part {
            filters.extend(&summary.filter);
        }
    });
    filters
}

/// For a filter that reads only what the plan fixes: a unit that it cannot decide, or that it keeps none.
fn filter_fault(confirm: Data, filter: &RowExpr) -> Option<String> {
    let mut columns = Vec::new();
    filter.columns(&mut columns);
    if !columns.iter().all(|&column| confirm.study.is_planned(column)) {
        return None;
    }
    let (mut kept, mut undecided) = (false, None);
    confirm.join(&columns).each_planned(
        0..confirm.cohort().units.count(),
        &[],
        Some(filter),
        |row| {
            kept = true;
            if undecided.is_none() && row.value(filter).truth().is_none() {
                undecided = Some(row.unit());
            }
        },
    );
    match undecided {
        Some(unit) => Some(format!("this filter has no value for {unit}; fill in its attributes")),
        None => (!kept)
            .then(|| "this filter keeps no unit of the confirm cohort; check its spelling".into()),
    }
}

/// A rule that asks for more strata than the plan has, or that has too many. `outer` enclose it.
fn strata_fault(confirm: Data, rule: &Rule, outer: usize) -> Option<Problem> {
    match rule {
        Rule::Check(_) => None,
        Rule::Group { members, .. } => {
            members.iter().find_map(|member| strata_fault(confirm, member, outer))
        }
        Rule::Strata { need, column, rule, span } => {
            let (values, planned) = confirm.strata(*column, rule, &[]);
            let all = outer * values.len().max(1);
            if all > MAX_STRATA {
                let message = format!(
                    "this makes {} strata, and the limit is {}",
                    count(all),
                    count(MAX_STRATA)
                );
                Some(
                    Problem::new(span, message)
                        .help("use a coarser attribute, or `all(...)` for a fact about every row"),
                )
            } else if planned && !(1..=values.len()).contains(&need.of(values.len())) {
                let message = format!(
                    "there are only {} strata, so the data cannot decide this",
                    values.len()
                );
                Some(Problem::new(span, message).help("ask for fewer"))
            } else {
                strata_fault(confirm, rule, all)
            }
        }
    }
}

/// A study with no pilot cohort, whose first units could give this bound no floor.
fn unpiloted(demand: &Demand, confirm: Data) -> Option<Problem> {
    let study = confirm.study;
    let estimate = &study.estimates[demand.claim.estimate];
    let serving = floor::eligible(confirm, estimate, &[], Course::pilot_units(study));
    (study.pilots().next().is_none() && serving < floor::MIN_STRATUM_PILOT).then(|| {
        let message = format!("the first confirm units will serve as the pilot, and the filter of `{}` keeps {serving} of them", estimate.name);
        let problem = study.at_check(&["hypotheses", &demand.hypothesis.name, "pass"], demand.check, message);
        problem.help("add a pilot cohort, or put the units in a shuffled order")
    })
}
