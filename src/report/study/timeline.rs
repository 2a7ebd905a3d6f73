//! What happened, in order, with every refusal and amendment.

use std::collections::HashSet;

use super::Subject;
use crate::{
    difference::{Change, brief},
    number::{count, counted, readable},
    record::{Event, Gate},
    report::{
        State,
        document::{Block, MAX_ROWS, Section, Span, Table, Text},
        text::Tone,
        wording,
    },
};

const MAX_CHANGES: usize = 12;

pub fn section(subject: &Subject) -> Option<Section> {
    let history = subject.history();
    let (mut refusals, mut amendments) = (history.refusals.iter(), history.amendments.iter());
    let (mut opened, mut drafts, mut routine) = (HashSet::new(), 0, 0);
    let mark = |tone, word: &str| Text::from(Span::Mark(tone, word.into())).and(" ");
    let mut rows = Vec::new();
    for entry in &subject.replay.entries {
        let text = match &entry.event {
            Event::Draft(_) => {
                drafts += 1;
                if drafts == 1 { "The draft was recorded." } else { "The draft was revised." }
                    .into()
            }
            Event::Opening(session) => {
                let verb = if opened.insert(&session.cohort) { "opened" } else { "taken up again" };
                Text::from(format!("The {} cohort ", session.role))
                    .and(Text::code(&session.cohort))
                    .and(format!(" was {verb}."))
            }
            Event::Look { look, units, stop } => {
                let then = if *stop { "the run ended" } else { "the run went on" };
                format!("Look {look}, at {}: {then}.", counted(*units, "unit")).into()
            }
            Event::Refusal { gate } => {
                let later = refusals.next().map_or(&[][..], |refusal| &refusal.changes);
                mark(Tone::Doubtful, "refused")
                    .and(refusal(gate))
                    .and(changed(" Then changed: ", later))
            }
            Event::Freeze { prereg, .. } => {
                Text::from("The study was frozen, as ").and(Text::code(prereg.short())).and(".")
            }
            Event::Admission { gate } => format!(
                "The gate admitted the study, on the spread of its first {}.",
                counted(gate.pilot_units, "unit")
            )
            .into(),
            Event::Amendment { reason, .. } => {
                let amendment = amendments.next()?;
                let when = if amendment.after_opening { "After" } else { "Before any" };
                mark(Tone::Strong, "amended")
                    .and(format!("{when} confirm units were opened."))
                    .and(changed(" Changed: ", &amendment.changes))
                    .and(format!(" The reason given: {reason}"))
            }
            Event::Stop { reason } => {
                mark(Tone::Doubtful, "stopped").and(format!("The reason given: {reason}"))
            }
            Event::Verdict { validity, outcome, .. } => {
                Text::from(State::of_verdict(*validity, *outcome).mark())
                    .and(" The verdict was recorded.")
            }
            Event::Withdrawal { reason } => {
                mark(Tone::Bad, "withdrawn").and(format!("The reason given: {reason}"))
            }
            _ => continue,
        };
        let is_routine =
            matches!(entry.event, Event::Draft(_) | Event::Opening(_) | Event::Look { .. });
        routine += usize::from(is_routine);
        if !is_routine || routine <= MAX_ROWS {
            rows.push(vec![entry.time.strftime("%Y-%m-%d %H:%M:%S").to_string().into(), text]);
        }
    }
    let table =
        (!rows.is_empty()).then(|| Table { header: vec!["UTC", "Event"], numbers_from: 2, rows });
    let more = (routine > MAX_ROWS).then(|| {
        format!("The log holds {} more drafts, openings and looks.", count(routine - MAX_ROWS))
    });
    Section::of(
        "Timeline",
        table
            .map(Block::Table)
            .into_iter()
            .chain(more.map(|more| Block::Aside(more.into())))
            .collect(),
    )
}

fn refusal(gate: &Gate) -> Text {
    let lead = Text::from(format!("The gate refused a design of {}", counted(gate.units, "unit")));
    let short = gate
        .estimates
        .values()
        .find_map(|bound| Some((bound, bound.floor.filter(|_| !bound.admitted)?)));
    match short {
        Some((bound, floor)) => lead.and(": ").and(Text::code(&bound.estimate)).and(format!(
            " had a floor of {} against {}.",
            readable(floor),
            wording::target(bound)
        )),
        None => lead.and("."),
    }
}

fn changed(lead: &str, changes: &[Change]) -> Text {
    if changes.is_empty() {
        return Text::default();
    }
    let each = changes.iter().take(MAX_CHANGES).map(|Change { field, from, to }| {
        Text::code(field).and(format!(" from {} to {}", brief(from), brief(to)))
    });
    let more = changes.len().saturating_sub(MAX_CHANGES);
    let more = (more > 0).then(|| format!("and {} more", count(more)).into());
    Text::from(lead).and(Text::joined(each.chain(more), "; ")).and(".")
}
