//! The far end of a launcher: one slot, fed through standard input.

use std::{
    io::{self, BufRead, BufWriter, Write},
    sync::Arc,
    thread,
    time::Duration,
};

use serde::de::DeserializeOwned;

use super::wire::{Message, Order, VERSION};
use crate::{
    exec::{Interrupt, Outcome, Pool, Report, Setup, board::Board, machine, unix::TICK},
    pins::{Stir, Watch},
};

/// The body of `foreword agent`.
pub fn agent() -> io::Result<()> {
    match read()? {
        None => Ok(()),
        Some(Order::Measure(measure)) => measure.carry_out(),
        Some(Order::Serve { version }) if version != VERSION => refuse(format!(
            "it has foreword {VERSION} and the run has {version}: install the same version there"
        )),
        Some(Order::Serve { .. }) => read()?.map_or(Ok(()), serve),
    }
}

/// The next line, or nothing at the end of input.
fn read<T: DeserializeOwned>() -> io::Result<Option<T>> {
    let mut line = Vec::new();
    io::stdin().lock().read_until(b'\n', &mut line)?;
    match serde_json::from_slice(&line) {
        Err(error) if error.is_eof() => Ok(None),
        parsed => Ok(Some(parsed?)),
    }
}

fn send(messages: impl IntoIterator<Item = Message>) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    messages.into_iter().try_for_each(|message| message.write(&mut stdout))?;
    stdout.flush()
}

fn refuse(reason: String) -> io::Result<()> {
    send([Message::Report(Report::Refused(reason))])
}

fn serve(setup: Setup) -> io::Result<()> {
    if !setup.root.is_dir() {
        let root = setup.root.display();
        return refuse(format!("it has no folder {root}: the project must be at the same path"));
    }
    let mut watch = match Watch::new(&setup.root, &setup.pins) {
        Ok(watch) => watch,
        Err(changed) => return refuse(changed.to_string()),
    };
    let interrupt = Interrupt::install()?;
    let pool = Pool::start(setup, 1, &[])?;
    let board = Arc::clone(&pool.board);
    send([Message::Report(Report::Joined(machine()))])?;

    let inbox = Arc::clone(&board);
    thread::Builder::new().spawn(move || take_jobs(&inbox))?;
    loop {
        let is_last = board.stopping();
        let reports = board.collect(if is_last { Duration::ZERO } else { TICK });
        if !pass_on(reports, &mut watch, &interrupt)? || is_last {
            break;
        }
    }
    // The arm has its grace period now, whoever is or is not still listening.
    drop(pool);
    Ok(())
}

fn take_jobs(board: &Board) {
    loop {
        match read() {
            Ok(Some(job)) => board.submit(job),
            Ok(None) => break,
            Err(error) => {
                board.post([Report::Broken(format!("an agent cannot read its job: {error}"))]);
                break;
            }
        }
    }
    board.close();
}

/// Sends reports, if the pins held while they were made. Returns whether to go on.
fn pass_on(mut reports: Vec<Report>, watch: &mut Watch, interrupt: &Interrupt) -> io::Result<bool> {
    if reports.is_empty() {
        return Ok(true);
    }
    let failed =
        |report: &Report| matches!(report, Report::Task { outcome: Outcome::Failed(_), .. });
    let mut is_cut = false;
    if let Some(first) = reports.iter().position(failed) {
        // A scheduler that ends a job may signal the arm a moment before us.
        thread::sleep(TICK);
        if interrupt.raised() {
            reports.truncate(first);
            is_cut = true;
        }
    }
    // After `Broken` a job is left unfinished, and the next one's reports would be taken for its.
    if let Some(at) = reports.iter().position(|report| matches!(report, Report::Broken(_))) {
        reports.truncate(at + 1);
        is_cut = true;
    }
    match watch.check() {
        Ok(Stir::Still) => return send(reports.into_iter().map(Message::Report)).map(|()| !is_cut),
        // A worker may have loaded the file while it was different, so none of ours can go on.
        Ok(Stir::Touched(file)) => {
            send([Message::Leaving(format!("{file} was touched on its agent's node"))])?;
        }
        Err(changed) => refuse(changed.to_string())?,
    }
    Ok(false)
}
