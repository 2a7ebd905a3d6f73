//! The pool, on real processes. What needs the binary itself is in `tests/`.

mod once;
mod worker;

use std::{fs, path::Path, thread, time::Duration};

use tempfile::TempDir;

use super::*;
use crate::{
    record::Mode,
    rows::Reading,
    value::{Row, UnitId},
};

fn program(mode: Mode, command: &[&str]) -> Program {
    Program {
        arm: "a".into(),
        command: command.iter().map(|&word| word.into()).collect(),
        mode,
        params: Row::default(),
        env: Default::default(),
        timeout: None,
        output: None,
        reading: Reading { required: vec!["score".into()], ..Reading::default() },
        reads_usage: false,
    }
}

fn seed(seed: u64) -> Unit {
    Unit { id: UnitId::Seed(seed), attributes: Row::default() }
}

/// One slot, for one program, in a project of its own.
struct Bench {
    pool: Pool,
    root: TempDir,
    other_reports: Vec<Report>,
}

impl Bench {
    fn new(program: Program) -> Self {
        let root = TempDir::new().unwrap();
        let setup = Setup {
            root: root.path().into(),
            output_dir: root.path().join("output"),
            programs: vec![program],
            pins: Default::default(),
        };
        Self { pool: Pool::start(setup, 1, &[]).unwrap(), root, other_reports: Vec::new() }
    }

    fn submit(&mut self, tasks: impl IntoIterator<Item = Vec<Unit>>) {
        let task = |(ticket, units)| Task { ticket, program: 0, units };
        self.pool.submit((0..).zip(tasks).map(task).collect());
    }

    fn run(&mut self, tasks: impl IntoIterator<Item = Vec<Unit>>) -> Vec<Outcome> {
        self.submit(tasks);
        let mut outcomes = Vec::new();
        loop {
            let done = self.pool.jobs_pending() == 0;
            for report in self.pool.wait(Duration::from_millis(if done { 0 } else { 1000 })) {
                match report {
                    Report::Task { ticket, outcome } => {
                        assert_eq!(ticket, outcomes.len() as u64);
                        outcomes.push(outcome);
                    }
                    other => self.other_reports.push(other),
                }
            }
            if done {
                return outcomes;
            }
        }
    }

    fn run_seeds(&mut self, seeds: impl IntoIterator<Item = u64>) -> Vec<Outcome> {
        self.run(seeds.into_iter().map(|number| vec![seed(number)]))
    }

    /// The score of each seed, or the cause of its failure.
    fn scores(&mut self, seeds: impl IntoIterator<Item = u64>) -> Vec<String> {
        self.run_seeds(seeds).iter().map(describe).collect()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.path().join(name)).unwrap_or_default()
    }

    /// The name and the content of each file that is kept for diagnosis.
    fn kept(&self) -> Vec<(String, Vec<u8>)> {
        let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files = list(&self.root.path().join("output")).flat_map(|folder| list(&folder));
        let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
        files.map(|path| (name(&path), fs::read(&path).unwrap())).collect()
    }
}

fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Finished { rows, .. } => {
            let score = |row: &Row| row.get("score").map_or("none".into(), ToString::to_string);
            let unit = |rows: &Vec<Row>| rows.iter().map(score).collect::<Vec<_>>().join("+");
            rows.iter().map(unit).collect::<Vec<_>>().join(",")
        }
        Outcome::Failed(failure) => failure.cause.clone(),
        Outcome::Lost(reason) => format!("lost: {reason}"),
    }
}

fn usage(outcome: &Outcome) -> Usage {
    let Outcome::Finished { usage, .. } = outcome else { panic!("{outcome:?}") };
    *usage
}

fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// A zombie does not count: not every container has an init that reaps.
fn is_running(pid: &str) -> bool {
    let ps = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output();
    ps.unwrap().stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[test]
fn the_machine_has_a_profile() {
    let machine = machine();
    assert!(machine.cores >= 1 && machine.memory_bytes > 1 << 20, "{machine:?}");
}

#[test]
fn a_step_fails_with_its_ending_and_its_output() {
    let (root, interrupt) = (TempDir::new().unwrap(), Interrupt::install().unwrap());
    let step =
        |script: &str| run_step(root.path(), &["sh", "-c", script].map(Into::into), &interrupt);
    assert_eq!(step("touch built"), Ok(()));
    let failure = Failure { cause: "exited with code 3".into(), tail: "built".into() };
    assert_eq!(step("ls; exit 3"), Err(failure));
}
