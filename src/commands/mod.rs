//! One file for each command. A command returns what to print, and prints nothing but progress.

pub mod amend;
mod annotations;
pub mod audit;
pub mod check;
pub mod completions;
pub mod floor;
mod free_seeds;
pub mod help;
pub mod line;
pub mod new;
mod outcome;
pub mod plan;
pub mod report;
pub mod run;
pub mod schema;
mod scope;
pub mod seeds;
pub mod status;
pub mod stop;
pub mod withdraw;

use std::path::PathBuf;

use serde_json::Value as Json;

use crate::{
    engine::{Options, Runner},
    error::{Error, Result, Status},
    exec::Launcher,
    store::StudySource,
    study::MAX_JOBS,
};

/// What a command has to say: once for people, and once for `--json`.
pub struct Output {
    pub status: Status,
    pub text: String,
    pub json: Json,
}

/// A study, and where its units run.
#[derive(Debug, clap::Args)]
pub struct Placement {
    /// The study file
    pub file: PathBuf,
    /// Units in flight at once [default: the cores, or 1 when a rule reads a time]
    #[arg(long, short, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_JOBS as u64))]
    pub jobs: Option<usize>,
    /// Run on agents: "slurm", "slurm -p gpu", or a prefix such as "ssh node7". May be repeated
    #[arg(long, value_name = "LAUNCHER")]
    pub on: Vec<Launcher>,
    #[command(flatten)]
    pub signing: Signing,
}

#[derive(Debug, clap::Args)]
pub struct Signing {
    /// Sign the freeze, the verdict, and any amendment or withdrawal with this SSH key
    #[arg(long, value_name = "KEY", env = "FOREWORD_SIGNING_KEY", hide_env_values = true)]
    sign: Option<std::ffi::OsString>,
}

impl Signing {
    /// A key that is not there is an error now, and not after a long run.
    fn options(self) -> Result<Options> {
        let key = self.sign.filter(|key| !key.is_empty()).map(PathBuf::from);
        if let Some(key) = &key {
            std::fs::File::open(key).map_err(Error::io("read the signing key", key))?;
        }
        Ok(Options { key, ..Options::default() })
    }
}

impl Placement {
    fn open(self, results: Option<PathBuf>) -> Result<Runner> {
        let source = StudySource::find(&self.file)?;
        // A file that does not parse should leave nothing behind, not even a lock.
        source.document()?;
        Runner::open(
            source,
            Options { jobs: self.jobs, on: self.on, results, ..self.signing.options()? },
        )
    }
}

#[derive(Debug, clap::Args)]
pub struct Reason {
    /// Why; this goes on the record
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Reason {
    fn text(self) -> Result<String> {
        if self.reason.trim().is_empty() {
            Err(Error::usage("--reason is empty").help("say why, in a few words"))
        } else {
            Ok(self.reason)
        }
    }
}
