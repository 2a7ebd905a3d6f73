//! Unit and batch modes: a process for each task.

use std::{
    collections::HashMap,
    fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    Failure, Halt, Outcome, Task, Usage,
    cluster::Order,
    invocation::Invocation,
    last_row::LastRow,
    meter::{self, Measure},
    output::{Lines, Piece, Tail},
    slot::{Slot, cannot_start},
    unix::{Child, Exit, Role, Stream, TICK},
};
use crate::{
    record::Mode,
    rows::{self, ReadError},
    value::{Row, UnitId},
};

pub fn run(slot: &mut Slot, task: &Task) -> Result<Outcome, Halt> {
    let program = slot.program(task);
    let call = Invocation { program, units: &task.units, out: slot.folder.new_out(program)? };
    prepare(&call)?;
    let prints_row =
        program.mode == Mode::Unit && program.output.is_none() && !program.names("out");
    let last_row = prints_row.then(|| LastRow::new(&program.reading, task.units[0].id.kind()));
    let mut printed = Printed { task, lines: Lines::default(), tail: Tail::default(), last_row };

    let ended = watch(slot, &call, &mut printed);
    slot.folder.flush();
    if program.mode == Mode::Batch {
        let _ = fs::remove_file(call.units_file());
    }
    let result = ended?.and_then(|usage| Ok((read(&call, printed.last_row.take())?, usage)));
    Ok(match result {
        Ok((rows, usage)) => {
            tidy(&call);
            Outcome::Finished { rows, usage }
        }
        Err(cause) => Outcome::Failed(Failure { cause, tail: printed.tail.text() }),
    })
}

pub fn timed_out(timeout: Duration) -> String {
    format!("timed out after {timeout:?}")
}

fn prepare(call: &Invocation) -> Result<(), Halt> {
    if call.program.output.is_some() {
        fs::create_dir(&call.out)?;
    }
    if call.program.mode == Mode::Batch && call.program.names("units") {
        let ids: String = call.units.iter().map(|unit| format!("{}\n", unit.id.value())).collect();
        fs::write(call.units_file(), ids)?;
    }
    Ok(())
}

/// A unit's `{out}` is kept only after a failure. A batch's is kept for good, since they are few
/// and often hold a harness's own logs.
fn tidy(call: &Invocation) {
    if call.program.mode == Mode::Unit
        && let Ok(found) = call.out.symlink_metadata()
    {
        let _ = match found.is_dir() {
            true => fs::remove_dir_all(&call.out),
            false => fs::remove_file(&call.out),
        };
    }
}

/// Runs the process to its end. Gives its usage, or the cause of its failure.
fn watch(
    slot: &mut Slot,
    call: &Invocation,
    printed: &mut Printed,
) -> Result<Result<Usage, String>, Halt> {
    let words = call.words();
    let program = call.program;
    let unstarted = |error: String| cannot_start(program, &words, error);
    let report = program.reads_usage.then(|| call.out.with_extension("usage"));
    let mut child = start(slot, call, &words, report.as_deref())
        .map_err(|error| unstarted(error.to_string()))?;

    while !child.is_over() {
        let limit = program.timeout.filter(|_| !child.has_exited());
        let left = limit.map_or(TICK, |limit| limit.saturating_sub(child.age()));
        if left.is_zero() || slot.board.stopping() {
            child.terminate(&mut |stream, bytes| printed.hear(slot, stream, bytes))?;
            report.iter().for_each(|report| drop(meter::take_report(report)));
            slot.go_on()?;
            return Ok(Err(timed_out(limit.unwrap_or_default())));
        }
        child.pump(left.min(TICK), &mut |stream, bytes| printed.hear(slot, stream, bytes))?;
        slot.folder.flush();
    }
    printed.finish(slot);
    let Exit { ending, usage } = match (child.reap()?, report) {
        (meter, Some(report)) if meter.ending.is_success() => {
            meter::take_report(&report)?.map_err(unstarted)?
        }
        (exit, _) => exit,
    };
    slot.rule_out_interruption(ending)?;
    Ok(if ending.is_success() { Ok(usage) } else { Err(ending.to_string()) })
}

fn start(
    slot: &mut Slot,
    call: &Invocation,
    words: &[String],
    report: Option<&Path>,
) -> std::io::Result<Child> {
    let Some(report) = report else {
        return start_unmetered(slot, call, words).inspect(Child::let_start);
    };
    let meter = [meter::OWN_PATH.as_os_str(), "agent".as_ref()];
    let mut child = Child::spawn(call.command(&meter, &slot.setup.root), Role::Fed)?;
    let order = Order::Measure(Measure { words: words.to_vec(), report: report.to_owned() });
    serde_json::to_writer(child.input(), &order)?;
    child.close_input();
    Ok(child)
}

fn start_unmetered(slot: &mut Slot, call: &Invocation, words: &[String]) -> std::io::Result<Child> {
    let root = &slot.setup.root;
    if let [name, arguments @ ..] = words
        && !call.program.env.contains_key("PATH")
        && let Some(file) = slot.search_path.find(name, root)
    {
        let found = [file.as_os_str()].into_iter().chain(arguments.iter().map(AsRef::as_ref));
        let mut command = call.command(&Vec::from_iter(found), root);
        command.arg0(name);
        // The system's search goes on past a file that will not start.
        if let Ok(child) = Child::spawn(command, Role::Once) {
            return Ok(child);
        }
    }
    Child::spawn(call.command(words, root), Role::Once)
}

/// Sends a process's output to the log, except for its row.
struct Printed<'a> {
    task: &'a Task,
    lines: Lines,
    tail: Tail,
    last_row: Option<LastRow<'a>>,
}

impl Printed<'_> {
    fn hear(&mut self, slot: &mut Slot, stream: Stream, bytes: &[u8]) {
        self.tail.push(bytes);
        let mut log = |bytes: &[u8]| slot.log(self.task, bytes);
        match (stream, &mut self.last_row) {
            (Stream::Out, Some(row)) => self.lines.push(bytes, |piece| row.hear(piece, &mut log)),
            _ => log(bytes),
        }
    }

    fn finish(&mut self, slot: &mut Slot) {
        if let Some(row) = &mut self.last_row {
            let mut log = |bytes: &[u8]| slot.log(self.task, bytes);
            self.lines.finish(|piece: Piece| row.hear(piece, &mut log));
        }
    }
}

/// The rows of each unit, or the cause of the failure.
fn read(call: &Invocation, last_row: Option<LastRow>) -> Result<Vec<Vec<Row>>, String> {
    if call.program.mode == Mode::Batch {
        return read_batch(call);
    }
    let reading = &call.program.reading;
    let from_file = || {
        let rows = rows::read_result(&result_file(call)?, reading, call.units[0].id.kind());
        rows.map_err(|error| unreadable(call, error))
    };
    // An arm may know `{out}` only as FOREWORD_OUT.
    let rows = match last_row.map(LastRow::rows) {
        Some(Err(_)) if call.out.exists() => from_file(),
        Some(printed) => printed,
        None => from_file(),
    };
    Ok(vec![match rows {
        // A timing study needs no row, and may use `{out}` for anything.
        Err(_) if reading.required.is_empty() => vec![Row::default()],
        rows => rows?,
    }])
}

fn read_batch(call: &Invocation) -> Result<Vec<Vec<Row>>, String> {
    // Repetitions have no id in a table, so its rows are this batch's units in order.
    let id_in_table = |at: usize| match &call.units[at].id {
        UnitId::Repetition(_) => UnitId::Repetition(at as u64),
        id => id.clone(),
    };
    let places: HashMap<_, _> = (0..call.units.len()).map(|at| (id_in_table(at), at)).collect();
    let (file, kind) = (result_file(call)?, call.units[0].id.kind());
    let found = rows::read_units(&file, &call.program.reading, kind, &|id| places.contains_key(id));
    let mut units = vec![Vec::new(); call.units.len()];
    for (id, rows) in found.map_err(|error| unreadable(call, error))? {
        units[places[&id]] = rows;
    }
    Ok(units)
}

fn result_file(call: &Invocation) -> Result<PathBuf, String> {
    match call.output_glob() {
        Some(glob) => rows::locate(&call.out, &glob).map_err(|error| unreadable(call, error)),
        None if call.out.is_dir() => {
            Err("made {out} a folder: name the result inside it with `output`".into())
        }
        None if call.out.exists() => Ok(call.out.clone()),
        None => Err("wrote nothing to {out}".into()),
    }
}

/// The real path is new each time and means nothing in a record.
fn unreadable(call: &Invocation, error: ReadError) -> String {
    let text = error.to_string().replace(&call.out.display().to_string(), "{out}");
    text.lines().collect::<Vec<_>>().join(" ")
}
