//! Ways in which a run could measure the wrong thing.

use std::process::Child;

use serde_json::Value as Json;

use crate::common::{Project, Ran, STUDY, arms::*, edited, wait_until};

const AHEAD: &str = "[hypotheses.ahead]\nclaim = \"b is ahead.\"\npass = \"lower(gain) > 0\"";

fn gated(project: Project, target: f64) -> Project {
    project.adding(&format!("target_effect = {target}\n{AHEAD}"))
}

fn field(project: &Project, arm: &str, name: &str) -> Vec<f64> {
    project.rows(arm).iter().map(|row| row[name].as_f64().unwrap()).collect()
}

fn stop(project: &Project, runner: Child) -> Json {
    project.foreword("stop prereg/s.toml --reason enough");
    Ran::of(runner).json()
}

#[test]
fn a_run_stopped_halfway_analyses_only_the_complete_prefix() {
    // Seed 5 is the long game with the high score. Every later one finishes before it.
    let project = Project::scripted(12, "[ $arm$seed = b5 ] && hang; row");
    let runner = project.start("--jobs 2");
    wait_until("the rest are done", || project.rows("a").len() + project.rows("b").len() == 23);
    let verdict = stop(&project, runner);
    assert_eq!(verdict["validity"], "partial");
    assert_eq!(verdict["units"]["analysed"], 4);
    assert_eq!(verdict["hashes"]["rows"], plain_verdict(4)["hashes"]["rows"]);
    wait_for_the_end_of(&project.wait_for_hanging(1));
    project.audits_clean();
}

#[test]
fn identical_arms_on_a_slowing_machine_have_no_winner() {
    // Each call takes one second more than the one before, by the arm's own clock.
    let script = r#"note; echo "{\"seed\": $seed, \"wall_seconds\": $(wc -l < calls.log)}""#;
    for project in [Project::scripted(40, script), Project::with_workers(40, script)] {
        let project = project.changing("b.score - a.score", "b.wall_seconds - a.wall_seconds");
        let gain = &project.run().exits(0).json()["estimates"]["gain"];
        assert_eq!([&gain["value"], &gain["wins"], &gain["losses"]], [0.0, 20.0, 20.0]);
        assert_eq!(project.lines("calls.log")[..4], ["a 1", "b 1", "b 2", "a 2"]);
    }
}

#[test]
fn each_arm_has_its_own_peak_memory_and_not_the_runners() {
    // A row of 40 MB makes the runner large, as a long cohort would.
    let script = r#"[ $arm = b ] && exec echo '{"score": 1}'
        exec python3 -c 'x = b"x" * (200 << 20); print("{\"score\": 1, \"log\": \"%s\"}" % ("x" * (40 << 20)))'"#;
    let project = Project::scripted(3, script)
        .changing("b.score - a.score", "b.max_rss_bytes - a.max_rss_bytes + b.score - a.score");
    project.run().exits(0);
    let (large, tiny) =
        (field(&project, "a", "max_rss_bytes"), field(&project, "b", "max_rss_bytes"));
    assert!(large.iter().all(|&peak| peak > 200e6), "{large:?}");
    assert!(tiny.iter().all(|&peak| peak > 0.0 && peak < 6e6), "{tiny:?}");
}

#[test]
fn a_timing_study_needs_no_row_and_tells_waiting_from_working() {
    let spin = "exec python3 -c 'import time\nwhile time.process_time() < 0.3: pass'";
    let project = Project::scripted(2, &format!("[ $arm = a ] && exec sleep 0.3; {spin}"))
        .changing(" {seed}", "")
        .changing("seeds = { start = 1, count = 2 }", "count = 2")
        .changing("b.score - a.score", "b.cpu_seconds - a.cpu_seconds");
    project.run().exits(0);
    assert!(field(&project, "a", "wall_seconds").iter().all(|&wall| wall >= 0.3));
    assert!(field(&project, "a", "cpu_seconds").iter().all(|&cpu| cpu < 0.2));
    assert!(field(&project, "b", "cpu_seconds").iter().all(|&cpu| cpu >= 0.3));
}

#[test]
fn the_time_of_an_arm_that_fails_is_no_measurement() {
    let project = Project::scripted(20, "[ $arm = b ] && exit 1; sleep 0.05")
        .changing("b.score - a.score", "a.wall_seconds - b.wall_seconds");
    let project = gated(project, 0.04);
    project.run().exits(6).says("exited with code 1");
    assert!(project.rows("b").is_empty());
}

#[test]
fn a_timed_arm_gets_its_grace_period_and_leaves_no_survivor() {
    let project = Project::scripted(2, "trap 'sleep 0.2; touch tidied; exit' TERM; hang")
        .changing("b.score - a.score", "b.wall_seconds - a.wall_seconds")
        .running(r#"timeout = "2s""#);
    project.run().exits(6).says("timed out");
    assert!(project.path("tidied").exists());
    wait_for_the_end_of(&project.wait_for_hanging(1));
}

#[test]
fn a_candidate_that_crashes_on_its_hardest_items_does_not_pass() {
    // b is a little ahead wherever it finishes.
    let script = r#"[ $arm = b ] && [ $seed -gt 40 ] && exit 139
        [ $arm = b ] && echo "{\"score\": $(($(score) + 1))}" || row"#;
    let project = gated(Project::scripted(50, script), 3.0);
    project.run().exits(6).says("seed 41");
    assert!(!project.path("results/s/verdict.json").exists());

    let dropping =
        gated(Project::scripted(50, script).running("on_failure = { drop = 0.02 }"), 3.0);
    dropping.run().exits(5);
}

#[test]
fn an_arm_that_ignores_its_seed_is_named() {
    let project = Project::with(STUDY);
    project.write("arm.sh", r#"echo "{\"score\": $2}""#);
    project.run().exits(4).says("same");
    assert!(project.rows("new").is_empty());
}

#[test]
fn arms_that_agree_on_every_unit_have_no_power() {
    let project = Project::with(STUDY);
    project.write("arm.sh", r#"echo "{\"score\": $(($1 * $1 % 97))}""#);
    project.run().exits(4).says("agree");
    assert!(project.rows("new").is_empty());
}

#[test]
fn repeats_of_an_item_are_refused_or_count_once() {
    let script = r#"echo item,epoch,score > "$3"
        while read -r item; do for epoch in $(seq 10); do
        seed=$((${item#q} * epoch)); echo "$item,$epoch,$(score)"; done; done < "$2" >> "$3""#;
    let items: Vec<_> = (1..=20).map(|number| format!("q{number}")).collect();
    let project = || {
        Project::scripted(1, script)
            .changing("{seed}", "{units} {out}")
            .changing("seeds = { start = 1, count = 1 }", &format!("items = {items:?}"))
            .running(r#"mode = "batch""#)
    };
    project().run().exits(6).says("row_id");
    let verdict = project().running(r#"row_id = "epoch""#).run().exits(0).json();
    assert_eq!(verdict["estimates"]["gain"]["n"], 20);

    let listed = project().changing(r#""q2""#, r#""q1""#);
    listed.run().exits(2).says("q1");
}

#[test]
fn a_stride_leases_every_seed_that_a_unit_uses() {
    let project = Project::scripted(3, "note; row").changing("count = 3", "count = 3, stride = 4");
    project.run_with("--jobs 1").exits(0);
    assert_eq!(field(&project, "a", "seed"), [1.0, 5.0, 9.0]);
    let next = |start: u32| {
        let study = edited(&project.read(STUDY_FILE), "start = 1,", &format!("start = {start},"));
        project.write("prereg/next.toml", study).foreword("run prereg/next.toml")
    };
    next(12).exits(4);
    next(13).exits(0);
}
