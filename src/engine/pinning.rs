//! An arm's pins: taking them, and telling whether they still hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{
    digest::Digest,
    error::{Error, Result, Status},
    history::Current,
    pins::{self, Files, Watch},
    record::{ArmPin, Pins},
    store::StudySource,
    study::{Arm, Invocation, Source, Study},
    template,
    value::{Row, UnitKind},
};

/// The command's words as each condition and item will have them, since any may name a file.
fn words(study: &Study, arm: &Arm, invocation: &Invocation) -> Vec<String> {
    let mut words = BTreeSet::new();
    for text in invocation.templates() {
        let mut fill = |condition: &Row, unit: &dyn Fn(&str) -> Option<String>| {
            let fixed = |name: &str| {
                invocation.params.get(name).or(condition.get(name)).map(ToString::to_string)
            };
            words.insert(template::fill(text, |name| {
                fixed(name).or_else(|| unit(name)).or((name == "arm").then(|| arm.name.to_string()))
            }));
        };
        for condition in &study.conditions {
            fill(condition, &|_| None);
            if study.unit_kind() == UnitKind::Item && template::names(text).next().is_some() {
                for (units, position) in study
                    .cohorts
                    .iter()
                    .flat_map(|c| (0..c.units.count()).map(move |at| (&c.units, at)))
                {
                    fill(condition, &|name| match name {
                        "item" => Some(units.id(position).value().to_string()),
                        _ => units.attributes(position)?.get(name).map(ToString::to_string),
                    });
                }
            }
        }
    }
    words.into_iter().collect()
}

/// `None` if the file is not there yet.
pub fn data_hash(source: &StudySource, pattern: &str) -> Result<Option<Digest>> {
    match source.locate(pattern) {
        Ok(path) => pins::hash_file(&path).map(Some).map_err(Error::io("read", &path)),
        Err(error) if error.status == Status::Incomplete => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn pin_arms(source: &StudySource, study: &Study, arms: &[usize]) -> Result<Pins> {
    // Arms mostly differ only in a number, and then name the same files.
    let mut collected = HashMap::<_, Files>::new();
    let mut pin = |arm: &Arm| {
        let fault = |message: String| study.document.at_key(&["arms", &arm.name], message);
        let refuse = |problem| source.fault(Status::Error, &study.document, vec![problem]);
        let (files, data) = match &arm.source {
            Source::Data(pattern) => (Files::new(), data_hash(source, pattern)?),
            Source::Command(invocation) => {
                let mut words = words(study, arm, invocation);
                words.retain(|word| {
                    word.parse::<f64>().is_err() || source.project.root.join(word).exists()
                });
                let key = (words, invocation.inputs.clone());
                if !collected.contains_key(&key) {
                    let files = pins::collect(&source.project.root, &key.0, key.1.as_deref());
                    collected.insert(
                        key.clone(),
                        files.map_err(|error| refuse(fault(error.to_string())))?,
                    );
                }
                let mut files = collected[&key].clone();
                // The study's text is frozen by its values, and may be amended.
                files.retain(|file, _| source.project.root.join(file) != source.path);
                if files.is_empty() && invocation.inputs.is_none() {
                    let problem = fault(format!(
                        "the command of arm `{}` names no file of the project, so an edit to it would go unnoticed",
                        arm.name
                    ));
                    return Err(refuse(problem.help("check the program's path, list what it depends on in `inputs`, or state `inputs = []`")));
                }
                (files, None)
            }
        };
        Ok((arm.name.to_string(), ArmPin { definition: arm.digest(), files, data }))
    };
    arms.iter().map(|&arm| pin(&study.arms[arm])).collect()
}

pub fn all_files(pins: &Pins) -> Files {
    pins.values().flat_map(|pin| pin.files.clone()).collect()
}

/// A watch on the pinned files, or what has changed. `copied` is each `data` file as it was read.
pub fn stale_pins(
    source: &StudySource,
    current: &Current,
    copied: &BTreeMap<String, Digest>,
) -> Result<Watch, String> {
    let (root, pins) = (&source.project.root, &current.version.pins);
    let watch = Watch::new(root, &all_files(pins)).map_err(|changed| changed.to_string())?;
    let mut searched = BTreeSet::new();
    for arm in &current.study.arms {
        let Some(pin) = pins.get(arm.name.as_str()) else { continue };
        match (&arm.source, copied.get(arm.name.as_str())) {
            (Source::Command(Invocation { inputs: Some(inputs), .. }), _)
                if searched.insert(inputs) =>
            {
                let matched = pins::matching(root, inputs).map_err(|error| error.to_string())?;
                if let Some(file) = matched
                    .iter()
                    .find(|file| !pin.files.contains_key(*file) && root.join(file) != source.path)
                {
                    return Err(format!(
                        "{file} is new since the freeze, and is among the `inputs` of arm `{}`",
                        arm.name
                    ));
                }
            }
            // The record has the rows, so a file that has gone is no loss.
            (Source::Data(pattern), Some(hash))
                if data_hash(source, pattern).ok().flatten().is_some_and(|now| now != *hash) =>
            {
                return Err(format!(
                    "{pattern} has changed since its rows were copied into the record"
                ));
            }
            _ => {}
        }
    }
    Ok(watch)
}
