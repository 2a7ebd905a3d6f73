//! The top of the page: the outcome, the claims, and what they rest on.

use indexmap::IndexSet;
use jiff::Timestamp;

use super::{Subject, day, estimates::in_words};
use crate::{
    number::count,
    record::{Evidence, Gate, Verdict},
    report::{
        State,
        document::{Block, Claim, Fact, Headline, Text},
        wording,
    },
    study::Hypothesis,
};

/// The most estimates to quote under one claim.
const QUOTED: usize = 3;

pub fn headline(subject: &Subject, state: State, gate: Option<&Gate>) -> Headline {
    let claims = subject.study.primaries().map(|hypothesis| claim(subject, state, hypothesis));
    Headline { state, meaning: meaning(subject, state, gate), claims: claims.collect() }
}

fn meaning(subject: &Subject, state: State, gate: Option<&Gate>) -> Text {
    let (history, verdict) = (subject.history(), subject.replay.verdict.as_ref());
    let several = subject.study.primaries().count() > 1;
    let rule = match verdict.map(|verdict| verdict.evidence) {
        Some(Evidence::Reused | Evidence::Retrospective) => {
            "rule, on data that may have been seen before the rule was frozen"
        }
        _ => "preregistered rule",
    };
    let former = verdict.map_or("It reached no verdict.".into(), |verdict| {
        let word = State::of_verdict(verdict.validity, verdict.outcome).word().to_lowercase();
        format!("Its verdict ({word}) no longer stands, and is kept below for the record.")
    });
    match state {
        State::Pass if several => format!("Every primary claim met its {rule}.").into(),
        State::Pass => format!("The claim met its {rule}.").into(),
        State::Fail if several => format!("At least one primary claim failed its {rule}.").into(),
        State::Fail => format!("The claim failed its {rule}.").into(),
        State::Inconclusive if several => "At least one primary claim is neither shown nor ruled out.".into(),
        State::Inconclusive => "The claim is neither shown nor ruled out.".into(),
        State::Exploratory => "The study has no primary hypothesis: it describes, and confirms nothing.".into(),
        State::Invalid => {
            let checks = verdict.iter().flat_map(|verdict| &verdict.validity_checks);
            let broken = checks.filter(|(_, result)| result.holds != Some(true));
            Text::from("The run did not meet ")
                .and(Text::joined(broken.map(|(name, _)| Text::code(name)), ", "))
                .and(", so it decides nothing.")
        }
        State::Stopped => format!(
            "The run was ended early, so it is inconclusive. That is not evidence of no effect. The reason given: {}",
            history.stopped.as_deref().unwrap_or_default()
        )
        .into(),
        State::Withdrawn => {
            let reason = history.withdrawal.as_ref().map_or("", |withdrawal| &withdrawal.reason);
            format!("{former} The reason given: {reason}").into()
        }
        State::Superseded => {
            let successor = history.standing.as_ref().and_then(|own| own.superseded_by(subject.others));
            Text::from("The study ")
                .and(Text::code(successor.map_or("", |successor| &successor.study)))
                .and(format!(" replaces this one. {former}"))
        }
        State::Refused => Text::sentence(&format!(
            "The gate found that {}. Nothing was tested, so this says nothing of the claim.",
            gate.map(wording::gate_headline).unwrap_or_default()
        )),
        State::Running => "The run has not ended. No effect is shown before the verdict.".into(),
        State::Frozen => "The plan is fixed, and no confirm unit has been opened.".into(),
        State::Draft => "The plan is not frozen yet, and may still change.".into(),
    }
}

fn claim(subject: &Subject, state: State, hypothesis: &Hypothesis) -> Claim {
    let statement =
        hypothesis.claim.as_deref().map_or_else(|| Text::code(&hypothesis.name), Text::from);
    let decided = matches!(state, State::Pass | State::Fail | State::Inconclusive);
    let Some(verdict) = subject.replay.verdict.as_ref().filter(|_| decided) else {
        let status = match state {
            State::Draft | State::Frozen | State::Running => "This claim is not decided yet.",
            _ => "This study does not decide this claim.",
        };
        return Claim { mark: None, statement, support: vec![status.into()] };
    };
    let result = &verdict.hypotheses[hypothesis.name.as_str()];
    let mut read = Vec::new();
    hypothesis.pass.reads(&mut Vec::new(), &mut read);
    let quoted = IndexSet::<usize>::from_iter(read).into_iter().take(QUOTED);
    let quoted = quoted.filter_map(|index| verdict.estimates.get_index(index));
    let findings = quoted.map(|(name, estimate)| in_words(name, estimate));
    let mut support = vec![Text::joined(findings.chain([Text::sentence(&result.reason)]), " ")];
    support.extend(result.next.iter().map(|next| format!("Next: {next}").into()));
    let several = subject.study.primaries().count() > 1;
    let mark = several.then(|| State::of_verdict(verdict.validity, result.outcome).mark());
    Claim { mark, statement, support }
}

pub fn basis(subject: &Subject) -> Vec<Block> {
    let facts = subject.replay.verdict.as_ref().map_or_else(|| progress(subject), grounds);
    let edited =
        "The study's file has been edited since. This page is of the version on the record.";
    [Block::Facts(facts)]
        .into_iter()
        .chain(subject.edited.then(|| Block::Warning(edited.into())))
        .collect()
}

fn moment(label: &str, time: Timestamp) -> Fact {
    Fact::new(label, day(time)).gloss(time.strftime("%H:%M:%S UTC").to_string())
}

fn grounds(verdict: &Verdict) -> Vec<Fact> {
    let evidence = match verdict.evidence {
        Evidence::Fresh => "units unseen at the freeze",
        Evidence::Reused => "units that may have been seen before",
        Evidence::External => "rows made outside foreword, after the freeze",
        Evidence::Retrospective => "rows that existed before the freeze",
    };
    let (units, looks) = (verdict.units, &verdict.looks);
    let mut run = format!("{} run", verdict.validity);
    run.extend((units.dropped > 0).then(|| format!(", {} dropped", count(units.dropped))));
    run.extend(
        looks.stopped_early.then(|| format!(", look {} of {}", looks.taken, looks.planned.len())),
    );
    vec![
        Fact::new("Evidence", verdict.evidence.to_string()).gloss(evidence),
        Fact::new(
            "Units analysed",
            format!("{} of {}", count(units.analysed), count(units.planned)),
        )
        .gloss(run),
        moment("Frozen", verdict.times.frozen),
        moment("Verdict", verdict.times.finished),
    ]
}

/// Counts, and none by arm: an arm's pace or failures could be the effect.
fn progress(subject: &Subject) -> Vec<Fact> {
    let (study, history) = (subject.study, subject.history());
    let planned = study.confirm().units.count();
    let complete = history.frozen.as_ref().map_or(0, |frozen| {
        (0..planned).filter(|&unit| frozen.course.results.is_complete(study, unit)).count()
    });
    let mut facts = vec![
        Fact::new("Evidence", "none yet"),
        Fact::new("Confirm units complete", format!("{} of {}", count(complete), count(planned))),
    ];
    if let Some(frozen) = &history.frozen {
        let (taken, planned) = (frozen.course.looks_taken, frozen.course.sizes.len());
        facts.extend(
            (planned > 1).then(|| Fact::new("Looks taken", format!("{taken} of {planned}"))),
        );
        facts.push(moment("Frozen", frozen.time));
    }
    let failed = history.attempts.failed;
    facts.extend((failed > 0).then(|| Fact::new("Failed attempts", count(failed))));
    facts
}
