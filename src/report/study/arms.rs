//! What each arm reported, what it cost, and where it failed.

use super::{Concluded, Subject, design, estimates::figures, shown};
use crate::{
    number::{count, duration, significant},
    record::{ArmSpent, Event, Role, Then},
    report::document::{Block, Section, Text, table},
    rules::Column,
    study::Estimate,
    value::{MEASURED, UnitId},
};

pub fn section(subject: &Subject, Concluded { verdict, data, .. }: Concluded) -> Option<Section> {
    let arms = || data.results.arms.iter().map(|&index| (index, &data.study.arms[index]));
    let estimated = data.study.estimates.iter().flat_map(Estimate::columns);
    let estimated: Vec<_> = estimated.map(|column| &data.study.columns[column]).collect();
    let mut fields = Vec::new();
    for (index, arm) in arms() {
        for (name, summary) in data.describe_arm(index) {
            let read = arm.metric(&name).is_some();
            let column = Column::Metric { arm: index, name: name.clone() };
            let [min, mean, max] = figures([summary.min, summary.mean, summary.max]);
            let numbers = [count(summary.rows), mean, shown(summary.sd), min, max].map(Text::from);
            let row = [Text::code(format!("{}.{name}", arm.name))].into_iter().chain(numbers);
            // The cost has a table of its own.
            if read || !MEASURED.contains(&name.as_str()) {
                fields.push((
                    estimated.contains(&&column) || (read && estimated.is_empty()),
                    name,
                    row.collect::<Vec<_>>(),
                ));
            }
        }
    }
    // The arms' figures for one field go side by side.
    fields.sort_by(|a, b| a.1.cmp(&b.1));
    let summaries = |wanted: bool| {
        let rows = fields.iter().filter(|(main, ..)| *main == wanted).map(|(.., row)| row.clone());
        table(&["Metric", "Rows", "Mean", "SD", "Min", "Max"], 1, rows)
    };
    let mut blocks = design::arms(data.study, arms().map(|(index, _)| index));
    blocks.extend(summaries(true));
    let others = summaries(false);
    blocks.extend((!others.is_empty()).then(|| Block::Folded("Other fields".into(), others)));

    let timed =
        verdict.cost.arms.iter().filter(|(_, spent)| spent.wall_seconds + spent.cpu_seconds > 0.0);
    let header = ["Arm", "Results", "Wall", "Wall each", "CPU", "Peak memory"];
    let has_memory = verdict.cost.arms.values().any(|spent| spent.max_rss_bytes.is_some());
    let columns = header.len() - usize::from(!has_memory);
    let costs = table(
        &header[..columns],
        1,
        timed.map(|(name, spent)| cost(name, spent)[..columns].to_vec()),
    );
    for (heading, table) in
        [("Cost of the confirm cohort", costs), ("Failed attempts", failures(subject))]
    {
        blocks.extend((!table.is_empty()).then(|| Block::Subheading(heading.into())));
        blocks.extend(table);
    }
    Section::of("Arms", blocks)
}

fn cost(name: &str, spent: &ArmSpent) -> Vec<Text> {
    let measured = |amount: f64, write: fn(f64) -> String| {
        if amount > 0.0 { write(amount) } else { "unknown".into() }
    };
    let memory = |bytes: f64| match bytes {
        ..1e9 => format!("{} MB", significant(bytes / 1e6, 2)),
        _ => format!("{} GB", significant(bytes / 1e9, 2)),
    };
    let numbers = [
        count(spent.results),
        measured(spent.wall_seconds, duration),
        measured(spent.wall_seconds / spent.results as f64, duration),
        measured(spent.cpu_seconds, duration),
        measured(spent.max_rss_bytes.unwrap_or(0.0), memory),
    ];
    [Text::code(name)].into_iter().chain(numbers.map(Text::from)).collect()
}

fn failures(subject: &Subject) -> Vec<Block> {
    let mut role = None;
    let rows = subject.replay.entries.iter().filter_map(|entry| match &entry.event {
        Event::Opening(session) => {
            role = Some(session.role);
            None
        }
        Event::Failure { arm, units, cause, then, .. } if role == Some(Role::Confirm) => {
            let first = UnitId::recorded(subject.study.unit_kind(), units.first()?.into())?;
            let more = if units.len() > 1 {
                format!(" and {} more", count(units.len() - 1))
            } else {
                String::new()
            };
            let then = match then {
                Then::Retry => "tried again",
                Then::Stop => "run halted",
                Then::Score => "scored",
                Then::Drop => "dropped",
            };
            Some(vec![
                format!("{first}{more}").into(),
                Text::code(arm),
                cause.as_str().into(),
                then.into(),
            ])
        }
        _ => None,
    });
    table(&["Unit", "Arm", "Cause", "Then"], 4, rows)
}
