//! The order in which a cohort's work is handed out.

use std::{collections::VecDeque, ops::Range};

use crate::{
    judge::{Place, Results, Slot},
    record::Mode,
    study::Study,
};

/// One attempt's work: a position, or a batch of neighbouring ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub arm: usize,
    pub condition: usize,
    pub positions: Range<usize>,
    /// The cohort's unit that the first of them belongs to.
    pub unit: usize,
    /// Whether it must run straight after the one before, on the same slot.
    pub follows: bool,
}

pub struct Queue {
    ready: VecDeque<Assignment>,
    /// The next unit to lay out.
    cursor: usize,
    /// By arm: the unit at which its next batch starts.
    batch_starts: Vec<usize>,
    /// The units at which no batch may run on: the looks, and the gate.
    breaks: Vec<usize>,
    arms: Vec<usize>,
    timed: bool,
}

/// Each arm takes each place equally often, and each order is followed by its reverse, so that a
/// machine that drifts favours none: AB BA, or ABC CBA BCA ACB CAB BAC.
fn balanced(arms: &[usize], turn: usize) -> impl Iterator<Item = usize> {
    (0..arms.len()).map(move |place| {
        let place = if turn.is_multiple_of(2) { place } else { arms.len() - 1 - place };
        arms[(place + turn / 2) % arms.len()]
    })
}

/// Stretches of neighbouring positions.
pub fn stretches(positions: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for position in positions {
        match stretches.last_mut() {
            Some(last) if last.end == position => last.end += 1,
            _ => stretches.push(position..position + 1),
        }
    }
    stretches
}

impl Queue {
    pub fn new(study: &Study, results: &Results, breaks: Vec<usize>) -> Self {
        let arms = results
            .arms
            .iter()
            .copied()
            .filter(|&arm| study.arms[arm].invocation().is_some())
            .collect();
        Self {
            ready: VecDeque::new(),
            cursor: 0,
            batch_starts: vec![0; study.arms.len()],
            breaks,
            arms,
            timed: study.is_timed(),
        }
    }

    /// The next assignment, among the units before `limit`.
    pub fn peek(&mut self, study: &Study, results: &Results, limit: usize) -> Option<&Assignment> {
        while self.ready.is_empty() && self.cursor < limit {
            self.lay_out(study, results);
            self.cursor += 1;
        }
        self.ready.front().filter(|next| next.unit < limit)
    }

    pub fn pop(&mut self) -> Option<Assignment> {
        self.ready.pop_front()
    }

    /// Puts back work that must be tried again, in its place in the cohort's order.
    pub fn put_back(&mut self, assignment: Assignment) {
        let at = self.ready.partition_point(|queued| queued.unit <= assignment.unit);
        // The arms of a timed unit that were lost together must stay together, on one node.
        let is_sibling = |queued: &Assignment| {
            (queued.unit, queued.condition) == (assignment.unit, assignment.condition)
        };
        let follows = self.timed && self.ready.range(..at).next_back().is_some_and(is_sibling);
        self.ready.insert(at, Assignment { follows, ..assignment });
    }

    fn lay_out(&mut self, study: &Study, results: &Results) {
        let unit = self.cursor;
        for condition in 0..study.conditions.len() {
            let first = self.ready.len();
            for arm in balanced(&self.arms, unit + condition) {
                let pending = |position: &usize| {
                    results.slot(Place { position: *position, condition, arm }) == Slot::Pending
                };
                let ready = &mut self.ready;
                let mut push = |positions| {
                    let follows = self.timed && ready.len() > first;
                    ready.push_back(Assignment { arm, condition, positions, unit, follows });
                };
                if study.arms[arm].mode() != Some(Mode::Batch) {
                    results
                        .positions(study, arm, unit)
                        .filter(pending)
                        .for_each(|position| push(position..position + 1));
                } else if self.batch_starts[arm] == unit {
                    let units = unit..batch_end(study, arm, unit, &self.breaks);
                    let extra =
                        units.clone().flat_map(|unit| results.positions(study, arm, unit).skip(1));
                    stretches(units.chain(extra).filter(pending)).into_iter().for_each(push);
                }
            }
        }
        for &arm in &self.arms {
            if self.batch_starts[arm] == unit {
                self.batch_starts[arm] = batch_end(study, arm, unit, &self.breaks);
            }
        }
    }
}

fn batch_end(study: &Study, arm: usize, start: usize, breaks: &[usize]) -> usize {
    let size = study.arms[arm]
        .invocation()
        .and_then(|invocation| invocation.batch_size)
        .unwrap_or(usize::MAX);
    breaks.iter().copied().filter(|&end| end > start).fold(start.saturating_add(size), usize::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_arm_has_the_same_mean_place_in_each_pair_of_turns() {
        for count in 1..6 {
            let arms: Vec<usize> = (0..count).collect();
            for pair in 0..6 {
                let order: Vec<usize> =
                    balanced(&arms, 2 * pair).chain(balanced(&arms, 2 * pair + 1)).collect();
                for arm in &arms {
                    let places = order
                        .iter()
                        .enumerate()
                        .filter(|(_, own)| *own == arm)
                        .map(|(place, _)| place);
                    assert_eq!(places.sum::<usize>(), 2 * count - 1);
                }
            }
        }
    }
}
