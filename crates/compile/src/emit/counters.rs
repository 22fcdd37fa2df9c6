//! The counters build: a counter for each outcome, a distance for each comparison, and fuel.
//!
//! They are added before the code is optimised, so they tell apart all that the source does. The
//! runtime's `abi.h` describes them, and its `counters.c` reads them.

use std::cell::Cell;

use slalom_model::{Comparison, Operands, Outcome, Predicate, SiteId, SiteKind};

use super::log::Globals;
use super::{externals, fills, hardware, locals, optimise, settings, vectors};
use crate::ir::Opcode::{LLVMAShr, LLVMAdd, LLVMLShr, LLVMMul, LLVMPHI, LLVMSub, LLVMXor};
use crate::ir::{Builder, IntPredicate, Module, Type, Value};
use crate::plan::{Function, Plan, Step};
use crate::prepare::Prepared;
use crate::{Error, Variant};

/// What the runtime has room for.
const MAX_COUNTERS: usize = 0x6_0000;
/// The bits of a hash of an automaton's state.
const STATE_BITS: u64 = 12;

/// Instruments the module in place, and generates its code.
pub fn object(module: &Module, prepared: &Prepared, plan: &Plan) -> Result<Vec<u8>, Error> {
    let outcomes = plan.program.outcomes().next_multiple_of(64);
    let mut steps = plan.functions.iter().flat_map(Function::steps);
    let has_states = steps.any(|step| matches!(step, Step::Transition(_)));
    let count = outcomes + (usize::from(has_states) << STATE_BITS);
    if count > MAX_COUNTERS {
        return Err(Error::Fault("the program has too many comparisons for it".into()));
    }
    let (builder, globals) = (&Builder::new(module), Globals::new(module));
    externals::redirect(module, &[slalom_runtime::HOOK]);
    settings::define(module, prepared, Variant::Counters, count);
    module.strip_debug_info();
    let variable = |name, ty| module.add_hidden_variable(name, ty);
    module
        .declare(OUT_OF_FUEL, module.void().function(&[module.int(32)]))
        .add_attribute("noreturn");
    let counters = Counters {
        builder,
        prepared,
        plan,
        hits: variable("__slalom_hits", module.int(8).array(count as u64)),
        distances: variable("__slalom_distances", module.int(64).array(count as u64 / 2)),
        is_closer: variable("__slalom_is_closer", module.int(32)),
        fuel: variable("__slalom_fuel", module.int(32)),
        first_state: outcomes as u32,
        tag: globals.log_tag,
        loops: Cell::new(0),
    };
    for (index, function) in plan.functions.iter().enumerate() {
        optimise::prepare(module, function, &globals);
        if optimise::can_be_inlined(function) {
            function.value.remove_attributes(&["noinline"], &[]);
        }
        locals::zero(builder, function.value);
        hardware::pin(builder, function.value, true);
        counters.count_edges(function);
        counters.instrument(function, plan.calls.is_recursive(index));
    }
    fills::redirect(builder);
    externals::restore_exceptions(module);
    if cfg!(debug_assertions) {
        module.verify()?;
    }
    module.run_passes("default<O2>")?;
    module.object(true)
}

const OUT_OF_FUEL: &str = "__slalom_out_of_fuel";

struct Counters<'a> {
    builder: &'a Builder<'a>,
    prepared: &'a Prepared,
    plan: &'a Plan,
    hits: Value,
    distances: Value,
    is_closer: Value,
    fuel: Value,
    /// Where in `hits` the states start.
    first_state: u32,
    /// Tells the optimiser that these are not the program's memory.
    tag: Value,
    /// How many places burn fuel so far.
    loops: Cell<u32>,
}

impl Counters<'_> {
    /// Counts the outcomes of the decisions that end blocks, on the edges that they take.
    fn count_edges(&self, function: &Function) {
        let cfg = &function.cfg;
        for (number, steps) in function.blocks.iter().enumerate() {
            let branch = cfg.blocks[number].terminator();
            let (Some((site, is_negated)), Some(condition)) = (steps.exit, branch.condition())
            else {
                continue;
            };
            // The operands of `&&` and `||` have counters of their own. With none between one case
            // and the next, the optimiser makes a switch of them again.
            let edges = match self.prepared.cases.get(&condition) {
                _ if condition.is(LLVMPHI) => 0,
                Some(false) => 1,
                _ => 2,
            };
            for (edge, &next) in (0..edges).zip(&cfg.successors[number]) {
                match cfg.predecessors[next].len() {
                    1 => _ = self.builder.before(cfg.blocks[next].start()),
                    _ => self.builder.split_edge(branch, edge),
                }
                self.count(self.builder.u32(Outcome::new(site, (edge == 0) != is_negated).0));
            }
        }
    }

    /// Adds all else. This splits blocks.
    fn instrument(&self, function: &Function, is_recursive: bool) {
        let builder = self.builder;
        for (number, steps) in function.blocks.iter().enumerate() {
            let (start, exit) = (function.cfg.blocks[number].start(), steps.exit.map(|it| it.0));
            let is_loop_head = function.cfg.is_loop_head(number);
            for &(site, _) in &steps.opening {
                if self.plan.program.sites[site as usize].is_goal() {
                    self.count(builder.before(start).u32(Outcome::new(site, false).0));
                }
            }
            if is_loop_head || number == 0 && is_recursive {
                self.burn_fuel(start);
            }
            for &(instruction, step) in &steps.body {
                match (step, instruction.next()) {
                    // A loop's own condition soon goes both ways.
                    (Step::Decision(site), _) if exit == Some(site) && is_loop_head => {}
                    (Step::Decision(site), _) if exit == Some(site) => {
                        self.watch(site, instruction)
                    }
                    (Step::Decision(site), Some(next)) => {
                        self.watch(site, instruction);
                        let is_branch = self.kind(site) == SiteKind::Branch;
                        let truth = instruction.condition().filter(|_| is_branch);
                        let (truth, int) = (truth.unwrap_or(instruction), builder.module.int(32));
                        let direction = builder.before(next).convert(truth, int, false);
                        let first = Outcome::new(site, false).0;
                        self.count(builder.with(LLVMAdd, direction, first.into()));
                    }
                    (Step::Transition(site), Some(next)) => {
                        self.mark_state(site, instruction, next)
                    }
                    (Step::Vector { first, count }, Some(next)) => {
                        let offset = vectors::offset(builder.before(next), instruction, count);
                        self.count(builder.with(
                            LLVMAdd,
                            offset,
                            Outcome::new(first, false).0.into(),
                        ));
                    }
                    (Step::SetJump(_), Some(next)) => self.burn_fuel(next),
                    _ => {}
                }
            }
        }
    }

    fn kind(&self, site: SiteId) -> SiteKind {
        self.plan.program.sites[site as usize].kind
    }

    fn load(&self, ty: Type, address: Value) -> Value {
        let load = self.builder.load(ty, address);
        self.builder.module.attach(load, "tbaa", self.tag);
        load
    }

    fn store(&self, value: Value, address: Value) {
        self.builder.module.attach(self.builder.store(value, address), "tbaa", self.tag);
    }

    fn count(&self, counter: Value) {
        let (builder, address) = (self.builder, self.builder.index(self.hits, counter));
        self.store(builder.with(LLVMAdd, self.load(builder.module.int(8), address), 1), address);
    }

    fn mark_state(&self, site: SiteId, state: Value, place: Value) {
        let builder = self.builder.before(place);
        let state = builder.convert(state, builder.module.int(32), false);
        let key = builder.with(LLVMAdd, state, u64::from(site) << 12);
        let hash = builder.with(LLVMLShr, builder.with(LLVMMul, key, 0x9e37_79b1), 32 - STATE_BITS);
        let counter = builder.with(LLVMAdd, hash, self.first_state.into());
        self.store(builder.module.int(8).constant(1), builder.index(self.hits, counter));
    }

    fn burn_fuel(&self, place: Value) {
        let (builder, int) = (self.builder.before(place), self.builder.module.int(32));
        let left = builder.with(LLVMSub, self.load(int, self.fuel), 1);
        self.store(left, self.fuel);
        let is_spent = builder.compare(IntPredicate::LLVMIntSLT, left, int.zero());
        let number = builder.u32(self.loops.replace(self.loops.get() + 1));
        builder.rarely(is_spent, place, || _ = builder.run(OUT_OF_FUEL, &[number]));
    }

    /// Has a comparison of numbers lower its bound when it comes closer. The bound of one that has
    /// gone both ways is 0. Cases and tests of truth are left out, since they are many and have no slope.
    fn watch(&self, site: SiteId, comparison: Value) {
        let SiteKind::Compare(Comparison { predicate, operands, constant }) = self.kind(site)
        else {
            return;
        };
        let Operands::Integer { signed, .. } = operands else { return };
        let is_equation = matches!(predicate, Predicate::Equal | Predicate::NotEqual);
        let Some(bits @ 8..=64) = comparison.operand(0).ty().bits() else { return };
        if is_equation && constant == Some(0) || self.prepared.cases.contains_key(&comparison) {
            return;
        }
        let (builder, bits) = (self.builder.before(comparison), bits.next_multiple_of(32));
        let ty = builder.module.int(bits);
        let [left, right] = [0, 1].map(|at| builder.convert(comparison.operand(at), ty, signed));
        // The two differences between which the result changes both have the distance 0.
        let bias = matches!(predicate, Predicate::LessOrEqual | Predicate::Greater);
        let difference = builder.with(LLVMSub, builder.binary(LLVMSub, left, right), bias.into());
        let sign = builder.with(LLVMAShr, difference, (bits - 1).into());
        let distance = builder.binary(LLVMXor, difference, sign);
        let bound = builder.offset(self.distances, 8 * site);
        let is_closer = builder.compare(IntPredicate::LLVMIntULT, distance, self.load(ty, bound));
        builder.rarely(is_closer, comparison, || {
            let margin = builder.with(LLVMLShr, distance, 4);
            self.store(builder.binary(LLVMSub, distance, margin), bound);
            self.store(builder.u32(1), self.is_closer);
        });
    }
}
