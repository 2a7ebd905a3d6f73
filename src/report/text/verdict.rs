//! A verdict at a glance.

use indexmap::IndexMap;

use super::{
    Page, Tone,
    checks::{self, Line},
};
use crate::{
    number::{count, counted, duration, readable, significant},
    record::{EstimateResult, Evidence, Gate, Spent, Validity, Verdict},
};

/// `record` is the record's folder, as it would be typed.
pub fn verdict(verdict: &Verdict, gate: Option<&Gate>, record: &str) -> String {
    let mut page = Page::default();
    let (tone, word) = Tone::of_verdict(verdict.validity, verdict.outcome);
    let word = word.to_uppercase();
    let title = verdict.title.as_ref().map_or(String::new(), |title| format!(": {title}"));
    page.tagged(
        0,
        tone,
        &format!("{word}  "),
        &format!("{}{title}\n{}", verdict.study, basis(verdict)),
    );

    if verdict.validity == Validity::Invalid {
        validity(&mut page, verdict);
        page.prose(2, "An invalid run says nothing of its claims. Mend the cause, and run a new study that supersedes this one.");
    } else {
        hypotheses(&mut page, verdict);
        estimates(&mut page, &verdict.estimates, gate);
        validity(&mut page, verdict);
    }
    for (heading, lines) in
        [("Notes", notes(verdict)), ("Limitations", verdict.limitations.clone())]
    {
        if !lines.is_empty() {
            page.heading(heading);
            lines.iter().for_each(|line| page.tagged(2, Tone::Strong, "- ", line));
        }
    }
    page.gap();
    let Spent { wall_seconds, cpu_seconds, .. } = verdict.cost;
    if wall_seconds > 0.0 {
        let cpu = (cpu_seconds > 0.0).then(|| format!(", {} of CPU", duration(cpu_seconds)));
        let wall = duration(wall_seconds);
        page.labelled(
            Tone::Strong,
            "Cost",
            &format!("{wall} on one job{}", cpu.unwrap_or_default()),
        );
    }
    page.labelled(Tone::Strong, "Record", &format!("{record}/verdict.json"));
    page.next("Recompute it", &format!("foreword audit {record}"));
    page.finish()
}

fn hypotheses(page: &mut Page, verdict: &Verdict) {
    for (name, hypothesis) in &verdict.hypotheses {
        page.gap();
        let secondary = if hypothesis.primary { "" } else { " (secondary)" };
        let claim = hypothesis.claim.as_ref().map_or(String::new(), |claim| format!(": {claim}"));
        page.tagged(
            0,
            Tone::of_verdict(Validity::Valid, hypothesis.outcome).0,
            &format!("{}  ", hypothesis.outcome),
            &format!("{name}{secondary}{claim}"),
        );
        let lines = hypothesis.checks.iter().map(|check| Line::of(check, None));
        checks::write(page, &Vec::from_iter(lines));
        page.prose(2, &hypothesis.reason);
        hypothesis.next.iter().for_each(|next| page.prose(2, &format!("Next: {next}")));
    }
}

fn basis(verdict: &Verdict) -> String {
    let units = verdict.units;
    let dropped = if units.dropped > 0 {
        format!(" ({} dropped)", count(units.dropped))
    } else {
        String::new()
    };
    format!(
        "{} run, {} evidence, {} of {}{dropped}",
        verdict.validity,
        verdict.evidence,
        count(units.analysed),
        counted(units.planned, "unit")
    )
}

/// A rule that simply holds is named, and any other spelt out.
fn validity(page: &mut Page, verdict: &Verdict) {
    if verdict.validity_checks.is_empty() {
        return;
    }
    page.heading("Validity");
    let lines = verdict.validity_checks.iter().flat_map(|(name, result)| {
        let brief = result.holds == Some(true) && result.checks.len() == 1;
        result.checks.iter().map(move |check| {
            let line = Line::of(check, Some(name));
            if brief { Line { question: name.clone(), ..line } } else { line }
        })
    });
    checks::write(page, &Vec::from_iter(lines));
}

pub fn estimates(
    page: &mut Page,
    estimates: &IndexMap<String, EstimateResult>,
    gate: Option<&Gate>,
) {
    if estimates.is_empty() {
        return;
    }
    page.heading("Estimates");
    let shown = |number: Option<f64>| number.map_or("none".into(), readable);
    for (name, estimate) in estimates {
        let unit = estimate.unit.as_ref().map_or(String::new(), |unit| format!(" {unit}"));
        let level = significant(100.0 * (1.0 - estimate.alpha), 4);
        let bounds = match (estimate.lower, estimate.upper) {
            (None, None) => String::new(),
            (lower, upper) => format!(
                ", bounds {} to {} (each {level}%, {})",
                shown(lower),
                shown(upper),
                estimate.method
            ),
        };
        page.tagged(
            2,
            Tone::Strong,
            &format!("{name} "),
            &format!("= {}{unit}{bounds}", shown(estimate.value)),
        );
        let mut facts = format!("n {}", count(estimate.n));
        facts.extend(estimate.sd.map(|sd| format!(", sd {}", readable(sd))));
        if let (Some(wins), Some(ties), Some(losses @ 1..)) =
            (estimate.wins, estimate.ties, estimate.losses)
        {
            facts += &format!(", wins-ties-losses {wins}-{ties}-{losses}");
        }
        page.prose(4, &facts);
        if let Some((bound, floor)) =
            gate.and_then(|gate| gate.estimates.get(name)).zip(estimate.floor)
        {
            page.prose(
                4,
                &format!(
                    "floor {} against {}; observed floor {}",
                    readable(floor),
                    super::gate::target(bound),
                    shown(estimate.observed_floor)
                ),
            );
        }
        estimate.reason.iter().for_each(|reason| page.prose(4, &format!("no bound: {reason}")));
    }
}

fn notes(verdict: &Verdict) -> Vec<String> {
    let mut notes = verdict.notes.clone();
    notes.extend(verdict.stopped.iter().map(|reason| format!("Stopped for good: {reason}")));
    notes.extend(verdict.reuse.iter().map(|reason| format!("The units were reused: {reason}")));
    notes.extend(match verdict.evidence {
        Evidence::External => Some(
            "Some rows came from a file that was made outside foreword, after the freeze.".into(),
        ),
        Evidence::Retrospective => {
            Some("Some rows came from a file that existed before the freeze.".into())
        }
        Evidence::Fresh | Evidence::Reused => None,
    });
    let space = verdict.space.iter().filter(|space| *space != crate::lease::DEFAULT_SPACE);
    notes.extend(space.map(|space| format!("The units were spent from the space `{space}`.")));
    for refusal in &verdict.refusals {
        let fields = crate::problem::quoted(refusal.changes.iter().map(|change| &change.field));
        let then =
            if fields.is_empty() { String::new() } else { format!("; then {fields} changed") };
        notes.push(format!(
            "The gate refused an earlier design of {}{then}.",
            counted(refusal.gate.units, "unit")
        ));
    }
    notes.extend(
        verdict.amendments.iter().map(|amendment| format!("Amended: {}", amendment.reason)),
    );
    if verdict.attempts.failed > 0 {
        notes.push(format!("{} failed.", counted(verdict.attempts.failed, "attempt")));
    }
    const SHOWN: usize = 8;
    for earlier in verdict.earlier_studies.iter().take(SHOWN) {
        let relation =
            if earlier.superseded { "It supersedes" } else { "The same arms were run by" };
        let outcome =
            earlier.outcome.map_or("no verdict".into(), |outcome| format!("outcome: {outcome}"));
        notes.push(format!(
            "{relation} `{}` ({outcome}{}).",
            earlier.study,
            if earlier.withdrawn { ", withdrawn" } else { "" }
        ));
    }
    let more = verdict.earlier_studies.len().saturating_sub(SHOWN);
    notes.extend((more > 0).then(|| format!("verdict.json lists {more} more earlier studies.")));
    notes
}
