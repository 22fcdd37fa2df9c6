//! Programs written as Rust functions, so that the search is tested without a compiler.

#![allow(dead_code, reason = "each test crate uses a part of it")]

use std::ops::ControlFlow;

use slalom_model::search::{Aim, Config, Strategy};
use slalom_model::{
    Batch, Collector, Comparison, Encoding, Event, ExecError, Executor, Limit, Limits, Location,
    Operands, Outcome, Predicate, Program, Request, Run, Site, SiteId, SiteKind, Tail, Termination,
    Value, ValueType,
};

/// A program's code. An error ends the run, and so does returning.
pub type Main = fn(&mut Machine<'_>) -> Result<(), Termination>;

fn site(kind: SiteKind, is_branch: bool) -> Site {
    Site { kind, location: Location::default(), after_xor: false, branches: [is_branch; 2] }
}

/// A site that reads a value.
pub fn read(ty: ValueType) -> Site {
    site(SiteKind::Read { ty, reader: 0 }, false)
}

fn comparison(predicate: Predicate, operands: Operands) -> SiteKind {
    SiteKind::Compare(Comparison { predicate, operands, constant: None })
}

/// A branch on a comparison of signed 64-bit integers.
pub fn compare(predicate: Predicate) -> Site {
    site(comparison(predicate, Operands::Integer { bits: 64, signed: true }), true)
}

/// A branch on a comparison of doubles.
pub fn compare_floats(predicate: Predicate) -> Site {
    site(comparison(predicate, Operands::Float), true)
}

/// A comparison whose result is stored.
pub fn stored(predicate: Predicate) -> Site {
    Site { branches: [false; 2], ..compare(predicate) }
}

/// A comparison that follows an xor.
pub fn after_xor(predicate: Predicate) -> Site {
    Site { after_xor: true, ..compare(predicate) }
}

/// A branch on a stored Boolean.
pub fn branch() -> Site {
    site(SiteKind::Branch, true)
}

/// A call of `reach_error`.
pub fn error() -> Site {
    site(SiteKind::Error, false)
}

/// The head of a loop that has state variables.
pub fn state() -> Site {
    site(SiteKind::State, false)
}

/// A program with these sites, numbered from 0.
pub fn program(sites: impl IntoIterator<Item = Site>) -> Program {
    let mut sites: Vec<_> = sites.into_iter().collect();
    let readers = sites.iter_mut().filter_map(|site| match &mut site.kind {
        SiteKind::Read { reader, .. } => Some(reader),
        _ => None,
    });
    readers.zip(0..).for_each(|(reader, number)| *reader = number);
    Program { sites, ..Program::default() }
}

/// One run in progress: what the instrumentation and the runtime do for a C program.
pub struct Machine<'a> {
    /// The calling context of the events that follow.
    pub context: u32,
    /// How many runs the executor did before this one.
    pub earlier_runs: u64,
    /// The batch that the run is in.
    pub batch: &'a Batch,
    program: &'a Program,
    request: Request<'a>,
    bytes_read: usize,
    collector: &'a mut Collector,
}

impl Machine<'_> {
    fn emit(&mut self, outcome: Outcome, left: u64, right: u64) -> Result<bool, Termination> {
        let (most, limit) = self.batch.step_limit();
        if self.collector.steps() >= most.0 {
            return Err(Termination::Limit(limit));
        }
        self.collector.extend([Event { outcome, context: self.context, left, right }].into_iter());
        Ok(outcome.direction())
    }

    fn value(&mut self, site: SiteId) -> Result<Value, Termination> {
        let SiteKind::Read { ty, reader } = self.program.sites[site as usize].kind else {
            panic!("site {site} is no read");
        };
        let range = self.bytes_read..self.bytes_read + ty.size();
        if range.end > self.batch.limits.input_bytes as usize {
            return Err(Termination::Limit(Limit::InputBytes));
        }
        self.bytes_read = range.end;
        let bytes = self.request.bytes;
        let filled = |fill: u8| {
            let byte = |at: usize| u128::from(bytes.get(at).copied().unwrap_or(fill));
            range.clone().rev().fold(0, |bits, at| bits << 8 | byte(at))
        };
        let bits = match &mut self.request.tail {
            Tail::Fill(fill) => filled(*fill),
            _ if range.end <= bytes.len() => filled(0),
            Tail::Stop => return Err(Termination::InputEnded),
            Tail::Draw(state) => self.batch.domains.draw(reader, ty, state),
        };
        let value = Value::new(ty, bits);
        self.emit(Outcome::new(site, false), value.bits as u64, (value.bits >> 64) as u64)?;
        Ok(value)
    }

    /// Reads an integer.
    pub fn read(&mut self, site: SiteId) -> Result<i64, Termination> {
        Ok(self.value(site)?.integer() as i64)
    }

    /// Reads a double.
    pub fn read_float(&mut self, site: SiteId) -> Result<f64, Termination> {
        Ok(f64::from_bits(self.value(site)?.bits as u64))
    }

    fn outcome<T: PartialOrd>(&self, site: SiteId, left: T, right: T) -> Outcome {
        let SiteKind::Compare(comparison) = self.program.sites[site as usize].kind else {
            panic!("site {site} is no comparison");
        };
        let holds = match comparison.predicate {
            Predicate::Equal => left == right,
            Predicate::NotEqual => left != right,
            Predicate::Less => left < right,
            Predicate::LessOrEqual => left <= right,
            Predicate::Greater => left > right,
            Predicate::GreaterOrEqual => left >= right,
            Predicate::Unordered => left.partial_cmp(&right).is_none(),
            Predicate::Ordered => left.partial_cmp(&right).is_some(),
        };
        Outcome::new(site, holds)
    }

    /// Compares integers with the site's predicate.
    pub fn compare(&mut self, site: SiteId, left: i64, right: i64) -> Result<bool, Termination> {
        self.emit(self.outcome(site, left, right), left as u64, right as u64)
    }

    /// Compares doubles with the site's predicate.
    pub fn compare_floats(
        &mut self,
        site: SiteId,
        left: f64,
        right: f64,
    ) -> Result<bool, Termination> {
        self.emit(self.outcome(site, left, right), left.to_bits(), right.to_bits())
    }

    /// Branches on a stored Boolean.
    pub fn branch(&mut self, site: SiteId, condition: bool) -> Result<bool, Termination> {
        self.emit(Outcome::new(site, condition), 0, 0)
    }

    /// Comes to a loop head in some state.
    pub fn state(&mut self, site: SiteId, hash: u64) -> Result<(), Termination> {
        self.emit(Outcome::new(site, false), hash, 0).map(drop)
    }

    /// Calls `reach_error`, which aborts.
    pub fn error(&mut self, site: SiteId) -> Result<(), Termination> {
        self.emit(Outcome::new(site, false), 0, 0)?;
        Err(Termination::Aborted)
    }
}

/// An executor that runs a [`Main`].
pub struct Script<'a> {
    program: &'a Program,
    main: Main,
    collector: Collector,
    /// The runs so far.
    pub runs: u64,
}

impl<'a> Script<'a> {
    /// An executor for `main`, whose sites are those of `program`.
    pub fn new(program: &'a Program, main: Main) -> Self {
        Self { program, main, collector: Collector::new(program), runs: 0 }
    }
}

impl Executor for Script<'_> {
    fn run(
        &mut self,
        batch: &Batch,
        each: &mut dyn FnMut(usize, &Run<'_>) -> ControlFlow<()>,
    ) -> Result<(), ExecError> {
        assert_eq!(batch.encoding, Encoding::Bytes, "scripts read no literals");
        for index in 0..batch.len() {
            self.collector.start(batch.limits.trace);
            let result = (self.main)(&mut Machine {
                context: 0,
                earlier_runs: self.runs,
                program: self.program,
                batch,
                request: batch.get(index),
                bytes_read: 0,
                collector: &mut self.collector,
            });
            self.runs += 1;
            let termination = result.err().unwrap_or(Termination::Returned);
            if each(index, &self.collector.finish(termination.into())).is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// The classic search for every branch, with this budget.
pub fn config(max_executions: u64) -> Config {
    Config {
        tokens: Vec::new(),
        seeks_crashes: false,
        uses_budget: false,
        strategy: Strategy::Classic,
        aim: Aim::Branches,
        seed: 1,
        max_executions: Some(max_executions),
        limits: Limits::default(),
        fill: 0,
        disabled: Vec::new(),
    }
}
