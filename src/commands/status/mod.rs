//! `status`. It writes nothing, and never shows an effect.

mod pace;
mod state;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use serde_json::json;

use self::state::{State, StudyStatus, Survey};
use super::Output;
use crate::{
    difference::json,
    error::{Result, Status, shown},
    record::{Outcome, Validity},
    report::text::{Page, Tone},
    store::{Project, StudySource, is_record},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A study file [default: every study of the project]
    pub file: Option<PathBuf>,
}

pub fn status(args: Args) -> Result<Output> {
    args.file.as_deref().map_or_else(of_project, of_study)
}

fn of_study(file: &Path) -> Result<Output> {
    let source = StudySource::find(file)?;
    if !source.path.exists() && !is_record(&source.record()) {
        source.document()?;
    }
    let study = Survey::of(&source.project)?.in_full(&source);
    let mut page = Page::default();
    let (tone, word) = label(&study);
    page.labelled(tone, &study.study, &word);
    study.details.iter().for_each(|detail| page.prose(2, detail));
    page.labelled(Tone::Strong, "Next", &study.next);
    Ok(Output { status: Status::Success, text: page.finish(), json: json(&study) })
}

fn of_project() -> Result<Output> {
    let project = Project::here()?;
    let survey = Survey::of(&project)?;
    let studies: Vec<_> =
        sources(&project).par_iter().map(|source| survey.in_brief(source)).collect();
    let text = if studies.is_empty() { no_studies(&project) } else { listing(&studies) };
    Ok(Output { status: Status::Success, text, json: json!({ "studies": studies }) })
}

/// The study files, and the place where each record's missing file would be.
fn sources(project: &Project) -> Vec<StudySource> {
    let files = project.studies();
    let mut sources: Vec<_> =
        files.par_iter().filter_map(|file| StudySource::find(file).ok()).collect();
    let named: HashSet<_> = sources.iter().map(|source| source.name.clone()).collect();
    for record in Project::records_in(&project.results()) {
        let name = record.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !named.contains(&name) {
            let path = project.root.join("prereg").join(format!("{name}.toml"));
            sources.push(StudySource { path, name, project: project.clone() });
        }
    }
    sources.sort_by(|a, b| a.name.cmp(&b.name));
    sources
}

fn no_studies(project: &Project) -> String {
    let mut page = Page::default();
    page.prose(0, &format!("There is no study in {}.", shown(&project.root.join("prereg"))));
    page.labelled(Tone::Strong, "Next", "foreword new NAME");
    page.finish()
}

fn listing(studies: &[StudyStatus]) -> String {
    const WIDEST_NAME: usize = 24;
    let labels: Vec<_> = studies.iter().map(label).collect();
    let names = studies.iter().map(|study| study.study.chars().count());
    let name_width = names.max().unwrap_or(0).clamp("study".len(), WIDEST_NAME);
    let state_width = labels.iter().map(|(_, word)| word.len()).fold("state".len(), usize::max);
    let mut page = Page::default();
    page.heading(&format!("{:name_width$}  {:state_width$}  next", "study", "state"));
    for (study, (tone, word)) in studies.iter().zip(labels) {
        page.row(&[
            (None, &format!("{:name_width$}", study.study)),
            (Some(tone), &format!("{word:state_width$}")),
            (None, &study.next),
        ]);
        study.details.iter().for_each(|detail| page.prose(name_width + 2, detail));
    }
    page.finish()
}

fn label(study: &StudyStatus) -> (Tone, String) {
    let tone = match study.state {
        State::Verdict => {
            let (validity, outcome) = (study.validity, study.outcome);
            let (tone, word) = Tone::of_verdict(
                validity.unwrap_or(Validity::Valid),
                outcome.unwrap_or(Outcome::None),
            );
            return (tone, word.into());
        }
        State::Refused | State::FailedUnit | State::Broken | State::Damaged => Tone::Bad,
        State::Interrupted | State::Edited | State::Withdrawn => Tone::Doubtful,
        _ => Tone::Strong,
    };
    (tone, json(&study.state).as_str().unwrap_or_default().replace('-', " "))
}
