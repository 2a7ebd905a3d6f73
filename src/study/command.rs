//! Commands and durations as a study writes them.

use std::time::Duration;

use super::{Document, file::CommandText};
use crate::problem::Problem;

/// The first operator that a shell would act on.
fn shell_operator(line: &str) -> Option<&'static str> {
    let mut quote = None;
    let mut letters = line.char_indices();
    while let Some((at, letter)) = letters.next() {
        match (quote, letter) {
            (None | Some('"'), '\\') => drop(letters.next()),
            (None, '"' | '\'') => quote = Some(letter),
            (Some(mark), _) if mark == letter => quote = None,
            (None, _) => {
                let operators = ["&&", "|", ">", "< ", "; ", "& "];
                if let Some(found) = operators.into_iter().find(|o| line[at..].starts_with(o)) {
                    return Some(found.trim_end());
                }
            }
            _ => {}
        }
    }
    None
}

pub fn words(
    document: &Document,
    path: &[&str],
    command: &CommandText,
) -> Result<Vec<String>, Problem> {
    let fault = |message: String| document.at_value(path, message);
    let words = match command {
        CommandText::Words(words) => words.clone(),
        CommandText::Line(line) => {
            if let Some(operator) = shell_operator(line) {
                return Err(fault(format!("no shell runs this command, so `{operator}` would be an argument"))
                    .help(format!(
                        "write [\"sh\", \"-c\", {line:?}]\nthere, read an item's id from \"$FOREWORD_ITEM\", \
                         so that the shell never takes it for code"
                    )));
            }
            // A backslash and a line end continue a shell's line; a line end alone is a space.
            shell_words::split(line)
                .map_err(|_| fault("a quote in this command is never closed".into()))?
        }
    };
    match words.first().map(|program| (program, program.split_once('='))) {
        None => Err(fault("this command is empty".into())),
        Some((_, Some((name, value)))) if crate::rules::is_identifier(name) => {
            Err(fault("no shell runs this command, so it cannot start with a variable".into())
                .help(format!("write env = {{ {name} = {value:?} }}")))
        }
        _ => Ok(words),
    }
}

pub fn duration(
    document: &Document,
    path: &[&str],
    text: Option<&String>,
) -> Result<Option<Duration>, Problem> {
    let parse = |text: &String| {
        let span: jiff::Span = text.parse().ok()?;
        let signed = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        Duration::try_from(signed).ok().filter(|duration| !duration.is_zero())
    };
    text.map(|text| {
        parse(text).ok_or_else(|| {
            document.at_value(path, format!("{text:?} is not a length of time")).help(
                "write a number above 0 and a unit: \"500ms\", \"90s\", \"15m\", \"10h\" or \"2d\"",
            )
        })
    })
    .transpose()
}
