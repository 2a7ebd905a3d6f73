//! The commands that come before any unit: `build` and `preflight`.

use std::{
    io::{self, Write},
    path::Path,
};

use super::{
    Failure, Interrupt,
    invocation::command_in,
    output::Tail,
    unix::{Child, Ending, Role, TICK},
};

/// Runs `command` in `root`, and copies all that it prints to our standard error.
pub fn run_step(root: &Path, command: &[String], interrupt: &Interrupt) -> Result<(), Failure> {
    let mut tail = Tail::default();
    let cause = match run(root, command, interrupt, &mut tail) {
        Ok(Some(ending)) if ending.is_success() => return Ok(()),
        Ok(Some(ending)) => ending.to_string(),
        Ok(None) => "was interrupted".to_owned(),
        Err(error) => format!("could not be run: {error}"),
    };
    Err(Failure { cause, tail: tail.text() })
}

fn run(
    root: &Path,
    command: &[String],
    interrupt: &Interrupt,
    tail: &mut Tail,
) -> io::Result<Option<Ending>> {
    let mut child = Child::spawn(command_in(&std::path::absolute(root)?, command), Role::Once)?;
    let mut show = |_, bytes: &[u8]| {
        tail.push(bytes);
        // A closed standard error is no reason to stop a build.
        let _ = io::stderr().write_all(bytes);
    };
    while !child.is_over() {
        if interrupt.raised() {
            child.terminate(&mut show)?;
            return Ok(None);
        }
        child.pump(TICK, &mut show)?;
    }
    Ok(Some(child.reap()?.ending))
}
