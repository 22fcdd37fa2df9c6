//! Splits the user's functions into segments, for the coverage of lines and functions.

use rustc_hash::FxHashMap;
use slalom_model::{Location, Segment};

use super::guards::Guards;
use super::{Function, Table};
use crate::ir::{Opcode, Value};
use crate::prepare::{Outline, Prepared};

/// Adds the functions and their segments to the table. Returns where those that can run start.
pub(super) fn add(functions: &[Function], prepared: &Prepared, table: &mut Table) -> Vec<Value> {
    let mut starts = Vec::new();
    let mut files = FxHashMap::default();
    let guards = Guards::new(functions);
    let numbered = functions.iter().enumerate();
    for (number, function) in
        numbered.filter(|it| !prepared.mutator_functions.contains(&it.1.value))
    {
        let Some(outline) = Outline::without_lines(function.value) else { continue };
        let index = add_function(&outline, Some(starts.len() as u32), table);
        let first_line = table.program.functions[index as usize].location;
        let mut lines = vec![(first_line.file, first_line.line)];
        // What a landing pad does has the lines of other statements, or those of closing braces.
        for (place, block) in
            function.cfg.blocks.iter().enumerate().filter(|it| !it.1.is_landing_pad())
        {
            let guards = guards.of(number, place);
            let (mut start, mut may_stop) = (block.start(), false);
            let mut close = |start, lines: &mut Vec<_>, table: &mut Table| {
                if !lines.is_empty() {
                    starts.push(start);
                    let lines = std::mem::take(lines);
                    table.program.segments.push(Segment {
                        function: index,
                        lines,
                        guards: guards.clone(),
                    });
                }
            };
            for instruction in std::iter::successors(Some(start), |one| one.next()) {
                let (key, number) = instruction.line();
                // clang inlines some of the C++ library's functions even at `-O0`.
                let mut users_file = || {
                    let name = instruction.file();
                    (!prepared.has_cxx || !slalom_tools::is_system_file(&name))
                        .then(|| table.file(name))
                };
                if number != 0
                    && !instruction.is(Opcode::LLVMUnreachable)
                    && let Some(file) = *files.entry(key).or_insert_with(&mut users_file)
                    && !lines.contains(&(file, number))
                {
                    // A run that ends on an earlier line has not been on this one.
                    if std::mem::take(&mut may_stop) {
                        close(std::mem::replace(&mut start, instruction), &mut lines, table);
                    }
                    lines.push((file, number));
                }
                may_stop |= may_end_run(instruction);
            }
            close(start, &mut lines, table);
        }
    }
    for outline in &prepared.unreachable {
        let function = add_function(outline, None, table);
        let file = table.program.functions[function as usize].location.file;
        let lines = outline.lines.iter().map(|&line| (file, line)).collect();
        table.program.segments.push(Segment { function, lines, guards: Vec::new() });
    }
    starts
}

fn add_function(outline: &Outline, entry: Option<u32>, table: &mut Table) -> u32 {
    let location =
        Location { file: table.file(outline.file.clone()), line: outline.line, column: 1 };
    let functions = &mut table.program.functions;
    functions.push(slalom_model::Function { name: outline.name.clone(), location, entry });
    functions.len() as u32 - 1
}

/// Whether an instruction may fault, or call something.
pub fn may_end_run(instruction: Value) -> bool {
    use Opcode::*;
    let is_wild = |address: Value| !address.is(LLVMAlloca) && !address.is_variable();
    match instruction.opcode() {
        Some(LLVMLoad) => is_wild(instruction.operand(0)),
        Some(LLVMStore) => is_wild(instruction.operand(1)) || instruction.operand(1).is_read_only(),
        Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem) => !instruction.operand(1).is_constant(),
        Some(LLVMCall | LLVMCallBr | LLVMInvoke | LLVMIndirectBr) => true,
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMVAArg) => true,
        _ => false,
    }
}
