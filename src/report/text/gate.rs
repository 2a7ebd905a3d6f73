//! Floors against targets, what the cohort will cost, and which design would cost less.

use std::time::Duration;

use super::{
    Page, Tone,
    checks::{self, Line},
};
use crate::{
    gate::Advice,
    number::{count, counted, duration, readable, significant},
    record::{Cost, Gate, GatedBound, Projection},
    report::wording::{self, binding, target},
};

pub struct GateView<'a> {
    pub study: &'a str,
    pub gate: &'a Gate,
    pub advice: &'a Advice,
    /// What the pilot showed of arms that ignore their units, or are one.
    pub oddities: &'a [String],
    pub jobs: usize,
    pub budget: Option<Duration>,
    /// What to do next, and the command for it.
    pub next: (&'a str, &'a str),
}

/// The gate in a sentence.
pub fn gate_summary(gate: &Gate) -> String {
    let Some(bound) = binding(gate) else { return String::new() };
    let (name, units) = (&bound.estimate, counted(gate.units, "unit"));
    let cause = match (&bound.reason, bound.floor) {
        (None, Some(floor)) => {
            format!(
                "On {units}, `{name}` has a floor of {} against {}",
                readable(floor),
                target(bound)
            )
        }
        (reason, _) => {
            format!("`{name}` cannot be gated: {}", reason.as_deref().unwrap_or("it has no floor"))
        }
    };
    match gate.units_needed.filter(|_| !gate.admitted) {
        Some(needed) => format!("{cause}; the study needs {}.", counted(needed, "unit")),
        None => format!("{cause}."),
    }
}

pub fn gate(view: &GateView) -> String {
    let (mut page, gate) = (Page::default(), view.gate);
    let (tone, word) =
        if gate.admitted { (Tone::Good, "ADMITTED  ") } else { (Tone::Bad, "REFUSED  ") };
    page.tagged(0, tone, word, &format!("{}: {}.", view.study, wording::gate_headline(gate)));
    page.heading(&match gate.pilot_units {
        0 => "Floors, from `min_sd` alone".into(),
        pilot => format!("Floors, from a pilot of {}", count(pilot)),
    });
    checks::write(&mut page, &Vec::from_iter(gate.bounds.iter().map(bound)));
    view.oddities.iter().for_each(|oddity| page.tagged(2, Tone::Doubtful, "note: ", oddity));
    if gate.bounds.iter().any(|bound| bound.floor.is_some()) {
        page.prose(2, wording::FLOOR);
    }
    gate.cost.iter().for_each(|cost| self::cost(&mut page, view, cost));
    advice(&mut page, view);
    page.gap();
    page.next(view.next.0, view.next.1);
    page.finish()
}

fn bound(bound: &GatedBound) -> Line {
    let mut lines = vec![bound.floor.map_or("no floor".into(), |floor| {
        format!("floor {} against {}", readable(floor), target(bound))
    })];
    let mut facts =
        Vec::from_iter(bound.units_needed.map(|units| format!("needs {}", counted(units, "unit"))));
    facts.extend(bound.sd.map(|sd| format!("sd {}", readable(sd))));
    facts.push(format!(
        "alpha {}, power {}%",
        significant(bound.alpha, 3),
        significant(100.0 * bound.power, 3)
    ));
    lines.extend(bound.floor.map(|_| facts.join("; ")));
    lines.extend(bound.reason.clone());
    Line {
        question: format!("{}{}", bound.rule, wording::place(bound.stratum.as_deref())),
        holds: Some(bound.admitted),
        tone: if bound.admitted { Tone::Good } else { Tone::Bad },
        numbers: lines.join("\n"),
    }
}

fn cost(page: &mut Page, view: &GateView, cost: &Cost) {
    let jobs = view.jobs as f64;
    page.heading(&format!(
        "Cost, as the pilot measured it: {} a unit",
        duration(cost.per_unit.wall_seconds)
    ));
    let row = |label: &str, units: usize, time: &Projection| {
        let (low, high) = (duration(time.low / jobs), duration(time.high / jobs));
        // One batch gives every unit the same time, and so no range.
        let range = if low == high { "-".into() } else { format!("{low} to {high}") };
        vec![
            label.into(),
            count(units),
            duration(time.wall_seconds / jobs),
            range,
            time.cpu_seconds.map_or("-".into(), duration),
        ]
    };
    let header =
        ["", "units", &format!("wall on {}", counted(view.jobs, "job")), "90% range", "CPU"]
            .map(String::from);
    let mut rows = vec![header.to_vec(), row("planned", view.gate.units, &cost.planned)];
    rows.extend(
        view.gate.units_needed.zip(cost.needed).map(|(units, time)| row("needed", units, &time)),
    );
    page.table(2, 1, &rows);
    wording::unmeasured(cost).iter().for_each(|note| page.prose(2, note));
    if let Some(budget) =
        view.budget.filter(|budget| cost.planned.high / jobs > budget.as_secs_f64())
    {
        let certainty = if cost.planned.wall_seconds / jobs > budget.as_secs_f64() {
            "exceeds"
        } else {
            "may exceed"
        };
        page.tagged(
            2,
            Tone::Doubtful,
            "warning: ",
            &format!(
                "the planned cohort {certainty} the wall budget of {}.",
                duration(budget.as_secs_f64())
            ),
        );
    }
}

fn advice(page: &mut Page, view: &GateView) {
    let Advice { designs, cheapest: Some(cheapest), cheap_arm_pays } = view.advice else { return };
    let timed = designs.iter().all(|design| design.expected_seconds.is_some());
    page.heading(&format!(
        "Designs that would be admitted, with the expected {}",
        if timed { "time on one job" } else { "units used" }
    ));
    let mut rows = vec![
        ["", "units needed", "no effect", "at target", "at 2x target"].map(String::from).to_vec(),
    ];
    for design in designs {
        let expected = design
            .expected_seconds
            .filter(|_| timed)
            .map_or(design.expected_units.map(|units| readable(units.round())), |all| {
                all.map(duration)
            });
        rows.push(
            [design.name.clone(), count(design.units_needed)].into_iter().chain(expected).collect(),
        );
    }
    page.table(2, 1, &rows);
    if *cheap_arm_pays == Some(false) {
        page.prose(2, "Running one arm on more units would not pay here.");
    }
    for (index, design) in designs.iter().enumerate() {
        page.heading(&format!(
            "For {}{}, set:",
            design.name,
            if index == *cheapest && designs.len() > 1 { ", the cheapest" } else { "" }
        ));
        page.verbatim(2, &design.toml.replace("\n\n", "\n"));
    }
}
