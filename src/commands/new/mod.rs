//! `new`: a study and a sample arm that run as they are.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use serde_json::json;

use super::{Output, free_seeds, schema::Schema};
use crate::{
    error::{Error, Result, Status, shown, typed},
    lease::DEFAULT_SPACE,
    report::text::{Page, Tone},
    store::{Lock, Project},
};

const STUDY: &str = include_str!("study.toml");
const ARM: &str = include_str!("play.sh");
/// The seeds left free for each of the two cohorts, so that either can be made longer.
const ROOM: u64 = 1000;
const LONGEST_NAME: usize = 100;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The study's name: letters, digits, `-` and `_`
    pub name: String,
}

pub fn new(Args { name }: Args) -> Result<Output> {
    check_name(&name)?;
    let project = Project::here()?;
    let study = project.root.join(format!("prereg/{name}.toml"));
    let arm = project.root.join(format!("arms/{name}/play.sh"));
    let schema = project.root.join("schemas/prereg.schema.json");
    let record = project.results().join(&name);
    if let Some(taken) = [&study, &arm, &record].into_iter().find(|path| is_there(path)) {
        return Err(Error::usage(format!("{} exists already", shown(taken)))
            .help("nothing was written; choose another name"));
    }
    // Held until the file is written, so that two new studies do not get the same seeds.
    let _leases = Lock::leases(&project.journal())?;
    let pilot = free_seeds::find(&project, DEFAULT_SPACE, 2 * ROOM)?;
    let text = STUDY
        .replace("@PILOT@", &pilot.to_string())
        .replace("@MAIN@", &(pilot + ROOM).to_string())
        .replace("@NAME@", &name);
    let mut files = vec![(study, text, "the study"), (arm, ARM.into(), "a sample arm")];
    if !is_there(&schema) {
        files.push((schema, Schema::Prereg.text(), "completion for your editor"));
    }
    for (index, (path, text, _)) in files.iter().enumerate() {
        create(path, text).inspect_err(|_| {
            files[..index].iter().for_each(|(written, ..)| drop(fs::remove_file(written)));
        })?;
    }

    let next = format!("foreword run {}", typed(&files[0].0));
    let mut page = Page::default();
    page.heading("Wrote");
    let rows = files.iter().map(|(path, _, what)| vec![shown(path), (*what).into()]);
    page.table(2, 2, &Vec::from_iter(rows));
    page.gap();
    page.labelled(Tone::Strong, "Next", &next);
    let written = Vec::from_iter(files.iter().map(|(path, ..)| shown(path)));
    let json = json!({ "study": name, "file": written[0], "written": written, "next": next });
    Ok(Output { status: Status::Success, text: page.finish(), json })
}

/// The name goes into paths and a command, so it holds nothing that either would read.
fn check_name(name: &str) -> Result<()> {
    let allowed = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    let sound = name.starts_with(char::is_alphanumeric) && name.chars().all(allowed);
    let help = match name {
        "foreword" => "foreword.toml is the project's own settings; choose another name".into(),
        _ if sound && name.len() <= LONGEST_NAME => return Ok(()),
        _ => format!(
            "use up to {LONGEST_NAME} letters, digits, `-` and `_`, with no folder or .toml: foreword new depth"
        ),
    };
    Err(Error::usage(format!("{name:?} cannot name a study")).help(help))
}

/// A link that leads nowhere is there too.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn create(path: &Path, text: &str) -> Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let written = File::create_new(path)?.write_all(text.as_bytes());
        written.inspect_err(|_| drop(fs::remove_file(path)))
    };
    write().map_err(Error::io("write", path))
}
