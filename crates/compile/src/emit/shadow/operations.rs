//! Translates the instructions that only compute.

use slalom_model::formula::{Binary, Relation, Sort, Unary};

use super::routine::Translator;
use crate::ir::Opcode::{self, *};
use crate::ir::{IntPredicate, RealPredicate, Value};
use crate::script::{Operand, Register, Step};

fn binary(opcode: Opcode) -> Option<Binary> {
    Some(match opcode {
        LLVMAdd => Binary::Add,
        LLVMSub => Binary::Sub,
        LLVMMul => Binary::Mul,
        LLVMUDiv => Binary::UDiv,
        LLVMSDiv => Binary::SDiv,
        LLVMURem => Binary::URem,
        LLVMSRem => Binary::SRem,
        LLVMAnd => Binary::And,
        LLVMOr => Binary::Or,
        LLVMXor => Binary::Xor,
        LLVMShl => Binary::Shl,
        LLVMLShr => Binary::LShr,
        LLVMAShr => Binary::AShr,
        LLVMFAdd => Binary::FAdd,
        LLVMFSub => Binary::FSub,
        LLVMFMul => Binary::FMul,
        LLVMFDiv => Binary::FDiv,
        _ => return None,
    })
}

fn unary(opcode: Opcode) -> Option<Unary> {
    Some(match opcode {
        LLVMZExt | LLVMPtrToInt | LLVMIntToPtr => Unary::ZeroExtend,
        LLVMSExt => Unary::SignExtend,
        LLVMSIToFP => Unary::SignedToFloat,
        LLVMUIToFP => Unary::UnsignedToFloat,
        LLVMFPToSI => Unary::FloatToSigned,
        LLVMFPToUI => Unary::FloatToUnsigned,
        LLVMFPExt | LLVMFPTrunc => Unary::FloatToFloat,
        LLVMFNeg => Unary::FNeg,
        _ => return None,
    })
}

/// A relation, the truth that it must have, and whether the sides are swapped.
type Test = (Relation, bool, bool);

fn integer_test(predicate: IntPredicate) -> Test {
    use IntPredicate::*;
    match predicate {
        LLVMIntEQ => (Relation::Equal, true, false),
        LLVMIntNE => (Relation::Equal, false, false),
        LLVMIntULT => (Relation::ULess, true, false),
        LLVMIntUGE => (Relation::ULess, false, false),
        LLVMIntUGT => (Relation::ULess, true, true),
        LLVMIntULE => (Relation::ULess, false, true),
        LLVMIntSLT => (Relation::SLess, true, false),
        LLVMIntSGE => (Relation::SLess, false, false),
        LLVMIntSGT => (Relation::SLess, true, true),
        LLVMIntSLE => (Relation::SLess, false, true),
    }
}

fn float_test(predicate: RealPredicate) -> Option<Test> {
    use RealPredicate::*;
    Some(match predicate {
        LLVMRealOEQ => (Relation::FEqual, true, false),
        LLVMRealUNE => (Relation::FEqual, false, false),
        LLVMRealOLT => (Relation::FLess, true, false),
        LLVMRealUGE => (Relation::FLess, false, false),
        LLVMRealOGT => (Relation::FLess, true, true),
        LLVMRealULE => (Relation::FLess, false, true),
        LLVMRealOLE => (Relation::FLessOrEqual, true, false),
        LLVMRealUGT => (Relation::FLessOrEqual, false, false),
        LLVMRealOGE => (Relation::FLessOrEqual, true, true),
        LLVMRealULT => (Relation::FLessOrEqual, false, true),
        LLVMRealUNO => (Relation::Unordered, true, false),
        LLVMRealORD => (Relation::Unordered, false, false),
        _ => return None,
    })
}

impl Translator<'_, '_> {
    /// The instruction's last step, if it can be followed. Any earlier ones have been added.
    pub fn operation(&mut self, instruction: Value) -> Option<Step> {
        let (opcode, sort) = (instruction.opcode()?, self.sort(instruction)?);
        instruction.operands().try_for_each(|operand| self.sort(operand).map(drop))?;
        let source = instruction.operands().next()?;
        let (to, first) = (self.register(instruction), self.operand(source));
        match opcode {
            LLVMBitCast | LLVMFreeze => return Some(Step::Extract(to, sort, first, 0)),
            LLVMExtractValue => return Some(Step::Extract(to, sort, first, self.low(instruction))),
            LLVMInsertValue => {
                let part = self.operand(instruction.operand(1));
                return Some(Step::Insert(to, first, part, self.low(instruction)));
            }
            _ if !self.is_number(instruction) || !self.is_number(source) => return None,
            _ => {}
        }
        if let Some(op) = binary(opcode) {
            return Some(Step::Binary(to, op, first, self.operand(instruction.operand(1))));
        }
        match (opcode, unary(opcode)) {
            // What is out of range depends on the instructions that were chosen.
            (LLVMFPToSI | LLVMFPToUI, Some(op)) => {
                self.push(Step::Unary(to, op, sort, first));
                self.note(instruction);
                Some(Step::Check(to, sort))
            }
            (LLVMTrunc | LLVMPtrToInt | LLVMIntToPtr, _)
                if sort.width() <= self.sort(source)?.width() =>
            {
                Some(Step::Extract(to, sort, first, 0))
            }
            (_, Some(op)) => Some(Step::Unary(to, op, sort, first)),
            (LLVMICmp, _) => {
                Some(self.compare(to, instruction, integer_test(instruction.int_predicate())))
            }
            (LLVMFCmp, _) => self.compare_floats(to, instruction),
            (LLVMSelect, _) => {
                Some(Step::Select(to, [0, 1, 2].map(|at| self.operand(instruction.operand(at)))))
            }
            (LLVMGetElementPtr, _) => self.address(to, instruction),
            _ => None,
        }
    }

    /// Whether a value is an integer, an address, or a float in a format that formulas have.
    pub fn is_number(&self, value: Value) -> bool {
        match self.sort(value) {
            Some(Sort::Bits(_)) => value.ty().is_scalar() && !value.ty().is_float(),
            sort => sort.is_some(),
        }
    }

    /// The lowest bit of the part that an `extractvalue` or an `insertvalue` names.
    fn low(&self, instruction: Value) -> u8 {
        let whole = (instruction.operand(0).ty(), 0);
        let (_, offset) = instruction.indices().into_iter().fold(whole, |(ty, start), index| {
            let (part, offset) = self.module.part(ty, index);
            (part, start + offset)
        });
        8 * offset as u8
    }

    fn compare(&mut self, to: Register, comparison: Value, test: Test) -> Step {
        let (relation, truth, is_swapped) = test;
        let [left, right] =
            [is_swapped, !is_swapped].map(|side| self.operand(comparison.operand(side.into())));
        Step::Compare(to, relation, truth, left, right)
    }

    fn compare_floats(&mut self, to: Register, comparison: Value) -> Option<Step> {
        let (truth, op) = match comparison.real_predicate() {
            RealPredicate::LLVMRealONE => (true, Binary::Or),
            RealPredicate::LLVMRealUEQ => (false, Binary::And),
            predicate => return Some(self.compare(to, comparison, float_test(predicate)?)),
        };
        let [less, greater] = [false, true].map(|is_swapped| {
            let half = self.temporary();
            let step = self.compare(half, comparison, (Relation::FLess, truth, is_swapped));
            self.push(step);
            Operand::Register(half)
        });
        Some(Step::Binary(to, op, less, greater))
    }

    fn address(&mut self, to: Register, instruction: Value) -> Option<Step> {
        let (mut ty, mut base) = (instruction.indexed_type(), self.operand(instruction.operand(0)));
        let mut offset = 0;
        for (depth, index) in instruction.operands().skip(1).enumerate() {
            if depth > 0 && ty.is_struct() {
                let (field, start) = self.module.part(ty, index.integer()? as u32);
                (ty, offset) = (field, offset + start);
                continue;
            }
            if depth > 0 {
                ty = self.module.part(ty, 0).0;
            }
            if !index.is_zero() {
                let step = Step::Index(to, base, self.operand(index), self.module.size_of(ty));
                self.push(step);
                base = Operand::Register(to);
            }
        }
        Some(Step::Binary(to, Binary::Add, base, self.operand(self.module.word().constant(offset))))
    }
}
