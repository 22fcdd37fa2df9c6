//! Makes UndefinedBehaviorSanitizer's checks of alignment cheap to compile.
//!
//! clang gives each access through a pointer one or two checks, of three blocks each, which would
//! take most of the time of a sanitized build. Here a check becomes one call, or nothing if an
//! earlier one implies it.

use std::collections::HashMap;

use crate::ir::{Block, Builder, Module, Opcode, Value};

const HANDLER: &str = "__ubsan_handle_type_mismatch_v1";

/// `if (address & mask) report(data, address)`, as the end of a block.
struct Check {
    /// The branch, the comparison and the masking.
    tests: [Value; 3],
    address: Value,
    mask: u64,
    data: Value,
    reporting: Block,
    rest: Block,
}

impl Check {
    fn at_end_of(block: Block, handler: Value) -> Option<Self> {
        let branch = block.terminator();
        let [rest, reporting] = branch.successors().collect::<Vec<_>>().try_into().ok()?;
        let report = reporting.start();
        if report.callee() != Some(handler) || rest.instructions().next()?.is(Opcode::LLVMPHI) {
            return None;
        }
        let comparison = branch.condition().filter(|one| one.is(Opcode::LLVMICmp))?;
        let masking = Some(comparison.operand(0)).filter(|one| one.is(Opcode::LLVMAnd))?;
        let address = Some(masking.operand(0)).filter(|one| one.is(Opcode::LLVMPtrToInt))?;
        let (mask, data) = (masking.operand(1).integer()?, report.operand(0));
        Some(Self { tests: [branch, comparison, masking], address, mask, data, reporting, rest })
    }
}

/// Rewrites every check.
pub fn simplify(builder: &Builder) {
    let module = builder.module;
    let Some(handler) = module.function(HANDLER) else { return };
    for function in module.definitions() {
        let mut next = function.blocks().next();
        while let Some(block) = next {
            let mut checked = HashMap::new();
            while let Some(check) = Check::at_end_of(block, handler) {
                let Check { tests, address, mask, data, reporting, rest } = check;
                let pointer = address.operand(0);
                if !is_implied(module, pointer, mask, &checked) {
                    let arguments = [data, address, address.ty().constant(mask)];
                    builder.before(tests[0]).with_position_of(reporting.start());
                    builder.run("__slalom_check_alignment", &arguments);
                }
                checked.insert(pointer, mask);
                tests.into_iter().for_each(Value::erase);
                reporting.delete();
                builder.merge(block, rest);
                if !address.is_used() {
                    address.erase();
                }
                // The copies of an inlined function share it.
                if !data.is_used() {
                    data.delete_variable();
                }
            }
            next = block.next();
        }
    }
}

/// Whether `pointer` is to a field that is aligned if its `checked` structure is.
fn is_implied(module: &Module, pointer: Value, mask: u64, checked: &HashMap<Value, u64>) -> bool {
    if !pointer.is(Opcode::LLVMGetElementPtr) || !pointer.indexed_type().is_struct() {
        return false;
    }
    let [base, first, field] = pointer.operands().collect::<Vec<_>>()[..] else { return false };
    let offset = field.integer().map(|field| module.part(pointer.indexed_type(), field as u32).1);
    first.is_zero()
        && offset.is_some_and(|offset| offset & mask == 0)
        && checked.get(&base).is_some_and(|&known| known >= mask)
}
