//! Measures an arm from a fresh, small process.
//!
//! Linux starts a child's peak memory at that of the process which started it. The runner may hold
//! a million rows, so an arm whose usage a rule reads is started by a new `foreword agent`.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    sync::{LazyLock, Once},
};

use serde::{Deserialize, Serialize};

use super::{
    Interrupt,
    unix::{self, Exit},
};

/// Found once, since Linux adds "(deleted)" to it after an upgrade in the middle of a run.
pub static OWN_PATH: LazyLock<PathBuf> = LazyLock::new(|| {
    env::current_exe().ok().filter(|_| !EMBEDDED.is_completed()).unwrap_or("foreword".into())
});
static EMBEDDED: Once = Once::new();

/// For another program that calls the library, and would otherwise be started as the agent.
pub fn use_foreword_on_path() {
    EMBEDDED.call_once(|| ());
}

#[derive(Serialize, Deserialize)]
pub struct Measure {
    pub words: Vec<String>,
    /// The file for the measurement, since the arm has the meter's own output.
    pub report: PathBuf,
}

/// The arm's exit, or why it could not start.
type Measurement = Result<Exit, String>;

impl Measure {
    pub fn carry_out(&self) -> io::Result<()> {
        // Outliving TERM leaves the arm its grace period.
        Interrupt::install()?;
        let measurement: Measurement = unix::measure(&self.words).map_err(|e| e.to_string());
        fs::write(&self.report, serde_json::to_vec(&measurement)?)
    }
}

pub fn take_report(path: &Path) -> io::Result<Measurement> {
    let text = fs::read(path)?;
    fs::remove_file(path)?;
    Ok(serde_json::from_slice(&text)?)
}
