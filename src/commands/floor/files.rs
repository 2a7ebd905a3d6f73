//! Two files of results to their paired differences.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use super::Args;
use crate::{
    error::{Error, Result, shown},
    number::{count, counted},
    rows::{self, ReadError, Reading},
    stats::{Formula, Part, Sample, Scale, Statistic},
    study::Metric,
    value::{Name, Row, UnitId, UnitKind},
};

const FLAGS: &str = "here the reading keys are flags: --id, --row-id, --rows, --where and --values";

pub struct Pairs {
    pub sample: Sample,
    /// How the files were paired, and what was left out.
    pub notes: Vec<String>,
}

/// A unit's values, by their `row_id`.
type Values = BTreeMap<Vec<String>, f64>;

pub fn pair(args: &Args) -> Result<Pairs> {
    let field: Name = args.metric.as_deref().unwrap_or_default().into();
    let values = (!args.values.is_empty()).then(|| args.values.iter().cloned().collect());
    let metric =
        Metric { name: field.clone(), field: field.clone(), values, unit: None, numeric: true };
    let reading = Reading {
        id: args.id.as_deref().map(Name::from),
        row_id: args.row_id.iter().map(Name::from).collect(),
        rows: args.rows.clone(),
        filter: args.filter.clone(),
        required: vec![field],
        ..Reading::default()
    };
    let (first, second) = (&args.files[0], &args.files[1]);
    let kind = if args.by_row { UnitKind::Repetition } else { kind_of(first, second, &reading)? };
    let read = |path| rows::read_units(path, &reading, kind, &|_| true).map_err(unreadable);
    let (ours, theirs) =
        rayon::join(|| read(first), || read(second).map(HashMap::<_, _>::from_iter));
    let (mut ours, theirs) = (ours?, theirs?);
    let lengths = [(first, ours.len()), (second, theirs.len())];
    ours.retain(|(id, _)| theirs.contains_key(id));
    if ours.is_empty() {
        return Err(Error::usage(format!(
            "{} and {} have no unit in common",
            shown(first),
            shown(second)
        ))
        .help("name the column of ids with --id, or pair the rows in order with --by-row"));
    }
    let mut notes = vec![describe(kind, ours.len(), lengths)];
    if kind == UnitKind::Seed {
        ours.sort_by(|(a, _), (b, _)| a.cmp(b));
    }
    if let Some(pilot) = args.pilot {
        if pilot > ours.len() {
            let pairs = counted(ours.len(), "pair");
            return Err(Error::usage(format!("--pilot is {pilot}, but the files hold {pairs}")));
        }
        ours.truncate(pilot);
        notes.push(format!("Only the first {} were used.", count(pilot)));
    }

    let (mut differences, mut units, mut binary) = (Vec::new(), Vec::new(), true);
    for (unit, (id, rows)) in (0..).zip(&ours) {
        let left = values_of(first, id, rows, &metric, &reading)?;
        let right = values_of(second, id, &theirs[id], &metric, &reading)?;
        if !left.keys().eq(right.keys()) {
            return Err(Error::usage(format!("the files have different rows for {id}"))
                .help("each unit needs the same --row-id values in both"));
        }
        for (a, b) in left.into_values().zip(right.into_values()) {
            binary &= [a, b].iter().all(|&value| value == 0.0 || value == 1.0);
            differences.push(a - b);
            units.push(unit);
        }
    }
    Ok(Pairs { sample: sample(differences, units, ours.len(), binary), notes })
}

fn unreadable(error: ReadError) -> Error {
    let plain = Error::usage(error.to_string());
    if error.is_missing() { plain } else { plain.help(FLAGS) }
}

fn kind_of(first: &Path, second: &Path, reading: &Reading) -> Result<UnitKind> {
    let kind = |path| rows::unit_kind(path, reading).map_err(unreadable);
    let (ours, theirs) = (kind(first)?, kind(second)?);
    if ours == theirs {
        return Ok(ours);
    }
    Err(Error::usage(format!(
        "{} is told apart by {}, and {} by {}",
        shown(first),
        pairing(ours),
        shown(second),
        pairing(theirs)
    ))
    .help("name a column that both have with --id, or pair the rows in order with --by-row"))
}

fn pairing(kind: UnitKind) -> &'static str {
    if kind == UnitKind::Repetition { "row order" } else { kind.key() }
}

fn describe(kind: UnitKind, pairs: usize, files: [(&PathBuf, usize); 2]) -> String {
    let unpaired = files.into_iter().filter(|&(_, units)| units > pairs).map(|(path, units)| {
        format!(
            " Left out, with no partner: {} of {}.",
            counted(units - pairs, "unit"),
            shown(path)
        )
    });
    format!(
        "Paired by {}: {}.{}",
        pairing(kind),
        counted(pairs, "unit"),
        String::from_iter(unpaired)
    )
}

/// A unit with no value is an error: leaving it out would understate the spread.
fn values_of(
    path: &Path,
    id: &UnitId,
    rows: &[Row],
    metric: &Metric,
    reading: &Reading,
) -> Result<Values> {
    let value = |row: &Row| {
        let reported = row.get(&metric.field);
        let number = reported.and_then(|value| metric.read(value.into()).number());
        let fault = metric.fault(reported);
        let number = number.filter(|_| fault.is_none()).ok_or_else(|| {
            let fault = fault.unwrap_or_else(|| format!("{} is not a number", metric.field));
            Error::usage(format!("{}, {id}: {fault}", shown(path)))
                .help("mend the row, map words with --values, or leave it out with --where")
        })?;
        let key = |name: &Name| row.get(name).map(ToString::to_string).unwrap_or_default();
        Ok((reading.row_id.iter().map(key).collect(), number))
    };
    rows.iter().map(value).collect()
}

/// As `mean(a.metric - b.metric)` would be sampled in a study.
fn sample(values: Vec<f64>, unit: Vec<u32>, units: usize, binary: bool) -> Sample {
    if values.len() == units {
        let scale = if binary { Scale::PairedRate } else { Scale::Continuous };
        return Sample::mean(values, scale);
    }
    let part = Part { statistic: Statistic::Mean, x: values, y: Vec::new(), unit };
    Sample::Compound { parts: vec![part], formula: Formula::Part(0), units }
}
