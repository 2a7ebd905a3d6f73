//! A panic is foreword's own fault, and must never be read as a verdict.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::OnceLock,
};

use crate::error::{Error, Result};

static FIRST_PANIC: OnceLock<String> = OnceLock::new();

/// Runs `work`, and turns a panic that ends it into an error. Unwinding stops the arms first.
pub fn without_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let usual = panic::take_hook();
    // The usual message goes out at once, in case the main thread waits for the one that died.
    panic::set_hook(Box::new(move |info| {
        FIRST_PANIC.get_or_init(|| info.to_string().replace('\n', " "));
        usual(info);
    }));
    let bug = |what: &str| {
        Error::usage(format!("foreword {} has a bug: it {what}", crate::VERSION)).help(
            "please report it, with this message and the command that you typed; what was recorded is kept",
        )
    };
    match (panic::catch_unwind(AssertUnwindSafe(work)), FIRST_PANIC.get()) {
        (Ok(result), None) => result,
        // The command got over it, as an audit does by going on to the other records.
        (Ok(Ok(done)), Some(what)) => {
            super::print(&super::render_error(&bug(what)));
            Ok(done)
        }
        (_, what) => Err(bug(what.map_or("panicked", String::as_str))),
    }
}
