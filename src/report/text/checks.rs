//! Rules beside what was observed, in columns.

use super::{Page, Tone, WIDTH};
use crate::{record::CheckResult, report::wording};

const INDENT: usize = 2;
const GAP: usize = 2;
const ANSWER_WIDTH: usize = "yes".len();
/// The room that is kept for the numbers, which a longer rule gives up by taking a line of its own.
const NUMBERS_WIDTH: usize = 24;

/// A question, its answer, and the numbers behind that.
pub struct Line {
    pub question: String,
    pub holds: Option<bool>,
    pub tone: Tone,
    pub numbers: String,
}

impl Line {
    /// `name` is that of a validity rule.
    pub fn of(check: &CheckResult, name: Option<&str>) -> Self {
        Self {
            question: format!(
                "{} {}{}",
                wording::role(check, name),
                check.rule,
                wording::place(check.stratum.as_deref())
            ),
            holds: check.holds,
            tone: wording::check_tone(check),
            numbers: wording::observed(check),
        }
    }
}

pub fn write(page: &mut Page, lines: &[Line]) {
    let widest = WIDTH - INDENT - GAP - ANSWER_WIDTH - GAP - NUMBERS_WIDTH;
    let width_of = |line: &Line| textwrap::core::display_width(&line.question);
    let fits = |line: &&Line| width_of(line) <= widest && !line.question.contains('\n');
    let width = lines.iter().filter(fits).map(width_of).max().unwrap_or(GAP);
    for line in lines {
        let answer = wording::answer(line.holds);
        let lead = if fits(&line) {
            format!(
                "{:INDENT$}{}{:pad$}",
                "",
                line.question,
                "",
                pad = width - width_of(line) + GAP
            )
        } else {
            page.prose(INDENT, &line.question);
            " ".repeat(INDENT + width + GAP)
        };
        let tag = format!("{answer:width$}", width = ANSWER_WIDTH + GAP);
        page.hanging(&lead, line.tone, &tag, &line.numbers);
    }
}
