//! TOML text, its parsed values, and the way back from a key to its place in the text.

use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use toml::de::{DeTable, DeValue};

use crate::{
    digest::Digest,
    problem::{Problem, Span},
    value::MAX_EXACT,
};

pub const MAX_STUDY_BYTES: usize = 16 << 20;

/// A TOML file that parses, whatever its keys.
#[derive(Clone, Debug)]
pub struct Document {
    pub text: String,
    pub values: Json,
    /// The hash of the values, so comments, layout and line ends do not count.
    pub digest: Digest,
}

/// The text with the line ends that every platform's checkout then shares.
pub fn normalise(text: &str) -> String {
    text.replace("\r\n", "\n")
}

impl Document {
    /// Spans refer to `text`, which should have been through [`normalise`].
    pub fn parse(text: &str) -> Result<Self, Problem> {
        if text.len() > MAX_STUDY_BYTES {
            return Err(Problem::new(&(0..0), "this file is over the limit of 16 MiB")
                .help("put long lists of items in a file of their own"));
        }
        let table = DeTable::parse(text).map_err(|error| explain(&error, text))?;
        table.get_ref().values().try_for_each(hashable)?;
        let values: Json = serde::Deserialize::deserialize(toml::Deserializer::from(table))
            .map_err(|error| explain(&error, text))?;

        Ok(Self { text: text.into(), digest: Digest::of(&values), values })
    }

    pub fn keys<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        toml::from_str(&self.text).map_err(|error| explain(&error, &self.text))
    }

    /// The spans of the key and value at `path`, or of as much of the path as exists.
    fn locate(&self, path: &[&str]) -> (Span, Span) {
        let mut found = (0..0, 0..0);
        let Ok(root) = DeTable::parse(&self.text) else { return found };
        let mut table = Some(root.get_ref());
        for step in path {
            let Some((key, value)) = table.and_then(|table| table.get_key_value(*step)) else {
                break;
            };
            found = (key.span(), value.span());
            table = value.get_ref().as_table();
        }
        found
    }

    pub fn key_span(&self, path: &[&str]) -> Span {
        self.locate(path).0
    }

    pub fn at_key(&self, path: &[&str], message: impl Into<String>) -> Problem {
        Problem::new(&self.locate(path).0, message)
    }

    pub fn at_value(&self, path: &[&str], message: impl Into<String>) -> Problem {
        Problem::new(&self.locate(path).1, message)
    }

    /// Moves a problem in the string at `path` to its place in the file.
    pub fn within(&self, path: &[&str], problem: Problem) -> Problem {
        let whole = self.locate(path).1;
        let raw = &self.text[whole.clone()];
        let string = path.iter().fold(&self.values, |values, step| &values[step]).as_str();
        let opening = if raw.starts_with("\"\"\"") || raw.starts_with("'''") { 3 } else { 1 };
        // Escapes only add characters, so the string is found by skipping what does not match.
        let place = |offset: usize| {
            let mut rest = raw.get(opening..)?;
            let string = string?;
            for letter in string.get(..offset)?.chars() {
                rest = &rest[rest.find(letter)? + letter.len_utf8()..];
            }
            let next = string[offset..].chars().next().filter(|_| offset == problem.span.start);
            let skipped = next.and_then(|letter| rest.find(letter)).unwrap_or(0);
            Some(whole.end - rest.len() + skipped)
        };
        let span = place(problem.span.start).zip(place(problem.span.end));
        Problem {
            span: span.map_or(whole.clone(), |(start, end)| start..end.max(start)),
            ..problem
        }
    }
}

/// Canonical JSON would merge these values with others, so that an edit kept its hash.
fn hashable(value: &toml::Spanned<DeValue>) -> Result<(), Problem> {
    let fault = |message: &str, help: &str| Err(Problem::new(&value.span(), message).help(help));
    match value.get_ref() {
        DeValue::Table(table) => table.values().try_for_each(hashable),
        DeValue::Array(array) => array.iter().try_for_each(hashable),
        DeValue::Float(float) if !float.as_str().parse().is_ok_and(f64::is_finite) => {
            fault("this is not a finite number", "write a number, or leave the key out")
        }
        DeValue::Integer(integer)
            if !i64::from_str_radix(integer.as_str(), integer.radix())
                .is_ok_and(|whole| whole.unsigned_abs() <= MAX_EXACT) =>
        {
            fault(
                "whole numbers go up to 2^53-1 (9007199254740991), because JSON readers round above that",
                "use a smaller seed; a param may be put in quotes",
            )
        }
        DeValue::Datetime(_) => fault("no key takes a date", "put it in quotes"),
        _ => Ok(()),
    }
}

/// Serde's messages, in the study's own words.
fn explain(error: &toml::de::Error, text: &str) -> Problem {
    let span = error.span().unwrap_or(0..0);
    let message = error.message();
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    match (unknown, names.next()) {
        (Some((_, what)), Some(name)) => Problem::unknown(&span, what, name, names),
        (_, Some("format")) if message.starts_with("missing field") => {
            Problem::new(&(0..0), "the key `format` is missing")
                .help("start the file with `format = 1`")
        }
        (_, Some(name)) if message.starts_with("missing field") => {
            let first_line = text.get(span.clone()).and_then(|text| text.find('\n'));
            let span = span.start..first_line.map_or(span.end, |end| span.start + end);
            Problem::new(&span, format!("the key `{name}` is missing")).help(match name {
                "arms" => "add an arm, such as [arms.base]".into(),
                "cohorts" => "add [cohorts.main] with role = \"confirm\" and its seeds".into(),
                "role" => "add role = \"pilot\", \"tune\" or \"confirm\"".into(),
                _ => format!("add `{name} = ...` to this table"),
            })
        }
        _ => {
            let plain = [
                ("f64", "a number"),
                ("usize", "a whole number from 0 up"),
                ("u64", "a whole number from 0 up"),
                ("u32", "a whole number from 0 to 4294967295"),
                ("a sequence", "a list"),
                ("a map", "a table"),
            ];
            let message = plain.iter().fold(message.to_owned(), |message, (jargon, word)| {
                message.replace(&format!("expected {jargon}"), &format!("expected {word}"))
            });
            let message = match message.split_once("expected struct") {
                Some((start, _)) => format!("{start}expected a table"),
                None => message,
            };
            let problem = Problem::new(&span, message);
            match text.get(span.start..).and_then(|rest| rest.chars().next()) {
                Some('“' | '”' | '‘' | '’') => problem.help("use plain quotes: \" or '"),
                _ if text.trim_start().starts_with("```") => {
                    problem.help("remove the Markdown fence around the study")
                }
                Some(space) if space.is_whitespace() && !space.is_ascii() => {
                    problem.help(format!("replace the character {space:?} with a plain space"))
                }
                _ => problem,
            }
        }
    }
}
