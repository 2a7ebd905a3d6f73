//! The coordinator's end of a launcher: passes jobs to one agent, and replaces it when it is lost.

use std::{
    collections::HashSet,
    env, io, mem,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use super::{
    Launcher,
    wire::{Message, Order, VERSION, write_line},
};
use crate::exec::{
    Job, Outcome, Report, Setup,
    board::Board,
    meter::OWN_PATH,
    output::Tail,
    unix::{Child, Ending, GRACE, Role, Stream, TICK},
};

/// How many times in a row an agent is replaced without any task being settled.
const REPLACEMENTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(200);

/// Keeps one agent at work until the pool stops or the replacements are used up.
pub fn keep_an_agent(launcher: &Launcher, setup: &Setup, board: &Board) {
    let mut fruitless = 0;
    let last_words = loop {
        let mut link = Link::new(launcher, setup, board);
        let ended = link.run();
        link.give_up_job(ended.as_ref().ok());
        if board.stopping() || link.refused {
            return;
        }
        fruitless = if link.fruitful { 1 } else { fruitless + 1 };
        match ended {
            Err(error) => break format!("`{launcher}` cannot be run: {error}"),
            Ok(ending) if fruitless > REPLACEMENTS => break link.obituary(ending),
            Ok(_) => thread::sleep(PAUSE * (fruitless - 1)),
        }
    };
    let left = board.recount(|counts| counts.waiting -= 1);
    board.post([match left.ready + left.waiting {
        0 => Report::Broken(format!("no agent is left: {last_words}")),
        _ => Report::Notice(format!("giving up on an agent: {last_words}")),
    }]);
}

/// The life of one agent.
struct Link<'a> {
    launcher: &'a Launcher,
    setup: &'a Setup,
    board: &'a Board,
    unfinished_line: Vec<u8>,
    tail: Tail,
    job: Option<Assignment>,
    has_joined: bool,
    ready: bool,
    fruitful: bool,
    refused: bool,
    leaving: Option<String>,
}

struct Assignment {
    tickets: Vec<u64>,
    reported: HashSet<u64>,
    /// Times compare only on one node, so a timed job's results count only if all of them arrive.
    timed: bool,
    reports: Vec<Report>,
}

impl<'a> Link<'a> {
    fn new(launcher: &'a Launcher, setup: &'a Setup, board: &'a Board) -> Self {
        Self {
            launcher,
            setup,
            board,
            unfinished_line: Vec::new(),
            tail: Tail::default(),
            job: None,
            has_joined: false,
            ready: false,
            fruitful: false,
            refused: false,
            leaving: None,
        }
    }

    fn run(&mut self) -> io::Result<Ending> {
        let binary = env::var("FOREWORD_AGENT").unwrap_or_else(|_| OWN_PATH.display().to_string());
        let words = self.launcher.words(&binary);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        let mut child = Child::spawn(command, Role::Launcher)
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", words[0])))?;
        write_line(child.input(), &Order::Serve { version: VERSION.to_owned() })?;
        write_line(child.input(), self.setup)?;

        while !(child.is_over() || self.board.stopping() || self.refused || self.leaving.is_some())
        {
            let idle = self.ready && self.job.is_none() && !child.has_exited();
            if idle && let Some(job) = self.board.take_job(TICK) {
                self.assign(&job);
                write_line(child.input(), &job)?;
            }
            self.listen(&mut child, if idle { Duration::ZERO } else { TICK })?;
        }
        self.stand_down();

        // An agent that has joined stops its own arms at the end of its input. One that is still
        // queued is cancelled by TERM to its launcher.
        child.close_input();
        let since = Instant::now();
        while self.has_joined && !child.is_over() && since.elapsed() < 3 * GRACE {
            self.listen(&mut child, TICK)?;
        }
        Ok(child.terminate(&mut |_, bytes| self.tail.push(bytes))?.ending)
    }

    fn stand_down(&mut self) {
        if mem::take(&mut self.ready) {
            self.board.recount(|counts| {
                counts.ready -= 1;
                counts.waiting += 1;
            });
        }
    }

    fn assign(&mut self, job: &Job) {
        self.job = Some(Assignment {
            tickets: job.iter().map(|task| task.ticket).collect(),
            reported: HashSet::with_capacity(job.len()),
            timed: job.iter().any(|task| self.setup.programs[task.program].reads_usage),
            reports: Vec::new(),
        });
    }

    fn listen(&mut self, child: &mut Child, timeout: Duration) -> io::Result<()> {
        child.pump(timeout, &mut |stream, bytes| match stream {
            Stream::Out => self.hear(bytes),
            Stream::Err => self.tail.push(bytes),
        })?;
        if let Some(job) = self.job.as_mut().filter(|job| !job.timed) {
            self.board.post(job.reports.drain(..));
        }
        Ok(())
    }

    /// A batch's rows are one message, so these lines have no limit of their own.
    fn hear(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.unfinished_line.extend_from_slice(part);
            if part.ends_with(b"\n") {
                match Message::read(&self.unfinished_line) {
                    Some(Ok(message)) => self.act_on(message),
                    Some(Err(_)) => self.leaving = Some("its agent's answer was garbled".into()),
                    None => self.tail.push(&self.unfinished_line),
                }
                self.unfinished_line.clear();
            }
        }
    }

    fn act_on(&mut self, message: Message) {
        match message {
            _ if self.leaving.is_some() => {}
            Message::Leaving(reason) => self.leaving = Some(reason),
            Message::JobDone => {
                if let Some(job) = self.job.take() {
                    self.fruitful = true;
                    self.board.post(job.reports);
                    self.board.end_job();
                }
            }
            Message::Report(report @ Report::Task { ticket, .. }) => {
                if let Some(job) = &mut self.job {
                    self.fruitful |= !job.timed;
                    job.reported.insert(ticket);
                    job.reports.push(report);
                }
            }
            Message::Report(Report::Joined(machine)) => {
                (self.has_joined, self.ready) = (true, true);
                self.board.post([Report::Joined(machine)]);
                self.board.recount(|counts| {
                    counts.waiting -= 1;
                    counts.ready += 1;
                });
            }
            Message::Report(Report::Refused(reason)) => {
                self.refused = true;
                let reason = format!("the node behind `{}` is refused: {reason}", self.launcher);
                self.board.post([Report::Refused(reason)]);
            }
            Message::Report(report) => self.board.post([report]),
        }
    }

    /// Reports the tasks that the agent took with it.
    fn give_up_job(&mut self, ending: Option<&Ending>) {
        self.stand_down();
        let Some(job) = self.job.take() else { return };
        let complete = job.reported.len() == job.tickets.len();
        let keeps_results = !job.timed || complete;
        if keeps_results {
            self.board.post(job.reports);
        }
        if !self.board.stopping() && !self.refused {
            let reason = self.leaving.clone().unwrap_or_else(|| match ending {
                Some(ending) => format!("its agent was lost: the launcher {ending}"),
                None => "its agent was lost".to_owned(),
            });
            let is_lost = |ticket: &u64| !(keeps_results && job.reported.contains(ticket));
            let lost = |ticket| Report::Task { ticket, outcome: Outcome::Lost(reason.clone()) };
            self.board.post(job.tickets.into_iter().filter(is_lost).map(lost));
        }
        self.board.end_job();
    }

    fn obituary(&self, ending: Ending) -> String {
        let what = match self.has_joined {
            true => "lost its agent before it finished anything",
            false => "ended before its agent answered",
        };
        let how = self.leaving.clone().unwrap_or_else(|| format!("it {ending}"));
        let text =
            format!("`{}` {what}, time after time: {how}\n{}", self.launcher, self.tail.text());
        text.trim_end().to_owned()
    }
}
