//! The project on disk: its root, records, locks and journal.

pub mod commits;
mod files;
pub mod git;
mod journal;
mod lock;
mod process;
mod project;
mod read;
pub mod signature;
mod source;
mod writer;

pub use files::{read_text, staged, write_atomically};
pub use journal::{Journal, Remembered};
pub use lock::{Lock, StudyLock};
pub use project::{Project, SETTINGS};
pub use read::{events_in, is_record, parse_rows, read_record, read_standing, record_text};
pub use source::{StudySource, reading};
pub use writer::Writer;
