//! The slots, as the coordinator sees them.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    path,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use super::{Job, Launcher, Report, Setup, board::Board, cluster, slot, unix};

/// Three pipes, a tether and a handle on the process, with room to spare.
const FILES_FOR_A_CHILD: usize = 12;

pub struct Pool {
    pub(super) board: Arc<Board>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    /// Starts `jobs` slots: agents spread over the launchers, or local ones if there is none.
    pub fn start(mut setup: Setup, jobs: usize, on: &[Launcher]) -> io::Result<Self> {
        setup.root = path::absolute(&setup.root)?;
        setup.output_dir = path::absolute(&setup.output_dir)?;
        unix::make_room_for_files(jobs.saturating_mul(setup.programs.len() * FILES_FOR_A_CHILD));
        let setup = Arc::new(setup);
        let mut pool = Self { board: Arc::default(), threads: Vec::new() };
        pool.board.recount(|counts| match on {
            [] => counts.ready = jobs,
            _ => counts.waiting = jobs,
        });
        pool.board.collect(Duration::ZERO);
        let mut launchers = on.iter().cycle();
        for _ in 0..jobs {
            let (setup, board) = (Arc::clone(&setup), Arc::clone(&pool.board));
            let launcher = launchers.next().cloned();
            pool.threads.push(thread::Builder::new().spawn(move || {
                let serve = || match &launcher {
                    Some(launcher) => cluster::keep_an_agent(launcher, &setup, &board),
                    None => slot::serve(&setup, &board),
                };
                // The coordinator would wait for this slot's job for ever.
                if catch_unwind(AssertUnwindSafe(serve)).is_err() {
                    board.post([Report::Broken("a slot crashed: please report this".into())]);
                }
            })?);
        }
        Ok(pool)
    }

    pub fn submit(&mut self, job: Job) {
        if !job.is_empty() {
            self.board.submit(job);
        }
    }

    /// The slots that can work now.
    pub fn ready(&self) -> usize {
        self.board.counts().ready
    }

    /// The agents that have not joined yet.
    pub fn waiting(&self) -> usize {
        self.board.counts().waiting
    }

    /// The jobs that are queued or running. A job's reports are posted before it stops counting.
    pub fn jobs_pending(&self) -> usize {
        self.board.counts().jobs_pending
    }

    /// The reports so far: at the timeout, or as soon as there is any news but a result that
    /// leaves the slots with work in hand.
    pub fn wait(&mut self, timeout: Duration) -> Vec<Report> {
        self.board.collect(timeout)
    }

    /// Forgets the queued jobs, stops every process, and returns the reports not yet collected.
    /// A task that was interrupted has none.
    pub fn finish(mut self) -> Vec<Report> {
        self.stop();
        self.wait(Duration::ZERO)
    }

    fn stop(&mut self) {
        self.board.close();
        for thread in self.threads.drain(..) {
            // A panic has been posted already.
            let _ = thread.join();
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.stop();
    }
}
