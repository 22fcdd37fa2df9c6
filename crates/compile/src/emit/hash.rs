//! The hashes that instrumented code computes: of calling contexts, and of state variables.

use crate::ir::Opcode::{LLVMAdd, LLVMAnd, LLVMLShr, LLVMMul, LLVMOr, LLVMShl, LLVMXor};
use crate::ir::{Builder, IntPredicate, Linkage, Value};
use crate::plan::Variable;

const ODD: u64 = 0x9e37_79b1;
/// The values that stand for all below and all above them, in a variable that is not exact.
const CLAMP: (i64, i64) = (-17, 49);

/// Well-mixed bits for a small number.
fn key(number: u64) -> u64 {
    let mixed = (number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32
}

/// The callee's context for the call with this number.
///
/// A call within a recursive cycle replaces only the low byte, which bounds the number of contexts.
pub fn context(builder: &Builder, caller: Value, call: u64, is_in_cycle: bool) -> Value {
    if is_in_cycle {
        return builder.with(LLVMOr, builder.with(LLVMAnd, caller, !0xff), call % 255 + 1);
    }
    let (high, low) = (builder.with(LLVMShl, caller, 5), builder.with(LLVMLShr, caller, 27));
    builder.with(LLVMXor, builder.with(LLVMMul, builder.binary(LLVMOr, high, low), ODD), key(call))
}

/// Defines the function that sums the global state variables.
pub fn define_globals(builder: &Builder, globals: &[Variable]) -> Value {
    let function = builder.module.declare("__slalom_state", builder.module.int(32).function(&[]));
    function.set_linkage(Linkage::LLVMInternalLinkage);
    builder.define(function);
    builder.ret(sum(builder, builder.u32(0), globals, 0));
    function
}

/// The hash of the globals, which `globals` sums, and of some locals.
pub fn state(builder: &Builder, globals: Option<Value>, locals: &[Variable]) -> Value {
    let start =
        globals.map_or(builder.u32(0), |sum| builder.call(builder.module.int(32), sum, &[]));
    let fold = |value| builder.binary(LLVMXor, value, builder.with(LLVMLShr, value, 16));
    fold(builder.with(LLVMMul, fold(sum(builder, start, locals, 1 << 16)), ODD))
}

/// Adds each variable times a key of its own. The products do not wait for each other.
fn sum(builder: &Builder, start: Value, variables: &[Variable], first_key: u64) -> Value {
    variables.iter().zip(first_key..).fold(start, |total, (variable, number)| {
        let mut value = builder.load(variable.ty, variable.address);
        if !variable.is_exact {
            for (beyond, bound) in
                [(IntPredicate::LLVMIntSLT, CLAMP.0), (IntPredicate::LLVMIntSGT, CLAMP.1)]
            {
                let bound = variable.ty.constant(bound as u64);
                value = builder.select(builder.compare(beyond, value, bound), bound, value);
            }
        } else if variable.ty.bits() == Some(64) {
            let high = builder.with(LLVMMul, builder.with(LLVMLShr, value, 32), ODD);
            value = builder.binary(LLVMAdd, value, high);
        }
        let value = builder.convert(value, total.ty(), true);
        builder.binary(LLVMAdd, total, builder.with(LLVMMul, value, key(number) | 1))
    })
}
