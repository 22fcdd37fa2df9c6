//! Calls of the functions in `crates/runtime/c/formula.c`.

use slalom_model::Program;

use crate::ir::{Builder, Opcode, Value};
use crate::prepare::MAIN;
use crate::script::NOTE_BUDGET;

const MARK: &str = "__slalom_note_mark";
const SLOT: &str = "__slalom_note_slot";
const CHARACTER_TABLES: [&str; 3] = ["__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc"];

/// The notes that follow a call at once.
pub struct AfterCall {
    pub call: Value,
    /// The routine and the step, if the call can return again.
    pub mark: Option<(u32, u32)>,
    /// Whether the script wants the result. Otherwise the note only says that the call is over.
    pub has_result: bool,
}

impl AfterCall {
    pub fn add(&self, builder: &Builder) {
        let Some(mut next) = self.call.next() else { return };
        // A landing pad's value is noted after the note that the run is there.
        while self.call.is(Opcode::LLVMLandingPad)
            && next.callee().is_some_and(|it| it.name() == MARK)
        {
            let Some(later) = next.next() else { return };
            next = later;
        }
        builder.before(next);
        if let Some((routine, step)) = self.mark {
            mark(builder, routine, step);
        }
        value(builder, if self.has_result { self.call } else { builder.u32(0) });
    }
}

/// Notes a value that has a sort.
pub fn value(builder: &Builder, value: Value) {
    let (module, ty) = (builder.module, value.ty());
    let size = module.size_of(ty);
    if !ty.is_scalar() || size > 8 {
        let slot = module
            .variable(SLOT)
            .unwrap_or_else(|| module.add_hidden_variable(SLOT, module.int(8)));
        builder.store(value, slot);
        builder.run("__slalom_note_stored", &[]);
        return;
    }
    let bits = match ty.is_float() {
        true => builder.cast(Opcode::LLVMBitCast, value, module.int(8 * size as u32)),
        false => value,
    };
    let (name, width) = if size > 4 { ("__slalom_note64", 64) } else { ("__slalom_note32", 32) };
    builder.run(name, &[builder.convert(bits, module.int(width), false)]);
}

pub fn enter(builder: &Builder, routine: u32) {
    builder.run("__slalom_note_enter", &[builder.u32(routine)]);
}

pub fn mark(builder: &Builder, routine: u32, step: u32) {
    builder.run(MARK, &[builder.u32(routine), builder.u32(step)]);
}

/// Adds what comes before all other notes.
pub fn start(builder: &Builder, program: &Program, constants: &[Value]) {
    let module = builder.module;
    for (name, number) in [("outcome", program.outcomes() as u32), ("budget", NOTE_BUDGET)] {
        let variable = module.add_variable(&format!("__slalom_note_{name}"), module.int(32));
        variable.set_initializer(builder.u32(number));
    }
    let Some(entry) = module.function(MAIN).and_then(|main| main.blocks().next()) else { return };
    builder.before(entry.start()).run("__slalom_note_start", &[]);
    constants.iter().for_each(|&constant| value(builder, constant));
    if CHARACTER_TABLES.iter().any(|name| module.function(name).is_some()) {
        builder.run("__slalom_note_character_tables", &[]);
    }
}
