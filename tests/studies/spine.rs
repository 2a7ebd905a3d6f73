//! From a file to a verdict, and what is refused on the way.

use crate::{
    assert_near,
    common::{Project, STUDY, edited, wait_until},
    verdict,
};

#[test]
fn a_verdict_shows_its_outcome_checks_floor_and_record() {
    let project = Project::with(STUDY);
    let first = project.foreword("run prereg/s.toml").exits(0);
    let first = first
        .says("PASS")
        .says("lower(gain) > 0")
        .says("floor")
        .says("target of 25")
        .says("results/s");
    assert_eq!(project.lines("calls.log").len(), 2 * (16 + 48));

    assert_eq!(project.foreword("run prereg/s.toml").exits(0).stdout, first.stdout);
    assert_eq!(project.lines("calls.log").len(), 2 * (16 + 48), "a standing verdict runs nothing");
    let verdict = verdict(&project, 0);
    assert_eq!(
        verdict,
        serde_json::from_str::<serde_json::Value>(&project.read("results/s/verdict.json")).unwrap()
    );
    assert_eq!((&verdict["validity"], &verdict["evidence"]), (&"valid".into(), &"fresh".into()));
    assert_eq!(verdict["estimates"]["gain"]["method"], "t-hall");

    let mean = |arm: &str| {
        let rows = project.lines(&format!("results/s/rows/main/{arm}.jsonl"));
        rows.iter()
            .map(|row| {
                serde_json::from_str::<serde_json::Value>(row).unwrap()["score"].as_f64().unwrap()
            })
            .sum::<f64>()
            / 48.0
    };
    assert_near(&verdict["estimates"]["gain"]["value"], mean("new") - mean("base"), 1e-9);
    let root = project.root().to_str().unwrap();
    assert!(
        !project.read("results/s/log.jsonl").contains(root) && !verdict.to_string().contains(root)
    );
}

#[test]
fn an_arm_that_is_behind_fails_and_says_what_was_ruled_out() {
    let project = Project::with(&edited(STUDY, "shift = 30", "shift = -5"));
    assert_eq!(verdict(&project, 1)["outcome"], "fail");
    project.foreword("run prereg/s.toml").exits(1).says("upper(gain) < 25").says("rule out");
}

#[test]
fn a_refused_draft_opens_no_confirm_unit_and_the_verdict_remembers_it() {
    let project = Project::with(&edited(STUDY, "target_effect = 25", "target_effect = 5"));
    let refusal = project.run().exits(4).json();
    assert_eq!(refusal["admitted"], false);
    assert!(refusal["estimates"]["gain"]["floor"].as_f64().unwrap() > 5.0);
    assert!(
        refusal["cost"]["needed"]["wall_seconds"].as_f64()
            > refusal["cost"]["planned"]["wall_seconds"].as_f64()
    );
    project.run().exits(4);
    assert_eq!(project.lines("calls.log").len(), 32);

    project.edit("prereg/s.toml", "target_effect = 5", "target_effect = 25");
    let refusals = &verdict(&project, 0)["refusals"];
    assert_eq!(refusals.as_array().unwrap().len(), 1);
    assert_eq!(
        refusals[0]["changes"],
        serde_json::json!([{ "field": "estimates.gain.target_effect", "from": 5, "to": 25 }])
    );
    assert_eq!(project.lines("calls.log").len(), 128, "the pilot's rows are kept");
}

#[test]
fn the_units_needed_are_the_fewest_that_are_admitted() {
    for looks in [1, 10] {
        let study = edited(STUDY, "target_effect = 25", "target_effect = 5")
            + &format!("[analysis]\nlooks = {looks}\n");
        let project = Project::with(&study);
        let needed = project.foreword("plan prereg/s.toml --json").exits(4).json()["units_needed"]
            .as_u64()
            .unwrap();
        for (count, code) in [(needed - 2, 4), (needed, 0)] {
            project
                .write("prereg/s.toml", edited(&study, "count = 48", &format!("count = {count}")));
            project.foreword("plan prereg/s.toml").exits(code);
        }
    }
}

#[test]
fn a_plan_is_the_same_whatever_the_effect() {
    let plan = |shift: &str| {
        let project = Project::with(&edited(STUDY, "shift = 30", shift));
        project.edit(
            "arm.sh",
            r#"{\"score\""#,
            r#"{\"wall_seconds\": 1, \"cpu_seconds\": 1, \"score\""#,
        );
        project.foreword("plan prereg/s.toml").exits(0).stdout
    };
    assert_eq!(plan("shift = 0"), plan("shift = 1024"));
}

#[test]
fn pilots_are_pooled_until_an_arm_changes() {
    let project = Project::with(STUDY);
    let pilot_units =
        || project.foreword("plan prereg/s.toml --json").exits(0).json()["pilot_units"].clone();
    assert_eq!(pilot_units(), 16);
    project.edit("prereg/s.toml", "[cohorts.pilot]", "[cohorts.again]").edit(
        "prereg/s.toml",
        "start = 1000",
        "start = 1100",
    );
    project.write("unrelated.sh", "true\n");
    assert_eq!(pilot_units(), 32);
    project.edit("arm.sh", "seed=$1", "# another version\nseed=$1");
    assert_eq!(pilot_units(), 16);
    verdict(&project, 0);
}

#[test]
fn min_sd_refuses_before_anything_runs() {
    let project =
        Project::with(&edited(STUDY, "target_effect = 25", "target_effect = 25\nmin_sd = 500"));
    assert_eq!(project.run().exits(4).json()["estimates"]["gain"]["sd"], 500.0);
    assert!(!project.path("calls.log").exists());
}

#[test]
fn without_a_pilot_the_first_sixteen_serve_and_the_cohort_may_only_grow() {
    let study = without_pilot(STUDY);
    let project = Project::with(&edited(&study, "target_effect = 25", "target_effect = 12"));
    project.foreword("plan prereg/s.toml").exits(0).says("no pilot cohort");
    assert!(!project.path("results").exists());
    let needed = project.run().exits(4).json()["units_needed"].as_u64().unwrap();
    assert_eq!(project.lines("calls.log").len(), 32);

    project.edit("prereg/s.toml", "target_effect = 12", "target_effect = 25");
    project.foreword("amend prereg/s.toml --reason easier").exits(4).says("target_effect");
    project.edit("prereg/s.toml", "target_effect = 25", "target_effect = 12").edit(
        "prereg/s.toml",
        "count = 48",
        &format!("count = {needed}"),
    );
    project.run().exits(4).says("amend");
    project.foreword("amend prereg/s.toml --reason longer").exits(0);
    let verdict = verdict(&project, 0);
    assert_eq!(verdict["units"]["analysed"], needed);
    assert_eq!(project.lines("calls.log").len() as u64, 2 * needed);
}

#[test]
fn a_second_study_on_an_opened_seed_is_refused() {
    let project = Project::with(STUDY);
    project.run().exits(0);
    project.write(
        "prereg/t.toml",
        edited(&edited(STUDY, "start = 1000", "start = 5000"), "start = 2000", "start = 2047"),
    );
    project
        .foreword("run prereg/t.toml")
        .exits(4)
        .says("seed 2047")
        .says("study `s`")
        .says("free from");
    assert_eq!(project.lines("calls.log").len(), 128);
    assert!(!project.path("results/t").exists());
}

#[test]
fn an_edited_threshold_script_row_or_verdict_is_caught() {
    let project = Project::with(STUDY);
    project.run().exits(0);
    let edits = [
        (
            "prereg/s.toml",
            "lower(gain) > 0",
            "lower(gain) > -9",
            "run prereg/s.toml",
            4,
            "hypotheses.ahead.pass",
        ),
        ("arm.sh", "x % 100", "x % 101", "run prereg/s.toml", 4, "arm.sh"),
        (
            "results/s/prereg.toml",
            "lower(gain) > 0",
            "lower(gain) > -9",
            "audit results/s",
            7,
            "hypotheses.ahead.pass",
        ),
        (
            "results/s/rows/main/new.jsonl",
            "\"score\":4",
            "\"score\":5",
            "audit results/s",
            7,
            "rows/main/new.jsonl",
        ),
        (
            "results/s/rows/main/new.jsonl",
            "\"score\":4",
            "\"score\":5",
            "run prereg/s.toml",
            7,
            "rows/main/new.jsonl",
        ),
        (
            "results/s/verdict.json",
            "\"outcome\": \"pass\"",
            "\"outcome\": \"fail\"",
            "audit results/s",
            7,
            "outcome",
        ),
    ];
    for (file, from, to, command, code, named) in edits {
        let original = project.read(file);
        project.edit(file, from, to).foreword(command).exits(code).says(named);
        project.write(file, original).foreword(command).exits(0);
    }
    project.write("prereg/s.toml", format!("\u{feff}# a comment\n{STUDY}").replace('\n', "\r\n"));
    project.run().exits(0);
}

#[test]
fn a_run_killed_halfway_resumes_to_the_same_result_at_any_jobs() {
    let unbroken = verdict(&Project::with(STUDY), 0);
    for jobs in [1, 2, 7] {
        let project = Project::with(STUDY);
        project.edit(
            "arm.sh",
            "x=$(( (seed * 7919",
            "while [ $seed -ge 2024 ] && [ -e hold ]; do sleep 0.01; done\nx=$(( (seed * 7919",
        );
        let mut run = project.write("hold", "").spawn(&format!("run prereg/s.toml --jobs {jobs}"));
        wait_until("half has run", || {
            project.lines("calls.log").iter().any(|call| call.ends_with("2024"))
        });
        run.kill().unwrap();
        run.wait().unwrap();
        std::fs::remove_file(project.path("hold")).unwrap();
        let resumed = verdict(&project, 0);
        assert_eq!(
            (&resumed["estimates"], &resumed["hashes"]["rows"]),
            (&unbroken["estimates"], &unbroken["hashes"]["rows"])
        );
        assert!(resumed["attempts"]["interrupted"].as_u64().unwrap() > 0);
    }
}

#[test]
fn paths_start_at_the_project_root_wherever_the_command_is_typed() {
    let project = Project::with(STUDY);
    let mut command = project.command("run s.toml");
    crate::Ran::of(command.current_dir(project.path("prereg")).spawn().unwrap()).exits(0);
    assert!(project.path("results/s/verdict.json").exists() && project.path("calls.log").exists());
}

#[test]
fn a_tune_cohort_shows_everything_and_a_stop_is_partial() {
    let project = Project::with(&format!(
        "{STUDY}[cohorts.try]\nrole = \"tune\"\nseeds = [7, 8, 9]\narms = [\"new\"]\n"
    ));
    let tuned = project.foreword("run prereg/s.toml --cohort try --json").exits(0).json();
    assert_eq!(tuned["arms"]["new"]["score"]["rows"], 3);
    assert_eq!(project.lines("calls.log").len(), 3);
    project.foreword("run prereg/s.toml --cohort tri").exits(2).says("did you mean `try`");

    project.edit("arm.sh", "seed=$1 shift=$2", "seed=$1 shift=$2\n[ $seed -ne 2020 ] || exit 9");
    project.run().exits(6).says("seed 2020");
    project.foreword("stop prereg/s.toml --reason broken").exits(0);
    let stopped = verdict(&project, 3);
    assert_eq!(
        (&stopped["validity"], &stopped["outcome"]),
        (&"partial".into(), &"inconclusive".into())
    );
    assert_eq!(
        (&stopped["units"]["analysed"], &stopped["estimates"]["gain"]["n"]),
        (&20.into(), &20.into())
    );
}

#[test]
fn a_running_study_is_stopped_from_another_terminal() {
    let project = Project::with(STUDY);
    project.edit(
        "arm.sh",
        "x=$(( (seed * 7919",
        "[ $seed -ne 2020 ] || sleep 100\nx=$(( (seed * 7919",
    );
    let run = project.spawn("run prereg/s.toml --json --jobs 3");
    wait_until("the slow unit has begun", || {
        project.lines("calls.log").iter().any(|call| call.ends_with("2020"))
    });
    project.run().exits(4).says("running elsewhere");
    project.foreword("stop prereg/s.toml --reason enough").exits(0);
    let stopped = crate::Ran::of(run).exits(3).json();
    assert_eq!(stopped["stopped"], "enough");
    assert!(stopped["units"]["analysed"].as_u64().unwrap() <= 20);
    assert_eq!(verdict(&project, 3), stopped);
}

/// A run that has stopped at seed 2020, and goes on once `mended` exists.
fn halfway(study: &str) -> Project {
    let project = Project::with(study);
    project.edit("arm.sh", "shift=$2", "shift=$2\n[ $seed -ne 2020 ] || [ -e mended ] || exit 9");
    project.run().exits(6);
    project.write("mended", "");
    project
}

#[test]
fn an_amendment_that_reorders_the_arms_does_not_swap_their_rows() {
    let project = halfway(STUDY);
    let base = "[arms.base]\nparams = { shift = 0 }\n";
    project.write("prereg/s.toml", edited(&edited(STUDY, base, ""), "Is new", "Is the new") + base);
    project.foreword("amend prereg/s.toml --reason wording").exits(0);
    assert_eq!(verdict(&project, 0)["estimates"], verdict(&Project::with(STUDY), 0)["estimates"]);
}

#[test]
fn a_hypothesis_cannot_be_removed_by_naming_it_like_prose() {
    let project =
        halfway(&format!("{STUDY}[hypotheses.\"ahead.claim\"]\npass = 'point(gain) > 99'\n"));
    project.write("prereg/s.toml", STUDY).foreword("amend prereg/s.toml --reason typo").exits(4);
}

#[test]
fn a_rule_never_reads_a_condition_in_place_of_what_the_arm_reported() {
    let study = edited(STUDY, "[run]", "[run]\nconditions = { ok = [1] }");
    let project = Project::with(&format!("{study}[validity]\nechoed = 'all(new.ok == ok)'\n"));
    project.run().exits(6).says("it reports ok = 0, but was given 1");
}

fn without_pilot(study: &str) -> String {
    edited(study, "[cohorts.pilot]\nrole = \"pilot\"\nseeds = { start = 1000, count = 16 }\n", "")
}

#[test]
fn plan_takes_a_frozen_study_with_no_pilot_as_far_as_its_gate() {
    let project = Project::with(&format!("{}[analysis]\nlooks = 3\n", without_pilot(STUDY)));
    project.foreword("freeze prereg/s.toml").exits(0);
    assert!(!project.path("calls.log").exists());
    assert_eq!(project.foreword("plan prereg/s.toml --json").exits(0).json()["pilot_units"], 16);
    assert!(project.lines("calls.log").len() == 32 && project.events("s", "look").is_empty());
    verdict(&project, 0);
}

#[test]
fn a_refused_study_that_is_then_stopped_repeats_its_verdict() {
    let project =
        Project::with(&edited(&without_pilot(STUDY), "target_effect = 25", "target_effect = 1"));
    project.run().exits(4);
    project.foreword("stop prereg/s.toml --reason costly").exits(0);
    assert_eq!(verdict(&project, 3)["units"]["analysed"], 16);
}

#[test]
fn plan_gives_the_floor_of_existing_files_and_records_nothing() {
    let rows = crate::table(&[("x", crate::sample(50, 3.0, 10.0, 1))]);
    let project = crate::of_table(
        &rows,
        &(crate::mean_of("x", 2.0) + &crate::hypothesis("h", "lower(x) > 0")),
    );
    let plan = project.foreword("plan prereg/s.toml --json").exits(4).json();
    assert!(!project.path("results").exists());
    assert_eq!(plan["estimates"], project.run().exits(4).json()["estimates"]);
}
