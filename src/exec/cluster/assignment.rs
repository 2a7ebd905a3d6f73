//! A job that an agent holds, and what has come back from it.

use std::collections::HashSet;

use crate::exec::{Job, Outcome, Report, Setup, board::Board};

pub struct Assignment {
    tickets: Vec<u64>,
    reported: HashSet<u64>,
    /// Times compare only on one node, so a timed job's results count only if all of them arrive.
    timed: bool,
    held: Vec<Report>,
}

impl Assignment {
    pub fn new(job: &Job, setup: &Setup) -> Self {
        Self {
            tickets: job.iter().map(|task| task.ticket).collect(),
            reported: HashSet::with_capacity(job.len()),
            timed: job.iter().any(|task| setup.programs[task.program].reads_usage),
            held: Vec::new(),
        }
    }

    pub fn add(&mut self, ticket: u64, outcome: Outcome) {
        self.reported.insert(ticket);
        self.held.push(Report::Task { ticket, outcome });
    }

    pub fn is_complete(&self) -> bool {
        self.reported.len() == self.tickets.len()
    }

    /// Posts the reports that count by now. Returns whether there was one.
    pub fn release(&mut self, board: &Board) -> bool {
        let counts = !self.timed || self.is_complete();
        let any = counts && !self.held.is_empty();
        if any {
            board.post(self.held.drain(..));
        }
        any
    }

    /// Ends the job. With a reason, each task whose report does not count is posted as lost.
    pub fn end(mut self, board: &Board, lost_because: Option<&str>) {
        self.release(board);
        if !self.held.is_empty() {
            self.reported.clear();
        }
        if let Some(reason) = lost_because {
            let lost = self.tickets.into_iter().filter(|ticket| !self.reported.contains(ticket));
            let report =
                |ticket| Report::Task { ticket, outcome: Outcome::Lost(reason.to_owned()) };
            board.post(lost.map(report));
        }
        board.end_job();
    }
}
