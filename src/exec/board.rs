//! The queue of jobs and the heap of reports that a pool's threads share.

use std::{
    collections::{HashSet, VecDeque},
    mem,
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use super::{Job, Outcome, Report, unix};

#[derive(Default)]
pub struct Board {
    state: Mutex<State>,
    work: Condvar,
    news: Condvar,
    closed: AtomicBool,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub ready: usize,
    pub waiting: usize,
    pub jobs_pending: usize,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Job>,
    reports: Vec<Report>,
    urgent: bool,
    counts: Counts,
    notices: HashSet<String>,
}

impl Board {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn counts(&self) -> Counts {
        self.state().counts
    }

    /// Changes the counts and wakes whoever waits for news.
    pub fn recount(&self, change: impl FnOnce(&mut Counts)) -> Counts {
        let mut state = self.state();
        change(&mut state.counts);
        state.urgent = true;
        self.news.notify_one();
        state.counts
    }

    pub fn submit(&self, job: Job) {
        let mut state = self.state();
        state.counts.jobs_pending += 1;
        state.queue.push_back(job);
        self.work.notify_one();
    }

    pub fn take_job(&self, timeout: Duration) -> Option<Job> {
        let idle = |state: &mut State| state.queue.is_empty() && !self.stopping();
        let waited = self.work.wait_timeout_while(self.state(), timeout, idle);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if self.stopping() { None } else { state.queue.pop_front() }
    }

    pub fn take_job_if(&self, suits: impl FnOnce(&Job) -> bool) -> Option<Job> {
        self.state().queue.pop_front_if(|job| suits(job))
    }

    /// While half the slots still have a job waiting, this can share a sync with the next to end.
    pub fn end_job(&self) {
        let mut state = self.state();
        state.counts.jobs_pending -= 1;
        if 2 * state.queue.len().saturating_sub(1) < state.counts.ready.max(1) {
            state.urgent = true;
            self.news.notify_one();
        }
    }

    /// Results gather in silence, since a wake-up costs more than a quick unit does.
    pub fn post(&self, reports: impl IntoIterator<Item = Report>) {
        let mut state = self.state();
        for report in reports {
            match &report {
                Report::Task { outcome: Outcome::Finished { .. }, .. } => {}
                Report::Notice(text) if !state.notices.insert(text.clone()) => continue,
                _ => state.urgent = true,
            }
            state.reports.push(report);
        }
        if state.urgent {
            self.news.notify_one();
        }
    }

    pub fn collect(&self, timeout: Duration) -> Vec<Report> {
        let waited = self.news.wait_timeout_while(self.state(), timeout, |state| !state.urgent);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.urgent = false;
        mem::take(&mut state.reports)
    }

    pub fn close(&self) {
        self.closed.store(true, Ordering::SeqCst);
        self.recount(|_| {});
        self.work.notify_all();
    }

    /// A signal counts at once. It may have reached the arms too, and what they print on their way
    /// out is no result.
    pub fn stopping(&self) -> bool {
        self.closed.load(Ordering::SeqCst) || unix::interrupted()
    }
}
