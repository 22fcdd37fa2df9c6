//! Chooses a program's mutants: small mistakes in its comparisons, arithmetic, constants and statements.

use rustc_hash::FxHashSet;
use slalom_model::{Comparison, MAX_MUTANTS, Mutant, Operands, Predicate, SiteId, SiteKind};

use super::{Function, Step, Table};
use crate::ir::{Opcode, Value};
use crate::prepare::{Outline, Prepared, original_name};

/// How one mutant is made.
#[derive(Clone, Copy)]
pub struct Mutation {
    pub instruction: Value,
    pub change: Change,
}

#[derive(Clone, Copy)]
pub enum Change {
    /// A condition always has this value.
    Constant(bool),
    /// A comparison goes the other way where its left operand exceeds the right one by this much.
    Boundary(i8),
    Operator(Opcode),
    /// The operand with this index is another constant.
    Operand(u32, Value),
    /// The operand with this index, which is no constant, is 0.
    Zero(u32),
    /// A store or a call is left out.
    Removed,
}

/// Lists the mutants in the table, if the program has a generated harness.
pub(super) fn add(functions: &[Function], prepared: &Prepared, table: &mut Table) -> Vec<Mutation> {
    let is_tested = |function: &&Function| {
        Outline::without_lines(function.value).is_some_and(|outline| outline.name != "main")
    };
    let mut all = Vec::new();
    for function in functions.iter().filter(|_| prepared.has_harness).filter(is_tested) {
        let mut initialised = FxHashSet::default();
        for (block, steps) in function.cfg.blocks.iter().zip(&function.blocks) {
            if leads_to_failure(block.terminator()) {
                continue;
            }
            for instruction in block.instructions() {
                let site = steps.body.iter().find_map(|&(own, step)| match step {
                    Step::Decision(site) if own == instruction => Some(site),
                    _ => None,
                });
                let mut changes = match site.filter(|_| instruction.ty().is_bool()) {
                    Some(site) => {
                        let kind = table.program.sites[site as usize].kind;
                        of_condition(kind, prepared.cases.contains_key(&instruction))
                    }
                    None => of_operation(instruction, &mut initialised),
                };
                changes.retain(|_| instruction.position().0 != 0);
                all.extend(changes.into_iter().map(|it| (instruction, site, it)));
            }
        }
    }
    let (total, count) = (all.len(), all.len().min(MAX_MUTANTS));
    let list = |(instruction, site, (change, text)): (Value, Option<SiteId>, (Change, String))| {
        let gap = if let Change::Boundary(gap) = change { Some(gap) } else { None };
        let location = table.locate(instruction);
        table.program.mutants.push(Mutant { location, change: text, boundary: site.zip(gap) });
        Mutation { instruction, change }
    };
    (0..count).map(|index| all[index * total / count].clone()).map(list).collect()
}

/// Whether a block is part of an `assert`, which no test that passes can tell from a weaker one.
fn leads_to_failure(terminator: Value) -> bool {
    let blocks = terminator.successors().chain([terminator.block()]);
    let mut last_calls = blocks.filter_map(|block| block.terminator().previous()?.callee());
    last_calls.any(|callee| callee.name() == "__assert_fail")
}

fn of_condition(kind: SiteKind, is_case: bool) -> Vec<(Change, String)> {
    use Predicate::*;
    if is_case {
        return vec![(Change::Constant(false), "the case is removed".into())];
    }
    let always = |value| (Change::Constant(value), format!("the condition is always {value}"));
    let mut changes = vec![always(true), always(false)];
    let SiteKind::Compare(Comparison { predicate, operands, .. }) = kind else { return changes };
    let (neighbour, beside) = match predicate {
        Less => (LessOrEqual, -1),
        LessOrEqual => (Less, 1),
        Greater => (GreaterOrEqual, 1),
        GreaterOrEqual => (Greater, -1),
        _ => return changes,
    };
    changes.push((Change::Boundary(0), format!("`{predicate}` becomes `{neighbour}`")));
    if matches!(operands, Operands::Integer { .. } | Operands::Float) {
        let text = format!(
            "`{predicate} y` becomes `{predicate} y {} 1`",
            ["-", "+"][usize::from(beside > 0)]
        );
        changes.push((Change::Boundary(beside), text));
    }
    changes
}

/// The mutants of any other instruction. The first store to a local stays, since what it would hold
/// otherwise differs from build to build.
fn of_operation(instruction: Value, initialised: &mut FxHashSet<Value>) -> Vec<(Change, String)> {
    use Opcode::*;
    let constants = |places: std::ops::Range<u32>| -> Vec<_> {
        places.filter_map(|place| other_constant(instruction, place)).collect()
    };
    match instruction.opcode() {
        Some(LLVMStore) => {
            let place = instruction.operand(1);
            let is_first = place.is(LLVMAlloca) && initialised.insert(place);
            // A `return` stores to a local too, and then jumps.
            let is_result = place.is(LLVMAlloca)
                && place.users().any(|load| load.users().any(|user| user.is(LLVMRet)))
                && place.previous().is_none();
            let is_removable = !is_first && !is_result && instruction.operand(0).ty().is_scalar();
            let removed =
                is_removable.then(|| (Change::Removed, "the assignment is removed".into()));
            let lost = match () {
                _ if is_result => zero(instruction, 0, "the result"),
                _ if place.is(LLVMAlloca) => None,
                _ => zero(instruction, 0, "the value that is assigned"),
            };
            constants(0..1).into_iter().chain(removed).chain(lost).collect()
        }
        Some(LLVMRet) if instruction.operands().count() == 1 => {
            constants(0..1).into_iter().chain(zero(instruction, 0, "the result")).collect()
        }
        Some(LLVMSelect) => constants(1..3),
        Some(LLVMCall) => of_call(instruction),
        Some(opcode) => {
            let Some((other, signs)) =
                other_operator(opcode).filter(|_| is_arithmetic(instruction))
            else {
                return Vec::new();
            };
            let text = format!("`{}` becomes `{}`", signs[0], signs[1]);
            // Another operator is often told apart with a 0 on the left, which hides much else.
            let (left, right) = (instruction.operand(0), instruction.operand(1));
            let text_of_loss = format!("the value before `{}` becomes 0", signs[0]);
            let lost = (!left.is_constant() && !right.is_constant())
                .then(|| (Change::Operand(0, left.ty().zero()), text_of_loss));
            [vec![(Change::Operator(other), text)], constants(0..2), Vec::from_iter(lost)].concat()
        }
        None => Vec::new(),
    }
}

fn of_call(call: Value) -> Vec<(Change, String)> {
    let Some(callee) = call.callee().filter(|it| it.assembly().is_none()) else {
        return Vec::new();
    };
    let name = if callee.is_function() { original_name(callee) } else { "a pointer".into() };
    let name = name.strip_prefix("slalom_stub_").unwrap_or(&name);
    if callee.is_intrinsic() {
        let copies = ["llvm.memcpy.p", "llvm.memmove.", "llvm.memset.p"];
        let is_copy = copies.iter().any(|start| callee.name().starts_with(start));
        // One that fills a whole local is its initialiser.
        let is_statement = is_copy && !call.operand(0).is(Opcode::LLVMAlloca);
        let nothing =
            || (Change::Operand(2, call.operand(2).ty().zero()), "no bytes are stored".into());
        return Vec::from_iter(is_statement.then(nothing));
    }
    if name.starts_with("__slalom") || callee.is_function() && callee.has_attribute("returns_twice")
    {
        return Vec::new();
    }
    // No test sees a leak, or a block that is too large.
    let is_plain = |word: &str| !name.to_lowercase().contains(word);
    let goes_on = call.next().is_some_and(|next| !next.is(Opcode::LLVMUnreachable));
    let places = (0..call.arguments().count() as u32).filter(|_| is_plain("alloc"));
    let lost = |place| zero(call, place, &format!("argument {} of {name}", place + 1));
    let change =
        |place| other_constant(call, place).or_else(|| lost(place).filter(|_| is_plain("free")));
    let mut changes: Vec<_> = places.filter_map(change).collect();
    if !call.is_used() && goes_on && is_plain("free") && !call.is_tail_call() {
        changes.push((Change::Removed, format!("the call of {name} is removed")));
    }
    changes
}

/// The loss of a value that is handed on, which makes tests use values that a wrong variable would not
/// have. A null pointer mostly just crashes, so only a function with no branches gets that.
fn zero(instruction: Value, place: u32, what: &str) -> Option<(Change, String)> {
    let (old, block) = (instruction.operand(place), instruction.block());
    let is_number = old.ty().is_float() || matches!(old.ty().bits(), Some(8..=64));
    let is_passed_on = old.ty().is_pointer()
        && old.is(Opcode::LLVMLoad)
        && instruction.is(Opcode::LLVMCall)
        && block.function().blocks().count() == 1;
    (old.opcode().is_some() && (is_number || is_passed_on))
        .then(|| (Change::Zero(place), format!("{what} becomes 0")))
}

/// Whether an operation is one of the source's on numbers. clang makes others for `!` and for the
/// difference of two pointers.
fn is_arithmetic(instruction: Value) -> bool {
    let (ty, is_address) = (instruction.ty(), |it: Value| it.is(Opcode::LLVMPtrToInt));
    let left = instruction.operand(0);
    let scales = left.is(Opcode::LLVMSub) && left.operands().all(is_address);
    (ty.is_float() || matches!(ty.bits(), Some(8..=64))) && !scales
}

/// None of the replacements can trap.
fn other_operator(opcode: Opcode) -> Option<(Opcode, [&'static str; 2])> {
    use Opcode::*;
    Some(match opcode {
        LLVMAdd => (LLVMSub, ["+", "-"]),
        LLVMSub => (LLVMAdd, ["-", "+"]),
        LLVMMul => (LLVMAdd, ["*", "+"]),
        LLVMSDiv | LLVMUDiv => (LLVMMul, ["/", "*"]),
        LLVMSRem | LLVMURem => (LLVMMul, ["%", "*"]),
        LLVMAnd => (LLVMOr, ["&", "|"]),
        LLVMOr => (LLVMXor, ["|", "^"]),
        LLVMXor => (LLVMOr, ["^", "|"]),
        LLVMShl => (LLVMLShr, ["<<", ">>"]),
        LLVMLShr | LLVMAShr => (LLVMShl, [">>", "<<"]),
        LLVMFAdd => (LLVMFSub, ["+", "-"]),
        LLVMFSub => (LLVMFAdd, ["-", "+"]),
        LLVMFMul => (LLVMFDiv, ["*", "/"]),
        LLVMFDiv => (LLVMFMul, ["/", "*"]),
        _ => return None,
    })
}

/// The change of an operand that is a number to the next one, or of 1 to 0.
fn other_constant(instruction: Value, place: u32) -> Option<(Change, String)> {
    use Opcode::*;
    let old = instruction.operand(place);
    if let Some(real) = old.float() {
        let text = format!("{real} becomes {}", real + 1.0);
        return Some((Change::Operand(place, old.ty().real(real + 1.0)), text));
    }
    let unused = 64 - old.ty().bits().filter(|&bits| bits <= 64)?;
    let bits = old.integer()? << unused;
    let value = if unused == 63 { (bits >> 63) as i64 } else { bits as i64 >> unused };
    let opcode = instruction.opcode()?;
    let is_divisor = matches!(opcode, LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem);
    let new = match value {
        _ if matches!(opcode, LLVMShl | LLVMLShr | LLVMAShr) && place == 1 => (value - 1).abs(),
        _ if is_divisor && value < 0 => value.wrapping_sub(1),
        1 if !is_divisor => 0,
        _ => value.wrapping_add(1),
    };
    let constant = old.ty().constant(new as u64);
    let can_trap = is_divisor && (place == 0 || constant.is_zero());
    (!can_trap).then(|| (Change::Operand(place, constant), format!("{value} becomes {new}")))
}
