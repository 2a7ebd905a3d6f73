//! Units, workers and batches give the same rows.

use crate::common::{Project, Ran, arms::*};

#[test]
fn every_mode_gives_the_same_findings() {
    let expected = plain_verdict(40);
    for project in [
        Project::scripted(40, r#"echo '{"score": 0}'; row > "$3""#)
            .changing("{seed}", "{seed} {out}"),
        Project::with_workers(40, "echo thinking; row"),
        Project::with_batches(40, "row"),
        Project::with_batches(40, "row").running("batch_size = 7"),
    ] {
        assert_eq!(findings(&project.run().exits(0).json()), findings(&expected));
        project.audits_clean();
    }
}

#[test]
fn a_python_worker_is_five_lines_and_starts_once_in_each_slot() {
    let worker = r#"import json, sys
open("starts.log", "a").write(sys.argv[1] + "\n")
for line in sys.stdin:
    seed = json.loads(line)["seed"]
    print(json.dumps({"seed": seed, "score": seed * 3 % 7 if sys.argv[1] == "a" else seed * 5 % 11}), flush=True)
"#;
    let project = Project::with_workers(3000, "").changing("sh arm.sh", "python3 worker.py");
    project.write("worker.py", worker);
    let verdict = project.run_with("--jobs 2").exits(0).json();
    assert_eq!(verdict["attempts"]["started"], 6000);
    assert!(project.lines("starts.log").len() <= 4);
    let is_right = |row: &serde_json::Value| row["score"] == row["seed"].as_u64().unwrap() * 5 % 11;
    assert_eq!(project.rows("b").into_iter().filter(is_right).count(), 3000);
}

#[test]
fn a_worker_that_dies_hangs_or_echoes_another_seed_fails_that_attempt_alone() {
    let script = r#"note
        [ $arm$seed = a20 ] && once die && exit 9
        [ $arm$seed = b30 ] && once hang && hang
        [ $arm$seed = a40 ] && once echo && seed=41
        row"#;
    let project = Project::with_workers(60, script).running("retries = 1\ntimeout = \"3s\"");
    let verdict = project.run_with("--jobs 1").exits(0).json();
    assert_eq!(findings(&verdict), findings(&plain_verdict(60)));
    let describe = |event: &serde_json::Value| format!("{} {}", event["units"], event["cause"]);
    let mut failures: Vec<_> = project.events("s", "failure").iter().map(describe).collect();
    failures.sort();
    assert_eq!(
        failures,
        [
            r#"[20] "exited with code 9 before it answered""#,
            r#"[30] "timed out after 3s""#,
            r#"[40] "was asked for seed 40 and answered for seed 41""#
        ]
    );
    assert_eq!(project.lines("starts.log").len(), 5);
    wait_for_the_end_of(&project.wait_for_hanging(1));
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_that_never_echoes_does_not_hang_the_run() {
    let project = Project::with_workers(4, r#"echo '{"score": 1}'"#);
    project.run().exits(6).says("does not echo `seed`");
}

#[test]
fn a_workers_request_names_the_condition() {
    let script = r#"while read -r request; do
        echo "$request" >> "requests.$arm"; echo "${request%?}, \"score\": $((${#request} + n))}"; n=$((n + 1))
        done"#;
    let project = Project::scripted(2, script)
        .changing(" {seed}\"", "\"")
        .running("mode = \"worker\"\nconditions = { task = [\"x\", \"yy\"] }");
    project.run_with("--jobs 1").exits(0);
    let expected = [r#"{"seed": 1, "task": "x"}"#, r#"{"seed": 1, "task": "yy"}"#];
    assert_eq!(project.lines("requests.a")[..2], expected);
}

#[test]
fn a_batch_is_the_cohort_or_a_block_of_it() {
    let whole = Project::with_batches(10, "row");
    whole.run_with("--jobs 1").exits(0);
    assert_eq!(whole.lines("starts.log"), ["a 1 10", "b 1 10"]);

    let blocks = Project::with_batches(10, "row").running("batch_size = 4");
    blocks.run_with("--jobs 1").exits(0);
    let mut starts = blocks.lines("starts.log");
    starts.sort();
    assert_eq!(starts, ["a 1 4", "a 5 4", "a 9 2", "b 1 4", "b 5 4", "b 9 2"]);
}

#[test]
fn a_batch_runs_again_only_for_the_units_that_it_left_out() {
    let project = Project::with_batches(6, "[ $arm$seed = b4 ] && once x || row");
    project.run().exits(6).says("arm `b`").says("seed 4");
    assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(6)));
    assert_eq!(project.lines("starts.log")[2..], ["b 4 1"]);
}

#[test]
fn a_harness_may_take_a_list_and_name_its_own_file() {
    let script = r#"mkdir "$3/run-$$"; echo '{}' > "$3/run-$$/config.json"
        { echo 'doc;score'; while read -r seed; do echo "$seed;$(score)"; done < "$2"; } > "$3/run-$$/samples.csv""#;
    let project = Project::scripted(5, script)
        .changing("{seed}", "{units} {out}")
        .running("mode = \"batch\"\noutput = \"*/samples.*\"\nid = \"doc\"");
    assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(5)));
}

#[test]
fn start_is_refused_where_a_range_would_span_seeds_outside_the_cohort() {
    let project = Project::with_batches(1, "row").changing("{ start = 1, count = 1 }", "[3, 4, 9]");
    project.run().exits(2).says("{start}").says("{units}");
}

#[test]
fn an_unreadable_batch_names_its_line_and_no_path_of_this_machine() {
    let project = Project::with_batches(3, "row; row");
    project.run().exits(6).says("{out}:2");
    let root = project.root().to_str().unwrap();
    assert!(!project.read("results/s/log.jsonl").contains(root));
}

#[test]
fn a_program_is_found_on_path_as_the_system_finds_it() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let scores = |path: &str, keys: &str| {
        let project = Project::scripted(3, "")
            .changing("sh arm.sh", "scorer")
            .running("inputs = []")
            .running(keys);
        project.write("folder/scorer/file", "");
        let scripts = [
            ("stale", "/gone/sh", 0o755),
            ("plain", "/bin/sh", 0o644),
            ("near", "/bin/sh", 0o755),
            ("far", "/bin/sh", 0o755),
        ];
        for (score, (folder, shell, mode)) in scripts.into_iter().enumerate() {
            let file = format!("{folder}/scorer");
            project.write(&file, format!("#!{shell}\necho '{{\"score\": {score}}}'\n"));
            fs::set_permissions(project.path(&file), fs::Permissions::from_mode(mode)).unwrap();
        }
        // Relative folders start from the project's root, wherever foreword was called.
        let mut run = project.command("run s.toml");
        run.current_dir(project.path("prereg")).env("PATH", path);
        Ran::of(run.spawn().unwrap()).exits(0);
        Vec::from_iter(project.rows("a").iter().map(|row| row["score"].as_u64().unwrap()))
    };
    assert_eq!(scores("folder:plain:near:far", ""), [2, 2, 2]);
    assert_eq!(scores("stale:far:near", ""), [3, 3, 3]);
    assert_eq!(scores("near", "env = { PATH = \"far:near\" }"), [3, 3, 3]);
}

#[test]
fn a_program_is_called_by_the_name_that_the_study_gives_it() {
    let command = r#"sh -c 'echo $0 >> names.log; sh arm.sh a 1'"#;
    let project = Project::scripted(2, "row")
        .changing("sh arm.sh {arm} {seed}", command)
        .running("inputs = []");
    project.run().exits(0);
    assert_eq!(project.lines("names.log"), ["sh"; 4]);
}
