//! What to say of how far a study got.

use serde_json::json;

use super::Output;
use crate::{
    difference::json,
    engine::{Reached, Runner},
    error::{Status, typed},
    gate::advise,
    record::{Gate, Verdict},
    report::text::{self, GateView, Page, Tone},
    study::Study,
};

pub fn of(runner: &Runner, study: &Study, reached: Reached) -> Output {
    match reached {
        Reached::Verdict(reached) => verdict(runner, &reached),
        Reached::Refusal(gate) | Reached::Admission(Some(gate)) => gated(runner, study, &gate),
        Reached::Admission(None) => ungated(runner, study),
    }
}

pub fn verdict(runner: &Runner, verdict: &Verdict) -> Output {
    let gate = runner.history().frozen.as_ref().and_then(|frozen| frozen.gate.as_ref());
    Output {
        status: Status::of(verdict),
        text: text::verdict(verdict, gate, &typed(runner.folder())),
        json: json(verdict),
    }
}

fn next(runner: &Runner, admitted: bool) -> (&'static str, String) {
    let (history, file) = (runner.history(), typed(&runner.source.path));
    match (admitted, history.was_frozen()) {
        _ if history.is_closed() => ("The study has its verdict", format!("foreword run {file}")),
        (true, true) => ("Frozen. Commit its record, then", format!("foreword run {file}")),
        (true, false) => ("Next", format!("foreword run {file}")),
        (false, true) => {
            ("Edit the study, then", format!("foreword amend {file} --reason \"...\""))
        }
        (false, false) => {
            ("No confirm unit was opened. Edit the study, then", format!("foreword run {file}"))
        }
    }
}

fn gated(runner: &Runner, study: &Study, gate: &Gate) -> Output {
    let history = runner.history();
    let on_pilot = (gate.pilot_units > 0)
        .then(|| runner.with_pilot(study, |pilot| (advise(pilot), pilot.oddities())));
    let (mut advice, oddities) = on_pilot.flatten().unwrap_or_default();
    if history.frozen.is_some() && (gate.admitted || history.is_closed()) {
        advice = Default::default();
    } else if history.frozen.is_some() {
        // Only the cohort's length can change once its first units have served as the pilot.
        advice.keep_only(study);
    }
    let (jobs, (label, command)) = (runner.jobs(study), next(runner, gate.admitted));
    let view = GateView {
        study: &runner.source.name,
        gate,
        advice: &advice,
        oddities: &oddities,
        jobs,
        budget: study.budget.wall,
        next: (label, &command),
    };
    let over_budget = gate
        .cost
        .as_ref()
        .zip(study.budget.wall)
        .map(|(cost, wall)| cost.planned.wall_seconds / jobs as f64 > wall.as_secs_f64());
    let mut document = json(gate);
    let more = json!({ "study": runner.source.name, "frozen": history.frozen.is_some(), "jobs": jobs, "over_budget": over_budget, "advice": advice, "notes": oddities });
    more.as_object().into_iter().flatten().for_each(|(key, value)| document[key] = value.clone());
    Output {
        status: if gate.admitted { Status::Success } else { Status::Refused },
        text: text::gate(&view),
        json: document,
    }
}

fn ungated(runner: &Runner, study: &Study) -> Output {
    let why = match study.is_gated() {
        true => {
            "has no pilot cohort, so it has no floor yet. After the freeze, `plan` or `run` takes its first confirm units as the pilot, unseen. To see the floor before the freeze, add a cohort with role = \"pilot\"."
        }
        false => "has no floor to check, because no primary hypothesis reads a bound.",
    };
    let mut page = Page::default();
    page.prose(0, &format!("Study `{}` {why}", runner.source.name));
    page.gap();
    let (label, command) = next(runner, true);
    page.labelled(Tone::Strong, label, &command);
    let (admitted, frozen) =
        ((!study.is_gated()).then_some(true), runner.history().frozen.is_some());
    let json = json!({ "admitted": admitted, "estimates": {}, "cost": null, "study": runner.source.name, "frozen": frozen });
    Output { status: Status::Success, text: page.finish(), json }
}
