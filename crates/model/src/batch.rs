//! Inputs on their way to an executor.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Detail, Fuel, Limit, Limits, Outcome, Run, SiteId, Termination, ValueType, WarmUp};

/// What a program reads once an input's bytes have run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tail {
    /// Nothing: the run ends, as it does when a test is replayed.
    Stop,
    /// This byte, for ever. A value that straddles the end is completed with it.
    Fill(u8),
    /// Values drawn from the batch's [`Domains`] with this seed. A value that straddles the end
    /// is drawn whole.
    Draw(u64),
}

/// How an input's bytes turn into values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// Each read takes its type's size, least significant byte first.
    #[default]
    Bytes,
    /// Each read takes one [`Literal`](crate::Literal). The input limit still counts the sizes
    /// of the types that are read.
    Literals,
}

/// The bit patterns `low`, `low + 1`, ... `low + span`, wrapping around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[repr(C)]
pub struct Range {
    /// The first.
    pub low: u64,
    /// How many follow it.
    pub span: u64,
}

/// For each read site, the ranges that [`Tail::Draw`] takes its values from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domains {
    /// [`Domains::CHOICES`] equally likely ranges for each reader. Readers past the end get zero.
    pub ranges: Vec<[Range; Self::CHOICES]>,
}

impl Domains {
    /// The ranges of one reader. Repeating a range makes it more likely.
    pub const CHOICES: usize = 16;

    /// Draws the next value's bits and advances `state`, which starts as the seed. The runtime
    /// does the same. A 128-bit value is the draw, sign-extended.
    pub fn draw(&self, reader: u32, ty: ValueType, state: &mut u64) -> u128 {
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (*state ^ (*state >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let random = mixed ^ (mixed >> 32);
        let choice = (random >> 60) as usize;
        let range = self.ranges.get(reader as usize).map_or_else(Range::default, |all| all[choice]);
        let offset = match range.span {
            span @ ..=0xffff_fffe => ((random & 0xffff_ffff) * (span + 1)) >> 32,
            u64::MAX => random.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            span => random.wrapping_mul(0x9e37_79b9_7f4a_7c15) % (span + 1),
        };
        crate::Value::new(ty, range.low.wrapping_add(offset) as i64 as u128).bits
    }
}

/// One input of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request<'a> {
    /// What the program reads first.
    pub bytes: &'a [u8],
    /// What it reads after them.
    pub tail: Tail,
}

/// What a harness of call sequences is to do otherwise than its input says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repair {
    /// The number of a block among those that the run's arguments have.
    pub block: u32,
    /// The bytes that are added to that block.
    pub room: u32,
    /// Whether those repeat its own, as valid pointers must, and are not zeroes.
    pub repeats: bool,
    /// Whether no pointer is left out.
    pub has_no_nulls: bool,
}

/// Inputs to be run in order, under the same limits.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The bounds on each run.
    pub limits: Limits,
    /// Whether a run goes on past the trace limit, reporting only what it reaches and reads.
    pub past_trace: bool,
    /// Whether a run finds the top of its stack used, as the loader leaves it in a plain build.
    pub used_stack: bool,
    /// Whether the counters build gives an event for each outcome that a run has had, whose left
    /// operand is the hit count modulo 256.
    pub lists_hits: bool,
    /// Which faults the replay build is to describe.
    pub detail: Detail,
    /// How the calls are repaired.
    pub repair: Repair,
    /// Whether a generated harness notes what each call leaves in memory, and any other program
    /// what it prints.
    pub observes: bool,
    /// Whether the date is set far back, so that what depends on it differs.
    pub shifts_clock: bool,
    /// The index of the mutant that the mutants build is to be.
    pub mutant: Option<u32>,
    /// Whether each input is for the harness's custom mutator, and not for its entry. The runtime's
    /// `mutator.c` has the format.
    pub mutates: bool,
    /// Whether the formula build goes on past each guard: a branch whose other way ends the program at
    /// once, or an assumption.
    pub skips_guards: bool,
    /// Whether the events build logs nothing for its tables of conditions, and remembers their results.
    pub skims: bool,
    /// The warm-up for this batch and for later ones that name none. Runs that decide what an input
    /// does never have one.
    pub warm_up: Option<Arc<WarmUp>>,
    /// How the inputs are encoded.
    pub encoding: Encoding,
    /// What [`Tail::Draw`] draws from. Executors tell a change by the pointer.
    pub domains: Arc<Domains>,
    bytes: Vec<u8>,
    /// Each input's end in `bytes`, and its tail.
    inputs: Vec<(usize, Tail)>,
}

impl Batch {
    /// An empty batch.
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// Adds an input, and returns its copy of the bytes to be changed in place.
    #[inline]
    pub fn push(&mut self, bytes: &[u8], tail: Tail) -> &mut [u8] {
        self.push_with(tail, |all| all.extend_from_slice(bytes))
    }

    /// Adds the input that `append` adds to the end of the vector that it is given.
    #[inline]
    pub fn push_with(&mut self, tail: Tail, append: impl FnOnce(&mut Vec<u8>)) -> &mut [u8] {
        let start = self.bytes.len();
        append(&mut self.bytes);
        self.inputs.push((self.bytes.len(), tail));
        &mut self.bytes[start..]
    }

    /// The input at `index`, which must be below [`Batch::len`].
    #[inline]
    pub fn get(&self, index: usize) -> Request<'_> {
        let start = index.checked_sub(1).map_or(0, |previous| self.inputs[previous].0);
        let (end, tail) = self.inputs[index];
        Request { bytes: &self.bytes[start..end], tail }
    }

    /// The inputs, in order.
    pub fn iter(&self) -> impl Iterator<Item = Request<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// A batch with the same limits, and the inputs at these indices.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut chosen = Self { warm_up: self.warm_up.clone(), ..Self::new(self.limits) };
        for request in indices.into_iter().map(|index| self.get(index)) {
            chosen.push(request.bytes, request.tail);
        }
        chosen
    }

    /// The same batch without its first `count` inputs.
    pub fn skip(&self, count: usize) -> Self {
        let Self { bytes, inputs, .. } = self.select(count..self.len());
        Self { bytes, inputs, ..self.clone() }
    }

    /// The number of inputs.
    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    /// Whether there is no input.
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    /// The bytes of all inputs together.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Removes the inputs and keeps the settings.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.inputs.clear();
    }

    /// The last site of a run that was ended at the limit on trace, input or stack, unless this
    /// batch's limit on the trace was lower than the `ordinary` one, or could be passed.
    pub fn overrun(&self, run: &Run<'_>, ordinary: &Limits) -> Option<SiteId> {
        let is_overrun = match run.ending.termination {
            Termination::Limit(Limit::Trace) => self.limits.trace >= ordinary.trace,
            Termination::Limit(Limit::InputBytes | Limit::StackDepth) => true,
            _ => false,
        };
        run.last.filter(|_| is_overrun && !self.past_trace).map(Outcome::site)
    }

    /// After how many events a run is ended, and which limit that is.
    pub fn step_limit(&self) -> (Fuel, Limit) {
        let trace = Fuel(self.limits.trace.into());
        if self.past_trace || self.limits.steps < trace {
            (self.limits.steps, Limit::Steps)
        } else {
            (trace, Limit::Trace)
        }
    }
}
