//! Items, repetitions, conditions, clusters, and units with many rows.

use serde_json::json;

use crate::{
    assert_near,
    common::{Project, STUDY, edited},
    hypothesis, mean_of, of_table, sample, table, verdict,
};

const TWO_FILES: &str = r#"format = 1
[run]
row_id = "q"
[arms.a]
data = "a.csv"
[arms.b]
data = "b.csv"
[cohorts.main]
role = "confirm"
[estimates.d]
value = "mean(b.x - a.x)"
"#;

/// Twenty seeds with three questions each; `x` is `lift` more than in the file with no lift.
fn questions(lift: impl Fn(usize, usize) -> f64) -> Vec<String> {
    let cells = (0..20).flat_map(|seed| (0..3).map(move |q| (seed, q)));
    cells
        .map(|(seed, q)| format!("{seed},{q},{}\n", (seed * 7 + q * 100) as f64 + lift(seed, q)))
        .collect()
}

#[test]
fn rows_join_by_id_in_any_order_and_n_counts_units() {
    let (base, mut lifted) = (questions(|_, _| 0.0), questions(|seed, _| seed as f64));
    let run = |lifted: &[String], code| {
        let project = Project::with(TWO_FILES);
        project
            .write("a.csv", format!("seed,q,x\n{}", base.concat()))
            .write("b.csv", format!("seed,q,x\n{}", lifted.concat()));
        verdict(&project, code)
    };
    let in_order = run(&lifted, 0);
    assert_eq!(in_order["estimates"]["d"]["n"], 20);
    assert_near(&in_order["estimates"]["d"]["value"], 9.5, 1e-9);
    assert_near(&in_order["estimates"]["d"]["sd"], 35f64.sqrt(), 1e-9);
    lifted.reverse();
    let reversed = run(&lifted, 0);
    assert_eq!(
        (&reversed["estimates"], &reversed["hashes"]["rows"]),
        (&in_order["estimates"], &in_order["hashes"]["rows"])
    );
    lifted.remove(0);
    assert!(
        run(&lifted, 5)["validity_checks"]
            .to_string()
            .contains("seed 19, arms `a` and `b` have 3 and 2 rows")
    );
}

#[test]
fn a_scored_unit_weighs_as_much_as_a_finished_one() {
    let rows: String = (0..20)
        .flat_map(|seed| {
            (0..4).map(move |q| format!("{seed},{q},{}\n", if seed < 5 { "" } else { "1" }))
        })
        .collect();
    let project = of_table(
        &format!("seed,q,x\n{rows}"),
        "[estimates.x]\nvalue = 'mean(a.x)'\n[run]\nrow_id = 'q'\non_failure = { score = { x = 0 } }\n",
    );
    assert_eq!(verdict(&project, 0)["estimates"]["x"]["value"], 0.75);
}

#[test]
fn strata_may_come_from_row_ids() {
    let lift = |seed: usize, q: usize| if q == 2 { -10.0 } else { 10.0 } + seed as f64 / 10.0;
    for (rule, code) in [
        ("at_least(2, q, lower(d) > 0)", 0),
        ("every(q, lower(d) > 0)", 1),
        ("at_least(4, q, lower(d) > 0)", 4),
    ] {
        let project =
            Project::with(&format!("{TWO_FILES}target_effect = 5\n{}", hypothesis("h", rule)));
        project.write("a.csv", format!("seed,q,x\n{}", questions(|_, _| 0.0).concat()));
        project.write("b.csv", format!("seed,q,x\n{}", questions(lift).concat()));
        verdict(&project, code);
    }
}

#[test]
fn conditions_run_every_unit_once_for_each_value() {
    let study = edited(
        STUDY,
        "{seed} {shift}\"",
        "{seed} {shift}+{bonus}\"\nconditions = { bonus = [0, 1000] }",
    );
    let study = edited(&study, "lower(gain) > 0", "every(bonus, lower(gain) > 0)");
    let project = Project::with(&format!(
        "{study}[estimates.high]\nvalue = 'mean(base.score where bonus == 1000) - mean(base.score where bonus == 0)'\n"
    ));
    project.edit("arm.sh", "shift=$2", "shift=$(($2))");
    let verdict = verdict(&project, 0);
    assert_eq!(project.lines("calls.log").len(), 256);
    assert_eq!(verdict["estimates"]["gain"]["n"], 48);
    assert_near(&verdict["estimates"]["high"]["value"], 1000.0, 1e-9);
    assert_eq!(verdict["hypotheses"]["ahead"]["checks"][1]["stratum"], "bonus = 1000");
}

#[test]
fn an_items_columns_are_placeholders_attributes_and_clusters() {
    let study = r#"format = 1
[arms.a]
command = "sh arm.sh {number} 0"
[cohorts.main]
role = "confirm"
items = "bank.csv"
cluster = "topic"
[estimates.all]
value = "mean(a.score)"
[estimates.hard]
value = 'count(a.score >= 0 where level == "hard")'
"#;
    let items: String = (0..60)
        .map(|at| format!("q{at},{at},t{},{}\n", at % 20, if at < 7 { "hard" } else { "easy" }))
        .collect();
    let project = Project::with(study);
    project.write("bank.csv", format!("item,number,topic,level\n{items}"));
    let verdict = verdict(&project, 0);
    assert_eq!(
        (&verdict["units"]["analysed"], &verdict["estimates"]["all"]["n"]),
        (&json!(60), &json!(20))
    );
    assert_eq!(
        (&verdict["estimates"]["hard"]["value"], &verdict["space"]),
        (&json!(7.0), &json!("bank"))
    );
    project.edit("bank.csv", "q59,59", "q59,60").run().exits(4).says("bank.csv");
}

#[test]
fn repetitions_take_a_files_rows_in_order_and_need_no_lease() {
    let rows = table(&[(
        "x",
        [sample(16, 100.0, 1.0, 1), sample(30, 7.0, 1.0, 2), vec![-999.0]].concat(),
    )]);
    let rest = format!(
        "count = 30\n[cohorts.pilot]\nrole = 'pilot'\ncount = 16\n{}{}",
        mean_of("x", 1.0),
        hypothesis("h", "lower(x) > 0")
    );
    let project = of_table(&rows, &rest);
    assert_near(&verdict(&project, 0)["estimates"]["x"]["value"], 7.0, 1e-9);
    project
        .write("prereg/t.toml", project.read("prereg/s.toml"))
        .foreword("run prereg/t.toml")
        .exits(0);
    project
        .write("prereg/u.toml", edited(&project.read("prereg/s.toml"), "count = 30", "count = 40"));
    project.foreword("run prereg/u.toml").exits(6).says("has only 47 rows");
}

#[test]
fn a_reference_is_compared_on_the_units_it_has_and_does_not_lower_the_evidence() {
    let first = Project::with(STUDY);
    first.run().exits(0);
    let recorded = first.lines("results/s/rows/main/base.jsonl")[..5].join("\n");
    let study = format!(
        "{STUDY}[arms.old]\ndata = 'old.jsonl'\n[validity]\nsame = 'identical(base, old, score, ok)'\n"
    );
    let with = |rows: &str| {
        let project = Project::with(&study);
        project.write("old.jsonl", rows);
        project
    };
    assert_eq!(verdict(&with(&recorded), 0)["evidence"], "fresh");
    verdict(&with(&recorded.replacen("\"score\":", "\"score\":1", 1)), 5);
    with("{\"seed\": 1, \"score\": 1, \"ok\": 1}").run().exits(6).says("old.jsonl has no row");
}

#[test]
fn a_file_that_comes_after_the_freeze_is_external_and_must_be_whole() {
    let project = of_table(
        "",
        &format!(
            "seeds = {{ start = 0, count = 50 }}\n{}{}",
            mean_of("x", 5.0),
            hypothesis("h", "lower(x) > 0")
        ),
    );
    std::fs::remove_file(project.path("a.csv")).unwrap();
    project.run().exits(6).says("a.csv");
    project.write("a.csv", table(&[("x", sample(49, 5.0, 1.0, 1))])).run().exits(6).says("seed 49");
    let whole = table(&[("x", sample(60, 5.0, 1.0, 1))]);
    project.write("a.csv", format!("{whole}3,1\n")).run().exits(2).says("seed 3");
    let verdict = verdict(project.write("a.csv", &whole), 0);
    assert_eq!(
        (&verdict["evidence"], &verdict["estimates"]["x"]["n"]),
        (&json!("external"), &json!(50))
    );
    project.write("a.csv", format!("{whole}99,1\n")).run().exits(4).says("a.csv has changed");
}

#[test]
fn only_arms_that_never_vary_or_never_differ_are_pointed_out() {
    let project = Project::with(
        r#"format = 1
[arms]
a.data = "a.csv"
twin.data = "twin.csv"
late.data = "late.csv"
flat.data = "flat.csv"
[cohorts.main]
role = "confirm"
[estimates.d]
value = "mean(a.x + twin.x + late.x + flat.x)"
"#,
    );
    let varied = [3.0, 1.0, 4.0, 1.0, 5.0];
    let late = [3.0, 1.0, 4.0, 1.0, 6.0];
    for (arm, x) in [("a", varied), ("twin", varied), ("late", late), ("flat", [2.0; 5])] {
        project.write(&format!("{arm}.csv"), table(&[("x", x.to_vec())]));
    }
    let verdict = verdict(&project, 0);
    let notes = verdict["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    assert_eq!(
        Vec::from_iter(notes.filter(|note| note.starts_with("Arm"))),
        [
            "Arms `a` and `twin` agree on `x` for every seed; they may be identical.",
            "Arm `flat` reports the same `x` for every seed; it may ignore its seed.",
        ]
    );
}

#[test]
fn a_files_rows_find_their_conditions_in_any_order_and_spelling() {
    let study = edited(TWO_FILES, "row_id = \"q\"", "conditions = { q = [2, 0, 1, 7, 5] }");
    let project = Project::with(&edited(&study, "mean(b.x - a.x)", "mean(b.x - a.x where q == 7)"));
    let cells = || (0..20).flat_map(|seed| (0..9).map(move |q| (seed, q)));
    let base: String = cells().map(|(seed, q)| format!("{seed},{q},{}\n", 100 * q)).collect();
    let lifted = cells().rev().map(|(seed, q)| format!("{seed},{q}.0,{}\n", 101 * q + seed));
    project
        .write("a.csv", format!("seed,q,x\n{base}"))
        .write("b.csv", format!("seed,q,x\n{}", String::from_iter(lifted)));
    assert_near(&verdict(&project, 0)["estimates"]["d"]["value"], 7.0 + 9.5, 1e-12);
    project.foreword("audit").exits(0);
}
