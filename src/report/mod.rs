//! Records as people read them. Nothing here decides anything, or touches a file.

pub mod text;
