//! Marks where a `FuzzedDataProvider` takes its numbers, so that the search knows their bytes.

use slalom_model::SiteKind;

use super::{Function, Table};
use crate::ir::{Opcode, Value};

/// How the name starts of the template that every number, Boolean and choice comes from.
const CONSUMER: &str = "_ZN18FuzzedDataProvider22ConsumeIntegralInRangeI";

/// Gives an instance of it a `Tick` at its start, and one where it takes a byte.
pub(super) fn add_ticks(function: &mut Function, table: &mut Table) {
    if !function.value.name().starts_with(CONSUMER) {
        return;
    }
    let takes_byte = |one: Value| {
        one.is(Opcode::LLVMLoad)
            && one.ty().bits() == Some(8)
            && one.operand(0).is(Opcode::LLVMGetElementPtr)
    };
    let blocks = &function.cfg.blocks;
    let Some(taking) = blocks.iter().position(|block| block.instructions().any(takes_byte)) else {
        return;
    };
    let [start, byte] = [0, taking].map(|block| {
        let site = table.add(SiteKind::Tick, blocks[block].start());
        function.blocks[block].opening.push((site, Vec::new()));
        site
    });
    table.program.providers.push((start, byte));
}
