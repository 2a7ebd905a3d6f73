//! A process in a group of its own, whose pipes never block us.

use std::{
    io::{self, Write},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::{ChildStdin, Command, Stdio},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, ioctl_fionbio, ioctl_fionread},
    process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid},
};

use super::{Exit, Family, exit, inspect, signals::Tether};

/// The longest wait before a thread looks again at its deadlines and at whether to stop.
pub const TICK: Duration = Duration::from_millis(50);
/// From TERM to KILL.
pub const GRACE: Duration = Duration::from_secs(3);
/// How long something that a program left behind, such as a `tee`, may go on printing.
const LINGER: Duration = Duration::from_millis(200);
/// Most processes that are this quick print little, and are cheapest to hear all at once.
const UNHEARD: Duration = Duration::from_millis(2);
const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its standard input is empty.
    Once,
    /// We write to its standard input.
    Fed,
    /// Fed too. If we die it gets TERM and not KILL, so that it can cancel what it launched.
    Launcher,
}

/// The process stays unreaped until its group has had its last signal, so its id cannot have passed
/// to another process. Dropping it kills the group.
pub struct Child {
    pid: Pid,
    stdin: Option<ChildStdin>,
    unsent: Vec<u8>,
    sent: usize,
    closing: bool,
    outputs: [Option<OwnedFd>; 2],
    /// Readable once the process has exited, where the system has such a thing.
    exit_watch: Option<OwnedFd>,
    started: Instant,
    exited: Option<Instant>,
    reaped: bool,
    _tether: Option<Tether>,
}

impl Child {
    pub fn spawn(mut command: Command, role: Role) -> io::Result<Self> {
        let stdin = if role == Role::Once { Stdio::null() } else { Stdio::piped() };
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let started = Instant::now();
        let mut process = command.spawn()?;
        let pid = Pid::from_child(&process);
        let on_our_death = if role == Role::Launcher { Signal::TERM } else { Signal::KILL };
        let child = Self {
            _tether: Tether::tie(pid, on_our_death),
            pid,
            stdin: process.stdin.take(),
            unsent: Vec::new(),
            sent: 0,
            closing: false,
            outputs: [process.stdout.take().map(Into::into), process.stderr.take().map(Into::into)],
            exit_watch: watch_exit(pid),
            started,
            exited: None,
            reaped: false,
        };
        if let Some(stdin) = &child.stdin {
            ioctl_fionbio(stdin, true)?;
        }
        Ok(child)
    }

    /// Waits a moment for the exit alone, so that a quick process wakes us once.
    pub fn let_start(&self) {
        if let Some(exit) = &self.exit_watch {
            // Whatever the answer, the next `pump` asks again.
            let _ = poll(
                &mut [PollFd::new(exit, PollFlags::IN)],
                Timespec::try_from(UNHEARD).ok().as_ref(),
            );
        }
    }

    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn family(&self) -> Family {
        Family::of(self.pid)
    }

    /// What is added here goes to the process's input as it makes room.
    pub fn input(&mut self) -> &mut Vec<u8> {
        &mut self.unsent
    }

    /// Ends the process's input, after what is still to be sent.
    pub fn close_input(&mut self) {
        self.closing = true;
        self.write();
    }

    /// The bytes of input that the process has not read. macOS does not count those in the pipe.
    pub fn unread(&self) -> usize {
        let in_pipe = self.stdin.as_ref().and_then(|stdin| ioctl_fionread(stdin).ok());
        self.unsent.len() - self.sent + in_pipe.unwrap_or(0) as usize
    }

    /// Whether the process, or one under it, is known to be blocked for want of input.
    pub fn is_starved(&self) -> bool {
        let reading = |stdin: &ChildStdin| self.family().is_reading(stdin.as_fd());
        self.unread() == 0 && self.stdin.as_ref().is_some_and(reading)
    }

    pub fn has_exited(&self) -> bool {
        self.exited.is_some()
    }

    /// Asks the system whether the process has exited, without reaping it.
    pub fn check_exit(&mut self) -> io::Result<bool> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if self.exited.is_none() && waitid(WaitId::Pid(self.pid), peek)?.is_some() {
            (self.exited, self.exit_watch) = (Some(Instant::now()), None);
        }
        Ok(self.has_exited())
    }

    /// The process has exited and its output has been read.
    pub fn is_over(&self) -> bool {
        self.exited.is_some() && self.outputs.iter().all(Option::is_none)
    }

    /// Writes what it can, waits at most `timeout` for something to happen, and reads once.
    pub fn pump(
        &mut self,
        timeout: Duration,
        sink: &mut impl FnMut(Stream, &[u8]),
    ) -> io::Result<()> {
        self.exchange(timeout, sink)?;
        if self.exited.is_some_and(|at| at.elapsed() > LINGER) {
            self.kill_and_drain(sink)?;
        }
        Ok(())
    }

    /// TERM to the whole group, a grace period, then KILL.
    pub fn terminate(self, sink: &mut impl FnMut(Stream, &[u8])) -> io::Result<Exit> {
        self.ask_to_stop();
        self.end_by(Instant::now() + GRACE, sink)
    }

    /// The same for many, in one grace period.
    pub fn terminate_all(children: Vec<Self>, sink: &mut impl FnMut(Stream, &[u8])) {
        children.iter().for_each(Self::ask_to_stop);
        let deadline = Instant::now() + GRACE;
        for child in children {
            // After an error, the drop kills it.
            let _ = child.end_by(deadline, sink);
        }
    }

    fn ask_to_stop(&self) {
        self.signal(Signal::TERM);
        // A stopped process hears TERM only when it goes on.
        self.signal(Signal::CONT);
    }

    fn end_by(
        mut self,
        deadline: Instant,
        sink: &mut impl FnMut(Stream, &[u8]),
    ) -> io::Result<Exit> {
        while !self.is_over() && Instant::now() < deadline {
            self.exchange(TICK, sink)?;
        }
        self.kill_and_drain(sink)?;
        self.reap()
    }

    /// Kills whatever is left of the group.
    pub fn reap(mut self) -> io::Result<Exit> {
        self.signal(Signal::KILL);
        self.reaped = true;
        let wall = || self.exited.unwrap_or_else(Instant::now) - self.started;
        let mut exit = exit::wait_for(self.pid, wall)?;
        exit.usage.max_rss_bytes.take_if(|peak| inspect::may_be_inherited(*peak));
        Ok(exit)
    }

    fn signal(&self, signal: Signal) {
        // This fails only if nothing is left that we may signal.
        let _ = kill_process_group(self.pid, signal);
        if signal == Signal::KILL && self.exited.is_none() {
            // The process may have moved to another group, and we are about to wait for it.
            let _ = rustix::process::kill_process(self.pid, signal);
        }
    }

    fn kill_and_drain(&mut self, sink: &mut impl FnMut(Stream, &[u8])) -> io::Result<()> {
        self.signal(Signal::KILL);
        // One that left the group may hold the pipes for ever, so read only what they can hold now.
        for _ in 0..16 {
            self.exchange(Duration::ZERO, sink)?;
        }
        self.outputs = [None, None];
        Ok(())
    }

    fn write(&mut self) {
        if let Some(stdin) = &mut self.stdin
            && self.sent < self.unsent.len()
        {
            match stdin.write(&self.unsent[self.sent..]) {
                Ok(count) => self.sent += count,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                // The process has closed its input; its exit will say why.
                Err(_) => self.stdin = None,
            }
        }
        if self.stdin.is_none() || self.sent == self.unsent.len() {
            self.unsent.clear();
            self.sent = 0;
            self.stdin.take_if(|_| self.closing);
        }
    }

    fn exchange(
        &mut self,
        timeout: Duration,
        sink: &mut impl FnMut(Stream, &[u8]),
    ) -> io::Result<()> {
        self.write();
        let [out, err, exit, _] = self.poll(timeout)?;
        if exit || self.exit_watch.is_none() {
            self.check_exit()?;
        }
        let mut buffer = [MaybeUninit::uninit(); READ_BYTES];
        let streams = [(Stream::Out, out), (Stream::Err, err)];
        for (output, (stream, ready)) in self.outputs.iter_mut().zip(streams) {
            let Some(pipe) = output.as_ref().filter(|_| ready) else { continue };
            match rustix::io::read(pipe, &mut buffer) {
                Ok(([], _)) => *output = None,
                Ok((bytes, _)) => sink(stream, bytes),
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Which are ready, of standard output, standard error, the exit and standard input.
    fn poll(&self, mut timeout: Duration) -> io::Result<[bool; 4]> {
        let [out, err] = &self.outputs;
        if self.exit_watch.is_none() && out.is_none() && err.is_none() {
            // Nothing will wake us at the exit, which is most likely a moment away.
            timeout = timeout.min((self.age() / 100).max(Duration::from_micros(100)));
        }
        let stdin = self.stdin.as_ref().filter(|_| !self.unsent.is_empty());
        let watched = [
            out.as_ref().map(|fd| PollFd::new(fd, PollFlags::IN)),
            err.as_ref().map(|fd| PollFd::new(fd, PollFlags::IN)),
            self.exit_watch.as_ref().map(|fd| PollFd::new(fd, PollFlags::IN)),
            stdin.map(|fd| PollFd::new(fd, PollFlags::OUT)),
        ];
        let mut polled: Vec<_> = watched.iter().flatten().cloned().collect();
        match poll(&mut polled, Timespec::try_from(timeout).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut ready = polled.iter().map(|fd| !fd.revents().is_empty());
        Ok(watched.map(|fd| fd.is_some() && ready.next() == Some(true)))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.reaped {
            self.signal(Signal::KILL);
            let _ = exit::wait_for(self.pid, Duration::default);
        }
    }
}

#[cfg(target_os = "linux")]
fn watch_exit(pid: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn watch_exit(_: Pid) -> Option<OwnedFd> {
    None
}
