//! The reader of results, on files of the kinds that people have.

mod items;
mod json;
mod lines;
mod properties;
mod real;
mod tables;

use std::path::Path;

use foreword::{
    rows::{ReadError, Reading, read_units},
    rules::Filter,
    value::{Name, UnitKind},
};

fn names(names: &[&str]) -> Vec<Name> {
    names.iter().copied().map(Name::from).collect()
}

fn reading(required: &[&str]) -> Reading {
    Reading { required: names(required), ..Reading::default() }
}

fn filter(text: &str) -> Option<Filter> {
    Some(Filter::parse(text).unwrap())
}

/// Runs `read` on a file with this content, and gives an error as its message.
fn with_file<T>(
    name: &str,
    content: impl AsRef<[u8]>,
    read: impl FnOnce(&Path) -> Result<T, ReadError>,
) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    read(&path).map_err(|error| error.relative_to(folder.path()).to_string())
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

/// Each unit and its rows, as a line of text.
fn shown(path: &Path, reading: &Reading, kind: UnitKind) -> Result<Vec<String>, ReadError> {
    let units = read_units(path, reading, kind, &|_| true)?;
    Ok(units.iter().map(|(unit, rows)| format!("{unit} {}", json(rows))).collect())
}

fn units(
    content: impl AsRef<[u8]>,
    reading: &Reading,
    kind: UnitKind,
) -> Result<Vec<String>, String> {
    with_file("out", content, |path| shown(path, reading, kind))
}

/// The scores in a file as `id=score`, with spaces between the units.
fn scores_by(kind: UnitKind, content: impl AsRef<[u8]>) -> Result<String, String> {
    let units =
        with_file("out", content, |path| read_units(path, &reading(&["score"]), kind, &|_| true))?;
    let scores = units
        .iter()
        .map(|(unit, rows)| format!("{}={}", unit.value(), json(&rows[0].get("score"))));
    Ok(scores.collect::<Vec<_>>().join(" "))
}

fn scores(content: impl AsRef<[u8]>) -> Result<String, String> {
    scores_by(UnitKind::Seed, content)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, String>, parts: &[&str]) {
    let message = result.unwrap_err();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}
