//! The path through the looks: the bounds as the judge saw them at each.

use super::{Concluded, estimates, group_noun};
use crate::{
    judge::{Data, Look, judge},
    number::{count, counted},
    report::{
        document::{Block, Section, table},
        figure::{Figure, Intervals},
        text::Tone,
        wording::level,
    },
};

/// Each look shown is judged again, so a study with very many shows an even spread of them.
const MAX_LOOKS: usize = 20;

pub fn section(Concluded { verdict, data, .. }: Concluded) -> Option<Section> {
    let (sizes, taken) = (&verdict.looks.planned, verdict.looks.taken);
    if sizes.len() < 2 || taken == 0 {
        return None;
    }
    // A look asks only whether to stop; validity is judged at the end.
    let mut study = data.study.clone();
    study.validity.clear();
    let information = study.look_information();
    let stride = taken.div_ceil(MAX_LOOKS);
    let shown = (0..taken).filter(|index| (taken - 1 - index).is_multiple_of(stride));
    let judged = shown.map(|index| {
        let data = Data { study: &study, units: data.cohort().units_in(sizes[index]), ..data };
        (index, judge(data, Some(Look { index, sizes, information: &information })).estimates)
    });
    let judged: Vec<_> = judged.collect();
    let noun = group_noun(&study);
    let mut summary = format!(
        "The run took {taken} of its {}. An early look spends little of the error rate, so its bounds are wide.",
        counted(sizes.len(), "planned look")
    );
    summary.extend((stride > 1).then(|| format!(" One look in {stride} is shown.")));
    let mut blocks = vec![Block::Prose(summary.into())];
    for (at, estimate) in study.estimates.iter().enumerate() {
        if !study.primaries().any(|own| own.pass.claims().any(|(_, claim)| claim.estimate == at)) {
            continue;
        }
        let path = || judged.iter().map(|(index, estimates)| (*index, &estimates[at]));
        let rows = path().map(|(index, result)| {
            estimates::interval(counted(sizes[index], noun), result, Tone::Strong)
        });
        let figure = Intervals {
            rows: rows.collect(),
            guides: estimates::thresholds_and_target(&study, at),
        };
        blocks.push(estimates::heading(estimate));
        blocks.push(Block::Figure(
            Figure::Intervals(figure),
            "The estimate and its bounds at each look, from the first down.".into(),
        ));
        let rows = path().map(|(index, result)| {
            let [lower, value, upper] =
                estimates::figures([result.lower, result.value, result.upper]);
            [
                format!("Look {}", index + 1),
                count(sizes[index]),
                value,
                lower,
                upper,
                level(result.alpha),
            ]
            .map(Into::into)
            .into()
        });
        blocks.extend(table(&["Look", "n", "Value", "Lower", "Upper", "Level"], 1, rows));
    }
    Section::of("Looks", blocks)
}
