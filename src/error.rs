//! How a command ends.

use std::{io, path::Path};

use serde::Serialize;

use crate::{
    problem::Problem,
    record::{Outcome, Validity, Verdict},
};

/// Each has an exit code of its own: see `main.rs`. Where several apply, the last here is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Success,
    Fail,
    Inconclusive,
    Invalid,
    Incomplete,
    Refused,
    Differs,
    Error,
}

impl Status {
    pub fn of(verdict: &Verdict) -> Self {
        match (verdict.validity, verdict.outcome) {
            (Validity::Invalid, _) => Self::Invalid,
            (_, Outcome::Pass | Outcome::None) => Self::Success,
            (_, Outcome::Fail) => Self::Fail,
            (_, Outcome::Inconclusive) => Self::Inconclusive,
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command could not do what was asked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub status: Status,
    pub message: String,
    /// How to mend it, or the next command to type.
    pub help: Option<String>,
    /// The places at fault, if they are in a file's text.
    pub located: Option<Box<Located>>,
}

#[derive(Clone, Debug)]
pub struct Located {
    pub path: String,
    pub text: String,
    pub problems: Vec<Problem>,
}

/// Where a problem starts. Lines and columns count from 1.
#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Located {
    pub fn place(&self, problem: &Problem) -> Place {
        let before = self.text.get(..problem.span.start).unwrap_or_default();
        let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
        Place { file: self.path.clone(), line: before.matches('\n').count() + 1, column }
    }
}

impl Error {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), help: None, located: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Status::Error, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Status::Refused, message)
    }

    pub fn incomplete(message: impl Into<String>) -> Self {
        Self::new(Status::Incomplete, message)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// `problems` is not empty.
    pub fn located(status: Status, path: &Path, text: &str, problems: Vec<Problem>) -> Self {
        let Problem { message, help, .. } = problems[0].clone();
        let located = Located { path: shown(path), text: text.into(), problems };
        Self { status, message, help, located: Some(located.into()) }
    }

    /// For `map_err`. `doing` is a verb, such as "read".
    pub fn io<'a>(doing: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |cause| {
            let error = Self::usage(format!("cannot {doing} {}: {cause}", shown(path)));
            match cause.kind() {
                io::ErrorKind::StorageFull
                | io::ErrorKind::QuotaExceeded
                | io::ErrorKind::FileTooLarge => error
                    .help("nothing recorded is lost; make room, and run the same command again"),
                _ => error,
            }
        }
    }
}

/// A path as the user would type it from here.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let relative = path.strip_prefix(&here).unwrap_or(path);
    if relative.as_os_str().is_empty() { ".".into() } else { relative.display().to_string() }
}

/// A path as one word of a command that the user may paste.
pub fn typed(path: &Path) -> String {
    shell_words::quote(&shown(path)).into_owned()
}
