//! Arms: `[arms.X]` laid over `[run]`.

use std::{cmp::Ordering, collections::BTreeMap, time::Duration};

use super::{
    Document, Metric, OnFailure, command,
    file::{ArmKeys, Names},
};
use crate::{
    digest::Digest,
    problem::Problem,
    record::Mode,
    rules::Filter,
    template,
    value::{CPU_SECONDS, MEASURED, Name, Row, UnitKind, Value, WALL_SECONDS},
};

const MAX_RETRIES: u32 = 1000;

#[derive(Clone, Debug)]
pub struct Arm {
    pub name: Name,
    pub source: Source,
    pub reading: ReadingKeys,
    pub retries: u32,
    pub on_failure: OnFailure,
    pub units_factor: usize,
    /// What the study reads from it.
    pub metrics: Vec<Metric>,
    /// The field that says what a unit cost in wall time.
    pub wall_field: Name,
    /// Whether a gated estimate reads it, so that pilots run it.
    pub gated: bool,
    /// A `data` arm that only `[validity]` reads.
    pub reference: bool,
    /// Whether an estimate with a covariate reads it, which takes one row to a unit.
    pub single_row: bool,
}

#[derive(Clone, Debug)]
pub enum Source {
    Command(Invocation),
    /// A path or glob.
    Data(String),
}

#[derive(Clone, Debug)]
pub struct Invocation {
    pub command: Vec<String>,
    pub mode: Mode,
    pub batch_size: Option<usize>,
    pub output: Option<String>,
    pub params: Row,
    pub env: BTreeMap<String, String>,
    pub inputs: Option<Vec<String>>,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct ReadingKeys {
    pub id: Option<Name>,
    pub row_id: Vec<Name>,
    pub rows: Option<String>,
    pub filter: Option<Filter>,
}

impl Invocation {
    /// Everything that placeholders are filled into.
    pub fn templates(&self) -> impl Iterator<Item = &String> {
        self.command.iter().chain(self.env.values()).chain(&self.output)
    }

    pub fn uses(&self, placeholder: &str) -> bool {
        self.templates().flat_map(|text| template::names(text)).any(|name| name == placeholder)
    }
}

impl Arm {
    pub fn invocation(&self) -> Option<&Invocation> {
        match &self.source {
            Source::Command(invocation) => Some(invocation),
            Source::Data(_) => None,
        }
    }

    pub fn mode(&self) -> Option<Mode> {
        self.invocation().map(|invocation| invocation.mode)
    }

    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    pub fn reads_field(&self, field: &str) -> bool {
        self.metrics.iter().any(|metric| metric.field == field)
    }

    pub fn is_timed(&self) -> bool {
        self.invocation().is_some()
            && (self.reads_field(WALL_SECONDS) || self.reads_field(CPU_SECONDS))
    }

    /// Whether foreword supplies this field when the arm does not.
    pub fn measures(&self, field: &str) -> bool {
        self.invocation().is_some() && MEASURED.contains(&field)
    }

    /// The hash of everything in the study file that decides what this arm reports.
    pub fn digest(&self) -> Digest {
        match &self.source {
            Source::Data(file) => Digest::of(&(file, &self.reading)),
            Source::Command(Invocation { command, mode, output, params, env, .. }) => {
                Digest::of(&(command, mode, output, params, env, &self.reading))
            }
        }
    }

    /// Why these rows fail their unit, if they do.
    pub fn fault(&self, rows: &[Row]) -> Option<String> {
        if rows.is_empty() {
            return Some("it has no row".into());
        }
        if self.single_row && rows.len() > 1 {
            return Some("it has many rows, and an estimate with a covariate takes one".into());
        }
        let metric_fault = |row: &Row| self.metrics.iter().find_map(|m| m.fault(row.get(&m.field)));
        if let Some(fault) = rows.iter().find_map(metric_fault) {
            return Some(fault);
        }
        if self.reading.row_id.is_empty() {
            return None;
        }
        let mut seen = std::collections::HashSet::new();
        rows.iter().find_map(|row| {
            let mut key = Vec::new();
            for column in &self.reading.row_id {
                match row.get(column).map(ToString::to_string).filter(|id| !id.is_empty()) {
                    Some(id) => key.push(format!("{column} {id:?}")),
                    None => return Some(format!("a row has no {column}, which is its `row_id`")),
                }
            }
            let key = key.join(", ");
            (!seen.insert(key.clone())).then(|| format!("two rows have {key}"))
        })
    }

    /// Puts one result's rows in the order of their ids, so that arms join row by row, and the
    /// order in which a program happened to print them changes nothing.
    pub fn order(&self, rows: &mut [Row]) {
        let by = |a: &Row, b: &Row, column: &Name| {
            let (a, b) =
                (a.get(column).unwrap_or(&Value::Null), b.get(column).unwrap_or(&Value::Null));
            let number = |value: &Value| value.as_number().unwrap_or(f64::NAN);
            number(a).total_cmp(&number(b)).then_with(|| a.to_string().cmp(&b.to_string()))
        };
        let ids = &self.reading.row_id;
        rows.sort_by(|a, b| {
            ids.iter().map(|id| by(a, b, id)).fold(Ordering::Equal, Ordering::then)
        });
    }

    pub(super) fn resolve(
        document: &Document,
        name: &str,
        own: &ArmKeys,
        run: &ArmKeys,
    ) -> Result<Self, Problem> {
        let place = |key| key_path(document, name, key);
        let fault = |key, message: &str| document.at_value(&place(key), message);
        let filter = own.filter.as_ref().or(run.filter.as_ref());
        let reading = ReadingKeys {
            id: own.id.as_ref().or(run.id.as_ref()).map(Name::from),
            row_id: Names::list(own.row_id.as_ref().or(run.row_id.as_ref()))
                .iter()
                .map(Name::from)
                .collect(),
            rows: own.rows.clone().or(run.rows.clone()),
            filter: (filter.map(|text| Filter::parse(text)).transpose())
                .map_err(|problem| document.within(&place("where"), problem))?,
        };
        let source = match (&own.data, own.command.as_ref().or(run.command.as_ref())) {
            (Some(file), _) => {
                let for_commands = [
                    "command",
                    "mode",
                    "batch_size",
                    "output",
                    "params",
                    "env",
                    "inputs",
                    "timeout",
                    "retries",
                ];
                if let Some(key) = for_commands.into_iter().find(|key| place(key)[0] == "arms") {
                    let message =
                        format!("a `data` arm runs nothing, so it has no use for `{key}`");
                    return Err(document
                        .at_key(&place(key), message)
                        .help("remove one or the other"));
                }
                Source::Data(file.clone())
            }
            (None, Some(text)) => {
                let merged = |pick: fn(&ArmKeys) -> &Option<Row>| -> Row {
                    let tables = [run, own].into_iter().flat_map(pick);
                    tables
                        .flat_map(Row::iter)
                        .map(|(name, value)| (name.clone(), value.clone()))
                        .collect()
                };
                let timeout = own.timeout.as_ref().or(run.timeout.as_ref());
                Source::Command(Invocation {
                    command: command::words(document, &place("command"), text)?,
                    mode: own.mode.or(run.mode).unwrap_or_default(),
                    batch_size: own.batch_size.or(run.batch_size),
                    output: own.output.clone().or(run.output.clone()),
                    params: merged(|keys| &keys.params),
                    env: merged(|keys| &keys.env)
                        .iter()
                        .map(|(k, v)| (k.to_string(), v.to_string()))
                        .collect(),
                    inputs: own.inputs.clone().or(run.inputs.clone()),
                    timeout: command::duration(document, &place("timeout"), timeout)?,
                })
            }
            (None, None) => {
                return Err(document
                    .at_key(&["arms", name], format!("arm `{name}` has nothing to run"))
                    .help("give it a `command` or a `data` file, or put a `command` in [run]"));
            }
        };
        let arm = Self {
            name: name.into(),
            source,
            reading,
            retries: own.retries.or(run.retries).unwrap_or(0),
            on_failure: own.on_failure.clone().or(run.on_failure.clone()).unwrap_or_default(),
            units_factor: own.units_factor.unwrap_or(1),
            metrics: Vec::new(),
            wall_field: WALL_SECONDS.into(),
            gated: false,
            reference: false,
            single_row: false,
        };
        match arm.on_failure {
            OnFailure::Drop(share) if !(share > 0.0 && share < 1.0) => {
                Err(fault("on_failure", "`drop` is a share between 0 and 1")
                    .help("write 0.02 for 2%"))
            }
            _ if arm.retries > MAX_RETRIES => Err(fault("retries", "the limit is 1000 retries")),
            _ if arm.units_factor == 0 => {
                Err(fault("units_factor", "`units_factor` is at least 1"))
            }
            _ => Ok(arm),
        }
    }

    /// Checks the command against its mode and the units that it will be given.
    pub(super) fn check_command(&self, document: &Document, given: &Given) -> Result<(), Problem> {
        let Some(invocation) = self.invocation() else { return Ok(()) };
        let fault =
            |key, message: String| document.at_value(&key_path(document, &self.name, key), message);
        let mode = invocation.mode;
        for key in ["batch_size", "output"] {
            if mode != Mode::Batch && key_path(document, &self.name, key)[0] == "arms" {
                return Err(
                    fault(key, format!("`{key}` is for batches")).help("add mode = \"batch\"")
                );
            }
        }
        if invocation.batch_size == Some(0) {
            return Err(fault("batch_size", "`batch_size` is at least 1".into()));
        }
        let unit_key = given.kind.key();
        let offered: &[&str] = match mode {
            Mode::Unit => &[unit_key, "arm", "out"],
            Mode::Worker => &["arm"],
            Mode::Batch if given.ranges => &["arm", "out", "start", "count", "units"],
            Mode::Batch => &["arm", "out", "count", "units"],
        };
        for (param, _) in invocation.params.iter() {
            if offered.contains(&param.as_str())
                || given.conditions.contains(param)
                || given.attributes.contains(param)
            {
                return Err(fault("params", format!("`{{{param}}}` already has a meaning"))
                    .help("rename the param"));
            }
        }
        let filled = |name: &str| {
            offered.contains(&name)
                || invocation.params.get(name).is_some()
                || given.conditions.iter().any(|known| known == name)
                || (mode == Mode::Unit && given.attributes.iter().any(|known| known == name))
        };
        let reserved = ["seed", "item", "repetition", "out", "start", "count", "units"];
        let mut meant = reserved.into_iter().chain(given.attributes.iter().map(Name::as_str));
        if let Some(name) = meant.find(|name| invocation.uses(name) && !filled(name)) {
            let offered = crate::problem::quoted(offered.iter().map(|name| format!("{{{name}}}")));
            return Err(fault(
                "command",
                format!("nothing fills `{{{name}}}` for arm `{}`", self.name),
            )
            .help(format!(
                "in this mode and with these cohorts there are {offered}, params and conditions"
            )));
        }
        if mode == Mode::Batch && !(invocation.uses("units") || invocation.uses("count")) {
            return Err(fault("command", "a batch must be told its units".into())
                .help("pass it `{start}` and `{count}`, or `{units}`"));
        }
        Ok(())
    }
}

/// What the cohorts and conditions offer a command.
pub(super) struct Given {
    pub kind: UnitKind,
    /// Whether every cohort is a range, so that `{start}` and `{count}` can describe a block.
    pub ranges: bool,
    pub conditions: Vec<Name>,
    pub attributes: Vec<Name>,
}

/// Where an arm's key is written: in its own table, or else in `[run]`.
pub(super) fn key_path<'a>(document: &Document, arm: &'a str, key: &'a str) -> Vec<&'a str> {
    if document.values["arms"][arm].get(key).is_some() {
        vec!["arms", arm, key]
    } else {
        vec!["run", key]
    }
}
