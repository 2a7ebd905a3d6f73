//! Each estimate worked out on one unit at a time: for a paired mean, the differences.

use super::{Concluded, estimates, group_noun};
use crate::{
    judge::{Data, Sampler},
    number::{count, counted, readable, readable_apart},
    record::EstimateResult,
    report::{
        document::{Block, Fact, Section, Text},
        figure::{Figure, Guide, GuideKind, Histogram},
    },
    rules::Quantity,
    stats::Statistic,
};

pub fn section(Concluded { verdict, data, .. }: Concluded) -> Option<Section> {
    let each = verdict
        .estimates
        .values()
        .enumerate()
        .filter_map(|(index, result)| blocks(data, index, result));
    Section::of("Unit by unit", each.flatten().collect())
}

fn blocks(data: Data, index: usize, result: &EstimateResult) -> Option<Vec<Block>> {
    let estimate = &data.study.estimates[index];
    let values = by_group(data, &estimate.value)?.into_iter().zip(0..);
    let mut ranked: Vec<(f64, usize)> = values.filter(|(value, _)| value.is_finite()).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let sorted: Vec<f64> = ranked.iter().map(|(value, _)| *value).collect();
    let (lowest, highest) = (*ranked.first()?, *ranked.last()?);
    let noun = group_noun(data.study);

    // A sum's value and thresholds are on the scale of the whole cohort.
    let mut summed = false;
    estimate.value.walk(&mut |part| {
        summed |= matches!(part, Quantity::Summary(own) if own.statistic == Statistic::Sum)
    });
    let mut guides = estimates::thresholds(data.study, index);
    guides.extend(result.value.map(|at| Guide {
        kind: GuideKind::Estimate,
        at,
        label: format!("estimate {}", readable(at)),
    }));
    guides.retain(|_| !summed);
    let mut blocks = vec![estimates::heading(estimate)];
    let caption = format!(
        "The same expression on each {noun} alone. The bars count {}.",
        counted(sorted.len(), noun)
    );
    blocks.extend(
        Histogram::of(&sorted, guides)
            .map(|bars| Block::Figure(Figure::Histogram(bars), caption.into())),
    );

    let quartiles = [0.25, 0.5, 0.75]
        .map(|share| Statistic::Quantile(share).of(&sorted, &[]).unwrap_or(lowest.0));
    let written = readable_apart(quartiles.into_iter().chain([lowest.0, highest.0]).collect());
    let extreme = |label, (value, group)| {
        let alike = sorted.iter().filter(|other| **other == value).count() - 1;
        let others = if alike > 0 { format!(" and {} more", count(alike)) } else { String::new() };
        Fact::new(label, written(value)).gloss(Text::from(name(data, group)).and(others))
    };
    let middle = format!("quartiles {} and {}", written(quartiles[0]), written(quartiles[2]));
    let mut facts = vec![
        extreme("Lowest", lowest),
        Fact::new("Median", written(quartiles[1])).gloss(middle),
        extreme("Highest", highest),
    ];
    let compares = data.study.arms_in(&estimate.columns()).len() > 1;
    if let (Some(wins), Some(ties), Some(losses), true) =
        (result.wins, result.ties, result.losses, compares)
    {
        let tally = [wins, ties, losses].map(count).join(" / ");
        facts.push(Fact::new("Wins / ties / losses", tally));
    }
    blocks.push(Block::Facts(facts));
    Some(blocks)
}

/// One value for each unit or cluster; NaN where it has no rows, or too few.
fn by_group(data: Data, quantity: &Quantity) -> Option<Vec<f64>> {
    Some(match quantity {
        Quantity::Constant(constant) => vec![*constant; data.groups()],
        Quantity::Apply(function, operand) => {
            by_group(data, operand)?.into_iter().map(|value| function.apply(value)).collect()
        }
        Quantity::Combine(operator, left, right) => {
            let pairs = by_group(data, left)?.into_iter().zip(by_group(data, right)?);
            pairs.map(|(left, right)| operator.apply(left, right)).collect()
        }
        Quantity::Summary(summary) => {
            let part = Sampler { data, stratum: &[], projection: 1.0 }.part(summary).ok()?;
            let (mut values, mut start) = (vec![f64::NAN; data.groups()], 0);
            for group in part.unit.chunk_by(|a, b| a == b) {
                let rows = start..start + group.len();
                start = rows.end;
                let value =
                    part.statistic.of(&part.x[rows.clone()], part.y.get(rows).unwrap_or_default());
                // A stopped run can end inside a cluster.
                if let Some(slot) = values.get_mut(group[0] as usize) {
                    *slot = value.unwrap_or(f64::NAN);
                }
            }
            values
        }
        Quantity::Estimate(_) | Quantity::Bound(..) | Quantity::Truth(_) => return None,
    })
}

fn name(data: Data, group: usize) -> String {
    let cohort = data.cohort();
    let first = cohort.units_in(group);
    let cluster = cohort
        .cluster
        .as_ref()
        .and_then(|name| Some(format!("{name} {}", cohort.units.attributes(first)?.get(name)?)));
    cluster.unwrap_or_else(|| cohort.units.id(first).to_string())
}
