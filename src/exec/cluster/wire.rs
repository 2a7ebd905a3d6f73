//! The lines between the coordinator and an agent.
//!
//! The agent reads an [`Order`], then a `Setup`, then a `Job` on each line, and stops at the end of
//! its input. It writes a [`Message`] on each line.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::exec::{Report, meter::Measure};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Tells an agent's lines from what a login script or a prolog prints.
const MARK: &[u8] = b"@foreword ";

/// `Serve`, and the `Refused` that may answer it, must read the same in every version.
#[derive(Serialize, Deserialize)]
pub enum Order {
    Serve { version: String },
    Measure(Measure),
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Report(Report),
    /// The agent is giving up its jobs, for this reason, and another may take its place.
    Leaving(String),
}

pub fn write_line(mut to: impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut to, value)?;
    to.write_all(b"\n")
}

impl Message {
    pub fn write(&self, mut to: impl Write) -> io::Result<()> {
        to.write_all(MARK)?;
        write_line(to, self)
    }

    /// Nothing, if the line is not an agent's.
    pub fn read(line: &[u8]) -> Option<serde_json::Result<Self>> {
        let at = memchr::memmem::find(line, MARK)?;
        Some(serde_json::from_slice(&line[at + MARK.len()..]))
    }
}
