//! What rules decide, on rows whose mean and sd are known. With 100 units and an sd of 10, the
//! standard error is 1.

use serde_json::{Value as Json, json};

use crate::{assert_near, hypothesis, mean_of, of_table, sample, table, verdict};

/// The verdict on columns `x`, `y` and `z` with these means, each with a target of 4.
fn judged(means: [f64; 3], rest: &str, code: i32) -> Json {
    let columns: Vec<_> = ["x", "y", "z"]
        .into_iter()
        .zip(means)
        .zip(1..)
        .map(|((name, mean), order)| (name, sample(100, mean, 10.0, order)))
        .collect();
    let estimates: String = ["x", "y", "z"].map(|column| mean_of(column, 4.0)).concat();
    verdict(&of_table(&table(&columns), &format!("{estimates}{rest}")), code)
}

fn alphas(verdict: &Json, name: &str, part: &str) -> Vec<f64> {
    let checks = verdict["hypotheses"][name]["checks"].as_array().unwrap();
    checks
        .iter()
        .filter(|check| check["part"] == part)
        .filter_map(|check| check["alpha"].as_f64())
        .collect()
}

#[test]
fn one_bound_passes_fails_or_is_inconclusive() {
    let study = |mean| {
        of_table(
            &table(&[("x", sample(100, mean, 10.0, 1))]),
            &(mean_of("x", 2.6) + &hypothesis("h", "lower(x) > 0")),
        )
    };
    let passed = verdict(&study(1.7), 0);
    assert_near(&passed["estimates"]["x"]["lower"], 1.7 - 1.660_391, 1e-6);
    assert_eq!(passed["evidence"], "retrospective");
    verdict(&study(0.9), 1);
    let open = &verdict(&study(1.3), 3)["hypotheses"]["h"];
    assert_eq!(open["units_needed"], 164, "(2 × 1.6604 / 2.6)² × 100");
    assert!(open["reason"].as_str().unwrap().contains("observed floor of `x` is 1.645"), "{open}");
}

#[test]
fn or_shares_alpha_to_pass_and_and_shares_it_to_fail() {
    let any = hypothesis("h", "lower(x) > 0 or (lower(y) > 0 or lower(z) > 0)");
    assert_eq!(alphas(&judged([2.2, 0.0, 0.0], &any, 0), "h", "pass"), [0.05 / 3.0; 3]);
    assert_eq!(alphas(&judged([2.1, 0.0, 0.0], &any, 1), "h", "fail"), [0.05; 3]);
    let all =
        hypothesis("h", "lower(x) > 0 and not (lower(y) <= 0 or lower(z) <= 0) and all(a.x < 99)");
    assert_eq!(alphas(&judged([1.7, 1.7, 1.7], &all, 0), "h", "pass"), [0.05; 3]);
    assert_eq!(alphas(&judged([1.6, 9.0, 9.0], &all, 1), "h", "fail"), [0.05 / 3.0; 3]);
}

#[test]
fn primaries_share_the_alpha_to_fail_and_a_secondary_decides_nothing() {
    let rules = hypothesis("a", "lower(x) > 0")
        + &hypothesis("b", "lower(y) > 0")
        + &hypothesis("c", "lower(z) > 0")
        + "primary = false\n";
    let passed = judged([2.0, 2.0, -9.0], &rules, 0);
    assert_eq!(passed["hypotheses"]["c"]["outcome"], "fail");
    assert_eq!(alphas(&judged([2.0, 0.0, 9.0], &rules, 1), "b", "fail"), [0.025]);
    assert_eq!(
        judged([0.0; 3], &(hypothesis("c", "lower(z) > 0") + "primary = false\n"), 0)["outcome"],
        "none"
    );
}

/// R's `p.adjust(p, "holm")`: a hypothesis passes exactly when its adjusted p is below α.
#[test]
fn holm_matches_r() {
    let cases: [(&[f64], &[f64]); 3] = [
        (&[0.01, 0.04, 0.03, 0.005], &[0.03, 0.06, 0.06, 0.02]),
        (&[0.02, 0.02, 0.5], &[0.06, 0.06, 0.5]),
        (&[0.0125, 0.9, 0.6, 0.017, 0.2], &[0.0625, 1.0, 1.0, 0.068, 0.6]),
    ];
    for (p_values, adjusted) in cases {
        let names: Vec<String> = (0..p_values.len()).map(|index| format!("c{index}")).collect();
        let column = |p: f64| sample(100, foreword::stats::t_quantile(1.0 - p, 99.0), 10.0, 1);
        let rows = table(
            &names
                .iter()
                .zip(p_values)
                .map(|(name, p)| (name.as_str(), column(*p)))
                .collect::<Vec<_>>(),
        );
        let rules: String = names
            .iter()
            .map(|name| mean_of(name, 50.0) + &hypothesis(name, &format!("lower({name}) > 0")))
            .collect();
        for alpha in adjusted
            .iter()
            .flat_map(|p| [p * (1.0 - 1e-6), p * (1.0 + 1e-6)])
            .filter(|alpha| *alpha < 0.49)
        {
            let verdict = of_table(
                &rows,
                &format!("{rules}[analysis]\ncorrection = \"holm\"\nalpha = {alpha}\n"),
            )
            .run()
            .json();
            for (name, adjusted) in names.iter().zip(adjusted) {
                assert_eq!(
                    verdict["hypotheses"][name]["outcome"] == "pass",
                    *adjusted < alpha,
                    "{name} at {alpha}: {verdict}"
                );
            }
        }
    }
}

#[test]
fn two_sided_halves_alpha_once_and_mirrors_the_target() {
    let rules = hypothesis("h", "lower(x) > 0 or upper(x) < 0") + "[analysis]\nsided = \"two\"\n";
    assert_eq!(alphas(&judged([-2.0, 0.0, 0.0], &rules, 0), "h", "pass"), [0.025; 2]);
    let failed = judged([0.0; 3], &rules, 1);
    let checks = &failed["hypotheses"]["h"]["checks"];
    assert_eq!(
        (&checks[2]["rule"], &checks[3]["rule"]),
        (&json!("upper(x) < 4"), &json!("lower(x) > -4"))
    );
}

#[test]
fn equivalence_gates_both_bounds_at_higher_power() {
    let study = |mean, margin: f64| {
        let rule = hypothesis("h", &format!("lower(x) > -{margin} and upper(x) < {margin}"));
        of_table(&table(&[("x", sample(100, mean, 10.0, 1))]), &(mean_of("x", 0.0) + &rule))
    };
    verdict(&study(0.5, 3.1), 0);
    verdict(&study(1.8, 3.1), 3);
    verdict(&study(2.5, 3.1), 1);
    let refused = study(0.0, 2.8).run().exits(4).json();
    assert_eq!(refused["bounds"][0]["power"], 0.9);
}

#[test]
fn a_written_fail_cannot_turn_a_non_measurement_into_a_null() {
    let study = |mean| {
        let rules = mean_of("x", 2.6)
            + &hypothesis("h", "lower(x) > 0")
            + "fail = 'lower(x) <= 0'\non_fail = 'Give up.'\n";
        of_table(&table(&[("x", sample(100, mean, 10.0, 1))]), &rules)
    };
    verdict(&study(1.3), 3);
    assert_eq!(verdict(&study(0.0), 1)["hypotheses"]["h"]["next"], "Give up.");
}

#[test]
fn given_comes_first_and_an_empty_filter_is_unknown() {
    let rule = |given: &str| hypothesis("h", "lower(x) > 0") + &format!("given = '{given}'\n");
    judged([9.0; 3], &rule("mean(a.y) > 5 and upper(y) - lower(y) < 4"), 0);
    judged([9.0; 3], &rule("mean(a.y) > 10"), 3);
    judged([-9.0; 3], &rule("mean(a.y where a.y > 999) > 0"), 3);
    judged([9.0; 3], &hypothesis("h", "all(a.x > 0 where seed > 999)"), 3);
    judged([9.0; 3], &hypothesis("h", "lower(x) > 0 or all(a.x > 0 where seed > 999)"), 0);
}

#[test]
fn a_point_comparison_is_not_gated_and_says_so() {
    let passed = judged([0.001, 0.0, 0.0], &hypothesis("h", "point(x) > 0"), 0);
    assert!(passed["hypotheses"]["h"]["reason"].as_str().unwrap().contains("no error control"));
    assert_eq!(passed["estimates"]["x"]["floor"], Json::Null);
    judged([-0.001, 0.0, 0.0], &hypothesis("h", "point(x) > 0"), 1);
}

#[test]
fn every_statistic_has_its_textbook_value() {
    let rows = table(&[
        ("x", vec![1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0]),
        ("y", (1..=8).map(|y| f64::from(-y)).collect()),
    ]);
    let values = [
        ("mean(a.x)", 31.875),
        ("median(a.x)", 12.0),
        ("quantile(a.x, 0.25)", 3.5),
        ("iqm(a.x)", 15.0),
        ("geomean(a.x)", 128f64.sqrt()),
        ("sd(a.y)", 6f64.sqrt()),
        ("sum(a.x where half == 1)", 15.0),
        ("max(a.x) - min(abs(a.y))", 127.0),
        ("corr(log(a.x), a.y)", -1.0),
        ("spearman(a.x, -a.y)", 1.0),
        ("count(a.x > 4 and not seed == 7)", 4.0),
        ("sqrt(exp(log(e0 + 4.125)))", 6.0),
        ("mean((a.x > 2) + true where a.y < -1)", 13.0 / 7.0),
    ];
    let estimates: String = values
        .iter()
        .enumerate()
        .map(|(index, (value, _))| format!("[estimates.e{index}]\nvalue = '{value}'\n"))
        .collect();
    let verdict = verdict(&of_table(&rows, &estimates), 0);
    for (index, (_, expected)) in values.iter().enumerate() {
        assert_near(&verdict["estimates"][format!("e{index}")]["value"], *expected, 1e-9);
    }
}

#[test]
fn a_difference_of_differences_is_one_value_for_each_unit() {
    let rest = "[estimates.dd]\nvalue = '(x - y) - mean(a.z) + 1'\n[estimates.same]\nvalue = 'mean(a.x - a.y - a.z + 1)'\n";
    let estimates = &judged([3.0, 2.0, 1.0], rest, 0)["estimates"];
    assert_eq!(estimates["dd"]["method"], "t-hall");
    assert_near(&estimates["dd"]["lower"], estimates["same"]["lower"].as_f64().unwrap(), 1e-9);
}

#[test]
fn rates_take_exact_and_score_bounds_however_they_are_written() {
    let flags = |ones: std::ops::Range<usize>| {
        (0..32).map(|at| f64::from(ones.contains(&at))).collect::<Vec<_>>()
    };
    let rows = table(&[("p", flags(0..9)), ("q", flags(0..9)), ("never", flags(0..0))]);
    let spellings = [
        "mean(a.p - a.q)",
        "mean(a.p) - mean(a.q)",
        "mean((a.p > 0) - (a.q == 1) + 1) - 1",
        "(100 * mean(a.p - a.q)) / 100",
    ];
    let mut estimates: String = spellings
        .iter()
        .enumerate()
        .map(|(index, value)| format!("[estimates.e{index}]\nvalue = '{value}'\n"))
        .collect();
    estimates += "[estimates.rate]\nvalue = 'mean(a.never)'\n";
    let verdict = verdict(&of_table(&rows, &estimates), 0);
    for index in 0..spellings.len() {
        let estimate = &verdict["estimates"][format!("e{index}")];
        assert_eq!(estimate["method"], "tango");
        assert_near(&estimate["lower"], -0.077_957, 1e-5);
    }
    assert_eq!(verdict["estimates"]["rate"]["method"], "clopper-pearson");
    assert_near(&verdict["estimates"]["rate"]["upper"], 0.089_368_198_986, 1e-9);
}

#[test]
fn mostly_tied_values_have_no_bound_and_the_verdict_says_why() {
    let values = (0..64).map(|at| if at < 10 { f64::from(at + 2) } else { 0.0 }).collect();
    let project = of_table(
        &table(&[("x", values)]),
        &(mean_of("x", 4.0) + &hypothesis("h", "lower(x) > 0") + "primary = false\n"),
    );
    let verdict = verdict(&project, 0);
    assert_eq!(
        (&verdict["estimates"]["x"]["lower"], &verdict["hypotheses"]["h"]["outcome"]),
        (&Json::Null, &json!("inconclusive"))
    );
    assert!(verdict["estimates"]["x"]["reason"].as_str().unwrap().contains("16 values"));
}

#[test]
fn a_row_with_no_value_never_leaves_the_denominator() {
    let rules = "[estimates.r]\nvalue = 'mean(1 / (seed - 7) + a.x)'\n".to_owned()
        + &hypothesis("h", "point(r) > 0");
    let verdict = judged([9.0; 3], &rules, 3);
    assert!(verdict["estimates"]["r"]["reason"].as_str().unwrap().contains("seed 7"));
}

#[test]
fn each_half_is_gated_and_judged_at_its_own_size() {
    let study = |second: f64, target, rule| {
        let values = [sample(50, 5.0, 10.0, 1), sample(50, second, 10.0, 2)].concat();
        of_table(&table(&[("x", values)]), &(mean_of("x", target) + &hypothesis("h", rule)))
    };
    let every = "every(half, lower(x) > 0)";
    assert_eq!(
        verdict(&study(5.0, 5.0, every), 0)["hypotheses"]["h"]["checks"][1]["stratum"],
        "half = 2"
    );
    verdict(&study(0.0, 5.0, every), 1);
    assert_eq!(
        alphas(&verdict(&study(0.0, 5.0, "at_least(1, half, lower(x) > 0)"), 0), "h", "pass"),
        [0.025; 2]
    );
    assert_eq!(study(5.0, 3.5, every).run().exits(4).json()["estimates"]["x"]["units"], 50);
    verdict(&study(5.0, 3.5, "lower(x) > 0"), 0);
}

#[test]
fn a_false_validity_rule_voids_the_run_at_its_first_false_unit() {
    let rules = |validity: &str| {
        hypothesis("h", "lower(x) > 0") + &format!("[validity]\nsane = '{validity}'\n")
    };
    let void = judged([9.0; 3], &rules("all(seed != 30 and a.x < 99) and mean(a.x) > 0"), 5);
    assert_eq!((&void["outcome"], &void["units"]["analysed"]), (&json!("none"), &json!(31)));
    assert_eq!(void["hypotheses"]["h"]["outcome"], "none");
    judged([9.0; 3], &rules("mean(a.x where a.y > 999) > 0"), 5);
    judged([9.0; 3], &rules("any(a.x > 20) and count(a.x > 999) == 0"), 0);
}

#[test]
fn dropped_units_stand_at_their_worst_for_a_pass_and_at_their_best_for_a_fail() {
    let study = |mean, policy: &str| {
        let values = [sample(100, mean, 10.0, 1), vec![f64::NAN; 5]].concat();
        let project = of_table(
            &table(&[("x", values)]),
            &(mean_of("x", 2.6) + &hypothesis("h", "lower(x) > 0")),
        );
        project.edit("prereg/s.toml", "[arms.a]", &format!("[arms.a]\n{policy}"));
        project
    };
    let dropping = "on_failure = { drop = 0.05 }";
    assert_eq!(
        verdict(&study(4.0, dropping), 0)["units"],
        json!({ "planned": 105, "analysed": 100, "dropped": 5 })
    );
    verdict(&study(2.0, dropping), 3);
    verdict(&study(0.5, dropping), 3);
    verdict(&study(-2.0, dropping), 1);
    verdict(&study(4.0, "on_failure = { drop = 0.04 }"), 5);
    assert_near(
        &verdict(&study(4.2, "on_failure = { score = { x = 0 } }"), 0)["estimates"]["x"]["value"],
        4.0,
        1e-9,
    );
    study(4.0, "").run().exits(6).says("seed 100: x is NaN");
}
