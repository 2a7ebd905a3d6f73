//! A fault, or a remark, at a place in some text.

use std::ops::Range;

pub type Span = Range<usize>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub span: Span,
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
}

impl Problem {
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// An unknown name, with the nearest known one, or else all of them.
    pub fn unknown<'a>(
        span: &Span,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let problem = Self::new(span, format!("unknown {what} `{name}`"));
        match nearest(name, &known) {
            Some(near) => problem.help(format!("did you mean `{near}`?")),
            None if known.is_empty() => problem.help(format!("the study declares no {what}")),
            None => problem.help(format!("expected one of {}", quoted(&known))),
        }
    }
}

fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    // Jaro-Winkler alone misses two swapped letters in a short name.
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let one_slip = name.len() > 2 && strsim::osa_distance(&name, &candidate) == 1;
        strsim::jaro_winkler(&name, &candidate).max(if one_slip { 0.9 } else { 0.0 })
    };
    let best = known.iter().copied().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    (likeness(best) > 0.75).then_some(best)
}

/// Names in backticks, with commas between.
pub fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
