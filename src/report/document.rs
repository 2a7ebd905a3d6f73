//! What a report says, apart from how HTML or Markdown writes it.

use super::{State, figure::Figure, text::Tone};
use crate::number::count;

pub struct Report {
    /// The small line above the title.
    pub kicker: String,
    pub title: String,
    /// The index has none.
    pub headline: Option<Headline>,
    pub lead: Vec<Block>,
    pub sections: Vec<Section>,
}

/// The outcome, and the claims that it is the outcome of.
pub struct Headline {
    pub state: State,
    pub meaning: Text,
    pub claims: Vec<Claim>,
}

pub struct Claim {
    /// Its own outcome, where the headline's does not say it.
    pub mark: Option<Span>,
    pub statement: Text,
    pub support: Vec<Text>,
}

pub struct Section {
    pub heading: &'static str,
    pub blocks: Vec<Block>,
}

impl Section {
    /// `None` if there is nothing to put under the heading.
    pub fn of(heading: &'static str, blocks: Vec<Block>) -> Option<Self> {
        (!blocks.is_empty()).then_some(Self { heading, blocks })
    }
}

pub enum Block {
    Subheading(Text),
    Prose(Text),
    /// Small print.
    Aside(Text),
    Warning(Text),
    List(Vec<Text>),
    Facts(Vec<Fact>),
    Table(Table),
    /// Markdown leaves figures out, so a table or facts beside each must give its numbers.
    Figure(Figure, Text),
    Code(String),
    /// Closed until the reader opens it.
    Folded(String, Vec<Block>),
}

pub struct Fact {
    pub label: String,
    pub value: Text,
    pub gloss: Option<Text>,
}

impl Fact {
    pub fn new(label: impl Into<String>, value: impl Into<Text>) -> Self {
        Self { label: label.into(), value: value.into(), gloss: None }
    }

    pub fn gloss(self, gloss: impl Into<Text>) -> Self {
        Self { gloss: Some(gloss.into()), ..self }
    }
}

pub struct Table {
    pub header: Vec<&'static str>,
    /// The columns from this one on hold numbers.
    pub numbers_from: usize,
    pub rows: Vec<Vec<Text>>,
}

/// The most rows in a table, so that a page's size does not grow with its study's.
pub const MAX_ROWS: usize = 40;

/// A table of the first [`MAX_ROWS`] rows, and a line that counts the rest. Nothing if it has none.
pub fn table(
    header: &[&'static str],
    numbers_from: usize,
    rows: impl IntoIterator<Item = Vec<Text>>,
) -> Vec<Block> {
    let mut all = rows.into_iter().fuse();
    let rows: Vec<_> = all.by_ref().take(MAX_ROWS).collect();
    let table = (!rows.is_empty()).then(|| Table { header: header.into(), numbers_from, rows });
    table.map(Block::Table).into_iter().chain(left_out(all.count())).collect()
}

pub fn left_out(more: usize) -> Option<Block> {
    (more > 0).then(|| Block::Aside(format!("The record holds {} more.", count(more)).into()))
}

/// One line of prose. No string in it is markup: each format escapes them all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq)]
pub enum Span {
    Words(String),
    Code(String),
    /// A word such as "pass", in its colour.
    Mark(Tone, String),
    /// A name, and a relative address that is percent-encoded already.
    Link(String, String),
}

impl Text {
    pub fn code(code: impl ToString) -> Self {
        Span::Code(code.to_string()).into()
    }

    /// One of foreword's own sentences, which put names in backticks.
    pub fn sentence(sentence: &str) -> Self {
        if !sentence.matches('`').count().is_multiple_of(2) {
            return sentence.into();
        }
        let kinds = [Span::Words, Span::Code].into_iter().cycle();
        Self(sentence.split('`').zip(kinds).map(|(piece, kind)| kind(piece.into())).collect())
    }

    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>, between: &str) -> Self {
        parts.into_iter().reduce(|all, part| all.and(between).and(part)).unwrap_or_default()
    }
}

impl From<Span> for Text {
    fn from(span: Span) -> Self {
        Self(vec![span])
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Span::Words(words).into()
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}
