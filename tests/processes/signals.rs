//! Children, signals, crashes and a full disk.

use std::{
    fs::{self, OpenOptions},
    io::Write,
    process::{Command, Stdio},
};

use rustix::process::Signal;

use crate::common::{Project, Ran, arms::*, wait_until};

const HANGS_ONCE: &str = "note; [ $arm$seed = a3 ] && once hang && hang; row";

/// Waits until arm `a` hangs on seed 3, with the two seeds before it on record.
fn wait_for_seed_three(project: &Project) -> Vec<u32> {
    let pids = project.wait_for_hanging(1);
    let recorded =
        || project.events("s", "rows").iter().flat_map(|rows| rows["lines"].as_u64()).sum::<u64>();
    wait_until("two units are recorded", || recorded() >= 4);
    pids
}

#[test]
fn a_background_child_ends_with_its_unit() {
    let project = Project::scripted(2, "sleep 600 & echo $! >> hanging; row");
    project.run().exits(0);
    wait_for_the_end_of(&project.wait_for_hanging(4));
}

#[test]
fn a_signal_interrupts_the_unit_and_leaves_no_survivor() {
    for each in [Signal::TERM, Signal::INT] {
        // A failure would be scored, and this arm even prints a row on its way out.
        let script = format!("trap 'sleep 0.2; touch tidied; row; exit' TERM\n{HANGS_ONCE}");
        let project =
            Project::scripted(4, &script).running("on_failure = { score = { score = 0 } }");
        let runner = project.start("--jobs 1");
        let pids = wait_for_seed_three(&project);
        signal(&runner, each);
        Ran::of(runner).exits(6).says("interrupted");
        wait_for_the_end_of(&pids);
        assert!(project.path("tidied").exists());
        assert_eq!(project.rows("a").len(), 2);

        let verdict = project.run().exits(0).json();
        assert_eq!(findings(&verdict), findings(&plain_verdict(4)));
        assert_eq!(verdict["attempts"]["failed"], 0);
        assert_eq!(project.repeated_calls(), ["a 3"]);
    }
}

#[test]
fn an_arm_that_ignores_term_is_killed_in_every_mode() {
    let script = "trap '' TERM; hang";
    let projects = [Project::scripted, Project::with_workers, Project::with_batches];
    let projects = projects.map(|project| project(2, script));
    let runners = projects.each_ref().map(|project| project.start("--jobs 1"));
    let pids = projects.each_ref().map(|project| project.wait_for_hanging(1));
    runners.iter().for_each(|runner| signal(runner, Signal::TERM));
    for (runner, pids) in runners.into_iter().zip(pids) {
        Ran::of(runner).exits(6);
        wait_for_the_end_of(&pids);
    }
}

#[test]
fn a_shutdown_that_reaches_the_arm_first_fails_no_unit() {
    let script = "[ $arm$seed = a3 ] && once x && (kill $$; sleep 0.02; kill $PPID); row";
    let project = Project::scripted(4, script).running("on_failure = { score = { score = 0 } }");
    project.run_with("--jobs 1").exits(6).says("interrupted");
    assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(4)));
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let project = Project::scripted(2, "kill -HUP $PPID; row");
    through_shell(&project, r#"exec nohup "$0" run prereg/s.toml"#).exits(0);
}

#[test]
fn a_killed_run_resumes_past_half_a_line_and_repeats_nothing_finished() {
    let project = Project::scripted(6, HANGS_ONCE);
    let runner = project.start("--jobs 1");
    let pids = wait_for_seed_three(&project);
    signal(&runner, Signal::KILL);
    assert_eq!(Ran::of(runner).code, None);
    for file in ["results/s/log.jsonl", "results/s/rows/main/a.jsonl"] {
        let mut file = OpenOptions::new().append(true).open(project.path(file)).unwrap();
        file.write_all(br#"{"score":9"#).unwrap();
    }
    assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(6)));
    assert_eq!(project.repeated_calls(), ["a 3"]);
    project.audits_clean();
    if cfg!(target_os = "linux") {
        wait_for_the_end_of(&pids);
    }
}

#[test]
fn an_arm_left_behind_cannot_write_into_a_later_attempt() {
    // The orphan leaves its group. It writes after the second attempt has, and before that ends.
    let orphan = r#"import os, sys, time
os.setsid()
open("orphaned", "w")
while not os.path.exists("second"): time.sleep(0.01)
open(sys.argv[1], "w").write('{"score": 1000}')
open("spoilt", "w")"#;
    let script = r#"once first && python3 orphan.py "$3" >/dev/null 2>&1
        row > "$3"; touch second; until [ -e spoilt ]; do sleep 0.01; done"#;
    let project = Project::scripted(2, script).changing("{seed}", "{seed} {out}");
    project.write("orphan.py", orphan);
    let runner = project.start("--jobs 1");
    wait_until("the orphan has left", || project.path("orphaned").exists());
    signal(&runner, Signal::KILL);
    Ran::of(runner);
    let verdict = project.run_with("--jobs 1").exits(0).json();
    assert_eq!(findings(&verdict), findings(&plain_verdict(2)));
}

#[test]
fn no_process_id_is_stored_for_a_later_command_to_signal() {
    let project = Project::scripted(4, HANGS_ONCE);
    let runner = project.start("--jobs 1");
    let mut pids = wait_for_seed_three(&project);
    pids.push(runner.id());
    signal(&runner, Signal::KILL);
    Ran::of(runner);

    // Wherever an id was stored, it now belongs to a bystander.
    let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
    let stored =
        ignore::WalkBuilder::new(project.path(".foreword")).standard_filters(false).build();
    for file in stored.map(|file| file.unwrap().into_path()).filter(|file| file.is_file()) {
        let text = fs::read_to_string(&file).unwrap();
        let words = text.split_inclusive(|letter: char| !letter.is_alphanumeric());
        let reassign = |word: &str| {
            let digits = word.trim_end_matches(|letter: char| !letter.is_alphanumeric());
            match digits.parse().is_ok_and(|pid| pids.contains(&pid)) {
                true => word.replace(digits, &bystander.id().to_string()),
                false => word.to_owned(),
            }
        };
        fs::write(&file, words.map(reassign).collect::<String>()).unwrap();
    }
    let stopped = project.foreword("stop prereg/s.toml --reason crashed --json");
    let untouched = bystander.try_wait().unwrap().is_none();
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    assert!(untouched);
    assert_eq!(stopped.json()["validity"], "partial");
}

/// Runs `script` in the project, with the binary as `$0`.
fn through_shell(project: &Project, script: &str) -> Ran {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_foreword")]).current_dir(project.root());
    Ran::of(
        shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
    )
}

#[test]
fn a_record_that_cannot_grow_still_audits_and_resumes() {
    let project = Project::scripted(200, "row");
    through_shell(&project, r#"ulimit -f 24; exec "$0" run prereg/s.toml"#)
        .exits(2)
        .says("make room");
    project.audits_clean();
    assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(200)));
    project.audits_clean();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "mounts a small file system, which not every user may"]
fn a_full_disk_scores_no_unit_and_the_run_resumes_once_there_is_room() {
    let script = r#"[ $arm$seed = a3 ] && once x && cat /dev/zero > results/filler; row > "$3""#;
    let project = Project::scripted(6, script)
        .changing("{seed}", "{seed} {out}")
        .running("on_failure = { score = { score = 0 } }");
    project.write(
        "steps",
        r#"mkdir results && mount -t tmpfs -o size=1m none results || exit 90
        "$1" run prereg/s.toml --jobs 1 >&2 && exit 91
        "$1" audit >&2 || exit 92
        rm results/filler
        "$1" run prereg/s.toml --json && "$1" audit >&2"#,
    );
    let ran = through_shell(&project, r#"unshare --mount --map-root-user sh steps "$0""#);
    let verdict = ran.exits(0).says("No space left").json();
    assert_eq!(findings(&verdict), findings(&plain_verdict(6)));
}
