//! What `/proc` tells of running processes. Without it, every answer is "not known".

use std::{
    fs,
    os::fd::{AsRawFd, BorrowedFd},
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use rustix::process::Pid;

/// A running process and its descendants.
pub struct Family(Vec<i32>);

impl Family {
    pub(super) fn of(head: Pid) -> Self {
        let mut members = vec![head.as_raw_pid()];
        let mut next = 0;
        while let Some(pid) = members.get(next) {
            let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
            for thread in threads {
                let children = fs::read_to_string(thread.path().join("children"));
                members.extend(children.unwrap_or_default().split(' ').flat_map(str::parse::<i32>));
            }
            next += 1;
        }
        Self(members)
    }

    /// The CPU time of the members, and of the children that they have waited for.
    pub fn cpu_time(&self) -> Option<Duration> {
        self.0.iter().filter_map(|&pid| cpu_time(pid)).reduce(|sum, time| sum + time)
    }

    /// The peak memory of the largest member.
    pub fn peak_bytes(&self) -> Option<u64> {
        self.0.iter().filter_map(|pid| peak_bytes(&pid.to_string())).max()
    }

    /// Starts each member's peak again from what it holds now.
    pub fn reset_peak(&self) {
        for pid in &self.0 {
            // If this is refused, the peak is that of the member's whole life.
            let _ = fs::write(format!("/proc/{pid}/clear_refs"), "5");
        }
    }

    /// Whether some member's main thread is blocked in a read of `pipe`.
    pub(super) fn is_reading(&self, pipe: BorrowedFd) -> bool {
        let Ok(pipe) = fs::read_link(format!("/proc/self/fd/{}", pipe.as_raw_fd())) else {
            return false;
        };
        let source = |pid: &i32| fs::read_link(format!("/proc/{pid}/fd/{}", read_from(*pid)?)).ok();
        self.0.iter().filter_map(source).any(|source| source == pipe)
    }
}

/// Whether a child's peak memory may be ours: Linux starts a child's count at its parent's peak.
pub(super) fn may_be_inherited(peak: u64) -> bool {
    /// The kernel's counts of pages lag a little, so two readings of one peak may differ.
    const SLACK: u64 = 1 << 20;
    static OWN_PEAK: AtomicU64 = AtomicU64::new(0);
    // Our peak only grows, so an old reading often settles it.
    peak <= OWN_PEAK.load(Ordering::Relaxed)
        || peak_bytes("self").is_some_and(|own| {
            OWN_PEAK.store(own + SLACK, Ordering::Relaxed);
            peak <= own + SLACK
        })
}

fn peak_bytes(process: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// The descriptor on which the process is blocked in `read`.
#[cfg(target_os = "linux")]
fn read_from(pid: i32) -> Option<u32> {
    let call = fs::read_to_string(format!("/proc/{pid}/syscall")).ok()?;
    let mut words = call.split(' ');
    words
        .next()?
        .parse()
        .ok()
        .filter(|number| [libc::SYS_read, libc::SYS_readv].contains(number))?;
    u32::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()
}

#[cfg(target_os = "linux")]
fn cpu_time(pid: i32) -> Option<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The 16th and 17th fields; the second is a name in brackets, which may hold anything.
    let reaped = stat.rsplit_once(") ")?.1.split(' ').skip(13).take(2);
    let reaped_ticks: u32 = reaped.flat_map(str::parse::<u32>).sum();
    let mut clock = 0;
    let mut own = libc::timespec::default();
    // SAFETY: each pointer is to a live value of the right type.
    let (known, ticks_a_second) = unsafe {
        let known = libc::clock_getcpuclockid(pid, &mut clock) == 0
            && libc::clock_gettime(clock, &mut own) == 0;
        (known, libc::sysconf(libc::_SC_CLK_TCK))
    };
    let reaped = Duration::from_secs(reaped_ticks.into()).checked_div(ticks_a_second as u32)?;
    known.then(|| Duration::new(own.tv_sec as u64, own.tv_nsec as u32) + reaped)
}

#[cfg(not(target_os = "linux"))]
fn read_from(_: i32) -> Option<u32> {
    None
}

#[cfg(not(target_os = "linux"))]
fn cpu_time(_: i32) -> Option<Duration> {
    None
}
