//! Figures computed in R.

use foreword::stats::{
    Edition, Limits, Method, boundaries, expected_share, floor_from_sd, inflation, look_alphas,
    look_sizes, noncentral_t_quantile, normal_cdf, paired_t_power, t_quantile,
};
use serde_json::Value;

use super::*;

struct Case(Value);

impl Case {
    fn number(&self, key: &str) -> f64 {
        self.0[key].as_f64().unwrap()
    }

    fn count(&self, key: &str) -> usize {
        self.number(key) as usize
    }

    fn list<T: serde::de::DeserializeOwned>(&self, key: &str) -> Vec<T> {
        serde_json::from_value(self.0[key].clone()).unwrap()
    }
}

fn cases(section: &str) -> Vec<Case> {
    let cases: Vec<Value> =
        Case(serde_json::from_str(include_str!("r.json")).unwrap()).list(section);
    assert!(!cases.is_empty());
    cases.into_iter().map(Case).collect()
}

#[test]
fn t_quantiles() {
    for case in cases("t_quantiles") {
        assert_close(t_quantile(case.number("p"), case.number("df")), case.number("value"), 1e-8);
    }
}

#[test]
fn t_quantiles_in_the_far_tail_and_at_any_df() {
    for p in [1e-12, 1e-6, 0.01, 0.3, 0.4999, 0.5, 0.9] {
        // One and two degrees of freedom have closed forms.
        assert_close(t_quantile(p, 1.0), -1.0 / libm::tan(std::f64::consts::PI * p), 1e-10);
        assert_close(t_quantile(p, 2.0), (2.0 * p - 1.0) / (2.0 * p * (1.0 - p)).sqrt(), 1e-10);
        assert_close(normal_cdf(normal_quantile(p)) / p, 1.0, 1e-12);
        assert_close(t_quantile(p, 1e13), normal_quantile(p), 1e-10);
    }
    // The non-central t shares no code with it.
    for df in [3.0, 40.5, 700.0, 800.0, 5e3, 1e7] {
        assert_close(t_quantile(0.95, df), noncentral_t_quantile(0.95, df, 0.0), 1e-10);
    }
}

#[test]
fn t_bounds() {
    for case in cases("t_bounds") {
        let fit = fit(mean(&case.list("x")), Requested::T);
        assert_close(fit.value().unwrap(), case.number("mean"), 1e-8);
        assert_close(fit.sd().unwrap(), case.number("sd"), 1e-8);
        assert_close(fit.bound(Side::Lower, 0.05).unwrap(), case.number("lower95"), 1e-8);
        assert_close(fit.bound(Side::Upper, 0.05).unwrap(), case.number("upper95"), 1e-8);
    }
}

#[test]
fn t_hall_bounds() {
    let mut matched = 0;
    for case in cases("guarded_t") {
        let x: Vec<f64> = case.list("x");
        let commonest = x.iter().map(|a| x.iter().filter(|b| a == *b).count()).max().unwrap();
        for (side, key) in SIDES.into_iter().zip(["lower95", "upper95"]) {
            let plain = Settings { edition: Edition::First, ..Settings::default() };
            let bound = Fit::new(mean(&x), plain).bound(side, 0.05);
            assert_eq!(bound.is_ok(), x.len() + 1 - commonest >= 16);
            if let Ok(bound) = bound {
                assert_close(bound, case.number(key), 1e-8);
                let guarded = auto(mean(&x));
                let moved = (guarded.bound(side, 0.05).unwrap() - bound) * case.number("skew");
                let long = case.number("skew").abs() > 2.0 * (6.0 / x.len() as f64).sqrt();
                assert_eq!(guarded.method(), if long { Method::THallTail } else { Method::THall });
                let in_the_tail = long && (side == Side::Upper) == (case.number("skew") > 0.0);
                assert!(if in_the_tail { moved > 0.0 } else { moved == 0.0 }, "{x:?}");
                matched += 1;
            }
        }
    }
    assert!(matched >= 4, "{matched}");
}

#[test]
fn noncentral_t_floors() {
    for case in cases("noncentral_t_gate") {
        let goal = Goal {
            alpha: case.number("alpha"),
            power: case.number("power"),
            ..goal(case.count("n"), 0.0, 1.0)
        };
        assert_close(
            t_quantile(1.0 - goal.alpha, case.number("n") - 1.0),
            case.number("ncp"),
            1e-8,
        );
        let floor = floor_from_sd(1.0, Some(case.count("pilot_n")), &goal).floor;
        assert_close(floor * case.number("n").sqrt(), case.number("quantile"), 1e-8);
    }
}

#[test]
fn paired_binary_bounds() {
    for case in cases("paired_binary") {
        let (wins, losses, n, alpha) =
            (case.count("wins"), case.count("losses"), case.count("n"), case.number("alpha"));
        for (side, expected) in SIDES.into_iter().zip(case.list("tango")) {
            assert_close(
                auto(tallied(Scale::PairedRate, wins, losses, n)).bound(side, alpha).unwrap(),
                expected,
                1e-5,
            );
        }
        let upper =
            auto(tallied(Scale::Rate, wins + losses, 0, n)).bound(Side::Upper, alpha).unwrap();
        assert_close(upper, case.number("discordance_upper_clopper_pearson"), 1e-8);
    }
}

#[test]
fn power_of_the_paired_t_test() {
    for case in cases("paired_t_power") {
        let power = |n, effect| {
            paired_t_power(
                case.number(n),
                case.number(effect),
                case.number("sd"),
                case.number("alpha"),
            )
        };
        assert_close(power("n", "delta"), case.number("power"), 1e-6);
        assert_close(power("n_for_power_80", "delta"), 0.8, 1e-6);
        assert_close(power("n", "effect_for_power_80"), 0.8, 1e-6);
    }
}

#[test]
fn kim_demets_boundaries_and_inflation() {
    for case in cases("one_boundary") {
        let (alpha, sizes) = (case.number("alpha"), case.list("looks"));
        let (actual, expected) = (boundaries(alpha, &sizes), case.list::<f64>("z"));
        assert_eq!(actual.len(), expected.len());
        actual
            .into_iter()
            .zip(expected)
            .for_each(|(actual, expected)| assert_close(actual, expected, 1e-5));
        assert_close(
            inflation(alpha, 0.0, 0.8, &sizes),
            case.number("inflation_at_power_80"),
            1e-5,
        );
    }
}

#[test]
fn designs_that_also_stop_to_fail() {
    for case in cases("fail_boundary") {
        let sizes = case.list("looks");
        let factor = inflation(0.05, 0.2, 0.8, &sizes);
        assert_close(factor, case.number("inflation"), 1e-5);
        let drift = (normal_quantile(0.95) + normal_quantile(0.8)) * factor.sqrt();
        for (multiple, expected) in
            case.list("effect_multiples").into_iter().zip(case.list("expected_n_over_fixed"))
        {
            assert_close(
                factor
                    * expected_share(&Limits::spending(0.05, 0.2, &sizes), &sizes, drift, multiple),
                expected,
                1e-5,
            );
        }
    }
}

#[test]
fn looks_at_their_limits() {
    assert_eq!(look_sizes(77, 10), [16, 24, 31, 39, 47, 54, 62, 70, 77]);
    assert_eq!(look_sizes(9, 4), [9]);
    assert_eq!(look_sizes(18, 100), [16, 17, 18]);
    assert_eq!(look_alphas(0.05, &[64]), [0.05]);
    assert_eq!(inflation(0.05, 0.05, 0.8, &[64]), 1.0);
    for alpha in [1e-12, 0.05, 0.5] {
        let sizes = look_sizes(801, 100);
        // A look's level covers its own share of alpha, and no more than all that is spent so far.
        let mut before = 0.0;
        for (level, size) in look_alphas(alpha, &sizes).into_iter().zip(sizes) {
            let spent = alpha * (size as f64 / 801.0).powi(2);
            assert!(
                (0.999 * (spent - before)..1.001 * spent).contains(&level),
                "{level} at {size}"
            );
            before = spent;
        }
    }
}
