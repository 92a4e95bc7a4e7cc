//! One array on the host and on the device, element by element, as the OpenACC specification has it.

use std::ops::Range;

use crate::program::{Clause, Part};

const N: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// A read gives another value than it would with one shared memory.
    WrongValue,
    Absent,
    PartlyPresent,
    OutsideMapping,
    FreedWhileMapped,
    Race,
}

/// None is the host's own thread.
pub type Queue = Option<u8>;

#[derive(Clone, Copy, PartialEq)]
pub enum Counter {
    Structured,
    Dynamic,
}

/// Each value is the number of the write that made it.
#[derive(Default)]
pub struct Array {
    writes: usize,
    latest: [usize; 2 * N],
    host: [Option<usize>; 2 * N],
    device: [Option<usize>; 2 * N],
    mappings: Vec<Mapping>,
    allocations: usize,
    pending: Vec<Work>,
    /// The wrong reads since the caller last cleared it. The program goes on after one.
    pub read_wrongly: bool,
}

struct Mapping {
    memory: Memory,
    range: Range<usize>,
    counters: [usize; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    Host,
    Device { allocation: usize },
}

/// An access that is queued and may not have happened yet.
struct Work {
    memory: Memory,
    range: Range<usize>,
    writes: bool,
    /// The queues whose later work runs after it.
    before: Vec<u8>,
}

impl Part {
    fn range(self) -> Range<usize> {
        match self {
            Part::Whole => 0..2 * N,
            Part::Lower => 0..N,
            Part::Upper => N..2 * N,
            Part::Interior => 1..2 * N - 1,
            Part::First => 0..1,
            Part::Last => 2 * N - 1..2 * N,
        }
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Array {
    pub fn zeroed() -> Self {
        Self { host: [Some(0); 2 * N], ..Self::default() }
    }

    fn find(&self, part: Part) -> Result<Option<usize>, Fault> {
        let range = part.range();
        match self.mappings.iter().enumerate().find(|(_, mapping)| overlap(&mapping.range, &range)) {
            Some((_, mapping)) if range.start < mapping.range.start || range.end > mapping.range.end => {
                Err(Fault::PartlyPresent)
            }
            found => Ok(found.map(|(index, _)| index)),
        }
    }

    fn touch(&mut self, memory: Memory, range: Range<usize>, writes: bool, queue: Queue) -> Result<(), Fault> {
        let races = |work: &Work| {
            let is_ordered = queue.is_some_and(|queue| work.before.contains(&queue));
            work.memory == memory && overlap(&work.range, &range) && (writes || work.writes) && !is_ordered
        };
        if self.pending.iter().any(races) {
            return Err(Fault::Race);
        }
        self.pending.extend(queue.map(|queue| Work { memory, range, writes, before: vec![queue] }));
        Ok(())
    }

    fn copy(&mut self, device: Memory, range: Range<usize>, to_device: bool, queue: Queue) -> Result<(), Fault> {
        self.touch(Memory::Host, range.clone(), !to_device, queue)?;
        self.touch(device, range.clone(), to_device, queue)?;
        let (from, to) = if to_device { (&self.host, &mut self.device) } else { (&self.device, &mut self.host) };
        to[range.clone()].copy_from_slice(&from[range]);
        Ok(())
    }

    /// `mapped` is the section through which a kernel reaches the array, or None for host code.
    pub fn access(&mut self, part: Part, mapped: Option<Part>, writes: bool, queue: Queue) -> Result<(), Fault> {
        let mut memory = Memory::Host;
        if let Some(mapped) = mapped {
            let index = self.find(mapped)?.ok_or(Fault::Absent)?;
            if self.find(part) != Ok(Some(index)) {
                return Err(Fault::OutsideMapping);
            }
            memory = self.mappings[index].memory;
        }
        let values = if mapped.is_some() { &mut self.device } else { &mut self.host };
        if writes {
            self.writes += 1;
            self.latest[part.range()].fill(self.writes);
            values[part.range()].fill(Some(self.writes));
        } else {
            self.read_wrongly |= part.range().any(|index| values[index] != Some(self.latest[index]));
        }
        self.touch(memory, part.range(), writes, queue)
    }

    pub fn enter(&mut self, clause: Clause, part: Part, counter: Counter, queue: Queue) -> Result<(), Fault> {
        let index = match self.find(part)? {
            Some(index) => index,
            None if clause == Clause::Present => return Err(Fault::Absent),
            None => {
                self.allocations += 1;
                let memory = Memory::Device { allocation: self.allocations };
                self.mappings.push(Mapping { memory, range: part.range(), counters: [0; 2] });
                self.device[part.range()].fill(None);
                if matches!(clause, Clause::Copy | Clause::CopyIn) {
                    self.copy(memory, part.range(), true, queue)?;
                }
                self.mappings.len() - 1
            }
        };
        self.mappings[index].counters[counter as usize] += 1;
        Ok(())
    }

    pub fn exit(&mut self, clause: Clause, part: Part, counter: Counter, all: bool, queue: Queue) -> Result<(), Fault> {
        let Some(index) = self.find(part)? else { return Ok(()) };
        let count = &mut self.mappings[index].counters[counter as usize];
        *count = if all { 0 } else { count.saturating_sub(1) };
        if self.mappings[index].counters == [0; 2] {
            let Mapping { memory, range, .. } = self.mappings.remove(index);
            if matches!(clause, Clause::Copy | Clause::CopyOut) {
                self.copy(memory, part.range(), false, queue)?;
            }
            self.touch(memory, range, true, queue)?;
        }
        Ok(())
    }

    pub fn update(&mut self, part: Part, to_device: bool, if_present: bool, queue: Queue) -> Result<(), Fault> {
        match self.find(part)? {
            Some(index) => self.copy(self.mappings[index].memory, part.range(), to_device, queue),
            None if if_present => Ok(()),
            None => Err(Fault::Absent),
        }
    }

    /// `waiter` waits for one queue, or for all.
    pub fn wait(&mut self, queue: Option<u8>, waiter: Queue) {
        let is_awaited = |work: &Work| queue.is_none_or(|queue| work.before.contains(&queue));
        match waiter {
            Some(waiter) => {
                self.pending.iter_mut().filter(|work| is_awaited(work)).for_each(|work| work.before.push(waiter))
            }
            None => self.pending.retain(|work| !is_awaited(work)),
        }
    }

    pub fn reallocate(&mut self) -> Result<(), Fault> {
        if !self.mappings.is_empty() {
            return Err(Fault::FreedWhileMapped);
        }
        *self = Self::zeroed();
        Ok(())
    }
}
