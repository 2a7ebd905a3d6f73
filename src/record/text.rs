//! A record's files as text, and a log as its entries.

use std::borrow::Cow;

use rayon::{iter::Either, prelude::*};

use super::Entry;

/// Bytes that are not text become a mark that no hash matches; a crash can cut a character in two.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines that are not blank, with their numbers.
pub fn lines_of(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let lines = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).map(move |end| {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix('\r').unwrap_or(line)
    });
    (1..).zip(lines).filter(|(_, line)| !line.trim_ascii_start().is_empty())
}

/// The log's lines with their numbers. A last line that a crash cut short is left out.
pub fn parse_log(
    log: &str,
) -> impl DoubleEndedIterator<Item = (usize, &str, Result<Entry, serde_json::Error>)> + ExactSizeIterator
{
    const SHARE: usize = 1024;
    let mut lines: Vec<_> = lines_of(log).collect();
    lines.pop_if(|(_, line)| !log.ends_with('\n') && Entry::parse(line).is_err());
    let parse = |(number, line)| (number, line, Entry::parse(line));
    match lines.len() < 2 * SHARE {
        true => Either::Left(lines.into_iter().map(parse)),
        false => Either::Right(
            Vec::from_par_iter(lines.into_par_iter().with_min_len(SHARE).map(parse)).into_iter(),
        ),
    }
}
