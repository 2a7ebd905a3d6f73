//! Units done, their rate and the time left. Never an effect.

use std::{
    io::IsTerminal,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};

use super::say;
use crate::number::{count, counted, duration, significant};

/// `40/s`, or `3 min each`.
pub fn rate(seconds_per_unit: f64) -> String {
    if seconds_per_unit < 1.0 {
        format!("{}/s", significant(1.0 / seconds_per_unit, 2))
    } else {
        format!("{} each", duration(seconds_per_unit))
    }
}

pub struct Progress {
    label: String,
    units: usize,
    /// Results, of which each unit has the same number.
    total: usize,
    at_start: usize,
    done: usize,
    began: Instant,
    /// Without a terminal there are plain lines instead, ever further apart.
    bar: Option<ProgressBar>,
    next_line: Duration,
    held: bool,
}

impl Progress {
    pub fn new(label: &str, units: usize, total: usize, done: usize) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}")
                .expect("the template is sound");
            ProgressBar::new(total as u64)
                .with_style(style.progress_chars("=> "))
                .with_prefix(label.to_owned())
        });
        let (began, next_line) = (Instant::now(), Duration::from_secs(2));
        let progress = Self {
            label: label.into(),
            units,
            total,
            at_start: done,
            done,
            began,
            bar,
            next_line,
            held: false,
        };
        if progress.bar.is_none() {
            let resumed = if done > 0 {
                format!(", resuming after {}", count(progress.units_of(done)))
            } else {
                String::new()
            };
            say(&format!("{label}: {}{resumed}", counted(units, "unit")));
        }
        progress
    }

    fn units_of(&self, results: usize) -> usize {
        (results as u128 * self.units as u128 / self.total.max(1) as u128) as usize
    }

    pub fn update(&mut self, done: usize, agents_waiting: usize) {
        self.done = done;
        let elapsed = self.began.elapsed();
        if self.bar.is_none() && elapsed < self.next_line {
            return;
        }
        let mut text = format!("{}/{} units", count(self.units_of(done)), count(self.units));
        if done > self.at_start {
            let per_result = elapsed.as_secs_f64() / (done - self.at_start) as f64;
            let per_unit = per_result * self.total as f64 / self.units as f64;
            text += &format!(
                ", {}, {} left",
                rate(per_unit),
                duration(per_result * self.total.saturating_sub(done) as f64)
            );
        }
        if agents_waiting > 0 {
            text += &format!(", {} waiting", counted(agents_waiting, "agent"));
        }
        match &self.bar {
            Some(bar) => {
                bar.set_position(done as u64);
                bar.set_message(text);
            }
            None => {
                self.next_line = elapsed + elapsed.min(Duration::from_secs(600));
                say(&format!("{}: {text}", self.label));
            }
        }
    }

    /// Says so when the load average starts to hold units back.
    pub fn hold(&mut self, held: bool) {
        if held && !self.held {
            self.say("the load average is above `max_load`; no new unit starts until it falls");
        }
        self.held = held;
    }

    pub fn say(&self, line: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| say(line)),
            None => say(line),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        let (done, took) =
            (count(self.units_of(self.done)), duration(self.began.elapsed().as_secs_f64()));
        say(&format!("{}: {done}/{} units in {took}", self.label, count(self.units)));
    }
}
