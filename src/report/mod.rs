//! Records as people read them. Nothing here decides anything, or touches a file.
//!
//! [`study()`] and [`index()`] make a [`Report`], and [`html()`] and [`markdown()`] write one.

mod document;
mod figure;
mod html;
mod index;
mod markdown;
mod state;
mod study;
pub mod text;
mod wording;

pub use document::Report;
pub use html::html;
pub use index::{Listed, index};
pub use markdown::markdown;
pub use state::State;
pub use study::{Subject, study};
