//! Records against the schemas. Whether they are true is for `audit` to say.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::Remark;
use crate::{
    commands::schema::Schema,
    error::{Result, Status, shown},
    history::{Finding, History, LOG, VERDICT},
    record::{parse_log, strict_json},
    store::record_text,
};

/// What each record's log states, by its folder.
pub type Outlines = HashMap<PathBuf, History>;

pub fn validate(folders: &[&PathBuf]) -> (Outlines, Vec<Remark>) {
    let read: Vec<_> = folders.par_iter().map(|folder| one(folder)).collect();
    let (mut outlines, mut remarks) = (Outlines::new(), Vec::new());
    for (&folder, read) in folders.iter().zip(read) {
        match read {
            Ok((outline, faults)) => {
                outlines.insert(folder.clone(), outline);
                remarks.extend(
                    faults.into_iter().map(|fault| Remark::found(folder, Status::Error, fault)),
                );
            }
            Err(error) => remarks.push(Remark::of(folder, error)),
        }
    }
    (outlines, remarks)
}

fn schema_faults(schema: Schema, text: &str) -> Vec<String> {
    let faults = match strict_json(text) {
        Ok(instance) => schema.faults(&instance),
        Err(error) => return vec![format!("it does not parse: {error}")],
    };
    let word = |(path, fault): (String, String)| match path.is_empty() {
        true => format!("it breaks the schema: {fault}"),
        false => format!("{path} breaks the schema: {fault}"),
    };
    faults.into_iter().map(word).collect()
}

fn one(folder: &Path) -> Result<(History, Vec<Finding>)> {
    let at = |file: &str, message: String| Finding::new(shown(&folder.join(file)), message);
    let verdict = record_text(&folder.join(VERDICT))?;
    let log = record_text(&folder.join(LOG))?.unwrap_or_default();
    let of_log = || {
        let (mut entries, mut faults) = (Vec::new(), Vec::new());
        for (number, line, entry) in parse_log(&log) {
            // Serde names the field at fault, where the schema can say only that no kind of event fits.
            let messages = match entry {
                Ok(entry) => {
                    entries.push(entry);
                    schema_faults(Schema::Event, line)
                }
                Err(error) => vec![format!("this is not an event: {error}")],
            };
            faults.extend(messages.into_iter().map(|message| at(LOG, message).at_line(number)));
        }
        (History::outline(&entries), faults)
    };
    let ((outline, mut faults), of_verdict) = rayon::join(of_log, || {
        verdict.map_or(Vec::new(), |text| schema_faults(Schema::Verdict, &text))
    });
    if outline.standing.is_none() && faults.is_empty() {
        faults.push(at(LOG, "it is missing, or does not start with its `created` event".into()));
    }
    faults.extend(of_verdict.into_iter().map(|message| at(VERDICT, message)));
    Ok((outline, faults))
}
