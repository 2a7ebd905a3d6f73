//! The plan, for a study that has no verdict. It reads no row.

use super::shown;
use crate::{
    number::count,
    report::document::{Block, Section, Text, table},
    study::{Cohort, Hypothesis, Source, Study},
    value::UnitKind,
};

pub fn section(study: &Study) -> Option<Section> {
    let estimates = study.estimates.iter().map(|estimate| {
        vec![Text::code(&estimate.name), Text::code(&estimate.text), shown(estimate.target).into()]
    });
    let mut blocks = table(&["Estimate", "Value", "Target"], 2, estimates);
    let hypotheses = study.hypotheses.iter().map(|hypothesis| {
        let rank = if hypothesis.primary { "" } else { " (secondary)" };
        vec![Text::code(&hypothesis.name).and(rank), rules(study, hypothesis)]
    });
    blocks.extend(table(&["Hypothesis", "Rule"], 2, hypotheses));
    let validity = study
        .validity
        .iter()
        .map(|own| vec![Text::code(&own.name), written(study, &["validity", &own.name])]);
    blocks.extend(table(&["Validity", "Rule"], 2, validity));
    blocks.extend(arms(study, 0..study.arms.len()));
    let cohorts = study.cohorts.iter().map(|cohort| {
        let name = Text::code(&cohort.name).and(format!(" ({})", cohort.role));
        vec![name, members(cohort).into(), count(cohort.units.count()).into()]
    });
    blocks.extend(table(&["Cohort", "Units", "Count"], 2, cohorts));
    Section::of("Design", blocks)
}

/// A rule as the study's file has it.
fn written(study: &Study, path: &[&str]) -> Text {
    let value = path.iter().fold(&study.document.values, |table, key| &table[key]);
    Text::code(value.as_str().unwrap_or_default())
}

/// Such as "passes if `lower(gain) > 0`".
pub fn rules(study: &Study, hypothesis: &Hypothesis) -> Text {
    let parts = hypothesis.rules().map(|(key, _)| {
        let lead = match key {
            "given" => "is judged only if ",
            "pass" => "passes if ",
            _ => "fails if ",
        };
        Text::from(lead).and(written(study, &["hypotheses", &hypothesis.name, key]))
    });
    Text::joined(parts, ", and ")
}

pub fn members(cohort: &Cohort) -> String {
    match cohort.units.kind() {
        UnitKind::Repetition => "repetitions".into(),
        _ => cohort.units.set(0..cohort.units.count()).to_string(),
    }
}

pub fn arms(study: &Study, arms: impl Iterator<Item = usize>) -> Vec<Block> {
    let rows = arms.map(|index| {
        let arm = &study.arms[index];
        let source = match &arm.source {
            Source::Data(file) => Text::from("rows of ").and(Text::code(file)),
            Source::Command(invocation) => {
                let quoted = |word: &String| match word.contains(char::is_whitespace) {
                    true => shell_words::quote(word).into_owned(),
                    false => word.clone(),
                };
                let command = invocation.command.iter().map(quoted).collect::<Vec<_>>().join(" ");
                let params =
                    invocation.params.iter().map(|(name, value)| format!(", {name} = {value}"));
                Text::code(command).and(params.collect::<String>())
            }
        };
        vec![Text::code(&arm.name), source]
    });
    table(&["Arm", "Source"], 2, rows)
}
