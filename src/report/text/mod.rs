//! Text for a terminal of 80 columns. Styles are stripped where they are not wanted.

mod checks;
mod gate;
mod verdict;

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
pub use gate::{GateView, gate, gate_summary};
use textwrap::core::display_width;
pub use verdict::{estimates, verdict};

use crate::record::{Outcome, Validity};

const WIDTH: usize = 80;

/// A user's text with nothing left in it that a terminal or a CI runner would act on.
pub fn plain(text: &str) -> String {
    let acts = |letter: char| {
        (letter.is_control() && !matches!(letter, '\n' | '\t'))
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut shown = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            shown.push('\\');
        }
        line.chars().for_each(|letter| {
            if acts(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) }
        });
    }
    shown.replace("##[", "##\\[")
}

/// Stands for a space at which a line may not break.
const TIE: &str = "\u{a0}";

/// Keeps what is in backticks on one line, so that it can be pasted.
fn tie_quotes(text: &str) -> String {
    let pieces: Vec<&str> = text.split('`').collect();
    let is_quoted = |index: usize| index % 2 == 1 && index + 1 < pieces.len();
    let tied = pieces.iter().enumerate().map(|(index, piece)| {
        if is_quoted(index) && piece.len() < 60 { piece.replace(' ', TIE) } else { (*piece).into() }
    });
    tied.collect::<Vec<_>>().join("`")
}

/// [`plain`] lines that fit beside a margin. No word is broken, so a path stays whole.
pub fn wrap(text: &str, margin: usize) -> Vec<String> {
    let options = textwrap::Options::new(WIDTH.saturating_sub(margin).max(20))
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    let text = tie_quotes(&plain(text.trim()));
    // A break can bring a runner's mark to the start of a line, so each is made plain again.
    textwrap::wrap(&text, options).iter().map(|line| plain(&line.replace(TIE, " "))).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Doubtful,
    Strong,
}

impl Tone {
    /// A verdict in one word.
    pub fn of_verdict(validity: Validity, outcome: Outcome) -> (Self, &'static str) {
        match (validity, outcome) {
            (Validity::Invalid, _) => (Self::Bad, "invalid"),
            (_, Outcome::Pass) => (Self::Good, "pass"),
            (_, Outcome::Fail) => (Self::Bad, "fail"),
            (_, Outcome::Inconclusive) => (Self::Doubtful, "inconclusive"),
            (_, Outcome::None) => (Self::Strong, "exploratory"),
        }
    }

    fn paint(self, text: &str) -> String {
        let colour = match self {
            Self::Good => Some(AnsiColor::Green),
            Self::Bad => Some(AnsiColor::Red),
            Self::Doubtful => Some(AnsiColor::Yellow),
            Self::Strong => None,
        };
        let style = Style::new().bold().fg_color(colour.map(Into::into));
        format!("{style}{}{style:#}", plain(text))
    }
}

/// Builds a page. Everything that goes onto it is made [`plain`].
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn finish(self) -> String {
        self.0
    }

    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        let _ = writeln!(self.0, "{}", Tone::Strong.paint(text));
    }

    /// Lines as they are, for commands and TOML that may be pasted.
    pub fn verbatim(&mut self, indent: usize, text: &str) {
        for line in plain(text).lines() {
            let _ = writeln!(self.0, "{}", format!("{:indent$}{line}", "").trim_end());
        }
    }

    pub fn prose(&mut self, indent: usize, text: &str) {
        self.tagged(indent, Tone::Strong, "", text);
    }

    /// A styled tag, and prose that wraps beside it.
    pub fn tagged(&mut self, indent: usize, tone: Tone, tag: &str, text: &str) {
        self.hanging(&" ".repeat(indent), tone, tag, text);
    }

    fn hanging(&mut self, lead: &str, tone: Tone, tag: &str, text: &str) {
        let lead = plain(lead);
        let hang = display_width(&lead) + display_width(tag);
        for (index, line) in wrap(text, hang).iter().enumerate() {
            let lead = if index == 0 && !tag.is_empty() {
                format!("{lead}{}", tone.paint(tag))
            } else {
                " ".repeat(hang)
            };
            let _ = writeln!(self.0, "{}", format!("{lead}{line}").trim_end());
        }
    }

    /// `label: text`, unwrapped, so that a path or a command in it stays whole.
    pub fn labelled(&mut self, tone: Tone, label: &str, text: &str) {
        let _ = writeln!(self.0, "{}: {}", tone.paint(label), plain(text));
    }

    /// What to type next. The command has a line of its own if the two do not fit on one.
    pub fn next(&mut self, label: &str, command: &str) {
        if display_width(label) + ": ".len() + display_width(command) <= WIDTH {
            return self.labelled(Tone::Strong, label, command);
        }
        let _ = writeln!(self.0, "{}:", Tone::Strong.paint(label));
        self.verbatim(2, command);
    }

    /// One unwrapped line of cells that the caller has padded, each with its own style.
    pub fn row(&mut self, cells: &[(Option<Tone>, &str)]) {
        let cell = |&(tone, text): &(Option<Tone>, &str)| {
            let text = text.replace('\n', " ");
            tone.map_or_else(|| plain(&text), |tone| tone.paint(&text))
        };
        let _ = writeln!(
            self.0,
            "{}",
            cells.iter().map(cell).collect::<Vec<_>>().join("  ").trim_end()
        );
    }

    /// Columns under a header. The first `left` are text, and the rest numbers.
    pub fn table(&mut self, indent: usize, left: usize, rows: &[Vec<String>]) {
        let mut table = comfy_table::Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        table
            .add_rows(rows.iter().map(|row| row.iter().map(|cell| plain(cell).replace('\n', " "))));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if index >= left {
                column.set_cell_alignment(comfy_table::CellAlignment::Right);
            }
        }
        self.verbatim(indent, &table.to_string());
    }
}
