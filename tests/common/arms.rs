//! Studies whose point is how their arms behave, and ways to watch the processes.

use std::{
    collections::BTreeMap,
    process::{Child, Command},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value as Json;

use super::{Project, Ran, wait_until};

/// An exploratory study, so that no gate stands before the arms.
const UNGATED: &str = r#"format = 1

[run]
command = "sh arm.sh {arm} {seed}"
# more

[arms.a]

[arms.b]

[cohorts.main]
role = "confirm"
seeds = { start = 1, count = COUNT }

[estimates.gain]
value = "mean(b.score - a.score)"
"#;

/// Comes before each script. `once NAME` succeeds the first time only, and `row` prints a result.
const PRELUDE: &str = r#"arm=$1 seed=$2
once() { mkdir "once.$1" 2>/dev/null; }
score() { if [ "$arm" = a ]; then echo $((seed * 3 % 7)); else echo $((seed * 5 % 11)); fi; }
row() { echo "{\"seed\": $seed, \"score\": $(score)}"; }
note() { echo "$arm $seed" >> calls.log; }
hang() { sleep 600 & echo "$$ $!" >> hanging; wait; }
"#;

pub const STUDY_FILE: &str = "prereg/s.toml";

impl Project {
    /// Arms `a` and `b` run `script` on the seeds from 1 to `count`.
    pub fn scripted(count: usize, script: &str) -> Self {
        let project = Self::empty();
        project.write("arm.sh", format!("{PRELUDE}{script}\n"));
        project.write(STUDY_FILE, UNGATED.replace("COUNT", &count.to_string()));
        project
    }

    /// The same with workers, which run `script` for each request.
    pub fn with_workers(count: usize, script: &str) -> Self {
        let script = format!(
            "echo $arm >> starts.log\nwhile read -r _ seed; do\nseed=${{seed%?}}\n{script}\ndone"
        );
        Self::scripted(count, &script).changing(" {seed}\"", "\"").running(r#"mode = "worker""#)
    }

    /// The same with batches, which run `script` for each unit and collect what it prints.
    pub fn with_batches(count: usize, script: &str) -> Self {
        let script = format!(
            "echo $arm $2 $3 >> starts.log\nfor seed in $(seq $2 $(($2 + $3 - 1))); do\n\
             {script}\ndone > \"$4\""
        );
        let project = Self::scripted(count, &script);
        project.changing("{seed}", "{start} {count} {out}").running(r#"mode = "batch""#)
    }

    #[track_caller]
    pub fn changing(self, from: &str, to: &str) -> Self {
        self.edit(STUDY_FILE, from, to);
        self
    }

    /// Adds keys to `[run]`.
    pub fn running(self, keys: &str) -> Self {
        self.changing("# more", &format!("{keys}\n# more"))
    }

    /// Adds tables to the study.
    pub fn adding(self, tables: &str) -> Self {
        self.write(STUDY_FILE, format!("{}\n{tables}\n", self.read(STUDY_FILE)));
        self
    }

    pub fn start(&self, options: &str) -> Child {
        self.spawn(&format!("run {STUDY_FILE} --json {options}"))
    }

    pub fn run_with(&self, options: &str) -> Ran {
        Ran::of(self.start(options))
    }

    /// An arm's whole rows on the confirm cohort, in the order in which they came.
    pub fn rows(&self, arm: &str) -> Vec<Json> {
        let lines = self.lines(&format!("results/s/rows/main/{arm}.jsonl"));
        lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The lines of `calls.log` that come more than once.
    pub fn repeated_calls(&self) -> Vec<String> {
        let mut counts = BTreeMap::<String, usize>::new();
        self.lines("calls.log").into_iter().for_each(|call| *counts.entry(call).or_default() += 1);
        counts.into_iter().filter(|(_, count)| *count > 1).map(|(call, _)| call).collect()
    }

    /// Waits until `count` arms are in `hang`, and returns their ids and their children's.
    pub fn wait_for_hanging(&self, count: usize) -> Vec<u32> {
        wait_until("the arms hang", || self.lines("hanging").len() >= count);
        self.read("hanging").split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn audits_clean(&self) {
        self.foreword("audit").exits(0);
    }
}

/// What a verdict must share with that of any other run of the same arms.
pub fn findings(verdict: &Json) -> [&Json; 3] {
    let findings = [&verdict["hashes"]["rows"], &verdict["estimates"], &verdict["units"]];
    assert!(findings.iter().all(|finding| !finding.is_null()), "{verdict}");
    findings
}

/// The verdict of an untroubled local run of [`Project::scripted`].
pub fn plain_verdict(count: usize) -> Json {
    Project::scripted(count, "row").run().exits(0).json()
}

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// A zombie does not count: not every container has an init that reaps.
pub fn is_running(pid: u32) -> bool {
    let ps = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    ps.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[track_caller]
pub fn wait_for_the_end_of(pids: &[u32]) {
    wait_until("no process is left", || !pids.iter().any(|&pid| is_running(pid)));
}
