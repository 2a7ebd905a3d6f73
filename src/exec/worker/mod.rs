//! Worker mode: long-lived processes that answer a line with a line.

mod exchange;
mod protocol;

use std::time::{Duration, Instant};

use super::{
    Halt, Program, Report, Task,
    invocation::Invocation,
    output::{Lines, Tail},
    slot::{Slot, cannot_start},
    unix::{Child, GRACE, Role, TICK},
};

/// The most workers of one arm that a slot keeps, if its command varies from unit to unit.
const MOST_WORKERS: usize = 32;
/// A program is taken to answer only at the end of its input after doing so this often in a row.
const LATE_ANSWERS: u32 = 2;

/// A slot's workers, by program.
pub struct Crew(Vec<Team>);

struct Team {
    /// The names in braces that a unit may fill. Their values tell one worker from another.
    placeholders: Vec<String>,
    /// The least recently used comes first.
    idle: Vec<(Key, Worker)>,
    habits: Habits,
}

type Key = Vec<Option<String>>;

/// What a program's workers have shown so far.
#[derive(Default)]
struct Habits {
    slowest_answer: Duration,
    /// The exchanges in a row whose answers came only after the worker's input was closed.
    late_answers: u32,
}

impl Habits {
    fn answers_at_end(&self) -> bool {
        self.late_answers >= LATE_ANSWERS
    }
}

struct Worker {
    child: Child,
    lines: Lines,
    tail: Tail,
    /// It has not read a request yet, so the time that passes is start-up.
    starting: bool,
    /// The time that its last answer took.
    pace: Duration,
}

impl Crew {
    pub fn new(programs: &[Program]) -> Self {
        let team = |program: &Program| {
            let varies = |name: &&str| program.params.get(name).is_none() && *name != "arm";
            let placeholders = program.placeholders().filter(varies).map(Into::into).collect();
            Team { placeholders, idle: Vec::new(), habits: Habits::default() }
        };
        Self(programs.iter().map(team).collect())
    }

    /// Settles every task, a worker at a time, so that a slot keeps only one core busy.
    pub fn run(&mut self, slot: &mut Slot, tasks: &[Task]) -> Result<(), Halt> {
        let mut groups: Vec<(usize, Key, Vec<&Task>)> = Vec::new();
        for task in tasks {
            let names = &self.0[task.program].placeholders;
            let key: Key = names.iter().map(|name| task.units[0].lookup(name)).collect();
            match groups.iter_mut().find(|group| group.0 == task.program && group.1 == key) {
                Some(group) => group.2.push(task),
                None => groups.push((task.program, key, vec![task])),
            }
        }
        groups.iter().try_for_each(|(program, key, tasks)| self.0[*program].run(slot, key, tasks))
    }

    /// Ends the workers by the end of their input, and by signals if that is not enough.
    pub fn dismiss(self, slot: &mut Slot) {
        let workers = self.0.into_iter().flat_map(|team| team.idle);
        dismiss(workers.map(|(_, worker)| worker.child).collect(), slot);
    }
}

fn dismiss(mut children: Vec<Child>, slot: &mut Slot) {
    children.iter_mut().for_each(Child::close_input);
    let since = Instant::now();
    let mut log = |_, bytes: &[u8]| slot.folder.log_bare(bytes);
    for child in &mut children {
        while !child.is_over() && since.elapsed() < GRACE && child.pump(TICK, &mut log).is_ok() {}
    }
    Child::terminate_all(children, &mut log);
}

impl Team {
    fn run(&mut self, slot: &mut Slot, key: &Key, mut tasks: &[&Task]) -> Result<(), Halt> {
        while let Some(first) = tasks.first() {
            slot.go_on()?;
            let worker = self.worker_for(slot, key, first)?;
            // Answers that are held back would be lost with a crash, and the wrong unit blamed.
            let block = if self.habits.answers_at_end() { &tasks[..1] } else { tasks };
            let (settled, survivor) = exchange::run(slot, worker, block, &mut self.habits)?;
            self.idle.extend(survivor.map(|worker| (key.clone(), worker)));
            tasks = &tasks[settled..];
            if self.habits.answers_at_end() {
                warn_of_late_answers(slot, slot.program(first))?;
            }
        }
        Ok(())
    }

    fn worker_for(&mut self, slot: &mut Slot, key: &Key, task: &Task) -> Result<Worker, Halt> {
        if let Some(at) = self.idle.iter().position(|(known, _)| known == key) {
            let (_, mut worker) = self.idle.remove(at);
            // No unit is to blame for a death between jobs.
            if !worker.child.check_exit()? {
                return Ok(worker);
            }
            dismiss(vec![worker.child], slot);
        } else if self.idle.len() >= MOST_WORKERS {
            dismiss(vec![self.idle.remove(0).1.child], slot);
        }
        let program = slot.program(task);
        let call = Invocation { program, units: &task.units, out: slot.folder.new_out(program)? };
        let words = call.words();
        let child = Child::spawn(call.command(&words, &slot.setup.root), Role::Fed)
            .map_err(|error| cannot_start(program, &words, error))?;
        let (lines, tail) = Default::default();
        Ok(Worker { child, lines, tail, starting: true, pace: Duration::ZERO })
    }
}

fn warn_of_late_answers(slot: &Slot, program: &Program) -> Result<(), Halt> {
    let warning = |consequence| {
        format!(
            "the worker of arm {} answers only at the end of its input, so {consequence}. Answer \
             each line as it comes, and flush: in Python, print(json.dumps(row), flush=True)",
            program.arm
        )
    };
    if program.reads_usage {
        return Err(Halt::Broken(warning("its units cannot be measured")));
    }
    slot.board.post([Report::Notice(warning("it is started again for each unit"))]);
    Ok(())
}
