//! A slice of the calibration. Its bounds allow for 400 studies a cell, whose standard error is
//! 1.1 points at 5%. An α that is not shared out among three claims gives 14%.

use foreword::stats::Method;

use crate::{
    bounds::{ADVICE_TOLERANCE, Standing},
    cases,
    errors::{Case, Rates, measure_all},
    power,
    savings::{Arms, Design, Saving},
};

const STUDIES: usize = 400;

fn measured(mut cases: Vec<Case>, row: &str, column: &str, studies: usize) -> (Case, Rates) {
    cases.retain(|case| (case.row, case.column) == (row, column));
    let rates = measure_all(&cases, &[32], studies)[0][0];
    (cases.remove(0), rates)
}

/// A method that never errs has no power either.
#[track_caller]
fn assert_calibrated(cases: Vec<Case>, row: &str, column: &str) -> Method {
    let (_, rates) = measured(cases, row, column, STUDIES);
    let Rates { false_passes, false_fails, .. } = rates;
    assert!(
        false_passes.max(false_fails) <= 8.5 && false_passes + false_fails >= 2.0,
        "{row} on {column}: {rates:?}"
    );
    rates.method
}

#[test]
fn each_default_method_errs_as_often_as_it_says() {
    for (row, column, method) in [
        ("one mean", "normal", Method::THall),
        ("one mean", "0/1", Method::ClopperPearson),
        ("paired mean", "0/1", Method::Tango),
        ("paired mean", "clusters", Method::JackknifeHall),
        ("ratio of means", "lognormal ½", Method::FiellerHall),
        ("corr, near 0.9", "t₃", Method::JackknifeHall),
        ("median", "t₃", Method::OrderStatistic),
        ("difference of medians", "skew −2", Method::QuantileMover),
    ] {
        assert_eq!(assert_calibrated(cases::methods(), row, column), method);
    }
}

/// `t-hall` alone errs 9.9% of the time here.
#[test]
fn a_long_tail_is_given_room() {
    let (_, rates) = measured(cases::methods(), "one mean", "lognormal 1", 3000);
    assert!(rates.false_fails <= 7.5, "{rates:?}");
}

#[test]
fn several_claims_share_alpha() {
    for row in ["`and` of 3", "`or`", "Holm, 3 claims", "`every` of 3"] {
        assert_calibrated(cases::shapes(), row, "normal");
    }
}

#[test]
fn a_method_that_misses_is_seen_to() {
    let (case, rates) = measured(cases::named(), "`t`", "0/1, 10%", STUDIES);
    assert!(rates.false_fails > 8.5, "{rates:?}");
    let as_default = Case { row: "one mean", ..case };
    assert_eq!(Standing::of_error(&as_default, 32, rates.false_fails), Standing::Miss);
}

#[test]
fn threads_do_not_change_a_figure() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| measured(cases::methods(), "one mean", "normal", 100).1)
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn a_design_sized_from_a_pilot_has_its_power() {
    let power = power::measure(&power::designs()[0], 1.0, STUDIES);
    assert!((75.0..=86.0).contains(&power.passes), "{}", power.passes);
}

/// `slack` is for the noise in the mean units, and in a rate of 5%.
#[track_caller]
fn assert_saves(saving: &Saving, most_units: [f64; 3], slack: (f64, f64)) {
    for (at, usage) in saving.usage.iter().enumerate() {
        assert!(usage.units <= most_units[at] + slack.0, "{} at {at}", usage.units);
        let gap = saving.advised.map_or(0.0, |advised| (advised[at] - usage.units).abs());
        assert!(gap <= ADVICE_TOLERANCE + slack.0, "`plan` is {gap} out at {at}");
    }
    let [none, target, _] = &saving.usage;
    assert!(none.passes <= 5.5 + slack.1 && target.passes >= 78.0 - 2.0 * slack.1);
}

#[test]
fn ten_looks_save_what_plan_expects() {
    let saving = Arms::normal().measure(Design { looks: 10, factor: 1 }, 150);
    assert!(saving.advised.is_some());
    assert_saves(&saving, [0.77, 0.77, 0.42], (0.02, 3.5));
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn a_cheap_control_halves_the_expensive_games() {
    let data = std::env::var_os("FOREWORD_REAL_DATA").expect("FOREWORD_REAL_DATA is set");
    let arms = Arms::drop7(data.as_ref()).unwrap();
    let [by_four, by_eight] =
        [4, 8].map(|factor| arms.measure(Design { looks: 10, factor }, STUDIES));
    assert!(by_four.advised.is_some());
    assert_saves(&by_four, [0.56, 0.54, 0.29], (0.02, 2.0));
    assert_saves(&by_eight, [0.52, 0.50, 0.27], (0.02, 2.0));
}
