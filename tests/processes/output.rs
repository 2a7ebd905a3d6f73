//! What an arm prints, reads and is given.

use std::{fs, process::Stdio};

use crate::common::{Project, Ran, arms::*};

#[test]
fn the_row_is_found_among_a_banner_a_log_line_and_a_progress_bar() {
    let script = r#"echo 'Simulator 2.1'; echo '{"level": "info", "seed": 99}'
        printf '\r 10%%\r 99%%'; row; echo '{"level": "info", "message": "done"}'; printf bye"#;
    let project = Project::scripted(3, script);
    assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(3)));
}

#[test]
#[cfg(target_os = "linux")]
fn chatter_without_a_newline_costs_no_row_and_no_memory() {
    // The arm reports its runner's peak memory in kilobytes, after the flood has been read.
    let script = r#"[ $seed = 2 ] && head -c 100000000 /dev/zero | tee /dev/stderr; echo
        echo "{\"score\": $(awk '/VmHWM/ { print $2 }' /proc/$PPID/status)}""#;
    let project = Project::scripted(2, script);
    project.run_with("--jobs 1").exits(0);
    let peaks: Vec<_> =
        project.rows("a").iter().map(|row| row["score"].as_u64().unwrap()).collect();
    assert!(peaks[1] < peaks[0] + 8_000, "{peaks:?}");

    let folders = fs::read_dir(project.path("results/s/output")).unwrap().flatten();
    let files = folders.flat_map(|folder| fs::read_dir(folder.path()).into_iter().flatten());
    let kept: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!((1..9 << 20).contains(&kept), "{kept}");
}

#[test]
fn standard_input_is_empty_though_the_runners_stays_open() {
    let project = Project::scripted(2, "cat; row");
    let mut runner = project.command("run prereg/s.toml").stdin(Stdio::piped()).spawn().unwrap();
    let _open = runner.stdin.take();
    Ran::of(runner).exits(0);
}

#[test]
fn an_arm_that_prints_no_row_fails_with_the_tail_of_its_output() {
    let project = Project::scripted(2, "echo loading; echo 'no licence for /opt/solver' >&2");
    project.run().exits(6).says("seed 1").says("printed no row").says("no licence for /opt/solver");
    assert!(!project.read("results/s/log.jsonl").contains("/opt/solver"));
    assert!(!project.path("results/s/verdict.json").exists());
}

#[test]
fn the_arms_output_is_kept_where_git_ignores_it() {
    let project = Project::scripted(2, "echo thinking about $seed >&2; row");
    project.git("init");
    project.run_with("--jobs 1").exits(0);
    let ignored = project.git("ls-files --others --ignored --exclude-standard");
    let log = ignored.lines().find(|file| file.ends_with("output.log")).unwrap();
    assert!(project.read(log).contains("== b, seed 2\nthinking about 2\n"));
}

#[test]
fn an_items_id_is_one_argument_and_never_a_path() {
    let ids = ["a b; touch x", "-rf", "../x", "<b>", "{arm}", "$(touch x)", "it's \"é\""];
    let script = r#"[ $# = 2 ] && [ "$2" = "$FOREWORD_ITEM" ] && printf '%s\n' "$2" >> "seen.$arm" &&
        echo noise >&2 && echo "{\"score\": $(($(printf %s "$arm$2" | cksum | cut -d' ' -f1) % 99))}""#;
    let items = format!("items = {}", serde_json::to_string(&ids).unwrap());
    let project = Project::scripted(1, script)
        .changing("{seed}", "{item}")
        .changing("seeds = { start = 1, count = 1 }", &items);
    project.run_with("--jobs 1").exits(0);
    assert_eq!(project.lines("seen.a"), ids);
    assert_eq!(project.rows("b").iter().map(|row| &row["item"]).collect::<Vec<_>>(), ids);
    for file in ignore::WalkBuilder::new(project.root()).standard_filters(false).build().skip(1) {
        let name = file.unwrap().file_name().to_str().unwrap().to_owned();
        assert!(name != "x" && !ids.iter().any(|id| name.contains(id)), "{name}");
    }
    project.audits_clean();
}

#[test]
fn arms_run_in_the_root_with_their_params_and_environment() {
    let script = r#"echo "$FOREWORD_ARM $FOREWORD_SEED $LEVEL $(ls prereg)" >> calls.log; row"#;
    let project = Project::scripted(2, script)
        .running(r#"env = { LEVEL = "{level}-{seed}" }"#)
        .changing("[arms.a]", "[arms.a]\nparams = { level = 0.5 }")
        .changing("[arms.b]", "[arms.b]\nparams = { level = \"high\" }");
    let mut command = project.command("run s.toml --jobs 1");
    Ran::of(command.current_dir(project.path("prereg")).spawn().unwrap()).exits(0);
    assert_eq!(project.lines("calls.log")[..2], ["a 1 0.5-1 s.toml", "b 1 high-1 s.toml"]);
}
