//! Puts all of a program's mutants into one build. Each operation computes its own result and that of
//! each mutant, notes which differ, and goes on with the one that the run has asked for.

use crate::ir::{Builder, IntPredicate, Linkage, Opcode, RealPredicate, Value};
use crate::plan::{Change, Mutation};

struct Schema<'a> {
    builder: &'a Builder<'a>,
    hits: Value,
    mutant: Value,
}

/// Adds the mutants. Those of one instruction follow each other. The first half of `hits` says which
/// have differed. The second says which instructions have run, each at the place of its first mutant.
pub fn add(builder: &Builder, mutations: &[Mutation], hits: Value) {
    if mutations.is_empty() {
        return;
    }
    let module = builder.module;
    let mutant = module.add_hidden_variable("__slalom_mutant", module.int(32));
    let nothing = module.declare("slalom.nothing", module.void().function(&[]));
    nothing.set_linkage(Linkage::LLVMInternalLinkage);
    builder.define(nothing);
    builder.ret_zero(module.void());
    let scrap = module.add_variable("slalom.scrap", module.int(128));
    scrap.set_linkage(Linkage::LLVMInternalLinkage);
    scrap.set_initializer(module.int(128).zero());

    let (schema, mut indices) = (Schema { builder, hits, mutant }, 0..);
    for own in mutations.chunk_by(|one, next| one.instruction == next.instruction) {
        let instruction = own[0].instruction;
        let users: Vec<_> = instruction.users().collect();
        let mut result = instruction;
        let after = instruction.next().unwrap_or(instruction);
        builder.before(instruction);
        schema.mark(mutations.len() as u32 + indices.start, module.int(1).constant(1));
        for (&Mutation { change, .. }, index) in own.iter().zip(&mut indices) {
            builder.before(after);
            match (schema.result(instruction, change), change) {
                (Some(other), _) => {
                    schema.mark(index, schema.differ(other, instruction));
                    result = schema.choose(index, other, result);
                }
                (None, Change::Operand(place, constant)) => {
                    schema.replace(index, instruction, place, constant);
                }
                (None, Change::Zero(place)) => {
                    let old = instruction.operand(place);
                    builder.before(instruction);
                    schema.mark(index, schema.differ(old, old.ty().zero()));
                    instruction.set_operand(place, schema.choose(index, old.ty().zero(), old));
                }
                (None, _) if instruction.is(Opcode::LLVMStore) => {
                    schema.replace(index, instruction, 1, scrap);
                }
                (None, _) => {
                    let callee = instruction.operands().count() as u32 - 1;
                    schema.replace(index, instruction, callee, nothing);
                }
            }
        }
        for user in users.into_iter().filter(|_| result != instruction) {
            let places = (0..).zip(user.operands()).filter(|it| it.1 == instruction);
            places.collect::<Vec<_>>().into_iter().for_each(|it| user.set_operand(it.0, result));
        }
    }
}

impl Schema<'_> {
    /// The mutant's result, if its operation does nothing but compute one.
    fn result(&self, instruction: Value, change: Change) -> Option<Value> {
        let (builder, side) = (self.builder, |place| instruction.operand(place));
        Some(match change {
            Change::Constant(value) => instruction.ty().constant(value.into()),
            Change::Operator(opcode) => builder.binary(opcode, side(0), side(1)),
            Change::Boundary(gap) => {
                let is_there = match gap {
                    0 if side(0).ty().is_float() => {
                        builder.compare_reals(RealPredicate::LLVMRealOEQ, side(0), side(1))
                    }
                    _ if side(0).ty().is_float() => {
                        let step = side(1).ty().real(gap.into());
                        let moved = builder.binary(Opcode::LLVMFAdd, side(1), step);
                        let predicate = instruction.real_predicate();
                        return Some(builder.compare_reals(predicate, side(0), moved));
                    }
                    0 => builder.compare(IntPredicate::LLVMIntEQ, side(0), side(1)),
                    _ => {
                        let moved = builder.with(Opcode::LLVMAdd, side(1), i64::from(gap) as u64);
                        builder.compare(IntPredicate::LLVMIntEQ, side(0), moved)
                    }
                };
                builder.binary(Opcode::LLVMXor, instruction, is_there)
            }
            Change::Operand(place, constant) if instruction.is_binary() => {
                let mut sides = [side(0), side(1)];
                sides[place as usize] = constant;
                builder.binary(instruction.opcode()?, sides[0], sides[1])
            }
            Change::Operand(..) | Change::Zero(_) | Change::Removed => return None,
        })
    }

    fn differ(&self, one: Value, other: Value) -> Value {
        match one.ty().is_float() {
            true => self.builder.compare_reals(RealPredicate::LLVMRealUNE, one, other),
            false => self.builder.compare(IntPredicate::LLVMIntNE, one, other),
        }
    }

    /// Gives an instruction another operand in one mutant, which differs whenever it is reached.
    fn replace(&self, index: u32, instruction: Value, place: u32, other: Value) {
        self.builder.before(instruction);
        self.mark(index, self.builder.module.int(1).constant(1));
        instruction.set_operand(place, self.choose(index, other, instruction.operand(place)));
    }

    fn mark(&self, index: u32, differs: Value) {
        let (builder, byte) = (self.builder, self.builder.module.int(8));
        let place = builder.offset(self.hits, index);
        let differs = builder.convert(differs, byte, false);
        builder.store(builder.binary(Opcode::LLVMOr, builder.load(byte, place), differs), place);
    }

    fn choose(&self, index: u32, mutated: Value, plain: Value) -> Value {
        let builder = self.builder;
        let wanted = builder.load(builder.module.int(32), self.mutant);
        let is_it = builder.compare(IntPredicate::LLVMIntEQ, wanted, builder.u32(index + 1));
        builder.select(is_it, mutated, plain)
    }
}
