//! Turns the instrumentation of clang's `-fcoverage-mcdc` into code that numbers test vectors.
//!
//! clang sets a local to 0 before a decision, adds to it at each condition, and passes it to an
//! intrinsic at the end. Here each condition that is true adds its weight instead, and the
//! intrinsic becomes a load. Tags on those instructions tell the plan what they are.

mod branches;
mod mapping;

use slalom_model::Location;
use slalom_model::mcdc::{Decision, MAX_VECTORS, Owner};

use self::mapping::{Mapped, Mappings};
use super::Outline;
use crate::Error;
use crate::ir::{Builder, Opcode, Value};

/// The tag of the instruction that widens a condition's value: its decision's index and its own.
pub const CONDITION: &str = "slalom.condition";
/// The tag of a load of a test vector's number: its decision's index.
pub const VECTOR: &str = "slalom.vector";

/// The functions of a file have no decisions if `-fcoverage-prefix-map` gives it this name.
pub const UNMEASURED: &str = "<unmeasured>";

const INTRINSICS: &str = "llvm.instrprof.";
const UPDATE: &str = "llvm.instrprof.mcdc.tvbitmap.update";

/// A decision of the user's code, before the plan has given it sites and numbered its files.
pub struct Found {
    pub decision: Decision,
    pub file: String,
    pub function_file: String,
    /// The number of its test vectors.
    pub vectors: u64,
}

/// Rewrites every function, and returns the decisions of the user's.
pub fn lower(builder: &Builder) -> Result<Vec<Found>, Error> {
    let (mappings, mut found) = (Mappings::new(builder.module), Vec::new());
    for (number, function) in (0..).zip(builder.module.definitions()) {
        let is_counting = |one: &Value| callee_name(*one).starts_with(INTRINSICS);
        let calls: Vec<_> = function.instructions().filter(is_counting).collect();
        let name = calls.first().and_then(|call| call.operand(0).initializer()?.bytes());
        let mut own = Vec::new();
        if let Some((name, outline)) = name.zip(Outline::without_lines(function)) {
            let mapped = mappings.decisions(&name).ok_or_else(|| {
                Error::Fault(format!("cannot read the coverage mapping of {}()", outline.name))
            })?;
            let is_counted = |it: &Mapped| {
                it.place.file != UNMEASURED && it.conditions.iter().any(|one| !one.is_constant)
            };
            for mapped in mapped.into_iter().filter(is_counted) {
                let decision = Found::new(&mapped, &outline, number);
                own.push(Own { index: found.len(), mapped });
                found.push(decision);
            }
        }
        rewrite(builder, function, &own, &mut found);
        calls.into_iter().for_each(Value::erase);
        branches::restore(builder, function);
    }
    // clang has run no pass, since the first would have lowered the intrinsics.
    builder.module.run_passes("always-inline")?;
    Ok(found)
}

/// A decision of the function at hand, with its index among all.
struct Own {
    index: usize,
    mapped: Mapped,
}

impl Found {
    fn new(mapped: &Mapped, function: &Outline, number: u32) -> Self {
        let first_line = Location { file: 0, line: function.line, column: 1 };
        // The mapping heeds no `#line`, so the place of the decision's code is better if it has any.
        let (line, column) = mapped.place.start;
        let is_same_file = mapped.place.file == function.file.trim_start_matches("./");
        let mut decision = Decision {
            location: if is_same_file { Location { file: 0, line, column } } else { first_line },
            owner: Owner { name: function.name.clone(), location: first_line, number },
            is_in_macro: mapped.is_in_macro,
            conditions: mapped.conditions.clone(),
            vectors: 0..0,
        };
        let vectors = decision.number_vectors();
        Self {
            decision,
            file: function.file.clone(),
            function_file: function.file.clone(),
            vectors,
        }
    }

    fn place_at(&mut self, instruction: Value) {
        if let (line @ 1.., column) = instruction.position() {
            self.decision.location = Location { file: 0, line, column };
            self.file = instruction.file();
        }
    }
}

fn callee_name(instruction: Value) -> String {
    instruction.callee().filter(|it| it.is_intrinsic()).map(Value::name).unwrap_or_default()
}

/// What clang adds for a condition: `select condition, local + a, local + b`.
#[derive(Clone, Copy)]
struct Addition {
    select: Value,
    /// The load of the local, whose name has the condition's id.
    load: Value,
    id: u64,
}

impl Addition {
    fn of(select: Value) -> Option<Self> {
        let sum = select.is(Opcode::LLVMSelect).then(|| select.operand(1))?;
        let load = sum.is(Opcode::LLVMAdd).then(|| sum.operand(0))?;
        let id = load.name().strip_prefix("mcdc.")?.split_once(".cur")?.0.parse().ok()?;
        Some(Self { select, load, id })
    }

    fn replace_with(self, value: Value) {
        let sums = [1, 2].map(|index| self.select.operand(index));
        self.select.replace_with(value);
        self.select.erase();
        sums.into_iter().filter(|sum| !sum.is_used()).for_each(Value::erase);
    }
}

/// The code of a decision is in one piece, so its additions are those since the local was last set
/// to 0. A `?:` has an intrinsic in each arm, and the second has no additions before it.
fn rewrite(builder: &Builder, function: Value, own: &[Own], found: &mut [Found]) {
    let (mut additions, mut unused, mut measured) = (Vec::new(), Vec::new(), Vec::new());
    for instruction in function.instructions().collect::<Vec<_>>() {
        additions.extend(Addition::of(instruction));
        let is_reset = instruction.is(Opcode::LLVMStore)
            && instruction.operand(0).is_constant()
            && instruction.operand(1).name() == "mcdc.addr";
        if is_reset {
            unused.append(&mut additions);
        }
        if callee_name(instruction) != UPDATE {
            continue;
        }
        let start = instruction.operand(2).integer();
        let is_meant =
            |it: &&Own| it.mapped.bitmap_end.checked_sub(found[it.index].vectors) == start;
        if let Some(Own { index, mapped }) = own.iter().find(is_meant) {
            let decision = &mut found[*index];
            let is_whole = mapped.ids.iter().all(|&id| additions.iter().any(|it| it.id == id));
            if let Some(first) = additions.first() {
                let value = first.select.operand(0);
                decision.place_at(if value.opcode().is_some() { value } else { first.select });
            }
            if is_whole && decision.vectors <= MAX_VECTORS {
                measured.push(*index);
                for addition in additions.extract_if(.., |it| mapped.ids.contains(&it.id)) {
                    let position = mapped.ids.iter().take_while(|&&id| id != addition.id).count();
                    add_weight(builder, addition, &decision.decision, [*index, position]);
                }
            }
            if measured.contains(index) {
                let int = builder.module.int(32);
                let load = builder.before(instruction).load(int, instruction.operand(3));
                builder.module.set_tag(load, VECTOR, &[*index]);
            }
        }
        unused.append(&mut additions);
    }
    // A `select` would count as a branch.
    unused.into_iter().chain(additions).for_each(|addition| addition.replace_with(addition.load));
}

/// `indices` are those of the decision and of its condition.
fn add_weight(builder: &Builder, addition: Addition, decision: &Decision, indices: [usize; 2]) {
    let Addition { select, load, .. } = addition;
    let truth = builder.before(select).convert(select.operand(0), load.ty(), false);
    if !truth.is_constant() {
        builder.module.set_tag(truth, CONDITION, &indices);
    }
    let weight = builder.with(Opcode::LLVMMul, truth, decision.conditions[indices[1]].weight);
    addition.replace_with(builder.binary(Opcode::LLVMAdd, load, weight));
}
