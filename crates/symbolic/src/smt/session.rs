//! One solver process, and the terms that it has been told.
//!
//! Each constraint gets a Boolean name and is only assumed, so the queries along a path share the
//! terms and all that the solver has learnt about them.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use slalom_model::Cost;
use slalom_model::formula::{NodeId, Op, Sort};
use slalom_model::solver::{Answer, Constraint, Query};

use crate::smt::fault::Fault;
use crate::smt::process::Process;
use crate::smt::reply::values;
use crate::smt::terms::{Key, Terms, free_cone};
use crate::smt::{Meter, Program, text};

/// A query that any solver answers at once, with 2.
const GREETING: &str = "(set-option :produce-models true)(set-logic QF_BV)(declare-const x (_ BitVec 4))\
    (assert (= (bvmul x #x3) #x6))(check-sat)\n";
/// The time for the greeting, and that which any answer may take beyond its effort.
const START_TIME: Duration = Duration::from_secs(1);
const SLACK: Duration = Duration::from_millis(100);
/// Under [`Meter::Resources`] the clock is only a guard against hangs, and is this much slower.
const PATIENCE: u32 = 20;
/// What a query, a new term and a unit of the solver's own count cost.
const QUERY_COST: Cost = Cost(100_000);
const TERM_COST: Cost = Cost(10_000);
const RESOURCE_COST: Cost = Cost(50);
/// The solver must give a value to every term, so it starts afresh when most are of no use.
const SPARE_TERMS: usize = 300;
/// On a query with more nodes, z3's full preprocessing takes longer than the search that it spares.
const CIRCUIT_NODES: usize = 3_000;

/// How a query is put.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// On top of the earlier ones. That is quick for small changes, and names conflicts.
    Incremental,
    /// By itself, which lets the solver simplify it first. Hard queries take far less time so.
    Alone,
}

pub struct Session {
    process: Process,
    meter: Meter,
    is_z3: bool,
    /// The number of each term, and of the name of each that is a constraint.
    terms: FxHashMap<Key, usize>,
    names: FxHashMap<Key, usize>,
    /// Whether the solver is set up for bit-vectors, and holds those terms and nothing else.
    is_reusable: bool,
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
        if say(GREETING)? != ["sat"] || values(&say("(get-value (x))\n")?) != [2] {
            return Err(Fault::Nonsense);
        }
        let is_z3 = say("(get-info :name)\n")? == [":name", "Z3"];
        let (terms, names) = Default::default();
        Ok(Self { process, meter, is_z3, terms, names, is_reusable: false, resources: 0 })
    }

    /// The answer, and its cost by the solver's own count. `time` is how long the query's effort
    /// lasts. After a fault the session is useless.
    pub fn ask(
        &mut self,
        query: &Query<'_>,
        terms: &Terms,
        style: Style,
        time: Duration,
    ) -> Result<(Answer, Cost), Fault> {
        let mut commands = String::new();
        if !self.is_reusable
            || style == Style::Alone
            || self.terms.len() > 3 * terms.nodes.len() + SPARE_TERMS
        {
            self.reset(&mut commands, terms.has_floats, style);
        }
        let known = self.terms.len();
        let literals = self.literals(&mut commands, query, terms);
        self.limit(&mut commands, query.effort, time);
        if style == Style::Alone {
            let is_circuit = self.is_z3 && !terms.has_floats && terms.nodes.len() > CIRCUIT_NODES;
            let check = if is_circuit {
                "check-sat-using (then simplify bit-blast sat)"
            } else {
                "check-sat"
            };
            let _ = writeln!(commands, "(assert (and true {}))({check})", literals.join(" "));
        } else {
            let _ = writeln!(commands, "(check-sat-assuming ({}))", literals.join(" "));
        }

        let time = time + time / 2 + SLACK;
        let deadline =
            Instant::now() + if self.meter == Meter::Time { time } else { time * PATIENCE };
        let verdict = self.process.exchange(&commands, deadline)?;
        let deadline = deadline + SLACK;
        let answer = match verdict.first().map(String::as_str) {
            Some("sat") => self.model(query, terms, deadline)?,
            Some("unsat") if style == Style::Alone => {
                Answer::Conflict((0..literals.len()).collect())
            }
            Some("unsat") => self.conflict(&literals, deadline)?,
            Some("unknown" | "timeout") => Answer::Unknown,
            // A limit that strikes in the middle of a command shows as an error.
            Some("error") => return Err(Fault::Late),
            _ => return Err(Fault::Nonsense),
        };
        let work = match self.work(deadline)? {
            _ if answer == Answer::Unknown => query.effort,
            work => work.min(query.effort),
        };

        Ok((
            answer,
            QUERY_COST
                + TERM_COST / 10 * terms.entries
                + TERM_COST * (self.terms.len() - known) as u64
                + work,
        ))
    }

    fn reset(&mut self, commands: &mut String, has_floats: bool, style: Style) {
        let logic = match has_floats {
            true if self.is_z3 => "QF_FPBV",
            true => "QF_BVFP",
            false => "QF_BV",
        };
        self.is_reusable = style == Style::Incremental;
        commands.push_str("(reset)(set-option :produce-models true)");
        let _ = write!(
            commands,
            "(set-option :produce-unsat-assumptions {})(set-logic {logic})",
            self.is_reusable
        );
        self.terms.clear();
        self.names.clear();
    }

    /// The name of each constraint, once those that are new have been told.
    fn literals(&mut self, commands: &mut String, query: &Query<'_>, terms: &Terms) -> Vec<String> {
        let (mut literals, mut new) = (Vec::new(), Vec::new());
        for (&constraint, &key) in query.constraints.iter().zip(&terms.constraints) {
            let next = self.names.len();
            let name = format!("p{}", self.names.entry(key).or_insert(next));
            if self.names.len() > next {
                let _ = write!(commands, "(declare-const {name} Bool)");
                new.push((name.clone(), constraint));
            }
            literals.push(name);
        }
        if !new.is_empty() {
            self.tell(commands, query, terms, &new);
        }
        literals
    }

    /// Makes each name imply its constraint. Terms are written out again with `let`, and the solver
    /// sees which it knows: z3 takes quadratic time over a chain of `define-fun`.
    fn tell(
        &mut self,
        commands: &mut String,
        query: &Query<'_>,
        terms: &Terms,
        named: &[(String, Constraint)],
    ) {
        let formula = query.formula;
        let is_truth = |node: NodeId| formula.nodes[node as usize].sort == Sort::Bits(1);
        let name = |node: NodeId| match query.is_free[node as usize] {
            true if is_truth(node) => format!("(ite t{node} #b1 #b0)"),
            true => format!("t{node}"),
            false => text::constant(&formula.nodes[node as usize]),
        };
        let truth = |node: NodeId| match query.is_free[node as usize] {
            true => format!("t{node}"),
            false => (formula.nodes[node as usize].value == 1).to_string(),
        };
        let nodes = free_cone(query, named.iter().map(|(_, constraint)| constraint.node));
        let (mut bindings, mut facts) = (String::new(), String::new());
        for &id in &nodes {
            let (node, next) = (&formula.nodes[id as usize], self.terms.len());
            let variable = format!("v{}", self.terms.entry(terms.key(query, id)).or_insert(next));
            if self.terms.len() > next && text::has_variable(node) {
                let _ =
                    write!(commands, "(declare-const {variable} (_ BitVec {}))", node.sort.width());
                facts.extend(text::tie(formula, id, &variable, &name));
            }
            let term = match is_truth(id) {
                true => text::truth(formula, id, &variable, &name, &truth),
                false => text::term(formula, id, &variable, &name),
            };
            let _ = write!(bindings, "(let ((t{id} {term}))");
        }
        for (literal, Constraint { node, holds }) in named {
            let _ = write!(facts, "(=> {literal} (= {} {holds}))", truth(*node));
        }
        let _ =
            write!(commands, "(assert {bindings}(and true {facts}){})", ")".repeat(nodes.len()));
    }

    fn limit(&self, commands: &mut String, effort: Cost, time: Duration) {
        let resources = (effort.count_of(RESOURCE_COST) as u64).clamp(1, u32::MAX.into());
        let _ = match (self.is_z3, self.meter) {
            (true, Meter::Time) => {
                write!(commands, "(set-option :timeout {})", time.as_millis() + 1)
            }
            (true, Meter::Resources) => write!(commands, "(set-option :rlimit {resources})"),
            (false, _) => {
                write!(commands, "(set-option :reproducible-resource-limit {})", resources / 20 + 1)
            }
        };
    }

    /// What the last query took by the solver's own count, if that is wanted and known.
    fn work(&mut self, deadline: Instant) -> Result<Cost, Fault> {
        if !self.is_z3 || self.meter == Meter::Time {
            return Ok(Cost(0));
        }
        let reply =
            self.process.exchange("(set-option :rlimit 0)(get-info :rlimit)\n", deadline)?;
        let count = reply.get(1).and_then(|count| count.parse().ok()).ok_or(Fault::Nonsense)?;
        let before = std::mem::replace(&mut self.resources, count);
        Ok(RESOURCE_COST * count.checked_sub(before).unwrap_or(count))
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
        let bits = values(&self.process.exchange(&(command + "))\n"), deadline)?);
        if bits.len() != inputs.len() {
            return Err(Fault::Nonsense);
        }
        Ok(Answer::Values(inputs.into_iter().zip(bits).collect()))
    }

    fn conflict(&mut self, literals: &[String], deadline: Instant) -> Result<Answer, Fault> {
        let reply = self.process.exchange("(get-unsat-assumptions)\n", deadline)?;
        let places: FxHashMap<_, _> = literals.iter().map(String::as_str).zip(0..).collect();
        let indices: Option<Vec<_>> =
            reply.iter().map(|name| places.get(&**name).copied()).collect();
        // A solver that names no assumptions has still said that all of them conflict.
        let mut indices =
            indices.filter(|all| !all.is_empty()).unwrap_or_else(|| (0..literals.len()).collect());
        indices.sort_unstable();
        indices.dedup();
        Ok(Answer::Conflict(indices))
    }
}
