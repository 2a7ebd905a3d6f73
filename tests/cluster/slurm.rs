//! Agents under a real Slurm of two nodes with two CPUs each.

use std::{
    collections::BTreeSet,
    path::Path,
    process::{Command, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
};

use rustix::process::Signal;

use crate::common::{Project, Ran, arms::*, wait_until};

/// Makes four arms wait for each other, so that they must be running at once.
const FOUR_AT_ONCE: &str = r#"echo "$SLURMD_NODENAME $SLURM_JOB_ID $SLURM_STEP_ID" >> places
    until [ $(wc -l < places) -ge 4 ]; do sleep 0.02; done; row"#;

/// The tests share one cluster and count its jobs, so they take turns.
fn cluster() -> MutexGuard<'static, ()> {
    static CLUSTER: Mutex<()> = Mutex::new(());
    let turn = CLUSTER.lock().unwrap_or_else(PoisonError::into_inner);
    assert_eq!(slurm("sinfo --noheader --format=%N"), ["node[1-2]"], "use scripts/slurm.sh");
    wait_for_an_empty_queue();
    turn
}

fn slurm(command: &str) -> Vec<String> {
    let words: Vec<_> = command.split(' ').collect();
    let output = Command::new(words[0]).args(&words[1..]).output().expect("use scripts/slurm.sh");
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

fn jobs(state: &str) -> Vec<String> {
    slurm(&format!("squeue --noheader --format=%i --states={state}"))
}

fn wait_for_an_empty_queue() {
    wait_until("no job is left", || slurm("squeue --noheader").is_empty());
}

/// The different values in one column of `places`.
fn places(project: &Project, column: usize) -> BTreeSet<String> {
    project.lines("places").iter().map(|line| line.split(' ').nth(column).unwrap().into()).collect()
}

/// Runs `script` in the project, with the binary as `$FOREWORD`.
fn shell(project: &Project, script: &str) -> Ran {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).env("FOREWORD", env!("CARGO_BIN_EXE_foreword"));
    shell.current_dir(project.root()).stdin(Stdio::null());
    Ran::of(shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

#[test]
#[ignore = "needs Slurm"]
fn every_mode_gives_the_local_findings_with_more_agents_than_cpus() {
    let _turn = cluster();
    let expected = plain_verdict(300);
    for project in [Project::scripted, Project::with_workers, Project::with_batches] {
        let project = project(300, "row");
        let verdict = project.run_with("--on slurm --jobs 6").exits(0).json();
        assert_eq!(findings(&verdict), findings(&expected));
        project.audits_clean();
        wait_for_an_empty_queue();
    }
}

#[test]
#[ignore = "needs Slurm"]
fn from_a_login_node_each_agent_is_a_job() {
    let _turn = cluster();
    let project = Project::scripted(4, FOUR_AT_ONCE);
    project.run_with("--on slurm --jobs 4").exits(0);
    assert_eq!([0, 1].map(|column| places(&project, column).len()), [2, 4]);
    assert!(!project.read("results/s/log.jsonl").contains("node1"));
}

#[test]
#[ignore = "needs Slurm"]
fn inside_an_allocation_each_agent_is_a_step() {
    let _turn = cluster();
    // The fifth agent never finds a CPU.
    let run = "$FOREWORD run prereg/s.toml --on slurm --jobs 5";
    for script in
        [format!("salloc -n4 {run}"), format!("sbatch --wait -n4 --mem=1G --wrap '{run}'")]
    {
        let project = Project::scripted(4, FOUR_AT_ONCE);
        shell(&project, &script).exits(0);
        assert_eq!([0, 1, 2].map(|column| places(&project, column).len()), [2, 1, 4]);
        assert_eq!(findings(&project.run().exits(0).json()), findings(&plain_verdict(4)));
    }
}

#[test]
#[ignore = "needs Slurm"]
fn the_users_options_reach_srun() {
    let _turn = cluster();
    let script = r#"squeue --noheader --jobs=$SLURM_JOB_ID --format='%N %C %l' > places; row"#;
    let project = Project::scripted(2, script);
    project.run_with("--jobs 1 --on 'slurm -p absent'").exits(6).says("invalid partition");
    project.run_with("--jobs 1 --on 'slurm -p main -w node2 -c 2 --time=7'").exits(0);
    assert_eq!(project.lines("places"), ["node2 2 7:00"]);
}

#[test]
#[ignore = "needs Slurm"]
fn a_cancelled_agent_is_a_lost_attempt_and_is_replaced() {
    let _turn = cluster();
    let script = "[ $arm$seed = a5 ] && once x && scancel $SLURM_JOB_ID && hang; row";
    for project in [Project::scripted, Project::with_workers, Project::with_batches] {
        let project = project(8, script).running("on_failure = { score = { score = 0 } }");
        let verdict = project.run_with("--on slurm --jobs 1").exits(0).json();
        assert_eq!(findings(&verdict), findings(&plain_verdict(8)));
        assert_eq!(verdict["attempts"]["failed"], 0);
        assert_ne!(verdict["attempts"]["lost"], 0);
        assert_eq!(project.events("s", "agent").len(), 2);
    }
}

#[test]
#[ignore = "needs Slurm"]
fn an_agent_that_runs_out_of_time_is_replaced() {
    let _turn = cluster();
    let expire = "scontrol update JobId=$SLURM_JOB_ID EndTime=now+1";
    let project =
        Project::scripted(4, &format!("[ $arm$seed = a3 ] && once x && {expire} && hang; row"));
    let verdict = project.run_with("--on 'slurm --time=1' --jobs 1").exits(0).json();
    assert_eq!(findings(&verdict), findings(&plain_verdict(4)));
    assert_ne!(verdict["attempts"]["lost"], 0);
}

#[test]
#[ignore = "needs Slurm"]
fn a_node_with_a_changed_pin_is_refused() {
    let _turn = cluster();
    // The agent's node has its own copy of the script, which the coordinator never sees.
    let project = Project::scripted(2, "note; row");
    project.write("stale", format!("{}# an older version\n", project.read("arm.sh")));
    let node = "unshare --mount sh -c 'mount --bind stale arm.sh && exec \"$@\"' node";
    let launcher = shell_words::quote(&format!("slurm {node}")).into_owned();
    project.run_with(&format!("--on {launcher}")).exits(4).says("is refused: arm.sh changed");
    assert!(project.lines("calls.log").is_empty());
    wait_for_an_empty_queue();
    project.run_with("--on slurm").exits(0);
}

#[test]
#[ignore = "needs Slurm"]
fn neither_an_interrupt_nor_the_coordinators_death_leaves_a_job() {
    let _turn = cluster();
    for (each, code, resume) in [(Signal::INT, Some(6), "--on slurm"), (Signal::KILL, None, "")] {
        let project = Project::scripted(8, "[ $seed -gt 1 ] && [ ! -e mended ] && hang; row");
        let runner = project.start("--on slurm --jobs 6");
        let pids = project.wait_for_hanging(4);
        wait_until("two agents are queued", || jobs("pending").len() == 2);
        signal(&runner, each);
        assert_eq!(Ran::of(runner).code, code);
        wait_for_an_empty_queue();
        wait_for_the_end_of(&pids);
        let verdict = project.write("mended", "").run_with(resume).exits(0).json();
        assert_eq!(findings(&verdict), findings(&plain_verdict(8)));
        wait_for_an_empty_queue();
    }
}

#[test]
#[ignore = "needs Slurm"]
fn the_coordinators_death_cancels_agents_that_are_still_queued() {
    let _turn = cluster();
    let project = Project::scripted(2, "row");
    let runner = project.start("--on 'slurm --begin=now+1hour' --jobs 3");
    wait_until("the agents are queued", || jobs("pending").len() == 3);
    signal(&runner, Signal::KILL);
    Ran::of(runner);
    wait_for_an_empty_queue();
}

fn quickstart() -> Project {
    let (project, source) = (Project::empty(), Path::new(env!("CARGO_MANIFEST_DIR")));
    project.write(STUDY_FILE, std::fs::read(source.join("prereg/quickstart.toml")).unwrap());
    shell(
        &project,
        &format!("mkdir examples && cp -R '{}' examples", source.join("examples/drop7").display()),
    )
    .exits(0);
    project
}

#[test]
#[ignore = "needs Slurm"]
fn the_drop7_quickstart_gives_the_local_rows_also_when_an_agent_is_cancelled_halfway() {
    let _turn = cluster();
    let local = quickstart().run().exits(0).json();
    let whole = quickstart().run_with("--on slurm --jobs 2").exits(0).json();
    assert_eq!(findings(&whole), findings(&local));

    wait_for_an_empty_queue();
    let project = quickstart();
    let runner = project.start("--on slurm --jobs 2");
    let arm = local["cost"]["arms"].as_object().unwrap().keys().next().unwrap();
    let half = local["units"]["analysed"].as_u64().unwrap() as usize / 2;
    wait_until("it is halfway", || project.rows(arm).len() >= half);
    slurm(&format!("scancel {}", jobs("running")[0]));
    let cancelled = Ran::of(runner).exits(0).json();
    assert_eq!(findings(&cancelled), findings(&local));
    assert_ne!(cancelled["attempts"]["lost"], 0);
    project.audits_clean();
}
