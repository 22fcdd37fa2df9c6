//! The stack of the program's calls.

use slalom_compile::script::{Call, Note, Operand, Step};
use slalom_model::SiteKind;
use slalom_model::formula::Sort;

use super::{Follower, Frame, Stop};
use crate::tracer::log::Kind;
use crate::tracer::memory::span;
use crate::tracer::terms::Term;

/// The most registers of all calls together.
const MAX_REGISTERS: usize = 4 << 20;

impl Frame {
    /// Stands for the runtime, which calls the program.
    pub const OUTSIDE: Self =
        Self { routine: u32::MAX, next: 0, base: 0, first_local: 0, result: None };
}

impl Follower<'_> {
    pub(super) fn call(&mut self, routine: u64, call: &Call) -> Result<(), Stop> {
        let callee = self.script.routines.get(routine as usize).ok_or(Stop::Lost)?;
        let base = self.registers.len();
        let end = base + callee.registers as usize;
        if end + self.callers.len() > MAX_REGISTERS {
            return Err(Stop::Lost);
        }
        self.registers.resize(end, Term::truth(false));
        self.steps_done += u64::from(callee.registers) / 8;
        for (index, &argument) in call.arguments.iter().enumerate() {
            if index < callee.parameters as usize {
                self.registers[base + index] = self.get(argument);
            } else if !self.get(argument).is_concrete() {
                self.lose();
            }
        }
        let (routine, first_local) = (routine as u32, self.locals.len());
        let frame = Frame { routine, next: 0, base, first_local, result: call.result };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    pub(super) fn call_address(&mut self, address: Operand, call: &Call) -> Result<(), Stop> {
        self.pin(self.get(address));
        if let Some(result) = call.result {
            self.set(result, Term::truth(false));
        }
        let arguments: Vec<_> = call.arguments.iter().map(|&one| self.get(one)).collect();
        if let Some((Kind::Event(SiteKind::Entry), _)) = self.log.peek() {
            self.log.advance();
        }
        match self.log.peek() {
            Some((Kind::Note(Note::Enter), entry)) => return self.call(entry.left, call),
            _ => self.hand_over(&arguments, true),
        }
        Ok(())
    }

    /// Starts a routine that the script did not call. The current step is done again afterwards.
    pub(super) fn interrupt(&mut self, routine: u64) -> Result<(), Stop> {
        let first = self.script.routines.get(routine as usize).and_then(|one| one.steps.first());
        if !matches!(first, Some(Step::Enter)) || self.constants.len() < self.script.constants.len()
        {
            return Err(Stop::Lost);
        }
        self.frame.next = self.frame.next.saturating_sub(1);
        self.call(routine, &Call { arguments: Vec::new(), result: None })
    }

    /// Goes to a marked step of the innermost call of a routine.
    pub(super) fn unwind(&mut self, routine: u64, step: u64) -> Result<(), Stop> {
        let steps = &self.script.routines.get(routine as usize).ok_or(Stop::Lost)?.steps;
        let Some(Step::Mark) = steps.get(step as usize) else { return Err(Stop::Lost) };
        while u64::from(self.frame.routine) != routine {
            self.end_call(None)?;
        }
        self.frame.next = step as u32;
        Ok(())
    }

    pub(super) fn end_call(&mut self, value: Option<Term>) -> Result<(), Stop> {
        let ended = std::mem::replace(&mut self.frame, self.callers.pop().ok_or(Stop::Lost)?);
        self.registers.truncate(ended.base);
        self.locals.drain(ended.first_local..).for_each(|local| self.memory.destroy(local));
        if let (Some(register), Some(value)) = (ended.result, value) {
            self.set(register, value);
        }
        Ok(())
    }

    /// Takes the note of a new local's address.
    pub(super) fn local(&mut self, size: u64) -> Result<Term, Stop> {
        let address = self.take_value(Sort::Bits(self.script.address_width))?;
        self.memory.create(span(address.bits as u64, size));
        self.locals.push(address.bits as u64);
        Ok(address)
    }
}
