//! The outcome of a decision's test vector.

use crate::ir::{Builder, IntPredicate, Opcode, Value};

/// How far the outcome of the vector with this `number` is from that of the first of `count`.
/// The number comes from a local, which a wild write can change.
pub fn offset(builder: &Builder, number: Value, count: u32) -> Value {
    let is_valid = builder.compare(IntPredicate::LLVMIntULT, number, builder.u32(count));
    builder.with(Opcode::LLVMShl, builder.select(is_valid, number, builder.u32(0)), 1)
}
