//! The command line, and the one table of exit codes.

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use foreword::{
    commands::{self, Output, Placement, schema::Schema},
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

/// Preregistered computational experiments: a detection floor before the run, and a verdict that
/// anyone can recompute.
#[derive(Parser)]
#[command(name = "foreword", version, max_term_width = 80)]
struct Cli {
    /// Print one JSON document on standard output, and all else on standard error
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a commented study and a sample arm that run as they are
    New(commands::new::Args),
    /// Validate studies and records; runs no arm
    Check(commands::check::Args),
    /// Run the pilot, and print the floors, the units needed and the cost
    Plan(Placement),
    /// Run the pilot and the gate, and freeze the study without running it
    Freeze(Placement),
    /// Take a study to its verdict, resume it, or print the verdict that stands
    Run(commands::run::Args),
    /// Show each study's state and the next command to type
    Status(commands::status::Args),
    /// End a study early for good, with a partial verdict
    Stop(commands::stop::Args),
    /// Record an edit to a frozen study
    Amend(commands::amend::Args),
    /// Mark a verdict as withdrawn, and leave it readable
    Withdraw(commands::stop::Args),
    /// Recompute every hash, floor, bound and outcome of a record
    Audit(commands::audit::Args),
    /// Write a study's report, or an index of the project, as HTML or Markdown
    Report(commands::report::Args),
    /// Work out a detection floor, or the units needed, with no study file
    Floor(commands::floor::Args),
    /// Show which units are leased and opened, or find free seeds
    Seeds(commands::seeds::Args),
    /// Print a JSON Schema
    Schema {
        #[arg(value_enum, default_value_t)]
        which: Schema,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
    /// Serve a coordinator over standard input and output; `--on` starts this
    #[command(hide = true)]
    Agent,
}

fn parser() -> clap::Command {
    commands::help::with_examples(Cli::command())
}

fn dispatch(command: Command) -> Result<Output> {
    match command {
        Command::New(args) => commands::new::new(args),
        Command::Check(args) => commands::check::check(args),
        Command::Plan(placement) => commands::plan::plan(placement),
        Command::Freeze(placement) => commands::plan::freeze(placement),
        Command::Run(args) => commands::run::run(args),
        Command::Status(args) => commands::status::status(args),
        Command::Stop(args) => commands::stop::stop(args),
        Command::Amend(args) => commands::amend::amend(args),
        Command::Withdraw(args) => commands::withdraw::withdraw(args),
        Command::Audit(args) => commands::audit::audit(args),
        Command::Seeds(args) => commands::seeds::seeds(args),
        Command::Schema { which } => Ok(commands::schema::schema(which)),
        Command::Report(args) => commands::report::report(args),
        Command::Floor(args) => commands::floor::floor(args),
        Command::Completions { shell } => Ok(commands::completions::completions(shell, parser())),
        Command::Man => Ok(commands::completions::man(parser())),
        Command::Agent => {
            foreword::exec::agent()
                .map_err(|cause| Error::usage(format!("the agent stopped: {cause}")))?;
            Ok(Output { status: Status::Success, text: String::new(), json: json!(null) })
        }
    }
}

fn error_json(error: &Error) -> serde_json::Value {
    let place = error.located.as_ref().map(|located| located.place(&located.problems[0]));
    json!({ "error": { "status": error.status, "exit": exit_code(error.status), "message": error.message, "help": error.help, "place": place } })
}

/// A reader that has gone away does not change what happened, and so not the exit code.
fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::usage(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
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
            terminal::print(&output.text);
            print(&format!("{:#}\n", output.json))?;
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
