//! What each event does to the state, and when it may come.

use std::sync::Arc;

use super::{Block, Content, Current, Frozen, History, RowsName};
use crate::{
    judge::{Course, Step, recorded},
    lease::{Standing, Traces, own_conflicts},
    record::{
        Amendment, Entry, Event, FORMAT, Gate, Machine, Plan, Refusal, Role, Session, Then,
        Version, Withdrawal,
    },
    study::{Amendable, OnFailure, barred_changes},
    value::{CPU_SECONDS, MAX_RSS_BYTES, Row, UnitId, Value},
};

/// Why an event cannot come where it does.
pub(super) type Applied<T = ()> = Result<T, String>;

pub(super) fn require(condition: bool, otherwise: &str) -> Applied {
    if condition { Ok(()) } else { Err(otherwise.into()) }
}

impl History {
    /// Takes the next event. The chain moves on even if the event is out of order, so that an audit
    /// can report what follows it too. Returns what the journal should keep.
    pub fn apply(&mut self, entry: &Entry) -> Applied<Traces> {
        let applied = self.transition(entry);
        self.hashes.push(entry.hash);
        let traces = self.standing.as_mut().map(|standing| standing.follow(entry));
        applied.map(|()| traces.unwrap_or_default())
    }

    fn transition(&mut self, entry: &Entry) -> Applied {
        if let Event::Created { format, study } = &entry.event {
            require(self.standing.is_none(), "the record was created already")?;
            self.standing = Some(Standing::new(study, entry.hash));
            return require(
                *format == FORMAT,
                "its format is not one that this foreword reads; upgrade foreword",
            );
        }
        require(self.standing.is_some(), "the log does not start with its `created` event")?;
        if let Event::Withdrawal { reason } = &entry.event {
            require(
                self.is_closed() && self.withdrawal.is_none(),
                "there is no standing verdict to withdraw",
            )?;
            self.withdrawal =
                Some(Withdrawal { time: entry.time, reason: reason.clone(), log: entry.hash });
            return Ok(());
        }
        require(!self.is_closed(), "the study has its verdict already")?;
        match &entry.event {
            Event::Created { .. } | Event::Withdrawal { .. } => Ok(()),
            Event::Draft(version) => {
                require(!self.was_frozen(), "a frozen study changes only by amendment")?;
                self.adopt(Current::of(version)?)
            }
            Event::Opening(session) => self.open(session, entry),
            Event::Agent { machine } => {
                self.note_machine(machine);
                Ok(())
            }
            Event::Attempts { arms, count } => {
                let (current, session) = self.running()?;
                let cohort = current.study.cohort(&session.cohort).expect("checked at the opening");
                let limit = self
                    .frozen
                    .as_ref()
                    .filter(|frozen| frozen.course.awaits_gate)
                    .map(|_| Course::pilot_units(&current.study));
                for (name, units) in arms.iter() {
                    let arm =
                        current.study.arm_index(name).filter(|_| self.pins.contains_key(name));
                    let arm =
                        &current.study.arms[arm.ok_or("it names an arm that is not pinned")?];
                    let early = |limit: usize| {
                        // The rest of a listed cohort is large, and an honest record never needs it.
                        let beyond = units.minus(&cohort.units.set(0..limit));
                        let rest = || cohort.units.set(limit..cohort.units.count());
                        !beyond.is_empty() && !beyond.common(&rest()).is_empty()
                    };
                    let fresh = arm.invocation().is_some() && arm.units_factor == 1;
                    require(
                        !(fresh && limit.is_some_and(early)),
                        "it opens units that the gate has not admitted",
                    )?;
                    self.attempted.entry(name.clone()).or_default().add(units);
                }
                self.count(|attempts| &mut attempts.started, *count);
                Ok(())
            }
            Event::Data { arm, file } => {
                if self.running()?.1.role == Role::Confirm {
                    let first = self.data_files.entry(arm.clone()).or_insert(*file);
                    require(first == file, "the file was read before, and was different")?;
                }
                Ok(())
            }
            Event::Rows { arm, lines, .. } => self.take_rows(arm, *lines),
            Event::Failure { arm, units, condition, then, .. } => {
                self.take_failure(arm, units, condition, *then)
            }
            Event::Lost { count, .. } => {
                self.count(|attempts| &mut attempts.lost, *count);
                Ok(())
            }
            Event::Refusal { gate } => {
                self.gated();
                self.refusals.push(Refusal {
                    time: entry.time,
                    gate: (**gate).clone(),
                    changes: Vec::new(),
                });
                (self.refused, self.last_refused) = (Some((**gate).clone()), self.current.clone());
                require(!gate.admitted, "its gate admits the study")
            }
            Event::Freeze { plan, .. } => {
                require(self.frozen.is_none(), "the study is frozen already")?;
                self.freeze(plan, plan.gate.clone(), entry)
            }
            Event::Admission { gate } => {
                self.gated();
                let frozen = self.frozen_mut()?;
                (frozen.gate, frozen.course.awaits_gate) = (Some((**gate).clone()), false);
                require(gate.admitted, "its gate refuses the study")
            }
            Event::Look { units, stop, .. } => {
                require(
                    matches!(self.next_step(), Some(Step::Look { units: due, .. }) if due == *units),
                    "no such look is due",
                )?;
                self.frozen_mut()?.course.take_look(*units, *stop);
                Ok(())
            }
            Event::Amendment { reason, version, plan, .. } => {
                self.amend(reason, version, plan.as_deref(), entry)
            }
            Event::Stop { reason } => {
                self.stopped = Some(reason.clone());
                self.frozen_mut()?.course.stopped = true;
                Ok(())
            }
            Event::Verdict { .. } => require(
                matches!(self.next_step(), Some(Step::End(_))),
                "the study has not reached its end",
            ),
        }
    }

    fn frozen_mut(&mut self) -> Applied<&mut Frozen> {
        self.frozen.as_mut().ok_or_else(|| "the study is not frozen".into())
    }

    fn running(&self) -> Applied<(Arc<Current>, Arc<Session>)> {
        self.current.clone().zip(self.session.clone()).ok_or_else(|| "no cohort is open".into())
    }

    fn count(&mut self, tally: fn(&mut crate::record::Attempts) -> &mut usize, more: usize) {
        if self.session.as_ref().is_some_and(|session| session.role == Role::Confirm) {
            let tally = tally(&mut self.attempts);
            *tally = tally.saturating_add(more);
        }
    }

    fn note_machine(&mut self, machine: &Machine) {
        if self.session.as_ref().is_some_and(|session| session.role == Role::Confirm)
            && !self.machines.contains(machine)
        {
            self.machines.push(machine.clone());
        }
    }

    fn adopt(&mut self, current: Current) -> Applied {
        let conflict = own_conflicts(&current.study, self.standing.as_ref()).into_iter().next();
        self.pins = current
            .version
            .pins
            .iter()
            .map(|(arm, pin)| (arm.into(), Arc::new(pin.clone())))
            .collect();
        let present = current.version.pins.iter().filter(|(_, pin)| pin.data.is_some());
        self.data_seen_before_opening.extend(present.map(|(arm, _)| arm.clone()));
        (self.current, self.session, self.refused) = (Some(current.into()), None, None);
        conflict.map_or(Ok(()), |conflict| Err(conflict.message))
    }

    /// Closes the last refusal's account of what changed after it.
    fn gated(&mut self) {
        self.refused = None;
        if let (Some(refused), Some(current), Some(refusal)) =
            (self.last_refused.take(), &self.current, self.refusals.last_mut())
        {
            refusal.changes = refused.changes_to(current);
        }
    }

    fn open(&mut self, session: &Session, entry: &Entry) -> Applied {
        let current = self.current.clone().ok_or("there is no study yet")?;
        let cohort = current.study.cohort(&session.cohort).ok_or("the study has no such cohort")?;
        let stated = (session.role, session.space.as_deref(), session.reuse);
        require(
            stated == (cohort.role, cohort.space.as_deref(), cohort.reuse.is_some()),
            "it misdescribes its cohort",
        )?;
        require(
            (cohort.role == Role::Confirm) == self.frozen.is_some(),
            "confirm units open only after the freeze, and others only before",
        )?;
        self.session = Some(session.clone().into());
        self.attempted.clear();
        self.note_machine(&session.machine);
        match cohort.role {
            Role::Pilot => self.pilots.push(cohort.clone()),
            Role::Confirm => drop(self.started.get_or_insert(entry.time)),
            Role::Tune => {}
        }
        Ok(())
    }

    fn freeze(&mut self, plan: &Plan, gate: Option<Gate>, entry: &Entry) -> Applied {
        let current = self.current.clone().ok_or("there is no study yet")?;
        let study = &current.study;
        if gate.is_some() || !study.is_gated() {
            self.gated();
        }
        let admitted = gate.as_ref().is_none_or(|gate| gate.admitted);
        let course = Course::new(study, study.is_gated() && gate.is_none());
        let time = self.frozen.as_ref().map_or(entry.time, |frozen| frozen.time);
        self.frozen = Some(Frozen { plan: plan.clone(), gate, course, time });
        self.session = None;
        let pinned = |arm: &usize| self.pins.contains_key(study.arms[*arm].name.as_str());
        require(study.arms_of(study.confirm()).iter().all(pinned), "an arm is not pinned")?;
        require(admitted, "its gate refuses the study")
    }

    fn amend(
        &mut self,
        reason: &str,
        version: &Version,
        plan: Option<&Plan>,
        entry: &Entry,
    ) -> Applied {
        let (old, new) =
            (self.current.clone().filter(|_| self.was_frozen()), Current::of(version)?);
        let old = old.ok_or("the study was never frozen")?;
        let amendable = self.amendable();
        if let Some(barred) = barred_changes(&old.study, &new.study, amendable).first() {
            return Err(format!(
                "it makes a change that may not be made once confirm units are open: {barred}"
            ));
        }
        let after_opening = amendable != Amendable::Anything;
        require(
            !after_opening || old.version.pins == version.pins,
            "it changes the pins after confirm units were opened",
        )?;
        require(
            !after_opening || old.version.edition == version.edition,
            "it changes the edition of the methods after confirm units were opened",
        )?;
        let longer = new.study.confirm().units.count() > old.study.confirm().units.count();
        self.amendments.push(Amendment {
            time: entry.time,
            reason: reason.into(),
            after_opening,
            changes: old.changes_to(&new),
        });
        let refused = self.refused.take();
        self.adopt(new)?;
        match plan.filter(|_| after_opening) {
            None => {
                require(!after_opening, "its plan is missing")?;
                self.frozen = None;
            }
            Some(plan) if longer => {
                self.freeze(plan, None, entry)?;
                // A `data` file has to grow with its cohort.
                self.data_files.clear();
            }
            Some(plan) => (self.frozen_mut()?.plan, self.refused) = (plan.clone(), refused),
        }
        self.refill_confirm();
        Ok(())
    }

    fn push_block(&mut self, arm: &str, role: Role, content: Content) {
        if role != Role::Confirm {
            self.refused = None;
        }
        let pin = &self.pins[arm];
        let last = self.blocks.iter_mut().rfind(|block| Arc::ptr_eq(&block.pin, pin));
        if last.is_some_and(|last| last.content.absorb(&content)) {
            return;
        }
        let open = self.current.as_ref().zip(self.session.as_ref());
        let units = open.and_then(|(current, session)| {
            Some(current.study.cohort(&session.cohort)?.units.clone())
        });
        self.blocks.push(Block { arm: arm.into(), role, pin: pin.clone(), units, content });
    }

    fn take_rows(&mut self, name: &str, lines: usize) -> Applied {
        let (current, session) = self.running()?;
        let study = &current.study;
        let index = self.table(RowsName::of(&session.cohort, name));
        let lines = self.committed[index]..self.committed[index].saturating_add(lines);
        self.committed[index] = lines.end;
        let table = &self.tables[index];
        require(lines.end <= table.len(), "its rows file lacks those lines")?;
        let arm = study.arm_index(name).ok_or("the study has no such arm")?;
        let attempted = self.attempted.get(name).ok_or("that arm has been handed no unit")?;
        let fields = [study.arms[arm].wall_field.as_str(), CPU_SECONDS, MAX_RSS_BYTES]
            .map(|field| table.field(field));
        let (mut fault, mut spent) = (None, self.spent.get(name).copied().unwrap_or_default());
        for result in recorded(study, table, lines.clone()) {
            let result = result.map_err(|line| {
                format!("line {} of its rows file starts no whole result", line + 1)
            })?;
            if !attempted.contains(&result.id) {
                fault.get_or_insert_with(|| {
                    format!("it has rows for {}, which no attempt names", result.id)
                });
            }
            let Some(frozen) = &mut self.frozen else { continue };
            if !frozen.course.results.take(study, arm, index, &result) {
                fault.get_or_insert_with(|| {
                    format!("{} has a result already, or is not in the cohort", result.id)
                });
            }
            let plausible = |amount: &f64| (0.0..1e18).contains(amount);
            let [wall, cpu, memory] =
                fields.map(|field| table.get(result.rows.start, field).number().filter(plausible));
            self.attempts.finished += 1;
            spent.results += 1;
            spent.wall_seconds += wall.unwrap_or(0.0);
            spent.cpu_seconds += cpu.unwrap_or(0.0);
            spent.max_rss_bytes = spent.max_rss_bytes.into_iter().chain(memory).reduce(f64::max);
        }
        if self.frozen.is_some() {
            self.spent.insert(name.into(), spent);
        }
        self.push_block(name, session.role, Content::Rows { table: index, lines });
        fault.map_or(Ok(()), Err)
    }

    fn take_failure(&mut self, name: &str, ids: &[Value], condition: &Row, then: Then) -> Applied {
        let (current, session) = self.running()?;
        let study = &current.study;
        let arm = study.arm_index(name).ok_or("the study has no such arm")?;
        let attempted =
            |id: &UnitId| self.attempted.get(name).is_some_and(|units| units.contains(id));
        let units =
            ids.iter().map(|id| UnitId::recorded(study.unit_kind(), id.into()).filter(attempted));
        let units: Vec<UnitId> = units
            .collect::<Option<_>>()
            .filter(|_| !ids.is_empty())
            .ok_or("no attempt names its unit")?;
        self.count(|attempts| &mut attempts.failed, units.len());
        require(
            then == Then::Retry || then == study.arms[arm].on_failure.then(),
            "it does not follow the arm's `on_failure`",
        )?;
        if matches!(then, Then::Score | Then::Drop) {
            if let Some(frozen) = &mut self.frozen {
                let filled =
                    units.iter().all(|id| frozen.course.results.fail(study, arm, id, condition));
                require(filled, "its unit has a result already, or is not in the cohort")?;
            }
            self.push_block(
                name,
                session.role,
                Content::Failed { units, condition: condition.clone() },
            );
        }
        Ok(())
    }
}

impl OnFailure {
    pub fn then(&self) -> Then {
        match self {
            Self::Stop => Then::Stop,
            Self::Score(_) => Then::Score,
            Self::Drop(_) => Then::Drop,
        }
    }
}
