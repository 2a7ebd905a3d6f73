//! What a study's report says. Only a [`Concluded`] study hands its rows to the sections, so that
//! no page can show an effect before the verdict.

mod arms;
mod checks;
mod design;
mod estimates;
mod floor;
mod lead;
mod looks;
mod methods;
mod provenance;
mod strata;
mod timeline;
mod units;

use jiff::Timestamp;

use super::{
    State,
    document::{Block, Report, Section, Text},
    wording,
};
use crate::{
    history::{History, Replay},
    judge::Data,
    lease::Standing,
    record::{Gate, Verdict},
    study::Study,
};

/// What a report is of.
pub struct Subject<'a> {
    pub name: &'a str,
    /// As the record has it; from its file only if nothing is recorded yet.
    pub study: &'a Study,
    /// It has no findings.
    pub replay: &'a Replay,
    /// The project's studies, one of which may supersede this one.
    pub others: &'a [Standing],
    /// The record's folder, as it is typed from the project's root.
    pub record: &'a str,
    /// Whether the study's file says something else by now.
    pub edited: bool,
}

#[derive(Clone, Copy)]
struct Concluded<'a> {
    verdict: &'a Verdict,
    /// The units that the verdict rests on.
    data: Data<'a>,
    gate: Option<&'a Gate>,
}

impl<'a> Subject<'a> {
    fn history(&self) -> &'a History {
        &self.replay.history
    }

    /// The gate's last word. A refusal by `min_sd` alone comes before anything is recorded.
    fn gate(&self) -> Option<Gate> {
        let history = self.history();
        match (&history.refused, &history.frozen) {
            (Some(refusal), _) => Some(refusal.clone()),
            (None, Some(frozen)) => frozen.gate.clone(),
            (None, None) => crate::gate::refusal_by_min_sd(self.study)
                .or_else(|| self.study.is_gated().then(|| history.gate())?),
        }
    }

    fn concluded(&self) -> Option<Concluded<'a>> {
        let (verdict, frozen) = self.replay.verdict.as_ref().zip(self.history().frozen.as_ref())?;
        let units = verdict.units.analysed + verdict.units.dropped;
        let data = frozen.course.data(self.study, &self.history().tables, units);
        Some(Concluded { verdict, data, gate: frozen.gate.as_ref() })
    }
}

pub fn study(subject: &Subject) -> Report {
    let (gate, concluded) = (subject.gate(), subject.concluded());
    let refused = gate.as_ref().is_some_and(|gate| !gate.admitted);
    let state = State::of(subject.history().standing.as_ref(), subject.others, refused);
    let floor = gate.as_ref().and_then(|gate| floor::section(subject, gate));
    let mut sections = match concluded {
        Some(concluded) => vec![
            estimates::section(concluded, state),
            checks::section(concluded.verdict),
            units::section(concluded),
            looks::section(concluded),
            arms::section(subject, concluded),
            floor,
        ],
        None => vec![floor, design::section(subject.study)],
    };
    let notes = concluded.iter().flat_map(|concluded| wording::notes(concluded.verdict));
    let notes = list(notes.map(|note| Text::sentence(&note)));
    let prose = subject.study.notes.iter().map(|notes| Block::Prose(notes.trim().into()));
    let limitations = subject.study.limitations.iter().map(|line| line.as_str().into());
    sections.extend([
        timeline::section(subject),
        Section::of("Notes", prose.chain(notes).collect()),
        Section::of("Limitations", Vec::from_iter(list(limitations))),
        concluded.and_then(|concluded| methods::section(concluded, state)),
        provenance::section(subject),
    ]);
    Report {
        kicker: format!("foreword report · {}", subject.name),
        title: subject.study.title.clone().unwrap_or_else(|| subject.name.into()),
        headline: Some(lead::headline(subject, state, gate.as_ref())),
        lead: lead::basis(subject),
        sections: sections.into_iter().flatten().collect(),
    }
}

fn list(items: impl Iterator<Item = Text>) -> Option<Block> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then_some(Block::List(items))
}

/// A number that may be missing.
fn shown(number: Option<f64>) -> String {
    number.map_or("none".into(), crate::number::readable)
}

/// What the study's independent observations are called.
fn group_noun(study: &Study) -> &'static str {
    if study.confirm().cluster.is_some() { "cluster" } else { "unit" }
}

fn day(time: Timestamp) -> String {
    time.strftime("%-d %B %Y").to_string()
}
