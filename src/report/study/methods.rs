//! A paragraph for a paper's methods section.

use indexmap::IndexSet;

use super::{Concluded, day, design, group_noun};
use crate::{
    number::{count, counted, readable, significant},
    record::{Evidence, Validity, Verdict},
    report::{
        State,
        document::{Block, Section, Text},
        wording,
    },
    stats::Method,
    study::{Correction, Sided, Study},
    value::UnitKind,
};

pub fn section(concluded: Concluded, state: State) -> Option<Section> {
    let Concluded { verdict, data, .. } = concluded;
    let mut sentences = vec![freeze(verdict), cohort(concluded)];
    sentences.extend(analysis(data.study, verdict));
    sentences.extend(floors(concluded));
    sentences.extend(course(data.study, verdict).iter().map(|sentence| Text::sentence(sentence)));
    sentences.extend(match state {
        State::Withdrawn => Some("The verdict was later withdrawn.".into()),
        State::Superseded => Some("A later study supersedes this one.".into()),
        _ => None,
    });
    Section::of("Methods", vec![Block::Prose(Text::joined(sentences, " "))])
}

/// `a`, `a and b`, or `a, b and c`.
fn listed(parts: impl IntoIterator<Item = Text>) -> Text {
    let mut parts = Vec::from_iter(parts);
    let last = parts.pop();
    let rest = (!parts.is_empty()).then(|| Text::joined(parts, ", "));
    Text::joined(rest.into_iter().chain(last), " and ")
}

fn freeze(verdict: &Verdict) -> Text {
    let order = match verdict.evidence {
        Evidence::Fresh => "before any confirmatory unit was run",
        Evidence::Reused => "on units that may have been seen before, so the evidence is not fresh",
        Evidence::External => "before the result files appeared; these were made outside foreword",
        Evidence::Retrospective => {
            "when some of the results already existed, so the analysis is retrospective"
        }
    };
    Text::sentence(&format!(
        "The design and analysis were frozen with foreword {} on {} (plan `{}`), {order}.",
        verdict.foreword,
        day(verdict.times.frozen),
        verdict.hashes.prereg.short()
    ))
}

fn cohort(Concluded { data, .. }: Concluded) -> Text {
    let (study, cohort) = (data.study, data.cohort());
    let arms = || data.results.arms.iter().map(|&arm| &study.arms[arm]);
    let kind = cohort.units.kind();
    let mut units = counted(cohort.units.count(), kind.key());
    units.extend(
        (kind == UnitKind::Seed)
            .then(|| format!(" ({})", design::members(cohort).trim_start_matches("seeds "))),
    );
    units.extend(
        cohort
            .cluster
            .iter()
            .map(|name| format!(" in {} by {name}", counted(cohort.groups(), "cluster"))),
    );
    units.extend(
        (study.conditions.len() > 1)
            .then(|| format!(", each under {} conditions", study.conditions.len())),
    );
    let (lead, same) = if arms().count() > 1 {
        ("Arms ", " were assigned the same ")
    } else {
        ("Arm ", " was assigned ")
    };
    let mut text = Text::from(lead)
        .and(listed(arms().map(|arm| Text::code(&arm.name))))
        .and(format!("{same}{units}."));
    for arm in arms().filter(|arm| arm.units_factor > 1) {
        text = text.and(Text::sentence(&format!(
            " Arm `{}` ran on {} times as many.",
            arm.name, arm.units_factor
        )));
    }
    text
}

fn method(study: &Study, method: Method) -> String {
    match method {
        Method::THall => "the wider of Student's t and Hall's skew-corrected bound".into(),
        Method::THallTail => {
            "Hall's skew-corrected t bound, widened on the side of a long tail".into()
        }
        Method::T => "Student's t".into(),
        Method::Bootstrap => {
            format!("a percentile bootstrap with {} resamples", count(study.analysis.resamples))
        }
        Method::Tango => "Tango's score method for paired rates".into(),
        Method::ClopperPearson => "the exact Clopper–Pearson method".into(),
        Method::OrderStatistic => "order statistics".into(),
        Method::JackknifeHall => {
            format!("a jackknife over {}s with Hall's skew correction", group_noun(study))
        }
        Method::JackknifeT => format!("a jackknife over {}s with Student's t", group_noun(study)),
        Method::FiellerHall => "Fieller's method with Hall's skew correction".into(),
        Method::QuantileMover => "order statistics combined by variance recovery (MOVER)".into(),
        Method::None => "no method".into(),
    }
}

fn analysis(study: &Study, verdict: &Verdict) -> Vec<Text> {
    let mut sentences = Vec::new();
    for kind in verdict.estimates.values().map(|result| result.method).collect::<IndexSet<_>>() {
        let alike = study
            .estimates
            .iter()
            .zip(verdict.estimates.values())
            .filter(|(_, result)| result.method == kind);
        let alike = alike.map(|(estimate, _)| {
            let covariate =
                study.document.values["estimates"][estimate.name.as_str()]["covariate"].as_str();
            let named = Text::code(format!("{} = {}", estimate.name, estimate.text));
            covariate.into_iter().fold(named, |named, covariate| {
                named.and(" (adjusted for ").and(Text::code(covariate)).and(")")
            })
        });
        let bounds = match kind {
            Method::None => ", without bounds.".into(),
            _ => format!(", with confidence bounds from {}.", method(study, kind)),
        };
        sentences.push(Text::from("We estimated ").and(listed(alike)).and(bounds));
    }
    for hypothesis in study.primaries() {
        let lead = Text::from("The primary hypothesis ").and(Text::code(&hypothesis.name)).and(" ");
        sentences.push(lead.and(design::rules(study, hypothesis)).and("."));
    }
    let sided = if study.analysis.sided == Sided::Two { "two" } else { "one" };
    let holm = if study.analysis.correction == Correction::Holm {
        ", with Holm's correction over the primary hypotheses"
    } else {
        ""
    };
    sentences.push(match study.primaries().next() {
        None => "The study was exploratory, with no primary hypothesis.".into(),
        Some(_) if !study.is_gated() => {
            "No primary rule reads a confidence bound, so no error rate is controlled.".into()
        }
        Some(_) => {
            format!("The {sided}-sided α was {}{holm}.", significant(study.analysis.alpha, 6))
                .into()
        }
    });
    sentences
}

fn floors(Concluded { gate, data, .. }: Concluded) -> Option<Text> {
    let gate = gate?;
    let floors = gate.estimates.values().filter_map(|bound| {
        Some(Text::sentence(&format!(
            "{} in `{}` with {}% power (against {})",
            readable(bound.floor?),
            bound.estimate,
            significant(100.0 * bound.power, 3),
            wording::target(bound)
        )))
    });
    let pilot = counted(gate.pilot_units, group_noun(data.study));
    let pilot = if data.study.pilots().next().is_some() {
        format!("a pilot of {pilot}")
    } else {
        format!("the first {pilot}")
    };
    Some(
        Text::from(format!(
            "Going by the spread of {pilot}, the design could detect an effect of "
        ))
        .and(listed(floors))
        .and("."),
    )
}

fn course(study: &Study, verdict: &Verdict) -> Vec<String> {
    let (looks, units) = (&verdict.looks, verdict.units);
    let mut sentences = Vec::new();
    if looks.planned.len() > 1 {
        let bias = if looks.stopped_early {
            ", so the point estimates are biased towards the boundary crossed"
        } else {
            ""
        };
        sentences.push(format!(
            "Up to {} looks were planned, with quadratic (Kim–DeMets) α-spending, and the run took {}{bias}.",
            looks.planned.len(),
            looks.taken
        ));
    }
    let dropped = if units.dropped > 0 {
        format!(", and dropped {} that failed", count(units.dropped))
    } else {
        String::new()
    };
    sentences.push(format!(
        "We analysed {} of {}{dropped}.",
        count(units.analysed),
        counted(units.planned, "unit")
    ));
    sentences.extend(match verdict.validity {
        Validity::Valid if study.validity.is_empty() => None,
        Validity::Valid => Some("Every validity rule held.".into()),
        Validity::Partial => Some("The run was stopped before it reached a decision.".into()),
        Validity::Invalid => Some("A validity rule did not hold, so the run is invalid.".into()),
    });
    let late = verdict.amendments.iter().filter(|amendment| amendment.after_opening).count();
    sentences.push(match verdict.amendments.len() {
        0 => "The plan was not amended.".into(),
        all => format!(
            "The plan had {}, {late} of them after confirmatory units were opened.",
            counted(all, "amendment")
        ),
    });
    let (refusals, earlier) = (verdict.refusals.len(), verdict.earlier_studies.len());
    sentences.extend(
        (refusals > 0).then(|| {
            format!("The power check had refused {}.", counted(refusals, "earlier design"))
        }),
    );
    sentences.extend((earlier > 0).then(|| {
        let studies = if earlier == 1 { "study" } else { "studies" };
format!("This study follows {earlier} earlier {studies} that it supersedes or shares its arms with.")
    }));
    sentences
}
