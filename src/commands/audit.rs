//! `audit`.

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;

use super::Output;
use crate::{
    error::{Error, Result, Status, shown},
    history::{Finding, replay},
    report::text::{Page, Tone},
    store::{Project, StudySource, is_record, read_record},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Record folders or study files [default: the whole project]
    pub paths: Vec<PathBuf>,
}

pub fn audit(args: Args) -> Result<Output> {
    let mut folders = Vec::new();
    for path in &args.paths {
        let folder = if path.is_dir() { path.clone() } else { StudySource::find(path)?.record() };
        if !is_record(&folder) {
            return Err(Error::new(
                Status::Differs,
                format!("there is no record in {}", shown(&folder)),
            ));
        }
        folders.push(folder);
    }
    if args.paths.is_empty() {
        folders = Project::records_in(&Project::here()?.results());
    }
    let findings = folders
        .par_iter()
        .map(|folder| Ok(replay(read_record(folder)?).all_findings().cloned().collect()));
    let findings: Vec<Vec<Finding>> = findings.collect::<Result<_>>()?;
    let mut page = Page::default();
    for (folder, findings) in folders.iter().zip(&findings) {
        let (tone, word) =
            if findings.is_empty() { (Tone::Good, "clean") } else { (Tone::Bad, "differs") };
        page.labelled(tone, word, &shown(folder));
        findings.iter().for_each(|finding| page.verbatim(2, &finding.to_string()));
    }
    let clean = findings.iter().all(Vec::is_empty);
    let status = if clean { Status::Success } else { Status::Differs };
    Ok(Output {
        status,
        text: page.finish(),
        json: json!({ "clean": clean, "findings": findings.concat() }),
    })
}
