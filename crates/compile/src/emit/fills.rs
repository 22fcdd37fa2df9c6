//! Sends fills of any length to the runtime, which counts their work and zeroes large blocks
//! without touching them.

use crate::ir::Builder;

/// Redirects each `memset` whose length is not a small constant.
pub fn redirect(builder: &Builder) {
    let module = builder.module;
    let fills =
        module.functions().into_iter().filter(|one| one.name().starts_with("llvm.memset.p0."));
    for call in fills.flat_map(|fill| fill.calls()) {
        let [to, byte, size] = [0, 1, 2].map(|index| call.operand(index));
        if size.integer().is_none_or(|size| size > 1 << 16) {
            builder.before(call);
            let byte = builder.convert(byte, module.int(32), false);
            builder.run("__slalom_fill", &[to, byte, builder.convert(size, module.word(), false)]);
            call.erase();
        }
    }
}
