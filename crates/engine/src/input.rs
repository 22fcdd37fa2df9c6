//! Inputs with the types that a run gave them, and whole traces.

use std::ops::Range;

use slalom_model::{Event, Program, Run, SiteKind, Termination, Value, ValueType};

/// A value as a number that can be stepped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

/// The place of one value in an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub offset: u32,
    pub ty: ValueType,
    /// The site that read it, as a number among the readers.
    pub reader: u32,
    /// The index of its read among the run's events.
    pub event: u32,
}

impl Field {
    pub fn range(&self) -> Range<usize> {
        self.offset as usize..self.offset as usize + self.ty.size()
    }

    #[inline]
    pub fn bits(&self, bytes: &[u8]) -> u128 {
        bytes[self.range()].iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }

    #[inline]
    pub fn set_bits(&self, bytes: &mut [u8], bits: u128) {
        for (to, from) in bytes[self.range()].iter_mut().zip(bits.to_le_bytes()) {
            *to = from;
        }
    }

    pub fn number(&self, bytes: &[u8]) -> Number {
        Number::from_bits(self.ty, self.bits(bytes))
    }

    /// Stores a number, converted to the field's type. Integers wrap.
    pub fn set_number(&self, bytes: &mut [u8], number: Number) {
        self.set_bits(bytes, number.bits_as(self.ty));
    }
}

impl Number {
    /// The number that a program reads from these bits.
    pub fn from_bits(ty: ValueType, bits: u128) -> Self {
        match ty {
            ValueType::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            ValueType::F64 => Self::Float(f64::from_bits(bits as u64)),
            _ => Self::Integer(Value::new(ty, bits).integer()),
        }
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    /// The bits of this number in type `ty`; for integers, also those above its width.
    pub fn bits_as(self, ty: ValueType) -> u128 {
        match (ty, self) {
            (ValueType::F32, _) => (self.as_f64() as f32).to_bits().into(),
            (ValueType::F64, _) => self.as_f64().to_bits().into(),
            (_, Self::Integer(integer)) => integer as u128,
            (_, Self::Float(float)) => float.round() as i128 as u128,
        }
    }

    /// The sum. An integer takes the nearest whole step, in integer arithmetic.
    pub fn plus(self, step: f64) -> Self {
        match self {
            Self::Integer(integer) => Self::Integer(integer.wrapping_add(step.round() as i128)),
            Self::Float(float) => Self::Float(float + step),
        }
    }
}

/// The bytes that a run read, filler included, split into values as far as its trace goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Input {
    pub bytes: Vec<u8>,
    pub fields: Vec<Field>,
}

impl Input {
    /// What `events` read.
    pub fn read_by(program: &Program, events: &[Event]) -> Self {
        let mut input = Self::default();
        for (index, event) in events.iter().enumerate() {
            if let SiteKind::Read { ty, reader } = program.site(event.outcome).kind {
                let offset = input.bytes.len() as u32;
                input.fields.push(Field { offset, ty, reader, event: index as u32 });
                let bits = u128::from(event.right) << 64 | u128::from(event.left);
                Value::new(ty, bits).encode(&mut input.bytes);
            }
        }
        input
    }

    /// The fields that were read before the event at `index`.
    pub fn fields_before(&self, index: usize) -> &[Field] {
        &self.fields[..self.fields.partition_point(|field| (field.event as usize) < index)]
    }
}

/// The fields of `times` loop iterations from `start`: up to where its reader has come that often.
pub(crate) fn iteration(fields: &[Field], start: usize, times: usize) -> Option<Range<usize>> {
    let reader = fields.get(start)?.reader;
    let mut repeats = (start..fields.len()).filter(|&index| fields[index].reader == reader);
    repeats.nth(times).map(|end| start..end)
}

/// A run that is kept.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    pub input: Input,
    pub events: Vec<Event>,
    pub termination: Termination,
}

impl Trace {
    /// The part of `run` within its trace limit.
    pub fn of(program: &Program, run: &Run<'_>) -> Self {
        let whole = run.steps == run.events.len() as u64;
        let cut = Termination::Limit(slalom_model::Limit::Trace);
        Self {
            input: Input::read_by(program, run.events),
            events: run.events.to_vec(),
            termination: if whole { run.ending.termination } else { cut },
        }
    }
}
