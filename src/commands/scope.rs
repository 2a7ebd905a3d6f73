//! What the paths given to `check` and `audit` stand for.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use crate::{
    audit::Part,
    error::{Error, Result, shown},
    store::{Project, SETTINGS, StudySource, is_record, read_text},
    study::MAX_STUDY_BYTES,
};

#[derive(Default)]
pub struct Scope {
    /// By root.
    pub parts: BTreeMap<PathBuf, Part>,
    /// Records that lie in no project.
    pub lone: BTreeSet<PathBuf>,
    /// The study files that were named one by one.
    pub named: Vec<StudySource>,
    /// The paths that hold no study and no record.
    pub empty: Vec<PathBuf>,
}

fn is_root(folder: &Path) -> bool {
    folder.join("prereg").is_dir()
        || folder.join(SETTINGS).is_file()
        || Project::at(folder).journal().exists()
}

/// The project whose `results/` this is.
fn owner(results: &Path) -> Option<Project> {
    let root = results.parent().filter(|_| results.ends_with("results"))?.canonicalize().ok()?;
    let project = Project::at(&root);
    (is_root(&root) || project.repository.is_some()).then_some(project)
}

/// Outside `prereg/`, a folder may hold TOML files that are not foreword's.
fn is_study(file: &Path) -> bool {
    let declares_cohorts = || {
        read_text(file, MAX_STUDY_BYTES)
            .is_ok_and(|text| text.is_some_and(|text| text.contains("[cohorts")))
    };
    file.extension().is_some_and(|end| end == "toml")
        && !file.ends_with(SETTINGS)
        && (file.ancestors().any(|above| above.ends_with("prereg")) || declares_cohorts())
}

impl Scope {
    pub fn of(paths: &[PathBuf]) -> Result<Self> {
        let mut scope = Self::default();
        if paths.is_empty() {
            let here = std::env::current_dir().map_err(Error::io("find", Path::new(".")))?;
            let project = Project::around(&here);
            if is_record(&here) && !is_root(&project.root) {
                scope.add_record(&here);
            } else {
                scope.add_project(project);
            }
        }
        for path in paths {
            scope.add(path)?;
        }
        Ok(scope)
    }

    fn add(&mut self, typed: &Path) -> Result<()> {
        // A link to `results/` keeps its name, and so its project.
        let plain = typed.components().all(|part| part != std::path::Component::ParentDir);
        let path = if plain { std::path::absolute(typed) } else { typed.canonicalize() };
        let path: PathBuf = path.map_err(Error::io("read", typed))?.components().collect();
        let folder = path.parent().unwrap_or(&path);
        // A hook passes each file that changed; a rows file lies two folders down.
        let holder = path.ancestors().skip(1).take(3).find(|above| {
            above.parent().is_some_and(|results| results.ends_with("results")) && is_record(above)
        });
        if is_record(&path) || (!path.exists() && owner(folder).is_some()) {
            self.add_record(&path);
        } else if let Some(record) = holder {
            self.add_record(record);
        } else if path.is_dir() {
            self.add_folder(&path)?;
        } else if path.ends_with(SETTINGS) && path.exists() {
            self.add_folder(folder)?;
        } else if path.is_file()
            && path.extension().is_some_and(|end| end != "toml")
            && is_record(folder)
        {
            self.add_record(folder);
        } else {
            let source = StudySource::find(typed)?;
            self.named.push(source.clone());
            self.add_study(source);
        }
        Ok(())
    }

    fn part(&mut self, project: Project) -> &mut Part {
        self.parts.entry(project.root.clone()).or_insert_with(|| Part {
            project,
            whole: false,
            studies: BTreeSet::new(),
            records: BTreeSet::new(),
        })
    }

    fn add_project(&mut self, project: Project) {
        let studies = project.studies();
        self.add_results(project).studies.extend(studies);
    }

    fn add_results(&mut self, project: Project) -> &mut Part {
        let part = self.part(project);
        part.whole = true;
        part.records.extend(Project::records_in(&part.project.results()));
        part
    }

    fn add_study(&mut self, source: StudySource) {
        let record = Some(source.record()).filter(|record| is_record(record));
        let part = self.part(source.project);
        part.studies.insert(source.path);
        part.records.extend(record);
    }

    fn add_record(&mut self, folder: &Path) {
        match folder.parent().and_then(owner).zip(folder.file_name()) {
            Some((project, name)) => {
                let record = project.results().join(name);
                self.part(project).records.insert(record)
            }
            None => self.lone.insert(folder.into()),
        };
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        if let Some(project) = owner(folder) {
            self.add_results(project);
            return Ok(());
        }
        let real = folder.canonicalize().map_err(Error::io("read", folder))?;
        if is_root(&real) {
            self.add_project(Project::at(&real));
            return Ok(());
        }
        let outside_records = |entry: &ignore::DirEntry| {
            entry.depth() < 2 || !entry.path().parent().is_some_and(is_record)
        };
        let mut walk = ignore::WalkBuilder::new(&real);
        walk.standard_filters(false).hidden(true).filter_entry(outside_records);
        let mut found = false;
        for entry in walk.build() {
            let entry = entry
                .map_err(|why| Error::usage(format!("cannot read {}: {why}", shown(folder))))?;
            match entry.path() {
                path if is_record(path) => self.add_record(path),
                path if path.is_file() && is_study(path) => {
                    self.add_study(StudySource::find(path)?)
                }
                _ => continue,
            }
            found = true;
        }
        self.empty.extend((!found).then(|| folder.into()));
        Ok(())
    }
}
