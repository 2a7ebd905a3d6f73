//! Keys whose values are of the right type, but make no sense.

use indexmap::IndexSet;

use super::{
    Arm, Document, HALF, Metric, OnFailure, Study, StudyFile,
    arm::{Given, key_path},
};
use crate::{
    problem::{Problem, quoted},
    rules::is_identifier,
    value::{Name, Row},
};

const MAX_NAMES: usize = 1000;

pub(super) fn check_names(document: &Document, file: &StudyFile) -> Result<(), Problem> {
    let tables: [(&str, Vec<&String>); 4] = [
        ("arms", file.arms.keys().collect()),
        ("cohorts", file.cohorts.keys().collect()),
        ("estimates", file.estimates.keys().collect()),
        ("metrics", file.metrics.keys().collect()),
    ];
    for (table, names) in tables {
        if names.len() > MAX_NAMES {
            return Err(document.at_key(&[table], format!("the limit is {MAX_NAMES} {table}")));
        }
        let mut folded = IndexSet::new();
        for name in names {
            let fault = |message: String| document.at_key(&[table, name], message);
            if !is_identifier(name) || name.len() > 100 {
                return Err(fault(format!("`{name}` cannot be used as a name"))
                    .help("use up to 100 letters, digits and `_`, not starting with a digit, and not a word of the rules"));
            }
            // Arms and cohorts name files, and some file systems fold case.
            if !folded.insert(name.to_lowercase()) && ["arms", "cohorts"].contains(&table) {
                return Err(fault(format!(
                    "`{name}` differs from another name only in letter case"
                )));
            }
        }
    }
    if file.arms.is_empty() {
        return Err(document
            .at_key(&["arms"], "the study has no arm")
            .help("add one, such as [arms.base]"));
    }
    if let Some(key) =
        super::ARM_ONLY_KEYS.into_iter().find(|key| document.values["run"].get(key).is_some())
    {
        return Err(document
            .at_key(&["run", key], format!("`{key}` belongs to one arm"))
            .help("move it to [arms.X]"));
    }
    for arm in file.arms.keys() {
        let mut shared = super::RUN_ONLY_KEYS.into_iter();
        if let Some(key) = shared.find(|key| document.values["arms"][arm].get(key).is_some()) {
            let message = format!("`{key}` belongs to the whole study");
            return Err(document.at_key(&["arms", arm, key], message).help("move it to [run]"));
        }
    }
    Ok(())
}

pub(super) fn check_settings(document: &Document, file: &StudyFile) -> Result<(), Problem> {
    let (analysis, budget) = (&file.analysis, &file.budget);
    let limits: [(&[&str], bool, &str); 7] = [
        (&["format"], file.format == 1, "1 for this version of foreword"),
        (
            &["analysis", "alpha"],
            (1e-9..0.5).contains(&analysis.alpha),
            "above 0 and below 0.5, such as 0.05",
        ),
        (
            &["analysis", "resamples"],
            (100..=10_000_000).contains(&analysis.resamples),
            "from 100 to 10,000,000",
        ),
        (&["analysis", "looks"], (1..=100).contains(&analysis.looks), "from 1 to 100"),
        (
            &["floor", "power"],
            (0.5..=0.9999).contains(&file.floor.power),
            "from 0.5 to 0.9999, such as 0.8",
        ),
        (
            &["budget", "jobs"],
            budget.jobs.is_none_or(|jobs| (1..=super::MAX_JOBS).contains(&jobs)),
            "from 1 to 10,000",
        ),
        (&["budget", "max_load"], budget.max_load.is_none_or(|load| load > 0.0), "above 0"),
    ];
    match limits.into_iter().find(|(_, met, _)| !met) {
        Some((path, _, range)) => {
            Err(document.at_value(path, format!("`{}` must be {range}", path[path.len() - 1])))
        }
        None => Ok(()),
    }
}

impl Study {
    pub(super) fn check_arms(&self, file: &StudyFile, given: Given) -> Result<(), Problem> {
        let document = &self.document;
        let unused = |params: &Option<Row>, arms: &[Arm], table: &[&str]| {
            let used =
                |name: &str| arms.iter().filter_map(Arm::invocation).any(|arm| arm.uses(name));
            params.iter().flat_map(Row::iter).find(|(name, _)| !used(name)).map_or(
                Ok(()),
                |(name, _)| {
                    let path = [table, &["params", name]].concat();
                    Err(document.at_key(&path, format!("nothing uses the param `{name}`")).help(
                        format!("put `{{{name}}}` in the command or in `env`, or remove the param"),
                    ))
                },
            )
        };
        unused(&file.run.params, &self.arms, &["run"])?;
        let taken = |name: &Name| name == HALF || name == given.kind.key();
        if let Some(name) =
            given.conditions.iter().find(|name| taken(name) || given.attributes.contains(name))
        {
            let message = format!("`{name}` is already an attribute of the units");
            return Err(document
                .at_key(&["run", "conditions", name], message)
                .help("rename the condition"));
        }
        for (arm, keys) in self.arms.iter().zip(file.arms.values()) {
            unused(&keys.params, std::slice::from_ref(arm), &["arms", &arm.name])?;
            arm.check_command(document, &given)?;
            let fault = |key, message: String| {
                document.at_value(&key_path(document, &arm.name, key), message)
            };
            if let Some(name) =
                arm.reading.row_id.iter().find(|id| taken(id) || given.conditions.contains(id))
            {
                return Err(fault(
                    "row_id",
                    format!("`{name}` is the same in all the rows of one result"),
                )
                .help("`row_id` names the columns that tell one unit's rows apart"));
            }
            let OnFailure::Score(scores) = &arm.on_failure else { continue };
            let unscored = |metric: &&Metric| match scores.get(&metric.name) {
                Some(score) => metric.numeric && !score.as_number().is_some_and(f64::is_finite),
                None => true,
            };
            let unscored: Vec<_> =
                arm.metrics.iter().filter(unscored).map(|metric| &metric.name).collect();
            if !unscored.is_empty() {
                let message = format!(
                    "a failed unit of arm `{}` would have no {}",
                    arm.name,
                    quoted(unscored)
                );
                return Err(fault("on_failure", message)
                    .help("`score` needs a value for every metric that the rules read"));
            }
        }
        Ok(())
    }
}
