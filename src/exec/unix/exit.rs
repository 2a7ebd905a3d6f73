//! How a process ended, and what it used.

use std::{
    fmt, io, mem,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use crate::exec::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Code(i32),
    Signal(i32),
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Code(0)
    }

    /// A shell reports its child's signal as 128 more than the signal's number.
    pub fn was_told_to_stop(self) -> bool {
        let signal = match self {
            Self::Code(code) => code - 128,
            Self::Signal(signal) => signal,
        };
        [libc::SIGHUP, libc::SIGINT, libc::SIGKILL, libc::SIGTERM].contains(&signal)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {signal}"),
            },
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    pub usage: Usage,
}

/// Reaps a child. Its usage includes that of the descendants which it waited for, and no sibling's.
pub(super) fn wait_for(pid: Pid, wall: impl FnOnce() -> Duration) -> io::Result<Exit> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`.
    let mut used: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live values of the right type.
    while unsafe { libc::wait4(pid.as_raw_pid(), &mut status, 0, &mut used) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    let ending = match libc::WIFSIGNALED(status) {
        true => Ending::Signal(libc::WTERMSIG(status)),
        false => Ending::Code(libc::WEXITSTATUS(status)),
    };
    let micros = |time: libc::timeval| time.tv_sec as f64 * 1e6 + time.tv_usec as f64;
    let rss_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let usage = Usage {
        wall_seconds: wall().as_secs_f64(),
        cpu_seconds: Some((micros(used.ru_utime) + micros(used.ru_stime)) / 1e6),
        max_rss_bytes: Some(used.ru_maxrss as u64 * rss_unit),
    };
    Ok(Exit { ending, usage })
}

/// Runs `words` in our own process group, with our output, and waits for it.
pub fn measure(words: &[String]) -> io::Result<Exit> {
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null());
    // A hook makes this a true fork, whose peak memory starts at our private pages alone, about a
    // megabyte. Without one it would count our code too.
    // SAFETY: the hook does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
    let started = Instant::now();
    wait_for(Pid::from_child(&command.spawn()?), || started.elapsed())
}
