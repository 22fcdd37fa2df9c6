//! Makes operations that C leaves undefined do what the hardware does, as in a plain build.

use crate::ir::{Builder, Opcode, Value};

/// Pins down a function's shifts, divisions, conversions and dead ends.
///
/// Without optimisation, only constant operands are at risk.
pub fn pin(builder: &Builder, function: Value, optimise: bool) {
    use Opcode::*;
    let mut slot = None;
    // A round trip through volatile memory: its result is unknown, and its operand is needed.
    let mut hide = |value: Value, place: Value| {
        let slot = *slot.get_or_insert_with(|| builder.local(builder.module.int(128), place));
        builder.before(place).store(value, slot).volatile();
        builder.load(value.ty(), slot).volatile()
    };
    let fits = |value: Value| value.ty().is_scalar() && builder.module.size_of(value.ty()) <= 16;

    for instruction in function.instructions().collect::<Vec<_>>() {
        match instruction.opcode() {
            Some(LLVMShl | LLVMLShr | LLVMAShr) => {
                let amount = instruction.operand(1);
                if let Some(bits @ (32 | 64 | 128)) = amount.ty().bits()
                    && (optimise || amount.is_constant())
                {
                    let masked =
                        builder.before(instruction).with(LLVMAnd, amount, (bits - 1).into());
                    instruction.set_operand(1, masked);
                }
            }
            Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem) if fits(instruction) => {
                let divisor = instruction.operand(1);
                if divisor.is_zero() || optimise && !divisor.is_constant() {
                    instruction.set_operand(0, hide(instruction.operand(0), instruction));
                    instruction.set_operand(1, hide(divisor, instruction));
                    instruction.next().map(|next| hide(instruction, next));
                }
            }
            Some(LLVMFPToSI | LLVMFPToUI) if optimise && fits(instruction.operand(0)) => {
                instruction.set_operand(0, hide(instruction.operand(0), instruction));
            }
            Some(LLVMUnreachable) => {
                builder.before(instruction).run("llvm.trap", &[]);
            }
            _ => {}
        }
    }
}
