//! The command line: its grammar, and which function each command calls.

use clap::{CommandFactory, Parser, Subcommand};
use serde_json::json;

use super::{Output, Placement, schema::Schema};
use crate::error::{Error, Result, Status};

/// Preregistered computational experiments: a detection floor before the run, and a verdict that
/// anyone can recompute.
#[derive(Parser)]
#[command(name = "foreword", version, max_term_width = 80)]
pub struct Cli {
    /// Print one JSON document on standard output, and all else on standard error
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a commented study and a sample arm that run as they are
    New(super::new::Args),
    /// Validate studies and records; runs no arm
    Check(super::check::Args),
    /// Run the pilot; print the floors, the units needed and the cost
    Plan(Placement),
    /// Run the pilot and the gate, and freeze the study for a later run
    Freeze(Placement),
    /// Take a study to its verdict, resume it, or repeat its verdict
    Run(super::run::Args),
    /// Show each study's state and the next command to type
    Status(super::status::Args),
    /// End a study early for good, with a partial verdict
    Stop(super::stop::Args),
    /// Record an edit to a frozen study
    Amend(super::amend::Args),
    /// Mark a verdict as withdrawn, and leave it readable
    Withdraw(super::stop::Args),
    /// Recompute every hash, floor, bound and outcome of a record
    Audit(super::audit::Args),
    /// Write a report, or an index of the project, as HTML or Markdown
    Report(super::report::Args),
    /// Work out a floor, or the units needed, with no study file
    Floor(super::floor::Args),
    /// Show which units are leased and opened, or find free seeds
    Seeds(super::seeds::Args),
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

pub fn parser() -> clap::Command {
    super::help::with_examples(Cli::command())
}

pub fn dispatch(command: Command) -> Result<Output> {
    match command {
        Command::New(args) => super::new::new(args),
        Command::Check(args) => super::check::check(args),
        Command::Plan(placement) => super::plan::plan(placement),
        Command::Freeze(placement) => super::plan::freeze(placement),
        Command::Run(args) => super::run::run(args),
        Command::Status(args) => super::status::status(args),
        Command::Stop(args) => super::stop::stop(args),
        Command::Amend(args) => super::amend::amend(args),
        Command::Withdraw(args) => super::withdraw::withdraw(args),
        Command::Audit(args) => super::audit::audit(args),
        Command::Seeds(args) => super::seeds::seeds(args),
        Command::Schema { which } => Ok(super::schema::schema(which)),
        Command::Report(args) => super::report::report(args),
        Command::Floor(args) => super::floor::floor(args),
        Command::Completions { shell } => Ok(super::completions::completions(shell, parser())),
        Command::Man => Ok(super::completions::man(parser())),
        Command::Agent => {
            crate::exec::agent()
                .map_err(|cause| Error::usage(format!("the agent stopped: {cause}")))?;
            Ok(Output { status: Status::Success, text: String::new(), json: json!(null) })
        }
    }
}
