//! Turns a function's plain conditions into a table that the runtime walks.
//!
//! A generated state machine is thousands of blocks that each compare a variable with a constant.
//! Generating code for them, even unoptimised, would take most of a short run.

use rustc_hash::FxHashMap;
use slalom_model::{Outcome, SiteId};

use crate::ir::{Block, Builder, IntPredicate, Opcode, Value};
use crate::plan::{Function, Step};

/// A function with fewer such blocks keeps its code.
const LEAST_ROWS: usize = 64;
const PREFETCH_STEPS: usize = 6;
/// The runtime has their twins.
const IS_LOCAL: u32 = 1 << 31;
const IS_SWAPPED: u32 = 1 << 30;
const IS_EXIT: u32 = 1 << 31;
const NO_SEGMENT: u32 = u32::MAX;

/// A block that only loads a 32-bit variable, compares it with a constant, and branches on that.
struct Row {
    block: Block,
    site: SiteId,
    variable: Value,
    constant: u32,
    /// Whether the constant is on the left.
    is_swapped: bool,
    /// The comparison holds for the values from `low` to `low + span`, which may wrap around.
    low: u32,
    span: u32,
}

/// A row as the runtime has it: `struct slalom_row`.
struct Packed {
    variable: u32,
    low: u32,
    span: u32,
    next: [u32; 2],
    outcome: u32,
    constant: u32,
    /// Its segment, or a row to prefetch.
    hint: u32,
}

impl Packed {
    fn words(&self) -> [u32; 8] {
        let Self { variable, low, span, next: [if_false, if_true], outcome, constant, hint } =
            *self;
        [variable, low, span, if_false, if_true, outcome, constant, hint]
    }
}

/// The rows of one function.
#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
    numbers: FxHashMap<Block, u32>,
}

impl Table {
    /// The table of a function that is not yet instrumented. It is empty unless it pays.
    pub fn of(function: &Function) -> Self {
        let rows =
            Vec::from_iter((1..function.blocks.len()).filter_map(|at| Row::of(function, at)));
        // Every walk comes back through one block, past which only the entry's results are known.
        let is_used_elsewhere = |result: Value| {
            result.users().any(|user| user.block() != result.block() && !user.is(Opcode::LLVMPHI))
        };
        let mut results = function.cfg.blocks[1..].iter().flat_map(|block| block.instructions());
        if rows.len() < LEAST_ROWS || function.sets_jump() || results.any(is_used_elsewhere) {
            return Self::default();
        }
        Self { numbers: rows.iter().map(|row| row.block).zip(0..).collect(), rows }
    }

    /// Whether a block is a row, and so needs no instrumentation.
    pub fn has(&self, block: Block) -> bool {
        self.numbers.contains_key(&block)
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.rows.iter().map(|row| row.block)
    }

    /// Sends each edge that enters the rows to the runtime. With no `context` they have no operands,
    /// and mark their `segments`. Their blocks are left for code generation to drop.
    pub fn add(&self, builder: &Builder, context: Option<Value>, segments: &FxHashMap<Block, u32>) {
        let Some(first) = self.rows.first() else { return };
        let (module, function) = (builder.module, first.block.function());
        let (mut globals, mut locals) = (Numbers::default(), Numbers::default());
        let (mut exits, mut rows) = (Numbers::default(), Vec::new());
        for row in &self.rows {
            let variable = match row.variable.is_variable() {
                true => globals.of(row.variable),
                false => locals.of(row.variable) | IS_LOCAL,
            };
            let flags = if row.is_swapped { IS_SWAPPED } else { 0 };
            let next = Vec::from_iter(row.block.terminator().successors().map(|to| {
                self.numbers.get(&to).copied().unwrap_or_else(|| exits.of(to) | IS_EXIT)
            }));
            rows.push(Packed {
                variable: variable | flags,
                low: row.low,
                span: row.span,
                next: [next[1], next[0]],
                outcome: Outcome::new(row.site, false).0,
                constant: row.constant,
                hint: segments.get(&row.block).copied().unwrap_or(NO_SEGMENT),
            });
        }

        if context.is_some() {
            add_prefetches(&mut rows);
        }
        let bytes = Vec::from_iter(rows.iter().flat_map(Packed::words).flat_map(u32::to_le_bytes));

        let Some(entry) = function.blocks().next() else { return };
        let (int, word) = (module.int(32), module.size_of(module.pointer()) as u32);
        let start = builder.local(int, entry.start());
        globals.all.push(module.pointer().zero());
        locals.all.push(module.pointer().zero());
        let addresses =
            builder.local(module.pointer().array(locals.all.len() as u64), entry.start());
        for (index, &local) in (0..).zip(&locals.all) {
            builder.store(local, builder.offset(addresses, index * word));
        }
        let walk = builder.block_after(first.block);
        builder.before(first.block.terminator()).at_end(walk);
        let tables = [module.add_bytes(&bytes), module.add_addresses(&globals.all), addresses];
        let arguments = Vec::from_iter(tables.into_iter().chain([builder.load(int, start)]));
        let exit = match context {
            Some(context) => {
                builder.call_named(int, "__slalom_walk", &[arguments, vec![context]].concat())
            }
            None => builder.call_named(int, "__slalom_walk_and_mark", &arguments),
        };
        builder.switch(exit, &exits.all);
        for (number, row) in (0..).zip(&self.rows) {
            let mut edges = row.block.entries();
            edges.retain(|end| !self.has(end.block()));
            if let Some(from) = edges.first() {
                let way_in = builder.block_after(from.block());
                builder.at_end(way_in).store(builder.u32(number), start);
                builder.jump(walk);
                edges.iter().for_each(|end| end.redirect(row.block, way_in));
            }
        }
    }
}

/// Gives each row the one that a walk comes to some steps later, if it skips as many as it can. Most
/// conditions fail, and a large table is not in the processor's cache.
fn add_prefetches(rows: &mut [Packed]) {
    for at in 0..rows.len() {
        let skip = |at: u32| {
            let next = rows[at as usize].next.into_iter();
            next.filter(|next| next & IS_EXIT == 0).fold(at, u32::max)
        };
        rows[at].hint = (0..PREFETCH_STEPS).fold(at as u32, |at, _| skip(at));
    }
}

impl Row {
    fn of(function: &Function, number: usize) -> Option<Self> {
        use IntPredicate::*;
        let (block, steps) = (function.cfg.blocks[number], &function.blocks[number]);
        let [(comparison, Step::Decision(site))] = steps.body[..] else { return None };
        let (load, end) = (block.instructions().next()?, comparison.next()?);
        let is_plain =
            |to: Block| to.instructions().next().is_some_and(|first| !first.is(Opcode::LLVMPHI));
        let fits = load.is(Opcode::LLVMLoad)
            && load.ty().bits() == Some(32)
            && load.next() == Some(comparison)
            && comparison.is(Opcode::LLVMICmp)
            && end.is(Opcode::LLVMBr)
            && end.condition() == Some(comparison)
            && end.successors().all(is_plain)
            && block.entries().iter().all(|end| end.is(Opcode::LLVMBr))
            && steps.opening.is_empty()
            && !function.cfg.is_loop_head(number);
        let variable = fits.then(|| load.operand(0))?;
        let is_fixed =
            variable.is(Opcode::LLVMAlloca) && variable.block() == function.cfg.blocks[0];
        let is_global = variable.is_variable() && !variable.is_declaration();
        let is_swapped = comparison.operand(1) == load;
        if !(is_fixed && variable.operand(0).is_constant() || is_global)
            || comparison.operand(is_swapped.into()) != load
        {
            return None;
        }
        let constant = comparison.operand((!is_swapped).into()).integer()? as u32;
        let predicate = comparison.int_predicate();
        let is_signed = matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE);
        let least = if is_signed { i32::MIN as u32 } else { 0 };
        let is_less = matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntULT | LLVMIntULE);
        let is_strict = matches!(predicate, LLVMIntSLT | LLVMIntSGT | LLVMIntULT | LLVMIntUGT);
        let (below, left_out) = (constant.wrapping_sub(least), u32::from(is_strict));
        let (low, span) = match predicate {
            LLVMIntEQ => (constant, 0),
            LLVMIntNE => (constant.wrapping_add(1), u32::MAX - 1),
            _ if is_less != is_swapped => (least, below.checked_sub(left_out)?),
            _ => (constant.wrapping_add(left_out), (u32::MAX - below).checked_sub(left_out)?),
        };
        Some(Self { block, site, variable, constant, is_swapped, low, span })
    }
}

/// Numbers things in the order in which they first come.
struct Numbers<T> {
    all: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbers<T> {
    fn default() -> Self {
        Self { all: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbers<T> {
    fn of(&mut self, thing: T) -> u32 {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.all.push(thing);
            self.all.len() as u32 - 1
        })
    }
}
