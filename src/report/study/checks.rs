//! Every check, with the numbers that it compared.

use crate::{
    record::{CheckResult, Validity, Verdict},
    report::{
        State,
        document::{Block, MAX_ROWS, Section, Span, Text, table},
        text::Tone,
        wording,
    },
};

pub fn section(verdict: &Verdict) -> Option<Section> {
    let mut blocks = Vec::new();
    let judged = verdict.hypotheses.iter().filter(|_| verdict.validity == Validity::Valid);
    for (name, hypothesis) in judged {
        let rank = if hypothesis.primary { " " } else { " (secondary) " };
        let mark = State::of_verdict(verdict.validity, hypothesis.outcome).mark();
        blocks.push(Block::Subheading(Text::code(name).and(rank).and(mark)));
        if !hypothesis.primary {
            blocks.extend(hypothesis.claim.iter().map(|claim| Block::Prose(claim.as_str().into())));
        }
        blocks.extend(checks(hypothesis.checks.iter().map(|check| (None, check)).collect()));
        blocks.push(Block::Aside(Text::sentence(&hypothesis.reason)));
        if !hypothesis.primary {
            blocks.extend(
                hypothesis.next.iter().map(|next| Block::Aside(format!("Next: {next}").into())),
            );
        }
    }
    if !verdict.validity_checks.is_empty() {
        blocks.push(Block::Subheading("Validity".into()));
        let named = verdict.validity_checks.iter().flat_map(|(name, result)| {
            result.checks.iter().map(move |check| (Some(name.as_str()), check))
        });
        blocks.extend(checks(named.collect()));
    }
    Section::of("Checks", blocks)
}

fn checks(mut checks: Vec<(Option<&str>, &CheckResult)>) -> Vec<Block> {
    if checks.len() > MAX_ROWS {
        // Where some must be left out, those that went wrong are the ones to keep.
        checks.sort_by_key(|(_, check)| match wording::check_tone(check) {
            Tone::Bad => 0,
            Tone::Doubtful => 1,
            _ => 2,
        });
    }
    let row = |(name, check): (Option<&str>, &CheckResult)| {
        let lead = wording::role(check, name) + " ";
        let rule = Text::from(lead)
            .and(Text::code(&check.rule))
            .and(wording::place(check.stratum.as_deref()));
        let level =
            check.alpha.map_or(String::new(), |alpha| format!(" (at {})", wording::level(alpha)));
        let (tone, word) = (wording::check_tone(check), wording::answer(check.holds));
        vec![
            rule,
            format!("{}{level}", wording::observed(check)).into(),
            Span::Mark(tone, word.into()).into(),
        ]
    };
    table(&["Rule", "Observed", "Holds"], 2, checks.into_iter().map(row))
}
