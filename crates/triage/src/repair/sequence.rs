//! A failing sequence of calls, and the experiments that can be made on it.

use slalom_harness::{Call, Library, Transcript};
use slalom_model::{ExecError, Fuel, Repair, Request, Tail, Value, ValueType, bytes_of};

use crate::decode::blocks;
use crate::{Bug, Case, Reproducer, Trial};

/// The steps that an experiment gets beside those of the case, since it may have another call.
const SPARE_STEPS: Fuel = Fuel(200_000);

/// The values of each call, starting with its id.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Sequence(pub Vec<Vec<Value>>);

impl Sequence {
    fn new(values: &[Value], transcript: &Transcript) -> Self {
        let starts: Vec<_> = transcript.calls.iter().filter_map(|call| call.start).collect();
        let (mut calls, mut offset) = (Vec::<Vec<_>>::new(), 0);
        for &value in values {
            if transcript.end == Some(offset) {
                break;
            }
            calls.extend(starts.contains(&offset).then(Vec::new));
            calls.last_mut().into_iter().for_each(|call| call.push(value));
            offset += value.ty.size();
        }
        Self(calls)
    }

    /// The same calls with one letter in the place of every searched byte.
    pub fn plain(&self) -> Self {
        let mut plain = self.clone();
        let bytes = plain.0.iter_mut().flatten().filter(|value| value.ty == ValueType::Untyped);
        bytes.for_each(|value| *value = Value::new(ValueType::Untyped, b'A'.into()));
        plain
    }

    /// The call and the place of each value that is no id, no byte and no length.
    pub fn numbers(&self) -> Vec<(usize, usize)> {
        let of_call = |(index, call): (usize, &Vec<Value>)| {
            let is_number = |&place: &usize| {
                call[place].ty != ValueType::Untyped
                    && blocks(call).all(|block| block.start != place + 1)
            };
            Vec::from_iter((1..call.len()).filter(is_number).map(|place| (index, place)))
        };
        self.0.iter().enumerate().flat_map(of_call).collect()
    }
}

/// The shortest sequence so far that shows a bug.
pub(super) struct Judge<'a> {
    reproducer: &'a mut Reproducer,
    pub library: &'a Library,
    pub case: Case,
    pub sequence: Sequence,
    pub transcript: Transcript,
    steps: Fuel,
}

impl<'a> Judge<'a> {
    pub fn new(
        reproducer: &'a mut Reproducer,
        library: &'a Library,
        case: &Case,
    ) -> Result<Option<Self>, ExecError> {
        let (sequence, transcript) = (Sequence(vec![case.values.clone()]), Transcript::default());
        let steps =
            case.bug.steps_to_show() + if case.bug.is_hang() { Fuel(0) } else { SPARE_STEPS };
        let mut judge =
            Self { reproducer, library, case: case.clone(), sequence, transcript, steps };
        Ok(judge.take(&judge.sequence.clone())?.then_some(judge))
    }

    /// Runs a sequence, after which zeroes end it.
    pub fn run(&mut self, sequence: &Sequence, repair: Repair) -> Result<Trial, ExecError> {
        let bytes = bytes_of(sequence.0.iter().flatten().copied());
        self.reproducer.retry(
            &self.case.bug,
            Request { bytes: &bytes, tail: Tail::Fill(0) },
            self.steps,
            repair,
        )
    }

    /// Whether a sequence shows the bug.
    pub fn shows(&mut self, sequence: &Sequence, repair: Repair) -> Result<bool, ExecError> {
        Ok(self.run(sequence, repair)?.bugs.iter().any(|bug| bug.id == self.case.bug.id))
    }

    /// Whether a sequence shows the same overrun, or any other of the block that is repaired.
    pub fn overruns(&mut self, sequence: &Sequence, repair: Repair) -> Result<bool, ExecError> {
        let Trial { notes, bugs, .. } = self.run(sequence, repair)?;
        let mut blocks = Transcript::read(&notes).calls.into_iter().flat_map(|call| call.blocks);
        let address = blocks.find(|it| it.number == repair.block).map(|it| it.address);
        let is_same = |bug: &Bug| bug.id == self.case.bug.id && bug.kind == self.case.bug.kind;
        Ok(bugs.iter().any(|bug| is_same(bug) || Some(bug.report.object) == address))
    }

    /// Goes on with a sequence if it shows the bug.
    pub fn take(&mut self, sequence: &Sequence) -> Result<bool, ExecError> {
        let Trial { values, notes, bugs } = self.run(sequence, Repair::default())?;
        let Some(mut bug) = bugs.into_iter().find(|bug| bug.id == self.case.bug.id) else {
            return Ok(false);
        };
        bug.exit_status = self.case.bug.exit_status;
        self.transcript = Transcript::read(&notes);
        self.sequence = Sequence::new(&values, &self.transcript);
        self.case = Case { bug, values, notes };
        Ok(true)
    }

    /// Removes every call that the bug can do without.
    pub fn cut(&mut self) -> Result<(), ExecError> {
        let calls = self.sequence.0.iter().zip(&self.transcript.calls);
        let made = Sequence(calls.filter(|it| it.1.is_made).map(|it| it.0.clone()).collect());
        if made != self.sequence {
            self.take(&made)?;
        }
        loop {
            let count = self.sequence.0.len();
            for index in (0..count).rev() {
                let mut shorter = self.sequence.clone();
                if index < shorter.0.len() && shorter.0.len() > 1 {
                    shorter.0.remove(index);
                    self.take(&shorter)?;
                }
            }
            if self.sequence.0.len() >= count {
                return Ok(());
            }
        }
    }

    /// The call in which the bug shows.
    pub fn failing(&self) -> Option<&Call> {
        let id =
            self.case.bug.stack.iter().rev().find_map(|frame| self.library.id(&frame.function));
        self.transcript
            .made()
            .rfind(|call| Some(call.id) == id)
            .or(self.transcript.made().next_back())
    }

    /// Whether the bug also shows with plain bytes in the place of all that were searched.
    pub fn ignores_bytes(&mut self) -> Result<bool, ExecError> {
        let plain = self.sequence.plain();
        Ok(plain == self.sequence || self.shows(&plain, Repair::default())?)
    }

    /// The values of a call of a function with the plainest arguments.
    pub fn plain_call(&mut self, id: u32) -> Result<Option<Vec<Value>>, ExecError> {
        let trial = self
            .run(&Sequence(vec![vec![Value::new(ValueType::U32, id.into())]]), Repair::default())?;
        Ok(Sequence::new(&trial.values, &Transcript::read(&trial.notes)).0.into_iter().next())
    }

    /// Whether a sequence calls a function, and nothing goes wrong in it.
    pub fn is_repaired_by(&mut self, sequence: &Sequence, id: u32) -> Result<bool, ExecError> {
        let trial = self.run(sequence, Repair::default())?;
        Ok(trial.bugs.is_empty() && self.has_calls_of(&trial, id))
    }

    /// Whether a trial calls a function as often as the case does.
    pub fn has_calls_of(&self, trial: &Trial, id: u32) -> bool {
        let count =
            |transcript: &Transcript| transcript.made().filter(|call| call.id == id).count();
        count(&Transcript::read(&trial.notes)) >= count(&self.transcript)
    }
}
