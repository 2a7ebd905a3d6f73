//! One slot on this machine: it runs one process at a time.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use super::{
    Failure, Halt, Outcome, Program, Report, Setup, Task,
    board::Board,
    once,
    output::Folder,
    search_path::SearchPath,
    unix::{Ending, TICK},
    worker::Crew,
};
use crate::record::Mode;

/// How long after an arm the same signal may reach us.
const SIGNAL_LAG: Duration = Duration::from_secs(1);

pub struct Slot<'a> {
    pub setup: &'a Setup,
    pub board: &'a Board,
    pub folder: Folder,
    pub search_path: SearchPath,
}

/// Runs jobs until the pool stops.
pub fn serve(setup: &Setup, board: &Board) {
    let folder = Folder::under(&setup.output_dir);
    let mut slot = Slot { setup, board, folder, search_path: SearchPath::default() };
    let mut crew = Crew::new(&setup.programs);
    while !board.stopping() {
        let Some(job) = board.take_job(Duration::from_secs(1)) else { continue };
        if let Err(Halt::Broken(reason)) = slot.run(&job, &mut crew) {
            board.post([Report::Broken(reason)]);
        }
        board.end_job();
    }
    crew.dismiss(&mut slot);
}

impl<'a> Slot<'a> {
    pub fn program(&self, task: &Task) -> &'a Program {
        &self.setup.programs[task.program]
    }

    fn run(&mut self, job: &[Task], crew: &mut Crew) -> Result<(), Halt> {
        let programs = &self.setup.programs;
        let piped = |task: &Task| {
            programs[task.program].mode == Mode::Worker && !programs[task.program].reads_usage
        };
        for tasks in job.chunk_by(|a, b| piped(a) && piped(b)) {
            self.go_on()?;
            let task = &tasks[0];
            if self.program(task).mode == Mode::Worker {
                crew.run(self, tasks)?;
            } else {
                let outcome = once::run(self, task)?;
                self.settle(task, outcome)?;
            }
        }
        Ok(())
    }

    pub fn go_on(&self) -> Result<(), Halt> {
        if self.board.stopping() { Err(Halt::Stopped) } else { Ok(()) }
    }

    pub fn log(&mut self, task: &Task, bytes: &[u8]) {
        self.folder.log(self.program(task), task, bytes);
    }

    pub fn settle(&mut self, task: &Task, outcome: Outcome) -> Result<(), Halt> {
        if let Outcome::Failed(failure) = &outcome {
            self.note(task, failure)?;
        }
        self.board.post([Report::Task { ticket: task.ticket, outcome }]);
        Ok(())
    }

    /// An arm that fails on a full disk must not be scored or dropped for it.
    fn note(&mut self, task: &Task, failure: &Failure) -> Result<(), Halt> {
        let program = self.program(task);
        self.log(task, format!("== failed: {}\n", failure.cause).as_bytes());
        self.folder.flush();
        match self.folder.check_room() {
            Err(error) if is_full(&error) => Err(Halt::Broken(format!(
                "arm {} failed, and the disk is full: {error}. Make room, then run again",
                program.arm
            ))),
            _ => Ok(()),
        }
    }

    /// A scheduler or a shutdown signals each process in turn. If this ending may be the first sign
    /// of that, waits for our own signal, so that the arm is interrupted and not failed.
    pub fn rule_out_interruption(&self, ending: Ending) -> Result<(), Halt> {
        let since = Instant::now();
        while ending.was_told_to_stop() && since.elapsed() < SIGNAL_LAG {
            self.go_on()?;
            thread::sleep(TICK);
        }
        self.go_on()
    }
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// An arm that never started has not failed: a score in its place would be no measurement.
pub fn cannot_start(program: &Program, words: &[String], error: impl std::fmt::Display) -> Halt {
    let word = words.first().map_or("", String::as_str);
    Halt::Broken(format!(
        "arm {} cannot start `{word}`: {error}. Commands run in the project's root, without a shell",
        program.arm
    ))
}
