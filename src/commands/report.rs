//! `report`.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::Output;
use crate::{
    error::{Error, Result, Status, shown, typed},
    history::{LOG, PREREG, Replay, VERDICT, WITHDRAWN, replay},
    lease::{self, Standing},
    record::{Entry, Event, parse_log},
    report::{
        self, Listed, Report, State, Subject,
        text::{Page, Tone},
    },
    store::{Project, StudySource, is_record, read_record, read_text, record_text},
    study::{Document, MAX_STUDY_BYTES, normalise},
};

const PAGE: &str = "report.html";
const INDEX: &str = "index.html";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A study file or a record's folder [default: an index of the project]
    pub path: Option<PathBuf>,
    /// [default: html, or md if --output ends in .md]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    /// Where to write it, or - for standard output [default: results/STUDY/report.html or
    /// results/index.html; standard output for md]
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// One page that needs no script and no network
    Html,
    /// Markdown, for a pull request
    Md,
}

impl Args {
    fn format(&self) -> Format {
        let ending = self.output.as_deref().and_then(Path::extension);
        let implied = ending.is_some_and(|ending| ending == "md").then_some(Format::Md);
        self.format.or(implied).unwrap_or(Format::Html)
    }

    /// `None` is standard output.
    fn destination(&self, usual: PathBuf) -> Option<PathBuf> {
        match &self.output {
            Some(path) => (path != Path::new("-")).then(|| path.clone()),
            None => (self.format() == Format::Html).then_some(usual),
        }
    }
}

pub fn report(args: Args) -> Result<Output> {
    let (report, destination, mut json) = match &args.path {
        Some(path) => of_study(&args, path)?,
        None => of_project(&args)?,
    };
    let written = match args.format() {
        Format::Html => report::html(&report),
        Format::Md => report::markdown(&report),
    };
    (json["format"], json["path"]) =
        (json!(args.format()), json!(destination.as_deref().map(shown)));
    let Some(path) = destination else {
        json["report"] = written.as_str().into();
        return Ok(Output { status: Status::Success, text: written, json });
    };
    write(&path, &written)?;
    let mut page = Page::default();
    page.labelled(Tone::Strong, "Wrote", &shown(&path));
    Ok(Output { status: Status::Success, text: page.finish(), json })
}

fn write(path: &Path, contents: &str) -> Result<()> {
    let full = path
        .canonicalize()
        .or_else(|_| std::path::absolute(path))
        .map_err(Error::io("write", path))?;
    let recorded = full.ancestors().any(|part| {
        [LOG, PREREG, VERDICT, WITHDRAWN, "rows"].iter().any(|name| part.ends_with(name))
            && part.parent().is_some_and(is_record)
    });
    if recorded || full.extension().is_some_and(|ending| ending == "toml") {
        return Err(Error::usage(format!(
            "a report at {} would take the place of a study or its record",
            shown(path)
        ))
        .help("give --output another name, such as report.html"));
    }
    let folder = full.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::write(path, contents)).map_err(Error::io("write", path))
}

/// The record, unless anything in it differs from what it should be.
fn audited(folder: &Path) -> Result<Replay> {
    let replay = replay(read_record(folder)?);
    let first = replay.all_findings().next().cloned();
    match first {
        None => Ok(replay),
        Some(finding) => Err(Error::new(
            Status::Differs,
            format!(
                "the record in {} does not audit clean, so it has no report: {finding}",
                shown(folder)
            ),
        )
        .help(format!("foreword audit {}", typed(folder)))),
    }
}

fn of_study(args: &Args, path: &Path) -> Result<(Report, Option<PathBuf>, Json)> {
    let source = (!path.is_dir()).then(|| StudySource::find(path)).transpose()?;
    let (folder, project) = match &source {
        Some(source) => (source.record(), source.project.clone()),
        None => {
            let folder = path.canonicalize().map_err(Error::io("read", path))?;
            (folder.clone(), Project::around(&folder))
        }
    };
    let replay = audited(&folder)?;
    let history = &replay.history;
    let unrecorded;
    let study = match (&history.current, &source) {
        (Some(current), _) => &current.study,
        (None, Some(source)) => {
            unrecorded = source.load(None)?.0;
            &unrecorded
        }
        (None, None) => {
            return Err(Error::usage(format!("there is no record in {}", shown(path)))
                .help("name a study file or its record, such as results/depth; for the index, name nothing"));
        }
    };
    let own_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name = history.standing.as_ref().map_or(&*own_name, |standing| &standing.study);
    // The page is for sharing, so it names no folder above the project.
    let record = match folder.strip_prefix(project.results()) {
        Ok(_) => format!("results/{own_name}"),
        Err(_) => own_name.to_string(),
    };
    let on_disk = source.as_ref().and_then(|source| source.document().ok());
    let report = report::study(&Subject {
        name,
        study,
        replay: &replay,
        others: &project.standings()?,
        record: &shell_words::quote(&record),
        edited: on_disk.is_some_and(|document| document.digest != study.document.digest),
    });
    let json =
        json!({ "study": name, "state": report.headline.as_ref().map(|headline| headline.state) });
    Ok((report, args.destination(folder.join(PAGE)), json))
}

fn of_project(args: &Args) -> Result<(Report, Option<PathBuf>, Json)> {
    let project = Project::here()?;
    let destination = args.destination(project.results().join(INDEX));
    let standings = project.standings_with(project.removed_standings())?;
    let spaces = lease::map(&standings, &project.banks()?);
    let successors: Vec<_> =
        standings.iter().filter(|own| !own.supersedes.is_empty()).cloned().collect();
    let stem = |file: PathBuf| Some((file.file_stem()?.to_string_lossy().into_owned(), file));
    let files: HashMap<_, _> = project.studies().into_iter().filter_map(stem).collect();
    let mut unrecorded: BTreeMap<_, _> = files.iter().collect();
    for standing in &standings {
        unrecorded.remove(&standing.study);
    }
    let recorded = standings.iter().map(|standing| (&standing.study, Some(standing)));
    let mut all: Vec<_> = recorded.chain(unrecorded.into_keys().map(|name| (name, None))).collect();
    all.sort_by_key(|(name, _)| *name);

    let base = destination
        .as_deref()
        .and_then(|path| std::path::absolute(path).ok()?.parent().map(Path::to_owned));
    let listed = |&(name, standing): &(&String, Option<&Standing>)| {
        let record = project.results().join(name);
        let refused = standing.is_some_and(|own| own.verdict.is_none()) && is_refused(&record);
        let page = Some(record.join(PAGE)).filter(|page| page.is_file());
        let steps = |page: &Path| {
            Some(
                page.strip_prefix(base.as_ref()?)
                    .ok()?
                    .iter()
                    .map(|step| step.to_string_lossy().into())
                    .collect(),
            )
        };
        Listed {
            study: name.clone(),
            title: title(&record.join(PREREG)).or_else(|| title(files.get(name)?)),
            state: State::of(standing, &successors, refused),
            frozen: standing.and_then(|own| own.frozen),
            page: page.as_deref().and_then(steps),
        }
    };
    let studies: Vec<_> = all.par_iter().map(listed).collect();
    let name = project.root.file_name().unwrap_or_default().to_string_lossy();
    Ok((
        report::index(&name, &studies, &spaces),
        destination,
        json!({ "studies": studies, "spaces": spaces }),
    ))
}

fn title(file: &Path) -> Option<String> {
    let document = Document::parse(&normalise(&read_text(file, MAX_STUDY_BYTES).ok()??)).ok()?;
    document.values["title"].as_str().map(String::from)
}

/// Whether a refusal is the last thing that happened to a study's design, going by its log alone.
fn is_refused(record: &Path) -> bool {
    let log = record_text(&record.join(LOG)).ok().flatten().unwrap_or_default();
    let last = parse_log(&log).rev().find_map(|(.., entry)| match entry.ok()? {
        Entry { event: Event::Refusal { .. }, .. } => Some(true),
        Entry { event: Event::Amendment { plan: Some(_), .. }, .. } => None,
        _ => Some(false),
    });
    last.unwrap_or(false)
}
