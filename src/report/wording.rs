//! Words that the terminal, HTML and Markdown share.

use super::text::Tone;
use crate::{
    number::{count, counted, readable, readable_to, significant},
    problem::quoted,
    record::{CheckResult, Cost, Evidence, Gate, GatedBound, Outcome, RulePart, Validity, Verdict},
};

pub const FLOOR: &str = "A floor is the smallest true effect that the cohort detects at its power.";

pub fn tone(outcome: Outcome) -> Tone {
    Tone::of_verdict(Validity::Valid, outcome).0
}

/// A one-sided α as the confidence of its bound. A tiny α must not round to 100%.
pub fn level(alpha: f64) -> String {
    let digits = (2.0 - libm::log10(alpha).ceil()).clamp(4.0, 15.0) as usize;
    format!("{}%", significant(100.0 * (1.0 - alpha), digits))
}

/// What goes before a check's rule. `name` is that of a validity rule.
pub fn role(check: &CheckResult, name: Option<&str>) -> String {
    match (check.part, name) {
        (_, Some(name)) => format!("{name}:"),
        (RulePart::Pass | RulePart::Fail, _) => format!("{} if", check.part),
        (part, _) => part.to_string(),
    }
}

/// What goes after it.
pub fn place(stratum: Option<&str>) -> String {
    stratum.map_or(String::new(), |stratum| format!(" where {stratum}"))
}

pub fn answer(holds: Option<bool>) -> &'static str {
    holds.map_or("?", |holds| if holds { "yes" } else { "no" })
}

/// The colour of what a check's answer means for the claim.
pub fn check_tone(check: &CheckResult) -> Tone {
    match (check.holds, check.part) {
        (None, _) => Tone::Doubtful,
        (Some(false), RulePart::Fail) => Tone::Strong,
        (Some(true), RulePart::Fail) | (Some(false), _) => Tone::Bad,
        (Some(true), _) => Tone::Good,
    }
}

pub fn observed(check: &CheckResult) -> String {
    rounded(&check.observed).unwrap_or_else(|| check.observed.clone())
}

/// A leading comparison with the digits of the page's other numbers, unless they would hide it.
fn rounded(observed: &str) -> Option<String> {
    let (left, rest) = observed.split_once(' ')?;
    let (operator, rest) = rest.split_once(' ')?;
    let (right, rest) = rest.split_at(rest.find([' ', ',', ';']).unwrap_or(rest.len()));
    let (left, right): (f64, f64) = (left.parse().ok()?, right.parse().ok()?);
    // The record has rounded it once. At a half, rounding again could go the wrong way.
    let at_a_half = left != 0.0 && readable(left.next_down()) != readable(left.next_up());
    let (shown_left, shown_right) =
        (readable_to(left, if at_a_half { 6 } else { 4 }), readable(right));
    let is_order = matches!(operator, "<" | "<=" | ">" | ">=");
    // The right side is the rule's own constant, as a rule, and must read as it was written.
    let is_exact = shown_right.replace(',', "").parse() == Ok(right);
    (is_order && is_exact && shown_left != shown_right)
        .then(|| format!("{shown_left} {operator} {shown_right}{rest}"))
}

pub fn unmeasured(cost: &Cost) -> Option<String> {
    (!cost.unmeasured.is_empty()).then(|| {
        format!("This leaves out {}, which the pilot did not run.", quoted(&cost.unmeasured))
    })
}

pub fn target(bound: &GatedBound) -> String {
    let target = format!("a target of {}", readable(bound.target_effect));
    match bound.distance == bound.target_effect {
        true => target,
        false => format!(
            "{}, the distance from {} to {target}",
            readable(bound.distance),
            readable(bound.threshold)
        ),
    }
}

/// The bound that decides the gate.
pub fn binding(gate: &Gate) -> Option<&GatedBound> {
    let deciding = gate.estimates.values().filter(|bound| bound.admitted == gate.admitted);
    deciding.max_by_key(|bound| bound.units_needed.unwrap_or(usize::MAX))
}

/// Why the gate decided as it did. Too few units is only one of the causes.
pub fn gate_headline(gate: &Gate) -> String {
    let units = counted(gate.units, "unit");
    let Some(bound) = binding(gate).filter(|_| !gate.admitted) else {
        return format!(
            "{units} {} detect the target effect",
            if gate.admitted { "can" } else { "cannot" }
        );
    };
    let name = &bound.estimate;
    let cause = match bound.floor {
        _ if bound.distance <= 0.0 => format!("the target of `{name}` is on the failing side"),
        None => format!("the pilot gives no floor for `{name}`"),
        Some(floor) if floor <= bound.distance => format!("{units} would give `{name}` no bound"),
        Some(_) => format!("{units} cannot detect the target effect"),
    };
    let needed = gate.units_needed.map(|needed| format!("; it would take {}", count(needed)));
    cause + &needed.unwrap_or_default()
}

/// What a reader should know of how a verdict came about.
pub fn notes(verdict: &Verdict) -> Vec<String> {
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
        let fields = quoted(refusal.changes.iter().map(|change| &change.field));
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

#[cfg(test)]
mod tests {
    use super::rounded;

    #[test]
    fn rounding_never_hides_a_difference_or_moves_a_threshold() {
        assert_eq!(rounded("30372.9 > 0").unwrap(), "30,373 > 0");
        assert_eq!(rounded("-3.37995 < 50000, but").unwrap(), "-3.38 < 50,000, but");
        assert_eq!(rounded("30420.5 > 0").unwrap(), "30,420.5 > 0");
        for kept in ["1.00001 > 1", "0.5 > 0.123456", "3.00001 == 3", "3 of 64"] {
            assert_eq!(rounded(kept), None);
        }
    }
}
