//! `--replay`: running recorded units again.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use super::{Audited, remark};
use crate::{
    difference::{changes, json},
    engine::{program, setup, stale_pins, unit},
    exec::{Interrupt, Outcome, Pool, Report, Task, run_step},
    history::{Current, Finding, History},
    judge::{Place, Results},
    pins::Watch,
    record::ROW_COUNT,
    store::{Project, StudySource},
    study::Study,
    value::{MEASURED, Row},
};

const TICK: Duration = Duration::from_millis(50);

/// Runs up to `count` of the confirm cohort's units in `project`, and writes nothing into the record.
pub(super) fn rerun(record: &mut Audited, history: &History, project: Project, count: usize) {
    let started = history.current.as_ref().zip(history.frozen.as_ref());
    let chosen = started.map(|(current, frozen)| {
        (current, &frozen.course.results, choose(&current.study, &frozen.course.results, count))
    });
    let Some((current, results, units)) = chosen.filter(|(.., units)| !units.is_empty()) else {
        let note = remark(&record.folder, "no command has a confirm result here to run again");
        return record.remarks.notes.push(note);
    };
    let study = &current.study;
    let places: Vec<Place> =
        units.iter().flat_map(|&unit| recorded_places(study, results, unit)).collect();
    let name = record.study.clone().unwrap_or_default();
    let file = project
        .studies()
        .into_iter()
        .find(|file| file.file_stem().is_some_and(|stem| *stem == *name));
    let source = StudySource { path: file.unwrap_or_default(), name, project };
    match run(&source, current, history, results, &places) {
        Ok(outcomes) => {
            for (place, outcome) in places.into_iter().zip(outcomes) {
                let found = compare(record, study, history, results, place, outcome);
                record.remarks.findings.extend(found);
            }
            record.replayed =
                units.iter().map(|&unit| results.cohort.units.id(unit).value()).collect();
        }
        Err(why) => {
            let finding = remark(&record.folder, format!("its units cannot be run again: {why}"));
            record.remarks.findings.push(finding);
        }
    }
}

/// The slots of a unit that a command filled.
fn recorded_places<'a>(
    study: &'a Study,
    results: &'a Results,
    unit: usize,
) -> impl Iterator<Item = Place> + 'a {
    let arms = results.arms.iter().filter(|&&arm| study.arms[arm].invocation().is_some());
    let places = arms.flat_map(move |&arm| results.places(study, arm, unit));
    places.filter(|&place| results.slot(place).rows().is_some())
}

/// At random, so that a forger cannot know which units to leave honest.
fn choose(study: &Study, results: &Results, count: usize) -> Vec<usize> {
    let has_rows = |unit: &usize| recorded_places(study, results, *unit).next().is_some();
    let mut units: Vec<usize> = (0..results.cohort.units.count()).filter(has_rows).collect();
    let random = RandomState::new();
    units.sort_by_cached_key(|unit| random.hash_one(unit));
    units.truncate(count);
    units.sort_unstable();
    units
}

/// A watch on the pinned files, which are built first if they are not as they were.
fn pinned(
    source: &StudySource,
    current: &Current,
    history: &History,
    interrupt: &Interrupt,
) -> Result<Watch, String> {
    let verify = || stale_pins(source, current, &history.data_files);
    verify().or_else(|stale| match &current.study.build {
        Some(build) if run_step(&source.project.root, build, interrupt).is_ok() => verify(),
        _ => Err(stale),
    })
}

/// Each place's outcome, in order.
fn run(
    source: &StudySource,
    current: &Current,
    history: &History,
    results: &Results,
    places: &[Place],
) -> Result<Vec<Outcome>, String> {
    let study = &current.study;
    let interrupt = Interrupt::install().map_err(|cause| cause.to_string())?;
    let mut watch = pinned(source, current, history, &interrupt)?;
    let output = tempfile::tempdir().map_err(|cause| cause.to_string())?;
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = study.budget.jobs.unwrap_or_else(cores).min(places.len());
    let setup = setup(current, &source.project.root, output.path().into());
    let mut pool = Pool::start(setup, jobs, &[]).map_err(|cause| cause.to_string())?;
    for (ticket, place) in (0..).zip(places) {
        let units = vec![unit(study, &results.cohort, place.position, place.condition)];
        pool.submit(vec![Task { ticket, program: program(study, place.arm), units }]);
    }
    let mut outcomes = Vec::new();
    while outcomes.len() < places.len() {
        if interrupt.raised() {
            return Err("interrupted".into());
        }
        for report in pool.wait(TICK) {
            match report {
                Report::Task { ticket, outcome } => outcomes.push((ticket, outcome)),
                Report::Refused(why) | Report::Broken(why) => return Err(why),
                Report::Joined(_) | Report::Notice(_) => {}
            }
        }
    }
    watch.check().map_err(|changed| changed.to_string())?;
    outcomes.sort_by_key(|(ticket, _)| *ticket);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn compare(
    record: &Audited,
    study: &Study,
    history: &History,
    results: &Results,
    place: Place,
    outcome: Outcome,
) -> Vec<Finding> {
    let (arm, id) = (&study.arms[place.arm], results.cohort.units.id(place.position));
    let (table, lines) = results.slot(place).rows().expect("only slots with rows are run again");
    let at = |line: usize, message: String| {
        record.at(&history.names[table].path(), message).at_line(line + 1)
    };
    let mut fresh = match outcome {
        Outcome::Finished { rows, .. } => rows.into_iter().next().unwrap_or_default(),
        Outcome::Failed(crate::exec::Failure { cause, .. }) | Outcome::Lost(cause) => {
            return vec![at(lines.start, format!("{id} failed when it was run again: {cause}"))];
        }
    };
    let differs = || format!("differs when {id} is run again");
    if fresh.len() != lines.len() {
        return vec![at(lines.start, differs()).values(
            "the number of rows",
            &lines.len(),
            &fresh.len(),
        )];
    }
    arm.order(&mut fresh);
    // Times differ from run to run, and the rest of these are foreword's own.
    let own = [arm.wall_field.as_str(), ROW_COUNT, id.kind().key()];
    let conditions = study.conditions[place.condition].iter().map(|(name, _)| name.as_str());
    let aside: Vec<&str> = MEASURED.into_iter().chain(own).chain(conditions).collect();
    let reported = |mut row: Row| {
        aside.iter().for_each(|field| drop(row.remove(field)));
        json(&row)
    };
    let of_line = |(line, fresh)| {
        at(line, differs())
            .for_each(changes(&reported(history.tables[table].row(line)), &reported(fresh)))
    };
    lines.zip(fresh).flat_map(of_line).collect()
}
