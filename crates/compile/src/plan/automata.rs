//! Finds the steps of table-driven automata, such as `state = moves[state][letter]`.

use rustc_hash::FxHashSet;

use super::state::is_resize;
use crate::ir::{Opcode, Value};

/// The most values that are looked at around one load.
const MAX_VALUES: usize = 64;

/// Names a variable or a member by the way in which its address is computed. Unoptimised code
/// computes it anew for each use.
type Place = Vec<Value>;

/// Whether an instruction loads a number from a global table, at an index that is made of that
/// same variable and something else. A function that returns it may leave the variable to its caller.
pub(super) fn is_transition(load: Value) -> bool {
    let is_number = || load.ty().bits().is_some_and(|bits| (8..=64).contains(&bits));
    if !load.is(Opcode::LLVMLoad) || !is_number() {
        return false;
    }
    let Some(table) = table_of(load.operand(0)) else { return false };
    let (stored_to, is_returned) = destinations(load);
    let inputs = inputs(load.operand(0), &stored_to);
    inputs.len() > 1 && (!inputs.is_disjoint(&stored_to) || is_returned && table.is_read_only())
}

/// The global variable that an address points into.
fn table_of(address: Value) -> Option<Value> {
    let base = address.is(Opcode::LLVMGetElementPtr).then(|| address.operand(0))?;
    if base.is_variable() { Some(base) } else { table_of(base) }
}

fn place(address: Value) -> Place {
    match address.opcode() {
        Some(Opcode::LLVMGetElementPtr) => {
            place(address.operand(0)).into_iter().chain(address.operands().skip(1)).collect()
        }
        Some(Opcode::LLVMLoad) => [place(address.operand(0)), vec![address.ty().zero()]].concat(),
        _ => vec![address],
    }
}

/// The places that a value is copied to, and whether it is returned.
fn destinations(value: Value) -> (FxHashSet<Place>, bool) {
    let (mut places, mut is_returned) = (FxHashSet::default(), false);
    let mut pending = vec![value];
    for _ in 0..MAX_VALUES {
        let Some(value) = pending.pop() else { break };
        for user in value.users() {
            is_returned |= user.is(Opcode::LLVMRet);
            if is_resize(user) || user.is(Opcode::LLVMPHI) {
                pending.push(user);
            } else if user.is(Opcode::LLVMStore)
                && let address = user.operand(1)
                && places.insert(place(address))
                && address.is(Opcode::LLVMAlloca)
            {
                pending.extend(address.users().filter(|one| one.is(Opcode::LLVMLoad)));
            }
        }
    }
    (places, is_returned)
}

/// The places that an address is computed from. A local that is assigned once stands for its value,
/// unless it is one of the `kept`.
fn inputs(address: Value, kept: &FxHashSet<Place>) -> FxHashSet<Place> {
    let (mut places, mut pending) = (FxHashSet::default(), vec![address]);
    for _ in 0..MAX_VALUES {
        let Some(value) = pending.pop() else { break };
        match value.opcode() {
            Some(Opcode::LLVMLoad) if table_of(value.operand(0)).is_some() => {
                pending.push(value.operand(0));
            }
            Some(Opcode::LLVMLoad) => {
                let place = place(value.operand(0));
                match only_value(value.operand(0)).filter(|_| !kept.contains(&place)) {
                    Some(assigned) => pending.push(assigned),
                    None => drop(places.insert(place)),
                }
            }
            Some(Opcode::LLVMCall) => drop(places.insert(vec![value])),
            Some(_) => pending.extend(value.operands()),
            None if value.is_parameter() => drop(places.insert(vec![value])),
            None => {}
        }
    }
    places
}

fn only_value(local: Value) -> Option<Value> {
    let users = local.is(Opcode::LLVMAlloca).then(|| local.users())?;
    let mut writers = users.filter(|user| !user.is(Opcode::LLVMLoad));
    let store =
        writers.next().filter(|one| one.is(Opcode::LLVMStore) && one.operand(1) == local)?;
    writers.next().is_none().then(|| store.operand(0))
}
