//! The signals that stop a run, and the one that follows our own death.

use std::{
    cell::Cell,
    io::{self, PipeReader, PipeWriter},
    mem, ptr,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};

use rustix::process::{Pid, Signal};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// Turns INT, TERM and HUP into a request to stop, for the rest of the process's life.
pub struct Interrupt(());

impl Interrupt {
    pub fn install() -> io::Result<Self> {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            // A run under `nohup` is meant to outlive its terminal.
            if signal != libc::SIGHUP || !is_ignored(signal) {
                signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED))?;
            }
        }
        // Past `ulimit -f`, a write should fail with an error and not end us. Unlike ignoring the
        // signal, catching it is not passed on to the arms.
        signal_hook::flag::register(libc::SIGXFSZ, Arc::default())?;
        Ok(Self(()))
    }

    pub fn raised(&self) -> bool {
        interrupted()
    }
}

fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Has the kernel signal a process group when we die, even by KILL.
///
/// Linux signals the owner of one end of a pipe when the other end closes. We hold both, and the
/// group owns both, since either may close first. The kernel refers to the group itself and not to
/// its number, so a later process with the same id is safe. macOS has no such thing.
pub struct Tether(Option<ArmedPipe>);

type ArmedPipe = (Signal, PipeReader, PipeWriter);

thread_local! {
    /// The last one that was let go. Its group has been killed, so it has only to change owners.
    static SPARE: Cell<Option<ArmedPipe>> = const { Cell::new(None) };
}

impl Drop for Tether {
    fn drop(&mut self) {
        SPARE.set(self.0.take());
    }
}

impl Tether {
    #[cfg(target_os = "linux")]
    pub fn tie(group: Pid, signal: Signal) -> Option<Self> {
        use std::os::fd::AsRawFd;

        /// From Linux's `asm-generic/fcntl.h`; the libc crate lacks it for glibc.
        const F_SETSIG: libc::c_int = 10;
        let spare = SPARE.take().filter(|(armed, ..)| *armed == signal);
        let is_new = spare.is_none();
        let (_, reader, writer) =
            spare.or_else(|| io::pipe().ok().map(|(reader, writer)| (signal, reader, writer)))?;
        for end in [reader.as_raw_fd(), writer.as_raw_fd()] {
            // SAFETY: the descriptor is open, and each of these commands takes one integer.
            unsafe {
                libc::fcntl(end, libc::F_SETOWN, -group.as_raw_pid());
                if is_new {
                    libc::fcntl(end, F_SETSIG, signal.as_raw());
                    libc::fcntl(end, libc::F_SETFL, libc::O_ASYNC);
                }
            }
        }
        Some(Self(Some((signal, reader, writer))))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn tie(_: Pid, _: Signal) -> Option<Self> {
        None
    }
}
