//! Features that must not spoil one another.

use serde_json::json;

use crate::{
    assert_near,
    common::{Project, STUDY, edited},
    hypothesis, mean_of, of_table, sample, table, verdict,
};

#[test]
fn a_partial_reference_hides_no_stratum() {
    let rows = |tasks: &[(&str, f64)]| {
        let lines = tasks.iter().flat_map(|(task, mean)| {
            sample(20, *mean, 1.0, 1)
                .into_iter()
                .enumerate()
                .map(move |(seed, x)| format!("{seed},{task},{x}\n"))
        });
        format!("seed,task,x\n{}", lines.collect::<String>())
    };
    let rest = format!(
        "[run]\nrow_id = 'task'\n[validity]\nsane = 'all(old.x > 0)'\n{}{}",
        mean_of("x", 2.0),
        hypothesis("h", "every(task, lower(x) > 0)")
    );
    let project = of_table(&rows(&[("y", 3.0), ("z", -3.0)]), &rest);
    project.edit("prereg/s.toml", "[arms.a]", "[arms.old]\ndata = 'old.csv'\n[arms.a]");
    verdict(project.write("old.csv", rows(&[("y", 3.0)])), 1);
}

#[test]
fn a_scored_unit_of_unnamed_rows_weighs_as_much_as_a_finished_one() {
    let study = "format = 1\n[arms.a]\ncommand = 'sh rows.sh {seed}'\non_failure = { score = { x = 0 } }\n\
                 [cohorts.main]\nrole = 'confirm'\nseeds = [1, 2, 3, 4]\n[estimates.x]\nvalue = 'mean(a.x)'\n";
    let project = Project::with(study);
    project.write("rows.sh", r#"[ $1 -gt 2 ] && echo '{"rows": [{"x": 1}, {"x": 1}, {"x": 1}]}'"#);
    assert_eq!(verdict(&project, 0)["estimates"]["x"]["value"], 0.5);
}

#[test]
fn a_dropped_item_is_replaced_by_one_item_in_its_own_cluster() {
    let study = |dropped: &dyn Fn(usize) -> bool, cluster: &dyn Fn(usize) -> usize| {
        let values = sample(400, 0.3, 1.0, 1).into_iter().enumerate();
        let rows: String = values
            .map(|(at, x)| {
                format!("{at},c{},{}\n", cluster(at), if dropped(at) { f64::NAN } else { x })
            })
            .collect();
        let rest = format!(
            "cluster = 'c'\n[run]\non_failure = {{ drop = 0.3 }}\n{}{}",
            mean_of("x", 1.0),
            hypothesis("h", "lower(x) > 0")
        );
        of_table(&format!("item,c,x\n{rows}"), &rest)
    };
    // At the lowest value seen, -1.43, eighty items take the mean below zero, and ten do not.
    let many = verdict(&study(&|at| at < 80, &|at| if at < 80 { 0 } else { at / 2 }), 3);
    assert_eq!(many["hypotheses"]["h"]["checks"][0]["holds"], false);
    verdict(&study(&|at| at % 40 == 0, &|at| at / 20), 0);
}

#[test]
fn a_fault_in_a_reference_drops_no_unit() {
    let rest = format!(
        "[run]\non_failure = {{ drop = 0.5 }}\n[arms.old]\ndata = 'old.csv'\n[validity]\nsane = 'all(old.x > 0)'\n{}",
        mean_of("x", 1.0)
    );
    let project = of_table(&table(&[("x", sample(20, 3.0, 1.0, 1))]), &rest);
    project.write("old.csv", "seed,x\n0,1\n1,\n").run().exits(6).says("arm `old`");
}

#[test]
fn an_early_look_never_makes_a_valid_study_invalid() {
    let mut values = sample(200, 9.0, 1.0, 1);
    values[3] = f64::NAN;
    let rest = format!(
        "[run]\non_failure = {{ drop = 0.02 }}\n[analysis]\nlooks = 10\n{}{}",
        mean_of("x", 1.0),
        hypothesis("h", "lower(x) > 0")
    );
    let passed = verdict(&of_table(&table(&[("x", values)]), &rest), 0);
    assert_eq!(passed["units"], json!({ "planned": 200, "analysed": 59, "dropped": 1 }));
}

#[test]
fn a_covariates_arm_may_not_report_many_rows() {
    let study = edited(STUDY, "{ shift = 0 }", "{ shift = 0 }\nunits_factor = 2");
    let project = Project::with(&edited(
        &study,
        "target_effect = 25",
        "target_effect = 25\ncovariate = 'base.score'",
    ));
    project
        .write("arm.sh", r#"echo '{"rows": [{"score": 1}, {"score": 2}]}'"#)
        .run()
        .exits(6)
        .says("covariate takes one");
}

#[test]
fn min_sd_makes_a_pilot_of_zeros_continuous() {
    let project = of_table(
        &table(&[("x", vec![0.0; 40])]),
        &format!("{}min_sd = 20\n{}", mean_of("x", 50.0), hypothesis("h", "lower(x) > 0")),
    );
    assert_eq!(
        project.foreword("plan prereg/s.toml --json").exits(0).json()["estimates"]["x"]["sd"],
        20.0
    );
}

#[test]
fn a_rates_pilot_shows_no_rate_under_any_method() {
    let plan = |ones: usize| {
        let rows = table(&[("x", (0..40).map(|at| f64::from(at < ones)).collect())]);
        let project = of_table(
            &rows,
            &format!("{}method = 't'\n{}", mean_of("x", 0.9), hypothesis("h", "lower(x) > 0.5")),
        );
        project.foreword("plan prereg/s.toml --json").json()["estimates"]["x"]["sd"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(plan(20), plan(37));
}

fn items(range: std::ops::Range<usize>, scale: usize, cluster: usize) -> String {
    format!(
        "item,number,c\n{}",
        range.map(|at| format!("q{at},{},{}\n", at * scale, at / cluster)).collect::<String>()
    )
}

fn of_items(extra: &str) -> Project {
    let study = edited(
        &edited(STUDY, "{seed}", "{number}"),
        "seeds = { start = 1000, count = 16 }",
        &format!("items = 'pilot.csv'\n{extra}"),
    );
    Project::with(&edited(
        &study,
        "seeds = { start = 2000, count = 48 }",
        &format!("items = 'main.csv'\n{extra}"),
    ))
}

#[test]
fn a_pilot_item_whose_columns_change_runs_again() {
    let project = of_items("");
    project.write("main.csv", items(100..200, 1, 1));
    for (scale, calls) in [(1, 32), (1, 32), (7, 64)] {
        project.write("pilot.csv", items(1..17, scale, 1)).foreword("plan prereg/s.toml").exits(0);
        assert_eq!(project.lines("calls.log").len(), calls);
    }
    project
        .write("pilot.csv", "item,other\na,1\nb,1\nc,1\n")
        .run()
        .exits(2)
        .says("nothing fills `{number}`");
}

#[test]
fn large_pilot_clusters_do_not_vouch_for_small_ones() {
    let project = of_items("cluster = 'c'");
    project.write("pilot.csv", items(0..64, 1, 4));
    let floor = |cluster: usize| {
        project.write("main.csv", items(400..400 + 64 * cluster, 1, cluster));
        project.foreword("plan prereg/s.toml --json").json()["estimates"]["gain"]["floor"]
            .as_f64()
            .unwrap()
    };
    assert_near(&json!(floor(1) / floor(4)), 2.0, 0.1);
}

#[test]
fn deleting_the_pilots_table_does_not_escape_its_refusal() {
    let project = Project::with(&edited(STUDY, "target_effect = 25", "target_effect = 5"));
    let refused = project.run().exits(4).json();
    project.edit(
        "prereg/s.toml",
        "[cohorts.pilot]\nrole = \"pilot\"\nseeds = { start = 1000, count = 16 }\n",
        "",
    );
    assert_eq!(project.run().exits(4).json()["estimates"], refused["estimates"]);
    assert_eq!(project.lines("calls.log").len(), 32);
    project.foreword("audit results/s").exits(0);
}

#[test]
fn what_the_plan_dooms_is_refused_before_a_unit_is_spent() {
    let no_pilot = edited(STUDY, "role = \"pilot\"", "role = \"tune\"");
    let doomed = [
        (edited(&no_pilot, "base.score)", "base.score where half == 2)"), "add a pilot cohort"),
        (format!("{STUDY}[validity]\nv = 'all(new.ok where seed == 7)'\n"), "keeps no unit"),
        (
            edited(STUDY, "base.score)", "base.score where 1 / (seed - 2005) < 9)"),
            "no value for seed 2005",
        ),
        (
            edited(
                &edited(STUDY, "count = 48", "count = 5000"),
                "lower(gain) > 0",
                "every(seed, lower(gain) > 0)",
            ),
            "the limit is 1,000",
        ),
    ];
    for (study, says) in doomed {
        Project::with(&study).run().exits(2).says(says);
    }
    let secondary = format!("{STUDY}{}primary = false\n", hypothesis("big", "lower(gain) > 90"));
    assert_eq!(verdict(&Project::with(&secondary), 0)["hypotheses"]["big"]["outcome"], "fail");
}

#[test]
fn advice_keeps_clear_of_the_studys_own_pilot() {
    let study = edited(
        &edited(STUDY, "start = 1000", "start = 2100"),
        "target_effect = 25",
        "target_effect = 5",
    );
    Project::with(&study).foreword("plan prereg/s.toml").exits(4).says("start = 3000");
}

#[test]
fn a_part_that_is_proved_does_not_fail_the_whole() {
    let rows = table(&[("x", sample(100, 5.0, 10.0, 1)), ("y", sample(100, 1.3, 10.0, 2))]);
    let rules =
        mean_of("x", 20.0) + &mean_of("y", 3.1) + &hypothesis("h", "lower(x) > 0 and lower(y) > 0");
    verdict(&of_table(&rows, &rules), 3);
}

#[test]
fn looks_cost_more_only_where_a_fail_could_come_at_the_target() {
    let inflation = |fail: &str| {
        let study = format!("{STUDY}{fail}\n[analysis]\nlooks = 3\n[floor]\npower = 0.95\n");
        Project::with(&study).foreword("plan prereg/s.toml --json").json()["bounds"][0]["inflation"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(inflation("fail = 'upper(gain) < 25'"), inflation(""));
    assert!(inflation("fail = 'upper(gain) < 0'") < inflation(""));
}
