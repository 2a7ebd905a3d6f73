//! All that is particular to Linux and macOS, and all unsafe code.

mod child;
mod exit;
mod inspect;
mod signals;

pub use child::{Child, GRACE, Role, Stream, TICK};
pub use exit::{Ending, Exit, measure};
pub use inspect::Family;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
pub use signals::{Interrupt, interrupted};

/// Keeps glibc from giving memory back to the system after each record, only to fault it in again
/// for the next. Arms do not inherit this.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for option in [libc::M_TOP_PAD, libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: it takes no pointer, and `main` calls this before it starts a thread.
        unsafe { libc::mallopt(option, 4 << 20) };
    }
}

/// Raises the limit on open files, if it must and may, to leave room for `count` more.
pub fn make_room_for_files(count: usize) {
    let limit = getrlimit(Resource::Nofile);
    let wanted = (count as u64).saturating_add(256).min(limit.maximum.unwrap_or(u64::MAX));
    if limit.current.is_some_and(|current| current < wanted) {
        // If this is refused, the start of some process says that too many files are open.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}
