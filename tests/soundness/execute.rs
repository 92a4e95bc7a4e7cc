//! Runs a program on every input, and notes what goes wrong.

use std::collections::HashSet;
use std::ops::ControlFlow;

use crate::memory::{Array, Counter, Fault, Queue};
use crate::program::{Action, Block, Clause, Mode, Operand, Part, Program, Section, Source, Test};

#[derive(Default)]
pub struct Outcome {
    /// Each with the first line of its statement, and its array in the main program.
    pub faults: HashSet<(usize, usize, Fault)>,
    /// The uses of an array after a fault that leaves its behavior undefined.
    pub undefined: HashSet<(usize, usize)>,
    /// The first line of each statement that runs.
    pub reached: HashSet<usize>,
}

pub fn execute(program: &Program) -> Outcome {
    let mut outcome = Outcome::default();
    for flags in [[false, false], [false, true], [true, false], [true, true]] {
        for rounds in 0..4 {
            let arrays = [Some(Array::zeroed()), Some(Array::zeroed())];
            let mut run = Run { program, outcome: &mut outcome, flags, rounds, arrays, swapped: false };
            let _ = run.block(program.procedures.last().unwrap());
        }
    }
    outcome
}

struct Run<'a> {
    program: &'a Program,
    outcome: &'a mut Outcome,
    flags: [bool; 2],
    rounds: usize,
    /// None once its behavior is undefined. The other array goes on.
    arrays: [Option<Array>; 2],
    /// The running procedure got the arrays in the other order.
    swapped: bool,
}

impl Mode {
    fn queue(self) -> Queue {
        if let Mode::Async(queue) = self { Some(queue) } else { None }
    }
}

impl Run<'_> {
    fn holds(&self, test: Test) -> bool {
        self.flags[test.flag] == test.value
    }

    fn is_on(&self, mode: Mode) -> bool {
        !matches!(mode, Mode::If(test) if !self.holds(test))
    }

    fn apply(&mut self, line: usize, array: usize, step: impl FnOnce(&mut Array) -> Result<(), Fault>) {
        let index = array ^ usize::from(self.swapped);
        let Some(array) = &mut self.arrays[index] else {
            self.outcome.undefined.insert((line, index));
            return;
        };
        let result = step(array);
        if std::mem::take(&mut array.read_wrongly) {
            self.outcome.faults.insert((line, index, Fault::WrongValue));
        }
        if let Err(fault) = result {
            self.outcome.faults.insert((line, index, fault));
            self.arrays[index] = None;
        }
    }

    fn open(&mut self, line: usize, clause: Clause, Section { array, part }: Section, queue: Queue) {
        self.apply(line, array, |array| array.enter(clause, part, Counter::Structured, queue));
    }

    fn close(&mut self, line: usize, clause: Clause, Section { array, part }: Section, queue: Queue) {
        self.apply(line, array, |array| array.exit(clause, part, Counter::Structured, false, queue));
    }

    fn kernel(&mut self, line: usize, target: Operand, source: Source, is_implicit: bool, mode: Mode) {
        let (on_device, queue) = (self.is_on(mode), mode.queue());
        let mut clauses = vec![(target.clause, target.section)];
        if let Source::Other(clause, part) = source {
            clauses.push((clause, Section { array: 1 - target.section.array, part }));
        }
        if is_implicit {
            clauses.iter_mut().for_each(|(clause, section)| (*clause, section.part) = (Clause::Copy, Part::Whole));
        }
        let mapped = if on_device { &clauses[..] } else { &[] };
        mapped.iter().for_each(|&(clause, section)| self.open(line, clause, section, queue));
        let read = clauses.last().filter(|_| !matches!(source, Source::Nothing)).map(|(_, section)| (*section, false));
        for (Section { array, part }, writes) in read.into_iter().chain([(clauses[0].1, true)]) {
            self.apply(line, array, |array| array.access(target.used, on_device.then_some(part), writes, queue));
        }
        mapped.iter().for_each(|&(clause, section)| self.close(line, clause, section, queue));
    }

    /// Breaks at a `return`.
    fn block(&mut self, block: &Block) -> ControlFlow<()> {
        block.iter().try_for_each(|statement| self.action(statement.line, &statement.action))
    }

    fn action(&mut self, line: usize, action: &Action) -> ControlFlow<()> {
        self.outcome.reached.insert(line);
        match *action {
            Action::Read(Section { array, part }) | Action::Write(Section { array, part }) => {
                self.apply(line, array, |array| array.access(part, None, matches!(action, Action::Write(_)), None));
            }
            Action::Kernel { target, source, is_implicit, mode } => {
                self.kernel(line, target, source, is_implicit, mode)
            }
            Action::Data(_, Some(test), ref body) if !self.holds(test) => self.block(body)?,
            Action::Data(Operand { clause, section, .. }, _, ref body) => {
                self.open(line, clause, section, None);
                self.block(body)?;
                self.close(line, clause, section, None);
            }
            Action::Enter(_, mode) | Action::Exit { mode, .. } | Action::Update { mode, .. } if !self.is_on(mode) => {}
            Action::Enter(Operand { clause, section, .. }, mode) => {
                self.apply(line, section.array, |it| it.enter(clause, section.part, Counter::Dynamic, mode.queue()));
            }
            Action::Exit { operand: Operand { clause, section: Section { array, part }, .. }, finalize, mode } => {
                self.apply(line, array, |it| it.exit(clause, part, Counter::Dynamic, finalize, mode.queue()));
            }
            Action::Update { section, to_device, if_present, mode } => {
                self.apply(line, section.array, |it| it.update(section.part, to_device, if_present, mode.queue()));
            }
            Action::Wait(queue) => self.arrays.iter_mut().flatten().for_each(|it| it.wait(queue, None)),
            Action::Join(queue) => {
                self.arrays.iter_mut().flatten().for_each(|it| it.wait(Some(queue), Some(3 - queue)))
            }
            Action::Reallocate(array) => {
                self.apply(line, array, |array| array.access(Part::Whole, None, true, None));
                self.apply(line, array, Array::reallocate);
            }
            Action::SetFlag(Test { flag, value }) => self.flags[flag] = value,
            Action::If(test, ref yes, ref no) => self.block(if self.holds(test) { yes } else { no })?,
            Action::Loop(rounds, ref body) => (0..rounds.unwrap_or(self.rounds)).try_for_each(|_| self.block(body))?,
            Action::Call { procedure, swap } => {
                self.swapped ^= swap;
                let _ = self.block(&self.program.procedures[procedure]);
                self.swapped ^= swap;
            }
            Action::ReturnIf(test) if self.holds(test) => return ControlFlow::Break(()),
            Action::ReturnIf(_) => {}
        }
        ControlFlow::Continue(())
    }
}
