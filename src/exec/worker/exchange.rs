//! One block of requests to one worker, up to the first that fails.
//!
//! All the requests are sent at once and the answers must come in order, so the unit at fault is
//! always the first that has no answer.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{
    Habits, Worker,
    protocol::{Heard, interpret, write_request},
};
use crate::{
    exec::{
        Failure, Halt, Outcome, Program, Report, Task, Usage,
        once::timed_out,
        output::Piece,
        slot::Slot,
        unix::{Stream, TICK},
    },
    value::Row,
};

/// A worker may take this many timeouts to read its first request.
const START_UP_TIMEOUTS: u32 = 10;
/// How often we look whether a new worker has read its first request.
const START_UP_TICK: Duration = Duration::from_millis(1);
/// How often we look whether a silent worker is itself waiting for us.
const PROBE: Duration = Duration::from_secs(1);
/// Reading a worker's CPU time and memory would slow down units that are quicker than this.
const MEASURABLE: Duration = Duration::from_millis(2);
const LONGEST_NAP: Duration = Duration::from_millis(1);
/// The silence after which the user is told of a worker that has never answered.
const LONG_SILENCE: Duration = Duration::from_secs(60);
const SUSPECT_SILENCE: Duration = Duration::from_secs(5);

/// Returns how many of the tasks were settled, and the worker if it can take more.
pub fn run(
    slot: &mut Slot,
    mut worker: Worker,
    tasks: &[&Task],
    habits: &mut Habits,
) -> Result<(usize, Option<Worker>), Halt> {
    for task in tasks {
        write_request(&task.units[0], worker.child.input()).map_err(std::io::Error::from)?;
    }
    let mut exchange = Exchange::new(slot, tasks, habits, &mut worker);
    let end = exchange.listen(&mut worker);
    let Exchange { slot, habits, settled, suspect, closed, .. } = exchange;
    slot.folder.flush();
    if let Ok(End::Answered) = end {
        habits.late_answers = if closed { habits.late_answers.saturating_add(1) } else { 0 };
        if !closed {
            return Ok((settled, Some(worker)));
        }
        super::dismiss(vec![worker.child], slot);
        return Ok((settled, None));
    }
    let exit = worker.child.terminate(&mut |_, bytes| slot.folder.log_bare(bytes))?;
    let mut cause = match end? {
        End::Fault(cause) => cause,
        _ if closed && exit.ending.is_success() => "asked for more input without answering".into(),
        _ => {
            slot.rule_out_interruption(exit.ending)?;
            format!("{} before it answered", exit.ending)
        }
    };
    cause.extend(suspect.map(|suspect| format!("; it {suspect}")));
    slot.settle(tasks[settled], Outcome::Failed(Failure { cause, tail: worker.tail.text() }))?;
    Ok((settled + 1, None))
}

enum End {
    Answered,
    Exited,
    Fault(String),
}

struct Exchange<'a, 'slot> {
    slot: &'a mut Slot<'slot>,
    program: &'slot Program,
    tasks: &'a [&'a Task],
    habits: &'a mut Habits,
    settled: usize,
    /// The answers in the latest read.
    answers: Vec<Vec<Row>>,
    fault: Option<String>,
    suspect: Option<String>,
    /// When the worker began on the first task without an answer.
    since: Instant,
    cpu_before: Option<Duration>,
    probed: Instant,
    starved: bool,
    closed: bool,
}

impl<'a, 'slot> Exchange<'a, 'slot> {
    fn new(
        slot: &'a mut Slot<'slot>,
        tasks: &'a [&'a Task],
        habits: &'a mut Habits,
        worker: &mut Worker,
    ) -> Self {
        let closed = habits.answers_at_end();
        let mut exchange = Self {
            program: slot.program(tasks[0]),
            slot,
            tasks,
            habits,
            settled: 0,
            answers: Vec::new(),
            fault: None,
            suspect: None,
            since: Instant::now(),
            cpu_before: None,
            probed: Instant::now(),
            starved: false,
            closed,
        };
        exchange.start_clocks(worker);
        if closed {
            worker.child.close_input();
        }
        exchange
    }

    fn start_clocks(&mut self, worker: &Worker) {
        if self.program.reads_usage || worker.starting || worker.pace >= MEASURABLE {
            let family = worker.child.family();
            if self.program.reads_usage {
                family.reset_peak();
            }
            self.cpu_before = family.cpu_time();
        }
        self.since = Instant::now();
    }

    /// What each of the latest answers took.
    fn usage(&mut self, worker: &Worker) -> Usage {
        let mut usage = Usage { wall_seconds: worker.pace.as_secs_f64(), ..Usage::default() };
        let before = self.cpu_before.take();
        if self.program.reads_usage || worker.pace >= MEASURABLE {
            let family = worker.child.family();
            self.cpu_before = family.cpu_time();
            let spent = self.cpu_before.zip(before).map(|(now, before)| now.saturating_sub(before));
            usage.cpu_seconds = spent.map(|spent| spent.as_secs_f64() / self.answers.len() as f64);
            usage.max_rss_bytes = family.peak_bytes();
        }
        usage
    }

    fn listen(&mut self, worker: &mut Worker) -> Result<End, Halt> {
        let requested = worker.child.unread();
        loop {
            let Worker { child, lines, tail, starting, .. } = worker;
            let tick = if *starting { START_UP_TICK } else { TICK };
            let left = self.time_left(child.age(), *starting).unwrap_or(tick);
            child.pump(left.min(tick), &mut |stream, bytes| {
                tail.push(bytes);
                match stream {
                    Stream::Out => lines.push(bytes, |piece| self.hear(piece)),
                    Stream::Err => self.log(bytes),
                }
            })?;
            if child.is_over() {
                lines.finish(|piece| self.hear(piece));
            }
            self.slot.go_on()?;
            self.settle_answers(worker);
            if self.settled == self.tasks.len() {
                return Ok(End::Answered);
            }
            if let Some(fault) = self.fault.take() {
                return Ok(End::Fault(fault));
            }
            if worker.child.is_over() {
                return Ok(End::Exited);
            }
            self.slot.folder.flush();
            if worker.starting {
                // Start-up ends at the last moment when the requests were seen untouched.
                worker.starting = worker.child.unread() == requested;
                if worker.starting {
                    self.start_clocks(worker);
                }
            }
            if let Some(fault) = self.overdue(worker) {
                return Ok(End::Fault(fault));
            }
            self.look_into_silence(worker);
        }
    }

    fn log(&mut self, bytes: &[u8]) {
        let at = (self.settled + self.answers.len()).min(self.tasks.len() - 1);
        self.slot.log(self.tasks[at], bytes);
    }

    fn hear(&mut self, piece: Piece) {
        let asked = self.tasks.get(self.settled + self.answers.len());
        if let Some(task) = asked.filter(|_| self.fault.is_none()) {
            match interpret(&piece, &task.units[0].id, &self.program.reading) {
                Heard::Answer(rows) => {
                    self.suspect = None;
                    return self.answers.push(rows);
                }
                Heard::Suspect(suspect) => self.suspect = Some(suspect),
                Heard::Fault(fault) => self.fault = Some(fault),
                Heard::Log => {}
            }
        }
        self.log(piece.bytes());
    }

    fn settle_answers(&mut self, worker: &mut Worker) {
        if self.answers.is_empty() {
            return;
        }
        // Answers that come in one read share its time equally.
        let now = Instant::now();
        worker.pace = (now - self.since) / self.answers.len() as u32;
        (self.since, self.starved, worker.starting) = (now, false, false);
        self.habits.slowest_answer = self.habits.slowest_answer.max(worker.pace);
        let usage = self.usage(worker);
        let mistimed = self.program.reads_usage && self.closed;
        let tasks = &self.tasks[self.settled..];
        self.settled += self.answers.len();
        self.slot.board.post(self.answers.drain(..).zip(tasks).map(|(rows, task)| {
            let outcome = match mistimed {
                true => {
                    Outcome::Lost("its worker held the answer back, which spoilt its time".into())
                }
                false => Outcome::Finished { rows: vec![rows], usage },
            };
            Report::Task { ticket: task.ticket, outcome }
        }));
        self.nap(worker.pace);
    }

    /// Lets quick answers gather in the pipe, since a wake-up for each costs more than it does.
    fn nap(&self, pace: Duration) {
        let owed = (self.tasks.len() - self.settled) as u32;
        let nap = (pace.saturating_mul(owed) / 2).min(LONGEST_NAP);
        if nap > pace * 8 {
            thread::sleep(nap);
        }
    }

    fn time_left(&self, age: Duration, starting: bool) -> Option<Duration> {
        let timeout = self.program.timeout?;
        Some(match starting {
            true => timeout.saturating_mul(START_UP_TIMEOUTS).saturating_sub(age),
            false => timeout.saturating_sub(self.since.elapsed()),
        })
    }

    fn overdue(&self, worker: &Worker) -> Option<String> {
        let left = self.time_left(worker.child.age(), worker.starting)?;
        let timeout =
            self.program.timeout.filter(|_| left.is_zero() && !worker.child.has_exited())?;
        Some(match worker.starting {
            true => {
                let allowed = timeout.saturating_mul(START_UP_TIMEOUTS);
                format!("{} without reading a request", timed_out(allowed))
            }
            false if worker.child.is_starved() => format!(
                "{} while it waited for more input: a worker must flush each answer",
                timed_out(timeout)
            ),
            false => timed_out(timeout),
        })
    }

    /// A worker that waits for input while it owes an answer would wait for ever. Ending its input
    /// is harmless, and either brings the answer out or shows that there is none.
    fn look_into_silence(&mut self, worker: &mut Worker) {
        let silence = self.since.elapsed();
        let patience = PROBE.saturating_add(self.habits.slowest_answer.saturating_mul(2));
        if self.closed || silence < patience {
            return;
        }
        if self.starved {
            // There has been one more read since the probe, in case an answer was on its way.
            worker.child.close_input();
            (self.closed, self.since) = (true, Instant::now());
        } else if self.probed.elapsed() >= PROBE {
            (self.starved, self.probed) = (worker.child.is_starved(), Instant::now());
            if self.habits.slowest_answer.is_zero() {
                self.tell_of_silence(silence);
            }
        }
    }

    fn tell_of_silence(&self, silence: Duration) {
        let guess = match &self.suspect {
            Some(suspect) if silence > SUSPECT_SILENCE => format!("it {suspect}"),
            None if silence > LONG_SILENCE => {
                "if its units are not that slow, check that it flushes each line".to_owned()
            }
            _ => return,
        };
        let notice =
            format!("the worker of arm {} has not answered yet; {guess}", self.program.arm);
        self.slot.board.post([Report::Notice(notice)]);
    }
}
