//! `stop`.

use std::{path::PathBuf, time::Duration};

use super::{Output, Reason, Signing, outcome};
use crate::{
    engine::Runner,
    error::{Error, Result, Status},
    store::{StudyLock, StudySource, read_standing},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The study file
    pub file: PathBuf,
    #[command(flatten)]
    pub reason: Reason,
    #[command(flatten)]
    pub signing: Signing,
}

/// A running study is asked to record the stop itself, since a record has one writer.
pub fn stop(args: Args) -> Result<Output> {
    let (source, reason) = (StudySource::find(&args.file)?, args.reason.text()?);
    let (options, mut asked) = (args.signing.options()?, false);
    let mut runner = loop {
        if let Some(runner) = Runner::try_open(source.clone(), options.clone())? {
            break runner;
        }
        if read_standing(&source.record(), &Default::default())?
            .is_none_or(|standing| standing.frozen.is_none())
        {
            return Err(Error::refused(format!(
                "study `{}` is a draft, so there is nothing to stop for good",
                source.name
            ))
            .help("Ctrl-C interrupts its pilot, and loses nothing that has finished"));
        }
        StudyLock::new(source.project.journal(), &source.name).ask_to_stop(&reason)?;
        asked = true;
        std::thread::sleep(Duration::from_millis(20));
    };
    if asked && runner.history().is_closed() {
        runner.sign_head()?;
    } else {
        runner.stop(reason)?;
    }
    let verdict = runner.verdict().expect("a stopped study has its verdict");
    Ok(Output { status: Status::Success, ..outcome::verdict(&runner, verdict) })
}
