//! Rules beside what was observed, in columns.

use super::{Page, Tone, WIDTH};
use crate::{
    number::readable,
    record::{CheckResult, RulePart},
};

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
        let lead = match (check.part, name) {
            (_, Some(name)) => format!("{name}:"),
            (RulePart::Pass | RulePart::Fail, _) => format!("{} if", check.part),
            (part, _) => part.to_string(),
        };
        let tone = match (check.holds, check.part) {
            (None, _) => Tone::Doubtful,
            (Some(false), RulePart::Fail) => Tone::Strong,
            (Some(true), RulePart::Fail) | (Some(false), _) => Tone::Bad,
            (Some(true), _) => Tone::Good,
        };
        Self {
            question: format!("{lead} {}{}", check.rule, within(check.stratum.as_deref())),
            holds: check.holds,
            tone,
            numbers: rounded(&check.observed).unwrap_or_else(|| check.observed.clone()),
        }
    }
}

pub fn within(stratum: Option<&str>) -> String {
    stratum.map_or(String::new(), |stratum| format!(" where {stratum}"))
}

/// A leading comparison with the digits of the page's other numbers, unless they would hide it.
fn rounded(observed: &str) -> Option<String> {
    let (left, rest) = observed.split_once(' ')?;
    let (operator, rest) = rest.split_once(' ')?;
    let (right, rest) = rest.split_at(rest.find([' ', ',', ';']).unwrap_or(rest.len()));
    let (left, right): (f64, f64) = (left.parse().ok()?, right.parse().ok()?);
    let (shown_left, shown_right) = (readable(left), readable(right));
    let is_order = matches!(operator, "<" | "<=" | ">" | ">=");
    // The right side is the rule's own constant, as a rule, and must read as it was written.
    let is_exact = shown_right.replace(',', "").parse() == Ok(right);
    (is_order && is_exact && shown_left != shown_right)
        .then(|| format!("{shown_left} {operator} {shown_right}{rest}"))
}

pub fn write(page: &mut Page, lines: &[Line]) {
    let widest = WIDTH - INDENT - GAP - ANSWER_WIDTH - GAP - NUMBERS_WIDTH;
    let width_of = |line: &Line| textwrap::core::display_width(&line.question);
    let fits = |line: &&Line| width_of(line) <= widest && !line.question.contains('\n');
    let width = lines.iter().filter(fits).map(width_of).max().unwrap_or(GAP);
    for line in lines {
        let answer = line.holds.map_or("?", |holds| if holds { "yes" } else { "no" });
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

#[cfg(test)]
mod tests {
    use super::rounded;

    #[test]
    fn rounding_never_hides_a_difference_or_moves_a_threshold() {
        assert_eq!(rounded("30372.9 > 0").unwrap(), "30,373 > 0");
        assert_eq!(rounded("-3.37995 < 50000, but").unwrap(), "-3.38 < 50,000, but");
        for kept in ["1.00001 > 1", "0.5 > 0.123456", "3.00001 == 3", "3 of 64"] {
            assert_eq!(rounded(kept), None);
        }
    }
}
