//! The coordinator's end of a launcher: passes jobs to one agent, and replaces it when it is lost.

use std::{
    collections::VecDeque,
    env, io, mem,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use super::{
    Launcher,
    assignment::Assignment,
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
/// An agent whose jobs are this quick is sent more ahead of time, as long as they are long lists,
/// which the coordinator makes only of quick tasks. That hides the launcher's delay: `srun` holds
/// back anything over a kilobyte for some 40 ms.
const QUICK: Duration = Duration::from_secs(1);
const LONG_LIST: usize = 8;
const MOST_JOBS: usize = 3;
const PAUSE: Duration = Duration::from_millis(200);

/// Keeps one agent at work until the pool stops or the replacements are used up.
pub fn keep_an_agent(launcher: &Launcher, setup: &Setup, board: &Board) {
    let mut fruitless = 0;
    let last_words = loop {
        let mut link = Link::new(launcher, setup, board);
        let ended = link.run();
        link.give_up_jobs(ended.as_ref().ok());
        if board.stopping() || link.ends_run {
            return;
        }
        fruitless = if link.fruitful { 1 } else { fruitless + 1 };
        match ended {
            Err(error) => break format!("`{launcher}` cannot be run: {error}"),
            Ok(ending) if fruitless > REPLACEMENTS => break link.obituary(ending),
            Ok(_) => thread::sleep(PAUSE * (fruitless - 1)),
        }
    };
    give_up(board, &last_words);
}

/// The last slot to give up ends the run. The others speak only once it is clear that it goes on.
fn give_up(board: &Board, last_words: &str) {
    let mut left = board.recount(|counts| counts.waiting -= 1);
    if left.ready + left.waiting == 0 {
        return board.post([Report::Broken(format!("no agent is left: {last_words}"))]);
    }
    while left.ready == 0 && left.waiting > 0 && !board.stopping() {
        thread::sleep(TICK);
        left = board.counts();
    }
    if left.ready > 0 {
        board.post([Report::Notice(format!("going on with fewer agents: {last_words}"))]);
    }
}

/// The life of one agent.
struct Link<'a> {
    launcher: &'a Launcher,
    setup: &'a Setup,
    board: &'a Board,
    unfinished_line: Vec<u8>,
    tail: Tail,
    /// The first is running.
    jobs: VecDeque<Assignment>,
    began: Instant,
    last_job_was_quick: bool,
    has_joined: bool,
    ready: bool,
    fruitful: bool,
    /// The agent was refused or is broken, so another would do no better.
    ends_run: bool,
    leaving: Option<String>,
}

impl<'a> Link<'a> {
    fn new(launcher: &'a Launcher, setup: &'a Setup, board: &'a Board) -> Self {
        Self {
            launcher,
            setup,
            board,
            unfinished_line: Vec::new(),
            tail: Tail::default(),
            jobs: VecDeque::new(),
            began: Instant::now(),
            last_job_was_quick: false,
            has_joined: false,
            ready: false,
            fruitful: false,
            ends_run: false,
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

        while !(child.is_over() || self.board.stopping() || self.ends_run || self.leaving.is_some())
        {
            let listening = self.ready && !child.has_exited();
            let idle = listening && self.jobs.is_empty();
            let job = if idle {
                self.board.take_job(TICK)
            } else if listening && self.last_job_was_quick && self.jobs.len() < MOST_JOBS {
                self.board.take_job_if(|job| job.len() >= LONG_LIST)
            } else {
                None
            };
            if let Some(job) = &job {
                self.assign(job);
                write_line(child.input(), job)?;
            }
            self.listen(&mut child, if idle || job.is_some() { Duration::ZERO } else { TICK })?;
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
        if self.jobs.is_empty() {
            self.began = Instant::now();
        }
        self.last_job_was_quick &= job.len() >= LONG_LIST;
        self.jobs.push_back(Assignment::new(job, self.setup));
    }

    fn listen(&mut self, child: &mut Child, timeout: Duration) -> io::Result<()> {
        child.pump(timeout, &mut |stream, bytes| match stream {
            Stream::Out => self.hear(bytes),
            Stream::Err => self.tail.push(bytes),
        })?;
        if let Some(job) = self.jobs.front_mut() {
            self.fruitful |= job.release(self.board);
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
            Message::Report(Report::Task { ticket, outcome }) => self.settle(ticket, outcome),
            Message::Report(Report::Joined(machine)) => {
                (self.has_joined, self.ready) = (true, true);
                self.board.post([Report::Joined(machine)]);
                self.board.recount(|counts| {
                    counts.waiting -= 1;
                    counts.ready += 1;
                });
            }
            Message::Report(Report::Refused(reason)) => {
                self.ends_run = true;
                let reason = format!("the node behind `{}` is refused: {reason}", self.launcher);
                self.board.post([Report::Refused(reason)]);
            }
            Message::Report(report @ Report::Broken(_)) => {
                self.ends_run = true;
                self.board.post([report]);
            }
            Message::Report(report) => self.board.post([report]),
        }
    }

    fn settle(&mut self, ticket: u64, outcome: Outcome) {
        if let Some(job) = self.jobs.front_mut() {
            job.add(ticket, outcome);
        }
        if let Some(job) = self.jobs.pop_front_if(|job| job.is_complete()) {
            self.fruitful = true;
            self.last_job_was_quick = self.began.elapsed() < QUICK;
            self.began = Instant::now();
            job.end(self.board, None);
        }
    }

    /// Reports the tasks that the agent took with it.
    fn give_up_jobs(&mut self, ending: Option<&Ending>) {
        self.stand_down();
        let reason = self.leaving.clone().unwrap_or_else(|| match ending {
            Some(ending) => format!("its agent was lost: the launcher {ending}"),
            None => "its agent was lost".to_owned(),
        });
        let is_loss = !self.board.stopping() && !self.ends_run;
        for job in self.jobs.drain(..) {
            job.end(self.board, is_loss.then_some(&reason));
        }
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
