use serde_json::Value as Json;

use crate::common::{ARM, Project, Ran, STUDY, edited, wait_until};

/// Asks both ways, which must agree.
#[track_caller]
fn assert_state(project: &Project, state: &str, next: &str) -> Json {
    let one = project.foreword("status prereg/s.toml --json").exits(0).json();
    let all = project.foreword("status --json").exits(0).json();
    let listed = all["studies"].as_array().unwrap().iter().find(|own| own["study"] == "s").unwrap();
    for own in [&one, listed] {
        assert_eq!(own["state"], state, "{own:#}");
        assert!(own["next"].as_str().unwrap().starts_with(next), "{own:#}");
    }
    one
}

#[test]
fn follows_a_study_through_its_life() {
    let project = Project::with(&edited(STUDY, "target_effect = 25", "target_effect = 2"));
    assert_state(&project, "never-run", "foreword run prereg/s.toml");
    assert!(!project.path(".foreword").exists() && !project.path("results").exists());
    project.run().exits(4);
    assert_state(&project, "refused", "foreword run");
    project.foreword("status").says("against a target of 2; the study needs");
    project.edit("prereg/s.toml", "target_effect = 2", "target_effect = 25");
    assert_state(&project, "draft", "foreword run");
    project.foreword("plan prereg/s.toml").exits(0);
    assert_state(&project, "piloted", "foreword run");
    project.foreword("freeze prereg/s.toml").exits(0);
    assert_state(&project, "frozen", "foreword run");
    project.edit("prereg/s.toml", "target_effect = 25", "target_effect = 26");
    assert_state(&project, "edited", "foreword amend");
    project.foreword("amend prereg/s.toml --reason more").exits(0);
    project.write("arm.sh", format!("{ARM}# edited\n"));
    assert_state(&project, "edited", "foreword amend");
    project.write("arm.sh", ARM).run().exits(0);
    assert_eq!(assert_state(&project, "verdict", "foreword report")["outcome"], "pass");
    project.edit("prereg/s.toml", "format = 1", "format = 1 # a comment");
    assert_state(&project, "verdict", "foreword report");
    project.edit("prereg/s.toml", "> 0", "> 1");
    assert_state(&project, "edited", "diff results/s/prereg.toml prereg/s.toml");
    project.edit("prereg/s.toml", "> 1", "> 0");

    let moved =
        edited(&edited(STUDY, "start = 1000", "start = 5000"), "start = 2000", "start = 6000");
    project
        .write("prereg/t.toml", format!("supersedes = \"s\"\n{moved}"))
        .foreword("freeze prereg/t.toml")
        .exits(0);
    assert_state(&project, "superseded", "foreword report");
    project.foreword("withdraw prereg/s.toml --reason wrong").exits(0);
    assert_state(&project, "withdrawn", "foreword report");
}

#[test]
fn shows_a_run_from_outside_and_never_its_effect() {
    let project = Project::with(STUDY);
    let wait = "while [ $1 -ge 2010 ] && [ ! -e go ]; do sleep 0.02; done\n";
    project.write("arm.sh", format!("{wait}{ARM}"));
    let mut run = project.spawn("run prereg/s.toml --jobs 1");
    let progress =
        || project.foreword("status prereg/s.toml --json").exits(0).json()["progress"].clone();
    wait_until("ten units are in", || {
        let progress = progress();
        progress["cohort"] == "main" && progress["done"] == 10
    });
    let status = assert_state(&project, "running", "foreword status");
    let text = project.foreword("status");
    run.kill().unwrap();
    Ran::of(run);
    let number = |key: &str| status["progress"][key].as_f64().unwrap();
    assert!((number("units_per_second") * number("seconds_left") - 38.0).abs() < 1e-6);
    text.says("10 of 48 units done").says("left").never_says("gain").never_says("score");

    wait_until("the lock is free", || progress()["seconds_left"].is_null());
    assert_eq!(assert_state(&project, "interrupted", "foreword run")["progress"]["done"], 10);
    project.write("go", "").run().exits(0);
}

#[test]
fn names_a_failed_unit() {
    for (seed, cohort) in [(1003, "pilot"), (2003, "main")] {
        let project = Project::with(STUDY);
        project.write("arm.sh", format!("[ $1 = {seed} ] && exit 9\n{ARM}")).run().exits(6);
        assert_eq!(
            assert_state(&project, "failed-unit", "foreword run")["progress"]["cohort"],
            cohort
        );
        project.foreword("status").says(&format!("failed on unit {seed}: exited with code 9"));
    }
}

#[test]
fn a_broken_file_or_record_is_a_state_and_not_an_error() {
    let project = Project::with(&edited(STUDY, "target_effect", "target_efect"));
    assert_state(&project, "broken", "foreword check");
    project.foreword("status").says("Line 23: unknown key");
    project.write("prereg/s.toml", STUDY).foreword("freeze prereg/s.toml").exits(0);
    std::fs::remove_file(project.path("prereg/s.toml")).unwrap();
    assert_state(&project, "broken", "foreword check");
    project.edit("results/s/log.jsonl", "Is new ahead?", "Is old ahead?");
    assert_state(&project, "damaged", "foreword audit results/s");
    project.foreword("status prereg/absent.toml").exits(2).says("there is no file");
    Project::empty().foreword("status").exits(0).says("foreword new");
}

#[test]
fn the_listing_does_not_read_a_finished_studys_rows() {
    let project = Project::with(STUDY);
    project.run().exits(0);
    project.write("results/s/rows/main/new.jsonl", "not rows");
    assert_eq!(project.foreword("status --json").exits(0).json()["studies"][0]["state"], "verdict");
    project.foreword("status prereg/s.toml").exits(0).says("damaged");
}
