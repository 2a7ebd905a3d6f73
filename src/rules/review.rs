//! What rules could say, whatever the data: a search over the orderings of bounds and thresholds.

use super::{Check, Comparison, Fact, Quantity, Rule, Test};
use crate::stats::{Function, Side, Statistic};

/// The search gives up here, and then claims nothing.
const MAX_STEPS: usize = 50_000;

#[derive(Debug, PartialEq)]
pub enum Cases {
    /// No data can do it.
    Impossible,
    /// Ways that it can happen, each as the checks that decide it. Empty if the search gave up.
    Possible(Vec<String>),
}

/// Something that the data decide.
#[derive(PartialEq)]
enum Unknown<'a> {
    Bound(usize, Side),
    Value(&'a Quantity),
    Witness(&'a super::RowExpr, &'a Option<super::RowExpr>),
    Comparison(&'a Test),
    Strata(&'a Rule),
}

/// A rule's leaf as a comparison of an unknown with a number.
struct Atom<'a> {
    unknown: Unknown<'a>,
    comparison: Comparison,
    threshold: f64,
}

fn atom(rule: &Rule) -> Option<Atom<'_>> {
    let flag = |unknown, truth: bool| (unknown, Comparison::Equal, f64::from(truth));
    let (unknown, comparison, threshold) = match rule {
        Rule::Group { .. } => return None,
        Rule::Strata { .. } => flag(Unknown::Strata(rule), true),
        Rule::Check(check) => match &check.test {
            Test::Constant(_) => return None,
            Test::Claim(claim) => {
                (Unknown::Bound(claim.estimate, claim.side), claim.comparison, claim.threshold)
            }
            Test::Fact(Fact { witness, filter, proves, .. }) => {
                flag(Unknown::Witness(witness, filter), *proves)
            }
            Test::Compare { left, comparison, right: Quantity::Constant(threshold), .. } => {
                (Unknown::Value(left), *comparison, *threshold)
            }
            Test::Compare { left: Quantity::Constant(threshold), comparison, right, .. } => {
                (Unknown::Value(right), comparison.mirrored(), *threshold)
            }
            test => flag(Unknown::Comparison(test), true),
        },
    };
    Some(Atom { unknown, comparison, threshold })
}

/// The values that a quantity can take, where its form limits them.
fn range(quantity: &Quantity, estimates: &[&Quantity]) -> (f64, f64) {
    match quantity {
        Quantity::Estimate(index) => range(estimates[*index], estimates),
        Quantity::Apply(Function::Abs | Function::Sqrt | Function::Exp, _) => (0.0, f64::INFINITY),
        Quantity::Summary(summary) => match summary.statistic {
            Statistic::Corr | Statistic::Spearman => (-1.0, 1.0),
            Statistic::Sd | Statistic::Geomean => (0.0, f64::INFINITY),
            Statistic::Sum if summary.x.is_boolean() => (0.0, f64::INFINITY),
            _ if summary.x.is_boolean() => (0.0, 1.0),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        },
        _ => (f64::NEG_INFINITY, f64::INFINITY),
    }
}

impl Unknown<'_> {
    /// The estimate that this describes, and its place in lower ≤ point ≤ upper.
    fn rank(&self) -> Option<(usize, u8)> {
        match self {
            Self::Bound(estimate, Side::Lower) => Some((*estimate, 0)),
            Self::Value(Quantity::Estimate(estimate)) => Some((*estimate, 1)),
            Self::Bound(estimate, Side::Upper) => Some((*estimate, 2)),
            _ => None,
        }
    }

    /// One value from each stretch that the thresholds cut out.
    fn candidates(&self, atoms: &[Atom], estimates: &[&Quantity]) -> Vec<f64> {
        let (low, high) = match self {
            Self::Bound(estimate, _) => range(estimates[*estimate], estimates),
            Self::Value(quantity) => range(quantity, estimates),
            _ => return vec![0.0, 1.0],
        };
        let estimate = |unknown: &Self| unknown.rank().map(|(estimate, _)| estimate);
        let related = |other: &Unknown| {
            other == self
                || estimate(self).is_some_and(|own| other.rank().is_some_and(|r| r.0 == own))
        };
        let mut values: Vec<f64> = (atoms.iter().filter(|atom| related(&atom.unknown)))
            .flat_map(|atom| [atom.threshold.next_down(), atom.threshold, atom.threshold.next_up()])
            .map(|value| value.clamp(low, high))
            .collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }
}

struct Search<'a> {
    goals: &'a [(&'a Rule, bool)],
    unknowns: Vec<(&'a Unknown<'a>, Vec<f64>)>,
    chosen: Vec<f64>,
    steps: usize,
    found: Vec<String>,
    most: usize,
}

impl Search<'_> {
    fn truth(&self, rule: &Rule) -> Option<bool> {
        match (rule, atom(rule)) {
            (_, Some(atom)) => {
                let at = self.unknowns.iter().position(|(known, _)| **known == atom.unknown)?;
                Some(atom.comparison.holds(*self.chosen.get(at)?, atom.threshold))
            }
            (Rule::Group { need, members }, _) => need.met(members.iter().map(|m| self.truth(m))),
            (Rule::Check(check), _) => Some(check.test == Test::Constant(true)),
            (Rule::Strata { .. }, None) => None,
        }
    }

    fn describe(&self) -> String {
        let mut parts: Vec<(Option<Atom>, String)> = Vec::new();
        for (goal, _) in self.goals {
            for leaf in leaves(goal) {
                let (Rule::Check(check), Some(truth)) = (leaf, self.truth(leaf)) else { continue };
                let (Check { text, .. }, own) = (&**check, atom(leaf));
                let same =
                    |a: &Atom, b: &Atom| a.unknown == b.unknown && a.threshold == b.threshold;
                let said = |(known, _): &(Option<Atom>, _)| {
                    known.as_ref().zip(own.as_ref()).is_some_and(|(a, b)| same(a, b))
                };
                if !parts.iter().any(said) {
                    parts.push((own, format!("`{text}` is {truth}")));
                }
            }
        }
        parts.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(", ")
    }

    fn fits(&self, value: f64) -> bool {
        let Some((estimate, rank)) = self.unknowns[self.chosen.len()].0.rank() else { return true };
        self.unknowns.iter().zip(&self.chosen).all(|((earlier, _), &chosen)| match earlier.rank() {
            Some((other, place)) if other == estimate && place < rank => chosen <= value,
            Some((other, _)) if other == estimate => value <= chosen,
            _ => true,
        })
    }

    fn explore(&mut self) {
        self.steps += self.unknowns.len().max(1);
        let truths: Vec<_> =
            self.goals.iter().map(|(rule, goal)| self.truth(rule).map(|t| t == *goal)).collect();
        if truths.contains(&Some(false)) || self.found.len() == self.most || self.steps > MAX_STEPS
        {
            return;
        }
        if !truths.contains(&None) {
            let case = self.describe();
            if !self.found.contains(&case) {
                self.found.push(case);
            }
            return;
        }
        for value in self.unknowns[self.chosen.len()].1.clone() {
            if self.fits(value) {
                self.chosen.push(value);
                self.explore();
                self.chosen.pop();
            }
        }
    }
}

/// The rule's checks and strata, without looking inside the strata.
fn leaves(rule: &Rule) -> Vec<&Rule> {
    match rule {
        Rule::Group { members, .. } => members.iter().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// Up to `most` ways in which each rule has its stated truth at once.
pub fn cases(goals: &[(&Rule, bool)], estimates: &[&Quantity], most: usize) -> Cases {
    let atoms: Vec<Atom> =
        goals.iter().flat_map(|(rule, _)| leaves(rule)).filter_map(atom).collect();
    let mut unknowns: Vec<(&Unknown, Vec<f64>)> = Vec::new();
    for Atom { unknown, .. } in &atoms {
        if unknowns.iter().all(|(known, _)| *known != unknown) {
            unknowns.push((unknown, unknown.candidates(&atoms, estimates)));
        }
    }
    let mut search =
        Search { goals, unknowns, chosen: Vec::new(), steps: 0, found: Vec::new(), most };
    search.explore();
    if search.found.is_empty() && search.steps <= MAX_STEPS {
        return Cases::Impossible;
    }
    Cases::Possible(search.found)
}
