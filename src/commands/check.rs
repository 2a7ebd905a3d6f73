//! `check`.

use std::path::PathBuf;

use serde_json::json;

use super::Output;
use crate::{
    error::{Result, Status, shown},
    store::{Project, StudySource},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Study files, record folders, or folders of either [default: the whole project]
    pub paths: Vec<PathBuf>,
}

pub fn check(args: Args) -> Result<Output> {
    let files = if args.paths.is_empty() { Project::here()?.studies() } else { args.paths };
    let mut text = String::new();
    for file in &files {
        let (study, notes) = StudySource::find(file)?.load(None)?;
        crate::terminal::print_notes(file, &study.document.text, &notes);
        text += &format!("ok: {}\n", shown(file));
    }
    Ok(Output { status: Status::Success, text, json: json!({ "ok": true }) })
}
