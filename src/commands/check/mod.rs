//! `check`. It runs nothing that a study names, and writes nothing.

mod records;
mod studies;

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::{
    Output,
    annotations::{Annotation, github},
    scope::Scope,
};
use crate::{
    error::{Error, Result, Status, shown},
    history::Finding,
    number::counted,
    report::text::{Page, Tone},
    terminal,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Study files, record folders, or folders of either [default: the whole project]
    pub paths: Vec<PathBuf>,
}

/// Something to say of a file: a fault, or with [`Status::Success`] a note.
struct Remark {
    /// The study or record that it counts against.
    subject: PathBuf,
    file: String,
    line: Option<usize>,
    error: Error,
}

impl Remark {
    fn of(path: &Path, error: Error) -> Self {
        Self { subject: path.into(), file: shown(path), line: None, error }
    }

    fn note(path: &Path, error: Error) -> Self {
        Self::of(path, Error { status: Status::Success, ..error })
    }

    fn found(subject: &Path, status: Status, finding: Finding) -> Self {
        let error = Error::new(status, finding.to_string());
        Self { subject: subject.into(), file: finding.file, line: finding.line, error }
    }

    fn is_fault(&self) -> bool {
        self.error.status != Status::Success
    }

    fn render(&self) -> String {
        let Error { located, message, help, .. } = &self.error;
        match located {
            _ if self.is_fault() && (located.is_some() || message.contains(&self.file)) => {
                terminal::render_error(&self.error)
            }
            _ if self.is_fault() => terminal::render_error(&Error {
                message: format!("{}: {message}", self.file),
                ..self.error.clone()
            }),
            Some(located) => terminal::render_notes(located),
            None => {
                let mut page = Page::default();
                page.labelled(Tone::Doubtful, "note", message);
                help.iter().for_each(|help| page.labelled(Tone::Strong, "help", help));
                page.finish()
            }
        }
    }

    fn items(&self) -> Vec<Item<'_>> {
        let Error { status, message, help, located } = &self.error;
        let status = self.is_fault().then_some(*status);
        let Some(located) = located else {
            return vec![Item {
                status,
                file: &self.file,
                line: self.line,
                column: None,
                message,
                help,
            }];
        };
        let items = located.problems.iter().map(|problem| {
            let place = located.place(problem);
            let (line, column) = (Some(place.line), Some(place.column));
            Item {
                status,
                file: &located.path,
                line,
                column,
                message: &problem.message,
                help: &problem.help,
            }
        });
        items.collect()
    }
}

/// One place that a remark names.
#[derive(Serialize)]
struct Item<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    file: &'a str,
    line: Option<usize>,
    column: Option<usize>,
    message: &'a str,
    help: &'a Option<String>,
}

impl<'a> Item<'a> {
    fn annotation(&self) -> Annotation<'a> {
        let help = self.help.as_ref().map_or(String::new(), |help| format!("\nhelp: {help}"));
        Annotation {
            level: if self.status.is_some() { "error" } else { "notice" },
            file: self.file,
            line: self.line,
            message: format!("{}{help}", self.message),
        }
    }
}

pub fn check(args: Args) -> Result<Output> {
    let scope = Scope::of(&args.paths)?;
    let empty = |path: &PathBuf| {
        Remark::of(path, Error::usage(format!("there is no study or record in {}", shown(path))))
    };
    let mut remarks: Vec<Remark> = scope.empty.iter().map(empty).collect();
    let folders = scope.parts.values().flat_map(|part| &part.records).chain(&scope.lone);
    let folders: Vec<&PathBuf> = folders.collect();
    let (outlines, faults) = records::validate(&folders);
    for part in scope.parts.values() {
        remarks.extend(studies::examine(part, &outlines));
    }
    remarks.extend(faults);
    terminal::print(&remarks.iter().map(Remark::render).collect::<String>());

    let is_sound = |path: &Path| !remarks.iter().any(|own| own.is_fault() && own.subject == path);
    let files: Vec<&PathBuf> = scope.parts.values().flat_map(|part| &part.studies).collect();
    let listed = |paths: &[&PathBuf]| {
        paths
            .iter()
            .map(|path| json!({ "path": shown(path), "ok": is_sound(path) }))
            .collect::<Vec<_>>()
    };
    let items: Vec<Item> = remarks.iter().flat_map(Remark::items).collect();
    let (problems, notes): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.status.is_some());
    let mut page = Page::default();
    for file in files.iter().filter(|file| is_sound(file)) {
        page.labelled(Tone::Good, "ok", &shown(file));
    }
    let studies =
        if files.len() == 1 { "1 study".into() } else { format!("{} studies", files.len()) };
    let found =
        if problems.is_empty() { "no problems".into() } else { counted(problems.len(), "problem") };
    page.prose(0, &format!("{studies} and {} checked, {found}.", counted(folders.len(), "record")));
    Ok(Output {
        status: remarks.iter().map(|remark| remark.error.status).max().unwrap_or(Status::Success),
        text: page.finish() + &github("check", items.iter().map(Item::annotation)),
        json: json!({ "ok": problems.is_empty(), "studies": listed(&files), "records": listed(&folders), "problems": problems, "notes": notes }),
    })
}
