//! Removes the branches on functions of system headers that always give the same answer.
//!
//! The C++ library asks `std::is_constant_evaluated()` at every turn, and each would be a site.

use crate::ir::{Builder, Opcode, Value};

/// Replaces each call of such a function by its result.
pub fn fold(builder: &Builder) {
    for function in builder.module.definitions() {
        let result = function.instructions().next().filter(|first| first.is(Opcode::LLVMRet));
        let result = result.and_then(|ret| ret.operands().next()).filter(|one| one.ty().is_bool());
        let Some((result, truth)) = result.and_then(|one| Some((one, one.integer()?))) else {
            continue;
        };
        if !slalom_tools::is_system_file(&function.file()) {
            continue;
        }
        for call in function.calls().into_iter().filter(|call| call.ty().is_bool()) {
            let branches: Vec<Value> = call.users().filter(|one| one.is(Opcode::LLVMBr)).collect();
            call.replace_with(result);
            call.erase();
            branches.into_iter().for_each(|end| builder.keep_edge(end, usize::from(truth == 0)));
        }
    }
}
