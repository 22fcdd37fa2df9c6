//! Keeps the x87's excess precision across the casts that gcc drops.
//!
//! To gcc, `(float)(a + b)` is no conversion at all if `a` and `b` are floats, so the sum stays in
//! its 80-bit register. Clang computes the sum as a `long double`, and rounds it at the cast.

use crate::ir::{Builder, Opcode, Type, Value};

/// In an ILP32 program, removes the rounding from each cast of an expression to its own type.
pub fn keep_excess(builder: &Builder) {
    if builder.module.is_64_bit() {
        return;
    }
    round_variadic_arguments(builder);
    let instructions = builder.module.definitions().into_iter().flat_map(Value::instructions);
    let casts: Vec<_> = instructions.filter(|one| one.is(Opcode::LLVMFPTrunc)).collect();
    for cast in casts {
        let wide = cast.operand(0);
        if !cast.ty().is_float()
            || !cast.users().all(stays_in_register)
            || !has_type(builder, wide, cast.ty())
        {
            continue;
        }
        for user in cast.users().collect::<Vec<_>>() {
            if user.is(Opcode::LLVMFPExt) {
                user.replace_with(builder.before(user).convert(wide, user.ty(), true));
                user.erase();
            } else {
                user.set_operand(0, wide);
            }
        }
        cast.erase();
    }
}

/// Clang passes a `double` to `...` in all its 80 bits, and the callee would read garbage.
fn round_variadic_arguments(builder: &Builder) {
    let (module, double) = (builder.module, builder.module.double());
    for function in module.functions().into_iter().filter(|one| !one.is_intrinsic()) {
        for call in function.calls() {
            for (index, value) in (0..).zip(call.arguments()).skip(function.parameters().count()) {
                let is_wide = value.ty().is_float() && module.size_of(value.ty()) > 8;
                if is_wide && has_type(builder, value, double) {
                    call.set_operand(index, builder.before(call).convert(value, double, true));
                }
            }
        }
    }
}

/// Whether this use of a cast needs no copy in memory, as an assignment or an argument does.
fn stays_in_register(user: Value) -> bool {
    use Opcode::*;
    matches!(user.opcode(), Some(LLVMFPExt | LLVMFPToSI | LLVMFPToUI))
}

/// Whether an expression, computed in a wider type, has no operand that is wider than `narrow`.
///
/// A constant's type is lost by now, so it counts as narrow if its value is.
fn has_type(builder: &Builder, value: Value, narrow: Type) -> bool {
    use Opcode::*;
    let size = |ty| builder.module.size_of(ty);
    let all_from = |first| value.operands().skip(first).all(|one| has_type(builder, one, narrow));
    match value.opcode() {
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFNeg | LLVMPHI) => all_from(0),
        Some(LLVMSelect) => all_from(1),
        Some(LLVMFPExt) => size(value.operand(0).ty()) <= size(narrow),
        Some(LLVMSIToFP | LLVMUIToFP) => true,
        Some(_) => false,
        // Conversions of constants are folded, and equal constants are one value.
        None => {
            let convert = |value, to| builder.convert(value, to, true);
            value.float().is_some() && convert(convert(value, narrow), value.ty()) == value
        }
    }
}
