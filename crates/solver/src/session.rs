//! One solver process, and the terms that it has been told.
//!
//! Each constraint gets a Boolean name and is only assumed, so the queries along a path share the
//! terms and all that the solver has learnt about them.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use slalom_model::formula::{NodeId, Op};
use slalom_model::solver::{Answer, Query};

use crate::process::{Fault, Process};
use crate::reply::Reply;
use crate::terms::{Key, Terms};
use crate::{Meter, Program, text, time_of};

/// A query that any solver answers at once, with 2.
const GREETING: &str = "(set-option :produce-models true)(set-logic QF_BV)(declare-const x (_ BitVec 4))\
    (assert (= (bvmul x #x3) #x6))(check-sat)\n";
/// The time for the greeting, and that which any answer may take beyond its effort.
const START_TIME: Duration = Duration::from_secs(1);
const SLACK: Duration = Duration::from_millis(100);
/// Under [`Meter::Resources`] the clock is only a guard against hangs, and is this much slower.
const PATIENCE: u32 = 20;
/// What a query, a new term and a unit of the solver's own count cost, in steps.
const QUERY_STEPS: u64 = 100_000;
const TERM_STEPS: u64 = 10_000;
const RESOURCE_STEPS: u64 = 50;
/// The solver must give a value to every term, so it starts afresh when most are of no use.
const SPARE_TERMS: usize = 300;

pub struct Session {
    process: Process,
    meter: Meter,
    is_z3: bool,
    /// The number of each term, and of the name of each that is a constraint.
    terms: FxHashMap<Key, usize>,
    names: FxHashMap<Key, usize>,
    /// Whether the solver is set up for bit-vectors, and holds those terms and nothing else.
    is_reusable: bool,
    has_answered: bool,
    resources: u64,
}

impl Session {
    /// Starts the program, and checks that it is a solver.
    pub fn start(program: &Program, meter: Meter, stop: &Arc<AtomicBool>) -> Result<Self, Fault> {
        let mut process = Process::start(program, stop).map_err(Fault::CannotStart)?;
        let deadline = Instant::now() + START_TIME * if meter == Meter::Time { 1 } else { 3 };
        let mut say = |commands| match process.exchange(commands, deadline) {
            Err(Fault::Late) => Err(Fault::Silent),
            reply => reply,
        };
        let is_sound = say(GREETING)?.word() == Some("sat")
            && values(&say("(get-value (x))\n")?) == Some(vec![2]);
        if !is_sound {
            return Err(Fault::Nonsense);
        }
        let is_z3 = say("(get-info :name)\n")?.value().and_then(Reply::word) == Some("Z3");
        let (terms, names) = Default::default();
        Ok(Self {
            process,
            meter,
            is_z3,
            terms,
            names,
            is_reusable: false,
            has_answered: false,
            resources: 0,
        })
    }

    /// Whether it has answered a real query.
    pub fn has_answered(&self) -> bool {
        self.has_answered
    }

    /// The answer, and its cost by the solver's own count. After a fault the session is useless.
    pub fn ask(&mut self, query: &Query<'_>, terms: &Terms) -> Result<(Answer, u64), Fault> {
        let mut commands = String::new();
        if !self.is_reusable
            || terms.has_floats
            || self.terms.len() > 3 * terms.nodes.len() + SPARE_TERMS
        {
            self.reset(&mut commands, terms.has_floats);
        }
        let known = self.terms.len();
        self.define(&mut commands, query, terms);
        let literals = self.literals(&mut commands, query, terms);
        self.limit(&mut commands, query.effort);
        if terms.has_floats {
            // Solvers have their best methods for floats only outside of incremental use.
            let _ = writeln!(commands, "(assert (and true {}))(check-sat)", literals.join(" "));
        } else {
            let _ = writeln!(commands, "(check-sat-assuming ({}))", literals.join(" "));
        }

        let time = time_of(query.effort + query.effort / 2) + SLACK;
        let deadline =
            Instant::now() + if self.meter == Meter::Time { time } else { time * PATIENCE };
        let verdict = self.process.exchange(&commands, deadline)?;
        let deadline = deadline + SLACK;
        let answer = match verdict.word() {
            Some("sat") => self.model(query, terms, deadline)?,
            Some("unsat") if terms.has_floats => Answer::Conflict((0..literals.len()).collect()),
            Some("unsat") => self.conflict(&literals, deadline)?,
            Some("unknown" | "timeout") => Answer::Unknown,
            // A limit that strikes in the middle of a command shows as an error.
            _ if is_error(&verdict) => return Err(Fault::Late),
            _ => return Err(Fault::Nonsense),
        };
        let work = match self.work(deadline)? {
            _ if answer == Answer::Unknown => query.effort,
            work => work.min(query.effort),
        };
        self.has_answered = true;
        Ok((answer, QUERY_STEPS + TERM_STEPS * (self.terms.len() - known) as u64 + work))
    }

    fn reset(&mut self, commands: &mut String, has_floats: bool) {
        commands.push_str("(reset)(set-option :produce-models true)");
        commands.push_str(match has_floats {
            true if self.is_z3 => {
                "(set-option :produce-unsat-assumptions false)(set-logic QF_FPBV)\n"
            }
            true => "(set-logic QF_BVFP)\n",
            false => "(set-option :produce-unsat-assumptions true)(set-logic QF_BV)\n",
        });
        self.terms.clear();
        self.names.clear();
        self.is_reusable = !has_floats;
    }

    fn name(&self, query: &Query<'_>, terms: &Terms, node: NodeId) -> String {
        match self.terms.get(&terms.key(query, node)) {
            Some(number) => format!("t{number}"),
            None => text::constant(&query.formula.nodes[node as usize]),
        }
    }

    fn define(&mut self, commands: &mut String, query: &Query<'_>, terms: &Terms) {
        for &node in &terms.nodes {
            let (key, number) = (terms.key(query, node), self.terms.len());
            if !self.terms.contains_key(&key) {
                text::define(commands, query.formula, node, number, &|operand| {
                    self.name(query, terms, operand)
                });
                self.terms.insert(key, number);
            }
        }
    }

    /// The name of each constraint.
    fn literals(&mut self, commands: &mut String, query: &Query<'_>, terms: &Terms) -> Vec<String> {
        let mut literals = Vec::new();
        for (constraint, &key) in query.constraints.iter().zip(&terms.constraints) {
            let next = self.names.len();
            let number = *self.names.entry(key).or_insert(next);
            if number == next {
                let (term, bit) =
                    (self.name(query, terms, constraint.node), u8::from(constraint.holds));
                let _ = writeln!(
                    commands,
                    "(declare-const p{number} Bool)(assert (=> p{number} (= {term} #b{bit})))"
                );
            }
            literals.push(format!("p{number}"));
        }
        literals
    }

    fn limit(&self, commands: &mut String, effort: u64) {
        let resources = (effort / RESOURCE_STEPS).clamp(1, u32::MAX.into());
        let _ = match (self.is_z3, self.meter) {
            (true, Meter::Time) => {
                write!(commands, "(set-option :timeout {})", time_of(effort).as_millis() + 1)
            }
            (true, Meter::Resources) => write!(commands, "(set-option :rlimit {resources})"),
            (false, _) => {
                write!(commands, "(set-option :reproducible-resource-limit {})", resources / 20 + 1)
            }
        };
    }

    /// What the last query took by the solver's own count, in steps, if that is wanted and known.
    fn work(&mut self, deadline: Instant) -> Result<u64, Fault> {
        if !self.is_z3 || self.meter == Meter::Time {
            return Ok(0);
        }
        let reply =
            self.process.exchange("(set-option :rlimit 0)(get-info :rlimit)\n", deadline)?;
        let count =
            reply.value().and_then(|count| count.word()?.parse().ok()).ok_or(Fault::Nonsense)?;
        let before = std::mem::replace(&mut self.resources, count);
        Ok(count.checked_sub(before).unwrap_or(count).saturating_mul(RESOURCE_STEPS))
    }

    fn model(
        &mut self,
        query: &Query<'_>,
        terms: &Terms,
        deadline: Instant,
    ) -> Result<Answer, Fault> {
        let (mut inputs, mut command) = (Vec::new(), String::from("(get-value ("));
        for &node in &terms.nodes {
            if let Op::Input(index) = query.formula.nodes[node as usize].op {
                inputs.push(index);
                let _ = write!(command, " v{}", self.terms[&terms.key(query, node)]);
            }
        }
        if inputs.is_empty() {
            return Ok(Answer::Values(Vec::new()));
        }
        let reply = self.process.exchange(&(command + "))\n"), deadline)?;
        let bits =
            values(&reply).filter(|bits| bits.len() == inputs.len()).ok_or(Fault::Nonsense)?;
        Ok(Answer::Values(inputs.into_iter().zip(bits).collect()))
    }

    fn conflict(&mut self, literals: &[String], deadline: Instant) -> Result<Answer, Fault> {
        let reply = self.process.exchange("(get-unsat-assumptions)\n", deadline)?;
        let places: FxHashMap<_, _> = literals.iter().map(String::as_str).zip(0..).collect();
        let place = |name: &Reply| places.get(name.word()?).copied();
        let indices: Option<Vec<_>> =
            reply.list().and_then(|names| names.iter().map(place).collect());
        // A solver that names no assumptions has still said that all of them conflict.
        let mut indices =
            indices.filter(|all| !all.is_empty()).unwrap_or_else(|| (0..literals.len()).collect());
        indices.sort_unstable();
        indices.dedup();
        Ok(Answer::Conflict(indices))
    }
}

/// The bits in the reply to `get-value`.
fn values(reply: &Reply) -> Option<Vec<u128>> {
    reply.list()?.iter().map(|pair| pair.value()?.bits()).collect()
}

fn is_error(reply: &Reply) -> bool {
    reply.list().and_then(|items| items.first()?.word()) == Some("error")
}
