//! Agents behind plain commands on this machine.

use rustix::process::Signal;

use crate::common::{Project, Ran, arms::*, wait_until};

/// `--on` for a launcher that runs `script`, in which `"$@"` is the agent.
fn on(script: &str) -> String {
    format!("--on {}", shell_words::quote(&shell_words::join(["sh", "-c", script, "launcher"])))
}

/// Each agent has a node's name of its own.
fn on_nodes() -> String {
    on(r#"NODE=$$ exec "$@""#)
}

#[test]
fn every_mode_gives_the_local_findings() {
    let expected = plain_verdict(60);
    for project in [Project::scripted, Project::with_workers, Project::with_batches] {
        let project = project(60, "row");
        let verdict = project.run_with("--jobs 3 --on env --on 'sh -c'").exits(0).json();
        assert_eq!(findings(&verdict), findings(&expected));
        assert!(!project.events("s", "agent").is_empty());
        project.audits_clean();
    }
}

#[test]
fn agents_are_spread_over_the_launchers_and_their_machines_recorded() {
    let script = "echo $NODE >> nodes; until [ $(wc -l < nodes) -ge 4 ]; do sleep 0.01; done; row";
    let project = Project::scripted(2, script);
    let verdict = project.run_with("--jobs 4 --on 'env NODE=x' --on 'env NODE=y'").exits(0).json();
    let mut nodes = project.lines("nodes");
    nodes.sort();
    assert_eq!(nodes, ["x", "x", "y", "y"]);
    let agents = project.events("s", "agent");
    assert_eq!(agents.len(), 4);
    assert_eq!(agents[0]["machine"], verdict["machines"][0]);
}

#[test]
fn a_login_banner_and_another_working_folder_are_harmless() {
    let project = Project::scripted(4, "row");
    let launcher = on(r#"cd /; echo '{"motd": 1}'; echo hi >&2; printf 'prompt> '; exec "$@""#);
    assert_eq!(findings(&project.run_with(&launcher).exits(0).json()), findings(&plain_verdict(4)));
}

#[test]
fn the_agent_may_have_another_path_which_ssh_splits_again() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::scripted(2, "row");
    project.write("bin/ssh", "#!/bin/sh\nshift; echo \"$*\" > remote-command; exec sh -c \"$*\"\n");
    std::fs::set_permissions(project.path("bin/ssh"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink(env!("CARGO_BIN_EXE_foreword"), project.path("bin/my foreword")).unwrap();
    let mut command = project.command("run prereg/s.toml --on 'sh bin/ssh node7'");
    Ran::of(command.env("FOREWORD_AGENT", "bin/my foreword").spawn().unwrap()).exits(0);
    assert_eq!(project.read("remote-command"), "'bin/my foreword' agent\n");
}

#[test]
fn a_lost_agent_is_replaced_and_uses_no_retry() {
    for kill in ["kill -KILL $PPID", "(kill $$; sleep 0.02; kill $PPID)", "kill $PPID"] {
        let script = format!("[ $arm$seed = a5 ] && once x && {{ {kill}; sleep 5; exit 1; }}; row");
        let project =
            Project::scripted(8, &script).running("on_failure = { score = { score = 0 } }");
        let verdict = project.run_with("--jobs 1 --on env").exits(0).json();
        assert_eq!(findings(&verdict), findings(&plain_verdict(8)));
        assert_eq!(verdict["attempts"]["failed"], 0);
        assert_ne!(verdict["attempts"]["lost"], 0);
        assert_eq!(project.events("s", "agent").len(), 2);
        project.audits_clean();
    }
}

#[test]
fn replacements_are_bounded_and_the_study_resumes_locally() {
    let project =
        Project::scripted(4, "[ $NODE ] && [ $seed -gt 2 ] && kill -KILL $PPID && exit; row");
    project.run_with(&format!("--jobs 1 {}", on_nodes())).exits(6).says("no agent is left");
    assert_eq!(project.events("s", "agent").len(), 4);
    assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(4)));
}

#[test]
fn a_launcher_that_fails_is_quoted_and_opens_no_unit() {
    let project = Project::scripted(2, "row");
    let refusing = on("echo 'no such partition' >&2; exit 1");
    project.run_with(&refusing).exits(6).says("no such partition");
    project.run_with("--on no-such-launcher").exits(6).says("no-such-launcher");
    project.run_with("--on ''").exits(2);
    assert!(project.events("s", "attempts").is_empty());
}

#[test]
fn the_run_goes_on_without_a_launcher_that_fails() {
    let project = Project::scripted(2, "sleep 0.3; row");
    project.run_with("--jobs 2 --on no-such-launcher --on env").exits(0).says("fewer agents");
}

#[test]
fn a_node_with_another_version_is_refused() {
    let project = Project::scripted(2, "note; row");
    let older = on(r#"{ read -r _; echo '{"Serve": {"version": "0.0.0"}}'; cat; } | "$@""#);
    project.run_with(&older).exits(4).says("0.0.0");
    assert!(project.lines("calls.log").is_empty());
}

#[test]
fn a_node_with_a_changed_pin_is_refused_before_it_runs_anything() {
    let project = Project::scripted(2, "note; row");
    let changing = on(r#"echo '# edited' >> arm.sh; exec "$@""#);
    project.run_with(&changing).exits(4).says("is refused: arm.sh changed");
    assert!(project.lines("calls.log").is_empty() && project.events("s", "attempts").is_empty());
}

#[test]
fn a_pin_that_changes_under_an_agent_lets_no_later_row_in() {
    let project = Project::scripted(6, "[ $seed = 3 ] && once x && echo '# edited' >> arm.sh; row");
    project.run_with("--jobs 1 --on env").exits(4).says("arm.sh");
    assert!(
        project
            .rows("a")
            .iter()
            .chain(&project.rows("b"))
            .all(|row| row["seed"].as_u64() < Some(3))
    );
    project.edit("arm.sh", "# edited\n", "");
    assert_eq!(
        findings(&project.run_with("--on env").exits(0).json()),
        findings(&plain_verdict(6))
    );
}

#[test]
fn an_arms_failure_and_its_timeout_come_back_from_the_agent() {
    let failing = Project::scripted(2, "echo 'out of memory' >&2; exit 3");
    failing.run_with("--on env").exits(6).says("exited with code 3").says("out of memory");

    let hanging = Project::scripted(2, "hang").running(r#"timeout = "1s""#);
    hanging.run_with("--jobs 1 --on env").exits(6).says("timed out");
    wait_for_the_end_of(&hanging.wait_for_hanging(1));
}

#[test]
fn all_arms_of_a_timed_unit_run_on_one_node_even_when_agents_are_lost() {
    // Each of these is the second arm of its unit.
    let script = r#"case $arm$seed in a3 | b8 | a11) once $seed && kill -KILL $NODE && sleep 5;; esac
        sleep 0.02; echo "{\"node\": $NODE}""#;
    let project = Project::scripted(16, script)
        .changing("b.score - a.score", "b.wall_seconds - a.wall_seconds")
        .adding("[validity]\none_node = \"all(a.node == b.node)\"");
    let verdict = project.run_with(&format!("--jobs 3 {}", on_nodes())).exits(0).json();
    assert!(verdict["attempts"]["lost"].as_u64() >= Some(6), "{verdict}");
}

#[test]
fn a_timed_unit_is_tried_again_as_a_whole() {
    let script = r#"case $arm$seed in a3 | b4) once $seed && exit 1;; b9) once $seed && exit 0;; esac
        echo "$arm$seed" >> ran; echo "{\"node\": $NODE}""#;
    let project = Project::scripted(16, script)
        .running("retries = 1")
        .changing("b.score - a.score", "b.wall_seconds - a.wall_seconds")
        .adding("[validity]\none_node = \"all(a.node == b.node)\"");
    let verdict = project.run_with(&format!("--jobs 3 {}", on_nodes())).exits(0).json();
    let attempts = ["finished", "failed", "lost"].map(|key| verdict["attempts"][key].clone());
    assert_eq!(attempts, [32, 3, 3]);
    for sibling in ["b3", "a4", "a9"] {
        assert_eq!(project.lines("ran").iter().filter(|line| *line == sibling).count(), 2);
    }
    project.foreword("audit results/s").exits(0);
}

#[test]
fn neither_an_interrupt_nor_the_coordinators_death_leaves_a_process() {
    for (each, code) in [(Signal::INT, Some(6)), (Signal::KILL, None)] {
        let project = Project::scripted(4, "[ $seed = 3 ] && [ ! -e mended ] && hang; row");
        let queued = on("echo $$ >> hanging; exec sleep 600");
        let agent = on(r#"echo $$ >> hanging; exec "$@""#);
        let runner = project.start(&format!("--jobs 3 {agent} {queued}"));
        let pids = project.wait_for_hanging(4);
        signal(&runner, each);
        assert_eq!(Ran::of(runner).code, code);
        if code.is_some() || cfg!(target_os = "linux") {
            wait_for_the_end_of(&pids);
        }
        let verdict = project.write("mended", "").run_with("--on env").exits(0).json();
        assert_eq!(findings(&verdict), findings(&plain_verdict(4)));
    }
}

#[test]
fn progress_counts_the_agents_that_are_waiting() {
    let project = Project::scripted(2, "row");
    let queued = on(r#"until [ -e go ]; do sleep 0.05; done; exec "$@""#);
    let mut command = project.command(&format!("run prereg/s.toml --jobs 2 {queued}"));
    let runner = command.stderr(std::fs::File::create(project.path("said")).unwrap()).spawn();
    wait_until("it says so", || project.read("said").contains("2 agents waiting"));
    project.write("go", "");
    Ran::of(runner.unwrap()).exits(0);
}
