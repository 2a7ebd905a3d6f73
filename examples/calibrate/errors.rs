//! False passes at the threshold and false fails at the target.

use foreword::{record::Outcome, stats::Method, study::Study};

use crate::{
    estimates::PAIRED,
    population::Population,
    random::{percent, repeat},
    rules::{self, Studies},
};

/// One rule on one population.
pub struct Case {
    pub row: &'static str,
    pub column: &'static str,
    pub population: Population,
    pub studies: Box<dyn Fn(&Population) -> Studies>,
}

/// Shares of the studies, in percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    pub false_passes: f64,
    pub false_fails: f64,
    /// Those in which the first estimate lacked a bound.
    pub unbounded: f64,
    pub method: Method,
}

struct Errors {
    false_pass: bool,
    false_fail: bool,
    unbounded: bool,
    method: Method,
}

/// The rates of several rules, which are all judged on the same simulated rows.
pub fn measure(population: &Population, rules: &[Studies], n: usize, studies: usize) -> Vec<Rates> {
    let resolve = |texts: &Studies| texts.iter().map(|text| population.study(n, text)).collect();
    let resolved: Vec<Vec<Study>> = rules.iter().map(resolve).collect();
    // A study runs only the arms that it reads.
    let both_arms = match population.factor {
        1 => &population.study(n, &rules::single(PAIRED, population)[0]),
        _ => &resolved[0][0],
    };
    let errors = repeat(&format!("{population:?} {n}"), studies, |generator| {
        let reports = population.run(both_arms, both_arms.confirm(), generator);
        let errors = resolved.iter().map(|own| {
            let judgements: Vec<_> = own.iter().map(|study| reports.judge(study).1).collect();
            let mut nulls = judgements[0].hypotheses.iter().filter(|h| h.0.starts_with("null"));
            let estimate = &judgements[0].estimates[0];
            Errors {
                false_pass: nulls.any(|(_, result)| result.outcome == Outcome::Pass),
                false_fail: judgements[judgements.len() - 1].outcome == Outcome::Fail,
                unbounded: estimate.lower.is_none() || estimate.upper.is_none(),
                method: estimate.method,
            }
        });
        errors.collect::<Vec<_>>()
    });
    let rates = |rule: usize| Rates {
        false_passes: percent(&errors, |study| study[rule].false_pass),
        false_fails: percent(&errors, |study| study[rule].false_fail),
        unbounded: percent(&errors, |study| study[rule].unbounded),
        method: errors[0][rule].method,
    };
    (0..rules.len()).map(rates).collect()
}

/// For each case, its rates at each size.
pub fn measure_all(cases: &[Case], sizes: &[usize], studies: usize) -> Vec<Vec<Rates>> {
    let mut rates = vec![Vec::new(); cases.len()];
    for (first, Case { population, .. }) in cases.iter().enumerate() {
        let alike: Vec<_> =
            (0..cases.len()).filter(|&c| cases[c].population == *population).collect();
        if alike[0] == first {
            let rules: Vec<_> =
                alike.iter().map(|&case| (cases[case].studies)(population)).collect();
            for &n in sizes {
                for (&case, own) in alike.iter().zip(measure(population, &rules, n, studies)) {
                    rates[case].push(own);
                }
            }
        }
    }
    rates
}
