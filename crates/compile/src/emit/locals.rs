//! Zeroes local variables, so that no run sees what an earlier one left on the stack.

use crate::ir::{Builder, IntPredicate, Opcode, Value};

/// Up to this many bytes are zeroed in line. The runtime zeroes more, and counts the work.
const INLINE_BYTES: u64 = 512;
/// A local above this size could reach past the stack's guard, so the runtime is asked first.
const CHECKED_BYTES: u64 = 16 << 10;

/// Zeroes each local of a function where it is made.
pub fn zero(builder: &Builder, function: Value) {
    let Some(entry) = function.blocks().next() else { return };
    let start = entry.start();
    let fixed = entry.instructions().take_while(|&one| one != start).count();
    let locals: Vec<_> = function.instructions().filter(|one| one.is(Opcode::LLVMAlloca)).collect();
    for (index, local) in locals.into_iter().enumerate() {
        let (ty, count) = (local.allocated_type(), local.operand(0).integer());
        let bytes =
            count.map_or(u64::MAX, |count| count.saturating_mul(builder.module.size_of(ty)));
        let Some(next) = (if index < fixed { Some(start) } else { local.next() }) else { continue };
        builder.before(next);
        if bytes > INLINE_BYTES {
            let size = size(builder, local);
            if bytes > CHECKED_BYTES {
                builder.run("__slalom_reserve_stack", &[size]);
                builder.take(local);
            }
            builder.run("__slalom_zero", &[local, size]);
        } else if !ty.is_scalar() || count != Some(1) {
            builder.clear(local, bytes);
        } else if !holds_parameter(local) {
            builder.store(ty.zero(), local);
        }
    }
}

fn holds_parameter(local: Value) -> bool {
    local.users().any(|user| user.is(Opcode::LLVMStore) && user.operand(0).is_parameter())
}

/// A local's bytes, or the largest size if that overflows.
fn size(builder: &Builder, local: Value) -> Value {
    let word = builder.module.word();
    let largest = if builder.module.is_64_bit() { u64::MAX } else { u32::MAX.into() };
    let element = builder.module.size_of(local.allocated_type());
    let count = builder.convert(local.operand(0), word, false);
    let most = word.constant(largest / element.max(1));
    let overflows = builder.compare(IntPredicate::LLVMIntUGT, count, most);
    builder.select(overflows, word.constant(largest), builder.with(Opcode::LLVMMul, count, element))
}
