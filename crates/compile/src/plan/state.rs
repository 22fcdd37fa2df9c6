//! Picks a program's state variables, and the loops at whose heads they are hashed.

use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::SiteKind;

use super::{CallGraph, Function, Step, Table, Variable};
use crate::ir::{Module, Opcode, Type, Value};
use crate::prepare::Reads;

const MAX_GLOBALS: usize = 224;
const MAX_LOCALS: usize = 32;

/// How a variable is written and read.
#[derive(Default)]
struct Uses {
    is_compared: bool,
    is_written: bool,
    holds_input: bool,
    holds_computed: bool,
    /// It has a constant added to or taken from itself.
    is_stepped: bool,
    /// The variables that are assigned this one's value.
    copies: Vec<Value>,
}

pub(super) fn is_resize(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::LLVMZExt | Opcode::LLVMSExt | Opcode::LLVMTrunc))
}

fn unresized(mut value: Value) -> Value {
    while is_resize(value) {
        value = value.operand(0);
    }
    value
}

fn feeds_decision(value: Value) -> bool {
    value.users().any(|user| {
        user.is(Opcode::LLVMICmp)
            || is_resize(user) && (user.ty().is_bool() || feeds_decision(user))
    })
}

/// The address that a value was loaded from.
fn origin(value: Value) -> Option<Value> {
    Some(unresized(value)).filter(|load| load.is(Opcode::LLVMLoad)).map(|load| load.operand(0))
}

fn is_store_to(user: Value, address: Value) -> bool {
    user.is(Opcode::LLVMStore) && user.operand(1) == address
}

/// Whether a value is one of a few constants, as a truth value is.
fn is_enumerated(value: Value) -> bool {
    let is_choice =
        value.is(Opcode::LLVMSelect) && value.operands().skip(1).all(Value::is_constant);
    value.is_constant() || value.ty().is_bool() || is_choice
}

/// The state variables among `candidates`, by address.
fn classify(candidates: &[(Value, Type)], reads: &Reads) -> FxHashMap<Value, Variable> {
    let numbers: FxHashMap<_, usize> = candidates.iter().map(|one| one.0).zip(0..).collect();
    let mut all: Vec<_> = candidates.iter().map(|_| Uses::default()).collect();
    for (index, &(address, _)) in candidates.iter().enumerate() {
        for user in address.users() {
            let uses = &mut all[index];
            if user.is(Opcode::LLVMLoad) {
                uses.is_compared = uses.is_compared || feeds_decision(user);
                continue;
            }
            uses.is_written = true;
            if !is_store_to(user, address) {
                uses.holds_input |= reads.contains_key(&user);
                uses.holds_computed = true;
                continue;
            }
            let value = unresized(user.operand(0));
            let is_sum = matches!(value.opcode(), Some(Opcode::LLVMAdd | Opcode::LLVMSub));
            if reads.contains_key(&value) {
                uses.holds_input = true;
            } else if is_sum
                && origin(value.operand(0)) == Some(address)
                && value.operand(1).is_constant()
            {
                uses.is_stepped = true;
            } else if let Some(&source) = origin(value).and_then(|source| numbers.get(&source)) {
                all[source].copies.push(address);
            } else if !is_enumerated(value) {
                uses.holds_computed = true;
            }
        }
    }

    let is_counter: Vec<_> =
        all.iter().map(|uses| uses.is_stepped && !uses.holds_computed).collect();
    let through_copies = |has: fn(&Uses) -> bool| {
        let mut marked: Vec<_> = all.iter().map(has).collect();
        let mut pending: Vec<_> = (0..all.len()).filter(|&index| marked[index]).collect();
        while let Some(source) = pending.pop() {
            let copies = all[source].copies.iter().map(|copy| numbers[copy]);
            pending.extend(copies.filter(|&copy| !std::mem::replace(&mut marked[copy], true)));
        }
        marked
    };
    let is_input = through_copies(|uses| uses.holds_input);
    let is_inexact = through_copies(|uses| uses.holds_computed || uses.is_stepped);
    (candidates.iter().enumerate())
        .filter(|&(at, _)| {
            all[at].is_compared && all[at].is_written && !is_input[at] && !is_counter[at]
        })
        .map(|(at, &(address, ty))| (address, Variable { address, ty, is_exact: !is_inexact[at] }))
        .collect()
}

fn locals(function: &Function) -> impl Iterator<Item = Value> {
    let is_single = |one: &Value| one.is(Opcode::LLVMAlloca) && one.operand(0).integer() == Some(1);
    function.cfg.blocks[0].instructions().take_while(is_single)
}

/// For each block, whether a local's value at its start may still be read.
fn liveness(
    function: &Function,
    numbers: &FxHashMap<Value, (usize, usize)>,
    local: Value,
) -> Vec<bool> {
    let mut uses: Vec<_> = (local.users())
        .filter_map(|user| Some((*numbers.get(&user)?, is_store_to(user, local))))
        .collect();
    uses.sort_unstable();
    uses.dedup_by_key(|((block, _), _)| *block);
    let overwritten: FxHashSet<_> = uses.iter().filter(|one| one.1).map(|one| one.0.0).collect();
    let mut pending: Vec<_> = uses.iter().filter(|one| !one.1).map(|one| one.0.0).collect();
    let mut live = vec![false; function.blocks.len()];
    while let Some(block) = pending.pop() {
        if !overwritten.contains(&block) && !std::mem::replace(&mut live[block], true) {
            pending.extend(&function.cfg.predecessors[block]);
        }
    }
    live
}

/// For each of `heads`, the function's state variables that are live there.
fn live_locals(
    function: &Function,
    heads: &[usize],
    state: &FxHashMap<Value, Variable>,
) -> Vec<Vec<Variable>> {
    let mut numbers = FxHashMap::default();
    for (index, block) in function.cfg.blocks.iter().enumerate() {
        numbers.extend(block.instructions().zip(0..).map(|(one, place)| (one, (index, place))));
    }
    let mut chosen = vec![Vec::new(); heads.len()];
    for &variable in locals(function).filter_map(|local| state.get(&local)).take(MAX_GLOBALS) {
        let live = liveness(function, &numbers, variable.address);
        for (list, &head) in chosen.iter_mut().zip(heads) {
            if live[head] && list.len() < MAX_LOCALS {
                list.push(variable);
            }
        }
    }
    chosen
}

/// For each function, the heads of the loops that read input and do more than fill an array.
fn reactive_loops(functions: &[Function], calls: &CallGraph) -> Vec<Vec<usize>> {
    let is_read = |step| matches!(step, Step::Read(_) | Step::ReadMemory(_));
    let is_decision = |step| matches!(step, Step::Decision(_));
    let reads = calls.reaching(|index| functions[index].steps().any(is_read));
    let decides = calls.reaching(|index| functions[index].steps().any(is_decision));
    let leads_to = |step, marked: &[bool]| match step {
        Step::Call(callee) => marked[callee],
        Step::IndirectCall => marked[calls.hub],
        _ => false,
    };
    let heads_of = |(index, function): (usize, &Function)| {
        let is_reactive = |&head: &usize| {
            let body = function.cfg.loop_body(head, |_| true);
            let steps = || body.iter().flat_map(|&block| function.blocks[block].steps());
            let branches = body.iter().filter(|&&block| function.blocks[block].exit.is_some());
            steps().any(|step| is_read(step) || leads_to(step, &reads))
                && (branches.count() > 1 || steps().any(|step| leads_to(step, &decides)))
        };
        let blocks = 0..if reads[index] { function.blocks.len() } else { 0 };
        blocks.filter(|&block| function.cfg.is_loop_head(block)).filter(is_reactive).collect()
    };
    functions.iter().enumerate().map(heads_of).collect()
}

/// Adds the `State` sites, and returns the globals that they all hash.
pub(super) fn add_sites(
    module: &Module,
    reads: &Reads,
    functions: &mut [Function],
    calls: &CallGraph,
    table: &mut Table,
) -> Vec<Variable> {
    let loops = reactive_loops(functions, calls);
    if loops.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let defined: Vec<_> =
        module.variables().into_iter().filter(|one| !one.is_declaration()).collect();
    let candidates: Vec<_> = (defined.iter().map(|&global| (global, global.content_type())))
        .chain(functions.iter().flat_map(locals).map(|local| (local, local.allocated_type())))
        .filter(|(_, ty)| ty.bits().is_some_and(|bits| (8..=64).contains(&bits)))
        .collect();
    let state = classify(&candidates, reads);

    let mut globals: Vec<_> =
        defined.iter().filter_map(|global| state.get(global)).copied().collect();
    globals.sort_by_key(|variable| !variable.is_exact);
    globals.truncate(MAX_GLOBALS);
    for (function, heads) in functions.iter_mut().zip(loops).filter(|(_, heads)| !heads.is_empty())
    {
        for (locals, &head) in live_locals(function, &heads, &state).into_iter().zip(&heads) {
            if !(locals.is_empty() && globals.is_empty()) {
                let site = table.add(SiteKind::State, function.cfg.blocks[head].start());
                function.blocks[head].opening.push((site, locals));
            }
        }
    }
    globals
}
