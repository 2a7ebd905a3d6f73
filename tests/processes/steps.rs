//! `build`, `preflight` and `[budget]`.

use rustix::process::Signal;

use crate::common::{Project, Ran, arms::*};

fn built_by(build: &str) -> Project {
    let project = Project::scripted(4, "[ $seed = 3 ] && [ ! -e mended ] && exit 1; row")
        .changing("sh arm.sh", "sh built.sh")
        .running("build = \"sh build\"\ninputs = []");
    project.write("build", build);
    project
}

#[test]
fn the_build_runs_first_and_is_skipped_while_the_pins_match() {
    let project = built_by("echo compiling; echo x >> builds.log; cp arm.sh built.sh");
    let ran = project.run().exits(6);
    assert!(ran.stderr.contains("compiling") && !ran.stdout.contains("compiling"));
    project.run().exits(6);
    assert_eq!(project.lines("builds.log").len(), 1);

    std::fs::remove_file(project.path("built.sh")).unwrap();
    project.write("mended", "").run().exits(0);
    assert_eq!(project.lines("builds.log").len(), 2);
}

#[test]
fn a_failed_build_opens_no_unit() {
    let project = built_by("echo 'syntax error' >&2; exit 1");
    project.run().exits(2).says("syntax error").says("exited with code 1");
    assert!(project.events("s", "attempts").is_empty());
}

#[test]
fn an_interrupted_build_leaves_no_survivor() {
    let project = built_by("sleep 600 & echo $$ $! >> hanging; wait");
    let runner = project.start("");
    let pids = project.wait_for_hanging(1);
    signal(&runner, Signal::INT);
    Ran::of(runner).exits(6);
    wait_for_the_end_of(&pids);
}

#[test]
fn a_failed_preflight_refuses_the_run_before_any_unit_is_opened() {
    let project =
        Project::scripted(2, "note; row").running(r#"preflight = ["true", "test -e ready"]"#);
    project.run().exits(4).says("test -e ready");
    assert!(project.lines("calls.log").is_empty() && project.events("s", "attempts").is_empty());
    assert_eq!(project.write("ready", "").run().exits(0).json()["evidence"], "fresh");
}

#[test]
fn the_wall_budget_interrupts_the_run_and_it_resumes() {
    let project = Project::scripted(4, "[ $seed = 2 ] && [ ! -e mended ] && hang; row");
    let project = project.adding("[budget]\nwall = \"3s\"");
    project.run().exits(6).says("budget");
    wait_for_the_end_of(&project.wait_for_hanging(1));
    let verdict = project.write("mended", "").run().exits(0).json();
    assert_eq!(findings(&verdict), findings(&plain_verdict(4)));
    assert_eq!(verdict["attempts"]["failed"], 0);
}

#[test]
fn jobs_is_how_many_arms_run_at_once() {
    // Each arm waits until three have begun, and fails if it finds a fourth at work.
    let script = r#"note; mkdir "at-work.$arm$seed"
        until [ $(wc -l < calls.log) -ge 3 ]; do sleep 0.01; done
        set -- at-work.*; [ $# -le 3 ] && row; rmdir "at-work.$arm$seed""#;
    Project::scripted(12, script).adding("[budget]\njobs = 3").run().exits(0);
}

#[test]
fn no_unit_starts_above_the_load_limit() {
    // The load average is sampled every few seconds, so on an idle machine it must be raised first.
    crate::common::wait_until("there is some load", || {
        std::hint::black_box((0..20_000_000u64).map(std::hint::black_box).max());
        foreword::exec::load_average() > 0.05
    });
    let project =
        Project::scripted(2, "note; row").adding("[budget]\nmax_load = 0.001\nwall = \"2s\"");
    project.run().exits(6).says("max_load");
    assert!(project.lines("calls.log").is_empty());
}
