//! A verdict at a glance.

use indexmap::IndexMap;

use super::{
    Page, Tone,
    checks::{self, Line},
};
use crate::{
    number::{count, counted, duration, readable},
    record::{EstimateResult, Gate, Spent, Validity, Verdict},
    report::wording,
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
        [("Notes", wording::notes(verdict)), ("Limitations", verdict.limitations.clone())]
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
    page.next("Share it", &format!("foreword report {record}"));
    page.finish()
}

fn hypotheses(page: &mut Page, verdict: &Verdict) {
    for (name, hypothesis) in &verdict.hypotheses {
        page.gap();
        let secondary = if hypothesis.primary { "" } else { " (secondary)" };
        let claim = hypothesis.claim.as_ref().map_or(String::new(), |claim| format!(": {claim}"));
        page.tagged(
            0,
            wording::tone(hypothesis.outcome),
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
        let level = wording::level(estimate.alpha);
        let bounds = match (estimate.lower, estimate.upper) {
            (None, None) => String::new(),
            (lower, upper) => format!(
                ", bounds {} to {} (each {level}, {})",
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
                    "floor {} against {}\nobserved floor {}",
                    readable(floor),
                    wording::target(bound),
                    shown(estimate.observed_floor)
                ),
            );
        }
        estimate.reason.iter().for_each(|reason| page.prose(4, &format!("no bound: {reason}")));
    }
}
