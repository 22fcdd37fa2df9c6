//! Builds a program from text, and checks what its formulas say.
//!
//! A program shows a value with `SHOW`, which compares it with one more input. That comparison's
//! event has the value that was really computed, and its condition has the traced expression.

use std::ops::ControlFlow;
use std::time::Duration;

use slalom_compile::{Options, Variant};
use slalom_exec::{Mode, Target};
use slalom_model::formula::{Condition, Formula, NodeId, Op, Relation, Role, Sort, Unary};
use slalom_model::{
    Batch, DataModel, Event, Executor, Limits, Operands, Program, SiteKind, Tail, Termination,
};
use slalom_symbolic::tracer::Traced;
use tempfile::TempDir;

pub const MODELS: [DataModel; 2] = [DataModel::Lp64, DataModel::Ilp32];

const PRELUDE: &str = r#"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#define READER(type, name) type __VERIFIER_nondet_##name(void);
READER(_Bool, bool) READER(char, char) READER(unsigned char, uchar) READER(short, short)
READER(unsigned short, ushort) READER(int, int) READER(unsigned, uint) READER(long, long)
READER(long long, longlong) READER(unsigned long long, ulonglong) READER(float, float)
READER(double, double)
void __VERIFIER_nondet_memory(void *, size_t);
void __VERIFIER_assume(int);
#define IN(name) __VERIFIER_nondet_##name()
static int shown;
static void SHOW(unsigned long long value) { shown = value == IN(ulonglong); }
#line 1
"#;

pub struct Subject {
    pub program: Program,
    fast: Target,
    pub traced: Traced,
    _dir: TempDir,
}

fn limits() -> Limits {
    Limits { time: Duration::from_secs(60), ..Limits::default() }
}

pub fn batch(input: &[u8]) -> Batch {
    let mut batch = Batch::new(limits());
    batch.push(input, Tail::Fill(0));
    batch
}

impl Subject {
    pub fn new(text: &str, data_model: DataModel) -> Self {
        Self::with(text, data_model, |_| {})
    }

    pub fn with(text: &str, data_model: DataModel, change: impl FnOnce(&mut Options)) -> Self {
        let dir = tempfile::tempdir().expect("a temporary folder");
        let source = dir.path().join("program.c");
        std::fs::write(&source, format!("{PRELUDE}{text}")).expect("a source file");
        let mut options = Options {
            sources: vec![source.into()],
            kind: slalom_model::Kind::Task,
            streams: Default::default(),
            data_model,
            clang_flags: Vec::new(),
            time: Duration::ZERO,
            ..Default::default()
        };
        change(&mut options);
        let build = slalom_compile::build(&options, &[Variant::Events], dir.path());
        let build = build.unwrap_or_else(|error| panic!("{error}\n{text}"));
        let tracing = build.recipe.formula(dir.path()).expect("a formula build");
        let options = slalom_exec::Options { mode: Mode::Fork, ..Default::default() };
        let binary = build.binary(Variant::Events).expect("a events build");
        Self {
            fast: Target::start(binary, &build.program, &options).expect("a target"),
            traced: Traced::start(tracing, &build.program, &options).expect("a tracer"),
            program: build.program,
            _dir: dir,
        }
    }

    fn run(&mut self, batch: &Batch) -> (Vec<Event>, Termination) {
        let mut ran = None;
        let result = self.fast.run(batch, &mut |_, run| {
            ran = Some((run.events.to_vec(), run.ending.termination));
            ControlFlow::Continue(())
        });
        result.ok().and(ran).expect("a run")
    }

    pub fn trace(&mut self, input: &[u8]) -> Formula {
        self.trace_batch(&batch(input))
    }

    /// Traces an input, and checks all that must hold for any formula.
    pub fn trace_batch(&mut self, batch: &Batch) -> Formula {
        let formula = self.traced.trace(batch).expect("a trace").expect("a formula");
        let (events, termination) = self.run(batch);
        assert_eq!((formula.events.len(), formula.termination), (events.len(), termination));
        for (traced, real) in formula.events.iter().zip(&events) {
            assert_eq!((traced.outcome, traced.context), (real.outcome, real.context));
            if !matches!(self.program.site(real.outcome).kind,
                SiteKind::Compare(comparison) if comparison.operands == Operands::Pointer)
            {
                assert_eq!(traced, real);
            }
        }
        assert_well_formed(&formula);
        let values = evaluate(&formula, &self.inputs(&events));
        assert!(formula.nodes.iter().map(|node| node.value).eq(values));
        for condition in formula.conditions.iter().filter(|one| one.role == Role::Decision) {
            let direction = events[condition.event as usize].outcome.direction();
            assert_eq!(formula.nodes[condition.node as usize].value, direction.into());
        }
        formula
    }

    fn inputs(&self, events: &[Event]) -> Vec<u128> {
        events.iter().filter_map(|event| Some(event.value(&self.program)?.bits)).collect()
    }

    /// The indices of the comparisons in `SHOW`.
    fn shows(&self, events: &[Event]) -> Vec<usize> {
        let line = PRELUDE.lines().position(|line| line.contains("SHOW")).map(|at| at as u32 + 1);
        let is_show = |&at: &usize| {
            let sites = [at - 1, at].map(|at| self.program.site(events[at].outcome));
            matches!(sites.map(|site| site.kind), [SiteKind::Read { .. }, SiteKind::Compare(_)])
                && sites.iter().all(|site| Some(site.location.line) == line)
        };
        (1..events.len()).filter(is_show).collect()
    }

    /// Evaluates a formula on an input, and asserts that each shown expression has the value that
    /// the program really computes from that input, for as long as the binding conditions hold.
    /// Returns how many were compared, and how many of those differ from the traced run's.
    pub fn predict(&mut self, formula: &Formula, input: &[u8]) -> (usize, usize) {
        let (events, _) = self.run(&batch(input));
        let values = evaluate(formula, &self.inputs(&events));
        let is_broken = |node: NodeId| values[node as usize] != formula.nodes[node as usize].value;
        let broken =
            formula.conditions.iter().find(|one| one.until == u32::MAX && is_broken(one.node));
        let end = broken.map_or(usize::MAX, |condition| condition.event as usize);
        let traced: Vec<_> =
            self.shows(&formula.events).into_iter().filter(|&at| at < end).collect();
        let real = self.shows(&events);
        assert!(real.len() >= traced.len() && (broken.is_some() || real.len() == traced.len()));
        let mut changed = 0;
        for (number, (&at, real)) in traced.iter().zip(real).enumerate() {
            let expression = shown_expression(formula, at);
            assert_eq!(values[expression as usize], events[real].left.into(), "SHOW {number}");
            changed += usize::from(is_broken(expression));
        }
        (traced.len(), changed)
    }
}

/// The node that the comparison in `SHOW` at an event compares with the latest input.
fn shown_expression(formula: &Formula, event: usize) -> NodeId {
    let is_there = |one: &&Condition| one.role == Role::Decision && one.event as usize == event;
    let condition = formula.conditions.iter().find(is_there).expect("a condition");
    let Op::Compare(Relation::Equal, left, right) = formula.nodes[condition.node as usize].op
    else {
        panic!("no comparison at event {event}");
    };
    let read = |node: NodeId| match formula.nodes[node as usize].op {
        Op::Input(index) => Some(index),
        _ => None,
    };
    if read(left) > read(right) { right } else { left }
}

/// Every node's value for these inputs. Those that are missing are zero.
fn evaluate(formula: &Formula, inputs: &[u128]) -> Vec<u128> {
    let mut values = Vec::<u128>::new();
    for (node, id) in formula.nodes.iter().zip(0..) {
        values.push(match node.op {
            Op::Input(index) => inputs.get(index as usize).unwrap_or(&0) & node.sort.mask(),
            _ => formula.evaluate(id, |operand| values[operand as usize]),
        });
    }
    values
}

pub fn assert_well_formed(formula: &Formula) {
    use Unary::*;
    let sort = |node: NodeId| formula.nodes[node as usize].sort;
    let is_float = |sort| matches!(sort, Sort::Float(_));
    for (node, id) in formula.nodes.iter().zip(0..) {
        assert!(formula.operands(id).all(|operand| operand < id));
        let (own, width) = (node.sort, node.sort.width());
        let is_right = match node.op {
            Op::Constant | Op::Input(_) => true,
            Op::Unary(op, from) => match (op, is_float(sort(from)), is_float(own)) {
                (ZeroExtend | SignExtend, false, false) => sort(from).width() < width,
                (FromBits, false, true) | (ToBits, true, false) => sort(from).width() == width,
                (SignedToFloat | UnsignedToFloat, false, true) => true,
                (FloatToSigned | FloatToUnsigned, true, false) | (FloatToFloat, true, true) => true,
                (FNeg | FAbs | FSqrt | FFloor | FCeil | FTrunc, true, true) => sort(from) == own,
                _ => false,
            },
            Op::Binary(_, left, right) => [sort(left), sort(right)] == [own; 2],
            Op::Compare(_, left, right) => sort(left) == sort(right) && width == 1,
            Op::Select(test, a, b) => [sort(test), sort(a), sort(b)] == [Sort::Bits(1), own, own],
            Op::Extract(from, low) => !is_float(sort(from)) && low + width <= sort(from).width(),
            Op::Concat(high, low) => own == Sort::Bits(sort(high).width() + sort(low).width()),
            Op::Lookup { .. } => formula.operands(id).skip(1).all(|entry| sort(entry) == own),
        };
        assert!(is_right && node.value <= own.mask(), "{node:?}");
    }
    for condition in &formula.conditions {
        let node = formula.nodes[condition.node as usize];
        assert!(node.sort == Sort::Bits(1) && node.op != Op::Constant);
    }
    assert!(formula.conditions.is_sorted_by_key(|condition| condition.event));
}
