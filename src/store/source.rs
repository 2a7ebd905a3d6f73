//! A study file on disk, and the other files that its cohorts come from.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{Project, read_text};
use crate::{
    error::{Error, Result, Status, shown},
    history::{Current, review},
    lease::UnitSet,
    problem::Problem,
    record::Listing,
    rows::{self, ReadError, Reading},
    study::{Arm, Document, MAX_STUDY_BYTES, Request, Source, Study, normalise},
    value::{CPU_SECONDS, MEASURED, Name, Row, UnitId, UnitKind, Value},
};

#[derive(Clone, Debug)]
pub struct StudySource {
    pub path: PathBuf,
    /// The file's stem.
    pub name: String,
    pub project: Project,
}

/// What to read from an arm's results. A `data` file holds every condition, as columns.
pub fn reading(arm: &Arm, conditions: &Row) -> Reading {
    let keys = arm.reading.clone();
    let recorded = arm.invocation().is_none();
    let conditions = conditions.iter().filter(|_| recorded).map(|(name, _)| name.clone());
    let fields: BTreeSet<&Name> = arm
        .metrics
        .iter()
        .map(|metric| &metric.field)
        .filter(|field| !arm.measures(field))
        .collect();
    let costs: BTreeSet<&str> = match recorded {
        true => [&arm.wall_field, CPU_SECONDS].into(),
        false if arm.metrics.is_empty() => [].into(),
        false => MEASURED.into_iter().chain([arm.wall_field.as_str()]).collect(),
    };
    Reading {
        id: keys.id,
        row_id: conditions.chain(keys.row_id).collect(),
        rows: keys.rows,
        filter: keys.filter,
        optional: costs.into_iter().map(Name::from).filter(|cost| !fields.contains(cost)).collect(),
        required: fields.into_iter().cloned().collect(),
        keep_others: !recorded,
    }
}

impl StudySource {
    /// The file need not exist: a record can be stopped or withdrawn without it.
    pub fn find(path: &Path) -> Result<Self> {
        let name = path
            .file_stem()
            .and_then(|stem| stem.to_str())
            .filter(|stem| !stem.starts_with('.') && !path.is_dir());
        let (name, file) = name.zip(path.file_name()).ok_or_else(|| {
            Error::usage(format!("{} is not a study file", shown(path)))
                .help("name a TOML file, such as prereg/depth.toml")
        })?;
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = folder.canonicalize().map_err(Error::io("read", path))?;
        Ok(Self {
            path: folder.join(file),
            name: name.into(),
            project: Project::of_study_in(&folder),
        })
    }

    pub fn record(&self) -> PathBuf {
        self.project.results().join(&self.name)
    }

    pub fn document(&self) -> Result<Document> {
        let text = read_text(&self.path, MAX_STUDY_BYTES)?.ok_or_else(|| {
            let error = Error::usage(format!("there is no file {}", shown(&self.path)));
            let usual = Project::around(&self.project.root)
                .root
                .join("prereg")
                .join(format!("{}.toml", self.name));
            if usual.exists() {
                error.help(format!("did you mean {}?", shown(&usual)))
            } else {
                error
            }
        })?;
        let text = normalise(&text);
        Document::parse(&text)
            .map_err(|problem| Error::located(Status::Error, &self.path, &text, vec![problem]))
    }

    pub fn fault(&self, status: Status, study: &Document, problems: Vec<Problem>) -> Error {
        Error::located(status, &self.path, &study.text, problems)
    }

    /// The study, with a reviewer's notes on it. `frozen` supplies the ids that its `data` files had.
    pub fn load(&self, frozen: Option<&Current>) -> Result<(Study, Vec<Problem>)> {
        let document = self.document()?;
        let unchanged = frozen.filter(|frozen| frozen.study.document.digest == document.digest);
        let mut status = Status::Error;
        let mut lister = |cohort: &str, request: Request| {
            let recorded = unchanged.and_then(|frozen| frozen.version.listings.get(cohort));
            let listed = match (request, recorded) {
                (Request::DataIds { .. }, Some(listing)) => Ok(listing.clone()),
                (Request::DataIds { arms, attributes, conditions }, None) => {
                    self.data_ids(&arms, attributes, conditions)
                }
                (Request::Items { file, id }, _) => {
                    self.items(file, id).map_err(|error| Error::usage(error.message))
                }
            };
            listed.inspect_err(|error| status = error.status).map_err(|error| error.message)
        };
        let resolved = Study::resolve(document.clone(), &mut lister);
        let study = resolved.map_err(|problem| self.fault(status, &document, vec![problem]))?;
        let mut review = review(&study);
        for (key, names) in [("requires", &study.requires), ("supersedes", &study.supersedes)] {
            review.errors.extend(
                names
                    .contains(&self.name)
                    .then(|| document.at_value(&[key], "a study cannot name itself here")),
            );
        }
        if review.errors.is_empty() {
            Ok((study, review.notes))
        } else {
            Err(self.fault(Status::Error, &document, review.errors))
        }
    }

    /// A file that is not there yet leaves the study incomplete; any other fault is an error.
    pub fn unreadable(&self, error: ReadError) -> Error {
        let status = if error.is_missing() { Status::Incomplete } else { Status::Error };
        Error::new(status, error.relative_to(&self.project.root).to_string())
    }

    pub fn locate(&self, pattern: &str) -> Result<PathBuf> {
        rows::locate(&self.project.root, pattern).map_err(|error| self.unreadable(error))
    }

    fn items(&self, file: &str, id: Option<&str>) -> Result<Listing> {
        let items =
            rows::read_items(&self.locate(file)?, id).map_err(|error| self.unreadable(error))?;
        Ok(Listing::new(UnitKind::Item, items.into_iter().map(|(id, row)| (UnitId::Item(id), row))))
    }

    /// The ids in order of their own, so that the order of the files' rows decides nothing.
    fn data_ids(&self, arms: &[&Arm], attributes: Vec<Name>, conditions: &Row) -> Result<Listing> {
        let mut first: Option<(UnitKind, Vec<(UnitId, Row)>)> = None;
        for arm in arms {
            let Source::Data(pattern) = &arm.source else { continue };
            let required = if first.is_none() { attributes.clone() } else { Vec::new() };
            let (path, reading) = (
                self.locate(pattern)?,
                Reading { required, optional: Vec::new(), ..reading(arm, conditions) },
            );
            let read = rows::unit_kind(&path, &reading)
                .and_then(|kind| Ok((kind, rows::read_units(&path, &reading, kind, &|_| true)?)));
            let (kind, units) = read.map_err(|error| self.unreadable(error))?;
            let constant = |(id, rows): (UnitId, Vec<Row>)| {
                let of = |row: &Row, name: &Name| row.get(name).cloned().unwrap_or(Value::Null);
                if let Some(name) = reading
                    .required
                    .iter()
                    .find(|name| rows.iter().any(|row| of(row, name) != of(&rows[0], name)))
                {
                    return Err(Error::usage(format!(
                        "{pattern}: `{name}` varies within {id}; add it to `row_id`"
                    )));
                }
                Ok((
                    id,
                    reading
                        .required
                        .iter()
                        .map(|name| (name.clone(), of(&rows[0], name)))
                        .collect(),
                ))
            };
            let units: Vec<(UnitId, Row)> =
                units.into_iter().map(constant).collect::<Result<_>>()?;
            let Some((_, expected)) = &first else {
                first = Some((kind, units));
                continue;
            };
            let ids = |units: &[(UnitId, Row)]| {
                units.iter().map(|(id, _)| id.clone()).collect::<UnitSet>()
            };
            let (ours, theirs) = (ids(&units), ids(expected));
            for (lacker, lacks) in
                [(&arm.name, theirs.minus(&ours)), (&arms[0].name, ours.minus(&theirs))]
            {
                if !lacks.is_empty() {
                    return Err(Error::incomplete(format!(
                        "the arms' files must have the same units, and arm `{lacker}` lacks {lacks}; complete it, or list the cohort's units"
                    )));
                }
            }
        }
        let (kind, mut units) = first.expect("the request names a data arm");
        let number = |id: &UnitId| id.value().as_number().unwrap_or(f64::NAN);
        units.sort_by(|(a, _), (b, _)| number(a).total_cmp(&number(b)).then_with(|| a.cmp(b)));
        Ok(Listing::new(kind, units))
    }
}
