//! The project on disk: its root, records, locks and journal.

mod files;
pub mod git;
mod journal;
mod lock;
mod project;
mod read;
mod source;
mod writer;

pub use files::{read_text, write_atomically};
pub use journal::{Journal, Remembered};
pub use lock::{Lock, StudyLock};
pub use project::Project;
pub use read::{is_record, read_record, read_standing};
pub use source::{StudySource, reading};
pub use writer::Writer;
