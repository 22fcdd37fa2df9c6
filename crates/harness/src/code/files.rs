//! Follows a parameter through calls, to see whether it is a file and what is done with it.

use std::collections::HashSet;

use clang::{Entity, EntityKind, EntityVisitResult};

use super::Code;
use crate::types::Uses;
use crate::uses::named_variable;

const OPENERS: &str = "fopen fopen64 freopen freopen64 open open64 openat gzopen";
const READERS: &str = "fread fgets fgetc getc getline getdelim fscanf vfscanf getc_unlocked";
const WRITERS: &str = "fwrite fputs fputc putc fprintf vfprintf putc_unlocked";

/// Sets `as_path` and `as_sink`.
pub fn note_uses<'a>(
    code: &Code<'a>,
    definition: Entity<'a>,
    parameter: Entity<'a>,
    uses: &mut Uses,
) {
    let (mut is_read, mut is_written) = (false, false);
    for (call, place) in library_calls(code, definition, parameter) {
        let callee = call.get_name().unwrap_or_default();
        let is_in = |list: &str| list.split(' ').any(|name| name == callee);
        if is_in(OPENERS) && place == usize::from(callee == "openat") {
            let mode = call.get_arguments().and_then(|all| literal(*all.get(1)?));
            let writes =
                mode.is_some_and(|mode| mode.starts_with(['w', 'a']) && !mode.contains('+'));
            uses.as_path = true;
            *(if writes { &mut is_written } else { &mut is_read }) = true;
        }
        let is_stream = parameter.get_type().is_some_and(|ty| {
            ty.get_canonical_type().get_display_name().contains("struct _IO_FILE")
        });
        is_read |= is_stream && is_in(READERS);
        is_written |= is_stream && is_in(WRITERS);
    }
    uses.as_sink = is_written && !is_read;
}

/// The calls that the parameter reaches, of functions that no source defines, and its place in each.
fn library_calls<'a>(
    code: &Code<'a>,
    definition: Entity<'a>,
    parameter: Entity<'a>,
) -> Vec<(Entity<'a>, usize)> {
    let (mut calls, mut pending) = (Vec::new(), vec![(definition, parameter)]);
    let mut seen = HashSet::from([parameter]);
    while let Some((function, parameter)) = pending.pop() {
        function.visit_children(|node, _| {
            let is_call = node.get_kind() == EntityKind::CallExpr;
            let arguments = is_call.then(|| node.get_arguments()).flatten().unwrap_or_default();
            for place in (0..arguments.len())
                .filter(|&place| named_variable(arguments[place]) == Some(parameter))
            {
                let callee = node.get_name().and_then(|name| Some(code.get(&name)?.entity));
                match callee.and_then(|one| Some((one, *one.get_arguments()?.get(place)?))) {
                    Some(next) => pending.extend(seen.insert(next.1).then_some(next)),
                    None => calls.push((node, place)),
                }
            }
            EntityVisitResult::Recurse
        });
    }
    calls
}

/// What follows the opening quote, if the expression is a string literal.
fn literal(mut expression: Entity<'_>) -> Option<String> {
    while expression.get_kind() == EntityKind::UnexposedExpr {
        expression = expression.get_children().pop()?;
    }
    expression.get_name()?.strip_prefix('"').map(str::to_owned)
}
