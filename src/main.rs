//! Printing, and the one table of exit codes.

use std::{io::Write, process::ExitCode};

use anstream::AutoStream;
use clap::FromArgMatches;
use foreword::{
    commands::line::{Cli, dispatch, parser},
    error::{Error, Result, Status},
    terminal,
};
use serde_json::json;

fn exit_code(status: Status) -> u8 {
    match status {
        Status::Success => 0,
        Status::Fail => 1,
        Status::Error => 2,
        Status::Inconclusive => 3,
        Status::Refused => 4,
        Status::Invalid => 5,
        Status::Incomplete => 6,
        Status::Differs => 7,
    }
}

fn error_json(error: &Error) -> serde_json::Value {
    let place = error.located.as_ref().map(|located| located.place(&located.problems[0]));
    json!({ "error": { "status": error.status, "exit": exit_code(error.status), "message": error.message, "help": error.help, "place": place } })
}

/// A reader that has gone away does not change what happened, and so not the exit code.
fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    // Styles are stripped in memory, since on the way out that takes a write for each line.
    let mut fitted = AutoStream::new(Vec::new(), AutoStream::choice(&out));
    let written =
        fitted.write_all(text.as_bytes()).and_then(|()| out.write_all(&fitted.into_inner()));
    match written.and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::usage(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    foreword::exec::keep_freed_memory();
    let parsed = parser().try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = parsed.unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
            let _ =
                print(&format!("{:#}\n", error_json(&Error::usage(error.render().to_string()))));
        }
        error.exit()
    });
    let printed = terminal::without_panics(|| dispatch(cli.command)).and_then(|output| {
        if cli.json {
            let document = format!("{:#}\n", output.json);
            if output.text != document {
                terminal::print(&output.text);
            }
            print(&document)?;
        } else {
            print(&output.text)?;
        }
        Ok(output.status)
    });
    ExitCode::from(exit_code(printed.unwrap_or_else(|error| {
        terminal::print(&terminal::render_error(&error));
        if cli.json {
            let _ = print(&format!("{:#}\n", error_json(&error)));
        }
        error.status
    })))
}
