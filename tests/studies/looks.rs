//! Early stopping, a cheap arm on more units, and `plan`'s advice on both.

use serde_json::json;

use crate::{
    assert_near,
    common::{Project, Ran, STUDY, edited, wait_until},
    hypothesis, mean_of, of_table, sample, table, verdict,
};

fn staged() -> String {
    edited(STUDY, "count = 48", "count = 400") + "[analysis]\nlooks = 10\n"
}

#[test]
fn a_clear_effect_stops_early_with_the_same_verdict_at_any_jobs() {
    let verdicts = [1, 2, 9].map(|jobs| {
        let project = Project::with(&staged());
        let ran = project
            .foreword(&format!("run prereg/s.toml --json --jobs {jobs}"))
            .exits(0)
            .says("biased");
        project.foreword("audit results/s").exits(0);
        let looks = project.events("s", "look");
        assert_eq!(looks.last().unwrap()["units"], ran.json()["units"]["analysed"]);
        if jobs == 1 {
            assert_eq!(
                project.lines("calls.log").len() as u64,
                32 + 2 * looks.last().unwrap()["units"].as_u64().unwrap()
            );
        }
        ran.json()
    });
    assert_eq!(verdicts[0]["looks"]["stopped_early"], true);
    assert!(verdicts[0]["estimates"]["gain"]["alpha"].as_f64().unwrap() < 0.01);
    for other in &verdicts[1..] {
        assert_eq!(
            (&other["estimates"], &other["hashes"]["rows"]),
            (&verdicts[0]["estimates"], &verdicts[0]["hashes"]["rows"])
        );
    }
}

#[test]
fn slots_keep_working_while_a_look_waits_and_a_later_failure_does_not_matter() {
    let unbroken = verdict(&Project::with(&staged()), 0);
    let project = Project::with(&staged());
    let hold = "while [ $seed$FOREWORD_ARM = 2003base ] && [ -e hold ]; do sleep 0.01; done\n[ $seed -ne 2150 ] || exit 1\nx=$(( (seed * 7919";
    project.edit("arm.sh", "x=$(( (seed * 7919", hold).write("hold", "");
    let run = project.spawn("run prereg/s.toml --json --jobs 2");
    wait_until("the other slot has run far ahead", || !project.events("s", "failure").is_empty());
    assert!(project.events("s", "look").is_empty());
    std::fs::remove_file(project.path("hold")).unwrap();
    assert_eq!(Ran::of(run).exits(0).json()["hashes"]["rows"], unbroken["hashes"]["rows"]);
}

#[test]
fn before_the_last_look_only_a_bound_that_clears_is_known() {
    let analysed = |mean: f64, rule: &str, code| {
        let values = (0..5).flat_map(|block| sample(40, mean, 10.0, block)).collect();
        let project = of_table(
            &table(&[("x", values)]),
            &format!("{}{}[analysis]\nlooks = 5\n", mean_of("x", 4.0), hypothesis("h", rule)),
        );
        verdict(&project, code)["units"]["analysed"].clone()
    };
    assert_eq!(analysed(9.0, "lower(x) > 0", 0), 40);
    assert_eq!(analysed(3.0, "lower(x) > 0", 0), 80);
    assert_eq!(analysed(-9.0, "lower(x) > 0", 1), 40);
    assert_eq!(analysed(9.0, "lower(x) > 0 and point(x) > 0", 0), 200);
    assert_eq!(analysed(9.0, "lower(x) > 0 and all(a.x < 99)", 0), 200);
    assert_eq!(analysed(9.0, "lower(x) > 0 and all(seed != 50)", 1), 80);
    assert_eq!(analysed(9.0, "every(half, lower(x) > 0)", 0), 120);
}

/// `new` says that it takes thirty times as long as `base`.
fn with_costs(study: &str) -> Project {
    let project = Project::with(study);
    project.edit("arm.sh", r#"{\"score\""#, r#"{\"wall_seconds\": $(( shift + 1 )), \"score\""#);
    project
}

#[test]
fn a_covariate_uses_the_extra_units_and_they_are_leased() {
    let study = edited(
        &edited(STUDY, "{ shift = 0 }", "{ shift = 0 }\nunits_factor = 4"),
        "target_effect = 25",
        "target_effect = 25\ncovariate = \"base.score\"",
    );
    let project = Project::with(&study);
    let estimate = &verdict(&project, 0)["estimates"]["gain"];
    let scores = |arm: &str| {
        let rows = project.lines(&format!("results/s/rows/main/{arm}.jsonl"));
        let rows = rows.iter().map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap());
        let by_seed: std::collections::BTreeMap<_, _> =
            rows.map(|row| (row["seed"].as_u64(), row["score"].as_f64().unwrap())).collect();
        by_seed.into_values().collect::<Vec<_>>()
    };
    let (x, new) = (scores("base"), scores("new"));
    assert_eq!((x.len(), new.len()), (192, 48));
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let y: Vec<f64> = new.iter().zip(&x).map(|(new, base)| new - base).collect();
    let product = |a: &[f64], b: &[f64]| {
        a.iter().zip(b).map(|(p, q)| (p - mean(a)) * (q - mean(b))).sum::<f64>()
    };
    let slope = product(&x[..48], &y) / product(&x[..48], &x[..48]);
    assert_near(&estimate["value"], mean(&y) - slope * (mean(&x[..48]) - mean(&x)), 1e-9);

    project.write(
        "prereg/t.toml",
        edited(&edited(STUDY, "start = 1000", "start = 5000"), "start = 2000", "start = 2191"),
    );
    project.foreword("run prereg/t.toml").exits(4).says("seed 2191");
}

#[test]
fn each_design_that_plan_advises_is_admitted_when_pasted() {
    let study = edited(STUDY, "target_effect = 25", "target_effect = 8");
    let project = with_costs(&study);
    let advice = project
        .foreword("plan prereg/s.toml --json")
        .exits(4)
        .says("covariate = \"base.score\"")
        .json()["advice"]
        .clone();
    let designs = advice["designs"].as_array().unwrap();
    assert_eq!(
        (designs.len(), &advice["cheapest"], &advice["cheap_arm_pays"]),
        (3, &json!(2), &json!(true))
    );
    for design in designs {
        let mut pasted: toml::Table = study.parse().unwrap();
        merge(&mut pasted, design["toml"].as_str().unwrap().parse().unwrap());
        project.write("prereg/s.toml", pasted.to_string());
        let plan = project.foreword("plan prereg/s.toml --json").exits(0).json();
        assert_eq!(
            (&plan["units"], &plan["units_needed"]),
            (&design["units_needed"], &design["units_needed"])
        );
    }
    assert_eq!(verdict(&project, 0)["looks"]["stopped_early"], true);

    let level = with_costs(&edited(&study, "shift = 30", "shift = 0"));
    assert_eq!(
        level.foreword("plan prereg/s.toml --json").exits(4).json()["advice"]["cheap_arm_pays"],
        false
    );
}

fn merge(table: &mut toml::Table, more: toml::Table) {
    for (key, value) in more {
        match (table.get_mut(&key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(more)) => merge(inner, more),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}

#[test]
fn a_row_stratum_has_its_own_rows_at_every_look() {
    let values = [1, 2, 3].map(|shuffle| sample(64, 0.2 * f64::from(shuffle), 1.0, shuffle));
    let rows = (0..64).flat_map(|seed| (0..3).map(move |part| (seed, part)));
    let rows: String =
        rows.map(|(seed, part)| format!("{seed},{part},{}\n", values[part][seed])).collect();
    let observed = |estimates: &str, pass: &str| {
        let rest = format!(
            "[run]\nrow_id = 'part'\n[analysis]\nlooks = 4\n{estimates}{}",
            hypothesis("h", pass)
        );
        let verdict = verdict(&of_table(&format!("seed,part,x\n{rows}"), &rest), 0);
        assert!(verdict["looks"]["taken"].as_u64() > Some(1));
        let checks = verdict["hypotheses"]["h"]["checks"].as_array().unwrap().iter();
        checks.map(|check| check["observed"].clone()).collect::<Vec<_>>()
    };
    let filtered = |part| {
        format!(
            "[estimates.x{part}]\nvalue = 'mean(a.x where part == {part})'\ntarget_effect = 0.5\n"
        )
    };
    assert_eq!(
        observed(&mean_of("x", 0.5), "every(part, lower(x) > -0.1)"),
        observed(
            &[0, 1, 2].map(filtered).concat(),
            "lower(x0) > -0.1 and lower(x1) > -0.1 and lower(x2) > -0.1"
        )
    );
}
